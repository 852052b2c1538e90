//! Judges the place where the crowd has brought an agent to rest, which need not be its path's end.

use bevy::prelude::*;
use tilenav::Pos;

use super::advance::{AgentItem, Frame};
use crate::follow::events::QueuedEvent;
use crate::follow::tours::Stop;
use crate::{MotionState, NavPos};

impl AgentItem<'_, '_> {
    pub(super) fn arrive(&mut self, frame: &mut Frame, pos: Pos) {
        self.note_resting_place(frame, pos);
        let Some(path) = self.path.as_deref() else { return };
        let member = path.order.goal.member_entity(path.goal_index());
        if self.request_state.is_goal_stale
            || member.is_some_and(|member| !frame.entities.contains_spawned(member))
        {
            return self.plan_again(frame);
        }
        if self.motion.headway.take().is_some_and(|headway| headway.is_stuck) {
            frame.event_queue.push(self.entity, QueuedEvent::Unstuck);
        }
        (self.request_state.is_finished, self.motion.state) = (true, MotionState::at_end_of(path));
        if path.order.has_next() {
            frame.event_queue.stops.push(Stop { entity: self.entity, seconds: 0.0 });
        } else {
            let is_partial = self.request_state.resting_place.is_none();
            frame.event_queue.push(self.entity, QueuedEvent::Arrived { pos: NavPos::of(pos), is_partial });
        }
    }

    /// An agent that has arrived may trade its home with a latecomer.
    pub(super) fn note_new_home(&mut self, frame: &Frame, home: Option<Pos>) {
        let known = self.path.as_ref().and_then(|path| path.rested_on);
        if let Some(home) = home.filter(|&home| known.is_some_and(|known| known.core() != home)) {
            self.note_resting_place(frame, home);
        }
    }

    fn note_resting_place(&mut self, frame: &Frame, pos: Pos) {
        let Some(path) = self.path.as_mut().map(DetectChangesMut::bypass_change_detection) else { return };
        let (map, mover) = (&frame.grid.map, &self.member.mover);
        let (is_in_goal, member) = match path.resolved(&frame.grid, mover) {
            _ if path.is_partial() => (false, None),
            Some(resolved) if pos != path.core.end() => {
                (map.satisfies(&mover.0, &resolved.goal, pos), map.goal_index(&mover.0, &resolved.goal, pos))
            }
            _ => (pos == path.core.end(), None),
        };
        (path.member_reached, path.rested_on) = (member, Some(NavPos::of(pos)));
        self.request_state.rest_on(is_in_goal.then_some(NavPos::of(pos)));
    }
}
