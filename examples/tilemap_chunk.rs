//! Bevy's own `TilemapChunk`, marked like any other tilemap. It needs the feature `tilemap_chunk`.

mod stage;

use bevy::image::{ImageArrayLayout, ImageLoaderSettings};
use bevy::prelude::*;
use bevy::sprite_render::{TileData, TilemapChunk, TilemapChunkTileData};
use bevy_tilenav::prelude::*;
use stage::{Art, GOLD, Stage, TILE};

const SIZE: UVec2 = UVec2::new(30, 16);

fn main() {
    App::new()
        .add_plugins((Stage { help: "Left click: send   Right drag: build walls" }, TileNavPlugin::default()))
        .add_systems(Startup, spawn)
        .add_systems(Update, (stage::send_to_click, stage::draw_paths, build))
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let tileset = assets
        .load_builder()
        .with_settings(|settings: &mut ImageLoaderSettings| {
            settings.array_layout = Some(ImageArrayLayout::RowHeight { pixels: TILE as u32 });
        })
        .load("tile_column.png");
    let art = |x: u32, y: u32| match (x % 6, (x / 6 * 5 + y) % 8) {
        (3, 2..) => Art::Wall,
        _ if (6..10).contains(&y) => Art::Mud,
        _ => Art::Grass,
    };
    let tiles = (0..SIZE.element_product())
        .map(|cell| Some(TileData::from_tileset_index(art(cell % SIZE.x, cell / SIZE.x) as u16)));
    commands.spawn((
        TilemapChunk { chunk_size: SIZE, tile_display_size: UVec2::splat(TILE as u32), tileset, ..default() },
        TilemapChunkTileData(tiles.collect()),
        NavTilemap::default()
            .textures([Art::Wall as u32], NavTile::BLOCKED)
            .textures([Art::Mud as u32], NavTile::cost(4.0)),
    ));

    let agent =
        (stage::figure(&assets, GOLD), Transform::from_xyz(-464.0, -208.0, 5.0), FollowPath::new(3.0));
    commands.spawn((agent, PathRequest::to(NavPos::new(29, 14))));
}

fn build(mouse: stage::Mouse, grid: Res<NavGrid>, mut tiles: Single<&mut TilemapChunkTileData>) {
    if let Some(pos) = mouse.dragged(MouseButton::Right).and_then(|point| grid.tile_at(point)) {
        tiles[(pos.y * SIZE.x as i32 + pos.x) as usize] =
            Some(TileData::from_tileset_index(Art::Wall as u16));
    }
}
