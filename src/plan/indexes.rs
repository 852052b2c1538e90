//! Keeps indexes for the movers that are in use.

use std::borrow::Cow;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use tilenav::Budget;

use crate::grid::{Fit, Notices};
use crate::id::NavId;
use crate::schedule::{Workload, units};
use crate::{FlowField, Mover, NavGrid, NavSettings};

/// Kinds of mover past this number are not even counted.
const MOST_COUNTED: usize = 256;

/// It counts again whenever the result could differ, so counting once more, as after a rollback, changes nothing.
pub(super) fn follow_movers(
    mut grid: ResMut<NavGrid>,
    mut notices: ResMut<Notices>,
    mut known_grid: Local<u64>,
    movers: Query<(&NavId, AnyOf<(&Fit, &Mover)>), Allow<Disabled>>,
    fields: Query<(&NavId, &FlowField), Allow<Disabled>>,
    changed: Query<(), (Or<(Changed<Mover>, Changed<Fit>, Changed<FlowField>)>, Allow<Disabled>)>,
) {
    // Indexes change no answer, so the game is not told that the grid has changed.
    let grid = grid.bypass_change_detection();
    grid.age_movers();
    let is_new_grid = std::mem::replace(&mut *known_grid, grid.identity) != grid.identity;
    if !std::mem::take(&mut notices.has_lost_mover) && !is_new_grid && changed.is_empty() {
        return;
    }
    let movers = movers.iter().map(|(&id, (fit, own))| (id, Fit::mover(fit, own)));
    let mut counts: Vec<(Cow<Mover>, usize, NavId)> = Vec::new();
    for (id, mover) in movers.chain(fields.iter().map(|(&id, field)| (id, Cow::Borrowed(&field.mover)))) {
        match counts.iter_mut().find(|entry| entry.0 == mover) {
            Some((_, count, first)) => {
                *count += 1;
                *first = id.min(*first);
            }
            None => counts.extend((counts.len() < MOST_COUNTED).then_some((mover, 1, id))),
        }
    }
    counts.sort_by_key(|&(_, count, first)| (std::cmp::Reverse(count), first));
    grid.set_movers_in_use(counts.iter().map(|entry| &*entry.0));
}

pub(super) fn maintain(mut grid: ResMut<NavGrid>, settings: Res<NavSettings>, workload: Res<Workload>) {
    // However large the planning budget is, indexes take no more than twice their own from it.
    let own = units(settings.index_budget);
    let unused = units(settings.plan_budget).saturating_sub(workload.spent + workload.on_fields).min(2 * own);
    grid.bypass_change_detection().map.maintain(&mut Budget::new(own + unused), workload.spent);
}
