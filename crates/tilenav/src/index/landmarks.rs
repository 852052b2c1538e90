//! Distances from a few far-flung tiles, which bound the distance between any two (Goldberg and
//! Harrelson 2005).
//!
//! A column need not hold true distances. It is a bound as long as no two joined cells differ by
//! more than the step between them, which dearer and blocked tiles cannot undo. So a door costs one
//! repair when it first opens, and nothing after that. Until a column is repaired, all that its
//! cells differ by too much is taken off its estimates.
//!
//! A step costs what the tile entered does, so it differs by direction. Taking half the cost of
//! each end out of it leaves a length that is the same both ways, and one column then bounds
//! paths toward and away from its landmark.

mod build;
mod edits;

use std::sync::atomic::{AtomicU64, Ordering};

use build::Task;
use edits::Unchecked;

use super::CostStats;
use crate::cost::{self, Cost};
use crate::prefetch::prefetch;
use crate::queue::Queue;
use crate::rules::StepRules;
use crate::store::Cell;

const COLUMNS: usize = 12;
/// Distances drop this many bits of a cost. They saturate, which only weakens the bound.
const SHIFT: u32 = 11;
const FAR: i32 = i32::MAX / 2;
/// Below this many open tiles a search is too short to gain from landmarks.
const MIN_OPEN_TILES: usize = 4096;

type Row = [i32; COLUMNS];

#[derive(Clone, Debug, Default)]
struct Column {
    is_built: bool,
    /// Whether the map has changed so much that a new one would be tighter.
    is_worn: bool,
    /// It is worn once so many tiles have ever been opened.
    worn_at: u64,
    /// The steps out of these cells break the rule, and no way gains more than the slack from all of them.
    breaks: Vec<Cell>,
    slack: i32,
}

impl Column {
    fn is_sound(&self) -> bool {
        self.is_built && !self.is_worn && self.breaks.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Landmarks {
    /// By cell. They are allocated in slices before the first column is built.
    rows: Vec<Row>,
    has_rows: bool,
    columns: [Column; COLUMNS],
    task: Task,
    queue: Queue,
    /// Whether half of each end's cost is taken out of a step. See [`wants_balance`].
    balanced: bool,
    unchecked: Unchecked,
    /// Tiles made dearer, less tiles made cheaper.
    wear: usize,
    /// The tiles that have been opened on ground that no landmark reached.
    growth: u64,
    calm_rounds: u32,
    pub epoch: Epoch,
}

/// Is replaced whenever a bound that was handed out may have stopped holding. No two are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Epoch(u64);

impl Default for Epoch {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What the columns say of a set of goals.
#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    low: Row,
    high: Row,
    cheapest_goal: Cost,
    /// Whether the search runs against the direction of travel.
    pub is_reversed: bool,
}

/// A link's cost has no halves, and where few costs differ they are not worth looking up.
fn wants_balance(rules: &StepRules, stats: &CostStats) -> bool {
    stats.is_varied() && rules.store.links.is_empty() && rules.diagonal >= cost::STRAIGHT
}

/// The part of a cell's cost that is left out of the distances, if they are balanced.
#[inline]
fn half(balanced: bool, tile_cost: f32) -> Cost {
    if balanced { cost::step((cost::STRAIGHT / 2) as f32, tile_cost) } else { 0 }
}

/// Calls `visit` with each cell joined to `cell` and the most that their distances may differ by.
#[inline]
fn joins(balanced: bool, rules: &StepRules, cell: Cell, mut visit: impl FnMut(Cell, i32)) {
    let shrink = |length: Cost| (length >> SHIFT).min(FAR as Cost) as i32;
    let level = rules.layout().level_of(cell);
    let (around, lengths, own) = (level.around(cell), rules.lengths(level), rules.cost(cell));
    let alike = [shrink(cost::step(lengths[0], own)), shrink(cost::step(lengths[1], own))];
    let exits = rules.exits(cell);
    for side in rules.joins(cell, &around) {
        let (other, kind) = (around.cell(side), usize::from(side.is_diagonal()));
        let other_cost = if exits.is_irregular() { rules.cost(other) } else { own };
        if other_cost == own {
            visit(other, alike[kind]);
        } else {
            let (low, high) = (own.min(other_cost), own.max(other_cost));
            visit(other, shrink(cost::step(lengths[kind], low) + half(balanced, high) - half(balanced, low)));
        }
    }
    if exits.is_linked() {
        rules.links_either_way(cell).for_each(|(far, cost)| visit(far, shrink(cost)));
    }
}

impl Landmarks {
    pub fn is_settled(&self, open_tiles: usize) -> bool {
        open_tiles < MIN_OPEN_TILES
            || self.task.column().is_none() && self.columns.iter().all(Column::is_sound)
    }

    /// What has to be taken off each column's estimates; `FAR` if it cannot be used.
    fn slacks(&self) -> Row {
        let busy = self.task.column();
        std::array::from_fn(|column| match self.columns[column] {
            Column { is_built: true, slack, .. } if busy != Some(column) => slack,
            _ => FAR,
        })
    }

    pub fn bounds(&self, rules: &StepRules, goals: &[Cell]) -> Option<Bounds> {
        let slacks = Some(self.slacks()).filter(|slacks| *slacks != [FAR; _] && !goals.is_empty())?;
        let mut bounds = Bounds { low: [FAR; _], high: [0; _], cheapest_goal: Cost::MAX, is_reversed: false };
        for &goal in goals {
            for (column, &distance) in self.rows[goal.index()].iter().enumerate() {
                bounds.low[column] = bounds.low[column].min(distance - slacks[column]);
                bounds.high[column] = bounds.high[column].max(distance + slacks[column]);
            }
            bounds.cheapest_goal = bounds.cheapest_goal.min(half(self.balanced, rules.cost(goal)));
        }
        Some(bounds)
    }

    /// No way from the cell to any of the goals is cheaper than this.
    #[inline]
    pub fn estimate(&self, rules: &StepRules, bounds: &Bounds, cell: Cell) -> Cost {
        let row = &self.rows[cell.index()];
        let mut gap = 0;
        for ((&distance, &low), &high) in row.iter().zip(&bounds.low).zip(&bounds.high) {
            gap = gap.max(low - distance).max(distance - high);
        }
        if !self.balanced {
            return (gap as Cost) << SHIFT;
        }
        let (own, far) = (half(true, rules.cost(cell)), bounds.cheapest_goal);
        let (entered, left) = if bounds.is_reversed { (own, far) } else { (far, own) };
        (((gap as Cost) << SHIFT) + entered).saturating_sub(left)
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        // Half of the rows lie across two cache lines.
        prefetch(self.rows.as_flattened(), index.wrapping_mul(COLUMNS));
        prefetch(self.rows.as_flattened(), index.wrapping_mul(COLUMNS).wrapping_add(COLUMNS - 1));
    }

    /// Whether a search is likely to be shorter from the goal. Heading away from a landmark, every tile
    /// further out looks as good as the best, so it is better to head toward the one that says most.
    pub fn favour_reversal(&self, start: Cell, goal: Cell) -> bool {
        let usable = self.slacks().into_iter().enumerate().filter(|entry| entry.1 < FAR);
        let (away, toward) = usable.fold((0, 0), |(away, toward), (column, slack)| {
            let gap = self.rows[goal.index()][column] - self.rows[start.index()][column];
            (away.max(gap - slack), toward.max(-gap - slack))
        });
        away > toward
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.rows)
    }
}
