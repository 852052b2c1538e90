use crate::cost::Cost;

/// How much more than the cheapest a way may cost, in 1,024ths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tolerance(u16);

impl Tolerance {
    pub const NONE: Self = Self(0);
    /// A larger one is slower again, because too many nodes have to be reopened.
    const MOST: f32 = 0.3;

    pub fn new(share: f32) -> Self {
        Self((share.min(Self::MOST) * 1024.0) as u16)
    }

    /// What an estimate is multiplied by.
    #[inline]
    pub fn factor(self) -> f32 {
        1.0 + f32::from(self.0) / 1024.0
    }

    /// A node's place in the open list. The estimate is inflated (Pohl 1970). The bound holds as long as no key is
    /// more than the inflated sum, so a node that was closed waits until then, and is seldom expanded again.
    #[inline(always)]
    pub fn key(self, so_far: Cost, remaining: Cost, was_closed: bool) -> Cost {
        let sum = so_far + remaining;
        if self == Self::NONE {
            return sum;
        }
        sum.saturating_add((if was_closed { sum } else { remaining } >> 10) * Cost::from(self.0))
    }
}
