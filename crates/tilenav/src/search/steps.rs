//! Successors one step or link away.

use super::{Arrival, Edge, Node, Successors};
use crate::Direction;
use crate::cost::{self, Cost};
use crate::geometry::Directions;
use crate::grid::Cell;
use crate::view::{End, Ground};

const WORK: u64 = 28;

/// Every way out of a node.
pub(crate) struct Forward<'a> {
    ground: &'a Ground<'a>,
    prunes: bool,
    work: u64,
}

impl<'a> Forward<'a> {
    pub fn all(ground: &'a Ground<'a>) -> Self {
        Self { ground, prunes: false, work: WORK + ground.surcharge() }
    }

    /// On even ground, skips the neighbours that another order of the same steps reaches, with the
    /// diagonal ones first (Sturtevant and Rabin 2016). The map must not change meanwhile.
    pub fn canonical(ground: &'a Ground<'a>) -> Self {
        Self { prunes: has_canonical_order(ground), ..Self::all(ground) }
    }
}

/// Whether a diagonal beats two straight steps and loses to one, which pruning relies on.
pub(crate) fn has_canonical_order(ground: &Ground) -> bool {
    cost::STRAIGHT < ground.diagonal && ground.diagonal < 2 * cost::STRAIGHT
}

impl Successors for Forward<'_> {
    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let (ground, cell) = (self.ground, node.cell());
        let (block, exits) = (ground.layout().block(cell), ground.exits(cell));
        let (around, lengths) = (block.around(cell), ground.lengths(block));
        let (mut steps, mut heading) = (exits.steps, Direction::East);
        if let Arrival::Step(direction) = node.arrival() {
            heading = direction;
            steps.0 &= !Directions::only(direction.opposite()).0;
            if self.prunes && exits.is_even() {
                let onward: u8 = if direction.is_diagonal() { 0b1000_0011 } else { 1 };
                steps = Directions(onward.rotate_left(direction as u32));
            }
        }
        // The last one offered wins ties, which keeps runs straight.
        for direction in steps.ending_with(heading) {
            let to = around.cell(direction);
            let cost = cost::step(lengths[usize::from(direction.is_diagonal())], ground.cost(to));
            offer(Edge {
                to,
                point: around.point + direction.delta(),
                arrival: Arrival::Step(direction),
                cost,
            });
        }
        if exits.is_linked() {
            ground.links(cell, End::Entrance).for_each(|link| offer(link_edge(ground, link)));
        }
        self.work
    }
}

/// Every way into a node, for searches that spread from the goal. Arrivals point away from it.
pub(crate) struct Backward<'a>(pub &'a Ground<'a>);

impl Successors for Backward<'_> {
    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let (ground, cell) = (self.0, node.cell());
        let block = ground.layout().block(cell);
        let around = block.around(cell);
        let costs = ground.lengths(block).map(|length| cost::step(length, ground.cost(cell)));
        for direction in ground.entries(cell, &around) {
            let (to, cost) = (around.cell(direction), costs[usize::from(direction.is_diagonal())]);
            offer(Edge {
                to,
                point: around.point + direction.delta(),
                arrival: Arrival::Step(direction),
                cost,
            });
        }
        if ground.exits(cell).is_linked() {
            ground.links(cell, End::Exit).for_each(|link| offer(link_edge(ground, link)));
        }
        WORK + ground.surcharge()
    }
}

fn link_edge(ground: &Ground, (to, cost): (Cell, Cost)) -> Edge {
    Edge { to, point: ground.layout().block(to).point(to), arrival: Arrival::Link, cost }
}
