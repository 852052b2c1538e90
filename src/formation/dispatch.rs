//! Turns the path of a group into a path for each member.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::formation::{self, Figure, March};
use tilenav::limits::{MAX_FORMATION_WIDTH, MAX_GROUP};
use tilenav::{Budget, Goal};

use super::bystanders::{Solids, held_tiles};
use super::group::{Assignment, Destination, Post};
use super::members::{Call, Members};
use super::{Duty, Group};
use crate::follow::Leader;
use crate::id::NavId;
use crate::order::{Invalidation, Order, OrderState, Runs};
use crate::schedule::units;
use crate::sources::{Applied, Locator};
use crate::{Formation, MotionState, NavGrid, NavMotion, NavPos, NavSettings, NoPath, Path, PathRequest};

/// The work of planning a march, for each member.
const GATHERING: u64 = 5_000;
/// A member that has arrived is still in its place within so many tiles.
const IN_PLACE: f64 = 1.5;
/// Tiles that a new path to the same goal must save.
const SHORTCUT: f64 = 4.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Sender {
    id: &'static NavId,
    formation: &'static Formation,
    group: &'static mut Group,
    order: &'static mut Order,
    motion: &'static NavMotion,
    path: Option<&'static Path>,
}

#[derive(SystemParam)]
pub(super) struct Surroundings<'w, 's> {
    grid: Res<'w, NavGrid>,
    runs: Res<'w, Runs>,
    members: Members<'w, 's>,
    locator: Locator<'w, 's>,
    solids: Solids<'w, 's>,
    commands: Commands<'w, 's>,
}

pub(super) fn dispatch(
    settings: Res<NavSettings>,
    mut leaders: Query<Sender, With<Leader>>,
    mut world: Surroundings,
) {
    let mut budget = Budget::new(units(settings.plan_budget));
    let mut turns: Vec<_> = leaders.iter().map(|leader| (Reverse(leader.group.waited), *leader.id)).collect();
    turns.sort_unstable();
    for (_, id) in turns {
        let Ok(mut leader) = leaders.get_mut(id.entity) else { continue };
        leader.group.waited = if budget.is_spent() { leader.group.waited + 1 } else { 0 };
        match leader
            .path
            .filter(|path| leader.order.is_on(path) && leader.order.state() != OrderState::Stopping)
        {
            None => {
                leader.group.assignment = None;
                leader.group.path = None;
            }
            Some(path) if world.grid.has_levels() => {
                leader.take_path(path, &mut world, &mut budget);
                leader.send_members(path, &mut world, &mut budget);
            }
            Some(_) => {}
        }
    }
}

impl SenderItem<'_, '_> {
    /// Plans a march for a new path, unless the members are doing what it asks already.
    fn take_path(&mut self, path: &Path, world: &mut Surroundings, budget: &mut Budget) {
        let group = &mut *self.group;
        // If the goal keeps moving, the last members would otherwise never be sent.
        let is_sending = group.assignment.iter().flat_map(|it| &it.posts).any(|post| !post.is_sent);
        let is_gathered = group.marchers.len() + group.stragglers.len() == group.ranks.len();
        if group.path == Some(path.id()) || is_sending || !is_gathered || budget.is_spent() {
            return;
        }
        group.path = Some(path.id());
        if path.is_loaded {
            return self.take_loaded_path(world);
        }
        let grid = &*world.grid;
        let goal = path.resolved(grid, self.order.mover()).map(Cow::into_owned);
        // Several tiles may be closest to a goal that is shut off, and the group keeps to the one that it has chosen.
        let is_as_close = |old: &NavPos| {
            let is_closer = |ends| {
                goal.as_ref().is_none_or(|goal| grid.map.is_closer(&self.order.mover().0, &goal.goal, ends))
            };
            let [old, new] = [old.core(), path.core.end()];
            !path.core.terms().is_cut_short && !is_closer([old, new]) && !is_closer([new, old])
        };
        let chosen =
            group.assignment.as_ref().and_then(|old| old.destination.partial_end).filter(is_as_close);
        let partial_end = path.is_partial().then(|| chosen.unwrap_or(path.end()));
        let destination =
            Destination { goal, end_offset: path.end_offset(), partial_end, facing: path.wanted_facing() };
        // A path that the game has picked, or a much shorter one, is worth new lanes.
        let is_cheaper = group.assignment.as_ref().is_none_or(|old| path.cost() < old.cost);
        let is_shortcut = path.order.shortcuts && !group.was_asked && is_cheaper
            || path.core.length_after(path.core.start()) + SHORTCUT < group.left.into();
        // A group that is there has no march to keep, and new slots for each change of price would keep it shuffling.
        let is_there = path.core.length_after(path.core.start()) <= IN_PLACE;
        let holds = |old: &Assignment| {
            let mut posts = old.posts.iter().filter(|post| group.has_in_ranks(post.member));
            // A member that has to go round may take the group further from its goal than a cost limit reaches.
            let is_on_its_way = path.core.terms().is_cut_short
                && old.destination.partial_end.is_none()
                && old.destination.goal == destination.goal;
            (old.destination == destination || is_on_its_way)
                && posts.all(|post| world.keeps_to(old, post, is_there))
        };
        let is_carried_out = !is_shortcut
            && self.order.has_planned()
            && !group.has_changed
            && group.assignment.as_ref().is_some_and(holds);
        group.was_asked = false;
        group.has_changed = false;
        if !is_carried_out {
            budget.spend(GATHERING * group.ranks.len() as u64);
            let partial_end = partial_end.map(|_| path.end());
            self.set_out(world, path, Destination { partial_end, ..destination });
        }
    }

    /// The lanes were not saved, and the path starts where the group was when it was planned.
    fn take_loaded_path(&mut self, world: &mut Surroundings) {
        for (member, call) in &mut self.group.roll {
            world.commands.entity(member.entity).try_insert(Duty(self.id.entity));
            *call = Call::Serving;
        }
        self.order.invalidate(Invalidation::Moved);
    }

    fn terms(&self, path: &Path, destination: &Destination) -> formation::Order {
        let mut terms = formation::Order::new(self.formation.figure, self.formation.spacing());
        terms.mover = self.order.mover().0.clone();
        terms.heading = self.group.heading;
        terms.facing = destination.facing.map_or([0.0; 2], |way| way.offset().map(|axis| axis as f32));
        let is_at_start = self.order.next_stand().is_some_and(|stand| stand.tile == path.start());
        terms.ends = [if is_at_start { self.group.offset } else { [0.0; 2] }, path.end_offset()];
        terms.spread_over = match destination.goal.as_ref().map(|goal| &goal.goal) {
            _ if path.is_partial() => None,
            Some(&Goal::Tile(corner)) if path.order.goal.is_entity() => {
                Some(Goal::Beside { corner, width: 1, height: 1 })
            }
            Some(Goal::Tile(_)) | None => None,
            Some(goal) => Some(goal.clone()),
        };
        terms
    }

    fn set_out(&mut self, world: &Surroundings, path: &Path, destination: Destination) {
        let (grid, mut terms, group) = (&*world.grid, self.terms(path, &destination), &mut *self.group);
        let body: Vec<NavId> = group.main_body().collect();
        let around = (path.end(), MAX_FORMATION_WIDTH.into());
        let members = body.iter().map(|member| member.entity);
        terms.held = held_tiles((grid, &world.locator, &world.solids), self.id.entity, members, around);
        // A shape that is squeezed through a door is not the one to keep.
        if terms.figure == Figure::AsTheyStand
            && self.motion.state() != MotionState::Arrived
            && let Some(old) = &group.assignment
        {
            let stances: BTreeMap<_, _> = old.posts.iter().map(|post| (post.member, post.stance)).collect();
            for (marcher, member) in group.marchers.iter_mut().zip(&body) {
                marcher.stance = stances.get(member).copied().unwrap_or(marcher.stance);
            }
        }
        if group.ranks.len() > MAX_GROUP {
            let entity = self.id.entity;
            error_once!(
                "{entity} has more than {MAX_GROUP} members, so the others go to its goal on their own"
            );
        }
        group.done.clear();
        let march = Arc::new(March::new(&grid.map, &path.core, &terms, &group.marchers));
        let stances = group.marchers.iter().map(|marcher| marcher.stance).chain(std::iter::repeat([0.0; 2]));
        let posts = body.iter().chain(&group.stragglers).zip(stances);
        let posts = posts
            .map(|(&member, stance)| Post { member, stance, slot: path.end(), is_sent: false, lane: None })
            .collect();
        let wide_goal = terms.spread_over.filter(|_| !path.order.goal.is_entity());
        group.heading = march.heading();
        group.assignment = Some(Assignment {
            march,
            path: path.id(),
            cost: path.cost(),
            revision: grid.map.revision(),
            destination,
            wide_goal,
            posts,
        });
    }

    /// Gives members their lanes, a budget's worth a frame.
    fn send_members(&mut self, path: &Path, world: &mut Surroundings, budget: &mut Budget) {
        let (group, Group { assignment, roll, stragglers, .. }) = (self.id.entity, &mut *self.group);
        let Some(Assignment { march, posts, wide_goal, .. }) = assignment else { return };
        let Surroundings { grid, runs, members, locator, commands, .. } = world;
        for (number, post) in posts.iter_mut().enumerate().filter(|post| !post.1.is_sent) {
            if budget.is_spent() {
                return;
            }
            post.is_sent = true;
            let entity = post.member.entity;
            let (Ok(member), Some(call)) = (members.get(entity), roll.get_mut(&post.member)) else {
                continue;
            };
            if !member.belongs_to(group) || member.answer(*call, group, runs.0) == Call::Excused {
                continue;
            }
            *call = Call::Serving;
            let (tile, end_offset) =
                march.end_of(number).map_or((path.end(), [0.0; 2]), |end| (NavPos::of(end.pos), end.offset));
            post.slot = tile;
            let mover = Applied::mover_of(member.applied, locator.mover(entity), grid);
            let stand = member.order.stand(grid, locator, entity, member.asked.path);
            let (terms, is_straggler) = (&*path.order, stragglers.contains(&post.member));
            let is_held = terms.has_set_out
                && stand.is_some_and(|stand| grid.map.is_move_ending(&mover.0, stand.core()));
            let request = PathRequest {
                end_offset,
                end_facing: path.wanted_facing(),
                for_group: true,
                falls_short: path.is_partial()
                    || wide_goal
                        .as_ref()
                        .is_some_and(|goal| !grid.map.satisfies(&mover.0, goal, tile.core())),
                has_set_out: is_held,
                // A straggler is told why it cannot go, as it would be on its own.
                or_closest: !is_straggler || terms.or_closest,
                leave_walls: !is_straggler || terms.leave_walls,
                or_wait: is_straggler && terms.or_wait,
                any_angle: is_straggler && terms.any_angle,
                ..PathRequest::to(tile)
            };
            let lane = stand
                .filter(|_| !is_held)
                .and_then(|stand| march.lane(&grid.map, number, &mover.0, stand.core(), budget));
            let mut member = commands.entity(entity);
            member.try_remove::<(PathRequest, NoPath)>().try_insert(Duty(group));
            if let Some(lane) = lane {
                let mut path = Path::new(lane.path.clone(), request).picked(true);
                path.lane = Some(lane.offsets.clone());
                post.lane = Some((path.id(), Arc::new(lane)));
                member.try_insert(path);
            } else {
                member.try_insert(request);
            }
        }
    }
}

impl Surroundings<'_, '_> {
    /// Whether a member is doing what it was told, or has done it and is still there.
    fn keeps_to(&self, assignment: &Assignment, post: &Post, is_there: bool) -> bool {
        let (grid, Ok(member)) = (&*self.grid, self.members.get(post.member.entity)) else { return true };
        // One that was cut off tries again when it has a way.
        let tile = self.locator.tile(grid, post.member.entity);
        let is_hopeless = || {
            let mover = Applied::mover_of(member.applied, self.locator.mover(post.member.entity), grid);
            assignment.revision == grid.map.revision()
                || tile.is_none_or(|tile| !grid.is_reachable(&mover, tile, post.slot))
        };
        member.asked.is_for_group()
            && match (member.asked.request, member.asked.path) {
                (Some(_), _) => true,
                (None, None) => is_hopeless(),
                (None, Some(path)) if member.order.has_finished(path) => {
                    let is_in_place =
                        |tile| grid.range(tile, path.rested_on.unwrap_or(path.end())) <= IN_PLACE;
                    tile.is_some_and(is_in_place) && (!path.is_partial() || is_hopeless())
                }
                (None, Some(path)) => {
                    is_there && path.end() == post.slot
                        || post
                            .lane
                            .as_ref()
                            .is_none_or(|lane| lane.0 == path.id() && !member.order.needs_path())
                }
            }
    }
}
