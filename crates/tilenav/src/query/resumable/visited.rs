//! The chunks in which a paused search has nodes, and so what it may have read.

use super::Method;
use crate::Direction;
use crate::geometry::Directions;
use crate::index::JumpBits;
use crate::map::Scratch;
use crate::search::LONGEST_SWEEP;
use crate::store::{CHUNK_SIDE, Cell, ChunkId, ChunkKey, FixedMap, Layout};

#[derive(Clone, Debug, Default)]
pub(in crate::query) struct Visited {
    chunks: FixedMap<ChunkId, ChunkKey>,
    /// So many nodes have been noted of the tree, or else of each sprint.
    nodes: [usize; 2],
}

impl Visited {
    pub(super) fn note(&mut self, method: Method, Scratch { tree, two_way, .. }: &Scratch, layout: &Layout) {
        let (noted, mut last) = (self.nodes, ChunkId::VOID);
        let mut note = |side: usize, cell: Cell| {
            if std::mem::replace(&mut last, cell.chunk()) != last {
                self.chunks.entry(last).or_insert_with(|| layout.key(last));
            }
            self.nodes[side] += 1;
        };
        for side in method.sprints() {
            two_way.sprints[side].reached(noted[side]).for_each(|cell| note(side, cell));
        }
        if method.has_tree() {
            tree.nodes[noted[0]..].iter().for_each(|node| note(0, node.cell()));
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
