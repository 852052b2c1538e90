use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::elevation::Stance;
use super::flight::Airborne;
use super::headway::Headway;
use super::locomotion::Seat;
use super::{Crossing, Pose};
use crate::order::{Invalidation, Order, PathId};
use crate::{FollowPath, Mover, NavPos};

/// What is known of an agent in any way of moving. None of it is saved with a scene.
#[derive(Component, Clone, Default)]
#[component(on_remove = change_way, clone_behavior = Ignore)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(crate) struct Body {
    /// The rules by which it moves. Those of its path are among them, so that a detour keeps to them too.
    pub mover: Mover,
    pub(super) seat: Option<Seat>,
    /// The path that its way of moving was last given.
    pub(super) path: Option<PathId>,
    /// Its `FollowPath` as it was last seen.
    pub(super) settings: Option<FollowPath>,
    /// This outlasts the component, which the game may replace at any time.
    pub(super) crossing: Option<Crossing>,
    /// The step onto a gate that the game has allowed.
    pub(super) admission: Option<[NavPos; 2]>,
    pub(super) airborne: Option<Box<Airborne>>,
    /// Only for a body that the game moves.
    pub(super) headway: Option<Box<Headway>>,
    /// Only on the ground of a 3D world.
    pub(super) stance: Option<Stance>,
    /// The most that its group lets it walk, in tiles a second.
    pub(super) pace_limit: Option<f32>,
    /// Whether it has an obstacle of its own in the grid.
    pub is_obstacle: bool,
    /// What is left of the frame after a flight, or at a stop of its tour.
    pub seconds: f32,
    /// Whether it cannot go on along its path.
    pub(super) is_blocked: bool,
    /// Whether it is on its way out of a wall, which may lead through the air.
    pub(super) is_stepping_out: bool,
    /// Whether its way of moving says that others keep it from making progress.
    pub(super) is_held_up: bool,
    /// Whether the game has been told that it is stuck.
    pub(super) is_stuck: bool,
    /// Whether its mover does not work with its way of moving.
    pub(super) is_refused: bool,
    pub(super) has_complained: bool,
}

impl Body {
    /// Takes the agent out of its way of moving.
    pub fn vacate(&self, world: &mut DeferredWorld) {
        self.seat.inspect(|seat| seat.vacate(world));
    }

    pub const fn forget_seat(&mut self) {
        self.seat = None;
    }

    pub const fn is_seated(&self) -> bool {
        self.seat.is_some()
    }
}

/// Marks an entity that has an order and a `NavMotion`, but moves only as others do. No way of moving takes it.
#[derive(Component, Clone, Default)]
#[component(on_add = change_way, on_remove = change_way)]
pub(crate) struct Leader;

/// The hook for adding and removing a component that decides how an agent moves.
pub(crate) fn change_way(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let mut agent = world.entity_mut(entity);
    let Ok((mut body, mut pose, mut order)) =
        agent.get_components_mut::<(&mut Body, &mut Pose, &mut Order)>()
    else {
        return;
    };
    pose.is_interrupted = true;
    pose.is_carried = false;
    order.set_next_stand(None);
    // Only the way that it leaves knew what the agent has spent.
    if order.is_metered() {
        order.invalidate(Invalidation::Cut);
    }
    if let Some(seat) = body.seat.take() {
        seat.vacate(&mut world);
    }
}
