//! How much of its way an agent has left.

use std::time::Duration;

use tilenav::{Cursor, Leg, Map, Mover};

use crate::Path;
use crate::order::PathId;

/// Lengths are in tiles. A slowed length is one times the factor by which a costly tile slows the agent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    /// The length of what is left of the present stride, and the factor on it.
    pub stride: f32,
    pub stride_factor: f32,
    /// The length of all that comes after the stride, and the slowed one if anything slows the agent.
    pub beyond: f64,
    pub slowed_beyond: Option<f64>,
    /// The part of that which lies before the next tile, if the stride ends short of it.
    pub before_next: f32,
    /// If the next tile is the far end of a link that takes time: the slowed length of what is left of that.
    pub link: f32,
    pub speed: f32,
    /// The path that was measured, and its first tile that the agent has not reached.
    pub next: Option<(PathId, Cursor)>,
    /// Whether it is the whole of a path on which the follower has not placed the agent yet.
    pub is_whole_path: bool,
}

impl Progress {
    pub fn distance(&self) -> f32 {
        (f64::from(self.stride + self.before_next) + self.beyond).max(0.0) as f32
    }

    pub fn time(&self) -> Option<Duration> {
        let length = f64::from((self.stride + self.before_next) * self.stride_factor + self.link)
            + self.slowed_beyond.unwrap_or(self.beyond);
        let is_legal = self.speed.is_finite() && self.speed > 0.0;
        if is_legal {
            Duration::try_from_secs_f64(length.max(0.0) / f64::from(self.speed)).ok()
        } else {
            None
        }
    }

    /// Measures what comes after the tile `next`. That takes no time if the agent has gone on by one tile.
    /// `slowed` is the mover whose costs slow the agent, if they do.
    pub fn measure(&mut self, path: &Path, next: Cursor, map: &Map, slowed: Option<&Mover>) {
        let factor = |tile: Cursor| slowed.map_or(1.0, |mover| map.slowdown(mover, tile.pos()));
        let link = |tile: Cursor| {
            let (mover, corners) = (slowed?, path.core.corners());
            let [from, to] = corners.get(tile.corner().checked_sub(1)?..)?.first_chunk()?;
            (to.leg == Leg::Link).then(|| map.link_length(mover, from.pos, to.pos))?
        };
        let slow = |tile: Cursor, step: f32| f64::from(link(tile).unwrap_or_else(|| step * factor(tile)));
        let is_same_measure = self.slowed_beyond.is_some() == slowed.is_some();
        match self.next.replace((path.id(), next)).filter(|known| known.0 == path.id() && is_same_measure) {
            Some((_, known)) if known == next => {}
            Some((_, known)) if path.core.after(known) == Some(next) && next.pos() != path.core.end() => {
                let step = path.core.step_length(known, next);
                self.beyond -= f64::from(step);
                self.slowed_beyond = self.slowed_beyond.map(|length| length - slow(next, step));
            }
            _ => {
                let lengths = path.core.steps_after(next).map(|(tile, step)| slow(tile, step));
                self.beyond = path.core.length_after(next);
                self.slowed_beyond = slowed.is_some().then(|| lengths.sum());
            }
        }
        self.stride_factor = factor(next);
        self.link = link(next).unwrap_or(0.0);
        self.is_whole_path = false;
    }

    pub fn of_whole(path: &Path, map: &Map, slowed: Option<&Mover>, speed: f32) -> Self {
        let start = path.core.start();
        let next = path.core.after(start).unwrap_or(start);
        let mut progress = Self { stride: path.core.step_length(start, next), speed, ..Self::default() };
        progress.measure(path, next, map, slowed);
        Self { is_whole_path: true, ..progress }
    }

    /// Whether a follower has measured it on a path.
    pub fn is_on(&self, path: &Path) -> bool {
        self.next.is_some_and(|next| next.0 == path.id()) && !self.is_whole_path
    }
}
