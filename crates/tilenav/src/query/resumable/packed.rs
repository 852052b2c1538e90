//! Clones a paused search without its tables, which have an entry for each cell of the map.

use std::sync::{Arc, OnceLock};

use super::{Method, Search};
use crate::map::Scratch;
use crate::search::{PackedTwoWay, SearchTree};
use crate::store::Cell;

/// What an attempt has in its scratch.
#[derive(Debug)]
pub(super) struct Packed {
    tree: Option<SearchTree>,
    two_way: PackedTwoWay,
    members: Vec<Cell>,
    seeds: Vec<Cell>,
}

impl Packed {
    fn new(scratch: &Scratch, method: Method) -> Self {
        Self {
            tree: method.has_tree().then(|| scratch.tree.pack()),
            two_way: scratch.two_way.pack(method.sprints().len()),
            members: scratch.members.clone(),
            seeds: scratch.seeds.clone(),
        }
    }

    pub fn unpack_into(&self, scratch: &mut Scratch) {
        if let Some(tree) = &self.tree {
            scratch.tree.unpack(tree);
        }
        scratch.two_way.unpack(&self.two_way);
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
            scratch: None,
            packed: OnceLock::clone(&self.packed),
            sight_test: self.sight_test.clone(),
            remoteness: self.remoteness.clone(),
            visited: self.visited.clone(),
            ..*self
        }
    }
}
