//! Reads a path out of a search tree.

use super::plain_ground::{Ground, along_run};
use super::{Corner, Leg, Path, any_angle, price, straighten};
use crate::geometry::Point;
use crate::index::{Graph, JumpBits};
use crate::rules::Arrival;
use crate::search::{Across, BlockSearch, Course, Hop, Jumps, Node, Place, SearchTree, Slot};
use crate::store::Cell;
use crate::{Direction, Feature, Lattice, Pos, cost};

/// What is done to a path once it has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finish {
    AsFound,
    Straightened,
    /// Pulled into legs at any angle.
    Taut,
}

/// A path in the making.
#[derive(Clone, Debug, Default)]
pub(crate) struct PathBuilder {
    pub corners: Vec<Corner>,
    /// The cost of every tile of a cheapest path, if they are known to be alike.
    even_cost: Option<f32>,
    /// What the whole path costs, if that was summed up while it was read.
    total: Option<f64>,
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
            Arrival::Link if graph.is_platformer() => Self::leap_or_link(graph, from, to),
            Arrival::Link
                if graph.has_level_steps()
                    && (graph.store.links.is_empty() || graph.level_step_between(from, to).is_some()) =>
            {
                Leg::LevelStep
            }
            Arrival::Link => Leg::Link,
            Arrival::Step(direction) if wraps(direction) => Leg::Wrap(direction),
            Arrival::Step(direction) => Leg::Walk(direction),
        };
        Corner { pos: level.pos(to), lattice: level.lattice(), leg }
    }

    fn leap_or_link(graph: &Graph, from: Cell, to: Cell) -> Leg {
        let link = (!graph.store.links.is_empty()).then(|| graph.stored_link_between(from, to)).flatten();
        let leap = graph.leap_between(from, to).filter(|leap| link.is_none_or(|link| leap.cost <= link));
        leap.map_or(Leg::Link, |leap| price::leg_of(leap.kind))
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

    /// Reads the way between the root of a search and a node, whose edges may be jumps, in the direction of travel.
    pub fn read_forward(
        &mut self,
        graph: &Graph,
        tree: &SearchTree,
        end: Slot,
        has_jumps: bool,
        is_reversed: bool,
    ) {
        self.corners.clear();
        // Pricing a platformer's many short legs again would take a good part of the time of its search.
        let is_sum_exact = graph.is_platformer() && !graph.has_tolls() && !graph.mover.has(Feature::TurnCost);
        self.total = is_sum_exact.then(|| tree.node(end).cost as f64 / cost::STRAIGHT as f64);
        // A jump that starts and ends on plain tiles stays on ground of one cost.
        let bits = graph.indexes.filter(|_| has_jumps).map(|indexes| &indexes.jump_bits);
        let is_even = |bits: &JumpBits| tree.ancestors(end).all(|node| bits.is_plain(node.cell()));
        self.even_cost = graph
            .uniform_cost()
            .or_else(|| bits.is_some_and(is_even).then(|| graph.cost(tree.node(end).cell())));
        for node in tree.ancestors(end) {
            let parent = tree.node(node.parent).cell();
            // A reversed search has gone through its links from their far ends.
            let corner = match node.arrival() {
                Arrival::Link if is_reversed => Corner {
                    leg: Self::corner(graph, node.cell(), parent, Arrival::Link).leg,
                    ..Self::corner(graph, parent, node.cell(), Arrival::Root)
                },
                arrival => Self::corner(graph, parent, node.cell(), arrival),
            };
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
        if is_reversed {
            self.reverse();
        }
    }

    /// A search that is not exact may have found a cheaper way to a tile of the path, and not passed that on to its end.
    pub fn doubt_total(&mut self) {
        self.total = None;
    }

    /// Reads the way between a seed of a block search and a tile that it has reached, in the direction of travel. Returns
    /// what its straight steps and links cost, what the tiles of its diagonal steps do, and the work.
    pub fn read_hops(&mut self, blocks: &BlockSearch, end: Place) -> ([f64; 2], u64) {
        self.corners.clear();
        let (mut sums, mut work) = ([0.0; 2], 0);
        for Hop { pos, lattice, arrival, across, price, .. } in blocks.hops(end) {
            let leg = match arrival {
                Arrival::Root => Leg::Start,
                Arrival::Link if across == Across::Levels => Leg::LevelStep,
                Arrival::Link => Leg::Link,
                Arrival::Step(way) if across == Across::JoinedEdge => Leg::Wrap(way),
                Arrival::Step(way) => Leg::Walk(way),
            };
            sums[usize::from(leg.heading().is_some_and(Direction::is_diagonal) && !lattice.is_hex())] +=
                price;
            self.prepend(Corner { pos, lattice, leg });
            work += 10;
        }
        self.corners.reverse();
        if blocks.course() == Course::Backward {
            self.reverse();
        }
        (sums, work)
    }

    /// The same with its cost. Returns the work.
    pub fn read_blocks(&mut self, graph: &Graph, blocks: &BlockSearch, end: Place) -> u64 {
        let ([straight, diagonal], work) = self.read_hops(blocks, end);
        self.even_cost = graph.uniform_cost();
        self.total = Some(straight + diagonal * price::length(graph, Lattice::Square, Direction::NorthEast));
        work
    }

    /// Reads runs of so many steps from an open cell, if each step is legal and as cheap as any. Returns where they end.
    #[inline]
    pub fn read_runs(
        &mut self,
        graph: &Graph,
        mut cell: Cell,
        runs: [Option<(Direction, i32)>; 2],
    ) -> Option<Cell> {
        let (level, cheapest, has_tolls) =
            (graph.layout().level_of(cell), graph.cheapest(), graph.has_tolls());
        let corner = |cell, leg| Corner { pos: level.pos(cell), lattice: level.lattice(), leg };
        self.corners.clear();
        self.corners.push(corner(cell, Leg::Start));
        (self.even_cost, self.total) = (Some(cheapest), None);
        let is_cheapest = |cell| graph.uniform_cost().unwrap_or_else(|| graph.cost(cell)) == cheapest;
        for (way, steps) in runs.into_iter().flatten() {
            cell = match along_run(graph, level, cell, way, steps) {
                Ground::Blocked => return None,
                Ground::Plain(end) if !has_tolls => Some(end).filter(|&end| is_cheapest(end))?,
                Ground::Plain(_) | Ground::Unknown => (0..steps).try_fold(cell, |from, _| {
                    price::step_inside(graph, level, from, way)
                        .filter(|&to| is_cheapest(to) && (!has_tolls || graph.is_toll_free(from, to, way)))
                })?,
            };
            self.corners.push(corner(cell, Leg::Walk(way)));
        }
        Some(cell)
    }

    /// Turns round a path that was searched from its end.
    fn reverse(&mut self) {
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
        (self.even_cost, self.total) = (graph.uniform_cost(), None);
        let (mut before, mut tiles) = (None::<Node>, 0);
        for node in tree.ancestors(start) {
            let (from, arrival) =
                before.map_or((node.cell(), Arrival::Root), |last| (last.cell(), last.arrival().reversed()));
            append(&mut self.corners, Self::corner(graph, from, node.cell(), arrival));
            (before, tiles) = (Some(node), tiles + 1);
        }
        tiles
    }

    /// Makes the path begin at `start`, if that is a wall from which it escapes or the air from which it falls.
    pub fn begin_at(&mut self, graph: &Graph, start: Pos) {
        if let Some(first) = self.corners.first_mut().filter(|first| first.pos != start) {
            let start = Corner { pos: start, ..*first };
            first.leg = if graph.fall_from_pos(start.pos).is_some() { Leg::Fall } else { Leg::Escape };
            self.total.take_if(|_| first.leg == Leg::Escape);
            self.corners.insert(0, start);
        }
    }

    /// About what it takes to [finish](Self::finish) it.
    pub fn work(&self, graph: &Graph, finish: Finish) -> u64 {
        let surcharge = if graph.is_platformer() { 0 } else { graph.surcharge() };
        let each = match finish {
            Finish::AsFound => 20,
            Finish::Straightened => 90 + 3 * surcharge,
            Finish::Taut => 1100 + 40 * surcharge,
        };
        self.corners.len() as u64 * each
    }

    /// The path, which must be legal.
    pub fn finish(&mut self, graph: &Graph, finish: Finish) -> Path {
        self.spare.clear();
        let is_allowed = match finish {
            // A platformer's walks are straight already.
            Finish::Taut => !graph.is_platformer(),
            Finish::AsFound | Finish::Straightened => !graph.needs_every_step(),
        };
        let total = match if is_allowed { finish } else { Finish::AsFound } {
            Finish::AsFound => {
                self.spare.append(&mut self.corners);
                self.total
            }
            Finish::Straightened => {
                let saved = straighten::straighten(graph, &self.corners, self.even_cost, &mut self.spare);
                self.even_cost.take_if(|_| saved > 1e-9);
                self.total.map(|total| total - saved)
            }
            Finish::Taut => {
                any_angle::pull(graph, &self.corners, &mut self.spare, &mut self.bends);
                None
            }
        };
        let total = total.unwrap_or_else(|| price::trusted(graph, &self.spare, self.even_cost));
        Path::new(&self.spare, (total * f64::from(graph.mover.straight)) as f32)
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
