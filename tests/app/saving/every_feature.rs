//! A save that holds every feature in mid-move opens whole, and its game goes on.

mod stage;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use stage::Stage;

use super::files::{assert_same_settings, load, named, new_game, save};
use crate::game::*;

const FIXTURE: &str = include_str!("../../fixtures/v1/every_feature.scn.ron");

fn loaded(stage: &Stage, text: &str) -> Game {
    let mut game = new_game();
    for (drawing, rules, map_type) in &stage.maps {
        game.spawn_tilemap(drawing, (rules.clone(), *map_type));
    }
    load(&mut game, text);
    game
}

#[track_caller]
fn assert_rests_on(game: &mut Game, name: &str, end: Vec2) {
    let agent = named(game, name);
    let (position, state) = (game.position(agent), game.state(agent));
    assert!(position.distance(end) < 0.03, "{name} is at {position}, not {end}");
    assert!(!matches!(state, MotionState::Walking | MotionState::Stuck), "{name} is {state:?}");
}

fn heard(game: &mut Game, name: &str) -> Vec<Heard> {
    let agent = named(game, name);
    game.heard(agent)
}

fn arrivals(game: &mut Game, name: &str) -> usize {
    heard(game, name).iter().filter(|heard| matches!(heard, Heard::Arrived(_))).count()
}

fn assert_opens_whole(stage: &mut Stage, text: &str) {
    let mut game = loaded(stage, text);
    assert_same_settings(&mut stage.game, &mut game);
    let paths = [
        ("climber", 7.0 + 1.0 + 0.5, false),
        ("knight", 8.0 + 1.0 + 2.0, false),
        ("keyholder", 6.0, false),
        ("sailor", 5.0, false),
        ("knocker", 2.0, true),
    ];
    for (name, cost, is_partial) in paths {
        let agent = named(&mut game, name);
        let path = game.get::<Path>(agent).unwrap();
        assert_eq!((name, path.cost(), path.is_partial()), (name, cost, is_partial));
    }
    let [hauler, jumper, faller, leaper] =
        ["hauler", "jumper", "faller", "leaper"].map(|name| named(&mut game, name));
    assert_eq!(game.get::<Path>(hauler).unwrap().goal_index(), Some(0));
    assert!(game.get::<Path>(jumper).unwrap().legs().map(|leg| leg.kind).eq([LegKind::Jump]));
    assert!([jumper, faller, leaper].into_iter().all(|agent| game.follow(agent).is_airborne()));
}

fn assert_goes_on(stage: &Stage, text: &str) {
    let mut game = loaded(stage, text);
    game.run(150);
    for (name, end) in &stage.ends {
        assert_rests_on(&mut game, name, *end);
    }
    for manners in MANNERS {
        for (group, count) in [(format!("marching {manners:?}"), 1), (format!("resting {manners:?}"), 0)] {
            assert_eq!(arrivals(&mut game, &group), count, "{group}");
            let entity = named(&mut game, &group);
            assert_eq!(game.state(entity), MotionState::Arrived, "{group}");
        }
        let mut stops = heard(&mut game, &format!("patrol {manners:?}"));
        stops.retain(|heard| matches!(heard, Heard::Waypoint(_)));
        assert_eq!(stops[..4], [1, 2, 0, 1].map(Heard::Waypoint), "{manners:?}");
    }
    assert_eq!(["lancer", "jumper", "parked", "stopper"].map(|name| arrivals(&mut game, name)), [1, 1, 0, 0]);
    assert_eq!(heard(&mut game, "stranger").last(), Some(&Heard::Failed(PathError::Unreachable)));
    let [lancer, knight, wary, field, body] =
        ["lancer", "knight", "wary", "field", "body"].map(|name| named(&mut game, name));
    assert!((game.get::<Transform>(lancer).unwrap().rotation * Vec3::Y).x > 0.9);
    assert_eq!(game.get::<NavMotion>(knight).unwrap().heading(), Some(Dir2::NEG_X));
    assert!(game.entered(wary).iter().any(|tile| (tile.x, tile.y) == (4, 1)));
    assert_eq!((game.position(body), game.state(body)), (Vec2::ZERO, MotionState::Stuck));
    let level = *game.get::<NavLevel>(field).unwrap();
    let costs = [4, 5].map(|x| game.get::<FlowField>(field).unwrap().cost(at(x, 0).on(level)));
    assert_eq!(costs, [Some(5.5), None]);
}

fn assert_standing_orders_hold(stage: &Stage, text: &str) {
    let mut game = loaded(stage, text);
    game.run(4);
    let [barrier, pile, wolf, dawdler, leaper] =
        ["gate", "near pile", "wolf", "dawdler", "leaper"].map(|name| named(&mut game, name));
    game.edit(barrier).despawn();
    game.edit(pile).despawn();
    game.edit(wolf).insert(placed(3.0, 0.0));
    game.follow(dawdler).set_paused(false);
    game.edit(leaper).insert(placed(5.0, 1.0));
    game.follow(leaper).finish_jump();
    for manners in MANNERS {
        let passenger = named(&mut game, &format!("passenger {manners:?}"));
        assert_eq!(game.state(passenger), MotionState::AtLink, "{manners:?}");
        let is_told = game.heard(passenger).iter().any(|heard| matches!(heard, Heard::Link(..)));
        assert!(is_told, "the game has to hear of the link again, {manners:?}");
        game.follow(passenger).finish_link();
    }
    game.run(100);
    let ends = [
        ("waiter", 9.0),
        ("quitter", 1.0),
        ("knocker", 8.0),
        ("hauler", 10.0),
        ("deer", 9.0),
        ("hare", 7.0),
        ("dawdler", 9.0),
        ("passenger Alone", 5.0),
        ("passenger Avoiding", 5.0),
        ("passenger Steering", 5.0),
    ];
    for (name, x) in ends {
        assert_rests_on(&mut game, name, Vec2::new(x, 0.0));
    }
    assert_eq!((game.position(leaper), game.state(leaper)), (Vec2::new(5.0, 1.0), MotionState::Arrived));
}

#[test]
fn every_value_of_format_version_1_opens_whole() {
    assert_opens_whole(&mut Stage::in_mid_move(), FIXTURE);
}

#[test]
fn every_agent_of_format_version_1_goes_on_to_its_end() {
    assert_goes_on(&Stage::in_mid_move(), FIXTURE);
}

#[test]
fn standing_orders_of_format_version_1_hold() {
    assert_standing_orders_hold(&Stage::in_mid_move(), FIXTURE);
}

#[test]
fn the_same_game_opens_whole_and_goes_on_when_it_is_saved_now() {
    let mut stage = Stage::in_mid_move();
    let text = save(&mut stage.game);
    assert_opens_whole(&mut stage, &text);
    assert_goes_on(&stage, &text);
    assert_standing_orders_hold(&stage, &text);
}
