//! Keeps the grid true to the world.

mod announce;
mod base;
mod changes;
mod footprint;
mod indexes;
mod layer;
mod layers;
mod link;
mod stamps;
mod tilemap;
mod tiles;

pub use announce::NavTilesChanged;
use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
pub(crate) use footprint::Outline;
pub use footprint::{ExtraCost, Footprint, NavObstacle};
pub(crate) use indexes::MoversInUse;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) use layer::{Geometry, Sheet};
pub use link::NavLink;
pub(crate) use stamps::{Stamp, lift_from_agents};
pub use tilemap::NavTilemap;

use crate::grid::update_fields;
use crate::{FlowField, NavSystems, NavTile};

/// Where the sync reads what the editors have put into the world.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ReadWorld;

pub(crate) fn build(app: &mut App, schedule: InternedScheduleLabel) {
    // Piped into one system, because handing each to a thread costs more than most frames' work.
    let stages = layers::follow_tilemaps
        .pipe(tiles::follow_tiles)
        .pipe(stamps::follow_stamps)
        .pipe(announce::announce_changes)
        .pipe(indexes::follow_movers)
        .pipe(indexes::maintain)
        .pipe(update_fields);
    app.init_resource::<layers::Layers>()
        .init_resource::<stamps::Lifted>()
        .init_resource::<MoversInUse>()
        .add_message::<NavTilesChanged>()
        .register_type::<NavTile>()
        .register_type::<NavTilemap>()
        .register_type::<NavObstacle>()
        .register_type::<ExtraCost>()
        .register_type::<NavLink>()
        .register_type::<FlowField>()
        .add_systems(schedule, stages.in_set(ReadWorld).in_set(NavSystems::Sync))
        .add_systems(First, tiles::remember_removals.before(NavSystems::Sync));
}
