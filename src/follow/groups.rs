//! Hands the path of each group to its members, and keeps them together on the way.

mod dispatch;
mod pace;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::Budget;

use super::events::{EventQueue, QueuedEvent};
use super::report::{Frame, Report};
use crate::components::{Applied, Duty, FittedMover, Group, RequestState, Stride, is_on_duty};
use crate::grid::Locator;
use crate::schedule::{in_fixed_order, units};
use crate::{
    FollowPath, Formation, FormationMembers, InFormation, MotionState, NavCommands, NavMotion, NavSettings,
    NavVelocity, NoPath, Path, PathRequest,
};

#[derive(QueryData)]
#[query_data(mutable)]
struct Leader {
    entity: Entity,
    formation: &'static Formation,
    group: &'static mut Group,
    mover: &'static FittedMover,
    motion: &'static mut NavMotion,
    request_state: &'static mut RequestState,
    follow: Option<&'static FollowPath>,
    path: Option<&'static mut Path>,
    members: Option<&'static FormationMembers>,
    has_request: Has<PathRequest>,
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Member {
    follow: &'static FollowPath,
    motion: &'static mut NavMotion,
    stride: &'static mut Stride,
    request_state: &'static RequestState,
    request: Option<&'static PathRequest>,
    path: Option<&'static Path>,
    failure: Option<&'static NoPath>,
    applied: Option<&'static Applied>,
    velocity: Option<&'static NavVelocity>,
    crowd: Option<&'static crate::components::Member>,
}

#[derive(SystemParam)]
struct Members<'w, 's> {
    agents: Query<'w, 's, Member, Without<Formation>>,
    memberships: Query<'w, 's, &'static InFormation>,
    locator: Locator<'w, 's>,
    commands: Commands<'w, 's>,
}

impl LeaderItem<'_, '_> {
    fn report(&mut self) -> Report<'_> {
        Report {
            entity: self.entity,
            mover: FittedMover::or(Some(self.mover), None),
            motion: &mut self.motion,
            request_state: &mut self.request_state,
            path: self.path.as_mut().map(DetectChangesMut::bypass_change_detection),
        }
    }
}

impl Members<'_, '_> {
    fn belongs(&self, member: Entity, group: Entity) -> bool {
        self.memberships.get(member).is_ok_and(|membership| membership.0 == group)
    }
}

impl MemberItem<'_, '_> {
    fn is_on_duty(&self) -> bool {
        is_on_duty(self.request, self.path, self.failure)
    }

    fn limit_pace(&mut self, limit: Option<f32>) {
        let limit = limit.filter(|&limit| limit < self.follow.speed());
        if self.motion.pace_limit != limit {
            self.motion.pace_limit = limit;
            self.stride.interrupt();
        }
    }
}

pub(super) fn has_groups(groups: Query<(), Or<(With<Formation>, With<Duty>)>>) -> bool {
    !groups.is_empty()
}

/// It has the whole world so that members have their paths at once, with no sync point in games without groups.
pub(super) fn lead_groups(world: &mut World) {
    for outcome in [
        world.run_system_cached(release),
        world.run_system_cached(dispatch),
        world.run_system_cached(keep_pace),
    ] {
        if let Err(error) = outcome {
            error!("groups could not be led: {error}");
        }
    }
}

/// Stops those whose group has no order for them any more, and lets those who have their own go at their own pace.
fn release(
    mut members: Members,
    duties: Query<(Entity, &Duty, Option<&InFormation>)>,
    groups: Query<(), (With<Formation>, Or<(With<Path>, With<PathRequest>)>)>,
) {
    for (entity, duty, membership) in &duties {
        let is_dismissed =
            membership.is_none_or(|membership| membership.0 != duty.0) || !groups.contains(duty.0);
        if let Ok(mut member) = members.agents.get_mut(entity)
            && (is_dismissed || !member.is_on_duty())
        {
            member.limit_pace(None);
        }
        if is_dismissed {
            members.commands.entity(entity).queue_silenced(|mut member: EntityWorldMut| {
                if is_on_duty(member.get(), member.get(), member.get()) {
                    member.stop_on_next_tile();
                }
                member.remove::<Duty>();
            });
        }
    }
}

/// Runs before the events are triggered, as an observer may despawn a member or give it another order.
pub(super) fn note_arrivals(
    event_queue: Res<EventQueue>,
    members: Query<(&Duty, &Path)>,
    mut groups: Query<&mut Group>,
) {
    if members.is_empty() {
        return;
    }
    for &(member, _) in
        event_queue.events.iter().filter(|event| matches!(event.1, QueuedEvent::Arrived { .. }))
    {
        let duty = members.get(member).ok().filter(|member| member.1.order.for_group);
        if let Some(mut group) = duty.and_then(|(duty, _)| groups.get_mut(duty.0).ok()) {
            group.done.insert(member);
        }
    }
}

fn dispatch(mut frame: Frame, settings: Res<NavSettings>, mut leaders: Query<Leader>, mut members: Members) {
    let mut budget = Budget::new(units(settings.plan_budget));
    let mut turns = in_fixed_order(leaders.iter().map(|leader| leader.entity));
    turns.sort_by_cached_key(|&entity| {
        std::cmp::Reverse(leaders.get(entity).map_or(0, |leader| leader.group.waited))
    });
    for entity in turns {
        let Ok(mut leader) = leaders.get_mut(entity) else { continue };
        leader.group.waited = if budget.is_spent() { leader.group.waited + 1 } else { 0 };
        if leader.path.is_none() {
            (leader.group.orders, leader.group.path_id) = (None, None);
            leader.group.is_ordered &= leader.has_request;
            leader.motion.stop(MotionState::Idle);
        } else if frame.grid.has_levels() {
            leader.take_path(&mut frame, &mut members, &mut budget);
            leader.send_members(&frame.grid, &mut members, &mut budget);
        }
    }
}

fn keep_pace(mut frame: Frame, mut leaders: Query<Leader>, mut members: Members) {
    leaders.iter_mut().for_each(|mut leader| leader.keep_pace(&mut frame, &mut members));
}
