//! Distances from a few far-flung tiles, which bound the distance between any two (Goldberg and
//! Harrelson 2005).
//!
//! A column need not hold true distances. It is usable as long as no two joined cells differ by
//! more than the step between them, which dearer and blocked tiles cannot undo. So a door costs one
//! repair when it first opens, and nothing after that.
//!
//! A step costs what the tile entered does, so it differs by direction. Taking half the cost of
//! each end out of it leaves a length that is the same both ways, and one column then bounds
//! paths toward and away from its landmark.

use std::collections::BTreeMap;

use super::{Graph, Region, Regions};
use crate::Budget;
use crate::cost::{self, Cost};
use crate::prefetch::prefetch;
use crate::queue::{Queue, QueueOrder};
use crate::store::Cell;

const COLUMNS: usize = 12;
/// Distances drop this many bits of a cost. They saturate, which only weakens the bound.
const SHIFT: u32 = 11;
const FAR: i32 = i32::MAX / 2;
/// Below this many open tiles a search is too short to gain from landmarks.
const MIN_OPEN_TILES: usize = 4096;
/// Rounds of upkeep for which a change that broke the columns slows their mending.
const PATIENCE: u32 = 30;

type Row = [i32; COLUMNS];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Column {
    #[default]
    Unbuilt,
    /// Usable, but so many walls have gone up that a new one would be tighter.
    Worn,
    Sound,
    /// The steps out of these cells break the rule.
    Broken(Vec<Cell>),
}

#[derive(Clone, Debug, Default)]
enum Task {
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

#[derive(Clone, Debug, Default)]
pub(crate) struct Landmarks {
    rows: Vec<Row>,
    columns: [Column; COLUMNS],
    task: Task,
    queue: Queue,
    /// Whether half of each end's cost is taken out of a step. A link's cost has no such halves.
    balanced: bool,
    /// Tiles made dearer, less tiles made cheaper.
    wear: usize,
    calm_rounds: u32,
    /// Changes whenever a bound that was handed out may have stopped holding.
    pub epoch: u64,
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

impl Landmarks {
    pub fn reset(&mut self) {
        *self = Self { epoch: self.epoch + 1, ..Self::default() };
    }

    pub fn is_settled(&self, open_tiles: usize) -> bool {
        open_tiles < MIN_OPEN_TILES || matches!(self.task, Task::Idle) && self.next_column().is_none()
    }

    /// Whether the map is changing so fast that eager mending would be thrown away.
    pub fn is_churning(&self) -> bool {
        self.calm_rounds < PATIENCE
    }

    pub fn count_round(&mut self) {
        self.calm_rounds = self.calm_rounds.saturating_add(1);
    }

    fn is_usable(&self, column: usize) -> bool {
        matches!(self.columns[column], Column::Sound | Column::Worn) && self.busy_column() != Some(column)
    }

    fn busy_column(&self) -> Option<usize> {
        match self.task {
            Task::Idle => None,
            Task::Choosing { column, .. } | Task::Spreading { column } => Some(column),
        }
    }

    fn next_column(&self) -> Option<usize> {
        let broken = self.columns.iter().position(|column| matches!(column, Column::Broken(_)));
        broken.or_else(|| self.columns.iter().position(|column| *column != Column::Sound))
    }

    /// The part of a cell's cost that is left out of the distances.
    #[inline]
    fn half(&self, tile_cost: f32) -> Cost {
        if self.balanced { cost::step((cost::STRAIGHT / 2) as f32, tile_cost) } else { 0 }
    }

    pub fn bounds(&self, graph: &Graph, goals: &[Cell]) -> Option<Bounds> {
        let usable: [bool; COLUMNS] = std::array::from_fn(|column| self.is_usable(column));
        if goals.is_empty() || !usable.contains(&true) {
            return None;
        }
        let mut bounds = Bounds {
            low: usable.map(|usable| if usable { FAR } else { 0 }),
            high: usable.map(|usable| if usable { 0 } else { FAR }),
            cheapest_goal: Cost::MAX,
            is_reversed: false,
        };
        for &goal in goals {
            for (column, &distance) in self.rows[goal.index()].iter().enumerate() {
                bounds.low[column] = bounds.low[column].min(distance);
                bounds.high[column] = bounds.high[column].max(distance);
            }
            bounds.cheapest_goal = bounds.cheapest_goal.min(self.half(graph.cost(goal)));
        }
        Some(bounds)
    }

    /// No way from the cell, which costs `tile_cost`, to any of the goals is cheaper than this.
    #[inline]
    pub fn estimate(&self, bounds: &Bounds, cell: Cell, tile_cost: f32) -> Cost {
        let row = &self.rows[cell.index()];
        let mut gap = 0;
        for ((&distance, &low), &high) in row.iter().zip(&bounds.low).zip(&bounds.high) {
            gap = gap.max(low - distance).max(distance - high);
        }
        let (own, far) = (self.half(tile_cost), bounds.cheapest_goal);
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
        let usable = (0..COLUMNS).filter(|&column| self.is_usable(column));
        let gaps = usable.map(|column| self.rows[goal.index()][column] - self.rows[start.index()][column]);
        let (least, most) = gaps.fold((0, 0), |(least, most), gap| (gap.min(least), gap.max(most)));
        most > -least
    }

    /// Calls `visit` with each cell joined to `cell` and the most that their distances may differ by.
    #[inline]
    fn joins(balanced: bool, graph: &Graph, cell: Cell, mut visit: impl FnMut(Cell, i32)) {
        let shrink = |length: Cost| (length >> SHIFT).min(FAR as Cost) as i32;
        let block = graph.layout().block(cell);
        let (around, lengths, own) = (block.around(cell), graph.lengths(block), graph.cost(cell));
        let level = [shrink(cost::step(lengths[0], own)), shrink(cost::step(lengths[1], own))];
        let is_even = graph.exits(cell).is_even();
        for side in graph.joins(cell, &around) {
            let (other, kind) = (around.cell(side), usize::from(side.is_diagonal()));
            let other_cost = if is_even { own } else { graph.cost(other) };
            if other_cost == own {
                visit(other, level[kind]);
            } else {
                let half = |cost| if balanced { cost::step((cost::STRAIGHT / 2) as f32, cost) } else { 0 };
                let (low, high) = (own.min(other_cost), own.max(other_cost));
                visit(other, shrink(cost::step(lengths[kind], low) + half(high) - half(low)));
            }
        }
        if graph.exits(cell).is_linked() {
            graph.links_either_way(cell).for_each(|(far, cost)| visit(far, shrink(cost)));
        }
    }

    pub fn note_dearer(&mut self, open_tiles: usize) {
        self.wear += 1;
        if self.wear > 64 + open_tiles / 200 {
            self.wear = 0;
            self.columns
                .iter_mut()
                .filter(|column| **column == Column::Sound)
                .for_each(|column| *column = Column::Worn);
        }
    }

    pub fn note_cheaper(&mut self) {
        self.wear = self.wear.saturating_sub(1);
    }

    /// Brings a cell that has just opened in line with its neighbours. No search has used its row.
    pub fn adopt(&mut self, graph: &Graph, cell: Cell) {
        if self.rows.len() == graph.layout().len() {
            let mut row = self.rows[cell.index()];
            Self::joins(self.balanced, graph, cell, |other, step| {
                row = std::array::from_fn(|column| row[column].min(self.rows[other.index()][column] + step));
            });
            if std::mem::replace(&mut self.rows[cell.index()], row) != row {
                self.epoch += 1;
            }
        }
    }

    /// Marks the columns that a new or cheaper step at this cell breaks.
    pub fn check(&mut self, graph: &Graph, cell: Cell) {
        if self.balanced && !graph.store.links.is_empty() {
            self.reset();
        }
        if self.rows.len() < graph.layout().len() || !graph.is_open(cell) {
            return;
        }
        let (row, busy) = (self.rows[cell.index()], self.busy_column());
        let mut overflowing = false;
        Self::joins(self.balanced, graph, cell, |other, step| {
            let other_row = &self.rows[other.index()];
            for column in (0..COLUMNS).filter(|&column| (row[column] - other_row[column]).abs() > step) {
                let lower = if row[column] < other_row[column] { cell } else { other };
                match &mut self.columns[column] {
                    Column::Unbuilt => {}
                    Column::Broken(cells) => {
                        cells.push(lower);
                        overflowing |= cells.len() > 1024 + self.rows.len() / 64;
                    }
                    usable => {
                        *usable = Column::Broken(vec![lower]);
                        if busy != Some(column) {
                            self.calm_rounds = 0;
                            self.epoch += 1;
                        }
                    }
                }
            }
        });
        if overflowing {
            self.reset();
        }
    }

    pub fn work(&mut self, graph: &Graph, regions: &Regions, budget: &mut Budget) {
        while !budget.is_spent() {
            match std::mem::take(&mut self.task) {
                Task::Idle if self.rows.len() < graph.layout().len() => self.allocate_rows(graph, budget),
                Task::Idle => {
                    let Some(column) = self.next_column() else { return };
                    self.task = if matches!(self.columns[column], Column::Broken(_)) {
                        self.queue.reset(Self::bucket(graph), QueueOrder::Loose);
                        Task::Spreading { column }
                    } else {
                        self.epoch += u64::from(self.columns[column] == Column::Worn);
                        self.columns[column] = Column::Unbuilt;
                        Task::Choosing { column, next: 0, best: BTreeMap::new() }
                    };
                }
                Task::Choosing { column, next, mut best } => {
                    let end = self.rows.len().min(next + 2048);
                    self.survey(graph, regions, column, next..end, &mut best);
                    budget.spend(6 * (end - next) as u64);
                    self.task = if end < self.rows.len() {
                        Task::Choosing { column, next: end, best }
                    } else {
                        let sources: Vec<Cell> = best.into_values().map(|(_, cell)| cell).collect();
                        for source in &sources {
                            self.rows[source.index()][column] = 0;
                        }
                        self.columns[column] = Column::Broken(sources);
                        self.queue.reset(Self::bucket(graph), QueueOrder::Loose);
                        Task::Spreading { column }
                    };
                }
                Task::Spreading { column } => self.spread(graph, column, budget),
            }
        }
    }

    fn bucket(graph: &Graph) -> Cost {
        cost::step(cost::STRAIGHT.min(graph.diagonal) as f32, graph.cheapest()) >> SHIFT
    }

    fn allocate_rows(&mut self, graph: &Graph, budget: &mut Budget) {
        let missing = graph.layout().len() - self.rows.len();
        self.balanced = graph.store.links.is_empty() && graph.diagonal >= cost::STRAIGHT;
        self.rows.reserve_exact(missing);
        self.rows.resize(self.rows.len() + missing.min(1024), [FAR; COLUMNS]);
        budget.spend(40 * 1024);
    }

    /// The best landmark has the greatest product of distances to the others, which spreads them
    /// along the rim and into dead ends.
    fn survey(
        &mut self,
        graph: &Graph,
        regions: &Regions,
        column: usize,
        cells: std::ops::Range<usize>,
        best: &mut BTreeMap<Region, (f32, Cell)>,
    ) {
        for index in cells {
            self.rows[index][column] = FAR;
            let cell = Cell(index as u32);
            // An even cell is never on the rim.
            if !graph.is_open(cell) || graph.exits(cell).is_even() {
                continue;
            }
            let Some(region) = regions.of(graph.layout(), cell) else { continue };
            // Dear ground only seems far: ways go round it, so a landmark there says little about them.
            let discount = graph.cost(cell).max(1.0).recip();
            // The bits of a float grow as its logarithm does.
            let logs = self.rows[index][..column]
                .iter()
                .map(|&distance| (distance as f32 * discount).to_bits() as f32);
            let score = logs.sum();
            let leader = best.entry(region).or_insert((score, cell));
            if score > leader.0 {
                *leader = (score, cell);
            }
        }
    }

    fn spread(&mut self, graph: &Graph, column: usize, budget: &mut Budget) {
        if let Column::Broken(cells) = std::mem::replace(&mut self.columns[column], Column::Sound) {
            for cell in cells {
                self.queue.push(self.rows[cell.index()][column] as Cost, cell.0);
            }
        }
        let width = graph.layout().widest();
        let work = if self.rows.len() > 1 << 19 { 55 } else { 35 };
        while !budget.is_spent() {
            let Some((distance, index)) = self.queue.pop() else { return };
            budget.spend(work);
            if distance as i32 == self.rows[index as usize][column] && graph.is_open(Cell(index)) {
                Self::joins(self.balanced, graph, Cell(index), |other, step| {
                    let (known, offered) = (&mut self.rows[other.index()][column], distance as i32 + step);
                    if offered < *known {
                        *known = offered;
                        self.queue.push(offered as Cost, other.0);
                        for index in [other.index().wrapping_sub(width), other.index() + width] {
                            prefetch(&self.rows, index);
                            graph.prefetch(index);
                        }
                    }
                });
            }
        }
        self.task = Task::Spreading { column };
    }

    pub fn bytes(&self) -> usize {
        self.rows.capacity() * size_of::<Row>()
    }
}
