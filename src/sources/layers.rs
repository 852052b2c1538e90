//! The layers of every level, kept true to the marked tilemaps.

use std::collections::BTreeMap;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::base::Base;
use super::edits::Edits;
use super::layer::{Layer, Source};
use super::stack::Stack;
use super::stillness::Stillness;
use super::{Geometry, Locator};
use crate::id::NavId;
use crate::{NavGrid, NavLevel, NavTileArray, NavTilemap};

/// A layer's key, which is never used again.
pub(super) type LayerId = u32;

#[derive(Resource, Default)]
pub(crate) struct Layers {
    grid_identity: u64,
    pub(super) all: BTreeMap<LayerId, Layer>,
    pub(super) ids: EntityHashMap<LayerId>,
    last_id: LayerId,
    /// By entity index: the layer and cell of a tile. It counts only while that layer exists.
    pub(super) places: Vec<(LayerId, u32)>,
    /// Tilemaps with tiles that no layer holds. If one is marked, its tiles have to be looked for.
    pub(super) strays: EntityHashSet,
    pub(super) needs_search: bool,
    pub(super) stillness: Stillness,
    pub(super) edits: Edits,
    pub(super) stacks: BTreeMap<NavLevel, Stack>,
    pub(super) bases: BTreeMap<NavLevel, Base>,
    pub(super) refusals: BTreeMap<NavLevel, String>,
}

#[derive(QueryData)]
pub(super) struct Tilemap {
    entity: Entity,
    _id: &'static NavId,
    config: Ref<'static, NavTilemap>,
    array: Option<&'static NavTileArray>,
    size: Option<&'static TilemapSize>,
    storage: Option<&'static TileStorage>,
    map_type: Option<&'static TilemapType>,
    grid_size: Option<&'static TilemapGridSize>,
    tile_size: Option<&'static TilemapTileSize>,
    anchor: Option<&'static TilemapAnchor>,
}

impl TilemapItem<'_, '_> {
    /// `None` until the tilemap has a size.
    fn geometry(&self) -> Option<Geometry> {
        if let Some(array) = self.array {
            return Some(array.geometry);
        }
        let size = self.size.copied().or(self.storage.map(|storage| storage.size))?;
        let (map_type, anchor) =
            (self.map_type.copied().unwrap_or_default(), self.anchor.copied().unwrap_or_default());
        Some(Geometry::of_tilemap(size, map_type, self.grid_size.copied(), self.tile_size.copied(), anchor))
    }
}

pub(super) fn follow_tilemaps(
    grid: Res<NavGrid>,
    mut layers: ResMut<Layers>,
    tilemaps: Query<Tilemap>,
    locator: Locator,
) {
    let layers = &mut *layers;
    if layers.grid_identity != grid.identity {
        *layers =
            Layers { grid_identity: grid.identity, needs_search: layers.grid_identity != 0, ..default() };
    }
    let is_gone = |layer: &Layer| {
        layer.is_tilemap() && tilemaps.get(layer.entity).ok().is_none_or(|map| map.geometry().is_none())
    };
    for entity in
        layers.all.values().filter(|layer| is_gone(layer)).map(|layer| layer.entity).collect::<Vec<_>>()
    {
        layers.remove(entity);
    }
    // Older layers win, so new ones are taken in a fixed order.
    for tilemap in tilemaps.iter().sort::<&NavId>() {
        let Some(geometry) = tilemap.geometry() else { continue };
        let id = layers.ids.get(&tilemap.entity).copied().filter(|id| {
            let layer = &layers.all[id];
            matches!(layer.source, Source::Array) == tilemap.array.is_some()
                && (layer.geometry.size, layer.geometry.map_type) == (geometry.size, geometry.map_type)
                && (!tilemap.config.is_changed()
                    || layer.config == *tilemap.config && !layer.config.is_still())
        });
        let id = id.unwrap_or_else(|| layers.replace(&tilemap, geometry));
        let frame = grid.plane().frame_of(locator.affine(tilemap.entity));
        if layers.all.get_mut(&id).is_some_and(|layer| layer.place(frame, geometry)) {
            layers.edits.levels.insert(tilemap.config.corner.level);
        }
    }
    layers.follow_made_levels(&grid);
    if layers.strays.len() == layers.strays.capacity() {
        layers.strays.retain(|&tilemap| locator.exists(tilemap));
        let kept = layers.strays.len();
        layers.strays.reserve(kept + 1);
    }
}

impl Layers {
    fn remove(&mut self, entity: Entity) -> Option<Layer> {
        let layer = self.ids.remove(&entity).and_then(|id| self.take(id))?;
        if layer.all_entities().next().is_some() {
            self.strays.insert(entity);
        }
        Some(layer)
    }

    fn replace(&mut self, tilemap: &TilemapItem, geometry: Geometry) -> LayerId {
        let age = self.remove(tilemap.entity).map_or(u64::from(self.last_id) + 1, |old| old.age);
        self.needs_search |= self.strays.remove(&tilemap.entity);
        let source = if tilemap.array.is_some() { Source::Array } else { Source::Entities };
        let id =
            self.add(Layer::new(tilemap.entity, age, NavTilemap::clone(&tilemap.config), geometry, source));
        self.ids.insert(tilemap.entity, id);
        id
    }

    /// Has the tiles combined again that have changed in an array.
    pub fn follow_array(&mut self, entity: Entity, array: &mut NavTileArray) {
        let Some((id, layer)) = self.ids.get(&entity).and_then(|&id| Some((id, self.all.get_mut(&id)?)))
        else {
            return;
        };
        match array.take_changes(id) {
            // A layer that is not in the grid is read whole when it gets in.
            _ if !layer.is_accepted => {}
            None => self.edits.add_area(layer.shape),
            Some(cells) => cells.into_iter().for_each(|cell| self.edits.add_tile(layer.pos(cell))),
        }
    }

    pub(super) fn add(&mut self, layer: Layer) -> LayerId {
        self.last_id += 1;
        self.edits.levels.insert(layer.level());
        self.stacks.entry(layer.level()).or_default().add(self.last_id, &layer);
        self.all.insert(self.last_id, layer);
        self.last_id
    }

    /// Takes a layer out, and has the tiles that it covered combined again.
    pub(super) fn take(&mut self, id: LayerId) -> Option<Layer> {
        let layer = self.all.remove(&id)?;
        self.edits.levels.insert(layer.level());
        if layer.is_accepted {
            self.edits.add_area(layer.shape);
        }
        if let Some(stack) = self.stacks.get_mut(&layer.level()) {
            stack.remove(id, &layer);
        }
        Some(layer)
    }
}
