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

type Pursuer = (&'static NavId, &'static Path, &'static mut Order, &'static NavMotion, &'static FollowPath);

/// The entity that an agent keeps heading for, because it tracks it or the game repeats its request.
fn quarry_of(path: &Path, order: &Order) -> Option<Entity> {
    order.repeated_request().or(path.order.tracking.then_some(&path.order))?.goal.quarry(path.goal_index())
}

pub(super) fn let_pursuers_meet(
    time: Res<Time>,
    mut agents: ParamSet<(Query<Pursuer>, Query<Pursuer, Or<(Changed<Order>, Added<FollowPath>)>>)>,
    mut pursuers: Local<BTreeSet<NavId>>,
) {
    pursuers.extend(
        agents.p1().iter().filter(|it| it.2.is_meeting() || quarry_of(it.1, it.2).is_some()).map(|it| *it.0),
    );
    let mut agents = agents.p0();
    pursuers.retain(|&id| {
        let quarry = |id: &NavId| {
            let (_, path, order, ..) = agents.get(id.entity).ok()?;
            agents.get(quarry_of(path, order)?).ok().map(|other| *other.0)
        };
        let first = quarry(&id);
        let mut ring = std::iter::successors(first, quarry).take(LONGEST_RING);
        let is_first_of_ring = first != Some(id) && ring.find(|&other| other <= id) == Some(id);
        // One that has long been on its heels counts as stuck.
        let is_walking = |id: NavId| {
            agents.get(id.entity).is_ok_and(|(_, _, order, motion, _)| match motion.state() {
                MotionState::Stuck => motion.remaining_distance() <= LAST_TILES / 2.0,
                MotionState::Walking | MotionState::AtLink => true,
                MotionState::Paused => false,
                _ => motion.progress.is_whole_path && order.is_walking() && motion.remaining_distance() > 0.0,
            })
        };
        let is_sought = is_first_of_ring && first.is_some_and(is_walking);
        let Ok((&known, path, mut order, motion, follow)) = agents.get_mut(id.entity) else { return false };
        let is_near = motion
            .distance_left()
            .is_some_and(|left| left <= LAST_TILES.max(2.0 * follow.speed() * time.delta_secs()));
        let waits = is_sought && (is_near || order.is_meeting());
        if known == id && waits != order.is_meeting() {
            order.set_meeting(waits);
        }
        known == id && quarry_of(path, &order).is_some()
    });
}
