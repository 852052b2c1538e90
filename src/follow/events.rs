//! The entity events that tell how an agent gets on.

use bevy::prelude::*;

use crate::{LegKind, NavPos, Terrain};

/// The agent has come to rest at the end of its path.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrived {
    /// The agent.
    pub entity: Entity,
    /// Where it stands. In a crowd that may be a free tile near the goal.
    pub pos: NavPos,
    /// Whether that is outside its goal, because its path [is partial](crate::Path::is_partial) or others had
    /// taken all the room. For a [group](crate::Formation), whether that is so of any member, or one has no path.
    pub is_partial: bool,
}

/// The agent has reached the middle of another tile. None is skipped, however fast it moves.
/// For an agent with [`Steering`](crate::Steering), it is enough that its centre has crossed into the tile.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileEntered {
    /// The agent.
    pub entity: Entity,
    /// The tile.
    pub pos: NavPos,
}

/// The agent [waits at a link](crate::FollowPath::waiting_at_links). Animate it as you like, then
/// call [`FollowPath::finish_link`](crate::FollowPath::finish_link) or
/// [`FollowPath::abort_link`](crate::FollowPath::abort_link).
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkReached {
    /// The agent.
    pub entity: Entity,
    /// The entity with the [`NavLink`](crate::NavLink), unless it is gone.
    pub link: Option<Entity>,
    /// Where the agent stands.
    pub from: NavPos,
    /// Where it will come out.
    pub to: NavPos,
}

/// The agent [waits before](crate::FollowPath::waiting_before) a tile. Change the tile, or call
/// [`FollowPath::pass_gate`](crate::FollowPath::pass_gate) or [`FollowPath::refuse_gate`](crate::FollowPath::refuse_gate).
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GateReached {
    /// The agent.
    pub entity: Entity,
    /// Where it stands.
    pub from: NavPos,
    /// The tile that it waits before.
    pub gate: NavPos,
    /// The terrain that it waits for there.
    pub terrain: Terrain,
    /// The entity with a [`NavObstacle`](crate::NavObstacle) of that terrain on the tile, if there is one.
    pub obstacle: Option<Entity>,
}

/// A platformer [waits at a jump or a fall](crate::FollowPath::waiting_at_jumps). Let your controller make it, then
/// call [`FollowPath::finish_jump`](crate::FollowPath::finish_jump).
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JumpReached {
    /// The agent.
    pub entity: Entity,
    /// Where it is.
    pub from: NavPos,
    /// Where it should land.
    pub to: NavPos,
    /// [`LegKind::Jump`] or [`LegKind::Fall`].
    pub kind: LegKind,
    /// The rows that it has to rise by before it crosses. It is 0 for a fall.
    pub apex: u32,
}

/// The agent has made no progress [for a while](crate::FollowPath::stuck_after), because other agents
/// are in its way or something holds its [physics body](crate::FollowPath::velocity_only). It keeps trying.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stuck {
    /// The agent.
    pub entity: Entity,
}

/// An agent that was [`Stuck`] makes progress again.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unstuck {
    /// The agent.
    pub entity: Entity,
}
