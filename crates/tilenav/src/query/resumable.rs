//! One search from its query to its answer, across pauses and edits.

mod begin;
mod cut_short;
mod expand;
mod mend;
mod packed;
mod sprinting;
mod turning;
mod visited;

use std::sync::{Arc, OnceLock};

use packed::Packed;
use visited::Visited;

use super::remoteness::Remoteness;
use super::{SightTest, target};
use crate::cost::{self, Cost};
use crate::geometry::Extent;
use crate::index::Graph;
use crate::map::Scratch;
use crate::path::Finish;
use crate::rules::CheckedHook;
use crate::search::{CombinedEstimate, Estimate, NamedEstimate, Outcome, Slot, Stamp, Tolerance};
use crate::store::Cell;
use crate::{Budget, Map, Path, PathError, Query, Revision, StepHook};

/// After so many spoilt attempts a search takes plain steps, which no edit can spoil.
const PRUNED_ATTEMPTS: u32 = 2;

/// A search that can pause. Its answer is right for the map as it is when the answer is given.
#[derive(Debug)]
pub struct Search {
    pub(super) query: Query,
    pub(super) scratch: Option<Box<Scratch>>,
    /// What its clones share. A clone has only this until it runs.
    packed: OnceLock<Arc<Packed>>,
    pub(super) attempt: Option<Attempt>,
    /// Attempts that edits have spoiled.
    restarts: u32,
    /// Whether every tile is to be expanded in turn, for someone to watch.
    pub(super) is_watched: bool,
    finish: Finish,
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
    keys: Keys,
    /// Whether the tree holds ways from before an edit.
    is_mended: bool,
    /// Whether it runs from the goal to the start, which then is the only member.
    is_reversed: bool,
    pub last_expanded: Option<Slot>,
    /// With turns: the best node on the goal so far, and its cost with the last turn.
    best_end: Option<(Cost, Slot)>,
}

/// Which estimate the keys of the open list have come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Keys {
    Unknown,
    Of(Stamp),
    /// Several, as indexes were built or dropped while the search was paused.
    Mixed,
}

impl Keys {
    fn add(&mut self, stamp: Stamp) {
        *self = if [Self::Unknown, Self::Of(stamp)].contains(self) { Self::Of(stamp) } else { Self::Mixed };
    }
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
    Sprint,
    /// Two sprints, from both ends.
    TwoWay,
    Canonical,
    /// Every step of every tile, which leaves a tree that can be mended after an edit.
    Plain,
    /// The same for each heading.
    Turning,
}

impl Method {
    /// Those of a search's two sprints that it uses.
    fn sprints(self) -> std::ops::Range<usize> {
        0..match self {
            Self::Sprint => 1,
            Self::TwoWay => 2,
            Self::Jumps | Self::Canonical | Self::Plain | Self::Turning => 0,
        }
    }

    fn has_tree(self) -> bool {
        self.sprints().is_empty()
    }
}

type Answer = Result<Path, PathError>;

impl Map {
    /// The cheapest path, at once.
    ///
    /// # Errors
    /// The reason why there is none.
    pub fn find_path(&self, query: &Query) -> Answer {
        Search::new(query.clone()).run_to_end(self)
    }

    /// The cheapest path when a hook adds to the cost of each step, or forbids it. The path remembers what was added.
    ///
    /// # Errors
    /// The reason why there is none, or the first illegal cost that the hook gave.
    pub fn find_path_with(&self, query: &Query, hook: StepHook) -> Answer {
        let (mut search, hook) = (Search::new(query.clone()), CheckedHook::new(hook));
        let answer = self.scratch_pool.with(|scratch| {
            loop {
                if let Some(path) = search.advance(self, scratch, Some(&hook), &mut Budget::unlimited())? {
                    return Ok(path);
                }
            }
        });
        hook.check().and(answer)
    }

    /// What the cheapest path costs, which is a little quicker to find than the path.
    ///
    /// # Errors
    /// The reason why there is none.
    pub fn find_cost(&self, query: &Query) -> Result<f32, PathError> {
        // Straightening changes the cost only of a path that is not the cheapest, or is cut short.
        let is_exact = query.tolerance == 0.0 && query.heuristic.is_none() && query.max_cost.is_none();
        Search {
            finish: if is_exact { Finish::AsFound } else { Finish::Straightened },
            ..Search::new(query.clone())
        }
        .run_to_end(self)
        .map(|path| path.cost)
    }
}

impl Search {
    fn run_to_end(mut self, map: &Map) -> Answer {
        loop {
            if let Some(answer) = self.run(map, &mut Budget::unlimited()) {
                return answer;
            }
        }
    }

    /// A search that has done no work yet.
    pub fn new(query: Query) -> Self {
        Self {
            query,
            scratch: None,
            packed: OnceLock::new(),
            attempt: None,
            restarts: 0,
            is_watched: false,
            finish: Finish::Straightened,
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
        let packed = self.packed.take();
        let mut scratch = self.scratch.take().unwrap_or_else(|| {
            let mut scratch = map.scratch_pool.take();
            if let Some(packed) = packed {
                packed.unpack_into(&mut scratch);
            }
            scratch
        });
        let allowance = budget.left().saturating_mul(1 << self.restarts.saturating_sub(3).min(32));
        let answer =
            budget.lend(allowance, |budget| self.advance(map, &mut scratch, None, budget)).transpose();
        if answer.is_some() && !self.is_watched {
            self.attempt = None;
            map.scratch_pool.give(scratch);
        } else {
            if let Some(Attempt { method, .. }) = self.attempt {
                self.visited.note(method, &scratch, &map.store.layout);
            }
            self.scratch = Some(scratch);
        }
        answer
    }

    fn advance(
        &mut self,
        map: &Map,
        scratch: &mut Scratch,
        hook: Option<&CheckedHook>,
        budget: &mut Budget,
    ) -> Result<Option<Path>, PathError> {
        let mover = self.query.mover.clone();
        let mut graph = map.graph(&mover)?;
        if mover.has_options() || hook.is_some() {
            let home = graph.layout().cell(self.query.start).filter(|_| !self.query.is_passing_start);
            graph = graph.hooked(hook).standing_on(home.unwrap_or(Cell::OUTSIDE));
        }
        if let Some(answer) = self.held_by_zone(&graph) {
            return answer.map(Some);
        }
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
                (Outcome::Paused, _) if attempt.revision == Revision::default() => continue,
                (Outcome::Paused, _) => return Ok(None),
                (Outcome::Found(end), _) => end,
                (Outcome::Exhausted, Aim::Flood(Some((_, slot)))) => scratch.tree.node(slot).cell(),
                (Outcome::Exhausted, Aim::Goal | Aim::Substitutes) if self.query.or_closest => {
                    self.attempt = Some(self.begin(map, &graph, scratch, Some(Aim::Flood(None)), budget)?);
                    continue;
                }
                (Outcome::Exhausted, _) if self.has_limit() && scratch.tree.hit_limit => {
                    return Err(PathError::OverCostLimit);
                }
                (Outcome::Exhausted, _) => return Err(PathError::Unreachable),
            };
            if let Some(path) = self.read(attempt, &graph, scratch, end, budget)? {
                return self.cut_short(map, path, budget).map(Some);
            }
            (self.attempt, self.restarts) = (None, self.restarts + 1);
        }
    }

    /// Whether a cost limit bounds the search. With `or_closest` it only cuts the answer short.
    fn has_limit(&self) -> bool {
        self.query.max_cost.is_some() && !self.query.or_closest
    }

    /// A way that is to be cut short has none, or a goal within the limit could be missed.
    fn tolerance(&self) -> Tolerance {
        let is_cut = self.query.max_cost.is_some() && self.query.or_closest;
        Tolerance::new(if is_cut { 0.0 } else { self.query.tolerance })
    }

    fn limit(&self) -> Result<Cost, PathError> {
        let limit = self.query.max_cost.map_or(Ok(Cost::MAX), |cost| self.query.mover.limit(cost))?;
        Ok(if self.has_limit() { limit } else { Cost::MAX })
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
        move |cell| match (&textbook, &estimate) {
            _ if matches!(attempt.aim, Aim::Flood(_)) => 0,
            (Some(textbook), _) => textbook.remaining(cell),
            (None, estimate) => estimate.as_ref().map_or(0, |estimate| estimate.remaining(cell)),
        }
    }

    /// The path to a cell that has been reached; `None` if an edit has made it costlier than the tree says.
    fn read(
        &self,
        attempt: Attempt,
        graph: &Graph,
        Scratch { tree, two_way, trace, .. }: &mut Scratch,
        end: Cell,
        budget: &mut Budget,
    ) -> Result<Option<Path>, PathError> {
        // With turns a cell has several nodes.
        let slot = match attempt.aim {
            Aim::Flood(closest) => closest.map(|best| best.1),
            _ => attempt.best_end.map(|best| best.1).or_else(|| tree.slot(end)),
        };
        let (planned, expanded) = if let Some(slot) = slot.filter(|_| attempt.method.has_tree()) {
            trace.read_forward(graph, tree, slot, attempt.method == Method::Jumps);
            (tree.node(slot).cost, tree.expanded)
        } else {
            let sprints = &two_way.sprints[attempt.method.sprints()];
            budget.spend(match sprints {
                [forward, backward] => trace.read_two_way(graph, [forward, backward], end),
                _ => trace.read_sprint(graph, &sprints[0], end, attempt.is_reversed),
            });
            (0, sprints.iter().map(|sprint| sprint.expanded).sum())
        };
        if planned >= cost::OVERFLOW {
            return Err(PathError::CostOverflow);
        }
        if attempt.is_reversed {
            trace.reverse();
        }
        trace.begin_at(graph, self.query.start);
        let most = planned as f64 / cost::STRAIGHT as f64 * (1.0 + 1e-5);
        if attempt.is_mended && trace.price(graph).is_none_or(|price| price > most) {
            return Ok(None);
        }
        let finish = if self.query.any_angle { Finish::Taut } else { self.finish };
        budget.spend(trace.corners.len() as u64 * finish.work());
        let mut path = trace.finish(graph, finish).under(graph, self.facings(attempt, graph));
        path.expanded = expanded;
        path.is_partial = attempt.aim != Aim::Goal;
        path.goal_index = target::index_of(graph, &self.query.goal, path.end());
        Ok(Some(path))
    }
}
