//! Turns requests into paths, and keeps the paths true.

mod asked;
mod deliver;
mod desk;
mod disabled;
mod goal;
mod itinerary;
mod legs;
mod meeting;
mod nav_query;
mod order;
mod path;
mod planner;
mod pool;
mod request;
mod resolve;
mod sharing;
mod touch;
mod watch;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
pub use goal::{Goal, GoalTarget};
pub(crate) use itinerary::{Itinerary, NextStand};
pub(crate) use legs::begin_next_leg;
pub use nav_query::NavQuery;
pub(crate) use order::Order;
pub use path::{NoPath, Path, PathFailed, PathFound, TourStopReached};
pub(crate) use planner::Workload;
pub use request::PathRequest;
pub(crate) use resolve::{Resolved, Surroundings};
pub(crate) use watch::{Watched, watch_entity};

use crate::NavSystems;

pub(crate) fn build(app: &mut App, schedule: InternedScheduleLabel) {
    let stages = disabled::wake_enabled
        .pipe(crate::sync::lift_from_agents)
        .pipe(touch::file_paths)
        .pipe(touch::find_touched)
        .pipe(asked::take_requests)
        .pipe(meeting::let_pursuers_meet)
        .pipe(watch::watch)
        .pipe(planner::plan);
    app.init_resource::<planner::Planner>()
        .init_resource::<Workload>()
        .init_resource::<Watched>()
        .init_resource::<meeting::Pursuers>()
        .init_resource::<touch::PathIndex>()
        .register_type::<PathRequest>()
        .register_type::<Path>()
        .register_type::<NoPath>()
        .add_systems(schedule, stages.in_set(NavSystems::Plan));
}
