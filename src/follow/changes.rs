//! Interrupts agents whose order, settings, parent or map have changed under them.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::query::QueryData;
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::ecs::world::DeferredWorld;
use bevy::math::Affine2;
use bevy::prelude::*;
use tilenav::Revision;

use super::{Body, Crossing, Follower, Leader, Means, Pose};
use crate::order::{self, Drive, Invalidation, Order};
use crate::sources::{Applied, Locator};
use crate::{FollowPath, MotionState, NavGrid, NavMotion};

/// The grid and its count of moves, and its revision, as agents last knew them.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) struct SeenGrid([u64; 2], Revision);

/// Running it again in the same frame does no harm.
pub(crate) fn notice_changes() -> ScheduleConfigs<ScheduleSystem> {
    order::notice_changes
        .pipe(notice_settings)
        .pipe(notice_orders)
        .pipe(notice_spaces)
        .pipe(notice_edits)
        .into_configs()
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Settings {
    entity: Entity,
    follow: &'static mut FollowPath,
    body: &'static mut Body,
    pose: &'static mut Pose,
    order: &'static mut Order,
}

impl SettingsItem<'_, '_> {
    fn notice(&mut self) {
        let (follow, body) = (self.follow.bypass_change_detection(), &mut *self.body);
        // A new component knows nothing of the crossing. If it does not wait at links, that is the end of one.
        follow.crossing = follow.crossing.or(body.crossing.and_then(|crossing| match crossing.means {
            Means::Link => Some(Crossing { finished: !follow.waits_at_links, ..crossing }),
            Means::Flight(_) | Means::Passage(_) | Means::Climb(_) | Means::Gate(..) => Some(crossing),
            Means::Jump | Means::Fall => None,
        }));
        self.order.set_drive(follow.drive());
        self.order.set_gravity(follow.obeys_gravity());
        if body.settings.as_ref() != Some(follow) {
            body.settings = Some(follow.clone());
            self.pose.is_interrupted = true;
        }
    }
}

pub(super) fn notice_settings(
    (grid, locator): (Res<NavGrid>, Locator),
    mut agents: Query<Settings, (Changed<FollowPath>, Allow<Disabled>)>,
) {
    agents.iter_mut().for_each(|mut agent| {
        // One that the game has taken out of an arc or a link must not plan from the far end of that.
        let moved_by = || {
            let way =
                grid.plane().project(locator.position(agent.entity)?) - agent.pose.to_world(agent.pose.shown);
            Some(grid.placement(agent.pose.level)?.tiles(way))
        };
        if let Some(crossing) = agent.body.crossing.or(agent.follow.crossing)
            && (locator.tile(&grid, agent.entity).is_some_and(|tile| {
                let (mover, airborne) = (locator.mover(agent.entity), agent.body.airborne.as_deref());
                crossing.is_far_from(&grid, &mover, airborne, tile, agent.follow.velocity_only)
            }) || agent.body.crossing.is_some()
                && matches!(crossing.means, Means::Passage(_) | Means::Climb(_) | Means::Gate(..))
                && (locator.level(agent.entity) != agent.pose.level
                    || moved_by().is_some_and(|tiles| tiles > 0.75)))
        {
            (agent.follow.crossing, agent.body.crossing, agent.body.airborne) = (None, None, None);
            agent.order.invalidate(Invalidation::Moved);
        }
        agent.notice();
        let (entity, speed, is_legal) = (agent.entity, agent.follow.speed(), agent.follow.has_legal_speed());
        if !std::mem::replace(&mut agent.body.has_complained, !is_legal) && !is_legal {
            error!("{entity} stands still: the `FollowPath` speed {speed} is not positive and finite");
        }
    });
}

pub(super) fn on_settings(mut world: DeferredWorld, context: HookContext) {
    if let Ok(mut agent) = world.entity_mut(context.entity).get_components_mut::<Settings>() {
        agent.notice();
    }
}

pub(super) fn on_settings_removed(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let mut agent = world.entity_mut(entity);
    let is_leader = agent.contains::<Leader>();
    let Ok((mut agent, mut motion)) = agent.get_components_mut::<(Settings, &mut NavMotion)>() else {
        return;
    };
    let body = &mut *agent.body;
    body.settings = None;
    body.crossing = None;
    body.airborne = None;
    body.pace_limit = None;
    agent.pose.is_interrupted = true;
    agent.order.set_drive(if is_leader { Drive::Plugin } else { Drive::Game });
    agent.order.set_next_stand(None);
    agent.order.set_gravity(false);
    motion.state = MotionState::Idle;
    motion.velocity = Vec2::ZERO;
    motion.progress.next = None;
    if agent.order.state() == order::OrderState::Stopping {
        world.commands().entity(entity).try_remove::<crate::Path>();
    }
}

fn notice_orders(
    grid: Res<NavGrid>,
    mut agents: ParamSet<(
        Query<(&mut Order, &mut Pose), (Changed<Order>, Allow<Disabled>)>,
        Query<(&Applied, &Body, &mut Pose), (Changed<Applied>, Allow<Disabled>)>,
    )>,
) {
    agents.p0().iter_mut().for_each(|(mut order, mut pose)| {
        pose.is_interrupted |= order.bypass_change_detection().take_news();
    });
    for (applied, body, mut pose) in &mut agents.p1() {
        let mut mover = body.mover.clone();
        mover.0.ignore(Applied::own_marks(Some(applied), &grid));
        pose.is_interrupted |= mover != body.mover;
    }
}

fn notice_spaces(
    grid: Res<NavGrid>,
    mut seen: ResMut<SeenGrid>,
    locator: Locator,
    mut roots: Query<(&mut Pose, &mut Body), Without<ChildOf>>,
    mut children: Query<(&mut Pose, &Transform, &ChildOf)>,
) {
    let has_map_moved = std::mem::replace(&mut seen.0, [grid.identity, grid.moves]) != seen.0;
    let world = grid.plane();
    roots.iter_mut().for_each(|(mut pose, mut body)| {
        if has_map_moved || pose.parent.is_some() || pose.plane != world {
            if pose.parent.take().is_some() {
                body.stance = None;
                // Its coordinates now mean another place.
                pose.shown = Vec2::NAN;
            }
            pose.plane = world;
            pose.is_interrupted = true;
        }
    });
    for (mut pose, transform, child_of) in &mut children {
        let space = locator.affine(child_of.parent());
        let own = world.within(space);
        let origin =
            world.project(space.transform_point3(own.lift(Vec2::ZERO, own.above(transform.translation))));
        let [x, y] = Vec2::AXES.map(|axis| world.project(space.transform_vector3(own.lift(axis, 0.0))));
        let plane = Affine2::from_cols(x, y, origin);
        pose.plane = own;
        if has_map_moved || pose.parent.as_deref().is_none_or(|[known, _]| *known != plane) {
            let inverse = if plane.matrix2.determinant() == 0.0 { Affine2::NAN } else { plane.inverse() };
            pose.parent = Some(Box::new([plane, inverse]));
            pose.is_interrupted = true;
        }
    }
}

/// An agent at rest has no path that an edit could touch, but it may be built upon or lose its floor.
fn notice_edits(
    grid: Res<NavGrid>,
    mut seen: ResMut<SeenGrid>,
    mut agents: Query<Follower, Without<Leader>>,
) {
    if std::mem::replace(&mut seen.1, grid.map.revision()) != seen.1 {
        for mut agent in &mut agents {
            if agent.motion.state.is_at_rest() && !agent.has_footing(&grid) {
                agent.pose.is_interrupted = true;
            }
        }
    }
}
