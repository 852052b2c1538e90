//! The queue of searches, and the handing out of their answers.

use std::collections::VecDeque;

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::{PathError, Search};

use super::pool::{Job, Pool};
use super::sharing::Sharing;
use super::{Itinerary, NoPath, Order, Path, PathFailed, PathFound, PathRequest, Surroundings};
use crate::locator::Locator;
use crate::plugin::units;
use crate::{NavGrid, NavPos, NavSettings};

/// What the last run of the planner did.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub(crate) struct Workload {
    pub spent: u64,
    pub queued: usize,
    pub answers: usize,
    pub expansions: u64,
}

/// A place in the queue. It counts only while the agent's itinerary holds its number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ticket {
    pub entity: Entity,
    number: u64,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    /// The request that last changed at this tick.
    Request(Tick),
    /// The path with this id is cut, or its target has moved.
    Replan(u64),
    /// The path with this id has reached its waypoint.
    NextLeg(u64),
    /// The path with this id is partial, and one that goes further may exist now.
    Complete(u64),
    /// The agent waits for a route.
    Retry,
}

#[derive(Resource, Default)]
pub(super) struct Planner {
    urgent: Pool,
    ordinary: Pool,
    sharing: Sharing,
    last_number: u64,
}

impl Planner {
    pub fn enqueue(&mut self, entity: Entity, itinerary: &mut Itinerary, cause: Cause, is_urgent: bool) {
        self.last_number += 1;
        let pool = if is_urgent { &mut self.urgent } else { &mut self.ordinary };
        let ticket = Ticket { entity, number: self.last_number, cause };
        pool.enqueue(ticket, itinerary.ticket.replace(ticket.number));
    }
}

pub(super) fn take_requests(
    mut commands: Commands,
    mut planner: ResMut<Planner>,
    mut requests: Query<(Entity, Ref<PathRequest>, &mut Itinerary, Has<NoPath>), Changed<PathRequest>>,
) {
    for (entity, request, mut itinerary, has_failed) in &mut requests {
        planner.enqueue(entity, &mut itinerary, Cause::Request(request.last_changed()), request.0.urgent);
        if has_failed {
            commands.entity(entity).try_remove::<NoPath>();
        }
    }
}

/// What the planner reads of agents.
#[derive(SystemParam)]
pub(super) struct Desk<'w, 's> {
    pub grid: Res<'w, NavGrid>,
    locator: Locator<'w, 's>,
    agents: Query<
        'w,
        's,
        (
            &'static mut Itinerary,
            Option<Ref<'static, PathRequest>>,
            Option<&'static Path>,
            Option<&'static NoPath>,
        ),
    >,
}

/// The order that a ticket stands for, if it still stands.
fn order_of<'a>(
    cause: Cause,
    request: Option<Ref<'a, PathRequest>>,
    path: Option<&'a Path>,
    failure: Option<&'a NoPath>,
) -> Option<&'a Order> {
    match (cause, request) {
        (Cause::Request(tick), Some(request)) if request.last_changed() == tick => {
            Some(&request.into_inner().0)
        }
        (Cause::Replan(id) | Cause::NextLeg(id) | Cause::Complete(id), None) => {
            path.filter(|path| path.id == id).map(|path| &path.order)
        }
        (Cause::Retry, None) if path.is_none() => failure.map(|failure| &failure.order),
        _ => None,
    }
}

impl Desk<'_, '_> {
    /// Whether the agent still wants the answer. If not, it is told to expect none.
    pub fn is_wanted(&mut self, ticket: Ticket) -> bool {
        let Ok((mut itinerary, request, path, failure)) = self.agents.get_mut(ticket.entity) else {
            return false;
        };
        let stands = order_of(ticket.cause, request, path, failure).is_some();
        itinerary.ticket.take_if(|number| *number == ticket.number && !stands);
        itinerary.ticket == Some(ticket.number)
    }

    /// Whether a paused search is for the mover that the agent has now.
    pub fn has_same_mover(&self, job: &Job) -> bool {
        job.search.query().mover == self.locator.mover(job.ticket.entity).0
    }

    /// Reads where the agent and its goal are now. An order that needs no search is answered.
    pub fn prepare(&mut self, ticket: Ticket, answers: &mut Vec<Answer>) -> Option<Job> {
        if !self.is_wanted(ticket) {
            return None;
        }
        let (mut itinerary, request, path, failure) = self.agents.get_mut(ticket.entity).ok()?;
        let order = order_of(ticket.cause, request, path, failure)?;
        let mut order = if matches!(ticket.cause, Cause::NextLeg(_)) { order.next()? } else { order.clone() };
        let (grid, locator) = (&*self.grid, &self.locator);
        let stand = itinerary.next_stand.or_else(|| locator.tile(grid, ticket.entity));
        // A given start holds until the agent has set foot on the path.
        let has_set_out =
            |path: &Path| itinerary.cursor.is_some() || path.tiles().any(|tile| Some(tile) == stand);
        if stand.is_some()
            && order.start.is_some()
            && !matches!(ticket.cause, Cause::Request(_))
            && path.is_some_and(has_set_out)
        {
            order.start = None;
        }
        itinerary.target_tile = order.tracked().and_then(|target| locator.tile(grid, target));
        let unplaced = || match (
            locator.position(ticket.entity),
            path.filter(|_| matches!(ticket.cause, Cause::Replan(_))),
        ) {
            (Some(_), _) => Err(PathError::StartOutOfBounds),
            (None, Some(path)) => Ok(path.start()),
            (None, None) => Err(PathError::NoStart),
        };
        let query = grid.status().and_then(|()| order.start.or(stand).map_or_else(unplaced, Ok)).and_then(
            |start: NavPos| {
                order.query(&Surroundings {
                    grid,
                    locator: Some(locator),
                    mover: locator.mover(ticket.entity),
                    start,
                })
            },
        );
        match query {
            Ok(mut query) => {
                if let (Cause::Complete(_), Some(path)) = (ticket.cause, path) {
                    // Finding the closest tile can take a flood, too dear to repeat after every edit.
                    query.or_closest &= query.max_cost.is_none()
                        && grid.map.can_come_closer(&query.mover, path.core.end(), &query.goal);
                }
                Some(Job::new(ticket, order, Search::new(query)))
            }
            Err(error) => {
                answers.push(Answer { ticket, order, result: Err(error) });
                None
            }
        }
    }
}

impl Ticket {
    pub fn number(self) -> u64 {
        self.number
    }
}

pub(super) struct Answer {
    pub ticket: Ticket,
    pub order: Order,
    pub result: Result<tilenav::Path, PathError>,
}

pub(super) fn plan(
    mut commands: Commands,
    mut planner: ResMut<Planner>,
    mut desk: Desk,
    settings: Res<NavSettings>,
    mut workload: ResMut<Workload>,
) {
    let (Planner { urgent, ordinary, sharing, .. }, budget) = (&mut *planner, units(settings.plan_budget));
    let (mut answers, mut spent) = (Vec::new(), 0);
    urgent.tidy(&mut desk);
    ordinary.tidy(&mut desk);
    if desk.grid.status() != Err(PathError::NoMap) {
        // Ordinary requests keep a quarter, so that urgent ones cannot starve them.
        let share = if ordinary.len() + sharing.parked() == 0 { budget } else { budget / 4 * 3 };
        spent += urgent.run(&mut desk, None, share, &mut answers);
        let left = budget.saturating_sub(spent).max(budget / 4);
        let mut released = VecDeque::new();
        let on_fields =
            sharing.work(&desk.grid.map, if ordinary.len() == 0 { left } else { left / 2 }, &mut released);
        ordinary.put_back(released.into_iter());
        spent +=
            on_fields + ordinary.run(&mut desk, Some(sharing), left.saturating_sub(on_fields), &mut answers);
    }
    let expansions = answers
        .iter()
        .filter_map(|answer| answer.result.as_ref().ok())
        .map(|path| u64::from(path.expanded()))
        .sum();
    *workload = Workload {
        spent,
        queued: urgent.len() + ordinary.len() + sharing.parked(),
        answers: answers.len(),
        expansions,
    };
    if !answers.is_empty() {
        let revision = desk.grid.map.revision();
        commands.queue(move |world: &mut World| {
            for answer in answers {
                deliver(world, answer, revision);
            }
            // Filed before the map can change again, the new paths need no second look.
            world.run_system_cached(super::touch::file_paths)
        });
    }
}

/// Gives an answer to its agent, unless other commands or observers have changed its order meanwhile.
fn deliver(world: &mut World, Answer { ticket, order, result }: Answer, revision: tilenav::Revision) {
    let Ticket { entity, number, cause } = ticket;
    let Ok(mut agent) = world.get_entity_mut(entity) else { return };
    let stands = order_of(cause, agent.get_ref(), agent.get(), agent.get()).is_some();
    let Some(mut itinerary) = agent.get_mut::<Itinerary>() else { return };
    if itinerary.ticket.take_if(|held| *held == number).is_none() || !stands {
        return;
    }
    itinerary.planned_for = Some(revision);
    match result {
        Ok(path) => {
            let path = Path::new(path, order);
            itinerary.planned_path = Some(path.id);
            agent.remove::<(PathRequest, NoPath)>();
            if let Ok(mut agent) = world.get_entity_mut(entity) {
                agent.insert(path);
                world.trigger(PathFound { entity });
            }
        }
        Err(_) if matches!(cause, Cause::Complete(_)) => {}
        Err(error) => {
            let failure = NoPath { error: error.clone(), order };
            let is_news = cause != Cause::Retry || !failure.is_waiting();
            if is_news || agent.get() != Some(&failure) {
                warn_of_bad_input(entity, &error);
                agent.remove::<(PathRequest, Path)>();
                let Ok(mut agent) = world.get_entity_mut(entity) else { return };
                agent.insert(failure);
                if is_news {
                    world.trigger(PathFailed { entity, error });
                }
            }
        }
    }
}

/// A goal that cannot be reached is part of the game. These are mistakes in it.
fn warn_of_bad_input(entity: Entity, error: &PathError) {
    use PathError::{
        BigUnitOnHexes, InvalidCost, InvalidCostLimit, InvalidRange, InvalidSize, InvalidStepRatio,
        InvalidWeight, MemberTooWide, NoStart, TooManyGoals,
    };
    if let BigUnitOnHexes | InvalidCost(_) | InvalidCostLimit(_) | InvalidRange(_) | InvalidSize(_)
    | InvalidStepRatio(_) | InvalidWeight(_) | MemberTooWide | NoStart | TooManyGoals = error
    {
        warn!("no path for {entity}: {error}");
    }
}
