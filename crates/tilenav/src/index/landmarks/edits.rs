//! Finds what edits have done to the landmarks' distances.

use super::{COLUMNS, Column, Distance, Epoch, Landmarks, Row};
use crate::Direction;
use crate::index::CostStats;
use crate::rules::StepRules;
use crate::store::{CHUNK_AREA, Cell, ChunkId};

/// Up to so many cells that open in one edit take their distances from their neighbours at once.
const MOST_ADOPTED: usize = 64;

/// What has changed since the mover's table was last up to date.
#[derive(Clone, Debug, Default)]
pub(super) struct Unchecked {
    cheaper: Vec<Cell>,
    with_new_steps: Vec<Cell>,
    costlier: usize,
}

impl Landmarks {
    fn start_over(&mut self) {
        *self = Self::default();
    }

    /// Lengthens the rows for new chunks, unless there are so many that new landmarks are wanted anyway.
    pub fn make_room(&mut self, cells: usize) {
        if self.has_rows && cells > 2 * self.rows.len() + 16 * CHUNK_AREA {
            self.start_over();
        } else if self.has_rows {
            self.rows.grow(cells, Row::UNREACHED);
        }
    }

    pub fn forget(&mut self, chunk: ChunkId) {
        if chunk.range().end <= self.rows.len() {
            self.rows.range_mut(chunk.range()).fill(Row::UNREACHED);
        }
    }

    #[inline]
    pub fn note_cost(&mut self, cell: Cell, old: f32, new: f32) {
        if !self.has_rows {
            return;
        }
        if old == 0.0 || new != 0.0 && new < old {
            self.unchecked.cheaper.push(cell);
        } else {
            self.unchecked.costlier += 1;
        }
        self.limit_unchecked();
    }

    #[inline]
    pub fn note_new_steps(&mut self, cell: Cell) {
        if self.has_rows {
            self.unchecked.with_new_steps.push(cell);
            self.limit_unchecked();
        }
    }

    #[inline]
    fn limit_unchecked(&mut self) {
        if self.unchecked.cheaper.len().max(self.unchecked.with_new_steps.len()) > self.rows.len() / 2 {
            self.start_over();
        }
    }

    /// Looks at the noted cells, once the mover's table is up to date.
    pub fn catch_up(&mut self, rules: &StepRules, stats: &CostStats) {
        let Unchecked { cheaper, with_new_steps: mut eased, costlier } = std::mem::take(&mut self.unchecked);
        if self.has_rows && !self.scale.suits(rules, stats) {
            return self.start_over();
        }
        let growth = cheaper.iter().filter(|cell| self.rows[cell.index()] == Row::UNREACHED).count() as u64;
        self.growth += growth;
        self.wear = (self.wear + costlier).saturating_sub(cheaper.len());
        let is_worn = self.wear > 64 + stats.open / 200;
        if is_worn || growth > MOST_ADOPTED as u64 {
            self.calm_rounds = 0;
        }
        self.wear *= usize::from(!is_worn);
        self.columns.iter_mut().for_each(|column| column.is_worn |= is_worn || self.growth > column.worn_at);
        if cheaper.len() <= MOST_ADOPTED {
            for &cell in &cheaper {
                self.adopt(rules, cell);
            }
        }
        eased.extend(cheaper);
        eased.retain(|&cell| rules.is_open(cell) && !self.is_amid_new_ground(rules, cell));
        eased.sort_unstable();
        eased.dedup();
        for &cell in &eased {
            self.check(rules, cell, &eased);
        }
        if self.columns.iter().any(|column| column.breaks.len() > 4096 + self.rows.len() / 16) {
            *self = Self { was_whole: self.was_whole, ..Self::default() };
        }
    }

    /// A quick test for most cells of a new chunk, which break nothing.
    fn is_amid_new_ground(&self, rules: &StepRules, cell: Cell) -> bool {
        let is_unreached = |cell: Cell| self.rows[cell.index()] == Row::UNREACHED;
        is_unreached(cell)
            && !(cell.is_on_rim() || rules.exits(cell).is_linked() || rules.layout().level_of(cell).wraps())
            && Direction::ALL.into_iter().all(|side| is_unreached(cell.beside(side)))
    }

    /// Brings a cell that has just opened in line with its neighbours.
    fn adopt(&mut self, rules: &StepRules, cell: Cell) {
        let mut row = self.rows[cell.index()];
        self.scale.joins(rules, cell, |other, step, way| {
            let spreads_here = |column: usize| self.scale.bearings[column].spreads_over(way.reversed());
            for column in (0..COLUMNS).filter(|&column| self.columns[column].is_built && spreads_here(column))
            {
                row.0[column] = row.0[column].min(self.rows[other.index()].0[column].saturating_add(step));
            }
        });
        if std::mem::replace(self.rows.at_mut(cell.index()), row) != row {
            self.epoch = Epoch::default();
        }
    }

    /// Notes the columns that a new or cheaper step at one of the `eased` cells breaks.
    fn check(&mut self, rules: &StepRules, cell: Cell, eased: &[Cell]) {
        let (row, busy) = (self.rows[cell.index()], self.task.column());
        // A way passes the cell once, so it gains from one step up to it and one step up from it at most.
        let [mut below, mut above] = [[0; COLUMNS]; 2];
        let bearings = self.scale.bearings;
        self.scale.joins(rules, cell, |other, step, way| {
            let other_row = self.rows[other.index()];
            if row.zip(other_row, Distance::abs_diff).most() <= step {
                return;
            }
            let is_checked_there = eased.binary_search(&other).is_ok();
            for (column, Column { breaks, .. }) in
                self.columns.iter_mut().enumerate().filter(|entry| entry.1.is_built)
            {
                let (own, others) = (row.0[column], other_row.0[column]);
                let (lower, gain) = if own < others { (cell, &mut above) } else { (other, &mut below) };
                let spreads = bearings[column].spreads_over(if lower == cell { way } else { way.reversed() });
                if spreads && own.abs_diff(others) > step && (lower == cell || !is_checked_there) {
                    breaks.extend((breaks.last() != Some(&lower)).then_some(lower));
                    gain[column] = gain[column].max(own.abs_diff(others) - step);
                    if busy != Some(column) {
                        self.calm_rounds = 0;
                    }
                }
            }
        });
        if [below, above] != [[0; COLUMNS]; 2] {
            self.epoch = Epoch::default();
            for (column, (below, above)) in self.columns.iter_mut().zip(below.into_iter().zip(above)) {
                column.slack = column.slack.saturating_add(below).saturating_add(above);
            }
        }
    }
}
