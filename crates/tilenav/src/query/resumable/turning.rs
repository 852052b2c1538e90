//! Runs an attempt for a mover that pays for turns.

use super::{Aim, Attempt, Method, Search};
use crate::Budget;
use crate::Direction;
use crate::cost::Cost;
use crate::index::Graph;
use crate::search::{Estimate, Node, Outcome, RunOptions, SearchTree, Slot, Turning};

impl Search {
    /// The facings that are paid for. One that escapes a wall comes out facing any way, and a partial path ends so.
    pub(super) fn facings(&self, attempt: &Attempt, graph: &Graph) -> [Option<Direction>; 2] {
        if attempt.method != Method::Turning {
            return [None; 2];
        }
        [
            self.query.start_facing.filter(|_| graph.open_cell(self.query.start).is_some()),
            self.query.end_facing.filter(|_| attempt.aim == Aim::Goal),
        ]
    }
}

/// The end of a search with headings.
pub(super) struct LastTurn<'a> {
    pub steps: Turning<'a>,
    pub facing: Option<Direction>,
    pub best: &'a mut Option<(Cost, Slot)>,
}

impl LastTurn<'_> {
    /// The first node on the goal may still have to turn, so the search goes on until none can do better.
    pub fn run(
        self,
        tree: &mut SearchTree,
        estimate: &impl Estimate,
        mut is_goal: impl FnMut(Slot, Node) -> bool,
        rules: RunOptions,
        budget: &mut Budget,
    ) -> Outcome {
        let mut hit_limit = false;
        let is_done = |slot, node: Node, key| {
            if is_goal(slot, node) {
                let cost = node.cost + self.facing.map_or(0, |facing| self.steps.turn(node, facing));
                hit_limit |= cost > rules.limit;
                if cost <= rules.limit && self.best.is_none_or(|best| cost < best.0) {
                    *self.best = Some((cost, slot));
                }
            }
            // Only the key bounds the other nodes. The estimate may have grown while the search was paused.
            self.best.is_some_and(|best| key >= best.0)
        };
        let outcome = tree.run_keyed(&self.steps, estimate, is_done, rules, budget);
        tree.hit_limit |= hit_limit;
        self.best.filter(|_| outcome != Outcome::Paused).map_or(outcome, |best| Outcome::Found(best.1))
    }
}
