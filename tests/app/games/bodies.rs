//! Whatever the game does to a body, it does something that a player would find natural.

use super::*;

#[test]
fn those_spawned_on_one_point_part_and_arrive() {
    for manners in SOLID {
        for (count, has_order) in [(5, false), (5, true), (200, false), (200, true)] {
            let mut game = open(70, 41);
            game.set_frame_rate(32);
            let agents: Vec<_> = (0..count).map(|_| game.unit(manners, at(15, 20), ())).collect();
            for &agent in agents.iter().filter(|_| has_order) {
                game.edit(agent).insert(PathRequest::to(at(50, 20)));
            }
            game.run(32 * if count == 5 { 12 } else { 30 });
            let expected = if has_order { MotionState::Arrived } else { MotionState::Idle };
            let others = agents.iter().filter(|&&agent| game.state(agent) != expected).count();
            let gap = least_gap(&game, &agents);
            assert!(others == 0 && gap > 0.7, "{manners:?}, {count}, {has_order}: {others} and {gap}");
        }
    }
}

#[test]
fn one_that_is_built_upon_in_passing_is_not_flung() {
    for manners in MANNERS {
        for (x, side) in [(9.4, 1), (9.8, 1), (10.3, 1), (10.3, 3), (9.2, 3)] {
            let mut game = open(30, 7);
            let agent = game.unit(manners, at(2, 2), PathRequest::to(at(28, 2)));
            game.run_until(|game| game.position(agent).x >= x);
            game.spawn((NavObstacle::new(Footprint::rect(side, side)), centre(at(10, 2))));
            let trail = game.watch(agent, 8 * FPS);
            // An avoider is never shown within 0.002 of a border, and makes that up in the next frame.
            let most = if manners == Manners::Avoiding { SPEED + 0.004 * FPS as f32 } else { 1.01 * SPEED };
            assert!(top_speed(&trail) <= most, "{manners:?}, {x}: {}", top_speed(&trail));
            let is_out = game.grid().cost(&Mover::default(), game.tile_of(agent)).is_some();
            assert!(is_out || manners == Manners::Alone, "{manners:?}, {x}");
        }
    }
}

#[test]
fn those_built_upon_at_rest_step_out() {
    for (manners, have_arrived) in SOLID.into_iter().flat_map(|manners| [(manners, false), (manners, true)]) {
        let mut game = open(15, 15);
        let agents = [6, 7, 8].map(|y| game.unit(manners, at(7, y), ()));
        for (agent, y) in agents.into_iter().zip(6..).filter(|_| have_arrived) {
            game.edit(agent).insert(PathRequest::to(at(7, y)));
        }
        game.run(5);
        game.spawn((NavObstacle::new(Footprint::rect(3, 3)), centre(at(7, 7))));
        assert!(top_speed(&game.watch(agents[1], 4 * FPS)) <= 1.07 * SPEED);
        for agent in agents {
            let off = (game.position(agent) - 7.0).abs().max_element();
            assert!((1.85..3.1).contains(&off), "{manners:?}: {}", game.position(agent));
            assert_eq!(game.heard(agent).len(), 2 * usize::from(have_arrived), "it has no news for the game");
        }
        assert!(least_gap(&game, &agents) > 0.7);
    }
}

#[test]
fn order_given_inside_a_wall_still_needs_leaving_walls() {
    for manners in MANNERS {
        let mut game = open(15, 15);
        let agents = [6, 8].map(|y| game.unit(manners, at(7, y), ()));
        game.run(5);
        game.spawn((NavObstacle::new(Footprint::rect(5, 5)), centre(at(7, 7))));
        game.edit(agents[0]).insert(PathRequest::to(at(0, 0)));
        game.edit(agents[1]).insert(PathRequest::to(at(0, 14)).leaving_walls());
        game.play(6);
        assert_eq!(game.heard(agents[0]), [Heard::Failed(PathError::StartBlocked)], "{manners:?}");
        assert_eq!(game.tile_of(agents[1]), at(0, 14), "{manners:?}");
    }
}

#[test]
fn one_whose_chunk_is_dropped_stays_where_it_is() {
    for manners in SOLID {
        let (mut game, layout) = (Game::empty(), GridLayout::new(Vec2::splat(TILE)));
        for x in [0, 8, 16] {
            game.grid_mut()
                .insert_chunk(layout, IVec2::new(x, 0), UVec2::splat(8), |_| NavTile::OPEN)
                .unwrap();
        }
        let agent = game.unit(manners, at(10, 4), ());
        game.run(5);
        game.grid_mut().remove_chunk(at(8, 0));
        assert_eq!(length_of(&game.watch(agent, FPS)), 0.0, "{manners:?}");
    }
}

#[test]
fn one_that_cannot_move_holds_its_tile_once_the_one_under_it_has_gone() {
    let mut game = open(7, 3);
    let [first, second] = [(); 2].map(|()| game.spawn((centre(at(3, 1)), AvoidOthers)));
    game.run(10);
    game.edit(first).despawn();
    game.run(2);
    assert_eq!(game.world().resource::<NavCrowd>().standing_on(at(3, 1)), Some(second));
}
