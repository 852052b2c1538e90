//! Turns a goal, with its points and entities, into tiles of the map as it is now.

use std::sync::Arc;

use bevy::prelude::*;
use tilenav::limits::MAX_GOALS;
use tilenav::{PathError, Query, Relation, Wrap};

use super::{Distances, Kind, ResolvedGoal, Spot};
use crate::sources::{Locator, Outline, Round};
use crate::{Footprint, Goal, Mover, NavGrid, NavPos, Path, PathRequest};

/// What a goal needs to become tiles.
pub(crate) struct GoalContext<'a> {
    pub grid: &'a NavGrid,
    pub locator: Option<&'a Locator<'a, 'a>>,
    pub mover: &'a Mover,
    pub start: NavPos,
}

impl Goal {
    /// Replaces a point or an entity with the tiles where it is now.
    pub(crate) fn pin(&mut self, context: &GoalContext) -> Result<(), PathError> {
        let Kind::CheapestOf(goals) = &mut self.0 else { return self.pin_spot(context) };
        let is_there = |entity| context.locator.is_none_or(|locator| locator.exists(entity));
        let is_pinned = |goal: &Self| match goal.spot() {
            Some(Spot::Tile(_) | Spot::Body(..)) => true,
            Some(Spot::Member(entity, ..)) => is_there(entity),
            Some(Spot::Point(..) | Spot::Entity(_)) => false,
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
            Spot::Entity(entity) => {
                let locator = context.locator.ok_or(PathError::EntityNeedsNavQuery)?;
                locator.position(entity).ok_or(PathError::TargetMissing)?;
                let (anchor, footprint) =
                    locator.body(context.grid, entity).ok_or(PathError::GoalOutOfBounds)?;
                *spot = Spot::Body(grounded(anchor), footprint);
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
        let shunned = match (&self.0, &goal) {
            (&Kind::Retreat(.., berth), _) if berth.is_nan() || berth < 0.0 => {
                return Err(PathError::InvalidRange(berth));
            }
            (&Kind::Retreat(.., berth), &tilenav::Goal::Around { area, .. }) => {
                let size = context.mover.0.size.clamp(1, tilenav::limits::MAX_UNIT_SIZE) as i32;
                // One that is nearer already may still move, as long as it comes no nearer.
                context.grid.map.level(area.anchor().level).map(|level| {
                    let body = (0..size * size)
                        .map(|tile| level.lattice.shifted(context.start.core(), [tile % size, tile / size]));
                    (area, body.map(|tile| area.range(&level, tile) as f32).fold(berth, f32::min))
                })
            }
            _ => None,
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
            _ => return Err(PathError::TargetMissing),
        };
        let anchor = context.grid.map.level(anchor.level).ok_or(PathError::GoalOutOfBounds)?.wrapped(anchor);
        let relation = match (&self.0, footprint.0) {
            (&Kind::Within(_, range), _) => Relation::Within(range),
            (&Kind::InSight(_, range), _) => Relation::InSight(range),
            (&Kind::Between(_, Distances { min, max, needs_sight }), _) => {
                Relation::Between { min, max, needs_sight }
            }
            (&(Kind::Away(_, range) | Kind::Retreat(_, range, _)), _) => Relation::Away(range),
            (Kind::Beside(_), Outline::Rect(width, height)) => {
                return Ok(Core::Beside { corner: anchor, width, height });
            }
            (Kind::Beside(_), Outline::Radius(radius)) => {
                return Ok(Core::Within { centre: anchor, range: radius + 1.0 });
            }
            _ if footprint == Footprint::TILE && context.mover.0.size == 1 => return Ok(Core::Tile(anchor)),
            _ => Relation::At,
        };
        Ok(Core::Around { area: footprint.area(anchor), relation })
    }
}

impl PathRequest {
    /// Pins the goal, unless it is tracked, and makes the search's query.
    pub(crate) fn query(&mut self, context: &GoalContext) -> Result<(Query, ResolvedGoal), PathError> {
        if self.waypoints.len() > MAX_GOALS {
            return Err(PathError::TooManyGoals);
        }
        if let Kind::At(Spot::Point(x, y)) = self.goal.0 {
            let placement = context.grid.placement(context.start.level);
            let place = placement.and_then(|level| level.locate(Vec2::new(x, y), context.mover.to_centre()));
            self.end_offset = place.map_or([0.0; 2], |place| place.offset);
        }
        if self.goal.distances(None).is_some() {
            self.note_round_target(context);
        }
        let resolved = if self.has_tracked() {
            self.goal.resolve(context)?
        } else {
            self.goal.pin(context)?;
            self.goal.resolve_pinned(context)?
        };
        let mut query = Query::new(context.start.core(), resolved.goal.clone()).by(context.mover.0.clone());
        resolved.shunned.inspect(|&(threat, berth)| query.mover.shun(threat, berth));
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
        let (query, resolved) = self.query(context)?;
        let path = search(&query)?;
        Ok(Path::planned(path, self, Some(resolved), context.grid, &query.mover))
    }
}
