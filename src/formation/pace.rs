//! Keeps the members of a group in step, and tells how the group is getting on.

use bevy::prelude::*;
use tilenav::formation::{Standing, pace_shares};

use super::Group;
use super::group::{Assignment, Post};
use super::members::{MemberItem, Members};
use crate::follow::{Company, Follower, FollowerItem, Frame, FrameParams, Leader, Progress, QueuedEvent};
use crate::order::OrderState;
use crate::{Formation, MotionState, NavGrid, NavPos, NavVelocity};

/// What the members of a group are doing.
#[derive(Default)]
struct Tally {
    /// The speed of the slowest.
    pace: Option<f32>,
    on_duty: usize,
    under_way: usize,
    stuck: usize,
    velocity: Vec2,
    company: Company,
    /// Those who are on their lanes.
    in_step: Vec<Entity>,
    standings: Vec<Standing>,
}

/// A disc that is in a throng has to get out of it, and not wait there for the rest.
fn is_hindered(&NavVelocity { wanted, steered }: &NavVelocity) -> bool {
    steered.distance(wanted) > 0.3 * wanted.length() && steered.length() <= 1.05 * wanted.length()
}

impl Tally {
    fn count(&mut self, post: &Post, mut member: MemberItem) {
        let (is_waiting, path) = (!post.is_sent, member.asked.path);
        if !(is_waiting || member.asked.is_for_group()) {
            return;
        }
        let is_walking = path.is_some_and(|path| !member.order.has_finished(path));
        let (speed, is_stuck) = (member.follow.speed(), member.motion.state() == MotionState::Stuck);
        let is_free = speed > 0.0 && !member.follow.is_paused();
        self.on_duty += 1;
        // One that has arrived may still lose its floor.
        let is_falling = member.motion.state() == MotionState::Walking;
        self.under_way +=
            usize::from(is_waiting || is_walking || is_falling || member.asked.request.is_some());
        self.stuck += usize::from(is_stuck);
        self.velocity += member.motion.velocity;
        if speed > 0.0 {
            self.pace = Some(self.pace.map_or(speed, |pace| pace.min(speed)));
        }
        match &post.lane {
            Some((id, lane))
                if is_walking && !is_stuck && is_free && path.is_some_and(|path| path.id() == *id) =>
            {
                let is_measured = member.motion.progress.next.is_some_and(|next| next.0 == *id);
                let mut standing = lane.standing(if is_measured {
                    member.motion.remaining_distance()
                } else {
                    lane.length()
                });
                standing.claims_tiles = member.avoids_others && member.disc.is_none();
                standing.is_narrow |= member.disc.is_some_and(|disc| is_hindered(disc.1));
                self.in_step.push(post.member.entity);
                self.standings.push(standing);
            }
            _ => member.limit_pace(None),
        }
    }
}

impl Assignment {
    /// What the way in which a member has ended means for its group.
    fn outcome(&self, grid: &NavGrid, member: &MemberItem) -> Company {
        let is_outside = |tile: NavPos| {
            let (map, mover) = (&grid.map, &member.order.mover().0);
            let is_blocked = |tile| map.cost(mover, tile).is_none();
            // One that has been built upon steps out, if it has not left already.
            let tile =
                if is_blocked(tile.core()) { member.tile(grid).unwrap_or(tile.core()) } else { tile.core() };
            let way_out = || is_blocked(tile).then(|| map.way_out(mover, tile)).flatten();
            self.wide_goal
                .as_ref()
                .is_some_and(|goal| !map.satisfies(mover, goal, way_out().map_or(tile, |way| way.end())))
        };
        match member.asked.path {
            _ if !member.asked.is_for_group() => Company::Whole,
            Some(path) if !path.is_partial() => {
                if path.rested_on.is_some_and(is_outside) {
                    Company::CrowdedOut
                } else {
                    Company::Whole
                }
            }
            _ => Company::Short,
        }
    }
}

pub(super) fn keep_pace(
    mut frame: FrameParams,
    mut leaders: Query<(Follower, &mut Group), (With<Leader>, With<Formation>)>,
    mut members: Members,
) {
    let mut frame = frame.frame();
    for (mut leader, mut group) in &mut leaders {
        leader.lead(None);
        if leader.order.state() == OrderState::Stopping {
            leader.stop(&mut frame);
        }
        if leader.order.is_walking() {
            group.keep_pace(&mut frame, &mut leader, &mut members);
        } else {
            leader.set_velocity(Vec2::ZERO);
            leader.publish(&mut frame);
        }
    }
}

impl Group {
    fn keep_pace(&mut self, frame: &mut Frame, leader: &mut FollowerItem, members: &mut Members) {
        let Some(path) = leader.path().filter(|path| self.path == Some(path.id())) else { return };
        // It has been called on again, so a save must not say that it has arrived.
        if path.rested_on.is_some() {
            frame.events.push(*leader.id, QueuedEvent::Rested(path.id(), None));
        }
        let Some(assignment) = &self.assignment else { return leader.set_blocked(frame, true) };
        let (mut tally, march, group) = (Tally::default(), &assignment.march, leader.id.entity);
        let is_own = |post: &&Post| members.get(post.member.entity).is_ok_and(|it| it.belongs_to(group));
        let posts: Vec<_> = assignment.posts.iter().filter(is_own).collect();
        for post in &posts {
            if let Ok(member) = members.get_mut(post.member.entity) {
                if tally.under_way == 0 {
                    tally.company = tally.company.max(assignment.outcome(frame.grid, &member));
                }
                tally.count(post, member);
            }
        }
        let own = leader.follow.is_some().then(|| leader.speed().unwrap_or(0.0));
        let pace = tally.pace.into_iter().chain(own).fold(f32::MAX, f32::min);
        let (progress, shares) = pace_shares(&tally.standings);
        for (&member, share) in tally.in_step.iter().zip(shares) {
            if let Ok(mut member) = members.get_mut(member) {
                member.limit_pace(Some(share * pace));
            }
        }
        if pace == 0.0 {
            for post in posts {
                if let Ok(mut member) = members.get_mut(post.member.entity)
                    && member.asked.is_for_group()
                {
                    member.limit_pace(Some(0.0));
                }
            }
        }
        let progress = if tally.standings.is_empty() { march.length() } else { progress.max(0.0) };
        // The march may be that of an earlier path to the same goal.
        let reached = if assignment.path == path.id() { march.reached(progress) } else { path.core.start() };
        let next = Some((path.id(), path.core.after(reached).unwrap_or(reached)));
        self.left = march.length() - progress;
        leader.order.reach(reached);
        leader.lead(Some(pace));
        leader.motion.progress = Progress { next, beyond: self.left.into(), speed: pace, ..default() };
        leader.set_velocity(tally.velocity / tally.on_duty.max(1) as f32);
        leader.set_held_up(frame, tally.stuck > 0 && tally.stuck == tally.under_way);
        leader.set_blocked(frame, leader.order.needs_path());
        if tally.on_duty == 0 && self.done.is_empty() {
            leader.stand_idle();
        } else if tally.under_way == 0 && !leader.order.needs_path() {
            leader.set_velocity(Vec2::ZERO);
            leader.arrive_with(frame, path.core.end(), tally.company);
            self.done.clear();
        }
    }
}
