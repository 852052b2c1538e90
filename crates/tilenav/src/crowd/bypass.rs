//! Finds a way round agents that will not move, however far it is.
//!
//! The search runs back from the goal and can pause. Agents with one goal share it.

use std::collections::VecDeque;

use super::agent::Role;
use super::occupancy::footprint;
use super::{AgentId, Crowd};
use crate::cost;
use crate::index::Graph;
use crate::queue::QueueOrder;
use crate::search::{Backward, DistanceEstimate, Edge, Node, Outcome, RunOptions, SearchTree, Successors};
use crate::store::Cell;
use crate::{Budget, Map};

/// An agent is barred by those on so many stops of its route.
const FORESIGHT: usize = 12;

#[derive(Clone, Debug, Default)]
pub(super) struct Bypasses {
    pub waiting: VecDeque<AgentId>,
    search: Option<Search>,
    tree: SearchTree,
}

#[derive(Clone, Copy, Debug)]
struct Search {
    id: AgentId,
    /// Where its route ended, and where it stood, when the search began.
    goal: Cell,
    origin: Cell,
}

/// Steps backward that lead through nobody who is there to stay.
struct Unbarred<'a> {
    crowd: &'a Crowd,
    graph: &'a Graph<'a>,
    id: AgentId,
}

impl Successors for Unbarred<'_> {
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let work = 10 * self.crowd.agents[self.id].size().pow(2) as u64;
        if self.crowd.is_barred_at(self.id, node.cell()) {
            return work;
        }
        work + Backward(self.graph).expand(node, |edge| {
            if !self.crowd.jumps_through_other(self.graph, self.id, [edge.to, node.cell()], edge.arrival) {
                offer(edge);
            }
        })
    }
}

impl Bypasses {
    pub fn has_work(&self) -> bool {
        self.search.is_some() || !self.waiting.is_empty()
    }

    /// For when the cells of its tree no longer stand for their tiles.
    pub fn start_over(&mut self) {
        self.waiting.extend(self.search.take().map(|search| search.id));
    }
}

impl Crowd {
    pub(super) fn is_barred_at(&self, id: AgentId, anchor: Cell) -> bool {
        footprint(&self.occupancy.layout, anchor, self.agents[id].size())
            .any(|cell| self.is_planted_on(id, cell))
    }

    /// Whether one who is no part of its group stands in the way for good.
    pub(super) fn is_barred(&self, id: AgentId) -> bool {
        self.is_barred_within(id, FORESIGHT)
    }

    pub(super) fn is_barred_within(&self, id: AgentId, stops: usize) -> bool {
        let agent = &self.agents[id];
        self.others_ahead(id, stops).any(|other| self.agents[other].is_immovable_for(agent))
    }

    pub(super) fn needs_bypass(&self, id: AgentId) -> bool {
        self.agent(id).is_some_and(|agent| agent.has_order && agent.role == Role::Free) && self.is_barred(id)
    }

    pub(super) fn seek_bypass(&mut self, map: &Map, budget: &mut Budget) {
        let mut tree = std::mem::take(&mut self.bypasses.tree);
        if let Some(search) = self.bypasses.search.take() {
            self.search_for_bypass(map, search, &mut tree, budget);
        } else if let Some(id) = self.bypasses.waiting.pop_front()
            && self.has(id)
        {
            self.bypasses.search = self.begin_bypass(map, id, &mut tree);
            self.agents[id].requests.awaits_bypass = self.bypasses.search.is_some();
            budget.spend(1000);
        }
        if self.bypasses.has_work() {
            self.bypasses.tree = tree;
        }
    }

    fn begin_bypass(&self, map: &Map, id: AgentId, tree: &mut SearchTree) -> Option<Search> {
        if !self.needs_bypass(id) {
            return None;
        }
        let agent = &self.agents[id];
        let graph = map.graph(&agent.mover).ok()?;
        let last_free = agent.route.iter().find(|stop| !self.is_barred_at(id, stop.cell))?;
        let step = cost::step(cost::STRAIGHT as f32, graph.cheapest());
        tree.reset(graph.layout().len(), step / 8, QueueOrder::Exact);
        tree.add_start(last_free.cell, 0, 0);
        Some(Search { id, goal: agent.route[0].cell, origin: agent.cell })
    }

    fn search_for_bypass(&mut self, map: &Map, search: Search, tree: &mut SearchTree, budget: &mut Budget) {
        let Search { id, goal, origin } = search;
        let Some(agent) = self.agent(id) else { return };
        let is_wanted = agent.has_order && agent.route.first().is_some_and(|end| end.cell == goal);
        let (true, Ok(graph)) = (is_wanted, map.graph(&agent.mover)) else {
            self.agents[id].requests.awaits_bypass = false;
            return;
        };
        tree.make_room(graph.layout().len());
        let (steps, here) = (Unbarred { crowd: self, graph: &graph, id }, agent.cell);
        let estimate = DistanceEstimate::ignoring_links(&graph, graph.layout().extent_of(&[origin]));
        let outcome = match tree.slot(here) {
            Some(slot) => Outcome::Found(slot),
            None => tree.run(&steps, &estimate, |_, node| node.cell() == here, RunOptions::ONCE, budget),
        };
        match outcome {
            Outcome::Paused => return self.bypasses.search = Some(search),
            Outcome::Found(slot) => {
                // The next agent may have to come through this cell.
                tree.reopen_if_closed(slot);
                let way: Vec<Cell> = tree.ancestors(slot).map(Node::cell).collect();
                budget.spend(60 * way.len() as u64);
                self.take_bypass(map, id, way);
            }
            Outcome::Exhausted => {}
        }
        self.agents[id].requests.awaits_bypass = false;
        budget.spend(10 * self.bypasses.waiting.len() as u64);
        let agent = &self.agents[id];
        let is_alike = |other: &AgentId| {
            let Some(other) = self.agent(*other) else { return false };
            other.route.first().is_some_and(|end| end.cell == goal)
                && other.mover == agent.mover
                && other.settings.team == agent.settings.team
        };
        // One that asks later needs a new tree, as the way may have cleared.
        let next = self
            .bypasses
            .waiting
            .iter()
            .position(is_alike)
            .and_then(|index| self.bypasses.waiting.remove(index));
        self.bypasses.search = next.map(|id| Search { id, ..search });
    }

    fn take_bypass(&mut self, map: &Map, id: AgentId, mut way: Vec<Cell>) {
        let agent = &self.agents[id];
        let Some(joint) = agent.route.iter().position(|stop| Some(&stop.cell) == way.last()) else { return };
        let leads_on = way.len() > 1;
        way.extend(agent.route[..joint].iter().rev().map(|stop| stop.cell));
        let is_walkable = map.graph(&agent.mover).is_ok_and(|graph| {
            agent
                .price(&graph, way.iter().copied())
                .is_some_and(|price| agent.limit().is_none_or(|most| price <= most))
        });
        if leads_on && is_walkable && self.needs_bypass(id) {
            self.agents[id].progress.shortest = way.len();
            self.set_route(id, &way);
            self.wake_soon(id);
        }
    }
}
