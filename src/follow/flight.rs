//! Plays a platformer's jumps and falls.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Flight, Revision};

use super::{Crossing, DUE, FollowerItem, Frame, Means, Shift};
use crate::NavPos;

/// In tiles. A physics body that is further from its arc has been knocked off it.
const STRAYING: f32 = 1.5;
/// Any other agent that the game moves by no more than this keeps to its arc, and comes back onto it by the landing.
const NUDGE: f32 = 0.5;

/// The arc that a platformer is on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Airborne {
    flight: Flight,
    /// The map on which it was last known to be clear.
    revision: Revision,
    /// How far off the arc it is, in tiles, as if it had been so since the take-off. That fades as it flies.
    off_centre: Vec2,
}

impl Airborne {
    /// The arc may not be clear for a mover that has changed.
    pub fn doubt(&mut self) {
        self.revision = Revision::default();
    }

    pub fn offset_at(&self, share: f32) -> Vec2 {
        Vec2::from(self.flight.offset_at(share)) + self.off_centre * (1.0 - share * share)
    }
}

impl FollowerItem<'_, '_> {
    pub(super) fn is_flying(&self) -> bool {
        matches!(self.body.crossing, Some(Crossing { means: Means::Flight(_) | Means::Climb(_), .. }))
            && self.speed().is_some()
    }

    /// Goes on along the arc. It takes as long as the straight line between its ends would take to walk.
    pub(super) fn fly(&mut self, frame: &mut Frame, crossing: Crossing, share: f32) -> Option<Shift> {
        let (grid, Crossing { from, to, .. }) = (frame.grid, crossing);
        let arc = if (0.0..1.0).contains(&share) { self.arc(frame, crossing, share) } else { None };
        let Some((mut airborne, placement)) = arc.zip(grid.placement(from.level)) else {
            self.set_crossing(None);
            // A physics body has been sent the whole way.
            if share != 1.0 {
                self.lose_way(frame);
            }
            return Some(Shift::Landed);
        };
        let Some(speed) = self.speed() else {
            self.set_crossing(Some(crossing));
            self.body.airborne = Some(Box::new(airborne));
            return None;
        };
        let length = IVec2::new(to.x - from.x, to.y - from.y).as_vec2().length();
        let (duration, seconds) = (length * self.slowdown(frame, to.core()) / speed, self.body.seconds);
        let is_due = (share + seconds / duration) * length >= length - DUE;
        let later = if is_due { 1.0 } else { share + seconds / duration };
        let world =
            self.world_at(placement, Place { pos: from.core(), offset: airborne.offset_at(later).into() });
        self.motion.progress.stride = (1.0 - later) * length;
        if seconds > 0.0 {
            self.set_velocity((world - self.pose.to_world(self.pose.local(&self.transform))) / seconds);
        } else if self.is_physics() {
            self.set_velocity(Vec2::ZERO);
        }
        if self.is_physics() {
            self.watch_body(frame, self.motion.velocity, length / duration, seconds);
        } else if is_due {
            self.body.seconds = (seconds - (1.0 - share) * duration).max(0.0);
            self.set_crossing(None);
            self.jump(grid, to.core());
            return Some(Shift::Landed);
        }
        airborne.revision = grid.map.revision();
        if !self.is_physics() {
            self.show_local(self.pose.to_local(world));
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
            return Some(Airborne { flight, revision: grid.map.revision(), off_centre });
        };
        let (placement, mut airborne) = (grid.placement(from.level)?, *known);
        let expected =
            self.world_at(placement, Place { pos: from.core(), offset: known.offset_at(share).into() });
        // An agent that the game has left alone goes along with a map that moves.
        let drift = if self.is_undisturbed() && !self.is_physics() {
            Vec2::ZERO
        } else {
            placement.lattice_vector(self.pose.to_world(local) - expected)
        };
        let is_on_it = if self.is_physics() {
            drift.length() <= STRAYING
        } else {
            airborne.off_centre += drift / (1.0 - share * share);
            drift == Vec2::ZERO || (airborne.off_centre * (1.0 - share * share)).length() <= NUDGE
        };
        let is_clear = || {
            known.revision == grid.map.revision()
                || grid.map.can_finish(&self.body.mover.0, &known.flight, share)
        };
        (is_on_it && *self.level == from.level && is_clear()).then_some(airborne)
    }
}
