//! Plans the next leg of a tour in the frame in which a follower reaches a stop.

use bevy::prelude::*;
use tilenav::Budget;

use super::deliver::deliver;
use super::desk::Desk;
use super::planner::{Answer, Cause, Planner, Ticket};
use super::pool::HANDLING;
use crate::components::Itinerary;
use crate::schedule::Workload;
use crate::{NavGrid, Path, PathRequest, TourStopReached};

/// Reports the stop that an agent has reached, and plans on with what this frame's searches left of
/// their budget. Tells whether it has its next path; if not, that search waits in the queue.
pub(crate) fn begin_next_leg(world: &mut World, entity: Entity) -> bool {
    let Some((path_id, index)) = stop_of(world, entity).filter(|_| !has_reported(world, entity)) else {
        return false;
    };
    if let Some(mut itinerary) = world.get_mut::<Itinerary>(entity) {
        (itinerary.has_reported_stop, itinerary.ticket) = (true, None);
    }
    world.trigger(TourStopReached { entity, index });
    world.flush();
    if stop_of(world, entity) != Some((path_id, index)) {
        return false;
    }
    let ticket = world.resource_scope(|world, mut planner: Mut<Planner>| {
        let mut agent = world.entity_mut(entity);
        let cause = if agent.contains::<PathRequest>() { Cause::Request } else { Cause::Replan(path_id) };
        let (mut itinerary, path) = agent.get_components_mut::<(&mut Itinerary, &Path)>().ok()?;
        Some(planner.enqueue(entity, &mut itinerary, cause, &path.order))
    });
    let answer =
        ticket.and_then(|ticket| world.run_system_cached_with(search_at_once, ticket).ok().flatten());
    if let Some(answer) = answer {
        deliver(world, answer, world.resource::<NavGrid>().map.revision());
        world.flush();
    }
    world.get::<Path>(entity).is_some_and(|path| path.id != path_id)
}

/// The path and the number of the stop at which an agent stands, unless it has a new order.
fn stop_of(world: &World, entity: Entity) -> Option<(u64, usize)> {
    let agent = world.get_entity(entity).ok()?;
    let (itinerary, path) = agent.get::<Itinerary>().zip(agent.get::<Path>())?;
    let is_same_order = agent.get_ref::<PathRequest>().is_none_or(|request| itinerary.is_repeat(&request));
    (is_same_order && itinerary.has_finished(path) && path.order.has_next() && !itinerary.stops_on_next_tile)
        .then_some((path.id, path.order.leg as usize))
}

fn has_reported(world: &World, entity: Entity) -> bool {
    world.get::<Itinerary>(entity).is_some_and(|itinerary| itinerary.has_reported_stop)
}

fn search_at_once(In(ticket): In<Ticket>, mut desk: Desk, mut workload: ResMut<Workload>) -> Option<Answer> {
    if workload.unspent == 0 || desk.grid.status().is_err() {
        return None;
    }
    let (mut budget, mut answers) = (Budget::new(workload.unspent), Vec::new());
    let answer = match desk.prepare(ticket, &mut answers) {
        Some(mut job) => job
            .search
            .run(&desk.grid.map, &mut budget)
            .map(|result| Answer { question: job.question, result }),
        None => answers.pop(),
    };
    budget.spend(HANDLING);
    (workload.spent, workload.unspent) = (workload.spent + budget.spent(), budget.left());
    answer
}
