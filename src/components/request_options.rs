use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Direction, Heuristic};

use crate::{Goal, NavPos, NoPath, Path, PathRequest};

/// What an agent was asked to do. It travels from the request to the answer, to be planned again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename = "Order")]
#[expect(clippy::struct_excessive_bools, reason = "independent options")]
pub(crate) struct RequestOptions {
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
    #[serde(with = "crate::components::stored::shared")]
    pub waypoints: Arc<[Goal]>,
    pub leg: u32,
    pub looping: bool,
    /// What is left of the limit at the start of the path, or of the search.
    pub max_total_cost: Option<f32>,
    pub shortcuts: bool,
    pub tolerance: f32,
    /// Where the goal was a point: how far that lies from the middle of its tile, in lattice coordinates.
    pub end_offset: [f32; 2],
    /// Whether it is the agent's part in the order of its group.
    pub for_group: bool,
    /// The way that the agent faces at the start of the path, or of the search.
    pub start_facing: Option<Direction>,
    pub end_facing: Option<Direction>,
}

impl Default for RequestOptions {
    fn default() -> Self {
        Self::to(NavPos::default().into())
    }
}

impl RequestOptions {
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
            max_total_cost: None,
            shortcuts: false,
            tolerance: 0.0,
            end_offset: [0.0; 2],
            for_group: false,
            start_facing: None,
            end_facing: None,
        }
    }

    /// The lower of the two limits. One that is not a number is passed on, for the search to refuse.
    pub fn cost_limit(&self) -> Option<f32> {
        self.max_cost
            .into_iter()
            .chain(self.max_total_cost)
            .reduce(|a, b| if a.is_nan() || a < b { a } else { b })
    }

    /// Whether both may give paths that are not the cheapest, and for the same reason.
    pub fn is_inexact_like(&self, other: &Self) -> bool {
        self.is_inexact() && (self.heuristic, self.tolerance) == (other.heuristic, other.tolerance)
    }

    pub fn is_inexact(&self) -> bool {
        self.heuristic.is_some() || self.tolerance > 0.0
    }

    pub fn tracked(&self) -> impl Iterator<Item = Entity> {
        self.tracking.then(|| self.goal.entities()).into_iter().flatten()
    }

    pub fn is_tracking(&self) -> bool {
        self.tracked().next().is_some()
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
        Some(Self { start: None, ..self.clone().at_leg(self.next_index()? as u32) })
    }

    /// The order for one waypoint, if it is a tour.
    pub fn at_leg(self, leg: u32) -> Self {
        match self.waypoints.get(leg as usize) {
            Some(goal) => Self {
                goal: goal.clone(),
                leg,
                start: self.start.filter(|_| leg == 0),
                end_offset: [0.0; 2],
                ..self
            },
            None => self,
        }
    }

    /// Whether there is more to it than walking one path.
    pub fn is_standing(&self, is_partial: bool) -> bool {
        self.has_next() || self.is_tracking() || self.or_wait && is_partial
    }
}

/// Whether the order that an agent is carrying out, or has last been given, is its part in that of its group.
pub(crate) fn is_on_duty(
    request: Option<&PathRequest>,
    path: Option<&Path>,
    failure: Option<&NoPath>,
) -> bool {
    let order = request.map(|request| &request.0).or(path.map(|path| &path.order));
    order.or(failure.map(|failure| &failure.order)).is_some_and(|order| order.for_group)
}

impl MapEntities for RequestOptions {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.goal.map_entities(mapper);
        for goal in Arc::make_mut(&mut self.waypoints) {
            goal.map_entities(mapper);
        }
    }
}
