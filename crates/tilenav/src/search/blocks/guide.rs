//! The planner's estimate for the eight tiles along an edge of a block.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::Block;
use crate::search::{CombinedEstimate, Tolerance};
use crate::store::{Cell, Window};

/// One of the four edges of a block.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub is_column: bool,
    /// 0 or 7.
    pub line: usize,
}

impl Side {
    /// Below, above, left and right.
    pub const ALL: [Self; 4] = [
        Self { is_column: false, line: 0 },
        Self { is_column: false, line: 7 },
        Self { is_column: true, line: 0 },
        Self { is_column: true, line: 7 },
    ];

    #[inline(always)]
    pub const fn tile(self, lane: usize) -> usize {
        if self.is_column { 8 * lane + self.line } else { 8 * self.line + lane }
    }
}

pub(crate) struct Guide<'a> {
    pub estimate: CombinedEstimate<'a>,
    pub tolerance: Tolerance,
}

impl Guide<'_> {
    /// The costs that are left at least, as the crow flies.
    #[inline(always)]
    pub(super) fn distance_along<S: Simd>(&self, simd: S, window: &Window, side: Side) -> f32x8<S> {
        let first = window.point(side.tile(0));
        let lanes = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let (x, y) = (i32x8::splat(simd, first.x), i32x8::splat(simd, first.y));
        let points = if side.is_column { [x, y + lanes] } else { [x + lanes, y] };
        self.estimate.distance.at_each(window.level, points)
    }

    /// The same with the landmarks. The block must have been read.
    #[inline(always)]
    pub(super) fn along<S: Simd>(&self, simd: S, block: &Block, side: Side) -> f32x8<S> {
        let (window, plain) = (&block.window, self.distance_along(simd, &block.window, side));
        let Some(bounds) = &self.estimate.landmarks else { return plain };
        let (mut cells, mut costs) = ([Cell::OUTSIDE; 8], [0.0; 8]);
        for lane in 0..8 {
            cells[lane] = window.cell(side.tile(lane));
            costs[lane] = block.steps.costs.as_flattened()[side.tile(lane)];
        }
        plain.max(bounds.estimate_each(cells, f32x8::load_array(simd, costs)))
    }
}
