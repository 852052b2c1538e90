use std::collections::BTreeSet;

use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

/// The agents that may need a new plan.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct ReplanCandidates(BTreeSet<Entity>);

pub(crate) fn consider_replan(world: &mut DeferredWorld, entity: Entity) {
    if let Some(mut replan_candidates) = world.get_resource_mut::<ReplanCandidates>() {
        replan_candidates.insert(entity);
    }
}
