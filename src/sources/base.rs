//! Keeps a level that the game made with no tilemap, as the floor under the tilemaps that join it.

use bevy::math::Affine3A;
use bevy::prelude::*;

use super::layer::{Geometry, Layer};
use super::layers::Layers;
use crate::{NavGrid, NavLevel, NavPos, NavTile, NavTilemap};

impl Layers {
    /// Makes a layer of each such level that has tilemaps, and forgets those that the game has replaced.
    pub(super) fn follow_made_levels(&mut self, grid: &NavGrid) {
        let outdated = self.bases.extract_if(.., |level, (number, _)| {
            grid.made_levels.get(level).is_none_or(|made| made.number != *number)
        });
        for (level, (_, id)) in outdated.collect::<Vec<_>>() {
            self.all.remove(&id);
            self.rewrite(level);
        }
        for (&level, made) in &grid.made_levels {
            let Some(shape) = grid.map.level(level.core()) else { continue };
            if self.bases.contains_key(&level) || !self.has_tilemap_on(level) {
                continue;
            }
            let tiles =
                shape.tiles().map(|pos| grid.tile(NavPos::of(pos)).unwrap_or(NavTile::BLOCKED)).collect();
            let geometry = Geometry {
                size: UVec2::new(shape.width, shape.height),
                map_type: made.layout.get_map_type(),
                grid_size: made.layout.tile_size(),
                origin: made.layout.get_origin(),
            };
            let config = NavTilemap::default().level(level).wrap(shape.wrap);
            let mut layer = Layer::new(Entity::PLACEHOLDER, 0, config, geometry, Some(tiles));
            layer.frame = Affine3A::IDENTITY;
            let id = self.add(layer);
            self.bases.insert(level, (made.number, id));
            self.rewrite(level);
        }
    }

    /// Hands a level back to the game, once the grid has been cleared of its last tilemap.
    pub(super) fn release_bases(&mut self) {
        let bare: Vec<NavLevel> =
            self.bases.keys().copied().filter(|&level| !self.has_tilemap_on(level)).collect();
        for (_, id) in bare.iter().filter_map(|level| self.bases.remove(level)) {
            self.all.remove(&id);
        }
    }

    fn has_tilemap_on(&self, level: NavLevel) -> bool {
        self.all.values().any(|layer| layer.is_tilemap() && layer.config.corner.level == level)
    }

    /// Has every layer of a level let in and read again.
    fn rewrite(&mut self, level: NavLevel) {
        self.unsettled.insert(level);
        self.all
            .values_mut()
            .filter(|layer| layer.config.corner.level == level)
            .for_each(|layer| layer.is_accepted = false);
    }
}
