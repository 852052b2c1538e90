//! Lets the crowd move, and passes on what has happened.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::Pos;
use tilenav::crowd::{AgentId, Crowd, Event};

use super::InCrowd;
use crate::components::{Member, RequestState};
use crate::follow::events::QueuedEvent;
use crate::follow::report::{Frame, Report};
use crate::grid::Placements;
use crate::{FollowPath, NavCrowd, NavGrid, NavLevel, NavMotion, NavPos, Path};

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

type Agents<'w, 's> = Query<'w, 's, Agent, InCrowd>;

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
        let (mut placements, mut busy) = (Placements::new(&frame.grid), Vec::new());
        agents.iter_mut().for_each(|mut agent| {
            if !agent.glide(&mut placements, crowd) {
                busy.push(agent.entity);
            }
        });
        for entity in busy {
            agents.get_mut(entity).into_iter().for_each(|mut agent| agent.show(frame, crowd));
        }
    }
}

impl AgentItem<'_, '_> {
    fn hear(&mut self, frame: &mut Frame, crowd: &Crowd, id: AgentId, event: Event) {
        self.member.step.take_if(|_| !matches!(event, Event::Entered(_)));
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
                None => self.report().arrive(frame, pos),
            },
            Event::Stuck => self.report().set_stuck(frame, true),
            Event::Unstuck if !self.motion.is_body_stuck() => self.report().set_stuck(frame, false),
            Event::Lost => self.report().plan_again(frame),
            Event::AtLink { from, to } => {
                self.follow.crossing = Some(self.report().wait_at_link(frame, from, to));
            }
            _ => {}
        }
    }

    pub(super) fn report(&mut self) -> Report<'_> {
        Report {
            entity: self.entity,
            mover: &self.member.mover,
            motion: &mut self.motion,
            request_state: &mut self.request_state,
            path: self.path.as_mut().map(DetectChangesMut::bypass_change_detection),
        }
    }

    /// An agent that has arrived may trade its home with a latecomer.
    fn note_new_home(&mut self, frame: &Frame, home: Option<Pos>) {
        let known = self.path.as_ref().and_then(|path| path.rested_on);
        if let Some(home) = home.filter(|&home| known.is_some_and(|known| known.core() != home)) {
            self.report().note_resting_place(frame, home);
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
