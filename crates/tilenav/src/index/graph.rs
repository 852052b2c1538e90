use std::ops::Deref;

use super::{JumpBits, Landmarks, MoverIndex, Region, Regions};
use crate::Mover;
use crate::rules::StepRules;
use crate::store::{Cell, LevelLayout};

/// What a search runs on: a mover's step rules, with those of its indexes that are ready.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    rules: StepRules<'a>,
    /// The mover's indexes, if they have caught up with all edits.
    pub indexes: Option<&'a MoverIndex>,
    /// Its own, or those that it borrows.
    pub landmarks: Option<&'a Landmarks>,
    /// For a mover with exceptions: the indexes that are true of it away from them.
    base: Option<&'a MoverIndex>,
}

impl<'a> Deref for Graph<'a> {
    type Target = StepRules<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.rules
    }
}

impl<'a> Graph<'a> {
    #[inline]
    pub fn bare(rules: StepRules<'a>) -> Self {
        Self { rules, indexes: None, landmarks: None, base: None }
    }

    #[inline]
    pub(super) fn indexed(rules: StepRules<'a>, indexes: &'a MoverIndex) -> Self {
        Self { rules, indexes: Some(indexes), landmarks: indexes.landmarks.as_ref(), base: None }
    }

    /// With the landmarks of a mover that is no dearer anywhere.
    #[inline]
    pub fn borrowing_from(self, lender: &'a MoverIndex) -> Self {
        let are_current = self.indexes.is_some() && lender.is_current();
        Self { landmarks: lender.landmarks.as_ref().filter(|_| are_current), ..self }
    }

    /// The graph as it would be with these sorted cells blocked.
    pub fn supposing(self, walls: &'a [Cell]) -> Self {
        Self::bare(self.rules.supposing(walls))
    }

    /// The graph of a mover that has the same rules, and exceptions to them.
    pub fn patched_for(self, mover: &'a Mover) -> Self {
        Self { base: self.indexes, ..Self::bare(self.rules.patched_for(mover)) }
    }

    #[inline]
    fn regions(&self) -> Option<&'a Regions> {
        let base = || {
            self.base.filter(|_| self.mover.exceptions.as_ref().is_some_and(|own| own.change_only_costs()))
        };
        Some(&self.indexes.or_else(base)?.regions).filter(|regions| regions.is_ready())
    }

    /// `None` for a blocked cell, and for every cell while the regions are not ready.
    #[inline]
    pub fn region(&self, cell: Cell) -> Option<Region> {
        self.regions().filter(|_| self.is_open(cell))?.of(cell)
    }

    /// Whether a way leads from one open cell to another; `None` while the regions are not ready.
    pub fn leads(&self, from: Cell, to: Cell) -> Option<bool> {
        self.regions()?.leads(from, to)
    }

    /// `None` for a level that cannot be scanned.
    #[inline]
    pub fn jump_bits(&self, level: LevelLayout) -> Option<&'a JumpBits> {
        self.indexes.filter(|_| !level.wraps()).map(|indexes| &indexes.jump_bits)
    }

    /// No tile costs this mover less.
    pub fn cheapest(&self) -> f32 {
        match self.indexes {
            Some(indexes) => indexes.cost_stats.cheapest,
            None => self.mover.terrain_costs().fold(self.store.lowest_cost.unwrap_or(1.0), f32::min),
        }
    }

    /// The cost of every open tile, if they all cost the same.
    #[inline]
    pub fn uniform_cost(&self) -> Option<f32> {
        self.indexes?.cost_stats.uniform
    }

    /// The work of reading one cell's surroundings, beyond what tables would take.
    pub fn surcharge(&self) -> u64 {
        match (self.indexes, self.base) {
            (Some(_), _) => 0,
            (None, Some(_)) => 60,
            (None, None) => 75 * u64::from(self.mover.size.pow(2)),
        }
    }
}
