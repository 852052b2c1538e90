//! Which two axes of the world the map lies along.

use bevy::math::Affine3A;
use bevy::prelude::*;
use tilenav::{Feature, Mover, PathError};

/// A space counts as seen edge-on when it shows less than this share of its area.
const EDGE_ON: f32 = 1e-3;

/// The plane of the world in which agents move. Choose it with [`TileNavPlugin::plane`](crate::TileNavPlugin::plane).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_tilenav"]
#[non_exhaustive]
pub enum NavPlane {
    /// A 2D game. A world `Vec2` is `translation.xy()`, and an agent keeps its z.
    #[default]
    XY,
    /// The ground of a 3D game. A world `Vec2` is `translation.xz()`, and an agent's y follows the ground.
    XZ,
}

impl NavPlane {
    /// Checks that a mover works in this plane.
    pub(crate) fn check(self, mover: &Mover) -> Result<(), PathError> {
        if self == Self::XZ { mover.check_with(Feature::GroundPlane) } else { Ok(()) }
    }

    /// The world `Vec2` of a point or a vector.
    #[inline]
    pub const fn project(self, point: Vec3) -> Vec2 {
        let Vec3 { x, y, .. } = self.swapped(point);
        Vec2::new(x, y)
    }

    /// The point or vector that has this world `Vec2`, and is so far above the plane.
    #[inline]
    pub const fn lift(self, point: Vec2, above: f32) -> Vec3 {
        self.swapped(point.extend(above))
    }

    /// Between the world's axes and those with the plane's first, either way.
    #[inline]
    pub(crate) const fn swapped(self, point: Vec3) -> Vec3 {
        match self {
            Self::XY => point,
            Self::XZ => Vec3::new(point.x, point.z, point.y),
        }
    }

    #[inline]
    pub(crate) const fn above(self, point: Vec3) -> f32 {
        self.swapped(point).z
    }

    /// Moves a point within the plane.
    #[inline]
    pub(crate) const fn put(self, point: &mut Vec3, place: Vec2) {
        *point = self.lift(place, self.above(*point));
    }

    /// The rotation that turns one direction of the plane into another.
    #[inline]
    pub(crate) fn turn(self, from: Dir2, to: Dir2) -> Quat {
        let turn = Quat::from_rotation_arc_2d(*from, *to);
        match self {
            Self::XY => turn,
            Self::XZ => Quat::from_xyzw(0.0, -turn.z, 0.0, turn.w),
        }
    }

    /// Whether the x and y of a space are all but one line in this plane.
    pub(crate) fn sees_edge_of(self, space: Affine3A) -> bool {
        let normal = Vec3::from(space.x_axis.cross(space.y_axis));
        self.above(normal).abs() <= EDGE_ON * normal.length()
    }

    /// The plane of a parent's space in which its children move. Those of a tilemap that is laid flat keep to its x and y.
    pub(crate) fn within(self, parent: Affine3A) -> Self {
        let normal = Vec3::from(parent.x_axis.cross(parent.y_axis)).normalize_or_zero();
        if self.above(normal).abs() > 0.7 { Self::XY } else { self }
    }

    /// From a tilemap's space to the plane's axes. On the ground, the rows of one that is not laid flat run along its z.
    pub(crate) fn frame_of(self, tilemap: Affine3A) -> Affine3A {
        let [x, y, z, origin] = tilemap.to_cols_array_2d().map(|axis| self.swapped(axis.into()).into());
        match self.within(tilemap) {
            Self::XY => Affine3A::from_cols(x, y, z, origin),
            Self::XZ => Affine3A::from_cols(x, z, y, origin),
        }
    }
}

/// How the plugin was told to lay the map into the world.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ground {
    pub plane: NavPlane,
    /// World units for each unit of a tile's height.
    pub height_step: f32,
}

impl Default for Ground {
    fn default() -> Self {
        Self { plane: NavPlane::XY, height_step: 1.0 }
    }
}
