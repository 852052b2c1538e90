//! Whatever the game does to a platformer, it goes on as a player would expect.

use super::*;

const PIT: &str = "......... ......... S.......G ###...### ###...### #########";

fn jumper(game: &mut Game, manners: Manners, jump: Jump) -> Entity {
    let (start, goal) = (game.mark('S'), game.mark('G'));
    game.unit(manners, start, (Mover::platformer(jump), PathRequest::to(goal)))
}

#[test]
fn stronger_jump_crosses_under_a_low_ceiling_too() {
    let mut game = drawn("######### S.......G ###...###");
    for up in 0..4 {
        let path = game.solve(Mover::platformer(Jump::new(up, 3))).unwrap();
        assert!(path.legs().any(|leg| leg.kind == LegKind::Jump));
    }
    for manners in ON_TILES {
        let agent = jumper(&mut game, manners, Jump::new(3, 3));
        game.arrive(agent);
        game.edit(agent).despawn();
    }
}

#[test]
fn nudge_in_the_air_does_not_drop_it_into_the_pit() {
    for (manners, nudge) in ON_TILES.into_iter().flat_map(|it| [(it, Vec2::X), (it, -Vec2::ONE)]) {
        for frames in [1, FPS] {
            let mut game = drawn(PIT);
            let agent = jumper(&mut game, manners, Jump::new(2, 3));
            game.run_until(|game| game.position(agent).x > 3.5);
            for _ in 0..frames {
                if game.get::<FollowPath>(agent).unwrap().is_airborne() {
                    game.nudge(agent, 0.01 * nudge);
                }
                game.update();
            }
            let trail = game.watch(agent, 2 * FPS);
            assert!(trail.iter().all(|point| point.y > 2.5), "{manners:?}");
            assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(game.mark('G'))]);
        }
    }
}

#[test]
fn shift_of_the_whole_world_changes_nothing_in_any_phase() {
    let walkers = MANNERS.map(|manners| (manners, Mover::default()));
    for (manners, mover) in
        ON_TILES.map(|it| (it, Mover::platformer(Jump::new(2, 3)))).into_iter().chain(walkers)
    {
        let mut game = drawn(PIT);
        let (start, goal, tilemap) = (game.mark('S'), game.mark('G'), game.tilemap);
        let agent = game.unit(manners, start, (mover, PathRequest::to(goal).or_wait()));
        let mut shifted = Vec2::ZERO;
        for frame in 0..4 * FPS {
            if frame % 7 == 3 {
                let shift = Vec2::new(100.0, -30.0) * if frame % 2 == 0 { 1.0 } else { -1.0 };
                shifted += shift;
                game.nudge(agent, shift);
                game.nudge(tilemap, shift);
            }
            game.update();
            assert!((game.position(agent) - shifted).y > 2.5, "{manners:?}");
        }
        assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(goal)], "{manners:?}");
    }
}

#[test]
fn with_no_floor_left_it_falls_off_the_map_unless_it_leaves_walls() {
    for (manners, is_rescued) in ON_TILES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut game = drawn("S..G #..# ...# ...#");
        let (start, goal) = (game.mark('S'), game.mark('G'));
        let agent = game.unit(manners, start, Mover::platformer(Jump::new(1, 0)));
        game.run(3);
        game.paint(at(0, 2), NavTile::OPEN);
        game.run(3);
        let request = PathRequest::to(goal);
        game.edit(agent).insert(if is_rescued { request.leaving_walls() } else { request });
        let trail = game.watch(agent, 4 * FPS);
        if is_rescued {
            assert_eq!(game.tile_of(agent), goal, "{manners:?}");
        } else {
            assert!(game.position(agent).y < -0.5 && trail.iter().all(|point| point.x == 0.0));
            assert_eq!(game.heard(agent), [Heard::Failed(PathError::StartOutOfBounds)], "{manners:?}");
        }
    }
}

#[test]
fn floor_that_is_built_under_a_falling_platformer_catches_it() {
    for manners in ON_TILES {
        let mut game = drawn("S. .. .. .. .. .. .. ..");
        let start = game.mark('S');
        let agent = game.unit(manners, start, Mover::platformer(Jump::new(1, 1)));
        game.run_until(|game| game.position(agent).y < 5.7);
        game.paint(at(0, 1), NavTile::BLOCKED);
        game.play(3);
        assert_eq!(game.position(agent), Vec2::new(0.0, 2.0));
    }
}

#[test]
fn one_that_is_carried_off_while_paused_in_the_air_stays_where_it_is_put() {
    for manners in ON_TILES {
        let mut game = drawn("......... ......... S.......G ###...###");
        let extras = (Mover::platformer(Jump::new(2, 3)), PathRequest::to(game.mark('G')));
        let agent = game.unit(manners, game.mark('S'), extras);
        game.run_until(|game| game.position(agent).x > 4.0);
        game.follow(agent).set_paused(true);
        game.edit(agent).insert(centre(at(1, 1)));
        game.run(3);
        game.follow(agent).set_paused(false);
        assert!(top_speed(&game.watch(agent, 8)) <= 1.01 * SPEED, "{manners:?}");
    }
}
