//! Gives a velocity to a body that the game moves, so the agent has to be located on its path every frame.

use super::walker::{ARRIVING, Going, Walker};
use super::{Phase, Stride};
use crate::Path;
use crate::follow::PASSING;

impl Walker<'_, '_, '_, '_> {
    pub(super) fn steer(&mut self, path: &Path, speed: f32) -> Going {
        loop {
            let Stride { target, left, pace, .. } = *self.stride;
            let (has_corner, seconds) = (self.aim.corner.is_some(), self.agent.body.seconds);
            let is_last = !has_corner
                && self
                    .aim
                    .tile
                    .is_some_and(|aim| self.stops_on(path, aim) || path.core.after(aim).is_none());
            let is_there = left <= if is_last { ARRIVING } else { PASSING }
                || !has_corner && self.agent.has_settled(target, left, pace);
            if !is_there {
                self.agent.motion.velocity *= (left / (pace * seconds)).min(1.0);
                self.agent.watch_body(self.frame, self.agent.motion.velocity, pace, seconds);
                self.stride.phase = Phase::Locating;
                return Ok(());
            }
            if has_corner && let Some(aim) = self.aim.tile {
                self.head_straight_for(path, self.here(path)?, aim, None, speed)?;
            } else {
                let aim = self.reach_aim()?;
                self.set_out(path, self.here(path)?, aim, speed)?;
            }
        }
    }
}
