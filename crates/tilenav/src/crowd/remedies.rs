//! Decides which remedy an agent asks for when it is held up, and shares out the work that remedies may do.

use std::mem::replace;
use std::time::Duration;

use super::agent::{Agent, GivingUp, LIVELOCKED, Rank, Role};
use super::motion::Time;
use super::{AgentId, Crowd};
use crate::{Budget, Map};

/// Steps after which an idle agent that cannot get back to its home takes another.
const LONGEST_RETURN: u64 = 256;
/// The same for one that does get back, but is pushed off again by others who are idle, with pauses of less than half of that.
const LONGEST_FEUD: u64 = 96;
/// One whose home is its goal tries so many times as long, while one of its first joint searches may still get it there.
const PERSISTENCE: u32 = 16;
const MOST_SEARCHES: u32 = 8;
/// Steps without progress after which an agent asks for a joint search, and after which it does so even in a queue that moves.
const DEADLOCKED: u64 = 16;
const LONGEST_QUEUEING: u64 = 256;

/// New routes and remedies may together use this share of the time that passes, and this much work at once.
pub(super) const TIME_SHARE: u32 = 32;
const MOST_CREDIT: i64 = 4_000_000;
/// The kinds of remedy take turns of this much work.
const TURN_WORK: i64 = 100_000;

/// Work that may still be done; negative after a long search.
#[derive(Clone, Debug, Default)]
pub(super) struct Credit {
    pub routes: i64,
    remedies: i64,
    turn: usize,
}

impl Agent {
    /// How many times longer than an idle agent it tries to get back to its home.
    fn persistence(&self) -> u32 {
        let is_searching =
            (1..=MOST_SEARCHES).contains(&self.requests.searches) && !self.requests.is_hopeless;
        if self.group.is_some() && self.missed.is_none() && is_searching { PERSISTENCE } else { 1 }
    }

    /// It is being pushed off its home.
    pub fn note_displacement(&mut self, now: Time, is_feud: bool) {
        let steps_since = |time: Time| now.saturating_sub(time) / self.step_time();
        if !is_feud || self.progress.feud_since == 0 || steps_since(self.progress.since) > LONGEST_FEUD / 2 {
            self.progress.feud_since = now;
        } else if steps_since(self.progress.feud_since) > LONGEST_FEUD * u64::from(self.persistence()) {
            (self.requests.giving_up, self.progress.feud_since) = (Some(GivingUp::Due), now);
        }
    }

    /// Whether single steps have had their chance to get it on.
    pub fn is_deadlocked(&self, now: Time) -> bool {
        if self.is_resting() || self.requests.next_search > now || self.role != Role::Free || !self.is_placed
        {
            return false;
        }
        let (stall, is_queueing) =
            (self.stall(now), self.progress.is_queueing(now, DEADLOCKED * self.step_time()));
        stall >= LONGEST_QUEUEING
            || !is_queueing
                && (stall >= DEADLOCKED || self.progress.displacements >= LIVELOCKED && !self.has_order)
    }
}

impl Crowd {
    /// Asks for what an agent is to try next, the cheapest first. Each remedy is worked out later, as the budget allows.
    pub(super) fn escalate(&mut self, id: AgentId, has_tried_step: bool) {
        let stall = self.agents[id].stall(self.now);
        // A shove that is asked for before a push has had its chance only gets in the way.
        if has_tried_step && self.needs_shove(id, stall) {
            self.agents[id].requests.next_shove = Time::MAX;
            self.shovers.push_back(id);
        }

        // Retries come ever more rarely.
        let agent = &mut self.agents[id];
        let retries = agent.progress.retries;
        let due = if retries < 6 { 2 << retries } else { 64 * u64::from(retries - 4) };
        if stall >= due {
            agent.progress.retries += 1;
            // One that keeps moving and gets nowhere is in a livelock that its own rank may be leading.
            if agent.route_age > 8 && retries >= 4 && (retries - 3).is_power_of_two() {
                agent.rank = Rank::new(self.now, agent.route.len(), agent.step_time());
            }
            if retries == 0 {
                self.ask_for_better_route(id);
            } else if agent.has_order || stall < LONGEST_RETURN * u64::from(agent.persistence()) {
                self.ask_for_route(id);
                if self.needs_bypass(id) && !replace(&mut self.agents[id].requests.awaits_bypass, true) {
                    self.bypasses.waiting.push_back(id);
                }
            } else {
                agent.requests.giving_up = Some(GivingUp::Unreported);
                self.stay_here(id);
            }
        }

        let agent = &mut self.agents[id];
        if agent.is_deadlocked(self.now) && !replace(&mut agent.requests.awaits_search, true) {
            self.deadlocks.waiting.push_back(id);
        }
    }

    /// Whether it is held up, and it or one in its way is big.
    fn needs_shove(&self, id: AgentId, stall: u64) -> bool {
        let agent = &self.agents[id];
        let is_big = |other: AgentId| self.agents[other].size() > 1;
        stall > 0
            && agent.requests.next_shove <= self.now
            && agent.has_order
            && agent.is_placed
            && !agent.is_fixed()
            && self.others_ahead(id, 2).any(|other| is_big(id) || is_big(other) && stall > 1)
    }

    pub(super) fn earn_credit(&mut self, elapsed: Duration) {
        let earned = (elapsed / TIME_SHARE).as_nanos().min(MOST_CREDIT as u128) as i64;
        let for_remedies = match (self.needs_remedy(), self.unrouted.is_empty()) {
            (false, _) => 0,
            (true, false) => earned / 2,
            (true, true) => earned,
        };
        self.credit.remedies = self.credit.remedies.min(0) + for_remedies;
        self.credit.routes = self.credit.routes.clamp(-16 * MOST_CREDIT, 0) + earned - for_remedies;
    }

    pub(super) fn remedy_some(&mut self, map: &Map) {
        const REMEDIES: [fn(&mut Crowd, &Map, &mut Budget); 3] =
            [Crowd::shove, Crowd::resolve_deadlock, Crowd::seek_bypass];
        while self.credit.remedies > 0 && self.needs_remedy() {
            let mut budget = Budget::new(self.credit.remedies.min(TURN_WORK) as u64);
            self.credit.turn = (self.credit.turn + 1) % REMEDIES.len();
            REMEDIES[self.credit.turn](self, map, &mut budget);
            self.credit.remedies -= 30 + budget.spent() as i64;
        }
    }

    fn needs_remedy(&self) -> bool {
        !self.shovers.is_empty() || self.deadlocks.has_work() || self.bypasses.has_work()
    }
}
