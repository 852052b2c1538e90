use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Cursor, Leg, PathError, Pos};

use super::{Goal, Itinerary, Order, Resolved, Surroundings};
use crate::{Mover, NavGrid, NavPos, stored};

/// The way from a start to a goal, both included.
///
/// It stays on the agent after arrival. While there is some left to walk, an edit that cuts or
/// changes that part replaces it with a new one. You may insert a path yourself, to have it walked.
#[derive(Component, Clone, Debug, Reflect, Serialize, Deserialize)]
#[component(on_insert = note_change, on_remove = note_change)]
#[require(Itinerary)]
#[reflect(opaque, Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[serde(try_from = "stored::Path", into = "stored::Path")]
pub struct Path {
    pub(crate) core: tilenav::Path,
    #[entities]
    pub(crate) order: Order,
    /// Tells this path from the one that it replaces.
    pub(crate) id: u64,
    pub(crate) is_loaded: bool,
    /// Whether the game has picked its tiles, so that it need not be the cheapest way.
    pub(crate) is_picked: bool,
    /// The goal as the search saw it, if there was a search.
    pub(crate) resolved: Option<Resolved>,
    /// For an order with a total limit: what the path cost up to each tile, when it was made.
    pub(crate) costs: Option<Arc<[f32]>>,
    /// The member of the goal at which a crowd found room for the agent, if that was another one.
    pub(crate) member_reached: Option<usize>,
}

impl Path {
    pub(crate) fn new(core: tilenav::Path, order: Order) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self {
            core,
            order,
            id,
            is_loaded: false,
            is_picked: false,
            resolved: None,
            costs: None,
            member_reached: None,
        }
    }

    pub(crate) fn planned(
        core: tilenav::Path,
        order: Order,
        resolved: Option<Resolved>,
        grid: &NavGrid,
        mover: &tilenav::Mover,
    ) -> Self {
        let costs = order.max_total_cost.map(|_| grid.map.costs_along(mover, &core).into());
        Self { resolved, costs, ..Self::new(core, order) }
    }

    /// The goal in tiles; `None` for a tracked one that the planner has not read yet.
    pub(crate) fn resolved(&self, grid: &NavGrid, mover: &Mover) -> Option<Cow<'_, Resolved>> {
        let afresh =
            || self.order.goal.resolve(&Surroundings { grid, locator: None, mover, start: self.start() });
        self.resolved.as_ref().map(Cow::Borrowed).or_else(|| afresh().ok().map(Cow::Owned))
    }

    /// Whether a tile is still a place of the goal, or of the member that the path was meant to reach.
    pub(crate) fn has_goal_on(&self, grid: &NavGrid, mover: &Mover, tile: NavPos) -> bool {
        self.resolved(grid, mover).is_none_or(|resolved| {
            let member = match &resolved.goal {
                tilenav::Goal::CheapestOf(goals) => self.goal_index().and_then(|index| goals.get(index)),
                _ => None,
            };
            grid.map.satisfies(&mover.0, member.unwrap_or(&resolved.goal), tile.core())
        })
    }

    /// The path from one of its tiles on, if that is still legal.
    pub(super) fn rest_from(
        &self,
        grid: &NavGrid,
        mover: &tilenav::Mover,
        tile: Pos,
    ) -> Option<tilenav::Path> {
        let cursor = self.core.onward(self.core.start()).find(|cursor| cursor.pos() == tile)?;
        let is_escaping =
            self.core.after(cursor).is_some_and(|next| self.core.corners()[next.corner()].leg == Leg::Escape);
        grid.map
            .path_from(mover, &self.core, cursor)
            .filter(|_| !is_escaping || grid.map.cost(mover, tile).is_none())
    }

    /// What an agent has paid that has reached `cursor`, and now stands on a tile that may be further on.
    pub(crate) fn cost_up_to(
        &self,
        grid: &NavGrid,
        mover: &tilenav::Mover,
        cursor: Option<Cursor>,
        tile: Option<NavPos>,
    ) -> f32 {
        let reached = self.core.onward(self.core.start()).position(|at| Some(at) == cursor).unwrap_or(0);
        let steps = reached + self.tiles().skip(reached).position(|at| Some(at) == tile).unwrap_or(0);
        let costs = self.costs.clone().unwrap_or_else(|| grid.map.costs_along(mover, &self.core).into());
        // A path that was saved and then cut has lost its prices, and pays by its share of steps.
        costs
            .get(steps)
            .copied()
            .unwrap_or_else(|| self.cost() * steps as f32 / (self.tiles().count() - 1).max(1) as f32)
    }

    /// Whether anything but an edit on the path itself can call for a new one, while it is walked.
    pub(super) fn needs_watching(&self) -> bool {
        self.order.is_standing(self.is_partial()) || self.order.shortcuts || self.order.goal.can_spoil()
    }

    /// What the path cost when it was planned: each step's length times the cost of the tile entered.
    pub fn cost(&self) -> f32 {
        self.core.cost()
    }

    /// Every tile from start to end. For an any-angle path, the tiles that its legs cross.
    pub fn tiles(&self) -> impl Iterator<Item = NavPos> + Clone {
        self.core.tiles().map(NavPos::of)
    }

    /// The ends and the turns, and both sides of each link and joined edge.
    pub fn waypoints(&self) -> impl ExactSizeIterator<Item = NavPos> + DoubleEndedIterator + Clone {
        self.core.corners().iter().map(|corner| NavPos::of(corner.pos))
    }

    /// The first tile.
    pub fn start(&self) -> NavPos {
        NavPos::of(self.core.start().pos())
    }

    /// The last tile.
    pub fn end(&self) -> NavPos {
        NavPos::of(self.core.end())
    }

    /// What was asked for. A point, or an entity that is not tracked, has become the place where it was.
    pub fn goal(&self) -> &Goal {
        &self.order.goal
    }

    /// Whether it ends at the [closest](crate::PathRequest::or_closest) tile to a goal that could not be reached,
    /// or was [cut short](NavGrid::path_up_to).
    pub fn is_partial(&self) -> bool {
        self.core.is_partial()
    }

    /// Which member of [`Goal::any_of`](crate::Goal::any_of) or
    /// [`Goal::cheapest_of`](crate::Goal::cheapest_of) it reaches. If an agent that
    /// [avoids others](crate::AvoidOthers) finds that one taken, this changes when it arrives at another.
    pub fn goal_index(&self) -> Option<usize> {
        self.member_reached.or(self.core.goal_index())
    }

    /// How many tiles the search expanded, the goal included. Without a named heuristic the search
    /// skips most tiles, and a path that was loaded or shared counts none.
    pub fn expanded(&self) -> u32 {
        self.core.expanded()
    }
}

impl PartialEq for Path {
    /// Paths are equal when they take the same way at the same cost.
    fn eq(&self, other: &Self) -> bool {
        self.core.corners() == other.core.corners() && self.cost() == other.cost()
    }
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut itinerary) = world.get_mut::<Itinerary>(context.entity) {
        itinerary.forget_path();
    }
    crate::follow::interrupt(&mut world, context.entity);
}

/// Why the last request, or planning again after an edit, failed. The next request removes it.
#[derive(Component, Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[require(Itinerary)]
#[reflect(opaque, Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
pub struct NoPath {
    pub(crate) error: PathError,
    #[entities]
    pub(crate) order: Order,
}

impl NoPath {
    /// The cause.
    pub fn error(&self) -> &PathError {
        &self.error
    }

    /// What was asked for, as [`Path::goal`] gives it.
    pub fn goal(&self) -> &Goal {
        &self.order.goal
    }

    /// Whether the agent tries again by itself, because its request [waits](crate::PathRequest::or_wait)
    /// or [tracks](crate::PathRequest::tracking). Remove the component to end that.
    pub fn is_waiting(&self) -> bool {
        use PathError::{
            GoalBlocked, GoalOutOfBounds, MapFailed, OverCostLimit, StartBlocked, StartOutOfBounds,
            Unreachable,
        };
        let may_pass = matches!(
            self.error,
            Unreachable
                | OverCostLimit
                | GoalBlocked
                | StartBlocked
                | GoalOutOfBounds
                | StartOutOfBounds
                | MapFailed(_)
        );
        may_pass && (self.order.or_wait || self.order.is_tracking())
    }
}

/// The agent has a new [`Path`], for a request or after an edit.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathFound {
    /// The agent.
    pub entity: Entity,
}

/// The agent has a [`NoPath`]. An agent that waits gets this once, not for each new try.
#[derive(EntityEvent, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathFailed {
    /// The agent.
    pub entity: Entity,
    /// The cause.
    pub error: PathError,
}

/// The agent has reached a goal of its [tour](crate::PathRequest::through), and goes on to the next.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TourStopReached {
    /// The agent.
    pub entity: Entity,
    /// The goal's place in the tour.
    pub index: usize,
}
