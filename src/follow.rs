//! Moves agents along their paths.

mod changes;
mod crowd;
mod cruise;
mod discs;
mod elevation;
mod events;
mod groups;
mod join;
mod report;
mod tours;
mod walk;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

use crate::components::Discs;
use crate::{
    AvoidOthers, FollowPath, Formation, FormationMembers, HoldGround, InFormation, NavCrowd, NavMoveSystems,
    NavSystems, NavTeam, Steering,
};

pub(crate) fn build(app: &mut App, schedule: InternedScheduleLabel) {
    // A game without discs pays for one system, not three.
    let has_discs = |discs: Res<Discs>, steering: Query<(), With<Steering>>| {
        !discs.flock.is_empty() || !steering.is_empty()
    };
    let want = changes::notice_changes::<With<Steering>>
        .pipe(discs::enlist)
        .pipe(discs::stand_in_for_crowd)
        .pipe(discs::want);
    let apply = changes::notice_changes::<Without<Steering>>
        // Once before the move too, to see at what clearance the game has put an agent.
        .pipe(elevation::follow_ground)
        .pipe(walk::walk)
        .pipe(crowd::enlist)
        .pipe(crowd::advance)
        .pipe(discs::apply)
        .pipe(elevation::follow_ground)
        .pipe(groups::note_arrivals)
        .pipe(finish_frame);
    let follow_map = crowd::follow_map.run_if(|crowd: Res<NavCrowd>| !crowd.is_unused());
    app.init_resource::<NavCrowd>()
        .init_resource::<Discs>()
        .register_type::<Steering>()
        .register_type::<Formation>()
        .register_type::<InFormation>()
        .register_type::<FormationMembers>()
        .init_resource::<events::EventQueue>()
        .register_type::<FollowPath>()
        .register_type::<AvoidOthers>()
        .register_type::<HoldGround>()
        .register_type::<NavTeam>()
        .add_systems(schedule, follow_map.after(crate::schedule::ReadWorld).in_set(NavSystems::Sync))
        .configure_sets(
            schedule,
            (NavMoveSystems::Want, NavMoveSystems::Avoid, NavMoveSystems::Apply)
                .chain()
                .in_set(NavSystems::Move),
        )
        .add_systems(
            schedule,
            (groups::lead_groups.run_if(groups::has_groups), want.run_if(has_discs))
                .chain()
                .in_set(NavMoveSystems::Want),
        )
        .add_systems(schedule, discs::avoid.run_if(has_discs).in_set(NavMoveSystems::Avoid))
        .add_systems(schedule, apply.in_set(NavMoveSystems::Apply));
}

fn finish_frame(mut commands: Commands, event_queue: Res<events::EventQueue>, crowd: Res<NavCrowd>) {
    if !event_queue.events.is_empty() || !event_queue.stops.is_empty() || crowd.is_paused() {
        commands.queue(|world: &mut World| {
            tours::go_on_from_stops(world);
            events::trigger_all(world);
        });
    }
}
