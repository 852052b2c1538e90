//! Turns an agent's path into an order for the flock.

use bevy::prelude::*;
use tilenav::steer::{DiscId, Errand, Flock};

use super::AgentItem;
use crate::follow::report::Frame;
use crate::{MotionState, NavGrid, Path};

/// A loaded agent that is this near to the end of its path, in tiles, had arrived.
const AT_END: f32 = 0.05;

impl AgentItem<'_, '_> {
    pub(super) fn take_order(&mut self, frame: &mut Frame, flock: &mut Flock, id: DiscId) {
        self.disc.measured_on = None;
        let path = self.path.as_deref().filter(|_| self.follow.is_some());
        path.inspect(|path| self.request_state.adopt(path));
        let is_new = path.is_some() && self.request_state.cursor.is_none();
        let path_id = path.map(|path| path.id);
        if std::mem::replace(&mut self.disc.path_id, path_id) != path_id || is_new {
            self.request_state.cursor = self.request_state.cursor.or(path.map(|path| path.core.start()));
            match path.filter(|_| !self.request_state.is_finished).cloned() {
                Some(path) => self.set_out(&frame.grid, flock, id, &path, is_new),
                None => flock.halt(id),
            }
        }
        self.motion.tell_state(self.path.as_deref(), self.follow.as_deref(), &self.request_state);
        if self.motion.state == MotionState::Walking && flock.is_stuck(id) {
            self.motion.state = MotionState::Stuck;
        }
    }

    fn set_out(&mut self, grid: &NavGrid, flock: &mut Flock, id: DiscId, path: &Path, is_new: bool) {
        let Some(place) = flock.place(id) else { return };
        self.request_state.cursor = Some(path.core.start());
        let is_at_end = place.pos == path.core.end()
            && Vec2::from(place.offset).distance(path.end_offset().into()) < AT_END;
        if is_new && path.is_loaded && (path.rested_on.is_some() || is_at_end) {
            self.request_state.is_finished = true;
            return flock.halt(id);
        }
        if is_new
            && path.order.start.is_some()
            && !path.is_loaded
            && path.core.tiles().all(|tile| tile != place.pos)
        {
            flock.halt(id);
            self.jump(grid, flock, id, path.core.start().pos());
        }
        let mut errand = Errand::default();
        (errand.end, errand.offsets) = (path.end_offset(), path.lane.clone());
        errand.goal = path
            .resolved(grid, &self.disc.mover)
            .filter(|_| !path.is_partial())
            .map(|goal| goal.into_owned().goal);
        (errand.is_stop, errand.is_pursuit) = (path.order.has_next(), path.order.goal.pursues());
        errand.keeps_to_path = path.is_picked && path.lane.is_none() || path.order.max_total_cost.is_some();
        flock.send(&grid.map, id, &path.core, errand);
    }
}
