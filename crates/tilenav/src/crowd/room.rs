//! Finds a free place in a goal of many tiles.

use super::floor::footprint;
use super::{AgentId, Crowd};
use crate::cost::{self, Cost};
use crate::index::Ground;
use crate::map::Scratch;
use crate::query::{Lookout, target};
use crate::queue::Order;
use crate::search::{Edge, Extent, Forward, Guide, Node, Outcome, Rules, Successors};
use crate::store::Cell;
use crate::{Budget, Map};

/// Steps that lead through nobody who is there to stay.
struct Passable<'a> {
    crowd: &'a Crowd,
    ground: &'a Ground<'a>,
    id: AgentId,
}

impl Successors for Passable<'_> {
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let size = self.crowd.agents[self.id.index()].size();
        Forward::all(self.ground).expand(node, |edge| {
            if !footprint(self.ground.layout(), edge.to, size)
                .any(|cell| self.crowd.is_planted_on(self.id, cell))
            {
                offer(edge);
            }
        })
    }
}

impl Crowd {
    /// Whether another agent holds a cell and will not leave it.
    pub(super) fn is_planted_on(&self, id: AgentId, cell: Cell) -> bool {
        self.floor.holder(cell).is_some_and(|other| other != id && self.agents[other.index()].is_planted())
    }

    /// The cells from the agent to the nearest vacant place in its goal, if that has many tiles.
    pub(super) fn way_to_room(&mut self, map: &Map, ground: &Ground, id: AgentId) -> Option<Vec<Cell>> {
        let agent = &self.agents[id.index()];
        let (goal, start) = (agent.area.as_ref().filter(|_| ground.is_open(agent.cell))?, agent.cell);
        let (mut lookout, mut budget) = (Lookout::default(), Budget::unlimited());
        let way = map.spares.with(|Scratch { tree, members, .. }| {
            let mut extent = target::resolve(ground, goal, members).ok()?;
            budget.spend(20 * members.len() as u64);
            if !members.is_empty() {
                members.retain(|&cell| {
                    ground.region(cell) == ground.region(start)
                        && self.is_vacant(id, cell)
                        && target::accepts(ground, goal, &[], &mut lookout, cell)
                });
                members.first()?;
                extent = Extent::of(ground, members);
            }
            let is_room = |_, node: Node| {
                self.is_vacant(id, node.cell())
                    && target::accepts(ground, goal, members, &mut lookout, node.cell())
            };
            let (steps, guide) = (Passable { crowd: self, ground, id }, Guide::new(ground, extent, members));
            let rules = Rules { limit: agent.limit().unwrap_or(Cost::MAX), ..Rules::ONCE };
            tree.reset(
                ground.layout().len(),
                cost::step(cost::STRAIGHT as f32, ground.cheapest()) / 8,
                Order::Exact,
            );
            tree.plant(start, 0, 0);
            let Outcome::Found(end) = tree.grow(&steps, &guide, is_room, rules, &mut budget) else {
                return None;
            };
            let mut cells: Vec<Cell> = tree.lineage(end).map(Node::cell).collect();
            cells.reverse();
            Some(cells)
        });
        self.credit -= (budget.spent() + lookout.take_work()) as i64;
        way
    }
}
