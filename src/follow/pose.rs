use bevy::math::Affine2;
use bevy::prelude::*;
use tilenav::Pos;

use crate::{Mover, NavGrid, NavLevel, NavPlane};

/// Where an agent was last seen or put, and in what space. Every frame reads it, so it is kept small.
#[derive(Component, Clone, Debug)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Pose {
    /// In its parent's space. Any other place means that the game has moved it.
    pub shown: Vec2,
    pub level: NavLevel,
    /// The two axes of its `Transform` along which it moves.
    pub plane: NavPlane,
    /// Whether something has changed that its way of moving has to be told.
    pub is_interrupted: bool,
    /// Whether its way of moving has it, and may move it. It may not while it is in a link or in the air.
    pub is_carried: bool,
    /// The parent's space in the world's plane, and its inverse.
    pub(super) parent: Option<Box<[Affine2; 2]>>,
}

impl Default for Pose {
    fn default() -> Self {
        Self {
            shown: Vec2::NAN,
            level: NavLevel(0),
            plane: NavPlane::XY,
            is_interrupted: true,
            is_carried: false,
            parent: None,
        }
    }
}

impl Pose {
    /// Where it is in its parent's space.
    #[inline]
    pub const fn local(&self, transform: &Transform) -> Vec2 {
        self.plane.project(transform.translation)
    }

    /// Whether the game has left it where it was.
    #[inline]
    pub fn is_undisturbed(&self, transform: &Transform, level: NavLevel) -> bool {
        self.shown == self.local(transform) && self.level == level
    }

    pub fn shown_tile(&self, grid: &NavGrid, mover: &Mover) -> Option<Pos> {
        Some(grid.placement(self.level)?.locate(self.to_world(self.shown), mover.to_centre())?.pos)
    }

    #[inline]
    pub fn to_world(&self, local: Vec2) -> Vec2 {
        self.parent.as_deref().map_or(local, |[forward, _]| forward.transform_point2(local))
    }

    #[inline]
    pub fn to_local(&self, world: Vec2) -> Vec2 {
        self.parent.as_deref().map_or(world, |[_, inverse]| inverse.transform_point2(world))
    }

    #[inline]
    pub fn to_local_vector(&self, world: Vec2) -> Vec2 {
        self.parent.as_deref().map_or(world, |[_, inverse]| inverse.transform_vector2(world))
    }
}
