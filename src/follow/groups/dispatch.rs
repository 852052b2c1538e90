//! Turns the path of a group into a path for each member.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use tilenav::formation::{Figure, March, Order};
use tilenav::limits::MAX_GROUP;
use tilenav::{Budget, Goal};

use super::{LeaderItem, Members};
use crate::components::{Aim, Applied, Duty, FittedMover, Orders, Post, RequestOptions, is_on_duty};
use crate::follow::report::Frame;
use crate::{MotionState, NavGrid, NavPos, NoPath, Path, PathRequest};

/// The work of planning a march, for each member.
const MUSTERING: u64 = 5_000;
/// A member that has arrived is still in its place within so many tiles.
const IN_PLACE: f64 = 1.5;
/// Tiles that a new path to the same goal must save.
const SHORTCUT: f64 = 4.0;

impl LeaderItem<'_, '_> {
    /// Plans a march for a new path, unless the members are doing what it asks already.
    pub(super) fn take_path(&mut self, frame: &mut Frame, members: &mut Members, budget: &mut Budget) {
        let Some(path) = self.path.as_deref().filter(|path| self.group.path_id != Some(path.id)).cloned()
        else {
            return;
        };
        // If the goal keeps moving, the last members would otherwise never be sent.
        let is_sending = self.group.unsent().next().is_some();
        if is_sending || self.group.marchers.len() != self.group.ranks.len() || budget.is_spent() {
            return;
        }
        self.request_state.adopt(&path);
        self.group.path_id = Some(path.id);
        if path.is_loaded {
            // The lanes were not saved, and the path starts where the group was when it was planned.
            for member in self.members.into_iter().flat_map(RelationshipTarget::iter) {
                members.commands.entity(member).try_insert(Duty(self.entity));
            }
            self.request_state.is_finished = path.rested_on.is_some();
            self.motion.state = MotionState::at_end_of(&path);
            return self.report().plan_again(frame);
        }
        let (grid, mover) = (&*frame.grid, FittedMover::or(Some(self.mover), None));
        let goal = path.resolved(grid, mover).map(std::borrow::Cow::into_owned);
        let aim =
            Aim { goal, end_offset: path.end_offset(), partial_end: path.is_partial().then(|| path.end()) };
        // A path that the game has picked, or a much shorter one, is worth new lanes.
        let is_shortcut = path.order.shortcuts && !self.group.was_asked
            || path.core.length_after(path.core.start()) + SHORTCUT < self.group.left.into();
        let is_same_way = !is_shortcut && self.request_state.planned_path == Some(path.id);
        let holds = |orders: &Orders| {
            orders.aim == aim
                && orders
                    .posts
                    .iter()
                    .all(|post| !self.group.has_in_ranks(post.member) || members.keeps_to(grid, orders, post))
        };
        let is_carried_out =
            is_same_way && !self.group.has_changed && self.group.orders.as_ref().is_some_and(holds);
        (self.group.was_asked, self.group.is_ordered, self.group.has_changed) = (false, false, false);
        if is_carried_out {
            return;
        }
        let mut order = Order::new(self.formation.figure, self.formation.spacing());
        (order.mover, order.heading) = (mover.0.clone(), self.group.heading);
        let is_at_start = self.request_state.next_stand.is_some_and(|stand| stand.tile == path.start());
        order.ends = [if is_at_start { self.group.offset } else { [0.0; 2] }, path.end_offset()];
        order.spread_over = match aim.goal.as_ref().filter(|_| !path.is_partial()).map(|goal| &goal.goal) {
            Some(&Goal::Tile(corner)) if path.order.goal.is_entity() => {
                Some(Goal::Beside { corner, width: 1, height: 1 })
            }
            Some(Goal::Tile(_)) | None => None,
            Some(goal) => Some(goal.clone()),
        };
        self.set_out(grid, &path, &order, aim);
        budget.spend(MUSTERING * self.group.ranks.len() as u64);
    }

    fn set_out(&mut self, grid: &NavGrid, path: &Path, order: &Order, aim: Aim) {
        let group = &mut *self.group;
        // A shape that is squeezed through a door is not the one to keep.
        let is_under_way = self.motion.state != MotionState::Arrived;
        if let Some(old) =
            group.orders.as_ref().filter(|_| order.figure == Figure::AsTheyStand && is_under_way)
        {
            let stances: EntityHashMap<_> = old.posts.iter().map(|post| (post.member, post.stance)).collect();
            for (marcher, member) in group.marchers.iter_mut().zip(&group.ranks) {
                marcher.stance = stances.get(member).copied().unwrap_or(marcher.stance);
            }
        }
        if group.ranks.len() > MAX_GROUP {
            error_once!(
                "{} has more than {MAX_GROUP} members, so the others go to its goal on their own",
                self.entity
            );
        }
        group.done.clear();
        let march = March::new(&grid.map, &path.core, order, &group.marchers);
        let posts = group.ranks.iter().zip(&group.marchers);
        let posts = posts
            .map(|(&member, marcher)| Post { member, stance: marcher.stance, is_sent: false, lane: None })
            .collect();
        (group.heading, group.orders) = (
            march.heading(),
            Some(Orders { march, path_id: path.id, revision: grid.map.revision(), aim, posts }),
        );
    }

    /// Gives members their lanes, a budget's worth a frame.
    pub(super) fn send_members(&mut self, grid: &NavGrid, members: &mut Members, budget: &mut Budget) {
        let Some((Orders { march, posts, .. }, path)) = self.group.orders.as_mut().zip(self.path.as_deref())
        else {
            return;
        };
        for (number, post) in posts.iter_mut().enumerate().filter(|post| !post.1.is_sent) {
            if budget.is_spent() {
                return;
            }
            post.is_sent = true;
            let Some(member) =
                members.agents.get(post.member).ok().filter(|_| members.belongs(post.member, self.entity))
            else {
                continue;
            };
            let (tile, end_offset) =
                march.end_of(number).map_or((path.end(), [0.0; 2]), |end| (NavPos::of(end.pos), end.offset));
            let order = RequestOptions {
                end_offset,
                for_group: true,
                or_closest: true,
                leave_walls: true,
                ..RequestOptions::to(tile.into())
            };
            let mover = Applied::mover_of(member.applied, members.locator.mover(post.member), grid);
            let stand = member.request_state.stand(grid, &members.locator, post.member, member.path);
            let lane = stand.and_then(|stand| march.lane(&grid.map, number, &mover.0, stand.core(), budget));
            let mut member = members.commands.entity(post.member);
            member.try_remove::<(PathRequest, NoPath)>().try_insert(Duty(self.entity));
            if let Some(lane) = lane {
                let path = Path {
                    is_picked: true,
                    lane: Some(lane.offsets.clone()),
                    ..Path::new(lane.path.clone(), order)
                };
                post.lane = Some((path.id, lane));
                member.try_insert(path);
            } else {
                member.try_insert(PathRequest(order));
            }
        }
    }
}

impl Members<'_, '_> {
    /// Whether a member is doing what it was told, or has done it and is still there.
    fn keeps_to(&self, grid: &NavGrid, orders: &Orders, post: &Post) -> bool {
        let Some(member) = self.agents.get(post.member).ok().filter(|_| post.is_sent) else { return true };
        // One that was cut off tries again when the map has changed.
        let is_hopeless = orders.revision == grid.map.revision();
        let Some(path) = member.path.filter(|_| member.request.is_none()) else {
            return is_on_duty(member.request, None, member.failure)
                && (member.request.is_some() || is_hopeless);
        };
        let is_in_place = |tile| grid.range(tile, path.rested_on.unwrap_or(path.end())) <= IN_PLACE;
        path.order.for_group
            && if member.request_state.has_finished(path) {
                self.locator.tile(grid, post.member).is_some_and(is_in_place)
                    && (is_hopeless || !path.is_partial())
            } else {
                post.lane.as_ref().is_none_or(|lane| lane.0 == path.id && !member.request_state.needs_replan)
            }
    }
}
