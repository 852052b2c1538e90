//! A few facts about each tile as bits, so that a row of a chunk is tested at once.

use super::{CHUNK_SIDE, Cell, ChunkId, Edges, Overlay, Store};
use crate::Terrain;
use crate::geometry::Point;

/// A word for each row or column of a chunk.
pub(crate) type Plane = [u32; CHUNK_SIDE as usize];

/// The bits of a plain wall may be out of date, but for those of sight.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planes {
    /// The tiles that sight passes, by row and then by column.
    pub clear: [Plane; 2],
    /// Those on which an obstacle or an extra cost lies.
    covered: Plane,
    /// Those of which there is more to know than their cost: a cover, a terrain, layers, edges or a link.
    pub odd: Plane,
}

#[inline]
fn has(plane: &Plane, cell: Cell) -> bool {
    let Point { x, y } = cell.local();
    plane[y as usize] >> x & 1 == 1
}

impl Store {
    #[inline]
    pub fn planes(&self, chunk: ChunkId) -> &Planes {
        &self.planes[chunk.index()]
    }

    /// Whether sight passes the tile and all that stands on it.
    #[inline]
    pub fn is_clear(&self, cell: Cell) -> bool {
        has(&self.planes(cell.chunk()).clear[0], cell)
    }

    #[inline]
    pub fn is_odd(&self, cell: Cell) -> bool {
        has(&self.planes(cell.chunk()).odd, cell)
    }

    #[inline]
    pub fn overlay(&self, cell: Cell) -> Overlay {
        if has(&self.planes(cell.chunk()).covered, cell) {
            self.overlays.at(self.layout.pos(cell))
        } else {
            Overlay::default()
        }
    }

    /// Brings a cell's bits up to date.
    #[inline]
    pub fn refresh(&mut self, cell: Cell) {
        let pos = || self.layout.pos(cell);
        let overlay = if self.overlays.is_empty() { Overlay::default() } else { self.overlays.at(pos()) };
        let is_clear = self.is_transparent(cell) && !overlay.blocks_sight();
        let is_covered = overlay != Overlay::default();
        let is_odd = is_covered
            || self.surface(cell).1 != Terrain::GROUND
            || self.is_stacked(cell)
            || self.edges(cell) != Edges::default()
            || !self.links.is_empty() && !self.links.at(pos()).is_empty();
        let Point { x, y } = cell.local();
        let Planes { clear: [rows, columns], covered, odd } = self.planes.at_mut(cell.chunk().index());
        let set = |plane: &mut Plane, line: i32, along: i32, bit: bool| {
            plane[line as usize] = plane[line as usize] & !(1 << along) | u32::from(bit) << along;
        };
        set(rows, y, x, is_clear);
        set(columns, x, y, is_clear);
        set(covered, y, x, is_covered);
        set(odd, y, x, is_odd);
    }
}
