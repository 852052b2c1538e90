//! What a group knows of its members, and what it does to them beside sending them.

use bevy::ecs::entity::MapEntities;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::Pos;

use super::{Duty, Group};
use crate::follow::{Body, EventQueue, Leader, Pose};
use crate::id::NavId;
use crate::order::stop_on_next_tile;
use crate::order::{Asked, Order, OrderState};
use crate::sources::Applied;
use crate::{
    AvoidOthers, FollowPath, Formation, InFormation, NavGrid, NavMotion, NavVelocity, Path, Steering,
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Member {
    pub id: &'static NavId,
    pub follow: &'static FollowPath,
    pub motion: &'static NavMotion,
    pub order: &'static Order,
    pub asked: Asked,
    pub membership: Option<&'static InFormation>,
    pub duty: Option<&'static Duty>,
    pub applied: Option<&'static Applied>,
    pub disc: Option<(&'static Steering, &'static NavVelocity)>,
    pub avoids_others: Has<AvoidOthers>,
    body: &'static mut Body,
    pose: &'static mut Pose,
}

pub(super) type Members<'w, 's> = Query<'w, 's, Member, Without<Leader>>;

/// Where a member stands with its group.
#[derive(Clone, Copy, PartialEq, Eq, MapEntities)]
pub(super) enum Call {
    /// It is to fall in, unless it has been given an order of its own for this run of the planner or a later one.
    Called(u64),
    Serving,
    /// It has an order of its own, or has been stopped.
    Excused,
}

impl MemberReadOnlyItem<'_, '_> {
    pub fn belongs_to(&self, group: Entity) -> bool {
        self.membership.is_some_and(|membership| membership.0 == group)
    }

    /// Where it stands now, given where it stood.
    pub fn answer(&self, call: Call, group: Entity, run: u64) -> Call {
        let (is_for_group, has_served) =
            (self.asked.is_for_group(), self.duty.is_some_and(|duty| duty.0 == group));
        match call {
            _ if is_for_group && has_served => Call::Serving,
            Call::Called(since)
                if !is_for_group && self.asked.terms().is_some() && self.order.asked_in() >= since =>
            {
                Call::Excused
            }
            Call::Serving if has_served => Call::Excused,
            // The group has stopped it.
            Call::Serving => Call::Called(run),
            Call::Called(_) | Call::Excused => call,
        }
    }
}

impl MemberItem<'_, '_> {
    pub fn tile(&self, grid: &NavGrid) -> Option<Pos> {
        self.pose.shown_tile(grid, &self.body.mover)
    }

    pub fn limit_pace(&mut self, limit: Option<f32>) {
        self.body.limit_pace(&mut self.pose, limit.filter(|&limit| limit < self.follow.speed()));
    }
}

/// Stops those whose group has no order for them any more, and lets those who have their own go at their own pace.
pub(super) fn release(
    mut commands: Commands,
    mut members: Members,
    served: Query<(Entity, AnyOf<(&Duty, &InFormation)>, Asked)>,
    groups: Query<(&Order, Asked), With<Formation>>,
) {
    for (entity, (duty, membership), asked) in &served {
        // One that has been loaded is on a duty that nobody has given it yet.
        let loaded = if asked.is_for_group() { membership.map(|membership| membership.0) } else { None };
        let Some(group) = duty.map(|duty| duty.0).or(loaded) else { continue };
        let has_order = groups.get(group).is_ok_and(|(order, asked)| {
            asked.request.is_some() || asked.path.is_some() && order.state() != OrderState::Stopping
        });
        let is_dismissed = !has_order || membership.is_none_or(|membership| membership.0 != group);
        if let Ok(mut member) = members.get_mut(entity)
            && (is_dismissed || !asked.is_for_group())
        {
            member.limit_pace(None);
        }
        if is_dismissed {
            commands.entity(entity).queue_silenced(|mut member: EntityWorldMut| {
                if member.get_components::<Asked>().is_ok_and(|asked| asked.is_for_group()) {
                    stop_on_next_tile(&mut member);
                }
                member.remove::<Duty>();
            });
        }
    }
}

/// Stops those whose group has gone before they were saved, or since they were loaded asleep.
pub(super) fn release_orphans(
    mut commands: Commands,
    loaded: Query<(Entity, &Path), (Changed<Order>, Without<InFormation>, Without<Duty>)>,
) {
    for (entity, _) in loaded.iter().filter(|(_, path)| path.order.for_group && !path.is_stopping) {
        commands.entity(entity).queue_silenced(|mut member: EntityWorldMut| stop_on_next_tile(&mut member));
    }
}

/// Runs before the events are triggered, as an observer may despawn a member or give it another order.
pub(super) fn note_arrivals(
    events: Res<EventQueue>,
    members: Query<(&Duty, &Path)>,
    mut groups: Query<&mut Group>,
) {
    if members.is_empty() {
        return;
    }
    for member in events.arrivals() {
        let duty = members.get(member.entity).ok().filter(|member| member.1.order.for_group);
        if let Some(mut group) = duty.and_then(|(duty, _)| groups.get_mut(duty.0).ok()) {
            group.done.insert(member);
        }
    }
}

/// An order to its group lifts a member's obstacle too, or the group would have to plan round its own members.
pub(super) fn lift_obstacles(
    mut members: Query<(&mut Applied, &InFormation)>,
    groups: Query<(&Order, Asked), With<Formation>>,
) {
    for (mut applied, group) in &mut members {
        let is_busy = groups.get(group.0).is_ok_and(|(order, asked)| asked.is_busy(order));
        applied.bypass_change_detection().is_lifted |= is_busy;
    }
}
