//! Turns a place in the queue into a search, from where the agent and its goal are now.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::{Feature, PathError, Search};

use super::planner::{Answer, Cause, QueueEntry, SearchContext};
use super::pool::Job;
use crate::components::{Applied, Kind, PlannedPlaces, RequestOptions, RequestState, SearchState, Spot};
use crate::grid::{GoalContext, Locator};
use crate::{NavGrid, NavPos, NoPath, Path, PathRequest};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Agent {
    request_state: &'static mut RequestState,
    request: Option<Ref<'static, PathRequest>>,
    path: Option<&'static Path>,
    failure: Option<&'static NoPath>,
    applied: Option<&'static Applied>,
}

/// What the planner reads of agents.
#[derive(SystemParam)]
pub(super) struct PlannerAgents<'w, 's> {
    pub grid: Res<'w, NavGrid>,
    locator: Locator<'w, 's>,
    agents: Query<'w, 's, Agent>,
}

/// The order that an entry of the queue stands for, if it still stands.
pub(super) fn order_of<'a>(
    cause: Cause,
    request_state: &RequestState,
    request: Option<Ref<'a, PathRequest>>,
    path: Option<&'a Path>,
    failure: Option<&'a NoPath>,
) -> Option<&'a RequestOptions> {
    match (cause, request) {
        (Cause::Request, Some(request)) => {
            let last_request = request_state.last_request.as_ref()?;
            (last_request.search == SearchState::Outdated || last_request.is_same_as(&request))
                .then(|| &request.into_inner().0)
        }
        (Cause::Replan(id) | Cause::Complete(id) | Cause::Shortcut(id), None) => {
            path.filter(|path| path.id == id && !request_state.stops_on_next_tile).map(|path| &path.order)
        }
        (Cause::Retry, None) if path.is_none() => failure.map(|failure| &failure.order),
        _ => None,
    }
}

impl AgentItem<'_, '_> {
    fn order(&self, cause: Cause) -> Option<&RequestOptions> {
        order_of(cause, &self.request_state, self.request, self.path, self.failure)
    }

    /// The path, if it was walked for the very order that is being planned.
    fn path_so_far(&self, cause: Cause) -> Option<&Path> {
        let is_answered = self
            .request_state
            .last_request
            .as_ref()
            .is_some_and(|last_request| last_request.progress.is_some());
        self.path.filter(|_| cause != Cause::Request || is_answered)
    }

    /// What is still to do of the order: the present leg of a tour, with what is left of a cost limit.
    fn rest_of_order(
        &self,
        cause: Cause,
        grid: &NavGrid,
        mover: &tilenav::Mover,
        stand: Option<NavPos>,
    ) -> Option<RequestOptions> {
        let mut order = self.order(cause)?.clone();
        if let Some((leg, allowance)) =
            self.request_state.last_request.as_ref().and_then(|last_request| last_request.progress)
            && cause == Cause::Request
        {
            order = RequestOptions { max_total_cost: allowance, ..order.at_leg(leg) };
        }
        let Some(path) = self.path_so_far(cause) else { return Some(order) };
        // A point that is ordered again stays on its level while the path leads through another.
        if matches!(order.goal.0, Kind::At(Spot::Point(..)))
            && let Kind::At(Spot::Tile(pinned)) = path.order.goal.0
            && order.leg == path.order.leg
            && stand
                .is_some_and(|stand| stand.level != pinned.level && path.tiles().any(|tile| tile == stand))
        {
            (order.goal, order.end_offset) = (path.order.goal.clone(), path.order.end_offset);
        }
        // A given start holds until the agent has set foot on the path.
        if order.start.is_some()
            && stand.is_some()
            && (self.request_state.cursor.is_some()
                || cause != Cause::Request && path.tiles().any(|tile| Some(tile) == stand))
        {
            order.start = None;
        }
        if let Some(last) = self.request_state.cursor.filter(|_| mover.turn_cost() > 0.0) {
            let here = path.core.onward(last).take(2).find(|tile| Some(NavPos::of(tile.pos())) == stand);
            order.start_facing = path.core.facing_at(here.unwrap_or(last));
        }
        if let Some(allowance) = &mut order.max_total_cost {
            let spent = || path.cost_up_to(grid, mover, self.request_state.cursor, stand);
            *allowance = self.request_state.allowance.unwrap_or_else(|| (*allowance - spent()).max(0.0));
        }
        if self.request_state.has_reported_stop { order.next() } else { Some(order) }
    }

    /// Whether the agent is crossing a tile on its way. One that is not being walked rests wherever a new order finds it.
    fn is_passing(&self, cause: Cause, tile: NavPos, is_walked: bool) -> bool {
        let path = self.path.filter(|_| is_walked).or(self.path_so_far(cause));
        path.filter(|path| tile != path.end() && !self.request_state.has_finished(path)).is_some_and(|path| {
            if tile == path.start() {
                self.request_state.planned_places.was_passing
            } else {
                path.tiles().any(|other| other == tile)
            }
        })
    }

    /// The answer to a repeated request, if nothing that it depends on has changed.
    fn known_answer(&self, grid: &NavGrid, cause: Cause, query: &tilenav::Query) -> Option<tilenav::Path> {
        let path = self.path_so_far(cause).filter(|path| {
            cause == Cause::Request
                && self.request_state.planned_for == Some(grid.map.revision())
                && path.resolved.as_ref().is_some_and(|resolved| resolved.goal == query.goal)
                && (!path.is_partial() || path.order.max_cost.is_none())
        })?;
        let rest = path.rest_from(grid, &query.mover, query.start)?;
        query.max_cost.is_none_or(|most| rest.cost() <= most).then_some(rest)
    }
}

impl PlannerAgents<'_, '_> {
    /// Whether the agent still wants the answer. If not, it is told to expect none.
    pub fn is_wanted(&mut self, queue_entry: QueueEntry) -> bool {
        let Ok(mut agent) = self.agents.get_mut(queue_entry.entity) else { return false };
        let stands = agent.order(queue_entry.cause).is_some();
        agent.request_state.queue_entry.take_if(|number| *number == queue_entry.number && !stands);
        agent.request_state.queue_entry == Some(queue_entry.number)
    }

    /// Brings a paused search up to date with its agent; `false` if it has to start again.
    pub fn refresh(&self, job: &mut Job) -> bool {
        let entity = job.context.queue_entry.entity;
        let applied = self.agents.get(entity).ok().and_then(|agent| agent.applied);
        let is_at =
            |&(target, then): &(Entity, _)| self.locator.body(&self.grid, target).map(|body| body.0) == then;
        job.context.has_target_moved = !job.context.planned_places.targets.iter().all(is_at);
        job.search.ignore(Applied::own_marks(applied, &self.grid));
        job.search.query().mover.has_same_rules(&self.locator.mover(entity).0)
    }

    /// Whether an agent has left the tile from which a search for it started.
    pub fn has_left(&self, context: &SearchContext) -> bool {
        let entity = context.queue_entry.entity;
        let stand = |agent: AgentReadOnlyItem| {
            agent.request_state.stand(&self.grid, &self.locator, entity, agent.path)
        };
        context.order.start.is_none()
            && self.agents.get(entity).ok().and_then(stand) != context.planned_places.own
    }

    /// Reads where the agent and its goal are now. An order that needs no search is answered.
    pub fn prepare(&mut self, queue_entry: QueueEntry, answers: &mut Vec<Answer>) -> Option<Job> {
        if !self.is_wanted(queue_entry) {
            return None;
        }
        let (QueueEntry { entity, cause, .. }, grid, locator) = (queue_entry, &*self.grid, &self.locator);
        let mut agent = self.agents.get_mut(entity).ok()?;
        if let Some(last_request) =
            agent.request_state.last_request.as_mut().filter(|_| cause == Cause::Request)
        {
            last_request.search = SearchState::Running;
        }
        let stand = agent.request_state.stand(grid, locator, entity, agent.path);
        let mover = Applied::mover_of(agent.applied, locator.mover(entity), grid);
        let mut order = agent.rest_of_order(cause, grid, &mover.0, stand)?;
        let targets = order.tracked().map(|target| (target, locator.body(grid, target).map(|body| body.0)));
        let is_passing = mover.0.has(Feature::PassOnlyTiles)
            && order.start.is_none()
            && stand.is_some_and(|tile| agent.is_passing(cause, tile, locator.has_active_follower(entity)));
        let planned_places =
            PlannedPlaces { own: stand, was_passing: is_passing, targets: targets.collect() };
        let unplaced = || match (locator.position(entity), agent.path) {
            (Some(_), _) => Err(PathError::StartOutOfBounds),
            (None, Some(path)) if cause != Cause::Request => {
                Ok(if agent.request_state.has_reported_stop { path.end() } else { path.start() })
            }
            (None, _) => Err(PathError::NoStart),
        };
        let start = grid
            .status()
            .and(locator.check_manners(grid, entity))
            .and_then(|()| order.start.or(stand).map_or_else(unplaced, Ok));
        let query = start.and_then(|start| {
            order.query(&GoalContext { grid, locator: Some(locator), mover: &mover, start })
        });
        let resolved = query.as_ref().ok().map(|(_, resolved)| resolved.clone());
        let context = SearchContext { queue_entry, order, resolved, planned_places, has_target_moved: false };
        let result = match query {
            Err(error) => Err(error),
            Ok((mut query, _)) => {
                query.is_passing_start = is_passing;
                let Some(path) = agent.known_answer(grid, cause, &query) else {
                    if let (Cause::Complete(_), Some(path)) = (cause, agent.path) {
                        // Finding the closest tile can take a flood, too dear to repeat after every edit.
                        query.or_closest &= query.max_cost.is_none()
                            && grid.map.can_come_closer(&query.mover, path.core.end(), &query.goal);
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
