//! One backward search for everyone who asks for the same goal.
//!
//! A field is built once searches for its goal have cost half of what it will. So whether few or
//! many ask, the total stays within a small factor of the better choice.

use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::platform::collections::HashMap;
use tilenav::{Budget, Feature, Field, Goal, Map, Pos, Query};

use super::planner::QueueEntry;
use super::pool::Job;

/// Each takes about 15 bytes a tile.
const MOST_FIELDS: usize = 4;
const MOST_TALLIES: usize = 4096;
/// Runs of the planner for which an unused field or tally is kept.
const KEPT_FOR: u32 = 120;
/// The work of writing out one tile of a path, which a field does not save.
const WRITING: u64 = 30;

#[derive(Clone, MapEntities)]
struct Shared {
    /// Snapshots share it until it is mended.
    field: Arc<Field>,
    /// Those who wait for the field to be complete.
    #[entities]
    parked: Vec<QueueEntry>,
    /// Work done since the field last gave an answer.
    fruitless: u64,
    idle: u32,
}

#[derive(Clone, Default, MapEntities)]
pub(super) struct Sharing {
    #[entities]
    fields: Vec<Shared>,
    /// Work that a field would have saved, by a tile of the goal.
    tallies: HashMap<Pos, u64>,
    idle: u32,
}

/// A tile that stands for the goal of a query that a field can answer.
fn key(query: &Query) -> Option<Pos> {
    let is_plain = query.heuristic.is_none() && query.max_cost.is_none() && !query.mover.has_exceptions();
    // A field knows neither which way each agent faces, nor where it may stay or must.
    let is_personal =
        query.mover.has(Feature::TurnCost) || query.mover.has(Feature::PassOnlyTiles) || query.has_set_out;
    if is_plain && !is_personal { anchor(&query.goal) } else { None }
}

fn anchor(goal: &Goal) -> Option<Pos> {
    match *goal {
        Goal::Tile(pos)
        | Goal::Within { centre: pos, .. }
        | Goal::InSight { centre: pos, .. }
        | Goal::Beside { corner: pos, .. } => Some(pos),
        _ if goal.is_flight() => None,
        Goal::Around { area, .. } => Some(area.anchor()),
        Goal::AnyOf(ref tiles) => tiles.first().copied(),
        Goal::CheapestOf(ref goals) => goals.iter().find_map(anchor),
        _ => None,
    }
}

impl Sharing {
    pub fn parked(&self) -> usize {
        self.fields.iter().map(|shared| shared.parked.len()).sum()
    }

    fn find(&self, query: &Query) -> Option<usize> {
        let serves =
            |shared: &Shared| *shared.field.goal() == query.goal && *shared.field.mover() == query.mover;
        key(query).and(self.fields.iter().position(serves))
    }

    pub fn path(&self, map: &Map, query: &Query, budget: &mut Budget) -> Option<tilenav::Path> {
        self.fields[self.find(query)?].field.path(map, query.start, query.any_angle, budget)
    }

    /// Holds a job back if its field will soon be ready.
    pub fn parks(&mut self, map: &Map, job: &Job) -> bool {
        let Some(shared) = self.find(job.search.query()).map(|index| &mut self.fields[index]) else {
            return false;
        };
        shared.idle = 0;
        if shared.field.is_current(map) {
            shared.fruitless = 0;
        } else {
            shared.parked.push(job.context.entry);
        }
        !shared.field.is_current(map)
    }

    pub fn tally(&mut self, map: &Map, job: &Job, path: Option<&tilenav::Path>) {
        let query = job.search.query();
        let (Some(key), None) = (key(query), self.find(query)) else { return };
        let length = path
            .map_or(0, |path| path.end().x.abs_diff(query.start.x).max(path.end().y.abs_diff(query.start.y)));
        let saved = job.work.saturating_sub(5500 + WRITING * u64::from(length));
        if self.tallies.len() == MOST_TALLIES {
            self.tallies.clear();
        }
        self.idle = 0;
        let tally = self.tallies.entry(key).or_default();
        // One long search is no crowd.
        let expected = Field::expected_work(map, &query.mover);
        *tally += saved.min(expected / 6);
        if 2 * *tally > expected && self.fields.len() < MOST_FIELDS {
            self.tallies.remove(&key);
            self.fields.push(Shared {
                field: Arc::new(Field::new(query.goal.clone(), query.mover.clone())),
                parked: Vec::new(),
                fruitless: 0,
                idle: 0,
            });
        }
    }

    /// Builds and mends the fields that are in demand, releases who can go on, and returns the work.
    pub fn work(&mut self, map: &Map, allowance: u64, released: &mut Vec<QueueEntry>) -> u64 {
        let mut budget = Budget::new(allowance);
        self.idle += u32::from(!self.tallies.is_empty());
        if self.idle > KEPT_FOR {
            self.tallies = HashMap::new();
            self.idle = 0;
        }
        self.fields.retain_mut(|shared| {
            shared.idle = if shared.parked.is_empty() { shared.idle + 1 } else { 0 };
            let before = budget.spent();
            let is_broken = shared.idle <= 1
                && !shared.field.is_current(map)
                && Arc::make_mut(&mut shared.field).update(map, &mut budget).is_err();
            shared.fruitless += budget.spent() - before;
            // Edits can undo a field faster than it is mended.
            let is_hopeless =
                shared.fruitless > 3 * Field::expected_work(map, shared.field.mover()) + allowance;
            let is_kept = !is_broken && !is_hopeless && shared.idle < KEPT_FOR;
            if !is_kept || shared.field.is_current(map) {
                released.append(&mut shared.parked);
            }
            is_kept
        });
        budget.spent()
    }
}
