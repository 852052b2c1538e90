//! Moves agents along their paths.

mod changes;
mod crowd;
mod cruise;
mod events;
mod join;
mod tours;
mod walk;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

use crate::{AvoidOthers, FollowPath, HoldGround, NavCrowd, NavSystems, NavTeam};

pub(crate) fn build(app: &mut App, schedule: InternedScheduleLabel) {
    let stages =
        changes::notice_changes.pipe(walk::walk).pipe(crowd::enlist).pipe(crowd::advance).pipe(finish_frame);
    let follow_map = crowd::follow_map.run_if(|crowd: Res<NavCrowd>| !crowd.is_unused());
    app.init_resource::<NavCrowd>()
        .init_resource::<events::EventQueue>()
        .register_type::<FollowPath>()
        .register_type::<AvoidOthers>()
        .register_type::<HoldGround>()
        .register_type::<NavTeam>()
        .add_systems(schedule, follow_map.after(crate::schedule::ReadWorld).in_set(NavSystems::Sync))
        .add_systems(schedule, stages.in_set(NavSystems::Move));
}

fn finish_frame(mut commands: Commands, event_queue: Res<events::EventQueue>, crowd: Res<NavCrowd>) {
    if !event_queue.events.is_empty() || !event_queue.stops.is_empty() || crowd.is_paused() {
        commands.queue(|world: &mut World| {
            tours::go_on_from_stops(world);
            events::trigger_all(world);
        });
    }
}
