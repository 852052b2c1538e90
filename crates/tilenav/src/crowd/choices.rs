//! The cells that an agent would take next, best first.

use super::agent::Role;
use super::occupancy::footprint;
use super::{AgentId, Crowd, Event};
use crate::cost::{self, Cost};
use crate::geometry::Directions;
use crate::index::Graph;
use crate::map::Scratch;
use crate::queue::QueueOrder;
use crate::rules::Arrival;
use crate::search::{Backward, DistanceEstimate, Edge, Forward, Node, RunOptions, Successors};
use crate::store::Cell;
use crate::{Budget, Direction, Map};

/// How many stops ahead a detour rejoins the route.
const LOOKAHEAD: usize = 8;
/// The work allowed for weighing one agent's neighbours, for each tile of its side.
const WEIGHING: u64 = 12_000;
// What counts against a neighbour, in steps.
const IN_PUSHERS_WAY: f32 = 0.8;
const OFF_ROUTE: f32 = 0.05;
const TAKEN: f32 = 0.02;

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
    fn new(cell: Cell, arrival: Arrival) -> Self {
        let way = if let Arrival::Step(way) = arrival { Some(way) } else { None };
        Self { cell, way, detour: [cell; LOOKAHEAD * 3], detour_len: 0, kept: 0 }
    }

    pub fn toward(graph: &Graph, from: Cell, to: Cell) -> Option<Self> {
        graph.way(from, to).map(|(arrival, _)| Self::new(to, arrival))
    }
}

/// Steps toward the route, dearer through agents that are hard to get past.
struct Detours<'a> {
    crowd: &'a Crowd,
    graph: &'a Graph<'a>,
    id: AgentId,
    step: Cost,
    /// Diagonals that are to cost as much as two straight steps.
    shunned: Directions,
/// The tiles of one that it is overtaking.
berth: Vec<Cell>, }

impl Detours<'_> {
    fn toll(&self, anchor: Cell) -> Cost {
        let agent = &self.crowd.agents[self.id.index()];
        let size = agent.size();
        let holders =
            footprint(self.graph.layout(), anchor, size).filter_map(|cell| self.crowd.occupancy.holder(cell));
        let tolls =
            holders.filter(|&other| other != self.id).map(|other| match &self.crowd.agents[other.index()] {
                other if other.is_fixed_for(agent) => 1000 * self.step,
                other if other.size() > 1 || size > 1 => 2 * self.step,
                other if other.is_resting() => self.step,
                _ => 0,
            });
        let is_in_berth = !self.berth.is_empty() && footprint(self.graph.layout(), anchor, size).any(|cell| self.berth.contains(&cell));
tolls.max().unwrap_or(0) + if is_in_berth { self.step } else { 0 }
    }
}

impl Successors for Detours<'_> {
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let toll = self.toll(node.cell());
        Backward(self.graph).expand(node, |edge| {
            let is_shunned = matches!(edge.arrival, Arrival::Step(way) if self.shunned.has(way));
            offer(Edge { cost: edge.cost + toll + if is_shunned { self.step * 6 / 10 } else { 0 }, ..edge });
        })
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
        let agent = &self.agents[id.index()];
        let next = agent.ahead(1).and_then(|cell| {
            if !graph.is_open(agent.cell) && agent.may_escape {
                Some(Choice::new(cell, Arrival::Step(self.occupancy.way(agent.cell, cell)?)))
            } else {
                Choice::toward(graph, agent.cell, cell)
            }
        });
        if next.is_none() && !agent.is_resting() {
            self.events.extend(agent.has_order.then_some((id, Event::Lost)));
            self.stay_here(id);
            return (Vec::new(), None);
        }
        let (at, must_move) = (agent.cell, pusher.is_some() || !agent.is_placed);
        let sides = graph.layout().level_of(agent.cell).lattice().sides();
        let shunned = if agent.pressed_until > self.now { Directions(!sides.0) } else { Directions::NONE };
        if let Some(next) = next
            && (!graph.is_open(agent.cell)
                || agent.limit().is_some() && agent.is_placed
                || (!must_move || super::tune(42, 1.0) > 0.0 && pusher.is_some() && agent.is_placed && agent.size() == 1 && agent.route.len() > LOOKAHEAD && self.is_sure(id, next.cell)) && next.way.is_none_or(|way| !shunned.has(way))
                    && self.occupancy.is_free(id, next.cell, agent.size())
                    && self.slower_ahead(id).is_none() && self.partner(graph, id, next.cell).is_none())
        {
            return (vec![next], None);
        }
        let may_back_off = must_move || self.may_need_partner(graph, id) || super::tune(40, 1.0) == 0.0;
let mut weigh =
            |shunned| map.scratch_pool.with(|scratch| self.weigh(graph, id, pusher, shunned, may_back_off, scratch));
        let (mut ranked, mut staying) = weigh(shunned);
        let has_diagonals = graph.exits(at).steps.0 & shunned.0 != 0;
        // Between two who rest, a diagonal may be the only way on.
        if has_diagonals && ranked.iter().all(|entry| !must_move && entry.0 >= staying) {
            (ranked, staying) = weigh(Directions::NONE);
        }
        if ranked.is_empty() {
            return (next.into_iter().collect(), None);
        }
        ranked.sort_unstable_by_key(|entry| entry.0);
        let best = Some(ranked[0]).filter(|best| best.0 < staying);
        let partner = best.and_then(|best| self.partner(graph, id, best.1.cell));
        if partner.is_some() {
            ranked.reverse();
        } else if !must_move {
            ranked.retain(|entry| entry.0 < staying);
        }
        (ranked.into_iter().map(|entry| entry.1).collect(), partner)
    }

    fn is_sure(&self, _id: AgentId, cell: Cell) -> bool { !self.chain.wanted.contains(&cell) }

/// What each neighbour would cost on the way to a stop further on, and what waiting a step would.
    fn weigh(
        &mut self,
        graph: &Graph,
        id: AgentId,
        pusher: Option<AgentId>,
        shunned: Directions, may_back_off: bool, Scratch { tree, members: neighbours, .. }: &mut Scratch,
    ) -> (Vec<(Cost, Choice)>, Cost) {
        let agent = &self.agents[id.index()];
        let (at, size) = (agent.cell, agent.size());
        let lookahead = if size == 1 && agent.stall(self.now) == 0 && agent.pressed_until <= self.now + if pusher.is_some() { 6 * agent.beat() } else { 0 } && self.slower_ahead(id).is_none() && self.others_ahead(id, 4).all(|other| self.agents[other.index()].size() == 1 && !self.agents[other.index()].is_resting()) { super::tune(41, 8.0) as usize } else { LOOKAHEAD };
let kept = agent.route.len().saturating_sub(lookahead + 2 * (size as usize - 1)).max(1);
        let step = cost::step(cost::STRAIGHT as f32, graph.cost(at));
        let mut edges = Vec::new();
        Forward::all(graph).expand(Node::root(at), |edge| edges.push(edge));
        edges.retain(|edge| !matches!(edge.arrival, Arrival::Step(way) if shunned.has(way)));
        neighbours.clear();
        neighbours
            .extend(edges.iter().map(|edge| edge.to).filter(|&cell| graph.layout().level_of(at).holds(cell)));
        let distance = DistanceEstimate::ignoring_links(graph, graph.layout().extent_of(neighbours));
        let berth = self.slower_ahead(id).filter(|_| pusher.is_none()).map_or_else(Vec::new, |slow| self.berth_of(slow));
let detours = Detours { crowd: self, graph, id, step, shunned, berth };
        tree.reset(graph.layout().len(), step / 4, QueueOrder::Exact);
        tree.add_start(agent.route[kept - 1].cell, 0, 0);
        let mut unweighed = edges.len() + 1;
        let is_last = |_, node: Node| {
            unweighed -=
                usize::from(node.cell() == at) + edges.iter().filter(|edge| edge.to == node.cell()).count();
            // What is no nearer than where it stands is worse than waiting.
unweighed == 0 || node.cell() == at && !may_back_off };
        tree.run(
            &detours,
            &distance,
            is_last,
            RunOptions::ONCE,
            &mut Budget::new(WEIGHING * size as u64 + 40 * graph.surcharge()),
        );
        let Some(here) = tree.reached(at) else { return (Vec::new(), 0) };
        let pushers_way =
            [2, 3].map(|steps| pusher.and_then(|pusher| self.agents[pusher.index()].ahead(steps)));
        // Chance breaks the dances that fixed preferences keep up, and in the end outweighs dear ground.
        let unrest = agent.progress.unrest.saturating_sub(1) + agent.progress.remedies.saturating_sub(2);
        let whim = if pusher.is_some() {
            10 + 400 * unrest.min(6) + 1000 * unrest.saturating_sub(10).min(30)
        } else {
            10
        };
        let mut random = self.random.clone();
        let ranked = edges.iter().filter_map(|edge| {
            let (slot, mut choice) = (tree.slot(edge.to)?, Choice::new(edge.to, edge.arrival));
            let length = tree.ancestors(slot).count() - 1;
            if length <= choice.detour.len() {
                choice
                    .detour
                    .iter_mut()
                    .zip(tree.ancestors(slot))
                    .for_each(|(cell, node)| *cell = node.cell());
                (choice.detour_len, choice.kept) = (length as u8, kept as u32);
            }
            let hindrances = [
                (pushers_way.contains(&Some(edge.to)), super::tune(51, 0.8)),
                (!self.occupancy.is_free(id, edge.to, size), super::tune(52, 0.02)),
                (agent.ahead(1) != Some(edge.to), super::tune(54, 0.05)),
            ];
            let share = hindrances.iter().filter(|entry| entry.0).map(|entry| entry.1).sum::<f32>() + choice.way.map_or(0.0, |way| { let f = &self.occupancy.flows[edge.to.index()]; let all: f32 = f.iter().map(|&f| f32::from(f)).sum(); super::tune(53, 0.0) * f32::from(f[way.turned(4) as usize]) / (all + 1.0) }) + random.below(whim) as f32 / 1e3;
            // Or to go there and back through a cheap link would seem better than waiting.
            let is_side_trip = choice.way.is_none() && agent.ahead(1) != Some(edge.to);
            let fare = if is_side_trip { edge.cost.max(step) } else { edge.cost };
            Some((
                tree.node(slot).cost + fare + detours.toll(edge.to) + (step as f32 * share) as Cost,
                choice,
            ))
        });
        let ranked = ranked.collect();
        self.random = random;
        (ranked, here.cost + step - step / 32)
    }

    /// Updates the route of an agent that has just taken a choice.
    pub(super) fn follow_choice(&mut self, id: AgentId, choice: Choice) {
        let agent = &mut self.agents[id.index()];
        if agent.role != Role::Free {
            agent.progress.unrest = 0;
            return self.step_route(id, choice.cell);
        }
        if agent.is_resting() {
            agent.rank = super::agent::Rank::new(self.now, 1, agent.beat());
            let was_calm = self.now - agent.progress.since > 8 * agent.beat();
            agent.progress.unrest = if was_calm { 0 } else { agent.progress.unrest + 1 };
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
            || self.agents[id.index()].route.len() - 1
                == choice.kept as usize + usize::from(choice.detour_len)
    }
}
