//! Shows the discs that have only taken a step, which is nearly all of them in any frame.

use bevy::prelude::*;

use super::show::turn;
use super::{Disc, Discs, Facing, NavVelocity};
use crate::follow::{Leader, Pose};
use crate::grid::Placements;
use crate::id::NavId;
use crate::{NavGrid, NavLevel, NavMotion};

type Glider = (
    &'static NavId,
    (&'static mut Disc, &'static mut Facing, &'static NavVelocity),
    (&'static mut Pose, &'static mut Transform, &'static NavLevel, &'static mut NavMotion),
);

/// Lists those who have more to do.
pub(super) fn glide(
    grid: Res<NavGrid>,
    mut discs: ResMut<Discs>,
    mut agents: Query<Glider, (With<crate::Steering>, Without<Leader>)>,
) {
    let (Discs { flock, busy, .. }, mut placements) = (&mut *discs, Placements::new(&grid));
    let steps = flock.steps();
    busy.clear();
    agents.iter_mut().for_each(
        |(&id, (mut disc, mut facing, velocity), (mut pose, mut transform, &level, mut motion))| {
            let (disc, pose) = (disc.bypass_change_detection(), pose.bypass_change_detection());
            let step = disc.in_flock(pose).and_then(|id| steps.get(id.index())).filter(|step| !step.has_news);
            let is_plain = disc.is_plain
                && !disc.has_jumped
                && velocity.steered == disc.given.steered
                && pose.is_undisturbed(&transform, level)
                && (!disc.has_front || facing.rotation == Some(transform.rotation));
            let (true, Some((step, placement))) = (is_plain, step.zip(placements.of(level))) else {
                return busy.push(id);
            };
            if let Some(place) = step.moved_to {
                let local = pose.to_local(
                    placement.world(place.pos, Vec2::from(place.offset) + disc.to_centre).truncate(),
                );
                if local.is_finite() {
                    pose.plane.put(&mut transform.translation, local);
                    pose.shown = local;
                }
            }
            let stride = step.left - motion.progress.beyond as f32;
            if (motion.velocity, motion.progress.stride) != (velocity.steered, stride) {
                motion.velocity = velocity.steered;
                motion.progress.stride = stride;
            }
            if disc.heading != step.heading {
                turn(
                    placement,
                    step.heading,
                    (disc, facing.bypass_change_detection()),
                    pose,
                    &mut transform,
                    &mut motion,
                );
            }
        },
    );
}
