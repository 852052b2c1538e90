//! Every agent gets a place of its own to rest on.

use super::floor::footprint;
use super::{AgentId, Crowd};
use crate::grid::Cell;
use crate::search::{Blind, Forward, Node, Order, Rules, Scratch};
use crate::view::Ground;
use crate::{Budget, Map, cost};

/// Two idle agents that have pushed each other off their homes this often in a row trade them.
const MOST_UNREST: u32 = 48;

impl Crowd {
    /// Reserves the end of the route once it is near, or else the nearest place that is not taken.
    pub(super) fn seek_home(&mut self, map: &Map, ground: &Ground, id: AgentId) {
        let agent = &self.agents[id.index()];
        if agent.home.is_some() || agent.conduct.expects_order && agent.is_placed {
            return;
        }
        let has_met_group = || {
            let other = agent
                .ahead(1)
                .and_then(|cell| self.floor.holder(cell))
                .map(|other| &self.agents[other.index()]);
            other.is_some_and(|other| other.home.is_some() && other.spot == agent.spot)
        };
        let goal = agent.route[0].cell;
        if agent.route.len() > 2 + agent.size() as usize && !has_met_group() {
            return;
        }
        if self.is_vacant(id, goal) {
            return self.reserve_home(id, goal);
        }
        let Some(onward) = map.spares.with(|scratch| self.way_to_vacancy(ground, id, goal, scratch)) else {
            return;
        };
        let mut cells: Vec<Cell> = self.agents[id.index()].route.iter().rev().map(|stop| stop.cell).collect();
        match cells.iter().position(|&cell| cell == onward[0]) {
            Some(index) => cells.truncate(index + 1),
            None => cells.extend(onward.iter().rev().skip(1)),
        }
        self.agents[id.index()].progress.shortest = cells.len() + 1;
        self.set_route(id, &cells);
        self.reserve_home(id, onward[0]);
        self.reroute(map, id);
    }

    /// For an agent that cannot move: if it has no order, where it stands is its home.
    pub(super) fn reserve_home_in_place(&mut self, id: AgentId) {
        let agent = &self.agents[id.index()];
        if agent.is_resting() && agent.home.is_none() && agent.is_placed {
            self.reserve_home(id, agent.cell);
        }
    }

    fn is_vacant(&self, id: AgentId, anchor: Cell) -> bool {
        let agent = &self.agents[id.index()];
        let is_others = |claim: Option<AgentId>| claim.is_some_and(|other| other != id);
        footprint(&self.floor.layout, anchor, agent.size()).all(|cell| {
            !is_others(self.floor.homes.get(cell))
                && (agent.is_placed || !is_others(self.floor.holder(cell)) || anchor != agent.cell)
        })
    }

    /// The cells from the nearest vacant place back to `goal`. Ties go to the agent's side.
    fn way_to_vacancy(
        &mut self,
        ground: &Ground,
        id: AgentId,
        goal: Cell,
        Scratch { tree, .. }: &mut Scratch,
    ) -> Option<Vec<Cell>> {
        let from = self.agents[id.index()].motion.to;
        let tie = cost::step(cost::STRAIGHT as f32 / 2.0, ground.cheapest());
        let (mut nearest, mut best, mut budget) = (None, None::<(f64, u32)>, Budget::unlimited());
        let note = |slot, node: Node| {
            if nearest.is_some_and(|nearest| node.cost > nearest + tie) {
                return true;
            }
            if self.is_vacant(id, node.cell()) {
                let block = ground.layout().block(node.cell());
                let range = block.shape.range(block.pos(node.cell()), from);
                nearest = nearest.or(Some(node.cost));
                best = best.filter(|best| best.0 <= range).or(Some((range, slot)));
            }
            false
        };
        tree.reset(ground.layout().len(), tie / 4, Order::Exact);
        tree.plant(goal, 0, 0);
        tree.grow(&Forward::all(ground), &Blind, note, Rules::ONCE, &mut budget);
        self.credit -= budget.spent() as i64;
        best.map(|(_, slot)| tree.lineage(slot).map(Node::cell).collect())
    }

    fn reserve_home(&mut self, id: AgentId, anchor: Cell) {
        let (agent, floor) = (&mut self.agents[id.index()], &mut self.floor);
        agent.home = Some(anchor);
        footprint(&floor.layout, anchor, agent.size()).for_each(|cell| floor.homes.set(cell, id));
    }

    pub(super) fn give_up_home(&mut self, id: AgentId) {
        let (agent, floor) = (&mut self.agents[id.index()], &mut self.floor);
        if let Some(home) = agent.home.take() {
            footprint(&floor.layout, home, agent.size()).for_each(|cell| floor.homes.release(cell, id));
        }
    }

    /// Rather than squeeze past one of its own group, an agent takes that one's home and hands on its own.
    pub(super) fn trade_homes(&mut self, id: AgentId) {
        let agent = &self.agents[id.index()];
        let Some((next, home)) = agent.ahead(1).zip(agent.home) else {
            return;
        };
        let Some(other_id) = self.floor.holder(next).filter(|&other| other != id) else { return };
        let other = &self.agents[other_id.index()];
        let is_at_home =
            other.is_resting() && other.home == Some(next) && !other.is_fixed() && !other.is_in_chain;
        let is_hopeless =
            [agent, other].iter().all(|agent| !agent.has_order && agent.progress.unrest > MOST_UNREST);
        let is_fellow = agent.spot.is_some() && other.spot == agent.spot && other.mover == agent.mover;
        if is_at_home && (is_fellow || is_hopeless && other.size() == agent.size()) {
            let (here, rank) = (agent.cell, agent.rank);
            let rest: Vec<Cell> = agent.route.iter().rev().skip(1).map(|stop| stop.cell).collect();
            for id in [id, other_id] {
                self.give_up_home(id);
            }
            self.set_route(id, &[here, next]);
            self.set_route(other_id, &rest);
            self.reserve_home(id, next);
            self.reserve_home(other_id, home);
            let other = &mut self.agents[other_id.index()];
            (other.rank, other.progress.shortest) = (rank, rest.len());
            other.progress.restart(self.now);
            self.wake_at(other_id, (self.now + 1).max(self.agents[other_id.index()].motion.end));
        }
    }
}
