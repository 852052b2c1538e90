//! Runs an attempt with the successors, the estimate and the goal test that it calls for.

use super::turning::LastTurn;
use super::{Aim, Attempt, End, Method, Search};
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::target;
use crate::search::{
    CombinedEstimate, Forward, Jumps, NamedEstimate, Node, Outcome, Platforming, RunOptions, Tolled, Turning,
    ZeroEstimate,
};
use crate::store::Cell;
use crate::{Budget, PathError, Revision};

/// The work that a search with a costly test of its goal does between two looks at its budget.
const SLICE: u64 = 4000;

impl Search {
    /// Testing tiles can take far more work than the search itself, so it may stop often to count that.
    pub(super) fn run_in_slices(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Result<Outcome<End>, PathError> {
        let needs_slices = matches!(attempt.aim, Aim::Flood(_))
            || !target::is_listed_whole(&self.query.goal, &scratch.members);
        loop {
            let slice = if needs_slices { budget.left().min(SLICE) } else { budget.left() };
            let before = budget.spent();
            let outcome = budget.lend(slice, |slice| match attempt.method {
                Method::Blocks => Ok(self.run_blocks(attempt, graph, scratch, slice)),
                _ => self.run_tree(attempt, graph, scratch, slice).map(|outcome| outcome.map(End::Node)),
            })?;
            budget.spend(self.end_test.take_work() + self.remoteness.take_work());
            if let (Some(work), Outcome::Paused, Aim::Goal) = (self.outward_work, outcome, attempt.aim) {
                self.outward_work = work.checked_sub(budget.spent() - before);
                if self.outward_work.is_none() {
                    attempt.revision = Revision::default();
                }
            }
            if outcome != Outcome::Paused || budget.is_spent() || attempt.revision == Revision::default() {
                return Ok(outcome);
            }
        }
    }

    /// Tells whether the attempt may end on a cell. A flood never does, and lists the closest ones as its members.
    pub(super) fn goal_test(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        members: &mut Vec<Cell>,
    ) -> impl FnMut(Cell) -> bool {
        let Self { query, end_test, remoteness, .. } = self;
        let is_listed_whole = attempt.is_reversed
            || attempt.aim == Aim::Substitutes
            || target::is_listed_whole(&query.goal, members);
        move |cell| match &mut attempt.aim {
            Aim::Flood(closest) => {
                let own = remoteness.measure(graph, cell, closest.next_up());
                if own <= *closest && graph.may_end_on(cell) {
                    members.truncate(if own < *closest { 0 } else { members.len() });
                    members.push(cell);
                    *closest = own;
                }
                false
            }
            _ if is_listed_whole => members.binary_search(&cell).is_ok(),
            _ => target::accepts(graph, &query.goal, members, end_test, cell),
        }
    }

    fn run_tree(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        Scratch { tree, members, .. }: &mut Scratch,
        budget: &mut Budget,
    ) -> Result<Outcome, PathError> {
        let rules = RunOptions { limit: self.limit()?, tolerance: self.tolerance(), ..RunOptions::EXACT };
        let planned = || CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members);
        if attempt.method == Method::Jumps {
            let (estimate, goal) = (planned(), members[0]);
            attempt.keys.add(estimate.stamp());
            let Some(jumps) =
                Jumps::new(graph, Forward::canonical(graph).reversed_if(attempt.is_reversed), goal)
            else {
                // The mover lost its indexes while the search was paused.
                attempt.revision = Revision::default();
                return Ok(Outcome::Paused);
            };
            let is_done = |_, node: Node, key| node.cell() == goal || key > rules.limit;
            return Ok(match tree.run_keyed(&jumps, &estimate, is_done, rules, budget) {
                Outcome::Found(slot) if tree.node(slot).cell() != goal => {
                    tree.hit_limit = true;
                    Outcome::Exhausted
                }
                outcome => outcome,
            });
        }
        let (is_flood, heuristic) = (matches!(attempt.aim, Aim::Flood(_)), self.query.heuristic);
        let estimate = (!is_flood && heuristic.is_none()).then(planned);
        estimate.as_ref().inspect(|estimate| attempt.keys.add(estimate.stamp()));
        let goals = if heuristic.is_some() && !is_flood { members.clone() } else { Vec::new() };
        let textbook = heuristic.map(|heuristic| NamedEstimate {
            heuristic,
            graph,
            extent: attempt.extent,
            goals: &goals,
        });
        let [start_facing, facing] = self.facings(attempt, graph);
        let turning = (attempt.method == Method::Turning).then(|| Turning::new(graph, start_facing));
        let (steps, leaps) = (Forward::all(graph), Platforming::new(graph).filter(|_| !self.is_watched));
        let (mut last_expanded, mut best) = (attempt.last_expanded, attempt.best_end);
        let mut goal_test = self.goal_test(attempt, graph, members);
        let is_goal = |slot, node: Node| {
            last_expanded = Some(slot);
            goal_test(node.cell())
        };
        let last_turn = turning.map(|steps| LastTurn { steps, facing, best: &mut best });
        let outcome = match (estimate, textbook.filter(|_| !is_flood), last_turn, leaps) {
            (Some(estimate), _, Some(last_turn), _) => last_turn.run(tree, &estimate, is_goal, rules, budget),
            (Some(estimate), _, None, Some(leaps)) => tree.run(&leaps, &estimate, is_goal, rules, budget),
            (Some(estimate), _, None, None) if graph.has_tolls() => {
                tree.run(&Tolled(steps), &estimate, is_goal, rules, budget)
            }
            (Some(estimate), _, None, None) => tree.run(&steps, &estimate, is_goal, rules, budget),
            (None, Some(textbook), last_turn, _) => {
                let rules = RunOptions {
                    reopen: textbook.heuristic.reopens(),
                    limit: rules.limit,
                    ..RunOptions::EXACT
                };
                match last_turn {
                    Some(last_turn) => last_turn.run(tree, &textbook, is_goal, rules, budget),
                    None => tree.run(&steps, &textbook, is_goal, rules, budget),
                }
            }
            (None, None, Some(last_turn), _) => {
                tree.run(&last_turn.steps, &ZeroEstimate, is_goal, rules, budget)
            }
            (None, None, None, _) => tree.run(&steps, &ZeroEstimate, is_goal, rules, budget),
        };
        drop(goal_test);
        attempt.last_expanded = last_expanded;
        attempt.best_end = best;
        Ok(outcome)
    }
}
