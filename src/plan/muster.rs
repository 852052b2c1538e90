//! Finds where each group stands and how it moves, from its members, so that it can be planned for like any agent.

mod spread;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use spread::Spread;
use tilenav::Feature;
use tilenav::formation::Marcher;

use super::planner::Planner;
use crate::components::{Duty, FittedMover, Group, NextStand, ReplanCandidates, RequestState, is_on_duty};
use crate::grid::Locator;
use crate::schedule::in_fixed_order;
use crate::{
    FollowPath, Formation, FormationMembers, Mover, NavGrid, NavLevel, NavPlane, NavPos, NoPath, Path,
    PathRequest, Steering,
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Leader {
    entity: Entity,
    formation: Ref<'static, Formation>,
    group: &'static mut Group,
    request_state: &'static mut RequestState,
    members: Option<&'static FormationMembers>,
    mover: Option<&'static Mover>,
    request: Option<Ref<'static, PathRequest>>,
    path: Option<&'static Path>,
    parent: Option<&'static ChildOf>,
    has_children: Has<Children>,
}

#[derive(QueryData)]
pub(super) struct Member {
    steering: Option<&'static Steering>,
    duty: Option<&'static Duty>,
    request: Option<&'static PathRequest>,
    path: Option<&'static Path>,
    failure: Option<&'static NoPath>,
}

type Members<'w, 's> = Query<'w, 's, Member, (With<FollowPath>, Without<Formation>)>;

/// What is to be written on a group. Its centre is in the space of its parent.
struct Summary {
    mover: Mover,
    level: NavLevel,
    /// In its parent's space.
    centre: Option<Vec3>,
}

pub(super) fn muster(
    (grid, planner): (Res<NavGrid>, Res<Planner>),
    mut replan_candidates: ResMut<ReplanCandidates>,
    mut leaders: Query<Leader>,
    members: Members,
    mut places: ParamSet<(Locator, Query<(&mut FittedMover, &mut Transform, &mut NavLevel)>)>,
) {
    for mut leader in &mut leaders {
        if let Some(fault) = leader.formation.fault().filter(|_| leader.formation.is_changed()) {
            error!("the `Formation` of {} is illegal: {fault}", leader.entity);
        }
        leader.call_roll(&members, &mut replan_candidates, planner.run + 1);
        let summary = leader.sum_up(&grid, &members, &places.p0());
        let mut writable = places.p1();
        let Ok((mut fitted, mut transform, mut level)) = writable.get_mut(leader.entity) else { continue };
        fitted.set_if_neq(FittedMover(summary.as_ref().map(|summary| summary.mover.clone())));
        if let Some(summary) = summary {
            level.set_if_neq(summary.level);
            if let Some(centre) =
                summary.centre.filter(|&centre| centre.is_finite() && centre != transform.translation)
            {
                transform.translation = centre;
            }
        }
    }
}

impl MemberItem<'_, '_> {
    /// One that has just joined has no duty yet. Nor has one that was loaded, whose own order stands.
    fn is_in_ranks(&self, group: Entity) -> bool {
        let has_served = self.duty.is_some_and(|duty| duty.0 == group);
        is_on_duty(self.request, self.path, self.failure)
            || !has_served && !self.path.is_some_and(|path| path.is_loaded)
    }
}

impl LeaderItem<'_, '_> {
    fn call_roll(&mut self, members: &Members, replan_candidates: &mut ReplanCandidates, run: u64) {
        let group = &mut *self.group;
        let is_new_path = self.path.is_some_and(|path| {
            group.path_id != Some(path.id)
                && !path.is_loaded
                && self.request_state.planned_path != Some(path.id)
        });
        let is_repeat = |request| self.request_state.is_steady_repeat(request, run);
        group.is_ordered |= self.request.as_ref().is_some_and(|request| !is_repeat(request)) || is_new_path;
        group.was_asked |= self.request.is_some();
        let (takes_all, unsent) =
            (group.is_ordered || self.path.is_none(), group.unsent().collect::<EntityHashSet>());
        let is_in_ranks = |member: &Entity| {
            members
                .get(*member)
                .is_ok_and(|it| takes_all || unsent.contains(member) || it.is_in_ranks(self.entity))
        };
        let ranks =
            in_fixed_order(self.members.into_iter().flat_map(RelationshipTarget::iter).filter(is_in_ranks));
        let before = std::mem::replace(&mut group.ranks, ranks);
        let stayed = before.iter().filter(|&&member| group.has_in_ranks(member)).count();
        // Those who have arrived do not shuffle up for each one that falls, and leave no gap on the way.
        let is_finished = self.path.is_some_and(|path| self.request_state.has_finished(path));
        let has_gap =
            !is_finished && before.iter().any(|it| !group.has_in_ranks(*it) && !group.done.contains(it));
        let is_reformed =
            self.formation.is_changed() && group.formation.replace(*self.formation) != Some(*self.formation);
        let has_changed = is_reformed || has_gap || stayed < group.ranks.len();
        group.has_changed |= has_changed;
        if has_changed
            && self.path.is_some_and(|path| group.path_id == Some(path.id))
            && !group.ranks.is_empty()
        {
            (self.request_state.is_finished, self.request_state.needs_replan) = (false, true);
            replan_candidates.insert(self.entity);
        }
    }

    fn sum_up(&mut self, grid: &NavGrid, members: &Members, locator: &Locator) -> Option<Summary> {
        (self.request_state.next_stand, self.group.marchers) = (None, Vec::new());
        let (ranks, spread) = (&self.group.ranks, Spread::of(&self.group.ranks, grid, locator)?);
        let marcher = |(&member, stance): (&Entity, &Vec2)| {
            let mut marcher = Marcher::new(stance.to_array());
            marcher.mover = locator.mover(member).0.clone();
            marcher.radius = members.get(member).ok().and_then(|it| it.steering).map(Steering::legal_radius);
            marcher
        };
        let marchers: Vec<Marcher> = ranks.iter().zip(&spread.stances).map(marcher).collect();
        let biggest = &marchers.iter().rev().max_by_key(|marcher| marcher.mover.size)?.mover;
        let mover = self
            .mover
            .map_or_else(|| Mover(biggest.clone()), |own| own.clone().size(own.0.size.max(biggest.size)));
        // The group is planned for as a member that cannot march, so that its request is refused.
        if let Some(unfit) =
            marchers.iter().find(|marcher| marcher.mover.check_with(Feature::Formation).is_err())
        {
            return Some(Summary { mover: Mover(unfit.mover.clone()), level: spread.level, centre: None });
        }
        let start = spread.start(grid, &mover)?;
        let tile = NavPos::of(start.pos);
        self.request_state.next_stand =
            Some(NextStand { tile, from: tile, leash: f32::INFINITY, is_binding: true });
        // To move a group that carries its members as children would move them.
        let carries = self.has_children && ranks.iter().any(|&member| locator.is_below(member, self.entity));
        (self.group.marchers, self.group.offset) = (marchers, start.offset);
        let (space, mut centre) =
            (self.parent.map(|parent| locator.affine(parent.parent())), locator.translation(self.entity)?);
        let (plane, own) = (grid.plane(), space.map_or(grid.plane(), |space| grid.plane().within(space)));
        let local =
            space.map(|space| own.project(space.inverse().transform_point3(plane.lift(spread.middle, 0.0))));
        own.put(&mut centre, local.unwrap_or(spread.middle));
        if plane == NavPlane::XZ {
            let ranks = &self.group.ranks;
            let heights = ranks.iter().filter_map(|&member| locator.position(member)).map(|place| place.y);
            let middle = plane.lift(spread.middle, heights.sum::<f32>() / ranks.len() as f32);
            centre = space.map_or(middle, |space| space.inverse().transform_point3(middle));
        }
        Some(Summary { mover, level: spread.level, centre: (!carries).then_some(centre) })
    }
}
