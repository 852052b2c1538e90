//! Plays steps between stacked levels.

use bevy::prelude::*;
use tilenav::crowd::Place;

use super::{Crossing, DUE, FollowerItem, Frame, Means, Shift};

impl FollowerItem<'_, '_> {
    /// Goes on in a straight line, and changes level half-way. `None` while that lasts.
    pub(super) fn climb(&mut self, frame: &mut Frame, crossing: Crossing, share: f32) -> Option<Shift> {
        let (grid, Crossing { from, to, .. }) = (frame.grid, crossing);
        let Some(placement) = grid.placement(to.level).filter(|_| (0.0..1.0).contains(&share)) else {
            self.set_crossing(None);
            self.lose_way(frame);
            return Some(Shift::Landed);
        };
        let length = placement.lattice.level_step_length(from.core(), to.core());
        let (pace, seconds) =
            (self.speed().unwrap_or(0.0) / self.slowdown(frame, to.core()), self.body.seconds);
        let left = (1.0 - share) * length - pace * seconds;
        self.motion.progress.stride = left.max(0.0);
        if left <= DUE {
            self.body.seconds = (-left / pace).max(0.0).min(seconds);
            self.set_crossing(None);
            self.jump(grid, to.core());
            return Some(Shift::Landed);
        }
        let (here, later) = (self.pose.to_world(self.pose.local(&self.transform)), 1.0 - left / length);
        let is_across_edge = from.x.abs_diff(to.x).max(from.y.abs_diff(to.y)) > 2;
        let end = if is_across_edge {
            here
        } else {
            self.world_at(placement, Place { pos: to.core(), offset: [0.0; 2] })
        };
        let velocity: Vec2 = (end - here) * (pace / ((1.0 - share) * length));
        self.set_velocity(velocity);
        if !self.is_physics() {
            self.show_at(
                here + velocity * seconds,
                if later < 0.5 || is_across_edge { from.level } else { to.level },
            );
        }
        self.set_crossing(Some(Crossing { means: Means::Climb(later.max(0.0)), ..crossing }));
        None
    }
}
