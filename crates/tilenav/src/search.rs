//! The search loop and the parts that are plugged into it.

mod guide;
mod heuristic;
mod hex_jumps;
mod jumps;
mod queue;
mod steps;
mod tree;

use std::sync::{Mutex, PoisonError};

pub(crate) use guide::{Extent, Guide, Ruler};
pub use heuristic::Heuristic;
pub(crate) use heuristic::Textbook;
pub(crate) use hex_jumps::HexJumps;
pub(crate) use jumps::Jumps;
pub(crate) use queue::{Order, Queue};
pub(crate) use steps::{Backward, Forward};
pub(crate) use tree::{Arrival, Blind, Edge, Estimate, Node, Outcome, Rules, Slot, Successors, Tree};

use crate::grid::Cell;
use crate::path::Trace;

/// The buffers of one search.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub tree: Tree,
    pub members: Vec<Cell>,
    pub trace: Trace,
}

/// Buffers that finished searches left behind, so that a warm search allocates only its result.
#[derive(Debug, Default)]
#[expect(clippy::vec_box, reason = "scratch is large and changes hands for every search")]
pub(crate) struct Spares(Mutex<Vec<Box<Scratch>>>);

impl Spares {
    pub fn take(&self) -> Box<Scratch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    pub fn give(&self, scratch: Box<Scratch>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(scratch);
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let mut scratch = self.take();
        let result = work(&mut scratch);
        self.give(scratch);
        result
    }

    pub fn bytes(&self) -> usize {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().map(|scratch| scratch.tree.bytes()).sum()
    }
}
