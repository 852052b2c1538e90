//! Chooses landmarks and spreads their distances, a budget's worth at a time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::bearing::Bearing;
use super::{COLUMNS, Column, Epoch, FAR, Flood, Landmarks, Row, Scale};
use crate::Budget;
use crate::index::{CostStats, Region, Regions};
use crate::rules::StepRules;
use crate::store::{CHUNK_AREA, Cell};

/// One in so many cells is thought of as a place for a landmark.
const SAMPLING: usize = 5;
/// After so many rounds with no edit that breaks them, the columns are mended with the whole budget.
const PATIENCE: u64 = 256;
/// While edits keep coming, mending wins back about one part in so many of the searches' work. More is undone too soon to pay.
const LOSS: u64 = 8;
/// Less work than this is not worth beginning.
const LEAST_WORK: i64 = 10_000;

/// How large a cell's zone is, if that matters, and then how far it lies from the other landmarks.
type Merit = (u32, f32);

#[derive(Clone, Debug, Default)]
pub(super) enum Task {
    #[default]
    Idle,
    /// Clears a column and finds the best place for its landmark in each region.
    Choosing {
        column: usize,
        next: usize,
        best: BTreeMap<Region, (Merit, Cell)>,
    },
    Spreading {
        column: usize,
    },
}

impl Task {
    pub fn column(&self) -> Option<usize> {
        match *self {
            Self::Idle => None,
            Self::Choosing { column, .. } | Self::Spreading { column } => Some(column),
        }
    }
}

impl Landmarks {
    pub fn count_round(&mut self) {
        self.calm_rounds = self.calm_rounds.saturating_add(1);
    }

    /// The first columns are built at once. After that, upkeep spends what it can save the searches. Queries
    /// that are answered at once cannot be counted, so it also gets the more, the longer a repair seems likely to last.
    pub fn earn_and_work(
        &mut self,
        rules: &StepRules,
        regions: &Regions,
        stats: &CostStats,
        budget: &mut Budget,
        searched: u64,
    ) {
        let left = budget.left();
        let calm = u64::from(self.calm_rounds.saturating_sub(1)).min(PATIENCE);
        // The last term is for a loading screen, whose budget has no bounds.
        let earned = (searched / LOSS).saturating_add(left / PATIENCE * calm).saturating_add(left >> 20);
        let earned = if self.was_whole { earned.min(left) } else { left };
        self.credit = self.credit.saturating_add_unsigned(earned);
        if self.credit >= LEAST_WORK || earned == left {
            let before = budget.spent();
            budget
                .lend(left.min(self.credit.max(1) as u64), |budget| self.work(rules, regions, stats, budget));
            self.credit = self.credit.saturating_sub_unsigned(budget.spent() - before).min(0);
        }
        self.was_whole |= self.task.column().is_none() && self.columns.iter().all(|column| column.is_built);
    }

    /// The column that is least far out. Under steady edits, a few that are sound guide better than all of them half mended.
    fn next_column(&self) -> Option<usize> {
        let unsound = (0..COLUMNS).filter(|&column| !self.columns[column].is_sound());
        unsound.min_by_key(|&column| {
            let Column { is_built, is_worn, slack, .. } = self.columns[column];
            (!is_built || is_worn, slack)
        })
    }

    fn work(&mut self, rules: &StepRules, regions: &Regions, stats: &CostStats, budget: &mut Budget) {
        while !budget.is_spent() {
            match std::mem::take(&mut self.task) {
                Task::Idle if !self.has_rows => self.allocate_rows(rules, stats, budget),
                Task::Idle => {
                    let Some(column) = self.next_column() else { return };
                    let Column { is_built, is_worn, .. } = self.columns[column];
                    self.task = if is_built && !is_worn {
                        Task::Spreading { column }
                    } else {
                        (self.columns[column], self.epoch) = (Column::default(), Epoch::default());
                        Task::Choosing { column, next: 0, best: BTreeMap::new() }
                    };
                }
                Task::Choosing { column, next, mut best } => {
                    let end = self.rows.len().min(next + 2048);
                    self.survey(rules, regions, column, next..end, &mut best);
                    budget.spend(2 * (end - next) as u64);
                    self.task = if end < self.rows.len() {
                        Task::Choosing { column, next: end, best }
                    } else {
                        self.plant(column, best.into_values().map(|leader| leader.1).collect(), stats.open);
                        Task::Spreading { column }
                    };
                }
                Task::Spreading { column } => self.spread(rules, stats, column, budget),
            }
        }
    }

    fn allocate_rows(&mut self, rules: &StepRules, stats: &CostStats, budget: &mut Budget) {
        let missing = rules.layout().len() - self.rows.len();
        self.rows.reserve(missing);
        self.rows.grow(self.rows.len() + missing.min(CHUNK_AREA), Row::UNREACHED);
        self.has_rows = missing <= CHUNK_AREA;
        if self.has_rows {
            self.scale = Scale::guess(rules, stats);
        }
        budget.spend(12 * CHUNK_AREA as u64);
    }

    /// The best landmark has the greatest product of distances to the others, which spreads them
    /// along the rim and into dead ends.
    fn survey(
        &mut self,
        rules: &StepRules,
        regions: &Regions,
        column: usize,
        cells: Range<usize>,
        best: &mut BTreeMap<Region, (Merit, Cell)>,
    ) {
        let others: Vec<usize> = (0..COLUMNS).filter(|&other| self.columns[other].is_built).collect();
        self.rows.range_mut(cells.clone()).iter_mut().for_each(|row| row.0[column] = FAR);
        for index in cells.step_by(SAMPLING) {
            let cell = Cell(index as u32);
            // An even cell is never on the rim.
            if !rules.is_open(cell) || rules.exits(cell).is_even() {
                continue;
            }
            let Some(region) = regions.of(cell) else { continue };
            // Costly ground only seems far: ways go round it, so a landmark there says little about them.
            let discount = rules.cost(cell).max(1.0).recip();
            // The bits of a float grow as its logarithm does.
            let logs = others
                .iter()
                .map(|&other| (f32::from(self.rows[index].0[other]) * discount).to_bits() as f32);
            // Distances that run one way reach furthest from where every way leads back.
            let is_directed = self.scale.bearings[column] != Bearing::Both;
            let score = (if is_directed { regions.zone_size(cell) } else { 0 }, logs.sum());
            let leader = best.entry(region).or_insert((score, cell));
            if score > leader.0 {
                *leader = (score, cell);
            }
        }
    }

    fn plant(&mut self, column: usize, landmarks: Vec<Cell>, open_tiles: usize) {
        for landmark in &landmarks {
            self.rows.at_mut(landmark.index()).0[column] = 0;
        }
        // Columns wear out at different paces, so that a moving world renews them one by one.
        let worn_at = self.growth + (open_tiles * (4 + column) / 8) as u64;
        self.columns[column] =
            Column { is_built: true, is_new: true, is_worn: false, worn_at, breaks: landmarks, slack: FAR };
    }

    fn spread(&mut self, rules: &StepRules, stats: &CostStats, column: usize, budget: &mut Budget) {
        let flood = Arc::make_mut(&mut self.flood);
        for cell in std::mem::take(&mut self.columns[column].breaks) {
            flood.add(cell, self.rows[cell.index()].0[column]);
        }
        if !flood.run(rules, self.scale, &mut self.rows, column, budget) {
            self.task = Task::Spreading { column };
            return;
        }
        let Flood { taken, has_run_out, .. } = std::mem::take(flood);
        let Column { slack, is_new, .. } = &mut self.columns[column];
        *slack = 0;
        let share = taken as f64 / stats.open as f64;
        if std::mem::take(is_new)
            && has_run_out
            && share < 0.9
            && let Some(coarser) = self.scale.stretched(1.15 / share.max(0.3), rules, stats)
        {
            (self.scale, self.columns, self.epoch) = (coarser, Default::default(), Epoch::default());
        }
    }
}
