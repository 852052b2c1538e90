//! The straight stretch that a walker is on. Most frames need nothing else.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Pos, Run};

use crate::NavPos;
use crate::follow::{DUE, Frame, QueuedEvent};
use crate::id::NavId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// There is nothing to do until something changes.
    #[default]
    Resting,
    /// Something has changed in this frame, so the agent must find out where it is.
    Interrupted,
    /// It has to find that out in every frame.
    Locating,
    Cruising,
    /// It crosses a joined edge, and is shown on the near side for the first half.
    Wrapping,
}

/// In the space of the agent's parent.
#[derive(Component, Clone, Debug, Default)]
#[component(clone_behavior = Ignore)]
#[require(Aim)]
pub(crate) struct Stride {
    pub(super) phase: Phase,
    pub(super) target: Vec2,
    /// The way covered by one tile's worth of walking.
    pub(super) per_tile: Vec2,
    /// Tiles to the target, and tiles a second.
    pub(super) left: f32,
    pub(super) pace: f32,
}

/// What a walker's stride is heading for.
#[derive(Component, Clone, Debug, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Aim {
    /// The tile of its path.
    pub(super) tile: Option<Cursor>,
    /// The corner of a wall at which the stride ends, short of that tile.
    pub(super) corner: Option<Place>,
    pub(super) straight: Option<Straight>,
    /// The tile of the last [`TileEntered`](crate::TileEntered), or where it set out.
    pub(super) entered: Option<NavPos>,
    /// The tile to which it steps out of a wall, while it has no path to walk.
    pub(super) way_out: Option<Pos>,
}

/// The further steps of a straight leg, each just like the stride that the agent is on.
#[derive(Clone, Debug)]
pub(super) struct Straight {
    pub tiles: Run,
    pub end: Vec2,
    /// Of one step, in tiles.
    pub length: f32,
}

impl Aim {
    #[inline]
    pub(super) fn enter(&mut self, frame: &mut Frame, id: NavId, pos: NavPos) {
        if self.entered.replace(pos) != Some(pos) {
            frame.events.push(id, QueuedEvent::Entered(pos));
        }
    }
}

impl Stride {
    /// Measured back from the target, so that errors never add up.
    #[inline]
    pub(super) fn position(&self) -> Vec2 {
        self.target - self.per_tile * self.left
    }

    /// Walks past the tile ahead if the way goes straight on, and returns the next one.
    #[inline]
    pub(super) fn carry_on(&mut self, straight: &mut Straight, seconds: f32) -> Option<Cursor> {
        let left = (self.left - self.pace * seconds).min(0.0) + straight.length;
        if self.phase != Phase::Cruising || left <= DUE {
            return None;
        }
        let next = straight.tiles.next()?;
        self.target = straight.end - self.per_tile * (straight.length * straight.tiles.len() as f32);
        self.left = left;
        Some(next)
    }
}
