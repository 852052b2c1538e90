//! The chunks in which a paused search has nodes, and so what it may have read.

use crate::Direction;
use crate::geometry::Directions;
use crate::index::JumpBits;
use crate::search::{LONGEST_SWEEP, SearchTree};
use crate::store::{CHUNK_SIDE, Cell, ChunkId, ChunkKey, FixedMap, Layout};

#[derive(Clone, Debug, Default)]
pub(in crate::query) struct Visited {
    chunks: FixedMap<ChunkId, ChunkKey>,
    /// So many nodes have been noted.
    nodes: usize,
}

impl Visited {
    pub(super) fn note(&mut self, tree: &SearchTree, layout: &Layout) {
        let mut last = ChunkId::VOID;
        for node in &tree.nodes[std::mem::replace(&mut self.nodes, tree.nodes.len())..] {
            if std::mem::replace(&mut last, node.cell().chunk()) != last {
                self.chunks.entry(last).or_insert_with(|| layout.key(last));
            }
        }
    }

    /// Whether the cells of all nodes still stand for the same tiles.
    pub fn holds_in(&self, layout: &Layout) -> bool {
        self.chunks.iter().all(|(&chunk, &key)| layout.has_at(chunk, key))
    }

    /// Whether a sweep or a scan may have come to a cell. A scan passes only open tiles, so it is traced back along those.
    pub fn may_have_scanned(&self, layout: &Layout, bits: &JumpBits, cell: Cell) -> bool {
        const { assert!(LONGEST_SWEEP < CHUNK_SIDE, "a sweep ends in a chunk next to that of its node") };
        let is_near =
            |cell: Cell| layout.neighbours(cell.chunk()).iter().any(|chunk| self.chunks.contains_key(chunk));
        let is_in_line = |heading: Direction| {
            let mut at = layout.shifted(cell, heading.delta());
            while !is_near(at) {
                let lane = bits.lane(at, heading);
                if lane.open_tiles() < lane.tiles_left() {
                    return false;
                }
                at = layout.shifted(at, heading.delta() * lane.tiles_left() as i32);
            }
            true
        };
        is_near(cell) || { Directions::STRAIGHT }.any(is_in_line)
    }
}
