//! Follows the maps and worlds of `bevy_ecs_tiled`.

mod cells;
mod objects;
mod rules;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::query::QueryData;
use bevy::ecs::world::DeferredWorld;
use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
pub use rules::{NavTiled, TiledMatch};

use super::EditorGrid;
use super::reading::{Importer, Progress, withdraw};
use crate::NavPos;
use crate::grid::Placement;

#[derive(QueryData)]
pub(super) struct MapParts {
    handle: &'static TiledMap,
    storage: Ref<'static, TiledMapStorage>,
    anchor: &'static TilemapAnchor,
}

pub(super) fn read_maps(
    server: Option<Res<AssetServer>>,
    assets: (Option<Res<Assets<TiledMapAsset>>>, Option<Res<Assets<TiledWorldAsset>>>),
    marked: Query<(Entity, Ref<NavTiled>, Option<(&TiledWorld, &TiledWorldStorage)>)>,
    maps: Query<MapParts>,
    mut importer: Importer,
    mut unread: Local<bevy::ecs::entity::EntityHashSet>,
) {
    let (Some(server), (Some(map_assets), Some(world_assets))) = (server, assets) else { return };
    unread.retain(|&map| maps.contains(map));
    for (root, rules, world) in &marked {
        if rules.is_added() {
            importer.start_over(root);
        }
        let (is_loaded, members) = match (world, maps.get(root)) {
            (Some((handle, storage)), _) => {
                let mut members: Vec<_> =
                    storage.maps().map(|(&index, &map)| (map, Some(index as usize))).collect();
                members.sort_by_key(|member| member.1);
                (importer.progress.is_loaded(&server, root, &handle.0), members)
            }
            (None, Ok(map)) => {
                (importer.progress.is_loaded(&server, root, &map.handle.0), vec![(root, None)])
            }
            (None, Err(_)) => continue,
        };
        let world = world.and_then(|(handle, _)| world_assets.get(&handle.0));
        let mut has_content = false;
        for (entity, index) in members {
            let Ok(map) = maps.get(entity) else { continue };
            unread.extend((rules.is_changed() || map.storage.is_changed()).then_some(entity));
            has_content |= importer.is_in_grid(entity);
            let Some(asset) = map_assets.get(&map.handle.0).filter(|_| is_loaded && unread.remove(&entity))
            else {
                continue;
            };
            let siblings =
                world.iter().flat_map(|world| &world.maps).filter_map(|entry| map_assets.get(&entry.1));
            let corner =
                world.zip(index).and_then(|(world, index)| tile_at(asset, world.maps.get(index)?.0.min));
            let reading = rules.check(siblings.chain([asset]).map(|asset| &asset.map));
            let corner = corner.unwrap_or_default().on(rules.level);
            let reading =
                reading.and_then(|()| cells::read(&rules, asset, *map.anchor, corner, &map.storage));
            has_content |= reading.is_ok();
            importer.import(root, entity, reading);
            if let Some(top) = world.and_then(|world| tile_at(asset, Vec2::Y * world.rect.max.y)) {
                let origin = NavPos::new(0, top.y - 1).on(rules.level);
                importer.commands.entity(root).try_insert(EditorGrid { origin });
            }
        }
        if !has_content {
            importer.progress.wait_for(root);
        }
    }
}

/// The tile that a place in a world comes to, for a map of this kind.
fn tile_at(asset: &TiledMapAsset, pixels: Vec2) -> Option<NavPos> {
    let (map_type, grid_size) = (tilemap_type_from_map(&asset.map), grid_size_from_map(&asset.map));
    let placement = Placement::new(map_type, grid_size.into(), NavPos::default(), Affine3A::IDENTITY)?;
    placement.locate(pixels, Vec2::ZERO).map(|place| NavPos::of(place.pos))
}

/// The loader despawns a map that fails, so this may be the last chance to learn why.
fn unmark(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let map = world.get::<TiledMap>(entity).map(|map| map.0.id().untyped());
    let asset = map.or_else(|| world.get::<TiledWorld>(entity).map(|world| world.0.id().untyped()));
    if let Some((asset, server)) = asset.zip(world.get_resource::<AssetServer>().cloned())
        && let Some(mut progress) = world.get_resource_mut::<Progress>()
    {
        progress.is_loaded(&server, entity, asset);
    }
    world.commands().entity(entity).queue_silenced(withdraw);
}
