//! The Dijkstra that lowers one column's distances from some cells on.
//!
//! It is most of the time that indexes take to build. Unlike a search it keeps no tree, and its keys are so
//! small that each can have a bucket.

use std::hint::select_unpredictable;

use super::scale::Scale;
use super::{Distance, FAR, Rows};
use crate::prefetch::prefetch;
use crate::rules::StepRules;
use crate::store::{CHUNK_SIDE, Cell};
use crate::{Budget, Direction};

/// A bucket holds this many bits of distances. A cell that is taken too early is simply taken again.
const BUCKET_BITS: u32 = 3;
const WORK: u64 = 28;

#[derive(Clone, Debug, Default)]
pub(super) struct Flood {
    buckets: Vec<Vec<(Cell, Distance)>>,
    /// Emptied buckets, whose memory is used again.
    spare: Vec<Vec<(Cell, Distance)>>,
    /// Those outside this range are empty.
    lowest: usize,
    end: usize,
    /// How many cells have been taken, and whether one lay close to the greatest distance.
    pub taken: usize,
    pub has_run_out: bool,
}

impl Flood {
    #[inline]
    fn bucket(&mut self, distance: Distance) -> &mut Vec<(Cell, Distance)> {
        let index = usize::from(distance >> BUCKET_BITS);
        if index >= self.end {
            self.end = index + 1;
            self.buckets.resize_with(self.end, Vec::new);
        }
        let bucket = &mut self.buckets[index];
        if bucket.capacity() == 0 {
            *bucket = self.spare.pop().unwrap_or_default();
        }
        bucket
    }

    pub fn add(&mut self, cell: Cell, distance: Distance) {
        self.lowest = self.lowest.min(usize::from(distance >> BUCKET_BITS));
        self.bucket(distance).push((cell, distance));
    }

    #[inline]
    fn pop(&mut self) -> Option<(Cell, Distance)> {
        loop {
            let bucket = self.buckets.get_mut(self.lowest)?;
            if let Some(entry) = bucket.pop() {
                return Some(entry);
            } else if bucket.capacity() > 0 {
                self.spare.push(std::mem::take(bucket));
            }
            self.lowest += 1;
        }
    }

    /// Tells whether it has come to its end.
    pub fn run(
        &mut self,
        rules: &StepRules,
        scale: Scale,
        rows: &mut Rows,
        column: usize,
        budget: &mut Budget,
    ) -> bool {
        let column = column % super::COLUMNS;
        let mut known = (0.0, [0.0; 2], [0; 2]);
        while !budget.is_spent() {
            let Some((cell, distance)) = self.pop() else { return true };
            let own = rules.cost(cell);
            if distance != rows[cell.index()].0[column] || own == 0.0 {
                continue;
            }
            let (exits, level) = (rules.exits(cell), rules.layout().level_of(cell));
            self.taken += 1;
            self.has_run_out |= distance > FAR - FAR / 64;
            for index in
                [cell.index().wrapping_sub(2 * CHUNK_SIDE as usize), cell.index() + 2 * CHUNK_SIDE as usize]
            {
                prefetch(rows, index);
            }
            if exits.is_irregular() || exits.is_linked() {
                budget.spend(if rules.flies() {
                    16 * WORK
                } else if rules.is_platformer() {
                    8 * WORK
                } else {
                    2 * WORK
                });
                scale.joins(
                    rules,
                    cell,
                    #[inline(always)]
                    |other, step, way| {
                        let (old, offered) = (rows[other.index()].0[column], distance.saturating_add(step));
                        if offered < old && scale.bearings[column].spreads_over(way) {
                            rows.at_mut(other.index()).0[column] = offered;
                            self.bucket(offered).push((other, offered));
                        }
                    },
                );
                continue;
            }
            budget.spend(WORK);
            let (around, lengths) = (level.around(cell), rules.lengths(level));
            if (known.0, known.1) != (own, lengths) {
                known = (own, lengths, lengths.map(|length| scale.between(length, own, own)));
            }
            if rows.needs_marks() {
                for side in exits.steps {
                    rows.mark(around.cell(side).index());
                }
            }
            let rows = rows.unmarked_mut();
            // Which neighbours gain cannot be foreseen, so this takes no branch on it.
            for (kind, step) in (0..2).zip(known.2) {
                let offered = distance.saturating_add(step);
                let (mut gained, mut count) = ([(cell, offered); 4], 0);
                for side in 0..4 {
                    let side = Direction::from_index(2 * side + kind);
                    let other = around.cell(side);
                    let old = &mut rows[other.index()].0[column];
                    let gains = exits.steps.has(side) & (offered < *old);
                    *old = select_unpredictable(gains, offered, *old);
                    gained[count % 4].0 = other;
                    count += usize::from(gains);
                }
                let bucket = self.bucket(offered);
                bucket.extend_from_slice(&gained);
                bucket.truncate(bucket.len() - 4 + count);
            }
        }
        false
    }
}
