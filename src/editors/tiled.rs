//! Follows the maps and worlds of `bevy_ecs_tiled`.

mod cells;
mod check;
mod extent;
mod files;
mod layout;
mod looks;
mod objects;
mod redraw;
mod rules;
mod samples;
mod shapes;
mod subject;

use std::borrow::Borrow;
use std::collections::BTreeMap;

use bevy::asset::AssetTrackingSystems;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use cells::{TiledCells, Tilemap};
use files::{Files, SavedFile};
use layout::Layout;
use redraw::Redraw;
pub use rules::{NavTiled, TiledMatch};

use super::names::Findings;
use super::progress::Progress;
use super::reading::{Importer, Reading, withdraw};
use super::{EditorGrid, EditorNames, ReadEditors};
use crate::NavPos;
use crate::schedule::NavSchedule;

pub(super) fn build(app: &mut App) {
    let schedule = NavSchedule::of(app);
    let fit = extent::fit_grouped_layers
        .after(AssetTrackingSystems)
        .before(TiledPreUpdateSystems::ProcessLoadedMaps);
    app.register_type::<NavTiled>()
        .init_resource::<Watches>()
        .add_systems(First, files::register_assets.run_if(files::lacks_assets).ambiguous_with_all())
        .add_systems(PreUpdate, fit.ambiguous_with_all())
        .add_systems(
            schedule,
            (prepare_maps, read_maps).chain().in_set(ReadEditors).ambiguous_with(ReadEditors),
        );
}

#[derive(QueryData)]
struct MapParts {
    handle: &'static TiledMap,
    storage: Ref<'static, TiledMapStorage>,
    anchor: &'static TilemapAnchor,
    is_respawning: Has<RespawnTiledMap>,
}

#[derive(SystemParam)]
struct Loader<'w, 's> {
    server: Option<Res<'w, AssetServer>>,
    map_assets: Option<Res<'w, Assets<TiledMapAsset>>>,
    world_assets: Option<Res<'w, Assets<TiledWorldAsset>>>,
    saved_files: Option<Res<'w, Assets<SavedFile>>>,
    maps: Query<'w, 's, MapParts>,
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    layers: Query<'w, 's, &'static TiledName, (With<TiledLayerId>, Allow<Disabled>)>,
    tilemaps: Query<'w, 's, &'static TiledTilesetId, (With<TiledTilemap>, Allow<Disabled>)>,
}

/// What is kept of a map from one run to the next.
#[derive(Default)]
struct Watch {
    progress: Preparation,
    /// Whether it can be read in this run.
    is_ready: bool,
    files: Files,
    /// How far its entity has been moved from where the loader of its world has put it.
    shift: Vec2,
}

/// The last thing that has been done with a map since the loader has spawned it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Preparation {
    #[default]
    Spawned,
    Watched,
    Redrawn,
    Read,
}

#[derive(Resource, Default, Deref, DerefMut)]
struct Watches(EntityHashMap<Watch>);

type Marked = (Entity, Ref<'static, NavTiled>, Option<(&'static TiledWorld, &'static TiledWorldStorage)>);

/// The loader's releases differ in whether they lend these or copy them.
fn by_id(entries: impl Iterator<Item = (impl Borrow<u32>, impl Borrow<Entity>)>) -> BTreeMap<u32, Entity> {
    entries.map(|(id, entity)| (*id.borrow(), *entity.borrow())).collect()
}

/// The maps of a marked entity, each with its number if it is in a world.
fn maps_of(root: Entity, world: Option<&TiledWorldStorage>) -> Vec<(Entity, Option<usize>)> {
    let Some(world) = world else { return vec![(root, None)] };
    by_id(world.maps()).into_iter().map(|(index, map)| (map, Some(index as usize))).collect()
}

fn prepare_maps(mut commands: Commands, loader: Loader, marked: Query<Marked>, mut watches: ResMut<Watches>) {
    for (root, rules, world) in &marked {
        for (map, index) in maps_of(root, world.map(|world| world.1)) {
            let watch = watches.entry(map).or_default();
            watch.is_ready = loader.prepare(&mut commands, (map, index), &rules, watch).is_some();
        }
    }
}

fn read_maps(loader: Loader, marked: Query<Marked>, mut importer: Importer, mut watches: ResMut<Watches>) {
    let Some(server) = &loader.server else { return };
    watches.retain(|&map, _| loader.maps.contains(map) || importer.locator.is_disabled(map));
    for (root, rules, world) in &marked {
        if rules.is_added() {
            importer.start_over(root);
        }
        let asset = match (world, loader.maps.get(root)) {
            (Some((handle, _)), _) => handle.0.id().untyped(),
            (None, Ok(map)) => map.handle.0.id().untyped(),
            (None, Err(_)) => continue,
        };
        let mut members = maps_of(root, world.map(|world| world.1));
        let is_loaded = importer.progress.is_loaded(server, root, asset);
        let has_content = members.iter().any(|member| importer.is_in_grid(member.0));
        members.retain(|(map, _)| {
            let watch = watches.get_mut(map).filter(|watch| watch.is_ready && is_loaded);
            watch
                .is_some_and(|it| std::mem::replace(&mut it.progress, Preparation::Read) != Preparation::Read)
        });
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
                let reading =
                    loader.read(entity, (&rules, &watches[&entity].files), place, &importer, &mut findings);
                let reading = check.clone().and(importer.progress.report(root, findings)).and(reading);
                importer.import(root, entity, reading);
            }
            if let Some(top) =
                world.and_then(|world| layout::tile_at(loader.first_map(world)?, Vec2::Y * world.rect.max.y))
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

    /// Watches a map's files and corrects its picture. Returns `None` while it cannot be read.
    fn prepare(
        &self,
        commands: &mut Commands,
        (entity, index): (Entity, Option<usize>),
        rules: &Ref<NavTiled>,
        watch: &mut Watch,
    ) -> Option<()> {
        let map = self.maps.get(entity).ok()?;
        if map.storage.is_changed() {
            watch.progress = Preparation::Spawned;
        }
        if rules.is_changed() {
            watch.progress = watch.progress.min(Preparation::Redrawn);
        }
        let asset = self.asset(&map.handle.0)?;
        if map.is_respawning || map.storage.layers().next().is_none() && asset.map.layers().len() > 0 {
            return None;
        }
        let (server, files) = self.server.as_ref().zip(self.saved_files.as_ref())?;
        if watch.progress == Preparation::Spawned {
            watch.progress = Preparation::Watched;
            watch.files.watch(&asset.map, server);
        }
        if watch.files.update(&asset.map, files, server) {
            watch.progress = watch.progress.min(Preparation::Redrawn);
        }
        if watch.files.is_loading(server) {
            return None;
        }
        if watch.progress == Preparation::Watched {
            watch.progress = Preparation::Redrawn;
            let shift = index.map_or(Vec2::ZERO, |_| layout::shift_in_world(asset));
            redraw::shift(commands, entity, shift - std::mem::replace(&mut watch.shift, shift));
            // A map that has no layout fails when it is read.
            if let Ok(layout) = Layout::new(rules, (asset, &watch.files), *map.anchor, None) {
                let redraw = Redraw { asset, files: &watch.files, layout, anchor: *map.anchor };
                let tilemaps = self.tilemaps_of(entity, &asset.map, &map.storage);
                redraw.tilemaps(commands, &tilemaps);
                redraw.objects(commands, &by_id(map.storage.objects()));
                if asset.map.orientation == tiled::Orientation::Hexagonal {
                    redraw.turned_hexes(commands, &tilemaps);
                }
            }
        }
        Some(())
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
        let (mut files, mut names, mut findings) =
            (Files::default(), EditorNames::default(), Findings::default());
        let own = importer.children_of(root).chain([root]).filter_map(|map| watches.get(&map));
        own.for_each(|watch| files.add_all(&watch.files));
        for asset in &maps {
            check::gather_names(files.latest_map(&asset.map), &files, &mut names);
        }
        if !rules.allows_missing_names {
            names.check(&rules.wanted_names(), &importer.progress.names, &mut findings);
        }
        rules.check_use(&maps, &files, &names, &mut findings);
        importer.publish_names(root, names);
        importer.progress.report(root, findings)
    }

    /// The tilemaps that the loader has spawned, and the game has left.
    fn tilemaps_of(
        &self,
        entity: Entity,
        map: &tiled::Map,
        storage: &TiledMapStorage,
    ) -> EntityHashMap<Tilemap> {
        let leaves: Vec<_> =
            subject::leaf_layers(map).into_iter().filter_map(|layers| layers.last().copied()).collect();
        let (mut tilemaps, mut taken, entities) = (EntityHashMap::new(), Vec::new(), by_id(storage.layers()));
        for (layer, own) in leaves.iter().enumerate() {
            // The layers of an old file have no ids.
            let spawned = if leaves.iter().filter(|other| other.id() == own.id()).count() == 1 {
                entities.get(&own.id()).copied()
            } else {
                let is_own = |&it: &Entity| {
                    self.layers.get(it).is_ok_and(|name| name.0 == own.name) && !taken.contains(&it)
                };
                self.children.iter_descendants_depth_first(entity).find(is_own)
            };
            taken.extend(spawned);
            for &child in spawned.and_then(|spawned| self.children.get(spawned).ok()).into_iter().flatten() {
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
        (rules, files): (&NavTiled, &Files),
        place: Option<(&TiledWorldAsset, usize)>,
        importer: &Importer,
        findings: &mut Findings,
    ) -> Result<Reading, String> {
        let map = self.maps.get(entity).map_err(|error| error.to_string())?;
        let asset = self.asset(&map.handle.0).ok_or("its asset is gone")?;
        let corner = place.and_then(|(world, index)| {
            layout::corner_in_world(asset, world.maps.get(index)?.0, self.first_map(world)?)
        });
        let layout = Layout::new(rules, (asset, files), *map.anchor, corner)?;
        let tilemaps = self.tilemaps_of(entity, &asset.map, &map.storage);
        let wholes = tilemaps.keys().copied().collect();
        let cells = TiledCells::new((rules, files), (asset, &map.storage), &layout, tilemaps, findings);
        let entities = by_id(map.storage.objects());
        // The objects of an old file have no ids.
        let first_place = |id| {
            let object = entities.get(&id).filter(|_| id != 0)?;
            importer.first_place(*object, entity).map(|place| place.translation.truncate())
        };
        let objects =
            objects::Objects { rules, asset, files, layout: &layout, findings, first_place: &first_place }
                .read(&entities);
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
