//! Searches add whole numbers, so that equal ways tie exactly.

use crate::limits::{MAX_COST, MIN_COST};

/// A cost in fixed point, where [`STRAIGHT`] is one straight step onto a tile of cost 1.
pub(crate) type Cost = u64;

/// 2885/2040 is √2 to 2 parts in a million, and 1.4 and 1.5 times 2040 are whole.
pub(crate) const STRAIGHT: Cost = 2040 << 13;
pub(crate) const ROOT_TWO: Cost = 2885 << 13;

/// √3 to 3 parts in a million.
pub(crate) const ROOT_THREE: Cost = 28_267 << 10;

/// Sums saturate at or above this, well clear of the top of the type.
pub(crate) const OVERFLOW: Cost = 1 << 62;

pub(crate) fn is_legal(cost: f32) -> bool {
    (MIN_COST..=MAX_COST).contains(&cost)
}

/// Whether a cost may come on top of another.
pub(crate) fn may_be_added(cost: f32) -> bool {
    (0.0..=MAX_COST).contains(&cost)
}

/// The cost of a step of fixed-point `length` onto a tile.
#[inline]
pub(crate) fn step(length: f32, tile_cost: f32) -> Cost {
    (length * tile_cost) as i64 as Cost
}

/// A cost in the unit of a mover whose straight step costs so much.
#[inline]
pub(crate) fn report(cost: Cost, straight: f32) -> f32 {
    (cost as f64 * (f64::from(straight) / STRAIGHT as f64)) as f32
}
