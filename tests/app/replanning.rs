use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const TWO_GAPS: &str = "....... .##.##. S...x.G";

fn arrive_clear_of(game: &mut Game, agent: Entity, wall: Vec2) {
    game.run_until(|game| {
        assert_ne!(game.position(agent).round(), wall);
        game.state(agent) == MotionState::Arrived
    });
}

#[test]
fn agent_goes_round_a_wall_built_ahead_of_it() {
    let mut game = Game::new(TWO_GAPS);
    let agent = game.walker_to('S', 'G');
    game.run(10);
    game.paint(at(4, 0), NavTile::BLOCKED);
    game.update();
    assert_eq!(game.answer(agent).unwrap().unwrap().cost(), 8.0);
    game.arrive(agent);
    assert!(game.entered(agent).contains(&at(3, 2)) && !game.entered(agent).contains(&at(4, 0)));
}

#[test]
fn agent_that_is_put_back_minds_a_wall_built_behind_it() {
    for has_set_out in [false, true] {
        let mut game = Game::new("....... ..#.... S.....G");
        let agent = game.walker_to('S', 'G');
        game.follow(agent).set_paused(!has_set_out);
        game.run(20);
        game.edit(agent).insert(centre(at(4, 0)));
        game.paint(at(2, 0), NavTile::BLOCKED);
        game.update();
        game.edit(agent).insert(centre(at(0, 0)));
        game.follow(agent).set_paused(false);
        arrive_clear_of(&mut game, agent, Vec2::new(2.0, 0.0));
    }
}

#[test]
fn agent_stops_when_every_way_is_cut() {
    let mut game = Game::new(TWO_GAPS);
    let agent = game.walker_to('S', 'G');
    game.run(10);
    game.paint(at(4, 0), NavTile::BLOCKED);
    game.paint(at(4, 2), NavTile::BLOCKED);
    game.run(20);
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Failed(PathError::Unreachable)]);
    assert!(game.get::<Path>(agent).is_none() && game.position(agent) == Vec2::new(2.0, 0.0));
}

#[test]
fn agent_turns_back_from_a_tile_that_is_blocked_in_mid_step() {
    for avoids in [false, true] {
        let mut game = Game::new(TWO_GAPS);
        let agent = game.walker_to('S', 'G');
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        game.run(17);
        game.paint(at(4, 0), NavTile::BLOCKED);
        arrive_clear_of(&mut game, agent, Vec2::new(4.0, 0.0));
    }
}

#[test]
fn agent_turns_back_although_another_was_put_on_top_of_it() {
    let mut game = Game::new(TWO_GAPS);
    let agent = game.walker_to('S', 'G');
    game.edit(agent).insert(AvoidOthers);
    game.run_until(|game| game.position(agent).x > 3.01);
    game.spawn((AvoidOthers, FollowPath::new(4.0), centre(at(3, 0))));
    game.update();
    game.paint(at(4, 0), NavTile::BLOCKED);
    arrive_clear_of(&mut game, agent, Vec2::new(4.0, 0.0));
}

#[test]
fn agent_turns_back_although_the_one_behind_it_is_built_upon() {
    let mut game = Game::new("TS...G");
    let [leader, _] = ['S', 'T'].map(|from| game.walker(from, (AvoidOthers, PathRequest::to(at(5, 0)))));
    game.run_until(|game| game.position(leader).x > 2.01);
    for x in [1, 3] {
        game.paint(at(x, 0), NavTile::BLOCKED);
    }
    game.run(20);
    assert_eq!(game.position(leader), Vec2::new(2.0, 0.0));
}

#[test]
fn agent_gives_up_a_way_through_walls_when_its_own_tile_opens() {
    for avoids in [false, true] {
        let mut game = Game::new("####.");
        let agent =
            game.spawn((centre(at(1, 0)), FollowPath::new(1.0), PathRequest::to(at(4, 0)).leaving_walls()));
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        game.run(4);
        game.paint(at(1, 0), NavTile::OPEN);
        game.run(40);
        assert!(game.position(agent).x < 1.5, "avoids others: {avoids}");
    }
}

#[test]
fn agent_that_awaits_a_new_plan_still_minds_new_walls() {
    let mut game = Game::from_fn(UVec2::splat(200), |_| NavTile::OPEN);
    let request = PathRequest::to(at(199, 0)).heuristic(Heuristic::NONE);
    let agent = game.spawn((centre(at(0, 0)), FollowPath::new(1.0), request));
    game.run_until(|game| game.get::<Path>(agent).is_some());
    game.world_mut().resource_mut::<NavSettings>().plan_budget = std::time::Duration::from_micros(1);
    for x in [150, 1] {
        game.grid_mut().set_tile(at(x, 0), NavTile::BLOCKED).unwrap();
        game.run(2);
    }
    game.run(20);
    assert_eq!((game.heard(agent), game.position(agent)), (vec![Heard::Found], Vec2::ZERO));
}

#[test]
fn only_edits_to_the_rest_of_a_path_bring_a_new_plan() {
    let mut game = Game::new(TWO_GAPS);
    let agent = game.walker_to('S', 'G');
    game.run(11);
    for (pos, look, plans) in [
        (at(1, 0), NavTile::BLOCKED, 1),
        (at(0, 2), NavTile::BLOCKED, 1),
        (at(4, 1), NavTile::OPEN, 1),
        (at(5, 0), NavTile::cost(9.0), 2),
    ] {
        game.paint(pos, look);
        game.update();
        assert_eq!(game.heard(agent).len(), plans, "{pos}");
    }
    game.arrive(agent);
    game.paint(at(6, 0), NavTile::BLOCKED);
    game.run(2);
    assert_eq!(game.heard(agent).last(), Some(&Heard::Arrived(at(6, 0))));
}

#[test]
fn wall_beside_a_diagonal_step_cuts_it() {
    let mut game = Game::new("..G ... S..");
    let agent = game.spawn(game.request());
    game.update();
    game.paint(at(2, 1), NavTile::BLOCKED);
    game.update();
    assert_near(game.answer(agent).unwrap().unwrap().cost(), 3.4142);
}

#[test]
fn agent_that_the_game_moves_plans_again_from_where_it_stands() {
    let mut game = Game::new(TWO_GAPS);
    let agent = game.spawn((centre(at(0, 0)), four_way(), PathRequest::to(at(6, 0))));
    game.update();
    game.edit(agent).insert(centre(at(3, 0)));
    game.paint(at(4, 0), NavTile::BLOCKED);
    game.update();
    assert_eq!(game.answer(agent).unwrap().unwrap().start(), at(3, 0));
}

#[test]
fn waiting_agent_fails_once_and_goes_when_a_route_opens() {
    let mut game = Game::new("..#.. S.#.G");
    let agent = game.walker('S', PathRequest::to(at(4, 0)).or_wait());
    let partial = game.walker('S', PathRequest::to(at(4, 0)).or_wait().or_closest());
    for cost in 2..12 {
        game.paint(at(0, 1), NavTile::cost(cost as f32));
        game.update();
    }
    game.paint(at(2, 1), NavTile::OPEN);
    game.run(40);
    assert_eq!(
        game.heard(agent),
        [Heard::Failed(PathError::Unreachable), Heard::Found, Heard::Arrived(at(4, 0))]
    );
    assert_eq!(
        game.heard(partial),
        [Heard::Found, Heard::Arrived(at(1, 0)), Heard::Found, Heard::Arrived(at(4, 0))]
    );
    assert!(game.get::<NoPath>(agent).is_none());
}

#[test]
fn partial_path_goes_on_as_the_way_ahead_opens() {
    let mut game = Game::new("S.#.#");
    let scout = game.walker('S', PathRequest::to(at(99, 0)).or_closest().or_wait());
    game.arrive(scout);
    game.paint(at(2, 0), NavTile::OPEN);
    game.run(20);
    assert_eq!(
        game.heard(scout),
        [Heard::Found, Heard::Arrived(at(1, 0)), Heard::Found, Heard::Arrived(at(3, 0))]
    );
}

#[test]
fn agent_steps_out_of_a_wall_built_on_it_only_if_it_may() {
    for avoids in [false, true] {
        let mut game = Game::new("S...G ##### T...H");
        let (free, held) =
            (game.walker('S', PathRequest::to(at(4, 2)).leaving_walls()), game.walker_to('T', 'H'));
        avoids.then(|| [free, held].map(|agent| game.edit(agent).insert(AvoidOthers).id()));
        game.run(4);
        game.paint(at(1, 2), NavTile::BLOCKED);
        game.paint(at(1, 0), NavTile::BLOCKED);
        game.arrive(free);
        assert_eq!(game.answer(held), Some(Err(PathError::StartBlocked)));
    }
}

#[test]
fn new_mover_brings_a_new_plan() {
    let mut game = Game::new("..... .###. S.+.G");
    let agent = game.walker_to('S', 'G');
    game.update();
    game.edit(agent).insert(four_way().terrain_cost(DOOR, 2.0));
    game.update();
    assert_eq!(game.answer(agent).unwrap().unwrap().cost(), 5.0);
    game.edit(agent).remove::<Mover>();
    game.update();
    assert_eq!(game.answer(agent).unwrap().unwrap().cost(), 8.0);
}

#[test]
fn cut_path_is_planned_again_when_the_request_that_would_replace_it_is_cancelled() {
    let mut game = Game::new(TWO_GAPS);
    let agent = game.walker_to('S', 'G');
    game.run(5);
    game.world_mut().resource_mut::<NavSettings>().plan_budget = std::time::Duration::ZERO;
    let request = game.request();
    game.world_mut().spawn_batch(vec![request; 100]);
    game.update();
    game.edit(agent).insert(PathRequest::to(at(0, 2)));
    game.paint(at(4, 0), NavTile::BLOCKED);
    game.update();
    game.edit(agent).remove::<PathRequest>();
    game.arrive(agent);
    assert!(!game.entered(agent).contains(&at(4, 0)) && game.position(agent) == Vec2::new(6.0, 0.0));
}
