//! The entity events that tell what has become of an order.

use bevy::prelude::*;
use tilenav::PathError;

/// The agent has a new [`Path`](crate::Path), for a request or after an edit.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathFound {
    /// The agent.
    pub entity: Entity,
}

/// The agent has a [`NoPath`](crate::NoPath). An agent that waits gets this once, not for each new try.
#[derive(EntityEvent, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathFailed {
    /// The agent.
    pub entity: Entity,
    /// The cause.
    pub error: PathError,
}

/// The agent has reached a goal of its [tour](crate::PathRequest::through), and goes on to the next.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TourStopReached {
    /// The agent.
    pub entity: Entity,
    /// The goal's place in the tour.
    pub index: usize,
}

/// Comes just before [`PathFound`], so that the game's observers find all in order.
#[derive(EntityEvent)]
pub(crate) struct PathDelivered {
    pub entity: Entity,
}

/// The agent has gained or lost a request or a failure.
#[derive(EntityEvent)]
pub(crate) struct AskingChanged {
    pub entity: Entity,
}
