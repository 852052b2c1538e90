//! Takes agents on from the stops of their tours within the frame, so that a stop costs them no time.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::prelude::*;

use super::events::{self, EventQueue};
use super::{crowd, discs, walk};
use crate::plan::begin_next_leg;
use crate::{NavCrowd, Path};

/// An agent passes no more stops than this in one frame. A leg of no length counts as half of them,
/// so that a loop which goes nowhere does not use up the budget.
const MOST_STOPS: u32 = 64;

/// An agent that has reached a stop.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stop {
    pub entity: Entity,
    /// What is left of its frame. A crowd keeps its own time.
    pub seconds: f32,
}

pub(super) fn go_on_from_stops(world: &mut World) {
    let mut passed = EntityHashMap::<u32>::default();
    loop {
        let mut stops = std::mem::take(&mut world.resource_mut::<EventQueue>().stops);
        if stops.is_empty() && !world.resource::<NavCrowd>().is_paused() {
            return;
        }
        events::trigger_for(world, &stops.iter().map(|stop| stop.entity).collect::<EntityHashSet>());
        stops.retain(|stop| {
            let goes_nowhere = world.get::<Path>(stop.entity).is_some_and(|path| path.start() == path.end());
            let passed = passed.entry(stop.entity).or_default();
            *passed += if goes_nowhere { MOST_STOPS / 2 } else { 1 };
            // One whose tour has ended has to show that too.
            *passed <= MOST_STOPS && begin_next_leg(world, stop.entity)
                || world.get::<Path>(stop.entity).is_none()
        });
        let go_on = walk::walk_on.pipe(discs::enlist_again).pipe(crowd::enlist_again).pipe(crowd::resume);
        if let Err(error) = world.run_system_cached_with(go_on, stops) {
            return error!("agents could not go on from the stops of their tours: {error}");
        }
    }
}
