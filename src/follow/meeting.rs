//! Lets agents that are after each other meet. If both kept heading for where the other was, they
//! would change places for ever, so one of them waits for the last few steps.

use std::collections::BTreeSet;

use bevy::prelude::*;

use crate::id::NavId;
use crate::order::Order;
use crate::{FollowPath, MotionState, NavMotion, Path};

/// The most agents in a ring, each after the next.
const LONGEST_RING: usize = 8;
/// One waits when its path has no more tiles left than this, or than it walks in two frames.
const LAST_TILES: f32 = 3.0;
/// In seconds. One that was stuck only because the other kept moving has come up by then.
const WAIT_FOR_STUCK: f32 = 1.5;
/// After so many waits it is another's turn, as they may only be able to meet where that one is.
const WAITS_IN_A_ROW: u32 = 4;

type Pursuer = (&'static NavId, &'static Path, &'static mut Order, &'static NavMotion, &'static FollowPath);

/// The entity that an agent keeps heading for, because it tracks it or the game repeats its request.
fn quarry_of(path: &Path, order: &Order) -> Option<Entity> {
    order.repeated_request().or(path.order.tracking.then_some(&path.order))?.goal.quarry(path.goal_index())
}

/// The others of the ring that an agent is in, from its quarry on; `None` if it is in none.
fn ring_of(agents: &Query<Pursuer>, id: NavId) -> Option<Vec<NavId>> {
    let quarry = |id: &NavId| {
        let (_, path, order, ..) = agents.get(id.entity).ok()?;
        agents.get(quarry_of(path, order)?).ok().map(|other| *other.0)
    };
    let chain = std::iter::successors(quarry(&id), quarry).take(LONGEST_RING);
    let others = chain.clone().position(|other| other == id).filter(|&others| others > 0)?;
    Some(chain.take(others).collect())
}

pub(super) fn let_pursuers_meet(
    time: Res<Time>,
    mut agents: ParamSet<(Query<Pursuer>, Query<Pursuer, Or<(Changed<Order>, Added<FollowPath>)>>)>,
    mut in_rings: Local<BTreeSet<NavId>>,
) {
    let mut changed = Vec::new();
    agents.p1().iter().for_each(|(&id, path, order, ..)| {
        in_rings.extend(order.is_meeting().then_some(id));
        changed.extend(quarry_of(path, order).map(|_| id));
    });
    let mut agents = agents.p0();
    for id in changed {
        in_rings.extend(ring_of(&agents, id).into_iter().flat_map(|others| others.into_iter().chain([id])));
    }
    in_rings.retain(|&id| {
        let ring = ring_of(&agents, id);
        let turn = |id: NavId| (agents.get(id.entity).map_or(0, |it| it.2.waits() / WAITS_IN_A_ROW), id);
        let is_first = |others: &&Vec<NavId>| others.iter().all(|&other| turn(other) > turn(id));
        let first = ring.as_ref().filter(is_first).map(|others| others[0]);
        // One that has long been on its heels counts as stuck.
        let is_walking = |id: NavId| {
            agents.get(id.entity).is_ok_and(|(_, _, order, motion, _)| match motion.state() {
                MotionState::Stuck => motion.remaining_distance() <= LAST_TILES / 2.0,
                MotionState::Walking | MotionState::AtLink => true,
                MotionState::Paused => false,
                _ => motion.progress.is_whole_path && order.is_walking() && motion.remaining_distance() > 0.0,
            })
        };
        let is_sought = first.is_some_and(is_walking);
        let is_stuck = |id: NavId| agents.get(id.entity).is_ok_and(|it| it.3.state() == MotionState::Stuck);
        let is_for_stuck = first.is_some_and(is_stuck);
        let Ok((&known, _, mut order, motion, follow)) = agents.get_mut(id.entity) else { return false };
        let waited = order.bypass_change_detection().note_wait(is_for_stuck.then(|| time.delta_secs()));
        let is_near = motion
            .distance_left()
            .is_some_and(|left| left <= LAST_TILES.max(2.0 * follow.speed() * time.delta_secs()));
        let waits = is_sought && waited < WAIT_FOR_STUCK && (is_near || order.is_meeting());
        if known == id && waits != order.is_meeting() {
            order.set_meeting(waits);
        }
        known == id && ring.is_some()
    });
}
