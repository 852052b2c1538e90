//! Jumps on hexes of equal cost.
//!
//! A best path turns by at most 60° at a time, and can be reordered so that its steps go first
//! north-west or south-east, then north or south, and last east or west. So the first kind sweeps
//! with a scan to each side, and the second with a scan to one.

use super::jumps::{LONGEST_SWEEP, NODE_WORK, SWEEP_WORK};
use super::{Edge, Node, Successors};
use crate::Direction::{self, East, North, NorthWest, South, SouthEast, West};
use crate::cost::{self, Cost};
use crate::geometry::{Directions, Point};
use crate::index::{Graph, JumpBits, Lane};
use crate::rules::Arrival;
use crate::store::{Cell, LevelLayout};

pub(crate) struct HexJumps<'a> {
    block: &'a LevelLayout,
    jump_bits: &'a JumpBits,
    step: Cost,
    goal: Point,
}

impl<'a> HexJumps<'a> {
    /// `None` where jumping could miss a cheaper way.
    pub fn new(graph: &Graph<'a>, goal: Cell) -> Option<Self> {
        let block = Some(graph.layout().block(goal))
            .filter(|block| block.lattice().is_hex() && graph.store.links.is_empty())?;
        let (jump_bits, tile_cost) = graph.plain_jump_bits(block)?;
        Some(Self {
            block,
            jump_bits,
            step: cost::step(cost::STRAIGHT as f32, tile_cost),
            goal: block.point(goal),
        })
    }

    /// The first part of an edge whose ends lie `delta` apart.
    pub fn sweep_of(delta: Point) -> Point {
        if delta.x * delta.y < 0 {
            Point { x: delta.x.signum(), y: delta.y.signum() } * delta.x.abs().min(delta.y.abs())
        } else {
            Point { x: 0, y: delta.y }
        }
    }

    /// Whether a turn toward `side` cannot have been made one tile sooner.
    #[inline]
    fn is_forced(&self, at: Point, heading: Direction, side: Direction) -> bool {
        let plane = self.jump_bits.along(East);
        plane.is_open(plane.bit(at + side.delta()))
            && !plane.is_open(plane.bit(at + side.delta() - heading.delta()))
    }

    #[inline]
    fn onward(&self, at: Point, arrival: Arrival) -> Directions {
        let Arrival::Step(heading) = arrival else { return Directions::HEX };
        let (natural, others): (&[Direction], &[Direction]) = match heading {
            NorthWest => (&[North, West], &[]),
            SouthEast => (&[South, East], &[]),
            North => (&[East], &[NorthWest]),
            South => (&[West], &[SouthEast]),
            East => (&[], &[North, SouthEast]),
            _ => (&[], &[South, NorthWest]),
        };
        let forced = others.iter().filter(|&&side| self.is_forced(at, heading, side));
        natural.iter().chain(forced).fold(Directions::only(heading), |all, &side| all.with(side))
    }

    /// Steps in one direction, scanning along `sides` after each step. Returns the steps taken.
    #[inline]
    fn sweep<const N: usize>(
        &self,
        from: Point,
        heading: Direction,
        sides: [Direction; N],
        reach: &mut impl FnMut(Point, Direction, i32),
    ) -> u64 {
        let mut lanes: [Lane; N] = std::array::from_fn(|index| {
            Lane::new(self.jump_bits, sides[index], from, heading.delta(), self.goal)
        });
        // The turn that this sweep does not scan for.
        let behind = (N == 1).then(|| heading.turned(1));
        let mut steps = 0;
        loop {
            lanes.iter_mut().for_each(Lane::advance);
            if !lanes[0].is_open() {
                return steps as u64;
            }
            steps += 1;
            let at = from + heading.delta() * steps;
            if steps as u64 == LONGEST_SWEEP
                || at == self.goal
                || behind.is_some_and(|side| self.is_forced(at, heading, side))
            {
                reach(at, heading, steps);
                return steps as u64;
            }
            for (lane, side) in lanes.iter().zip(sides) {
                if let Some(run) = lane.scan_hexes(side) {
                    reach(at + side.delta() * run, side, steps + run);
                }
            }
        }
    }
}

impl Successors for HexJumps<'_> {
    #[inline]
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let from = self.block.point(node.cell());
        let mut reach = |point: Point, last: Direction, steps: i32| {
            if let Some(to) = self.block.cell_at(point) {
                offer(Edge { to, point, arrival: Arrival::Step(last), cost: self.step * steps as Cost });
            }
        };
        let swept = self.onward(from, node.arrival()).map(|heading| match heading {
            NorthWest => self.sweep(from, heading, [North, West], &mut reach),
            SouthEast => self.sweep(from, heading, [South, East], &mut reach),
            North => self.sweep(from, heading, [East], &mut reach),
            South => self.sweep(from, heading, [West], &mut reach),
            _ => {
                if let Some(run) =
                    Lane::new(self.jump_bits, heading, from, Point::default(), self.goal).scan_hexes(heading)
                {
                    reach(from + heading.delta() * run, heading, run);
                }
                0
            }
        });
        NODE_WORK + SWEEP_WORK * swept.sum::<u64>()
    }
}
