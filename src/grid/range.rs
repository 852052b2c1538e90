use crate::components::RequestOptions;
use crate::{NavPos, Path};

/// The tiles within a cost of a start, as the map was at
/// [`NavGrid::movement_range`](crate::NavGrid::movement_range).
#[derive(Clone, Debug)]
pub struct MovementRange {
    pub(super) reach: tilenav::Reach,
    pub(super) max_cost: f32,
}

impl MovementRange {
    /// Each tile with the cost of reaching it, the start included.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (NavPos, f32)> {
        self.reach.iter().map(|(pos, cost)| (NavPos::of(pos), cost))
    }

    /// What it costs to reach a tile; `None` if it is out of range.
    pub fn cost(&self, pos: impl Into<NavPos>) -> Option<f32> {
        self.reach.cost(pos.into().core())
    }

    /// The cost that was asked for.
    pub const fn max_cost(&self) -> f32 {
        self.max_cost
    }

    /// The cheapest path to a tile; `None` if it is out of range. Insert it on an agent to have it walked.
    /// If an edit cuts it, the agent takes a detour only if its whole walk stays within the range.
    pub fn path_to(&self, pos: impl Into<NavPos>) -> Option<Path> {
        let pos = pos.into();
        let core = self.reach.path_to(pos.core())?;
        let costs = core.tiles().map(|tile| self.reach.cost(tile)).collect();
        Some(Path {
            costs,
            ..Path::new(
                core,
                RequestOptions { max_total_cost: Some(self.max_cost), ..RequestOptions::to(pos.into()) },
            )
        })
    }
}
