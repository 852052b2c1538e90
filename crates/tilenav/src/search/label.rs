use crate::cost::Cost;
use crate::rules::Arrival;

/// A cell's cost, closed flag and arrival. It is inverted, so that a cheaper way is greater and zero is none.
#[derive(Clone, Copy, Debug)]
pub(super) struct Label(pub u64);

impl Label {
    pub const CLOSED: u64 = 16;
    const FLAGS: u64 = 31;

    #[inline]
    pub fn new(cost: Cost, arrival: Arrival) -> Self {
        Self(!cost << 5 | u64::from(arrival.code()))
    }

    #[inline]
    pub fn cost(self) -> Cost {
        !self.0 >> 5
    }

    #[inline]
    pub fn arrival(self) -> Arrival {
        Arrival::from_code(self.0 as u32)
    }

    #[inline]
    pub fn is_cheaper_than(self, other: Self) -> bool {
        self.0 > other.0 | Self::FLAGS
    }

    #[inline]
    pub fn is_closed(self) -> bool {
        self.0 & Self::CLOSED != 0
    }
}
