//! Gathers the tiles of one edit by chunk.

use super::chunk::{ChunkKey, FixedMap};
use super::edit_log::{EditLog, LargeEdit};
use super::layout::Layout;
use crate::geometry::Extent;
use crate::{CostLayer, Lattice, Pos};

/// An edit of fewer tiles than this is always listed tile by tile, however small the map.
const FEW: usize = 64;

/// The edited part of one chunk.
#[derive(Clone, Copy, Debug)]
struct Part {
    key: ChunkKey,
    lattice: Lattice,
    extent: Extent,
    tiles: u32,
}

impl Part {
    /// Whether it is less work to look at the whole box than round each tile.
    fn is_dense(&self) -> bool {
        9 * u64::from(self.tiles) >= self.extent.grown(1, 1).area()
    }
}

#[derive(Debug)]
pub(crate) struct EditBatch {
    /// Each tile with the number of its part, until there are too many to list.
    tiles: Vec<(Pos, u32)>,
    most_listed: usize,
    parts: Vec<Part>,
    numbers: FixedMap<ChunkKey, u32>,
    last_number: u32,
}

impl EditBatch {
    pub fn new(layout: &Layout) -> Self {
        Self::listing(FEW + layout.len() / 8)
    }

    /// A batch that is logged tile by tile if it has fewer tiles than this.
    pub fn listing(most: usize) -> Self {
        Self {
            tiles: Vec::new(),
            most_listed: most.min(EditLog::KEPT_TILES),
            parts: Vec::new(),
            numbers: FixedMap::default(),
            last_number: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    #[inline]
    pub fn add(&mut self, pos: Pos, lattice: Lattice) {
        let point = lattice.point(pos);
        let key = ChunkKey::holding(pos.level, point);
        if self.parts.get(self.last_number as usize).is_none_or(|part| part.key != key) {
            self.last_number = *self.numbers.entry(key).or_insert_with(|| {
                self.parts.push(Part { key, lattice, extent: Extent::at(pos.level, point), tiles: 0 });
                self.parts.len() as u32 - 1
            });
        }
        let part = &mut self.parts[self.last_number as usize];
        (part.extent, part.tiles) = (part.extent.including(point), part.tiles.saturating_add(1));
        if self.is_listed() {
            self.tiles.push((pos, self.last_number));
        }
    }

    /// Adds every tile of a chunk.
    pub fn add_chunk(&mut self, key: ChunkKey, lattice: Lattice) {
        self.parts.push(Part { key, lattice, extent: key.extent(), tiles: u32::MAX });
        self.most_listed = 0;
    }

    fn is_listed(&self) -> bool {
        self.tiles.len() < self.most_listed
    }

    pub fn chunks(&self) -> impl Iterator<Item = ChunkKey> {
        self.parts.iter().map(|part| part.key)
    }

    /// Boxes that hold all its tiles, and not many others.
    pub fn extents(&self) -> Vec<Extent> {
        let is_whole = |part: &Part| !self.is_listed() || part.is_dense();
        let scattered = self.tiles.iter().filter_map(|&(pos, number)| {
            let part = &self.parts[number as usize];
            (!is_whole(part)).then(|| Extent::at(pos.level, part.lattice.point(pos)))
        });
        self.parts.iter().filter(|part| is_whole(part)).map(|part| part.extent).chain(scattered).collect()
    }

    pub fn record_for_layer(&self, layer: CostLayer, log: &mut EditLog) {
        self.parts
            .iter()
            .for_each(|part| log.record_large(LargeEdit::Layer(layer, part.extent, part.lattice)));
    }

    pub fn record_in(&self, log: &mut EditLog) {
        if self.is_listed() {
            self.tiles.iter().for_each(|tile| log.record(tile.0));
        } else {
            self.parts.iter().for_each(|part| log.record_large(LargeEdit::Tiles(part.extent, part.lattice)));
        }
    }
}
