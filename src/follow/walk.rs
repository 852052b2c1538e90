//! Agents that walk their paths without minding each other.

mod leap;
mod locate;
mod steer;
mod step;

use std::borrow::Cow;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use leap::LeapStage;
use tilenav::Cursor;
use tilenav::crowd::Place;

use super::cruise::{Alone, Cruiser, cruise};
use super::events::{EventQueue, QueuedEvent};
use super::tours::Stop;
use crate::components::{Applied, DUE, Means, Phase, ReplanCandidates, RequestState, Stride};
use crate::grid::Placement;
use crate::{FollowPath, MotionState, Mover, NavGrid, NavLevel, NavMotion, NavPos, Path};

/// In tiles. An agent that is this near to the middle of a tile is there.
const ARRIVING: f32 = 0.02;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Agent {
    entity: Entity,
    follow: &'static mut FollowPath,
    transform: &'static mut Transform,
    level: &'static mut NavLevel,
    stride: &'static mut Stride,
    motion: &'static mut NavMotion,
    request_state: &'static mut RequestState,
    path: Option<&'static Path>,
    mover: Option<&'static Mover>,
    applied: Option<&'static Applied>,
}

pub(super) fn walk(
    (grid, time): (Res<NavGrid>, Res<Time>),
    (mut event_queue, mut replan_candidates): (ResMut<EventQueue>, ResMut<ReplanCandidates>),
    mut agents: ParamSet<(Query<Cruiser, Alone>, Query<Agent, Alone>)>,
    (mut due, mut busy): (Local<Vec<usize>>, Local<Vec<Entity>>),
) {
    let seconds = time.delta_secs();
    cruise(agents.p0(), seconds, &mut event_queue, &mut due, &mut busy);
    let mut agents = agents.p1();
    for entity in busy.drain(..) {
        if let Ok(agent) = agents.get_mut(entity) {
            Walker::new(&grid, &mut event_queue, agent, seconds).run(&mut replan_candidates);
        }
    }
    event_queue.put_in_fixed_order();
}

/// Lets agents that have reached a stop and got their next path walk for the rest of the frame.
pub(super) fn walk_on(
    In(stops): In<Vec<Stop>>,
    grid: Res<NavGrid>,
    (mut event_queue, mut replan_candidates): (ResMut<EventQueue>, ResMut<ReplanCandidates>),
    mut agents: Query<Agent, Alone>,
) -> Vec<Stop> {
    for stop in &stops {
        if let Ok(agent) = agents.get_mut(stop.entity) {
            Walker::new(&grid, &mut event_queue, agent, stop.seconds).run(&mut replan_candidates);
        }
    }
    stops
}

/// Goes on walking, or says why not.
type Going<T = ()> = Result<T, MotionState>;

struct Walker<'a, 'w, 's> {
    grid: &'a NavGrid,
    event_queue: &'a mut EventQueue,
    agent: AgentItem<'w, 's>,
    mover: Cow<'w, Mover>,
    /// What is left of the frame.
    seconds: f32,
    leap: LeapStage,
}

impl<'a, 'w, 's> Walker<'a, 'w, 's> {
    fn new(
        grid: &'a NavGrid,
        event_queue: &'a mut EventQueue,
        agent: AgentItem<'w, 's>,
        seconds: f32,
    ) -> Self {
        let mover = Applied::mover_of(agent.applied, Mover::or_default(agent.mover), grid);
        Self { grid, event_queue, agent, mover, seconds, leap: LeapStage::Grounded }
    }

    fn run(mut self, replan_candidates: &mut ReplanCandidates) {
        if self.agent.stride.phase == Phase::Standing && self.free_fall().is_none() {
            return;
        }
        let state = loop {
            match self.walk() {
                Ok(()) => return,
                Err(MotionState::Walking) if self.leap == LeapStage::TakingOff => {
                    self.leap = LeapStage::Grounded;
                }
                // It is in the air.
                Err(MotionState::Walking) => return self.agent.stride.interrupt(),
                Err(state) => break state,
            }
        };
        match self.agent.path {
            Some(path) => self.measure_at_rest(path),
            None => self.agent.motion.progress.next = None,
        }
        let agent = &mut self.agent;
        agent.motion.stop(state);
        agent.stride.phase = if state == MotionState::Waiting { Phase::Interrupted } else { Phase::Resting };
        replan_candidates.extend(agent.request_state.needs_replan.then_some(agent.entity));
        self.obey_gravity(state);
    }

    fn walk(&mut self) -> Going {
        self.cross_link()?;
        let speed = self.agent.follow.usable_speed(self.agent.entity, &mut self.agent.motion);
        let Some(path) = self.agent.path else {
            self.agent.motion.entered = None;
            return Err(MotionState::Idle);
        };
        self.agent.request_state.adopt(path);
        if self.agent.request_state.is_finished {
            return Err(MotionState::at_end_of(path));
        }
        let speed = speed.ok_or(MotionState::Paused)?;
        if self.agent.request_state.is_held() {
            return Err(MotionState::Waiting);
        }
        let is_undisturbed = self.agent.motion.local(&self.agent.transform) == self.shown(path);
        if self.agent.stride.phase == Phase::Interrupted || !is_undisturbed {
            self.locate_on_path(path, speed)?;
        }
        self.agent.motion.state = MotionState::Walking;
        if self.agent.follow.velocity_only { self.steer(path, speed) } else { self.stride_on(path, speed) }
    }

    fn stride_on(&mut self, path: &Path, speed: f32) -> Going {
        self.agent.motion.headway = None;
        loop {
            let stride = &mut *self.agent.stride;
            if stride.left > stride.pace * self.seconds + DUE {
                stride.left -= stride.pace * self.seconds;
                self.agent.motion.progress.stride = stride.left;
                self.show(self.shown(path));
                return Ok(());
            }
            self.seconds = (self.seconds - stride.left / stride.pace).max(0.0);
            let target = stride.target;
            self.show(target);
            if let Some((corner, aim)) = self.agent.motion.corner.zip(self.agent.motion.aim) {
                self.head_for(path, corner, aim, speed)?;
            } else {
                let aim = self.reach_aim()?;
                self.set_out(path, Place { pos: aim.pos(), offset: path.core.offset(aim) }, aim, speed)?;
            }
        }
    }

    fn cross_link(&mut self) -> Going {
        let Some(crossing) = self.agent.follow.crossing else { return Ok(()) };
        if !crossing.finished {
            let event = match crossing.means {
                Means::Flight(share) => return self.fly(crossing, share),
                _ if self.agent.motion.state == MotionState::AtLink => return Err(MotionState::AtLink),
                Means::Link => QueuedEvent::AtLink(crossing.from, crossing.to),
                Means::Jump | Means::Fall => self.jump_reached(crossing),
            };
            self.event_queue.push(self.agent.entity, event);
            return Err(MotionState::AtLink);
        }
        (self.agent.follow.crossing, self.agent.motion.airborne) = (None, None);
        self.jump(crossing.landing())?;
        if crossing.aborted {
            self.agent.request_state.needs_replan = self.agent.path.is_some();
            return Err(MotionState::Waiting);
        }
        self.enter(crossing.to);
        Ok(())
    }

    fn reach_aim(&mut self) -> Going<Cursor> {
        let aim = self.agent.motion.aim.ok_or(MotionState::Waiting)?;
        (self.agent.request_state.cursor, self.agent.motion.progress.stride) = (Some(aim), 0.0);
        self.enter(NavPos::of(aim.pos()));
        Ok(aim)
    }

    /// Ends the walk at the end of the path.
    fn finish(&mut self, path: &Path) -> MotionState {
        let entity = self.agent.entity;
        if self.agent.request_state.is_goal_stale {
            self.agent.request_state.needs_replan = true;
            return MotionState::Waiting;
        }
        self.agent.request_state.is_finished = true;
        self.agent.motion.heading = self.grid.end_heading(path).or(self.agent.motion.heading);
        if self.agent.motion.headway.take().is_some_and(|headway| headway.is_stuck) {
            self.event_queue.push(entity, QueuedEvent::Unstuck);
        }
        if path.order.has_next() {
            self.event_queue.stops.push(Stop { entity, seconds: self.seconds });
        } else {
            self.event_queue
                .push(entity, QueuedEvent::Arrived { pos: path.end(), is_partial: path.is_partial() });
        }
        MotionState::at_end_of(path)
    }

    /// Ends the walk because the game has asked for it.
    fn stop_here(&mut self, path: &Path) -> MotionState {
        self.event_queue.push(self.agent.entity, QueuedEvent::Stopped(path.id));
        MotionState::Idle
    }

    fn show(&mut self, local: Vec2) {
        if self.agent.motion.local(&self.agent.transform) != local {
            self.agent.motion.plane.put(&mut self.agent.transform.translation, local);
        }
    }

    fn jump(&mut self, to: NavPos) -> Going {
        let world = self.placement(to.level)?.world(to.core(), self.mover.to_centre());
        self.show(
            Some(self.agent.motion.to_local(world.truncate()))
                .filter(|local| local.is_finite())
                .ok_or(MotionState::Waiting)?,
        );
        self.agent.level.set_if_neq(to.level);
        self.agent.stride.interrupt();
        Ok(())
    }

    fn enter(&mut self, pos: NavPos) {
        if self.agent.motion.entered.replace(pos) != Some(pos) {
            self.event_queue.push(self.agent.entity, QueuedEvent::Entered(pos));
        }
    }

    #[inline]
    fn placement(&self, level: NavLevel) -> Going<&'a Placement> {
        self.grid.placement(level).ok_or(MotionState::Waiting)
    }
}
