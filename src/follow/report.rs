//! Tells the game and the planner how an agent gets on that a crowd, a flock or a group's members move.

use bevy::ecs::entity::Entities;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::Pos;

use super::events::{EventQueue, QueuedEvent};
use super::tours::Stop;
use crate::components::{Crossing, ReplanCandidates, RequestState};
use crate::{FollowPath, MotionState, Mover, NavGrid, NavMotion, NavPos, Path};

/// What every agent's report reads and writes.
#[derive(SystemParam)]
pub(crate) struct Frame<'w> {
    pub(super) grid: Res<'w, NavGrid>,
    pub(super) time: Res<'w, Time>,
    pub(super) event_queue: ResMut<'w, EventQueue>,
    pub(super) replan_candidates: ResMut<'w, ReplanCandidates>,
    pub(super) entities: &'w Entities,
}

pub(super) struct Report<'a> {
    pub entity: Entity,
    pub mover: &'a Mover,
    pub motion: &'a mut NavMotion,
    pub request_state: &'a mut RequestState,
    /// What is noted on it makes it no new path, so this bypasses change detection.
    pub path: Option<&'a mut Path>,
}

impl Report<'_> {
    /// Judges the place where the agent has come to rest, which need not be its path's end.
    pub fn arrive(&mut self, frame: &mut Frame, pos: Pos) {
        self.note_resting_place(frame, pos);
        let Some(path) = self.path.as_deref() else { return };
        let member = path.order.goal.member_entity(path.goal_index());
        if self.request_state.is_goal_stale
            || member.is_some_and(|member| !frame.entities.contains_spawned(member))
        {
            return self.plan_again(frame);
        }
        if self.motion.headway.take().is_some_and(|headway| headway.is_stuck) {
            frame.event_queue.push(self.entity, QueuedEvent::Unstuck);
        }
        (self.request_state.is_finished, self.motion.state) = (true, MotionState::at_end_of(path));
        self.motion.heading = frame.grid.end_heading(path).or(self.motion.heading);
        if path.order.has_next() {
            frame.event_queue.stops.push(Stop { entity: self.entity, seconds: 0.0 });
        } else {
            let is_partial = self.request_state.resting_place.is_none();
            frame.event_queue.push(self.entity, QueuedEvent::Arrived { pos: NavPos::of(pos), is_partial });
        }
    }

    pub fn note_resting_place(&mut self, frame: &Frame, pos: Pos) {
        let Some(path) = &mut self.path else { return };
        let (map, mover) = (&frame.grid.map, self.mover);
        let (is_in_goal, member) = match path.resolved(&frame.grid, mover) {
            _ if path.is_partial() => (false, None),
            Some(resolved) if pos != path.core.end() => {
                (map.satisfies(&mover.0, &resolved.goal, pos), map.goal_index(&mover.0, &resolved.goal, pos))
            }
            _ => (pos == path.core.end(), None),
        };
        (path.member_reached, path.rested_on) = (member, Some(NavPos::of(pos)));
        self.request_state.rest_on(is_in_goal.then_some(NavPos::of(pos)));
    }

    pub fn set_stuck(&mut self, frame: &mut Frame, is_stuck: bool) {
        if is_stuck != (self.motion.state == MotionState::Stuck) {
            self.motion.state = if is_stuck { MotionState::Stuck } else { MotionState::Walking };
            frame
                .event_queue
                .push(self.entity, if is_stuck { QueuedEvent::Stuck } else { QueuedEvent::Unstuck });
        }
    }

    pub fn plan_again(&mut self, frame: &mut Frame) {
        let is_over =
            |path: &Path| self.request_state.is_finished && !path.order.is_standing(path.is_partial());
        if self.path.as_deref().is_some_and(|path| !is_over(path)) {
            (self.request_state.needs_replan, self.motion.state) = (true, MotionState::Waiting);
            frame.replan_candidates.insert(self.entity);
        }
    }

    /// Hands the agent over to the game.
    pub fn wait_at_link(&mut self, frame: &mut Frame, from: Pos, to: Pos) -> Crossing {
        let (from, to) = (NavPos::of(from), NavPos::of(to));
        self.motion.state = MotionState::AtLink;
        frame.event_queue.push(self.entity, QueuedEvent::AtLink(from, to));
        Crossing::new(from, to)
    }
}

impl NavMotion {
    /// Brings the state up to date after the game has changed something.
    pub(super) fn tell_state(
        &mut self,
        path: Option<&Path>,
        follow: Option<&FollowPath>,
        request_state: &RequestState,
    ) {
        let is_at_link = follow.is_some_and(|follow| follow.crossing.is_some());
        let Some((path, follow)) = path.zip(follow) else {
            (self.progress.next, self.headway) = (None, None);
            self.state = if is_at_link { MotionState::AtLink } else { MotionState::Idle };
            return;
        };
        self.state = match self.state {
            _ if is_at_link => MotionState::AtLink,
            MotionState::Waiting if request_state.needs_replan => MotionState::Waiting,
            _ if request_state.is_finished => MotionState::at_end_of(path),
            _ if follow.is_paused() || self.has_complained || self.pace_limit == Some(0.0) => {
                MotionState::Paused
            }
            MotionState::Stuck => MotionState::Stuck,
            _ if self.is_body_stuck() => MotionState::Stuck,
            _ if request_state.is_held() => MotionState::Waiting,
            _ => MotionState::Walking,
        };
    }
}
