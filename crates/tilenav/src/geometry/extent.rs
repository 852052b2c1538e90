use super::{Level, Point};

/// A box of lattice points on one level, with both corners included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extent {
    pub level: Level,
    pub low: Point,
    pub high: Point,
}

impl Extent {
    pub const fn at(level: Level, point: Point) -> Self {
        Self { level, low: point, high: point }
    }

    pub fn including(self, point: Point) -> Self {
        Self { low: self.low.min(point), high: self.high.max(point), ..self }
    }

    /// With so many more points before its low corner and after its high one, along both axes.
    pub fn grown(self, before: i32, after: i32) -> Self {
        Self { low: self.low - Point::splat(before), high: self.high + Point::splat(after), ..self }
    }

    /// The same with a margin for each axis.
    pub fn widened(self, before: Point, after: Point) -> Self {
        Self { low: self.low - before, high: self.high + after, ..self }
    }

    pub fn area(self) -> u64 {
        let Point { x, y } = self.high - self.low;
        (x as u64 + 1) * (y as u64 + 1)
    }

    /// Whether the two have a point in common.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (self.level == other.level) & (low.x <= high.x) & (low.y <= high.y)
    }

    /// The shortest vector from the box to a point.
    #[inline]
    pub fn gap(&self, point: Point) -> Point {
        point - point.max(self.low).min(self.high)
    }
}
