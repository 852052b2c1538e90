//! A save from the ground of a 3D world, where each agent also has a height above it.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::files::{assert_same_settings, load, named, new_game_with, save};
use crate::game::*;

const FIXTURE: &str = include_str!("../../fixtures/v1/hills.scn.ron");
const CLEARANCE: f32 = 0.25;

/// A slope that rises to the east, with a wall across it.
fn hills() -> Game {
    let mut game = new_game_with(TileNavPlugin::default().plane(NavPlane::XZ).height_step(0.5));
    let tile =
        |pos: NavPos| if pos.x == 10 { NavTile::BLOCKED } else { NavTile::OPEN }.with_height(pos.x as i16);
    game.insert_resource(NavGrid::from_fn(GridLayout::default(), UVec2::new(14, 16), tile).unwrap());
    game
}

fn above(x: i32, y: i32) -> Vec3 {
    NavPlane::XZ.lift(IVec2::new(x, y).as_vec2(), x as f32 * 0.5 + CLEARANCE)
}

fn agent(game: &mut Game, name: &str, start: Vec3, parts: impl Bundle) -> Entity {
    let body = (Transform::from_translation(start), Mover::default().climb(1, 1), FollowPath::new(4.0));
    let agent = game.spawn((Name::new(name.to_owned()), body));
    game.edit(agent).insert(parts).id()
}

fn in_mid_move() -> Game {
    let mut game = hills();
    agent(&mut game, "walker", above(0, 0), PathRequest::to(at(8, 0)));
    agent(&mut game, "avoider", above(0, 2), (AvoidOthers, PathRequest::to(at(8, 2))));
    let steering = Steering::new(0.3).facing(Dir2::NEG_Y);
    agent(&mut game, "disc", above(0, 4), (steering, PathRequest::to(at(8, 4))));
    let group = game.spawn((Name::new("group"), Formation::line(2.0), PathRequest::to(at(8, 9))));
    agent(&mut game, "right", above(0, 8), InFormation(group));
    agent(&mut game, "left", above(0, 10), InFormation(group));
    game.spawn((Name::new("rope"), NavLink::one_way(at(9, 14), at(11, 14))));
    let follow = FollowPath::new(4.0).waiting_at_links();
    let flier = agent(&mut game, "flier", above(8, 14), (follow, PathRequest::to(at(13, 14))));
    game.run(9);
    game.edit(flier).insert(Transform::from_translation(above(10, 14) + Vec3::Y * 3.0));
    game
}

fn assert_goes_on(text: &str) {
    let mut game = hills();
    load(&mut game, text);
    assert_same_settings(&mut in_mid_move(), &mut game);
    let [flier, disc, group] = ["flier", "disc", "group"].map(|name| named(&mut game, name));
    game.update();
    game.follow(flier).finish_link();
    game.run(100);
    let ends = [
        ("walker", 8, 0),
        ("avoider", 8, 2),
        ("disc", 8, 4),
        ("right", 8, 8),
        ("left", 8, 10),
        ("flier", 13, 14),
    ];
    for (name, x, y) in ends {
        let agent = named(&mut game, name);
        let place = game.get::<Transform>(agent).unwrap().translation;
        assert!(place.distance(above(x, y)) < 0.03, "{name} is at {place}");
        assert_eq!(game.state(agent), MotionState::Arrived, "{name}");
    }
    assert!(game.get::<Transform>(disc).unwrap().forward().x > 0.9);
    assert_eq!(game.state(group), MotionState::Arrived);
}

#[test]
fn a_3d_game_of_format_version_1_goes_on() {
    assert_goes_on(FIXTURE);
}

#[test]
fn a_3d_game_that_is_saved_now_goes_on() {
    assert_goes_on(&save(&mut in_mid_move()));
}
