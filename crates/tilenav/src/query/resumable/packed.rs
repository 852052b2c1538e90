//! Clones a paused search without its tables, which have an entry for each cell of the map.

use std::sync::{Arc, OnceLock};

use super::{Method, Search};
use crate::map::Scratch;
use crate::search::{BlockSearch, SearchTree};
use crate::store::Cell;

/// What an attempt has in its scratch.
#[derive(Debug)]
pub(super) struct Packed {
    tree: Option<SearchTree>,
    blocks: Option<BlockSearch>,
    members: Vec<Cell>,
    seeds: Vec<Cell>,
}

impl Packed {
    fn new(scratch: &Scratch, method: Method) -> Self {
        Self {
            tree: (method != Method::Blocks).then(|| scratch.tree.pack()),
            blocks: (method == Method::Blocks).then(|| scratch.blocks.clone()),
            members: scratch.members.clone(),
            seeds: scratch.seeds.clone(),
        }
    }

    pub fn unpack_into(&self, scratch: &mut Scratch) {
        if let Some(tree) = &self.tree {
            scratch.tree.unpack(tree);
        }
        if let Some(blocks) = &self.blocks {
            scratch.blocks.clone_from(blocks);
        }
        scratch.members.clone_from(&self.members);
        scratch.seeds.clone_from(&self.seeds);
    }
}

/// The first clone after each run copies the nodes that the search has reached. Further ones share that copy.
impl Clone for Search {
    fn clone(&self) -> Self {
        if let Some((scratch, attempt)) = self.scratch.as_ref().zip(self.attempt) {
            self.packed.get_or_init(|| Arc::new(Packed::new(scratch, attempt.method)));
        }
        Self {
            query: self.query.clone(),
            horizon: self.horizon.clone(),
            scratch: None,
            packed: OnceLock::clone(&self.packed),
            end_test: self.end_test.clone(),
            remoteness: self.remoteness.clone(),
            visited: self.visited.clone(),
            ..*self
        }
    }
}
