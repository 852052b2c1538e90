use std::time::Duration;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::components::fields::reflect_fields;
use crate::components::{RequestState, Stride};
use crate::{MotionState, NavLevel, NavMotion, NavPos};

/// Walks the agent's [`Path`](crate::Path) by moving its `Transform`, at the same pace at any frame
/// rate. It keeps its z. [`NavMotion`] tells how it is getting on.
///
/// You may move the agent yourself at any time: it goes on from where it finds itself, or plans again.
#[derive(Component, Clone, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_insert = stay_in_flight, on_remove = stand_still)]
#[require(Transform, NavLevel, NavMotion, Stride, RequestState)]
#[type_path = "bevy_tilenav"]
#[expect(clippy::struct_excessive_bools, reason = "independent options")]
pub struct FollowPath {
    speed: f32,
    paused: bool,
    pub(crate) slows_on_dear_tiles: bool,
    pub(crate) velocity_only: bool,
    pub(crate) waits_at_links: bool,
    #[serde(default)]
    pub(crate) waits_at_jumps: bool,
    pub(crate) patience: Duration,
    pub(crate) crossing: Option<Crossing>,
}

reflect_fields!(FollowPath, WholeFollowPath, [PartialEq], [], |it| {
    speed: f32 = it.speed,
    paused: bool = it.paused,
    slowed_by_cost: bool = it.slows_on_dear_tiles,
    velocity_only: bool = it.velocity_only,
    waits_at_links: bool = it.waits_at_links,
    waits_at_jumps: bool = it.waits_at_jumps,
    patience: Duration = it.patience,
});

/// A link through which the game is taking the agent, or a platformer's way through the air.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Crossing {
    pub from: NavPos,
    pub to: NavPos,
    pub finished: bool,
    /// Whether it has ended at the entrance.
    #[serde(default)]
    pub aborted: bool,
    #[serde(default)]
    pub means: Means,
    /// How far above the ground of a 3D world the agent was before, which a save would lose.
    #[serde(default)]
    pub clearance: Option<f32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Means {
    #[default]
    Link,
    /// The game makes a jump or a fall.
    Jump,
    Fall,
    /// The follower plays the arc, and has used this share of its time.
    Flight(f32),
}

impl Crossing {
    pub const fn new(from: NavPos, to: NavPos) -> Self {
        Self { from, to, finished: false, aborted: false, means: Means::Link, clearance: None }
    }

    pub const fn landing(self) -> NavPos {
        if self.aborted { self.from } else { self.to }
    }
}

impl FollowPath {
    /// Walks so many tiles a second. A speed that is not positive and finite logs an error, and the
    /// agent stands still.
    pub const fn new(speed: f32) -> Self {
        Self {
            speed,
            paused: false,
            slows_on_dear_tiles: false,
            velocity_only: false,
            waits_at_links: false,
            waits_at_jumps: false,
            patience: Duration::from_secs(3),
            crossing: None,
        }
    }

    /// Divides the speed of each step by the cost of the tile that it enters.
    #[must_use]
    pub const fn slowed_by_cost(self) -> Self {
        Self { slows_on_dear_tiles: true, ..self }
    }

    /// Publishes [`NavMotion::velocity`] for a physics body, and leaves the `Transform` alone. The one
    /// exception is the jump through a link or across a joined edge.
    ///
    /// A body that cannot get to the very middle of a tile has reached it when it is on the tile and
    /// comes no nearer. One that makes no progress is [`Stuck`](crate::Stuck).
    #[must_use]
    pub const fn velocity_only(self) -> Self {
        Self { velocity_only: true, ..self }
    }

    /// Hands over to the game at each link, with a [`LinkReached`](crate::LinkReached), in place of jumping.
    #[must_use]
    pub const fn waiting_at_links(self) -> Self {
        Self { waits_at_links: true, ..self }
    }

    /// Hands a platformer over to the game at each jump and fall, with a [`JumpReached`](crate::JumpReached), in place of
    /// playing the arc.
    #[must_use]
    pub const fn waiting_at_jumps(self) -> Self {
        Self { waits_at_jumps: true, ..self }
    }

    /// Sets how long an agent that [avoids others](crate::AvoidOthers) or has a
    /// [physics body](Self::velocity_only) goes without progress before it is [`Stuck`](crate::Stuck). The default is three seconds.
    #[must_use]
    pub const fn stuck_after(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Tiles a second.
    pub const fn speed(&self) -> f32 {
        self.speed
    }

    /// Changes the speed.
    pub const fn set_speed(&mut self, speed: f32) {
        self.speed = speed;
    }

    /// Whether it is paused.
    pub const fn is_paused(&self) -> bool {
        self.paused
    }

    /// Pauses or resumes. An agent that avoids others finishes its step first.
    pub const fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Ends a hand-over: the agent is put at the far end of the link, and goes on.
    pub const fn finish_link(&mut self) {
        if let Some(crossing) = &mut self.crossing {
            crossing.finished = true;
        }
    }

    /// Ends a hand-over at the entrance: the agent is put back there, and plans again. It keeps its
    /// order, so [stop it](crate::NavCommands) or remove the link unless it is to try once more.
    pub const fn abort_link(&mut self) {
        if let Some(crossing) = &mut self.crossing {
            (crossing.finished, crossing.aborted) = (true, true);
        }
    }

    /// Ends the hand-over of a jump or a fall. The agent goes on from where it is, and plans again if it has missed.
    pub const fn finish_jump(&mut self) {
        if let Some(Crossing { means: Means::Jump | Means::Fall, .. }) = self.crossing {
            self.crossing = None;
        }
    }

    /// Whether it is in a jump or a fall, one that it plays or one that it has handed over.
    pub const fn is_airborne(&self) -> bool {
        matches!(self.crossing, Some(Crossing { means: Means::Jump | Means::Fall | Means::Flight(_), .. }))
    }

    /// Whether it is [`waiting_at_jumps`](Self::waiting_at_jumps).
    pub const fn waits_at_jumps(&self) -> bool {
        self.waits_at_jumps
    }

    /// Whether it is [`slowed_by_cost`](Self::slowed_by_cost).
    pub const fn is_slowed_by_cost(&self) -> bool {
        self.slows_on_dear_tiles
    }

    /// Whether it is [`velocity_only`](Self::velocity_only).
    pub const fn is_velocity_only(&self) -> bool {
        self.velocity_only
    }

    /// Whether it is [`waiting_at_links`](Self::waiting_at_links).
    pub const fn waits_at_links(&self) -> bool {
        self.waits_at_links
    }

    /// The time given to [`stuck_after`](Self::stuck_after).
    pub const fn patience(&self) -> Duration {
        self.patience
    }

    /// Where the agent will be put when the game is done with taking it through a link.
    pub(crate) fn landing(&self) -> Option<NavPos> {
        self.crossing.map(Crossing::landing)
    }

    /// The speed, unless the agent or its group is paused, or the speed is illegal. That is logged once.
    pub(crate) fn usable_speed(&self, entity: Entity, motion: &mut NavMotion) -> Option<f32> {
        let is_legal = self.speed.is_finite() && self.speed > 0.0;
        motion.progress.speed =
            motion.pace_limit.filter(|&limit| limit > 0.0 && limit < self.speed).unwrap_or(self.speed);
        if !std::mem::replace(&mut motion.has_complained, !is_legal) && !is_legal {
            error!("{entity} stands still: the `FollowPath` speed {} is not positive and finite", self.speed);
        }
        let speed = motion.pace_limit.map_or(self.speed, |limit| limit.min(self.speed));
        (is_legal && !self.paused && speed > 0.0).then_some(speed)
    }
}

/// A game may insert the component again at any time, also in the middle of a jump.
fn stay_in_flight(mut world: DeferredWorld, context: HookContext) {
    let flight =
        world.get::<NavMotion>(context.entity).and_then(|motion| Some(motion.airborne.as_ref()?.crossing));
    if let Some((flight, mut follow)) = flight.zip(world.get_mut::<FollowPath>(context.entity)) {
        follow.crossing.get_or_insert(flight);
    }
}

fn stand_still(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut motion) = world.get_mut::<NavMotion>(context.entity) {
        motion.stop(MotionState::Idle);
        (motion.pace_limit, motion.airborne) = (None, None);
    }
    if let Some(mut request_state) = world.get_mut::<RequestState>(context.entity) {
        request_state.next_stand = None;
        if request_state.stops_on_next_tile {
            world.commands().entity(context.entity).try_remove::<crate::Path>();
        }
    }
}
