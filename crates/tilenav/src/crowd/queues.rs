//! Tells an agent that waits its turn from one that is stuck.

use super::motion::Time;
use super::occupancy::footprint;
use super::{AgentId, Crowd};
use crate::geometry::Point;

/// How many stops of its route an agent looks along.
const FORESIGHT: usize = 12;

impl Crowd {
    /// Whether others on the way ahead have come nearer to their goals within some time, and nobody bars it for good.
    pub(super) fn is_queueing(&self, id: AgentId, within: Time) -> bool {
        let (agent, layout) = (&self.agents[id.index()], &self.occupancy.layout);
        let other_on =
            |cell| Some(&self.agents[self.occupancy.holder(cell).filter(|&other| other != id)?.index()]);
        let stops = (1..=FORESIGHT).map_while(|steps| agent.ahead(steps));
        let mut in_the_way =
            stops.clone().flat_map(|stop| footprint(layout, stop, agent.size())).filter_map(other_on);
        let beside = stops.flat_map(|stop| {
            let level = layout.level_of(stop);
            level
                .cells_in(level.point(stop) - Point::splat(1), level.point(stop) + Point::splat(agent.size()))
        });
        !in_the_way.any(|other| other.is_planted_for(agent))
            && beside.filter_map(other_on).any(|other| other.progress.gained_at + within > self.now)
    }
}
