//! A map from Tiled. Open `assets/village.tmx` there and save it while this runs: the agent finds
//! its new way.

mod stage;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{GOLD, Stage};

fn main() {
    let help =
        "Left click: send   The marks are the debug view: walls, costs, links, and why a request fails.";
    App::new()
        .add_plugins((Stage { help }, TiledPlugin::default(), TileNavPlugin::default(), NavDebugPlugin))
        .add_systems(Startup, spawn)
        .add_systems(Update, send)
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let rules = NavTiled::default()
        .tiles(TiledMatch::layer("Walls"), NavTile::BLOCKED)
        .tiles(TiledMatch::class("Water"), NavTile::BLOCKED)
        .tiles(TiledMatch::layer("Bridges"), NavTile::OPEN)
        .cost_property("cost")
        .obstacles(TiledMatch::class("Crate"))
        .links(TiledMatch::class("Portal"), "exit");
    commands.spawn((TiledMap(assets.load("village.tmx")), TilemapAnchor::Center, rules));

    // The request waits until the map has loaded.
    let agent = (stage::figure(&assets, GOLD), Transform::from_xyz(-400.0, -80.0, 5.0), FollowPath::new(3.0));
    commands.spawn((agent, PathRequest::to(Vec2::new(304.0, 16.0)).or_wait()));
}

fn send(mut commands: Commands, mouse: stage::Mouse, agent: Single<Entity, With<FollowPath>>) {
    if let Some(point) = mouse.clicked(MouseButton::Left) {
        commands.entity(*agent).insert(PathRequest::to(point).or_wait().leaving_walls());
    }
}
