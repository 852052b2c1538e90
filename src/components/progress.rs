//! How much of its way an agent has left.

use std::time::Duration;

use tilenav::{Cursor, Map, Mover};

use crate::Path;

/// Lengths are in tiles. Toil is length times the factor by which a dear tile slows the agent.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Progress {
    /// The length of what is left of the present stride, and the factor on it.
    pub stride: f32,
    pub stride_factor: f32,
    /// The length and the toil of all that comes after the stride. No toil means that nothing slows it.
    pub beyond: f64,
    pub toil_beyond: Option<f64>,
    /// The part of that which lies before the next tile, if the stride ends short of it.
    pub before_next: f32,
    pub speed: f32,
    /// The path that was measured, and its first tile that the agent has not reached.
    pub next: Option<(u64, Cursor)>,
    /// Whether it is the whole of a path on which the follower has not placed the agent yet.
    pub is_whole_path: bool,
}

impl Progress {
    pub fn distance(&self) -> f32 {
        (f64::from(self.stride + self.before_next) + self.beyond).max(0.0) as f32
    }

    pub fn time(&self) -> Option<Duration> {
        let toil = f64::from((self.stride + self.before_next) * self.stride_factor)
            + self.toil_beyond.unwrap_or(self.beyond);
        let is_legal = self.speed.is_finite() && self.speed > 0.0;
        Duration::try_from_secs_f64(toil.max(0.0) / f64::from(self.speed)).ok().filter(|_| is_legal)
    }

    /// Measures what comes after the tile `next`. That takes no time if the agent has gone on by one tile.
    /// `slowed` is the mover whose costs slow the agent, if they do.
    pub fn measure(&mut self, path: &Path, next: Cursor, map: &Map, slowed: Option<&Mover>) {
        let factor = |tile: Cursor| slowed.and_then(|mover| map.cost(mover, tile.pos())).unwrap_or(1.0);
        let is_same_measure = self.toil_beyond.is_some() == slowed.is_some();
        match self.next.replace((path.id, next)).filter(|known| known.0 == path.id && is_same_measure) {
            Some((_, known)) if known == next => {}
            Some((_, known)) if path.core.after(known) == Some(next) && next.pos() != path.core.end() => {
                let step = path.core.step_length(known, next);
                self.beyond -= f64::from(step);
                self.toil_beyond = self.toil_beyond.map(|toil| toil - f64::from(step * factor(next)));
            }
            _ => {
                let toils = path.core.steps_after(next).map(|(tile, step)| f64::from(step * factor(tile)));
                (self.beyond, self.toil_beyond) = (path.core.length_after(next), slowed.map(|_| toils.sum()));
            }
        }
        (self.stride_factor, self.is_whole_path) = (factor(next), false);
    }

    pub fn measure_whole(&mut self, path: &Path, map: &Map, slowed: Option<&Mover>, speed: f32) {
        let start = path.core.start();
        let next = path.core.after(start).unwrap_or(start);
        self.measure(path, next, map, slowed);
        (self.stride, self.before_next) = (path.core.step_length(start, next), 0.0);
        (self.speed, self.is_whole_path) = (speed, true);
    }
}
