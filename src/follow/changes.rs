use bevy::ecs::query::QueryFilter;
use bevy::math::Affine2;
use bevy::prelude::*;

use crate::components::{Phase, Stride};
use crate::grid::Locator;
use crate::{FollowPath, NavGrid, NavLevel, NavMotion, Path};

/// Interrupts agents whose order, settings, parent or map have changed under them.
pub(super) fn notice_changes<Who: QueryFilter>(
    grid: Res<NavGrid>,
    mut seen: Local<(u64, u64)>,
    mut agents: ParamSet<(
        Query<&mut Stride, (Who, Or<(Changed<FollowPath>, Changed<Path>, Changed<NavLevel>)>)>,
        Query<(&mut Stride, &mut NavMotion, &Transform, &ChildOf), Who>,
        Query<(Entity, &mut Stride, &mut NavMotion), Without<ChildOf>>,
        Query<(&mut Stride, &mut NavMotion), Who>,
    )>,
    mut children: Local<Vec<Entity>>,
    child_agents: Query<Entity, (With<ChildOf>, With<Stride>, Who)>,
    locator: Locator,
) {
    let now = (grid.identity, grid.moves);
    if std::mem::replace(&mut *seen, now) != now {
        for (mut stride, mut motion) in &mut agents.p3() {
            stride.interrupt();
            motion.bypass_change_detection().plane = grid.plane();
        }
    }
    agents.p0().iter_mut().for_each(|mut stride| stride.interrupt());
    for former in children.drain(..) {
        if let Ok((_, mut stride, mut motion)) = agents.p2().get_mut(former) {
            (motion.parent, motion.plane, motion.stance) = (None, grid.plane(), None);
            stride.interrupt();
        }
    }
    children.extend(&child_agents);
    for (mut stride, mut motion, transform, child_of) in &mut agents.p1() {
        let space = locator.affine(child_of.parent());
        let (world, own) = (grid.plane(), grid.plane().within(space));
        let origin =
            world.project(space.transform_point3(own.lift(Vec2::ZERO, own.above(transform.translation))));
        let [x, y] = Vec2::AXES.map(|axis| world.project(space.transform_vector3(own.lift(axis, 0.0))));
        let plane = Affine2::from_cols(x, y, origin);
        motion.bypass_change_detection().plane = own;
        if motion.parent.as_deref().is_none_or(|[known, _]| *known != plane) {
            let inverse = if plane.matrix2.determinant() == 0.0 { Affine2::NAN } else { plane.inverse() };
            (motion.parent, stride.phase) = (Some(Box::new([plane, inverse])), Phase::Interrupted);
        }
    }
}
