//! Successors on a level of mostly equal costs: only the tiles where a best path may turn, found by
//! scanning bits (Harabor and Grastien 2014).
//!
//! A best path can always be reordered so that its sweeping steps (diagonal ones, or vertical ones
//! where there are no diagonals) come before its scanning ones. So an edge here is a sweep followed
//! by a scan, and the tile where one turns into the other is never a node.

use super::steps::has_canonical_order;
use super::{Edge, Forward, Node, Successors};
use crate::cost::{self, Cost};
use crate::geometry::{Directions, Point};
use crate::index::{Graph, JumpBits, JumpGround, Lane};
use crate::rules::Arrival;
use crate::store::{Cell, LevelLayout};
use crate::{Diagonals, Direction, Lattice};

pub(super) const NODE_WORK: u64 = 45;
pub(super) const SWEEP_WORK: u64 = 7;
/// A sweep ends in a node after this many steps, so that the estimate can drop one that leads nowhere.
pub(super) const LONGEST_SWEEP: u64 = 16;

pub(crate) struct Jumps<'a> {
    block: &'a LevelLayout,
    jump_bits: &'a JumpBits,
    stops: Option<&'a JumpBits>,
    /// The steps that are taken from a stop, and on other levels.
    at_stops: Forward<'a>,
    elsewhere: Forward<'a>,
    diagonals: Diagonals,
    /// Of a straight and a diagonal step.
    costs: [Cost; 2],
    goal: Point,
    /// The change in cell number for one step in x and in y.
    cells_per: Point,
}

/// The node being expanded.
#[derive(Clone, Copy)]
struct Origin {
    cell: Cell,
    point: Point,
}

impl<'a> Jumps<'a> {
    /// `None` where jumping could miss a cheaper way.
    pub fn new(graph: &'a Graph<'a>, goal: Cell) -> Option<Self> {
        let (block, diagonals) = (graph.layout().block(goal), graph.mover.diagonals);
        if block.lattice().is_hex() || diagonals != Diagonals::Never && !has_canonical_order(graph) {
            return None;
        }
        let JumpGround { open: jump_bits, stops, tile_cost } = graph.jump_ground(block)?;
        let (goal, width) = (block.point(goal), block.shape.width as i32);
        Some(Self {
            block,
            jump_bits,
            stops,
            at_stops: Forward::all(graph),
            elsewhere: Forward::canonical(graph),
            diagonals,
            costs: graph.lengths(block).map(|length| cost::step(length, tile_cost)),
            goal,
            cells_per: Point { x: if block.lattice() == Lattice::Sheared { 1 - width } else { 1 }, y: width },
        })
    }

    /// For a search from the goal, on a two-way map with no links.
    pub fn reversed_if(self, is_reversed: bool) -> Self {
        Self { at_stops: self.at_stops.reversed_if(is_reversed), ..self }
    }

    /// Without `STOPS` the compiler leaves every look at them out.
    #[inline]
    fn lane<const STOPS: bool>(&self, along: Direction, from: Point, sweep: Point) -> Lane<'a> {
        Lane::new(self.jump_bits, along, from, sweep, self.goal)
            .stopping_at(self.stops.filter(|_| STOPS), along)
    }

    /// The first part of an edge whose ends lie `delta` apart.
    pub fn sweep_of(diagonals: Diagonals, delta: Point) -> Point {
        match diagonals {
            Diagonals::Never => Point { x: 0, y: delta.y },
            _ => Point { x: delta.x.signum(), y: delta.y.signum() } * delta.x.abs().min(delta.y.abs()),
        }
    }

    #[inline]
    fn is_open(&self, point: Point) -> bool {
        self.jump_bits.has(point)
    }

    #[inline]
    fn edge(&self, origin: Origin, delta: Point, direction: Direction, cost: Cost) -> Edge {
        let shift = delta.x * self.cells_per.x + delta.y * self.cells_per.y;
        let to = Cell(origin.cell.0.wrapping_add_signed(shift));
        Edge { to, point: origin.point + delta, arrival: Arrival::Step(direction), cost }
    }

    /// The directions in which a best path may go on.
    #[inline]
    fn onward<const CUTS: bool>(&self, at: Point, arrival: Arrival) -> Directions {
        let four_way = self.diagonals == Diagonals::Never;
        let Arrival::Step(heading) = arrival else {
            return if four_way { Directions::STRAIGHT } else { Directions::ALL };
        };
        let is_open = |eighths| self.is_open(at + heading.turned(eighths).delta());
        let mut onward = Directions::only(heading);
        for side in [1, -1] {
            let mut add = |eighths: i32, wanted: bool| {
                onward.0 |= u8::from(wanted) << heading.turned(side * eighths) as u8;
            };
            if four_way {
                add(2, heading.delta().x == 0 || is_open(2 * side) & !is_open(3 * side));
            } else if heading.is_diagonal() {
                add(1, true);
                add(2, CUTS && !is_open(3 * side));
            } else if CUTS {
                add(1, !is_open(2 * side));
            } else {
                let is_forced = is_open(2 * side) & !is_open(3 * side);
                add(1, is_forced);
                add(2, is_forced);
            }
        }
        onward
    }

    /// Steps in one direction, scanning to both sides after each step. Returns the steps taken.
    #[inline]
    fn sweep<const CUTS: bool, const STOPS: bool>(
        &self,
        origin: Origin,
        heading: Direction,
        offer: &mut impl FnMut(Edge),
    ) -> u64 {
        let (is_diagonal, step) = (heading.is_diagonal(), heading.delta());
        let sides = if is_diagonal {
            [heading.turned(1), heading.turned(-1)]
        } else {
            [Direction::East, Direction::West]
        };
        let lane = |side| self.lane::<STOPS>(side, origin.point, step);
        let (mut left, mut right) = (lane(sides[0]), lane(sides[1]));
        let (mut delta, mut cost, mut steps) = (Point::default(), 0, 0);
        loop {
            let beside = [left.is_next_open(), right.is_next_open()];
            let passes = match self.diagonals {
                Diagonals::Strict => beside[0] & beside[1],
                Diagonals::OneSide => beside[0] | beside[1],
                Diagonals::Always | Diagonals::Never => true,
            };
            left.advance();
            right.advance();
            if !(passes & left.is_open()) {
                return steps;
            }
            (delta, cost, steps) = (delta + step, cost + self.costs[usize::from(is_diagonal)], steps + 1);
            if steps == LONGEST_SWEEP
                || left.is_stop()
                || origin.point + delta == self.goal
                || CUTS && !(beside[0] & beside[1])
            {
                offer(self.edge(origin, delta, heading, cost));
                return steps;
            }
            for (lane, side) in [(&left, sides[0]), (&right, sides[1])] {
                if let Some(run) = lane.scan::<CUTS>() {
                    offer(self.edge(
                        origin,
                        delta + side.delta() * run,
                        side,
                        cost + self.costs[0] * run as Cost,
                    ));
                }
            }
        }
    }

    #[inline(never)]
    fn expand_elsewhere(&self, node: Node, offer: impl FnMut(Edge)) -> u64 {
        self.elsewhere.expand(node, offer)
    }

    #[inline]
    fn expand_with<const CUTS: bool, const STOPS: bool>(
        &self,
        node: Node,
        mut offer: impl FnMut(Edge),
    ) -> u64 {
        let origin = Origin { cell: node.cell(), point: self.block.point(node.cell()) };
        if STOPS && self.stops.is_some_and(|stops| stops.has(origin.point)) {
            return self.at_stops.expand(node, offer);
        }
        let mut work = NODE_WORK;
        for direction in self.onward::<CUTS>(origin.point, node.arrival()) {
            if direction.is_diagonal() || self.diagonals == Diagonals::Never && direction.delta().x == 0 {
                work += SWEEP_WORK * self.sweep::<CUTS, STOPS>(origin, direction, &mut offer);
            } else {
                let lane = self.lane::<STOPS>(direction, origin.point, Point::default());
                if let Some(run) = lane.scan::<CUTS>() {
                    offer(self.edge(origin, direction.delta() * run, direction, self.costs[0] * run as Cost));
                }
            }
        }
        work
    }
}

impl Successors for Jumps<'_> {
    #[inline]
    fn expand(&self, node: Node, offer: impl FnMut(Edge)) -> u64 {
        if !self.block.holds(node.cell()) {
            return self.expand_elsewhere(node, offer);
        }
        match (matches!(self.diagonals, Diagonals::OneSide | Diagonals::Always), self.stops.is_some()) {
            (false, false) => self.expand_with::<false, false>(node, offer),
            (true, false) => self.expand_with::<true, false>(node, offer),
            (false, true) => self.expand_with::<false, true>(node, offer),
            (true, true) => self.expand_with::<true, true>(node, offer),
        }
    }

    #[inline]
    fn row_length(&self) -> Option<usize> {
        Some(self.block.shape.width as usize)
    }
}
