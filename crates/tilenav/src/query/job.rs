//! One search from its query to its answer, across pauses and edits.

use super::{nearby, target};
use crate::cost::{self, Cost};
use crate::grid::Cell;
use crate::search::{
    Blind, Estimate, Extent, Forward, Guide, Jumps, Node, Order, Outcome, Ruler, Rules, Scratch, Slot,
    Textbook,
};
use crate::view::Ground;
use crate::{Budget, Goal, Map, Path, PathError, Query, Revision};

/// How far round a goal the closest tile is looked for before the start's region is flooded.
const NEARBY: i64 = 64;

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
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt {
    pub revision: Revision,
    aim: Aim,
    method: Method,
    extent: Option<Extent>,
    stamp: (Ruler, u64),
    /// Whether the tree holds ways from before an edit.
    is_mended: bool,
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
        Self { query, scratch: None, attempt: None, restarts: 0, is_watched: false }
    }

    /// What is being searched for.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Goes on within the budget; `None` if that ran out first.
    ///
    /// A search that edits keep spoiling overdraws its budget, by more each time, so it always ends.
    pub fn run(&mut self, map: &Map, budget: &mut Budget) -> Option<Answer> {
        let mut scratch = self.scratch.take().unwrap_or_else(|| map.spares.take());
        let allowance = budget.left().saturating_mul(1 << self.restarts.saturating_sub(3).min(32));
        let answer = budget.lend(allowance, |budget| self.advance(map, &mut scratch, budget)).transpose();
        if answer.is_some() && !self.is_watched {
            self.attempt = None;
            map.spares.give(scratch);
        } else {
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
        let ground = map.ground(&mover)?;
        loop {
            let mut attempt = match self.attempt.take() {
                None => self.begin(map, &ground, scratch, None, budget)?,
                Some(attempt) if attempt.revision == map.revision() => attempt,
                Some(attempt) => {
                    self.attempt = self.mend(attempt, map, &ground, scratch);
                    self.restarts += u32::from(self.attempt.is_none() && !self.is_watched);
                    continue;
                }
            };
            let outcome = self.grow(&mut attempt, &ground, scratch, budget)?;
            self.attempt = Some(attempt);
            let end = match (outcome, attempt.aim) {
                (Outcome::Paused, _) => return Ok(None),
                (Outcome::Found(end), _) | (Outcome::Exhausted, Aim::Flood(Some((_, end)))) => end,
                (Outcome::Exhausted, Aim::Goal | Aim::Substitutes) if self.query.or_closest => {
                    self.attempt = Some(self.begin(map, &ground, scratch, Some(Aim::Flood(None)), budget)?);
                    continue;
                }
                (Outcome::Exhausted, _) if scratch.tree.hit_limit => return Err(PathError::OverCostLimit),
                (Outcome::Exhausted, _) => return Err(PathError::Unreachable),
            };
            if let Some(path) = self.read(attempt, &ground, scratch, end, budget)? {
                return Ok(Some(path));
            }
            (self.attempt, self.restarts) = (None, self.restarts + 1);
        }
    }

    fn limit(&self) -> Result<Cost, PathError> {
        self.query.max_cost.map_or(Ok(Cost::MAX), |cost| self.query.mover.limit(cost))
    }

    fn begin(
        &self,
        map: &Map,
        ground: &Ground,
        scratch: &mut Scratch,
        aim: Option<Aim>,
        budget: &mut Budget,
    ) -> Result<Attempt, PathError> {
        let (query, limit) = (&self.query, self.limit()?);
        query.goal.check()?;
        query.heuristic.map_or(Ok(()), crate::Heuristic::check)?;
        let (start, ways_out);
        let (seeds, steps_out): (&[Cell], u32) = match ground.start(query.start) {
            Ok(cell) => {
                start = [cell];
                (&start, 0)
            }
            Err(PathError::StartBlocked) if query.leave_walls => {
                let found = ground
                    .layout()
                    .level(query.start.level)
                    .and_then(|block| nearby::ways_out(ground, block, query.start));
                ways_out = found.ok_or(PathError::StartBlocked)?;
                (&ways_out.0, ways_out.1)
            }
            Err(error) => return Err(error),
        };
        let (aim, extent) = match aim {
            Some(aim) => (aim, None),
            None => self.take_aim(ground, seeds, &mut scratch.members, budget)?,
        };
        let may_prune = query.heuristic.is_none() && self.restarts < 2 && !self.is_watched;
        let is_one_tile = matches!(aim, Aim::Goal | Aim::Substitutes) && scratch.members.len() == 1;
        // A jump passes over the limit unseen, and could not tell it from a dead end.
        let method = match may_prune {
            true if is_one_tile
                && query.max_cost.is_none()
                && Jumps::new(ground, scratch.members[0]).is_some() =>
            {
                Method::Jumps
            }
            true => Method::Canonical,
            false => Method::Plain,
        };
        let step = cost::step(cost::STRAIGHT as f32, ground.cheapest());
        scratch.tree.reset(
            ground.layout().len(),
            step / if method == Method::Jumps { 4 } else { 16 },
            Order::Exact,
        );
        let attempt = Attempt {
            revision: map.revision(),
            aim,
            method,
            extent,
            stamp: (Ruler::default(), 0),
            is_mended: false,
            last_expanded: None,
        };
        for &seed in seeds {
            let cost = match steps_out {
                0 => 0,
                steps => {
                    Cost::from(steps - 1) * cost::STRAIGHT
                        + cost::step(cost::STRAIGHT as f32, ground.cost(seed))
                }
            };
            if cost <= limit {
                let estimate = self.estimator(attempt, ground, &scratch.members)(seed);
                scratch.tree.plant(seed, cost, estimate);
            }
            scratch.tree.hit_limit |= cost > limit;
        }
        budget.spend(500 + 20 * scratch.members.len() as u64);
        Ok(attempt)
    }

    fn take_aim(
        &self,
        ground: &Ground,
        seeds: &[Cell],
        members: &mut Vec<Cell>,
        budget: &mut Budget,
    ) -> Result<(Aim, Option<Extent>), PathError> {
        let is_joined = |cell| seeds.iter().any(|&seed| ground.region(seed) == ground.region(cell));
        let error = match target::resolve(ground, &self.query.goal, members) {
            Ok(extent)
                if self.is_watched || members.is_empty() || members.iter().any(|&cell| is_joined(cell)) =>
            {
                return Ok((Aim::Goal, extent));
            }
            Ok(_) => PathError::Unreachable,
            Err(error) => error,
        };
        if !self.query.or_closest {
            return Err(error);
        }
        members.clear();
        // Where ties are broken by an estimate, the answer must not depend on the state of the indexes.
        let may_look = self.query.heuristic.is_none() && ground.region(seeds[0]).is_some();
        if let Goal::Tile(centre) | Goal::Within { centre, .. } | Goal::InSight { centre, .. } =
            self.query.goal
            && let Some(block) = ground.layout().level(centre.level).filter(|_| may_look)
        {
            nearby::nearest(block, centre, NEARBY, is_joined, members, budget);
        }
        Ok((
            if members.is_empty() { Aim::Flood(None) } else { Aim::Substitutes },
            Extent::of(ground, members),
        ))
    }

    /// The estimate that the attempt uses, for single cells.
    pub(super) fn estimator<'a>(
        &self,
        attempt: Attempt,
        ground: &'a Ground<'a>,
        goals: &'a [Cell],
    ) -> impl Fn(Cell) -> Cost + use<'a> {
        let textbook = self.query.heuristic.map(|heuristic| Textbook {
            heuristic,
            ground,
            extent: attempt.extent,
            goals,
        });
        let guide = (textbook.is_none() && !matches!(attempt.aim, Aim::Flood(_)))
            .then(|| Guide::new(ground, attempt.extent, goals));
        move |cell| {
            let point = ground.layout().block(cell).point(cell);
            match (&textbook, &guide) {
                _ if matches!(attempt.aim, Aim::Flood(_)) => 0,
                (Some(textbook), _) => textbook.remaining(cell, point),
                (None, guide) => guide.as_ref().map_or(0, |guide| guide.remaining(cell, point)),
            }
        }
    }

    fn grow(
        &self,
        attempt: &mut Attempt,
        ground: &Ground,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Result<Outcome, PathError> {
        let (Scratch { tree, members, .. }, goal) = (scratch, &self.query.goal);
        let rules = Rules { limit: self.limit()?, ..Rules::EXACT };
        let steps = if attempt.method == Method::Canonical {
            Forward::canonical(ground)
        } else {
            Forward::all(ground)
        };
        let last_expanded = &mut attempt.last_expanded;
        if let Aim::Flood(closest) = &mut attempt.aim {
            let note = |slot, node: Node| {
                let remoteness = target::remoteness(ground, goal, node.cell());
                if closest.is_none_or(|(best, _)| remoteness < best) {
                    *closest = Some((remoteness, slot));
                }
                *last_expanded = Some(slot);
                false
            };
            let weight = if let Goal::AnyOf(tiles) = goal { 1 + tiles.len() as u64 / 8 } else { 1 };
            let mut share = Budget::new(budget.left().div_ceil(weight));
            let outcome = tree.grow(&steps, &Blind, note, rules, &mut share);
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
                None if is_listed_whole => members.contains(&node.cell()),
                None => target::accepts(ground, goal, members, node.cell()),
            }
        };
        if let Some(heuristic) = self.query.heuristic {
            let textbook = Textbook { heuristic, ground, extent: attempt.extent, goals: members };
            return Ok(tree.grow(
                &steps,
                &textbook,
                is_goal,
                Rules { reopen: heuristic.reopens(), ..rules },
                budget,
            ));
        }
        let guide = Guide::new(ground, attempt.extent, members);
        attempt.stamp = guide.stamp();
        let jumps = (attempt.method == Method::Jumps).then(|| Jumps::new(ground, members[0]));
        Ok(match jumps {
            Some(Some(jumps)) => tree.grow(&jumps, &guide, is_goal, rules, budget),
            // The mover lost its indexes while the search was paused.
            Some(None) => {
                attempt.revision = Revision::default();
                Outcome::Paused
            }
            None => tree.grow(&steps, &guide, is_goal, rules, budget),
        })
    }

    /// Brings a paused attempt up to date; `None` if it must start again.
    ///
    /// Ways that got cheaper are spread by reopening. Ways that got dearer are left in the tree, and
    /// noticed only if the answer uses one.
    fn mend(
        &self,
        mut attempt: Attempt,
        map: &Map,
        ground: &Ground,
        scratch: &mut Scratch,
    ) -> Option<Attempt> {
        let edits = map.edits_since(attempt.revision)?;
        let Scratch { tree, members, .. } = scratch;
        let has_same_ends = attempt.aim == Aim::Goal && !matches!(self.query.goal, Goal::InSight { .. }) && {
            let mut now = Vec::new();
            ground
                .open_cell(self.query.start)
                .is_some_and(|start| tree.slot(start) == Some(0) && tree.node(0).cost == 0)
                && target::resolve(ground, &self.query.goal, &mut now).is_ok()
                && now == *members
        };
        let mut touched = Vec::new();
        let mut touches_goal = false;
        for &edit in edits {
            ground.near_edit(edit, |cell| {
                touched.extend(tree.slot(cell));
                touches_goal |= members.binary_search(&cell).is_ok();
            });
        }
        let is_textbook = self.query.heuristic.is_some();
        if attempt.method != Method::Plain
            || !has_same_ends
            || touches_goal
            || is_textbook && !touched.is_empty()
        {
            return None;
        }
        attempt.revision = map.revision();
        if !is_textbook {
            attempt.is_mended = true;
            if Guide::new(ground, attempt.extent, members).stamp() != attempt.stamp {
                touched.extend((0..tree.nodes.len() as Slot).filter(|&slot| !tree.node(slot).is_closed()));
            }
            let estimate = self.estimator(attempt, ground, members);
            if !touched.is_empty() {
                tree.queue.rewind();
            }
            touched.into_iter().for_each(|slot| tree.reopen(slot, estimate(tree.node(slot).cell())));
        }
        Some(attempt)
    }

    /// The path to a node; `None` if an edit has made it dearer than the tree says.
    fn read(
        &self,
        attempt: Attempt,
        ground: &Ground,
        Scratch { tree, trace, .. }: &mut Scratch,
        end: Slot,
        budget: &mut Budget,
    ) -> Result<Option<Path>, PathError> {
        let planned = tree.node(end).cost;
        if planned >= cost::OVERFLOW {
            return Err(PathError::CostOverflow);
        }
        trace.read_forward(ground, tree, end, attempt.method == Method::Jumps);
        trace.begin_at(self.query.start);
        let most = planned as f64 / cost::STRAIGHT as f64 * (1.0 + 1e-5);
        if attempt.is_mended && trace.price(ground).is_none_or(|price| price > most) {
            return Ok(None);
        }
        budget.spend(trace.corners.len() as u64 * if self.query.any_angle { 500 } else { 90 });
        let mut path = trace.finish(ground, self.query.any_angle);
        path.expanded = tree.expanded;
        path.is_partial = attempt.aim != Aim::Goal;
        path.goal_index = target::index_of(&self.query.goal, path.end());
        Ok(Some(path))
    }
}
