//! Plays a platformer's jumps and falls, or hands them to the game.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Flight, Leg};

use super::{Going, Walker};
use crate::components::{Airborne, Crossing, DUE, Means, Phase};
use crate::follow::events::QueuedEvent;
use crate::{LegKind, MotionState, NavPlane, NavPos, Path};

/// In tiles. A physics body that is further from its arc has been knocked off it.
const STRAYING: f32 = 1.5;

/// What a walker has last done about a leap in this frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LeapStage {
    Grounded,
    TakingOff,
    Landed,
}

impl Walker<'_, '_, '_> {
    pub(super) fn take_off(&mut self, path: &Path, cursor: Cursor, next: Cursor) -> Going {
        let means = match path.core.corners()[next.corner()].leg {
            _ if !self.agent.follow.waits_at_jumps => Means::Flight(0.0),
            Leg::Jump => Means::Jump,
            _ => Means::Fall,
        };
        let crossing = Crossing::new(NavPos::of(cursor.pos()), NavPos::of(next.pos()));
        (self.agent.follow.crossing, self.agent.motion.airborne) =
            (Some(Crossing { means, ..crossing }), None);
        self.measure(path, next, path.core.step_length(cursor, next), 0.0);
        self.leap = LeapStage::TakingOff;
        Err(MotionState::Walking)
    }

    /// Lets a platformer that has stopped fall if it is in the air, unless the game moves it there.
    pub(super) fn obey_gravity(&mut self, state: MotionState) {
        let follow = &*self.agent.follow;
        if self.mover.jump().is_none()
            || self.grid.plane() != NavPlane::XY
            || follow.velocity_only
            || follow.waits_at_jumps
            || follow.crossing.is_some()
            || follow.usable_speed(self.agent.entity, &mut self.agent.motion).is_none()
        {
            return;
        }
        if let Some(fall) = self.free_fall() {
            self.agent.follow.crossing = Some(fall);
            // The next frame finds out what it does once it is down.
            _ = self.fly(fall, 0.0);
            self.agent.stride.interrupt();
        } else if state != MotionState::Waiting {
            self.agent.stride.phase = Phase::Standing;
        }
    }

    /// The way straight down from where the agent is, if that is in the air.
    pub(super) fn free_fall(&self) -> Option<Crossing> {
        let from = self.grid.footing(&self.mover, self.place()?, std::iter::empty()).pos;
        let to = self.grid.map.landing(&self.mover.0, from)?;
        Some(Crossing { means: Means::Flight(0.0), ..Crossing::new(NavPos::of(from), NavPos::of(to)) })
    }

    /// How far from the start of its arc the agent took off. The arc of a path starts in the middle of a tile.
    fn off_centre(&self, from: NavPos, share: f32) -> Vec2 {
        let is_taking_off =
            |place: &Place| share == 0.0 && place.pos == from.core() && !self.agent.follow.velocity_only;
        self.agent.motion.airborne.as_ref().map_or_else(
            || self.place().filter(is_taking_off).map_or(Vec2::ZERO, |place| place.offset.into()),
            |known| known.off_centre,
        )
    }

    pub(super) fn jump_reached(&self, Crossing { from, to, means, .. }: Crossing) -> QueuedEvent {
        let apex = self.grid.flight(&self.mover, from, to).map_or(0, |flight| flight.apex() as u8);
        QueuedEvent::AtJump {
            ends: [from, to],
            kind: if means == Means::Jump { LegKind::Jump } else { LegKind::Fall },
            apex,
        }
    }

    /// Goes on along the arc. It takes as long as the straight line between its ends would take to walk.
    pub(super) fn fly(&mut self, crossing: Crossing, share: f32) -> Going {
        let speed = self
            .agent
            .follow
            .usable_speed(self.agent.entity, &mut self.agent.motion)
            .ok_or(MotionState::Paused)?;
        let Crossing { from, to, .. } = crossing;
        let (placement, local) =
            (self.placement(from.level)?, self.agent.motion.local(&self.agent.transform));
        let off_centre = self.off_centre(from, share);
        let Some(flight) = self.flight(crossing, share).filter(|_| (0.0..=1.0).contains(&share)) else {
            (self.agent.follow.crossing, self.agent.request_state.needs_replan) =
                (None, self.agent.path.is_some());
            return Err(MotionState::Waiting);
        };
        let factor = self.agent.follow.slows_on_dear_tiles.then(|| self.grid.cost(&self.mover, to)).flatten();
        let length = IVec2::new(to.x - from.x, to.y - from.y).as_vec2().length();
        let duration = length * factor.unwrap_or(1.0) / speed;
        let is_due = (share + self.seconds / duration) * length >= length - DUE;
        let later = if is_due { 1.0 } else { share + self.seconds / duration };
        let offset = Vec2::from(flight.offset_at(later)) + off_centre * (1.0 - later * later);
        let world = placement.world(from.core(), offset + self.mover.to_centre()).truncate();
        let (motion, is_steered) = (&mut *self.agent.motion, self.agent.follow.velocity_only);
        let shown =
            Some(motion.to_local(world)).filter(|shown| shown.is_finite()).ok_or(MotionState::Waiting)?;
        (motion.state, motion.progress.stride) = (MotionState::Walking, (1.0 - later) * length);
        motion.progress.next.take_if(|_| self.agent.path.is_none());
        if self.seconds > 0.0 {
            motion.set_velocity((world - motion.to_world(local)) / self.seconds);
        }
        let (rest, revision) = (
            (!is_due).then_some(Crossing { means: Means::Flight(later), ..crossing }),
            self.grid.map.revision(),
        );
        motion.airborne =
            rest.map(|crossing| Box::new(Airborne { flight, crossing, revision, shown, off_centre }));
        self.agent.follow.crossing = rest;
        if is_steered {
            return Err(MotionState::Walking);
        } else if !is_due {
            self.show(shown);
            return Err(MotionState::Walking);
        }
        (self.seconds, self.leap) = ((self.seconds - (1.0 - share) * duration).max(0.0), LeapStage::Landed);
        self.jump(to)?;
        self.enter(to);
        Ok(())
    }

    /// The arc, unless an edit has cut the rest of it or something has moved the agent off it.
    fn flight(&mut self, Crossing { from, to, .. }: Crossing, share: f32) -> Option<Flight> {
        let Some(Airborne { flight, revision, shown, .. }) =
            self.agent.motion.airborne.take().map(|known| *known)
        else {
            return self.grid.flight(&self.mover, from, to);
        };
        let (map, motion, local) =
            (&self.grid.map, &self.agent.motion, self.agent.motion.local(&self.agent.transform));
        let tile = self.grid.placement(from.level)?.vector(Vec2::X).length();
        let slack = if self.agent.follow.velocity_only { STRAYING * tile } else { 0.0 };
        let is_on_it = motion.to_world(local).distance(motion.to_world(shown)) <= slack
            && *self.agent.level == from.level;
        (is_on_it && (revision == map.revision() || map.can_finish(&self.mover.0, &flight, share)))
            .then_some(flight)
    }
}
