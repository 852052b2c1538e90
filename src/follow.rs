//! Moves agents along their paths.

mod commands;
mod crowd;
mod cruise;
mod events;
mod follow_path;
mod headway;
mod join;
mod motion;
mod progress;
mod stride;
mod tours;
mod walk;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
pub use commands::NavCommands;
pub use crowd::{AvoidOthers, HoldGround, NavCrowd};
pub use events::{Arrived, LinkReached, Stuck, TileEntered, Unstuck};
pub use follow_path::FollowPath;
pub use motion::{MotionState, NavMotion};
pub(crate) use stride::{Stride, interrupt};

use crate::NavSystems;

pub(crate) fn build(app: &mut App, schedule: InternedScheduleLabel) {
    let stages =
        stride::notice_changes.pipe(walk::walk).pipe(crowd::enlist).pipe(crowd::advance).pipe(finish_frame);
    let follow_map = crowd::follow_map.run_if(|crowd: Res<NavCrowd>| !crowd.is_unused());
    app.init_resource::<NavCrowd>()
        .init_resource::<events::Outbox>()
        .register_type::<FollowPath>()
        .register_type::<AvoidOthers>()
        .register_type::<HoldGround>()
        .add_systems(schedule, follow_map.after(crate::sync::ReadWorld).in_set(NavSystems::Sync))
        .add_systems(schedule, stages.in_set(NavSystems::Move));
}

fn finish_frame(mut commands: Commands, outbox: Res<events::Outbox>, crowd: Res<NavCrowd>) {
    if !outbox.news.is_empty() || !outbox.stops.is_empty() || crowd.is_paused() {
        commands.queue(|world: &mut World| {
            tours::go_on_from_stops(world);
            events::trigger_all(world);
        });
    }
}
