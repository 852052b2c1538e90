use std::fmt;

/// A floor or a separate map. Links join levels, and so do steps if they are [stacked](super::Shape::stacked).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Level(pub u16);

/// A tile, in its level's own coordinates, y up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pos {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
    /// The level.
    pub level: Level,
}

impl Level {
    /// Its place in a stack, where `u16::MAX` lies just under 0.
    pub const fn signed(self) -> i16 {
        self.0.cast_signed()
    }

    /// The level so many higher in a stack; `None` past its top or its bottom.
    pub fn raised(self, levels: i32) -> Option<Self> {
        i16::try_from(i32::from(self.signed()) + levels).ok().map(|level| Self(level.cast_unsigned()))
    }
}

/// A way from a level to the next of its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vertical {
    Down,
    Up,
}

impl Vertical {
    pub const BOTH: [Self; 2] = [Self::Down, Self::Up];

    pub const fn sign(self) -> i32 {
        2 * self as i32 - 1
    }

    pub const fn opposite(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

impl Pos {
    /// A tile of level 0.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y, level: Level(0) }
    }

    /// The same column and row on another level.
    #[must_use]
    pub const fn on(self, level: Level) -> Self {
        Self { level, ..self }
    }
}

impl fmt::Display for Pos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)?;
        match self.level {
            Level(0) => Ok(()),
            Level(level) => write!(f, " on level {level}"),
        }
    }
}
