//! Every tile that can be seen from some others, exactly as the lines between their centres say.
//!
//! Beams of rays spread from an eye, from tile to tile in order of distance, and each side that they
//! cross trims them. A tile is seen if the ray to its centre is in a beam that enters it, or at the
//! edge of one. A field of view also lists each wall that a beam enters, as its face is seen.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::line_between;
use crate::geometry::Point;
use crate::index::Graph;
use crate::store::{Cell, LevelLayout};
use crate::{Direction, Lattice, Pos, Wrap};

/// The work of taking one beam through a tile.
const BEAM_WORK: u64 = 90;

/// The rays from `right` anticlockwise to `left`, less than half a turn apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Beam {
    right: [i32; 2],
    left: [i32; 2],
}

/// `Greater` if `a` lies anticlockwise of `b`.
fn turn(a: [i32; 2], b: [i32; 2]) -> Ordering {
    (i64::from(b[0]) * i64::from(a[1])).cmp(&(i64::from(b[1]) * i64::from(a[0])))
}

impl Beam {
    /// The rays that leave the tile at `at` through one side. There are none if the side faces the eye.
    fn through(lattice: Lattice, at: Point, side: Direction) -> Self {
        let corner = |eighths: i32| {
            let beside = [1, 2].map(|steps| side.turned(eighths * steps));
            let other = if lattice.sides().has(beside[0]) { beside[0] } else { beside[1] };
            // A corner is the mean of the centres of the tiles that meet there.
            let Point { x, y } = at * if lattice.is_hex() { 3 } else { 2 } + side.delta() + other.delta();
            [x, y]
        };
        Self { right: corner(-1), left: corner(1) }
    }

    fn is_open(self) -> bool {
        turn(self.left, self.right).is_gt()
    }

    fn holds(self, ray: [i32; 2]) -> bool {
        turn(ray, self.right).is_ge() && turn(self.left, ray).is_ge()
    }

    fn within(self, other: Self) -> Self {
        Self {
            right: std::cmp::max_by(self.right, other.right, |&a, &b| turn(a, b)),
            left: std::cmp::min_by(self.left, other.left, |&a, &b| turn(a, b)),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Viewshed {
    /// The eye whose beams are spreading, and those still to come.
    eye: Pos,
    eyes: Vec<Pos>,
    range: f64,
    /// Beams by the distance and the offset from the eye of the tile that they enter.
    front: BinaryHeap<Reverse<(i64, [i32; 2], Beam)>>,
    beams: Vec<Beam>,
    /// A bit for each cell.
    seen: Vec<u64>,
    /// Takes the place of the bits if the tiles are wanted, walls that are not stored among them.
    listed: Option<Vec<Pos>>,
}

impl Viewshed {
    pub fn new(level: LevelLayout, eyes: Vec<Pos>, range: f64) -> Self {
        let seen = vec![0; level.stored_at_most().div_ceil(64) as usize];
        Self {
            eye: Pos::default(),
            eyes,
            range,
            front: BinaryHeap::new(),
            beams: Vec::new(),
            seen,
            listed: None,
        }
    }

    /// The tiles that are seen from an eye, itself included, in order.
    pub fn list(graph: &Graph, level: LevelLayout, eye: Pos, range: f64) -> Vec<Pos> {
        let (front, beams, seen) = Default::default();
        let mut viewshed = Self { eye, eyes: vec![eye], range, front, beams, seen, listed: Some(vec![eye]) };
        viewshed.spread(graph, level, u64::MAX);
        let mut tiles = viewshed.listed.unwrap_or_default();
        tiles.sort_unstable();
        tiles.dedup();
        tiles
    }

    /// Whether a cell other than an eye is seen; `None` until that is known.
    pub fn holds(&self, cell: Cell) -> Option<bool> {
        let index = cell.index();
        let is_seen = self.seen[index / 64] >> (index % 64) & 1 == 1;
        (is_seen || self.front.is_empty() && self.eyes.is_empty()).then_some(is_seen)
    }

    /// Goes on for about so much work, and returns what it did.
    pub fn spread(&mut self, graph: &Graph, level: LevelLayout, allowance: u64) -> u64 {
        let mut work = 0;
        while work < allowance {
            if let Some(&Reverse((_, at, _))) = self.front.peek() {
                self.gather_beams(at);
                work += BEAM_WORK * self.beams.len() as u64;
                self.light(graph, level, Point { x: at[0], y: at[1] });
            } else if let Some(eye) = self.eyes.pop() {
                self.eye = eye;
                self.light_nooks(graph, level, Point::default());
                for side in level.lattice().sides() {
                    self.pass(
                        graph,
                        level,
                        Point::default(),
                        side,
                        Beam::through(level.lattice(), Point::default(), side),
                    );
                }
            } else {
                break;
            }
        }
        work
    }

    /// Takes the beams that enter one tile off the front, and joins those that touch.
    fn gather_beams(&mut self, at: [i32; 2]) {
        self.beams.clear();
        while let Some(&Reverse((_, _, beam))) = self.front.peek().filter(|next| next.0.1 == at) {
            self.beams.push(beam);
            self.front.pop();
        }
        self.beams.sort_unstable_by(|a, b| turn(a.right, b.right));
        self.beams.dedup_by(|next, last| {
            let touches = turn(next.right, last.left).is_eq();
            last.left = if touches { next.left } else { last.left };
            touches
        });
    }

    fn light(&mut self, graph: &Graph, level: LevelLayout, at: Point) {
        let lattice = level.lattice();
        let Some(pos) = level.pos_at(lattice.point(self.eye) + at) else { return };
        let cell = level.stored_cell(lattice.point(pos)).unwrap_or(Cell::OUTSIDE);
        let (ray, range) = ([at.x, at.y], lattice.range(at));
        let wraps = level.shape.wrap != Wrap::None;
        let direct = if wraps { line_between(level, self.eye, pos) } else { at };
        let is_lit = |beam: &Beam| beam.holds(ray);
        let (is_in_range, is_transparent) = (range <= self.range && direct == at, graph.is_transparent(cell));
        match &mut self.listed {
            Some(tiles) if is_in_range && (!is_transparent || self.beams.iter().any(is_lit)) => {
                tiles.push(pos);
            }
            None if is_in_range && self.beams.iter().any(is_lit) => {
                self.seen[cell.index() / 64] |= 1 << (cell.index() % 64);
            }
            _ => {}
        }
        // Past the far side of a wrapping level, every tile has a shorter line.
        let far_side = match lattice {
            Lattice::Square => lattice.range(direct) + 3.0,
            _ => 1.5 * f64::from(level.shape.width + level.shape.height),
        };
        if range > self.range.min(far_side) || !is_transparent {
            return;
        }
        self.light_nooks(graph, level, at);
        for side in lattice.sides() {
            let opening = Beam::through(lattice, at, side);
            for index in 0..if opening.is_open() { self.beams.len() } else { 0 } {
                self.pass(graph, level, at, side, self.beams[index].within(opening));
            }
        }
    }

    /// Lists the walls in the corners of a room, which touch an open tile in only one point.
    fn light_nooks(&mut self, graph: &Graph, level: LevelLayout, at: Point) {
        let (lattice, origin) = (level.lattice(), level.lattice().point(self.eye));
        let Some(tiles) = self.listed.as_mut().filter(|_| !lattice.is_hex()) else { return };
        let wall = |way: Direction| {
            let pos = level.pos_at(origin + at + way.delta())?;
            (!graph.is_transparent(level.stored_cell(lattice.point(pos)).unwrap_or(Cell::OUTSIDE)))
                .then_some(pos)
        };
        for way in Direction::ALL.into_iter().filter(|way| way.is_diagonal()) {
            let (Point { x, y }, beyond) = (at * 2 + way.delta(), at + way.delta());
            let is_seen = x * way.delta().x > 0
                && y * way.delta().y > 0
                && lattice.range(beyond) <= self.range
                && (at == Point::default() || self.beams.iter().any(|beam| beam.holds([x, y])));
            let has_sides = || [1, -1].into_iter().all(|eighths| wall(way.turned(eighths)).is_some());
            tiles.extend((is_seen && has_sides()).then(|| wall(way)).flatten());
        }
    }

    fn pass(&mut self, graph: &Graph, level: LevelLayout, at: Point, side: Direction, beam: Beam) {
        let (lattice, next) = (level.lattice(), at + side.delta());
        if beam.is_open() && !graph.is_screened(level, lattice.point(self.eye) + at, side) {
            self.front.push(Reverse((lattice.double_dot(next, next), [next.x, next.y], beam)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Map, Mover, Shape, Tile};

    #[test]
    fn sweep_of_shadows_lists_what_a_viewshed_does() {
        for seed in 0..1500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let shape =
                Shape::new(rng.u32(1..90), rng.u32(1..90)).at(Pos::new(rng.i32(-50..50), rng.i32(-50..50)));
            let (walls, range) =
                (rng.f32().powi(3) * 0.6, [0.0, 1.5, 5.0, 12.3, 40.0, f32::INFINITY][rng.usize(..6)]);
            let map =
                Map::from_fn(shape, |_| if rng.f32() < walls { Tile::BLOCKED } else { Tile::OPEN }).unwrap();
            let eye = rng.choice(shape.tiles().collect::<Vec<_>>()).unwrap();
            let (graph, level) =
                (map.graph(&Mover::DEFAULT).unwrap(), map.store.layout.level(shape.level()).unwrap());
            let expected =
                Viewshed::list(&graph, level, eye, f64::from(range) * crate::geometry::RANGE_SLACK);
            assert_eq!(map.field_of_view(eye, range).unwrap(), expected, "seed {seed}");
            let mut viewshed = Viewshed::new(level, vec![eye], f64::INFINITY);
            viewshed.spread(&graph, level, u64::MAX);
            for (pos, cell) in
                shape.tiles().filter(|&pos| pos != eye).filter_map(|pos| Some((pos, level.cell(pos)?)))
            {
                assert_eq!(viewshed.holds(cell), Some(map.line_of_sight(eye, pos)), "seed {seed}: {pos}");
            }
        }
    }

    #[test]
    fn viewshed_holds_what_lines_of_sight_reach() {
        for seed in 0..600 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let lattice =
                [Lattice::Square, Lattice::Sheared, Lattice::Hex, Lattice::HexRowOdd][rng.usize(..4)];
            let wrap = [Wrap::None, Wrap::None, Wrap::X, Wrap::Both][rng.usize(..4)];
            let shape = Shape::new(2 * rng.u32(2..16), 2 * rng.u32(2..16)).lattice(lattice).wrap(wrap);
            let (walls, range) = (rng.f32() * 0.2, [3.0, 7.5, f64::INFINITY][rng.usize(..3)]);
            let tile = |_| match rng.f32() {
                draw if draw < walls => Tile::BLOCKED,
                draw if draw < 1.3 * walls => {
                    Tile::OPEN.with_wall(rng.choice(lattice.sides().collect::<Vec<_>>()).unwrap())
                }
                _ => Tile::OPEN,
            };
            let map = Map::from_fn(shape, tile).unwrap();
            let eye = Pos::new(rng.i32(0..shape.width as i32), rng.i32(0..shape.height as i32));
            let (graph, level) =
                (map.graph(&Mover::DEFAULT).unwrap(), map.store.layout.level(shape.level()).unwrap());
            let mut viewshed = Viewshed::new(level, vec![eye], range);
            viewshed.spread(&graph, level, u64::MAX);
            for (pos, cell) in
                shape.tiles().filter(|&pos| pos != eye).filter_map(|pos| Some((pos, level.cell(pos)?)))
            {
                let is_seen = shape.range(eye, pos) <= range && map.line_of_sight(eye, pos);
                assert_eq!(viewshed.holds(cell), Some(is_seen), "seed {seed}: {pos}");
            }
        }
    }
}
