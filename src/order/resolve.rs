//! Turns a goal, with its points and entities, into tiles of the map as it is now.

use std::sync::Arc;

use bevy::prelude::*;
use tilenav::limits::{MAX_GOALS, MAX_SHUNNED};
use tilenav::{Approach, Area, PathError, Query, Relation, SetGoal, Wrap};

use super::{Claims, Distances, Kind, ResolvedGoal, Spot, Target};
use crate::sources::{Locator, Round};
use crate::{Footprint, Goal, Mover, NavGrid, NavPos, Path, PathRequest};

/// What a goal needs to become tiles.
#[derive(Clone, Copy)]
pub(crate) struct GoalContext<'a> {
    pub grid: &'a NavGrid,
    pub locator: Option<&'a Locator<'a, 'a>>,
    pub mover: &'a Mover,
    pub start: NavPos,
    pub asker: Option<Entity>,
    /// Those that count for the asker.
    pub claims: Option<&'a Claims>,
}

impl<'a> GoalContext<'a> {
    pub const fn new(
        grid: &'a NavGrid,
        locator: Option<&'a Locator<'a, 'a>>,
        mover: &'a Mover,
        start: NavPos,
    ) -> Self {
        Self { grid, locator, mover, start, asker: None, claims: None }
    }

    /// The same for an agent's request, which may be claiming.
    pub fn for_request(self, request: &PathRequest, claims: &'a Claims, agent: Entity) -> Self {
        Self { asker: Some(agent), claims: request.claiming.then_some(claims), ..self }
    }

    fn is_set(&self, entity: Entity) -> bool {
        self.locator.is_some_and(|locator| locator.is_set(entity))
    }

    fn set_goal(&self, set: Entity, approach: Approach) -> Result<tilenav::Goal, PathError> {
        let mut goal = SetGoal::new(
            self.locator.and_then(|locator| locator.set(set)).ok_or(PathError::TargetMissing)?,
            approach,
        );
        (goal.claimed, goal.own) =
            self.claims.zip(self.asker).map(|(claims, agent)| claims.of(set, agent)).unwrap_or_default();
        goal.asker = self
            .locator
            .zip(self.asker)
            .and_then(|(locator, agent)| Some(locator.sets().member(set, agent)?.id()));
        Ok(tilenav::Goal::Set(goal.into()))
    }

    /// The nearest threats of a retreat, each with its berth. One who is nearer already may still move, as long as it comes no nearer.
    fn berths(&self, threats: impl Iterator<Item = Area>, berth: f32) -> Vec<(Area, f32)> {
        let size = self.mover.0.size.clamp(1, tilenav::limits::MAX_UNIT_SIZE) as i32;
        let height = self.mover.jump().map_or(1, |jump| jump.get_body_height() as i32).max(size);
        // One in the air has no choice but to fall.
        let start = self.grid.map.landing(&self.mover.0, self.start.core()).unwrap_or(self.start.core());
        let height = height + self.start.y - start.y;
        let measure = |area: Area| {
            let level = self.grid.map.level(area.anchor().level)?;
            let body =
                (0..size * height).map(|tile| level.lattice.shifted(start, [tile % size, tile / size]));
            Some((area, body.map(|tile| area.range(&level, tile) as f32).fold(f32::INFINITY, f32::min)))
        };
        let mut threats: Vec<_> = threats.filter_map(measure).collect();
        threats.sort_by(|a, b| a.1.total_cmp(&b.1));
        threats.into_iter().take(MAX_SHUNNED).map(|(area, range)| (area, range.min(berth))).collect()
    }
}

impl Goal {
    /// Replaces a point or an entity with the tiles where it is now.
    pub(crate) fn pin(&mut self, context: &GoalContext) -> Result<(), PathError> {
        let Kind::CheapestOf(goals) = &mut self.0 else { return self.pin_spot(context) };
        let is_there = |entity| context.locator.is_none_or(|locator| locator.exists(entity));
        let is_pinned = |goal: &Self| match goal.spot() {
            Some(Spot::Tile(_) | Spot::Body(..)) => true,
            Some(Spot::Member(entity, ..)) => is_there(entity),
            Some(Spot::Entity(entity)) => context.is_set(entity),
            Some(Spot::Point(..)) => false,
            None => matches!(goal.0, Kind::AnyOf(_)),
        };
        // Many agents may share the list, so it is copied only if it changes.
        if goals.iter().all(is_pinned) {
            return Ok(());
        }
        for goal in Arc::make_mut(goals) {
            if matches!(goal.0, Kind::CheapestOf(_)) {
                return Err(PathError::MemberTooWide);
            }
            let entity = goal.entity();
            match (goal.pin_spot(context), entity, goal.spot_mut()) {
                (Err(PathError::EntityNeedsNavQuery), ..) => return Err(PathError::EntityNeedsNavQuery),
                // An empty member keeps the numbers of those after it.
                (Err(_), ..) => *goal = Self::any_of([]),
                (Ok(()), Some(entity), Some(spot)) => {
                    if let Spot::Body(anchor, footprint) = *spot {
                        *spot = Spot::Member(entity, anchor, footprint);
                    }
                }
                (Ok(()), ..) => {}
            }
        }
        Ok(())
    }

    fn pin_spot(&mut self, context: &GoalContext) -> Result<(), PathError> {
        let to_centre = if matches!(self.0, Kind::At(_)) { context.mover.to_centre() } else { Vec2::ZERO };
        // A platformer cannot go to a place in the air, so it goes to the floor below.
        let needs_floor = context.mover.jump().is_some()
            && matches!(
                self.0,
                Kind::At(_)
                    | Kind::Beside(_)
                    | Kind::Within(..)
                    | Kind::OnFoot(..)
                    | Kind::Between(_, Distances { needs_sight: false, .. })
            );
        let grounded =
            |pos| needs_floor.then(|| context.grid.foothold(context.mover, pos)).flatten().unwrap_or(pos);
        let Some(spot) = self.spot_mut() else { return Ok(()) };
        match *spot {
            Spot::Point(x, y) => {
                let placement =
                    context.grid.placement(context.start.level).ok_or(PathError::StartOutOfBounds)?;
                let place = placement.locate(Vec2::new(x, y), to_centre).ok_or(PathError::GoalOutOfBounds)?;
                *spot = Spot::Tile(grounded(NavPos::of(place.pos)));
            }
            // A set is read afresh for each search.
            Spot::Entity(entity) if context.is_set(entity) => {}
            Spot::Entity(entity) => {
                let locator = context.locator.ok_or(PathError::EntityNeedsNavQuery)?;
                locator.position(entity).ok_or(PathError::TargetMissing)?;
                let (anchor, footprint) =
                    locator.body(context.grid, entity).ok_or(PathError::GoalOutOfBounds)?;
                *spot = Spot::Body(anchor, footprint);
                // It does not leave a place in range of the target itself, or the two could draw each other on for ever.
                let holds = |goal| context.grid.map.satisfies(&context.mover.0, &goal, context.start.core());
                if needs_floor && (self.is_entity() || !self.in_tiles(context).is_ok_and(holds)) {
                    self.spot_mut()
                        .into_iter()
                        .for_each(|spot| *spot = Spot::Body(grounded(anchor), footprint));
                }
            }
            Spot::Member(entity, ..) if context.locator.is_some_and(|locator| !locator.exists(entity)) => {
                return Err(PathError::TargetMissing);
            }
            Spot::Tile(_) | Spot::Body(..) | Spot::Member(..) => {}
        }
        Ok(())
    }

    pub(crate) fn resolve(&self, context: &GoalContext) -> Result<ResolvedGoal, PathError> {
        let mut pinned = self.clone();
        pinned.pin(context)?;
        pinned.resolve_pinned(context)
    }

    fn resolve_pinned(&self, context: &GoalContext) -> Result<ResolvedGoal, PathError> {
        let goal = self.in_tiles(context)?;
        let berth =
            if let Kind::Retreat(.., berth) | Kind::RetreatOnFoot(.., berth) = self.0 { berth } else { 0.0 };
        let shunned = match &goal {
            _ if berth.is_nan() || berth < 0.0 => return Err(PathError::InvalidRange(berth)),
            tilenav::Goal::Around { area, .. } if berth > 0.0 => context.berths([*area].into_iter(), berth),
            tilenav::Goal::Set(goal) if berth > 0.0 => {
                let mut members: Vec<_> = goal.others().collect();
                members.sort_unstable_by_key(|member| member.id());
                context.berths(members.into_iter().map(tilenav::Member::area), berth)
            }
            _ => Vec::new(),
        };
        Ok(ResolvedGoal { goal, shunned })
    }

    /// The goal must be pinned.
    fn in_tiles(&self, context: &GoalContext) -> Result<tilenav::Goal, PathError> {
        use tilenav::Goal as Core;
        let (anchor, footprint) = match (&self.0, self.spot()) {
            (Kind::AnyOf(tiles), _) => return Ok(Core::AnyOf(tiles.iter().map(|pos| pos.core()).collect())),
            (Kind::CheapestOf(goals), _) => {
                let level = context
                    .grid
                    .map
                    .level(context.start.core().level)
                    .filter(|level| level.wrap == Wrap::None);
                let in_tiles = |goal: &Self| match goal.0 {
                    // The commonest members take no looking up.
                    Kind::At(Spot::Tile(pos)) => Core::Tile(pos.core()),
                    Kind::Beside(Spot::Tile(pos) | Spot::Member(_, pos, Footprint::TILE))
                        if level.is_some() && pos.level == context.start.level =>
                    {
                        Core::Beside { corner: pos.core(), width: 1, height: 1 }
                    }
                    _ => goal.in_tiles(context).unwrap_or(Core::AnyOf(Arc::default())),
                };
                return Ok(Core::CheapestOf(goals.iter().map(in_tiles).collect()));
            }
            (Kind::At(_), Some(Spot::Tile(pos))) => return Ok(Core::Tile(pos.core())),
            (_, Some(Spot::Tile(pos))) => (pos.core(), Footprint::TILE),
            (_, Some(Spot::Body(pos, footprint) | Spot::Member(_, pos, footprint)))
                if footprint.is_valid() =>
            {
                (pos.core(), footprint)
            }
            (_, Some(Spot::Entity(set))) => return context.set_goal(set, self.approach()),
            _ => return Err(PathError::TargetMissing),
        };
        let anchor = context.grid.map.level(anchor.level).ok_or(PathError::GoalOutOfBounds)?.wrapped(anchor);
        Ok(self.approach().goal(footprint.area(anchor), context.mover.0.size))
    }

    const fn approach(&self) -> Approach {
        Approach::Related(match self.0 {
            Kind::Beside(_) => return Approach::Beside,
            Kind::Within(_, range) => Relation::Within(range),
            Kind::InSight(_, range) => Relation::InSight(range),
            Kind::Between(_, Distances { min, max, needs_sight }) => {
                Relation::Between { min, max, needs_sight }
            }
            Kind::Away(_, range) | Kind::Retreat(_, range, _) => Relation::Away(range),
            Kind::OnFoot(_, min, max) => Relation::OnFoot { min, max },
            Kind::RetreatOnFoot(_, min, _) => Relation::OnFoot { min, max: f32::INFINITY },
            Kind::At(_) | Kind::AnyOf(_) | Kind::CheapestOf(_) => Relation::At,
        })
    }

    /// The same goal about another entity.
    pub(crate) fn about(mut self, entity: Entity) -> Self {
        self.spot_mut().into_iter().for_each(|spot| *spot = Spot::Entity(entity));
        self
    }
}

impl PathRequest {
    /// Pins the goal, unless it is tracked, and makes the search's query.
    pub(crate) fn query(&mut self, context: &GoalContext) -> Result<(Query, ResolvedGoal), PathError> {
        if self.waypoints.len() > MAX_GOALS {
            return Err(PathError::TooManyGoals);
        }
        // Pinning would hide from a loaded agent that its request comes again, and so renew its limit.
        if self.max_total_cost.is_some() && self.waypoints.is_empty() {
            self.waypoints = [self.goal.clone()].into();
        }
        if let Kind::At(Spot::Point(x, y)) = self.goal.0 {
            let placement = context.grid.placement(context.start.level);
            let place = placement.and_then(|level| level.locate(Vec2::new(x, y), context.mover.to_centre()));
            self.end_offset = place.map_or([0.0; 2], |place| place.offset);
        }
        if self.goal.distances(None).is_some() || self.goal.is_entity() {
            self.note_round_target(context);
        }
        let set = self.goal.entities().find(|&entity| context.is_set(entity));
        let named = self.goal.entity().filter(|_| !self.goal.is_flight()).map(Target::Entity);
        self.target = set.map(Target::Set).or(named).or(self.target.filter(|_| !self.names_set()));
        let resolved = if self.has_tracked() {
            self.goal.resolve(context)?
        } else {
            self.goal.pin(context)?;
            self.goal.resolve_pinned(context)?
        };
        let mut query = Query::new(context.start.core(), resolved.goal.clone()).by(context.mover.0.clone());
        resolved.shunned.iter().for_each(|&(threat, berth)| query.mover.shun(threat, berth));
        query.heuristic = self.heuristic;
        query.max_cost = self.cost_limit();
        query.any_angle = self.any_angle;
        query.or_closest = self.or_closest;
        query.leave_walls = self.leave_walls;
        query.tolerance = self.tolerance;
        query.start_facing = self.start_facing;
        query.has_set_out = self.has_set_out;
        if !self.has_next() {
            query.end_facing = self.end_facing;
        }
        Ok((query, resolved))
    }

    /// A platformer goes to the floor below the target that it tracks, and an edit can make that another.
    pub(crate) fn has_floor_moved(&self, then: &ResolvedGoal, context: &GoalContext) -> bool {
        context.mover.jump().is_some()
            && self.has_tracked()
            && !self.names_set()
            && self.goal.resolve(context).is_ok_and(|now| now.goal != then.goal)
    }

    /// Keeps what pinning a target to its tiles would lose.
    fn note_round_target(&mut self, GoalContext { grid, locator, start, .. }: &GoalContext) {
        self.round_target = match self.goal.spot() {
            Some(Spot::Point(x, y)) => {
                let place =
                    grid.placement(start.level).and_then(|level| level.locate(Vec2::new(x, y), Vec2::ZERO));
                place.map(|place| Round { offset: place.offset, radius: 0.0 })
            }
            Some(Spot::Entity(entity)) => {
                locator.and_then(|locator| locator.round(grid, entity, locator.body(grid, entity)?.0))
            }
            _ => self.round_target,
        };
    }

    pub(crate) fn solve_for_cost(mut self, context: &GoalContext) -> Result<f32, PathError> {
        context.grid.status()?;
        context.grid.map.find_cost(&self.query(context)?.0)
    }

    /// Searches at once.
    pub(crate) fn solve(self, context: &GoalContext) -> Result<Path, PathError> {
        self.solve_by(context, |query| context.grid.map.find_path(query))
    }

    pub(crate) fn solve_with(
        self,
        context: &GoalContext,
        hook: impl Fn(NavPos, NavPos) -> Option<f32>,
    ) -> Result<Path, PathError> {
        self.solve_by(context, |query| {
            context.grid.map.find_path_with(query, &|from, to| hook(NavPos::of(from), NavPos::of(to)))
        })
    }

    fn solve_by(
        mut self,
        context: &GoalContext,
        search: impl FnOnce(&Query) -> Result<tilenav::Path, PathError>,
    ) -> Result<Path, PathError> {
        context.grid.status()?;
        let (query, mut resolved) = self.query(context)?;
        let path = search(&query)?;
        self.narrow(&mut resolved, context, &path).map_err(|_| PathError::TargetMissing)?;
        Ok(Path::planned(path, self, Some(resolved), context.grid, &query.mover))
    }
}
