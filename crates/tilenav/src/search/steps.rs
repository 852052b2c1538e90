//! Successors one step or link away.

use super::onward::Onward;
use super::{Edge, Node, Successors};
use crate::Direction;
use crate::cost::{self, Cost};
use crate::geometry::Directions;
use crate::index::Graph;
use crate::rules::Arrival;
use crate::rules::End;
use crate::store::Cell;

const WORK: u64 = 28;
/// Nothing is pruned on the way back.
const BACKWARD_WORK: u64 = 8;
const TOLL_WORK: u64 = 80;

/// Every way out of a node.
pub(crate) struct Forward<'a> {
    graph: &'a Graph<'a>,
    prunes: bool,
    is_reversed: bool,
    has_tolls: bool,
    work: u64,
}

impl<'a> Forward<'a> {
    pub fn all(graph: &'a Graph<'a>) -> Self {
        Self {
            graph,
            prunes: false,
            is_reversed: false,
            has_tolls: graph.has_tolls(),
            work: WORK + graph.surcharge(),
        }
    }

    /// On smooth ground, skips the neighbours that another order of the same steps reaches, with the
    /// diagonal ones first (Sturtevant and Rabin 2016). The map must not change meanwhile.
    pub fn canonical(graph: &'a Graph<'a>) -> Self {
        Self { prunes: has_canonical_order(graph), ..Self::all(graph) }
    }

    /// Takes each step and link backward, at what it costs forward.
    pub fn reversed_if(self, is_reversed: bool) -> Self {
        Self { is_reversed, ..self }
    }

    #[inline(never)]
    pub fn offer_links(&self, cell: Cell, offer: &mut impl FnMut(Edge)) {
        let end = if self.is_reversed { End::Exit } else { End::Entrance };
        self.graph.links(cell, end).for_each(|link| offer(link_edge(link)));
    }
}

/// Whether a diagonal beats two straight steps and loses to one, which pruning relies on.
pub(crate) fn has_canonical_order(graph: &Graph) -> bool {
    cost::STRAIGHT < graph.diagonal && graph.diagonal < 2 * cost::STRAIGHT
}

impl Successors for Forward<'_> {
    const ARE_NEIGHBOURS: bool = true;

    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        if self.has_tolls {
            return self.offer_with_tolls(node, &mut offer);
        }
        self.offer_all(node.cell(), node.arrival(), offer)
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        self.graph.prefetch(index);
    }
}

impl Forward<'_> {
    /// Such a search is never pruned or reversed.
    #[inline(never)]
    fn offer_with_tolls(&self, node: Node, offer: &mut dyn FnMut(Edge)) -> u64 {
        let (graph, cell) = (self.graph, node.cell());
        if node.arrival() != Arrival::Root && graph.ends_move(cell) {
            return TOLL_WORK;
        }
        let with_toll = |edge: Edge| {
            if let Some(toll) = graph.toll(cell, edge.to, edge.arrival) {
                offer(Edge { cost: edge.cost + toll, ..edge });
            }
        };
        TOLL_WORK + self.offer_all(cell, node.arrival(), with_toll)
    }

    /// For successors that have a quicker way for most cells.
    #[inline(never)]
    pub(super) fn fall_back(&self, cell: Cell, arrival: Arrival, offer: impl FnMut(Edge)) -> u64 {
        self.offer_all(cell, arrival, offer)
    }

    #[inline]
    fn offer_all(&self, cell: Cell, arrival: Arrival, mut offer: impl FnMut(Edge)) -> u64 {
        let graph = self.graph;
        let (level, exits) = (graph.layout().level_of(cell), graph.exits(cell));
        let (around, lengths) = (level.around(cell), graph.lengths(level));
        let ways = if self.is_reversed && exits.is_near_edges() {
            graph.entries(cell, &around)
        } else {
            exits.steps
        };
        let (steps, heading) = match arrival {
            Arrival::Step(heading) if self.prunes && !exits.is_near_edges() => {
                (Onward::for_steps(true, level.lattice().is_hex()).of(exits, heading), heading)
            }
            Arrival::Step(heading) => (Directions(ways.0 & !Directions::only(heading.opposite()).0), heading),
            Arrival::Link | Arrival::Root => (ways, Direction::East),
        };
        let own = (self.is_reversed || !exits.is_irregular()).then(|| graph.cost(cell));
        // The last one offered wins ties, which keeps runs straight.
        for direction in steps.ending_with(heading) {
            let to = around.cell(direction);
            let cost = cost::step(
                lengths[usize::from(direction.is_diagonal())],
                own.unwrap_or_else(|| graph.cost(to)),
            );
            offer(Edge { to, arrival: Arrival::Step(direction), cost });
        }
        if exits.is_linked() {
            self.offer_links(cell, &mut offer);
            return self.work * if graph.flies() { 12 } else { 1 };
        }
        self.work
    }
}

/// What [`Forward`] offers to a mover with tolls, for less work.
pub(crate) struct Tolled<'a>(pub Forward<'a>);

impl Successors for Tolled<'_> {
    const ARE_NEIGHBOURS: bool = true;
    const HAS_TOLLS: bool = true;

    #[inline]
    fn toll(&self, from: Cell, edge: Edge) -> Option<Cost> {
        self.0.graph.toll(from, edge.to, edge.arrival)
    }

    #[inline]
    fn expand(&self, node: Node, offer: impl FnMut(Edge)) -> u64 {
        let is_held = node.arrival() != Arrival::Root && self.0.graph.ends_move(node.cell());
        TOLL_WORK / 2 + if is_held { 0 } else { self.0.offer_all(node.cell(), node.arrival(), offer) }
    }
}

/// Every way into a node, for searches that spread from the goal. Arrivals point away from it.
pub(crate) struct Backward<'a>(pub &'a Graph<'a>);

impl Successors for Backward<'_> {
    const ARE_NEIGHBOURS: bool = true;

    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let (graph, cell, has_tolls) = (self.0, node.cell(), self.0.has_tolls());
        if has_tolls && node.arrival() != Arrival::Root && graph.ends_move(cell) {
            return TOLL_WORK;
        }
        let work = Forward::all(graph).reversed_if(true).offer_all(cell, Arrival::Root, |edge| {
            if let Some(toll) = if has_tolls { graph.toll(edge.to, cell, edge.arrival) } else { Some(0) } {
                offer(Edge { cost: edge.cost + toll, ..edge });
            }
        });
        BACKWARD_WORK + work + if has_tolls { TOLL_WORK } else { 0 }
    }
}

fn link_edge((to, cost): (Cell, Cost)) -> Edge {
    Edge { to, arrival: Arrival::Link, cost }
}

impl Graph<'_> {
    /// What a step or a link costs with its toll; `None` if there is no such way.
    pub(crate) fn price(&self, from: Cell, to: Cell, arrival: Arrival) -> Option<Cost> {
        let cost = match arrival {
            Arrival::Step(way) => self.step_cost(self.layout().level_of(from), way, self.step(from, way)?),
            Arrival::Link | Arrival::Root => self.link_between(from, to)?,
        };
        Some(cost + self.toll(from, to, arrival)?)
    }
}
