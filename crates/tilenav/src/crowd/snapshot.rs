//! Saves a crowd and puts it back, without copying or clearing the tables that have an entry for each cell.

use std::sync::Arc;

use super::occupancy::{Tables, footprint};
use super::{AgentId, Crowd};
use crate::store::Cell;

/// All that decides what a [`Crowd`] does next. Clones share their memory.
#[derive(Clone, Debug)]
pub struct CrowdSnapshot(Arc<Saved>);

#[derive(Debug)]
struct Saved {
    /// Its tables are empty.
    crowd: Crowd,
    claims: ClaimLists,
}

/// The entries of each of [`Tables::claims`]. Where two agents want one cell, the agents do not tell who has it.
type ClaimLists = [Vec<(Cell, AgentId)>; 3];

impl Crowd {
    /// Saves the crowd, with the events that have not been taken.
    ///
    /// The cost follows the number of agents, and not the size of the map. A remedy's search that is paused is copied whole.
    pub fn snapshot(&mut self) -> CrowdSnapshot {
        let claims = self.list_claims();
        let tables = std::mem::take(&mut self.occupancy.tables);
        let crowd = self.clone();
        self.occupancy.tables = tables;
        CrowdSnapshot(Arc::new(Saved { crowd, claims }))
    }

    /// Becomes the crowd that was saved, which may have been another one.
    ///
    /// If the map is put back too, with its [`Revision`](crate::Revision) and its indexes, the same calls give the
    /// same results again, bit for bit.
    pub fn restore(&mut self, snapshot: &CrowdSnapshot) {
        let Saved { crowd: saved, claims } = &*snapshot.0;
        let old_claims = self.list_claims();
        let mut tables = std::mem::take(&mut self.occupancy.tables);
        tables.lengthen(saved.occupancy.layout.len());
        for ((table, old), new) in tables.claims().into_iter().zip(old_claims).zip(claims) {
            for (cell, id) in old {
                table.release(cell, id);
            }
            for &(cell, id) in new {
                table.set(cell, id);
            }
        }
        self.count_other_stops(saved, &mut tables, -1);
        saved.count_other_stops(self, &mut tables, 1);
        *self = saved.clone();
        self.occupancy.tables = tables;
    }

    /// Counts in the flows those stops that the same agent's route in another crowd does not have.
    fn count_other_stops(&self, other: &Self, tables: &mut Tables, change: i16) {
        for (index, agent) in &self.agents {
            let shared = other.agents.get(index).map_or(0, |twin| agent.route.shared_with(&twin.route));
            agent.route[shared..].iter().for_each(|&stop| tables.count_flow(stop, change));
        }
    }

    fn list_claims(&self) -> ClaimLists {
        let (layout, tables) = (&self.occupancy.layout, &self.occupancy.tables);
        let [mut holders, mut homes, mut goals] = [(); 3].map(|()| Vec::with_capacity(self.agents.len()));
        for (index, agent) in &self.agents {
            let id = AgentId(index as u32);
            let body = |anchor| footprint(layout, anchor, agent.size());
            for anchor in [Some(agent.cell), agent.motion.entrance(layout)].into_iter().flatten() {
                holders.extend(tables.holders.owned_by(id, body(anchor)));
            }
            if let Some(home) = agent.home {
                homes.extend(tables.homes.owned_by(id, body(home)));
            }
            goals.extend(tables.goals.owned_by(id, agent.route.first().map(|goal| goal.cell)));
        }
        [holders, homes, goals]
    }
}
