//! Chooses how to search, and adds the start.

use super::{Aim, Attempt, Keys, Method, Search, UNMENDABLE_ATTEMPTS, Visited};
use crate::cost::{self, Cost};
use crate::geometry::Extent;
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::remoteness::{Remoteness, measured_body};
use crate::query::{GoalTest, nearby, range_rim, target};
use crate::queue::QueueOrder;
use crate::search::{BlockSearch, Jumps};
use crate::store::Cell;
use crate::{Budget, Feature, Goal, Map, PathError, Relation};

/// How far round a goal the closest tile is looked for before the start's region is flooded.
const NEARBY: i64 = 64;
/// A range that is no more steps away than this is quicker to search for than to list.
const NEAR_RANGE: i32 = 16;

/// The box round such a range, if its target can be reached, so that listing it could show no error.
fn near_range(graph: &Graph, goal: &Goal, start: Cell) -> Option<Extent> {
    let (area, Relation::Within(range) | Relation::InSight(range)) = goal.around()? else { return None };
    let (level, centre) = (graph.layout().level_of(start), graph.open_cell(area.anchor())?);
    let extent = target::box_round(level, area, range);
    let is_near =
        level.holds(centre) && !level.wraps() && extent.gap(level.point(start)).square_steps() <= NEAR_RANGE;
    (is_near
        && goal.minimum() == 0.0
        && BlockSearch::fits(graph)
        && graph.may_end_on(centre)
        && graph.leads(start, centre)?)
    .then_some(extent)
}

/// A set of so few members is listed at once, and one of so many never.
const FEW_MEMBERS: usize = 32;
const MOST_LISTED: usize = 8192;

impl Search {
    /// As much as listing a set would take, which brings in the estimate and the regions. So neither choice is ever much the worse.
    pub(super) fn outward_work(goal: &Goal) -> Option<u64> {
        let Goal::Set(set) = goal else { return None };
        match set.free() {
            _ if goal.is_flight() || set.margin(1).is_none() => None,
            0..=FEW_MEMBERS => None,
            MOST_LISTED.. => Some(u64::MAX),
            _ => Some(target::listing_work(goal)),
        }
    }

    /// That of [`resolve_goal`](Self::resolve_goal).
    pub(super) fn listing_work(&self) -> u64 {
        if self.outward_work.is_some() { 0 } else { target::listing_work(&self.query.goal) }
    }

    pub(super) fn begin(
        &mut self,
        map: &Map,
        graph: &Graph,
        scratch: &mut Scratch,
        aim: Option<Aim>,
        budget: &mut Budget,
    ) -> Result<Attempt, PathError> {
        let (query, limit) = (&self.query, self.limit()?);
        let Scratch { members, seeds, .. } = scratch;
        let steps_out = self.find_seeds(graph, seeds)?;
        let (aim, mut extent) = match aim {
            Some(aim) => (aim, None),
            None => self.take_aim(graph, seeds, members, budget)?,
        };
        if matches!(aim, Aim::Flood(_)) {
            members.clear();
        }
        budget.spend(250 + 20 * members.len() as u64);
        let is_free = query.heuristic.is_none() && !self.is_watched && BlockSearch::fits(graph);
        let is_listed = is_free
            && (aim == Aim::Substitutes || aim == Aim::Goal && target::is_listed_whole(&query.goal, members));
        // An estimate is best for one tile, so a goal of many is where the search sets out from.
        let is_reversed = is_listed
            && steps_out == 0
            && !self.needs_tree
            && (members.len() > 1
                || graph.landmarks.is_some_and(|landmarks| landmarks.favour_reversal(seeds[0], members[0])));
        if is_reversed {
            std::mem::swap(seeds, members);
            Self::keep_joined(graph, seeds, members[0]);
            extent = graph.layout().extent_of(members);
        }
        let may_jump = is_listed && members.len() == 1 && self.restarts < UNMENDABLE_ATTEMPTS;
        let method = match is_free {
            true if may_jump && Jumps::pay_off(graph, members[0]) => Method::Jumps,
            true if !self.needs_tree => Method::Blocks,
            _ if query.mover.has(Feature::TurnCost) => Method::Turning,
            _ => Method::Plain,
        };
        let attempt = Attempt {
            revision: map.revision(),
            aim,
            method,
            extent,
            keys: Keys::Unknown,
            is_reversed,
            last_expanded: None,
            best_end: None,
            mends: None,
        };
        let cost_of_seed = |seed| self.cost_of_seed(graph, steps_out, seed);
        if method == Method::Blocks {
            Self::start_blocks(&attempt, graph, scratch, cost_of_seed, limit);
        } else {
            self.plant_tree(&attempt, graph, scratch, cost_of_seed, limit);
        }
        (self.end_test, self.visited) = (GoalTest::default(), Visited::default());
        if matches!(aim, Aim::Flood(_)) {
            self.remoteness = Remoteness::new(graph, &self.query.goal);
        }
        Ok(attempt)
    }

    /// What it costs to get to a seed: by a fall, or by so many steps out of a wall.
    pub(super) fn cost_of_seed(&self, graph: &Graph, steps_out: u32, seed: Cell) -> Cost {
        match steps_out.checked_sub(1) {
            Some(through_wall) => {
                Cost::from(through_wall) * cost::STRAIGHT
                    + cost::step(cost::STRAIGHT as f32, graph.cost(seed))
            }
            None => graph.fall_from_pos(self.query.start).map_or(0, |fall| fall.cost),
        }
    }

    /// Leaves out the cells that no way leads to from the start, as far as the regions tell.
    pub(super) fn keep_joined(graph: &Graph, cells: &mut Vec<Cell>, start: Cell) {
        if cells.len() > 1
            && let Some(region) = graph.region(start)
        {
            cells.retain(|&cell| graph.region(cell) == Some(region));
        }
    }

    pub(super) fn check(&self, graph: &Graph) -> Result<(), PathError> {
        let query = &self.query;
        self.limit()?;
        query.goal.check()?;
        query.heuristic.map_or(Ok(()), crate::Heuristic::check)?;
        if !(0.0..).contains(&query.tolerance) {
            return Err(PathError::InvalidTolerance(query.tolerance));
        }
        if query.any_angle {
            query.mover.check_with(Feature::AnyAngle)?;
        }
        graph.check_facing(query.start, query.start_facing)?;
        let end = || query.goal.area().map_or(query.start, |area| area.anchor());
        query.end_facing.map_or(Ok(()), |facing| graph.check_facing(end(), Some(facing)))
    }

    fn plant_tree(
        &self,
        attempt: &Attempt,
        graph: &Graph,
        scratch: &mut Scratch,
        cost_of_seed: impl Fn(Cell) -> Cost,
        limit: Cost,
    ) {
        let Scratch { tree, members, seeds, .. } = scratch;
        let step = cost::step(cost::STRAIGHT as f32, graph.cheapest());
        tree.reset(
            graph.layout().len(),
            // A platformer's keys lie whole steps apart, and further.
            step / match attempt.method {
                Method::Jumps => 4,
                _ if graph.is_platformer() => 1,
                _ => 16,
            },
            QueueOrder::Exact,
        );
        // A lone seed comes first whatever its estimate.
        let estimate = (seeds.len() > 1).then(|| self.estimator(attempt, graph, members));
        for &seed in &*seeds {
            let cost = cost_of_seed(seed);
            if cost <= limit {
                tree.add_start(seed, cost, estimate.as_ref().map_or(0, |estimate| estimate(seed)));
            }
            tree.hit_limit |= cost > limit;
        }
    }

    /// Lists the start, where it falls to, or the nearest ways out of the wall that it is in. Returns the steps through that.
    pub(super) fn find_seeds(&self, graph: &Graph, seeds: &mut Vec<Cell>) -> Result<u32, PathError> {
        let start = self.query.start;
        seeds.clear();
        match graph.start(start) {
            Err(PathError::StartBlocked) if let Some(fall) = graph.fall_from_pos(start) => {
                seeds.push(fall.cell);
                Ok(0)
            }
            Err(PathError::StartBlocked) if self.query.leave_walls => {
                let found =
                    graph.layout().level(start.level).and_then(|level| nearby::ways_out(graph, level, start));
                let (ways_out, steps) = found.ok_or(PathError::StartBlocked)?;
                seeds.extend(ways_out);
                Ok(steps)
            }
            cell => {
                seeds.push(cell?);
                Ok(0)
            }
        }
    }

    /// Lists the cells of the goal, or just those of them that a way from the seeds could come to first.
    pub(super) fn resolve_goal(
        &self,
        graph: &Graph,
        seeds: &[Cell],
        members: &mut Vec<Cell>,
    ) -> Result<Option<Extent>, PathError> {
        let (goal, is_textbook) = (&self.query.goal, self.query.heuristic.is_some() || self.is_watched);
        match *seeds {
            _ if self.outward_work.is_some() => {
                members.clear();
                Ok(None)
            }
            [start] if !is_textbook && let Some(extent) = near_range(graph, goal, start) => {
                members.clear();
                Ok(Some(extent))
            }
            [start] if !is_textbook && range_rim::list(graph, goal, start, members) => {
                Ok(graph.layout().extent_of(members))
            }
            _ => target::resolve(graph, goal, members),
        }
    }

    pub(super) fn take_aim(
        &self,
        graph: &Graph,
        seeds: &[Cell],
        members: &mut Vec<Cell>,
        budget: &mut Budget,
    ) -> Result<(Aim, Option<Extent>), PathError> {
        // Regions may not be ready, but with no links it takes none to know that levels are apart.
        let may_reach = |cell| graph.may_leave_level() || graph.layout().level_of(seeds[0]).holds(cell);
        let is_joined =
            |cell| may_reach(cell) && seeds.iter().any(|&seed| graph.region(seed) == graph.region(cell));
        let is_cut_off = |members: &[Cell]| match (seeds, members) {
            _ if self.is_watched || self.query.or_closest || graph.is_two_way() => false,
            (&[start], &[goal]) => graph.leads(start, goal) == Some(false),
            _ => false,
        };
        budget.spend(self.listing_work());
        let error = match self.resolve_goal(graph, seeds, members) {
            // One-way steps can keep a goal out of reach although it lies in the same region.
            Ok(_) if is_cut_off(members) => PathError::Unreachable,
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
        let may_look = self.query.heuristic.is_none() && graph.region(seeds[0]).is_some();
        let (goal, may_end) = (&self.query.goal, |cell| is_joined(cell) && graph.may_end_on(cell));
        if let Some(area) =
            goal.area().filter(|area| may_look && i64::from(area.bounds().1.hex_steps()) <= NEARBY)
            && let Some(level) = graph.layout().level(area.anchor().level).filter(|_| !goal.is_flight())
        {
            nearby::nearest(level, (area, measured_body(graph, goal)), NEARBY, may_end, members, budget);
        }
        Ok((
            if members.is_empty() { Aim::Flood(f64::INFINITY) } else { Aim::Substitutes },
            graph.layout().extent_of(members),
        ))
    }
}
