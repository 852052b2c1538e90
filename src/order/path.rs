use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{CopyOnWrite, Order, ResolvedGoal, Target, intake, stored};
use crate::fields::reflect_fields;
use crate::{Goal, NavPos, PathRequest};

/// The way from a start to a goal, both included.
///
/// It stays on the agent after arrival. While there is some left to walk, an edit that cuts or
/// changes that part replaces it with a new one. You may insert a path yourself, to have it walked.
#[derive(Component, Clone, Debug, TypePath, Serialize, Deserialize)]
#[component(on_insert = intake::on_path, on_remove = intake::on_path_removed)]
#[require(Order)]
#[type_path = "bevy_tilenav"]
#[serde(try_from = "stored::Path", into = "stored::Path")]
#[expect(clippy::struct_excessive_bools, reason = "each can hold without the others")]
pub struct Path {
    pub(crate) core: tilenav::Path,
    #[entities]
    pub(crate) order: CopyOnWrite<PathRequest>,
    identity: Identity,
    pub(crate) is_loaded: bool,
    /// Whether the game has picked its tiles, so that it need not be the cheapest way.
    pub(crate) is_picked: bool,
    /// Whether the agent is to stop on the next tile.
    pub(crate) is_stopping: bool,
    /// Whether the game has heard of the stop at its end.
    pub(crate) has_departed: bool,
    /// Where the agent has come to rest, which need not be the path's end.
    pub(crate) rested_on: Option<NavPos>,
    /// Whether it comes from a save that may lack that, although the agent had arrived.
    pub(crate) may_lack_rest: bool,
    /// Whether it rests outside its goal, because others had taken all the room.
    pub(crate) is_crowded_out: bool,
    /// The goal as the search saw it, if there was a search.
    pub(crate) resolved: Option<CopyOnWrite<ResolvedGoal>>,
    /// For an order with a total limit: what the path cost up to each tile, when it was made.
    pub(crate) costs: Option<Arc<[f32]>>,
    /// The member of the goal at which the agent has come to rest, or else the one that the search reached.
    pub(crate) goal_index: Option<usize>,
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
    pub(crate) fn new(core: tilenav::Path, order: PathRequest) -> Self {
        Self {
            goal_index: core.goal_index(),
            core,
            order: order.into(),
            identity: Identity::default(),
            is_loaded: false,
            is_picked: false,
            is_stopping: false,
            has_departed: false,
            rested_on: None,
            may_lack_rest: false,
            is_crowded_out: false,
            resolved: None,
            costs: None,
            lane: None,
        }
    }

    pub(crate) fn picked(self, is_picked: bool) -> Self {
        Self { is_picked, ..self }
    }

    #[inline]
    pub(crate) const fn id(&self) -> PathId {
        self.identity.0
    }

    pub(super) fn renew(&mut self) {
        self.identity = Identity::default();
    }

    pub(crate) fn forget_rest(&mut self) {
        (self.rested_on, self.is_crowded_out, self.goal_index) = (None, false, self.core.goal_index());
        self.has_departed = false;
    }

    /// A clone that counts as the same path.
    pub(crate) fn twin(&self) -> Self {
        Self {
            core: self.core.clone(),
            order: self.order.clone(),
            identity: Identity(self.id()),
            resolved: self.resolved.clone(),
            costs: self.costs.clone(),
            lane: self.lane.clone(),
            ..*self
        }
    }

    /// Whether a tour goes on from its end. It does not if the agent's move ends there.
    pub(crate) fn has_next(&self) -> bool {
        self.order.has_next() && !self.core.terms().is_cut_short
    }

    /// Whether there is more to its order than walking it.
    pub(crate) fn is_standing(&self) -> bool {
        self.has_next()
            || self.order.has_tracked()
            || self.order.or_wait && (self.is_partial() || self.is_crowded_out)
    }

    /// Whether an agent that finds no room in the goal goes on when there is some.
    pub(crate) fn waits_for_room(&self) -> bool {
        !self.has_next() && (self.order.or_wait || self.order.has_tracked())
    }

    /// The member of a set that it leads to, or the entity of that member of a `cheapest_of`.
    pub(crate) fn chosen_member(&self) -> Option<Entity> {
        let listed = || self.order.goal.member_entity(self.goal_index.or(self.core.goal_index()));
        self.order.set_member().map(|(_, member)| member).or_else(listed)
    }

    /// Whether anything but an edit on the path itself can call for a new one, while it is walked.
    pub(crate) fn needs_watching(&self) -> bool {
        self.is_standing() || self.order.shortcuts || self.order.goal.can_spoil() || self.order.names_set()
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

    /// The entity that it leads to: the one that its goal names, or the chosen member of a [`GoalSet`](crate::GoalSet) or of a
    /// [`cheapest_of`](Goal::cheapest_of). It is `None` for a flight, and if no member is reached.
    pub fn target(&self) -> Option<Entity> {
        match self.order.target {
            Some(Target::Entity(entity)) => Some(entity),
            Some(Target::Set(_)) if self.is_partial() => None,
            _ => self.chosen_member(),
        }
    }

    /// Whether it ends at the [closest](PathRequest::or_closest) tile to a goal that could not be reached,
    /// or was [cut short](crate::NavGrid::path_up_to).
    pub fn is_partial(&self) -> bool {
        self.core.is_partial()
    }

    /// Which member of [`Goal::any_of`](crate::Goal::any_of) or
    /// [`Goal::cheapest_of`](crate::Goal::cheapest_of) it reaches. If an agent that
    /// [avoids others](crate::AvoidOthers) finds that one taken, this changes when it arrives at another, and is `None`
    /// if it has had to rest outside them all.
    pub fn goal_index(&self) -> Option<usize> {
        self.goal_index
    }

    /// How many tiles the search expanded, the goal included. Without a named heuristic the search
    /// skips most tiles or takes them in blocks, and a path that was loaded or shared counts none.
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

/// Tells a path from the one that it replaces. Only equality counts, so no result depends on the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PathId(u64);

/// A clone is another path, so that an agent starts afresh when the game puts one back.
#[derive(Debug)]
struct Identity(PathId);

impl Default for Identity {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(PathId(NEXT.fetch_add(1, Ordering::Relaxed)))
    }
}

impl Clone for Identity {
    fn clone(&self) -> Self {
        Self::default()
    }
}
