//! Takes in requests, and tells a repeated order from a new one.

use bevy::prelude::*;

use super::meeting::Pursuers;
use super::planner::{Cause, Planner};
use crate::components::{LastRequest, RequestState, Stride};
use crate::grid::Locator;
use crate::schedule::in_fixed_order;
use crate::{NavGrid, NoPath, Path, PathRequest};

type Asker = (
    Entity,
    Ref<'static, PathRequest>,
    &'static mut RequestState,
    Option<&'static Path>,
    Option<&'static NoPath>,
    Option<&'static mut Stride>,
);

pub(super) fn take_requests(
    mut commands: Commands,
    (mut planner, mut pursuers): (ResMut<Planner>, ResMut<Pursuers>),
    (grid, locator): (Res<NavGrid>, Locator),
    mut askers: Query<Asker>,
) {
    planner.run += 1;
    let mut to_queue = Vec::new();
    for (entity, request, mut request_state, path, failure, stride) in &mut askers {
        let goes_on = if request.is_changed() {
            if let Some(path) = path.filter(|path| path.is_loaded && request_state.last_request.is_none()) {
                request_state.recall_request(&request, path, planner.run);
            }
            let is_walked = |path: &Path| {
                let has_ended = match stride {
                    Some(_) => request_state.has_finished(path),
                    None => locator.tile(&grid, entity).is_none_or(|tile| tile == path.end()),
                };
                request_state.planned_path == Some(path.id)
                    && !path.is_stopping
                    && (path.order.has_next() || !has_ended)
            };
            // One that waits because it has spent its limit gets a new one with a new order.
            let waits = |failure: &NoPath| failure.is_waiting() && failure.order.max_total_cost.is_none();
            let is_under_way = path.is_some_and(is_walked) || failure.is_some_and(waits);
            let goes_on = request_state.note_request(&request, is_under_way, planner.run);
            // The game has stopped the agent, or put it on a path of its own.
            let is_own = path.map_or(failure.is_some(), |path| request_state.planned_path == Some(path.id));
            request_state
                .last_request
                .iter_mut()
                .filter(|_| !is_own && !goes_on)
                .for_each(|last_request| last_request.progress = None);
            if failure.is_some() {
                commands.entity(entity).try_remove::<NoPath>();
            }
            pursuers.note(entity, &request.0);
            goes_on
        } else {
            true
        };
        let has_settled = |last_request: &LastRequest| last_request.has_settled(planner.run);
        if !goes_on
            || request_state.queue_entry.is_none()
            || request_state.last_request.as_deref().is_some_and(has_settled)
        {
            to_queue.push(entity);
        }
    }
    for entity in in_fixed_order(to_queue) {
        let Ok((_, request, mut request_state, _, _, stride)) = askers.get_mut(entity) else { continue };
        planner.enqueue(entity, &mut request_state, Cause::Request, &request.0);
        stride.into_iter().filter(|_| request_state.is_held()).for_each(|mut stride| stride.interrupt());
    }
}
