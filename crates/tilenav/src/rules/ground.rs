//! What the tiles themselves cost a mover, without what stands on them or what its cost layers add.

use super::StepRules;
use crate::geometry::{Directions, Point};
use crate::store::{Around, Cell};
use crate::{Direction, Tile};

impl StepRules<'_> {
    #[inline]
    pub(super) fn bare_cost(&self, cell: Cell) -> Option<f32> {
        if self.store.is_stacked(cell) {
            self.mover.cost_of_layers(self.store.tile(cell).layers())
        } else {
            let (cost, terrain) = self.store.surface(cell);
            self.mover.cost_of(cost, terrain)
        }
    }

    /// The most that any tile under the mover's body comes to.
    pub(super) fn most_under(&self, anchor: Cell, price: impl Fn(Cell) -> Option<f32>) -> Option<f32> {
        if self.body() == Point::splat(1) || anchor.is_outside() {
            return price(anchor);
        }
        let level = self.layout().level_of(anchor);
        let low = level.point(anchor);
        level.cells_in(low, low + self.body() - Point::splat(1)).filter_map(price).reduce(f32::max)
    }

    /// How many times longer a step onto the cell takes a mover that costs slow.
    pub fn slowdown(&self, anchor: Cell) -> f32 {
        self.most_under(anchor, |cell| self.bare_cost(cell)).unwrap_or(1.0)
    }

    /// What the mover pays to get through a tile or an obstacle that blocks others.
    pub(super) fn wall_price(&self, cell: Cell) -> Option<f32> {
        let obstacles = self.overlay(cell).terrains().filter_map(|terrain| self.mover.cost_of(None, terrain));
        obstacles.chain(self.bare_wall_price(cell)).reduce(f32::max)
    }

    fn bare_wall_price(&self, cell: Cell) -> Option<f32> {
        if self.store.is_stacked(cell) {
            let walls = self.store.tile(cell).layers().filter(|layer| layer.cost.is_none());
            walls.filter_map(|Tile { terrain, .. }| self.mover.cost_of(None, terrain)).reduce(f32::max)
        } else {
            let (cost, terrain) = self.store.surface(cell);
            if cost.is_none() { self.mover.cost_of(None, terrain) } else { None }
        }
    }

    /// For a mover that can pay its way through walls: by direction, the walls whose price a step would skip by cutting their
    /// corners. `None` if no wall round the cell can bar a step between two others.
    pub(super) fn unpaid_corners(
        &self,
        cell: Cell,
        around: &Around,
        open: Directions,
    ) -> Option<[Directions; 8]> {
        if self.mover.terrains().is_empty() || !self.mover.minds_corners() {
            return None;
        }
        let is_ordinary = |cell| !self.store.is_odd(cell);
        if self.mover.size == 1 && is_ordinary(cell) && { open }.all(|side| is_ordinary(around.cell(side))) {
            return None;
        }
        let wall = |cell| self.most_under(cell, |tile| self.wall_price(tile));
        let walls = Direction::ALL.map(|side| open.has(side).then(|| wall(around.cell(side))).flatten());
        let own_wall = wall(cell);
        let dearest = walls.into_iter().chain([own_wall]).flatten().reduce(f32::max)?;
        let floor = |side: Direction| {
            (open.has(side) && walls[side as usize].is_none()).then(|| self.slowdown(around.cell(side)))
        };
        let own = own_wall.is_none().then(|| self.slowdown(cell));
        let cheapest = Directions::ALL.filter_map(floor).chain(own).reduce(f32::min)?;
        let skipped = |way: Direction| {
            let paid = own.zip(floor(way)).map_or(f32::INFINITY, |(a, b)| a.min(b));
            open.keep(|side| walls[side as usize].is_some_and(|price| price > paid))
        };
        (dearest > cheapest).then(|| Direction::ALL.map(skipped))
    }
}

/// The costliest ground onto which an agent swerves from ground of some cost. It grows less choosy with every step's time
/// for which it has been held up.
pub(crate) fn tolerable_cost(own: f32, steps_held_up: f32) -> f32 {
    (3.0 * own).max(own + 2.0) * (1.0 + 0.5 * steps_held_up)
}
