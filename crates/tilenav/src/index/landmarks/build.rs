//! Chooses landmarks and spreads their distances, a budget's worth at a time.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{COLUMNS, Column, Epoch, FAR, Landmarks, SHIFT, joins, wants_balance};
use crate::Budget;
use crate::cost::{self, Cost};
use crate::index::{CostStats, Region, Regions};
use crate::prefetch::prefetch;
use crate::queue::QueueOrder;
use crate::rules::StepRules;
use crate::store::{CHUNK_AREA, CHUNK_SIDE, Cell};

/// Rounds of upkeep for which a change that broke the columns slows their mending.
const PATIENCE: u32 = 30;

#[derive(Clone, Debug, Default)]
pub(super) enum Task {
    #[default]
    Idle,
    /// Clears a column and finds the best place for its landmark in each region.
    Choosing {
        column: usize,
        next: usize,
        best: BTreeMap<Region, (f32, Cell)>,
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

    /// The part of a budget that is worth spending. While shortcuts keep opening, much mending is soon undone.
    pub fn allowance(&self, budget: u64, earned: u64) -> u64 {
        if self.calm_rounds < PATIENCE && self.has_rows { budget.min(earned.max(budget / 8)) } else { budget }
    }

    /// The column that is furthest out, or else the first that has to be built.
    fn next_column(&self) -> Option<usize> {
        let unsound = (0..COLUMNS).rev().filter(|&column| !self.columns[column].is_sound());
        unsound.max_by_key(|&column| self.columns[column].slack)
    }

    pub fn work(&mut self, rules: &StepRules, regions: &Regions, stats: &CostStats, budget: &mut Budget) {
        let bucket = cost::step(cost::STRAIGHT.min(rules.diagonal) as f32, stats.cheapest) >> SHIFT;
        while !budget.is_spent() {
            match std::mem::take(&mut self.task) {
                Task::Idle if !self.has_rows => self.allocate_rows(rules, stats, budget),
                Task::Idle => {
                    let Some(column) = self.next_column() else { return };
                    self.queue.reset(bucket, QueueOrder::Loose);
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
                    budget.spend(6 * (end - next) as u64);
                    self.task = if end < self.rows.len() {
                        Task::Choosing { column, next: end, best }
                    } else {
                        self.plant(column, best.into_values().map(|leader| leader.1).collect(), stats.open);
                        Task::Spreading { column }
                    };
                }
                Task::Spreading { column } => self.spread(rules, column, budget),
            }
        }
    }

    fn allocate_rows(&mut self, rules: &StepRules, stats: &CostStats, budget: &mut Budget) {
        let missing = rules.layout().len() - self.rows.len();
        self.balanced = wants_balance(rules, stats);
        self.rows.reserve(missing);
        self.rows.resize(self.rows.len() + missing.min(CHUNK_AREA), [FAR; COLUMNS]);
        (self.has_rows, self.calm_rounds) = (missing <= CHUNK_AREA, PATIENCE);
        budget.spend(40 * CHUNK_AREA as u64);
    }

    /// The best landmark has the greatest product of distances to the others, which spreads them
    /// along the rim and into dead ends.
    fn survey(
        &mut self,
        rules: &StepRules,
        regions: &Regions,
        column: usize,
        cells: Range<usize>,
        best: &mut BTreeMap<Region, (f32, Cell)>,
    ) {
        let others: Vec<usize> = (0..COLUMNS).filter(|&other| self.columns[other].is_built).collect();
        for index in cells {
            self.rows[index][column] = FAR;
            let cell = Cell(index as u32);
            // An even cell is never on the rim.
            if !rules.is_open(cell) || rules.exits(cell).is_even() {
                continue;
            }
            let Some(region) = regions.of(cell) else { continue };
            // Dear ground only seems far: ways go round it, so a landmark there says little about them.
            let discount = rules.cost(cell).max(1.0).recip();
            // The bits of a float grow as its logarithm does.
            let logs =
                others.iter().map(|&other| (self.rows[index][other] as f32 * discount).to_bits() as f32);
            let score = logs.sum();
            let leader = best.entry(region).or_insert((score, cell));
            if score > leader.0 {
                *leader = (score, cell);
            }
        }
    }

    fn plant(&mut self, column: usize, landmarks: Vec<Cell>, open_tiles: usize) {
        for landmark in &landmarks {
            self.rows[landmark.index()][column] = 0;
        }
        // Columns wear out at different paces, so that a moving world renews them one by one.
        let worn_at = self.growth + (open_tiles * (4 + column) / 8) as u64;
        self.columns[column] =
            Column { is_built: true, is_worn: false, worn_at, breaks: landmarks, slack: FAR };
    }

    fn spread(&mut self, rules: &StepRules, column: usize, budget: &mut Budget) {
        for cell in std::mem::take(&mut self.columns[column].breaks) {
            self.queue.push(self.rows[cell.index()][column] as Cost, cell.0);
        }
        let work = if self.rows.len() > 1 << 19 { 55 } else { 35 };
        while !budget.is_spent() {
            let Some((distance, index)) = self.queue.pop() else {
                self.columns[column].slack = 0;
                return;
            };
            budget.spend(work);
            if distance as i32 == self.rows[index as usize][column] && rules.is_open(Cell(index)) {
                joins(self.balanced, rules, Cell(index), |other, step| {
                    let (known, offered) = (&mut self.rows[other.index()][column], distance as i32 + step);
                    if offered < *known {
                        *known = offered;
                        self.queue.push(offered as Cost, other.0);
                        for index in [
                            other.index().wrapping_sub(CHUNK_SIDE as usize),
                            other.index() + CHUNK_SIDE as usize,
                        ] {
                            prefetch(&self.rows, index);
                            rules.prefetch(index);
                        }
                    }
                });
            }
        }
        self.task = Task::Spreading { column };
    }
}
