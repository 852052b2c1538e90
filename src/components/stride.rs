//! The straight stretch that an agent is on. Most frames need nothing else.

use std::hint::select_unpredictable;

use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::{Cursor, Run};

use crate::NavPlane;

/// In tiles. Absorbs rounding, so that an agent that is due at a tile at the end of a frame is there.
pub(crate) const DUE: f32 = 1e-4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    /// Something has changed, so the agent must find out where it is.
    #[default]
    Interrupted,
    Cruising,
    /// It crosses a joined edge, and is shown on the near side for the first half.
    Wrapping,
    /// There is nothing to do until something changes.
    Resting,
    /// A platformer rests, for as long as it has a floor.
    Standing,
}

/// In the space of the agent's parent.
#[derive(Component, Debug, Default)]
pub(crate) struct Stride {
    pub(crate) phase: Phase,
    pub(crate) target: Vec2,
    /// The way covered by one tile's worth of walking.
    pub(crate) per_tile: Vec2,
    /// Tiles to the target, and tiles a second.
    pub(crate) left: f32,
    pub(crate) pace: f32,
}

/// The further steps of a straight leg, each just like the stride that the agent is on.
#[derive(Debug)]
pub(crate) struct Straight {
    pub tiles: Run,
    pub end: Vec2,
    /// Of one step, in tiles.
    pub length: f32,
}

impl Stride {
    pub fn interrupt(&mut self) {
        self.phase = Phase::Interrupted;
    }

    /// Measured back from the target, so that errors never add up.
    #[inline]
    pub(crate) fn position(&self) -> Vec2 {
        self.target - self.per_tile * self.left
    }

    /// Walks on if that is all there is to do, and tells whether it was.
    #[inline]
    #[expect(clippy::needless_bitwise_bool, reason = "a branch here is often guessed wrong")]
    pub(crate) fn cruise(&mut self, plane: NavPlane, transform: &mut Transform, seconds: f32) -> bool {
        let (advance, shown) = (self.pace * seconds, plane.project(transform.translation));
        let is_plain = (self.phase == Phase::Cruising)
            & (self.left > advance + DUE)
            & shown.cmpeq(self.position()).all();
        self.left = select_unpredictable(is_plain, self.left - advance, self.left);
        plane.put(&mut transform.translation, select_unpredictable(is_plain, self.position(), shown));
        is_plain
    }

    /// Walks past the tile ahead if the way goes straight on, and returns the next one.
    #[inline]
    pub(crate) fn carry_on(
        &mut self,
        straight: &mut Straight,
        plane: NavPlane,
        transform: &mut Transform,
        seconds: f32,
    ) -> Option<Cursor> {
        let left = (self.left - self.pace * seconds).min(0.0) + straight.length;
        if self.phase != Phase::Cruising
            || left <= DUE
            || plane.project(transform.translation) != self.position()
        {
            return None;
        }
        let aim = straight.tiles.next()?;
        self.target = straight.end - self.per_tile * (straight.length * straight.tiles.len() as f32);
        self.left = left;
        plane.put(&mut transform.translation, self.position());
        Some(aim)
    }
}

pub(crate) fn interrupt(world: &mut DeferredWorld, entity: Entity) {
    if let Some(mut stride) = world.get_mut::<Stride>(entity) {
        stride.interrupt();
    }
}
