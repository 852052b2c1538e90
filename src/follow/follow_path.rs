use std::time::Duration;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::Terrain;

use super::gate::Gates;
use super::{Crossing, Means, changes};
use crate::NavMotion;
use crate::fields::reflect_fields;
use crate::order::Drive;

/// Walks the agent's [`Path`](crate::Path) by moving its `Transform`, at the same pace at any frame
/// rate. It keeps its z. [`NavMotion`] tells how it is getting on.
///
/// You may move the agent yourself at any time: it goes on from where it finds itself, or plans again.
#[derive(Component, Clone, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_insert = changes::on_settings, on_remove = changes::on_settings_removed)]
#[require(NavMotion)]
#[type_path = "bevy_tilenav"]
#[expect(clippy::struct_excessive_bools, reason = "independent options")]
pub struct FollowPath {
    speed: f32,
    paused: bool,
    #[serde(rename = "slows_on_dear_tiles")]
    pub(crate) slowed_by_cost: bool,
    pub(crate) velocity_only: bool,
    pub(crate) waits_at_links: bool,
    #[serde(default)]
    pub(crate) waits_at_jumps: bool,
    #[serde(default)]
    pub(crate) gates: Gates,
    pub(crate) patience: Duration,
    pub(crate) crossing: Option<Crossing>,
}

reflect_fields!(FollowPath, WholeFollowPath, [PartialEq], [], |it| {
    speed: f32 = it.speed,
    paused: bool = it.paused,
    slowed_by_cost: bool = it.slowed_by_cost,
    velocity_only: bool = it.velocity_only,
    waits_at_links: bool = it.waits_at_links,
    waits_at_jumps: bool = it.waits_at_jumps,
    patience: Duration = it.patience,
});

impl FollowPath {
    /// Walks so many tiles a second. A speed that is not positive and finite logs an error, and the
    /// agent stands still.
    pub const fn new(speed: f32) -> Self {
        Self {
            speed,
            paused: false,
            slowed_by_cost: false,
            velocity_only: false,
            waits_at_links: false,
            waits_at_jumps: false,
            gates: Gates::NONE,
            patience: Duration::from_secs(3),
            crossing: None,
        }
    }

    /// Divides the speed of each step by the cost of the ground that it enters, and has a link take as long as so many steps
    /// as it costs. An [`ExtraCost`](crate::ExtraCost) or a cost layer only changes which way it prefers.
    #[must_use]
    pub const fn slowed_by_cost(self) -> Self {
        Self { slowed_by_cost: true, ..self }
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

    /// Stops before each tile or obstacle of these terrains, with a [`GateReached`](crate::GateReached): a door to open, or
    /// rock to dig. Its [`Mover`](crate::Mover::terrain_cost) says what such a tile costs.
    ///
    /// It goes on when the tile no longer has the terrain, or after [`pass_gate`](Self::pass_gate). A new order also ends the wait.
    #[doc(alias("door", "dig", "breach"))]
    #[must_use]
    pub fn waiting_before(self, terrains: impl IntoIterator<Item = Terrain>) -> Self {
        Self { gates: Vec::from_iter(terrains).into(), ..self }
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
            crossing.finished = true;
            crossing.aborted = true;
        }
    }

    /// Ends the hand-over of a jump or a fall. The agent goes on from where it is, and plans again if it has missed.
    pub const fn finish_jump(&mut self) {
        if let Some(Crossing { means: Means::Jump | Means::Fall, .. }) = self.crossing {
            self.crossing = None;
        }
    }

    /// Lets an agent that waits at a gate step onto it.
    pub const fn pass_gate(&mut self) {
        if matches!(self.crossing, Some(crossing) if crossing.is_gate()) {
            self.finish_link();
        }
    }

    /// Turns away an agent that waits at a gate. It plans again, and keeps off that tile until its order ends or the tile changes.
    pub const fn refuse_gate(&mut self) {
        if matches!(self.crossing, Some(crossing) if crossing.is_gate()) {
            self.abort_link();
        }
    }

    /// The terrains that it is [`waiting_before`](Self::waiting_before), in order.
    pub fn gates(&self) -> Vec<Terrain> {
        self.gates.into()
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
        self.slowed_by_cost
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

    /// Whether a link takes time, the game's or its own.
    pub(crate) const fn stops_at_links(&self) -> bool {
        self.waits_at_links || self.slowed_by_cost
    }

    /// Whether it falls when there is no floor under it. It does not if the game moves it in the air.
    pub(super) fn obeys_gravity(&self) -> bool {
        !self.velocity_only && !self.waits_at_jumps && self.has_legal_speed()
    }

    pub(super) fn has_legal_speed(&self) -> bool {
        self.speed.is_finite() && self.speed > 0.0
    }

    pub(super) fn drive(&self) -> Drive {
        match self.crossing {
            Some(crossing) => Drive::Crossing(crossing.landing()),
            None if self.paused => Drive::Paused,
            None => Drive::Plugin,
        }
    }
}
