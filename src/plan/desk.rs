//! Turns a place in the queue into a search, from where the agent and its goal are now.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::{PathError, Search};

use super::planner::{Answer, Cause, Question, Ticket};
use super::pool::Job;
use crate::components::{Itinerary, Order, SearchState, Stamp, Whereabouts};
use crate::grid::{Locator, Surroundings};
use crate::{NavGrid, NavPos, NoPath, Path, PathRequest};

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Agent {
    itinerary: &'static mut Itinerary,
    request: Option<Ref<'static, PathRequest>>,
    path: Option<&'static Path>,
    failure: Option<&'static NoPath>,
    stamp: Option<&'static Stamp>,
}

/// What the planner reads of agents.
#[derive(SystemParam)]
pub(super) struct Desk<'w, 's> {
    pub grid: Res<'w, NavGrid>,
    locator: Locator<'w, 's>,
    agents: Query<'w, 's, Agent>,
}

/// The order that a ticket stands for, if it still stands.
pub(super) fn order_of<'a>(
    cause: Cause,
    itinerary: &Itinerary,
    request: Option<Ref<'a, PathRequest>>,
    path: Option<&'a Path>,
    failure: Option<&'a NoPath>,
) -> Option<&'a Order> {
    match (cause, request) {
        (Cause::Request, Some(request)) => {
            let asked = itinerary.asked.as_ref()?;
            (asked.search == SearchState::Outdated || asked.is_same_as(&request))
                .then(|| &request.into_inner().0)
        }
        (Cause::Replan(id) | Cause::Complete(id) | Cause::Shortcut(id), None) => {
            path.filter(|path| path.id == id && !itinerary.stops_on_next_tile).map(|path| &path.order)
        }
        (Cause::Retry, None) if path.is_none() => failure.map(|failure| &failure.order),
        _ => None,
    }
}

impl AgentItem<'_, '_> {
    fn order(&self, cause: Cause) -> Option<&Order> {
        order_of(cause, &self.itinerary, self.request, self.path, self.failure)
    }

    /// The path, if it was walked for the very order that is being planned.
    fn path_so_far(&self, cause: Cause) -> Option<&Path> {
        let is_answered = self.itinerary.asked.as_ref().is_some_and(|asked| asked.progress.is_some());
        self.path.filter(|_| cause != Cause::Request || is_answered)
    }

    /// What is still to do of the order: the present leg of a tour, with what is left of a cost limit.
    fn rest_of_order(
        &self,
        cause: Cause,
        grid: &NavGrid,
        mover: &tilenav::Mover,
        stand: Option<NavPos>,
    ) -> Option<Order> {
        let mut order = self.order(cause)?.clone();
        if let Some((leg, allowance)) = self.itinerary.asked.as_ref().and_then(|asked| asked.progress)
            && cause == Cause::Request
        {
            order = Order { max_total_cost: allowance, ..order.at_leg(leg) };
        }
        let Some(path) = self.path_so_far(cause) else { return Some(order) };
        // A given start holds until the agent has set foot on the path.
        if order.start.is_some()
            && stand.is_some()
            && (self.itinerary.cursor.is_some()
                || cause != Cause::Request && path.tiles().any(|tile| Some(tile) == stand))
        {
            order.start = None;
        }
        if let Some(allowance) = &mut order.max_total_cost {
            let spent = || path.cost_up_to(grid, mover, self.itinerary.cursor, stand);
            *allowance = self.itinerary.allowance.unwrap_or_else(|| (*allowance - spent()).max(0.0));
        }
        if self.itinerary.has_reported_stop { order.next() } else { Some(order) }
    }

    /// The answer to a repeated request, if nothing that it depends on has changed.
    fn known_answer(&self, grid: &NavGrid, cause: Cause, query: &tilenav::Query) -> Option<tilenav::Path> {
        let path = self.path_so_far(cause).filter(|path| {
            cause == Cause::Request
                && self.itinerary.planned_for == Some(grid.map.revision())
                && path.resolved.as_ref().is_some_and(|resolved| resolved.goal == query.goal)
                && (!path.is_partial() || path.order.max_cost.is_none())
        })?;
        let rest = path.rest_from(grid, &query.mover, query.start)?;
        query.max_cost.is_none_or(|most| rest.cost() <= most).then_some(rest)
    }
}

impl Desk<'_, '_> {
    /// Whether the agent still wants the answer. If not, it is told to expect none.
    pub fn is_wanted(&mut self, ticket: Ticket) -> bool {
        let Ok(mut agent) = self.agents.get_mut(ticket.entity) else { return false };
        let stands = agent.order(ticket.cause).is_some();
        agent.itinerary.ticket.take_if(|number| *number == ticket.number && !stands);
        agent.itinerary.ticket == Some(ticket.number)
    }

    /// Brings a paused search up to date with its agent; `false` if it has to start again.
    pub fn refresh(&self, job: &mut Job) -> bool {
        let entity = job.question.ticket.entity;
        let stamp = self.agents.get(entity).ok().and_then(|agent| agent.stamp);
        let is_at =
            |&(target, then): &(Entity, _)| self.locator.body(&self.grid, target).map(|body| body.0) == then;
        job.question.has_target_moved = !job.question.whereabouts.targets.iter().all(is_at);
        job.search.ignore(Stamp::own_marks(stamp, &self.grid));
        job.search.query().mover.has_same_rules(&self.locator.mover(entity).0)
    }

    /// Whether an agent has left the tile from which a search for it started.
    pub fn has_left(&self, question: &Question) -> bool {
        let entity = question.ticket.entity;
        let stand =
            |agent: AgentReadOnlyItem| agent.itinerary.stand(&self.grid, &self.locator, entity, agent.path);
        question.order.start.is_none()
            && self.agents.get(entity).ok().and_then(stand) != question.whereabouts.own
    }

    /// Reads where the agent and its goal are now. An order that needs no search is answered.
    pub fn prepare(&mut self, ticket: Ticket, answers: &mut Vec<Answer>) -> Option<Job> {
        if !self.is_wanted(ticket) {
            return None;
        }
        let (Ticket { entity, cause, .. }, grid, locator) = (ticket, &*self.grid, &self.locator);
        let mut agent = self.agents.get_mut(entity).ok()?;
        if let Some(asked) = agent.itinerary.asked.as_mut().filter(|_| cause == Cause::Request) {
            asked.search = SearchState::Running;
        }
        let stand = agent.itinerary.stand(grid, locator, entity, agent.path);
        let mover = Stamp::mover_of(agent.stamp, locator.mover(entity), grid);
        let mut order = agent.rest_of_order(cause, grid, &mover.0, stand)?;
        let targets = order.tracked().map(|target| (target, locator.body(grid, target).map(|body| body.0)));
        let whereabouts = Whereabouts { own: stand, targets: targets.collect() };
        let unplaced = || match (locator.position(entity), agent.path) {
            (Some(_), _) => Err(PathError::StartOutOfBounds),
            (None, Some(path)) if cause != Cause::Request => {
                Ok(if agent.itinerary.has_reported_stop { path.end() } else { path.start() })
            }
            (None, _) => Err(PathError::NoStart),
        };
        let start = grid.status().and_then(|()| order.start.or(stand).map_or_else(unplaced, Ok));
        let query = start.and_then(|start| {
            order.query(&Surroundings { grid, locator: Some(locator), mover: &mover, start })
        });
        let resolved = query.as_ref().ok().map(|(_, resolved)| resolved.clone());
        let question = Question { ticket, order, resolved, whereabouts, has_target_moved: false };
        let result = match query {
            Err(error) => Err(error),
            Ok((mut query, _)) => {
                let Some(path) = agent.known_answer(grid, cause, &query) else {
                    if let (Cause::Complete(_), Some(path)) = (cause, agent.path) {
                        // Finding the closest tile can take a flood, too dear to repeat after every edit.
                        query.or_closest &= query.max_cost.is_none()
                            && grid.map.can_come_closer(&query.mover, path.core.end(), &query.goal);
                    }
                    return Some(Job::new(question, Search::new(query)));
                };
                Ok(path)
            }
        };
        answers.push(Answer { question, result });
        None
    }
}
