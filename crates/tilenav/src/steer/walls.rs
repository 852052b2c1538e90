//! The walls that a disc can touch from within one tile.
//!
//! A big unit is treated as its bottom-left tile, on the map as its mover finds it. So no disc reaches further than
//! half a tile, and the sides and corners of its own tile are all that matter.

use super::DiscRules;
use crate::Direction;
use crate::geometry::{Directions, HEX_ROW, Point, Vector};
use crate::store::Cell;

/// Two hexes share a side that is 0.577 long, and a disc has to fit through it.
const THROUGH_HEX_SIDE: f32 = 0.28;
/// How far the centre of a disc stays from a side that is closed in its direction only. Any nearer, and a game that
/// rounds its position could find it on the far side.
const BEFORE_GATE: f32 = 4e-3;
/// A centre that is this near to a slit slips through it.
const AT_SLIT: f32 = 0.01;

/// One side of a tile, and the corner at its anticlockwise end.
pub(crate) struct Side {
    pub direction: Direction,
    /// Also the way to the middle of the neighbour.
    pub normal: Vector,
    corner: Vector,
}

const fn side(direction: Direction, normal: [f32; 2], corner: [f32; 2]) -> Side {
    Side { direction, normal: Vector::new(normal[0], normal[1]), corner: Vector::new(corner[0], corner[1]) }
}

impl Side {
    /// The end that a point inside the tile lies past. It can in a hex, whose corners are blunt.
    fn end_nearest_to(&self, point: Vector) -> Option<Vector> {
        let (middle, half) = (self.normal * 0.5, self.corner - self.normal * 0.5);
        let along = point.dot(half) / half.dot(half);
        (along.abs() > 1.0 && self.normal.dot(point) < 0.5).then(|| middle + half * along.signum())
    }
}

const SQUARE: [Side; 4] = [
    side(Direction::East, [1.0, 0.0], [0.5, 0.5]),
    side(Direction::North, [0.0, 1.0], [-0.5, 0.5]),
    side(Direction::West, [-1.0, 0.0], [-0.5, -0.5]),
    side(Direction::South, [0.0, -1.0], [0.5, -0.5]),
];
const HEX: [Side; 6] = [
    side(Direction::East, [1.0, 0.0], [0.5, HEX_ROW / 3.0]),
    side(Direction::North, [0.5, HEX_ROW], [0.0, HEX_ROW / 1.5]),
    side(Direction::NorthWest, [-0.5, HEX_ROW], [-0.5, HEX_ROW / 3.0]),
    side(Direction::West, [-1.0, 0.0], [-0.5, -HEX_ROW / 3.0]),
    side(Direction::South, [-0.5, -HEX_ROW], [0.0, -HEX_ROW / 1.5]),
    side(Direction::SouthEast, [0.5, -HEX_ROW], [0.5, -HEX_ROW / 3.0]),
];

#[derive(PartialEq)]
enum Border {
    Open,
    /// A one-way tile or the disc's latitude forbids the crossing, but a disc may overlap it.
    Barrier,
    Wall,
}

fn border(rules: &DiscRules, cell: Cell, direction: Direction) -> Border {
    let exits = rules.exits(cell);
    if exits.steps.has(direction) {
        return Border::Open;
    }
    if !exits.is_near_edges() {
        return Border::Wall;
    }
    let level = rules.layout().level_of(cell);
    let around = level.around(cell);
    let mut footprint = Point::span(around.point, around.point + Point::splat(rules.mover.size as i32 - 1));
    if !rules.is_open(around.cell(direction))
        || footprint.any(|point| rules.is_walled(level, point, direction))
        || !rules.may_climb(level, around.point, direction)
            && !rules.may_climb(level, around.point + direction.delta(), direction.opposite())
    {
        return Border::Wall;
    }
    // A disc takes a diagonal one-way tile by way of its sides.
    let allows = |cell| {
        rules.store.edges(cell).one_way.map(|heading| {
            heading == direction
                || !level.lattice().is_hex() && [1, -1].map(|turn| direction.turned(turn)).contains(&heading)
        })
    };
    match (allows(cell), allows(around.cell(direction))) {
        (Some(true) | None, Some(true)) | (Some(true), None) => Border::Open,
        _ => Border::Barrier,
    }
}

/// Each set names a side by its direction, and a corner by the side that ends there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Walls {
    sides: Directions,
    barriers: Directions,
    /// Those where a wall ends that is no side of this tile.
    corners: Directions,
    /// Those between two barriers, through which a diagonal step leads all the same.
    slits: Directions,
    is_hex: bool,
    /// Whether a way out leads between two walls that are nearer than a tile is wide.
    has_neck: bool,
}

impl Walls {
    pub fn none(is_hex: bool) -> Self {
        Self { is_hex, ..Self::default() }
    }

    /// The cell must be open.
    #[inline]
    pub fn of(rules: &DiscRules, cell: Cell) -> Self {
        let exits = rules.exits(cell);
        let is_open = exits.steps == Directions::ALL && !exits.is_near_edges();
        let walls = if is_open { Self::none(false) } else { Self::survey(rules, cell) };
        if exits.is_irregular() || rules.ends_moves || rules.mover.has_gates() {
            walls.with_latitude(rules, cell)
        } else {
            walls
        }
    }

    fn survey(rules: &DiscRules, cell: Cell) -> Self {
        let level = rules.layout().level_of(cell);
        let (mut walls, around) = (Self::none(level.lattice().is_hex()), level.around(cell));
        let outline = walls.outline();
        for &Side { direction, .. } in outline {
            match border(rules, cell, direction) {
                Border::Wall => walls.sides = walls.sides.with(direction),
                Border::Barrier => walls.barriers = walls.barriers.with(direction),
                Border::Open => {}
            }
        }
        let direction = |index: usize| outline[index % outline.len()].direction;
        let is_wall =
            |from, toward| border(rules, around.cell(direction(from)), direction(toward)) == Border::Wall;
        for index in 0..outline.len() {
            let is_free = !walls.sides.has(direction(index)) && !walls.sides.has(direction(index + 1));
            let ends_wall = || {
                if walls.is_hex {
                    is_wall(index, index + 2)
                } else {
                    is_wall(index, index + 1) || is_wall(index + 1, index)
                }
            };
            // A disc may find itself deep in a tile that it shuns, and must still mind the walls beside that.
            if (is_free || rules.mover.shuns_any()) && ends_wall() {
                walls.corners = walls.corners.with(direction(index));
            }
        }
        walls.has_neck = walls.is_hex
            && (1..=6).any(|index| {
                let [before, own, after] = [index - 1, index, index + 1].map(direction);
                !walls.sides.has(own)
                    && (walls.sides.has(before) || walls.corners.has(before))
                    && (walls.sides.has(after) || walls.corners.has(own))
            });
        walls
    }

    /// Adds the barriers at which the disc's latitude ends, and the slits between them.
    #[inline(never)]
    fn with_latitude(mut self, rules: &DiscRules, cell: Cell) -> Self {
        let around = rules.layout().level_of(cell).around(cell);
        for side in self.outline() {
            if !self.bars(side) && rules.forbids(cell, around.cell(side.direction)) {
                self.barriers = self.barriers.with(side.direction);
            }
        }
        if self.is_hex {
            return self;
        }
        for side in self.barriers {
            let beyond = rules.step(cell, side.turned(1));
            if self.barriers.has(side.turned(2)) && beyond.is_some_and(|beyond| !rules.forbids(cell, beyond))
            {
                self.slits = self.slits.with(side);
            }
        }
        self
    }

    #[inline]
    pub fn outline(self) -> &'static [Side] {
        if self.is_hex { &HEX } else { &SQUARE }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.sides.0 | self.barriers.0 | self.corners.0 == 0
    }

    #[inline]
    pub fn bars(self, side: &Side) -> bool {
        self.sides.has(side.direction) || self.barriers.has(side.direction)
    }

    /// The diagonal step that takes a point through a slit, if it has come to one and is moving that way.
    #[inline]
    pub fn slit_at(self, point: Vector, way: Vector) -> Option<Direction> {
        let is_at = |side: &&Side| {
            self.slits.has(side.direction)
                && (side.corner - point).length() < AT_SLIT
                && side.corner.dot(way) > 0.0
        };
        if self.slits.0 == 0 { None } else { SQUARE.iter().find(is_at).map(|side| side.direction.turned(1)) }
    }

    /// Whether it has more than two ways out.
    pub fn is_junction(self) -> bool {
        self.outline().iter().filter(|side| !self.bars(side)).count() > 2
    }

    /// As much of a clearance as this tile has room for.
    #[inline]
    pub fn allow(self, clearance: f32) -> f32 {
        if self.has_neck { clearance.min(THROUGH_HEX_SIDE) } else { clearance }
    }

    /// Calls `visit` with the direction toward each wall, and how much further a point is from it than `clearance`.
    #[inline]
    pub fn each_gap(self, point: Vector, clearance: f32, mut visit: impl FnMut(Vector, f32)) {
        for side in if self.is_empty() { &[] } else { self.outline() } {
            if self.barriers.has(side.direction) {
                visit(side.normal, 0.5 - side.normal.dot(point) - clearance.min(BEFORE_GATE));
            } else if self.sides.has(side.direction) {
                match self.is_hex.then(|| side.end_nearest_to(point)).flatten() {
                    Some(end) => visit((end - point).unit(), (end - point).length() - clearance),
                    None => visit(side.normal, 0.5 - side.normal.dot(point) - clearance),
                }
            }
            if self.corners.has(side.direction) {
                let way = side.corner - point;
                visit(way.unit(), way.length() - clearance);
            }
        }
    }

    /// How much of a clearance a point has.
    #[inline]
    pub fn clearance_at(self, point: Vector, clearance: f32) -> f32 {
        let mut lack = 0.0_f32;
        self.each_gap(point, clearance, |_, gap| lack = lack.min(gap));
        clearance + lack
    }

    /// The nearest point that has the clearance.
    pub fn push_out(self, point: Vector, clearance: f32) -> Vector {
        self.push_out_but(point, clearance, |_| 0.0)
    }

    /// The same for a disc that lacked its clearance at `start`. It gets the `least` from all walls, and comes nearer to none.
    #[cold]
    pub fn ease_out(self, start: Vector, point: Vector, least: f32, clearance: f32) -> Vector {
        let (mut lacks, most) = (Vec::new(), self.allow(clearance) - self.allow(least));
        self.each_gap(start, self.allow(clearance), |_, gap| lacks.push((-gap).clamp(0.0, most)));
        self.push_out_but(point, clearance, |wall| lacks[wall])
    }

    /// `lack` tells how much of the clearance is waived for each wall, in the order of [`each_gap`](Self::each_gap).
    #[inline]
    fn push_out_but(self, mut point: Vector, clearance: f32, lack: impl Fn(usize) -> f32) -> Vector {
        // Getting clear of one wall can bring another nearer.
        for _ in 0..6 {
            let (mut deepest, mut wall) = ((Vector::ZERO, -1e-6), 0);
            self.each_gap(point, self.allow(clearance), |toward, gap| {
                if gap + lack(wall) < deepest.1 {
                    deepest = (toward, gap + lack(wall));
                }
                wall += 1;
            });
            if deepest.0 == Vector::ZERO {
                break;
            }
            point += deepest.0 * deepest.1;
        }
        point
    }

    /// Whether a line from `start` along a unit `direction` keeps its clearance from the corners.
    #[inline]
    pub fn corners_miss(self, start: Vector, direction: Vector, length: f32, clearance: f32) -> bool {
        self.corners.0 == 0
            || self.outline().iter().filter(|side| self.corners.has(side.direction)).all(|side| {
                let way = side.corner - start;
                (way - direction * way.dot(direction).clamp(0.0, length)).length() >= self.allow(clearance)
            })
    }
}
