//! A platformer's successors, read from its table without the leaps that a step and another leap match.

use super::{Edge, Node, Successors};
use crate::geometry::Directions;
use crate::index::Graph;
use crate::rules::{Arrival, End, StepTable};
use crate::store::Cell;

/// Its cells lie far apart in memory.
const WORK: u64 = 70;

pub(crate) struct Platforming<'a> {
    graph: &'a Graph<'a>,
    table: &'a StepTable,
    has_links: bool,
}

impl<'a> Platforming<'a> {
    /// `None` unless the mover is a platformer whose table tells all.
    pub fn new(graph: &'a Graph<'a>) -> Option<Self> {
        let table = graph.table().filter(|_| graph.is_platformer() && !graph.has_tolls())?;
        Some(Self { graph, table, has_links: !graph.store.links.is_empty() })
    }
}

impl Successors for Platforming<'_> {
    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let (cell, layout) = (node.cell(), self.graph.layout());
        let mut steps = self.table.exits(cell).steps;
        if let Arrival::Step(heading) = node.arrival() {
            steps.0 &= !Directions::only(heading.opposite()).0;
        }
        for direction in steps {
            let to = if cell.is_on_rim() {
                layout.shifted(cell, direction.delta())
            } else {
                cell.beside(direction)
            };
            offer(Edge { to, arrival: Arrival::Step(direction), cost: self.table.step_cost(to, 0) });
        }
        let leaps = self.table.leaps.needed_from(cell);
        for leap in leaps {
            offer(Edge { to: leap.cell, arrival: Arrival::Link, cost: leap.cost });
        }
        if self.has_links {
            for (to, cost) in self.graph.stored_links(cell, End::Entrance) {
                offer(Edge { to, arrival: Arrival::Link, cost });
            }
        }
        WORK + 4 * leaps.len() as u64
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        self.table.prefetch(index);
        self.table.leaps.prefetch(Cell(index as u32));
    }
}
