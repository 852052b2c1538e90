//! Edits that leave the tiles themselves as they are: obstacles, extra costs and links.

use std::sync::Arc;

use super::Map;
use crate::store::{EditBatch, OverlayBatch};
use crate::{Effect, Link, MapError, Mark, Pos, cost};

/// Marks that change fewer tiles than this are always logged tile by tile, however small the map.
const MANY_MARKED: usize = 4096;

impl Map {
    /// Takes some marks off the map and puts others on, as one edit. Only the tiles that end up
    /// different count as edited, so moving a large mark a little is cheap.
    ///
    /// # Errors
    /// If an area, a level or a cost is outside the [`limits`](crate::limits); nothing changes then.
    pub fn update_marks(&mut self, removed: &[Mark], added: &[Mark]) -> Result<(), MapError> {
        for mark in removed.iter().chain(added) {
            mark.level.check_as_bounds()?;
            mark.area.is_valid().then_some(()).ok_or(MapError::InvalidArea)?;
            if let Effect::ExtraCost(cost) = mark.effect {
                checked_cost(cost)?;
            }
        }
        let mut batch = OverlayBatch::default();
        for mark in removed {
            batch.edit(&self.store.overlays, mark.tiles(), |overlay| overlay.minus(mark.effect));
        }
        for mark in added {
            batch.edit(&self.store.overlays, mark.tiles(), |overlay| overlay.plus(mark.effect));
        }
        let mut tiles = Arc::make_mut(&mut self.store.overlays).apply(batch);
        tiles.retain(|&pos| self.store.layout.contains(pos));
        self.note_tiles(tiles);
        Ok(())
    }

    /// Adds a link. It works whenever both its ends are on the map and open.
    ///
    /// # Errors
    /// If its cost is outside the [`limits`](crate::limits).
    pub fn add_link(&mut self, link: Link) -> Result<(), MapError> {
        checked_cost(link.cost)?;
        Arc::make_mut(&mut self.store.links).add(link);
        self.note_tiles([link.from, link.to]);
        Ok(())
    }

    /// Takes back one [`Map::add_link`].
    pub fn remove_link(&mut self, link: Link) {
        Arc::make_mut(&mut self.store.links).remove(link);
        self.note_tiles([link.from, link.to]);
    }

    fn note_tiles(&mut self, tiles: impl IntoIterator<Item = Pos>) {
        let mut batch = EditBatch::listing(MANY_MARKED.max(self.store.layout.len() / 8));
        for pos in tiles {
            if let Some(cell) = self.store.layout.cell(pos) {
                self.store.refresh(cell);
            }
            batch.add(pos, self.level(pos.level).map(|level| level.lattice).unwrap_or_default());
        }
        self.finish_edit(&batch);
    }
}

fn checked_cost(cost: f32) -> Result<f32, MapError> {
    if cost::is_legal(cost) { Ok(cost) } else { Err(MapError::InvalidCost(cost)) }
}
