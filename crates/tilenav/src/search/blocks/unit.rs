//! How costs become the 32-bit distances that fit eight to a vector.
//!
//! A distance is a cost without its lowest bits. Most maps' costs, such as halves and quarters, lose nothing by that.
//! Others are rounded down, by at most one part in 65,536. A search that finds its unit wrong starts again with a better one.

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};

use super::Distance;
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::store::Square;
use crate::{Gait, Lattice};

/// The distance of a tile that has not been reached, and the length of a step that is barred. Two of them do not overflow.
pub(super) const FAR: Distance = Distance::MAX / 2;
/// Distances from here on mean only that they are out of range.
const RANGE: Distance = (1 << 30) - 64;
/// A step is either exact or at least this long.
const SHORTEST_ROUNDED: f32 = 65_536.0;
/// The cheapest step is at first about 2 to the power of this, which leaves eighths of it exact.
const FIRST_GUESS: u32 = 13;

/// What is wrong with a unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Misfit {
    /// Distances have run out of range.
    TooFine,
    /// A step of this length had to be rounded.
    TooCoarse(f32),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unit {
    /// How many bits are dropped, and the fewest that are not known to be too few.
    shift: u32,
    finest: u32,
    is_refined: bool,
    limit: Option<Cost>,
    /// Of a straight and a diagonal step.
    lengths: [f32; 2],
    /// For a flyer: those of its slanting steps through a side and across a corner, on squares.
    slants: Option<[f32; 2]>,
}

impl Unit {
    pub fn guess(graph: &Graph, limit: Option<Cost>) -> Self {
        // One odd tile that is very cheap does not count until a search comes to it.
        let cheap = graph.cheapest().max(graph.usual_cost() / 8.0);
        let usual = cost::step(cost::STRAIGHT as f32, cheap).max(1).ilog2().saturating_sub(FIRST_GUESS);
        let for_limit =
            limit.map_or(usual, |limit| (limit / Cost::from(RANGE)).checked_ilog2().map_or(0, |log| log + 1));
        let lengths = [cost::STRAIGHT as f32, graph.diagonal as f32];
        let slants = (graph.mover.gait() == Gait::Flying).then(|| {
            let [_, side, corner] = graph.level_lengths(Lattice::Square);
            [side as f32, corner as f32]
        });
        Self { shift: usual.min(for_limit), finest: 0, is_refined: false, limit, lengths, slants }
    }

    /// `None` if there is no unit that is both fine and coarse enough.
    pub fn corrected(self, misfit: Misfit) -> Option<Self> {
        match misfit {
            Misfit::TooFine if self.is_refined || self.shift > 28 => None,
            Misfit::TooFine => Some(Self { shift: self.shift + 3, finest: self.shift + 1, ..self }),
            Misfit::TooCoarse(length) => {
                let missing = (SHORTEST_ROUNDED / length).min(1e9) as u32;
                let shift = self.shift.saturating_sub(missing.max(1).ilog2() + 1);
                (shift >= self.finest && shift < self.shift).then_some(Self {
                    shift,
                    is_refined: true,
                    ..self
                })
            }
        }
    }

    /// What a cost is multiplied by.
    #[inline]
    pub fn scale(self) -> f32 {
        f32::from_bits((127 - self.shift) << 23)
    }

    #[inline]
    pub fn of(self, cost: Cost) -> Distance {
        (cost >> self.shift).min(RANGE.into()) as Distance
    }

    #[inline]
    pub fn cost(self, distance: Distance) -> Cost {
        Cost::from(distance) << self.shift
    }

    /// The greatest distance that counts.
    #[inline]
    pub fn most(self) -> Distance {
        self.of(self.limit.unwrap_or(Cost::MAX)).min(RANGE - 1)
    }

    /// Whether every distance that is out of range is past the limit too.
    pub fn spans_limit(self) -> bool {
        self.most() < RANGE - 1
    }

    /// Those of a straight and a diagonal step onto a tile of cost 1.
    #[inline]
    pub fn lengths(self, lattice: Lattice) -> [f32; 2] {
        [self.lengths[0] * self.scale(), self.lengths[usize::from(!lattice.is_hex())] * self.scale()]
    }

    /// Those of a flyer's steps to the next level, by the number of further axes along which they go.
    #[inline]
    pub fn level_lengths(self, lattice: Lattice) -> [f32; 3] {
        let [side, corner] = self.slants.filter(|_| !lattice.is_hex()).unwrap_or([cost::ROOT_TWO as f32; 2]);
        [self.lengths[0], side, corner].map(|length| length * self.scale())
    }

    /// The length of a link.
    pub fn of_link(self, cost: Cost) -> Result<Distance, Misfit> {
        let length = self.of(cost);
        let is_true = length as f32 >= SHORTEST_ROUNDED || self.cost(length) == cost;
        if is_true { Ok(length) } else { Err(Misfit::TooCoarse(cost as f32 * self.scale())) }
    }

    #[inline(always)]
    pub fn check<S: Simd>(self, simd: S, lattice: Lattice, costs: &Square<f32>) -> Result<(), Misfit> {
        let mut shortest = f32x8::splat(simd, SHORTEST_ROUNDED);
        let ([straight, diagonal], [_, side, corner]) = (self.lengths(lattice), self.level_lengths(lattice));
        for &length in &[straight, diagonal, side, corner][..if self.slants.is_some() { 4 } else { 2 }] {
            for row in costs {
                let steps = (f32x8::load_array_ref(simd, row) * length).min(SHORTEST_ROUNDED);
                let whole: f32x8<S> = steps.to_int::<i32x8<S>>().to_float();
                shortest = steps.simd_eq(whole).select(shortest, shortest.min(steps));
            }
        }
        // With no bits dropped, steps are rounded as those of any search are.
        if self.shift == 0 || shortest.simd_eq(SHORTEST_ROUNDED).all_true() {
            Ok(())
        } else {
            Err(Misfit::TooCoarse(shortest.reduce_min()))
        }
    }
}

/// Rounds lengths down to distances.
#[inline(always)]
pub(super) fn whole<S: Simd>(lengths: f32x8<S>) -> u32x8<S> {
    lengths.min(RANGE as f32).to_int::<i32x8<S>>().bitcast()
}

/// The same for one.
#[inline(always)]
pub(super) fn one_whole(length: f32) -> Distance {
    (length as i64).min(RANGE.into()) as Distance
}
