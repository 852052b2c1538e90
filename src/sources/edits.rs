//! The tiles and levels that a sync has to work out again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use bevy::prelude::*;
use tilenav::{Level, Pos, Shape};

use crate::NavLevel;

/// Tiles along a side of a block, which is the number of bits in a row.
const SIDE: i32 = u32::BITS as i32;

/// Tiles are listed in an order that depends on their places alone, because the order of edits decides that of later work.
#[derive(Clone, Default)]
pub(crate) struct Edits {
    /// Levels whose shape or place may have changed.
    pub(super) levels: BTreeSet<NavLevel>,
    /// By the level, row and column of its corner: a bit for each tile of a block.
    blocks: BTreeMap<(Level, i32, i32), [u32; SIDE as usize]>,
}

impl Edits {
    pub(super) fn add_tile(&mut self, Pos { x, y, level }: Pos) {
        let rows = self.blocks.entry((level, y & -SIDE, x & -SIDE)).or_default();
        rows[y.rem_euclid(SIDE) as usize] |= 1 << x.rem_euclid(SIDE);
    }

    pub(super) fn add_area(&mut self, Shape { corner, width, height, .. }: Shape) {
        let (end_x, end_y) = (corner.x + width as i32, corner.y + height as i32);
        for y in (corner.y & -SIDE..end_y).step_by(SIDE as usize) {
            for x in (corner.x & -SIDE..end_x).step_by(SIDE as usize) {
                let bits = u32::MAX << (corner.x - x).max(0) & u32::MAX >> (x + SIDE - end_x).max(0);
                let rows = self.blocks.entry((corner.level, y, x)).or_default();
                let covered = (corner.y - y).max(0) as usize..(end_y - y).min(SIDE) as usize;
                rows[covered].iter_mut().for_each(|row| *row |= bits);
            }
        }
    }

    fn add_all(&mut self, other: &Self) {
        self.levels.extend(&other.levels);
        for (&key, rows) in &other.blocks {
            self.blocks.entry(key).or_default().iter_mut().zip(rows).for_each(|(own, row)| *own |= row);
        }
    }

    /// Each block, with those of its tiles that are listed.
    pub(super) fn blocks(&self) -> impl Iterator<Item = (Shape, impl Iterator<Item = Pos>)> {
        self.blocks.iter().map(|(&(level, y, x), rows)| {
            let tiles = rows.iter().zip(y..).filter(|row| *row.0 != 0).flat_map(move |(&row, y)| {
                (0..SIDE).filter(move |bit| row >> bit & 1 == 1).map(move |bit| Pos { x: x + bit, y, level })
            });
            (Shape::new(SIDE as u32, SIDE as u32).at(Pos { x, y, level }), tiles)
        })
    }
}

/// A snapshot may be taken when the game has changed tiles that the sync has yet to see. The sync sees each change only once,
/// so the snapshot is told afterward what the next one looked at, and has that looked at again.
#[derive(Resource, Default)]
pub(crate) struct NextEdits {
    shared: Arc<OnceLock<Edits>>,
    replayed: Edits,
}

impl NextEdits {
    pub fn share(&mut self) -> Arc<OnceLock<Edits>> {
        Arc::clone(&self.shared)
    }

    pub fn replay(&mut self, shared: &OnceLock<Edits>) {
        shared.get().inspect(|edits| self.replayed.add_all(edits));
    }

    pub(super) fn add_replayed(&mut self, edits: &mut Edits) {
        edits.add_all(&std::mem::take(&mut self.replayed));
    }

    pub(super) fn record(&mut self, edits: Edits) {
        if Arc::strong_count(&self.shared) > 1 {
            _ = std::mem::take(&mut self.shared).set(edits);
        }
    }
}
