//! Everything that is derived from the store for one mover. All of it only adds speed.

mod cost_stats;
mod cycles;
mod graph;
mod jump_bits;
mod landmarks;
mod patches;
mod regions;

use std::collections::VecDeque;

use cost_stats::CostStats;
pub(crate) use graph::Graph;
pub(crate) use jump_bits::{Halt, JumpBits, Lane};
pub(crate) use landmarks::{Bounds, Edition, Landmarks};
pub use regions::Region;
pub(crate) use regions::Regions;

use crate::geometry::{Directions, Extent};
use crate::rules::{End, Exits, StepRules, StepTable};
use crate::store::rewind::rewind_fields;
use crate::store::{Cell, ChunkId, Store};
use crate::{Budget, Diagonals, Mover};

/// The work of reading about four chunks.
const BUSY_FRAME: u64 = 150_000;

/// What is known of an edit that has opened or closed one cell.
#[derive(Clone, Copy, Default)]
struct Change {
    /// The regions have taken it in as they are.
    is_absorbed: bool,
    /// A flyer has no new step between levels, unless it ends on that cell.
    adds_no_flights: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct MoverIndex {
    pub mover: Mover,
    table: StepTable,
    pub cost_stats: CostStats,
    pub jump_bits: JumpBits,
    pub regions: Regions,
    /// `None` for a mover that borrows another's, or needs none.
    pub landmarks: Option<Landmarks>,
    /// Edits that have not been read yet. Until all are, nothing here may be used.
    unread: VecDeque<Extent>,
    /// The work of those that have been read since the last round of upkeep.
    just_read: u64,
}

rewind_fields!(MoverIndex { table, jump_bits, regions, landmarks; mover, cost_stats, unread, just_read });

impl MoverIndex {
    pub fn new(store: &Store, mover: Mover) -> Self {
        let mut index = Self {
            table: StepTable::new(mover.diagonal_length()),
            mover,
            cost_stats: CostStats::default(),
            jump_bits: JumpBits::default(),
            regions: Regions::default(),
            landmarks: None,
            unread: every_chunk(store),
            just_read: 0,
        };
        index.make_room(store);
        index
    }

    pub fn is_current(&self) -> bool {
        self.unread.is_empty()
    }

    pub fn is_settled(&self) -> bool {
        self.is_current()
            && self.regions.is_ready()
            && self.landmarks.as_ref().is_none_or(|landmarks| landmarks.is_settled(self.cost_stats.open))
    }

    #[inline]
    pub fn graph<'a>(&'a self, store: &'a Store) -> Graph<'a> {
        let rules = StepRules::new(store, &self.mover);
        if self.is_current() { Graph::indexed(rules.reading(&self.table), self) } else { Graph::bare(rules) }
    }

    /// Lengthens the tables for chunks that have been added.
    pub fn make_room(&mut self, store: &Store) {
        self.table.resize(store.layout.len());
        self.jump_bits.resize(store.layout.chunk_count());
        self.regions.resize(store.layout.chunk_count());
        self.landmarks.iter_mut().for_each(|landmarks| landmarks.make_room(store.layout.len()));
    }

    /// Wipes a chunk that has been dropped, so that its id can be used again.
    pub fn forget(&mut self, chunk: ChunkId) {
        for cell in chunk.cells() {
            if !self.table.leaps.of(cell, End::Entrance).is_empty() {
                self.table.leaps.set(cell, &[]);
            }
            self.cost_stats.remove(self.table.cost(cell));
            self.table.set_cost(cell, 0.0);
            self.cost_stats.count_exits(self.table.set_exits(cell, Exits::default()), Exits::default());
        }
        self.jump_bits.clear(chunk);
        self.regions.forget(chunk);
        self.landmarks.iter_mut().for_each(|landmarks| landmarks.forget(chunk));
    }

    /// Takes note of edits that the store already holds, and returns the work of reading them.
    pub fn note_edits(&mut self, store: &Store, edits: &[Extent]) -> u64 {
        let is_far_behind = self.unread.len() > 1024 + 2 * store.layout.chunk_count();
        if is_far_behind && store.layout.chunks().next().is_some() {
            self.unread = every_chunk(store);
        } else {
            self.unread.extend(edits);
        }
        edits.iter().map(|&edit| self.work_of(store, edit)).sum()
    }

    fn work_of(&self, store: &Store, edit: Extent) -> u64 {
        let levels = StepRules::new(store, &self.mover).on_levels_near(edit).count() as u64;
        let each = levels
            * (22 + 3 * u64::from(self.mover.size.pow(2)) + if self.mover.needs_floor() { 30 } else { 0 });
        match self.mover.jump() {
            None => edit.grown(self.mover.size as i32, 1).area() * each,
            // About one cell in ten is a standing place, from which every leap is tried.
            Some(jump) => {
                let tries = u64::from(jump.up() + 1) * jump.span() as u64;
                edit.grown(jump.span() + jump.up() as i32, jump.span()).area()
                    * each
                    * u64::from(jump.get_body_height())
                    * (2 + tries / 2)
            }
        }
    }

    pub fn read_edits(&mut self, store: &Store, budget: &mut Budget) {
        if self.is_current() {
            return;
        }
        while let Some(edit) = self.unread.pop_front_if(|_| !budget.is_spent()) {
            let rules = StepRules::new(store, &self.mover);
            let (places, near) = (rules.with_bodies_touching(edit), rules.on_levels_near(edit));
            // Each step that one tile gives a flyer or takes from it has an end on that tile's level.
            let is_level_alone =
                rules.flies_plainly() && edit.low == edit.high && store.layout.level(edit.level).is_some();
            let change = self.read_costs(store, places);
            if let Some(level) = edit.level.raised(1).filter(|_| self.mover.needs_floor()) {
                self.read_costs(store, Extent { level, ..places });
            }
            for Extent { level, .. } in near.filter(|near| !is_level_alone || near.level == edit.level) {
                self.read_exits(
                    store,
                    Extent { level, ..places },
                    if level == edit.level { change } else { Change::default() },
                );
            }
            self.read_leaps(store, edit);
            let work = self.work_of(store, edit);
            self.just_read += work;
            budget.spend(work);
        }
        if self.is_current() {
            self.cost_stats.conclude();
            self.jump_bits.conclude(&store.layout);
            let rules = StepRules::new(store, &self.mover).reading(&self.table);
            self.landmarks.iter_mut().for_each(|landmarks| landmarks.catch_up(&rules, &self.cost_stats));
        }
    }

    fn read_costs(&mut self, store: &Store, edit: Extent) -> Change {
        let rules = StepRules::new(store, &self.mover);
        let Some(level) = store.layout.level(edit.level) else { return Change::default() };
        let Extent { low, high, .. } = edit.grown(self.mover.size as i32 - 1, 0);
        let (is_one_cell, mut change) =
            (low == high && !rules.is_platformer() && !self.mover.needs_floor(), Change::default());
        level.for_each_cell(low, high, |cell| {
            let (old, new) = (self.table.cost(cell), rules.derive_cost(cell));
            if new != old {
                self.table.set_cost(cell, new);
                self.cost_stats.add(new);
                self.cost_stats.remove(old);
                if (old == 0.0) != (new == 0.0) {
                    change.is_absorbed =
                        is_one_cell && self.regions.absorb(&rules.reading(&self.table), cell);
                    change.adds_no_flights = is_one_cell
                        && rules.flies_plainly()
                        && (new == 0.0 || self.mover.diagonals == Diagonals::Never);
                    if !change.is_absorbed {
                        self.regions.touch(cell);
                    }
                }
                self.landmarks.iter_mut().for_each(|landmarks| landmarks.note_cost(cell, old, new));
            }
        });
        change
    }

    /// A neighbour's cost may be out of date still. If so, its own edit brings this cell up again.
    fn read_exits(&mut self, store: &Store, edit: Extent, Change { is_absorbed, adds_no_flights }: Change) {
        let Some(level) = store.layout.level(edit.level) else { return };
        let (rules, turns) =
            (StepRules::new(store, &self.mover), JumpBits::turns_for(&self.mover, level.lattice()));
        let Extent { low, high, .. } = edit.grown(self.mover.size as i32, 1);
        let flies_plainly = rules.flies_plainly();
        level.for_each_cell(low, high, |cell: Cell| {
            let (new, open) = rules.reading(&self.table).survey(cell);
            let old = self.table.set_exits(cell, new);
            self.cost_stats.count_exits(old, new);
            self.jump_bits.set(cell, self.table.cost(cell) > 0.0, new, turns[usize::from(open.0)]);
            let is_linked = new.is_linked() || old.is_linked();
            let only_flies = flies_plainly && !store.is_odd(cell);
            let is_plain = (!is_linked || only_flies) && !new.is_near_edges() && !old.is_near_edges();
            let may_rejoin = if is_absorbed { !is_plain } else { new.steps != old.steps || is_linked };
            if may_rejoin {
                self.regions.touch(cell);
                if is_linked || old.steps.0 & !new.steps.0 != 0 && (cell.is_on_rim() || level.wraps()) {
                    self.regions.doubt_joins();
                }
            }
            if new.steps != old.steps || is_linked {
                let gained = Directions(new.steps.0 & !old.steps.0);
                if let Some(landmarks) =
                    self.landmarks.as_mut().filter(|_| gained.0 != 0 || new.is_linked() && !adds_no_flights)
                {
                    landmarks.note_new_steps(cell);
                }
            }
        });
    }

    fn read_leaps(&mut self, store: &Store, edit: Extent) {
        let rules = StepRules::new(store, &self.mover);
        let Some((level, near)) = store.layout.level(edit.level).zip(rules.take_offs_near(edit)) else {
            return;
        };
        level.for_each_cell(near.low, near.high, |cell| {
            let (old, new) = (self.table.leaps.of(cell, End::Entrance), rules.derive_leaps(cell));
            if *old != new {
                old.iter()
                    .chain(&new)
                    .map(|leap| leap.cell)
                    .chain([cell])
                    .for_each(|end| self.regions.touch(end));
                self.regions.doubt_joins();
                self.landmarks.iter_mut().for_each(|landmarks| landmarks.note_new_steps(cell));
                self.table.leaps.set(cell, &new);
            }
        });
    }

    pub fn mend_regions(&mut self, store: &Store, budget: &mut Budget) {
        if self.is_current() {
            self.regions.work(&StepRules::new(store, &self.mover).reading(&self.table), budget);
        }
    }

    /// `searched` is the work that searches have done since the last round.
    pub fn mend_landmarks(&mut self, store: &Store, budget: &mut Budget, searched: u64) {
        // A frame in which whole chunks came or went is costly enough already, unless the budget is a loading screen's.
        let is_busy = std::mem::take(&mut self.just_read) > BUSY_FRAME.max(budget.left() / 64);
        let is_ready = !is_busy && self.is_current() && self.regions.is_ready();
        let Some(landmarks) = &mut self.landmarks else { return };
        landmarks.count_round();
        if is_ready && !landmarks.is_settled(self.cost_stats.open) {
            let rules = StepRules::new(store, &self.mover).reading(&self.table);
            landmarks.earn_and_work(&rules, &self.regions, &self.cost_stats, budget, searched);
        }
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
            + self.jump_bits.bytes()
            + self.regions.bytes()
            + self.landmarks.as_ref().map_or(0, Landmarks::bytes)
    }
}

fn every_chunk(store: &Store) -> VecDeque<Extent> {
    store.layout.chunks().map(|chunk| store.layout.key(chunk).extent()).collect()
}
