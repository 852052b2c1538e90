//! Where a group has big members, those who come late rest behind the others and do not push in.

use super::agent::LIVELOCKED;
use super::occupancy::footprint;
use super::room::Passable;
use super::{AgentId, Crowd};
use crate::cost::{self, Cost};
use crate::geometry::Point;
use crate::index::Graph;
use crate::map::Scratch;
use crate::queue::QueueOrder;
use crate::search::{Node, RunOptions, ZeroEstimate};
use crate::store::Cell;
use crate::{Budget, Map, Pos};

/// The work allowed for looking at places, for each tile of the agent's side.
const LOOKING: u64 = 40_000;
/// What a step of walking counts against a place, in tiles from the goal.
const WALKING: f64 = 0.3;
/// A big agent does not go round its group to rest only this many tiles nearer.
const NEAR_ENOUGH: f64 = 1.5;

impl Crowd {
    /// Takes another home if the way to its own is closed by those of its group who have arrived.
    pub(super) fn settle_behind_fellows(&mut self, map: &Map, graph: &Graph, id: AgentId) {
        let agent = &self.agents[id];
        let Some(goal) = agent.missed else { return };
        if agent.is_resting() || !agent.is_placed {
            return;
        }
        let is_closed_within = |stops| {
            agent.stall(self.now) > 0
                && self.others_ahead(id, stops).any(|other| self.agents[other].is_settled_for(agent))
        };
        let is_livelocked = !agent.has_order
            && (agent.progress.displacements >= LIVELOCKED
                || agent.stall(self.now) >= 2 * u64::from(LIVELOCKED));
        let would_stay = is_livelocked
            || agent.size() > 1 && (is_closed_within(1) || self.is_near_enough(graph, id, goal));
        if would_stay && agent.may_rest_on(graph, agent.cell) && self.may_take_over(id) {
            self.take_over(id);
        } else if is_closed_within(2)
            && let Some(way) = map.scratch_pool.with(|scratch| self.way_to_fringe(graph, id, goal, scratch))
        {
            self.move_home(id, &way);
        }
    }

    /// Whether it touches one who has arrived, about as near to the goal as its home is.
    fn is_near_enough(&self, graph: &Graph, id: AgentId, goal: Pos) -> bool {
        let agent = &self.agents[id];
        let level = graph.layout().level_of(agent.cell);
        let (point, range) =
            (level.point(agent.cell), |cell| level.shape.range(graph.layout().pos(cell), goal));
        let beside = level.cells_in(point - Point::splat(1), point + Point::splat(agent.size()));
        let mut others = beside.filter_map(|cell| self.occupancy.holder(cell));
        agent.home.is_some_and(|home| level.holds(home) && range(agent.cell) <= range(home) + NEAR_ENOUGH)
            && others.any(|other| self.agents[other].is_settled_for(agent))
    }

    /// Those whose homes lie under an agent.
    fn owners_under(&self, id: AgentId) -> impl Iterator<Item = AgentId> {
        let agent = &self.agents[id];
        let body = footprint(&self.occupancy.layout, agent.cell, agent.size());
        body.filter_map(|cell| self.occupancy.tables.homes.get(cell)).filter(move |&owner| owner != id)
    }

    fn may_take_over(&self, id: AgentId) -> bool {
        let agent = &self.agents[id];
        self.owners_under(id).all(|owner| self.agents[owner].group == agent.group)
            && footprint(&self.occupancy.layout, agent.cell, agent.size())
                .all(|cell| !self.occupancy.stacked.contains_key(&cell))
    }

    /// Makes its home where it stands. Those who were bound there find others.
    pub(super) fn take_over(&mut self, id: AgentId) {
        for owner in self.owners_under(id).collect::<Vec<_>>() {
            self.give_up_home(owner);
        }
        self.move_home(id, &[self.agents[id].cell]);
    }

    /// The cells to a vacant place that is near both the agent and its goal.
    fn way_to_fringe(
        &mut self,
        graph: &Graph,
        id: AgentId,
        goal: Pos,
        Scratch { tree, .. }: &mut Scratch,
    ) -> Option<Vec<Cell>> {
        let agent = &self.agents[id];
        let step = cost::step(cost::STRAIGHT as f32, graph.cost(agent.cell).min(1e6));
        let (mut best, mut budget) = (None::<(f64, u32)>, Budget::new(LOOKING * agent.size() as u64));
        let note = |slot, node: Node| {
            let level = graph.layout().level_of(node.cell());
            if level.shape.level() == goal.level && self.is_vacant(graph, id, node.cell()) {
                let score = WALKING * node.cost as f64 / step as f64
                    + level.shape.range(level.pos(node.cell()), goal);
                best = best.filter(|best| best.0 <= score).or(Some((score, slot)));
            }
            false
        };
        tree.reset(graph.layout().len(), step / 8, QueueOrder::Exact);
        tree.add_start(agent.cell, 0, 0);
        let rules = RunOptions { limit: agent.limit().unwrap_or(Cost::MAX), ..RunOptions::ONCE };
        tree.run(&Passable { crowd: self, graph, id }, &ZeroEstimate, note, rules, &mut budget);
        self.credit.routes -= 2 * budget.spent() as i64;
        let mut way: Vec<Cell> = tree.ancestors(best?.1).map(Node::cell).collect();
        way.reverse();
        Some(way)
    }
}
