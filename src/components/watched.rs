use std::collections::BTreeSet;

use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

/// The agents that may need a new plan.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct Watched(BTreeSet<Entity>);

pub(crate) fn watch_entity(world: &mut DeferredWorld, entity: Entity) {
    if let Some(mut watched) = world.get_resource_mut::<Watched>() {
        watched.insert(entity);
    }
}
