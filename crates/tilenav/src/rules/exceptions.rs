//! How a mover's exceptions change the tiles near them.

use super::mover::Exceptions;
use crate::geometry::{Point, RANGE_SLACK};
use crate::store::{Cell, LevelLayout, Overlay};
use crate::{Area, Effect, Pos};

impl Exceptions {
    pub(super) fn applied_to(&self, overlay: Overlay, level: LevelLayout, cell: Cell) -> Overlay {
        let pos = level.pos(cell);
        let overlay = self.without_ignored(overlay, pos);
        let is_shunned =
            |(area, range): (Area, f32)| area.range(level.shape, pos) * RANGE_SLACK < range.into();
        if self.shunned.is_some_and(is_shunned) {
            overlay.plus(Effect::SeeThroughObstacle.into())
        } else {
            overlay
        }
    }

    pub(super) fn without_ignored(&self, overlay: Overlay, pos: Pos) -> Overlay {
        let ignored = self.ignored.iter().filter(|mark| mark.covers(pos));
        ignored.fold(overlay, |overlay, mark| overlay.minus(mark.effect.into()))
    }

    /// Whether they may change the cost or the steps of a cell, for a mover of this size.
    pub(super) fn are_near(&self, level: LevelLayout, cell: Cell, size: i32) -> bool {
        let (level, pos) = (level.shape, level.pos(cell));
        let mut areas = self.ignored.iter().map(|mark| (mark.area, 0.0)).chain(self.shunned);
        areas.any(|(area, range)| {
            let (origin, (low, high)) = (area.origin(level), area.bounds());
            let margin = Point::splat(size + 1 + range.min(1e6) as i32);
            let (low, high) = (origin + low - margin, origin + high + margin);
            area.anchor().level == pos.level && level.images(pos).any(|at| at.max(low).min(high) == at)
        })
    }

    /// Whether every step that is legal without them is legal with them, and no other.
    pub(crate) fn change_only_costs(&self) -> bool {
        self.shunned.is_none() && self.ignored.iter().all(|mark| matches!(mark.effect, Effect::ExtraCost(_)))
    }
}
