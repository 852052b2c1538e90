//! Where a group has big members, those who come late rest behind the others and do not push in.

use super::room::Passable;
use super::{AgentId, Crowd, tune};
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::map::Scratch;
use crate::queue::QueueOrder;
use crate::search::{Node, RunOptions, ZeroEstimate};
use crate::store::Cell;
use crate::{Budget, Map, Pos};

/// The work allowed for looking at places, for each tile of the agent.
const LOOKING: u64 = 40_000;

impl Crowd {
    /// Takes another home if the way to its own is closed by those of its group who have arrived.
    pub(super) fn settle_behind_fellows(&mut self, map: &Map, graph: &Graph, id: AgentId) {
        let agent = &self.agents[id.index()];
        let Some(goal) = agent.missed else { return };
        if tune(24, 1.0) > 0.0 && agent.size() > 1 && agent.stall(self.now) >= tune(24, 1.0) as u64 && self.others_ahead(id, 1).any(|other| self.agents[other.index()].is_settled_for(agent)) && self.take_over(id) { return; }
let agent = &self.agents[id.index()];
if let Some(home) = agent.home.filter(|_| agent.size() > tune(49, 1.0) as i32 && !agent.is_resting()) {
let level = graph.layout().level_of(agent.cell);
let range = |cell| level.shape.range(level.pos(cell), goal);
let point = level.point(agent.cell);
let near = level.cells_in(point - crate::geometry::Point::splat(1), point + crate::geometry::Point::splat(agent.size()));
if range(agent.cell) <= range(home) + f64::from(tune(48, 1.0)) && near.filter_map(|cell| self.occupancy.holder(cell)).any(|other| other != id && self.agents[other.index()].is_settled_for(agent)) && self.take_over(id) { return; }
}
let agent = &self.agents[id.index()];
let is_settled =  |other: AgentId| self.agents[other.index()].is_settled_for(agent);
        if agent.stall(self.now) >= tune(20, 1.0) as u64 && self.others_ahead(id, tune(21, 2.0) as usize).any(is_settled)
            && let Some(way) = map.scratch_pool.with(|scratch| self.way_to_fringe(graph, id, goal, scratch))
        {
            self.move_home(id, &way);
        }
    }

    /// Makes its home where it stands, unless that is another big agent's. Small ones find another more easily.
fn take_over(&mut self, id: AgentId) -> bool {
let agent = &self.agents[id.index()];
let here = agent.cell;
let homes = super::occupancy::footprint(&self.occupancy.layout, here, agent.size()).filter_map(|cell| self.occupancy.homes.get(cell));
let owners: Vec<AgentId> = homes.filter(|&owner| owner != id).collect();
let may_lose_it = |owner: &AgentId| self.agents[owner.index()].group == agent.group;
let can_stay = owners.iter().all(may_lose_it);
if can_stay {
for owner in owners { self.give_up_home(owner); }
self.move_home(id, &[here]);
}
can_stay
}

/// The cells to a vacant place that is near both the agent and its goal.
    fn way_to_fringe(&mut self, graph: &Graph, id: AgentId, goal: Pos, Scratch { tree, .. }: &mut Scratch) -> Option<Vec<Cell>> {
        let agent = &self.agents[id.index()];
        let step = cost::step(cost::STRAIGHT as f32, graph.cost(agent.cell).min(1e6));
        let (mut best, mut budget) = (None::<(f64, u32)>, Budget::new(LOOKING * agent.size() as u64));
        let note = |slot, node: Node| {
            let walk = f64::from(tune(22, 0.3)) * node.cost as f64 / step as f64;
            if self.is_vacant(id, node.cell()) {
                let level = graph.layout().level_of(node.cell());
                let score = walk + level.shape.range(level.pos(node.cell()), goal).min(1e9);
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
