//! Agents that avoid each other. The core's crowd decides; this copies in and out.

mod advance;
mod enlist;
mod errand;
mod show;

pub(super) use advance::{advance, resume};
use bevy::prelude::*;
pub(super) use enlist::{enlist, enlist_again};

use crate::components::{Member, RequestState};
use crate::{AvoidOthers, Formation, NavCrowd, NavGrid, NavPos, Steering};

pub(super) type InCrowd = (With<AvoidOthers>, Without<Steering>, Without<Formation>);

/// A physics body that is this many tiles from its place has been carried off.
fn leash(speed: f32, seconds: f32) -> f32 {
    1.5 + (2.0 * speed * seconds).max(0.0)
}

/// Agents that an edit turns round have to be planned for from where they now go.
pub(super) fn follow_map(
    grid: Res<NavGrid>,
    mut crowd: ResMut<NavCrowd>,
    mut agents: Query<(&Member, &mut RequestState)>,
) {
    if grid.has_levels() && crowd.crowd.follow_map(&grid.map) {
        for (id, mut request_state) in
            agents.iter_mut().filter_map(|(member, request_state)| Some((member.id?, request_state)))
        {
            if let Some((next, tile)) = request_state.next_stand.as_mut().zip(crowd.crowd.destination(id)) {
                next.tile = NavPos::of(tile);
            }
        }
    }
}
