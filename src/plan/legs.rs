//! Plans the next leg of a tour in the frame in which a follower reaches a stop.

use bevy::prelude::*;
use tilenav::Budget;

use super::agents::PlannerAgents;
use super::deliver::deliver;
use super::planner::{Answer, Planner, QueueEntry};
use super::pool::HANDLING;
use crate::order::{Asked, Order, OrderState};
use crate::schedule::Workload;
use crate::schedule::flush;
use crate::{NavGrid, Path, TourStopReached};

/// Reports the stop that an agent has reached, and plans on with what this frame's searches left of
/// their budget. If that is not enough, the search waits in the queue.
pub(crate) fn begin_next_leg(world: &mut World, entity: Entity) {
    let Ok(mut agent) = world.get_entity_mut(entity) else { return };
    let Ok((mut order, asked)) = agent.get_components_mut::<(&mut Order, Asked)>() else { return };
    let (Some(index), OrderState::AtStop) = (asked.stop_to_report(&order), order.state()) else { return };
    order.depart();
    report_stop(world, entity, index);
    flush(world);
    let revision = world.resource::<NavGrid>().map.revision();
    let entry = world.resource_scope(|world, mut planner: Mut<Planner>| {
        let mut agent = world.get_entity_mut(entity).ok()?;
        let (mut order, asked) = agent.get_components_mut::<(&mut Order, Asked)>().ok()?;
        // An observer may have given it another order.
        if order.state() != OrderState::Departing
            || asked.request.is_some_and(|request| !order.is_repeat(request))
        {
            return None;
        }
        order.decide(&asked, revision, true);
        planner.enqueue(entity, &mut order, &asked)
    });
    if let Some(answer) = entry.and_then(|entry| world.run_system_cached_with(search_at_once, entry).ok()?) {
        deliver(world, answer, revision);
        flush(world);
    }
}

fn search_at_once(
    In(entry): In<QueueEntry>,
    mut agents: PlannerAgents,
    mut workload: ResMut<Workload>,
) -> Option<Answer> {
    if workload.unspent == 0 || agents.grid.status().is_err() {
        return None;
    }
    let (mut budget, mut answers) = (Budget::new(workload.unspent), Vec::new());
    if let Some(mut job) = agents.prepare(entry, &mut answers) {
        match job
            .search
            .run(&agents.grid.map, &mut budget)
            .and_then(|result| agents.conclude(job.context, result))
        {
            Some(answer) => answers.push(answer),
            None => agents.put_back(entry),
        }
    }
    budget.spend(HANDLING);
    workload.spent += budget.spent();
    workload.unspent = budget.left();
    answers.pop()
}

pub(super) fn report_stop(world: &mut World, entity: Entity, index: usize) {
    if let Some(mut path) = world.get_mut::<Path>(entity) {
        // That makes it no new path.
        path.bypass_change_detection().has_departed = true;
    }
    world.trigger(TourStopReached { entity, index });
}
