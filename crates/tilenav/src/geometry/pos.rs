use std::fmt;

/// A floor or a separate map. Only links join levels.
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
