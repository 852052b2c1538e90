//! One search from its query to its answer, across pauses and edits.

mod begin;
mod mend;
mod visited;

use visited::Visited;

use super::remoteness::Remoteness;
use super::{SightTest, target};
use crate::cost::{self, Cost};
use crate::geometry::Extent;
use crate::index::Graph;
use crate::map::Scratch;
use crate::search::{
    CombinedEstimate, Estimate, Forward, Jumps, NamedEstimate, Node, Outcome, RunOptions, Slot, Stamp,
    ZeroEstimate,
};
use crate::store::Cell;
use crate::{Budget, Goal, Map, Path, PathError, Query, Relation, Revision};

/// The work that a search for a tile in sight does between two looks at its budget.
const SIGHT_SLICE: u64 = 4000;

/// A search that can pause. Its answer is right for the map as it is when the answer is given.
#[derive(Debug)]
pub struct Search {
    pub(super) query: Query,
    pub(super) scratch: Option<Box<Scratch>>,
    pub(super) attempt: Option<Attempt>,
    /// Attempts that edits have spoiled.
    restarts: u32,
    /// Whether every tile is to be expanded in turn, for someone to watch.
    pub(super) is_watched: bool,
    /// What the attempt has learnt of its goal.
    sight_test: SightTest,
    remoteness: Remoteness,
    /// Where the attempt had been when it last paused.
    pub(super) visited: Visited,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt {
    pub revision: Revision,
    aim: Aim,
    method: Method,
    extent: Option<Extent>,
    stamp: Stamp,
    /// Whether the tree holds ways from before an edit.
    is_mended: bool,
    /// Whether it runs from the goal to the start, which then is the only member.
    is_reversed: bool,
    pub last_expanded: Option<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Aim {
    Goal,
    /// The closest tiles are known, and listed in place of the goal's members.
    Substitutes,
    /// Every reachable tile is visited, and the closest so far is kept.
    Flood(Option<(f64, Slot)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Jumps,
    Canonical,
    /// Every step of every tile, which leaves a tree that can be mended after an edit.
    Plain,
}

type Answer = Result<Path, PathError>;

impl Map {
    /// The cheapest path, at once.
    ///
    /// # Errors
    /// The reason why there is none.
    pub fn find_path(&self, query: &Query) -> Answer {
        let mut search = Search::new(query.clone());
        loop {
            if let Some(answer) = search.run(self, &mut Budget::unlimited()) {
                return answer;
            }
        }
    }
}

impl Search {
    /// A search that has done no work yet.
    pub fn new(query: Query) -> Self {
        Self {
            query,
            scratch: None,
            attempt: None,
            restarts: 0,
            is_watched: false,
            sight_test: SightTest::default(),
            remoteness: Remoteness::default(),
            visited: Visited::default(),
        }
    }

    /// What is being searched for.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Changes the marks that the mover [ignores](crate::Mover::ignore), for when they have moved on the map.
    pub fn ignore(&mut self, marks: impl IntoIterator<Item = crate::Mark>) {
        self.query.mover.ignore(marks);
    }

    /// Goes on within the budget; `None` if that ran out first.
    ///
    /// A search that edits keep spoiling overdraws its budget, by more each time, so it always ends.
    pub fn run(&mut self, map: &Map, budget: &mut Budget) -> Option<Answer> {
        let mut scratch = self.scratch.take().unwrap_or_else(|| map.scratch_pool.take());
        let allowance = budget.left().saturating_mul(1 << self.restarts.saturating_sub(3).min(32));
        let answer = budget.lend(allowance, |budget| self.advance(map, &mut scratch, budget)).transpose();
        if answer.is_some() && !self.is_watched {
            self.attempt = None;
            map.scratch_pool.give(scratch);
        } else {
            if self.attempt.is_some() {
                self.visited.note(&scratch.tree, &map.store.layout);
            }
            self.scratch = Some(scratch);
        }
        answer
    }

    fn advance(
        &mut self,
        map: &Map,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Result<Option<Path>, PathError> {
        let mover = self.query.mover.clone();
        let graph = map.graph(&mover)?;
        loop {
            let mut attempt = match self.attempt.take() {
                None => self.begin(map, &graph, scratch, None, budget)?,
                Some(attempt) if attempt.revision == map.revision() => attempt,
                Some(attempt) => {
                    self.attempt = self.mend(attempt, map, &graph, scratch);
                    self.restarts += u32::from(self.attempt.is_none() && !self.is_watched);
                    continue;
                }
            };
            let outcome = self.run_in_slices(&mut attempt, &graph, scratch, budget)?;
            self.attempt = Some(attempt);
            let end = match (outcome, attempt.aim) {
                (Outcome::Paused, _) => return Ok(None),
                (Outcome::Found(end), _) | (Outcome::Exhausted, Aim::Flood(Some((_, end)))) => end,
                (Outcome::Exhausted, Aim::Goal | Aim::Substitutes) if self.query.or_closest => {
                    self.attempt = Some(self.begin(map, &graph, scratch, Some(Aim::Flood(None)), budget)?);
                    continue;
                }
                (Outcome::Exhausted, _) if scratch.tree.hit_limit => return Err(PathError::OverCostLimit),
                (Outcome::Exhausted, _) => return Err(PathError::Unreachable),
            };
            if let Some(path) = self.read(attempt, &graph, scratch, end, budget)? {
                return Ok(Some(path));
            }
            (self.attempt, self.restarts) = (None, self.restarts + 1);
        }
    }

    fn limit(&self) -> Result<Cost, PathError> {
        self.query.max_cost.map_or(Ok(Cost::MAX), |cost| self.query.mover.limit(cost))
    }

    /// The estimate that the attempt uses, for single cells.
    pub(super) fn estimator<'a>(
        &self,
        attempt: Attempt,
        graph: &'a Graph<'a>,
        goals: &'a [Cell],
    ) -> impl Fn(Cell) -> Cost + use<'a> {
        let textbook = self.query.heuristic.map(|heuristic| NamedEstimate {
            heuristic,
            graph,
            extent: attempt.extent,
            goals,
        });
        let estimate = (textbook.is_none() && !matches!(attempt.aim, Aim::Flood(_)))
            .then(|| CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, goals));
        move |cell| {
            let point = graph.layout().point(cell);
            match (&textbook, &estimate) {
                _ if matches!(attempt.aim, Aim::Flood(_)) => 0,
                (Some(textbook), _) => textbook.remaining(cell, point),
                (None, estimate) => estimate.as_ref().map_or(0, |estimate| estimate.remaining(cell, point)),
            }
        }
    }

    /// Lines of sight can take far more work than the search itself, so it stops often to count them.
    fn run_in_slices(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Result<Outcome, PathError> {
        if !matches!(self.query.goal.around(), Some((_, Relation::InSight(_)))) {
            return self.run_attempt(attempt, graph, scratch, budget);
        }
        loop {
            let outcome = budget.lend(budget.left().min(SIGHT_SLICE), |slice| {
                self.run_attempt(attempt, graph, scratch, slice)
            })?;
            budget.spend(self.sight_test.take_work());
            if outcome != Outcome::Paused || budget.is_spent() || attempt.revision == Revision::default() {
                return Ok(outcome);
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
        let last_expanded = &mut attempt.last_expanded;
        if let Aim::Flood(closest) = &mut attempt.aim {
            let note = |slot, node: Node| {
                let remoteness =
                    self.remoteness.below(graph, node.cell(), closest.map_or(f64::INFINITY, |best| best.0));
                if closest.is_none_or(|(best, _)| remoteness < best) {
                    *closest = Some((remoteness, slot));
                }
                *last_expanded = Some(slot);
                false
            };
            let weight = 1 + self.remoteness.work() / 60;
            let mut share = Budget::new(budget.left().div_ceil(weight));
            let outcome = tree.run(&steps, &ZeroEstimate, note, rules, &mut share);
            budget.spend(share.spent().saturating_mul(weight));
            return Ok(outcome);
        }
        let is_listed_whole = attempt.aim == Aim::Substitutes || matches!(goal, Goal::Tile(_));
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
        if let Some(heuristic) = self.query.heuristic {
            let textbook = NamedEstimate { heuristic, graph, extent: attempt.extent, goals: members };
            return Ok(tree.run(
                &steps,
                &textbook,
                is_goal,
                RunOptions { reopen: heuristic.reopens(), ..rules },
                budget,
            ));
        }
        let estimate = CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members);
        attempt.stamp = estimate.stamp();
        Ok(if attempt.method != Method::Jumps {
            tree.run(&steps, &estimate, is_goal, rules, budget)
        } else if let Some(jumps) = Jumps::new(graph, steps, members[0]) {
            tree.run(&jumps, &estimate, is_goal, rules, budget)
        } else {
            // The mover lost its indexes while the search was paused.
            attempt.revision = Revision::default();
            Outcome::Paused
        })
    }

    /// The path to a node; `None` if an edit has made it dearer than the tree says.
    fn read(
        &self,
        attempt: Attempt,
        graph: &Graph,
        Scratch { tree, trace, .. }: &mut Scratch,
        end: Slot,
        budget: &mut Budget,
    ) -> Result<Option<Path>, PathError> {
        let planned = tree.node(end).cost;
        if planned >= cost::OVERFLOW {
            return Err(PathError::CostOverflow);
        }
        trace.read_forward(graph, tree, end, attempt.method == Method::Jumps);
        if attempt.is_reversed {
            trace.reverse();
        }
        trace.begin_at(self.query.start);
        let most = planned as f64 / cost::STRAIGHT as f64 * (1.0 + 1e-5);
        if attempt.is_mended && trace.price(graph).is_none_or(|price| price > most) {
            return Ok(None);
        }
        budget.spend(trace.corners.len() as u64 * if self.query.any_angle { 500 } else { 90 });
        let mut path = trace.finish(graph, self.query.any_angle);
        path.expanded = tree.expanded;
        path.is_partial = attempt.aim != Aim::Goal;
        path.goal_index = target::index_of(graph, &self.query.goal, path.end());
        Ok(Some(path))
    }
}
