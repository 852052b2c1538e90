//! Moves agents along their paths.

mod crowd;
mod cruise;
mod events;
mod follow_path;
mod join;
mod motion;
mod stride;
mod walk;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
pub use crowd::{AvoidOthers, HoldGround, NavCrowd};
pub use events::{Arrived, LinkReached, Stuck, TileEntered, Unstuck};
pub use follow_path::FollowPath;
pub use motion::{MotionState, NavMotion};
pub(crate) use stride::{Stride, interrupt};

use crate::NavSystems;

pub(crate) fn build(app: &mut App, schedule: InternedScheduleLabel) {
    let stages =
        stride::notice_changes.pipe(walk::walk).pipe(crowd::enlist).pipe(crowd::advance).pipe(events::send);
    let follow_map = crowd::follow_map.run_if(|crowd: Res<NavCrowd>| !crowd.is_unused());
    app.init_resource::<NavCrowd>()
        .init_resource::<events::Outbox>()
        .register_type::<FollowPath>()
        .register_type::<AvoidOthers>()
        .register_type::<HoldGround>()
        .add_systems(schedule, follow_map.after(crate::sync::ReadWorld).in_set(NavSystems::Sync))
        .add_systems(schedule, stages.in_set(NavSystems::Move));
}
