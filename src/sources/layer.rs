//! One tilemap or array of tiles, as the sync knows it.

use std::collections::BTreeMap;

use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use tilenav::{Pos, Shape};

use super::{Geometry, Role};
use crate::grid::OwnTiles;
use crate::grid::{Placement, lattice_of};
use crate::{NavLevel, NavPlane, NavTilemap};

/// Where a layer's tiles are.
pub(super) enum Source {
    Entities,
    /// In the array on its entity.
    Array,
    /// A copy of a level that the game made itself.
    Made(OwnTiles),
}

pub(super) struct Layer {
    pub entity: Entity,
    /// Older layers win when two cannot share a level.
    pub age: u64,
    pub config: NavTilemap,
    pub geometry: Geometry,
    pub shape: Shape,
    frame: Affine3A,
    /// `None` if a size or the transform makes no sense.
    pub placement: Option<Placement>,
    pub source: Source,
    /// Entity bits by cell, or 0. Empty for a layer that is invalid in itself.
    tiles: Vec<u64>,
    /// Further tiles on a cell that has one.
    doubles: BTreeMap<u32, Vec<Entity>>,
    pub tile_count: usize,
    /// Whether it is part of the grid.
    pub is_accepted: bool,
    reported: Vec<String>,
}

/// A layer logs this many different faults, so that a bad generator cannot flood the log.
const MOST_REPORTS: usize = 8;

impl Layer {
    pub fn new(entity: Entity, age: u64, config: NavTilemap, geometry: Geometry, source: Source) -> Self {
        let lattice = lattice_of(geometry.map_type, config.corner);
        let shape = Shape::new(geometry.size.x, geometry.size.y).at(config.corner.core()).lattice(lattice);
        let cells = if shape.check().is_ok() && matches!(source, Source::Entities) {
            geometry.size.element_product()
        } else {
            0
        };
        Self {
            entity,
            age,
            config,
            geometry,
            shape,
            frame: Affine3A::NAN,
            placement: None,
            source,
            tiles: vec![0; cells as usize],
            doubles: BTreeMap::new(),
            tile_count: 0,
            is_accepted: false,
            reported: Vec::new(),
        }
    }

    /// Logs a fault, unless this layer has logged it before.
    pub fn report(&mut self, fault: impl std::fmt::Display) {
        let fault = fault.to_string();
        if self.reported.len() < MOST_REPORTS && !self.reported.contains(&fault) {
            error!("tilemap {}: {fault}", self.entity);
            self.reported.push(fault);
        }
    }

    /// Says where the layer is drawn, and tells whether that is news.
    pub fn place(&mut self, frame: Affine3A, geometry: Geometry) -> bool {
        let has_moved = (self.frame, self.geometry) != (frame, geometry);
        if has_moved {
            let Geometry { map_type, grid_size, origin, .. } = geometry;
            let first_tile = frame * Affine3A::from_translation(origin.extend(0.0));
            self.placement = Placement::new(map_type, grid_size, self.config.corner, first_tile);
            (self.frame, self.geometry) = (frame, geometry);
            if NavPlane::XY.sees_edge_of(frame) && frame.matrix3.determinant() != 0.0 {
                self.report(
                    "it is seen edge-on, so no agent can be found on it; for a map on the ground of a 3D world, add \
                     `TileNavPlugin::default().plane(NavPlane::XZ)`",
                );
            }
        }
        has_moved
    }

    pub fn level(&self) -> NavLevel {
        self.config.corner.level
    }

    /// A floor whose tiles have yet to be spawned is no map yet.
    pub fn has_content(&self) -> bool {
        self.tile_count > 0 || !matches!(self.source, Source::Entities) || self.config.role == Role::Obstacles
    }

    /// Whether it is a tilemap's or an array's, and no level that the game made itself.
    pub fn is_tilemap(&self) -> bool {
        self.entity != Entity::PLACEHOLDER
    }

    pub fn is_valid(&self) -> bool {
        !self.tiles.is_empty()
    }

    pub fn cell_of(&self, tile: TilePos) -> Option<u32> {
        (tile.x < self.shape.width && tile.y < self.shape.height).then(|| tile.y * self.shape.width + tile.x)
    }

    pub fn cell(&self, pos: Pos) -> Option<u32> {
        let corner = self.shape.corner;
        self.cell_of(TilePos::new(pos.x.wrapping_sub(corner.x) as u32, pos.y.wrapping_sub(corner.y) as u32))
    }

    pub fn pos(&self, cell: u32) -> Pos {
        let (corner, width) = (self.shape.corner, self.shape.width);
        Pos { x: corner.x + (cell % width) as i32, y: corner.y + (cell / width) as i32, ..corner }
    }

    pub fn entities(&self, cell: u32) -> impl Iterator<Item = Entity> {
        let first = self.tiles.get(cell as usize).copied().and_then(Entity::try_from_bits);
        first.into_iter().chain(self.doubles.get(&cell).into_iter().flatten().copied())
    }

    pub fn all_entities(&self) -> impl Iterator<Item = Entity> {
        self.tiles
            .iter()
            .copied()
            .filter_map(Entity::try_from_bits)
            .chain(self.doubles.values().flatten().copied())
    }

    pub fn attach(&mut self, cell: u32, tile: Entity) {
        match &mut self.tiles[cell as usize] {
            slot @ 0 => *slot = tile.to_bits(),
            _ => self.doubles.entry(cell).or_default().push(tile),
        }
        self.tile_count += 1;
    }

    /// Takes a tile that matches off a cell, and tells whether there was one.
    pub fn detach(&mut self, cell: u32, matches: impl Fn(Entity) -> bool) -> bool {
        let Some(index) = self.entities(cell).position(matches) else { return false };
        let mut doubles = self.doubles.remove(&cell).unwrap_or_default();
        match index {
            0 => self.tiles[cell as usize] = doubles.pop().map_or(0, Entity::to_bits),
            _ => drop(doubles.remove(index - 1)),
        }
        self.doubles.extend((!doubles.is_empty()).then_some((cell, doubles)));
        self.tile_count -= 1;
        true
    }
}

impl Geometry {
    /// A part that the tilemap lacks takes the value of the part most like it.
    pub(super) fn of_tilemap(
        size: TilemapSize,
        map_type: TilemapType,
        grid_size: Option<TilemapGridSize>,
        tile_size: Option<TilemapTileSize>,
        anchor: TilemapAnchor,
    ) -> Self {
        let grid_size = grid_size.or(tile_size.map(Into::into)).unwrap_or(TilemapGridSize::new(1.0, 1.0));
        let tile_size = tile_size.unwrap_or(TilemapTileSize::new(grid_size.x, grid_size.y));
        // The anchor's arithmetic underflows on a zero size, and overflows on a huge one.
        let is_sane = Shape::new(size.x, size.y).check().is_ok()
            && Vec2::from(grid_size).is_finite()
            && Vec2::from(tile_size).is_finite();
        let origin =
            if is_sane { anchor.as_offset(&size, &grid_size, &tile_size, &map_type) } else { Vec2::ZERO };
        Self { size: size.into(), map_type, grid_size: grid_size.into(), origin }
    }
}
