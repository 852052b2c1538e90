//! Runs an attempt that searches by blocks.

use super::{Aim, Attempt, End, Search};
use crate::cost::Cost;
use crate::index::Graph;
use crate::map::Scratch;
use crate::search::{CombinedEstimate, Course, Ends, Guide, Outcome, Plan};
use crate::store::Cell;
use crate::{Budget, Revision};

impl Search {
    pub(super) fn start_blocks(
        attempt: Attempt,
        graph: &Graph,
        Scratch { blocks, seeds, members, .. }: &mut Scratch,
        cost_of_seed: impl Fn(Cell) -> Cost,
        limit: Cost,
    ) {
        // The box round a range may lie partly past a joined edge.
        let is_true = |extent: &crate::geometry::Extent| {
            !members.is_empty() || graph.layout().level(extent.level).is_some_and(|level| !level.wraps())
        };
        let plan = Plan {
            course: if attempt.is_reversed { Course::Backward } else { Course::Forward },
            ends: attempt.extent.filter(is_true).map_or(Ends::Anywhere, Ends::Within),
            limit: (limit < Cost::MAX).then_some(limit),
        };
        blocks.start(graph, plan, seeds.iter().map(|&seed| (seed, cost_of_seed(seed))));
    }

    pub(super) fn run_blocks(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        Scratch { blocks, members, .. }: &mut Scratch,
        budget: &mut Budget,
    ) -> Outcome<End> {
        let guide = (!matches!(attempt.aim, Aim::Flood(_))).then(|| Guide {
            estimate: CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members),
            tolerance: self.tolerance(),
        });
        guide.as_ref().inspect(|guide| attempt.keys.add(guide.estimate.stamp()));
        let outcome = blocks.run(graph, guide.as_ref(), &mut self.goal_test(attempt, graph, members), budget);
        if outcome.is_none() {
            attempt.revision = Revision::default();
            self.needs_tree = true;
        }
        outcome.map_or(Outcome::Paused, |outcome| outcome.map(End::Place))
    }
}
