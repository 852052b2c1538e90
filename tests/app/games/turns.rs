//! A cost limit says how far to walk along the best way, and zones and allies bind whoever moves.

use super::*;

const LAYER: CostLayer = CostLayer(0);

#[test]
fn enemy_closes_in_round_a_wall_by_as_much_of_the_whole_way_as_it_can_pay_for() {
    for manners in MANNERS {
        let mut game = walled(9, 9, |x, y| x == 4 && y < 8);
        game.log_arrivals();
        let enemy = game.unit(manners, at(0, 0), ());
        for _ in 0..4 {
            let request = PathRequest::to(Goal::in_sight(at(8, 0), 4.0)).max_total_cost(5.0).or_closest();
            game.edit(enemy).insert(request);
            game.arrive(enemy);
            assert!(game.get::<Path>(enemy).unwrap().cost() <= 5.0);
            game.run(2);
        }
        assert_eq!(game.were_partial(enemy), [true, true, true, false], "{manners:?}");
    }
}

#[test]
fn limit_that_is_just_enough_is_enough() {
    let tour = || PathRequest::through((1..20).map(|stop| at(3 * stop, 0)));
    for manners in MANNERS {
        for request in [PathRequest::to(at(59, 0)), tour()] {
            let mut game = Game::from_fn(UVec2::new(60, 1), |_| NavTile::cost(0.3));
            game.log_arrivals();
            let agent = game.unit(manners, at(0, 0), request.max_total_cost(15.0).or_closest());
            game.arrive(agent);
            assert_eq!(
                (game.tile_of(agent), game.were_partial(agent)),
                (at(50, 0), vec![true]),
                "{manners:?}"
            );
            let stops = game.heard(agent).into_iter().filter(|heard| matches!(heard, Heard::Waypoint(_)));
            assert!([0, 16].contains(&stops.count()), "a stop that it cannot pay for is not reached");
        }
    }
}

#[test]
fn limit_stays_exact_however_often_the_agent_plans_again() {
    for manners in MANNERS {
        for (limit, end) in [(15.0, 50), (14.99, 49)] {
            let mut game = Game::from_fn(UVec2::new(60, 2), |_| NavTile::cost(0.3));
            let request = PathRequest::to(at(59, 0)).max_total_cost(limit).or_closest();
            let agent = game.unit(manners, at(0, 0), request.clone());
            for frame in 0..400 {
                game.grid_mut().set_tile(at(0, 1), NavTile::cost(1.0 + frame as f32)).unwrap();
                game.edit(agent).insert(request.clone());
                game.update();
            }
            assert_eq!(game.tile_of(agent), at(end, 0), "{manners:?}");
        }
    }
}

#[test]
fn new_turn_brings_a_new_limit() {
    let mut game = open(40, 1);
    let unit = game.spawn(centre(at(0, 0)));
    for _ in 0..4 {
        game.edit(unit).insert(PathRequest::to(at(39, 0)).max_total_cost(5.0).or_closest());
        game.update();
        let path = game.answer(unit).unwrap().unwrap();
        assert_eq!(path.cost(), 5.0);
        for tile in path.tiles().chain([at(path.end().x - 1, 0)]) {
            game.edit(unit).insert(centre(tile));
            game.update();
        }
    }
}

#[test]
fn unit_that_is_stopped_beside_an_ally_does_not_rest_on_it() {
    for manners in MANNERS {
        for (allies, rests) in [(2..3, [1, 3]), (2..5, [1, 5])] {
            let mut game = open(10, 1);
            game.grid_mut().set_layer_costs(LAYER, allies.map(|x| (at(x, 0), 1.0))).unwrap();
            let unit =
                game.unit(manners, at(0, 0), (Mover::default().pass_only(LAYER), PathRequest::to(at(9, 0))));
            game.run_until(|game| game.position(unit).x >= 1.3);
            game.edit(unit).stop_on_next_tile();
            game.play(3);
            assert!(rests.contains(&game.tile_of(unit).x), "{manners:?}: {}", game.position(unit));
            assert_eq!(game.state(unit), MotionState::Idle);
        }
    }
}

#[test]
fn zone_holds_a_unit_until_it_gets_a_new_order() {
    for (manners, repeats) in MANNERS.into_iter().flat_map(|manners| [(manners, false), (manners, true)]) {
        for kind in 0..3 {
            let mut game = open(12, 1);
            game.grid_mut().set_layer_costs(LAYER, [(at(3, 0), 1.0)]).unwrap();
            let target = game.spawn(centre(at(9, 0)));
            let request = match kind {
                0 => PathRequest::to(target).tracking().or_closest(),
                1 => PathRequest::to(at(9, 0)).or_wait().or_closest(),
                _ => PathRequest::through([at(3, 0), at(6, 0), at(9, 0)]).or_closest(),
            };
            let unit = game.unit(manners, at(0, 0), (Mover::default().ends_move_on(LAYER), request.clone()));
            for frame in 0..4 * FPS {
                if repeats {
                    game.edit(unit).insert(request.clone());
                }
                if frame == 2 * FPS {
                    game.edit(target).insert(centre(at(7, 0)));
                    game.grid_mut().set_tile(at(11, 0), NavTile::BLOCKED).unwrap();
                }
                game.update();
            }
            assert_eq!(game.tile_of(unit), at(3, 0), "{manners:?}, {kind}, {repeats}");
            game.run(2);
            game.edit(unit).insert(PathRequest::to(at(8, 0)));
            game.arrive(unit);
            assert_eq!(game.tile_of(unit), at(8, 0));
        }
    }
}
