//! All that is the same for every way of moving along a path: settings, links, jumps, tours, being stuck and arriving.
//!
//! A way of moving implements [`Locomotion`], and reaches each of its agents as a [`Follower`].

mod body;
mod changes;
mod climb;
mod crossing;
mod elevation;
mod event_queue;
mod events;
mod flight;
mod follow_path;
mod follower;
mod footing;
mod gate;
mod headway;
mod knockback;
mod locomotion;
mod meeting;
mod motion;
mod pose;
mod progress;
mod roster;
mod teams;
mod tours;

use bevy::prelude::*;
pub(crate) use body::{Body, Leader, change_way};
pub(crate) use changes::{SeenGrid, notice_changes};
pub(crate) use crossing::{Crossing, Means};
pub(crate) use event_queue::{EventQueue, QueuedEvent};
pub use events::{Arrived, GateReached, JumpReached, LinkReached, Stuck, TileEntered, Unstuck};
pub use follow_path::FollowPath;
pub(crate) use follower::{Company, Follower, FollowerItem, Frame, FrameParams};
pub(crate) use headway::{ON_TILE, PASSING};
pub(crate) use knockback::Knockback;
pub(crate) use locomotion::{Agents, Locomotion, Parts, Shift, add_locomotion, copy_in};
pub use motion::{MotionState, NavMotion};
pub(crate) use pose::Pose;
pub(crate) use progress::Progress;
pub(crate) use roster::Roster;
pub use teams::{HoldGround, NavTeam};

use crate::schedule::{Stage, Step};

/// In tiles. Absorbs rounding, so that an agent that is due at a tile at the end of a frame is there.
pub(crate) const DUE: f32 = 1e-4;

pub(crate) struct FollowPlugin;

impl Plugin for FollowPlugin {
    fn build(&self, app: &mut App) {
        // Once before the move too, to see at what clearance the game has put an agent.
        let before = (notice_changes(), elevation::follow_ground).chain();
        app.init_resource::<EventQueue>()
            .init_resource::<SeenGrid>()
            // A saved agent is of no use without it, and Bevy registers it only with `reflect_auto_register`.
            .register_type::<Transform>()
            .register_type::<FollowPath>()
            .register_type::<HoldGround>()
            .register_type::<NavTeam>()
            .register_type::<Knockback>()
            .add_observer(motion::measure_new_path)
            .add_observer(motion::note_asking)
            .add_systems(Stage::Plan, changes::notice_settings.in_set(Step::Notice))
            .add_systems(Stage::Plan, meeting::let_pursuers_meet.in_set(Step::CopyIn))
            // Two who set out in the same frame must not both be in the air before either has looked.
            .add_systems(Stage::Plan, meeting::let_pursuers_meet.in_set(Step::Finish))
            .configure_sets(Stage::Want, knockback::Knocking.before(Step::Notice))
            .add_systems(
                Stage::Want,
                notice_changes().run_if(any_with_component::<Knockback>).before(knockback::Knocking),
            )
            .add_systems(Stage::Move, before.in_set(Step::Notice))
            .add_systems(
                Stage::Move,
                (elevation::follow_ground, knockback::add_to_velocities).chain().in_set(Step::Finish),
            )
            .add_systems(
                Stage::Move,
                (tours::go_on_from_stops, event_queue::trigger_all).chain().in_set(Step::Report),
            );
    }
}
