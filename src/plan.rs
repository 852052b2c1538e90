//! Turns requests into paths, and keeps the paths true.

mod agents;
mod deliver;
mod disabled;
mod fitting;
mod intake;
mod legs;
mod meeting;
mod muster;
mod path_index;
mod planner;
mod pool;
mod sharing;
mod watch;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
pub(crate) use legs::begin_next_leg;

use crate::components::ReplanCandidates;
use crate::schedule::Workload;
use crate::{NavSystems, NoPath, Path, PathRequest};

pub(crate) fn build(app: &mut App, schedule: InternedScheduleLabel) {
    let stages = disabled::wake_enabled
        .pipe(fitting::fit_discs)
        .pipe(muster::muster)
        .pipe(crate::sources::lift_from_agents)
        .pipe(path_index::file_paths)
        .pipe(path_index::find_touched)
        .pipe(intake::take_requests)
        .pipe(meeting::let_pursuers_meet)
        .pipe(watch::watch)
        .pipe(planner::plan);
    app.init_resource::<planner::Planner>()
        .init_resource::<Workload>()
        .init_resource::<ReplanCandidates>()
        .init_resource::<meeting::Pursuers>()
        .init_resource::<path_index::PathIndex>()
        .register_type::<PathRequest>()
        .register_type::<Path>()
        .register_type::<NoPath>()
        .add_systems(schedule, stages.in_set(NavSystems::Plan));
}
