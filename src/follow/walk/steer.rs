//! Gives a velocity to a body that the game moves, so the agent has to be located on its path every frame.

use super::{ARRIVING, Going, Walker};
use crate::components::{PASSING, Stride};
use crate::follow::events::QueuedEvent;
use crate::{MotionState, Path};

impl Walker<'_, '_, '_> {
    pub(super) fn steer(&mut self, path: &Path, speed: f32) -> Going {
        loop {
            let Stride { target, left, pace, .. } = *self.agent.stride;
            let motion = &mut *self.agent.motion;
            let is_last = motion.corner.is_none()
                && (self.agent.request_state.stops_on_next_tile
                    || motion.aim.is_some_and(|aim| path.core.after(aim).is_none()));
            let is_there = left <= if is_last { ARRIVING } else { PASSING }
                || motion.corner.is_none()
                    && motion.headway.get_or_insert_default().has_settled(target, left, pace, self.seconds);
            if !is_there {
                motion.velocity *= (left / (pace * self.seconds)).min(1.0);
                self.watch_body(pace);
                self.agent.stride.interrupt();
                return Ok(());
            }
            if let Some(aim) = motion.aim.filter(|_| motion.corner.is_some()) {
                self.head_straight_for(path, self.here(path)?, aim, None, speed)?;
            } else {
                let aim = self.reach_aim()?;
                self.set_out(path, self.here(path)?, aim, speed)?;
            }
        }
    }

    fn watch_body(&mut self, pace: f32) {
        let (body, motion) = (self.agent.motion.local(&self.agent.transform), &mut *self.agent.motion);
        let headway = motion.headway.get_or_insert_default();
        let was_stuck = headway.is_stuck;
        headway.track(body, self.agent.stride.per_tile, pace, self.seconds, self.agent.follow.patience);
        if headway.is_stuck != was_stuck {
            self.event_queue
                .push(self.agent.entity, if was_stuck { QueuedEvent::Unstuck } else { QueuedEvent::Stuck });
        }
        if headway.is_stuck {
            motion.state = MotionState::Stuck;
        }
    }
}
