//! Finds a free place in a goal of many tiles.

use std::borrow::Cow;

use super::agent::Agent;
use super::{AgentId, Crowd};
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::{GoalTest, target};
use crate::queue::QueueOrder;
use crate::search::{CombinedEstimate, Edge, Forward, Node, Outcome, RunOptions, Successors};
use crate::store::Cell;
use crate::{Budget, Goal, Map};

/// Steps that lead through nobody who is there to stay.
pub(super) struct Passable<'a> {
    pub crowd: &'a Crowd,
    pub graph: &'a Graph<'a>,
    pub id: AgentId,
}

impl Successors for Passable<'_> {
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        Forward::all(self.graph).expand(node, |edge| {
            if !self.crowd.is_barred_at(self.id, edge.to) {
                offer(edge);
            }
        })
    }
}

impl Agent {
    /// The goal in which it looks for room: one of many tiles, or the one tile that it has missed and waits for.
    pub(super) fn room_wanted(&self) -> Option<Cow<'_, Goal>> {
        let missed = || self.missed.filter(|_| self.waits_for_room).map(|tile| Cow::Owned(Goal::Tile(tile)));
        self.area.as_ref().map(Cow::Borrowed).or_else(missed)
    }
}

impl Crowd {
    /// Whether another agent holds a cell and will not leave it.
    pub(super) fn is_planted_on(&self, id: AgentId, cell: Cell) -> bool {
        self.occupancy
            .holder(cell)
            .is_some_and(|other| other != id && self.agents[other].is_planted_for(&self.agents[id]))
    }

    /// The cells from the agent to the nearest vacant place that it [wants](Agent::room_wanted).
    pub(super) fn way_to_room(&mut self, map: &Map, graph: &Graph, id: AgentId) -> Option<Vec<Cell>> {
        let agent = &self.agents[id];
        let (goal, start) = (&*agent.room_wanted()?, agent.cell);
        if !graph.is_open(start) || agent.is_held_by_zone() {
            return None;
        }
        let (mut end_test, mut budget) = (GoalTest::default(), Budget::unlimited());
        let way = map.scratch_pool.with(|Scratch { tree, members, .. }| {
            let mut extent = target::resolve(graph, goal, members).ok()?;
            budget.spend(20 * members.len() as u64);
            if !members.is_empty() {
                members.retain(|&cell| {
                    graph.region(cell) == graph.region(start)
                        && self.is_vacant(graph, id, cell)
                        && target::accepts(graph, goal, &[], &mut end_test, cell)
                });
                members.first()?;
                extent = graph.layout().extent_of(members);
            }
            let is_room = |_, node: Node| {
                self.is_vacant(graph, id, node.cell())
                    && target::accepts(graph, goal, members, &mut end_test, node.cell())
            };
            let (steps, estimate) =
                (Passable { crowd: self, graph, id }, CombinedEstimate::new(graph, extent, members));
            let rules = RunOptions { limit: agent.limit().unwrap_or(Cost::MAX), ..RunOptions::ONCE };
            tree.reset(
                graph.layout().len(),
                cost::step(cost::STRAIGHT as f32, graph.cheapest()) / 8,
                QueueOrder::Exact,
            );
            tree.add_start(start, 0, 0);
            let Outcome::Found(end) = tree.run(&steps, &estimate, is_room, rules, &mut budget) else {
                return None;
            };
            let mut cells: Vec<Cell> = tree.ancestors(end).map(Node::cell).collect();
            cells.reverse();
            Some(cells)
        });
        self.credit.routes -= (budget.spent() + end_test.take_work()) as i64;
        way
    }
}
