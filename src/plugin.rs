use bevy::app::{NoopPluginGroup, PluginGroupBuilder};
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

use crate::NavPlane;
use crate::crowd::CrowdPlugin;
use crate::follow::FollowPlugin;
use crate::formation::FormationPlugin;
use crate::grid::{GridPlugin, Ground};
use crate::order::OrderPlugin;
use crate::plan::PlanPlugin;
use crate::query::QueryPlugin;
use crate::schedule::SchedulePlugin;
use crate::sources::SourcesPlugin;
use crate::steering::SteeringPlugin;
use crate::walking::WalkingPlugin;

/// Adds [`NavGrid`](crate::NavGrid) and the three [`NavSystems`](crate::NavSystems). It needs no renderer, and adds no
/// plugin of another crate.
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

    /// The plugins that it is made of. A game may leave out [`CrowdPlugin`], [`SteeringPlugin`] or [`FormationPlugin`] if it
    /// does not use their components.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::{SteeringPlugin, prelude::*};
    /// App::new().add_plugins(TileNavPlugin::default().parts().disable::<SteeringPlugin>()).update();
    /// ```
    pub fn parts(&self) -> PluginGroupBuilder {
        let parts = PluginGroupBuilder::start::<NoopPluginGroup>()
            .add(SchedulePlugin(self.schedule))
            .add(GridPlugin(self.ground))
            .add(SourcesPlugin)
            .add(OrderPlugin)
            .add(QueryPlugin)
            .add(PlanPlugin)
            .add(FollowPlugin)
            .add(SteeringPlugin)
            .add(CrowdPlugin)
            .add(WalkingPlugin)
            .add(FormationPlugin);
        #[cfg(any(feature = "tiled", feature = "ldtk"))]
        let parts = parts.add(crate::editors::EditorsPlugin);
        parts
    }
}

impl Plugin for TileNavPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(self.parts());
    }
}
