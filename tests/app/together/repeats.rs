use std::time::Duration;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

fn rough_field() -> Game {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut game = Game::from_fn(UVec2::splat(256), |_| NavTile::cost(rng.u8(1..10).into()));
    let mut settings = game.world_mut().resource_mut::<NavSettings>();
    (settings.plan_budget, settings.index_budget) = (Duration::from_micros(25), Duration::ZERO);
    game
}

/// The cost of the answer and the frames until it came, for a request that is given again so often.
fn answer_to(request: impl Fn(Entity) -> PathRequest, every: u32) -> (f32, u32) {
    let mut game = rough_field();
    let (target, agent) = (game.spawn(centre(at(255, 255))), game.spawn(centre(at(0, 0))));
    let frames = (0..1000).find(|frame| {
        if frame % every == 0 {
            game.edit(agent).insert(request(target));
        }
        game.update();
        game.get::<Path>(agent).is_some()
    });
    (game.get::<Path>(agent).expect("an answer").cost(), frames.unwrap())
}

#[test]
fn a_request_that_is_given_again_keeps_its_search() {
    let requests: [fn(Entity) -> PathRequest; 4] = [
        |_| PathRequest::to(at(255, 255)),
        |target| PathRequest::to(Goal::within(target, 3.0)).tracking().urgent(),
        |_| PathRequest::through([at(250, 255), at(0, 9)]).any_angle(),
        |_| PathRequest::to(Goal::any_of([at(255, 200), at(200, 255)])).heuristic(Heuristic::NONE),
    ];
    for request in requests {
        let (cost, frames) = answer_to(request, u32::MAX);
        assert!(frames > 16, "the search must span some repeats");
        for every in [1, 16] {
            let repeated = answer_to(request, every);
            assert!(repeated.0 == cost && repeated.1 <= 2 * frames, "{repeated:?} against {frames} frames");
        }
    }
}

#[test]
fn a_goal_that_keeps_changing_gets_paths_and_the_last_one_wins() {
    let mut game = rough_field();
    let agent = game.spawn(centre(at(0, 0)));
    for frame in 0..400 {
        game.edit(agent).insert(PathRequest::to(at(255, 155 + frame % 100)));
        game.update();
    }
    assert!(game.heard(agent).contains(&Heard::Found));
    game.edit(agent).insert(PathRequest::to(at(3, 3)));
    game.run_until(|game| game.answer(agent).is_some());
    assert_eq!(game.get::<Path>(agent).unwrap().end(), at(3, 3));
}

#[test]
fn a_tour_that_is_given_every_frame_goes_on_to_its_end() {
    for manners in MANNERS {
        let mut game = Game::new("b..S..a");
        let (agent, tour) = (game.walker('S', ()), PathRequest::through([game.mark('a'), game.mark('b')]));
        game.set_manners(agent, manners);
        for _ in 0..60 {
            game.edit(agent).insert(tour.clone());
            game.update();
        }
        assert_eq!(game.spot(agent), game.mark('b'), "{manners:?}");
    }
}

#[test]
fn an_agent_that_is_ordered_every_frame_crosses_a_joined_edge() {
    let mut game = Game::empty();
    game.spawn_tilemap(".G.#.S.", NavTilemap::default().wrap(Wrap::X));
    let (agent, request) = (game.walker('S', ()), PathRequest::to(game.mark('G')));
    for _ in 0..16 {
        game.edit(agent).insert(request.clone());
        game.update();
    }
    assert_near(game.position(agent).x, 1.0);
}

#[test]
fn an_order_that_has_ended_starts_afresh_unless_it_comes_in_every_frame() {
    let options: [fn(PathRequest) -> PathRequest; 3] =
        [|request| request, PathRequest::tracking, PathRequest::or_wait];
    // Four tiles take twenty frames.
    let every_frame: Vec<u32> = (0..30).collect();
    let paces: [(&[u32], i32); 4] = [(&[0], 12), (&[0, 5, 15], 12), (&[0, 25], 13), (&every_frame, 4)];
    for (option, (clicks, end)) in options.into_iter().flat_map(|option| paces.map(|pace| (option, pace))) {
        let mut game = Game::new("S...............T");
        let (target, agent) = (game.spawn(centre(at(16, 0))), game.walker('S', ()));
        let request = option(PathRequest::to(target).max_total_cost(4.0).or_closest());
        for frame in 0..90 {
            if clicks.contains(&(frame % 30)) {
                game.edit(agent).insert(request.clone());
            }
            game.update();
        }
        assert_eq!(game.spot(agent).x, end, "{request:?} in the frames {clicks:?} of each turn");
    }
}

#[test]
fn a_total_limit_holds_for_an_agent_that_the_game_moves_and_orders_every_frame() {
    let mut game = Game::new("S...............T");
    let agent = game.spawn(centre(at(0, 0)));
    for _ in 0..14 {
        game.edit(agent).insert(PathRequest::to(at(16, 0)).max_total_cost(6.0).or_closest());
        game.update();
        let next = game.get::<Path>(agent).unwrap().tiles().take(2).last().unwrap();
        game.edit(agent).insert(centre(next));
    }
    assert_eq!(game.spot(agent).x, 6);
}
