//! Groups. One is planned for like any agent, and then each member gets an ordinary path, so the ways of moving know nothing of
//! formations.

mod bystanders;
mod dispatch;
mod gather;
mod group;
mod members;
mod pace;
mod spread;
mod stragglers;

use bevy::prelude::*;
pub(crate) use group::{Duty, Group};
pub use group::{Formation, FormationMembers, InFormation};

use crate::order::lift_obstacles;
use crate::schedule::{Stage, Step};

/// The [part](crate::TileNavPlugin::parts) that leads groups with a [`Formation`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FormationPlugin;

impl Plugin for FormationPlugin {
    fn build(&self, app: &mut App) {
        let has_groups = |groups: Query<(), Or<(With<Formation>, With<Duty>)>>| !groups.is_empty();
        let lift = || members::lift_obstacles.after(lift_obstacles).in_set(Step::Gather);
        let lead = (members::release, dispatch::dispatch, pace::keep_pace).chain();
        app.register_type::<Formation>()
            .register_type::<InFormation>()
            .register_type::<FormationMembers>()
            .add_systems(Stage::Sync, lift())
            .add_systems(Stage::Plan, (gather::gather.before(lift_obstacles).in_set(Step::Gather), lift()))
            .add_systems(
                Stage::Want,
                (members::release_orphans, lead.run_if(has_groups)).chain().in_set(Step::Notice),
            )
            .add_systems(Stage::Move, members::note_arrivals.in_set(Step::Finish));
    }
}
