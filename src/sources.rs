//! Keeps the grid true to the world.

mod announce;
mod applied;
mod base;
mod changes;
#[cfg(feature = "tilemap_chunk")]
mod chunks;
mod cost_layers;
mod indexes;
mod layer;
mod layers;
mod stack;
mod stillness;
mod suspects;
mod tiles;

pub use announce::NavTilesChanged;
pub(crate) use applied::lift_from_agents;
use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) use changes::for_each_changed;

use crate::components::{MoversInUse, RepaintedTiles, Unapplied};
use crate::grid::{keep_ground, update_fields};
use crate::schedule::ReadWorld;
use crate::{ExtraCost, FlowField, LayerCosts, NavLink, NavObstacle, NavSystems, NavTile, NavTilemap};

pub(crate) fn build(app: &mut App, schedule: InternedScheduleLabel) {
    // Piped into one system, because handing each to a thread costs more than most frames' work.
    let stages = keep_ground
        .pipe(layers::follow_tilemaps)
        .pipe(tiles::follow_tiles)
        .pipe(applied::apply_entities)
        .pipe(cost_layers::follow_cost_layers)
        .pipe(announce::announce_changes)
        .pipe(indexes::follow_movers)
        .pipe(update_fields)
        .pipe(indexes::maintain);
    app.init_resource::<layers::Layers>()
        .init_resource::<RepaintedTiles>()
        .init_resource::<Unapplied>()
        .init_resource::<crate::components::Recheck>()
        .init_resource::<MoversInUse>()
        .add_message::<NavTilesChanged>()
        .register_type::<NavTile>()
        .register_type::<NavTilemap>()
        .register_type::<NavObstacle>()
        .register_type::<ExtraCost>()
        .register_type::<LayerCosts>()
        .register_type::<NavLink>()
        .register_type::<FlowField>()
        .add_systems(schedule, stages.in_set(ReadWorld).in_set(NavSystems::Sync))
        .add_systems(First, tiles::remember_removals.before(NavSystems::Sync));
    #[cfg(feature = "tilemap_chunk")]
    app.add_systems(
        schedule,
        chunks::read_chunks.before(ReadWorld).in_set(NavSystems::Sync).ambiguous_with_all(),
    );
}
