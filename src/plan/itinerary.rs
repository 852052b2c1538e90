use bevy::prelude::*;
use tilenav::{Cursor, Revision};

use crate::{NavPos, Path};

/// What the planner and the follower know of one agent. None of it is saved.
#[derive(Component, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(crate) struct Itinerary {
    /// The search whose answer the agent is waiting for. Any other answer is dropped.
    pub ticket: Option<u64>,
    /// The path that the fields below are about.
    path_id: Option<u64>,
    /// The last tile of it that a follower has reached.
    pub cursor: Option<Cursor>,
    pub is_finished: bool,
    /// The path may be cut, so each step is checked.
    pub is_doubted: bool,
    pub needs_replan: bool,
    pub has_lost_mover: bool,
    /// Tells the index's entries for this path from older ones.
    pub filing: Option<u64>,
    /// The path that the planner gave, and the map and target that it saw.
    pub planned_path: Option<u64>,
    pub planned_for: Option<Revision>,
    pub target_tile: Option<NavPos>,
    /// Where the agent is bound to be next, if it cannot turn before that.
    pub next_stand: Option<NavPos>,
}

impl Itinerary {
    /// Starts afresh if the path is not the known one.
    pub fn adopt(&mut self, path: &Path) {
        if self.path_id != Some(path.id) {
            self.forget_path();
            self.path_id = Some(path.id);
        }
    }

    pub fn forget_path(&mut self) {
        (self.path_id, self.cursor, self.filing) = (None, None, None);
        (self.is_finished, self.is_doubted, self.needs_replan) = (false, false, false);
    }

    pub fn has_finished(&self, path: &Path) -> bool {
        self.is_finished && self.path_id == Some(path.id)
    }
}
