//! A set of the tiles in a square of 8×8, as the bits of one word.

use std::ops::{BitAnd, BitOr, Not};

use super::{Direction, Point};

/// Bit `8 * y + x` stands for the tile (x, y). It iterates over the numbers of its bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask(pub u64);

const FIRST_COLUMN: u64 = 0x0101_0101_0101_0101;

impl Mask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    #[inline]
    pub const fn only(tile: usize) -> Self {
        Self(1 << tile)
    }

    /// Those that lie in a box, of which both corners count.
    #[inline]
    pub fn of_box(low: Point, high: Point) -> Self {
        let span = |low: i32, high: i32, unit: i32| {
            let from = |first: i32| u64::MAX.unbounded_shl((first.clamp(0, 8) * unit) as u32);
            from(low) & !from(high.saturating_add(1))
        };
        Self((span(low.x, high.x, 1) * FIRST_COLUMN) & span(low.y, high.y, 8))
    }

    #[inline]
    pub const fn has(self, tile: usize) -> bool {
        self.0 >> tile & 1 == 1
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The column and row of a tile.
    #[inline]
    pub const fn point(tile: usize) -> Point {
        Point { x: tile as i32 % 8, y: tile as i32 / 8 }
    }

    /// Every tile moved by a step. Those that leave the square are lost.
    #[inline(always)]
    pub const fn shifted(self, way: Direction) -> Self {
        let [x, y] = way.offset();
        let kept = match x {
            1 => self.0 & !(FIRST_COLUMN << 7),
            -1 => self.0 & !FIRST_COLUMN,
            _ => self.0,
        };
        let bits = 8 * y + x;
        Self(if bits > 0 { kept << bits } else { kept >> -bits })
    }

    /// With the eight neighbours of each tile.
    #[inline]
    pub fn grown(self) -> Self {
        let wide = self | self.shifted(Direction::East) | self.shifted(Direction::West);
        wide | wide.shifted(Direction::North) | wide.shifted(Direction::South)
    }

    /// With rows and columns swapped (Warren, Hacker's Delight, 7-3).
    #[inline]
    pub fn transposed(self) -> Self {
        let swap = |bits: u64, (distance, mask): (u32, u64)| {
            let differing = (bits ^ bits >> distance) & mask;
            bits ^ differing ^ differing << distance
        };
        let swaps = [(7, 0x00AA_00AA_00AA_00AA), (14, 0x0000_CCCC_0000_CCCC), (28, 0x0000_0000_F0F0_F0F0)];
        Self(swaps.into_iter().fold(self.0, swap))
    }

    #[inline]
    pub fn keep(self, mut test: impl FnMut(usize) -> bool) -> Self {
        Self(self.fold(0, |kept, tile| kept | u64::from(test(tile)) << tile))
    }
}

impl BitAnd for Mask {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Mask {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Mask {
    type Output = Self;
    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

#[expect(clippy::copy_iterator, reason = "a one-word set, always iterated by value")]
impl Iterator for Mask {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let tile = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        tile
    }
}
