//! Shares out the work that a crowd may do beyond its steps.

use std::time::Duration;

use super::Crowd;
use crate::{Budget, Map};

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

impl Crowd {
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
            [Crowd::shove, Crowd::untangle, Crowd::seek_bypass];
        while self.credit.remedies > 0 && self.needs_remedy() {
            let mut budget = Budget::new(self.credit.remedies.min(TURN_WORK) as u64);
            self.credit.turn = (self.credit.turn + 1) % REMEDIES.len();
            REMEDIES[self.credit.turn](self, map, &mut budget);
            self.credit.remedies -= 30 + budget.spent() as i64;
        }
    }

    fn needs_remedy(&self) -> bool {
        !self.shovers.is_empty() || self.knots.has_work() || self.bypasses.has_work()
    }
}
