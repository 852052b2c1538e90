//! Who holds each cell, and who means to.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::route::Stop;
use super::{AgentId, Crowd};
use crate::geometry::Point;
use crate::store::{Cell, Layout, lengthen};
use crate::{Direction, Map};

/// An agent's number plus one, or 0 for none, because zeroed memory costs nothing until it is touched.
#[derive(Clone, Debug, Default)]
pub(super) struct Claims(Vec<u32>);

impl Claims {
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<AgentId> {
        self.0.get(cell.index())?.checked_sub(1).map(AgentId)
    }

    pub fn set(&mut self, cell: Cell, id: AgentId) {
        self.0[cell.index()] = id.0 + 1;
    }

    /// Those of some cells that an agent has.
    pub fn owned_by(
        &self,
        id: AgentId,
        cells: impl IntoIterator<Item = Cell>,
    ) -> impl Iterator<Item = (Cell, AgentId)> {
        cells.into_iter().filter(move |&cell| self.get(cell) == Some(id)).map(move |cell| (cell, id))
    }

    pub fn release(&mut self, cell: Cell, id: AgentId) {
        if self.get(cell) == Some(id) {
            self.0[cell.index()] = 0;
        }
    }
}

/// What has an entry for each cell.
#[derive(Clone, Debug, Default)]
pub(super) struct Tables {
    pub holders: Claims,
    pub homes: Claims,
    /// Whose route ends here.
    pub goals: Claims,
    /// How many routes leave each cell in each direction.
    pub flows: Vec<[u16; 8]>,
}

impl Tables {
    pub fn claims(&mut self) -> [&mut Claims; 3] {
        [&mut self.holders, &mut self.homes, &mut self.goals]
    }

    pub fn lengthen(&mut self, cells: usize) {
        for claims in self.claims() {
            lengthen(&mut claims.0, cells);
        }
        lengthen(&mut self.flows, cells);
    }

    pub fn count_flow(&mut self, stop: Stop, change: i16) {
        if let Some(way) = stop.way {
            let flow = &mut self.flows[stop.cell.index()][way as usize];
            *flow = flow.wrapping_add_signed(change);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Occupancy {
    pub layout: Arc<Layout>,
    pub era: u32,
    pub tables: Tables,
    /// Counts of agents that are here without holding the cell.
    pub stacked: BTreeMap<Cell, u32>,
}

/// The cells under a unit.
#[inline]
pub(super) fn footprint(layout: &Layout, anchor: Cell, size: i32) -> impl Iterator<Item = Cell> + Clone {
    let rows = if anchor == Cell::OUTSIDE { 0 } else { size };
    let mut next = Point::default();
    std::iter::from_fn(move || {
        while next.y < rows {
            let offset = next;
            next = if next.x + 1 < size {
                Point { x: next.x + 1, ..next }
            } else {
                Point { x: 0, y: next.y + 1 }
            };
            let cell = if offset == Point::default() { Some(anchor) } else { beside(layout, anchor, offset) };
            if cell.is_some() {
                return cell;
            }
        }
        None
    })
}

/// The stored cell that lies a few tiles from another, also past a joined edge.
#[inline]
pub(super) fn beside(layout: &Layout, cell: Cell, offset: Point) -> Option<Cell> {
    let level = layout.level_of(cell);
    if level.wraps() {
        level.cell_at(level.point(cell) + offset)
    } else {
        Some(layout.shifted(cell, offset)).filter(|cell| !cell.is_outside())
    }
}

impl Occupancy {
    /// Whether its cells are numbered as the map's are.
    pub fn is_for(&self, map: &Map) -> bool {
        self.era == map.revision().era && self.layout.version == map.store.layout.version
    }

    #[inline]
    pub fn holder(&self, cell: Cell) -> Option<AgentId> {
        self.tables.holders.get(cell)
    }

    pub fn is_on_stack(&self, agent: &super::Agent) -> bool {
        !self.stacked.is_empty()
            && footprint(&self.layout, agent.cell, agent.size()).any(|cell| self.stacked.contains_key(&cell))
    }

    pub fn holder_under(&self, agent: &super::Agent, test: impl Fn(AgentId) -> bool) -> Option<AgentId> {
        footprint(&self.layout, agent.cell, agent.size())
            .filter_map(|cell| self.holder(cell))
            .find(|&id| test(id))
    }

    pub fn claim(&mut self, id: AgentId, anchor: Cell, size: i32) {
        footprint(&self.layout, anchor, size).for_each(|cell| self.tables.holders.set(cell, id));
    }

    pub fn release(&mut self, id: AgentId, anchor: Cell, size: i32) {
        footprint(&self.layout, anchor, size).for_each(|cell| self.tables.holders.release(cell, id));
    }

    pub fn is_free(&self, id: AgentId, anchor: Cell, size: i32) -> bool {
        footprint(&self.layout, anchor, size).all(|cell| self.holder(cell).is_none_or(|holder| holder == id))
    }

    /// The direction of a neighbour.
    pub fn way(&self, from: Cell, to: Cell) -> Option<Direction> {
        let level = self.layout.level_of(from);
        let around = level.around(from);
        level.lattice().directions().find(|&way| around.cell(way) == to)
    }
}

impl Crowd {
    /// Takes the agent's tiles if they are free, and else notes that it is stacked on them.
    pub(super) fn occupy(&mut self, id: AgentId) {
        let (agent, occupancy) = (&mut self.agents[id], &mut self.occupancy);
        agent.is_placed = occupancy.is_free(id, agent.cell, agent.size());
        if agent.is_placed {
            occupancy.claim(id, agent.cell, agent.size());
        } else {
            footprint(&occupancy.layout, agent.cell, agent.size())
                .for_each(|cell| *occupancy.stacked.entry(cell).or_default() += 1);
        }
    }

    /// An agent leaves its tiles to one that has been put on it and cannot move, as that is the only way for them to part.
    /// If it needs several steps to get off, it has the tiles until the last, as only a holder can step onto them.
    pub(super) fn yield_to_fixtures(&mut self, id: AgentId) {
        if !self.agents[id].is_placed
            && let Some(fixture) = self.occupancy.holder_under(&self.agents[id], |other| {
                self.agents[other].is_frozen() && self.lies_deep_in(id, other)
            })
        {
            self.hand_tiles(fixture, id);
            self.reserve_home_in_place(fixture);
        }
        let tiles = |agent: &super::Agent| footprint(&self.occupancy.layout, agent.cell, agent.size());
        let agent = &self.agents[id];
        if !agent.is_placed || !self.occupancy.is_on_stack(agent) {
            return;
        }
        let is_fixture = |&other: &AgentId| {
            let other = &self.agents[other];
            other.is_frozen()
                && !other.is_placed
                && tiles(other).any(|cell| self.occupancy.holder(cell) == Some(id))
        };
        let Some(fixture) = self.ids().find(is_fixture) else { return };
        if !self.lies_deep_in(id, fixture) {
            self.hand_tiles(id, fixture);
            self.reserve_home_in_place(fixture);
        } else if agent.home == Some(agent.cell) {
            self.give_up_home(id);
        }
        // It may lie on others too.
        let agent = &mut self.agents[id];
        if agent.is_placed && !std::mem::replace(&mut agent.is_evicted, true) && agent.is_resting() {
            agent.progress.restart(self.now);
        }
    }

    /// Whether two overlap so far that no single step parts them.
    fn lies_deep_in(&self, id: AgentId, other: AgentId) -> bool {
        let [own, other] = [id, other].map(|id| &self.agents[id]);
        let apart = self.occupancy.layout.level_of(own.cell).shape.delta(own.motion.to, other.motion.to);
        [apart.x, apart.y].into_iter().all(|axis| (2 - other.size()..own.size() - 1).contains(&axis))
    }

    /// Whether a cell is under one who is stacked, and whom an agent does not overlap already.
    pub(super) fn is_under_stranger(&self, id: AgentId, cell: Cell) -> bool {
        let tiles = |agent: &super::Agent| footprint(&self.occupancy.layout, agent.cell, agent.size());
        let covers = |agent: &super::Agent, cell| tiles(agent).any(|own| own == cell);
        let own = &self.agents[id];
        let is_stranger = |other: &super::Agent| {
            !other.is_placed && covers(other, cell) && !tiles(own).any(|cell| covers(other, cell))
        };
        self.occupancy.stacked.contains_key(&cell)
            && !covers(own, cell)
            && self.agents.iter().any(|(_, other)| is_stranger(other))
    }

    /// Has those on whom an agent lies look for other homes, or step aside if they are stuck on their way.
    pub(super) fn evict_holders(&mut self, id: AgentId) {
        let (agent, layout) = (&self.agents[id], self.occupancy.layout.clone());
        for cell in footprint(&layout, agent.cell, agent.size()) {
            let Some(other) = self.occupancy.holder(cell) else { continue };
            self.agents[other].is_evicted |= self.agents[other].progress.is_reported;
            if self.agents[other].is_resting() {
                self.agents[other].is_evicted = true;
                self.agents[other].progress.restart(self.now);
                self.give_up_home(other);
                self.wake_at(other, (self.now + 1).max(self.agents[other].motion.end));
            }
        }
    }

    fn hand_tiles(&mut self, from: AgentId, to: AgentId) {
        for agent in [from, to] {
            self.vacate(agent);
        }
        for agent in [to, from] {
            self.occupy(agent);
        }
        self.give_up_home(from);
    }

    /// One that cannot move has no turn of its own, in which it could take the tiles that an agent under it is leaving.
    fn wake_fixtures(&mut self, id: AgentId) {
        if self.occupancy.is_on_stack(&self.agents[id]) {
            let is_fixture =
                |&other: &AgentId| self.agents[other].is_frozen() && !self.agents[other].is_placed;
            for fixture in self.ids().filter(is_fixture).collect::<Vec<_>>() {
                self.wake_soon(fixture);
            }
        }
    }

    pub(super) fn vacate(&mut self, id: AgentId) {
        let (agent, occupancy) = (&self.agents[id], &mut self.occupancy);
        occupancy.release(id, agent.cell, agent.size());
        if let Some(entrance) = agent.motion.entrance(&occupancy.layout) {
            occupancy.release(id, entrance, agent.size());
        }
        if agent.is_placed {
            return self.wake_fixtures(id);
        }
        for cell in footprint(&occupancy.layout, agent.cell, agent.size()) {
            match occupancy.stacked.get_mut(&cell) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(occupancy.stacked.remove(&cell)),
            }
        }
    }
}
