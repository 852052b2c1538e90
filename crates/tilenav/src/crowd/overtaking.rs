//! A fast agent keeps off the tiles of a slow one that is just ahead, and so goes past it.

use super::occupancy::footprint;
use super::{AgentId, Crowd};
use crate::store::Cell;

/// How many of the slow one's next stops are kept off, so that the fast one does not cut in too soon.
const STOPS_KEPT_OFF: usize = 4;
/// Going round costs two steps, so it is not worth it unless trailing would lose more than this.
const WORTHWHILE: f32 = 3.0;

impl Crowd {
    /// An agent just ahead that would hold this one up.
    pub(super) fn slower_ahead(&self, id: AgentId) -> Option<AgentId> {
        let agent = &self.agents[id];
        self.others_ahead(id, 2).find(|&other| {
            let other = &self.agents[other];
            let shared = other.route.len().min(agent.route.len()) as f32;
            other.settings.speed < agent.settings.speed
                && !other.is_frozen()
                && other.is_getting_on(self.now)
                && (agent.settings.speed / other.settings.speed - 1.0) * shared > WORTHWHILE
        })
    }

    /// The tiles that a slow agent is leaving, is on, and is about to take.
    pub(super) fn tiles_kept_off(&self, id: AgentId) -> Vec<Cell> {
        let (agent, layout) = (&self.agents[id], &self.occupancy.layout);
        let stops =
            (0..=STOPS_KEPT_OFF).map_while(|steps| agent.ahead(steps)).chain(layout.cell(agent.motion.from));
        stops.flat_map(|stop| footprint(layout, stop, agent.size())).collect()
    }
}
