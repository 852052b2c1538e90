use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Habit {
    Repeats,
    IsBody,
    Tracks,
}

#[test]
fn an_agent_that_cuts_corners_never_ends_in_a_wall() {
    let habits = [Habit::Repeats, Habit::IsBody, Habit::Tracks];
    let cases = [Diagonals::OneSide, Diagonals::Always]
        .into_iter()
        .flat_map(|rule| habits.map(|habit| (rule, habit)));
    for ((rule, habit), manners) in cases.flat_map(|case| MANNERS.map(|manners| (case, manners))) {
        let mut game = Game::new("..... .G... .#### S####");
        game.set_frame_rate(64);
        let target = game.spawn(centre(at(1, 2)));
        let request = PathRequest::to(target).tracking();
        let follow =
            if habit == Habit::IsBody { FollowPath::new(4.0).velocity_only() } else { FollowPath::new(4.0) };
        let agent = game.walker('S', (Mover::default().diagonals(rule), request.clone(), follow));
        game.set_manners(agent, manners);
        for frame in 0..128 {
            match habit {
                Habit::Repeats => _ = game.edit(agent).insert(request.clone()),
                Habit::IsBody => game.push(agent, Vec2::ZERO, 64.0),
                Habit::Tracks => {
                    _ = game
                        .edit(target)
                        .insert(centre(at(if frame < 40 && frame % 2 == 0 { 3 } else { 1 }, 2)));
                }
            }
            game.update();
            let Vec2 { x, y } = game.position(agent);
            assert!((x - 0.5).min(1.5 - y) <= 0.15, "{rule:?}, {habit:?}, {manners:?}: at {x}, {y}");
            assert_eq!(game.get::<NoPath>(agent), None, "{rule:?}, {habit:?}, {manners:?}");
        }
        assert_eq!(game.spot(agent), at(1, 2));
    }
}

fn body_on_a_road(manners: Manners) -> (Game, Entity) {
    let mut game = Game::new("........... S.........G ...........");
    game.set_frame_rate(64);
    let agent = game.walker_to('S', 'G');
    game.edit(agent).insert(FollowPath::new(5.0).velocity_only());
    game.set_manners(agent, manners);
    (game, agent)
}

#[test]
fn a_body_that_drifts_arrives() {
    let drifts = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::new(-0.6, -0.8)];
    for (manners, drift) in MANNERS.into_iter().flat_map(|manners| drifts.map(|drift| (manners, drift))) {
        let (mut game, agent) = body_on_a_road(manners);
        let has_arrived = (0..320).any(|_| {
            game.push(agent, drift * 1.5, 64.0);
            game.update();
            game.state(agent) == MotionState::Arrived
        });
        assert!(has_arrived && game.spot(agent) == at(10, 1), "{manners:?} with {drift}");
        assert!(!game.heard(agent).contains(&Heard::Stuck));
    }
}

#[test]
fn a_body_that_is_held_is_stuck_until_it_is_let_go() {
    for (manners, free_frames) in MANNERS.into_iter().flat_map(|manners| [(manners, 0), (manners, 115)]) {
        let (mut game, agent) = body_on_a_road(manners);
        let play = |game: &mut Game, frames| {
            for _ in 0..frames {
                game.update();
                game.push(agent, Vec2::ZERO, 64.0);
            }
        };
        play(&mut game, free_frames);
        let place = game.position(agent);
        game.run(5 * 64);
        assert_eq!((game.position(agent), game.state(agent)), (place, MotionState::Stuck), "{manners:?}");
        play(&mut game, 4 * 64);
        assert_eq!(
            game.heard(agent),
            [Heard::Found, Heard::Stuck, Heard::Unstuck, Heard::Arrived(at(10, 1))],
            "{manners:?}"
        );
    }
}

#[test]
fn a_slow_body_that_is_held_is_stuck_as_soon() {
    let places = [1.0, 1.45];
    for (manners, x) in MANNERS.into_iter().flat_map(|manners| places.map(|x| (manners, x))) {
        let mut game = Game::walled(8, 8, |_, _| false);
        game.set_frame_rate(64);
        let follow = FollowPath::new(0.5).velocity_only();
        let agent = game.spawn((placed(x, 1.0), follow, PathRequest::to(at(6, 5))));
        game.set_manners(agent, manners);
        game.run(3 * 64 + 32);
        assert_eq!(game.state(agent), MotionState::Stuck, "{manners:?} at {x}");
    }
}

#[test]
fn a_body_that_is_pushed_past_a_joined_edge_comes_round() {
    for manners in MANNERS {
        let mut game = Game::empty();
        game.spawn_tilemap("..G....#....", NavTilemap::default().wrap(Wrap::X));
        let agent = game.walker('G', (Transform::from_xyz(11.8 * TILE, 0.0, 0.0), PathRequest::to(at(2, 0))));
        game.edit(agent).insert(FollowPath::new(4.0).velocity_only());
        game.set_manners(agent, manners);
        for _ in 0..40 {
            game.update();
            game.push(agent, Vec2::ZERO, 20.0);
        }
        assert_eq!((game.arrivals(agent), game.spot(agent)), (vec![at(2, 0)], at(2, 0)), "{manners:?}");
    }
}

#[test]
fn a_body_that_was_held_goes_round_a_wall_that_is_built_ahead_of_it() {
    for manners in MANNERS {
        let (mut game, agent) = body_on_a_road(manners);
        game.run(64);
        game.paint(at(1, 1), NavTile::BLOCKED);
        for _ in 0..4 * 64 {
            game.update();
            game.push(agent, Vec2::ZERO, 64.0);
            assert_ne!(game.spot(agent), at(1, 1), "{manners:?}");
        }
        assert_eq!(game.arrivals(agent), [at(10, 1)], "{manners:?}");
    }
}
