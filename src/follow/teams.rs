//! Who makes room for whom.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::Pose;

/// An idle agent with [`AvoidOthers`](crate::AvoidOthers) or [`Steering`](crate::Steering) does not step aside, so others route round it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(on_add = interrupt, on_remove = interrupt)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct HoldGround;

/// The side that an agent is on. An idle agent makes room for its own side, and holds its ground against others.
///
/// An agent without one is nobody's rival: it makes room for everybody, and everybody makes room for it.
/// To change sides, insert another.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[component(immutable, on_insert = interrupt, on_remove = interrupt)]
#[reflect(Component, Clone, Debug, Default, PartialEq, Hash)]
#[type_path = "bevy_tilenav"]
pub struct NavTeam(pub u32);

fn interrupt(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut pose) = world.get_mut::<Pose>(context.entity) {
        pose.is_interrupted = true;
    }
}
