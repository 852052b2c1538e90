//! Everything that is derived from the store for one mover. All of it only adds speed.

mod cost_stats;
mod graph;
mod jump_bits;
mod jump_stops;
mod landmarks;
mod regions;

use cost_stats::CostStats;
pub(crate) use graph::{Graph, JumpGround};
pub(crate) use jump_bits::{JumpBits, Lane};
use jump_stops::JumpStops;
pub(crate) use landmarks::{Bounds, Landmarks};
pub use regions::Region;
pub(crate) use regions::Regions;

use crate::geometry::Point;
use crate::rules::Exits;
use crate::store::{Cell, Store};
use crate::{Budget, Mover, Pos};

/// The most tiles that are read to bring a big unit's tables up to date at once.
const MOST_REFRESHED: u64 = 1 << 22;

#[derive(Clone, Debug)]
pub(crate) struct MoverIndex {
    pub mover: Mover,
    /// By cell, filled from the front in slices; `exits` starts when `costs` is full.
    costs: Vec<f32>,
    exits: Vec<Exits>,
    pub cost_stats: CostStats,
    /// By level.
    pub jump_bits: Vec<Option<JumpBits>>,
    pub jump_stops: JumpStops,
    pub regions: Regions,
    pub landmarks: Landmarks,
    /// Kept between edits for its capacity.
    eased: Vec<Cell>,
}

impl MoverIndex {
    pub fn new(store: &Store, mover: Mover) -> Self {
        Self {
            mover,
            costs: Vec::with_capacity(store.layout.len()),
            exits: Vec::with_capacity(store.layout.len()),
            cost_stats: CostStats::default(),
            jump_bits: store.layout.blocks.iter().map(JumpBits::new).collect(),
            jump_stops: JumpStops::default(),
            regions: Regions::new(&store.layout),
            landmarks: Landmarks::default(),
            eased: Vec::new(),
        }
    }

    pub fn has_tables(&self, store: &Store) -> bool {
        self.exits.len() == store.layout.len()
    }

    pub fn is_settled(&self, store: &Store) -> bool {
        store.layout.len() == 0
            || self.has_tables(store)
                && self.jump_stops.is_settled(self.cost_stats.open)
                && self.regions.is_ready()
                && self.landmarks.is_settled(self.cost_stats.open)
    }

    pub fn graph<'a>(&'a self, store: &'a Store) -> Graph<'a> {
        let mut graph = Graph::new(store, &self.mover, &self.costs, &self.exits);
        graph.indexes = self.has_tables(store).then_some(self);
        graph
    }

    pub fn fill_tables(&mut self, store: &Store, budget: &mut Budget) {
        const BATCH: usize = 256;
        let (len, area) = (store.layout.len(), u64::from(self.mover.size.pow(2)));
        while self.costs.len() < len && !budget.is_spent() {
            let graph = Graph::new(store, &self.mover, &[], &[]);
            for index in self.costs.len()..len.min(self.costs.len() + BATCH) {
                let cell = Cell(index as u32);
                let cost = graph.derive_cost(cell);
                self.costs.push(cost);
                self.cost_stats.add(cost);
                if cost > 0.0 {
                    self.jump_stops.vote(cost);
                    flip(&mut self.jump_bits, store, cell);
                }
            }
            budget.spend(BATCH as u64 * (8 + 4 * area));
        }
        self.cost_stats.conclude();
        while self.exits.len() < len && !budget.is_spent() {
            let graph = Graph::new(store, &self.mover, &self.costs, &[]);
            let batch = self.exits.len()..len.min(self.exits.len() + BATCH);
            for index in batch {
                let exits = graph.derive_exits(Cell(index as u32));
                self.exits.push(exits);
                self.jump_stops.count_cost(0.0, self.costs[index]);
                self.jump_stops.count_exits(Exits::default(), exits);
            }
            budget.spend(BATCH as u64 * if store.has_edges() { 200 * area } else { 12 });
        }
        if self.has_tables(store) {
            let graph = Graph::new(store, &self.mover, &self.costs, &self.exits);
            self.jump_stops.work(&graph, self.cost_stats.open, budget);
        }
    }

    pub fn mend_regions(&mut self, store: &Store, budget: &mut Budget) {
        if self.has_tables(store) && !self.regions.is_ready() {
            let mut regions = std::mem::take(&mut self.regions);
            regions.work(&self.graph(store), budget);
            self.regions = regions;
        }
    }

    /// While the map churns, mending gets only `earned`, so that it never outweighs the searches.
    pub fn mend_landmarks(&mut self, store: &Store, budget: &mut Budget, earned: u64) {
        self.landmarks.count_round();
        if self.has_tables(store)
            && self.regions.is_ready()
            && !self.landmarks.is_settled(self.cost_stats.open)
        {
            let allowance = budget.left().min(if self.landmarks.is_churning() { earned } else { u64::MAX });
            let mut landmarks = std::mem::take(&mut self.landmarks);
            budget.lend(allowance, |budget| landmarks.work(&self.graph(store), &self.regions, budget));
            self.landmarks = landmarks;
        }
    }

    /// Catches up with edits that the store already holds.
    pub fn refresh(&mut self, store: &Store, edits: &[Pos]) {
        let size = self.mover.size as i32;
        // Each edit touches size² places of size² tiles. A rebuild at least keeps to the budget.
        if size > 1 && edits.len() as u64 * u64::from(self.mover.size.pow(4)) > MOST_REFRESHED {
            self.landmarks.reset();
            *self = Self {
                landmarks: std::mem::take(&mut self.landmarks),
                ..Self::new(store, self.mover.clone())
            };
            return;
        }
        let cells_near = |before: i32, after: i32| {
            edits.iter().filter_map(|&pos| Some((store.layout.level(pos.level)?, pos))).flat_map(
                move |(block, pos)| {
                    let point = block.lattice().point(pos);
                    block.cells_in(point - Point::splat(before), point + Point::splat(after))
                },
            )
        };
        self.eased.clear();
        let mut oddness_changed = Vec::new();
        let bare = Graph::new(store, &self.mover, &[], &[]);
        for cell in cells_near(size - 1, 0) {
            let Some(known) = self.costs.get_mut(cell.index()) else { continue };
            let new = bare.derive_cost(cell);
            let old = std::mem::replace(known, new);
            if new == old {
                continue;
            }
            self.cost_stats.add(new);
            self.cost_stats.remove(old);
            if cell.index() < self.exits.len() && self.jump_stops.count_cost(old, new) {
                oddness_changed.push(cell);
            }
            if (old == 0.0) != (new == 0.0) {
                flip(&mut self.jump_bits, store, cell);
                self.regions.touch(&store.layout, cell);
            }
            if old == 0.0 || new != 0.0 && new < old {
                self.eased.push(cell);
                self.landmarks.note_cheaper();
            } else {
                self.landmarks.note_dearer(self.cost_stats.open);
            }
        }
        self.cost_stats.conclude();
        let cheaper = self.eased.len();
        let graph = Graph::new(store, &self.mover, &self.costs, &[]);
        for cell in cells_near(size, 1) {
            let Some(known) = self.exits.get_mut(cell.index()) else { continue };
            let new = graph.derive_exits(cell);
            let old = std::mem::replace(known, new);
            if self.jump_stops.count_exits(old, new) {
                oddness_changed.push(cell);
            }
            if new.steps != old.steps || new.is_linked() || old.is_linked() {
                self.regions.touch(&store.layout, cell);
            }
            if new.steps.0 & !old.steps.0 != 0 || new.is_linked() {
                self.eased.push(cell);
            }
        }
        let graph = Graph::new(store, &self.mover, &self.costs, &self.exits);
        self.jump_stops.refresh(&graph, &oddness_changed, self.cost_stats.open);
        self.eased[..cheaper].iter().for_each(|&cell| self.landmarks.adopt(&graph, cell));
        self.eased.iter().for_each(|&cell| self.landmarks.check(&graph, cell));
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.costs)
            + size_of_val(&*self.exits)
            + self.jump_bits.iter().flatten().map(JumpBits::bytes).sum::<usize>()
            + self.jump_stops.bytes()
            + self.regions.bytes()
            + self.landmarks.bytes()
    }
}

fn flip(jump_bits: &mut [Option<JumpBits>], store: &Store, cell: Cell) {
    let block = store.layout.block(cell);
    if let Some(jump_bits) = &mut jump_bits[block.number] {
        jump_bits.flip(block.point(cell));
    }
}
