use std::ops::Deref;

use super::{Boards, Region, View};
use crate::Mover;
use crate::rules::{Exits, StepRules};
use crate::store::{Block, Cell, Grid};

/// What a search runs on: a mover's step rules, with those of its indexes that are ready.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    rules: StepRules<'a>,
    /// The mover's indexes, if its tables are complete.
    pub view: Option<&'a View>,
    /// For a mover with exceptions: the indexes that are true of it away from them.
    base: Option<&'a View>,
}

impl<'a> Deref for Ground<'a> {
    type Target = StepRules<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.rules
    }
}

impl<'a> Ground<'a> {
    pub fn new(grid: &'a Grid, mover: &'a Mover, costs: &'a [f32], exits: &'a [Exits]) -> Self {
        Self { rules: StepRules::new(grid, mover, costs, exits), view: None, base: None }
    }

    /// The graph as it would be with these sorted cells blocked.
    pub fn supposing(self, walls: &'a [Cell]) -> Self {
        Self { rules: self.rules.supposing(walls), view: None, base: None }
    }

    /// The graph of a mover that has the same rules, and exceptions to them.
    pub fn patched_for(self, mover: &'a Mover) -> Self {
        match self.view {
            Some(_) => Self { rules: self.rules.patched_for(mover), view: None, base: self.view },
            None => Self::new(self.grid, mover, &[], &[]),
        }
    }

    /// `None` for a blocked cell, and for every cell while the regions are not ready.
    #[inline]
    pub fn region(&self, cell: Cell) -> Option<Region> {
        let base = || {
            self.base.filter(|_| self.mover.exceptions.as_ref().is_some_and(|own| own.change_only_costs()))
        };
        self.view.or_else(base)?.regions.of(self.layout(), cell)
    }

    /// The level's bits and the cost of every tile, where those say all about its steps.
    #[inline]
    pub fn plain_boards(&self, block: &Block) -> Option<(&'a Boards, f32)> {
        let boards = self.view?.boards[block.number].as_ref().filter(|_| !self.grid.has_edges())?;
        Some((boards, self.uniform_cost()?))
    }

    /// No tile costs this mover less.
    pub fn cheapest(&self) -> f32 {
        match self.view {
            Some(view) => view.census.cheapest(),
            None => self.mover.terrain_costs().fold(self.grid.lowest_cost.unwrap_or(1.0), f32::min),
        }
    }

    /// The cost of every open tile, if they all cost the same.
    pub fn uniform_cost(&self) -> Option<f32> {
        self.view?.census.uniform
    }

    /// The work of reading one cell's surroundings, beyond what tables would take.
    pub fn surcharge(&self) -> u64 {
        match (self.view, self.base) {
            (Some(_), _) => 0,
            (None, Some(_)) => 60,
            (None, None) => 120 * u64::from(self.mover.size.pow(2)),
        }
    }
}
