//! What component hooks tell the next sync, where no change tick would.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use crate::id::NavId;

#[derive(Resource, Default)]
pub(crate) struct Notices {
    /// Entities that have lost a component on which their place in the grid depends.
    pub recheck: Vec<Entity>,
    /// Still tiles that have been given a [`NavTile`](crate::NavTile).
    pub repainted: Vec<Entity>,
    /// Whether a mover may have gone out of use.
    pub has_lost_mover: bool,
}

/// Puts a tile of a [still](crate::NavTilemap::still) tilemap into a table of its own, which the sync does not scan.
#[derive(Component)]
pub(crate) struct StillTile;

fn note(world: &mut DeferredWorld, write: impl FnOnce(&mut Notices)) {
    if let Some(mut notices) = world.get_resource_mut::<Notices>() {
        write(&mut notices);
    }
}

pub(crate) fn recheck(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if world.entity(entity).contains::<NavId>() {
        note(&mut world, |notices| notices.recheck.push(entity));
    }
}

pub(super) fn repaint(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if world.entity(entity).contains::<StillTile>() {
        note(&mut world, |notices| notices.repainted.push(entity));
    }
}

pub(crate) fn recount_movers(mut world: DeferredWorld, _: HookContext) {
    note(&mut world, |notices| notices.has_lost_mover = true);
}
