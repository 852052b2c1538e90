//! What the terms of a request mean to the planner.

use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::{Order, OrderState};
use crate::{NavPos, NoPath, Path, PathRequest};

impl PathRequest {
    pub(super) fn blank() -> Self {
        Self {
            goal: NavPos::default().into(),
            start: None,
            heuristic: None,
            max_cost: None,
            any_angle: false,
            or_closest: false,
            or_wait: false,
            leave_walls: false,
            tracking: false,
            urgent: false,
            claiming: false,
            target: None,
            waypoints: Arc::default(),
            leg: 0,
            looping: false,
            max_total_cost: None,
            spent: 0.0,
            has_set_out: false,
            shortcuts: false,
            tolerance: 0.0,
            end_offset: [0.0; 2],
            round_target: None,
            for_group: false,
            falls_short: false,
            start_facing: None,
            end_facing: None,
        }
    }

    /// What is left of the total limit once so much has been paid.
    pub(crate) fn allowance(&self, spent: f64) -> Option<f32> {
        // The search allows as much for the rounding of what is left.
        let spent = spent * (1.0 - 1e-5);
        self.max_total_cost
            .map(|limit| if spent > 0.0 { (f64::from(limit) - spent).max(0.0) as f32 } else { limit })
    }

    /// The lower of the two limits. One that is not a number is passed on, for the search to refuse.
    pub(crate) fn cost_limit(&self) -> Option<f32> {
        self.max_cost
            .into_iter()
            .chain(self.allowance(self.spent))
            .reduce(|a, b| if a.is_nan() || a < b { a } else { b })
    }

    /// Whether both may give paths that are not the cheapest, and for the same reason.
    pub(crate) fn is_inexact_like(&self, other: &Self) -> bool {
        self.is_inexact() && (self.heuristic, self.tolerance) == (other.heuristic, other.tolerance)
    }

    pub(crate) fn is_inexact(&self) -> bool {
        self.heuristic.is_some() || self.tolerance > 0.0
    }

    pub(crate) fn tracked(&self) -> impl Iterator<Item = Entity> {
        self.tracking.then(|| self.goal.entities()).into_iter().flatten()
    }

    /// Whether it is tracking, and has an entity to track.
    pub(crate) fn has_tracked(&self) -> bool {
        self.tracked().next().is_some()
    }

    fn next_index(&self) -> Option<usize> {
        let (count, next) = (self.waypoints.len(), (self.leg as usize).saturating_add(1));
        if next < count { Some(next) } else { (self.looping && count > 1).then_some(0) }
    }

    pub(crate) fn has_next(&self) -> bool {
        self.next_index().is_some()
    }

    /// The order for the next waypoint.
    pub(crate) fn next(&self) -> Option<Self> {
        Some(Self { start: None, ..self.clone().at_leg(self.next_index()? as u32) })
    }

    /// The order for one waypoint, if it is a tour.
    pub(crate) fn at_leg(self, leg: u32) -> Self {
        match self.waypoints.get(leg as usize) {
            Some(goal) => Self {
                goal: goal.clone(),
                leg,
                start: if leg == 0 { self.start } else { None },
                end_offset: [0.0; 2],
                round_target: None,
                target: None,
                ..self
            },
            None => self,
        }
    }
}

impl MapEntities for PathRequest {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.goal.map_entities(mapper);
        self.target.map_entities(mapper);
        if !self.waypoints.is_empty() {
            for goal in Arc::make_mut(&mut self.waypoints) {
                goal.map_entities(mapper);
            }
        }
    }
}

/// The components in which an order shows.
#[derive(QueryData)]
#[query_data(derive(Clone, Copy))]
pub(crate) struct Asked {
    pub request: Option<&'static PathRequest>,
    pub path: Option<&'static Path>,
    pub failure: Option<&'static NoPath>,
}

impl<'w> AskedItem<'w, '_> {
    /// What the agent is carrying out, or has last been asked to.
    pub fn terms(&self) -> Option<&'w PathRequest> {
        self.request.or(self.path.map(|path| &*path.order)).or(self.failure.map(|failure| &failure.order))
    }

    /// Whether that is its part in the order of its group.
    pub fn is_for_group(&self) -> bool {
        self.terms().is_some_and(|terms| terms.for_group)
    }

    /// The number of the stop at the end of its path, unless that has been reported or the tour has been called off.
    pub fn stop_to_report(&self, order: &Order) -> Option<usize> {
        let path = self.path.filter(|path| order.is_on(path) && path.has_next())?;
        let is_due = !matches!(order.state(), OrderState::Stopping | OrderState::Departing)
            && self.request.is_none_or(|request| order.is_repeat(request));
        is_due.then_some(path.order.leg as usize)
    }

    /// Whether it has something left to do.
    pub fn is_busy(&self, order: &Order) -> bool {
        self.request.is_some()
            || self.path.is_some_and(|path| !order.is_done_with(path))
            || self.failure.is_some_and(NoPath::is_waiting)
    }
}
