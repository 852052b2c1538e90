//! Agents under gravity.

use bevy::prelude::*;
use bevy_tilenav::Feature;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use crate::game::*;

const COURSE: &str = "
    ............
    .......|....
    .......|##..
    S......|##--
    ##...#####..
    ##...#####.G
    ##...#######";
const GAP: &str = "....... ....... S.....G ##...##";

fn jumper() -> Mover {
    Mover::platformer(Jump::new(1, 3))
}

fn send(game: &mut Game, extras: impl Bundle) -> Entity {
    let agent = game.walker('S', (jumper(), PathRequest::to(game.mark('G'))));
    game.edit(agent).insert(extras).id()
}

fn tile_of(game: &Game, agent: Entity) -> NavPos {
    let IVec2 { x, y } = game.position(agent).round().as_ivec2();
    at(x, y)
}

fn is_in_wall(game: &Game, agent: Entity) -> bool {
    game.grid().cost(&Mover::default(), tile_of(game, agent)).is_none()
}

#[test]
fn a_path_tells_its_walks_jumps_climbs_and_falls() {
    let path = Game::new(COURSE).solve(four_way().platformer(Jump::new(1, 3))).unwrap();
    let kinds: Vec<LegKind> = path.legs().map(|leg| leg.kind).collect();
    assert!(
        [LegKind::Walk, LegKind::Jump, LegKind::Climb, LegKind::Fall].iter().all(|kind| kinds.contains(kind)),
        "{kinds:?}"
    );
    let jump = path.legs().find(|leg| leg.kind == LegKind::Jump).unwrap();
    assert_eq!((jump.from, jump.to), (at(1, 3), at(5, 3)));
}

#[test]
fn arcs_are_played_clear_of_walls_and_on_time_at_any_frame_rate() {
    for rate in [5, 20, 144] {
        let mut game = Game::new(COURSE);
        game.set_frame_rate(rate);
        let agent = send(&mut game, ());
        game.update();
        let eta = game.get::<NavMotion>(agent).unwrap().eta().unwrap().as_secs_f32();
        let frames = game.run_until(|game| {
            assert!(
                !is_in_wall(game, agent) && game.state(agent) != MotionState::Waiting,
                "{}",
                game.position(agent)
            );
            game.state(agent) == MotionState::Arrived
        });
        assert!((frames as f32 - eta * rate as f32).abs() < 1.1, "{frames} frames for {eta} s at {rate}");
        assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(game.mark('G'))]);
        assert!(game.entered(agent).into_iter().eq(game.get::<Path>(agent).unwrap().tiles().skip(1)));
    }
}

#[test]
fn a_jump_rises_and_a_physics_body_is_steered_along_it() {
    for follow in [FollowPath::new(4.0), FollowPath::new(4.0).velocity_only()] {
        let (mut game, is_steered, mut top) = (Game::new(GAP), follow.is_velocity_only(), 0.0);
        let agent = send(&mut game, follow);
        for _ in 0..40 {
            game.update();
            let step = game.get::<NavMotion>(agent).unwrap().velocity() * if is_steered { 0.05 } else { 0.0 };
            game.world_mut().get_mut::<Transform>(agent).unwrap().translation += step.extend(0.0);
            top = game.position(agent).y.max(top);
        }
        assert!((2.0..2.5).contains(&top), "{top}");
        assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(game.mark('G'))]);
    }
}

#[test]
fn the_game_makes_a_jump_that_is_handed_over_and_may_miss() {
    #[derive(Resource, Default)]
    struct Reached(Vec<(NavPos, NavPos, LegKind, u32)>);
    let mut game = Game::new("....... S.....G ##...## #######");
    game.init_resource::<Reached>().add_observer(|jump: On<JumpReached>, mut reached: ResMut<Reached>| {
        reached.0.push((jump.from, jump.to, jump.kind, jump.apex));
    });
    let agent = send(&mut game, FollowPath::new(4.0).waiting_at_jumps());
    for landing in [at(3, 1), at(5, 2)] {
        game.run_until(|game| game.state(agent) == MotionState::AtLink);
        let place = game.position(agent);
        game.run(5);
        assert_eq!(game.position(agent), place);
        game.edit(agent).insert(centre(landing));
        game.follow(agent).finish_jump();
    }
    game.arrive(agent);
    let reached = &game.world().resource::<Reached>().0;
    assert!(
        reached.len() == 2
            && reached[0].0 == at(1, 2)
            && matches!(reached[1], (NavPos { y: 1, .. }, _, LegKind::Jump, 1)),
        "{reached:?}"
    );
}

#[test]
fn a_placed_or_dug_block_changes_the_jumps_in_that_frame() {
    let mut game = Game::new(GAP);
    let agent = send(&mut game, PathRequest::to(at(6, 1)).or_wait());
    game.update();
    (1..3).for_each(|y| game.paint(at(3, y), NavTile::BLOCKED));
    game.update();
    assert_eq!(game.answer(agent), Some(Err(PathError::Unreachable)));
    game.paint(at(3, 2), NavTile::OPEN);
    game.update();
    assert!(game.answer(agent).unwrap().is_ok());
    game.arrive(agent);
}

#[test]
fn one_whose_arc_or_landing_is_built_on_comes_down_and_goes_on() {
    for block in [at(4, 4), at(5, 3)] {
        let mut game = Game::new("....... ....... ....... S.....G ##...## ##...## #######");
        let agent = send(&mut game, Mover::platformer(Jump::new(3, 3)));
        game.run(11);
        assert!(game.follow(agent).is_airborne());
        game.paint(block, NavTile::BLOCKED);
        game.run_until(|game| {
            assert!(!is_in_wall(game, agent));
            game.state(agent) == MotionState::Arrived
        });
        assert!(
            game.heard(agent).iter().all(|heard| !matches!(heard, Heard::Failed(_)))
                && game.entered(agent).iter().any(|tile| tile.y == 1)
        );
    }
}

#[test]
fn a_thin_wall_that_is_built_under_one_that_falls_catches_it() {
    let mut game = Game::new("S.. #.. ... ... ... .G. ###");
    let agent = send(&mut game, jumper());
    game.run_until(|game| tile_of(game, agent).y == 5);
    for x in 0..3 {
        game.paint(at(x, 2), NavTile::OPEN.with_wall(NavDirection::North));
    }
    game.run(120);
    assert_eq!(tile_of(&game, agent), at(1, 3));
    assert!(game.get::<NoPath>(agent).is_some());
}

#[test]
fn one_that_is_spawned_in_the_air_falls_first_and_a_point_in_the_air_means_its_floor() {
    let mut game = Game::new("S.... ..... ..... #####");
    let agent = game.walker('S', (jumper(), PathRequest::to(Vec2::new(4.0, 3.0) * TILE)));
    game.arrive(agent);
    let legs: Vec<_> = game.get::<Path>(agent).unwrap().legs().map(|leg| (leg.kind, leg.to)).collect();
    assert_eq!(legs, [(LegKind::Fall, at(0, 1)), (LegKind::Walk, at(4, 1))]);
}

#[test]
fn one_with_nowhere_to_go_falls_when_its_floor_is_dug_away() {
    for order in [None, Some(at(0, 4)), Some(at(2, 3))] {
        let mut game = Game::new("S.. ### ... ... ###");
        let agent = game.walker('S', jumper());
        order.map(|goal| game.edit(agent).insert(PathRequest::to(goal)).id());
        game.run(3);
        let (state, heard) = (game.state(agent), game.heard(agent));
        game.paint(at(0, 3), NavTile::OPEN);
        game.update();
        assert!(game.follow(agent).is_airborne());
        game.run(20);
        assert_eq!((game.position(agent), game.state(agent)), (Vec2::new(0.0, 1.0), state));
        assert_eq!((game.heard(agent), game.entered(agent)), (heard, vec![at(0, 1)]));
    }
}

#[test]
fn one_that_is_let_go_in_the_air_falls_from_that_very_point() {
    let mut game = Game::new("S.. ... ... ... ##.");
    let agent = game.walker('S', (jumper(), placed(0.4, 3.6)));
    game.follow(agent).set_paused(true);
    game.run(5);
    assert_eq!(game.position(agent), Vec2::new(0.4, 3.6));
    game.follow(agent).set_paused(false);
    game.update();
    assert!((0.001..0.05).contains(&game.position(agent).distance(Vec2::new(0.4, 3.6))));
    game.run(20);
    assert_eq!(game.position(agent), Vec2::new(0.0, 1.0));
    for (column, row) in [(1, 1.0), (2, -1.0)] {
        game.edit(agent).insert(centre(at(column, 4)));
        game.run(30);
        assert_eq!(game.position(agent).y.round(), row, "a bottomless pit takes it off the map");
    }
}

#[test]
fn a_body_that_the_game_moves_is_left_to_the_games_own_gravity() {
    for follow in [FollowPath::new(4.0).velocity_only(), FollowPath::new(4.0).waiting_at_jumps()] {
        let mut game = Game::new("S . . #");
        let agent = game.walker('S', (jumper(), follow));
        game.run(20);
        assert_eq!((game.position(agent).y, game.state(agent)), (3.0, MotionState::Idle));
    }
}

#[test]
fn one_that_loses_its_path_in_the_air_has_no_way_left() {
    let mut game = Game::new("...... S....G #...##");
    let agent = game.walker('S', (jumper(), PathRequest::to(at(5, 1))));
    game.run(3);
    game.edit(agent).insert(PathRequest::to(at(0, 0)));
    game.run(2);
    assert!(game.follow(agent).is_airborne());
    let motion = game.get::<NavMotion>(agent).unwrap();
    assert_eq!((motion.remaining_distance(), motion.eta()), (f32::INFINITY, None));
}

#[test]
fn one_that_has_arrived_stays_so_when_it_is_made_to_mind_others() {
    for steers in [false, true] {
        let mut game = Game::new("S.. ###");
        let agent = game.walker('S', (jumper(), PathRequest::to(at(2, 1))));
        game.run(20);
        _ = if steers {
            game.edit(agent).insert(Steering::new(0.3)).id()
        } else {
            game.edit(agent).insert(AvoidOthers).id()
        };
        game.run(3);
        assert_eq!(game.state(agent), MotionState::Arrived, "steers: {steers}");
    }
}

#[test]
fn a_chaser_keeps_going_while_its_target_is_in_the_air() {
    let mut game = Game::walled(40, 6, |x, y| y == 0 && !(20..23).contains(&x));
    let target = game.spawn((centre(at(18, 1)), jumper(), FollowPath::new(2.0), PathRequest::to(at(30, 1))));
    let chaser =
        game.spawn((centre(at(2, 1)), jumper(), FollowPath::new(4.0), PathRequest::to(target).tracking()));
    let mut airborne_frames = 0;
    game.run_until(|game| {
        let is_airborne = game.get::<FollowPath>(target).unwrap().is_airborne();
        airborne_frames += u32::from(is_airborne);
        assert!(!is_airborne || game.state(chaser) == MotionState::Walking);
        game.position(chaser) == Vec2::new(30.0, 1.0)
    });
    assert!(
        airborne_frames > 20 && !game.heard(chaser).iter().any(|heard| matches!(heard, Heard::Failed(_)))
    );
    let hovering = game.spawn(centre(at(35, 4)));
    game.edit(chaser).insert(PathRequest::to(hovering).tracking());
    game.run_until(|game| game.position(chaser) == Vec2::new(35.0, 1.0));
}

#[test]
fn a_tall_body_does_not_fit_under_a_low_roof() {
    let mut game = Game::new("..#.. S...G #####");
    assert_eq!(game.solve(jumper()).map(|path| path.cost()), Ok(4.0));
    assert_eq!(game.solve(Mover::platformer(Jump::new(1, 3).body_height(2))), Err(PathError::Unreachable));
}

#[test]
fn a_platformer_that_is_made_a_disc_is_refused_and_never_teleports() {
    let mut game = Game::new(GAP);
    let agent = send(&mut game, ());
    game.run(2);
    game.set_manners(agent, Manners::Steering);
    game.run(30);
    assert_eq!(
        game.answer(agent),
        Some(Err(PathError::Incompatible(Feature::Platformer, Feature::Steering)))
    );
    assert!(game.position(agent).x < 1.5);
}

#[test]
fn a_platformer_crosses_a_gap_in_a_crowd_and_in_a_group() {
    let mut game = Game::new(GAP);
    let agent = send(&mut game, ());
    game.run(8);
    game.set_manners(agent, Manners::Avoiding);
    game.arrive(agent);
    assert_eq!(tile_of(&game, agent), game.mark('G'));

    let mut game = Game::new(GAP);
    let group = game.spawn((Formation::line(1.0), PathRequest::to(game.mark('G'))));
    let member = game.walker('S', (jumper(), InFormation(group)));
    game.arrive(group);
    assert_eq!(tile_of(&game, member), game.mark('G'));
}

/// Walkers in a cave that is dug and built in, with new orders and teleports meanwhile.
#[test]
fn everyone_comes_to_rest_in_a_cave_that_keeps_changing() {
    let mut arrivals = 0;
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        let draw = |rng: &mut Rng| match rng.u8(..20) {
            0..3 => NavTile::BLOCKED,
            3 => NavTile::PLATFORM,
            4 => NavTile::LADDER,
            _ => NavTile::OPEN,
        };
        let mut game =
            Game::from_fn(
                UVec2::new(40, 12),
                |pos| if pos.y == 0 { NavTile::BLOCKED } else { draw(&mut rng) },
            );
        let any_tile = |rng: &mut Rng| at(rng.i32(0..40), rng.i32(1..12));
        let spawn = |number: u32| {
            let mover = Mover::platformer(Jump::new(2 + number % 2, 3).body_height(1 + number / 5));
            (
                game.spawn((centre(any_tile(&mut rng)), mover.clone(), FollowPath::new(5.0 + number as f32))),
                mover,
            )
        };
        let agents: Vec<(Entity, Mover)> = (0..6).map(spawn).collect();
        for frame in 0..500 {
            let (agent, tile) = (agents[rng.usize(..6)].0, any_tile(&mut rng));
            match rng.u8(..12) {
                _ if frame >= 200 => {}
                0 | 1 => {
                    _ = game
                        .edit(agent)
                        .insert(PathRequest::to(centre(tile).translation.truncate()).or_wait());
                }
                2 if rng.u8(..4) == 0 => _ = game.edit(agent).insert(centre(tile)),
                3..9 => game.grid_mut().set_tile(tile, draw(&mut rng)).unwrap(),
                _ => {}
            }
            let were_free: Vec<bool> = agents.iter().map(|agent| !is_in_wall(&game, agent.0)).collect();
            game.update();
            for (agent, was_free) in agents.iter().zip(were_free) {
                assert!(
                    !was_free || !is_in_wall(&game, agent.0),
                    "seed {seed}, frame {frame}: {}",
                    game.position(agent.0)
                );
            }
        }
        for (agent, mover) in &agents {
            assert!(matches!(game.state(*agent), MotionState::Idle | MotionState::Arrived), "seed {seed}");
            if let Some(failure) = game.get::<NoPath>(*agent) {
                let request = PathRequest::to(failure.goal().clone()).starting_at(tile_of(&game, *agent));
                assert!(
                    game.grid().solve(mover, &request).is_err(),
                    "seed {seed}: it waits though there is a way"
                );
            }
            arrivals += game.arrivals(*agent).len();
        }
    }
    assert!(arrivals > 40, "only {arrivals} arrivals");
}

#[test]
fn a_follower_that_is_inserted_again_in_every_frame_finishes_its_jump() {
    let mut game = Game::new(GAP);
    let agent = send(&mut game, ());
    for _ in 0..40 {
        game.edit(agent).insert(FollowPath::new(4.0));
        game.update();
    }
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(game.mark('G'))]);
}
