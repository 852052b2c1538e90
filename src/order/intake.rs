//! Tells each order what the game has done to its agent.
//!
//! Change ticks only say where to look. What has changed is found by comparing values, so that writing an equal one, as a
//! rollback does, changes nothing.

use bevy::ecs::entity_disabling::{DefaultQueryFilters, Disabled};
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::{Asked, AskingChanged, Order};
use crate::grid::Fit;
use crate::sources::{Applied, Locator};
use crate::{Mover, NavGrid, NoPath, Path, PathRequest};

/// How often requests have been taken in.
#[derive(Resource, Clone, Copy, Default)]
pub(crate) struct Runs(pub u64);

fn next_run(world: &DeferredWorld) -> u64 {
    world.get_resource::<Runs>().map_or(1, |runs| runs.0 + 1)
}

pub(super) fn on_request(mut world: DeferredWorld, context: HookContext) {
    let run = next_run(&world);
    if let Some(mut order) = world.get_mut::<Order>(context.entity) {
        order.note_request(run);
    }
}

pub(super) fn on_asking(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world.commands().trigger(AskingChanged { entity });
}

pub(super) fn on_path(mut world: DeferredWorld, context: HookContext) {
    let run = next_run(&world);
    if let Ok((mut order, path)) =
        world.entity_mut(context.entity).get_components_mut::<(&mut Order, &mut Path)>()
    {
        adopt(&mut order, path, run);
    }
}

pub(super) fn on_path_removed(mut world: DeferredWorld, context: HookContext) {
    if let Ok((mut order, mut path)) =
        world.entity_mut(context.entity).get_components_mut::<(&mut Order, &mut Path)>()
    {
        order.drop_path();
        // The game may have taken it off to put it back later.
        path.renew();
    }
}

fn adopt(order: &mut Mut<Order>, mut path: Mut<Path>, run: u64) {
    if !order.is_on(&path) {
        // A copy of a path that has been walked is walked again.
        if !path.is_loaded {
            path.bypass_change_detection().forget_rest();
        }
        order.adopt(&path, run);
    }
}

/// Notices paths that were overwritten in place, and movers that have changed.
pub(crate) fn notice_changes(
    runs: Res<Runs>,
    mut agents: Query<
        (&mut Order, Option<&mut Path>, &Fit, Option<&Mover>),
        (Or<(Changed<Path>, Changed<Mover>, Changed<Fit>)>, Allow<Disabled>),
    >,
) {
    agents.iter_mut().for_each(|(mut order, path, fit, mover)| {
        if let Some(path) = path {
            adopt(&mut order, path, runs.0 + 1);
        }
        order.set_mover(&Fit::mover(Some(fit), mover));
    });
}

pub(super) fn take_requests(
    mut commands: Commands,
    mut runs: ResMut<Runs>,
    mut agents: Query<(Entity, &mut Order, Ref<PathRequest>, Option<&Path>, Has<NoPath>)>,
) {
    runs.0 += 1;
    for (entity, mut order, request, path, has_failed) in &mut agents {
        if request.is_changed() || !order.is_answering() {
            order.take_request(&request, path, runs.0);
        }
        if has_failed {
            commands.entity(entity).try_remove::<NoPath>();
        }
    }
}

/// Marks an agent that has been seen disabled, and so may have missed edits and its turn in the queue.
#[derive(Component, Clone)]
pub(crate) struct Asleep;

/// Finds agents that have Bevy's disabling component, or one of the game's own.
pub(super) struct Sleepers(QueryState<Entity, (With<Order>, Without<Asleep>)>);

impl FromWorld for Sleepers {
    fn from_world(world: &mut World) -> Self {
        let ids: Vec<_> = world.resource::<DefaultQueryFilters>().disabling_ids().collect();
        Self(QueryBuilder::new(world).or(|any| ids.iter().for_each(|&id| _ = any.with_id(id))).build())
    }
}

pub(super) fn mark_asleep(world: &mut World, mut sleepers: Local<Sleepers>) {
    let agents: Vec<_> = sleepers.0.iter(world).collect();
    world.insert_batch(agents.into_iter().map(|agent| (agent, Asleep)));
}

pub(super) fn wake_enabled(
    mut commands: Commands,
    mut enabled: Query<(Entity, &mut Order, Option<&mut PathRequest>), With<Asleep>>,
) {
    for (agent, mut order, mut request) in &mut enabled {
        commands.entity(agent).try_remove::<Asleep>();
        request.iter_mut().for_each(DetectChangesMut::set_changed);
        order.wake();
    }
}

/// An agent with an order must not block itself.
pub(crate) fn lift_obstacles(
    grid: Res<NavGrid>,
    locator: Locator,
    mut agents: Query<(Entity, &mut Applied, &mut Order, Asked)>,
) {
    for (entity, mut applied, mut order, asked) in &mut agents {
        if let Some(path) = asked.path {
            order.bypass_change_detection().note_end(path, || locator.tile(&grid, entity));
        }
        applied.bypass_change_detection().is_lifted = asked.is_busy(&order);
    }
}
