use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

use crate::schedule::NavSchedule;
use crate::{Mover, NavGrid, NavLevel, NavSettings, NavSystems};
use crate::{follow, plan, sources};

/// Adds [`NavGrid`] and the three [`NavSystems`]. It needs no renderer and adds no other plugin.
#[derive(Clone, Debug)]
pub struct TileNavPlugin {
    schedule: InternedScheduleLabel,
}

impl Default for TileNavPlugin {
    fn default() -> Self {
        Self::in_schedule(Update)
    }
}

impl TileNavPlugin {
    /// Runs in another schedule than `Update`, such as `FixedUpdate`.
    pub fn in_schedule(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern() }
    }
}

impl Plugin for TileNavPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<NavGrid>()
            .init_resource::<NavSettings>()
            .init_resource::<Time>()
            .insert_resource(NavSchedule(self.schedule))
            .register_type::<Mover>()
            .register_type::<NavLevel>()
            .configure_sets(self.schedule, (NavSystems::Sync, NavSystems::Plan, NavSystems::Move).chain());
        sources::build(app, self.schedule);
        plan::build(app, self.schedule);
        follow::build(app, self.schedule);
        #[cfg(any(feature = "tiled", feature = "ldtk"))]
        crate::editors::build(app, self.schedule);
    }
}
