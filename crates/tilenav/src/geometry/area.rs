use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use super::{Lattice, Point, Pos, Shape, Wrap};
use crate::limits::MAX_FOOTPRINT;

/// The tiles that something covers: a rectangle or a disc.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    anchor: Pos,
    outline: Outline,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outline {
    Rect { width: u32, height: u32 },
    Disc { radius: f32 },
}

/// Covers the rounding of a range such as √2 to `f32`.
pub(crate) const RANGE_SLACK: f64 = 1.0 + 1e-6;

impl From<Pos> for Area {
    fn from(pos: Pos) -> Self {
        Self::rect(pos, 1, 1)
    }
}

impl Area {
    /// So many tiles along each axis of the lattice, from `corner` on. On hexes that is a parallelogram.
    pub const fn rect(corner: Pos, width: u32, height: u32) -> Self {
        Self { anchor: corner, outline: Outline::Rect { width, height } }
    }

    /// Every tile within `radius` of `centre`.
    pub const fn disc(centre: Pos, radius: f32) -> Self {
        Self { anchor: centre, outline: Outline::Disc { radius } }
    }

    /// The corner of a rectangle, or the centre of a disc.
    pub const fn anchor(&self) -> Pos {
        self.anchor
    }

    /// `None` for a rectangle.
    pub(crate) const fn radius(&self) -> Option<f32> {
        if let Outline::Disc { radius } = self.outline { Some(radius) } else { None }
    }

    pub(crate) const fn moved_to(self, anchor: Pos) -> Self {
        Self { anchor, ..self }
    }

    /// The way from the anchor to its middle and half its sides, in lattice coordinates, and a radius round that box.
    pub(crate) fn solid(&self) -> ([f32; 2], [f32; 2], f32) {
        match self.outline {
            Outline::Rect { width, height } => {
                let half = [width, height].map(|side| side as f32 / 2.0);
                (half.map(|half| half - 0.5), half, 0.0)
            }
            Outline::Disc { radius } => ([0.0; 2], [0.0; 2], radius + 0.5),
        }
    }

    /// Whether it is between one and [`MAX_FOOTPRINT`] tiles across.
    pub fn is_valid(&self) -> bool {
        match self.outline {
            Outline::Rect { width, height } => width.min(height) > 0 && width.max(height) <= MAX_FOOTPRINT,
            Outline::Disc { radius } => (0.0..MAX_FOOTPRINT as f32 / 2.0).contains(&radius),
        }
    }

    /// The [range](Shape::range) from a tile to the nearest tile of the area. It is infinite from
    /// another level, and for an area that is not valid.
    pub fn range(&self, level: &Shape, from: Pos) -> f64 {
        if self.is_valid() { self.range_from_body(level, from, 1) } else { f64::INFINITY }
    }

    /// The same from the nearest tile of a square body whose bottom-left tile is `from`.
    #[inline]
    pub(crate) fn range_from_body(&self, level: &Shape, from: Pos, size: i32) -> f64 {
        if from.level != self.anchor.level {
            return f64::INFINITY;
        }
        let origin = self.origin(level);
        if level.wrap == Wrap::None {
            return self.gap(level.lattice, level.lattice.point(from) - origin, size);
        }
        level
            .images(from)
            .map(|image| self.gap(level.lattice, image - origin, size))
            .fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn hash_into(&self, hasher: &mut impl Hasher) {
        match self.outline {
            Outline::Rect { width, height } => (self.anchor, width, height).hash(hasher),
            Outline::Disc { radius } => (self.anchor, radius.to_bits()).hash(hasher),
        }
    }

    /// The anchor on the lattice.
    #[inline]
    pub(crate) fn origin(&self, level: &Shape) -> Point {
        level.lattice.point(level.wrapped(self.anchor))
    }

    /// The range to the area from a square body that lies at `offset` from the anchor.
    #[inline]
    pub(crate) fn gap(&self, lattice: Lattice, offset: Point, size: i32) -> f64 {
        let at = Point::default().max(offset).min(offset + Point::splat(size - 1));
        let (low, high) = self.bounds();
        match self.outline {
            Outline::Rect { .. } => lattice.range_to_box(at, low, high),
            Outline::Disc { .. } if lattice.is_hex() => f64::from((at.hex_steps() - high.x).max(0)),
            Outline::Disc { radius } => {
                // The nearest tile is close to where the line to the centre meets the rim.
                let row = (f64::from(at.y) * (f64::from(radius) / lattice.euclidean(at)).min(1.0)) as i32;
                let spread = 2 + (1.7 * radius.sqrt()) as i32;
                let gaps = (low.y.max(row - spread)..=high.y.min(row + spread)).map(|y| {
                    let x = (at.x.abs() - self.span(lattice, y).end()).max(0);
                    lattice.euclidean(Point { x, y: at.y - y })
                });
                gaps.fold(f64::INFINITY, f64::min)
            }
        }
    }

    /// The lattice box round it, counted from the anchor.
    pub(crate) fn bounds(&self) -> (Point, Point) {
        match self.outline {
            Outline::Rect { width, height } => {
                (Point::default(), Point { x: width as i32 - 1, y: height as i32 - 1 })
            }
            Outline::Disc { radius } => (Point::splat(-(radius as i32)), Point::splat(radius as i32)),
        }
    }

    /// The tile in its middle, counted from the anchor.
    pub(crate) fn middle(&self) -> Point {
        let (low, high) = self.bounds();
        Point { x: low.x.midpoint(high.x), y: low.y.midpoint(high.y) }
    }

    /// The columns that it covers in one of its rows.
    fn span(&self, lattice: Lattice, row: i32) -> RangeInclusive<i32> {
        let (low, high) = self.bounds();
        match self.outline {
            Outline::Rect { .. } => low.x..=high.x,
            Outline::Disc { .. } if lattice.is_hex() => low.x.max(low.x - row)..=high.x.min(high.x - row),
            Outline::Disc { radius } => {
                let half = ((f64::from(radius) * RANGE_SLACK).powi(2) - f64::from(row).powi(2)).sqrt() as i32;
                -half.min(high.x)..=half.min(high.x)
            }
        }
    }

    /// The tile of each row that lies nearest to an offset from the anchor.
    #[inline]
    pub(crate) fn nearest_in_rows(self, lattice: Lattice, offset: Point) -> impl Iterator<Item = Point> {
        let (low, high) = self.bounds();
        (low.y..=high.y).map(move |y| {
            let (first, last) = self.span(lattice, y).into_inner();
            Point { x: offset.x.max(first).min(last), y }
        })
    }

    /// Every tile, counted from the anchor.
    pub(crate) fn offsets(self, lattice: Lattice) -> impl Iterator<Item = Point> {
        let (low, high) = self.bounds();
        (low.y..=high.y).flat_map(move |y| self.span(lattice, y).map(move |x| Point { x, y }))
    }

    /// The tiles that have a neighbour outside it, counted from the anchor.
    pub(crate) fn rim(self, lattice: Lattice) -> impl Iterator<Item = Point> {
        let (low, high) = self.bounds();
        (low.y..=high.y).flat_map(move |y| {
            let (first, last) = self.span(lattice, y).into_inner();
            let rows = [y - 1, y, y + 1].map(|y| self.span(lattice, y.clamp(low.y, high.y)).into_inner());
            let (left, right) = rows.into_iter().fold((first, last), |a, b| (a.0.max(b.0), a.1.min(b.1)));
            let left = if y == low.y || y == high.y { last } else { left.min(last) };
            (first..=left).chain(right.max(left + 1)..=last).map(move |x| Point { x, y })
        })
    }
}
