//! Distances from a few far-flung tiles, which bound the distance between any two (Goldberg and
//! Harrelson 2005).
//!
//! A column need not hold true distances. It is a bound as long as no two joined cells differ by
//! more than the step between them, which costlier and blocked tiles cannot undo. So a door costs one
//! repair when it first opens, and nothing after that. Until a column is repaired, all that its
//! cells differ by too much is taken off its estimates.
//!
//! A step costs what the tile entered does, so it differs by direction. Taking half the cost of
//! each end out of it leaves a length that is the same both ways, and one column then bounds
//! paths toward and away from its landmark. A platformer's steps differ too much for that, so
//! half of its columns hold only the distances from their landmark, or only those to it.

mod bearing;
mod bounds;
mod build;
mod edits;
mod flood;
mod scale;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use bounds::Bounds;
use build::Task;
use edits::Unchecked;
use flood::Flood;
use scale::Scale;

use crate::store::Cell;
use crate::store::rewind::{Table, rewind_fields};

const COLUMNS: usize = 8;
/// Below this many open tiles a search is too short to gain from landmarks.
const MIN_OPEN_TILES: usize = 4096;

/// In the units of a [`Scale`].
type Distance = u16;
/// Distances saturate here, which only weakens the bound.
const FAR: Distance = Distance::MAX;

/// A cell's distances, which are compared all at once in one vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(16))]
struct Row([Distance; COLUMNS]);

/// A page is a quarter of a chunk, as a flood touches only a strip of each in one round.
type Rows = Table<Row, 256>;

impl Row {
    const UNREACHED: Self = Self([FAR; _]);

    #[inline]
    fn zip(mut self, other: Self, combine: impl Fn(Distance, Distance) -> Distance) -> Self {
        for column in 0..COLUMNS {
            self.0[column] = combine(self.0[column], other.0[column]);
        }
        self
    }

    #[inline]
    fn excess_over(self, other: Self) -> Self {
        self.zip(other, Distance::saturating_sub)
    }

    #[inline]
    fn most(self) -> Distance {
        // Every x86 can compare signed halves in one instruction, but not unsigned ones.
        self.0.into_iter().fold(i16::MIN, |most, distance| most.max((distance ^ 1 << 15) as i16)) as Distance
            ^ 1 << 15
    }
}

#[derive(Clone, Debug, Default)]
struct Column {
    is_built: bool,
    /// Whether its distances are spreading for the first time.
    is_new: bool,
    /// Whether the map has changed so much that a new one would be tighter.
    is_worn: bool,
    /// It is worn once so many tiles have ever been opened.
    worn_at: u64,
    /// The steps out of these cells break the rule, and no way gains more than the slack from all of them.
    breaks: Vec<Cell>,
    slack: Distance,
}

impl Column {
    fn is_sound(&self) -> bool {
        self.is_built && !self.is_worn && self.breaks.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Landmarks {
    /// By cell. They are allocated in slices before the first column is built.
    rows: Rows,
    has_rows: bool,
    columns: [Column; COLUMNS],
    task: Task,
    flood: Arc<Flood>,
    scale: Scale,
    unchecked: Unchecked,
    /// Tiles made costlier, less tiles made cheaper.
    wear: usize,
    /// The tiles that have been opened on ground that no landmark reached.
    growth: u64,
    calm_rounds: u32,
    /// Whether all columns have once been built, and the work that upkeep has earned since and not done.
    was_whole: bool,
    credit: i64,
    epoch: Epoch,
}

rewind_fields!(Landmarks {
    rows;
    has_rows, columns, task, flood, scale, unchecked, wear, growth, calm_rounds, was_whole, credit, epoch
});

/// Is replaced whenever a bound that was handed out may have stopped holding. No two are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Epoch(u64);

impl Default for Epoch {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Tells the bounds of one moment from others, also from those that are just as true but tighter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Edition(Epoch, Row);

impl Landmarks {
    pub fn edition(&self) -> Edition {
        Edition(self.epoch, self.slacks())
    }

    pub fn is_settled(&self, open_tiles: usize) -> bool {
        open_tiles < MIN_OPEN_TILES
            || self.task.column().is_none() && self.columns.iter().all(Column::is_sound)
    }

    /// What has to be taken off each column's estimates; `FAR` if it cannot be used.
    fn slacks(&self) -> Row {
        let busy = self.task.column();
        let mut slacks = Row::UNREACHED;
        for (column, Column { slack, .. }) in self.columns.iter().enumerate().filter(|entry| entry.1.is_built)
        {
            slacks.0[column] = if busy == Some(column) { FAR } else { *slack };
        }
        slacks
    }

    /// Whether a search is likely to be shorter from the goal. Heading away from a landmark, every tile
    /// further out looks as good as the best, so it is better to head toward the one that says most.
    pub fn favour_reversal(&self, start: Cell, goal: Cell) -> bool {
        let slacks = self.slacks();
        let rise = |from: Cell, to: Cell| {
            self.rows[to.index()].excess_over(self.rows[from.index()]).excess_over(slacks).most()
        };
        slacks != Row::UNREACHED && rise(start, goal) > rise(goal, start)
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes()
    }
}
