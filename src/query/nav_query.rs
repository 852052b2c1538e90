use std::sync::LazyLock;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::PathError;

use crate::order::{Claims, GoalContext, Order};
use crate::sources::{Applied, Locator};
use crate::{Goal, MovementRange, Mover, NavGrid, NavPos, Path, PathRequest};

/// Answers at once for an entity, as [`NavGrid`] does for a tile. It knows where the entity stands and
/// how it moves, leaves out its own [`NavObstacle`](crate::NavObstacle) and
/// [`ExtraCost`](crate::ExtraCost), and takes goals that name other entities.
///
/// It reads every `Transform` and the grid, so a system that also writes those needs a `ParamSet`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # #[derive(Resource)] struct Duel { knight: Entity, dragon: Entity }
/// fn charge(mut commands: Commands, nav: NavQuery, duel: Res<Duel>) {
///     if let Ok(path) = nav.find_path(duel.knight, Goal::beside(duel.dragon)) && path.cost() <= 6.0 {
///         commands.entity(duel.knight).insert(path);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct NavQuery<'w, 's> {
    grid: Option<Res<'w, NavGrid>>,
    locator: Locator<'w, 's>,
    claims: Option<Res<'w, Claims>>,
    agents: Query<'w, 's, (Option<&'static Applied>, Option<&'static Order>, Option<&'static Path>)>,
}

impl NavQuery<'_, '_> {
    /// The grid, for the queries that have no method here. Give them [`mover`](Self::mover).
    pub fn grid(&self) -> &NavGrid {
        static REMOVED: LazyLock<NavGrid> = LazyLock::new(NavGrid::default);
        self.grid.as_deref().unwrap_or(&REMOVED)
    }

    /// The tile from which an entity's next path would start; `None` if it has no place on any level.
    pub fn tile(&self, entity: Entity) -> Option<NavPos> {
        match self.agents.get(entity).ok()? {
            (_, Some(order), path) => order.stand(self.grid(), &self.locator, entity, path),
            (_, None, _) => self.locator.tile(self.grid(), entity),
        }
    }

    /// The entity's mover, for which its own obstacle and extra cost do not count where they are now.
    /// It is meant for this frame's queries, and not to be put on an entity.
    pub fn mover(&self, entity: Entity) -> Mover {
        let applied = self.agents.get(entity).ok().and_then(|agent| agent.0);
        Applied::mover_of(applied, self.locator.mover(entity), self.grid()).into_owned()
    }

    /// The cheapest path from where an entity stands.
    ///
    /// # Errors
    /// The reason why there is none.
    pub fn find_path(&self, entity: Entity, to: impl Into<Goal>) -> Result<Path, PathError> {
        self.solve(entity, &PathRequest::to(to))
    }

    /// The answer that a request would get on an entity.
    ///
    /// # Errors
    /// The reason why there is no path.
    pub fn solve(&self, entity: Entity, request: &PathRequest) -> Result<Path, PathError> {
        self.with_context(entity, request, PathRequest::solve)
    }

    /// The same with a hook, as for [`NavGrid::solve_with`].
    ///
    /// # Errors
    /// The reason why there is no path, or the first illegal cost that the hook gave.
    pub fn solve_with(
        &self,
        entity: Entity,
        request: &PathRequest,
        hook: impl Fn(NavPos, NavPos) -> Option<f32>,
    ) -> Result<Path, PathError> {
        self.with_context(entity, request, |order, context| order.solve_with(context, hook))
    }

    /// What the path for a request would cost, which is a little quicker to find than the path.
    ///
    /// # Errors
    /// The reason why there is no path.
    pub fn path_cost(&self, entity: Entity, request: &PathRequest) -> Result<f32, PathError> {
        self.with_context(entity, request, PathRequest::solve_for_cost)
    }

    /// The paths to the `count` members of a [`GoalSet`](crate::GoalSet) that pass a test and are cheapest to reach, the cheapest
    /// first. The goal names the set, as `Goal::beside(jobs)` does, and [`Path::target`] tells each member.
    ///
    /// # Errors
    /// [`PathError::TargetMissing`] if the goal is about no set. Otherwise as for [`movement_range`](Self::movement_range), and if
    /// the goal is a flight or its range is invalid.
    pub fn nearest_members(
        &self,
        entity: Entity,
        goal: impl Into<Goal>,
        count: usize,
        mut test: impl FnMut(Entity) -> bool,
    ) -> Result<Vec<Path>, PathError> {
        self.with_context(entity, &PathRequest::to(goal), |request, context| {
            let tilenav::Goal::Set(set) = request.goal.resolve(context)?.goal else {
                return Err(PathError::TargetMissing);
            };
            let entity = |member: &tilenav::Member| self.locator.sets().entity(member.id());
            let (map, passes) =
                (&context.grid.map, |member: &tilenav::Member| entity(member).is_some_and(&mut test));
            let found = map.nearest_members(&context.mover.0, context.start.core(), &set, count, passes)?;
            let to_member = |(member, core): (tilenav::Member, tilenav::Path)| {
                let mut order = PathRequest::to(
                    request.goal.clone().about(entity(&member).ok_or(PathError::TargetMissing)?),
                );
                let (query, resolved) = order.query(context)?;
                Ok(Path::planned(core, order, Some(resolved), context.grid, &query.mover))
            };
            found.into_iter().map(to_member).collect()
        })
    }

    /// The way to a goal over several turns, as for [`NavGrid::route`].
    ///
    /// # Errors
    /// The reason why there is none.
    pub fn route(&self, entity: Entity, to: impl Into<Goal>, per_turn: f32) -> Result<Vec<Path>, PathError> {
        self.with_context(entity, &PathRequest::to(to), |request, context| {
            self.grid().route_in(context, &request.goal, per_turn)
        })
    }

    pub(crate) fn with_context<T>(
        &self,
        entity: Entity,
        request: &PathRequest,
        solve: impl FnOnce(PathRequest, &GoalContext) -> Result<T, PathError>,
    ) -> Result<T, PathError> {
        self.locator.check_fit(self.grid(), entity)?;
        let start = request.start.map_or_else(|| self.start(entity), Ok)?;
        let mover = self.mover(entity);
        let mut context = GoalContext::new(self.grid(), Some(&self.locator), &mover, start);
        if let Some(claims) = &self.claims {
            context = context.for_request(request, claims, entity);
        }
        solve(request.clone(), &context)
    }

    /// Every tile that an entity can reach for at most `max_cost`, with its cost and path.
    ///
    /// # Errors
    /// If the entity stands on a blocked tile or off the map, or its mover or the limit is invalid.
    pub fn movement_range(&self, entity: Entity, max_cost: f32) -> Result<MovementRange, PathError> {
        self.grid().movement_range(&self.mover(entity), self.start(entity)?, max_cost)
    }

    /// A goal with each entity in it replaced by the tiles that it covers now, so that [`NavGrid`] takes it.
    /// A world point is read on the level of `asker`, and a [`GoalSet`](crate::GoalSet) that is the whole
    /// goal becomes a [`cheapest_of`](Goal::cheapest_of) its members, which cannot be a flight.
    ///
    /// # Errors
    /// If the asker has no place, or the goal's entity is gone.
    pub fn locate_goal(&self, asker: Entity, goal: impl Into<Goal>) -> Result<Goal, PathError> {
        let (mut goal, start) = (goal.into(), self.start(asker)?);
        if let Some(set) = goal.entity().and_then(|set| self.locator.set(set)) {
            let mut members: Vec<_> = set.members().map(tilenav::Member::id).collect();
            members.sort_unstable();
            let members = members
                .into_iter()
                .filter_map(|member| self.locator.sets().entity(member))
                .filter(|&member| member != asker);
            goal = Goal::cheapest_of(members.map(|member| goal.clone().about(member)));
        }
        goal.pin(&GoalContext::new(self.grid(), Some(&self.locator), &self.locator.mover(asker), start))?;
        Ok(goal)
    }

    fn start(&self, entity: Entity) -> Result<NavPos, PathError> {
        self.grid().status()?;
        let unplaced =
            || self.locator.position(entity).map_or(PathError::NoStart, |_| PathError::StartOutOfBounds);
        self.tile(entity).ok_or_else(unplaced)
    }
}
