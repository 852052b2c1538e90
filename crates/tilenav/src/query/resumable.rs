//! One search from its query to its answer, across pauses and edits.

mod beeline;
mod begin;
mod by_blocks;
mod cut_short;
mod expand;
mod horizon;
mod mend;
mod mend_tree;
mod packed;
mod turning;
mod visited;

use std::sync::{Arc, OnceLock};

use horizon::Horizon;
use packed::Packed;
use visited::Visited;

use super::remoteness::Remoteness;
use super::{End, GoalTest, target};
use crate::cost::{self, Cost};
use crate::geometry::Extent;
use crate::index::Graph;
use crate::map::Scratch;
use crate::path::{Finish, PathBuilder};
use crate::rules::CheckedHook;
use crate::search::{CombinedEstimate, Estimate, NamedEstimate, Outcome, Slot, Stamp, Tolerance};
use crate::store::Cell;
use crate::{Budget, Direction, Map, Path, PathError, Query, Revision, StepHook};

/// After so many spoilt attempts a search neither jumps nor keeps to a named heuristic. Any other can be mended.
const UNMENDABLE_ATTEMPTS: u32 = 2;

/// A search that can pause. Its answer is right for the map as it is when the answer is given.
#[derive(Debug)]
pub struct Search {
    pub(super) query: Query,
    /// While `query` leaves out members of the goal that lie far away: what was asked.
    horizon: Option<Box<Horizon>>,
    pub(super) scratch: Option<Box<Scratch>>,
    /// What its clones share. A clone has only this until it runs.
    packed: OnceLock<Arc<Packed>>,
    pub(super) attempt: Option<Attempt>,
    /// Attempts that edits have spoiled.
    restarts: u32,
    /// Whether the costs have been found to lie too far apart for blocks.
    needs_tree: bool,
    /// For a large set: the work for which it goes on outward from the start, before it lists the members after all.
    outward_work: Option<u64>,
    /// Whether every tile is to be expanded in turn, for someone to watch.
    pub(super) is_watched: bool,
    finish: Finish,
    /// What the attempt has learnt of its goal.
    end_test: GoalTest,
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
    /// Whether it runs from the goal to the start, which then is the only member.
    is_reversed: bool,
    pub last_expanded: Option<Slot>,
    /// With turns: the best node on the goal so far, and its cost with the last turn.
    best_end: Option<(Cost, Slot)>,
    /// `None` until its tree is first mended.
    mends: Option<mend_tree::Mends>,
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
    /// Every reachable tile is visited. Those that tie for closest so far are listed, and this is how far off they are.
    Flood(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Jumps,
    Blocks,
    /// Every step of every tile.
    Plain,
    /// The same for each heading.
    Turning,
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
            outward_work: Self::outward_work(&query.goal),
            query,
            horizon: None,
            needs_tree: false,
            scratch: None,
            packed: OnceLock::new(),
            attempt: None,
            restarts: 0,
            is_watched: false,
            finish: Finish::Straightened,
            end_test: GoalTest::default(),
            remoteness: Remoteness::default(),
            visited: Visited::default(),
        }
    }

    /// What is being searched for.
    pub fn query(&self) -> &Query {
        self.horizon.as_ref().map_or(&self.query, |horizon| &horizon.asked)
    }

    /// Changes the marks that the mover [ignores](crate::Mover::ignore), for when they have moved on the map.
    pub fn ignore(&mut self, marks: impl IntoIterator<Item = crate::Mark>) {
        self.query.mover.ignore(marks);
        if let Some(horizon) = &mut self.horizon {
            horizon.asked.mover = self.query.mover.clone();
        }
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
            if self.attempt.is_some_and(|attempt| attempt.method != Method::Blocks) {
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
        if self.attempt.is_none() && self.horizon.is_none() {
            self.check(&graph)?;
            budget.spend(150);
            if self.find_beeline(&graph, &mut scratch.trace).is_some() {
                let mut path = self.finish_path(&graph, &mut scratch.trace, [None; 2], budget);
                path.expanded = 1;
                return self.cut_short(map, path, budget).map(Some);
            }
            self.draw_horizon(&graph, budget);
        }
        loop {
            let Some(answer) = self.search(map, &graph, scratch, budget).transpose() else { return Ok(None) };
            if let Some(answer) = self.check_horizon(&graph, answer, budget) {
                return self.cut_short(map, answer?, budget).map(Some);
            }
        }
    }

    fn search(
        &mut self,
        map: &Map,
        graph: &Graph,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Result<Option<Path>, PathError> {
        loop {
            let mut attempt = match self.attempt.take() {
                None => self.begin(map, graph, scratch, None, budget)?,
                Some(attempt) if attempt.revision == map.revision() => attempt,
                Some(attempt) => {
                    self.attempt = self.mend(attempt, map, graph, scratch, budget);
                    self.restarts += u32::from(self.attempt.is_none() && !self.is_watched);
                    if self.restarts >= UNMENDABLE_ATTEMPTS && self.query.heuristic.take().is_some() {
                        self.query.tolerance = 0.0;
                    }
                    continue;
                }
            };
            let outcome = self.run_in_slices(&mut attempt, graph, scratch, budget)?;
            self.attempt = Some(attempt);
            let hit_limit = if attempt.method == Method::Blocks {
                scratch.blocks.hit_limit
            } else {
                scratch.tree.hit_limit
            };
            let end = match (outcome, attempt.aim) {
                (Outcome::Paused, _) if attempt.revision == Revision::default() => continue,
                (Outcome::Paused, _) => return Ok(None),
                (Outcome::Found(end), _) => end,
                (Outcome::Exhausted, Aim::Flood(_))
                    if attempt.mends.is_some() && self.has_flooded_goal(graph, scratch, budget) =>
                {
                    (self.attempt, self.restarts) = (None, self.restarts + 1);
                    continue;
                }
                (Outcome::Exhausted, Aim::Flood(_)) => {
                    Self::cheapest_member(&attempt, graph, scratch).ok_or(PathError::Unreachable)?
                }
                (Outcome::Exhausted, _) if self.query.or_closest => {
                    let flood = Some(Aim::Flood(f64::INFINITY));
                    self.attempt = Some(self.begin(map, graph, scratch, flood, budget)?);
                    continue;
                }
                (Outcome::Exhausted, _) if self.has_limit() && hit_limit => {
                    return Err(PathError::OverCostLimit);
                }
                (Outcome::Exhausted, _) => return Err(PathError::Unreachable),
            };
            return self.read(&attempt, graph, scratch, end, budget).map(Some);
        }
    }

    /// After a flood: the one of the closest tiles that costs least to reach.
    fn cheapest_member(
        attempt: &Attempt,
        graph: &Graph,
        Scratch { tree, blocks, members, .. }: &Scratch,
    ) -> Option<End> {
        let way_to = |&cell: &Cell| match attempt.method {
            Method::Blocks => {
                blocks.way_to(graph.layout(), cell).map(|(place, cost)| (cost, End::Place(place)))
            }
            _ => tree.cheapest(cell).map(|slot| (tree.node(slot).cost, End::Node(slot))),
        };
        members.iter().filter_map(way_to).min_by_key(|way| way.0).map(|way| way.1)
    }

    /// Whether a cost limit bounds the search. With `or_closest` it only cuts the answer short.
    fn has_limit(&self) -> bool {
        self.query.max_cost.is_some() && !self.query.or_closest
    }

    /// A search with a limit has none, or a goal within the limit could be missed.
    fn tolerance(&self) -> Tolerance {
        Tolerance::new(if self.query.max_cost.is_some() { 0.0 } else { self.query.tolerance })
    }

    fn limit(&self) -> Result<Cost, PathError> {
        let limit = self.query.max_cost.map_or(Ok(Cost::MAX), |cost| self.query.mover.limit(cost))?;
        Ok(if self.has_limit() { limit } else { Cost::MAX })
    }

    /// The estimate that the attempt uses, for single cells.
    pub(super) fn estimator<'a>(
        &self,
        attempt: &Attempt,
        graph: &'a Graph<'a>,
        goals: &'a [Cell],
    ) -> impl Fn(Cell) -> Cost + use<'a> {
        let textbook = self.query.heuristic.map(|heuristic| NamedEstimate {
            heuristic,
            graph,
            extent: attempt.extent,
            goals,
        });
        let is_flood = matches!(attempt.aim, Aim::Flood(_));
        let estimate = (textbook.is_none() && !is_flood)
            .then(|| CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, goals));
        move |cell| match (&textbook, &estimate) {
            _ if is_flood => 0,
            (Some(textbook), _) => textbook.remaining(cell),
            (None, estimate) => estimate.as_ref().map_or(0, |estimate| estimate.remaining(cell)),
        }
    }

    fn read(
        &self,
        attempt: &Attempt,
        graph: &Graph,
        Scratch { tree, blocks, trace, .. }: &mut Scratch,
        end: End,
        budget: &mut Budget,
    ) -> Answer {
        let expanded = match end {
            End::Node(slot) if tree.node(slot).cost >= cost::OVERFLOW => return Err(PathError::CostOverflow),
            End::Node(slot) => {
                trace.read_forward(graph, tree, slot, attempt.method == Method::Jumps, attempt.is_reversed);
                if self.query.tolerance > 0.0 || self.query.heuristic.is_some() {
                    trace.doubt_total();
                }
                tree.expanded
            }
            End::Place(place) => {
                budget.spend(trace.read_blocks(graph, blocks, place));
                blocks.expanded
            }
        };
        trace.begin_at(graph, self.query.start);
        let mut path = self.finish_path(graph, trace, self.facings(attempt, graph), budget);
        path.expanded = expanded;
        path.is_partial = attempt.aim != Aim::Goal;
        Ok(path)
    }

    fn finish_path(
        &self,
        graph: &Graph,
        trace: &mut PathBuilder,
        facings: [Option<Direction>; 2],
        budget: &mut Budget,
    ) -> Path {
        let finish = if self.query.any_angle { Finish::Taut } else { self.finish };
        budget.spend(trace.work(graph, finish));
        let mut path = trace.finish(graph, finish).under(graph, facings);
        path.goal_index = target::index_of(graph, &self.query.goal, path.end());
        path
    }
}
