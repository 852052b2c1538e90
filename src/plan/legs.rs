//! Plans the next leg of a tour in the frame in which a follower reaches a stop.

use bevy::prelude::*;
use tilenav::Budget;

use super::agents::PlannerAgents;
use super::deliver::deliver;
use super::planner::{Answer, Cause, Planner, QueueEntry};
use super::pool::HANDLING;
use crate::components::RequestState;
use crate::schedule::Workload;
use crate::{NavGrid, Path, PathRequest, TourStopReached};

/// Reports the stop that an agent has reached, and plans on with what this frame's searches left of
/// their budget. Tells whether it has its next path; if not, that search waits in the queue.
pub(crate) fn begin_next_leg(world: &mut World, entity: Entity) -> bool {
    let Some((path_id, index)) = stop_of(world, entity).filter(|_| !has_reported(world, entity)) else {
        return false;
    };
    if let Some(mut request_state) = world.get_mut::<RequestState>(entity) {
        (request_state.has_reported_stop, request_state.queue_entry) = (true, None);
    }
    world.trigger(TourStopReached { entity, index });
    world.flush();
    if stop_of(world, entity) != Some((path_id, index)) {
        return false;
    }
    let queue_entry = world.resource_scope(|world, mut planner: Mut<Planner>| {
        let mut agent = world.entity_mut(entity);
        let cause = if agent.contains::<PathRequest>() { Cause::Request } else { Cause::Replan(path_id) };
        let (mut request_state, path) = agent.get_components_mut::<(&mut RequestState, &Path)>().ok()?;
        Some(planner.enqueue(entity, &mut request_state, cause, &path.order))
    });
    let answer = queue_entry
        .and_then(|queue_entry| world.run_system_cached_with(search_at_once, queue_entry).ok().flatten());
    if let Some(answer) = answer {
        deliver(world, answer, world.resource::<NavGrid>().map.revision());
        world.flush();
    }
    world.get::<Path>(entity).is_some_and(|path| path.id != path_id)
}

/// The path and the number of the stop at which an agent stands, unless it has a new order.
fn stop_of(world: &World, entity: Entity) -> Option<(u64, usize)> {
    let agent = world.get_entity(entity).ok()?;
    let (request_state, path) = agent.get::<RequestState>().zip(agent.get::<Path>())?;
    let is_same_order =
        agent.get_ref::<PathRequest>().is_none_or(|request| request_state.is_repeat(&request));
    (is_same_order
        && request_state.has_finished(path)
        && path.order.has_next()
        && !request_state.stops_on_next_tile)
        .then_some((path.id, path.order.leg as usize))
}

fn has_reported(world: &World, entity: Entity) -> bool {
    world.get::<RequestState>(entity).is_some_and(|request_state| request_state.has_reported_stop)
}

fn search_at_once(
    In(queue_entry): In<QueueEntry>,
    mut agents: PlannerAgents,
    mut workload: ResMut<Workload>,
) -> Option<Answer> {
    if workload.unspent == 0 || agents.grid.status().is_err() {
        return None;
    }
    let (mut budget, mut answers) = (Budget::new(workload.unspent), Vec::new());
    let answer = match agents.prepare(queue_entry, &mut answers) {
        Some(mut job) => job
            .search
            .run(&agents.grid.map, &mut budget)
            .map(|result| Answer { context: job.context, result }),
        None => answers.pop(),
    };
    budget.spend(HANDLING);
    (workload.spent, workload.unspent) = (workload.spent + budget.spent(), budget.left());
    answer
}
