//! Tells an agent that waits its turn from one that is stuck.

use super::occupancy::footprint;
use super::{AgentId, Crowd};
use crate::geometry::Point;

/// How many stops of its route an agent looks along, and beside.
const FORESIGHT: usize = 12;
const NEAR: usize = 3;

impl Crowd {
    /// Who holds the tiles of an agent's next stops. One that holds several comes as often.
    pub(super) fn others_ahead(&self, id: AgentId, stops: usize) -> impl Iterator<Item = AgentId> {
        let agent = &self.agents[id];
        let stops = agent.route.iter().rev().skip(1).take(stops);
        let cells = stops.flat_map(|stop| footprint(&self.occupancy.layout, stop.cell, agent.size()));
        cells.filter_map(|cell| self.occupancy.holder(cell)).filter(move |&other| other != id)
    }

    /// Passes back the news of when the queue last moved. Only real progress makes news, so a ring of agents
    /// that wait for each other hears none.
    pub(super) fn hear_of_queue(&mut self, id: AgentId) {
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
