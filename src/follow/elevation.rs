//! Keeps agents on the ground of a 3D world.

use bevy::prelude::*;

use crate::components::{FittedMover, Stance};
use crate::grid::Locator;
use crate::{FollowPath, Formation, Mover, NavGrid, NavLevel, NavMotion, NavPlane};

type Agent = (
    Entity,
    &'static NavLevel,
    &'static mut NavMotion,
    Option<&'static ChildOf>,
    (Option<&'static FittedMover>, Option<&'static Mover>),
);

/// An agent keeps the clearance at which the game has put it, so that its origin need not be at its feet.
pub(super) fn follow_ground(
    grid: Res<NavGrid>,
    mut agents: Query<Agent, (With<FollowPath>, Without<Formation>)>,
    mut places: ParamSet<(Locator, Query<&mut Transform>, Query<&mut FollowPath>)>,
    mut seen: Local<(tilenav::Revision, u64)>,
) {
    if grid.plane() != NavPlane::XZ {
        return;
    }
    let now = (grid.map.revision(), grid.moves);
    let has_map_changed = std::mem::replace(&mut *seen, now) != now;
    for (entity, &level, mut motion, parent, (fitted, mover)) in &mut agents {
        let mut followers = places.p2();
        let Ok(mut follow) = followers.get_mut(entity) else { continue };
        // The game moves a physics body, and one that it is taking through a link.
        if follow.velocity_only || follow.crossing.is_some() {
            let stance = &mut motion.bypass_change_detection().stance;
            let mut clearance = stance.map(|stance| stance.clearance);
            if let Some(crossing) = &mut follow.bypass_change_detection().crossing {
                clearance = clearance.or(crossing.clearance);
                crossing.clearance = clearance;
            }
            *stance = clearance.map(|clearance| Stance { translation: Vec3::NAN, level, clearance });
            continue;
        }
        let space = parent.map(|parent| places.p0().affine(parent.parent()));
        let (mut transforms, motion) = (places.p1(), motion.bypass_change_detection());
        let Ok(mut transform) = transforms.get_mut(entity) else { continue };
        let (local, plane) = (transform.translation, motion.plane);
        let is_as_left =
            motion.stance.is_some_and(|stance| (stance.translation, stance.level) == (local, level));
        if is_as_left && !has_map_changed && space.is_none() {
            continue;
        }
        let world = space.map_or(local, |space| space.transform_point3(local));
        let Some(ground) = grid.ground_at(FittedMover::or(fitted, mover), level, world.xz()) else {
            continue;
        };
        let is_put_by_game = |stance: &Stance| {
            stance.translation.is_finite() && plane.above(stance.translation) != plane.above(local)
        };
        let kept = motion.stance.filter(|stance| !is_put_by_game(stance));
        let clearance = kept.map_or((world.y - ground).max(0.0), |stance| stance.clearance);
        let above = match space {
            Some(space) => {
                let up = space.transform_vector3(plane.lift(Vec2::ZERO, 1.0)).y;
                (ground + clearance - space.transform_point3(plane.lift(plane.project(local), 0.0)).y) / up
            }
            None => ground + clearance,
        };
        if above.is_finite() && above != plane.above(local) {
            transform.translation = plane.lift(plane.project(local), above);
        }
        motion.stance = Some(Stance { translation: transform.translation, level, clearance });
    }
}
