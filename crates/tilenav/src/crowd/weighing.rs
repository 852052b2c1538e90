//! Prices the neighbours of an agent that cannot simply go on.

use super::choices::{Choice, LOOKAHEAD};
use super::occupancy::footprint;
use super::{AgentId, Crowd};
use crate::Budget;
use crate::cost::{self, Cost};
use crate::geometry::Directions;
use crate::index::Graph;
use crate::map::Scratch;
use crate::queue::QueueOrder;
use crate::rules::Arrival;
use crate::search::{Backward, DistanceEstimate, Edge, Forward, Node, RunOptions, Successors};
use crate::store::Cell;

/// How many stops ahead a detour rejoins the route, if it is only to dodge one who is passing.
const DODGE: usize = 4;
/// The work allowed for weighing one agent's neighbours, for each tile of its side.
const WEIGHING: u64 = 12_000;
// What counts against a neighbour, in steps.
const IN_PUSHERS_WAY: f32 = 0.8;
/// If all routes through it come the other way. Lanes would break up without this.
const WRONG_LANE: f32 = 0.4;
const OFF_ROUTE: f32 = 0.05;
const TAKEN: f32 = 0.02;
/// Chance breaks ties, by up to so many thousandths of a step. Fixed preferences would keep up a livelock.
const NOISE: u32 = 10;

#[derive(Clone, Copy)]
pub(super) struct Situation {
    pub id: AgentId,
    pub pusher: Option<AgentId>,
    /// Diagonals that are not to be taken.
    pub avoided: Directions,
    /// Whether steps that are worse than waiting are of interest.
    pub may_back_off: bool,
}

/// Steps toward the route, costlier through agents that are hard to get past.
struct Detours<'a> {
    crowd: &'a Crowd,
    graph: &'a Graph<'a>,
    id: AgentId,
    step: Cost,
    /// Diagonals that are to cost as much as two straight steps.
    avoided: Directions,
    /// The tiles of one that it is overtaking.
    kept_off: Vec<Cell>,
}

impl Detours<'_> {
    fn extra_cost(&self, anchor: Cell) -> Cost {
        let agent = &self.crowd.agents[self.id];
        let size = agent.size();
        let holders =
            footprint(self.graph.layout(), anchor, size).filter_map(|cell| self.crowd.occupancy.holder(cell));
        let costs = holders.filter(|&other| other != self.id).map(|other| match &self.crowd.agents[other] {
            other if other.is_fixed_for(agent) => 1000 * self.step,
            other if other.size() > 1 || size > 1 => 2 * self.step,
            other if other.is_resting() => self.step,
            _ => 0,
        });
        let is_kept_off = !self.kept_off.is_empty()
            && footprint(self.graph.layout(), anchor, size).any(|cell| self.kept_off.contains(&cell));
        costs.max().unwrap_or(0) + if is_kept_off { self.step } else { 0 }
    }
}

impl Successors for Detours<'_> {
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let extra = self.extra_cost(node.cell());
        Backward(self.graph).expand(node, |edge| {
            if self.crowd.jumps_through_other(self.graph, self.id, [edge.to, node.cell()], edge.arrival) {
                return;
            }
            let is_avoided = matches!(edge.arrival, Arrival::Step(way) if self.avoided.has(way));
            offer(Edge { cost: edge.cost + extra + if is_avoided { self.step * 6 / 10 } else { 0 }, ..edge });
        })
    }
}

impl Crowd {
    /// What each neighbour would cost on the way to a stop further on, and what waiting a step would.
    pub(super) fn weigh(
        &mut self,
        graph: &Graph,
        situation: Situation,
        Scratch { tree, members: neighbours, .. }: &mut Scratch,
    ) -> (Vec<(Cost, Choice)>, Cost) {
        let Situation { id, pusher, avoided, may_back_off } = situation;
        let agent = &self.agents[id];
        let (at, size) = (agent.cell, agent.size());
        let slower = if pusher.is_none() { self.slower_ahead(id) } else { None };
        let lookahead = if slower.is_none() && self.is_dodging(id, pusher) { DODGE } else { LOOKAHEAD };
        let kept = agent.route.len().saturating_sub(lookahead + 2 * (size as usize - 1)).max(1);
        let step = cost::step(cost::STRAIGHT as f32, graph.cost(at));
        let mut edges = Vec::with_capacity(8);
        Forward::all(graph).expand(Node::root(at), |edge| edges.push(edge));
        let stall = agent.stall(self.now).max(self.stall_of_first_pusher());
        let costliest = agent.tolerable_cost(graph, stall);
        edges.retain(|edge| {
            !matches!(edge.arrival, Arrival::Step(way) if avoided.has(way))
                && agent.may_enter(graph, edge.to)
                && graph.cost(edge.to) <= costliest
                && !self.jumps_through_other(graph, id, [at, edge.to], edge.arrival)
        });
        neighbours.clear();
        neighbours
            .extend(edges.iter().map(|edge| edge.to).filter(|&cell| graph.layout().level_of(at).holds(cell)));
        let distance = DistanceEstimate::ignoring_links(graph, graph.layout().extent_of(neighbours));
        let kept_off = slower.map_or_else(Vec::new, |slow| self.tiles_kept_off(slow));
        let detours = Detours { crowd: self, graph, id, step, avoided, kept_off };
        tree.reset(graph.layout().len(), step / 4, QueueOrder::Exact);
        tree.add_start(agent.route[kept - 1].cell, 0, 0);
        let mut unweighed = edges.len() + 1;
        let is_last = |_, node: Node| {
            unweighed -=
                usize::from(node.cell() == at) + edges.iter().filter(|edge| edge.to == node.cell()).count();
            unweighed == 0 || node.cell() == at && !may_back_off
        };
        let mut budget = Budget::new(WEIGHING * size as u64 + 40 * graph.surcharge());
        tree.run(&detours, &distance, is_last, RunOptions::ONCE, &mut budget);
        let Some(here) = tree.reached(at) else { return (Vec::new(), 0) };
        let (mut random, mut ranked) = (self.random.clone(), Vec::with_capacity(edges.len()));
        for (edge, slot) in edges.iter().filter_map(|edge| Some((edge, tree.slot(edge.to)?))) {
            let choice =
                Choice::new(edge.to, edge.arrival).with_detour(tree.ancestors(slot).map(Node::cell), kept);
            let share = self.hindrance(id, pusher, &choice) + random.below(NOISE) as f32 / 1e3;
            // Or to go there and back through a cheap link would seem better than waiting.
            let is_side_trip = choice.way.is_none() && agent.ahead(1) != Some(edge.to);
            let cost = if is_side_trip { edge.cost.max(step) } else { edge.cost };
            ranked.push((
                tree.node(slot).cost + cost + detours.extra_cost(edge.to) + (step as f32 * share) as Cost,
                choice,
            ));
        }
        self.random = random;
        (ranked, here.cost + step - step / 32)
    }

    /// Whether it is small and has had no trouble, and only small ones on the move are ahead.
    fn is_dodging(&self, id: AgentId, pusher: Option<AgentId>) -> bool {
        let agent = &self.agents[id];
        let is_passing = |other: AgentId| self.agents[other].size() == 1 && !self.agents[other].is_resting();
        agent.size() == 1
            && (pusher.is_some() || agent.pressed_until <= self.now)
            && agent.stall(self.now) == 0
            && self.others_ahead(id, DODGE).all(is_passing)
    }

    /// In steps.
    fn hindrance(&self, id: AgentId, pusher: Option<AgentId>, choice: &Choice) -> f32 {
        let agent = &self.agents[id];
        let is_ahead_of =
            |pusher: AgentId| (2..=3).any(|steps| self.agents[pusher].ahead(steps) == Some(choice.cell));
        let hindrances = [
            (pusher.is_some_and(is_ahead_of), IN_PUSHERS_WAY),
            (!self.occupancy.is_free(id, choice.cell, agent.size()), TAKEN),
            (agent.ahead(1) != Some(choice.cell), OFF_ROUTE),
        ];
        let flows = self.occupancy.tables.flows[choice.cell.index()].map(f32::from);
        let oncoming =
            choice.way.map_or(0.0, |way| flows[way.opposite() as usize] / (flows.iter().sum::<f32>() + 1.0));
        hindrances.iter().filter(|entry| entry.0).map(|entry| entry.1).sum::<f32>() + WRONG_LANE * oncoming
    }
}
