//! A\* to one tile by plain steps, stripped of all that it can do without.
//!
//! Nearly all the time of a search on varied costs goes into single steps, and the general loop of
//! [`SearchTree`](super::SearchTree) takes half as long again for each. This one keeps no nodes, only a
//! word for each cell, and takes the entries of a bucket in any order. What it takes too early it takes again.

use std::ops::Range;

use super::label::Label;
use super::onward::Onward;
use super::open_list::OpenList;
use super::{Edge, Estimate, Forward, Outcome, SearchTree, Tolerance};
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::prefetch::prefetch;
use crate::rules::{Arrival, StepTable};
use crate::store::{CHUNK_SIDE, Cell, FixedMap, Layout, lengthen};
use crate::{Budget, Direction, Wrap};

const WORK: u64 = 22;
/// Ways that cost this much do not fit into a label.
const TOO_COSTLY: Cost = 1 << 57;

/// What a sprint looks out for.
pub(crate) trait Lookout {
    /// The cell at which it ends.
    fn goal(&self) -> Cell;

    /// Is told of each cheaper way to a cell.
    #[inline]
    fn note(&mut self, _cell: Cell, _cost: Cost) {}

    #[inline]
    fn prefetch(&self, _index: usize) {}
}

impl Lookout for Cell {
    #[inline]
    fn goal(&self) -> Cell {
        *self
    }
}

#[derive(Debug, Default)]
pub(crate) struct Sprint {
    /// By cell. They are plain numbers so that a new table takes no memory until it is touched.
    labels: Vec<u64>,
    /// Those of the map. The table may be longer, from a map that has since been restored.
    cells: usize,
    open: OpenList,
    /// Where those came from that were reached by a link.
    link_parents: FixedMap<Cell, Cell>,
    pub expanded: u32,
    reopened: u32,
}

impl Sprint {
    /// It needs the mover's table, and levels that are flat and all of squares or all of hexes.
    pub fn fits(graph: &Graph) -> bool {
        let levels = graph.layout().levels();
        let is_hex = levels.first().is_some_and(|level| level.lattice.is_hex());
        graph.table().is_some()
            && levels.iter().all(|level| level.wrap == Wrap::None && level.lattice.is_hex() == is_hex)
    }

    pub fn start(
        &mut self,
        graph: &Graph,
        seeds: &[Cell],
        tolerance: Tolerance,
        estimate: impl Fn(Cell) -> Cost,
    ) {
        self.clear_labels();
        self.make_room(graph.layout().len());
        self.link_parents.clear();
        (self.expanded, self.reopened) = (0, 0);
        let usual = graph.indexes.map_or(1.0, |indexes| indexes.cost_stats.usual);
        self.open.start(
            cost::step(cost::STRAIGHT as f32, usual) / 16,
            tolerance,
            seeds.iter().map(|&seed| (estimate(seed), seed)),
        );
        for seed in seeds {
            self.labels[seed.index()] = Label::new(0, Arrival::Root).0;
        }
    }

    /// Lengthens the table of labels for chunks that have been added.
    pub fn make_room(&mut self, cells: usize) {
        lengthen(&mut self.labels, cells);
        self.cells = cells;
    }

    fn clear_labels(&mut self) {
        self.open.cells_from(0).for_each(|cell| self.labels[cell.index()] = 0);
    }

    fn with_labels(&self, labels: Vec<u64>) -> Self {
        Self { labels, open: self.open.clone(), link_parents: self.link_parents.clone(), ..*self }
    }

    /// A copy for [`unpack`](Self::unpack), which has the labels of the reached cells in their order.
    pub fn pack(&self) -> Self {
        self.with_labels(self.reached(0).map(|cell| self.labels[cell.index()]).collect())
    }

    pub fn unpack(&mut self, packed: &Self) {
        self.clear_labels();
        self.make_room(packed.cells);
        *self = packed.with_labels(std::mem::take(&mut self.labels));
        for (cell, &label) in packed.reached(0).zip(&packed.labels) {
            self.labels[cell.index()] = label;
        }
    }

    #[inline]
    pub fn cost_to(&self, cell: Cell) -> Option<Cost> {
        self.labels.get(cell.index()).filter(|&&label| label != 0).map(|&label| Label(label).cost())
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch(&self.labels, index);
    }

    /// The keys of the bucket that is being emptied. No open cell has a lower one.
    pub fn lowest_keys(&self) -> Range<Cost> {
        self.open.lowest_keys()
    }

    /// Has it go on only from cells whose keys are lower than this.
    pub fn close_at(&mut self, key: Cost) {
        self.open.close_at(key);
    }

    pub fn is_closing(&self) -> bool {
        self.open.is_closing()
    }

    /// The cells that have been reached, with repeats, less so many that were listed before.
    pub fn reached(&self, skipped: usize) -> impl ExactSizeIterator<Item = Cell> {
        self.open.cells_from(skipped)
    }

    /// Sorts the open cells by another estimate, and tells whether that was still possible.
    pub fn rekey(&mut self, estimate: impl Fn(Cell) -> Cost) -> bool {
        self.open.rekey(|_, cell| Label(self.labels[cell.index()]).cost() + estimate(cell));
        !self.open.is_closing()
    }

    /// The cells from one that has been reached back to a seed, each with how it was reached.
    pub fn ancestors(&self, layout: &Layout, end: Cell) -> impl Iterator<Item = (Cell, Arrival)> {
        let with_arrival = |cell: Cell| (cell, Label(self.labels[cell.index()]).arrival());
        std::iter::successors(Some(with_arrival(end)), move |&(cell, arrival)| match arrival {
            Arrival::Step(heading) => Some(with_arrival(layout.shifted(cell, heading.opposite().delta()))),
            Arrival::Link => self.link_parents.get(&cell).copied().map(with_arrival),
            Arrival::Root => None,
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.labels) + self.open.bytes()
    }

    /// It can be called again after a pause. `None` if the table is gone, or the map's costs lie too far apart.
    pub fn run<E: Estimate>(
        &mut self,
        steps: &Forward,
        estimate: &E,
        lookout: &mut impl Lookout,
        tolerance: Tolerance,
        budget: &mut Budget,
    ) -> Option<Outcome<Cell>> {
        let table = steps.graph.table()?;
        let work = SearchTree::slowed(WORK + E::WORK, self.cells);
        let (before, allowed) = (self.expanded, budget.left().div_ceil(work).min(1 << 30) as u32);
        let outcome = if steps.is_reversed {
            self.expand::<E, true>(steps, table, estimate, lookout, tolerance, before + allowed)
        } else {
            self.expand::<E, false>(steps, table, estimate, lookout, tolerance, before + allowed)
        };
        budget.spend(u64::from(self.expanded - before) * work);
        outcome
    }

    #[inline(never)]
    fn expand<E: Estimate, const IS_REVERSED: bool>(
        &mut self,
        steps: &Forward,
        table: &StepTable,
        estimate: &E,
        lookout: &mut impl Lookout,
        tolerance: Tolerance,
        most_expanded: u32,
    ) -> Option<Outcome<Cell>> {
        let (layout, goal) = (steps.graph.layout(), lookout.goal());
        let is_hex = layout.levels()[0].lattice.is_hex();
        let (diagonals, onward) = (usize::from(!is_hex), Onward::for_steps(steps.prunes, is_hex));
        while self.expanded < most_expanded {
            let Some(cell) = self.open.pop() else {
                return Some(self.cost_to(goal).map_or(Outcome::Exhausted, |_| Outcome::Found(goal)));
            };
            let label = Label(self.labels[cell.index()]);
            if label.is_closed() {
                continue;
            }
            self.labels[cell.index()] |= Label::CLOSED;
            self.expanded += 1;
            let (so_far, exits) = (label.cost(), table.exits(cell));
            if so_far >= TOO_COSTLY {
                return None;
            } else if cell == goal {
                self.open.close_at(so_far);
                continue;
            }
            let (Arrival::Step(heading), false) =
                (label.arrival(), exits.is_near_edges() | exits.is_linked())
            else {
                self.expand_slowly(steps, estimate, lookout, cell, tolerance)?;
                continue;
            };
            let across_rim;
            let offsets = if cell.is_on_rim() {
                across_rim = offsets_across_rim(layout, cell);
                &across_rim
            } else {
                &Cell::OFFSETS
            };
            // The last one offered wins ties, which keeps runs straight.
            for direction in onward.of(exits, heading).ending_with(heading) {
                let to = Cell(cell.0.wrapping_add_signed(offsets[direction as usize]));
                let cost = so_far
                    + table.step_cost(if IS_REVERSED { cell } else { to }, direction as usize & diagonals);
                let (old, new) = (Label(self.labels[to.index()]), Label::new(cost, Arrival::Step(direction)));
                if new.is_cheaper_than(old) {
                    self.labels[to.index()] = new.0;
                    lookout.note(to, cost);
                    if old.is_closed() {
                        self.reopen(estimate, to, tolerance)?;
                    } else {
                        self.open.push(tolerance.key(cost, estimate.remaining(to), false), to);
                    }
                }
            }
            for index in
                [cell.index().wrapping_sub(2 * CHUNK_SIDE as usize), cell.index() + 2 * CHUNK_SIDE as usize]
            {
                estimate.prefetch(index);
                prefetch(&self.labels, index);
                table.prefetch(index);
                lookout.prefetch(index);
            }
        }
        Some(Outcome::Paused)
    }

    #[inline(never)]
    fn reopen(&mut self, estimate: &impl Estimate, cell: Cell, tolerance: Tolerance) -> Option<()> {
        self.open.push(
            tolerance.key(Label(self.labels[cell.index()]).cost(), estimate.remaining(cell), true),
            cell,
        );
        self.reopened += 1;
        self.check_waste()
    }

    /// `None` if so much is done twice that the buckets must be too wide for the costs.
    fn check_waste(&self) -> Option<()> {
        (self.reopened < 4096 + self.expanded - self.expanded / 4).then_some(())
    }

    /// For a seed, and a cell at which the table does not tell all.
    #[inline(never)]
    fn expand_slowly(
        &mut self,
        steps: &Forward,
        estimate: &impl Estimate,
        lookout: &mut impl Lookout,
        cell: Cell,
        tolerance: Tolerance,
    ) -> Option<()> {
        let label = Label(self.labels[cell.index()]);
        steps.fall_back(cell, label.arrival(), |Edge { to, arrival, cost }| {
            let (old, new) =
                (Label(self.labels[to.index()]), Label::new(label.cost() + cost.min(TOO_COSTLY), arrival));
            if new.is_cheaper_than(old) {
                self.labels[to.index()] = new.0;
                self.open.push(tolerance.key(new.cost(), estimate.remaining(to), old.is_closed()), to);
                lookout.note(to, new.cost());
                self.reopened += u32::from(old.is_closed());
                self.link_parents.extend((arrival == Arrival::Link).then_some((to, cell)));
            }
        });
        self.check_waste()
    }
}

#[inline(never)]
fn offsets_across_rim(layout: &Layout, cell: Cell) -> [i32; 8] {
    let mut offsets = [0; 8];
    for direction in Direction::ALL {
        offsets[direction as usize] = layout.shifted(cell, direction.delta()).0.wrapping_sub(cell.0) as i32;
    }
    offsets
}
