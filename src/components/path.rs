use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::components::fields::reflect_fields;
use crate::components::{RequestOptions, RequestState, ResolvedGoal, interrupt, stored};
use crate::{Goal, NavPos};

/// The way from a start to a goal, both included.
///
/// It stays on the agent after arrival. While there is some left to walk, an edit that cuts or
/// changes that part replaces it with a new one. You may insert a path yourself, to have it walked.
#[derive(Component, Clone, Debug, TypePath, Serialize, Deserialize)]
#[component(on_insert = note_change, on_remove = note_change)]
#[require(RequestState)]
#[type_path = "bevy_tilenav"]
#[serde(try_from = "stored::Path", into = "stored::Path")]
pub struct Path {
    pub(crate) core: tilenav::Path,
    #[entities]
    pub(crate) order: RequestOptions,
    /// Tells this path from the one that it replaces.
    pub(crate) id: u64,
    pub(crate) is_loaded: bool,
    /// Whether the game has picked its tiles, so that it need not be the cheapest way.
    pub(crate) is_picked: bool,
    /// Whether the agent is to stop on the next tile.
    pub(crate) is_stopping: bool,
    /// Where a crowd has brought the agent to rest, which need not be the path's end.
    pub(crate) rested_on: Option<NavPos>,
    /// The goal as the search saw it, if there was a search.
    pub(crate) resolved: Option<ResolvedGoal>,
    /// For an order with a total limit: what the path cost up to each tile, when it was made.
    pub(crate) costs: Option<Arc<[f32]>>,
    /// The member of the goal at which a crowd found room for the agent, if that was another one.
    pub(crate) member_reached: Option<usize>,
    /// For a member of a group: the point of each tile over which its lane runs.
    pub(crate) lane: Option<Arc<[[f32; 2]]>>,
}

reflect_fields!(Path, WholePath, [PartialEq], [], |it| {
    goal: Goal = it.order.goal,
    start: Option<NavPos> = it.order.start,
    leg: u32 = it.order.leg,
    rested_on: Option<NavPos> = it.rested_on,
});

impl Path {
    pub(crate) fn new(core: tilenav::Path, order: RequestOptions) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self {
            core,
            order,
            id,
            is_loaded: false,
            is_picked: false,
            is_stopping: false,
            rested_on: None,
            resolved: None,
            costs: None,
            member_reached: None,
            lane: None,
        }
    }

    /// Whether anything but an edit on the path itself can call for a new one, while it is walked.
    pub(crate) fn needs_watching(&self) -> bool {
        self.order.is_standing(self.is_partial()) || self.order.shortcuts || self.order.goal.can_spoil()
    }

    /// The point of its last tile on which a disc stops.
    pub(crate) fn end_offset(&self) -> [f32; 2] {
        if self.is_partial() { [0.0; 2] } else { self.order.end_offset }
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
    /// or was [cut short](crate::NavGrid::path_up_to).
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
    if let Some(mut request_state) = world.get_mut::<RequestState>(context.entity) {
        request_state.forget_path();
    }
    interrupt(&mut world, context.entity);
}
