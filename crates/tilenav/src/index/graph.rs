use std::ops::Deref;

use super::{JumpBits, MoverIndex, Region};
use crate::Mover;
use crate::rules::{Exits, StepRules};
use crate::store::{Cell, LevelLayout, Store};

/// What a search runs on: a mover's step rules, with those of its indexes that are ready.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    rules: StepRules<'a>,
    /// The mover's indexes, if its tables are complete.
    pub indexes: Option<&'a MoverIndex>,
    /// For a mover with exceptions: the indexes that are true of it away from them.
    base: Option<&'a MoverIndex>,
}

/// What jumping needs to know of a level.
#[derive(Clone, Copy)]
pub(crate) struct JumpGround<'a> {
    pub open: &'a JumpBits,
    /// The tiles on which a jump must end, if there are any.
    pub stops: Option<&'a JumpBits>,
    /// Of every open tile that is no stop.
    pub tile_cost: f32,
}

impl<'a> Deref for Graph<'a> {
    type Target = StepRules<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.rules
    }
}

impl<'a> Graph<'a> {
    pub fn new(store: &'a Store, mover: &'a Mover, costs: &'a [f32], exits: &'a [Exits]) -> Self {
        Self { rules: StepRules::new(store, mover, costs, exits), indexes: None, base: None }
    }

    /// The graph as it would be with these sorted cells blocked.
    pub fn supposing(self, walls: &'a [Cell]) -> Self {
        Self { rules: self.rules.supposing(walls), indexes: None, base: None }
    }

    /// The graph of a mover that has the same rules, and exceptions to them.
    pub fn patched_for(self, mover: &'a Mover) -> Self {
        match self.indexes {
            Some(_) => Self { rules: self.rules.patched_for(mover), indexes: None, base: self.indexes },
            None => Self::new(self.store, mover, &[], &[]),
        }
    }

    /// `None` for a blocked cell, and for every cell while the regions are not ready.
    #[inline]
    pub fn region(&self, cell: Cell) -> Option<Region> {
        let base = || {
            self.base.filter(|_| self.mover.exceptions.as_ref().is_some_and(|own| own.change_only_costs()))
        };
        self.indexes.or_else(base)?.regions.of(self.layout(), cell)
    }

    /// The level's bits and the cost of every tile, where those say all about its steps.
    #[inline]
    pub fn plain_jump_bits(&self, block: &LevelLayout) -> Option<(&'a JumpBits, f32)> {
        let jump_bits = self.indexes?.jump_bits[block.number].as_ref().filter(|_| !self.store.has_edges())?;
        Some((jump_bits, self.uniform_cost()?))
    }

    /// `None` if the level cannot be scanned, or too many of the map's tiles are odd.
    #[inline]
    pub fn jump_ground(&self, block: &LevelLayout) -> Option<JumpGround<'a>> {
        let indexes = self.indexes?;
        let open = indexes.jump_bits[block.number].as_ref()?;
        let is_plain = !self.store.has_edges() && self.store.links.is_empty();
        if let Some(tile_cost) = self.uniform_cost().filter(|_| is_plain) {
            return Some(JumpGround { open, stops: None, tile_cost });
        }
        let stops = indexes.jump_stops.of_level(block.number)?;
        Some(JumpGround { open, stops, tile_cost: indexes.jump_stops.usual_cost() })
    }

    /// No tile costs this mover less.
    pub fn cheapest(&self) -> f32 {
        match self.indexes {
            Some(indexes) => indexes.cost_stats.cheapest(),
            None => self.mover.terrain_costs().fold(self.store.lowest_cost.unwrap_or(1.0), f32::min),
        }
    }

    /// The cost of every open tile, if they all cost the same.
    pub fn uniform_cost(&self) -> Option<f32> {
        self.indexes?.cost_stats.uniform
    }

    /// The work of reading one cell's surroundings, beyond what tables would take.
    pub fn surcharge(&self) -> u64 {
        match (self.indexes, self.base) {
            (Some(_), _) => 0,
            (None, Some(_)) => 60,
            (None, None) => 120 * u64::from(self.mover.size.pow(2)),
        }
    }
}
