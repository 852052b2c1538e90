//! Hexes need no setting: the grid takes its layout from the tilemap.

mod stage;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Brush, GOLD, Look, Mouse, Stage};

const MOUNTAIN: u32 = 1;
const WATER: u32 = 2;
const FOREST: u32 = 3;

const MAP: &str = "
    ~~~.....TT....^^..~
    ~~...^..TTT..^^....
    ~....^^..TT...^..T.
    ......^^......^.TT.
    .TT....^..~~..^....
    .TTT...^.~~~~.^^...
    ..T....^^.~~~..^...
    ........^..~~..^.T.
    ...^^...^......TTT.
    ....^^..TT..^...T..
    ~.......TT..^^....~
    ~~..~~.......^...~~";

fn main() {
    App::new()
        .add_plugins((
            Stage { help: "Left click: send   Right drag: raise mountains   Forest costs 3." },
            TileNavPlugin::default(),
        ))
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (spawn_agent.run_if(stage::map_appeared), stage::send_to_click, raise, stage::draw_paths),
        )
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let look = Look {
        image: "hexes.png",
        map_type: TilemapType::Hexagon(HexCoordSystem::RowOdd),
        grid_size: Vec2::new(48.0, 56.0),
        tile_size: Vec2::new(48.0, 56.0),
        texture: |symbol| ".^~T".find(symbol).unwrap_or(0) as u32,
    };
    let rules = NavTilemap::default()
        .textures([MOUNTAIN, WATER], NavTile::BLOCKED)
        .textures([FOREST], NavTile::cost(3.0));
    look.spawn(&mut commands, &assets, MAP).insert(rules);
}

fn spawn_agent(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    commands.spawn((
        stage::figure(&assets, GOLD),
        stage::above(&grid, NavPos::new(1, 3)),
        FollowPath::new(3.0).slowed_by_cost(),
        PathRequest::to(NavPos::new(17, 10)),
    ));
}

fn raise(mouse: Mouse, grid: Res<NavGrid>, mut brush: Brush) {
    if let Some(pos) = mouse.dragged(MouseButton::Right).and_then(|point| grid.tile_at(point)) {
        brush.paint(pos, MOUNTAIN);
    }
}
