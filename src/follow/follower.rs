//! An agent as its way of moving sees it, and what that can report.

use std::time::Duration;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::Pos;
use tilenav::crowd::Place;

use super::event_queue::Rest;
use super::{Body, EventQueue, Means, Pose, QueuedEvent};
use crate::grid::Placement;
use crate::id::NavId;
use crate::order::{Invalidation, Order, OrderState};
use crate::sources::Layers;
use crate::{
    FollowPath, HoldGround, MotionState, NavGrid, NavLevel, NavMotion, NavPos, NavTeam, Path, PathRequest,
};

#[derive(SystemParam)]
pub(crate) struct FrameParams<'w> {
    grid: Res<'w, NavGrid>,
    layers: Res<'w, Layers>,
    time: Res<'w, Time>,
    events: ResMut<'w, EventQueue>,
}

impl FrameParams<'_> {
    pub fn frame(&mut self) -> Frame<'_> {
        Frame {
            grid: &self.grid,
            layers: &self.layers,
            delta: self.time.delta(),
            seconds: self.time.delta_secs(),
            events: &mut self.events,
        }
    }
}

/// What is the same for all agents in a frame.
pub(crate) struct Frame<'a> {
    pub grid: &'a NavGrid,
    pub(super) layers: &'a Layers,
    pub delta: Duration,
    pub seconds: f32,
    pub events: &'a mut EventQueue,
}

/// How the members of a group have ended its march.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Company {
    #[default]
    Whole,
    /// One of them has found no way.
    Short,
    /// The goal has no room for them all.
    CrowdedOut,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Follower {
    pub id: &'static NavId,
    pub order: &'static mut Order,
    pub(super) given_path: Option<&'static Path>,
    pub follow: Option<&'static mut FollowPath>,
    pub motion: &'static mut NavMotion,
    pub body: &'static mut Body,
    pub pose: &'static mut Pose,
    pub transform: &'static mut Transform,
    pub level: &'static mut NavLevel,
    pub team: Option<&'static NavTeam>,
    pub holds_ground: Has<HoldGround>,
    pub(super) has_request: Has<PathRequest>,
}

/// What a way of moving can ask.
impl<'w> FollowerItem<'w, '_> {
    /// The path that it was last given, unless the game has replaced that since.
    #[inline]
    pub fn path(&self) -> Option<&'w Path> {
        self.given_path.filter(|path| self.body.path == Some(path.id()) && self.order.is_on(path))
    }

    /// Whether the game moves it by the velocity that it is given.
    #[inline]
    pub fn is_physics(&self) -> bool {
        self.follow.as_ref().is_some_and(|follow| follow.velocity_only)
    }

    #[inline]
    pub fn is_slowed_by_cost(&self) -> bool {
        self.follow.as_ref().is_some_and(|follow| follow.slowed_by_cost)
    }

    /// How many times longer than its length a step onto a tile takes.
    pub fn slowdown(&self, frame: &Frame, tile: Pos) -> f32 {
        if self.is_slowed_by_cost() { frame.grid.map.slowdown(&self.body.mover.0, tile) } else { 1.0 }
    }

    /// Its speed, unless it or its group is paused, or the speed is illegal.
    pub fn speed(&self) -> Option<f32> {
        let follow = self.follow.as_ref().filter(|follow| follow.has_legal_speed() && !follow.is_paused())?;
        Some(self.body.pace_limit.map_or(follow.speed(), |limit| limit.min(follow.speed())))
            .filter(|&speed| speed > 0.0)
    }

    /// The same, unless it has to stand still for its order.
    pub fn free_speed(&self) -> Option<f32> {
        if self.order.is_held() { None } else { self.speed() }
    }

    /// Whether it cannot go on until it has a new path.
    pub fn is_lost(&self) -> bool {
        self.body.is_blocked && self.order.needs_path()
    }

    pub fn is_refused(&self) -> bool {
        self.body.is_refused
    }

    pub fn is_crossing(&self) -> bool {
        self.body.crossing.is_some()
    }

    #[inline]
    pub fn is_undisturbed(&self) -> bool {
        self.pose.is_undisturbed(&self.transform, *self.level)
    }

    /// Where its `Transform` is. That may be off the map, or past a joined edge.
    pub fn place(&self, grid: &NavGrid) -> Option<Place> {
        let world = self.pose.to_world(self.pose.local(&self.transform));
        grid.placement(*self.level)?.locate(world, self.body.mover.to_centre())
    }

    /// The same, counted from the tile that it stands on.
    pub fn footing(&self, grid: &NavGrid) -> Option<Place> {
        // A physics body strays a little from the step that it follows.
        let step = self.order.next_stand().filter(|next| next.is_binding && self.is_physics());
        let expected = step.into_iter().flat_map(|next| [next.from.core(), next.tile.core()]);
        Some(grid.footing(&self.body.mover, self.place(grid)?, expected))
    }

    /// Where its `Transform` would be on a place, in the world.
    #[inline]
    pub fn world_at(&self, placement: &Placement, place: Place) -> Vec2 {
        placement.world(place.pos, Vec2::from(place.offset) + self.body.mover.to_centre()).truncate()
    }

    pub(super) fn state(&self) -> MotionState {
        let is_paused =
            self.speed().is_none() && (self.follow.is_some() || self.body.pace_limit == Some(0.0));
        match (self.body.crossing.map(|crossing| crossing.means), self.order.state()) {
            (Some(Means::Flight(_) | Means::Passage(_) | Means::Climb(_)), _) => {
                if is_paused {
                    MotionState::Paused
                } else if self.body.is_stuck {
                    MotionState::Stuck
                } else {
                    MotionState::Walking
                }
            }
            (Some(Means::Gate(..)), _) => MotionState::AtGate,
            (Some(_), _) => MotionState::AtLink,
            (None, OrderState::Idle) => MotionState::Idle,
            _ if !self.order.is_driven() => MotionState::Idle,
            (None, OrderState::Arrived) => MotionState::Arrived,
            (None, OrderState::AtStop | OrderState::Departing | OrderState::Displaced) => {
                MotionState::Waiting
            }
            _ if is_paused => MotionState::Paused,
            _ if self.body.is_blocked => MotionState::Waiting,
            _ if self.body.is_stuck => MotionState::Stuck,
            _ if self.order.is_held() => MotionState::Waiting,
            _ => MotionState::Walking,
        }
    }
}

/// What a way of moving can report.
impl FollowerItem<'_, '_> {
    /// Puts it at a point of its parent's space.
    #[inline]
    pub fn show_local(&mut self, local: Vec2) {
        if local.is_finite() && local != self.pose.local(&self.transform) {
            self.pose.plane.put(&mut self.transform.translation, local);
        }
        self.pose.shown = self.pose.local(&self.transform);
    }

    #[inline]
    pub fn show(&mut self, placement: &Placement, place: Place) {
        self.show_at(self.world_at(placement, place), NavPos::of(place.pos).level);
    }

    #[inline]
    pub fn show_at(&mut self, world: Vec2, level: NavLevel) {
        self.show_local(self.pose.to_local(world));
        self.pose.level = level;
        self.level.set_if_neq(level);
    }

    /// Puts it on the middle of a tile, if that has a place in the world.
    pub fn jump(&mut self, grid: &NavGrid, pos: Pos) {
        if let Some(placement) = grid.placement(NavPos::of(pos).level) {
            self.show(placement, Place { pos, offset: [0.0; 2] });
        }
    }

    #[inline]
    pub fn set_velocity(&mut self, velocity: Vec2) {
        if self.motion.velocity != velocity {
            self.motion.velocity = velocity;
            self.motion.heading = Dir2::new(velocity).ok().or(self.motion.heading);
        }
    }

    pub fn set_held_up(&mut self, frame: &mut Frame, is_held_up: bool) {
        self.body.is_held_up = is_held_up && self.order.is_walking();
        self.publish(frame);
    }

    /// It cannot take the next step for now, or can again.
    pub fn set_blocked(&mut self, frame: &mut Frame, is_blocked: bool) {
        self.body.is_blocked = is_blocked;
        self.publish(frame);
    }

    /// It cannot go on along its path, and needs a new one.
    pub fn lose_way(&mut self, frame: &mut Frame) {
        self.order.invalidate(Invalidation::Moved);
        self.set_blocked(frame, self.order.needs_path());
    }

    /// It has stopped as the game asked.
    pub fn stop(&mut self, frame: &mut Frame) {
        if let Some(path) = self.given_path {
            frame.events.push(*self.id, QueuedEvent::Stopped(path.id()));
        }
        self.order.drop_path();
        self.publish(frame);
    }

    /// It has come to rest on a tile, which need not be its path's end.
    pub fn arrive(&mut self, frame: &mut Frame, pos: Pos) {
        self.arrive_with(frame, pos, Company::Whole);
    }

    /// The same for a group.
    pub fn arrive_with(&mut self, frame: &mut Frame, pos: Pos, company: Company) {
        self.arrive_knowing(frame, pos, company, None);
    }

    /// The same for a way of moving that may know better than the tile does whether it is in its goal.
    pub fn arrive_knowing(
        &mut self,
        frame: &mut Frame,
        pos: Pos,
        company: Company,
        is_in_goal: Option<bool>,
    ) {
        let (Some(path), true) = (self.path(), self.order.is_walking()) else { return };
        self.judge_rest(frame, pos, company, is_in_goal);
        if !self.order.finish() {
            return self.set_blocked(frame, true);
        }
        self.body.is_blocked = false;
        self.publish(frame);
        self.motion.heading = frame.grid.end_heading(path).or(self.motion.heading);
        if path.has_next() {
            frame.events.stops.push(*self.id);
        } else {
            let is_partial =
                self.order.resting_place().is_none() || path.order.falls_short || company != Company::Whole;
            frame
                .events
                .push(*self.id, QueuedEvent::Arrived { path: path.id(), pos: NavPos::of(pos), is_partial });
        }
    }

    /// An agent that has arrived goes on by itself, with no new path.
    pub fn set_out_again(&mut self, frame: &mut Frame) {
        if let Some(path) = self.path() {
            self.order.set_out_again();
            frame.events.push(*self.id, QueuedEvent::Rested(path.id(), None));
            self.publish(frame);
        }
    }

    /// An agent that has arrived rests on another tile now.
    pub fn rest_on(&mut self, frame: &mut Frame, pos: Pos) {
        let was_in_goal = self.order.resting_place().is_some();
        self.judge_rest(frame, pos, Company::Whole, None);
        // One whose order stands arrives again if it is in its goal at last, or has lost its place there.
        if self.order.resting_place().is_some() != was_in_goal && self.path().is_some_and(Path::is_standing) {
            self.order.invalidate(Invalidation::Moved);
        }
    }

    /// An agent that has arrived cannot get back to where it rested. If that was its goal, it takes back its arrival.
    pub fn give_up(&mut self, frame: &mut Frame, pos: Pos) {
        let Some(path) = self.path().filter(|path| self.order.has_finished(path) && !path.is_partial())
        else {
            return;
        };
        self.rest_on(frame, pos);
        if self.order.resting_place().is_none() && !path.is_standing() {
            let pos = NavPos::of(pos);
            frame.events.push(*self.id, QueuedEvent::Arrived { path: path.id(), pos, is_partial: true });
        }
    }

    fn judge_rest(&mut self, frame: &mut Frame, pos: Pos, company: Company, known: Option<bool>) {
        let Some(path) = self.path() else { return };
        let (map, mover) = (&frame.grid.map, &self.body.mover);
        let (is_in_goal, member) = if let Some(known) = known {
            (known, path.core.goal_index().filter(|_| known))
        } else if path.is_partial() || pos == path.core.end() {
            (!path.is_partial(), path.core.goal_index())
        } else {
            path.resolved(frame.grid, mover).map_or((false, None), |resolved| {
                (map.satisfies(&mover.0, &resolved.goal, pos), map.goal_index(&mover.0, &resolved.goal, pos))
            })
        };
        // An order that has ended stays so, wherever the agent is pushed.
        let is_open = self.order.is_walking() || path.is_standing();
        let is_crowded_out = is_open && !is_in_goal && !path.is_partial() || company == Company::CrowdedOut;
        let pos = NavPos::of(pos);
        self.order.rest_on(is_in_goal.then_some(pos));
        if is_crowded_out && path.waits_for_room() {
            self.order.await_room();
        }
        if !self.order.is_goal_stale() {
            frame
                .events
                .push(*self.id, QueuedEvent::Rested(path.id(), Some(Rest { pos, member, is_crowded_out })));
        }
    }

    /// Brings its `NavMotion` up to date, and tells the game if it has become stuck or free.
    pub fn publish(&mut self, frame: &mut Frame) {
        let body = &mut *self.body;
        if !self.order.is_walking() || !self.order.is_driven() {
            body.headway = None;
            body.is_held_up = false;
            // One that is stopped has made no progress.
            body.is_stuck &= self.order.state() != OrderState::Idle && self.order.is_driven();
        }
        let is_stuck = body.is_held_up || body.headway.as_ref().is_some_and(|headway| headway.is_stuck);
        if std::mem::replace(&mut body.is_stuck, is_stuck) != is_stuck {
            frame.events.push(*self.id, if is_stuck { QueuedEvent::Stuck } else { QueuedEvent::Unstuck });
        }
        let state = self.state();
        if self.motion.state != state {
            self.motion.state = state;
            self.pose.is_interrupted |= state.is_at_rest() && !self.has_footing(frame.grid);
        }
        if self.motion.progress.next.is_some()
            && (self.order.state() == OrderState::Idle || !self.order.is_driven())
        {
            self.motion.progress.next = None;
        }
    }

    /// For a group, whose path no way of moving is given: takes it up, and says how fast its members go.
    pub fn lead(&mut self, pace: Option<f32>) {
        self.body.path = self.given_path.map(Path::id);
        self.body.pace_limit = pace;
    }

    /// For a group that has a path, but nobody to walk it.
    pub fn stand_idle(&mut self) {
        self.set_velocity(Vec2::ZERO);
        self.motion.state = MotionState::Idle;
        self.motion.progress.next = None;
    }
}

impl Body {
    /// Limits the speed of a member of a group.
    pub fn limit_pace(&mut self, pose: &mut Pose, limit: Option<f32>) {
        pose.is_interrupted |= std::mem::replace(&mut self.pace_limit, limit) != limit;
    }
}
