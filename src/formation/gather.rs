//! Finds where each group stands and how it moves, from its members, so that it can be planned for like any agent.

use std::collections::BTreeMap;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::formation::Marcher;

use super::Group;
use super::members::{Call, Members};
use super::spread::Spread;
use super::stragglers::Muster;
use crate::follow::Leader;
use crate::grid::Fit;
use crate::id::NavId;
use crate::order::{Asked, Invalidation, NextStand, Order, Runs};
use crate::sources::Locator;
use crate::{Formation, FormationMembers, Mover, NavGrid, NavLevel, NavPlane, NavPos, Path};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Gathering {
    entity: Entity,
    formation: &'static Formation,
    group: &'static mut Group,
    order: &'static mut Order,
    asked: Asked,
    members: Option<&'static FormationMembers>,
    mover: Option<&'static Mover>,
    parent: Option<&'static ChildOf>,
    has_children: Has<Children>,
}

/// What is to be written on a group.
struct Summary {
    mover: Mover,
    level: NavLevel,
    /// In its parent's space.
    centre: Option<Vec3>,
}

pub(super) fn gather(
    (grid, runs): (Res<NavGrid>, Res<Runs>),
    mut leaders: Query<Gathering, With<Leader>>,
    (members, ids): (Members, Query<&NavId, Allow<Disabled>>),
    mut places: ParamSet<(Locator, Query<(&mut Fit, &mut Transform, &mut NavLevel)>)>,
) {
    for mut leader in &mut leaders {
        let has_changed = leader.notice_formation() | leader.call_roll(&members, &ids, runs.0);
        leader.muster(&grid, &members, &places.p0());
        leader.group.has_changed |= has_changed;
        let is_marching = leader.asked.path.is_some_and(|path| leader.group.path == Some(path.id()));
        if has_changed && is_marching && !leader.group.ranks.is_empty() {
            leader.order.invalidate(Invalidation::Void);
        }
        let summary = leader.sum_up(&grid, &members, &places.p0());
        let mut writable = places.p1();
        let Ok((mut fit, mut transform, mut level)) = writable.get_mut(leader.entity) else { continue };
        fit.set_if_neq(summary.as_ref().map_or(Fit::AsGiven, |summary| Fit::Group(summary.mover.clone())));
        leader.order.set_mover(&Fit::mover(Some(&fit), leader.mover));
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

impl GatheringItem<'_, '_> {
    /// Tells whether the formation is another one.
    fn notice_formation(&mut self) -> bool {
        let is_new =
            self.group.formation.replace(*self.formation).is_none_or(|old| !old.is_same_as(*self.formation));
        if is_new && let Some(fault) = self.formation.fault() {
            error!("the `Formation` of {} is illegal: {fault}", self.entity);
        }
        is_new
    }

    /// Tells whether the members need new slots.
    fn call_roll(&mut self, members: &Members, ids: &Query<&NavId, Allow<Disabled>>, run: u64) -> bool {
        let group = &mut *self.group;
        group.was_asked |= self.asked.request.is_some();
        let is_ordered =
            std::mem::replace(&mut group.ordered_in, self.order.changed_in()) != group.ordered_in;
        let (mut roll, mut was_stopped) = (BTreeMap::new(), false);
        for &id in
            self.members.into_iter().flat_map(RelationshipTarget::iter).flat_map(|member| ids.get(member))
        {
            let old =
                if is_ordered { None } else { group.roll.get(&id).copied() }.unwrap_or(Call::Called(run));
            let call = members.get(id.entity).map_or(old, |member| member.answer(old, self.entity, run));
            was_stopped |= old == Call::Serving && matches!(call, Call::Called(_));
            roll.insert(id, call);
        }
        let is_idle =
            self.asked.request.is_none() && self.asked.path.is_none() && self.asked.failure.is_none();
        let is_in_ranks = |&(id, &call): &(&NavId, &Call)| {
            members.contains(id.entity) && (is_idle || call != Call::Excused)
        };
        let before =
            std::mem::replace(&mut group.ranks, roll.iter().filter(is_in_ranks).map(|(&id, _)| id).collect());
        group.roll = roll;
        if is_ordered || before != group.ranks {
            group.mustered_on = None;
        }
        let stayed = before.iter().filter(|&&member| group.has_in_ranks(member)).count();
        // Those who have arrived do not shuffle up for each one that falls, and leave no gap on the way.
        let is_finished = self.asked.path.is_some_and(|path| self.order.has_finished(path));
        let has_gap = before.iter().any(|it| !group.has_in_ranks(*it) && !group.done.contains(it));
        let awaits_room = self.asked.path.is_some_and(|path| path.is_crowded_out && path.waits_for_room());
        !is_finished && (has_gap || was_stopped)
            || stayed < group.ranks.len()
            || awaits_room && stayed < before.len()
    }

    fn muster(&mut self, grid: &NavGrid, members: &Members, locator: &Locator) {
        let (group, revision) = (&mut *self.group, grid.map.revision());
        let Some(terms) = self.asked.terms().filter(|_| self.asked.is_busy(&self.order)) else {
            let is_answered = self.asked.path.is_some() || self.asked.failure.is_some();
            group.stragglers.retain(|member| is_answered && group.ranks.contains(member));
            group.mustered_on = None;
            return;
        };
        let is_current = group.mustered_on.replace(revision) == Some(revision);
        if is_current && self.asked.request.is_none() {
            return;
        }
        let is_asked_anew = self.asked.request.is_some_and(|request| !self.order.is_repeat(request));
        let end = self.asked.path.filter(|path| !path.is_partial() && !is_asked_anew).map(Path::end);
        group.stragglers = Muster { grid, locator, terms, end, left_out: &group.stragglers }
            .stragglers(&group.ranks, members);
    }

    fn sum_up(&mut self, grid: &NavGrid, members: &Members, locator: &Locator) -> Option<Summary> {
        self.order.set_next_stand(None);
        self.group.marchers.clear();
        let ranks: Vec<NavId> = self.group.main_body().collect();
        let mut marks = ranks.iter().filter_map(|member| members.get(member.entity).ok()?.applied);
        self.order.set_leads_extra_costs(marks.any(|applied| applied.extra_cost.is_some()));
        // Members who cut across another level must not take a point that is ordered again with them.
        let is_same_order = self.asked.request.is_none_or(|request| self.order.is_repeat(request));
        let reached = self.asked.path.filter(|path| {
            is_same_order && self.order.is_walking() && path.end().level == locator.level(self.entity)
        });
        let spread = Spread::of(&ranks, reached.map(|path| path.end().level), grid, locator)?;
        let marcher = |(member, stance): (&NavId, &Vec2)| {
            let mut marcher = Marcher::new(stance.to_array());
            marcher.mover = locator.mover(member.entity).0.clone();
            marcher.radius =
                members.get(member.entity).ok().and_then(|it| it.disc).map(|disc| disc.0.legal_radius());
            marcher
        };
        let marchers: Vec<Marcher> = ranks.iter().zip(&spread.stances).map(marcher).collect();
        let biggest = &marchers.iter().rev().max_by_key(|marcher| marcher.mover.size)?.mover;
        let mover = self
            .mover
            .map_or_else(|| Mover(biggest.clone()), |own| own.clone().size(own.0.size.max(biggest.size)));
        let start = spread.start(grid, &mover)?;
        let tile = NavPos::of(start.pos);
        self.order.set_next_stand(Some(NextStand {
            tile,
            from: tile,
            leash: f32::INFINITY,
            is_binding: true,
        }));
        // To move a group that carries its members as children would move them.
        let carries =
            self.has_children && ranks.iter().any(|member| locator.is_below(member.entity, self.entity));
        self.group.marchers = marchers;
        self.group.offset = start.offset;
        let (space, mut centre) =
            (self.parent.map(|parent| locator.affine(parent.parent())), locator.translation(self.entity)?);
        let (plane, own) = (grid.plane(), space.map_or(grid.plane(), |space| grid.plane().within(space)));
        let local =
            space.map(|space| own.project(space.inverse().transform_point3(plane.lift(spread.middle, 0.0))));
        own.put(&mut centre, local.unwrap_or(spread.middle));
        if plane == NavPlane::XZ {
            let heights =
                ranks.iter().filter_map(|member| locator.position(member.entity)).map(|place| place.y);
            let middle = plane.lift(spread.middle, heights.sum::<f32>() / ranks.len() as f32);
            centre = space.map_or(middle, |space| space.inverse().transform_point3(middle));
        }
        Some(Summary { mover, level: spread.level, centre: (!carries).then_some(centre) })
    }
}
