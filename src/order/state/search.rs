//! The search that an order is waiting for, and what is left of the last one.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use tilenav::{Revision, Terrain};

use super::{Order, OrderState};
use crate::order::{AskedItem, Detours, PathId};
use crate::{NavGrid, NavPos, Path, PathRequest};

/// A place in the planner's queue. An answer counts only while the order holds its ticket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(pub u64);

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The agent has a request.
    Request,
    /// Its path is stale, or it has reached a stop of its tour.
    Replan,
    /// Its path may no longer be the cheapest.
    Shortcut,
    /// Its path is partial, and one that goes further may exist now.
    Complete,
    /// It has failed, and waits for a route.
    Retry,
}

#[derive(Clone, Copy)]
pub(super) struct Search {
    pub cause: Cause,
    pub phase: Phase,
    /// Whether the agent stands still until the answer comes.
    pub holds: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// It has yet to join the queue. It may take over a place there.
    Wanted(Option<Place>),
    Queued(Place),
    Running(Place),
    /// It runs for an earlier request, to give the agent something to walk while its goal keeps changing.
    Superseded(Place),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    ticket: Ticket,
    is_urgent: bool,
}

/// What the planner knew when it last answered.
#[derive(Clone, Default, MapEntities)]
pub(super) struct Plan {
    /// The last path that it gave, and the map that this was the cheapest on.
    path: Option<PathId>,
    pub planned_on: Option<Revision>,
    /// The map on which it last tried, whether or not that brought a new path.
    pub tried_on: Option<Revision>,
    #[entities]
    pub places: Places,
    pub detours: Detours,
    /// Whether the agent has been disabled since.
    pub has_slept: bool,
    /// The gates at which the game has turned the agent away, each with the terrain that it had.
    pub refusals: Vec<(NavPos, Terrain)>,
    /// A way that ended closer to the goal than any does now, and leads through tiles that are no longer loaded.
    pub lead: Option<tilenav::Path>,
}

/// Where the agent and those that it tracks were, when it was planned for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Places {
    pub own: Option<NavPos>,
    /// Whether it was only passing that tile.
    pub was_passing: bool,
    pub targets: Vec<(Entity, Option<NavPos>)>,
    /// What its goal sets offered it.
    pub sets: u64,
}

impl Order {
    /// Decides whether the agent needs a search, now that the watchers have told what they see.
    ///
    /// `is_at_end` matters for an agent that the game moves, whose state does not tell.
    pub fn decide(&mut self, asked: &AskedItem, revision: Revision, is_at_end: bool) {
        let has_map_changed = self.plan.tried_on != Some(revision);
        let cause = match (self.state, asked.path) {
            _ if self.search.is_some() => return,
            (OrderState::Stopping | OrderState::AtStop, _) => return,
            _ if self.needs_path() => Cause::Replan,
            _ if !has_map_changed => return,
            (_, None) if asked.failure.is_some_and(crate::NoPath::is_waiting) => Cause::Retry,
            (_, Some(path)) if path.order.shortcuts && !is_at_end => Cause::Shortcut,
            (_, Some(path)) if path.is_partial() && (path.order.or_wait || path.order.tracking) => {
                Cause::Complete
            }
            _ => return,
        };
        if let Some(terms) = asked.terms() {
            self.want_search(if asked.request.is_some() { Cause::Request } else { cause }, terms);
        }
    }

    /// An agent that changes its order keeps its place in the queue, so that asking in every frame cannot starve it.
    pub(super) fn want_search(&mut self, cause: Cause, terms: &PathRequest) {
        let place = match self.search.map(|search| search.phase) {
            Some(Phase::Queued(place)) => Some(place),
            Some(Phase::Wanted(place)) => place,
            _ => None,
        };
        let search = Search { cause, phase: Phase::Wanted(place), holds: terms.max_total_cost.is_some() };
        self.set_search(Some(search));
    }

    fn set_search(&mut self, search: Option<Search>) {
        let before = (self.is_held(), self.expects_new_goal());
        self.search = search;
        self.has_news |= before != (self.is_held(), self.expects_new_goal());
    }

    /// Whether it has a search for a request.
    pub fn is_answering(&self) -> bool {
        self.search.is_some_and(|search| search.cause == Cause::Request)
    }

    pub fn wants_ticket(&self) -> bool {
        matches!(self.search, Some(Search { phase: Phase::Wanted(_), .. }))
    }

    /// Offers the order a place at the back of a queue. It returns the ticket that it has now, which is its old one if
    /// it has kept its place.
    pub fn take_ticket(&mut self, ticket: Ticket, is_urgent: bool) -> Option<Ticket> {
        let search = self.search.as_mut()?;
        let place = match search.phase {
            Phase::Wanted(Some(place)) if place.is_urgent == is_urgent => place,
            _ => Place { ticket, is_urgent },
        };
        search.phase = Phase::Queued(place);
        Some(place.ticket)
    }

    fn search_with(&self, ticket: Ticket) -> Option<(Search, Place)> {
        let search = self.search?;
        let (Phase::Queued(place) | Phase::Running(place) | Phase::Superseded(place)) = search.phase else {
            return None;
        };
        (place.ticket == ticket).then_some((search, place))
    }

    /// What a ticket's search is for, if the agent still wants its answer. If the game has taken that away meanwhile, the
    /// order stops waiting for it.
    pub fn claim(&mut self, ticket: Ticket, asked: &AskedItem) -> Option<Cause> {
        let (search, _) = self.search_with(ticket)?;
        let stands = match (search.cause, asked.request) {
            (Cause::Request, Some(request)) => self.is_superseded() || self.requests.is_last(request),
            (Cause::Request, None) | (_, Some(_)) => false,
            (Cause::Retry, None) => asked.path.is_none() && asked.failure.is_some(),
            (_, None) => asked.path.is_some_and(|path| self.is_on(path)),
        };
        if !stands {
            self.set_search(None);
        }
        stands.then_some(search.cause)
    }

    /// The search has begun, or has been put back in the queue.
    pub fn set_running(&mut self, ticket: Ticket, is_running: bool) {
        if let Some((search, place)) = self.search_with(ticket) {
            let phase = if is_running { Phase::Running(place) } else { Phase::Queued(place) };
            self.search = Some(Search { phase, ..search });
        }
    }

    /// The search is to join the queue again in the next frame.
    pub fn postpone(&mut self) {
        if let Some(search) = &mut self.search {
            search.phase = Phase::Wanted(None);
        }
    }

    /// Whether the search that runs is for an earlier request than the one that the agent has.
    pub fn is_superseded(&self) -> bool {
        matches!(self.search, Some(Search { phase: Phase::Superseded(_), .. }))
    }

    /// The search has ended, and the agent is best left as it is.
    pub fn keep_answer(&mut self, revision: Revision) {
        self.set_search(None);
        self.plan.tried_on = Some(revision);
    }

    /// The search has ended with a new path or a failure, which were planned on these terms.
    pub fn answer(&mut self, path: Option<&Path>, terms: &PathRequest, revision: Revision, places: Places) {
        if !self.is_superseded() {
            self.requests.note_answer(terms, self.is_answering());
        }
        self.set_search(None);
        self.plan.path = path.map(Path::id);
        self.plan.planned_on = Some(revision);
        self.plan.tried_on = Some(revision);
        self.plan.places = places;
        self.plan.has_slept = false;
        match path {
            Some(path) => self.set_out(path, OrderState::Following),
            None => self.is_meeting = false,
        }
    }

    pub fn refuse(&mut self, gate: NavPos, terrain: Terrain) {
        self.plan.refusals.push((gate, terrain));
    }

    /// The gates that it has to keep off, now that those which have changed are forgotten.
    pub fn refused_gates(&mut self, grid: &NavGrid) -> impl Iterator<Item = NavPos> {
        self.plan.refusals.retain(|&(gate, terrain)| grid.map.has_terrain(gate.core(), terrain));
        self.plan.refusals.iter().map(|refusal| refusal.0)
    }

    pub fn set_detours(&mut self, detours: Detours) {
        self.plan.detours = detours;
    }

    pub fn set_lead(&mut self, lead: Option<tilenav::Path>) {
        self.plan.lead = lead;
    }

    pub const fn lead(&self) -> Option<&tilenav::Path> {
        self.plan.lead.as_ref()
    }

    pub const fn has_slept(&self) -> bool {
        self.plan.has_slept
    }

    pub const fn detours(&self) -> Detours {
        self.plan.detours
    }

    /// Takes its path, which was loaded, for one that the planner gave.
    pub(super) fn own_path(&mut self) {
        self.plan.path = self.course.path;
    }

    /// Whether its path is the planner's, and not the game's.
    pub fn has_planned(&self) -> bool {
        self.plan.path.is_some() && self.plan.path == self.course.path
    }

    /// Whether its path is the cheapest on a map.
    pub fn is_planned_on(&self, revision: Revision) -> bool {
        self.has_planned() && self.plan.planned_on == Some(revision)
    }

    pub const fn places(&self) -> &Places {
        &self.plan.places
    }

    /// Notes where the game has put an agent that it moves, and returns where that was before.
    pub const fn note_place(&mut self, tile: NavPos) -> Option<NavPos> {
        self.plan.places.own.replace(tile)
    }
}
