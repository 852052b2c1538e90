//! New routes that price the traffic which all routes add up to.

use super::occupancy::footprint;
use super::route::Stop;
use super::{AgentId, Crowd};
use crate::cost::{self, Cost};
use crate::geometry::Directions;
use crate::index::Graph;
use crate::map::Scratch;
use crate::queue::QueueOrder;
use crate::rules::Arrival;
use crate::search::{
    CombinedEstimate, Edge, Forward, Node, Outcome, RunOptions, Successors, Tolerance, Turning,
};
use crate::store::Cell;
use crate::{Budget, Feature, Map};

/// The work allowed for one new route. It doubles with each attempt to get unstuck, four times at most.
const ROUTE_WORK: u64 = 400_000;
/// The work of taking a stop off a route and putting one on.
const STOP_WORK: i64 = 50;
/// Extra costs are guesses, so the very cheapest way is not worth its search.
const TOLERANCE: f32 = 0.12;

/// A route is priced again after this many steps, for this many steps ahead.
const ROUTE_LIFE: u32 = 16;
const HORIZON: usize = 160;
/// In a larger crowd each agent's turn would come once in many seconds, which gains nothing. There only those who are
/// held up get a new route, and only for the next few steps.
const MOST_ROUTED: usize = 4000;
const NEAR_HORIZON: usize = 16;

// Extra costs, in steps. They were fitted to random draws on the maps of Stern et al. 2019.
/// For each route that comes the other way.
const HEAD_ON: f32 = 0.35;
/// So many steps ahead, routes may have changed or be done with, and count half.
const HALF_TRUST: f32 = 64.0;
/// The share of a route that counts as head-on when it is 45° off.
const SLANTING: f32 = 0.7;
/// More for meeting one on a diagonal, so that lanes form.
const WEAVING: f32 = 0.6;
const CROSSING: f32 = 0.03;
/// For moving someone off their goal, and for each step that they will have rested there.
const DISTURBING: f32 = 2.5;
const PER_STEP_RESTED: f32 = 0.4;
const MOST_FOR_DISTURBING: f32 = 16.0;
/// For each step that the agent on a tile has gone without progress.
const PER_STEP_STALLED: f32 = 0.1;
const IMMOVABLE: f32 = 1e5;
/// The share of a way's cost that is walking rather than extra costs.
const WALKING_SHARE: f32 = 0.65;

/// Steps that cost more where others are, or are going to be.
struct Traffic<'a, S> {
    steps: S,
    crowd: &'a Crowd,
    graph: &'a Graph<'a>,
    id: AgentId,
    size: i32,
    step: f32,
    sides: Directions,
}

impl<S> Traffic<'_, S> {
    /// For a big agent, those of all the rows that it takes up.
    #[inline]
    fn flows_under(&self, anchor: Cell) -> [u16; 8] {
        let occupancy = &self.crowd.occupancy;
        if self.size == 1 {
            return occupancy.tables.flows[anchor.index()];
        }
        let mut sums = [0_u16; 8];
        for cell in footprint(&occupancy.layout, anchor, self.size) {
            sums = std::array::from_fn(|way| {
                sums[way].saturating_add(occupancy.tables.flows[cell.index()][way])
            });
        }
        sums.map(|sum| sum.div_ceil(self.size as u16))
    }

    /// In steps.
    #[inline]
    fn extra_cost(&self, node: Node, edge: &Edge) -> f32 {
        let Crowd { agents, occupancy, .. } = self.crowd;
        let mut extra = 0.0;
        let when = node.cost as f32 / self.step;
        if let Arrival::Step(way) = edge.arrival {
            let flows = self.flows_under(edge.to);
            let flow = |eighths| f32::from(flows[way.turned(eighths) as usize]);
            let head_on = flow(4) + SLANTING * (flow(3) + flow(5));
            if !self.sides.has(way) {
                extra += head_on * WEAVING;
            }
            let all = flows.iter().map(|&flow| u32::from(flow)).sum::<u32>() as f32;
            extra += head_on * HEAD_ON / (1.0 + when / HALF_TRUST) + (all - flow(0)) * CROSSING;
        }
        if let Some(other) = occupancy.tables.goals.get(edge.to).filter(|&other| other != self.id) {
            let late = when * WALKING_SHARE + 2.0 - agents[other].route.len() as f32;
            if late > 0.0 {
                extra += (DISTURBING + late * PER_STEP_RESTED).min(MOST_FOR_DISTURBING);
            }
        }
        if self.size == 1 {
            return extra + self.cost_of_holder(edge.to);
        }
        footprint(&occupancy.layout, edge.to, self.size)
            .fold(extra, |sum, cell| sum + self.cost_of_holder(cell))
    }

    #[inline]
    fn cost_of_holder(&self, cell: Cell) -> f32 {
        let Crowd { agents, occupancy, now, .. } = self.crowd;
        match occupancy.holder(cell).filter(|&other| other != self.id).map(|other| &agents[other]) {
            Some(other) if other.is_fixed_for(&agents[self.id]) => IMMOVABLE,
            Some(other) => (other.stall(*now) as f32 * PER_STEP_STALLED).min(50.0) / self.size.pow(2) as f32,
            None => 0.0,
        }
    }
}

impl<S: Successors> Successors for Traffic<'_, S> {
    const HAS_HEADINGS: bool = S::HAS_HEADINGS;

    #[inline]
    fn handicap(&self, node: Node, other: Arrival) -> Cost {
        self.steps.handicap(node, other)
    }

    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let priced = |edge: Edge| {
            if !self.crowd.jumps_through_other(self.graph, self.id, [node.cell(), edge.to], edge.arrival) {
                offer(Edge { cost: edge.cost + cost::step(self.step, self.extra_cost(node, &edge)), ..edge });
            }
        };
        self.steps.expand(node, priced) + 50 * self.size.pow(2) as u64
    }
}

impl Crowd {
    pub(super) fn count_step(&mut self, id: AgentId) {
        let agent = &mut self.agents[id];
        agent.route_age += 1;
        if agent.route_age >= ROUTE_LIFE {
            self.ask_for_better_route(id);
        }
    }

    fn is_very_large(&self) -> bool {
        self.agents.len() > MOST_ROUTED
    }

    /// For one that is not badly held up. In a very large crowd it goes without.
    pub(super) fn ask_for_better_route(&mut self, id: AgentId) {
        if !self.is_very_large() {
            self.ask_for_route(id);
        }
    }

    pub(super) fn ask_for_route(&mut self, id: AgentId) {
        let agent = &mut self.agents[id];
        if !std::mem::replace(&mut agent.requests.awaits_route, true) {
            self.unrouted.push_back(id);
        }
    }

    pub(super) fn reroute_some(&mut self, map: &Map) {
        while self.credit.routes > 0
            && let Some(id) = self.unrouted.pop_front()
        {
            if self.has(id) && std::mem::take(&mut self.agents[id].requests.awaits_route) {
                self.reroute(map, id);
            }
        }
    }

    /// Whether all who use the route beyond its first so many stops go the same way, and none of them is held up.
    fn has_clear_run(&self, id: AgentId, kept: usize) -> bool {
        let agent = &self.agents[id];
        let is_one_way = |pair: &[Stop]| {
            let (flows, own) =
                (self.occupancy.tables.flows[pair[0].cell.index()], pair[0].way.or(pair[1].way));
            own.is_some_and(|way| (1..8).all(|eighths| flows[way.turned(eighths) as usize] == 0))
        };
        let is_moving = |other: AgentId| self.agents[other].is_getting_on(self.now);
        let is_left_free = |(steps, stop): (usize, &Stop)| {
            self.occupancy
                .tables
                .goals
                .get(stop.cell)
                .is_none_or(|other| other == id || self.agents[other].route.len() > steps + 1)
        };
        agent.progress.retries == 0
            && agent.route[kept - 1..].windows(2).all(is_one_way)
            && agent.route[kept - 1..].iter().rev().enumerate().all(is_left_free)
            && self.others_ahead(id, agent.route.len() - kept).all(is_moving)
    }

    /// The cells from where what is left of the route begins back to the agent, without the first.
    fn way_through_traffic(
        &self,
        map: &Map,
        graph: &Graph,
        id: AgentId,
        steps: impl Successors,
        budget: &mut Budget,
    ) -> Option<Vec<Cell>> {
        let agent = &self.agents[id];
        let (goal, step) =
            ([agent.route.last()?.cell], cost::step(cost::STRAIGHT as f32, graph.cost(agent.cell)));
        let sides = graph.layout().level_of(agent.cell).lattice().sides();
        let traffic = Traffic { steps, crowd: self, graph, id, size: agent.size(), step: step as f32, sides };
        let estimate = CombinedEstimate::new(graph, graph.layout().extent_of(&goal), &goal);
        let rules = RunOptions { tolerance: Tolerance::new(TOLERANCE), ..RunOptions::ONCE };
        map.scratch_pool.with(|Scratch { tree, .. }| {
            tree.reset(graph.layout().len(), step / 8, QueueOrder::Exact);
            tree.add_start(agent.cell, 0, 0);
            let Outcome::Found(end) =
                tree.run(&traffic, &estimate, |_, node| node.cell() == goal[0], rules, budget)
            else {
                return None;
            };
            Some(tree.ancestors(end).skip(1).map(Node::cell).collect())
        })
    }

    /// Replaces the next stretch of the route with the cheapest way through the traffic.
    pub(super) fn reroute(&mut self, map: &Map, id: AgentId) {
        let horizon = if self.is_very_large() { NEAR_HORIZON } else { HORIZON };
        let agent = &mut self.agents[id];
        agent.route_age = 0;
        if agent.keeps_to_path && agent.has_order && agent.progress.retries == 0 {
            return;
        }
        let (mover, start, old_len) = (agent.mover.clone(), agent.cell, agent.route.len());
        let Some(graph) = map.graph(&mover).ok().filter(|graph| old_len > 2 && graph.is_open(start)) else {
            return;
        };
        let effort = agent.progress.retries.saturating_sub(1).min(4);
        let kept = old_len.saturating_sub(horizon << effort).max(1);
        if self.has_clear_run(id, kept) {
            self.credit.routes -= STOP_WORK * (old_len - kept) as i64;
            return;
        }
        let mut budget = Budget::new(ROUTE_WORK << effort);
        // Its own route is no traffic.
        let old: Vec<Cell> = self.agents[id].route[kept..].iter().map(|stop| stop.cell).collect();
        self.truncate_route(id, kept);
        let cells = if mover.has(Feature::TurnCost) {
            self.way_through_traffic(
                map,
                &graph,
                id,
                Turning::new(&graph, self.agents[id].facing),
                &mut budget,
            )
        } else {
            self.way_through_traffic(map, &graph, id, Forward::all(&graph), &mut budget)
        };
        self.credit.routes -= 2000 + STOP_WORK * old.len() as i64 + budget.spent() as i64;
        let rest = || self.agents[id].route.cells();
        let cells =
            cells.filter(|cells| self.can_afford(&graph, id, cells.iter().rev().copied().chain(rest())));
        cells.unwrap_or(old).into_iter().for_each(|cell| self.push_stop(id, cell));
        let agent = &mut self.agents[id];
        agent.progress.shortest = (agent.progress.shortest + agent.route.len()).saturating_sub(old_len);
    }
}
