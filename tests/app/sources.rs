//! Tiles that have no entities: an array of the game's own, and Bevy's `TilemapChunk`.

use bevy::prelude::*;
use bevy::sprite_render::{
    TileData, TilemapChunk, TilemapChunkMaterial, TilemapChunkMeshCache, TilemapChunkTileData,
};
use bevy_tilenav::MapError;
use bevy_tilenav::prelude::*;

use crate::game::*;

fn floor(width: u32) -> NavTileArray {
    NavTileArray::from_fn(UVec2::new(width, 1), Vec2::splat(TILE), |_| NavTile::OPEN).unwrap()
}

fn costs<const N: usize>(game: &mut Game) -> [f32; N] {
    game.update();
    std::array::from_fn(|x| game.grid().cost(&Mover::default(), at(x as i32, 0)).unwrap_or(0.0))
}

#[test]
fn an_array_is_followed_however_it_is_changed() {
    let mut game = Game::empty();
    let map = game.spawn((floor(3), Transform::from_xyz(5.0, 7.0, 0.0)));
    assert_eq!(costs(&mut game), [1.0, 1.0, 1.0, 0.0]);
    assert_eq!(game.grid().to_world(at(1, 0)), Some(Vec3::new(5.0 + TILE, 7.0, 0.0)));

    let saved = game.get::<NavTileArray>(map).unwrap().clone();
    let mut array = game.world_mut().get_mut::<NavTileArray>(map).unwrap();
    array.set(UVec2::ZERO, None).unwrap();
    (2..9).for_each(|cost| array.set(UVec2::X, NavTile::cost(cost as f32)).unwrap());
    assert_eq!(array.set(UVec2::Y, NavTile::OPEN), Err(MapError::OutOfBounds { x: 0, y: 1 }));
    assert_eq!(costs(&mut game), [0.0, 8.0, 1.0, 0.0]);

    *game.world_mut().get_mut::<NavTileArray>(map).unwrap() = saved;
    assert_eq!(costs(&mut game), [1.0, 1.0, 1.0, 0.0]);
    game.edit(map).insert(floor(4));
    assert_eq!(costs(&mut game), [1.0; 4]);
    game.edit(map).remove::<NavTileArray>();
    assert_eq!(costs(&mut game), [0.0; 4]);
}

#[test]
fn an_array_that_is_too_large_is_refused_at_once() {
    assert!(NavTileArray::from_fn(UVec2::MAX, Vec2::ONE, |_| NavTile::OPEN).is_err());
}

#[test]
fn a_marked_chunk_feeds_the_grid() {
    let mut game = Game::empty();
    game.init_resource::<TilemapChunkMeshCache>().init_resource::<Assets<Mesh>>();
    game.init_resource::<Assets<Image>>().init_resource::<Assets<TilemapChunkMaterial>>();
    let chunk =
        TilemapChunk { chunk_size: UVec2::new(3, 2), tile_display_size: UVec2::new(16, 8), ..default() };
    let tiles = [Some(0), Some(1), None, Some(0), Some(0), Some(0)]
        .map(|index| index.map(TileData::from_tileset_index));
    let (place, rules) =
        (Transform::from_xyz(100.0, 50.0, 0.0), NavTilemap::default().textures([1], NavTile::cost(4.0)));
    let drawn = (place * chunk.calculate_tile_transform(UVec2::new(2, 1))).translation;
    let map = game.spawn((chunk, TilemapChunkTileData(tiles.into()), place, rules));
    assert_eq!((costs(&mut game), game.grid().to_world(at(2, 1))), ([1.0, 4.0, 0.0], Some(drawn)));

    game.world_mut().get_mut::<TilemapChunkTileData>(map).unwrap().swap(0, 2);
    assert_eq!(costs(&mut game), [0.0, 4.0, 1.0]);
    game.edit(map).insert(NavTilemap::default().textures([1], NavTile::BLOCKED));
    assert_eq!(costs(&mut game), [0.0, 0.0, 1.0]);

    game.world_mut().get_mut::<TilemapChunkTileData>(map).unwrap().pop();
    assert_eq!(costs(&mut game), [0.0; 3], "too few tiles");
    game.world_mut().get_mut::<TilemapChunkTileData>(map).unwrap().push(None);
    assert_eq!(costs(&mut game), [0.0, 0.0, 1.0]);
    game.edit(map).remove::<TilemapChunk>();
    assert_eq!(costs(&mut game), [0.0; 3]);
}
