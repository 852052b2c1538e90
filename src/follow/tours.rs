//! Takes agents on from the stops of their tours within the frame, so that a stop costs them no time.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::elevation::follow_ground;
use super::event_queue::{EventQueue, trigger_for};
use crate::plan::begin_next_leg;
use crate::schedule::Stage;
use crate::{NavGrid, NavPlane, Path};

/// An agent passes no more stops than this in one frame. A leg of no length counts as half of them,
/// so that a loop which goes nowhere does not use up the budget.
const MOST_STOPS: u32 = 64;

pub(super) fn go_on_from_stops(world: &mut World) {
    let mut passed = BTreeMap::<_, u32>::new();
    loop {
        let mut queue = world.resource_mut::<EventQueue>();
        let mut stops = std::mem::take(&mut queue.stops);
        if !std::mem::take(&mut queue.has_paused) && stops.is_empty() {
            break;
        }
        stops.sort_unstable();
        trigger_for(world, &stops);
        stops.retain(|&id| {
            let goes_nowhere = world.get::<Path>(id.entity).is_some_and(|path| path.start() == path.end());
            let passed = passed.entry(id).or_default();
            *passed += if goes_nowhere { MOST_STOPS / 2 } else { 1 };
            if *passed <= MOST_STOPS {
                begin_next_leg(world, id.entity);
            }
            *passed <= MOST_STOPS
        });
        world.resource_mut::<EventQueue>().resumed = stops;
        world.run_schedule(Stage::Resume);
    }
    if !passed.is_empty()
        && world.resource::<NavGrid>().plane() == NavPlane::XZ
        && let Err(error) = world.run_system_cached(follow_ground)
    {
        error!("agents could not be put on the ground: {error}");
    }
}
