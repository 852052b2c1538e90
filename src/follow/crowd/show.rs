//! Puts each agent where the crowd has it, or steers its physics body there.

use bevy::prelude::*;
use tilenav::crowd::{AgentId, Crowd, Place};
use tilenav::{Pos, Wrap};

use super::advance::AgentItem;
use super::leash;
use crate::components::{Body, NextStand, ON_TILE, PASSING};
use crate::follow::report::Frame;
use crate::grid::{Placement, Placements};
use crate::{MotionState, NavPos};

/// A physics body closes this share of the gap to its place each second, on top of its pace.
const CATCHING_UP: f32 = 8.0;
/// The place waits for a body that is this many tiles behind, beyond one frame's walk.
const MOST_LAG: f32 = 0.5;

impl AgentItem<'_, '_> {
    /// Shows a plain walker, which is nearly everyone in any frame, and tells whether it was one.
    #[inline(always)]
    pub(super) fn glide(&mut self, placements: &mut Placements, crowd: &Crowd) -> bool {
        let member = self.member.bypass_change_detection();
        let Some((id, known)) = member.id.zip(member.step) else { return false };
        let Some((place, to)) = crowd.place(id).zip(crowd.destination(id)) else { return false };
        let is_plain = member.shown == self.motion.local(&self.transform)
            && [*self.level, NavPos::of(place.pos).level] == [member.level; 2]
            && self.motion.state == MotionState::Walking;
        let Some(placement) = placements.of(member.level).filter(|_| is_plain) else { return false };
        if known != [place.pos, to] {
            member.step = Some([place.pos, to]);
            self.request_state.next_stand = Some(stand(place.pos, to, 0.0));
        }
        self.motion.progress.beyond = crowd.distance_left(id).into();
        let world = placement.world(place.pos, Vec2::from(place.offset) + member.mover.to_centre());
        let local = self.motion.to_local(world.truncate());
        if local != member.shown && local.is_finite() {
            self.motion.plane.put(&mut self.transform.translation, local);
            member.shown = local;
        }
        self.motion.set_velocity(placement.vector(crowd.velocity(id).into()));
        true
    }

    pub(super) fn show(&mut self, frame: &mut Frame, crowd: &mut Crowd) {
        let Some((id, place)) = self.member.id.and_then(|id| Some((id, crowd.place(id)?))) else { return };
        let from = NavPos::of(place.pos);
        let leash = self.member.body.map_or(0.0, |_| leash(self.follow.speed(), frame.time.delta_secs()));
        let to = crowd.destination(id);
        self.request_state.next_stand = to.map(|to| stand(place.pos, to, leash));
        let is_plain = self.member.body.is_none()
            && self.member.path_id.is_some()
            && !self.follow.slows_on_dear_tiles
            && crowd.allowance(id).is_none();
        self.member.step = to.filter(|_| is_plain).map(|to| [place.pos, to]);
        self.measure(frame, crowd, id);
        // An observer may have moved it since it was enlisted.
        let is_undisturbed =
            self.member.shown == self.motion.local(&self.transform) && self.member.level == *self.level;
        let placement = frame.grid.placement(from.level);
        let Some(placement) =
            placement.filter(|_| is_undisturbed && self.motion.state != MotionState::AtLink)
        else {
            return self.motion.set_velocity(Vec2::ZERO);
        };
        let world =
            placement.world(place.pos, Vec2::from(place.offset) + self.member.mover.to_centre()).truncate();
        let mut velocity = placement.vector(crowd.velocity(id).into());
        if self.member.body.is_some() {
            // The next step may turn, so the body must not be sent far past the end of this one.
            let off_centre = placement.lattice.length(place.offset);
            let left = if crowd.destination(id) == Some(place.pos) {
                off_centre
            } else {
                (1.0 - off_centre).max(0.5)
            };
            velocity *= ((left + PASSING) / (placement.tiles(velocity) * frame.time.delta_secs())).min(1.0);
        }
        let gap = self.member.body.and_then(|_| self.gap(frame, placement, place, crowd.jumps(id), world));
        let local = self.motion.to_local(world);
        if gap.is_none() && local != self.member.shown && local.is_finite() {
            self.motion.plane.put(&mut self.transform.translation, local);
        }
        (self.member.shown, self.member.level) = (self.motion.local(&self.transform), from.level);
        self.level.set_if_neq(from.level);
        let (gap, tiles) = gap.unwrap_or_default();
        self.motion.set_velocity(velocity + gap * CATCHING_UP.min(frame.time.delta_secs().recip()));
        if self.member.body.is_some() {
            let tile = self.motion.velocity / placement.tiles(self.motion.velocity);
            self.watch_body(frame, tiles, self.motion.to_local_vector(tile), placement.tiles(velocity));
        }
    }

    /// The way from the body to its place, and its length in tiles. `None` if the place has jumped, through
    /// a link, across a joined edge or with its map, and the body has to be put there.
    fn gap(
        &mut self,
        frame: &Frame,
        placement: &Placement,
        place: Place,
        jumps: u32,
        world: Vec2,
    ) -> Option<(Vec2, f32)> {
        let last = self.member.body.as_mut()?.last.replace((place.pos, jumps));
        let level = frame.grid.map.level(place.pos.level)?;
        let has_jumped = last.is_some_and(|(last, known)| {
            known != jumps || level.wrap(Wrap::None).range(last, place.pos) > level.range(last, place.pos)
        });
        let gap = world - self.motion.to_world(self.member.shown);
        let tiles = placement.tiles(gap);
        let is_in_reach = tiles <= 2.5 + leash(self.follow.speed(), frame.time.delta_secs());
        (!has_jumped && is_in_reach && NavPos::of(place.pos).level == *self.level).then_some((gap, tiles))
    }

    /// `tile` is the way of one tile in the direction that the body should take, and `pace` is that of its place.
    fn watch_body(&mut self, frame: &mut Frame, gap: f32, tile: Vec2, pace: f32) {
        let (seconds, speed) = (frame.time.delta_secs(), self.follow.speed());
        let Some(Body { is_apart, is_lagging, arrival, .. }) = &mut self.member.body else { return };
        (*is_apart, *is_lagging) = (gap > ON_TILE, gap > MOST_LAG + speed * seconds);
        if let Some(pos) = arrival.take_if(|_| gap <= ON_TILE) {
            return self.report().arrive(frame, pos);
        }
        if matches!(self.motion.state, MotionState::Walking | MotionState::Stuck) {
            let was_stuck = self.motion.is_body_stuck();
            // While the body waits at its place, it is the crowd that tells whether the agent is stuck.
            let pace = if gap > ON_TILE { speed } else { pace };
            let seconds = if pace > 0.0 { seconds } else { 0.0 };
            self.motion.headway.get_or_insert_default().track(
                self.member.shown,
                tile,
                if pace > 0.0 { pace } else { speed },
                seconds,
                self.follow.patience,
            );
            self.motion.progress.stride = if gap > ON_TILE { gap } else { 0.0 };
            if self.motion.is_body_stuck() != was_stuck {
                self.report().set_stuck(frame, !was_stuck);
            }
        }
    }

    #[inline]
    fn measure(&mut self, frame: &Frame, crowd: &mut Crowd, id: AgentId) {
        if self.member.path_id.is_none() || self.motion.state == MotionState::Arrived {
            return;
        }
        if let Some(allowance) = crowd.allowance(id) {
            self.request_state.allowance = Some(allowance);
        }
        // One that has lost its route keeps its last figure until it has another.
        if self.motion.state != MotionState::Waiting || !self.request_state.needs_replan {
            let toil =
                self.follow.slows_on_dear_tiles.then(|| crowd.time_left(&frame.grid.map, id, 1.0)).flatten();
            let progress = &mut self.motion.progress;
            (progress.beyond, progress.toil_beyond) =
                (crowd.distance_left(id).into(), toil.map(|toil| toil.as_secs_f64()));
        }
    }
}

#[inline]
const fn stand(from: Pos, to: Pos, leash: f32) -> NextStand {
    NextStand { tile: NavPos::of(to), from: NavPos::of(from), leash, is_binding: true }
}
