use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use super::{Lattice, Point};

/// The distance between two rows of hexes.
pub(crate) const HEX_ROW: f32 = 0.866_025_4;

/// In tiles, on axes at right angles. On squares that is the same as lattice coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Vector {
    pub x: f32,
    pub y: f32,
}

impl Vector {
    pub const ZERO: Self = Self::new(0.0, 0.0);

    pub const NAN: Self = Self::new(f32::NAN, f32::NAN);

    #[inline]
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    #[inline]
    pub fn from_lattice(lattice: Lattice, [x, y]: [f32; 2]) -> Self {
        if lattice.is_hex() { Self::new(x + 0.5 * y, HEX_ROW * y) } else { Self::new(x, y) }
    }

    #[inline]
    pub fn from_point(lattice: Lattice, point: Point) -> Self {
        Self::from_lattice(lattice, [point.x as f32, point.y as f32])
    }

    #[inline]
    pub fn to_lattice(self, lattice: Lattice) -> [f32; 2] {
        if lattice.is_hex() { [self.x - 0.5 * self.y / HEX_ROW, self.y / HEX_ROW] } else { [self.x, self.y] }
    }

    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    /// Turned anticlockwise by a right angle.
    #[inline]
    pub fn left(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// How far it leads along a unit vector, and to the left of that.
    pub fn seen_along(self, heading: Self) -> Self {
        Self::new(self.dot(heading), self.dot(heading.left()))
    }

    #[inline]
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    /// Of length 1, or zero if it has no direction.
    #[inline]
    pub fn unit(self) -> Self {
        let length = self.length();
        if length > 1e-9 { self * length.recip() } else { Self::ZERO }
    }

    #[inline]
    pub fn at_most(self, longest: f32) -> Self {
        let squared = self.dot(self);
        if squared > longest * longest { self * (longest / squared.sqrt()) } else { self }
    }

    /// Zero in place of one that is not finite, or too long to square.
    #[inline]
    pub fn or_zero(self) -> Self {
        if self.dot(self).is_finite() { self } else { Self::ZERO }
    }
}

impl Add for Vector {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vector {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Vector {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl Neg for Vector {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl AddAssign for Vector {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vector {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
