//! Everything that is derived from the grid for one mover. All of it only adds speed.

mod boards;
mod census;
mod graph;
mod landmarks;
mod regions;

pub(crate) use boards::{Boards, Lane};
use census::Census;
pub(crate) use graph::Ground;
pub(crate) use landmarks::{Bounds, Landmarks};
pub use regions::Region;
pub(crate) use regions::Regions;

use crate::geometry::Point;
use crate::rules::Exits;
use crate::store::{Cell, Grid};
use crate::{Budget, Mover, Pos};

/// The most tiles that are read to bring a big unit's tables up to date at once.
const MOST_REFRESHED: u64 = 1 << 22;

#[derive(Clone, Debug)]
pub(crate) struct View {
    pub mover: Mover,
    /// By cell, filled from the front in slices; `exits` starts when `costs` is full.
    costs: Vec<f32>,
    exits: Vec<Exits>,
    pub census: Census,
    /// By block.
    pub boards: Vec<Option<Boards>>,
    pub regions: Regions,
    pub landmarks: Landmarks,
    /// Kept between edits for its capacity.
    eased: Vec<Cell>,
}

impl View {
    pub fn new(grid: &Grid, mover: Mover) -> Self {
        Self {
            mover,
            costs: Vec::with_capacity(grid.layout.len()),
            exits: Vec::with_capacity(grid.layout.len()),
            census: Census::default(),
            boards: grid.layout.blocks.iter().map(Boards::new).collect(),
            regions: Regions::new(&grid.layout),
            landmarks: Landmarks::default(),
            eased: Vec::new(),
        }
    }

    pub fn has_tables(&self, grid: &Grid) -> bool {
        self.exits.len() == grid.layout.len()
    }

    pub fn is_settled(&self, grid: &Grid) -> bool {
        grid.layout.len() == 0
            || self.has_tables(grid) && self.regions.is_ready() && self.landmarks.is_settled(self.census.open)
    }

    pub fn ground<'a>(&'a self, grid: &'a Grid) -> Ground<'a> {
        let mut ground = Ground::new(grid, &self.mover, &self.costs, &self.exits);
        ground.view = self.has_tables(grid).then_some(self);
        ground
    }

    pub fn fill_tables(&mut self, grid: &Grid, budget: &mut Budget) {
        const BATCH: usize = 256;
        let (len, area) = (grid.layout.len(), u64::from(self.mover.size.pow(2)));
        while self.costs.len() < len && !budget.is_spent() {
            let ground = Ground::new(grid, &self.mover, &[], &[]);
            for index in self.costs.len()..len.min(self.costs.len() + BATCH) {
                let cell = Cell(index as u32);
                let cost = ground.derive_cost(cell);
                self.costs.push(cost);
                self.census.add(cost);
                if cost > 0.0 {
                    flip(&mut self.boards, grid, cell);
                }
            }
            budget.spend(BATCH as u64 * (8 + 4 * area));
        }
        self.census.conclude();
        while self.exits.len() < len && !budget.is_spent() {
            let ground = Ground::new(grid, &self.mover, &self.costs, &[]);
            let batch = self.exits.len()..len.min(self.exits.len() + BATCH);
            self.exits.extend(batch.map(|index| ground.derive_exits(Cell(index as u32))));
            budget.spend(BATCH as u64 * if grid.has_edges() { 200 * area } else { 12 });
        }
    }

    pub fn mend_regions(&mut self, grid: &Grid, budget: &mut Budget) {
        if self.has_tables(grid) && !self.regions.is_ready() {
            let mut regions = std::mem::take(&mut self.regions);
            regions.work(&self.ground(grid), budget);
            self.regions = regions;
        }
    }

    /// While the map churns, mending gets only `earned`, so that it never outweighs the searches.
    pub fn mend_landmarks(&mut self, grid: &Grid, budget: &mut Budget, earned: u64) {
        self.landmarks.count_round();
        if self.has_tables(grid) && self.regions.is_ready() && !self.landmarks.is_settled(self.census.open) {
            let allowance = budget.left().min(if self.landmarks.is_churning() { earned } else { u64::MAX });
            let mut landmarks = std::mem::take(&mut self.landmarks);
            budget.lend(allowance, |budget| landmarks.work(&self.ground(grid), &self.regions, budget));
            self.landmarks = landmarks;
        }
    }

    /// Catches up with edits that the grid already holds.
    pub fn refresh(&mut self, grid: &Grid, edits: &[Pos]) {
        let size = self.mover.size as i32;
        // Each edit touches size² places of size² tiles. A rebuild at least keeps to the budget.
        if size > 1 && edits.len() as u64 * u64::from(self.mover.size.pow(4)) > MOST_REFRESHED {
            self.landmarks.reset();
            *self = Self {
                landmarks: std::mem::take(&mut self.landmarks),
                ..Self::new(grid, self.mover.clone())
            };
            return;
        }
        let cells_near = |before: i32, after: i32| {
            edits.iter().filter_map(|&pos| Some((grid.layout.level(pos.level)?, pos))).flat_map(
                move |(block, pos)| {
                    let point = block.lattice().point(pos);
                    block.cells_in(point - Point::splat(before), point + Point::splat(after))
                },
            )
        };
        self.eased.clear();
        let bare = Ground::new(grid, &self.mover, &[], &[]);
        for cell in cells_near(size - 1, 0) {
            let Some(known) = self.costs.get_mut(cell.index()) else { continue };
            let new = bare.derive_cost(cell);
            let old = std::mem::replace(known, new);
            if new == old {
                continue;
            }
            self.census.add(new);
            self.census.remove(old);
            if (old == 0.0) != (new == 0.0) {
                flip(&mut self.boards, grid, cell);
                self.regions.touch(&grid.layout, cell);
            }
            if old == 0.0 || new != 0.0 && new < old {
                self.eased.push(cell);
                self.landmarks.note_cheaper();
            } else {
                self.landmarks.note_dearer(self.census.open);
            }
        }
        self.census.conclude();
        let cheaper = self.eased.len();
        let ground = Ground::new(grid, &self.mover, &self.costs, &[]);
        for cell in cells_near(size, 1) {
            let Some(known) = self.exits.get_mut(cell.index()) else { continue };
            let new = ground.derive_exits(cell);
            let old = std::mem::replace(known, new);
            if new.steps != old.steps || new.is_linked() || old.is_linked() {
                self.regions.touch(&grid.layout, cell);
            }
            if new.steps.0 & !old.steps.0 != 0 || new.is_linked() {
                self.eased.push(cell);
            }
        }
        let ground = Ground::new(grid, &self.mover, &self.costs, &self.exits);
        self.eased[..cheaper].iter().for_each(|&cell| self.landmarks.adopt(&ground, cell));
        self.eased.iter().for_each(|&cell| self.landmarks.check(&ground, cell));
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.costs)
            + size_of_val(&*self.exits)
            + self.boards.iter().flatten().map(Boards::bytes).sum::<usize>()
            + self.regions.bytes()
            + self.landmarks.bytes()
    }
}

fn flip(boards: &mut [Option<Boards>], grid: &Grid, cell: Cell) {
    let block = grid.layout.block(cell);
    if let Some(boards) = &mut boards[block.number] {
        boards.flip(block.point(cell));
    }
}
