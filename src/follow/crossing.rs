//! Links, gates, jumps, falls and steps between levels, during which an agent is out of the hands of its way of moving.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Pos, Terrain};

use super::flight::Airborne;
use super::{DUE, FollowerItem, Frame, QueuedEvent, Shift};
use crate::{LegKind, Mover, NavGrid, NavPos};

/// In tiles. A physics body may be this far behind when a crossing begins.
const LAG: f64 = 2.5;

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
    /// The follower waits out the time of a costly link, as if it had so many tiles left to walk.
    Passage(f32),
    /// The follower plays a step between stacked levels, or a drop through them, and has used this share of its time.
    Climb(f32),
    /// The agent waits for the game before this tile, which has this terrain.
    Gate(NavPos, Terrain),
}

impl Crossing {
    pub const fn new(from: Pos, to: Pos, means: Means) -> Self {
        Self {
            from: NavPos::of(from),
            to: NavPos::of(to),
            finished: false,
            aborted: false,
            means,
            clearance: None,
        }
    }

    /// Whether a tile is far from where the follower can have brought an agent, if it plays the crossing.
    pub(super) fn is_far_from(
        self,
        grid: &NavGrid,
        mover: &Mover,
        airborne: Option<&Airborne>,
        tile: NavPos,
        is_physics: bool,
    ) -> bool {
        let (middle, reach) = match (self.means, mover.jump(), airborne) {
            (Means::Flight(_), None, _) => return true,
            (Means::Flight(share), _, Some(airborne)) => {
                let IVec2 { x, y } = airborne.offset_at(share).round().as_ivec2();
                (NavPos { x: self.from.x + x, y: self.from.y + y, ..self.from }, 1.5)
            }
            (Means::Flight(_), Some(jump), None) => {
                (self.from, grid.range(self.from, self.to) + f64::from(jump.up()))
            }
            (Means::Passage(_), ..) => (self.from, 0.0),
            _ => return false,
        };
        tile.level != middle.level || grid.range(tile, middle) > reach + if is_physics { LAG } else { 0.0 }
    }

    pub const fn landing(self) -> NavPos {
        if self.aborted || self.is_gate() { self.from } else { self.to }
    }

    pub const fn is_gate(self) -> bool {
        matches!(self.means, Means::Gate(..))
    }
}

impl FollowerItem<'_, '_> {
    /// Hands the agent over to the game at a link, or else spends so many seconds on the link or the step between levels. Tells whether the
    /// agent is through.
    pub fn enter_link(&mut self, frame: &mut Frame, from: Pos, to: Pos, seconds: f32) -> bool {
        if frame.grid.map.is_level_step(&self.body.mover.0, from, to) {
            self.body.seconds = seconds;
            let is_through = self.climb(frame, Crossing::new(from, to, Means::Climb(0.0)), 0.0).is_some();
            self.publish(frame);
            return is_through;
        }
        if self.follow.as_ref().is_some_and(|follow| follow.waits_at_links) {
            self.hand_over(frame, Crossing::new(from, to, Means::Link));
            return false;
        }
        let length = frame.grid.map.link_length(&self.body.mover.0, from, to).unwrap_or(0.0).max(2.0 * DUE);
        self.body.seconds = seconds;
        let is_through =
            self.pass_link(frame, Crossing::new(from, to, Means::Passage(length)), length).is_some();
        self.publish(frame);
        is_through
    }

    fn pass_link(&mut self, frame: &Frame, crossing: Crossing, left: f32) -> Option<Shift> {
        let speed = self.speed().unwrap_or(0.0);
        let later = left - speed * self.body.seconds;
        self.motion.progress.link = later.max(0.0);
        if later > DUE {
            self.set_velocity(Vec2::ZERO);
            self.set_crossing(Some(Crossing { means: Means::Passage(later), ..crossing }));
            return None;
        }
        self.body.seconds = (-later / speed).max(0.0).min(self.body.seconds);
        self.set_crossing(None);
        self.jump(frame.grid, crossing.to.core());
        Some(Shift::Landed)
    }

    /// Begins a jump or a fall, and plays so many seconds of it. Tells whether the agent is down again.
    pub fn take_off(&mut self, frame: &mut Frame, from: Pos, to: Pos, kind: LegKind, seconds: f32) -> bool {
        if self.follow.as_ref().is_some_and(|follow| follow.waits_at_jumps) {
            let means = if kind == LegKind::Jump { Means::Jump } else { Means::Fall };
            self.hand_over(frame, Crossing::new(from, to, means));
            return false;
        }
        let crossing = Crossing::new(from, to, Means::Flight(0.0));
        self.set_crossing(Some(crossing));
        self.body.seconds = seconds;
        self.pose.is_carried = self.fly(frame, crossing, 0.0).is_some();
        self.publish(frame);
        self.pose.is_carried
    }

    pub(super) fn hand_over(&mut self, frame: &mut Frame, crossing: Crossing) {
        let Crossing { from, to, means, .. } = crossing;
        let event = if means == Means::Link {
            QueuedEvent::AtLink(from, to)
        } else if let Means::Gate(gate, terrain) = means {
            QueuedEvent::AtGate { ends: [from, gate], terrain }
        } else {
            let apex = frame.grid.flight(&self.body.mover, from, to).map_or(0, |flight| flight.apex() as u8);
            let kind = if means == Means::Jump { LegKind::Jump } else { LegKind::Fall };
            QueuedEvent::AtJump { ends: [from, to], kind, apex }
        };
        frame.events.push(*self.id, event);
        self.set_crossing(Some(crossing));
        self.set_velocity(Vec2::ZERO);
        self.publish(frame);
    }

    pub(super) fn set_crossing(&mut self, crossing: Option<Crossing>) {
        let Some(follow) = &mut self.follow else { return };
        follow.crossing = crossing;
        self.order.set_drive(follow.drive());
        self.body.settings = Some(follow.clone());
        self.body.crossing = crossing;
        self.body.airborne = None;
        if crossing.is_some() {
            self.pose.is_carried = false;
            self.pose.is_interrupted = true;
        }
    }

    /// Goes on with any crossing. `None` while that lasts.
    pub(super) fn cross(&mut self, frame: &mut Frame) -> Option<Shift> {
        let (known, given) = (self.body.crossing, self.follow.as_ref().and_then(|follow| follow.crossing));
        let landing = match given {
            None if known.is_none() => return Some(Shift::None),
            // The game has finished a jump, wherever the agent is.
            None => None,
            Some(crossing) if crossing.is_gate() => return None,
            Some(crossing) if crossing.finished => Some(crossing.landing()),
            Some(crossing @ Crossing { means: Means::Climb(share), .. }) => {
                return self.climb(frame, crossing, share);
            }
            Some(crossing @ Crossing { means: Means::Flight(share), .. }) => {
                self.body.crossing = given;
                return self.fly(frame, crossing, share);
            }
            Some(crossing @ Crossing { means: Means::Passage(left), .. }) => {
                return self.pass_link(frame, crossing, left);
            }
            Some(_) if known.is_some() => return None,
            // Saved in the middle of a link, it starts that link again.
            Some(crossing) if crossing.means == Means::Link => Some(crossing.from),
            Some(crossing) => {
                self.hand_over(frame, crossing);
                return None;
            }
        };
        self.set_crossing(None);
        landing.inspect(|tile| self.jump(frame.grid, tile.core()));
        if given.is_some_and(|crossing| crossing.aborted) {
            self.lose_way(frame);
        }
        Some(Shift::Landed)
    }
}
