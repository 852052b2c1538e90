use std::fmt;

use tilenav::{Direction, PathError, Pos, ReachQuery};

use crate::{Mover, NavGrid, NavPos, Path, PathRequest};

/// Asks [`NavGrid::solve_range`] for the tiles within a cost of a start.
#[derive(Clone, Copy)]
pub struct RangeRequest<'a> {
    start: NavPos,
    max_cost: f32,
    facing: Option<Direction>,
    hook: Option<&'a dyn Fn(NavPos, NavPos) -> Option<f32>>,
}

impl<'a> RangeRequest<'a> {
    /// Every tile that can be reached from `start` for at most `max_cost`.
    pub fn new(start: impl Into<NavPos>, max_cost: f32) -> Self {
        Self { start: start.into(), max_cost, facing: None, hook: None }
    }

    /// Says which way the mover faces, so that its first step pays for the [turn](Mover::turn_cost).
    #[must_use]
    pub const fn start_facing(self, facing: Direction) -> Self {
        Self { facing: Some(facing), ..self }
    }

    /// Asks a hook about each step, as [`NavGrid::solve_with`] does.
    #[must_use]
    pub const fn step_hook(self, hook: &'a dyn Fn(NavPos, NavPos) -> Option<f32>) -> Self {
        Self { hook: Some(hook), ..self }
    }
}

impl fmt::Debug for RangeRequest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("RangeRequest");
        fields
            .field("start", &self.start)
            .field("max_cost", &self.max_cost)
            .field("facing", &self.facing)
            .finish_non_exhaustive()
    }
}

impl NavGrid {
    /// A [`movement_range`](Self::movement_range) with a facing or a hook.
    ///
    /// # Errors
    /// As for that, and if the facing or a cost that the hook gives is invalid.
    pub fn solve_range(&self, mover: &Mover, request: &RangeRequest) -> Result<MovementRange, PathError> {
        self.status()?;
        let RangeRequest { start, max_cost, facing, hook } = *request;
        let hook = hook.map(|hook| move |from: Pos, to: Pos| hook(NavPos::of(from), NavPos::of(to)));
        let mut query = ReachQuery::new(start.core(), max_cost);
        query.facing = facing;
        query.hook = hook.as_ref().map(|hook| hook as _);
        Ok(MovementRange { reach: self.map.solve_reach(&mover.0, &query)?, max_cost, facing })
    }
}

/// The tiles within a cost of a start, as the map was at
/// [`NavGrid::movement_range`](crate::NavGrid::movement_range).
#[derive(Clone, Debug)]
pub struct MovementRange {
    reach: tilenav::Reach,
    max_cost: f32,
    facing: Option<Direction>,
}

impl MovementRange {
    /// Each tile with the cost of reaching it, the start included. Those that can only be passed are left out.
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
        let order =
            PathRequest { start_facing: self.facing, ..PathRequest::to(pos).max_total_cost(self.max_cost) };
        let mut path = Path::new(core, order);
        path.costs = self.reach.costs_to(pos.core()).map(Into::into);
        Some(path)
    }
}
