//! Takes in requests, and tells a repeated order from a new one.

use bevy::prelude::*;

use super::meeting::Pursuers;
use super::planner::{Cause, Planner};
use crate::components::{Asked, Itinerary, Stride};
use crate::{NoPath, Path, PathRequest};

type Asker = (
    Entity,
    Ref<'static, PathRequest>,
    &'static mut Itinerary,
    Option<&'static Path>,
    Option<&'static NoPath>,
    Option<&'static mut Stride>,
);

pub(super) fn take_requests(
    mut commands: Commands,
    (mut planner, mut pursuers): (ResMut<Planner>, ResMut<Pursuers>),
    mut askers: Query<Asker>,
) {
    planner.run += 1;
    for (entity, request, mut itinerary, path, failure, stride) in &mut askers {
        let goes_on = if request.is_changed() {
            let is_walked = |path: &Path| {
                itinerary.planned_path == Some(path.id)
                    && !itinerary.stops_on_next_tile
                    && (path.order.is_standing(path.is_partial())
                        || stride.is_some() && !itinerary.has_finished(path))
            };
            let is_under_way = path.is_some_and(is_walked) || failure.is_some_and(NoPath::is_waiting);
            let goes_on = itinerary.note_request(&request, is_under_way, planner.run);
            // The game has stopped the agent, or put it on a path of its own.
            let is_own = path.map_or(failure.is_some(), |path| itinerary.planned_path == Some(path.id));
            itinerary
                .asked
                .iter_mut()
                .filter(|_| !is_own && !goes_on)
                .for_each(|asked| asked.progress = None);
            if failure.is_some() {
                commands.entity(entity).try_remove::<NoPath>();
            }
            pursuers.note(entity, &request.0);
            goes_on
        } else {
            true
        };
        let has_settled = |asked: &Asked| asked.has_settled(planner.run);
        if !goes_on || itinerary.ticket.is_none() || itinerary.asked.as_deref().is_some_and(has_settled) {
            planner.enqueue(entity, &mut itinerary, Cause::Request, &request.0);
            stride.into_iter().filter(|_| itinerary.is_held()).for_each(|mut stride| stride.interrupt());
        }
    }
}
