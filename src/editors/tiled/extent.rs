//! The loader sizes an infinite map by its ungrouped layers alone, and panics on a tile that lies beyond them.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{ChunkData, TileLayer};
use bevy_ecs_tiled::prelude::*;

use super::layout::top_left_cell;
use super::rules::NavTiled;
use super::subject::leaf_layers;
use crate::editors::progress::Progress;

/// Runs between the loading of a map and its spawning. A map that cannot be spawned is despawned, as the loader's failures are.
pub(crate) fn fit_grouped_layers(
    mut commands: Commands,
    maps: Query<(Entity, &TiledMap, Option<&ChildOf>), Or<(Changed<TiledMap>, With<RespawnTiledMap>)>>,
    marked: Query<Has<TiledWorld>, With<NavTiled>>,
    mut assets: If<ResMut<Assets<TiledMapAsset>>>,
    mut progress: ResMut<Progress>,
) {
    for (map, handle, parent) in &maps {
        let world = parent.map(ChildOf::parent).filter(|&parent| marked.get(parent) == Ok(true));
        let root = world.unwrap_or(map);
        if marked.contains(root)
            && let Some(asset) = assets.get_mut_untracked(&handle.0)
            && let Err(cause) = fit(asset)
        {
            progress.fail(root, format!("{}: {cause}", asset.map.source.display()));
            commands.entity(root).try_despawn();
        }
    }
}

/// The loader's size can be put right, but its corner is private.
fn fit(asset: &mut TiledMapAsset) -> Result<(), String> {
    let (first, loaded) = (top_left_cell(&asset.map), UVec2::from(asset.tilemap_size));
    let (chunk_size, mut size) = (UVec2::new(ChunkData::WIDTH, ChunkData::HEIGHT), loaded);
    for layer in leaf_layers(&asset.map).iter().flatten() {
        let Some(TileLayer::Infinite(tiles)) = layer.as_tile_layer() else { continue };
        for (chunk, _) in tiles.chunks() {
            let corner = IVec2::from(chunk).saturating_mul(chunk_size.as_ivec2()).saturating_sub(first);
            let corner = UVec2::try_from(corner).map_err(|_| {
                format!(
                    "the loader cannot spawn the grouped layer `{}`, which reaches further left or up than the layers outside \
                     groups; put a tile at the map's top left on a layer outside them",
                    layer.name
                )
            })?;
            size = size.max(corner + chunk_size);
        }
    }
    if size != loaded {
        tilenav::Shape::new(size.x, size.y).check().map_err(|error| error.to_string())?;
        asset.rect.max *= size.as_vec2() / loaded.max(UVec2::ONE).as_vec2();
        asset.tilemap_size = size.into();
    }
    Ok(())
}
