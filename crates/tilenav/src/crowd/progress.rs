//! Tells whether an agent gets on, waits its turn, or is stuck.

use super::agent::{Agent, Circle};
use super::motion::Time;
use super::occupancy::footprint;
use super::{AgentId, Crowd, Event};
use crate::Pos;
use crate::geometry::Point;

/// How many stops of its route an agent looks along, and beside.
const FORESIGHT: usize = 12;
const NEAR: usize = 3;
/// An agent in a queue that moves has this many times its patience.
const QUEUEING: Time = 32;
/// One that gains so often without leaving a circle of so many tiles has this many times its patience.
const LAPS: u32 = 12;
const CIRCLE: f64 = 6.0;
const CIRCLING: Time = 10;

impl Agent {
    fn patience(&self) -> Time {
        self.settings.patience.as_nanos().clamp(1, Time::MAX.into()) as Time
    }

    fn is_circling(&self, now: Time) -> bool {
        let Circle { start, laps } = self.progress.circle;
        self.has_order
            && laps >= LAPS
            && start.is_some_and(|start| (now - start.1) / CIRCLING >= self.patience())
    }
}

impl Crowd {
    pub(super) fn note_gain(&mut self, id: AgentId) {
        let agent = &mut self.agents[id];
        // A route also gets shorter when an order is given again, which moves no queue.
        // Nor does one that goes in circles.
        if std::mem::take(&mut agent.progress.has_stepped)
            && agent.has_order
            && agent.progress.circle.laps < LAPS
        {
            agent.progress.gained_at = self.now;
        }
        let (here, circle) = (agent.motion.to, &mut agent.progress.circle);
        let is_within = |(start, _): (Pos, Time)| {
            let level = self.occupancy.layout.level(here.level);
            start.level == here.level && level.is_some_and(|level| level.shape.range(start, here) <= CIRCLE)
        };
        if agent.has_order
            && agent.route.len() >= agent.progress.nearest
            && circle.start.is_some_and(is_within)
        {
            circle.laps += 1;
        } else {
            *circle = Circle { start: agent.has_order.then_some((here, self.now)), laps: 0 };
        }
        agent.progress.shortest = agent.route.len();
        agent.progress.nearest = agent.progress.nearest.min(agent.route.len());
        agent.progress.restart(self.now);
        if (agent.is_resting() || !agent.is_circling(self.now))
            && std::mem::take(&mut agent.progress.is_reported)
        {
            self.events.push((id, Event::Unstuck));
        }
    }

    /// Reports an agent that gets nowhere.
    pub(super) fn note_progress(&mut self, id: AgentId) {
        let agent = &self.agents[id];
        // One that was put on top of another cannot arrive until they have parted.
        let is_done = agent.is_resting() && (agent.is_placed || !agent.has_order);
        if agent.route.len() < agent.progress.shortest || is_done {
            return self.note_gain(id);
        }
        self.hear_of_queue(id);
        let agent = &mut self.agents[id];
        let waited = self.now.saturating_sub(agent.progress.since);
        let patience = agent.patience();
        let waits_its_turn = agent.progress.is_queueing(self.now, patience) && waited / QUEUEING < patience;
        let is_stuck = waited >= patience && !waits_its_turn || agent.is_circling(self.now);
        if agent.has_order && is_stuck && !agent.progress.is_reported {
            agent.progress.is_reported = true;
            self.events.push((id, Event::Stuck));
        }
    }

    /// Who holds the tiles of an agent's next stops. One that holds several comes as often.
    pub(super) fn others_ahead(&self, id: AgentId, stops: usize) -> impl Iterator<Item = AgentId> {
        let agent = &self.agents[id];
        let stops = agent.route.iter().rev().skip(1).take(stops);
        let cells = stops.flat_map(|stop| footprint(&self.occupancy.layout, stop.cell, agent.size()));
        cells.filter_map(|cell| self.occupancy.holder(cell)).filter(move |&other| other != id)
    }

    /// Passes back the news of when the queue last moved. Only real progress makes news, so a ring of agents
    /// that wait for each other hears none.
    fn hear_of_queue(&mut self, id: AgentId) {
        let (agent, layout) = (&self.agents[id], &self.occupancy.layout);
        if agent.stall(self.now) == 0 || self.is_barred(id) {
            return;
        }
        let beside = (1..=NEAR).map_while(|steps| agent.ahead(steps)).flat_map(|stop| {
            let level = layout.level_of(stop);
            level
                .cells_in(level.point(stop) - Point::splat(1), level.point(stop) + Point::splat(agent.size()))
        });
        let others =
            beside.filter_map(|cell| self.occupancy.holder(cell)).chain(self.others_ahead(id, FORESIGHT));
        let news = others.map(|other| {
            let progress = &self.agents[other].progress;
            progress.queue_moved_at.max(if other == id { 0 } else { progress.gained_at })
        });
        self.agents[id].progress.queue_moved_at = news.fold(agent.progress.queue_moved_at, u64::max);
    }
}
