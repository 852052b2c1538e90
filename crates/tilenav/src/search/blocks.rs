//! A\* over blocks of 8×8 tiles, eight tiles to an instruction.
//!
//! It is Block A\* (Yap et al. 2011) with sweeps in place of a table, so that every tile may have its own cost. A block
//! shares its outer rows and columns with its neighbours, which puts each step inside one block. Expanding a block
//! lowers its distances until nothing changes, and hands the edges that have improved on. Blocks are read from the map when
//! they are first expanded, so the search needs no index, and keeps nothing for the tiles that it does not reach.

mod expand;
mod flight;
mod guide;
mod mend;
mod relax;
mod retrace;
mod unit;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) use guide::Guide;
pub(crate) use retrace::{Across, Hop};
use unit::{FAR, Misfit, Unit};

use super::Outcome;
use crate::cost::Cost;
use crate::geometry::{Extent, Mask, Point};
use crate::index::Graph;
use crate::rules::{Arrival, BlockSteps};
use crate::store::{Cell, FixedMap, Layout, Square, Window};
use crate::{Budget, Diagonals, Gait, Level};

/// From one block to the next.
const STRIDE: i32 = 7;

/// A cost in a search's [`Unit`].
type Distance = u32;
type BlockId = u32;

/// A tile, whether or not it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    level: Level,
    point: Point,
}

impl Site {
    #[inline]
    fn of(layout: &Layout, cell: Cell) -> Self {
        let chunk = layout.key(cell.chunk());
        Self { level: chunk.level, point: chunk.origin + cell.local() }
    }
}

/// A tile in one of the blocks that hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    block: BlockId,
    tile: u8,
}

/// Whether a search runs with the direction of travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Course {
    #[default]
    Forward,
    Backward,
}

/// The tiles at which a search may end, if its test accepts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ends {
    #[default]
    Nowhere,
    Within(Extent),
    Anywhere,
}

/// What stays the same while a search runs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Plan {
    pub course: Course,
    pub ends: Ends,
    /// Ways that cost more are not followed.
    pub limit: Option<Cost>,
}

#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Block {
    distances: Square<Distance>,
    window: Window,
    /// Its place in the open list, or `FAR` if it is in none.
    key: Distance,
    is_read: bool,
    was_expanded: bool,
    /// The blocks below, above, to the left and to the right, once they have been looked up.
    sides: [Option<std::num::NonZeroU32>; 4],
    /// The same for those on the levels under and over it.
    stacked: [Option<std::num::NonZeroU32>; 2],
    /// The tiles that may be ends.
    candidates: Mask,
    steps: BlockSteps,
}

/// A link, or a step across a joined edge or between levels, by which a tile was reached.
#[derive(Clone, Copy, Debug)]
struct Passage {
    from: Site,
    arrival: Arrival,
    across: Across,
    length: Distance,
    /// As for a [`Hop`].
    price: f64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockSearch {
    plan: Plan,
    unit: Unit,
    /// The corner of some block.
    origin: Point,
    /// A flyer's rule for slanting steps.
    flight: Option<Diagonals>,
    seeds: Vec<(Site, Cost)>,
    /// Those that cost more than nothing, once an edit has made that matter.
    seed_costs: FixedMap<Site, Cost>,
    blocks: Vec<Block>,
    /// By corner.
    ids: FixedMap<Site, BlockId>,
    /// Each key above the complement of its block's number, so that the latest block wins a tie.
    open: BinaryHeap<Reverse<u64>>,
    /// Blocks that are to be opened, once there is an estimate for their keys.
    unkeyed: Vec<BlockId>,
    passages: FixedMap<Site, Passage>,
    /// Tiles whose way an edit may have cut, and how many have lost theirs since the search was last whole.
    suspects: Vec<Place>,
    cut: usize,
    /// The cheapest end so far.
    best: Option<(Distance, Place)>,
    /// In tiles.
    pub expanded: u32,
    /// Whether the limit kept the search from anywhere. It is known once the search is exhausted.
    pub hit_limit: bool,
    /// Whether any distance has ever been past the limit, or out of range.
    has_overshot: bool,
}

impl BlockSearch {
    /// Whether all that a step costs follows from the tile entered.
    pub fn fits(graph: &Graph) -> bool {
        !graph.needs_every_step()
    }

    /// Forgets the last search.
    pub fn start(&mut self, graph: &Graph, plan: Plan, seeds: impl Iterator<Item = (Cell, Cost)>) {
        self.seeds.clear();
        self.seeds.extend(seeds.map(|(cell, cost)| (Site::of(graph.layout(), cell), cost)));
        let first = self.seeds.first().map_or_else(Point::default, |seed| seed.0.point);
        let last = if let Ends::Within(extent) = plan.ends { first - extent.gap(first) } else { first };
        // A short way lies in as few blocks as it can.
        let corner = |a: i32, b: i32| a.min(b) - (STRIDE - 1 - ((a - b).abs() - 1).max(0) % STRIDE) / 2;
        self.origin = Point { x: corner(first.x, last.x), y: corner(first.y, last.y) };
        self.plan = plan;
        self.flight = (graph.mover.gait() == Gait::Flying).then_some(graph.mover.diagonals);
        if !self.seed_costs.is_empty() {
            self.seed_costs = FixedMap::default();
        }
        self.unit = Unit::guess(graph, plan.limit);
        self.expanded = 0;
        self.plant(graph.layout());
    }

    /// Makes room for so many tiles. Memory that is never reached is never touched.
    pub fn reserve(&mut self, tiles: usize) {
        self.blocks.reserve((tiles + tiles / 16) / (STRIDE * STRIDE) as usize);
    }

    /// Leaves only the seeds.
    fn plant(&mut self, layout: &Layout) {
        self.blocks.clear();
        // Clearing takes as long as the table is large.
        if self.ids.capacity() > 256 + 16 * self.ids.len() {
            self.ids = FixedMap::default();
        }
        self.ids.clear();
        self.open.clear();
        self.unkeyed.clear();
        self.passages.clear();
        self.suspects.clear();
        self.cut = 0;
        self.best = None;
        self.has_overshot = false;
        for index in 0..self.seeds.len() {
            let (site, cost) = self.seeds[index];
            let place = self.home_of(layout, site);
            let block = &mut self.blocks[place.block as usize];
            block.distances.as_flattened_mut()[usize::from(place.tile)] = self.unit.of(cost);
            self.unkeyed.extend((self.unkeyed.last() != Some(&place.block)).then_some(place.block));
        }
        if let ([only], [_]) = (&self.unkeyed[..], &self.seeds[..])
            && let only = *only
        {
            self.unkeyed.clear();
            self.enqueue(only, 0);
        }
    }

    /// It can be called again after a pause. `None` if the map's costs lie too far apart for 32 bits.
    ///
    /// `is_end` is asked about tiles that have been reached, in no special order.
    pub fn run(
        &mut self,
        graph: &Graph,
        guide: Option<&Guide>,
        is_end: &mut dyn FnMut(Cell) -> bool,
        budget: &mut Budget,
    ) -> Option<Outcome<Place>> {
        self.run_with(fearless_simd::Level::new(), graph, guide, is_end, budget)
    }

    pub fn run_with(
        &mut self,
        instructions: fearless_simd::Level,
        graph: &Graph,
        guide: Option<&Guide>,
        is_end: &mut dyn FnMut(Cell) -> bool,
        budget: &mut Budget,
    ) -> Option<Outcome<Place>> {
        loop {
            match fearless_simd::dispatch!(instructions, simd => self.advance(simd, graph, guide, is_end, budget))
            {
                Ok(outcome) => return Some(outcome),
                Err(misfit) => self.unit = self.unit.corrected(misfit)?,
            }
            self.plant(graph.layout());
        }
    }

    /// What an open list that has run dry, or past what may be spent, comes to.
    fn conclude(&mut self) -> Result<Outcome<Place>, Misfit> {
        if let Some((_, place)) = self.best {
            return Ok(Outcome::Found(place));
        }
        let most = self.unit.most();
        let is_beyond = |&distance: &Distance| (distance > most) & (distance < FAR);
        self.hit_limit = !self.open.is_empty()
            || self.has_overshot
                && self.blocks.iter().any(|block| {
                    block.distances.as_flattened().iter().fold(false, |any, it| any | is_beyond(it))
                });
        if self.hit_limit && !self.unit.spans_limit() { Err(Misfit::TooFine) } else { Ok(Outcome::Exhausted) }
    }

    /// The corner of the block in which a point lies on neither the top row nor the right column.
    #[inline]
    fn home_corner(&self, point: Point) -> Point {
        let Point { x, y } = point - self.origin;
        point - Point { x: x.rem_euclid(STRIDE), y: y.rem_euclid(STRIDE) }
    }

    #[inline]
    fn home_of(&mut self, layout: &Layout, site: Site) -> Place {
        let corner = self.home_corner(site.point);
        Place::new(self.block_at(layout, Site { point: corner, ..site }), site.point - corner)
    }

    /// Adds the block if it is new. Its level must exist.
    #[inline(never)]
    fn block_at(&mut self, layout: &Layout, corner: Site) -> BlockId {
        *self.ids.entry(corner).or_insert_with(|| {
            self.blocks.push(Block {
                distances: [[FAR; 8]; 8],
                window: Window::new(layout, corner.level, corner.point),
                key: FAR,
                is_read: false,
                was_expanded: false,
                sides: [None; 4],
                stacked: [None; 2],
                candidates: Mask::NONE,
                steps: BlockSteps::default(),
            });
            self.blocks.len() as BlockId - 1
        })
    }

    #[inline(always)]
    fn enqueue(&mut self, id: BlockId, key: Distance) {
        let (block, key) = (&mut self.blocks[id as usize], key.min(FAR - 1));
        if key < block.key {
            block.key = key;
            self.open.push(Reverse(u64::from(key) << 32 | u64::from(!id)));
        }
    }

    #[inline]
    fn distance(&self, place: Place) -> Distance {
        self.blocks[place.block as usize].distances.as_flattened()[usize::from(place.tile) % 64]
    }

    pub fn cell(&self, place: Place) -> Cell {
        self.blocks[place.block as usize].window.cell(place.tile.into())
    }

    /// No more tiles than this have been reached.
    pub fn room(&self) -> usize {
        self.blocks.iter().filter(|block| block.was_expanded).count() * (STRIDE * STRIDE) as usize
    }

    /// A copy of what it takes to read the ways of a search that has ended.
    pub fn ways(&self) -> Self {
        Self {
            blocks: self.blocks.clone(),
            ids: self.ids.iter().map(|(&corner, &id)| (corner, id)).collect(),
            passages: self.passages.iter().map(|(&site, &passage)| (site, passage)).collect(),
            plan: self.plan,
            flight: self.flight,
            unit: self.unit,
            origin: self.origin,
            ..Self::default()
        }
    }

    pub fn bytes(&self) -> usize {
        self.blocks.capacity() * size_of::<Block>() + self.ids.capacity() * size_of::<(Site, BlockId)>()
    }
}

impl Place {
    #[inline]
    fn new(block: BlockId, offset: Point) -> Self {
        Self { block, tile: (8 * offset.y + offset.x) as u8 }
    }
}
