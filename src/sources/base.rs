//! Keeps a level that the game made with no tilemap, as the floor under the tilemaps that join it.

use std::collections::BTreeMap;

use bevy::prelude::*;
use tilenav::Shape;

use super::Geometry;
use super::layer::{Layer, Source};
use super::layers::{LayerId, Layers};
use crate::grid::MadeLevel;
use crate::{NavGrid, NavLevel, NavPos, NavTile, NavTilemap};

/// The layers that stand for such a level. The numbers are those of its [`MadeLevel`].
pub(super) struct Base {
    number: u64,
    last_chunk: u64,
    chunks: BTreeMap<u64, LayerId>,
}

impl Layers {
    /// Makes a layer of each chunk of such a level that has tilemaps, and forgets those that the game has replaced.
    pub(super) fn follow_made_levels(&mut self, grid: &NavGrid) {
        let outdated = self.bases.extract_if(.., |level, base| {
            grid.made_levels.get(level).is_none_or(|made| made.number != base.number)
        });
        for (level, base) in outdated.collect::<Vec<_>>() {
            base.chunks.into_values().for_each(|id| drop(self.take(id)));
            self.rewrite(level);
        }
        for (&level, made) in &grid.made_levels {
            let mut base = match self.bases.remove(&level) {
                Some(base) => base,
                // The tiles of a tilemap that has just gone are about to be combined again.
                None if self.has_tilemap_on(level) || grid.tilemap_levels.contains(&level) => {
                    self.rewrite(level);
                    Base { number: made.number, last_chunk: made.last_chunk, chunks: BTreeMap::new() }
                }
                None => continue,
            };
            // A chunk that has come and gone since the last sync has still widened the level.
            if std::mem::replace(&mut base.last_chunk, made.last_chunk) != made.last_chunk {
                self.edits.levels.insert(level);
            }
            for (_, id) in base.chunks.extract_if(.., |number, _| !made.chunks.by_number.contains_key(number))
            {
                self.take(id);
            }
            for (&number, &shape) in &made.chunks.by_number {
                base.chunks.entry(number).or_insert_with(|| self.add(copy_of(grid, made, number, shape)));
            }
            self.bases.insert(level, base);
        }
    }

    /// Hands a level back to the game, once the grid has been cleared of its last tilemap.
    pub(super) fn release_bases(&mut self) {
        let bare: Vec<NavLevel> =
            self.bases.keys().copied().filter(|&level| !self.has_tilemap_on(level)).collect();
        for level in bare {
            self.stacks.remove(&level);
            for id in self.bases.remove(&level).into_iter().flat_map(|base| base.chunks.into_values()) {
                self.all.remove(&id);
            }
        }
    }

    /// Has every layer of a level let in and read again.
    fn rewrite(&mut self, level: NavLevel) {
        self.edits.levels.insert(level);
        self.all
            .values_mut()
            .filter(|layer| layer.level() == level)
            .for_each(|layer| layer.is_accepted = false);
    }
}

fn copy_of(grid: &NavGrid, MadeLevel { layout, chunks, .. }: &MadeLevel, number: u64, chunk: Shape) -> Layer {
    let tiles = chunks.own_tiles[&number].clone();
    tiles.get_or_init(|| {
        chunk.tiles().map(|pos| grid.tile(NavPos::of(pos)).or(Some(NavTile::BLOCKED))).collect()
    });
    let geometry = Geometry {
        size: UVec2::new(chunk.width, chunk.height),
        map_type: layout.get_map_type(),
        grid_size: layout.tile_size(),
        origin: layout.get_origin(),
    };
    let mut config = NavTilemap::default().level(layout.get_level()).wrap(layout.get_wrap());
    config.stacked = layout.level_height().is_some();
    let mut layer = Layer::new(Entity::PLACEHOLDER, 0, config, geometry, Source::Made(tiles));
    // Unlike a tilemap, a chunk counts its rows and columns from the level's first tile.
    (layer.shape.corner, layer.placement) = (chunk.corner, layout.placement().ok());
    layer
}
