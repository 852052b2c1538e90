//! Reads a path out of a search tree.

use super::{Corner, Leg, Path, any_angle, price, straighten};
use crate::geometry::Point;
use crate::index::{Graph, JumpBits};
use crate::rules::Arrival;
use crate::search::{Jumps, Node, SearchTree, Slot};
use crate::store::Cell;
use crate::{Direction, Pos};

/// A path in the making.
#[derive(Clone, Debug, Default)]
pub(crate) struct PathBuilder {
    pub corners: Vec<Corner>,
    /// The cost of every tile of a cheapest path, if they are known to be alike.
    even_cost: Option<f32>,
    spare: Vec<Corner>,
    bends: [Vec<Point>; 2],
}

impl PathBuilder {
    /// The corner that a step or a link between two cells ends in.
    #[inline]
    pub fn corner(graph: &Graph, from: Cell, to: Cell, arrival: Arrival) -> Corner {
        let level = graph.layout().level_of(to);
        let wraps = |step: Direction| level.wraps() && level.point(from) + step.delta() != level.point(to);
        let leg = match arrival {
            Arrival::Root => Leg::Start,
            Arrival::Link => Leg::Link,
            Arrival::Step(direction) if wraps(direction) => Leg::Wrap(direction),
            Arrival::Step(direction) => Leg::Walk(direction),
        };
        Corner { pos: level.pos(to), lattice: level.lattice(), leg }
    }

    /// Adds a corner to a path that is being read from its end.
    #[inline]
    pub fn prepend(&mut self, corner: Corner) {
        if !self
            .corners
            .last()
            .is_some_and(|next| matches!(corner.leg, Leg::Walk(_)) && next.leg == corner.leg)
        {
            self.corners.push(corner);
        }
    }

    /// Reads the way to a node of a forward search, whose edges may be jumps.
    pub fn read_forward(&mut self, graph: &Graph, tree: &SearchTree, end: Slot, has_jumps: bool) {
        self.corners.clear();
        // A jump that starts and ends on plain tiles stays on ground of one cost.
        let bits = graph.indexes.filter(|_| has_jumps).map(|indexes| &indexes.jump_bits);
        let is_even = |bits: &JumpBits| tree.ancestors(end).all(|node| bits.is_plain(node.cell()));
        self.even_cost = graph
            .uniform_cost()
            .or_else(|| bits.is_some_and(is_even).then(|| graph.cost(tree.node(end).cell())));
        for node in tree.ancestors(end) {
            let parent = tree.node(node.parent).cell();
            let corner = Self::corner(graph, parent, node.cell(), node.arrival());
            self.prepend(corner);
            if let (true, Leg::Walk(last_step)) = (has_jumps, corner.leg) {
                let origin = graph.layout().point(parent);
                let delta = corner.lattice.point(corner.pos) - origin;
                let sweep = Jumps::sweep_of(corner.lattice, graph.mover.diagonals, delta);
                if let Some(direction) = Direction::toward(sweep).filter(|_| delta != last_step.delta()) {
                    let pos = corner.lattice.pos(origin + sweep, corner.pos.level);
                    self.prepend(Corner { pos, leg: Leg::Walk(direction), ..corner });
                }
            }
        }
        self.corners.reverse();
    }

    /// Turns round a path that was searched from its end.
    pub fn reverse(&mut self) {
        self.corners.reverse();
        let mut leg = Leg::Start;
        for corner in &mut self.corners {
            leg = match std::mem::replace(&mut corner.leg, leg) {
                Leg::Walk(way) => Leg::Walk(way.opposite()),
                Leg::Wrap(way) => Leg::Wrap(way.opposite()),
                other => other,
            };
        }
    }

    /// Reads the way from a node of a backward search to its root, and counts its tiles.
    pub fn read_backward(&mut self, graph: &Graph, tree: &SearchTree, start: Slot) -> u64 {
        self.corners.clear();
        self.even_cost = graph.uniform_cost();
        let (mut before, mut tiles) = (None::<Node>, 0);
        for node in tree.ancestors(start) {
            let (from, arrival) =
                before.map_or((node.cell(), Arrival::Root), |last| (last.cell(), last.arrival().reversed()));
            append(&mut self.corners, Self::corner(graph, from, node.cell(), arrival));
            (before, tiles) = (Some(node), tiles + 1);
        }
        tiles
    }

    /// Makes the path begin at `start`, if that is a wall from which it escapes.
    pub fn begin_at(&mut self, start: Pos) {
        if let Some(first) = self.corners.first_mut().filter(|first| first.pos != start) {
            let start = Corner { pos: start, ..*first };
            first.leg = Leg::Escape;
            self.corners.insert(0, start);
        }
    }

    /// What the path costs now, in straight steps; `None` if it is cut.
    pub fn price(&self, graph: &Graph) -> Option<f64> {
        price::checked(graph, &self.corners)
    }

    /// Takes the wobble out of a legal path, or pulls it taut.
    pub fn finish(&mut self, graph: &Graph, any_angle: bool) -> Path {
        self.spare.clear();
        if any_angle {
            any_angle::pull(graph, &self.corners, &mut self.spare, &mut self.bends);
        } else {
            straighten::straighten(graph, &self.corners, self.even_cost, &mut self.spare);
        }
        Path::new(
            &self.spare,
            (price::trusted(graph, &self.spare, self.even_cost) * f64::from(graph.mover.straight)) as f32,
        )
    }
}

/// Adds a corner at the end, joining two runs in one direction.
#[inline]
pub(crate) fn append(corners: &mut Vec<Corner>, corner: Corner) {
    match corners.last_mut() {
        Some(last) if matches!(corner.leg, Leg::Walk(_)) && last.leg == corner.leg => *last = corner,
        _ => corners.push(corner),
    }
}
