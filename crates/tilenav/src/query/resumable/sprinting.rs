//! Runs an attempt that sprints, from one end or from both.

use super::{Attempt, Keys, Method, PRUNED_ATTEMPTS, Search};
use crate::cost;
use crate::index::{Bounds, Graph};
use crate::map::Scratch;
use crate::search::{CombinedEstimate, Estimate, Forward, Outcome, TwoWay};
use crate::store::Cell;
use crate::{Budget, Revision};

/// On a way of fewer usual steps, a second sprint costs more than it saves.
const LEAST_STEPS: f32 = 64.0;

/// The estimates of a two-way search, toward the goal and toward the start.
pub(super) enum Estimates<'a> {
    Landmarks([Bounds<'a>; 2]),
    Combined(Box<[CombinedEstimate<'a>; 2]>),
}

impl<'a> Estimates<'a> {
    /// `None` unless both are sure never to fall by more than a step costs, and the way is long enough.
    pub fn between(graph: &'a Graph<'a>, [start, goal]: [Cell; 2]) -> Option<Self> {
        // Where costs are equal, one end is better at diving through the many ties.
        let stats = graph.indexes.map(|indexes| &indexes.cost_stats).filter(|stats| stats.is_varied())?;
        graph.landmarks.filter(|landmarks| landmarks.has_no_slack() && graph.store.links.is_empty())?;
        let toward = |end, is_reversed| {
            CombinedEstimate::reversed_if(is_reversed, graph, graph.layout().extent_of(&[end]), &[end])
        };
        let (ahead, behind) = (toward(goal, false), toward(start, true));
        let least = cost::step(LEAST_STEPS * cost::STRAIGHT as f32, stats.usual);
        match ahead.landmarks_alone(start).zip(behind.landmarks_alone(goal)) {
            _ if !(least..cost::OVERFLOW).contains(&ahead.remaining(start)) => None,
            Some(bounds) => Some(Self::Landmarks(bounds.into())),
            None => ahead.has_steady_distance().then(|| Self::Combined(Box::new([ahead, behind]))),
        }
    }

    pub fn start(&self, two_way: &mut TwoWay, graph: &Graph, ends: [Cell; 2]) {
        match self {
            Self::Landmarks(estimates) => two_way.start(graph, ends, estimates),
            Self::Combined(estimates) => two_way.start(graph, ends, estimates),
        }
    }
}

impl Search {
    pub(super) fn sprint(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Outcome<Cell> {
        let Scratch { two_way, members, seeds, .. } = scratch;
        let estimate = CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members);
        attempt.keys.add(estimate.stamp());
        // The two ends can tell that they are done only if all their keys come from one estimate.
        if (attempt.method, attempt.keys) == (Method::TwoWay, Keys::Mixed) {
            attempt.revision = Revision::default();
            return Outcome::Paused;
        }
        let outcome = if attempt.method == Method::TwoWay {
            Estimates::between(graph, [seeds[0], members[0]]).and_then(|estimates| match estimates {
                Estimates::Landmarks(estimates) => two_way.run(graph, &estimates, budget),
                Estimates::Combined(estimates) => two_way.run(graph, &estimates, budget),
            })
        } else {
            let steps = Forward::canonical(graph).reversed_if(attempt.is_reversed);
            let (sprint, tolerance) = (&mut two_way.sprints[0], self.tolerance());
            match estimate.landmarks_alone(seeds[0]) {
                Some(quicker) => sprint.run(&steps, &quicker, &mut members[0], tolerance, budget),
                None => sprint.run(&steps, &estimate, &mut members[0], tolerance, budget),
            }
        };
        outcome.unwrap_or_else(|| {
            (attempt.revision, self.restarts) = (Revision::default(), self.restarts.max(PRUNED_ATTEMPTS));
            Outcome::Paused
        })
    }
}
