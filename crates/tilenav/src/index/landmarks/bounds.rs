//! What the landmarks say of the way to some goals.

use fearless_simd::{f32x8, i32x8, prelude::*, u16x8};

use super::bearing::Bearing;
use super::{Distance, FAR, Landmarks, Row};
use crate::cost::{self, Cost};
use crate::prefetch::prefetch;
use crate::rules::StepTable;
use crate::store::Cell;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds<'a> {
    /// The least and the greatest distance of any goal, widened by the slack.
    low: Row,
    high: Row,
    rows: &'a [Row],
    unit: Cost,
    /// Only if half of each end's cost was left out of the distances.
    halves: Option<Halves<'a>>,
}

#[derive(Clone, Copy, Debug)]
struct Halves<'a> {
    table: &'a StepTable,
    /// A way pays for the end that it enters, and not for the one that it leaves. So the cell's own half counts with
    /// this sign, and the goal's has been given the other.
    sign: i64,
    of_goal: i64,
}

impl Landmarks {
    /// A reversed search runs against the direction of travel, and has one goal.
    pub fn bounds<'a>(
        &'a self,
        table: &'a StepTable,
        goals: &[Cell],
        is_reversed: bool,
    ) -> Option<Bounds<'a>> {
        let slacks = Some(self.slacks()).filter(|&slacks| slacks != Row::UNREACHED && !goals.is_empty())?;
        let rows = goals.iter().map(|goal| self.rows[goal.index()]);
        let (mut low, mut high) = rows.fold((Row::UNREACHED, Row([0; _])), |(low, high), row| {
            (low.zip(row, Distance::min), high.zip(row, Distance::max))
        });
        // A column that runs one way bounds only the ways that run with it.
        let is_directed = self.scale.bearings != [Bearing::Both; _];
        for (column, bearing) in self.scale.bearings.into_iter().enumerate().take_while(|_| is_directed) {
            match if is_reversed { bearing.reversed() } else { bearing } {
                Bearing::Outward => high.0[column] = FAR,
                Bearing::Inward => low.0[column] = 0,
                Bearing::Both => {}
            }
        }
        let sign = if is_reversed { 1 } else { -1 };
        let of_goal = || goals.iter().map(|&goal| -sign * (table.step_cost(goal, 0) / 2) as i64).min();
        Some(Bounds {
            low: low.excess_over(slacks),
            high: high.zip(slacks, Distance::saturating_add),
            rows: &self.rows,
            unit: self.scale.unit,
            halves: self.scale.is_balanced.then(of_goal).flatten().map(|of_goal| Halves {
                table,
                sign,
                of_goal,
            }),
        })
    }
}

impl Bounds<'_> {
    /// No way from the cell to any of the goals is cheaper than this.
    #[inline(always)]
    pub fn estimate(&self, cell: Cell) -> Cost {
        let row = self.rows[cell.index()];
        let gaps = self.low.excess_over(row).zip(row.excess_over(self.high), |below, above| below | above);
        let gap = Cost::from(gaps.most()) * self.unit;
        let Some(Halves { table, sign, of_goal }) = self.halves else { return gap };
        (gap as i64 + of_goal + sign * (table.step_cost(cell, 0) / 2) as i64).max(0) as Cost
    }

    /// The same for eight cells, to the precision of a float. `costs` are theirs, with any cost layers.
    #[inline(always)]
    pub fn estimate_each<S: Simd>(&self, cells: [Cell; 8], costs: f32x8<S>) -> f32x8<S> {
        let simd = costs.simd;
        let (low, high) = (u16x8::load_array(simd, self.low.0), u16x8::load_array(simd, self.high.0));
        let mut gaps = [low; 8];
        for (gap, cell) in gaps.iter_mut().zip(cells) {
            let row = u16x8::load_array_ref(simd, &self.rows[cell.index()].0);
            *gap = low.saturating_sub(row) | row.saturating_sub(high);
        }
        // Each round halves the vectors and the columns in each, and leaves the cells in order.
        for half in [4, 2, 1] {
            for index in 0..half {
                let (first, second) = gaps[index].interleave(gaps[index + half]);
                gaps[index] = first.max(second);
            }
        }
        let (first, second) = gaps[0].widen();
        let gap =
            first.combine(second).bitcast::<i32x8<S>>().to_float::<f32x8<S>>() * self.unit as i64 as f32;
        let Some(Halves { sign, of_goal, .. }) = self.halves else { return gap };
        gap + (costs * (sign as f32 * (cost::STRAIGHT / 2) as f32) + of_goal as f32)
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch(self.rows, index);
    }
}
