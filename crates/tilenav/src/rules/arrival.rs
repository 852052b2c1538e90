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
    /// The way from a node to its parent.
    #[inline]
    pub fn reversed(self) -> Self {
        if let Self::Step(direction) = self { Self::Step(direction.opposite()) } else { self }
    }
}
