//! Chooses how to search, and adds the start.

use super::{Aim, Attempt, Method, Search, Visited};
use crate::cost::{self, Cost};
use crate::geometry::Extent;
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::remoteness::{Remoteness, measured_body};
use crate::query::{SightTest, nearby, target};
use crate::queue::QueueOrder;
use crate::search::{Jumps, Stamp};
use crate::store::Cell;
use crate::{Budget, Goal, Map, PathError};

/// How far round a goal the closest tile is looked for before the start's region is flooded.
const NEARBY: i64 = 64;

impl Search {
    pub(super) fn begin(
        &mut self,
        map: &Map,
        graph: &Graph,
        scratch: &mut Scratch,
        aim: Option<Aim>,
        budget: &mut Budget,
    ) -> Result<Attempt, PathError> {
        let (query, limit) = (&self.query, self.limit()?);
        query.goal.check()?;
        query.heuristic.map_or(Ok(()), crate::Heuristic::check)?;
        let (start, ways_out);
        let (mut seeds, steps_out): (&[Cell], u32) = match graph.start(query.start) {
            Ok(cell) => {
                start = [cell];
                (&start, 0)
            }
            Err(PathError::StartBlocked) if query.leave_walls => {
                let found = graph
                    .layout()
                    .level(query.start.level)
                    .and_then(|level| nearby::ways_out(graph, level, query.start));
                ways_out = found.ok_or(PathError::StartBlocked)?;
                (&ways_out.0, ways_out.1)
            }
            Err(error) => return Err(error),
        };
        let (aim, mut extent) = match aim {
            Some(aim) => (aim, None),
            None => self.take_aim(graph, seeds, &mut scratch.members, budget)?,
        };
        let may_prune = query.heuristic.is_none() && self.restarts < 2 && !self.is_watched;
        let is_one_tile = matches!(aim, Aim::Goal | Aim::Substitutes) && scratch.members.len() == 1;
        let is_reversible = may_prune
            && is_one_tile
            && steps_out == 0
            && matches!(query.goal, Goal::Tile(_))
            && query.max_cost.is_none();
        let is_reversed = is_reversible
            && graph
                .landmarks
                .is_some_and(|landmarks| landmarks.favour_reversal(seeds[0], scratch.members[0]));
        let goal;
        if is_reversed {
            goal = [std::mem::replace(&mut scratch.members[0], seeds[0])];
            (seeds, extent) = (&goal, graph.layout().extent_of(&scratch.members));
        }
        // A jump passes over the limit unseen, and could not tell it from a dead end.
        let method = match may_prune {
            true if is_one_tile && query.max_cost.is_none() && Jumps::pay_off(graph, scratch.members[0]) => {
                Method::Jumps
            }
            true => Method::Canonical,
            false => Method::Plain,
        };
        let step = cost::step(cost::STRAIGHT as f32, graph.cheapest());
        scratch.tree.reset(
            graph.layout().len(),
            step / if method == Method::Jumps { 4 } else { 16 },
            QueueOrder::Exact,
        );
        let attempt = Attempt {
            revision: map.revision(),
            aim,
            method,
            extent,
            stamp: Stamp::default(),
            is_mended: false,
            is_reversed,
            last_expanded: None,
        };
        for &seed in seeds {
            let cost = match steps_out {
                0 => 0,
                steps => {
                    Cost::from(steps - 1) * cost::STRAIGHT
                        + cost::step(cost::STRAIGHT as f32, graph.cost(seed))
                }
            };
            if cost <= limit {
                // A lone seed comes first whatever its estimate.
                let estimate =
                    if seeds.len() == 1 { 0 } else { self.estimator(attempt, graph, &scratch.members)(seed) };
                scratch.tree.add_start(seed, cost, estimate);
            }
            scratch.tree.hit_limit |= cost > limit;
        }
        budget.spend(500 + 20 * scratch.members.len() as u64);
        (self.sight_test, self.visited) = (SightTest::default(), Visited::default());
        if matches!(aim, Aim::Flood(_)) {
            self.remoteness = Remoteness::new(graph, &self.query.goal);
        }
        Ok(attempt)
    }

    fn take_aim(
        &self,
        graph: &Graph,
        seeds: &[Cell],
        members: &mut Vec<Cell>,
        budget: &mut Budget,
    ) -> Result<(Aim, Option<Extent>), PathError> {
        // Regions may not be ready, but with no links it takes none to know that levels are apart.
        let may_reach = |cell| !graph.store.links.is_empty() || graph.layout().level_of(seeds[0]).holds(cell);
        let is_joined =
            |cell| may_reach(cell) && seeds.iter().any(|&seed| graph.region(seed) == graph.region(cell));
        let is_cut_off = |members: &[Cell]| match (seeds, members) {
            _ if self.is_watched || self.query.or_closest || graph.store.is_two_way() => false,
            (&[start], &[goal]) => graph.leads(start, goal) == Some(false),
            _ => false,
        };
        let error = match target::resolve(graph, &self.query.goal, members) {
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
        let goal = &self.query.goal;
        if let Some(area) =
            goal.area().filter(|area| may_look && i64::from(area.bounds().1.hex_steps()) <= NEARBY)
            && let Some(level) = graph.layout().level(area.anchor().level).filter(|_| !goal.is_flight())
        {
            nearby::nearest(level, (area, measured_body(graph, goal)), NEARBY, is_joined, members, budget);
        }
        Ok((
            if members.is_empty() { Aim::Flood(None) } else { Aim::Substitutes },
            graph.layout().extent_of(members),
        ))
    }
}
