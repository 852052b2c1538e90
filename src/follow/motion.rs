use bevy::math::Affine2;
use bevy::prelude::*;
use tilenav::Cursor;

use super::stride::Straight;
use crate::NavPos;

/// How an agent with a [`FollowPath`](crate::FollowPath) is getting on. It is added for you, and is not saved.
#[derive(Component, Debug, Default)]
pub struct NavMotion {
    pub(super) state: MotionState,
    pub(super) velocity: Vec2,
    pub(super) heading: Option<Dir2>,
    /// The tile of the path that it is heading for.
    pub(super) aim: Option<Cursor>,
    pub(super) straight: Option<Straight>,
    /// The tile of the last [`TileEntered`](crate::TileEntered), or where it set out.
    pub(super) entered: Option<NavPos>,
    /// The parent's space in the world's plane, and its inverse.
    pub(super) parent: Option<[Affine2; 2]>,
    pub(super) has_complained: bool,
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
    /// It waits for a new path, because an edit cut this one, it was moved off it, or the map is gone.
    Waiting,
    /// Other agents have kept it from making progress.
    Stuck,
    /// The game is taking it through a link.
    AtLink,
    /// It has reached the end of its path.
    Arrived,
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

    pub(super) fn set_velocity(&mut self, velocity: Vec2) {
        if self.velocity != velocity {
            (self.velocity, self.heading) = (velocity, Dir2::new(velocity).ok().or(self.heading));
        }
    }

    pub(super) fn stop(&mut self, state: MotionState) {
        (self.state, self.velocity) = (state, Vec2::ZERO);
    }

    #[inline]
    pub(super) fn to_world(&self, local: Vec2) -> Vec2 {
        self.parent.map_or(local, |[forward, _]| forward.transform_point2(local))
    }

    #[inline]
    pub(super) fn to_local(&self, world: Vec2) -> Vec2 {
        self.parent.map_or(world, |[_, inverse]| inverse.transform_point2(world))
    }

    #[inline]
    pub(super) fn to_local_vector(&self, world: Vec2) -> Vec2 {
        self.parent.map_or(world, |[_, inverse]| inverse.transform_vector2(world))
    }
}
