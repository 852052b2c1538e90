use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::Mark;

use crate::NavLink;

/// What an entity has put into the grid.
#[derive(Component, Default)]
#[component(on_remove = lift)]
pub(crate) struct Applied {
    /// Its obstacle and its extra cost.
    pub marks: [Option<Mark>; 2],
    pub link: Option<NavLink>,
    pub grid_identity: u64,
    pub has_complained: bool,
    /// The path at whose end the game has once put the entity.
    pub finished_path: Option<u64>,
}

/// What entities that are gone had put into the grid.
#[derive(Resource, Default)]
pub(crate) struct Unapplied(pub Vec<Applied>);

fn lift(mut world: DeferredWorld, context: HookContext) {
    let applied = world.get_mut::<Applied>(context.entity).map(|mut applied| std::mem::take(&mut *applied));
    if let Some(mut unapplied) = world.get_resource_mut::<Unapplied>() {
        unapplied.0.extend(applied);
    }
}

/// Entities that have lost a component on which their place in the grid depends.
#[derive(Resource, Default)]
pub(crate) struct Recheck(pub Vec<Entity>);

pub(crate) fn recheck(mut world: DeferredWorld, context: HookContext) {
    if world.get::<Applied>(context.entity).is_some()
        && let Some(mut recheck) = world.get_resource_mut::<Recheck>()
    {
        recheck.0.push(context.entity);
    }
}

/// Marks an obstacle or a link that stands for its parent, and so does not count while that is disabled.
#[derive(Component)]
pub(crate) struct PartOfParent;
