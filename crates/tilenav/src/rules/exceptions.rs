//! How a mover's exceptions change the tiles near them.

use super::mover::Exceptions;
use crate::geometry::{Extent, RANGE_SLACK};
use crate::store::{Cell, LevelLayout, Overlay};
use crate::{Area, Effect, Pos};

impl Exceptions {
    pub(super) fn applied_to(&self, overlay: Overlay, level: LevelLayout, cell: Cell) -> Overlay {
        let pos = level.pos(cell);
        let overlay = self.without_ignored(overlay, pos);
        let is_shunned =
            |&(area, range): &(Area, f32)| area.range(level.shape, pos) * RANGE_SLACK < range.into();
        if self.shunned.iter().any(is_shunned) { overlay.plus(Effect::SeeThroughObstacle) } else { overlay }
    }

    pub(super) fn without_ignored(&self, overlay: Overlay, pos: Pos) -> Overlay {
        let ignored = self.ignored.iter().filter(|mark| mark.covers(pos));
        ignored.fold(overlay, |overlay, mark| overlay.minus(mark.effect))
    }

    /// Boxes that hold all the tiles of a level that they change.
    pub(super) fn extents(&self, level: LevelLayout) -> impl Iterator<Item = Extent> {
        let areas = self.ignored.iter().map(|mark| (mark.area, 0.0)).chain(self.shunned.iter().copied());
        areas.filter(move |(area, _)| area.anchor().level == level.shape.level()).flat_map(
            move |(area, range)| {
                let ((low, high), margin) = (area.bounds(), range.min(1e6) as i32);
                level.shape.images(level.shape.wrapped(area.anchor())).map(move |origin| {
                    Extent { level: level.shape.level(), low: origin + low, high: origin + high }
                        .grown(margin, margin)
                })
            },
        )
    }

    /// Whether they may change a tile in a box.
    pub(super) fn reach_into(&self, level: LevelLayout, extent: Extent) -> bool {
        self.extents(level).any(|own| own.meets(extent))
    }

    /// Whether every step that is legal without them is legal with them, and no other.
    pub(crate) fn change_only_costs(&self) -> bool {
        self.shunned.is_empty() && self.ignored.iter().all(|mark| matches!(mark.effect, Effect::ExtraCost(_)))
    }
}
