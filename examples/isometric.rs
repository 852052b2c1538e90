//! An isometric map, with an agent that leans the way it walks.

mod stage;

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Brush, GOLD, Look, Mouse, Stage};

const WALL: u32 = 1;
const WATER: u32 = 2;
const ROAD: u32 = 3;

const MAP: &str = "
    .......~~......
    .####..~~......
    .#.....~~..###.
    .#..=======..#.
    .#..=..~~.=..#.
    ....=..~~.=....
    ....=.~~..=....
    .####.~~..=.#..
    ......~~..=.#..
    ...#.~~...=.#..
    ...#.~~...=....
    ...#========...
    .....~~....###.
    .....~~........
    ....~~.........";

fn main() {
    App::new()
        .add_plugins((
            Stage { help: "Left click: send   Right drag: build walls   Roads cost 0.5." },
            TileNavPlugin::default(),
        ))
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (spawn_agent.run_if(stage::map_appeared), stage::send_to_click, build, lean, stage::draw_paths),
        )
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let look = Look {
        image: "isometric.png",
        map_type: TilemapType::Isometric(IsoCoordSystem::Diamond),
        grid_size: Vec2::new(64.0, 32.0),
        tile_size: Vec2::splat(64.0),
        texture: |symbol| ".#~=".find(symbol).unwrap_or(0) as u32,
    };
    let rules =
        NavTilemap::default().textures([WALL, WATER], NavTile::BLOCKED).textures([ROAD], NavTile::cost(0.5));
    look.spawn(&mut commands, &assets, MAP).insert(rules);
}

fn spawn_agent(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    commands.spawn((
        (stage::figure(&assets, GOLD), Anchor(Vec2::new(0.0, -0.35))),
        stage::above(&grid, NavPos::new(0, 1)),
        FollowPath::new(3.0),
        PathRequest::to(NavPos::new(14, 14)),
    ));
}

fn build(mouse: Mouse, grid: Res<NavGrid>, mut brush: Brush) {
    if let Some(pos) = mouse.dragged(MouseButton::Right).and_then(|point| grid.tile_at(point)) {
        brush.paint(pos, WALL);
    }
}

/// The velocity is in world units, whatever the layout.
fn lean(mut agents: Query<(&NavMotion, &mut Transform)>) {
    for (motion, mut transform) in &mut agents {
        transform.rotation = Quat::from_rotation_z(-0.2 * motion.velocity().normalize_or_zero().x);
    }
}
