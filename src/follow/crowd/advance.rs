//! Lets the crowd move, and passes on what has happened.

use bevy::ecs::entity::Entities;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::Pos;
use tilenav::crowd::{AgentId, Crowd, Event};

use crate::components::{Crossing, Member, ReplanCandidates, RequestState};
use crate::follow::events::{EventQueue, QueuedEvent};
use crate::{AvoidOthers, FollowPath, MotionState, NavCrowd, NavGrid, NavLevel, NavMotion, NavPos, Path};

/// An agent that has gone round some tiles of its path is looked for on this many.
const TILES_AHEAD: usize = 8;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Agent {
    pub(super) entity: Entity,
    pub(super) member: &'static mut Member,
    pub(super) transform: &'static mut Transform,
    pub(super) level: &'static mut NavLevel,
    pub(super) motion: &'static mut NavMotion,
    pub(super) request_state: &'static mut RequestState,
    pub(super) follow: &'static mut FollowPath,
    pub(super) path: Option<&'static mut Path>,
}

/// What every agent's report reads and writes.
#[derive(SystemParam)]
pub(crate) struct Frame<'w> {
    pub(super) grid: Res<'w, NavGrid>,
    pub(super) time: Res<'w, Time>,
    pub(super) event_queue: ResMut<'w, EventQueue>,
    pub(super) replan_candidates: ResMut<'w, ReplanCandidates>,
    pub(super) entities: &'w Entities,
}

type Agents<'w, 's> = Query<'w, 's, Agent, With<AvoidOthers>>;

pub(crate) fn advance(mut frame: Frame, mut crowd: ResMut<NavCrowd>, mut agents: Agents) {
    if !crowd.is_unused() && frame.grid.has_levels() {
        crowd.is_paused = crowd.crowd.advance_until_stop(&frame.grid.map, frame.time.delta());
        report(&mut frame, &mut crowd, &mut agents);
    }
}

pub(crate) fn resume(mut frame: Frame, mut crowd: ResMut<NavCrowd>, mut agents: Agents) {
    if std::mem::take(&mut crowd.is_paused) && frame.grid.has_levels() {
        crowd.is_paused = crowd.crowd.resume(&frame.grid.map);
        report(&mut frame, &mut crowd, &mut agents);
    }
}

fn report(
    frame: &mut Frame,
    NavCrowd { crowd, entities, is_paused, .. }: &mut NavCrowd,
    agents: &mut Agents,
) {
    let events: Vec<(AgentId, Event)> = crowd.events().collect();
    for (id, event) in events {
        if let Ok(mut agent) = agents.get_mut(entities[id.index()]) {
            agent.hear(frame, crowd, id, event);
            // The planner has to see where it stands. The others are shown once, at the end of the frame.
            if *is_paused && matches!(event, Event::Arrived(_)) {
                agent.show(frame, crowd);
            }
        }
    }
    if !*is_paused {
        agents.iter_mut().for_each(|mut agent| agent.show(frame, crowd));
    }
}

impl AgentItem<'_, '_> {
    fn hear(&mut self, frame: &mut Frame, crowd: &Crowd, id: AgentId, event: Event) {
        match event {
            Event::Entered(pos) => {
                frame.event_queue.push(self.entity, QueuedEvent::Entered(NavPos::of(pos)));
                if self.request_state.is_finished {
                    self.note_new_home(frame, crowd.home(id));
                } else {
                    self.pass(&frame.grid, pos);
                }
            }
            Event::Arrived(pos) => match &mut self.member.body {
                Some(body) => body.arrival = Some(pos),
                None => self.arrive(frame, pos),
            },
            Event::Stuck => self.set_stuck(frame, true),
            Event::Unstuck if !self.motion.is_body_stuck() => self.set_stuck(frame, false),
            Event::Lost => self.plan_again(frame),
            Event::AtLink { from, to } => {
                let (from, to) = (NavPos::of(from), NavPos::of(to));
                (self.follow.crossing, self.motion.state) =
                    (Some(Crossing::new(from, to)), MotionState::AtLink);
                frame.event_queue.push(self.entity, QueuedEvent::AtLink(from, to));
            }
            _ => {}
        }
    }

    pub(super) fn set_stuck(&mut self, frame: &mut Frame, is_stuck: bool) {
        if is_stuck != (self.motion.state == MotionState::Stuck) {
            self.motion.state = if is_stuck { MotionState::Stuck } else { MotionState::Walking };
            frame
                .event_queue
                .push(self.entity, if is_stuck { QueuedEvent::Stuck } else { QueuedEvent::Unstuck });
        }
    }

    pub(super) fn plan_again(&mut self, frame: &mut Frame) {
        let is_over =
            |path: &Path| self.request_state.is_finished && !path.order.is_standing(path.is_partial());
        if self.path.as_deref().is_some_and(|path| !is_over(path)) {
            (self.request_state.needs_replan, self.motion.state) = (true, MotionState::Waiting);
            frame.replan_candidates.insert(self.entity);
        }
    }

    /// Strikes off the tiles of the path that the agent has left behind by coming to a tile.
    fn pass(&mut self, grid: &NavGrid, tile: Pos) {
        let Some((path, (id, next))) = self.path.as_deref().zip(self.motion.progress.next.as_mut()) else {
            return;
        };
        if *id == path.id {
            let mut ahead = path.core.onward(*next).take(TILES_AHEAD);
            let range = |other: tilenav::Cursor| grid.range(NavPos::of(tile), NavPos::of(other.pos()));
            *next = match ahead.clone().find(|other| other.pos() == tile) {
                Some(reached) => path.core.after(reached).unwrap_or(reached),
                None => ahead.by_ref().min_by(|&a, &b| range(a).total_cmp(&range(b))).unwrap_or(*next),
            };
        }
    }
}
