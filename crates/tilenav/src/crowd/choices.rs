//! The cells that an agent would take next, best first.

use super::agent::Role;
use super::weighing::Situation;
use super::{AgentId, Crowd};
use crate::geometry::Directions;
use crate::index::Graph;
use crate::rules::Arrival;
use crate::store::Cell;
use crate::{Direction, Map};

/// In steps.
pub(super) const LONGEST_PARTING: u64 = 32;

/// How many stops ahead a detour rejoins the route.
pub(super) const LOOKAHEAD: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub cell: Cell,
    /// `None` for a link.
    pub way: Option<Direction>,
    /// The cells from here back to the route, and the number of stops that the route keeps.
    detour: [Cell; LOOKAHEAD * 3],
    detour_len: u8,
    kept: u32,
}

impl Choice {
    pub fn new(cell: Cell, arrival: Arrival) -> Self {
        let way = if let Arrival::Step(way) = arrival { Some(way) } else { None };
        Self { cell, way, detour: [cell; LOOKAHEAD * 3], detour_len: 0, kept: 0 }
    }

    /// Notes the way back to the route, whose last cell is the last of the stops that are kept, unless it is too long.
    pub fn with_detour(mut self, mut way: impl Iterator<Item = Cell>, kept: usize) -> Self {
        let count = self.detour.iter_mut().zip(&mut way).map(|(slot, cell)| *slot = cell).count();
        if way.next().is_none() {
            self.detour_len = count as u8 - 1;
            self.kept = kept as u32;
        }
        self
    }

    pub fn toward(graph: &Graph, from: Cell, to: Cell) -> Option<Self> {
        graph.way(from, to).map(|(arrival, _)| Self::new(to, arrival))
    }
}

impl Crowd {
    /// The choices, and an agent to pull along if the first of them is a way of backing out.
    pub(super) fn choices(
        &mut self,
        map: &Map,
        graph: &Graph,
        id: AgentId,
        pusher: Option<AgentId>,
    ) -> (Vec<Choice>, Option<AgentId>) {
        self.trade_homes(graph, id);
        let agent = &self.agents[id];
        let next = agent.ahead(1).and_then(|cell| {
            if !graph.is_open(agent.cell) && agent.may_escape {
                Some(Choice::new(cell, Arrival::Step(self.occupancy.way(agent.cell, cell)?)))
            } else if !graph.is_open(agent.cell) {
                graph.leap_between(agent.cell, cell).map(|_| Choice::new(cell, Arrival::Link))
            } else if agent.is_held_by_zone() || graph.ends_move(cell) && agent.route.len() > 2 {
                None
            } else {
                Choice::toward(graph, agent.cell, cell)
            }
        });
        if next.is_none() && !agent.is_resting() {
            self.lose_route(id);
            return (Vec::new(), None);
        }
        // One that has long failed to part from another waits for its way, and does not flail.
        if !agent.is_placed
            && (!agent.has_order || agent.may_escape)
            && agent.stall(self.now) >= LONGEST_PARTING
        {
            let is_free = |next: &Choice| self.occupancy.is_free(id, next.cell, agent.size());
            return (next.into_iter().filter(is_free).collect(), None);
        }
        let (at, must_move) = (
            agent.cell,
            pusher.is_some() || !agent.is_placed || agent.is_evicted && self.occupancy.is_on_stack(agent),
        );
        let sides = graph.layout().level_of(agent.cell).lattice().sides();
        let avoided = if agent.pressed_until > self.now && agent.is_placed {
            Directions(!sides.0)
        } else {
            Directions::NONE
        };
        if let Some(next) = next
            && (!graph.is_open(agent.cell)
                || agent.limit().is_some() && agent.is_placed
                || next.way.is_none_or(|way| !avoided.has(way))
                    && self.may_take(graph, id, next)
                    && self.can_go_on(graph, id, next.cell, must_move))
        {
            return (vec![next], None);
        }
        let mut situation =
            Situation { id, pusher, avoided, may_back_off: must_move || graph.exits(at).is_linked() };
        loop {
            let (mut ranked, staying) =
                map.scratch_pool.with(|scratch| self.weigh(graph, situation, scratch));
            ranked.sort_unstable_by_key(|entry| entry.0);
            let best = ranked.first().filter(|best| best.0 < staying);
            let partner = best.and_then(|best| self.partner(graph, id, best.1.cell));
            if best.is_none()
                && (!must_move || ranked.is_empty())
                && graph.exits(at).steps.0 & situation.avoided.0 != 0
            {
                // Between two who rest, a diagonal may be the only way on.
                situation.avoided = Directions::NONE;
            } else if ranked.is_empty() {
                return (next.into_iter().collect(), None);
            } else if partner.is_some() && !situation.may_back_off {
                situation.may_back_off = true;
            } else {
                if partner.is_some() {
                    ranked.reverse();
                } else if !must_move {
                    ranked.retain(|entry| entry.0 < staying);
                }
                return (ranked.into_iter().map(|entry| entry.1).collect(), partner);
            }
        }
    }

    /// Whether an agent may take a step that the map allows, if its end is free.
    pub(super) fn may_take(&self, graph: &Graph, id: AgentId, choice: Choice) -> bool {
        let (agent, arrival) = (&self.agents[id], choice.way.map_or(Arrival::Link, Arrival::Step));
        agent.may_enter(graph, choice.cell)
            && graph.gate(agent.cell, choice.cell).is_none()
            && !self.jumps_through_other(graph, id, [agent.cell, choice.cell], arrival)
    }

    /// Whether there is no need to look at any cell but the next of its route.
    fn can_go_on(&self, graph: &Graph, id: AgentId, next: Cell, must_move: bool) -> bool {
        let agent = &self.agents[id];
        // One that is soon to stop had better leave the pusher's way.
        let makes_way = || {
            agent.is_placed
                && agent.size() == 1
                && agent.route.len() > LOOKAHEAD
                && !self.chain.wanted.contains(&next)
                && !self.plans.has_booked(next)
        };
        (!must_move || makes_way())
            && self.occupancy.is_free(id, next, agent.size())
            && self.slower_ahead(id).is_none()
            && self.partner(graph, id, next).is_none()
    }

    /// Updates the route of an agent that has just taken a choice.
    pub(super) fn follow_choice(&mut self, id: AgentId, choice: Choice) {
        let pusher = self.chain.first_pusher();
        let is_feud = pusher
            .map(|pusher| &self.agents[pusher])
            .is_some_and(|pusher| !pusher.has_order || pusher.may_escape && pusher.progress.is_reported);
        let agent = &mut self.agents[id];
        if agent.role != Role::Free {
            agent.progress.displacements = 0;
            return self.step_route(id, choice.cell);
        }
        // One that has to part from another before it can arrive gains nothing by stepping off and back.
        if agent.is_resting() && (agent.is_placed || !agent.has_order) {
            agent.rank = super::agent::Rank::new(self.now, 1, agent.step_time());
            // One whose goal moves with this one may never get past.
            let is_pestered = std::mem::replace(&mut agent.progress.pushed_by, pusher) == pusher
                && agent.progress.displacements > 0;
            agent.note_displacement(self.now, is_feud || is_pestered);
            let was_calm = self.now - agent.progress.since > 8 * agent.step_time();
            agent.progress.displacements = if was_calm { 0 } else { agent.progress.displacements + 1 };
            agent.progress.restart(self.now);
            agent.progress.shortest = 2;
        }
        let length = agent.route.len();
        if agent.ahead(1) == Some(choice.cell) && self.keeps_route(id, choice) {
            self.truncate_route(id, length - 1);
        } else if choice.kept == 0 {
            self.push_stop(id, choice.cell);
        } else {
            self.truncate_route(id, choice.kept as usize);
            choice.detour[..choice.detour_len.into()].iter().rev().for_each(|&cell| self.push_stop(id, cell));
        }
        self.count_step(id);
    }

    /// Whether the route is as short as the choice's detour, and no harder to pass.
    fn keeps_route(&self, id: AgentId, choice: Choice) -> bool {
        choice.kept == 0
            || self.agents[id].route.len() - 1 == choice.kept as usize + usize::from(choice.detour_len)
    }
}
