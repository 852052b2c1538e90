//! What depends on more than the tile entered: where a move may end, and what a step costs on top.
//!
//! All of it only raises costs or takes ways away, so every estimate stays true.

use super::{Arrival, StepRules};
use crate::cost::{self, Cost};
use crate::geometry::Point;
use crate::store::Cell;
use crate::{Direction, Feature, Lattice, LayerRule, PathError, Pos};

/// What to add to the cost of going from one tile straight to another: 0 or more, or `None` to forbid it.
///
/// It must give the same answer whenever it is asked during one query.
pub type StepHook<'a> = &'a dyn Fn(Pos, Pos) -> Option<f32>;

/// A hook that remembers the first illegal cost that it gave.
pub(crate) struct CheckedHook<'a> {
    hook: StepHook<'a>,
    illegal: std::cell::Cell<Option<f32>>,
}

impl<'a> CheckedHook<'a> {
    pub fn new(hook: StepHook<'a>) -> Self {
        Self { hook, illegal: None.into() }
    }

    #[inline]
    fn cost(&self, from: Pos, to: Pos) -> Option<f32> {
        let cost = (self.hook)(from, to).filter(|&cost| cost != f32::INFINITY)?;
        if !cost::may_be_added(cost) {
            self.illegal.set(self.illegal.get().or(Some(cost)));
        }
        self.illegal.get().is_none().then_some(cost)
    }

    pub fn check(&self) -> Result<(), PathError> {
        self.illegal.get().map_or(Ok(()), |cost| Err(PathError::InvalidAddedCost(cost)))
    }
}

impl<'a> StepRules<'a> {
    pub fn hooked(mut self, hook: Option<&'a CheckedHook<'a>>) -> Self {
        self.hook = hook;
        self
    }

    pub fn has_hook(&self) -> bool {
        self.hook.is_some()
    }

    /// Whether a way on from a tile can cost more than the tile entered says, or be barred. Turns are not counted.
    #[inline]
    pub fn has_tolls(&self) -> bool {
        self.has_hook() || self.mover.has(Feature::ClimbCosts) || self.mover.has(Feature::MoveEndingTiles)
    }

    /// Whether the same steps in another order can cost more or less, so that none may be skipped or swapped.
    #[inline]
    pub fn needs_every_step(&self) -> bool {
        self.has_tolls() || self.mover.has(Feature::TurnCost) || self.is_platformer()
    }

    /// What a step or a link costs on top; `None` if the hook forbids it.
    #[inline]
    pub fn toll(&self, from: Cell, to: Cell, arrival: Arrival) -> Option<Cost> {
        if !self.has_tolls() {
            return Some(0);
        }
        let climb =
            if arrival == Arrival::Link || !self.mover.has_options() { 0 } else { self.climb_cost(from, to) };
        Some((climb + self.mover.fixed(self.hook_cost(from, to)?)).min(cost::OVERFLOW))
    }

    /// Whether a step costs nothing on top, and the move can go on after it.
    pub fn is_toll_free(&self, from: Cell, to: Cell, direction: Direction) -> bool {
        self.toll(from, to, Arrival::Step(direction)) == Some(0) && !self.ends_move(to)
    }

    #[inline]
    pub fn hook_cost(&self, from: Cell, to: Cell) -> Option<f32> {
        self.hook.map_or(Some(0.0), |hook| hook.cost(self.layout().pos(from), self.layout().pos(to)))
    }

    /// Checks that a facing exists on a tile's level.
    pub fn check_facing(&self, pos: Pos, facing: Option<Direction>) -> Result<(), PathError> {
        let is_missing = |&way: &Direction| {
            self.layout().level(pos.level).is_some_and(|level| !level.lattice().directions().has(way))
        };
        facing.filter(is_missing).map_or(Ok(()), |way| Err(PathError::InvalidFacing(way)))
    }

    /// What turning from one heading to another costs. It is free if either is not known.
    pub fn turn_cost(&self, lattice: Lattice, from: Option<Direction>, to: Option<Direction>) -> Cost {
        let turns = from.zip(to).map_or(0, |(from, to)| lattice.turns(from, to));
        self.mover.fixed(self.mover.turn_cost()) * Cost::from(turns)
    }

    /// Whether a way that enters the cell can go no further.
    #[inline]
    pub fn ends_move(&self, cell: Cell) -> bool {
        self.mover.has_options() && self.is_marked(cell, LayerRule::EndsMove)
    }

    /// Whether a way that enters the cell has to go on.
    #[inline]
    pub fn is_pass_only(&self, cell: Cell) -> bool {
        self.mover.has_options() && self.is_marked(cell, LayerRule::PassOnly)
    }

    /// Whether a layer with this rule has a value on any tile of the footprint.
    fn is_marked(&self, cell: Cell, rule: LayerRule) -> bool {
        self.mover.layers_with(rule).any(|layer| {
            let (level, low) = (self.layout().level_of(cell), self.layout().point(cell));
            let mut footprint = level.tiles_in(low, low + Point::splat(self.mover.size as i32 - 1));
            footprint.any(|pos| self.store.cost_layers.get(layer, pos) != 0.0)
        })
    }
}
