//! Which way a column's distances run.

use super::COLUMNS;

/// Also which way a step joins a cell to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Bearing {
    #[default]
    Both,
    Outward,
    Inward,
}

/// A fall is short and the way back is long, so distances that are the same both ways say less about a platformer's.
/// Half are kept all the same, for the places that no way leads to from a landmark, or back from.
pub(super) const UNDER_GRAVITY: [Bearing; COLUMNS] = {
    use Bearing::{Both, Inward, Outward};
    [Both, Both, Both, Both, Outward, Inward, Outward, Inward]
};

impl Bearing {
    /// Whether a column of this bearing spreads from a cell over a step that has this one, seen from that cell.
    #[inline]
    pub fn spreads_over(self, step: Self) -> bool {
        self == Self::Both || step == Self::Both || self == step
    }

    /// The same step, seen from its other end.
    #[inline]
    pub fn reversed(self) -> Self {
        match self {
            Self::Both => Self::Both,
            Self::Outward => Self::Inward,
            Self::Inward => Self::Outward,
        }
    }
}
