use std::time::Duration;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::math::Affine2;
use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Flight, Revision};

use crate::components::{Ground, Headway, Progress, Straight};
use crate::{NavLevel, NavPlane, NavPos, Path};

/// How an agent with a [`FollowPath`](crate::FollowPath) is getting on. It is added for you, and is not saved.
#[derive(Component, Debug, Default)]
#[component(on_add = take_plane)]
// What every frame touches comes first, so that it shares cache lines.
#[repr(C)]
pub struct NavMotion {
    pub(crate) state: MotionState,
    /// The two axes of its `Transform` along which it moves.
    pub(crate) plane: NavPlane,
    pub(crate) velocity: Vec2,
    pub(crate) heading: Option<Dir2>,
    /// The parent's space in the world's plane, and its inverse.
    pub(crate) parent: Option<Box<[Affine2; 2]>>,
    pub(crate) progress: Progress,
    /// The tile of the path that it is heading for.
    pub(crate) aim: Option<Cursor>,
    pub(crate) straight: Option<Straight>,
    /// The corner of a wall at which the stride ends, short of that tile.
    pub(crate) corner: Option<Place>,
    /// Only for a body that the game moves.
    pub(crate) headway: Option<Box<Headway>>,
    /// The tile of the last [`TileEntered`](crate::TileEntered), or where it set out.
    pub(crate) entered: Option<NavPos>,
    /// Only on the ground of a 3D world.
    pub(crate) stance: Option<Stance>,
    pub(crate) has_complained: bool,
    /// The most that its group lets it walk, in tiles a second.
    pub(crate) pace_limit: Option<f32>,
    pub(crate) airborne: Option<Box<Airborne>>,
}

/// The arc that a platformer is on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Airborne {
    pub flight: Flight,
    /// A copy of the follower's.
    pub crossing: super::Crossing,
    /// The map on which it was last known to be clear.
    pub revision: Revision,
    /// Where on it the agent was put or sent last, in the space of its parent.
    pub shown: Vec2,
    /// How far from the middle of its tile it took off, in tiles.
    pub off_centre: Vec2,
}

/// How an agent was last put on the ground.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stance {
    pub translation: Vec3,
    pub level: NavLevel,
    /// How far its origin is above the ground.
    pub clearance: f32,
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
    /// It has reached the end of its path, and of its tour if it has one.
    Arrived,
}

impl MotionState {
    pub(crate) fn at_end_of(path: &Path) -> Self {
        if path.order.has_next() { Self::Waiting } else { Self::Arrived }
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
    /// no length. It is 0 for an agent that has arrived or has no path.
    pub fn remaining_distance(&self) -> f32 {
        self.distance_left().unwrap_or(0.0)
    }

    /// How long that distance takes at its speed, if nothing holds it up or pauses it. It counts
    /// [dear tiles](crate::FollowPath::slowed_by_cost). `None` if it has no path or its speed is illegal.
    #[doc(alias = "time_to_arrive")]
    pub fn eta(&self) -> Option<Duration> {
        if self.has_arrived() { Some(Duration::ZERO) } else { self.progress.next.and(self.progress.time()) }
    }

    /// The tiles of its path that it has not reached yet, in order. An agent that
    /// [avoids others](crate::AvoidOthers) may go round some of them.
    pub fn tiles_ahead<'a>(&self, path: &'a Path) -> impl Iterator<Item = NavPos> + Clone + use<'a> {
        let next = match self.progress.next {
            Some((id, next)) if id == path.id => (!self.has_arrived()).then_some(next),
            None if self.has_arrived() => None,
            _ => path.core.after(path.core.start()),
        };
        next.into_iter().flat_map(|next| path.core.onward(next)).map(|tile| NavPos::of(tile.pos()))
    }

    pub(crate) fn distance_left(&self) -> Option<f32> {
        self.progress.next.map(|_| if self.has_arrived() { 0.0 } else { self.progress.distance() })
    }

    /// The state is still that of the old path until the follower has seen a new one.
    fn has_arrived(&self) -> bool {
        self.state == MotionState::Arrived && !self.progress.is_whole_path
    }

    pub(crate) fn is_body_stuck(&self) -> bool {
        self.headway.as_ref().is_some_and(|headway| headway.is_stuck)
    }

    #[inline]
    pub(crate) fn set_velocity(&mut self, velocity: Vec2) {
        if self.velocity != velocity {
            (self.velocity, self.heading) = (velocity, Dir2::new(velocity).ok().or(self.heading));
        }
    }

    pub(crate) fn stop(&mut self, state: MotionState) {
        (self.state, self.velocity) = (state, Vec2::ZERO);
        if matches!(state, MotionState::Idle | MotionState::Arrived) {
            self.headway = None;
        }
        self.progress.next.take_if(|_| state == MotionState::Idle);
    }

    /// Where it is in its parent's space.
    #[inline]
    pub(crate) const fn local(&self, transform: &Transform) -> Vec2 {
        self.plane.project(transform.translation)
    }

    #[inline]
    pub(crate) fn to_world(&self, local: Vec2) -> Vec2 {
        self.parent.as_deref().map_or(local, |[forward, _]| forward.transform_point2(local))
    }

    #[inline]
    pub(crate) fn to_local(&self, world: Vec2) -> Vec2 {
        self.parent.as_deref().map_or(world, |[_, inverse]| inverse.transform_point2(world))
    }

    #[inline]
    pub(crate) fn to_local_vector(&self, world: Vec2) -> Vec2 {
        self.parent.as_deref().map_or(world, |[_, inverse]| inverse.transform_vector2(world))
    }
}

fn take_plane(mut world: DeferredWorld, context: HookContext) {
    let plane = world.get_resource::<Ground>().map(|ground| ground.plane);
    if let Some((plane, mut motion)) = plane.zip(world.get_mut::<NavMotion>(context.entity)) {
        motion.plane = plane;
    }
}
