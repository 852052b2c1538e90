//! The order in which entities are dealt with.

use bevy::ecs::entity::MapEntities;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

/// An entity, numbered by when the game gave it its first component of ours.
///
/// An `Entity`'s bits depend on whatever else the game has spawned, and Bevy lists a query's entities in an order that
/// differs between platforms. So wherever order decides anything, sort by this.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[component(on_add = number, clone_behavior = Ignore)]
pub(crate) struct NavId {
    serial: u64,
    #[entities]
    pub entity: Entity,
}

impl NavId {
    pub const fn serial(self) -> u64 {
        self.serial
    }
}

impl Default for NavId {
    fn default() -> Self {
        Self { serial: 0, entity: Entity::PLACEHOLDER }
    }
}

impl MapEntities for NavId {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.entity.map_entities(mapper);
    }
}

/// Only the order of the numbers matters, so a rollback leaves this alone.
#[derive(Resource, Default)]
pub(crate) struct LastSerial(u64);

fn number(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let serial = world.get_resource_mut::<LastSerial>().map_or(0, |mut last| {
        last.0 += 1;
        last.0
    });
    if let Some(mut id) = world.get_mut::<NavId>(entity) {
        *id = NavId { serial, entity };
    }
}

pub(crate) fn sorted<'a>(ids: impl IntoIterator<Item = &'a NavId>) -> Vec<NavId> {
    let mut ids: Vec<NavId> = ids.into_iter().copied().collect();
    ids.sort_unstable();
    ids
}
