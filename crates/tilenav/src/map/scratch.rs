use std::sync::{Mutex, PoisonError};

use crate::path::PathBuilder;
use crate::search::{BlockSearch, SearchTree};
use crate::store::Cell;

/// The buffers of one search.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub tree: SearchTree,
    pub blocks: BlockSearch,
    /// The cells at which it may end.
    pub members: Vec<Cell>,
    /// Those from which it sets out.
    pub seeds: Vec<Cell>,
    pub trace: PathBuilder,
}

/// Buffers that finished searches left behind, so that a warm search allocates only its result.
#[derive(Debug, Default)]
#[expect(clippy::vec_box, reason = "scratch is large and changes hands for every search")]
pub(crate) struct ScratchPool(Mutex<Vec<Box<Scratch>>>);

impl ScratchPool {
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
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .map(|scratch| scratch.tree.bytes() + scratch.blocks.bytes())
            .sum()
    }
}
