use bevy::prelude::*;
use tilenav::{Cursor, Revision};

use crate::components::{Detours, LastRequest};
use crate::{NavPos, Path};

/// What the planner and the follower know of one agent. None of it is saved.
#[derive(Component, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(crate) struct RequestState {
    /// The search whose answer the agent is waiting for. Any other answer is dropped.
    pub queue_entry: Option<u64>,
    /// Whether it stands still until that answer comes, because every step counts against a limit.
    pub waits_for_answer: bool,
    /// Whether it stands still so that one who is after it can come up.
    pub waits_for_meeting: bool,
    /// The last request, to tell a repeat of it from a new order.
    pub(crate) last_request: Option<Box<LastRequest>>,
    pub has_lost_mover: bool,
    /// The last path that the planner gave, and the map that it was the cheapest on.
    pub planned_path: Option<u64>,
    pub planned_for: Option<Revision>,
    /// The map on which the planner last tried, whether or not that brought a new path.
    pub(crate) tried_for: Option<Revision>,
    pub(crate) planned_places: PlannedPlaces,
    pub(crate) detours: Detours,
    /// Where a crowd is taking the agent next.
    pub next_stand: Option<NextStand>,

    /// The path that the fields below are about.
    path_id: Option<u64>,
    /// The last tile of it that a follower has reached.
    pub cursor: Option<Cursor>,
    pub is_finished: bool,
    /// The path may be cut, so each step is checked.
    pub is_doubted: bool,
    pub needs_replan: bool,
    /// Its end may no longer be on the goal, so to reach it is no arrival.
    pub is_goal_stale: bool,
    pub(crate) goal_checked_for: Option<Revision>,
    pub(crate) has_reported_stop: bool,
    pub stops_on_next_tile: bool,
    /// The tile of its goal on which a crowd has brought it to rest.
    pub resting_place: Option<NavPos>,
    /// What a crowd says is left of its cost limit.
    pub allowance: Option<f32>,
    /// Tells the index's entries for this path from older ones.
    pub filing: Option<u64>,
}

/// Where the agent and those that it tracks were, when it was planned for.
#[derive(Clone, Debug, Default)]
pub(crate) struct PlannedPlaces {
    pub own: Option<NavPos>,
    /// Whether it was only passing that tile.
    pub was_passing: bool,
    pub targets: Vec<(Entity, Option<NavPos>)>,
}

/// The end of a step that the agent cannot turn back from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NextStand {
    pub tile: NavPos,
    /// The tile that it was on, and how far from there its body may be without having been carried off.
    pub from: NavPos,
    pub leash: f32,
    /// Whether a new path has to start on that tile. A disc sets out from wherever it is.
    pub is_binding: bool,
}

impl RequestState {
    /// Starts afresh if the path is not the known one.
    pub fn adopt(&mut self, path: &Path) {
        if self.path_id != Some(path.id) {
            self.forget_path();
            (self.path_id, self.stops_on_next_tile) = (Some(path.id), path.is_stopping);
        }
    }

    pub fn forget_path(&mut self) {
        (self.path_id, self.cursor, self.filing) = (None, None, None);
        (self.is_finished, self.is_doubted, self.needs_replan) = (false, false, false);
        (self.is_goal_stale, self.has_reported_stop, self.stops_on_next_tile) = (false, false, false);
        (self.goal_checked_for, self.resting_place, self.allowance) = (None, None, None);
    }

    /// Forgets the last request, so that an equal one counts as new.
    pub fn forget_order(&mut self) {
        (self.last_request, self.queue_entry, self.waits_for_meeting) = (None, None, false);
    }

    pub fn rest_on(&mut self, tile_of_goal: Option<NavPos>) {
        (self.resting_place, self.goal_checked_for) = (tile_of_goal, None);
    }

    pub fn has_finished(&self, path: &Path) -> bool {
        self.is_finished && self.path_id == Some(path.id)
    }

    /// Whether nothing is left to do of the path's order.
    pub fn is_done_with(&self, path: &Path) -> bool {
        self.has_finished(path) && !path.order.is_standing(path.is_partial()) && !path.order.has_next()
    }

    pub fn is_held(&self) -> bool {
        self.waits_for_meeting || self.waits_for_answer && self.queue_entry.is_some()
    }
}
