use std::borrow::Cow;

use bevy::log::error_once;
use tilenav::{Flight, PathError, Region};

use crate::grid::DEFAULT_MOVER;
use crate::order::GoalContext;
use crate::{Goal, MovementRange, Mover, NavGrid, NavPos, Path, PathRequest, RangeRequest};

/// Answers at once, outside the frame's budget. These know no entities: to ask for one, or with a goal
/// that names one, use [`NavQuery`](crate::NavQuery).
///
/// They are fastest for the default mover and for any that is on an entity or [kept](Self::keep_indexes),
/// as those have indexes.
impl NavGrid {
    /// The cheapest path for the default [`Mover`].
    ///
    /// # Errors
    /// The reason why there is none.
    pub fn find_path(&self, from: impl Into<NavPos>, to: impl Into<Goal>) -> Result<Path, PathError> {
        self.solve(&DEFAULT_MOVER, &PathRequest::to(to).starting_at(from))
    }

    /// The answer to a request, which must say where it [starts](PathRequest::starting_at).
    ///
    /// # Errors
    /// The reason why there is no path.
    pub fn solve(&self, mover: &Mover, request: &PathRequest) -> Result<Path, PathError> {
        request.clone().solve(&self.surroundings(mover, request)?)
    }

    /// The answer to a request when a hook is asked about each step, link and jump: it returns what to add to the cost of going
    /// from one tile to the other, which is 0 or more, or `None` to forbid it.
    ///
    /// The path keeps what was added, so an agent walks it as it is. If an edit cuts it, the agent plans without the hook.
    ///
    /// # Errors
    /// The reason why there is no path, or the first illegal cost that the hook gave.
    pub fn solve_with(
        &self,
        mover: &Mover,
        request: &PathRequest,
        hook: impl Fn(NavPos, NavPos) -> Option<f32>,
    ) -> Result<Path, PathError> {
        request.clone().solve_with(&self.surroundings(mover, request)?, hook)
    }

    /// What the path for a request would cost, which is a little quicker to find than the path.
    ///
    /// # Errors
    /// The reason why there is no path.
    pub fn path_cost(&self, mover: &Mover, request: &PathRequest) -> Result<f32, PathError> {
        request.clone().solve_for_cost(&self.surroundings(mover, request)?)
    }

    pub(super) fn surroundings<'a>(
        &'a self,
        mover: &'a Mover,
        request: &PathRequest,
    ) -> Result<GoalContext<'a>, PathError> {
        self.status()?;
        Ok(GoalContext::new(self, None, mover, request.start.ok_or(PathError::NoStart)?))
    }

    /// A path through tiles of your own, such as a server's or a previewed one, each one step or link
    /// from the one before. Insert it on an agent to have it walked. If an edit cuts it, the agent plans
    /// its own way to the last tile.
    ///
    /// # Errors
    /// [`PathError::IllegalStep`] names the first tile that the mover cannot step onto. The list may not be
    /// empty, or begin on a tile that is blocked or off the map.
    pub fn path_along(
        &self,
        mover: &Mover,
        tiles: impl IntoIterator<Item = NavPos>,
    ) -> Result<Path, PathError> {
        self.status()?;
        let core = self.map.path_along(&mover.0, tiles.into_iter().map(NavPos::core))?;
        let order = PathRequest::to(NavPos::of(core.end()));
        Ok(Path::new(core, order).picked(true))
    }

    /// As much of a path as the mover can walk for `max_cost`, as in one turn. If that is not all of it,
    /// the result [is partial](Path::is_partial). Its goal is its own last tile, and it has that
    /// [total limit](PathRequest::max_total_cost).
    ///
    /// # Errors
    /// If the mover or the limit is invalid, or the path's start is blocked.
    #[doc(alias = "truncate")]
    pub fn path_up_to(&self, mover: &Mover, path: &Path, max_cost: f32) -> Result<Path, PathError> {
        self.status()?;
        let core = self.map.path_up_to(&mover.0, &path.core, max_cost)?;
        let PathRequest { start, start_facing, any_angle, leave_walls, .. } = *path.order;
        let goal = NavPos::of(core.end());
        let order = PathRequest {
            start,
            start_facing,
            end_facing: core.terms().end_facing,
            any_angle,
            leave_walls,
            max_total_cost: Some(max_cost),
            ..PathRequest::to(goal)
        };
        Ok(Path::planned(core, order, None, self, &mover.0).picked(path.is_picked))
    }

    /// The way to a goal in the fewest turns, as a path for each turn. Of those ways, it is the one that spends least in the last.
    ///
    /// A turn may cost `per_turn`, and what is left of that is lost. It ends early in a [zone of control](Mover::ends_move_on),
    /// and never on a tile that is [pass-only](Mover::pass_only). Insert one of the paths on an agent to have that turn walked.
    ///
    /// # Errors
    /// The reason why there is none. It is [`PathError::Unreachable`] too if each way has a step that costs more than a turn allows.
    #[doc(alias = "turns")]
    pub fn route(
        &self,
        mover: &Mover,
        from: impl Into<NavPos>,
        to: impl Into<Goal>,
        per_turn: f32,
    ) -> Result<Vec<Path>, PathError> {
        self.status()?;
        self.route_in(&GoalContext::new(self, None, mover, from.into()), &to.into(), per_turn)
    }

    pub(super) fn route_in(
        &self,
        context: &GoalContext,
        goal: &Goal,
        per_turn: f32,
    ) -> Result<Vec<Path>, PathError> {
        let (from, mut mover, resolved) =
            (context.start, Cow::Borrowed(context.mover), goal.resolve(context)?);
        resolved.restrict(&mut mover);
        let walk = |turn: tilenav::Path| {
            let order = PathRequest::to(NavPos::of(turn.end())).max_total_cost(per_turn);
            Path::planned(turn, order, None, self, &mover.0)
        };
        Ok(self.map.route(&mover.0, from.core(), &resolved.goal, per_turn)?.into_iter().map(walk).collect())
    }

    /// The paths to the `count` tiles that pass a test and are cheapest to reach, the cheapest first. There may be fewer.
    ///
    /// The test is asked once about each tile on which the mover may stop, in that order, so it suits exploring and foraging.
    ///
    /// # Errors
    /// If the start is blocked or off the map, or the mover is invalid.
    pub fn nearest_tiles(
        &self,
        mover: &Mover,
        from: impl Into<NavPos>,
        count: usize,
        mut test: impl FnMut(NavPos) -> bool,
    ) -> Result<Vec<Path>, PathError> {
        self.status()?;
        let paths =
            self.map.nearest_tiles(&mover.0, from.into().core(), count, |pos| test(NavPos::of(pos)))?;
        let to_end = |core: tilenav::Path| {
            let order = PathRequest::to(NavPos::of(core.end()));
            Path::new(core, order)
        };
        Ok(paths.into_iter().map(to_end).collect())
    }

    /// The tiles that the mover can go straight to from one, by a step or a link, with what each costs.
    /// There are none if it cannot stand there.
    pub fn neighbours(
        &self,
        mover: &Mover,
        pos: impl Into<NavPos>,
    ) -> impl ExactSizeIterator<Item = (NavPos, f32)> {
        self.map
            .neighbours(&mover.0, pos.into().core())
            .into_iter()
            .map(|(pos, cost)| (NavPos::of(pos), cost))
    }

    /// What it costs the mover to enter a tile, with extra costs; `None` if it cannot stand there.
    pub fn cost(&self, mover: &Mover, pos: impl Into<NavPos>) -> Option<f32> {
        self.map.cost(&mover.0, pos.into().core())
    }

    /// Every tile that the mover can reach for at most `max_cost`, with its cost and path.
    ///
    /// # Errors
    /// If the start is blocked or off the map, or the mover or the limit is invalid.
    pub fn movement_range(
        &self,
        mover: &Mover,
        from: impl Into<NavPos>,
        max_cost: f32,
    ) -> Result<MovementRange, PathError> {
        self.solve_range(mover, &RangeRequest::new(from, max_cost))
    }

    /// Whether a path exists. It takes no search for a mover whose indexes are ready.
    pub fn is_reachable(&self, mover: &Mover, from: impl Into<NavPos>, to: impl Into<NavPos>) -> bool {
        self.map.is_reachable(&mover.0, from.into().core(), to.into().core())
    }

    /// The group of joined tiles that a tile belongs to; `None` if the mover cannot stand there. Compare only answers
    /// for the same mover, with no edit between them.
    pub fn region(&self, mover: &Mover, pos: impl Into<NavPos>) -> Option<Region> {
        self.map.region(&mover.0, pos.into().core())
    }

    /// Whether no wall, obstacle, [opaque](crate::NavTile::opaque) tile or thin wall lies between two tile centres. Fences, and tiles and
    /// obstacles that are see-through, do not count.
    ///
    /// The two tiles themselves may be blocked. A line may graze a corner, but not pass between two
    /// walls that meet. The answer is the same both ways.
    pub fn line_of_sight(&self, from: impl Into<NavPos>, to: impl Into<NavPos>) -> bool {
        self.map.line_of_sight(from.into().core(), to.into().core())
    }

    /// Every tile within `range` to which there is a [`line_of_sight`](Self::line_of_sight), and every wall there of whose face
    /// any part is seen, in order. `from` and the corners of a room are among them. The range may be infinite.
    ///
    /// # Errors
    /// If the range is negative or NaN, or the tile is off the map.
    #[doc(alias = "fov")]
    pub fn field_of_view(&self, from: impl Into<NavPos>, range: f32) -> Result<Vec<NavPos>, PathError> {
        self.status()?;
        Ok(self.map.field_of_view(from.into().core(), range)?.into_iter().map(NavPos::of).collect())
    }

    /// The arc of a [platformer's](Mover::platformer) jump or fall between two tiles; `None` if it has no such move.
    #[doc(alias = "arc")]
    pub fn flight(&self, mover: &Mover, from: impl Into<NavPos>, to: impl Into<NavPos>) -> Option<Flight> {
        self.map.flight(&mover.0, from.into().core(), to.into().core())
    }

    /// The tile itself if the mover can stand on it, or for a [platformer](Mover::platformer) in the air, the nearest floor
    /// that it could come down on. `None` if it does not fit there.
    pub fn foothold(&self, mover: &Mover, pos: impl Into<NavPos>) -> Option<NavPos> {
        self.map.foothold(&mover.0, pos.into().core()).map(NavPos::of)
    }

    /// The nearest tile of the same level on which the mover can stand: `pos` itself, if it is open.
    pub fn nearest_open(&self, mover: &Mover, pos: impl Into<NavPos>) -> Option<NavPos> {
        self.map.nearest_open(&mover.0, pos.into().core()).map(NavPos::of)
    }

    /// A reachable tile at most `range` tiles away, which may be infinite. All are equally likely,
    /// and `seed` picks one, whichever indexes are built.
    pub fn random_reachable(
        &self,
        mover: &Mover,
        from: impl Into<NavPos>,
        range: f32,
        seed: u64,
    ) -> Option<NavPos> {
        self.map.random_reachable(&mover.0, from.into().core(), range, seed).map(NavPos::of)
    }

    /// Whether any of `starts` would have no way to the goal if `building` were blocked. That holds too for one that has none now.
    ///
    /// It changes nothing, and is quick enough to ask under the cursor every frame.
    pub fn would_cut_off(
        &self,
        mover: &Mover,
        building: impl IntoIterator<Item = NavPos>,
        starts: impl IntoIterator<Item = NavPos>,
        goal: impl Into<Goal>,
    ) -> bool {
        let walls: Vec<_> = building.into_iter().map(NavPos::core).collect();
        let starts: Vec<_> = starts.into_iter().map(NavPos::core).collect();
        let Some(start) = starts.first().copied().map(NavPos::of) else { return false };
        let goal = goal.into().resolve(&GoalContext::new(self, None, mover, start));
        let goal = goal.inspect_err(|error| {
            if *error == PathError::EntityNeedsNavQuery {
                error_once!("`would_cut_off`: {error}");
            }
        });
        goal.ok().is_none_or(|resolved| self.map.would_cut(&mover.0, &walls, &starts, &resolved.goal))
    }
}
