//! What the heights of tiles mean to a mover that climbs.

use super::StepRules;
use crate::Direction;
use crate::cost::{self, Cost};
use crate::geometry::Point;
use crate::store::{Cell, LevelLayout};

impl StepRules<'_> {
    #[inline]
    pub(super) fn climb_limits(&self) -> Option<[i32; 2]> {
        self.mover.climb().filter(|_| self.store.has_heights()).map(|limits| limits.map(i32::from))
    }

    /// Whether the tiles under and beside the mover differ by more than it can climb both ways.
    #[inline]
    pub(super) fn has_cliff_round(&self, level: LevelLayout, anchor: Point) -> bool {
        self.climb_limits().is_some_and(|[up, down]| {
            let cells =
                level.cells_in(anchor - Point::splat(1), anchor + Point::splat(self.mover.size as i32));
            let heights =
                cells.filter(|&cell| !self.store.is_plain_wall(cell)).map(|cell| self.store.height(cell));
            let (low, high) =
                heights.fold((i32::MAX, i32::MIN), |(low, high), own| (low.min(own), high.max(own)));
            high.saturating_sub(low) > up.min(down)
        })
    }

    /// Whether each tile of the footprint rises and drops within the limits on a step.
    pub fn may_climb(&self, level: LevelLayout, anchor: Point, direction: Direction) -> bool {
        self.climb_limits().is_none_or(|[up, down]| {
            let height = |point| level.cell_at(point).map_or(0, |cell| self.store.height(cell));
            let mut footprint = Point::span(anchor, anchor + Point::splat(self.mover.size as i32 - 1));
            footprint.all(|point| (-down..=up).contains(&(height(point + direction.delta()) - height(point))))
        })
    }

    /// A big unit stands as high as the highest tile under it.
    fn standing_height(&self, cell: Cell) -> i32 {
        if self.mover.size == 1 {
            return self.store.height(cell);
        }
        let (level, low) = (self.layout().level_of(cell), self.layout().point(cell));
        let footprint = level.cells_in(low, low + Point::splat(self.mover.size as i32 - 1));
        footprint.map(|cell| self.store.height(cell)).max().unwrap_or(0)
    }

    /// What the rise or the drop of a step adds to its cost.
    pub(super) fn climb_cost(&self, from: Cell, to: Cell) -> Cost {
        let costs @ [up, down] = self.mover.climb_costs();
        if costs == [0.0; 2] {
            return 0;
        }
        let rise = self.standing_height(to) - self.standing_height(from);
        let each = self.mover.fixed(if rise > 0 { up } else { down });
        each.saturating_mul(rise.unsigned_abs().into()).min(cost::OVERFLOW)
    }
}
