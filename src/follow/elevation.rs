//! Keeps agents on the ground of a 3D world.

use bevy::prelude::*;
use tilenav::Revision;

use super::{Body, Crossing, Leader, Means, Pose};
use crate::order::Order;
use crate::sources::Locator;
use crate::{FollowPath, NavGrid, NavLevel, NavPlane};

/// How an agent was last put on the ground.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stance {
    translation: Vec3,
    /// Its level, and the map with its count of moves.
    ground: Option<(NavLevel, Revision, u64)>,
    /// How far its origin is above the ground.
    clearance: f32,
}

type Agent = (
    Entity,
    &'static NavLevel,
    &'static mut FollowPath,
    (&'static Order, &'static Pose, &'static mut Body),
    Option<&'static ChildOf>,
);

/// An agent keeps the clearance at which the game has put it, so that its origin need not be at its feet.
pub(super) fn follow_ground(
    grid: Res<NavGrid>,
    mut agents: Query<Agent, Without<Leader>>,
    mut places: ParamSet<(Locator, Query<&mut Transform>)>,
) {
    if grid.plane() != NavPlane::XZ {
        return;
    }
    for (entity, &level, mut follow, (order, pose, mut body), parent) in &mut agents {
        let under = (level, grid.map.revision(), grid.moves);
        let climbing = match follow.crossing {
            Some(Crossing { from, to, means: Means::Climb(share), .. }) => {
                grid.to_world(from).zip(grid.to_world(to)).map(|(from, to)| from.y.lerp(to.y, share))
            }
            _ => None,
        };
        // The game moves a physics body, and one that it is taking through a link.
        if follow.velocity_only || follow.crossing.is_some() && climbing.is_none() {
            let mut clearance = body.stance.map(|stance| stance.clearance);
            if let Some(crossing) = &mut follow.bypass_change_detection().crossing {
                clearance = clearance.or(crossing.clearance);
                crossing.clearance = clearance;
            }
            body.stance =
                clearance.map(|clearance| Stance { translation: Vec3::NAN, ground: None, clearance });
            continue;
        }
        let space = parent.map(|parent| places.p0().affine(parent.parent()));
        let mut transforms = places.p1();
        let Ok(mut transform) = transforms.get_mut(entity) else { continue };
        let (local, plane) = (transform.translation, pose.plane);
        if space.is_none()
            && climbing.is_none()
            && body.stance.is_some_and(|stance| (stance.translation, stance.ground) == (local, Some(under)))
        {
            continue;
        }
        let world = space.map_or(local, |space| space.transform_point3(local));
        let Some(ground) = climbing.or_else(|| grid.ground_at(order.mover(), level, world.xz())) else {
            continue;
        };
        let is_put_by_game = |stance: &Stance| {
            stance.translation.is_finite() && plane.above(stance.translation) != plane.above(local)
        };
        let kept = body.stance.filter(|stance| !is_put_by_game(stance));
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
        // The end of a climb may change nothing but the height.
        let ground = climbing.is_none().then_some(under);
        body.stance = Some(Stance { translation: transform.translation, ground, clearance });
    }
}
