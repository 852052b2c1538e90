use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

use std::time::Duration;

use bevy::diagnostic::DiagnosticsStore;
use bevy::ecs::system::RunSystemOnce;
use bevy_tilenav::diagnostics::NavDiagnosticsPlugin;

/// Uneven costs, on which searches are long.
fn rough(side: u32) -> Game {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut game = Game::from_fn(UVec2::splat(side), |_| NavTile::cost(rng.u8(1..9).into()));
    game.add_plugins(NavDiagnosticsPlugin);
    game
}

fn set_budget(game: &mut Game, micros: u64) {
    game.world_mut().resource_mut::<NavSettings>().plan_budget = Duration::from_micros(micros);
}

fn long_request(index: i32) -> PathRequest {
    PathRequest::to(at(99, 99 - index % 50)).starting_at(at(0, index % 7)).heuristic(Heuristic::NONE)
}

fn diagnostic(game: &Game, path: &bevy::diagnostic::DiagnosticPath) -> f64 {
    game.world().resource::<DiagnosticsStore>().get(path).unwrap().value().unwrap()
}

#[test]
fn pending_request_can_be_replaced_removed_or_despawned() {
    for frames in [0, 2] {
        let mut game = rough(100);
        set_budget(&mut game, 20);
        let [replaced, removed, despawned] = [0, 1, 2].map(|index| game.spawn(long_request(index)));
        game.run(frames);
        game.edit(replaced).insert(PathRequest::to(at(1, 1)).starting_at(at(0, 0)));
        game.edit(removed).remove::<PathRequest>();
        game.edit(despawned).despawn();
        let heirs: Vec<Entity> = (0..300).map(|_| game.spawn(Transform::default())).collect();
        game.run(4);
        assert_eq!(
            (game.answer(replaced).unwrap().unwrap().end(), game.heard(replaced).len()),
            (at(1, 1), 1)
        );
        assert!(heirs.into_iter().chain([removed]).all(|entity| game.answer(entity).is_none()));
        assert_eq!(diagnostic(&game, &NavDiagnosticsPlugin::QUEUE_LENGTH), 0.0);
    }
}

#[test]
fn long_search_spans_frames_and_is_right_for_the_map_at_its_end() {
    for heuristic in [None, Some(Heuristic::NONE)] {
        let mut game = rough(100);
        set_budget(&mut game, 30);
        let request = PathRequest::to(at(99, 99)).starting_at(at(0, 0));
        let agent = game.spawn(heuristic.map_or(request.clone(), |heuristic| request.heuristic(heuristic)));
        let frames = (1..500).find(|&frame| {
            game.grid_mut()
                .set_tile(
                    at(frame % 90 + 2, frame % 90 + 1),
                    [NavTile::BLOCKED, NavTile::cost(0.5)][frame as usize % 2],
                )
                .unwrap();
            game.update();
            game.answer(agent).is_some()
        });
        assert!(frames.unwrap() > 3);
        assert_near(
            game.answer(agent).unwrap().unwrap().cost(),
            game.grid().find_path(at(0, 0), at(99, 99)).unwrap().cost(),
        );
    }
}

#[test]
fn urgent_request_does_not_wait_behind_a_horde() {
    let mut game = rough(100);
    let horde: Vec<Entity> = (0..60).map(|index| game.spawn(long_request(index))).collect();
    game.update();
    let player = game.spawn(long_request(0).urgent());
    game.update();
    assert!(game.answer(player).is_some() && game.answer(horde[30]).is_none());
    assert!(diagnostic(&game, &NavDiagnosticsPlugin::QUEUE_LENGTH) > 30.0);
    game.run_until(|game| horde.iter().all(|&agent| game.answer(agent).is_some()));
    assert!(
        diagnostic(&game, &NavDiagnosticsPlugin::SEARCHES) > 0.0
            && diagnostic(&game, &NavDiagnosticsPlugin::EXPANSIONS) > 5000.0
    );
}

#[test]
fn short_request_does_not_wait_for_a_long_one() {
    let mut game = rough(100);
    set_budget(&mut game, 40);
    let long = game.spawn(long_request(0));
    game.update();
    game.ask(Mover::default(), PathRequest::to(at(1, 1)).starting_at(at(0, 0))).unwrap();
    assert!(game.answer(long).is_none());
}

#[test]
fn agent_that_asks_every_frame_keeps_its_place_in_the_queue() {
    let mut game = rough(100);
    let (first, restless) = (
        (0..20).map(|index| game.spawn(long_request(index))).last().unwrap(),
        game.spawn(Transform::default()),
    );
    for frame in 0..40 {
        game.edit(restless).insert(PathRequest::to(at(frame, 1)).starting_at(at(0, 0)));
        game.update();
        for index in 0..6 {
            game.spawn(long_request(index));
        }
    }
    assert!(game.answer(first).is_some() && game.heard(restless).contains(&Heard::Found));
}

#[test]
fn unreachable_goals_on_a_large_map_fail_without_a_flood() {
    let mut game =
        Game::from_fn(UVec2::splat(512), |pos| if pos.x == 256 { NavTile::BLOCKED } else { NavTile::OPEN });
    let agents: Vec<Entity> =
        (0..200).map(|y| game.spawn(PathRequest::to(at(500, y)).starting_at(at(0, y)))).collect();
    let frames = game.run_until(|game| {
        agents.iter().all(|&agent| game.answer(agent) == Some(Err(PathError::Unreachable)))
    });
    assert!(frames < 5, "{frames}");
}

#[test]
fn many_requests_for_one_goal_share_the_work_and_stay_optimal() {
    let mut game = rough(100);
    let agents: Vec<Entity> = (0..400)
        .map(|index| game.spawn(PathRequest::to(at(99, 99)).starting_at(at(index % 20, index / 20))))
        .collect();
    let frames = game.run_until(|game| agents.iter().all(|&agent| game.answer(agent).is_some()));
    let paths: Vec<Path> = agents.iter().map(|&agent| game.answer(agent).unwrap().unwrap()).collect();
    assert!(frames < 10 && paths.iter().filter(|path| path.expanded() == 0).count() > 350, "{frames}");
    for path in paths.iter().step_by(13) {
        assert_near(path.cost(), game.grid().find_path(path.start(), at(99, 99)).unwrap().cost());
    }
}

#[test]
fn indexes_are_built_over_frames_and_outlast_their_last_mover_for_a_while() {
    let mut game = rough(192);
    assert!(game.run_until(|game| game.grid().is_settled()) > 2);
    let alone = game.grid().memory();
    assert!(alone.grid <= 5 * 192 * 192 && alone.grid + alone.indexes <= 64 * 192 * 192);
    let sets = |game: &Game| (game.grid().memory().indexes + alone.indexes / 2) / alone.indexes;
    game.spawn(Mover::default());
    let twins = [(); 2].map(|()| game.spawn(four_way()));
    game.run_until(|game| game.grid().is_settled());
    for twin in twins {
        game.edit(twin).despawn();
        game.run(200);
        assert_eq!(sets(&game), 2);
    }
    let next_wave = game.spawn(four_way());
    assert_eq!(game.run_until(|game| game.grid().is_settled()), 1);
    game.edit(next_wave).despawn();
    game.run(310);
    assert_eq!(sets(&game), 1);
}

#[test]
fn indexes_are_kept_for_movers_that_are_in_use_or_asked_for() {
    let mut game = rough(192);
    game.run_until(|game| game.grid().is_settled());
    let one_set = game.grid().memory().indexes;
    let sets = |game: &mut Game| {
        game.run_until(|game| game.grid().is_settled());
        (game.grid().memory().indexes + one_set / 2) / one_set
    };
    game.spawn(four_way());
    assert_eq!(sets(&mut game), 1, "nothing uses the default mover");
    game.grid_mut().keep_indexes(&Mover::default());
    game.run(400);
    assert_eq!(sets(&mut game), 2);
    game.grid_mut().release_indexes(&Mover::default());
    assert_eq!(sets(&mut game), 1);
}

#[test]
fn door_that_keeps_swinging_leaves_the_indexes_settled() {
    let mut game = Game::from_fn(UVec2::splat(100), |pos| {
        if pos.x == 50 && pos.y > 0 { NavTile::BLOCKED } else { NavTile::OPEN }
    });
    for swing in 0..8 {
        game.grid_mut().set_tile(at(50, 90), [NavTile::OPEN, NavTile::BLOCKED][swing % 2]).unwrap();
        let frames = game.run_until(|game| game.grid().is_settled());
        assert!(swing < 2 || frames == 1, "{swing}: {frames}");
    }
}

#[test]
fn tolerance_gives_a_path_within_its_bound_for_fewer_nodes() {
    let mut game = rough(128);
    game.run_until(|game| game.grid().is_settled());
    let request = PathRequest::to(at(120, 100)).starting_at(at(3, 30));
    let [exact, hasty] =
        [0.0, 0.1].map(|share| game.ask(Mover::default(), request.clone().tolerance(share)).unwrap());
    assert!(hasty.cost() <= 1.1 * exact.cost() && hasty.expanded() < exact.expanded());
    assert_eq!(game.ask(Mover::default(), request.tolerance(-1.0)), Err(PathError::InvalidTolerance(-1.0)));
}

#[test]
fn batches_answer_in_order_and_as_single_queries_do() {
    let mut game = rough(64);
    let agent = game.spawn((centre(at(1, 1)), four_way()));
    game.update();
    let requests: Vec<_> = (0..70).map(|x| PathRequest::to(at(x, 50))).collect();
    let from_tile: Vec<_> = requests.iter().map(|request| request.clone().starting_at(at(1, 1))).collect();
    let singly: Vec<_> = from_tile.iter().map(|request| game.grid().solve(&four_way(), request)).collect();
    let costs: Vec<_> = singly.iter().map(|answer| answer.clone().map(|path| path.cost())).collect();
    assert!(costs[63].is_ok() && costs[64] == Err(PathError::GoalOutOfBounds));
    assert_eq!(game.grid().solve_all(&four_way(), &from_tile), singly);
    assert_eq!(game.grid().path_costs(&four_way(), &from_tile), costs);
    let for_agent: Vec<_> = requests.into_iter().map(|request| (agent, request)).collect();
    let ask =
        move |nav: NavQuery| (nav.solve_all(&for_agent), nav.path_costs(&for_agent), nav.solve_all(&[]));
    assert_eq!(game.world_mut().run_system_once(ask).unwrap(), (singly, costs, vec![]));
}

#[test]
fn no_kind_of_request_takes_more_than_twice_the_budget() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut tiles = std::iter::repeat_with(move || at(rng.i32(0..256), rng.i32(0..256)));
    let trees: Vec<NavPos> = tiles.by_ref().take(4800).collect();
    let wary = Mover::default().cost_layer(CostLayer(1));
    let kinds = [
        (Mover::default(), PathRequest::to(Goal::cheapest_of(trees.iter().copied().map(Goal::beside)))),
        (Mover::default(), PathRequest::to(Goal::any_of(trees))),
        (wary.clone(), PathRequest::to(at(250, 250))),
        (wary, PathRequest::to(at(250, 250)).any_angle()),
        (Mover::default(), PathRequest::to(Goal::in_sight(at(250, 3), 30.0))),
        (Mover::default(), PathRequest::to(at(900, 900)).or_closest()),
        (Mover::default().turn_cost(0.5), PathRequest::to(at(128, 128))),
    ];
    let mut game = rough(256);
    game.grid_mut().set_layer_costs(CostLayer(1), tiles.by_ref().take(5000).map(|pos| (pos, 2.0))).unwrap();
    for (kind, (mover, request)) in kinds.into_iter().enumerate() {
        let spawn = |start| game.spawn((mover.clone(), request.clone().starting_at(start)));
        let agents: Vec<Entity> = tiles.by_ref().take(if kind < 3 { 120 } else { 12 }).map(spawn).collect();
        while agents.iter().any(|&agent| game.answer(agent).is_none()) {
            game.update();
            let work = diagnostic(&game, &NavDiagnosticsPlugin::COUNTED_WORK);
            assert!(work <= 4.0, "kind {kind}: {work} ms");
        }
        assert!(agents.iter().all(|&agent| game.get::<Path>(agent).is_some()), "kind {kind}");
    }
}
