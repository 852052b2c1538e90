//! Keeps the grid true to the world: to tilemaps, arrays, obstacles, links, cost layers and goal sets.

mod announce;
mod applied;
mod base;
mod changes;
#[cfg(feature = "tilemap_chunk")]
mod chunks;
mod cost_layers;
mod edits;
mod flips;
mod footprint;
mod goal_sets;
mod layer;
mod layer_costs;
mod layers;
mod link;
mod locator;
mod marking;
mod stack;
mod stillness;
mod suspects;
mod tile_array;
mod tilemap;
mod tiles;
mod touched;

pub(crate) use announce::Announced;
pub use announce::NavTilesChanged;
pub(crate) use applied::{Applied, PartOfParent, Unapplied};
use bevy::prelude::*;
pub(crate) use cost_layers::CopiedCosts;
pub(crate) use edits::NextEdits;
#[cfg(feature = "tiled")]
pub(crate) use flips::flipped_point;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) use flips::{flipped_tile, side_between};
pub use footprint::{ExtraCost, Footprint, NavObstacle};
use goal_sets::GoalSets;
pub use goal_sets::{GoalSet, GoalSetMembers, InGoalSet};
pub(crate) use goal_sets::{HasMoved, follow_members};
pub use layer_costs::LayerCosts;
pub(crate) use layers::Layers;
pub use link::NavLink;
pub(crate) use locator::{Locator, Round};
pub(crate) use tile_array::Geometry;
pub use tile_array::NavTileArray;
pub use tilemap::NavTilemap;
use tilemap::Role;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) use touched::{TouchedTiles, watch};

use crate::schedule::{Stage, Step};

pub(crate) struct SourcesPlugin;

impl Plugin for SourcesPlugin {
    fn build(&self, app: &mut App) {
        let follow_tiles = (layers::follow_tilemaps, tiles::follow_tiles);
        let follow_rest =
            (marking::apply_entities, cost_layers::follow_cost_layers, announce::announce_changes);
        app.init_resource::<layers::Layers>()
            .init_resource::<NextEdits>()
            .init_resource::<Unapplied>()
            .init_resource::<marking::Unmarked>()
            .init_resource::<CopiedCosts>()
            .init_resource::<Announced>()
            .init_resource::<GoalSets>()
            .register_type::<GoalSet>()
            .register_type::<InGoalSet>()
            .add_message::<NavTilesChanged>()
            .register_type::<NavTilemap>()
            .register_type::<NavObstacle>()
            .register_type::<ExtraCost>()
            .register_type::<LayerCosts>()
            .register_type::<NavLink>()
            .add_systems(Stage::Sync, follow_tiles.chain().in_set(Step::Gather))
            .add_systems(Stage::Sync, follow_rest.chain().in_set(Step::CopyIn))
            .add_systems(Stage::Sync, follow_members::<HasMoved>.in_set(Step::Watch))
            // A member may come together with the request for it.
            .add_systems(Stage::Plan, follow_members::<Changed<InGoalSet>>.in_set(Step::Gather))
            .add_systems(Stage::Plan, marking::take_up_lifted.in_set(Step::CopyIn));
        touched::build(app);
        #[cfg(feature = "tilemap_chunk")]
        app.add_systems(Stage::Sync, chunks::read_chunks.in_set(Step::Notice));
    }
}
