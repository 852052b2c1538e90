//! The loop of a block search. All that it calls is inlined, so that it is compiled for each instruction set.

use std::cmp::Reverse;
use std::num::NonZeroU32;

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};

use super::guide::Side;
use super::relax::relax;
use super::unit::{FAR, Misfit, whole};
use super::{
    Across, Block, BlockId, BlockSearch, Course, Distance, Ends, Guide, Passage, Place, STRIDE, Site,
};
use crate::geometry::{Mask, Point, Vertical};
use crate::index::Graph;
use crate::rules::Arrival;
use crate::search::{Estimate, Forward, Node, Outcome, Successors};
use crate::store::Cell;
use crate::{Budget, Direction, cost};

/// The work of expanding a block, of estimating one of its edges, and of testing or estimating one tile.
const BLOCK_WORK: u64 = 190;
const EDGE_WORK: u64 = 44;
const TILE_WORK: u64 = 10;

impl BlockSearch {
    #[inline(always)]
    pub(super) fn advance<S: Simd>(
        &mut self,
        simd: S,
        graph: &Graph,
        guide: Option<&Guide>,
        is_end: &mut dyn FnMut(Cell) -> bool,
        budget: &mut Budget,
    ) -> Result<Outcome<Place>, Misfit> {
        if !(self.unkeyed.is_empty() && self.suspects.is_empty()) {
            for index in 0..self.unkeyed.len() {
                if self.blocks[self.unkeyed[index] as usize].was_expanded {
                    budget.spend(self.read(simd, graph, self.unkeyed[index])?);
                }
            }
            if !self.cut_lost_ways(graph, budget) {
                return Ok(Outcome::Paused);
            }
            self.open_unkeyed(guide, budget);
        }
        let most = self.unit.most();
        while let Some(&Reverse(entry)) = self.open.peek() {
            let (key, id) = ((entry >> 32) as Distance, !(entry as BlockId));
            if self.blocks[id as usize].key != key {
                self.open.pop();
                continue;
            } else if key > most || self.best.is_some_and(|best| best.0 <= key) {
                break;
            } else if budget.is_spent() {
                return Ok(Outcome::Paused);
            }
            self.open.pop();
            let mut work = BLOCK_WORK + self.read(simd, graph, id)?;
            self.expanded = self.expanded.saturating_add((STRIDE * STRIDE) as u32);
            let block = &mut self.blocks[id as usize];
            block.key = FAR;
            block.was_expanded = true;
            let lengths = self.unit.lengths(block.window.lattice);
            let lines = relax(simd, &mut block.distances, &block.steps, lengths, self.plan.course);
            // `FAR` and one is negative.
            let mut furthest = i32x8::splat(simd, 0);
            for row in lines[0] {
                furthest = furthest.max((row + 1).bitcast::<i32x8<S>>());
            }
            self.has_overshot |= furthest.simd_gt(most as i32 + 1).any_true();
            if !(block.candidates | block.steps.portals).is_empty() {
                let portals = block.steps.portals;
                work += self.test_ends(id, is_end) + self.pass_portals(graph, guide, id, portals)?;
            }
            if self.flight.is_some() {
                for way in Vertical::BOTH {
                    work += self.fly(graph, guide, id, way, &lines[0])?;
                }
            }
            // Four calls, as each is quicker for knowing its side.
            work += self.hand_on::<S, 0>(graph, guide, id, lines[0][0]);
            work += self.hand_on::<S, 1>(graph, guide, id, lines[0][7]);
            work += self.hand_on::<S, 2>(graph, guide, id, lines[1][0]);
            work += self.hand_on::<S, 3>(graph, guide, id, lines[1][7]);
            budget.spend(work);
        }
        self.conclude()
    }

    /// Reads a block from the map unless that has been done, and returns the work.
    #[inline(always)]
    pub(super) fn read<S: Simd>(&mut self, simd: S, graph: &Graph, id: BlockId) -> Result<u64, Misfit> {
        let Block { window, is_read: is_read @ false, candidates, steps, .. } = &mut self.blocks[id as usize]
        else {
            return Ok(0);
        };
        *is_read = true;
        *candidates = match self.plan.ends {
            Ends::Nowhere => Mask::NONE,
            Ends::Within(extent) => window.overlap(extent),
            Ends::Anywhere => Mask::ALL,
        };
        let Some(level) = graph.layout().level(window.level) else { return Ok(0) };
        let unit = self.unit;
        simd.vectorize(
            #[inline(always)]
            || {
                let work = graph.read_block(simd, level, window, steps);
                unit.check(simd, window.lattice, &steps.costs).map(|()| work)
            },
        )
    }

    /// Gives the block on one side what it lacks of their common edge, and returns the work.
    #[inline(always)]
    fn hand_on<S: Simd, const SIDE: usize>(
        &mut self,
        graph: &Graph,
        guide: Option<&Guide>,
        id: BlockId,
        edge: u32x8<S>,
    ) -> u64 {
        let (simd, side, facing) = (edge.simd, Side::ALL[SIDE], Side::ALL[SIDE ^ 1]);
        let (far, is_in_range) = (u32x8::splat(simd, FAR), edge.simd_le(self.unit.most()));
        if is_in_range.all_false() {
            return 0;
        }
        // Most short searches end in their first block, and need no others.
        if let Some((best, _)) = self.best {
            let window = &self.blocks[id as usize].window;
            let left = match guide {
                Some(guide) => whole(guide.distance_along(simd, window, side).max(0.0) * self.unit.scale()),
                None => u32x8::splat(simd, 0),
            };
            if (edge + left).simd_lt(best).all_false() {
                return EDGE_WORK / 4;
            }
        }
        let next = match self.blocks[id as usize].sides[SIDE] {
            Some(number) => number.get() - 1,
            None => self.find_neighbour(graph, id, SIDE),
        };
        let theirs = &mut self.blocks[next as usize];
        let (tiles, mut old) = (theirs.distances.as_flattened_mut(), [0; 8]);
        for (lane, old) in old.iter_mut().enumerate() {
            *old = tiles[facing.tile(lane)];
        }
        let old = u32x8::load_array(simd, old);
        let is_better = edge.simd_lt(old) & is_in_range;
        if is_better.all_false() {
            return 0;
        }
        for (lane, new) in is_better.select(edge, old).to_array().into_iter().enumerate() {
            tiles[facing.tile(lane)] = new;
        }
        let was_expanded = theirs.was_expanded;
        let Some(guide) = guide else {
            self.enqueue(next, is_better.select(edge, far).reduce_min());
            return EDGE_WORK / 2;
        };
        let remaining = guide.along(simd, &self.blocks[id as usize], side);
        self.enqueue(next, self.lowest_key(guide, is_better.select(edge, far), remaining, was_expanded));
        EDGE_WORK
    }

    /// That of `Tolerance::key`, for eight tiles of a block.
    #[inline(always)]
    pub(super) fn lowest_key<S: Simd>(
        &self,
        guide: &Guide,
        distances: u32x8<S>,
        remaining: f32x8<S>,
        was_expanded: bool,
    ) -> Distance {
        let factor = if was_expanded { 1.0 } else { guide.tolerance.factor() };
        let key =
            (distances + whole(remaining.max(0.0) * (factor * self.unit.scale()))).reduce_min().min(FAR);
        if was_expanded { guide.tolerance.key(key.into(), 0, true).min(FAR.into()) as Distance } else { key }
    }

    fn find_neighbour(&mut self, graph: &Graph, id: BlockId, side: usize) -> BlockId {
        let (window, way) = (self.blocks[id as usize].window, [[0, -1], [0, 1], [-1, 0], [1, 0]][side]);
        let point = window.corner + Point { x: way[0], y: way[1] } * STRIDE;
        let next = self.block_at(graph.layout(), Site { level: window.level, point });
        self.blocks[id as usize].sides[side] = NonZeroU32::new(next + 1);
        self.blocks[next as usize].sides[side ^ 1] = NonZeroU32::new(id + 1);
        next
    }

    /// Returns the work.
    #[inline(never)]
    fn test_ends(&mut self, id: BlockId, is_end: &mut dyn FnMut(Cell) -> bool) -> u64 {
        let (Block { distances, window, candidates, .. }, mut work) = (&mut self.blocks[id as usize], 0);
        for tile in *candidates {
            let distance = distances.as_flattened()[tile];
            if distance < self.best.map_or(self.unit.most() + 1, |best| best.0) {
                work += TILE_WORK;
                if is_end(window.cell(tile)) {
                    self.best = Some((distance, Place { block: id, tile: tile as u8 }));
                } else {
                    *candidates = *candidates & !Mask::only(tile);
                }
            }
        }
        work
    }

    /// Follows the ways that leave a block elsewhere than by its edges, and returns the work.
    #[inline(never)]
    pub(super) fn pass_portals(
        &mut self,
        graph: &Graph,
        guide: Option<&Guide>,
        id: BlockId,
        portals: Mask,
    ) -> Result<u64, Misfit> {
        let window = self.blocks[id as usize].window;
        let (mut work, mut outcome) = (0, Ok(()));
        for tile in portals {
            let so_far = self.distance(Place { block: id, tile: tile as u8 });
            if so_far > self.unit.most() {
                continue;
            }
            let from = Site { level: window.level, point: window.point(tile) };
            let ways = Forward::all(graph).reversed_if(self.plan.course == Course::Backward);
            let mut tried = 0;
            work += ways.expand(Node::root(window.cell(tile)), |edge| {
                let to = Site::of(graph.layout(), edge.to);
                let wraps = edge.arrival.heading().is_some_and(|way| from.point + way.delta() != to.point);
                // Beside a joined edge, the corner that a step needs may lie on the far side.
                let is_missed =
                    |way: Direction| way.is_diagonal() && graph.layout().level_of(edge.to).wraps();
                let price = match edge.arrival.heading() {
                    None => edge.cost as f64 / cost::STRAIGHT as f64,
                    Some(way) if !wraps && !is_missed(way) => return,
                    Some(_) if self.plan.course == Course::Forward => graph.cost(edge.to).into(),
                    Some(_) => graph.cost(window.cell(tile)).into(),
                };
                tried += 1;
                let Ok(length) = self.unit.of_link(edge.cost).map_err(|misfit| outcome = Err(misfit)) else {
                    return;
                };
                let place = self.home_of(graph.layout(), to);
                if so_far + length < self.distance(place) {
                    self.blocks[place.block as usize].distances.as_flattened_mut()[usize::from(place.tile)] =
                        so_far + length;
                    let across = match edge.arrival {
                        _ if wraps => Across::JoinedEdge,
                        Arrival::Link if self.is_level_step(graph, [window.cell(tile), edge.to]) => {
                            Across::Levels
                        }
                        _ => Across::Nothing,
                    };
                    self.passages.insert(to, Passage { from, arrival: edge.arrival, across, length, price });
                    self.enqueue(place.block, self.key_of(guide, place));
                }
            });
            work += 4 * TILE_WORK * tried;
        }
        outcome.map(|()| work)
    }

    /// The cells are in the order in which the search came to them.
    fn is_level_step(&self, graph: &Graph, [near, far]: [Cell; 2]) -> bool {
        let [from, to] = if self.plan.course == Course::Forward { [near, far] } else { [far, near] };
        graph.has_level_steps()
            && (graph.store.links.is_empty() || graph.level_step_between(from, to).is_some())
    }

    fn key_of(&self, guide: Option<&Guide>, place: Place) -> Distance {
        let key = |guide: &Guide| guide.tolerance.key(0, guide.estimate.remaining(self.cell(place)), false);
        self.distance(place) + guide.map_or(0, |guide| self.unit.of(key(guide)))
    }

    #[inline(never)]
    fn open_unkeyed(&mut self, guide: Option<&Guide>, budget: &mut Budget) {
        let mut ids = std::mem::take(&mut self.unkeyed);
        ids.sort_unstable();
        ids.dedup();
        for block in ids.drain(..) {
            let place = |tile: usize| Place { block, tile: tile as u8 };
            let distances = self.blocks[block as usize].distances.as_flattened();
            let reached = Mask::ALL.keep(|tile| distances[tile] < FAR);
            budget.spend(TILE_WORK * (4 + u64::from(reached.0.count_ones())));
            if let Some(key) = reached.map(|tile| self.key_of(guide, place(tile))).min() {
                self.enqueue(block, key);
            }
        }
        self.unkeyed = ids;
    }
}
