use std::borrow::Cow;
use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::{Body, Pose, Progress};
use crate::order::{AskingChanged, Order, PathDelivered};
use crate::sources::Applied;
use crate::{FollowPath, NavGrid, NavLevel, NavPos, NoPath, Path, PathRequest};

/// How an agent with a [`FollowPath`] is getting on. It is added for you, and is not saved.
#[derive(Component, Clone, Debug, Default)]
#[component(on_add = look_for_order, clone_behavior = Ignore)]
#[require(Transform, NavLevel, Order, Body, Pose)]
pub struct NavMotion {
    pub(super) state: MotionState,
    pub(crate) velocity: Vec2,
    pub(crate) heading: Option<Dir2>,
    pub(crate) progress: Progress,
    /// Whether it has a request or a failure.
    is_asking: bool,
}

/// Why an agent is moving or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilenav"]
#[non_exhaustive]
pub enum MotionState {
    /// It has no path, or no longer a `FollowPath`.
    #[default]
    Idle,
    /// It is on its way.
    Walking,
    /// It is paused, or its speed is illegal.
    Paused,
    /// It waits for a new path, because an edit cut this one, it was moved off it, its goal has changed,
    /// it is at a stop of its tour, or the map is gone. Or it waits for one who is after it to come up.
    Waiting,
    /// Other agents, or whatever holds its physics body, have kept it from making progress.
    Stuck,
    /// The game is taking it through a link, a jump or a fall.
    AtLink,
    /// It [waits](FollowPath::waiting_before) for the game before a door or the like.
    AtGate,
    /// It has reached the end of its path, and of its tour if it has one.
    Arrived,
}

impl MotionState {
    pub(super) const fn is_at_rest(self) -> bool {
        matches!(self, Self::Idle | Self::Arrived | Self::Waiting)
    }
}

impl NavMotion {
    /// Why it is moving or not.
    pub const fn state(&self) -> MotionState {
        self.state
    }

    /// World units a second: what it moves at, or for a physics body what it wants.
    pub const fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// The world direction in which it is moving, or last moved; `None` before it has.
    pub const fn heading(&self) -> Option<Dir2> {
        self.heading
    }

    /// How many tiles it has still to walk to the end of its path, or of this leg of a tour. A link has
    /// no length. It is 0 for an agent that has arrived or has no order, and infinite for one whose order has no path,
    /// because it has failed or has yet to be answered.
    pub fn remaining_distance(&self) -> f32 {
        self.distance_left().unwrap_or(if self.is_asking && !self.has_arrived() {
            f32::INFINITY
        } else {
            0.0
        })
    }

    /// How long that distance takes at its speed, if nothing holds it up or pauses it. It counts
    /// [costly tiles](FollowPath::slowed_by_cost). `None` if it has no path or its speed is illegal.
    #[doc(alias = "time_to_arrive")]
    pub fn eta(&self) -> Option<Duration> {
        if self.has_arrived() { Some(Duration::ZERO) } else { self.progress.next.and(self.progress.time()) }
    }

    /// The tiles of its path that it has not reached yet, in order. An agent that
    /// [avoids others](crate::AvoidOthers) may go round some of them.
    pub fn tiles_ahead<'a>(&self, path: &'a Path) -> impl Iterator<Item = NavPos> + Clone + use<'a> {
        let next = match self.progress.next {
            Some((id, next)) if id == path.id() => (!self.has_arrived()).then_some(next),
            None if self.has_arrived() => None,
            _ => path.core.after(path.core.start()),
        };
        next.into_iter().flat_map(|next| path.core.onward(next)).map(|tile| NavPos::of(tile.pos()))
    }

    pub(crate) fn distance_left(&self) -> Option<f32> {
        self.progress.next.and(Some(if self.has_arrived() { 0.0 } else { self.progress.distance() }))
    }

    /// The state is still that of the old path until the follower has seen a new one.
    fn has_arrived(&self) -> bool {
        self.state == MotionState::Arrived && !self.progress.is_whole_path
    }
}

/// Lets an observer of `PathFound` read how long the way is.
pub(super) fn measure_new_path(
    delivered: On<PathDelivered>,
    grid: Res<NavGrid>,
    mut agents: Query<(&FollowPath, &Path, &Order, Option<&Applied>, &mut NavMotion)>,
) {
    if let Ok((follow, path, order, applied, mut motion)) = agents.get_mut(delivered.entity) {
        let slowed =
            follow.slowed_by_cost.then(|| Applied::mover_of(applied, Cow::Borrowed(order.mover()), &grid));
        motion.progress =
            Progress::of_whole(path, &grid.map, slowed.as_ref().map(|mover| &mover.0), follow.speed());
    }
}

fn look_for_order(mut world: DeferredWorld, context: HookContext) {
    let mut agent = world.entity_mut(context.entity);
    let is_asking = agent.contains::<PathRequest>() || agent.contains::<NoPath>();
    if let Some(mut motion) = agent.get_mut::<NavMotion>() {
        motion.is_asking = is_asking;
    }
}

pub(super) fn note_asking(
    changed: On<AskingChanged>,
    mut agents: Query<(&mut NavMotion, Has<PathRequest>, Has<NoPath>, Has<Path>), Allow<Disabled>>,
) {
    if let Ok((mut motion, has_request, has_failed, has_path)) = agents.get_mut(changed.entity) {
        motion.is_asking = has_request || has_failed;
        if motion.is_asking && !has_path {
            (motion.progress.next, motion.progress.is_whole_path) =
                (None, motion.state == MotionState::Arrived);
        }
    }
}
