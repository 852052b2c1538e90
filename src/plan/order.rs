use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::limits::MAX_GOALS;
use tilenav::{Heuristic, PathError, Query};

use super::{Goal, Surroundings};
use crate::NavPos;

/// What an agent was asked to do. It travels from the request to the answer, to be planned again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "independent options")]
pub(crate) struct Order {
    pub goal: Goal,
    pub start: Option<NavPos>,
    pub heuristic: Option<Heuristic>,
    pub max_cost: Option<f32>,
    pub any_angle: bool,
    pub or_closest: bool,
    pub or_wait: bool,
    pub leave_walls: bool,
    pub tracking: bool,
    pub urgent: bool,
    /// All the goals of a tour, of which `goal` is the one at `leg`.
    #[serde(with = "crate::stored::shared")]
    pub waypoints: Arc<[Goal]>,
    pub leg: u32,
    pub looping: bool,
}

impl Default for Order {
    fn default() -> Self {
        Self::to(NavPos::default().into())
    }
}

impl Order {
    pub fn to(goal: Goal) -> Self {
        Self {
            goal,
            start: None,
            heuristic: None,
            max_cost: None,
            any_angle: false,
            or_closest: false,
            or_wait: false,
            leave_walls: false,
            tracking: false,
            urgent: false,
            waypoints: Arc::default(),
            leg: 0,
            looping: false,
        }
    }

    /// Pins the goal, unless it is tracked, and makes the search's query.
    pub fn query(&mut self, around: &Surroundings) -> Result<Query, PathError> {
        if self.waypoints.len() > MAX_GOALS {
            return Err(PathError::TooManyGoals);
        }
        if self.tracked().is_none() {
            self.goal.pin(around)?;
        }
        let mut query =
            Query::new(around.start.core(), self.goal.resolve(around)?).by(around.mover.0.clone());
        (query.heuristic, query.max_cost, query.any_angle) = (self.heuristic, self.max_cost, self.any_angle);
        (query.or_closest, query.leave_walls) = (self.or_closest, self.leave_walls);
        Ok(query)
    }

    pub fn tracked(&self) -> Option<Entity> {
        self.tracking.then(|| self.goal.entity())?
    }

    fn next_index(&self) -> Option<usize> {
        let (count, next) = (self.waypoints.len(), (self.leg as usize).saturating_add(1));
        if next < count { Some(next) } else { (self.looping && count > 1).then_some(0) }
    }

    pub fn has_next(&self) -> bool {
        self.next_index().is_some()
    }

    /// The order for the next waypoint.
    pub fn next(&self) -> Option<Self> {
        let leg = self.next_index()?;
        Some(Self { goal: self.waypoints[leg].clone(), leg: leg as u32, start: None, ..self.clone() })
    }

    /// Whether there is more to it than walking one path.
    pub fn is_standing(&self, is_partial: bool) -> bool {
        self.has_next() || self.tracked().is_some() || self.or_wait && is_partial
    }
}

impl MapEntities for Order {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.goal.map_entities(mapper);
        for goal in Arc::make_mut(&mut self.waypoints) {
            goal.map_entities(mapper);
        }
    }
}
