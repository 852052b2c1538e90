//! Successors for a mover that pays for turns. A node is a cell together with the heading in which it was entered.

use super::{Backward, Edge, Forward, Node, Successors};
use crate::Direction;
use crate::cost::Cost;
use crate::index::Graph;
use crate::rules::Arrival;
use crate::store::Cell;

const WORK: u64 = 70;
/// The widest turn, in eighths of a circle. On hexes it is less.
const ABOUT_TURN: Cost = 4;

pub(crate) struct Turning<'a, S = Forward<'a>> {
    graph: &'a Graph<'a>,
    steps: S,
    /// The heading at the root, if it has one.
    facing: Option<Direction>,
    each_turn: Cost,
}

impl<'a> Turning<'a> {
    pub fn new(graph: &'a Graph<'a>, facing: Option<Direction>) -> Self {
        Self::over(graph, Forward::all(graph), facing)
    }
}

impl<'a> Turning<'a, Backward<'a>> {
    /// For a search from the goal, where a node's heading is opposite to that in which the mover leaves its cell.
    pub fn backward(graph: &'a Graph<'a>) -> Self {
        Self::over(graph, Backward(graph), None)
    }
}

impl<'a, S> Turning<'a, S> {
    fn over(graph: &'a Graph<'a>, steps: S, facing: Option<Direction>) -> Self {
        Self { graph, steps, facing, each_turn: graph.mover.fixed(graph.mover.turn_cost()) }
    }

    #[inline]
    fn heading(&self, arrival: Arrival) -> Option<Direction> {
        match arrival {
            Arrival::Step(heading) => Some(heading),
            Arrival::Link => None,
            Arrival::Root => self.facing,
        }
    }

    /// What it costs a node to face another way.
    #[inline]
    pub fn turn(&self, node: Node, to: Direction) -> Cost {
        self.turn_on(node.cell(), self.heading(node.arrival()), to)
    }

    #[inline]
    fn turn_on(&self, cell: Cell, from: Option<Direction>, to: Direction) -> Cost {
        let lattice = self.graph.layout().level_of(cell).lattice();
        from.map_or(0, |from| self.each_turn * Cost::from(lattice.turns(from, to)))
    }
}

impl<S: Successors> Successors for Turning<'_, S> {
    const HAS_HEADINGS: bool = true;

    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let with_turn = |edge: Edge| {
            let turn = self.heading(edge.arrival).map_or(0, |heading| self.turn(node, heading));
            offer(Edge { cost: edge.cost + turn, ..edge });
        };
        WORK + self.steps.expand(node, with_turn)
    }

    #[inline]
    fn handicap(&self, node: Node, other: Arrival) -> Cost {
        match (self.heading(node.arrival()), self.heading(other)) {
            (own, Some(other)) => self.turn_on(node.cell(), own, other),
            (Some(_), None) => self.each_turn * ABOUT_TURN,
            (None, None) => 0,
        }
    }
}
