//! Lowers the distances of one block until no step inside it lowers any.
//!
//! A row is a vector. Sweeps up and down take the steps between rows, diagonal ones too, and sweeps over the transposed
//! block take those along the rows. All of it is in whole numbers, so every instruction set gives the same bits.

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

use super::unit::{FAR, whole};
use super::{Course, Distance};
use crate::Direction::{self, East, North, NorthEast, NorthWest, South, SouthEast, SouthWest, West};
use crate::geometry::Mask;
use crate::rules::BlockSteps;
use crate::store::Square;

pub(super) type Lines<S> = [u32x8<S>; 8];

impl Course {
    /// The tiles that the search can come to by a step in a direction.
    #[inline(always)]
    pub(super) fn arrivals(self, steps: &BlockSteps, way: Direction) -> Mask {
        match self {
            Self::Forward => steps.exits[way as usize].shifted(way),
            Self::Backward => steps.exits[way.opposite() as usize],
        }
    }
}

#[inline(always)]
fn transposed<S: Simd>(mut lines: Lines<S>) -> Lines<S> {
    for _ in 0..3 {
        let old = lines;
        for pair in 0..4 {
            (lines[2 * pair], lines[2 * pair + 1]) = old[pair].interleave(old[pair + 4]);
        }
    }
    lines
}

/// What arriving in one direction costs, line by line. `STEP` is how that changes the line, and `SLIDE` the lane.
#[inline(always)]
fn weights<S: Simd, const STEP: isize, const SLIDE: isize>(
    lengths: &Lines<S>,
    course: Course,
    legal: Mask,
) -> Lines<S> {
    let (simd, mut weights) = (lengths[0].simd, *lengths);
    for (line, weight) in weights.iter_mut().enumerate() {
        if course == Course::Backward {
            *weight = slid::<S, SLIDE>(lengths[line.wrapping_add_signed(-STEP) % 8]);
        }
        *weight =
            mask32x8::from_bitmask(simd, legal.0 >> (8 * line)).select(*weight, u32x8::splat(simd, FAR));
    }
    weights
}

/// What comes round from the other end is never used, as no step leads there.
#[inline(always)]
pub(super) fn slid<S: Simd, const LANES: isize>(line: u32x8<S>) -> u32x8<S> {
    match LANES {
        1 => line.rotate_elements_right::<1>(),
        -1 => line.rotate_elements_left::<1>(),
        _ => line,
    }
}

/// Returns the rows and the columns that it ends with.
#[inline(always)]
pub(super) fn relax<S: Simd>(
    simd: S,
    distances: &mut Square<Distance>,
    steps: &BlockSteps,
    lengths: [f32; 2],
    course: Course,
) -> [Lines<S>; 2] {
    let zero = u32x8::splat(simd, 0);
    let (mut rows, mut straight, mut diagonal) = ([zero; 8], [zero; 8], [zero; 8]);
    for y in 0..8 {
        rows[y] = u32x8::load_array_ref(simd, &distances[y]);
        let costs = f32x8::load_array_ref(simd, &steps.costs[y]);
        straight[y] = whole(costs * lengths[0]);
        diagonal[y] = whole(costs * lengths[1]);
    }
    let up = [
        weights::<S, 1, 0>(&straight, course, course.arrivals(steps, North)),
        weights::<S, 1, 1>(&diagonal, course, course.arrivals(steps, NorthEast)),
        weights::<S, 1, -1>(&diagonal, course, course.arrivals(steps, NorthWest)),
    ];
    let down = [
        weights::<S, -1, 0>(&straight, course, course.arrivals(steps, South)),
        weights::<S, -1, 1>(&diagonal, course, course.arrivals(steps, SouthEast)),
        weights::<S, -1, -1>(&diagonal, course, course.arrivals(steps, SouthWest)),
    ];
    let across = transposed(straight);
    let right = weights::<S, 1, 0>(&across, course, course.arrivals(steps, East).transposed());
    let left = weights::<S, -1, 0>(&across, course, course.arrivals(steps, West).transposed());
    // It is done once every sweep has had its turn since the last change, but for the one that made it.
    let mut columns = None;
    let columns = loop {
        let (mut rises, mut falls) = (zero, zero);
        for y in 1..8 {
            let new = lowered(rows[y], rows[y - 1], &up, y);
            rises |= std::mem::replace(&mut rows[y], new) ^ new;
        }
        if let Some(columns) = columns
            && rises.simd_eq(zero).all_true()
        {
            break columns;
        }
        for y in (0..7).rev() {
            let new = lowered(rows[y], rows[y + 1], &down, y);
            falls |= std::mem::replace(&mut rows[y], new) ^ new;
        }
        let (mut lines, mut changes) = (transposed(rows), zero);
        for x in 1..8 {
            let new = lines[x].min(lines[x - 1] + right[x]);
            changes |= std::mem::replace(&mut lines[x], new) ^ new;
        }
        for x in (0..7).rev() {
            let new = lines[x].min(lines[x + 1] + left[x]);
            changes |= std::mem::replace(&mut lines[x], new) ^ new;
        }
        if changes.simd_eq(zero).all_true() {
            if falls.simd_eq(zero).all_true() {
                break lines;
            }
            columns = Some(lines);
        } else {
            columns = None;
            rows = transposed(lines);
        }
    };
    for (row, stored) in rows.iter().zip(distances) {
        row.store_array(stored);
    }
    [rows, columns]
}

/// A row after the three steps from the one next to it.
#[inline(always)]
fn lowered<S: Simd>(row: u32x8<S>, from: u32x8<S>, weights: &[Lines<S>; 3], y: usize) -> u32x8<S> {
    let slanting = (slid::<S, 1>(from) + weights[1][y]).min(slid::<S, -1>(from) + weights[2][y]);
    row.min(from + weights[0][y]).min(slanting)
}
