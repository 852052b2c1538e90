//! Turns requests into paths within the budget, and tells an order when its path is stale.

mod agents;
mod deliver;
mod frontier;
mod indexes;
mod legs;
mod path_index;
mod planner;
mod pool;
mod sharing;
mod watch;

use bevy::prelude::*;
pub(crate) use legs::begin_next_leg;
pub(crate) use path_index::PathIndex;
pub(crate) use planner::Planner;

use crate::schedule::{Stage, Step};

pub(crate) struct PlanPlugin;

impl Plugin for PlanPlugin {
    fn build(&self, app: &mut App) {
        let watchers = (path_index::file_paths, path_index::find_touched, watch::watch);
        app.init_resource::<Planner>()
            .init_resource::<PathIndex>()
            .add_systems(Stage::Sync, indexes::follow_movers.in_set(Step::Watch))
            .add_systems(Stage::Sync, indexes::maintain.in_set(Step::Finish))
            .add_systems(Stage::Plan, watchers.chain().in_set(Step::Watch))
            .add_systems(Stage::Plan, (planner::enqueue, planner::plan).chain().in_set(Step::Work))
            // Filed before the map can change again, the new paths need no second look.
            .add_systems(Stage::Plan, path_index::file_paths.in_set(Step::Finish));
    }
}
