//! What a game asks of an agent, the answers that it gets, and the life of an order in between.

mod copy_on_write;
mod detours;
mod events;
mod goal;
mod intake;
mod leg;
mod no_path;
mod path;
mod path_on_grid;
mod request;
mod resolve;
mod state;
mod stop;
mod stored;
mod target;
mod terms;

use bevy::prelude::*;
pub(crate) use copy_on_write::CopyOnWrite;
pub(crate) use detours::Detours;
pub(crate) use events::{AskingChanged, PathDelivered};
pub use events::{PathFailed, PathFound, TourStopReached};
pub(crate) use goal::{Distances, ResolvedGoal};
pub use goal::{Goal, GoalTarget};
use goal::{Kind, Spot};
pub(crate) use intake::{Asleep, Runs, lift_obstacles, notice_changes};
pub use leg::{LegKind, PathLeg};
pub use no_path::NoPath;
pub use path::Path;
pub(crate) use path::PathId;
pub use request::PathRequest;
pub(crate) use resolve::GoalContext;
pub(crate) use state::{Cause, Drive, Invalidation, NextStand, Order, OrderState, Places, Ticket};
pub(crate) use stop::{stop_now, stop_on_next_tile};
pub(crate) use target::{Claims, Target};
pub(crate) use terms::{Asked, AskedItem};

use crate::schedule::{Stage, Step};

pub(crate) struct OrderPlugin;

impl Plugin for OrderPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Runs>()
            .init_resource::<Claims>()
            .register_type::<PathRequest>()
            .register_type::<Path>()
            .register_type::<NoPath>()
            .add_systems(Stage::Sync, lift_obstacles.in_set(Step::Gather))
            .add_systems(
                Stage::Plan,
                (
                    (intake::mark_asleep, intake::wake_enabled, notice_changes).chain().in_set(Step::Notice),
                    intake::take_requests.in_set(Step::Intake),
                    lift_obstacles.in_set(Step::Gather),
                    target::gather_claims.in_set(Step::CopyIn),
                ),
            );
    }
}
