//! The queue of searches, and the handing out of their answers.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use tilenav::PathError;

use super::agents::PlannerAgents;
use super::deliver::deliver;
use super::pool::Pool;
use super::sharing::Sharing;
use crate::id::{NavId, sorted};
use crate::order::{Asked, AskedItem, Order, Places, ResolvedGoal, Ticket};
use crate::schedule::flush;
use crate::schedule::{Workload, units};
use crate::{NavSettings, PathRequest};

/// A place in the queue. It counts only while the agent's order holds its ticket.
#[derive(Clone, Copy, Debug, MapEntities)]
pub(super) struct QueueEntry {
    #[entities]
    pub entity: Entity,
    pub ticket: Ticket,
    /// Whether a search for it has already failed from a place that the agent had left.
    pub is_second_try: bool,
}

#[derive(Resource, Clone, Default, MapEntities)]
pub(crate) struct Planner {
    #[entities]
    urgent: Pool,
    #[entities]
    ordinary: Pool,
    #[entities]
    sharing: Sharing,
    last_ticket: Ticket,
}

impl Planner {
    pub(super) fn enqueue(
        &mut self,
        entity: Entity,
        order: &mut Order,
        asked: &AskedItem,
    ) -> Option<QueueEntry> {
        let is_urgent = asked.terms().is_some_and(|terms| terms.urgent);
        self.last_ticket.0 += 1;
        let ticket = order.take_ticket(self.last_ticket, is_urgent)?;
        let entry = QueueEntry { entity, ticket, is_second_try: false };
        if ticket == self.last_ticket {
            (if is_urgent { &mut self.urgent } else { &mut self.ordinary }).enqueue(entry);
        }
        Some(entry)
    }
}

/// What a search is for.
#[derive(Clone, MapEntities)]
pub(super) struct SearchContext {
    #[entities]
    pub entry: QueueEntry,
    #[entities]
    pub terms: PathRequest,
    pub resolved: Option<ResolvedGoal>,
    #[entities]
    pub places: Places,
    /// Whether a tracked entity has moved or gone since the search began.
    pub has_target_moved: bool,
}

pub(super) struct Answer {
    pub context: SearchContext,
    pub result: Result<tilenav::Path, PathError>,
}

pub(super) fn enqueue(
    mut planner: ResMut<Planner>,
    mut agents: Query<(&NavId, &mut Order, Asked), Changed<Order>>,
) {
    for id in sorted(agents.iter().filter(|agent| agent.1.wants_ticket()).map(|agent| agent.0)) {
        if let Ok((_, mut order, asked)) = agents.get_mut(id.entity) {
            planner.enqueue(id.entity, &mut order, &asked);
        }
    }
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
        let mut released = Vec::new();
        let on_sharing =
            sharing.work(&agents.grid.map, if ordinary.len() == 0 { left } else { left / 2 }, &mut released);
        ordinary.put_back(&mut agents, &released);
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
        with_fields: spent + workload.on_fields,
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
                flush(world);
            }
        });
    }
}
