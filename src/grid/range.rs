use crate::plan::Order;
use crate::{NavPos, Path};

/// The tiles within a cost of a start, as the map was at
/// [`NavGrid::movement_range`](crate::NavGrid::movement_range).
#[derive(Clone, Debug)]
pub struct MovementRange(pub(super) tilenav::Reach);

impl MovementRange {
    /// Each tile with the cost of reaching it, the start included.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (NavPos, f32)> {
        self.0.iter().map(|(pos, cost)| (NavPos::of(pos), cost))
    }

    /// What it costs to reach a tile; `None` if it is out of range.
    pub fn cost(&self, pos: impl Into<NavPos>) -> Option<f32> {
        self.0.cost(pos.into().core())
    }

    /// The cheapest path to a tile; `None` if it is out of range. Insert it on an agent to have it walked.
    pub fn path_to(&self, pos: impl Into<NavPos>) -> Option<Path> {
        let pos = pos.into();
        self.0.path_to(pos.core()).map(|path| Path::new(path, Order::to(pos.into())))
    }
}
