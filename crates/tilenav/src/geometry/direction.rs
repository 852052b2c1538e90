use super::Point;

/// A way from a tile to its neighbour, named on the lattice: east is +x and north is +y, however
/// the map is drawn.
///
/// Hexes use axial coordinates, so they have no `NorthEast` or `SouthWest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[expect(missing_docs, reason = "compass points")]
pub enum Direction {
    East,
    NorthEast,
    North,
    NorthWest,
    West,
    SouthWest,
    South,
    SouthEast,
}

impl Direction {
    /// All eight, anticlockwise from east.
    pub const ALL: [Self; 8] = [
        Self::East,
        Self::NorthEast,
        Self::North,
        Self::NorthWest,
        Self::West,
        Self::SouthWest,
        Self::South,
        Self::SouthEast,
    ];

    /// The change in x and y of one step on the lattice.
    pub const fn offset(self) -> [i32; 2] {
        const OFFSETS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
        OFFSETS[self as usize]
    }

    /// The way back.
    #[must_use]
    pub const fn opposite(self) -> Self {
        self.turned(4)
    }

    pub(crate) const fn from_index(index: u32) -> Self {
        // Unlike a look into `ALL`, this compiles to nothing.
        match index & 7 {
            0 => Self::East,
            1 => Self::NorthEast,
            2 => Self::North,
            3 => Self::NorthWest,
            4 => Self::West,
            5 => Self::SouthWest,
            6 => Self::South,
            _ => Self::SouthEast,
        }
    }

    /// Turned anticlockwise by `eighths` of a circle.
    pub(crate) const fn turned(self, eighths: i32) -> Self {
        Self::from_index((self as i32 + eighths) as u32)
    }

    pub(crate) const fn is_diagonal(self) -> bool {
        self as u8 & 1 == 1
    }

    pub(crate) const fn delta(self) -> Point {
        let [x, y] = self.offset();
        Point { x, y }
    }

    /// The direction with the same signs as `delta`.
    pub(crate) fn toward(delta: Point) -> Option<Self> {
        use Direction::{East, North, NorthEast, NorthWest, South, SouthEast, SouthWest, West};
        const BY_SIGNS: [[Option<Direction>; 3]; 3] = [
            [Some(SouthWest), Some(South), Some(SouthEast)],
            [Some(West), None, Some(East)],
            [Some(NorthWest), Some(North), Some(NorthEast)],
        ];
        BY_SIGNS[(delta.y.signum() + 1) as usize][(delta.x.signum() + 1) as usize]
    }
}

/// A set of directions, which iterates anticlockwise from east.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Directions(pub u8);

impl Directions {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0xFF);
    pub const STRAIGHT: Self = Self(0b0101_0101);
    pub const HEX: Self = Self(0b1101_1101);

    pub const fn only(direction: Direction) -> Self {
        Self(1 << direction as u8)
    }

    pub const fn has(self, direction: Direction) -> bool {
        self.0 >> direction as u8 & 1 == 1
    }

    pub const fn with(self, direction: Direction) -> Self {
        Self(self.0 | 1 << direction as u8)
    }

    pub fn keep(self, mut test: impl FnMut(Direction) -> bool) -> Self {
        self.filter(|&direction| test(direction)).fold(Self::NONE, Self::with)
    }

    /// The same directions, in an order that ends with `last`.
    pub fn ending_with(self, last: Direction) -> impl Iterator<Item = Direction> {
        let first = last as i32 + 1;
        Self(self.0.rotate_right(first as u32)).map(move |direction| direction.turned(first))
    }
}

#[expect(clippy::copy_iterator, reason = "a one-byte set, always iterated by value")]
impl Iterator for Directions {
    type Item = Direction;

    fn next(&mut self) -> Option<Direction> {
        (self.0 != 0).then(|| {
            let index = self.0.trailing_zeros();
            self.0 &= self.0 - 1;
            Direction::from_index(index)
        })
    }
}
