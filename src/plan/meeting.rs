//! Lets agents that are after each other meet. If both kept heading for where the other was, they
//! would change places for ever, so one of them waits for the last few steps.

use std::collections::BTreeSet;

use bevy::prelude::*;

use super::planner::Planner;
use crate::components::{ReplanCandidates, RequestOptions, RequestState, Stride};
use crate::{FollowPath, MotionState, NavMotion, Path};

/// The most agents in a ring, each after the next.
const LONGEST_RING: usize = 8;
/// One waits when its path has no more tiles left than this, or than it walks in two frames.
const LAST_TILES: f32 = 3.0;

/// The agents that may be after another one.
#[derive(Resource, Default)]
pub(super) struct Pursuers(BTreeSet<Entity>);

impl Pursuers {
    pub fn note(&mut self, entity: Entity, order: &RequestOptions) {
        if order.goal.pursues() {
            self.0.insert(entity);
        }
    }
}

type Pursuer =
    (&'static Path, &'static mut RequestState, &'static NavMotion, &'static FollowPath, &'static mut Stride);

pub(super) fn let_pursuers_meet(
    (time, planner): (Res<Time>, Res<Planner>),
    (mut pursuers, mut replan_candidates): (ResMut<Pursuers>, ResMut<ReplanCandidates>),
    mut agents: Query<Pursuer>,
) {
    pursuers.0.retain(|&entity| {
        let quarry = |entity: &Entity| {
            let (path, request_state, ..) = agents.get(*entity).ok()?;
            let repeated = request_state
                .last_request
                .as_ref()
                .filter(|last_request| last_request.is_being_repeated(planner.run));
            let order = repeated
                .map(|last_request| &last_request.order)
                .or(path.order.tracking.then_some(&path.order))?;
            order.goal.quarry(path.goal_index())
        };
        let first = quarry(&entity);
        let mut ring = std::iter::successors(first, quarry).take(LONGEST_RING);
        let is_lowest_of_ring = first != Some(entity) && ring.find(|&other| other <= entity) == Some(entity);
        let is_walking = |other| agents.get(other).is_ok_and(|other| other.2.state() == MotionState::Walking);
        let is_sought = is_lowest_of_ring && first.is_some_and(is_walking);
        let Ok((_, mut request_state, motion, follow, mut stride)) = agents.get_mut(entity) else {
            return false;
        };
        let is_near = motion
            .distance_left()
            .is_some_and(|left| left <= LAST_TILES.max(2.0 * follow.speed() * time.delta_secs()));
        let waits = is_sought && (is_near || request_state.waits_for_meeting);
        if request_state.waits_for_meeting != waits {
            request_state.waits_for_meeting = waits;
            request_state.needs_replan |= !waits && !request_state.is_finished;
            replan_candidates.insert(entity);
            stride.interrupt();
        }
        first.is_some()
    });
}
