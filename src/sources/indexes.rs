//! Keeps indexes for the movers that are in use.

use bevy::prelude::*;
use tilenav::Budget;

use crate::components::{FittedMover, MoversInUse, RequestState};
use crate::schedule::{Workload, units};
use crate::{FlowField, Mover, NavGrid, NavSettings};

/// Kinds of mover past this number are not even counted.
const MOST_COUNTED: usize = 256;

pub(super) fn follow_movers(
    mut grid: ResMut<NavGrid>,
    mut in_use: ResMut<MoversInUse>,
    movers: Query<(Entity, AnyOf<(&FittedMover, &Mover)>)>,
    changed: Query<(), Or<(Changed<Mover>, Changed<FittedMover>)>>,
    fields: Query<(Entity, &FlowField)>,
    plain_agents: Query<(), (With<RequestState>, Without<Mover>, Without<FittedMover>)>,
) {
    // Indexes change no answer, so the game is not told that the grid has changed.
    let grid = grid.bypass_change_detection();
    grid.age_movers();
    let now = MoversInUse {
        is_stale: false,
        grid_identity: grid.identity,
        has_plain_agents: !plain_agents.is_empty(),
    };
    if !in_use.set_if_neq(now) && changed.is_empty() {
        return;
    }
    // Of kinds that are equally common, the one with the first entity goes first on every platform.
    let plain = now.has_plain_agents.then(|| (Mover::or_default(None), plain_agents.count(), 0));
    let mut counts: Vec<(&Mover, usize, u32)> = plain.into_iter().collect();
    let movers = movers.iter().map(|(entity, (fitted, own))| (entity, FittedMover::or(fitted, own)));
    for (entity, mover) in movers.chain(fields.iter().map(|(entity, field)| (entity, &field.mover))) {
        match counts.iter_mut().find(|entry| entry.0 == mover) {
            Some((_, count, first)) => (*count, *first) = (*count + 1, entity.index_u32().min(*first)),
            None => counts.extend((counts.len() < MOST_COUNTED).then_some((mover, 1, entity.index_u32()))),
        }
    }
    counts.sort_by_key(|entry| (std::cmp::Reverse(entry.1), entry.2));
    grid.set_movers_in_use(counts.into_iter().map(|entry| entry.0));
}

pub(super) fn maintain(mut grid: ResMut<NavGrid>, settings: Res<NavSettings>, workload: Res<Workload>) {
    // However large the planning budget is, indexes take no more than twice their own from it.
    let own = units(settings.index_budget);
    let unused = units(settings.plan_budget).saturating_sub(workload.spent + workload.on_fields).min(2 * own);
    grid.bypass_change_detection().map.maintain(&mut Budget::new(own + unused), workload.spent);
}
