//! Turns a place in the queue into a search, from where the agent and its goal are now.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::{Feature, Goal, Path, PathError, Relation, Search};

use super::planner::{Answer, QueueEntry, SearchContext};
use super::pool::Job;
use crate::order::{Asked, Cause, Claims, GoalContext, Order, OrderState, Places};
use crate::sources::{Applied, Locator};
use crate::{NavGrid, NavPlane, NavPos};

/// This keeps an agent off one tile.
const GATE_BERTH: f32 = 0.5;

/// What the planner reads of agents.
#[derive(SystemParam)]
pub(super) struct PlannerAgents<'w, 's> {
    pub grid: Res<'w, NavGrid>,
    locator: Locator<'w, 's>,
    claims: ResMut<'w, Claims>,
    agents: Query<'w, 's, (&'static mut Order, Asked, Option<&'static Applied>)>,
}

impl PlannerAgents<'_, '_> {
    /// What an entry's search is for, if its agent still wants the answer.
    pub fn claim(&mut self, entry: QueueEntry) -> Option<Cause> {
        let (mut order, asked, _) = self.agents.get_mut(entry.entity).ok()?;
        order.claim(entry.ticket, &asked)
    }

    pub fn put_back(&mut self, entry: QueueEntry) {
        if let Ok((mut order, ..)) = self.agents.get_mut(entry.entity) {
            order.set_running(entry.ticket, false);
        }
    }

    /// Brings a paused search up to date with its agent; `false` if it has to start again.
    pub fn refresh(&self, job: &mut Job) -> bool {
        let (grid, context) = (&*self.grid, &mut job.context);
        let entity = context.entry.entity;
        let Ok((order, asked, applied)) = self.agents.get(entity) else { return false };
        let is_at =
            |&(target, then): &(Entity, _)| self.locator.body(grid, target).map(|body| body.0) == then;
        context.has_target_moved = !context.places.targets.iter().all(is_at);
        job.is_start_stale = context.terms.start.is_none()
            && order.stand(grid, &self.locator, entity, asked.path) != context.places.own;
        if !context.has_target_moved
            && context.terms.has_tracked()
            && let Some(then) = &context.resolved
        {
            let mover = Applied::mover_of(applied, self.locator.mover(entity), grid);
            let start = NavPos::of(job.search.query().start);
            if context
                .terms
                .has_floor_moved(then, &GoalContext::new(grid, Some(&self.locator), &mover, start))
            {
                return false;
            }
        }
        job.search.ignore(Applied::own_marks(applied, grid));
        job.search.query().mover.has_same_rules(&self.locator.mover(entity).0)
    }

    /// Notes the member of a set that a search has chosen, and claims it. `None` if that has gone, or been claimed meanwhile.
    pub fn conclude(
        &mut self,
        mut context: SearchContext,
        result: Result<Path, PathError>,
    ) -> Option<Answer> {
        let (grid, locator, entity) = (&*self.grid, &self.locator, context.entry.entity);
        if let (Ok(path), Some(resolved), true) = (&result, &mut context.resolved, context.terms.names_set())
        {
            let mover = Applied::mover_of(self.agents.get(entity).ok()?.2, locator.mover(entity), grid);
            let surroundings = GoalContext::new(grid, Some(locator), &mover, NavPos::of(path.start().pos()));
            let chosen = context.terms.narrow(resolved, &surroundings, path).ok()?;
            if let Some((chosen, (set, member))) = chosen.zip(context.terms.set_member()) {
                if context.terms.claiming && !self.claims.take(entity, set, chosen.id()) {
                    return None;
                }
                // A set knows a member that lies past a joined edge by the near side.
                let then = NavPos::of(chosen.area().anchor());
                let now =
                    locator.body(grid, member).map(|body| body.0).filter(|&now| grid.range(now, then) == 0.0);
                context.places.targets.push((member, now.or(Some(then))));
                context.has_target_moved |= now.is_none();
            }
        }
        Some(Answer { context, result })
    }

    /// Reads where the agent and its goal are now. An order that needs no search is answered.
    pub fn prepare(&mut self, entry: QueueEntry, answers: &mut Vec<Answer>) -> Option<Job> {
        let cause = self.claim(entry)?;
        let (entity, grid, locator) = (entry.entity, &*self.grid, &self.locator);
        let (mut order, asked, applied) = self.agents.get_mut(entity).ok()?;
        order.set_running(entry.ticket, true);
        let stand = order.stand(grid, locator, entity, asked.path);
        let mover = Applied::mover_of(applied, locator.mover(entity), grid);
        let mut terms = order.remainder(cause, &asked, grid, &mover.0, stand)?;
        // It has nowhere to start from until it has landed or fallen off the map, or a floor is built under it.
        let is_falling = |tile: NavPos| {
            let is_over_abyss =
                || grid.plane() == NavPlane::XY && grid.map.is_over_abyss(&mover.0, tile.core());
            order.obeys_gravity()
                && (is_over_abyss() || grid.map.floor_below(&mover.0, tile.core()).is_some())
        };
        if terms.start.is_none() && !terms.leave_walls && stand.is_some_and(is_falling) {
            order.postpone();
            return None;
        }
        let targets = terms.tracked().map(|target| (target, locator.body(grid, target).map(|body| body.0)));
        let is_passing = mover.0.has(Feature::PassOnlyTiles)
            && terms.start.is_none()
            && stand.is_some_and(|tile| order.is_passing(cause, asked.path, tile));
        let mut places = Places { own: stand, was_passing: is_passing, targets: targets.collect(), sets: 0 };
        let unplaced = || match (locator.position(entity), asked.path) {
            (Some(_), _) => Err(PathError::StartOutOfBounds),
            (None, Some(path)) if cause != Cause::Request => {
                Ok(if order.state() == OrderState::Departing { path.end() } else { path.start() })
            }
            (None, _) => Err(PathError::NoStart),
        };
        let start = grid
            .status()
            .and(locator.check_fit(grid, entity))
            .and_then(|()| terms.start.or(stand).map_or_else(unplaced, Ok));
        let mut query = start.and_then(|start| {
            let context = GoalContext::new(grid, Some(locator), &mover, start).for_request(
                &terms,
                &self.claims,
                entity,
            );
            terms.query(&context)
        });
        places.sets = self.claims.stamp(&terms, locator);
        if let Ok((query, resolved)) = &mut query {
            for gate in order.refused_gates(grid) {
                query.mover.shun(gate.core().into(), GATE_BERTH);
                resolved.shunned.push((gate.core().into(), GATE_BERTH));
            }
        }
        // A disc gets nearer to an obstacle than the middle of any tile is.
        if let Ok((query, resolved)) = &mut query
            && let Goal::Around { area, relation: Relation::Within(range) | Relation::InSight(range) } =
                &mut query.goal
            && (0.0..1.0).contains(range)
            && locator.is_disc(entity)
            && grid.map.cost(&mover.0, area.anchor()).is_none()
        {
            *range = 1.0;
            resolved.goal = query.goal.clone();
        }
        let resolved = query.as_ref().ok().map(|(_, resolved)| resolved.clone());
        let context = SearchContext { entry, terms, resolved, places, has_target_moved: false };
        let result = match query {
            Err(error) => Err(error),
            Ok((mut query, _)) => {
                query.is_passing_start = is_passing;
                let Some(path) = order.known_answer(cause, asked.path, grid, &query) else {
                    if let (Cause::Complete, Some(path)) = (cause, asked.path) {
                        // Finding the closest tile can take a flood, too costly to repeat after every edit.
                        query.or_closest &= query.max_cost.is_none()
                            && (order.lead().is_some()
                                || grid.map.can_come_closer(&query.mover, path.core.end(), &query.goal));
                    }
                    return Some(Job::new(context, Search::new(query)));
                };
                Ok(path)
            }
        };
        answers.push(Answer { context, result });
        None
    }
}
