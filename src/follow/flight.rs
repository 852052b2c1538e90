//! Plays a platformer's jumps and falls.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Flight, Revision};

use super::{Crossing, DUE, FollowerItem, Frame, Means, Shift};
use crate::{MotionState, NavPlane, NavPos};

/// In tiles. A physics body that is further from its arc has been knocked off it.
const STRAYING: f32 = 1.5;

/// The arc that a platformer is on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Airborne {
    flight: Flight,
    /// The map on which it was last known to be clear.
    revision: Revision,
    /// Where on it the agent was put or sent last, in the space of its parent.
    shown: Vec2,
    /// How far from the middle of its tile it took off, in tiles.
    off_centre: Vec2,
}

impl FollowerItem<'_, '_> {
    pub(super) fn is_flying(&self) -> bool {
        matches!(self.body.crossing, Some(Crossing { means: Means::Flight(_), .. })) && self.speed().is_some()
    }

    /// Whether it falls when there is no floor under it. It does not if the game moves it in the air.
    pub(super) fn obeys_gravity(&self, frame: &Frame) -> bool {
        self.body.mover.jump().is_some()
            && frame.grid.plane() == NavPlane::XY
            && self.follow.as_ref().is_some_and(|follow| !follow.velocity_only && !follow.waits_at_jumps)
            && self.follow.as_ref().is_some_and(|follow| follow.crossing.is_none())
            && self.speed().is_some()
            && matches!(self.state(), MotionState::Idle | MotionState::Arrived | MotionState::Waiting)
    }

    /// Lets a platformer that is not walking fall straight down if it is in the air, and tells whether it is.
    pub(super) fn begin_fall(&mut self, frame: &Frame) -> bool {
        let Some(from) = self.obeys_gravity(frame).then(|| self.footing(frame.grid)).flatten() else {
            return false;
        };
        let landing = frame.grid.map.landing(&self.body.mover.0, from.pos);
        self.pose.has_floor = landing.is_none();
        let Some(to) = landing else { return false };
        self.set_crossing(Some(Crossing::new(from.pos, to, Means::Flight(0.0))));
        true
    }

    /// Goes on along the arc. It takes as long as the straight line between its ends would take to walk.
    pub(super) fn fly(&mut self, frame: &mut Frame, crossing: Crossing, share: f32) -> Option<Shift> {
        let (grid, Crossing { from, to, .. }, speed) = (frame.grid, crossing, self.speed()?);
        let arc = if (0.0..1.0).contains(&share) { self.arc(frame, crossing, share) } else { None };
        let Some((mut airborne, placement)) = arc.zip(grid.placement(from.level)) else {
            self.set_crossing(None);
            // A physics body has been sent the whole way.
            if share != 1.0 {
                self.lose_way(frame);
            }
            return Some(Shift::Landed);
        };
        let factor = self.is_slowed_by_cost().then(|| grid.cost(&self.body.mover, to)).flatten();
        let length = IVec2::new(to.x - from.x, to.y - from.y).as_vec2().length();
        let (duration, seconds) = (length * factor.unwrap_or(1.0) / speed, self.body.seconds);
        let is_due = (share + seconds / duration) * length >= length - DUE;
        let later = if is_due { 1.0 } else { share + seconds / duration };
        let offset =
            Vec2::from(airborne.flight.offset_at(later)) + airborne.off_centre * (1.0 - later * later);
        let world = self.world_at(placement, Place { pos: from.core(), offset: offset.into() });
        self.motion.progress.stride = (1.0 - later) * length;
        if seconds > 0.0 {
            self.set_velocity((world - self.pose.to_world(self.pose.local(&self.transform))) / seconds);
        }
        if is_due && !self.is_physics() {
            self.body.seconds = (seconds - (1.0 - share) * duration).max(0.0);
            self.set_crossing(None);
            self.jump(grid, to.core());
            return Some(Shift::Landed);
        }
        airborne.shown = self.pose.to_local(world);
        airborne.revision = grid.map.revision();
        if !self.is_physics() {
            self.show_local(airborne.shown);
        }
        self.set_crossing(Some(Crossing { means: Means::Flight(later), ..crossing }));
        self.body.airborne = Some(Box::new(airborne));
        None
    }

    /// The arc, unless an edit has cut the rest of it or something has moved the agent off it.
    fn arc(&self, frame: &Frame, Crossing { from, to, .. }: Crossing, share: f32) -> Option<Airborne> {
        let (grid, local) = (frame.grid, self.pose.local(&self.transform));
        let Some(known) = self.body.airborne.as_deref() else {
            // The arc of a path starts in the middle of a tile.
            let is_taking_off =
                |place: &Place| share == 0.0 && NavPos::of(place.pos) == from && !self.is_physics();
            let off_centre =
                self.place(grid).filter(is_taking_off).map_or(Vec2::ZERO, |place| place.offset.into());
            let flight = grid.flight(&self.body.mover, from, to)?;
            return Some(Airborne { flight, revision: grid.map.revision(), shown: local, off_centre });
        };
        let tile = grid.placement(from.level)?.vector(Vec2::X).length();
        let slack = if self.is_physics() { STRAYING * tile } else { 0.0 };
        let is_on_it = self.pose.to_world(local).distance(self.pose.to_world(known.shown)) <= slack
            && *self.level == from.level;
        let is_clear = || {
            known.revision == grid.map.revision()
                || grid.map.can_finish(&self.body.mover.0, &known.flight, share)
        };
        (is_on_it && is_clear()).then_some(*known)
    }
}
