//! Successors on ground of mostly one cost: only the tiles where a best path may turn, found by
//! scanning bits (Harabor and Grastien 2014).
//!
//! A best path can always be reordered so that its sweeping steps come before its scanning ones. So an edge
//! here is a sweep followed by a scan, and the tile where one turns into the other is never a node. Where the
//! ground is irregular, the search takes plain steps.

use super::steps::has_canonical_order;
use super::{Edge, Forward, Node, Successors, hex_jumps, square_jumps};
use crate::cost::{self, Cost};
use crate::geometry::Point;
use crate::index::{Graph, Halt, JumpBits, Lane, MoverIndex};
use crate::rules::Arrival;
use crate::store::{Cell, Layout, LevelLayout};
use crate::{Diagonals, Direction, Lattice};

const NODE_WORK: u64 = 50;
const SWEEP_WORK: u64 = 5;
/// A sweep ends in a node after this many steps, so that the estimate can drop one that leads nowhere.
pub(crate) const LONGEST_SWEEP: i32 = 24;
/// With a larger share of irregular tiles than one in this many, jumps are too short to be worth it.
const RARITY: usize = 8;
/// The same for all tiles at which a scan stops, as it does at each corner of a wall.
const CLUTTER: usize = 5;
/// So many irregular tiles are few on a map of any size.
const FEW: usize = 72;

pub(crate) struct Jumps<'a> {
    graph: &'a Graph<'a>,
    bits: &'a JumpBits,
    steps: Forward<'a>,
    goal: Cell,
    uniform_cost: Option<f32>,
}

/// The node being expanded, and what scans from it need to know.
pub(super) struct Origin<'a> {
    pub layout: &'a Layout,
    pub bits: &'a JumpBits,
    pub cell: Cell,
    /// Of a straight and a diagonal step.
    pub costs: [Cost; 2],
    pub goal: Cell,
    /// Zero if the goal lies on another level, because no scan leads back to the origin.
    to_goal: Point,
}

/// A tile that a sweep has come to.
#[derive(Clone, Copy)]
pub(super) struct Swept {
    pub cell: Cell,
    pub delta: Point,
    pub cost: Cost,
}

impl Swept {
    /// From the origin. Every sweep changes the row.
    #[inline]
    pub fn steps(self) -> i32 {
        self.delta.y.abs()
    }

    #[inline]
    pub fn edge(self, heading: Direction) -> Edge {
        Edge { to: self.cell, arrival: Arrival::Step(heading), cost: self.cost }
    }
}

fn can_scan(graph: &Graph, level: LevelLayout) -> bool {
    !level.wraps()
        && (level.lattice().is_hex()
            || graph.mover.diagonals == Diagonals::Never
            || has_canonical_order(graph))
}

impl<'a> Jumps<'a> {
    /// Whether jumping to a goal is possible, and likely to be faster than stepping.
    pub fn pay_off(graph: &Graph, goal: Cell) -> bool {
        graph.indexes.is_some_and(|MoverIndex { cost_stats, jump_bits, .. }| {
            cost_stats.irregular <= FEW + cost_stats.open / RARITY
                && jump_bits.stops <= FEW + cost_stats.open / CLUTTER
        }) && can_scan(graph, graph.layout().level_of(goal))
            && !graph.flies()
    }

    /// `None` if the mover has no indexes. `steps` are taken where there is no jumping.
    pub fn new(graph: &'a Graph<'a>, steps: Forward<'a>, goal: Cell) -> Option<Self> {
        Some(Self { graph, bits: &graph.indexes?.jump_bits, steps, goal, uniform_cost: graph.uniform_cost() })
    }

    /// The first part of an edge whose ends lie `delta` apart.
    pub fn sweep_of(lattice: Lattice, diagonals: Diagonals, delta: Point) -> Point {
        let has_diagonals = if lattice.is_hex() {
            delta.x.signum() * delta.y.signum() < 0
        } else {
            diagonals != Diagonals::Never
        };
        if has_diagonals {
            Point { x: delta.x.signum(), y: delta.y.signum() } * delta.x.abs().min(delta.y.abs())
        } else {
            Point { x: 0, y: delta.y }
        }
    }
}

impl Successors for Jumps<'_> {
    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let (graph, layout, cell) = (self.graph, self.graph.layout(), node.cell());
        let (level, is_plain) = (layout.level_of(cell), self.bits.is_plain(cell));
        if !can_scan(graph, level) || !is_plain && graph.exits(cell).is_irregular() {
            return self.steps.fall_back(cell, node.arrival(), offer);
        }
        if !is_plain {
            self.steps.offer_links(cell, &mut offer);
        }
        let (point, tile_cost) = (layout.point(cell), self.uniform_cost.unwrap_or_else(|| graph.cost(cell)));
        let [straight, diagonal] = graph.lengths(level);
        let origin = Origin {
            layout,
            bits: self.bits,
            cell,
            costs: [cost::step(straight, tile_cost), cost::step(diagonal, tile_cost)],
            goal: self.goal,
            to_goal: if level.holds(self.goal) { layout.point(self.goal) - point } else { Point::default() },
        };
        let swept = if level.lattice().is_hex() {
            hex_jumps::expand(&origin, node.arrival(), &mut offer)
        } else {
            square_jumps::expand(&origin, graph.mover.diagonals, node.arrival(), &mut offer)
        };
        NODE_WORK + SWEEP_WORK * swept as u64
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        if self.uniform_cost.is_none() {
            self.graph.prefetch(index);
        }
    }
}

impl Origin<'_> {
    #[inline]
    pub fn start(&self) -> Swept {
        Swept { cell: self.cell, delta: Point::default(), cost: 0 }
    }

    /// Sweeps on to the next tile at which there is anything to do, but by `most` steps at most.
    #[inline(always)]
    pub fn sweep(&self, from: Swept, heading: Direction, sides: [Direction; 2], most: i32) -> Swept {
        // The goal can be met only from where the sweep first comes into line with it.
        let (step, rest) = (heading.delta(), self.to_goal - from.delta);
        let to_goal = if step.x == 0 { rest.y * step.y } else { (rest.x * step.x).min(rest.y * step.y) };
        let most = ((to_goal - 1) as u32).min(most as u32 - 1) as i32 + 1;
        let (cell, steps) = self.bits.skip_quiet(self.layout, from.cell, heading, sides, most);
        let cost = from.cost + self.costs[usize::from(heading.is_diagonal())] * steps as Cost;
        Swept { cell, delta: from.delta + step * steps, cost }
    }

    #[inline]
    pub fn is_open_beside(&self, cell: Cell, side: Direction) -> bool {
        self.bits.is_open(self.layout.shifted(cell, side.delta()))
    }

    #[inline(always)]
    pub fn lane(&self, from: Swept, heading: Direction) -> Lane {
        self.bits.lane(from.cell, heading)
    }

    /// Offers the edge that a scan from a swept tile ends in, unless it meets a wall first.
    #[inline(always)]
    pub fn offer_scan(&self, from: Swept, halt: Halt, heading: Direction, offer: &mut impl FnMut(Edge)) {
        let (step, rest) = (heading.delta(), self.to_goal - from.delta);
        let (ahead, aside) = (rest.x * step.x + rest.y * step.y, rest.x * step.y + rest.y * step.x);
        if halt.is_open | (aside == 0) {
            let meets_goal = aside == 0 && 0 < ahead && ahead < halt.steps.into();
            if halt.is_open | meets_goal {
                let steps = if meets_goal { ahead } else { halt.steps.into() };
                let (cell, cost) = (self.layout.ahead(from.cell, step, steps), self.costs[0] * steps as Cost);
                offer(Edge { to: cell, arrival: Arrival::Step(heading), cost: from.cost + cost });
            }
        }
    }
}
