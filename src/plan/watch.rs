//! Plans again, unasked, for agents that have a reason: a cut path, a tour, a chase, a wait.

use std::collections::BTreeSet;

use bevy::ecs::query::QueryData;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::planner::{Cause, Planner};
use super::{Itinerary, NoPath, Path, PathRequest, TourStopReached};
use crate::follow::Stride;
use crate::locator::Locator;
use crate::{FollowPath, Mover, NavGrid, NavPos};

/// A tracked target may drift by this share of its distance, up to so many tiles, before a new plan.
const DRIFT_SHARE: f64 = 0.25;
const MOST_DRIFT: f64 = 4.0;

/// The agents that may need a new plan.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct Watched(BTreeSet<Entity>);

pub(crate) fn watch_entity(world: &mut DeferredWorld, entity: Entity) {
    if let Some(mut watched) = world.get_resource_mut::<Watched>() {
        watched.insert(entity);
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Agent {
    entity: Entity,
    itinerary: &'static mut Itinerary,
    stride: Option<&'static mut Stride>,
    path: Option<Ref<'static, Path>>,
    failure: Option<&'static NoPath>,
    has_request: Has<PathRequest>,
    follows: Has<FollowPath>,
}

impl AgentItem<'_, '_> {
    fn note_new_mover(&mut self) {
        self.itinerary.planned_for = None;
        // A path that came with the mover is priced like any other that the game inserts.
        if self.path.as_ref().is_some_and(|path| !path.is_added() || self.itinerary.cursor.is_some())
            && !self.itinerary.is_finished
        {
            (self.itinerary.needs_replan, self.itinerary.is_doubted) = (true, true);
        }
        self.stride.iter_mut().for_each(|stride| stride.interrupt());
    }

    fn is_at_end(&self, path: &Path, tile: impl Fn(Entity) -> Option<NavPos>) -> bool {
        if self.follows { self.itinerary.has_finished(path) } else { tile(self.entity) == Some(path.end()) }
    }

    fn cause(&self, grid: &NavGrid, locator: &Locator) -> Option<Cause> {
        let tile = |entity| locator.tile(grid, entity);
        let has_map_changed = self.itinerary.planned_for != Some(grid.map.revision());
        let Some(path) = &self.path else {
            let has_moved = |target| tile(target) != self.itinerary.target_tile;
            let failure = self.failure.filter(|failure| failure.is_waiting())?;
            return (has_map_changed || failure.order.tracked().is_some_and(has_moved))
                .then_some(Cause::Retry);
        };
        let range = |a: NavPos, b: NavPos| {
            let level = grid.map.level(a.level.core()).filter(|_| a.level == b.level);
            level.map_or(f64::INFINITY, |level| level.range(a.core(), b.core()))
        };
        let has_drifted = |target| match (tile(target), self.itinerary.target_tile) {
            (Some(now), Some(then)) if now == then => false,
            (Some(now), Some(then)) if !self.is_at_end(path, tile) => tile(self.entity)
                .is_none_or(|own| range(now, then) >= (range(own, now) * DRIFT_SHARE).min(MOST_DRIFT)),
            _ => true,
        };
        if path.order.has_next() && self.is_at_end(path, tile) {
            Some(Cause::NextLeg(path.id))
        } else if self.itinerary.needs_replan && !self.itinerary.is_finished
            || path.order.tracked().is_some_and(has_drifted)
        {
            Some(Cause::Replan(path.id))
        } else {
            let waits = path.is_partial() && (path.order.or_wait || path.order.tracking);
            (waits && has_map_changed).then_some(Cause::Complete(path.id))
        }
    }
}

pub(super) fn watch(
    mut commands: Commands,
    grid: Res<NavGrid>,
    (mut watched, mut planner): (ResMut<Watched>, ResMut<Planner>),
    (failed, changed_movers): (
        Query<Entity, Changed<NoPath>>,
        Query<Entity, (Changed<Mover>, With<Itinerary>)>,
    ),
    mut agents: Query<Agent>,
    locator: Locator,
) {
    watched.extend(&failed);
    for entity in &changed_movers {
        if let Ok(mut agent) = agents.get_mut(entity) {
            agent.note_new_mover();
            watched.extend((agent.path.is_some() || agent.failure.is_some()).then_some(entity));
        }
    }
    let has_map = grid.status() != Err(tilenav::PathError::NoMap);
    watched.retain(|&entity| {
        let Ok(mut agent) = agents.get_mut(entity) else { return false };
        if std::mem::take(&mut agent.itinerary.has_lost_mover) {
            agent.note_new_mover();
        }
        let is_free = has_map && !agent.has_request && agent.itinerary.ticket.is_none();
        let order =
            agent.path.as_ref().map(|path| &path.order).or(agent.failure.map(|failure| &failure.order));
        if let Some((cause, order)) = is_free.then(|| agent.cause(&grid, &locator)).flatten().zip(order) {
            if matches!(cause, Cause::NextLeg(_)) {
                commands.trigger(TourStopReached { entity, index: order.leg as usize });
            }
            planner.enqueue(entity, &mut agent.itinerary, cause, order.urgent);
        }
        match &agent.path {
            Some(path) => {
                agent.itinerary.needs_replan && !agent.itinerary.is_finished
                    || path.order.is_standing(path.is_partial())
            }
            None => agent.failure.is_some_and(NoPath::is_waiting),
        }
    });
}
