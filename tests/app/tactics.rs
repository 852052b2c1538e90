//! Heights, cost layers, hooks, facing and the other rules of a game's own.

use bevy::prelude::*;
use bevy_tilenav::Feature;
use bevy_tilenav::prelude::*;

use crate::game::*;

const LAYER: CostLayer = CostLayer(7);

fn marking(tiles: &[NavPos], cost: f32) -> LayerCosts {
    let mut costs = LayerCosts::new(LAYER, 16, vec![0.0; 16 * 16]);
    for &tile in tiles {
        costs.set(tile, cost);
    }
    costs
}

#[test]
fn heights_count_only_for_movers_that_climb() {
    let mut game = Game::new("./^^^ S.^^G");
    game.update();
    game.paint(game.mark('G'), NavTile::OPEN.with_height(2));
    let mut cost = |mover| game.solve(mover).map(|path| path.cost());
    assert_eq!(
        [cost(four_way()), cost(four_way().climb(2, 0)), cost(four_way().climb(1, 0))],
        [Ok(4.0), Ok(4.0), Ok(6.0)]
    );
    assert_eq!(
        [cost(four_way().climb_costs(1.5, 9.0)), cost(four_way().climb(0, 9))],
        [Ok(7.0), Err(PathError::Unreachable)]
    );
}

#[test]
fn agents_of_every_manner_go_round_a_cliff_that_rises_in_their_way() {
    for manners in MANNERS {
        let mut game = Game::new("....... S.....G .......");
        let agent = game.walker('S', (Mover::default().climb(1, 1), PathRequest::to(game.mark('G'))));
        game.set_manners(agent, manners);
        game.run(3);
        for tile in [at(3, 0), at(3, 1)] {
            game.paint(tile, NavTile::OPEN.with_height(5));
        }
        game.arrive(agent);
        assert!(
            game.entered(agent).contains(&at(3, 2)) && !game.entered(agent).contains(&at(3, 1)),
            "{manners:?}"
        );
    }
}

#[test]
fn a_layer_turns_only_those_who_heed_it() {
    for manners in MANNERS {
        let mut game = Game::new("....... S.....G ....... ....... A.....B");
        let wary = game.walker('S', (four_way().cost_layer(LAYER), PathRequest::to(game.mark('G'))));
        let bold = game.walker_to('A', 'B');
        game.set_manners(wary, manners);
        let threat = game.spawn(marking(&[], 0.0));
        game.run(2);
        for frame in 0..20 {
            game.edit(threat).insert(marking(&[at(4, 3), at(4, 0)], 10.0 + frame as f32));
            game.update();
            assert!(
                game.grid().is_settled()
                    && game.world().resource::<Messages<NavTilesChanged>>().len() <= usize::from(frame < 8)
            );
        }
        game.run_until(|game| {
            // A disc may cut the tile's corner.
            assert!(game.position(wary).distance(Vec2::new(4.0, 3.0)) > 0.5, "{manners:?}");
            [wary, bold].map(|agent| game.state(agent)) == [MotionState::Arrived; 2]
        });
        assert_eq!(game.heard(bold), [Heard::Found, Heard::Arrived(game.mark('B'))]);
    }
}

#[test]
fn one_that_waits_goes_on_when_its_layer_is_lifted() {
    let mut game = Game::new("S...G");
    let door = game.spawn(marking(&[at(2, 0)], f32::INFINITY));
    let agent = game.walker('S', (four_way().cost_layer(LAYER), PathRequest::to(game.mark('G')).or_wait()));
    game.run(3);
    assert_eq!(game.heard(agent), [Heard::Failed(PathError::Unreachable)]);
    game.edit(door).despawn();
    game.arrive(agent);
}

#[test]
fn ranges_paths_and_goals_respect_allies_and_zones() {
    let mut game = Game::new("S....G");
    game.spawn(marking(&[at(0, 0), at(2, 0)], 1.0));
    let (friendly, pinned) = (four_way().pass_only(LAYER), four_way().ends_move_on(LAYER));
    assert_eq!(game.solve(friendly.clone()).map(|path| path.cost()), Ok(5.0));
    assert_eq!(game.solve(pinned.clone()), Err(PathError::Unreachable));
    let range = |mover| {
        game.grid()
            .movement_range(mover, at(0, 0), 3.0)
            .unwrap()
            .iter()
            .map(|tile| tile.0.x)
            .collect::<Vec<_>>()
    };
    assert_eq!([range(&friendly), range(&pinned)], [[0, 1, 3], [0, 1, 2]]);
    let end = |goal: Goal| {
        game.grid().solve(&friendly, &PathRequest::to(goal).starting_at(at(0, 0))).map(|path| path.end().x)
    };
    assert_eq!(
        [end(Goal::within(at(5, 0), 3.0)), end(Goal::beside(at(1, 0))), end(at(2, 0).into())],
        [Ok(3), Ok(0), Err(PathError::GoalBlocked)]
    );
}

#[test]
fn a_walker_stops_short_when_an_ally_takes_its_place() {
    let mut game = Game::new("S.....G");
    let agent = game.walker('S', (four_way().pass_only(LAYER), PathRequest::to(game.mark('G')).or_closest()));
    let allies = game.spawn(marking(&[], 0.0));
    game.run(4);
    // The layer holds the agent's own tile too, as a team's would.
    while game.state(agent) != MotionState::Arrived {
        let own = at(game.position(agent).x.round() as i32, 0);
        game.edit(allies).insert(marking(&[own, at(6, 0)], 1.0));
        game.update();
        assert!(game.get::<NoPath>(agent).is_none());
    }
    assert_eq!(game.position(agent), Vec2::new(5.0, 0.0));
}

#[test]
fn a_walker_that_plans_again_on_an_ally_does_not_stay_there() {
    for is_same_order in [true, false] {
        let mut game = Game::new("S......G");
        game.spawn(marking(&[at(3, 0), at(4, 0)], 1.0));
        let agent = game.walker('S', four_way().pass_only(LAYER));
        for frame in 0..60_u8 {
            let range = if is_same_order { 4.0 } else { 4.0 + f32::from(frame) / 100.0 };
            let order = PathRequest::to(Goal::within(game.mark('G'), range));
            game.edit(agent).insert(order);
            // An edit makes the old path no answer to the order.
            game.paint(at(7, 0), NavTile::cost(1.0 + f32::from(frame % 2)));
            game.update();
        }
        assert_eq!(game.position(agent), Vec2::new(5.0, 0.0), "same order: {is_same_order}");
    }
}

#[test]
fn turns_are_paid_from_the_start_facing_to_the_end_facing() {
    let mut game = Game::new("...G .... S...");
    let (tank, request) = (four_way().turn_cost(1.0), game.request());
    let mut cost = |request: PathRequest| {
        game.ask(tank.clone(), request).map(|path| (path.cost(), path.waypoints().nth(1).unwrap()))
    };
    assert_eq!(cost(request.clone()).map(|found| found.0), Ok(7.0));
    assert_eq!(cost(request.clone().start_facing(NavDirection::North)), Ok((7.0, at(0, 2))));
    assert_eq!(
        cost(request.start_facing(NavDirection::SouthEast).end_facing(NavDirection::West)),
        Ok((10.0, at(3, 0)))
    );

    let agent = game.walker('S', (tank, PathRequest::to(game.mark('G')).end_facing(NavDirection::West)));
    game.arrive(agent);
    assert_eq!(game.get::<NavMotion>(agent).unwrap().heading(), Some(Dir2::NEG_X));
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(game.mark('G'))]);
}

#[test]
fn a_new_plan_pays_for_turning_from_the_way_that_the_agent_was_going() {
    let mut game = Game::new("...... S....G");
    let agent = game.walker('S', (four_way().turn_cost(1.0), PathRequest::to(game.mark('G'))));
    game.run(11);
    game.paint(at(3, 0), NavTile::BLOCKED);
    game.update();
    let path = game.get::<Path>(agent).unwrap();
    assert_eq!((path.start(), path.cost()), (at(2, 0), 5.0 + 3.0 * 2.0));
}

#[test]
fn a_path_from_a_hook_is_walked_as_it_is() {
    let mut game = Game::new("..... S...G");
    game.update();
    let hook = |from: NavPos, to: NavPos| (to != at(2, 0)).then_some(if to.y > from.y { 0.5 } else { 0.0 });
    let path = game.grid().solve_with(&four_way(), &game.request(), hook).unwrap();
    let range =
        game.grid().solve_range(&four_way(), &RangeRequest::new(at(0, 0), 6.5).step_hook(&hook)).unwrap();
    assert_eq!([Some(path.cost()), range.cost(at(4, 0)), range.cost(at(2, 0))], [Some(6.5), Some(6.5), None]);
    let agent = game.walker('S', path);
    game.arrive(agent);
    assert!(game.heard(agent) == [Heard::Arrived(at(4, 0))] && game.entered(agent).contains(&at(2, 1)));
}

#[test]
fn a_restricted_link_is_only_for_those_who_name_its_terrain() {
    let mut game = Game::new("S#G");
    game.spawn(NavLink::two_way(at(0, 0), at(2, 0)).only_for(DOOR));
    assert_eq!(game.solve(four_way()), Err(PathError::Unreachable));
    let path = game.solve(four_way().terrain_cost(DOOR, 3.0)).unwrap();
    assert_eq!((path.cost(), path.legs().next().unwrap().kind), (3.0, LegKind::Link));
}

#[test]
fn a_field_of_view_ends_at_the_walls_that_bound_it() {
    let mut game = Game::new(".#.S~..");
    game.update();
    assert_eq!(game.grid().field_of_view(at(3, 0), 2.0), Ok((1..6).map(|x| at(x, 0)).collect()));
    assert_eq!(game.grid().field_of_view(at(3, 0), f32::INFINITY).unwrap().len(), 6);
}

#[test]
fn pairings_that_do_not_work_are_refused_by_both_names() {
    let mut game = Game::new("S...G");
    let tank = four_way().turn_cost(1.0);
    let error = game.ask(tank.clone(), game.request().any_angle()).unwrap_err();
    assert_eq!(error.to_string(), "`turn_cost` cannot be combined with `any_angle`");
    let hero = Mover::platformer(Jump::new(1, 1)).climb(1, 1);
    assert_eq!(game.solve(hero), Err(PathError::Incompatible(Feature::Platformer, Feature::ClimbLimits)));
}

#[test]
fn many_agents_with_one_goal_each_get_their_own_cheapest_path() {
    let tile =
        |pos: NavPos| NavTile::cost(1.0 + (pos.x * pos.y % 4) as f32).with_height((pos.x / 3 % 3) as i16);
    let mut game = Game::from_fn(UVec2::splat(48), tile);
    game.spawn(marking(&[at(5, 5), at(6, 5), at(2, 3)], 3.0));
    let movers = [
        four_way().cost_layer(LAYER).climb_costs(1.0, 0.0),
        four_way().turn_cost(2.0),
        four_way().ends_move_on(LAYER),
    ];
    let orders: Vec<_> = (0..300)
        .map(|number| {
            (movers[number % 3].clone(), PathRequest::to(at(1, 1)).starting_at(at(47, number as i32 % 48)))
        })
        .collect();
    let agents: Vec<Entity> = orders.iter().map(|order| game.spawn(order.clone())).collect();
    game.run_until(|game| agents.iter().all(|&agent| game.answer(agent).is_some()));
    let paths: Vec<&Path> = agents.iter().map(|&agent| game.get(agent).unwrap()).collect();
    assert!(paths.iter().any(|path| path.expanded() == 0), "no search was shared");
    for (path, (mover, request)) in paths.into_iter().zip(&orders) {
        assert_near(path.cost(), game.grid().path_cost(mover, request).unwrap());
    }
}
