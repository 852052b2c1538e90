use crate::Direction;

/// How a node was reached from its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// By steps, the last of them in this direction.
    Step(Direction),
    Link,
    Root,
}

impl Arrival {
    /// Four bits that stand for it.
    #[inline]
    pub fn code(self) -> u32 {
        match self {
            Self::Step(direction) => direction as u32,
            Self::Link => 8,
            Self::Root => 9,
        }
    }

    /// Only the lowest four bits count.
    #[inline]
    pub fn from_code(code: u32) -> Self {
        match code & 15 {
            0..8 => Self::Step(Direction::from_index(code)),
            8 => Self::Link,
            _ => Self::Root,
        }
    }

    /// The direction of its last step, if it has one.
    #[inline]
    pub fn heading(self) -> Option<Direction> {
        if let Self::Step(direction) = self { Some(direction) } else { None }
    }

    /// The way from a node to its parent.
    #[inline]
    pub fn reversed(self) -> Self {
        if let Self::Step(direction) = self { Self::Step(direction.opposite()) } else { self }
    }
}
