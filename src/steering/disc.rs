//! The components of a disc.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::limits::{MAX_DISC_RADIUS, MIN_DISC_RADIUS};
use tilenav::steer::DiscId;

use crate::NavMotion;
use crate::fields::reflect_fields;
use crate::follow::{Pose, change_way};
use crate::grid::Fit;

/// Makes an agent a disc that moves freely along its path, and keeps clear of walls and of other discs.
///
/// It speeds up, rounds corners, and brakes to rest on its goal: on the very point, if the goal is a `Vec2`.
/// While idle it makes room and returns, unless it has [`HoldGround`](crate::HoldGround). A disc that is wider
/// than a tile plans through gaps that it fits.
///
/// Without a [`FollowPath`](crate::FollowPath) it is never moved, and others go round it. That suits the player's
/// own body. It takes the place of [`AvoidOthers`](crate::AvoidOthers) on an agent that has both.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// let soldier = (FollowPath::new(4.0), Steering::new(0.35));
/// let tank = (FollowPath::new(2.5), Steering::new(0.9).acceleration(3.0).turn_rate(1.5).facing(Dir2::Y));
/// ```
///
/// # Cases
///
/// | Case | What happens |
/// |---|---|
/// | It is wider than a tile | It plans as a big unit that is wide enough, so a radius of 0.9 needs a gap of two tiles. Its `NavPos` is the bottom-left one |
/// | Its `Mover` may cut corners | It plans without, as a disc cannot squeeze past the corner of a wall |
/// | Two meet | Both bear right. In a door the one with less of its way left goes first, and those behind it follow |
/// | One is idle | It is pushed aside or steps out of the way, and then returns |
/// | One is idle with `HoldGround`, as a `NavObstacle` or on another `NavTeam`, or is paused | Others go round it. If its tile is their goal, they stop beside it |
/// | One has no `FollowPath`, such as the player's body | It is never moved. Others avoid it, and it pushes them |
/// | It meets an agent with `AvoidOthers` | The disc does all the avoiding |
/// | Many are sent to one point | They gather round it, and each gets `Arrived` where it rests. If they track it or asked with `or_wait`, they move up when room comes free |
/// | Many are spawned on one point | Each walks to a free tile nearby, through the others |
/// | It swerves or is pushed by another | It keeps to ground that it could plan over and come back from, and shuns ground that costs over three times its own until it has been held up for long |
/// | The game pushes it | It rejoins its path, or plans again if that is out of sight and more than eight steps away |
/// | It is stopped | It brakes. A pause holds it at once |
/// | Its `Mover` has `ends_move_on` | No swerve or push takes its centre into such a tile, or out of the one in which it has ended |
/// | Its `Mover` has `pass_only` | It walks off such a tile if it would come to rest there |
/// | It is on a tour | It passes each stop without coming to rest |
/// | It makes no progress | It gets `Stuck` after `FollowPath::stuck_after`, and keeps trying |
/// | It has a `max_total_cost` | That limits its path, and it keeps close to that. Its swerves round others are not charged, as it takes no steps that have a price |
/// | It is on an isometric map | It is round on the ground, and so an ellipse on the screen |
/// | It is on hexes | Its radius is at most 0.5. Two hexes share a side of only 0.58, so in a passage of one hex it may come within 0.28 of a wall |
///
/// `TileEntered` tells each tile that its centre crosses into, which need not be a tile of its `Path`.
#[derive(Component, Clone, Copy, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_add = change_way, on_insert = fit_mover, on_remove = unfit_mover)]
#[require(NavMotion, NavVelocity, Disc)]
#[type_path = "bevy_tilenav"]
pub struct Steering {
    radius: f32,
    #[serde(default)]
    acceleration: Option<f32>,
    #[serde(default)]
    turn_rate: Option<f32>,
    #[serde(default)]
    facing: Option<[f32; 2]>,
    #[serde(default)]
    priority: u8,
    /// The layers that it is in, and those that it avoids.
    #[serde(default = "first_layer")]
    layers: (u32, u32),
}

const fn first_layer() -> (u32, u32) {
    (1, 1)
}

reflect_fields!(Steering, WholeSteering, [PartialEq], [], |it| {
    radius: f32 = it.radius,
    acceleration: Option<f32> = it.acceleration,
    turn_rate: Option<f32> = it.turn_rate,
    facing: Option<[f32; 2]> = it.facing,
    priority: u8 = it.priority,
    layers: (u32, u32) = it.layers,
});

impl Steering {
    /// A disc with this radius in tiles. One outside the [`limits`](crate::limits) logs an error, and counts as the
    /// nearest that is legal.
    pub const fn new(radius: f32) -> Self {
        Self { radius, acceleration: None, turn_rate: None, facing: None, priority: 0, layers: first_layer() }
    }

    /// The most by which it speeds up or brakes, in tiles a second². By default it takes a fifth of a second to
    /// reach its speed. A value that is not positive logs an error and is ignored.
    #[must_use]
    pub const fn acceleration(self, acceleration: f32) -> Self {
        Self { acceleration: Some(acceleration), ..self }
    }

    /// The fastest that it turns, in radians a second. It slows down for a bend that is too tight. The default is two
    /// whole turns a second. A value that is not positive logs an error and is ignored.
    #[must_use]
    pub const fn turn_rate(self, turn_rate: f32) -> Self {
        Self { turn_rate: Some(turn_rate), ..self }
    }

    /// Turns its `Transform` to face the way. `front` is where its sprite looks when it is not rotated. A 3D model that looks
    /// along -z has `Dir2::NEG_Y`.
    #[must_use]
    pub const fn facing(self, front: Dir2) -> Self {
        Self { facing: Some(front.as_vec2().to_array()), ..self }
    }

    /// It makes way for discs of higher priority, and they do not swerve for it, so a boss wades through its minions. The
    /// default is 0. No priority moves one that holds its ground or is paused.
    #[must_use]
    pub const fn priority(self, priority: u8) -> Self {
        Self { priority, ..self }
    }

    /// Two bit masks. It keeps clear only of discs that are in a layer that it avoids, so flyers with `(2, 2)` ignore
    /// walkers. The default is `(1, 1)`. Agents with [`AvoidOthers`](crate::AvoidOthers) are in the layer 1.
    #[must_use]
    pub const fn layers(self, is_in: u32, avoids: u32) -> Self {
        Self { layers: (is_in, avoids), ..self }
    }

    /// The [`priority`](Self::priority).
    pub const fn get_priority(&self) -> u8 {
        self.priority
    }

    /// The [`layers`](Self::layers) that it is in, and those that it avoids.
    pub const fn get_layers(&self) -> (u32, u32) {
        self.layers
    }

    /// In tiles.
    pub const fn radius(&self) -> f32 {
        self.radius
    }

    /// The [`acceleration`](Self::acceleration), if it was set.
    pub const fn get_acceleration(&self) -> Option<f32> {
        self.acceleration
    }

    /// The [`turn_rate`](Self::turn_rate), if it was set.
    pub const fn get_turn_rate(&self) -> Option<f32> {
        self.turn_rate
    }

    /// The direction given to [`facing`](Self::facing).
    pub fn front(&self) -> Option<Dir2> {
        Dir2::new(self.facing?.into()).ok()
    }

    pub(crate) fn legal_radius(&self) -> f32 {
        if self.radius > MIN_DISC_RADIUS { self.radius.min(MAX_DISC_RADIUS) } else { MIN_DISC_RADIUS }
    }

    fn fit(&self) -> Fit {
        Fit::Disc(self.legal_radius())
    }

    fn fault(&self) -> Option<String> {
        if self.radius != self.legal_radius() {
            return Some(format!(
                "the radius {} is not between {MIN_DISC_RADIUS} and {MAX_DISC_RADIUS}",
                self.radius
            ));
        }
        [("acceleration", self.acceleration), ("turn rate", self.turn_rate)].into_iter().find_map(
            |(name, value)| {
                let value = value.filter(|value| value.is_nan() || *value <= 0.0)?;
                Some(format!("the {name} {value} is not positive"))
            },
        )
    }
}

/// The velocity of an agent with [`Steering`] on its way through the [steps of a move](crate::NavMoveSystems), in
/// world units a second. It is added for you, is written afresh in every frame, and is not saved.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct NavVelocity {
    /// What its path asks for. Change this between `Want` and `Avoid`, and the agent still keeps to its
    /// acceleration and turn rate, and clear of others.
    pub wanted: Vec2,
    /// What it is about to move at. Change this between `Avoid` and `Apply`, and only walls hold it back.
    pub steered: Vec2,
}

/// What the flock keeps on an entity, and reads in every frame.
#[derive(Component, Clone, Default)]
#[component(clone_behavior = Ignore)]
#[require(Facing)]
pub(crate) struct Disc {
    pub(super) id: Option<DiscId>,
    /// The velocities as they were written. Any others mean that the game has changed them.
    pub(super) given: NavVelocity,
    /// That of its mover along each axis, kept at hand.
    pub(super) to_centre: f32,
    /// The way that it faced when it was last shown, in lattice coordinates.
    pub(super) heading: [f32; 2],
    /// Whether its `Transform` has to be put on its place, even if it is a physics body or has not moved.
    pub(super) has_jumped: bool,
    /// Whether the flock moves it, and its way has been measured since it last changed.
    pub(super) is_plain: bool,
    pub(super) has_front: bool,
}

/// The rest of what it keeps.
#[derive(Component, Clone, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Facing {
    /// Its settings and its rotation as last seen or written, to tell whether the game has changed them.
    pub(super) steering: Option<Steering>,
    pub(super) rotation: Option<Quat>,
    /// The way in the world that the game has told it to turn to.
    pub(super) turns_to: Option<Dir2>,
    /// Whether it shows the way that it is to face at the end of its path, while it still turns.
    pub(super) shows_end: bool,
}

impl Disc {
    /// Its number, while the flock may move it.
    #[inline]
    pub(super) fn in_flock(&self, pose: &Pose) -> Option<DiscId> {
        if pose.is_carried { self.id } else { None }
    }
}

pub(crate) fn turn_to(agent: &mut EntityWorldMut, direction: Dir2) {
    if let Ok((mut facing, mut pose)) = agent.get_components_mut::<(&mut Facing, &mut Pose)>() {
        facing.turns_to = Some(direction);
        pose.is_interrupted = true;
    }
    if !agent.contains::<Steering>()
        && let Some(mut motion) = agent.get_mut::<NavMotion>()
    {
        motion.heading = Some(direction);
    }
}

/// Makes a query in the frame of a spawn plan as the agent will.
fn fit_mover(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(fit) = world.get::<Steering>(entity).map(Steering::fit) {
        fit.put_on(&mut world, entity);
    }
}

fn unfit_mover(mut world: DeferredWorld, context: HookContext) {
    Fit::AsGiven.put_on(&mut world, context.entity);
    change_way(world, context);
}

pub(super) fn notice_changes(
    mut discs: Query<
        (Entity, &Steering, &mut Facing, &mut Fit, &mut Pose),
        (Changed<Steering>, Allow<Disabled>),
    >,
) {
    discs.iter_mut().for_each(|(entity, &steering, mut facing, mut fit, mut pose)| {
        if facing.steering.replace(steering) != Some(steering) {
            if let Some(fault) = steering.fault() {
                error!("the `Steering` of {entity} is illegal: {fault}");
            }
            fit.set_if_neq(steering.fit());
            pose.is_interrupted = true;
        }
    });
}
