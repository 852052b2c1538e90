//! Pushes. A way of moving sees one as it sees the game moving its agent, unless it plays the push itself.

use bevy::prelude::*;
use tilenav::limits::{MAX_DISC_SPEED, MAX_DISC_STEP, PUSH_SECONDS};

use super::locomotion::Own;
use super::{Follower, FollowerItem, Frame, FrameParams, Locomotion};
use crate::NavMotion;
use crate::grid::Fit;
use crate::id::sorted;
use crate::sources::Applied;

/// The tail of a push goes at no less than so many tiles a second, so that it ends.
const SLOWEST: f32 = 0.5;
/// How far an agent that is no disc stays from walls, in tiles.
const CLEARANCE: f32 = 0.45;

/// Each way of moving has its own agents, so their order does not matter.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Knocking;

/// What is left of the pushes that an agent has had.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[component(storage = "SparseSet")]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_tilenav"]
pub(crate) struct Knockback {
    /// Its direction is one in the world, and its length is in tiles.
    pub left: Vec2,
    /// What it has added in this frame, in world units a second.
    #[reflect(ignore)]
    velocity: Vec2,
}

impl Knockback {
    pub fn add(agent: &mut EntityWorldMut, velocity: Vec2) {
        let left = agent.get::<Self>().map_or(Vec2::ZERO, |known| known.left);
        let way = (velocity.as_dvec2() * f64::from(PUSH_SECONDS) + left.as_dvec2())
            .clamp_length_max(f64::from(MAX_DISC_SPEED * PUSH_SECONDS));
        agent.insert(Self { left: way.as_vec2(), velocity: Vec2::ZERO });
    }

    /// Takes off the tiles for a frame of so many seconds.
    fn fade(&mut self, seconds: f32) -> f32 {
        // The start of the series for an exponential, which would differ between platforms.
        let (time, left) = (seconds / PUSH_SECONDS, self.left.length());
        let tiles =
            (left - left / (1.0 + time + 0.5 * time * time)).max(SLOWEST * seconds).min(MAX_DISC_STEP);
        self.left = if tiles < left { self.left * (1.0 - tiles / left) } else { Vec2::ZERO };
        tiles.min(left)
    }
}

pub(super) fn knock_back<L: Locomotion>(
    mut commands: Commands,
    mut frame: FrameParams,
    mut way: ResMut<L>,
    mut agents: Query<(Follower, L::Parts, &Fit, Option<&Applied>, &mut Knockback), Own<L>>,
) {
    let frame = frame.frame();
    for id in sorted(agents.iter().map(|agent| agent.0.id)) {
        let Ok((mut agent, mut parts, fit, applied, mut knockback)) = agents.get_mut(id.entity) else {
            continue;
        };
        // The velocity that it shows has to be worked out afresh.
        agent.pose.is_interrupted = true;
        knockback.velocity = Vec2::ZERO;
        // Its own obstacle has followed it since it was last copied in.
        agent.body.mover.0.ignore(Applied::own_marks(applied, frame.grid));
        let placement = frame.grid.placement(*agent.level);
        let direction =
            placement.map_or(Vec2::NAN, |it| it.lattice_vector(knockback.left) / it.tiles(knockback.left));
        if !direction.is_finite() || agent.follow.is_none() {
            commands.entity(id.entity).try_remove::<Knockback>();
        } else if agent.is_crossing() || !agent.pose.is_carried && agent.motion.velocity != Vec2::ZERO {
            knockback.fade(frame.seconds);
        } else if agent.pose.is_carried && frame.seconds > 0.0 {
            if way.push(&frame, &mut parts, direction * knockback.left.length()) {
                knockback.left = Vec2::ZERO;
            } else {
                let step = direction * knockback.fade(frame.seconds);
                knockback.velocity = agent.slide(&frame, step, fit).unwrap_or_default() / frame.seconds;
            }
        }
    }
}

impl FollowerItem<'_, '_> {
    /// Moves it by a vector of the lattice unless the game does that, and returns what the walls leave of that in the world.
    fn slide(&mut self, frame: &Frame, step: Vec2, fit: &Fit) -> Option<Vec2> {
        let (map, placement, from) =
            (&frame.grid.map, frame.grid.placement(*self.level)?, self.footing(frame.grid)?);
        let clearance = fit.radius().map_or(CLEARANCE, |radius| radius - self.body.mover.to_centre().x);
        let to = map.slide(&self.body.mover.0, from, step.into(), clearance);
        if !self.is_physics() {
            let world = self.world_at(placement, to);
            self.pose.plane.put(&mut self.transform.translation, self.pose.to_local(world));
        }
        Some(placement.vector(tilenav::crowd::way_between(&map.level(from.pos.level)?, from, to).into()))
    }
}

pub(super) fn add_to_velocities(mut agents: Query<(&Knockback, &mut NavMotion)>) {
    for (knockback, mut motion) in &mut agents {
        motion.velocity += knockback.velocity;
    }
}
