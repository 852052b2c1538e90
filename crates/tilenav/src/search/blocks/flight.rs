//! A flyer's steps from a block to those under and over it, a row at a time.

use std::num::NonZeroU32;

use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

use super::guide::Side;
use super::relax::{Lines, slid};
use super::unit::{FAR, Misfit, one_whole, whole};
use super::{Block, BlockId, BlockSearch, Course, Distance, Guide, Place, Site};
use crate::geometry::{Mask, Vertical};
use crate::index::Graph;
use crate::{Diagonals, Direction, Lattice, cost};

/// The work of handing a block's distances to another level, and of estimating one row there.
const LEVEL_WORK: u64 = 170;
const ROW_WORK: u64 = 30;

/// The tiles of one block from which a step leads to the same tile of the next level.
#[inline]
fn upright(from: &Block, to: &Block) -> Mask {
    from.steps.open & to.steps.open & !(from.steps.rough | to.steps.rough)
}

/// The same for a step that also goes sideways. Each can be taken back.
#[inline]
fn slanting(from: &Block, to: &Block, diagonals: Diagonals, way: Direction) -> Mask {
    let (first, last) = (from.steps.exits[way as usize], to.steps.exits[way as usize]);
    let has_ends =
        from.steps.open & to.steps.open.shifted(way.opposite()) & !(from.steps.rough | to.steps.rough);
    match diagonals {
        Diagonals::Strict => has_ends & first & last,
        Diagonals::OneSide => has_ends & (first | last),
        Diagonals::Always if from.window.lattice.directions().has(way) => has_ends,
        Diagonals::Always | Diagonals::Never => Mask::NONE,
    }
}

/// Along how many axes of its level a step goes.
#[inline]
fn axes(lattice: Lattice, way: Direction) -> usize {
    2 - usize::from(lattice.sides().has(way))
}

/// Lowers each row by one step from the rows of another level.
#[inline(always)]
fn offer<S: Simd, const X: isize, const Y: isize>(offers: &mut Lines<S>, rows: &Lines<S>, legal: Mask) {
    let far = u32x8::splat(rows[0].simd, FAR);
    if !legal.is_empty() {
        for y in usize::from(Y < 0)..8 - usize::from(Y > 0) {
            let row = mask32x8::from_bitmask(far.simd, legal.0 >> (8 * y)).select(rows[y], far);
            let offer = &mut offers[y.wrapping_add_signed(Y) % 8];
            *offer = offer.min(slid::<S, X>(row));
        }
    }
}

#[inline(always)]
fn add_steps<S: Simd>(rows: &mut Lines<S>, entered: &Block, length: f32) {
    for (row, costs) in rows.iter_mut().zip(&entered.steps.costs) {
        *row += whole(f32x8::load_array_ref(row.simd, costs) * length);
    }
}

impl BlockSearch {
    /// Gives the block on the next level what it lacks, and returns the work.
    #[inline(always)]
    pub(super) fn fly<S: Simd>(
        &mut self,
        graph: &Graph,
        guide: Option<&Guide>,
        id: BlockId,
        way: Vertical,
        rows: &Lines<S>,
    ) -> Result<u64, Misfit> {
        let (simd, Some(next)) = (rows[0].simd, self.block_beyond(graph, id, way)) else { return Ok(0) };
        let mut work = self.read(simd, graph, next)?;
        let (own, theirs) = (&self.blocks[id as usize], &self.blocks[next as usize]);
        if theirs.steps.open.is_empty() {
            return Ok(work);
        }
        let rough = (own.steps.rough | theirs.steps.rough) & own.steps.open;
        let offers = simd.vectorize(
            #[inline(always)]
            || self.offers(own, theirs, rows),
        );
        let (most, mut key) = (self.unit.most(), FAR);
        for (line, offer) in offers.into_iter().enumerate() {
            let theirs = &mut self.blocks[next as usize];
            let old = u32x8::load_array_ref(simd, &theirs.distances[line]);
            let is_better = offer.simd_lt(old);
            if is_better.all_false() {
                continue;
            }
            offer.min(old).store_array(&mut theirs.distances[line]);
            let (theirs, better) =
                (&self.blocks[next as usize], is_better.select(offer, u32x8::splat(simd, FAR)));
            self.has_overshot |= (is_better & offer.simd_gt(most)).any_true();
            key = key.min(match guide {
                Some(guide) => {
                    let remaining = guide.along(simd, theirs, Side { is_column: false, line });
                    self.lowest_key(guide, better, remaining, theirs.was_expanded)
                }
                None => better.reduce_min(),
            });
            work += ROW_WORK;
        }
        if key < FAR {
            self.enqueue(next, key);
        }
        Ok(LEVEL_WORK + work + if rough.is_empty() { 0 } else { self.pass_portals(graph, guide, id, rough)? })
    }

    /// What each tile of the next level can be reached for.
    #[inline(always)]
    fn offers<S: Simd>(&self, own: &Block, theirs: &Block, rows: &Lines<S>) -> Lines<S> {
        use Direction::{East, North, NorthEast, NorthWest, South, SouthEast, SouthWest, West};
        let (diagonals, none) = (self.flight.unwrap_or_default(), [u32x8::splat(rows[0].simd, FAR); 8]);
        let (legal, mut best) = (|way| slanting(own, theirs, diagonals, way), none);
        let kinds = if diagonals == Diagonals::Never { 1 } else { 3 };
        for (axes, length) in self.unit.level_lengths(own.window.lattice).into_iter().enumerate().take(kinds)
        {
            let (mut rows, mut offers) = (*rows, none);
            if self.plan.course == Course::Backward {
                add_steps(&mut rows, own, length);
            }
            if axes == 0 {
                offer::<S, 0, 0>(&mut offers, &rows, upright(own, theirs));
            } else if axes == 1 {
                offer::<S, 1, 0>(&mut offers, &rows, legal(East));
                offer::<S, -1, 0>(&mut offers, &rows, legal(West));
                offer::<S, 0, 1>(&mut offers, &rows, legal(North));
                offer::<S, 0, -1>(&mut offers, &rows, legal(South));
            } else {
                offer::<S, 1, 1>(&mut offers, &rows, legal(NorthEast));
                offer::<S, -1, 1>(&mut offers, &rows, legal(NorthWest));
                offer::<S, 1, -1>(&mut offers, &rows, legal(SouthEast));
                offer::<S, -1, -1>(&mut offers, &rows, legal(SouthWest));
            }
            if self.plan.course == Course::Forward {
                add_steps(&mut offers, theirs, length);
            }
            for (best, offer) in best.iter_mut().zip(offers) {
                *best = best.min(offer);
            }
        }
        best
    }

    fn block_beyond(&mut self, graph: &Graph, id: BlockId, way: Vertical) -> Option<BlockId> {
        let Block { window, stacked, .. } = self.blocks[id as usize];
        if let Some(number) = stacked[way as usize] {
            return Some(number.get() - 1);
        }
        let level = graph.layout().level(window.level)?.beyond(way)?.shape.level();
        let next = self.block_at(graph.layout(), Site { level, point: window.corner });
        self.blocks[id as usize].stacked[way as usize] = NonZeroU32::new(next + 1);
        self.blocks[next as usize].stacked[way.opposite() as usize] = NonZeroU32::new(id + 1);
        Some(next)
    }

    /// The tile of another level from which one can be reached for at most so much, with the cost in straight steps.
    pub(super) fn flight_back(&self, place: Place, most: Distance) -> Option<(Place, f64)> {
        let (own, tile, diagonals) =
            (&self.blocks[place.block as usize], usize::from(place.tile), self.flight?);
        let lengths = self.unit.level_lengths(own.window.lattice);
        own.stacked.into_iter().flatten().map(|number| number.get() - 1).find_map(|block| {
            let theirs = &self.blocks[block as usize];
            let slants = own.window.lattice.directions().filter_map(|way| {
                let [x, y] = way.offset();
                let from = tile.wrapping_add_signed(-(8 * y + x) as isize) % 64;
                slanting(theirs, own, diagonals, way).has(from).then(|| (from, axes(own.window.lattice, way)))
            });
            slants.chain(upright(theirs, own).has(tile).then_some((tile, 0))).find_map(|(from, axes)| {
                let cost = match self.plan.course {
                    Course::Forward => own.steps.costs.as_flattened()[tile],
                    Course::Backward => theirs.steps.costs.as_flattened()[from],
                };
                let length = f64::from(lengths[axes] / self.unit.scale()) / cost::STRAIGHT as f64;
                (theirs.distances.as_flattened()[from] + one_whole(cost * lengths[axes]) <= most)
                    .then_some((Place { block, tile: from as u8 }, length * f64::from(cost)))
            })
        })
    }
}
