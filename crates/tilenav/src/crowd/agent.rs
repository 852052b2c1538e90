use std::ops::{Index, IndexMut};
use std::time::Duration;

use slab::Slab;

use super::AgentId;
use super::motion::{Motion, SECOND, Time};
use super::orders::Group;
use super::route::Route;
use super::zones::Zones;
use crate::cost::Cost;
use crate::geometry::Vector;
use crate::limits::{MAX_CROWD_SPEED, MAX_UNIT_SIZE};
use crate::store::Cell;
use crate::{Direction, Goal, Mover, Pos, Revision};

/// For how many steps an agent that was pushed or held up counts as being in a press.
const PRESS_STEPS: u64 = 6;

/// An idle agent that is pushed off its home this often in a row is in a livelock.
pub(super) const LIVELOCKED: u32 = 6;

/// How an agent behaves in a crowd.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub struct Settings {
    /// Tiles a second. An agent whose speed is not positive stays where it is, and others go round.
    pub speed: f32,
    /// Whether a step takes as many times longer as its tile costs.
    pub slowed_by_cost: bool,
    /// Whether it refuses to step aside while idle.
    pub holds_ground: bool,
    /// Whether it waits at each link for [`Crowd::finish_link`](super::Crowd::finish_link).
    pub waits_at_links: bool,
    /// Whether a new order is on its way, so that others may take its place.
    pub expects_order: bool,
    /// How long it goes without progress before it reports being stuck.
    pub patience: Duration,
    /// Its side. While idle it does not step aside for an agent of another. `None` is nobody's rival.
    pub team: Option<u32>,
}

impl Settings {
    /// An agent that steps aside, jumps through links and has three seconds of patience.
    pub const fn new(speed: f32) -> Self {
        Self {
            speed,
            slowed_by_cost: false,
            holds_ground: false,
            waits_at_links: false,
            expects_order: false,
            patience: Duration::from_secs(3),
            team: None,
        }
    }
}

/// Who goes first: the lower. Older orders outrank newer ones, so nobody starves, and a long
/// way counts as an earlier start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(i64);

/// A rank with its ties broken, or two agents could each wait for the other for ever.
pub(super) type Priority = (Rank, AgentId);

impl Rank {
    pub const FIRST: Self = Self(i64::MIN);

    pub fn new(ordered: Time, steps: usize, step_time: Time) -> Self {
        Self(
            (ordered as i64)
                .saturating_sub((steps as i64).saturating_mul(step_time as i64))
                .max(i64::MIN + 1),
        )
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// The fewest stops that the route has had, and since when.
    pub shortest: usize,
    pub since: Time,
    /// Whether it has taken a step since then.
    pub has_stepped: bool,
    /// The fewest that any route of its order has had. `shortest` falls below that when a new route takes out the loops of being jostled.
    pub nearest: usize,
    /// When it last came nearer to the goal of an order.
    pub gained_at: Time,
    /// When one that it waits behind last did so, as far as it has heard.
    pub queue_moved_at: Time,
    /// Attempts to get free since then.
    pub retries: u32,
    pub is_reported: bool,
    /// How often it has been moved off its home in quick succession.
    pub displacements: u32,
    /// Who did that last.
    pub pushed_by: Option<AgentId>,
    /// Since when others who are idle, or one and the same, have kept pushing it off its home.
    pub feud_since: Time,
    pub circle: Circle,
}

/// A new route or home may be longer than the last, so an agent can keep gaining and still get nowhere.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Circle {
    /// Where and when it was last nearer than ever, or far from where it had been. `None` until it gains for its order.
    pub start: Option<(Pos, Time)>,
    /// Its gains since then.
    pub laps: u32,
}

impl Progress {
    pub fn is_queueing(&self, now: Time, within: Time) -> bool {
        self.queue_moved_at > 0 && now - self.queue_moved_at < within
    }

    pub fn restart(&mut self, now: Time) {
        self.since = now;
        self.retries = 0;
    }
}

/// Who chooses an agent's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Free,
    /// It stands still while a joint plan is searched for.
    Held,
    /// It follows the joint plan of that number.
    InPlan(u64),
}

/// How far an agent has got with giving up its way back to its home.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GivingUp {
    /// It is to stay where it has been pushed.
    Due,
    /// It is to say so when it rests.
    Unreported,
}

/// The remedies that an agent has asked for.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each can hold without the others")]
pub(super) struct Requests {
    pub awaits_route: bool,
    pub awaits_search: bool,
    /// How many it has been part of since its last order.
    pub searches: u32,
    /// Whether one with the most effort has failed.
    pub is_hopeless: bool,
    pub next_search: Time,
    /// `Time::MAX` while it waits for one.
    pub next_shove: Time,
    pub awaits_bypass: bool,
    pub giving_up: Option<GivingUp>,
}

#[derive(Clone, Debug)]
// What every frame reads comes first, so that it shares two cache lines.
#[repr(C, align(64))]
pub(super) struct Agent {
    pub motion: Motion,
    /// Whether it holds its tiles. One that was put on top of others does not yet.
    pub is_placed: bool,
    /// The length of its motion, in tiles.
    pub step_length: f32,
    /// The distance of its last stop. Every frame asks for it, and reading the route would miss the cache.
    pub route_length: f32,
    pub allowance: Option<Cost>,
    pub wake: Option<Time>,
    pub rank: Rank,
    /// Where its motion ends.
    pub cell: Cell,
    pub mover: Mover,
    pub settings: Settings,
    pub route: Route,
    pub has_order: bool,
    pub group: Option<Group>,
    /// Its goal, if that has many tiles.
    pub area: Option<Goal>,
    /// The map for which its last path was planned.
    pub sent_at: Revision,
    /// The allowance with which it was sent.
    pub granted: Cost,
    pub waits_for_room: bool,
    pub is_stop: bool,
    pub keeps_to_path: bool,
    /// The crowd's count of departures when it last arrived.
    pub departures_seen: u64,
    /// The cell reserved for it to rest on.
    pub home: Option<Cell>,
    /// The goal for which it came too late, so that it rests as near as it can.
    pub missed: Option<Pos>,
    /// The tiles of one who is no part of the crowd, and whom it is after.
    pub quarry: Option<crate::Area>,
    pub may_escape: bool,
    /// Whether it needs a home clear of one who lies on it and cannot leave.
    pub is_evicted: bool,
    pub progress: Progress,
    pub role: Role,
    pub requests: Requests,
    /// Until then it has been told to wait, and only a better rank can push it.
    pub firm_until: Time,
    pub firm_rank: Priority,
    /// For how long it will stand firm when it lands from a leap that it was pushed into. Its take-off comes free only
    /// then, and it would be back before the pusher had tried again.
    pub wait_on_landing: Time,
    /// Until then it keeps to straight steps. In a press a diagonal holds up two more tiles and puts
    /// neighbours out of step, which makes a jam last twice as long.
    pub pressed_until: Time,
    pub is_in_chain: bool,
    /// Whether the game has been told that it waits at a gate, and so counts on its tile.
    pub is_at_gate: bool,
    /// Whether its motion only waits for the far end of a link to clear, and the link is the game's to take it through.
    pub is_link_due: bool,
    /// Steps since its route was last priced.
    pub route_age: u32,
    /// The length of its route with each step times its tile's cost, once that has been asked for.
    pub slowed_length: Option<f32>,
    pub jumps: u32,
    /// How far it has still to be thrown.
    pub push: Vector,
    pub zones: Zones,
    /// The way that it faces once its step is done, and the way that it has to face at its goal.
    pub facing: Option<Direction>,
    pub end_facing: Option<Direction>,
}

impl Index<AgentId> for Slab<Agent> {
    type Output = Agent;

    #[inline]
    fn index(&self, id: AgentId) -> &Agent {
        &self[id.index()]
    }
}

impl IndexMut<AgentId> for Slab<Agent> {
    #[inline]
    fn index_mut(&mut self, id: AgentId) -> &mut Agent {
        &mut self[id.index()]
    }
}

impl Agent {
    pub fn new(mover: Mover, pos: Pos, settings: Settings, now: Time) -> Self {
        Self {
            motion: Motion::resting(pos),
            is_placed: false,
            cell: Cell::OUTSIDE,
            mover,
            settings,
            route: Route::default(),
            route_length: 0.0,
            has_order: false,
            group: None,
            area: None,
            sent_at: Revision::default(),
            allowance: None,
            granted: 0,
            waits_for_room: false,
            is_stop: false,
            keeps_to_path: false,
            departures_seen: 0,
            home: None,
            missed: None,
            quarry: None,
            may_escape: false,
            is_evicted: false,
            rank: Rank::new(now, 0, 0),
            progress: Progress { since: now, ..Progress::default() },
            role: Role::Free,
            requests: Requests::default(),
            wake: None,
            firm_until: 0,
            firm_rank: (Rank::FIRST, AgentId(0)),
            wait_on_landing: 0,
            pressed_until: 0,
            is_in_chain: false,
            is_at_gate: false,
            is_link_due: false,
            route_age: 0,
            slowed_length: None,
            step_length: 0.0,
            jumps: 0,
            push: Vector::ZERO,
            zones: Zones::new(pos),
            facing: None,
            end_facing: None,
        }
    }

    pub fn size(&self) -> i32 {
        self.mover.size.clamp(1, MAX_UNIT_SIZE) as i32
    }

    /// The time of one straight step.
    pub fn step_time(&self) -> Time {
        let speed = if self.is_frozen() { 1.0 } else { self.settings.speed.clamp(1e-3, MAX_CROWD_SPEED) };
        (SECOND as f64 / f64::from(speed)) as Time
    }

    pub fn priority(&self, id: AgentId) -> Priority {
        (if self.is_placed { self.rank } else { Rank::FIRST }, id)
    }

    pub fn note_press(&mut self, now: Time) {
        self.pressed_until = now + PRESS_STEPS * self.step_time();
    }

    pub fn is_frozen(&self) -> bool {
        self.settings.speed.is_nan() || self.settings.speed <= 0.0
    }

    pub fn is_resting(&self) -> bool {
        self.route.len() <= 1
    }

    /// The most that the rest of its order may cost.
    pub fn limit(&self) -> Option<Cost> {
        if self.has_order { self.allowance } else { None }
    }

    /// Whether it is where it is to stay, and cannot be pushed.
    pub fn is_planted(&self) -> bool {
        self.is_frozen()
            || self.is_at_gate
            || self.settings.holds_ground && self.is_resting()
            || self.is_held_by_zone()
    }

    /// Whether it cannot be pushed.
    pub fn is_fixed(&self) -> bool {
        self.is_planted() || self.limit().is_some()
    }

    pub fn is_rival_of(&self, other: &Self) -> bool {
        self.settings.team.zip(other.settings.team).is_some_and(|(own, theirs)| own != theirs)
    }

    /// Whether it is where it is to stay, and that agent has to find a way round.
    pub fn is_immovable_for(&self, other: &Self) -> bool {
        self.is_planted() || self.is_rival_of(other) && self.is_resting()
    }

    /// Whether it has arrived, and a latecomer of its group is to rest behind it. Two small ones trade homes instead.
    pub fn is_settled_for(&self, other: &Self) -> bool {
        other.missed.is_some()
            && other.is_placed
            && self.group == other.group
            && (self.is_resting() || !self.has_order && self.route.len() <= 3)
            && self.home.is_some()
            && self.size().max(other.size()) > 1
    }

    /// Whether it is where it is to stay, and will not leave for that agent.
    pub fn is_planted_for(&self, other: &Self) -> bool {
        self.is_immovable_for(other) || self.is_settled_for(other)
    }

    /// Whether that agent cannot push it.
    pub fn is_fixed_for(&self, other: &Self) -> bool {
        self.is_planted_for(other) || self.limit().is_some()
    }

    /// Whether it can be moved by a joint plan that the other has asked for.
    pub fn can_join(&self, leader: &Self) -> bool {
        self.role == Role::Free && !self.motion.kind.holds_both_ends() && !self.is_fixed_for(leader)
    }

    /// Where big agents crowd, the one that is nearer its goal goes first. It gets nearer still, so the jam drains.
    pub fn goes_before(&self, other: &Self) -> bool {
        self.has_order && !self.is_resting() && other.is_placed && self.route.len() < other.route.len()
    }

    /// Whether it is on its way, and has come nearer of late.
    pub fn is_getting_on(&self, now: Time) -> bool {
        self.has_order && !self.is_resting() && self.stall(now) < 4
    }

    /// The cell so many steps along the route.
    pub fn ahead(&self, steps: usize) -> Option<Cell> {
        self.route.len().checked_sub(steps + 1).map(|index| self.route[index].cell)
    }

    /// Whole steps' worth of time without progress.
    pub fn stall(&self, now: Time) -> u64 {
        if self.is_resting() { 0 } else { now.saturating_sub(self.progress.since) / self.step_time() }
    }
}
