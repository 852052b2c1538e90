//! The layers of every level, and the shape and place that they give it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use tilenav::{MapError, Pos, Shape, Wrap, limits};

use super::layer::{DenseTiles, Geometry, Layer};
use crate::grid::Locator;
use crate::grid::Placement;
use crate::{NavGrid, NavLevel, NavTilemap};

/// A layer's key, which is never used again.
pub(super) type LayerId = u32;

#[derive(Resource, Default)]
pub(super) struct Layers {
    grid_identity: u64,
    pub all: BTreeMap<LayerId, Layer>,
    pub ids: EntityHashMap<LayerId>,
    last_id: LayerId,
    /// By entity index: the layer and cell of a tile. It counts only while that layer exists.
    pub places: Vec<(LayerId, u32)>,
    /// Tilemaps with tiles that no layer holds. If one is marked, its tiles have to be looked for.
    pub strays: EntityHashSet,
    pub needs_search: bool,
    pub removed_tiles: Vec<Entity>,
    /// Levels whose shape or place may have changed.
    pub unsettled: BTreeSet<NavLevel>,
    /// Areas whose every tile must be combined again.
    pub areas: Vec<Shape>,
    /// The layers that stand for levels which the game made itself, with the numbers of those.
    pub bases: BTreeMap<NavLevel, (u64, LayerId)>,
    refusals: BTreeMap<NavLevel, String>,
}

#[derive(QueryData)]
pub(super) struct Tilemap {
    entity: Entity,
    config: Ref<'static, NavTilemap>,
    dense_tiles: Option<&'static DenseTiles>,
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
        if let Some(dense_tiles) = self.dense_tiles {
            return Some(dense_tiles.geometry);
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
    for tilemap in &tilemaps {
        let Some(geometry) = tilemap.geometry() else { continue };
        let id = layers.ids.get(&tilemap.entity).copied().filter(|id| {
            let layer = &layers.all[id];
            let has_same_sheet = layer.dense_tiles.as_ref().map(Arc::as_ptr)
                == tilemap.dense_tiles.map(|dense_tiles| Arc::as_ptr(&dense_tiles.tiles));
            has_same_sheet
                && (layer.geometry.size, layer.geometry.map_type) == (geometry.size, geometry.map_type)
                && (!tilemap.config.is_changed() || layer.config == *tilemap.config)
        });
        let id = id.unwrap_or_else(|| layers.replace(&tilemap, geometry));
        let frame = locator.affine(tilemap.entity);
        if let Some(layer) =
            layers.all.get_mut(&id).filter(|layer| (layer.frame, layer.geometry) != (frame, geometry))
        {
            (layer.frame, layer.geometry) = (frame, geometry);
            layers.unsettled.insert(layer.config.corner.level);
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
        let layer = self.all.remove(&self.ids.remove(&entity)?)?;
        self.unsettled.insert(layer.config.corner.level);
        self.areas.extend(layer.is_accepted.then_some(layer.shape));
        if layer.all_entities().next().is_some() {
            self.strays.insert(entity);
        }
        Some(layer)
    }

    fn replace(&mut self, tilemap: &TilemapItem, geometry: Geometry) -> LayerId {
        let age = self.remove(tilemap.entity).map_or(u64::from(self.last_id) + 1, |old| old.age);
        self.needs_search |= self.strays.remove(&tilemap.entity);
        let dense_tiles = tilemap.dense_tiles.map(|dense_tiles| dense_tiles.tiles.clone());
        let id = self.add(Layer::new(
            tilemap.entity,
            age,
            NavTilemap::clone(&tilemap.config),
            geometry,
            dense_tiles,
        ));
        self.ids.insert(tilemap.entity, id);
        id
    }

    pub fn add(&mut self, layer: Layer) -> LayerId {
        self.last_id += 1;
        self.all.insert(self.last_id, layer);
        self.last_id
    }

    /// Fits each unsettled level round the layers that can share it.
    pub fn settle_levels(&mut self, grid: &mut NavGrid) {
        for level in std::mem::take(&mut self.unsettled) {
            let others = grid.map.levels().filter(|shape| shape.level() != level.core());
            let room = limits::MAX_TILES - others.map(|shape| area(&shape)).sum::<u64>();
            let mut layers: Vec<&mut Layer> =
                self.all.values_mut().filter(|layer| layer.config.corner.level == level).collect();
            layers.sort_by_key(|layer| (layer.config.role, layer.age));
            let mut fitted: Option<(Shape, Placement)> = None;
            self.refusals.remove(&level);
            for layer in &mut layers {
                let joined = join(layer, fitted, room);
                let is_accepted = joined.is_ok() && layer.has_content();
                if std::mem::replace(&mut layer.is_accepted, is_accepted) != is_accepted {
                    self.areas.push(layer.shape);
                }
                match joined {
                    Ok(joined) if is_accepted => fitted = Some(joined),
                    Ok(_) => {}
                    Err(cause) => {
                        layer.report(format_args!("{cause}; it is left out of the grid"));
                        self.refusals.entry(level).or_insert(cause);
                    }
                }
            }
            let Some((shape, placement)) = fitted else {
                if !grid.made_levels.contains_key(&level) {
                    grid.remove_level(level);
                }
                continue;
            };
            let wrapper =
                layers.iter_mut().find(|layer| layer.is_accepted && layer.config.wrap != Wrap::None);
            let wrap = wrapper.and_then(|layer| {
                let checked = shape.wrap(layer.config.wrap).check();
                checked.map(|()| layer.config.wrap).map_err(|error| layer.report(error)).ok()
            });
            if let Err(error) = grid.set_level(shape.wrap(wrap.unwrap_or_default()), placement) {
                layers[0].report(error);
            }
        }
        grid.refusal = self.refusals.values().next().cloned();
    }
}

fn area(shape: &Shape) -> u64 {
    u64::from(shape.width) * u64::from(shape.height)
}

/// The last column and row.
pub(super) fn far_corner(shape: &Shape) -> Pos {
    Pos {
        x: shape.corner.x + shape.width as i32 - 1,
        y: shape.corner.y + shape.height as i32 - 1,
        ..shape.corner
    }
}

/// The level with one more layer in it.
fn join(
    layer: &mut Layer,
    fitted: Option<(Shape, Placement)>,
    room: u64,
) -> Result<(Shape, Placement), String> {
    layer.shape.check().map_err(|error| error.to_string())?;
    let own = layer.placement().ok_or_else(|| MapError::InvalidPlacement.to_string())?;
    let (level, placement) = fitted.unwrap_or((layer.shape, own));
    if level.lattice != layer.shape.lattice {
        return Err(format!(
            "its type, {:?}, does not line up with the other tilemaps of its level",
            layer.geometry.map_type
        ));
    }
    let (far, own_far) = (far_corner(&level), far_corner(&layer.shape));
    let corner = Pos {
        x: level.corner.x.min(layer.shape.corner.x),
        y: level.corner.y.min(layer.shape.corner.y),
        ..far
    };
    let (width, height) = (far.x.max(own_far.x) - corner.x + 1, far.y.max(own_far.y) - corner.y + 1);
    let shape = Shape::new(width as u32, height as u32).at(corner).lattice(level.lattice);
    if area(&shape) > room || shape.check().is_err() {
        return Err(MapError::TooLarge { width: shape.width, height: shape.height }.to_string());
    }
    if [layer.shape.corner, own_far].into_iter().any(|pos| placement.disagreement(&own, pos) > 0.45) {
        layer.report(
            "it does not line up with the other tilemaps of its level, so agents will walk where those are drawn; \
             give a chunk its `offset`, and a separate map its own `level`",
        );
    }
    Ok((shape, placement))
}
