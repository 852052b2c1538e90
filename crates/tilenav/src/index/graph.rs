use std::ops::Deref;

use super::{JumpBits, Landmarks, MoverIndex, Region, Regions};
use crate::rules::{CheckedHook, StepRules};
use crate::store::{Cell, LevelLayout};
use crate::{Feature, Mover};

/// What a search runs on: a mover's step rules, with those of its indexes that are ready.
#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    rules: StepRules<'a>,
    /// The mover's indexes, if they have caught up with all edits.
    pub indexes: Option<&'a MoverIndex>,
    /// Its own, or those that it borrows.
    pub landmarks: Option<&'a Landmarks>,
    /// For a mover with exceptions or cost layers: the indexes that would be true of it without them.
    base: Option<&'a MoverIndex>,
    /// Where the mover stands, and so may stay.
    home: Cell,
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
        Self { rules, indexes: None, landmarks: None, base: None, home: Cell::OUTSIDE }
    }

    #[inline]
    pub(super) fn indexed(rules: StepRules<'a>, indexes: &'a MoverIndex) -> Self {
        Self {
            rules,
            indexes: Some(indexes),
            landmarks: indexes.landmarks.as_ref(),
            base: None,
            home: Cell::OUTSIDE,
        }
    }

    /// With the landmarks of a mover that is no costlier anywhere.
    #[inline]
    pub fn borrowing_from(self, lender: &'a MoverIndex) -> Self {
        let are_current = self.indexes.is_some() && lender.is_current();
        Self { landmarks: lender.landmarks.as_ref().filter(|_| are_current), ..self }
    }

    /// The graph as it would be with these sorted cells blocked. The landmarks stay true.
    pub fn supposing(self, walls: &'a [Cell]) -> Self {
        Self { landmarks: self.landmarks, ..Self::bare(self.rules.supposing(walls)) }
    }

    /// The graph of a mover that shares these indexes, and has exceptions or options of its own.
    pub fn adapted_to(mut self, mover: &'a Mover) -> Self {
        if !mover.has_exceptions() && !mover.pays_layers() {
            self.rules.mover = mover;
            return self;
        }
        // Layers and shunned tiles only raise costs, so the landmarks stay true.
        let landmarks =
            self.landmarks.filter(|_| mover.exceptions.as_ref().is_none_or(|own| own.ignored.is_empty()));
        Self { base: self.indexes, landmarks, ..Self::bare(self.rules.patched_for(mover)) }
    }

    #[inline]
    pub fn hooked(self, hook: Option<&'a CheckedHook<'a>>) -> Self {
        Self { rules: self.rules.hooked(hook), ..self }
    }

    #[inline]
    pub fn standing_on(self, home: Cell) -> Self {
        Self { home, ..self }
    }

    /// Whether a path may end on an open cell.
    #[inline]
    pub fn may_end_on(&self, cell: Cell) -> bool {
        !self.is_pass_only(cell) || cell == self.home
    }

    #[inline]
    fn regions(&self) -> Option<&'a Regions> {
        let has_base_steps = |_: &_| {
            self.mover.exceptions.as_ref().is_none_or(|own| own.change_only_costs())
                && !self.has_blocking_layers
        };
        let regions = &self.indexes.or_else(|| self.base.filter(has_base_steps))?.regions;
        (regions.is_ready() && !self.mover.has(Feature::MoveEndingTiles)).then_some(regions)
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
        // A platformer's indexes know only the tiles on which it stands.
        match self.indexes.filter(|_| !self.is_platformer()) {
            Some(indexes) => indexes.cost_stats.cheapest,
            None => self.mover.terrain_costs().fold(self.store.lowest_cost.unwrap_or(1.0), f32::min),
        }
    }

    /// About what most tiles cost it.
    pub fn usual_cost(&self) -> f32 {
        self.indexes.or(self.base).map_or_else(|| self.cheapest(), |indexes| indexes.cost_stats.usual)
    }

    /// The cost of every open tile, if they all cost the same.
    #[inline]
    pub fn uniform_cost(&self) -> Option<f32> {
        self.indexes?.cost_stats.uniform
    }

    /// The work of reading one cell's surroundings, beyond what tables would take.
    #[inline]
    pub fn surcharge(&self) -> u64 {
        if self.indexes.is_some() && !self.mover.has_options() { 0 } else { self.surcharge_in_general() }
    }

    #[inline(never)]
    fn surcharge_in_general(&self) -> u64 {
        if let Some(jump) = self.mover.jump() {
            let tiles =
                u64::from(jump.up() + 1) * jump.span() as u64 * (self.body().x * self.body().y) as u64;
            return if self.indexes.is_some() { 60 } else { 300 + 150 * tiles };
        }
        match (self.indexes, self.base) {
            (Some(_), _) => 0,
            (None, Some(_)) if self.has_blocking_layers => 200 * u64::from(self.mover.size.pow(2)),
            (None, Some(_)) if self.mover.pays_layers() => 70 * u64::from(self.mover.size.pow(2)),
            (None, Some(_)) => 60,
            (None, None) => 75 * u64::from(self.mover.size.pow(2)),
        }
    }
}
