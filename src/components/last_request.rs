//! The last request of an agent, by which a repeated order is told from a new one.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

use crate::components::{RequestOptions, RequestState};
use crate::{Path, PathRequest};

/// After so many searches in a row were dropped for a newer request, the next may run to its end.
const MOST_DROPPED: u32 = 2;

/// An order that comes less often than once in so many runs of the planner is new each time that it has ended.
const LONGEST_PAUSE: u64 = 64;

/// How often something happens, in runs of the planner.
#[derive(Clone, Copy, Debug, Default)]
struct Rhythm {
    last: u64,
    /// The longest pause so far; 0 until it has happened twice.
    pause: u64,
    beats: u32,
}

impl Rhythm {
    fn starting(run: u64) -> Self {
        Self { last: run, pause: 0, beats: 0 }
    }

    fn beat(&mut self, run: u64) {
        *self =
            Self { last: run, pause: self.pause.max(run - self.last), beats: self.beats.saturating_add(1) };
    }

    fn goes_on(self, run: u64) -> bool {
        self.pause > 0 && run - self.last <= 2 * self.pause + 1
    }

    /// Whether it looks like a system's doing, and not like a player's second click.
    fn is_steady(self, run: u64) -> bool {
        self.goes_on(run) && self.beats >= 2 && self.pause <= LONGEST_PAUSE
    }
}

/// An agent's last request.
#[derive(Debug)]
pub(crate) struct LastRequest {
    pub order: RequestOptions,
    tick: Tick,
    /// How far the order has got: the leg of its tour, and what is left of its cost limit. `None`
    /// until it has been answered.
    pub progress: Option<(u32, Option<f32>)>,
    /// Whether the request before it was the same, and was answered.
    is_as_before: bool,
    repeats: Rhythm,
    changes: Rhythm,
    dropped_searches: u32,
    pub search: SearchState,
}

/// What has become of the search for a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SearchState {
    Queued,
    Running,
    /// It runs for an earlier request, to give the agent something to walk while its goal keeps changing.
    Outdated,
}

impl LastRequest {
    pub fn is_same_as(&self, request: &Ref<PathRequest>) -> bool {
        request.last_changed() == self.tick || request.0 == self.order
    }

    /// Whether the game keeps giving this order.
    pub fn is_being_repeated(&self, run: u64) -> bool {
        self.repeats.goes_on(run)
    }

    /// Whether a search runs for an earlier goal, although the goal no longer keeps changing.
    pub fn has_settled(&self, run: u64) -> bool {
        self.search == SearchState::Outdated && !self.changes.goes_on(run)
    }

    pub fn note_answer(&mut self, order: &RequestOptions) {
        (self.progress, self.dropped_searches) = (Some((order.leg, order.max_total_cost)), 0);
    }
}

impl RequestState {
    /// Whether a request is no more than the order that the agent has been carrying out.
    pub fn is_repeat(&self, request: &Ref<PathRequest>) -> bool {
        self.last_request
            .as_ref()
            .is_some_and(|last_request| last_request.progress.is_some() && last_request.is_same_as(request))
    }

    /// The same for one that a system keeps giving, unlike a player's second click.
    pub fn is_steady_repeat(&self, request: &Ref<PathRequest>, run: u64) -> bool {
        self.is_repeat(request)
            && self.last_request.as_ref().is_some_and(|last_request| last_request.repeats.is_steady(run))
    }

    /// Whether a request asks for something else than the one that was answered last.
    pub fn is_new_order(&self, request: &Ref<PathRequest>) -> bool {
        !self.last_request.as_ref().is_some_and(|last_request| {
            (last_request.progress.is_some() || last_request.is_as_before) && last_request.is_same_as(request)
        })
    }

    /// Takes a path that was loaded for the answer to a request, if it was planned for the same one.
    pub fn recall_request(&mut self, request: &Ref<PathRequest>, path: &Path, run: u64) {
        let (asked, rest) = (&request.0, &path.order);
        let is_same_goal = asked.goal == rest.goal || !asked.waypoints.is_empty();
        let whole = RequestOptions {
            goal: asked.goal.clone(),
            leg: 0,
            end_offset: asked.end_offset,
            start: asked.start,
            start_facing: asked.start_facing,
            max_total_cost: rest.max_total_cost.and(asked.max_total_cost),
            ..rest.clone()
        };
        if is_same_goal && whole == *asked {
            self.note_request(request, false, run - 1);
            self.last_request.iter_mut().for_each(|last_request| last_request.note_answer(rest));
            self.planned_path = Some(path.id);
        }
    }

    /// Notes a request, and tells whether the search that the agent is waiting for can go on.
    pub fn note_request(&mut self, request: &Ref<PathRequest>, is_under_way: bool, run: u64) -> bool {
        let (tick, is_waiting) = (request.last_changed(), self.queue_entry.is_some());
        let (is_as_before, old) = (!self.is_new_order(request), self.last_request.take());
        let (mut changes, mut dropped_searches, mut search) = (Rhythm::starting(run), 0, SearchState::Queued);
        if let Some(mut old) = old {
            let is_pending = is_waiting && old.progress.is_none();
            if old.order == request.0 && (is_pending || is_under_way || old.repeats.is_steady(run)) {
                if is_pending || is_under_way {
                    old.repeats.beat(run);
                }
                old.repeats.last = run;
                old.tick = tick;
                let goes_on = is_waiting && (is_pending || old.search == SearchState::Running);
                self.last_request = Some(old);
                return goes_on;
            }
            if old.progress.is_none() {
                let has_begun = is_waiting && old.search != SearchState::Queued;
                (changes, dropped_searches) = (old.changes, old.dropped_searches + u32::from(has_begun));
                changes.beat(run);
                if has_begun && old.dropped_searches >= MOST_DROPPED {
                    search = SearchState::Outdated;
                }
            }
        }
        let (order, repeats) = (request.0.clone(), Rhythm::starting(run));
        self.last_request = Some(Box::new(LastRequest {
            order,
            tick,
            progress: None,
            is_as_before,
            repeats,
            changes,
            dropped_searches,
            search,
        }));
        self.detours = default();
        search == SearchState::Outdated
    }
}
