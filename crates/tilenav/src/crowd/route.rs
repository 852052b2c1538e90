//! The cells that one agent has still to walk.

use std::ops::Deref;
use std::sync::Arc;

use crate::Direction;
use crate::store::Cell;

/// A cell of a route, and the step that leaves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stop {
    pub cell: Cell,
    pub way: Option<Direction>,
    /// Tiles of walking from here to the end of the route.
    pub distance: f32,
}

/// A stack: the goal first, and the agent's own cell last.
///
/// Clones share their stops, and walking on writes none, so a snapshot costs no more for long routes than for short.
#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    /// Those past `len` mean nothing.
    stops: Arc<[Stop]>,
    len: usize,
}

impl Deref for Route {
    type Target = [Stop];

    #[inline]
    fn deref(&self) -> &[Stop] {
        &self.stops[..self.len]
    }
}

impl Route {
    pub fn push(&mut self, stop: Stop) {
        if self.len == self.stops.len() {
            let spare = std::iter::repeat_n(stop, self.len / 2 + 8);
            self.stops = self.stops.iter().copied().chain(spare).collect();
        } else if self.stops[self.len] != stop {
            Arc::make_mut(&mut self.stops)[self.len] = stop;
        }
        self.len += 1;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The cells in walking order.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + Clone {
        self.iter().rev().map(|stop| stop.cell)
    }

    /// For how many stops from the goal the two are the same.
    pub fn shared_with(&self, other: &Self) -> usize {
        if Arc::ptr_eq(&self.stops, &other.stops) {
            return self.len.min(other.len);
        }
        self.iter().zip(other.iter()).take_while(|(own, theirs)| own == theirs).count()
    }
}
