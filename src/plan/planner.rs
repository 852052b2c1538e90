//! The queue of searches, and the handing out of their answers.

use std::collections::VecDeque;

use bevy::prelude::*;
use tilenav::PathError;

use super::agents::PlannerAgents;
use super::deliver::deliver;
use super::pool::Pool;
use super::sharing::Sharing;
use crate::NavSettings;
use crate::components::{PlannedPlaces, RequestOptions, RequestState, ResolvedGoal, SearchState};
use crate::schedule::{Workload, units};

/// A place in the queue. It counts only while the agent's state holds its number.
#[derive(Clone, Copy, Debug)]
pub(super) struct QueueEntry {
    pub entity: Entity,
    pub number: u64,
    pub cause: Cause,
    /// Whether a search for it has already failed from a place that the agent had left.
    pub is_second_try: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    /// The agent has a request.
    Request,
    /// The path with this id is cut, its goal has changed, or it has reached a stop of its tour.
    Replan(u64),
    /// The path with this id may no longer be the cheapest.
    Shortcut(u64),
    /// The path with this id is partial, and one that goes further may exist now.
    Complete(u64),
    /// The agent waits for a route.
    Retry,
}

#[derive(Resource, Default)]
pub(super) struct Planner {
    urgent: Pool,
    ordinary: Pool,
    sharing: Sharing,
    last_number: u64,
    /// How often the planner has run.
    pub run: u64,
}

impl Planner {
    pub fn enqueue(
        &mut self,
        entity: Entity,
        request_state: &mut RequestState,
        cause: Cause,
        order: &RequestOptions,
    ) -> QueueEntry {
        self.last_number += 1;
        let pool = if order.urgent { &mut self.urgent } else { &mut self.ordinary };
        let queue_entry = QueueEntry { entity, number: self.last_number, cause, is_second_try: false };
        pool.enqueue(queue_entry, request_state.queue_entry.replace(queue_entry.number));
        request_state.waits_for_answer = order.max_total_cost.is_some();
        request_state
            .last_request
            .iter_mut()
            .for_each(|last_request| last_request.search = SearchState::Queued);
        queue_entry
    }
}

/// What a search is for.
pub(super) struct SearchContext {
    pub queue_entry: QueueEntry,
    pub order: RequestOptions,
    pub resolved: Option<ResolvedGoal>,
    pub planned_places: PlannedPlaces,
    /// Whether a tracked entity has moved or gone since the search began.
    pub has_target_moved: bool,
}

pub(super) struct Answer {
    pub context: SearchContext,
    pub result: Result<tilenav::Path, PathError>,
}

pub(super) fn plan(
    mut commands: Commands,
    mut planner: ResMut<Planner>,
    mut agents: PlannerAgents,
    settings: Res<NavSettings>,
    mut workload: ResMut<Workload>,
) {
    let (Planner { urgent, ordinary, sharing, .. }, whole) = (&mut *planner, units(settings.plan_budget));
    // Flow fields have had their turn, but cannot take all.
    let budget = whole.saturating_sub(workload.on_fields).max(whole / 2);
    let (mut answers, mut spent) = (Vec::new(), 0);
    urgent.tidy(&mut agents);
    ordinary.tidy(&mut agents);
    if agents.grid.status() != Err(PathError::NoMap) {
        // Ordinary requests keep a quarter, so that urgent ones cannot starve them.
        let share = if ordinary.len() + sharing.parked() == 0 { budget } else { budget / 4 * 3 };
        spent += urgent.run(&mut agents, None, share, &mut answers);
        let left = budget.saturating_sub(spent).max(budget / 4);
        let mut released = VecDeque::new();
        let on_sharing =
            sharing.work(&agents.grid.map, if ordinary.len() == 0 { left } else { left / 2 }, &mut released);
        ordinary.put_back(released.into_iter());
        spent += on_sharing
            + ordinary.run(&mut agents, Some(sharing), left.saturating_sub(on_sharing), &mut answers);
    }
    let expansions = answers
        .iter()
        .filter_map(|answer| answer.result.as_ref().ok())
        .map(|path| u64::from(path.expanded()))
        .sum();
    *workload = Workload {
        spent,
        unspent: budget.saturating_sub(spent),
        on_fields: 0,
        queued: urgent.len() + ordinary.len() + sharing.parked(),
        answers: answers.len(),
        expansions,
    };
    if !answers.is_empty() {
        let revision = agents.grid.map.revision();
        commands.queue(move |world: &mut World| {
            for answer in answers {
                deliver(world, answer, revision);
            }
            // Filed before the map can change again, the new paths need no second look.
            world.run_system_cached(super::path_index::file_paths)
        });
    }
}
