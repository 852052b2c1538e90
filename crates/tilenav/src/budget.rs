/// An allowance of work. Work is counted, never timed, so results do not depend on the machine.
///
/// One unit is about a nanosecond of one desktop core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    allowed: u64,
    spent: u64,
}

impl Budget {
    /// An allowance of so many units.
    pub const fn new(units: u64) -> Self {
        Self { allowed: units, spent: 0 }
    }

    /// An allowance that never runs out.
    pub const fn unlimited() -> Self {
        Self::new(u64::MAX)
    }

    /// Counts work that was done.
    #[inline]
    pub const fn spend(&mut self, units: u64) {
        self.spent = self.spent.saturating_add(units);
    }

    /// Units counted so far. The last piece of work may take this a little past the allowance.
    pub const fn spent(&self) -> u64 {
        self.spent
    }

    /// Units that remain.
    pub const fn left(&self) -> u64 {
        self.allowed.saturating_sub(self.spent)
    }

    /// Whether nothing remains.
    #[inline]
    pub const fn is_spent(&self) -> bool {
        self.spent >= self.allowed
    }

    /// Runs `work` with an allowance of its own, and counts what it used here.
    #[doc(hidden)]
    pub fn lend<T>(&mut self, units: u64, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut part = Self::new(units);
        let result = work(&mut part);
        self.spend(part.spent);
        result
    }
}
