use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

use crate::components::Ground;
use crate::schedule::NavSchedule;
use crate::{Mover, NavGrid, NavLevel, NavPlane, NavSettings, NavSystems};
use crate::{follow, plan, sources};

/// Adds [`NavGrid`] and the three [`NavSystems`]. It needs no renderer and adds no other plugin.
#[derive(Clone, Debug)]
pub struct TileNavPlugin {
    schedule: InternedScheduleLabel,
    ground: Ground,
}

impl Default for TileNavPlugin {
    fn default() -> Self {
        Self::in_schedule(Update)
    }
}

impl TileNavPlugin {
    /// Runs in another schedule than `Update`, such as `FixedUpdate`.
    pub fn in_schedule(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern(), ground: Ground::default() }
    }

    /// Lays the map on the ground of a 3D world, with [`NavPlane::XZ`].
    #[must_use]
    pub const fn plane(mut self, plane: NavPlane) -> Self {
        self.ground.plane = plane;
        self
    }

    /// How many world units each unit of a tile's [height](crate::NavTile::with_height) lifts it on the ground. The default
    /// is 1. A value that is not finite counts as 0.
    #[must_use]
    pub const fn height_step(mut self, units: f32) -> Self {
        self.ground.height_step = if units.is_finite() { units } else { 0.0 };
        self
    }
}

impl Plugin for TileNavPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.ground)
            .init_resource::<NavGrid>()
            .init_resource::<NavSettings>()
            .init_resource::<Time>()
            .insert_resource(NavSchedule(self.schedule))
            .register_type::<Mover>()
            .register_type::<NavLevel>()
            .configure_sets(self.schedule, (NavSystems::Sync, NavSystems::Plan, NavSystems::Move).chain());
        app.world_mut().resource_mut::<NavGrid>().ground = self.ground;
        sources::build(app, self.schedule);
        plan::build(app, self.schedule);
        follow::build(app, self.schedule);
        #[cfg(any(feature = "tiled", feature = "ldtk"))]
        crate::editors::build(app, self.schedule);
    }
}
