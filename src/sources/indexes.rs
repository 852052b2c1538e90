//! Keeps indexes for the movers that are in use.

use bevy::prelude::*;
use tilenav::Budget;

use crate::components::MoversInUse;
use crate::schedule::{Workload, units};
use crate::{FlowField, Mover, NavGrid, NavSettings};

/// So many of the commonest movers get indexes, because each set takes up to 60 bytes a tile.
const MOST_INDEXED: usize = 16;
/// Further kinds of mover are not even counted.
const MOST_COUNTED: usize = 256;

pub(super) fn follow_movers(
    mut grid: ResMut<NavGrid>,
    mut in_use: ResMut<MoversInUse>,
    movers: Query<&Mover>,
    changed: Query<(), Changed<Mover>>,
    fields: Query<&FlowField>,
) {
    if !in_use.is_stale && in_use.grid_identity == grid.identity && changed.is_empty() {
        return;
    }
    *in_use = MoversInUse { is_stale: false, grid_identity: grid.identity };
    let mut counts: Vec<(&Mover, usize)> = Vec::new();
    for mover in movers.iter().chain(fields.iter().map(|field| &field.mover)) {
        match counts.iter().position(|entry| entry.0 == mover) {
            Some(index) => counts[index].1 += 1,
            None => counts.extend((counts.len() < MOST_COUNTED).then_some((mover, 1))),
        }
    }
    counts.sort_by_key(|entry| std::cmp::Reverse(entry.1));
    grid.bypass_change_detection().map.set_movers(counts.iter().take(MOST_INDEXED).map(|entry| &entry.0.0));
}

pub(super) fn maintain(mut grid: ResMut<NavGrid>, settings: Res<NavSettings>, workload: Res<Workload>) {
    // However large the planning budget is, indexes take no more than twice their own from it.
    let own = units(settings.index_budget);
    let unused = units(settings.plan_budget).saturating_sub(workload.spent).min(2 * own);
    // Indexes change no answer, so the game is not told that the grid has changed.
    grid.bypass_change_detection().map.maintain(&mut Budget::new(own + unused), workload.spent);
}
