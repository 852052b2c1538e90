use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::PathError;

use super::{Order, intake};
use crate::fields::{ErrorField, reflect_fields};
use crate::{Goal, NavPos, PathRequest};

/// Why the last request, or planning again after an edit, failed. The next request removes it.
#[derive(Component, Clone, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_add = intake::on_asking, on_remove = intake::on_asking)]
#[require(Order)]
#[type_path = "bevy_tilenav"]
pub struct NoPath {
    pub(crate) error: PathError,
    #[entities]
    pub(crate) order: PathRequest,
}

reflect_fields!(NoPath, WholeNoPath, [PartialEq], [], |it| {
    error: ErrorField = it.error => wrapped,
    goal: Goal = it.order.goal,
    start: Option<NavPos> = it.order.start,
});

impl NoPath {
    /// The cause.
    pub fn error(&self) -> &PathError {
        &self.error
    }

    /// What was asked for, as [`Path::goal`](crate::Path::goal) gives it.
    pub fn goal(&self) -> &Goal {
        &self.order.goal
    }

    /// Whether the agent tries again by itself, because its request [waits](PathRequest::or_wait)
    /// or [tracks](PathRequest::tracking). Remove the component to end that.
    pub fn is_waiting(&self) -> bool {
        use PathError::{
            AllClaimed, EmptyGoal, GoalBlocked, GoalOutOfBounds, MapFailed, OverCostLimit, StartBlocked,
            StartOutOfBounds, Unreachable,
        };
        let may_pass = matches!(
            self.error,
            Unreachable
                | OverCostLimit
                | GoalBlocked
                | StartBlocked
                | GoalOutOfBounds
                | StartOutOfBounds
                | MapFailed(_)
        );
        let may_fill = matches!(self.error, EmptyGoal | AllClaimed) && self.order.names_set();
        (may_pass || may_fill) && (self.order.or_wait || self.order.has_tracked())
    }
}
