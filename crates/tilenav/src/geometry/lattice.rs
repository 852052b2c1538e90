use std::ops::{Add, Mul, Sub};

use super::{Direction, Directions, Level, Pos};

/// How the tiles of a level neighbour each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Lattice {
    /// Squares, also when they are drawn as diamonds.
    #[default]
    Square,
    /// Squares whose tile (x, y) lies at (x, y + x).
    Sheared,
    /// Hexes in axial coordinates.
    Hex,
    /// Hexes in rows, the odd ones shifted toward +x.
    HexRowOdd,
    /// Hexes in rows, the even ones shifted toward +x.
    HexRowEven,
    /// Hexes in columns, the odd ones shifted toward +y.
    HexColumnOdd,
    /// Hexes in columns, the even ones shifted toward +y.
    HexColumnEven,
}

/// A place in lattice coordinates, where one direction is one offset everywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Point {
    pub x: i32,
    pub y: i32,
}

/// Far outside any map, yet small enough that sums of coordinates cannot overflow.
const FAR: i32 = 1 << 27;

impl Lattice {
    /// Whether tiles have six sides.
    pub const fn is_hex(self) -> bool {
        !matches!(self, Self::Square | Self::Sheared)
    }

    /// A tile's lattice coordinates: axial on hexes. World positions are an affine image of these.
    #[inline]
    pub fn coordinates(self, pos: Pos) -> [i32; 2] {
        let Point { x, y } = self.point(pos);
        [x, y]
    }

    /// The tile that holds a place given in lattice coordinates; `None` if it is not finite.
    pub fn nearest(self, [x, y]: [f32; 2], level: Level) -> Option<Pos> {
        if !(x.is_finite() && y.is_finite()) {
            return None;
        }
        let (mut column, mut row) = ((x + 0.5).floor(), (y + 0.5).floor());
        if self.is_hex() {
            let (dx, dy) = (x - column, y - row);
            if dx.abs() >= dy.abs() {
                column += (dx + 0.5 * dy).round();
            } else {
                row += (dy + 0.5 * dx).round();
            }
        }
        let point = Point { x: (column as i32).clamp(-FAR, FAR), y: (row as i32).clamp(-FAR, FAR) };
        Some(self.pos(point, level))
    }

    /// The length in tiles of a vector given in lattice coordinates.
    pub fn length(self, [x, y]: [f32; 2]) -> f32 {
        let skew = if self.is_hex() { x * y } else { 0.0 };
        (x * x + y * y + skew).sqrt()
    }

    /// The length in tiles of a step between stacked levels, which may cross a joined edge.
    pub fn level_step_length(self, from: Pos, to: Pos) -> f32 {
        let Point { x, y } = self.point(to) - self.point(from);
        let across =
            if self.is_hex() { (x != 0 || y != 0).into() } else { i32::from(x != 0) + i32::from(y != 0) };
        (across as f32 + f32::from(from.level.signed().abs_diff(to.level.signed())).powi(2)).sqrt()
    }

    /// The tile `offset` away in lattice coordinates.
    pub fn shifted(self, pos: Pos, [x, y]: [i32; 2]) -> Pos {
        self.pos(self.point(pos) + Point { x: x.clamp(-FAR, FAR), y: y.clamp(-FAR, FAR) }, pos.level)
    }

    #[inline]
    pub(crate) fn point(self, pos: Pos) -> Point {
        let tile = Point { x: pos.x.clamp(-FAR, FAR), y: pos.y.clamp(-FAR, FAR) };
        tile + self.skew(tile)
    }

    #[inline]
    pub(crate) fn pos(self, point: Point, level: Level) -> Pos {
        let Point { x, y } = point - self.skew(point);
        Pos { x, y, level }
    }

    /// Lattice minus tile coordinates. It depends only on the axis that it leaves unchanged.
    #[inline]
    pub(crate) fn skew(self, point: Point) -> Point {
        if self == Self::Square { Point::default() } else { self.uneven_skew(point) }
    }

    /// Apart, so that squares need no jump through a table.
    #[inline(never)]
    fn uneven_skew(self, Point { x, y }: Point) -> Point {
        match self {
            Self::Square | Self::Hex => Point::default(),
            Self::Sheared => Point { x: 0, y: x },
            Self::HexRowOdd => Point { x: -(y >> 1), y: 0 },
            Self::HexRowEven => Point { x: -((y + 1) >> 1), y: 0 },
            Self::HexColumnOdd => Point { x: 0, y: -(x >> 1) },
            Self::HexColumnEven => Point { x: 0, y: -((x + 1) >> 1) },
        }
    }

    /// The directions in which a tile shares a side with its neighbour.
    pub(crate) const fn sides(self) -> Directions {
        if self.is_hex() { Directions::HEX } else { Directions::STRAIGHT }
    }

    pub(crate) const fn directions(self) -> Directions {
        if self.is_hex() { Directions::HEX } else { Directions::ALL }
    }

    /// The turn between two headings: in eighths of a circle on squares, and in sixths on hexes.
    #[inline]
    pub(crate) fn turns(self, from: Direction, to: Direction) -> u32 {
        const SIXTHS: [u32; 8] = [0, 1, 1, 2, 3, 4, 4, 5];
        let (circle, apart) = if self.is_hex() {
            (6, SIXTHS[from as usize].abs_diff(SIXTHS[to as usize]))
        } else {
            (8, (from as u32).abs_diff(to as u32))
        };
        apart.min(circle - apart)
    }

    /// Twice the dot product of two vectors as drawn, which is a whole number on both lattices.
    pub(crate) fn double_dot(self, a: Point, b: Point) -> i64 {
        let [ax, ay, bx, by] = [a.x, a.y, b.x, b.y].map(i64::from);
        2 * (ax * bx + ay * by) + if self.is_hex() { ax * by + ay * bx } else { 0 }
    }

    pub(crate) fn euclidean(self, delta: Point) -> f64 {
        (self.double_dot(delta, delta) as f64 / 2.0).sqrt()
    }

    /// The distance that ranges use: a straight line on squares, a count of steps on hexes.
    pub(crate) fn range(self, delta: Point) -> f64 {
        if self.is_hex() { f64::from(delta.hex_steps()) } else { self.euclidean(delta) }
    }

    /// The range from a point to the nearest point of a box.
    pub(crate) fn range_to_box(self, point: Point, low: Point, high: Point) -> f64 {
        let gap = (low - point).max(point - high).max(Point::default());
        if self.is_hex() {
            let sum = point.x + point.y;
            f64::from(gap.x.max(gap.y).max(low.x + low.y - sum).max(sum - high.x - high.y))
        } else {
            self.euclidean(gap)
        }
    }

    /// The direction and number of steps, if `delta` is a straight run.
    pub(crate) fn run(self, delta: Point) -> Option<(Direction, i32)> {
        let direction = Direction::toward(delta)?;
        let steps = delta.square_steps();
        (self.directions().has(direction) && direction.delta() * steps == delta).then_some((direction, steps))
    }
}

impl Point {
    pub fn square_steps(self) -> i32 {
        self.x.abs().max(self.y.abs())
    }

    pub fn hex_steps(self) -> i32 {
        self.x.abs().max(self.y.abs()).max((self.x + self.y).abs())
    }

    /// Every point of the box from `low` to `high`, both included.
    pub fn span(low: Self, high: Self) -> impl Iterator<Item = Self> + Clone {
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| Self { x, y }))
    }

    pub const fn splat(value: i32) -> Self {
        Self { x: value, y: value }
    }

    pub fn min(self, other: Self) -> Self {
        Self { x: self.x.min(other.x), y: self.y.min(other.y) }
    }

    pub fn max(self, other: Self) -> Self {
        Self { x: self.x.max(other.x), y: self.y.max(other.y) }
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Mul<i32> for Point {
    type Output = Self;
    fn mul(self, factor: i32) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}
