//! The one owner of an agent's order. Other modules tell it what has happened, and it decides what follows.

mod remainder;
mod repeats;
mod search;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use repeats::Requests;
pub(crate) use search::{Cause, Places, Ticket};
use search::{Plan, Search};
use tilenav::{Cursor, Revision};

use super::PathId;
use crate::grid::Fit;
use crate::id::NavId;
use crate::{Mover, NavGrid, NavPos, Path};

/// How far an agent has got with its order. None of it is saved with a scene.
///
/// The [`OrderState`] is that of its path. A search for the next one may run beside it, while the old path is still walked.
#[derive(Component, Clone, Default)]
#[component(clone_behavior = Ignore)]
#[require(NavId, Fit)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(crate) struct Order {
    state: OrderState,
    course: Course,
    search: Option<Search>,
    #[entities]
    requests: Requests,
    #[entities]
    plan: Plan,
    drive: Drive,
    next_stand: Option<NextStand>,
    /// The mover that its answers are for.
    mover: Option<Mover>,
    /// Whether it stands still so that one who is after it can come up.
    is_meeting: bool,
    /// How often it has stood so for this order.
    waits: u32,
    /// The seconds that it has stood so since that one got stuck.
    waited: f32,
    /// Whether its follower lets it fall when it is in the air.
    obeys_gravity: bool,
    /// Whether it is that of a group which takes the extra costs of its members along.
    leads_extra_costs: bool,
    /// Whether its follower has to look at it again.
    has_news: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum OrderState {
    /// It has no path.
    #[default]
    Idle,
    /// Its path was the cheapest when it was planned, and no edit has touched it.
    Following,
    /// An edit may have cut its path, so each step is checked until the planner has had a look.
    Checking,
    /// It needs a new path, and walks the old one as far as it can meanwhile.
    Stale,
    /// The game has told it to stop on the next tile.
    Stopping,
    /// It has reached a stop of its tour, and the game has yet to hear of that.
    AtStop,
    /// It needs the path for the next leg of its tour.
    Departing,
    Arrived,
    /// It had arrived, but its order stands and has to be carried out again.
    Displaced,
}

/// Why a path may no longer do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Invalidation {
    /// An edit near it may have changed it.
    Doubt,
    /// The rest of it is blocked, or has another price.
    Cut,
    /// The agent or its goal is no longer where the last answer took it to be.
    Moved,
    /// Its end is no arrival after all, even if the agent is there already.
    Void,
}

/// Who moves the agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Drive {
    #[default]
    Game,
    Plugin,
    /// The plugin would, but it is paused.
    Paused,
    /// It is in a link or in the air, and will come out on this tile.
    Crossing(NavPos),
}

/// The end of a step that the agent cannot turn back from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NextStand {
    pub tile: NavPos,
    /// The tile that it was on, and how far from there its body may be without having been carried off.
    pub from: NavPos,
    pub leash: f32,
    /// Whether a new path has to start on that tile. A disc sets out from wherever it is.
    pub is_binding: bool,
}

impl NextStand {
    pub fn holds_for(self, grid: &NavGrid, body: NavPos) -> bool {
        body == self.from || body == self.tile || grid.range(body, self.from) <= self.leash.into()
    }
}

/// What is known of the present path.
#[derive(Clone, Default)]
struct Course {
    path: Option<PathId>,
    /// The path that it has dropped, which may stay on the agent until the frame's events are triggered.
    dropped: Option<PathId>,
    after: Sequel,
    /// The last tile of it that a follower has reached.
    cursor: Option<Cursor>,
    goal: GoalCheck,
    /// The tile of its goal on which the agent has come to rest.
    resting_place: Option<NavPos>,
    /// What it has paid of its cost limit, if it pays for other steps than the path's.
    spent: Option<f64>,
    /// Whether the game, which moves the agent itself, has once put it on the end.
    has_touched_end: bool,
    /// Whether its way of moving follows the target by itself, so that the path need not.
    is_led: bool,
}

/// What comes after the end of a path.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Sequel {
    #[default]
    Nothing,
    NextLeg,
    /// The order tracks or waits.
    Vigil,
}

/// Whether the end of a path is still a place of its goal.
#[derive(Clone, Copy, Default, PartialEq)]
enum GoalCheck {
    #[default]
    Unchecked,
    HeldAt(Revision),
    /// It may not be, so to reach it is no arrival.
    Stale,
}

/// What others tell it.
impl Order {
    /// Takes up a path that the game has given the agent, unless it is the known one.
    pub(super) fn adopt(&mut self, path: &Path, run: u64) {
        if !self.is_on(path) && self.course.dropped != Some(path.id()) {
            self.set_out(path, if path.is_stopping { OrderState::Stopping } else { OrderState::Checking });
            self.plan = Plan::default();
            self.requests.note_own_path(run);
            self.is_meeting = false;
            let is_resumed = path.is_loaded && !path.is_stopping;
            if is_resumed && path.has_departed {
                self.depart();
            } else if is_resumed && path.rested_on.is_some() {
                self.resume_at_end();
            }
        }
    }

    fn set_out(&mut self, path: &Path, state: OrderState) {
        let after = if path.has_next() {
            Sequel::NextLeg
        } else if path.is_standing() {
            Sequel::Vigil
        } else {
            Sequel::Nothing
        };
        self.change_course(state, Course { path: Some(path.id()), after, ..default() });
    }

    fn change_course(&mut self, state: OrderState, course: Course) {
        self.search.take_if(|search| search.cause != Cause::Request);
        self.state = state;
        self.course = course;
        self.has_news = true;
    }

    /// Its path is gone, so an equal request starts from the beginning.
    pub fn drop_path(&mut self) {
        self.change_course(OrderState::Idle, Course { dropped: self.course.path, ..default() });
        self.requests.forget_progress();
        self.is_meeting = false;
    }

    /// Ends the order, and tells whether the agent has a step to finish.
    pub(crate) fn stop(&mut self) -> bool {
        self.requests.forget();
        self.search = None;
        self.is_meeting = false;
        let is_walking = self.is_driven() && self.is_walking();
        if is_walking {
            self.enter(OrderState::Stopping);
        }
        is_walking
    }

    pub fn invalidate(&mut self, why: Invalidation) {
        use Invalidation::{Doubt, Moved, Void};
        use OrderState::{Arrived, Checking, Displaced, Following, Idle, Stale};
        match (self.state, why) {
            (Following, Doubt) => self.enter(Checking),
            // It has to look again at the step that it is on.
            (_, Doubt) => self.has_news |= self.is_walking(),
            (Following | Checking, _) | (Arrived | Displaced, Void) => self.enter(Stale),
            (Arrived, Moved) if self.course.after == Sequel::Vigil => self.enter(Displaced),
            (Idle, Moved) => self.plan.tried_on = None,
            _ => {}
        }
    }

    /// The planner has found the path unharmed.
    pub fn confirm(&mut self) {
        if self.state == OrderState::Checking {
            self.state = OrderState::Following;
        }
    }

    pub fn set_mover(&mut self, mover: &Mover) {
        if self.mover.as_ref() == Some(mover) {
            return;
        }
        self.has_news = true;
        if self.mover.replace(mover.clone()).is_some() {
            self.forget_map();
            // A path that came with the mover is priced like any other that the game inserts.
            if self.has_planned() || self.course.cursor.is_some() || self.state != OrderState::Checking {
                self.invalidate(Invalidation::Cut);
            }
        }
    }

    /// The agent has missed edits and its turn in the queue.
    pub(super) fn wake(&mut self) {
        self.plan.has_slept = true;
        self.forget_map();
        self.search = None;
        self.is_meeting = false;
        self.has_news = true;
    }

    fn forget_map(&mut self) {
        self.plan.planned_on = None;
        self.plan.tried_on = None;
        self.recheck_goal();
    }

    fn recheck_goal(&mut self) {
        if !self.is_goal_stale() {
            self.course.goal = GoalCheck::Unchecked;
        }
    }

    /// Notes the map on which the end of its path was seen to be a place of its goal; `None` if it may not be.
    pub fn note_goal(&mut self, held_on: Option<Revision>) {
        self.course.goal = held_on.map_or(GoalCheck::Stale, GoalCheck::HeldAt);
    }

    pub fn set_meeting(&mut self, is_meeting: bool) {
        if std::mem::replace(&mut self.is_meeting, is_meeting) != is_meeting {
            self.has_news = true;
            if !is_meeting {
                self.waits = self.waits.wrapping_add(1);
                self.invalidate(Invalidation::Cut);
            }
        }
    }

    /// Counts the seconds of a meeting for which the other is stuck; `None` if that one is not.
    pub fn note_wait(&mut self, seconds: Option<f32>) -> f32 {
        self.waited =
            seconds.map_or(0.0, |seconds| self.waited + if self.is_meeting { seconds } else { 0.0 });
        self.waited
    }

    /// Its way of moving has begun or ceased to follow the target by itself.
    pub fn set_led(&mut self, is_led: bool) {
        self.course.is_led = is_led;
        self.course.goal = if is_led { GoalCheck::Unchecked } else { GoalCheck::Stale };
        if !is_led {
            self.invalidate(Invalidation::Moved);
        }
    }

    /// An agent that is led goes on after it had arrived.
    pub fn set_out_again(&mut self) {
        if self.state == OrderState::Arrived {
            self.enter(OrderState::Following);
        }
    }

    pub const fn set_gravity(&mut self, obeys_gravity: bool) {
        self.obeys_gravity = obeys_gravity;
    }

    pub const fn set_leads_extra_costs(&mut self, leads: bool) {
        self.leads_extra_costs = leads;
    }

    pub const fn set_drive(&mut self, drive: Drive) {
        self.drive = drive;
    }

    #[inline]
    pub const fn set_next_stand(&mut self, next: Option<NextStand>) {
        self.next_stand = next;
    }

    pub const fn set_spent(&mut self, spent: f64) {
        self.course.spent = Some(spent);
    }

    /// The agent has reached or passed a tile of its path.
    #[inline]
    pub const fn reach(&mut self, tile: Cursor) {
        self.course.cursor = Some(tile);
    }

    /// Notes the tile of its goal on which the agent rests; `None` if it rests outside.
    pub fn rest_on(&mut self, tile: Option<NavPos>) {
        self.course.resting_place = tile;
        self.recheck_goal();
    }

    /// The agent rests outside its goal, and its order stands until there is room.
    pub fn await_room(&mut self) {
        self.course.after = Sequel::Vigil;
    }

    /// The agent has come to the end of its path. Tells whether that counts.
    pub fn finish(&mut self) -> bool {
        if self.is_goal_stale() {
            self.invalidate(Invalidation::Cut);
        } else {
            self.resume_at_end();
        }
        !self.is_goal_stale()
    }

    /// The same with no doubt, as for an agent that had come there before it was saved.
    pub fn resume_at_end(&mut self) {
        // A new path from where it was would bring a second arrival.
        self.search.take_if(|search| search.cause != Cause::Request);
        self.enter(if self.course.after == Sequel::NextLeg {
            OrderState::AtStop
        } else {
            OrderState::Arrived
        });
    }

    /// Notes whether the game, which moves the agent itself, has put it on the end of its path.
    pub(super) fn note_end(&mut self, path: &Path, tile: impl FnOnce() -> Option<NavPos>) {
        if !self.is_driven() && tile() == Some(path.end()) {
            self.course.has_touched_end = true;
        }
    }

    /// The game has heard of the stop, so the next leg can be planned.
    pub fn depart(&mut self) {
        self.search = None;
        self.enter(OrderState::Departing);
    }

    fn enter(&mut self, state: OrderState) {
        self.has_news |= std::mem::replace(&mut self.state, state) != state;
    }

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }
}

/// What others ask it.
impl Order {
    #[inline]
    pub const fn state(&self) -> OrderState {
        self.state
    }

    /// Whether it knows of this path. For a moment it does not, after the game has overwritten one in place.
    #[inline]
    pub fn is_on(&self, path: &Path) -> bool {
        self.course.path == Some(path.id())
    }

    /// Whether it has some of a path left to walk.
    #[inline]
    pub const fn is_walking(&self) -> bool {
        matches!(
            self.state,
            OrderState::Following | OrderState::Checking | OrderState::Stale | OrderState::Stopping
        )
    }

    pub fn has_finished(&self, path: &Path) -> bool {
        self.is_on(path) && !self.is_walking()
    }

    /// Whether nothing is left to do of the path's order.
    pub fn is_done_with(&self, path: &Path) -> bool {
        self.is_on(path)
            && self.course.after == Sequel::Nothing
            && (self.state == OrderState::Arrived || self.course.has_touched_end)
    }

    /// The mover that counted for it when the game's changes were last looked at.
    pub fn mover(&self) -> &Mover {
        Mover::or_default(self.mover.as_ref())
    }

    pub const fn needs_path(&self) -> bool {
        matches!(self.state, OrderState::Stale | OrderState::Departing | OrderState::Displaced)
    }

    pub fn is_driven(&self) -> bool {
        self.drive != Drive::Game
    }

    /// Whether it has to stand still, for a meeting or because every step counts against a limit.
    #[inline]
    pub fn is_held(&self) -> bool {
        self.is_meeting || self.search.is_some_and(|search| search.holds)
    }

    pub fn obeys_gravity(&self) -> bool {
        self.obeys_gravity && self.drive == Drive::Plugin
    }

    pub const fn leads_extra_costs(&self) -> bool {
        self.leads_extra_costs
    }

    pub const fn is_led(&self) -> bool {
        self.course.is_led
    }

    /// Whether its follower or the planner has to hear of what it was last told.
    pub fn has_news(&self) -> bool {
        self.has_news || self.wants_ticket()
    }

    pub const fn waits(&self) -> u32 {
        self.waits
    }

    pub const fn is_meeting(&self) -> bool {
        self.is_meeting
    }

    #[inline]
    pub fn cursor(&self, path: &Path) -> Option<Cursor> {
        if self.is_on(path) { self.course.cursor } else { None }
    }

    pub const fn next_stand(&self) -> Option<NextStand> {
        self.next_stand
    }

    /// Whether its way of moving keeps count of what it pays.
    pub const fn is_metered(&self) -> bool {
        self.course.spent.is_some()
    }

    pub const fn resting_place(&self) -> Option<NavPos> {
        self.course.resting_place
    }

    pub fn is_goal_stale(&self) -> bool {
        self.course.goal == GoalCheck::Stale
    }

    /// Whether its goal is known to hold on a map.
    pub fn is_goal_checked(&self, revision: Revision) -> bool {
        self.course.goal == GoalCheck::HeldAt(revision) || self.is_planned_on(revision)
    }
}

impl MapEntities for Places {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.targets.iter_mut().for_each(|(target, _)| target.map_entities(mapper));
    }
}
