//! Follows the maps and worlds of `bevy_ecs_tiled`.

mod cells;
mod check;
mod layout;
mod looks;
mod objects;
mod rules;
mod samples;
mod shapes;
mod subject;
mod tilesets;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use cells::{TiledCells, Tilemap};
use layout::Layout;
pub use rules::{NavTiled, TiledMatch};
use tilesets::{TilesetFile, Tilesets};
pub(super) use tilesets::{lacks_assets, register_assets};

use super::names::Findings;
use super::progress::Progress;
use super::reading::{Importer, Reading, withdraw};
use super::{EditorGrid, EditorNames};
use crate::NavPos;

#[derive(QueryData)]
pub(super) struct MapParts {
    handle: &'static TiledMap,
    storage: Ref<'static, TiledMapStorage>,
    anchor: &'static TilemapAnchor,
    is_respawning: Has<RespawnTiledMap>,
}

#[derive(SystemParam)]
pub(super) struct Loader<'w, 's> {
    server: Option<Res<'w, AssetServer>>,
    map_assets: Option<Res<'w, Assets<TiledMapAsset>>>,
    world_assets: Option<Res<'w, Assets<TiledWorldAsset>>>,
    tileset_files: Option<Res<'w, Assets<TilesetFile>>>,
    maps: Query<'w, 's, MapParts>,
    layers: Query<'w, 's, &'static TiledName, (With<TiledLayerId>, Allow<Disabled>)>,
    tilemaps: Query<'w, 's, &'static TiledTilesetId, (With<TiledTilemap>, Allow<Disabled>)>,
}

/// What is kept of a map from one run to the next.
#[derive(Default)]
pub(super) struct Watch {
    is_read: bool,
    is_watched: bool,
    tilesets: Tilesets,
}

/// A map that is to be read, with its number if it is in a world.
type Member = (Entity, Option<usize>);

pub(super) fn read_maps(
    loader: Loader,
    marked: Query<(Entity, Ref<NavTiled>, Option<(&TiledWorld, &TiledWorldStorage)>)>,
    mut importer: Importer,
    mut watches: Local<EntityHashMap<Watch>>,
) {
    let Some(server) = &loader.server else { return };
    watches.retain(|&map, _| loader.maps.contains(map) || importer.locator.is_disabled(map));
    for (root, rules, world) in &marked {
        if rules.is_added() {
            importer.start_over(root);
        }
        let (asset, mut members): (_, Vec<Member>) = match (world, loader.maps.get(root)) {
            (Some((handle, storage)), _) => (
                handle.0.id().untyped(),
                storage.maps().map(|(&index, &map)| (map, Some(index as usize))).collect(),
            ),
            (None, Ok(map)) => (map.handle.0.id().untyped(), vec![(root, None)]),
            (None, Err(_)) => continue,
        };
        let is_loaded = importer.progress.is_loaded(server, root, asset);
        let has_content = members.iter().any(|member| importer.is_in_grid(member.0));
        members.retain(|&(map, _)| {
            loader.is_due(map, watches.entry(map).or_default(), rules.is_changed(), is_loaded)
        });
        members.sort_by_key(|member| member.1);
        let world = world.and_then(|(handle, _)| loader.world_assets.as_ref()?.get(&handle.0));
        if !members.is_empty() {
            // A map that streams into a world brings no new names.
            let is_streaming = has_content
                && !rules.is_changed()
                && !members.iter().any(|member| importer.is_in_grid(member.0));
            let check = if is_streaming {
                Ok(())
            } else {
                loader.check(root, &rules, world, &watches, &mut importer)
            };
            for &(entity, index) in &members {
                let (place, mut findings) = (world.zip(index), Findings::default());
                let reading = loader.read(
                    entity,
                    (&rules, &watches[&entity].tilesets),
                    place,
                    &importer,
                    &mut findings,
                );
                let reading = check.clone().and(importer.progress.report(root, findings)).and(reading);
                importer.import(root, entity, reading);
            }
            if let Some(top) = world
                .and_then(|world| layout::tile_at(&loader.first_map(world)?.map, Vec2::Y * world.rect.max.y))
            {
                importer
                    .commands
                    .entity(root)
                    .try_insert(EditorGrid { origin: NavPos::new(0, top.y - 1).on(rules.level) });
            }
        } else if !has_content {
            importer.progress.wait_for(root);
        }
    }
}

impl Loader<'_, '_> {
    fn asset(&self, handle: &Handle<TiledMapAsset>) -> Option<&TiledMapAsset> {
        self.map_assets.as_ref()?.get(handle)
    }

    fn first_map(&self, world: &TiledWorldAsset) -> Option<&TiledMapAsset> {
        self.asset(&world.maps.first()?.1)
    }

    /// Whether a map has to be read now. It then counts as read.
    fn is_due(&self, entity: Entity, watch: &mut Watch, has_new_rules: bool, is_loaded: bool) -> bool {
        let Ok(map) = self.maps.get(entity) else { return false };
        watch.is_watched &= !map.storage.is_changed();
        watch.is_read &= !has_new_rules && !map.storage.is_changed();
        let is_spawned =
            |asset: &&TiledMapAsset| map.storage.layers().len() > 0 || asset.map.layers().len() == 0;
        let Some(asset) =
            self.asset(&map.handle.0).filter(is_spawned).filter(|_| is_loaded && !map.is_respawning)
        else {
            return false;
        };
        if let Some((server, files)) = self.server.as_ref().zip(self.tileset_files.as_ref()) {
            if !std::mem::replace(&mut watch.is_watched, true) {
                watch.tilesets.watch(&asset.map, server);
            }
            watch.is_read &= !watch.tilesets.update(&asset.map, files);
            // The loader's copy may be stale, and lacks the grid.
            if watch.tilesets.is_loading(server) {
                return false;
            }
        }
        !std::mem::replace(&mut watch.is_read, true)
    }

    /// Checks the rules against a map, or against all those of a world.
    fn check(
        &self,
        root: Entity,
        rules: &NavTiled,
        world: Option<&TiledWorldAsset>,
        watches: &EntityHashMap<Watch>,
        importer: &mut Importer,
    ) -> Result<(), String> {
        let own = self.maps.get(root).ok().map(|map| &map.handle.0);
        let handles = world.iter().flat_map(|world| &world.maps).map(|entry| &entry.1).chain(own);
        let maps: Vec<_> = handles.filter_map(|handle| self.asset(handle)).collect();
        let (mut tilesets, mut names, mut findings) =
            (Tilesets::default(), EditorNames::default(), Findings::default());
        let own = importer.children_of(root).chain([root]).filter_map(|map| watches.get(&map));
        own.for_each(|watch| tilesets.add_all(&watch.tilesets));
        for asset in &maps {
            check::gather_names(&asset.map, &tilesets, &mut names);
        }
        if !rules.allows_missing_names {
            names.check(&rules.wanted_names(), &importer.progress.names, &mut findings);
        }
        rules.check_use(&maps, &tilesets, &names, &mut findings);
        importer.publish_names(root, names);
        importer.progress.report(root, findings)
    }

    /// The tilemaps that the loader has spawned, and the game has left.
    fn tilemaps_of(
        &self,
        entity: Entity,
        map: &tiled::Map,
        storage: &TiledMapStorage,
        importer: &Importer,
    ) -> EntityHashMap<Tilemap> {
        let leaves: Vec<_> =
            subject::leaf_layers(map).into_iter().filter_map(|layers| layers.last().copied()).collect();
        let (mut tilemaps, mut taken) = (EntityHashMap::new(), Vec::new());
        for (layer, own) in leaves.iter().enumerate() {
            // The layers of an old file have no ids.
            let spawned = if leaves.iter().filter(|other| other.id() == own.id()).count() == 1 {
                storage.get_layer_entity(own.id())
            } else {
                let is_own = |&it: &Entity| {
                    self.layers.get(it).is_ok_and(|name| name.0 == own.name) && !taken.contains(&it)
                };
                importer.children.iter_descendants_depth_first(entity).find(is_own)
            };
            taken.extend(spawned);
            for child in spawned.into_iter().flat_map(|spawned| importer.children_of(spawned)) {
                let tileset = self.tilemaps.get(child).ok().map(|id| id.0 as usize);
                let tileset = tileset.filter(|&tileset| tileset < map.tilesets().len());
                tilemaps.extend(tileset.map(|tileset| (child, Tilemap { layer, tileset })));
            }
        }
        tilemaps
    }

    fn read(
        &self,
        entity: Entity,
        (rules, tilesets): (&NavTiled, &Tilesets),
        place: Option<(&TiledWorldAsset, usize)>,
        importer: &Importer,
        findings: &mut Findings,
    ) -> Result<Reading, String> {
        let map = self.maps.get(entity).map_err(|error| error.to_string())?;
        let asset = self.asset(&map.handle.0).ok_or("its asset is gone")?;
        let corner = place.and_then(|(world, index)| {
            layout::corner_in_world(asset, world.maps.get(index)?.0, self.first_map(world)?)
        });
        let layout = Layout::new(rules, asset, *map.anchor, corner, findings)?;
        let tilemaps = self.tilemaps_of(entity, &asset.map, &map.storage, importer);
        let wholes = tilemaps.keys().copied().collect();
        let cells = TiledCells::new((rules, tilesets), (asset, &map.storage), &layout, tilemaps, findings);
        // The objects of an old file have no ids.
        let place_of = |id| {
            importer
                .first_place(map.storage.get_object_entity(id).filter(|_| id != 0)?, entity)
                .map(|place| place.translation.truncate())
        };
        let objects =
            objects::Objects { rules, asset, tilesets, layout: &layout, findings, place_of: &place_of }
                .read(&map.storage);
        Ok(Reading {
            frame: layout.drawn,
            editor_grid: layout.editor_grid,
            cells: Box::new(cells),
            wholes,
            objects,
        })
    }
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
