//! The map as the ground of a 3D world.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Direction, Pos};

use super::Ground;
use crate::{Mover, NavGrid, NavLevel, NavPlane, NavPos};

pub(super) fn adopt_ground(mut world: DeferredWorld, context: HookContext) {
    let ground = world.get_resource::<Ground>().copied();
    if let Some((ground, mut grid)) = ground.zip(world.get_mut::<NavGrid>(context.entity)) {
        grid.ground = ground;
    }
}

/// A grid that is assigned to the resource runs no hook.
pub(super) fn keep_ground(ground: Res<Ground>, mut grid: ResMut<NavGrid>) {
    if grid.ground != *ground {
        grid.ground = *ground;
    }
}

impl NavGrid {
    /// The plugin's [plane](crate::TileNavPlugin::plane). A grid takes that on when it is inserted as the resource.
    pub const fn plane(&self) -> NavPlane {
        self.ground.plane
    }

    /// The world y of the ground at a point of a level, or its z in 2D; `None` off the map. It slopes between the
    /// centres of tiles that the mover can step between, and has a cliff between others.
    pub fn ground_at(&self, mover: &Mover, level: NavLevel, point: Vec2) -> Option<f32> {
        let (placement, shape) = (self.placement(level)?, self.map.level(level.core())?);
        let Place { pos, offset } = placement.locate(point, mover.to_centre())?;
        let (flat, own) =
            (placement.world(pos, Vec2::from(offset) + mover.to_centre()).z, shape.wrapped(pos));
        let rise = self.rise_under(mover, own)?;
        let (mut sum, mut weights) = (0.0, (1.0 - shape.lattice.length(offset)).max(0.1));
        for step in Direction::ALL.map(Direction::offset) {
            let weight =
                1.0 - shape.lattice.length((IVec2::from(step).as_vec2() - Vec2::from(offset)).into());
            let other = shape.wrapped(shape.lattice.shifted(pos, step));
            let Some(beyond) = (weight > 0.0).then(|| self.rise_under(mover, other)).flatten() else {
                continue;
            };
            let is_joined =
                || self.map.can_step(&mover.0, own, other) || self.map.can_step(&mover.0, other, own);
            weights += weight;
            if beyond != rise && is_joined() {
                sum += weight * (beyond - rise);
            }
        }
        Some(flat + rise + sum / weights)
    }

    /// The highest tile under a unit.
    fn rise_under(&self, mover: &Mover, anchor: Pos) -> Option<f32> {
        let size = mover.0.size.clamp(1, tilenav::limits::MAX_UNIT_SIZE) as i32;
        let tiles = (0..size * size).map(|index| Pos {
            x: anchor.x + index % size,
            y: anchor.y + index / size,
            ..anchor
        });
        tiles.filter_map(|pos| self.rise(NavPos::of(pos))).reduce(f32::max)
    }

    /// How far a tile's height lifts it above its level.
    pub(crate) fn rise(&self, pos: NavPos) -> Option<f32> {
        let height = self.map.tile(pos.core())?.height;
        Some(if self.plane() == NavPlane::XZ { f32::from(height) * self.ground.height_step } else { 0.0 })
    }
}
