//! Runs an attempt with the successors, the estimate and the goal test that it calls for.

use super::turning::LastTurn;
use super::{Aim, Attempt, Method, Search};
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::target;
use crate::search::{
    CombinedEstimate, Forward, Jumps, NamedEstimate, Node, Outcome, Platforming, RunOptions, Turning,
    ZeroEstimate,
};
use crate::store::Cell;
use crate::{Budget, PathError, Relation, Revision};

/// The work that a search for a tile in sight does between two looks at its budget.
const SIGHT_SLICE: u64 = 4000;

impl Search {
    /// Lines of sight can take far more work than the search itself, so it stops often to count them.
    pub(super) fn run_in_slices(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Result<Outcome<Cell>, PathError> {
        if !attempt.method.has_tree() {
            return Ok(self.sprint(attempt, graph, scratch, budget));
        }
        let needs_slices = matches!(self.query.goal.around(), Some((_, Relation::InSight(_))));
        loop {
            let slice = if needs_slices { budget.left().min(SIGHT_SLICE) } else { budget.left() };
            let outcome = budget.lend(slice, |slice| self.run_attempt(attempt, graph, scratch, slice))?;
            budget.spend(self.sight_test.take_work());
            if outcome != Outcome::Paused || budget.is_spent() || attempt.revision == Revision::default() {
                return Ok(outcome.map(|slot| scratch.tree.node(slot).cell()));
            }
        }
    }

    fn run_attempt(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Result<Outcome, PathError> {
        let (Scratch { tree, members, .. }, goal) = (scratch, &self.query.goal);
        let rules = RunOptions { limit: self.limit()?, ..RunOptions::EXACT };
        let steps = if attempt.method == Method::Plain {
            Forward::all(graph)
        } else {
            Forward::canonical(graph).reversed_if(attempt.is_reversed)
        };
        let [start_facing, end_facing] = self.facings(*attempt, graph);
        let turning = (attempt.method == Method::Turning).then(|| Turning::new(graph, start_facing));
        let (last_expanded, tolerance) = (&mut attempt.last_expanded, self.tolerance());
        if let Aim::Flood(closest) = &mut attempt.aim {
            let note = |slot, node: Node| {
                let remoteness =
                    self.remoteness.below(graph, node.cell(), closest.map_or(f64::INFINITY, |best| best.0));
                if closest.is_none_or(|(best, _)| remoteness < best) && graph.may_end_on(node.cell()) {
                    *closest = Some((remoteness, slot));
                }
                *last_expanded = Some(slot);
                false
            };
            let weight = 1 + self.remoteness.work() / 60;
            let mut share = Budget::new(budget.left().div_ceil(weight));
            let outcome = match &turning {
                Some(turning) => tree.run(turning, &ZeroEstimate, note, rules, &mut share),
                None => tree.run(&steps, &ZeroEstimate, note, rules, &mut share),
            };
            budget.spend(share.spent().saturating_mul(weight));
            return Ok(outcome);
        }
        let is_listed_whole =
            attempt.is_reversed || target::is_listed_whole(goal, members) || attempt.aim == Aim::Substitutes;
        let only = Some(members.as_slice())
            .filter(|members| is_listed_whole && members.len() == 1)
            .map(|members| members[0]);
        let is_goal = |slot, node: Node| {
            *last_expanded = Some(slot);
            match only {
                Some(cell) => node.cell() == cell,
                None if is_listed_whole => members.binary_search(&node.cell()).is_ok(),
                None => target::accepts(graph, goal, members, &mut self.sight_test, node.cell()),
            }
        };
        let last_turn =
            turning.map(|steps| LastTurn { steps, facing: end_facing, best: &mut attempt.best_end });
        if let Some(heuristic) = self.query.heuristic {
            let textbook = NamedEstimate { heuristic, graph, extent: attempt.extent, goals: members };
            let rules = RunOptions { reopen: heuristic.reopens(), ..rules };
            return Ok(match last_turn {
                Some(last_turn) => last_turn.run(tree, &textbook, is_goal, rules, budget),
                None => tree.run(&steps, &textbook, is_goal, rules, budget),
            });
        }
        let estimate = CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members);
        attempt.keys.add(estimate.stamp());
        let rules = RunOptions { tolerance, ..rules };
        Ok(if let Some(last_turn) = last_turn {
            last_turn.run(tree, &estimate, is_goal, rules, budget)
        } else if let Some(leaps) = Platforming::new(graph).filter(|_| !self.is_watched) {
            tree.run(&leaps, &estimate, is_goal, rules, budget)
        } else if attempt.method != Method::Jumps {
            tree.run(&steps, &estimate, is_goal, rules, budget)
        } else if let Some(jumps) = Jumps::new(graph, steps, members[0]) {
            tree.run(&jumps, &estimate, is_goal, rules, budget)
        } else {
            // The mover lost its indexes while the search was paused.
            attempt.revision = Revision::default();
            Outcome::Paused
        })
    }
}
