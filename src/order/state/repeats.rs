//! Tells a repeated request from a new order.
//!
//! An equal request is a repeat while its order is under way, and after that for as long as it comes in every frame.

use bevy::ecs::entity::MapEntities;

use super::search::Phase;
use super::{Cause, Order, OrderState};
use crate::order::{CopyOnWrite, Detours};
use crate::{Path, PathRequest};

/// After so many searches in a row were dropped for a newer request, the next may run to its end.
const MOST_DROPPED: u32 = 2;

/// What the game has asked of an agent. Times are runs of the planner.
#[derive(Clone, Default, MapEntities)]
pub(super) struct Requests {
    #[entities]
    last: Option<LastRequest>,
    /// When the game last gave it a request or a path, and when that was last a different one.
    asked_in: u64,
    changed_in: u64,
}

#[derive(Clone, MapEntities)]
struct LastRequest {
    #[entities]
    request: CopyOnWrite<PathRequest>,
    /// When it last came.
    run: u64,
    kind: Novelty,
    /// `None` until it has been answered.
    progress: Option<Progress>,
    dropped_searches: u32,
}

/// How a request compares with the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Novelty {
    Different,
    /// An equal one whose order had ended.
    Renewed,
    Repeated,
}

/// How far an order has got.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub leg: u32,
    /// Its cost limit, which in a save of an earlier release is only what was left, and what it has paid of that.
    pub limit: Option<f32>,
    pub spent: f64,
    pub has_set_out: bool,
}

impl Requests {
    pub fn forget(&mut self) {
        self.last = None;
    }

    pub fn forget_progress(&mut self) {
        if let Some(last) = &mut self.last {
            last.progress = None;
        }
    }

    pub fn note_own_path(&mut self, run: u64) {
        self.forget_progress();
        self.asked_in = run;
        self.changed_in = run;
    }

    pub fn note_answer(&mut self, terms: &PathRequest, is_for_request: bool) {
        // Any other answer is for the request too, unless the game has given a path of its own since.
        if let Some(last) = &mut self.last
            && (is_for_request || last.progress.is_some() || last.run == self.asked_in)
        {
            let PathRequest { leg, max_total_cost: limit, spent, has_set_out, .. } = *terms;
            last.progress = Some(Progress { leg, limit, spent, has_set_out });
            last.dropped_searches = 0;
        }
    }

    pub fn progress(&self) -> Option<Progress> {
        self.last.as_ref()?.progress
    }

    /// Whether a request is the last one that was taken in.
    #[expect(clippy::eq_op, reason = "a request with a NaN in it does not equal itself")]
    pub fn is_last(&self, request: &PathRequest) -> bool {
        self.last.as_ref().is_some_and(|last| {
            *last.request == *request
                || last.run == self.asked_in && request != request && *last.request != *last.request
        })
    }
}

impl Order {
    /// The game has inserted a request, which this run of the planner will see.
    pub(in crate::order) const fn note_request(&mut self, run: u64) {
        // The requests of a disabled agent are not looked at, but come in every frame all the same.
        if let Some(last) = &mut self.requests.last
            && last.run + 1 == self.requests.asked_in
            && last.run + 2 == run
        {
            last.run += 1;
        }
        self.requests.asked_in = run;
    }

    /// Looks at the request that the agent has.
    pub(in crate::order) fn take_request(&mut self, request: &PathRequest, path: Option<&Path>, run: u64) {
        let is_inserted = self.requests.last.as_ref().is_none_or(|last| last.run != self.requests.asked_in);
        if is_inserted || !self.requests.is_last(request) {
            if self.requests.last.is_none()
                && self.state != OrderState::Arrived
                && let Some(path) =
                    path.filter(|path| !path.is_stopping && (path.is_loaded || self.has_planned()))
            {
                self.recall(request, path, run);
            }
            self.compare(request, run);
        }
        if !self.is_answering() {
            self.want_search(Cause::Request, request);
        }
    }

    fn compare(&mut self, request: &PathRequest, run: u64) {
        let is_pending = self.is_answering();
        let is_walked = self.is_driven()
            && self.has_planned()
            && !matches!(self.state, OrderState::Arrived | OrderState::Displaced | OrderState::Stopping);
        self.requests.asked_in = run;
        let mut dropped_searches = 0;
        let mut kind = Novelty::Different;
        match &mut self.requests.last {
            Some(last) if *last.request == *request => {
                let is_under_way = if last.progress.is_some() { is_walked } else { is_pending };
                if is_under_way || last.run + 1 >= run {
                    last.run = run;
                    if last.progress.is_some() {
                        last.kind = Novelty::Repeated;
                    }
                    return;
                }
                if last.progress.is_some() {
                    kind = Novelty::Renewed;
                }
            }
            Some(last) if last.progress.is_none() => dropped_searches = last.dropped_searches,
            _ => {}
        }
        if kind == Novelty::Different {
            self.requests.changed_in = run;
            self.waits = 0;
        }
        self.plan.detours = Detours::default();
        self.plan.lead = None;
        self.plan.refusals.clear();
        let running = match self.search.map(|search| search.phase) {
            Some(Phase::Running(place) | Phase::Superseded(place)) if is_pending => Some(place),
            _ => None,
        };
        match (running, &mut self.search) {
            (Some(place), Some(search)) if dropped_searches >= MOST_DROPPED => {
                search.phase = Phase::Superseded(place);
            }
            _ => self.want_search(Cause::Request, request),
        }
        let dropped_searches = dropped_searches + u32::from(running.is_some());
        self.requests.last = Some(LastRequest {
            request: request.clone().into(),
            run,
            kind,
            progress: None,
            dropped_searches,
        });
        self.has_news = true;
    }

    /// Takes a path that was loaded, or planned again after that, for the answer to a request, if it was planned for the same one.
    fn recall(&mut self, request: &PathRequest, path: &Path, run: u64) {
        let (rest, is_tour) = (&*path.order, |terms: &PathRequest| terms.waypoints.len() > 1);
        let whole = PathRequest {
            goal: rest.waypoints.first().unwrap_or(&rest.goal).clone(),
            waypoints: if is_tour(rest) || is_tour(request) { rest } else { request }.waypoints.clone(),
            leg: 0,
            spent: 0.0,
            has_set_out: false,
            end_offset: request.end_offset,
            round_target: request.round_target,
            target: request.target,
            start: request.start,
            start_facing: request.start_facing,
            max_total_cost: rest.max_total_cost.and(request.max_total_cost),
            ..rest.clone()
        };
        if whole == *request {
            let kind = Novelty::Repeated;
            self.requests.last =
                Some(LastRequest { request: whole.into(), run, kind, progress: None, dropped_searches: 0 });
            self.requests.note_answer(rest, true);
            self.own_path();
        }
    }

    /// Whether a request is no more than the order that the agent has been carrying out.
    pub fn is_repeat(&self, request: &PathRequest) -> bool {
        self.requests.progress().is_some() && self.requests.is_last(request)
    }

    /// Whether it is waiting for a path to somewhere else than before.
    pub fn expects_new_goal(&self) -> bool {
        self.is_answering() && self.requests.last.as_ref().is_some_and(|last| last.kind == Novelty::Different)
    }

    /// The request that the game keeps giving.
    pub fn repeated_request(&self) -> Option<&PathRequest> {
        let last = self.requests.last.as_ref()?;
        (last.kind == Novelty::Repeated && self.has_planned()).then_some(&*last.request)
    }

    /// The run of the planner for which the game last gave it a request or a path.
    pub const fn asked_in(&self) -> u64 {
        self.requests.asked_in
    }

    /// The same for one that differed from the one before.
    pub const fn changed_in(&self) -> u64 {
        self.requests.changed_in
    }
}
