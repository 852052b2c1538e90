//! Keeps the members of a group in step, and tells how the group is getting on.

use bevy::prelude::*;
use tilenav::formation::{Standing, pace_shares};

use super::{LeaderItem, Members};
use crate::components::{Post, Progress};
use crate::follow::report::Frame;
use crate::{MotionState, NavVelocity};

/// What the members of a group are doing.
#[derive(Default)]
struct Tally {
    /// The speed of the slowest.
    pace: Option<f32>,
    on_duty: usize,
    under_way: usize,
    stuck: usize,
    velocity: Vec2,
    /// Those who are on their lanes.
    in_step: Vec<Entity>,
    standings: Vec<Standing>,
}

/// A disc that is in a throng has to get out of it, and not wait there for the rest.
fn is_hindered(&NavVelocity { wanted, steered }: &NavVelocity) -> bool {
    steered.distance(wanted) > 0.3 * wanted.length() && steered.length() <= 1.05 * wanted.length()
}

impl Tally {
    fn count(&mut self, post: &Post, members: &mut Members) {
        let Ok(mut member) = members.agents.get_mut(post.member) else { return };
        let is_waiting = !post.is_sent;
        if !(is_waiting || member.is_on_duty()) {
            return;
        }
        let is_walking = member.path.is_some_and(|path| !member.request_state.has_finished(path));
        let (speed, is_stuck) = (member.follow.speed(), member.motion.state == MotionState::Stuck);
        self.on_duty += 1;
        self.under_way += usize::from(is_waiting || is_walking || member.request.is_some());
        self.stuck += usize::from(is_stuck);
        self.velocity += member.motion.velocity;
        if speed > 0.0 {
            self.pace = Some(self.pace.map_or(speed, |pace| pace.min(speed)));
        }
        let lane = post.lane.as_ref().filter(|lane| member.path.is_some_and(|path| path.id == lane.0));
        let is_measured = |id| member.motion.progress.next.is_some_and(|next| next.0 == id);
        match lane.filter(|_| is_walking && !is_stuck) {
            Some((id, lane)) => {
                self.in_step.push(post.member);
                let mut standing = lane.standing(if is_measured(*id) {
                    member.motion.remaining_distance()
                } else {
                    lane.length()
                });
                standing.claims_tiles = member.crowd.is_some_and(|crowd| crowd.id.is_some());
                standing.is_narrow |= member.velocity.is_some_and(is_hindered);
                self.standings.push(standing);
            }
            None => member.limit_pace(None),
        }
    }
}

impl LeaderItem<'_, '_> {
    pub(super) fn keep_pace(&mut self, frame: &mut Frame, members: &mut Members) {
        let Some((orders, path)) = self.group.orders.as_ref().zip(self.path.as_deref()) else { return };
        if self.request_state.has_finished(path) || self.group.path_id != Some(path.id) {
            return;
        }
        let mut tally = Tally::default();
        for post in &orders.posts {
            if members.belongs(post.member, self.entity) {
                tally.count(post, members);
            }
        }
        let own = self.follow.map(|follow| follow.usable_speed(self.entity, &mut self.motion).unwrap_or(0.0));
        let pace = tally.pace.into_iter().chain(own).fold(f32::MAX, f32::min);
        let (progress, shares) = pace_shares(&tally.standings);
        for (&member, share) in tally.in_step.iter().zip(shares) {
            members
                .agents
                .get_mut(member)
                .into_iter()
                .for_each(|mut member| member.limit_pace(Some(share * pace)));
        }
        if pace == 0.0 {
            for post in &orders.posts {
                if let Ok(mut member) = members.agents.get_mut(post.member)
                    && member.is_on_duty()
                {
                    member.limit_pace(Some(0.0));
                }
            }
        }
        let progress = if tally.standings.is_empty() { orders.march.length() } else { progress.max(0.0) };
        // The march may be that of an earlier path to the same goal.
        let reached = Some(orders.march.reached(progress))
            .filter(|_| orders.path_id == path.id)
            .unwrap_or(path.core.start());
        self.request_state.cursor = Some(reached);
        let (next, beyond) =
            (path.core.after(reached).unwrap_or(reached), f64::from(orders.march.length() - progress));
        self.motion.progress = Progress { next: Some((path.id, next)), beyond, speed: pace, ..default() };
        self.motion.set_velocity(tally.velocity / tally.on_duty.max(1) as f32);
        self.group.left = beyond as f32;
        let end = path.core.end();
        self.tell_state(frame, &tally, pace, end);
    }

    fn tell_state(&mut self, frame: &mut Frame, tally: &Tally, pace: f32, end: tilenav::Pos) {
        self.report().set_stuck(frame, tally.stuck > 0 && tally.stuck == tally.under_way);
        match self.motion.state {
            _ if tally.on_duty == 0 && self.group.done.is_empty() => self.motion.stop(MotionState::Idle),
            _ if self.request_state.needs_replan => self.motion.state = MotionState::Waiting,
            _ if tally.under_way == 0 => {
                self.motion.set_velocity(Vec2::ZERO);
                self.report().arrive(frame, end);
            }
            MotionState::Stuck => {}
            _ => self.motion.state = if pace == 0.0 { MotionState::Paused } else { MotionState::Walking },
        }
    }
}
