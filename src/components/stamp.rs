use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::Mark;

use crate::NavLink;

/// What an entity has put into the grid.
#[derive(Component, Default)]
#[component(on_remove = lift)]
pub(crate) struct Stamp {
    /// Its obstacle and its extra cost.
    pub marks: [Option<Mark>; 2],
    pub link: Option<NavLink>,
    pub grid_identity: u64,
    pub has_complained: bool,
    /// The path at whose end the game has once put the entity.
    pub finished_path: Option<u64>,
}

/// The stamps of entities that are gone.
#[derive(Resource, Default)]
pub(crate) struct Lifted(pub Vec<Stamp>);

fn lift(mut world: DeferredWorld, context: HookContext) {
    let stamp = world.get_mut::<Stamp>(context.entity).map(|mut stamp| std::mem::take(&mut *stamp));
    if let Some(mut lifted) = world.get_resource_mut::<Lifted>() {
        lifted.0.extend(stamp);
    }
}
