//! Reads Bevy's own `TilemapChunk` into an array of tiles.

use bevy::prelude::*;
use bevy::sprite_render::{TilemapChunk, TilemapChunkTileData};

use bevy_ecs_tilemap::prelude::{TileFlip, TilemapType};

use crate::{NavTile, NavTileArray, NavTilemap};

/// Marks an entity whose chunk has been read.
#[derive(Component)]
pub(super) struct ReadChunk;

type Chunk = (Ref<'static, TilemapChunk>, Ref<'static, TilemapChunkTileData>, Ref<'static, NavTilemap>);
type NoChunk = Or<(Without<TilemapChunk>, Without<TilemapChunkTileData>, Without<NavTilemap>)>;

pub(super) fn read_chunks(
    mut commands: Commands,
    mut chunks: Query<(Entity, Chunk, Option<&mut NavTileArray>, Has<ReadChunk>)>,
    former: Query<Entity, (With<ReadChunk>, NoChunk)>,
) {
    for entity in &former {
        commands.entity(entity).try_remove::<(ReadChunk, NavTileArray)>();
    }
    for (entity, (chunk, data, config), array, is_read) in &mut chunks {
        if is_read && !(chunk.is_changed() || data.is_changed() || config.is_changed()) {
            continue;
        }
        let (size, tile_size) = (chunk.chunk_size, chunk.tile_display_size.as_vec2());
        let tile = |cell: u32| -> Option<NavTile> {
            data.get(cell as usize).copied().flatten().map(|tile| {
                let way = tile.orientation;
                let flip = TileFlip { x: way.mirror_h(), y: way.mirror_v(), d: way.mirror_d() };
                config.flipped_tile_for(Some(tile.tileset_index.into()), flip, TilemapType::Square)
            })
        };
        if data.len() as u64 != size.as_u64vec2().element_product() {
            error!(
                "the chunk {entity} has {} tiles, not {}×{}; it is left out of the grid",
                data.len(),
                size.x,
                size.y
            );
            commands.entity(entity).try_insert(ReadChunk).try_remove::<NavTileArray>();
        } else if let Some(mut array) = array.filter(|_| is_read && !chunk.is_changed()) {
            (0..size.element_product()).for_each(|cell| array.put(cell, tile(cell)));
        } else {
            let centred = -0.5 * (size.as_vec2() - 1.0) * tile_size;
            let mut entity = commands.entity(entity);
            match NavTileArray::from_fn(size, tile_size, |pos| tile(pos.y * size.x + pos.x)) {
                Ok(array) => entity.try_insert((array.origin(centred), ReadChunk)),
                Err(error) => {
                    error!("the chunk {} is left out of the grid: {error}", entity.id());
                    entity.try_insert(ReadChunk).try_remove::<NavTileArray>()
                }
            };
        }
    }
}
