use super::{Lattice, Level, Point, Pos};

/// Which edges of a level join their opposite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Wrap {
    /// The level ends at its edges.
    #[default]
    None,
    /// Left joins right.
    X,
    /// Bottom joins top.
    Y,
    /// Both pairs join.
    Both,
}

impl Wrap {
    pub(crate) const fn x(self) -> bool {
        matches!(self, Self::X | Self::Both)
    }

    pub(crate) const fn y(self) -> bool {
        matches!(self, Self::Y | Self::Both)
    }
}

/// The rectangle of tiles that a level covers, and how they join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// The tile with the lowest x and y. Its level is the shape's.
    pub corner: Pos,
    /// Columns.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// How tiles neighbour each other.
    pub lattice: Lattice,
    /// Which edges join.
    pub wrap: Wrap,
    /// Whether the level is [stacked](Self::stacked).
    pub is_stacked: bool,
}

impl Shape {
    /// Squares from (0, 0) on level 0.
    pub const fn new(width: u32, height: u32) -> Self {
        Self {
            corner: Pos::new(0, 0),
            width,
            height,
            lattice: Lattice::Square,
            wrap: Wrap::None,
            is_stacked: false,
        }
    }

    /// Moves the shape to a corner and its level.
    #[must_use]
    pub const fn at(self, corner: Pos) -> Self {
        Self { corner, ..self }
    }

    /// Sets the lattice.
    #[must_use]
    pub const fn lattice(self, lattice: Lattice) -> Self {
        Self { lattice, ..self }
    }

    /// Joins opposite edges.
    #[must_use]
    pub const fn wrap(self, wrap: Wrap) -> Self {
        Self { wrap, ..self }
    }

    /// Lays the level straight over the one before it and under the one after it, if those are stacked too, and have the same
    /// lattice and the same joined edges.
    #[must_use]
    pub const fn stacked(self, is_stacked: bool) -> Self {
        Self { is_stacked, ..self }
    }

    /// Whether the two would touch, if their numbers followed each other.
    pub(crate) fn stacks_with(&self, other: &Self) -> bool {
        let frame = |shape: &Self| {
            let rectangle = (shape.corner.x, shape.corner.y, shape.width, shape.height);
            (shape.lattice, shape.wrap, (shape.wrap != Wrap::None).then_some(rectangle))
        };
        self.is_stacked && other.is_stacked && frame(self) == frame(other)
    }

    /// Whether the tile lies in the rectangle and on its level.
    #[inline]
    pub fn contains(&self, pos: Pos) -> bool {
        let within = |value: i32, low: i32, count: u32| {
            (0..i64::from(count)).contains(&(i64::from(value) - i64::from(low)))
        };
        pos.level == self.level()
            && within(pos.x, self.corner.x, self.width)
            && within(pos.y, self.corner.y, self.height)
    }

    /// Every tile, row by row from the bottom.
    pub fn tiles(&self) -> impl Iterator<Item = Pos> + use<> {
        let Self { corner, width, height, .. } = *self;
        (0..height).flat_map(move |y| {
            (0..width).map(move |x| Pos {
                x: corner.x.saturating_add_unsigned(x),
                y: corner.y.saturating_add_unsigned(y),
                ..corner
            })
        })
    }

    /// The level that the shape describes.
    pub const fn level(&self) -> Level {
        self.corner.level
    }

    /// Brings a tile that lies past a joined edge back onto the level.
    #[inline]
    pub fn wrapped(&self, pos: Pos) -> Pos {
        let fold = |joined: bool, value: i32, low: i32, count: u32| {
            if joined && count > 0 {
                ((i64::from(value) - i64::from(low)).rem_euclid(i64::from(count)) + i64::from(low)) as i32
            } else {
                value
            }
        };
        Pos {
            x: fold(self.wrap.x(), pos.x, self.corner.x, self.width),
            y: fold(self.wrap.y(), pos.y, self.corner.y, self.height),
            ..pos
        }
    }

    /// Whether the two have a tile in common.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = |(a, a_count): (i32, u32), (b, b_count): (i32, u32)| {
            (1 - i64::from(b_count)..i64::from(a_count)).contains(&(i64::from(b) - i64::from(a)))
        };
        self.level() == other.level()
            && meet((self.corner.x, self.width), (other.corner.x, other.width))
            && meet((self.corner.y, self.height), (other.corner.y, other.height))
    }

    /// The smallest rectangle that holds this one and another. The level, lattice and wrap are this one's.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let axis = |(a, a_count): (i32, u32), (b, b_count): (i32, u32)| {
            let end = (i64::from(a) + i64::from(a_count)).max(i64::from(b) + i64::from(b_count));
            (a.min(b), u32::try_from(end - i64::from(a.min(b))).unwrap_or(u32::MAX))
        };
        let (x, width) = axis((self.corner.x, self.width), (other.corner.x, other.width));
        let (y, height) = axis((self.corner.y, self.height), (other.corner.y, other.height));
        Self { corner: Pos { x, y, ..self.corner }, width, height, ..self }
    }

    pub(crate) fn area(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// The vector between two tiles on the lattice, across a joined edge if that is shorter.
    pub(crate) fn delta(&self, from: Pos, to: Pos) -> Point {
        let origin = self.lattice.point(from);
        let direct = self.lattice.point(to) - origin;
        if self.wrap == Wrap::None {
            return direct;
        }
        self.images(to).map(|image| image - origin).fold(direct, |best, image| {
            if self.lattice.range(image) < self.lattice.range(best) { image } else { best }
        })
    }

    /// A tile on the lattice, and where it appears again past each joined edge.
    pub(crate) fn images(&self, pos: Pos) -> impl Iterator<Item = Point> {
        let laps = Point { x: self.wrap.x().into(), y: self.wrap.y().into() };
        Point::span(laps * -1, laps).map(move |lap| {
            let x = pos.x.saturating_add(lap.x.wrapping_mul(self.width as i32));
            let y = pos.y.saturating_add(lap.y.wrapping_mul(self.height as i32));
            self.lattice.point(Pos { x, y, ..pos })
        })
    }

    /// The distance that ranges use: a straight line on squares and a count of steps on hexes,
    /// across a joined edge if that is shorter.
    pub fn range(&self, from: Pos, to: Pos) -> f64 {
        self.lattice.range(self.delta(from, to))
    }
}
