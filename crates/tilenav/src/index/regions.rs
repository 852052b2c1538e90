//! Which cells are joined, so that an unreachable goal needs no search.
//!
//! Each chunk is split into patches, and a union-find joins patches that have a way both to and from each other
//! into zones. Zones with a one-way step or link between them make a region. So there is never a way between
//! different regions, always one within a zone, and otherwise the few one-way arcs between zones decide.
//!
//! An edit labels its chunk again and joins the new patches on. Only an edit that may have cut a way has
//! all chunks joined anew, which takes a thousandth of the work of labelling them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::cycles::join_cycles;
use super::patches::{Border, Patches, Way};
use crate::geometry::{Directions, Vertical};
use crate::rules::StepRules;
use crate::store::rewind::{Table, rewind_fields};
use crate::store::{CHUNK_AREA, Cell, ChunkId};
use crate::{Budget, Diagonals, Direction};

/// Tiles that are joined to each other. The numbers change when the map does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Crossing {
    patch: u16,
    other_chunk: ChunkId,
    other_patch: u16,
    way: Way,
}

#[derive(Clone, Debug)]
struct Labels {
    patches: Patches,
    /// They hold while the other chunk has not been labelled since.
    crossings: Box<[Crossing]>,
}

#[derive(Clone, Debug, Default)]
struct Chunk {
    /// Shared, so that a what-if can copy the regions cheaply.
    labels: Option<Arc<Labels>>,
    is_stale: bool,
    labelled_at: u64,
    first_patch: u32,
}

/// A union-find, whose trees stay shallow because the smaller one goes under the larger.
#[derive(Clone, Debug, Default)]
struct Forest {
    parents: Table<u32, 256>,
    sizes: Table<u32, 256>,
}

rewind_fields!(Forest { parents, sizes; });

impl Forest {
    /// Adds so many sets of one, and returns the first.
    fn extend(&mut self, count: u32) -> u32 {
        let first = self.parents.len() as u32;
        (first..first + count).for_each(|item| self.parents.push(item));
        self.sizes.grow(self.parents.len(), 1);
        first
    }

    #[inline]
    fn root(&self, mut item: u32) -> u32 {
        while let Some(&parent) = self.parents.get(item as usize).filter(|&&parent| parent != item) {
            item = parent;
        }
        item
    }

    fn join(&mut self, a: u32, b: u32) {
        let [a, b] = [a, b].map(|item| self.root(item) as usize);
        if a != b {
            let (small, large) = if self.sizes[a] <= self.sizes[b] { (a, b) } else { (b, a) };
            *self.parents.at_mut(small) = large as u32;
            *self.sizes.at_mut(large) += self.sizes[small];
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Joins {
    /// The zones hold every chunk that has been labelled.
    #[default]
    Done,
    Due,
    /// They hold the chunks before this one.
    Linking(usize),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Regions {
    /// By id.
    chunks: Table<Chunk, 32>,
    stale: Vec<ChunkId>,
    clock: u64,
    joins: Joins,
    /// Of patches. Those of earlier labellings stay in it until it has grown to this size.
    zones: Forest,
    most_patches: usize,
    /// The one-way arcs between zones, in order, and the regions that they make of them.
    arcs: Table<[u32; 2], 256>,
    joined_zones: Forest,
}

rewind_fields!(Regions { chunks, zones, arcs, joined_zones; stale, clock, joins, most_patches });

impl Regions {
    pub fn unlabelled(layout: &crate::store::Layout) -> Self {
        let mut regions = Self::default();
        regions.resize(layout.chunk_count());
        layout.chunks().filter_map(|chunk| chunk.cells().next()).for_each(|cell| regions.touch(cell));
        regions
    }

    pub fn resize(&mut self, chunks: usize) {
        self.chunks.grow(chunks, Chunk::default());
    }

    #[inline]
    pub fn is_ready(&self) -> bool {
        self.joins == Joins::Done && self.stale.is_empty()
    }

    #[inline]
    fn zone(&self, cell: Cell) -> Option<u32> {
        let chunk = &self.chunks[cell.chunk().index()];
        Some(self.zones.root(chunk.first_patch + u32::from(chunk.labels.as_ref()?.patches.of(cell))))
    }

    /// The region of an open cell. The regions must be ready.
    #[inline]
    pub fn of(&self, cell: Cell) -> Option<Region> {
        Some(Region(self.joined_zones.root(self.zone(cell)?)))
    }

    /// How many patches the zone of an open cell has. The regions must be ready.
    pub fn zone_size(&self, cell: Cell) -> u32 {
        self.zone(cell).and_then(|zone| self.zones.sizes.get(zone as usize).copied()).unwrap_or(0)
    }

    /// Whether a way leads from one open cell to another. The regions must be ready.
    pub fn leads(&self, from: Cell, to: Cell) -> Option<bool> {
        let (from, to) = (self.zone(from)?, self.zone(to)?);
        if from == to || self.joined_zones.root(from) != self.joined_zones.root(to) {
            return Some(from == to);
        }
        let (mut seen, mut open) = (BTreeSet::from([from]), vec![from]);
        while let Some(zone) = open.pop().filter(|_| !seen.contains(&to)) {
            let arcs = &self.arcs[self.arcs.partition_point(|arc| arc[0] < zone)..];
            let next = arcs.iter().take_while(|arc| arc[0] == zone).map(|arc| arc[1]);
            open.extend(next.filter(|&next| seen.insert(next)));
        }
        Some(seen.contains(&to))
    }

    /// Has a cell's chunk labelled again.
    #[inline]
    pub fn touch(&mut self, cell: Cell) {
        if !std::mem::replace(&mut self.chunks.at_mut(cell.chunk().index()).is_stale, true) {
            self.stale.push(cell.chunk());
        }
    }

    /// Follows the opening or closing of one cell among plain steps, if that neither joins nor parts any others, and tells
    /// whether it has. The rules must hold the change.
    pub fn absorb(&mut self, rules: &StepRules, cell: Cell) -> bool {
        let level = rules.layout().level_of(cell);
        let Chunk { labels: Some(labels), is_stale: false, .. } = &self.chunks[cell.chunk().index()] else {
            return false;
        };
        if cell.is_on_rim() || level.wraps() || rules.mover.diagonals == Diagonals::Always {
            return false;
        }
        let ring = level.lattice().directions();
        let open = ring.keep(|side| rules.is_open(cell.beside(side)));
        let mut sides = Directions(open.0 & level.lattice().sides().0);
        // A flyer's way up or down is as it was if the same patches meet beside the cell.
        let has_twin = |far: Cell| {
            let mut sides = sides;
            !rules.exits(far).is_near_edges() && sides.any(|side| rules.is_open(far.beside(side)))
        };
        let mut ends = Vertical::BOTH.map(|way| rules.layout().beyond(cell, way)).into_iter();
        if rules.flies_plainly() && !ends.all(|far| !rules.is_open(far) || has_twin(far)) {
            return false;
        }
        if !rules.is_open(cell) {
            // Each side that the one before it is not joined to, round the cell, begins a group of its own.
            let is_joined = |side: Direction| {
                let mut before = (1..=2).map(|eighths| side.turned(-eighths)).filter(|&way| ring.has(way));
                if level.lattice().is_hex() {
                    before.next().is_some_and(|way| open.has(way))
                } else {
                    before.all(|way| open.has(way))
                }
            };
            return sides.filter(|&side| !is_joined(side)).count() <= 1;
        }
        let Some(patch) = sides.next().map(|side| labels.patches.of(cell.beside(side))) else { return false };
        let is_inside = sides.all(|side| labels.patches.of(cell.beside(side)) == patch);
        if is_inside
            && labels.patches.of(cell) != patch
            && let Some(labels) = &mut self.chunks.at_mut(cell.chunk().index()).labels
        {
            Arc::make_mut(labels).patches.add(cell, patch);
        }
        is_inside
    }

    /// About the work that is left until they are ready, if they are copied first.
    pub fn work_left(&self) -> u64 {
        (self.stale.len() * 11 * CHUNK_AREA + 60 * self.chunks.len()) as u64
    }

    /// Says that a way between two chunks may have been cut.
    pub fn doubt_joins(&mut self) {
        self.joins = Joins::Due;
    }

    pub fn forget(&mut self, chunk: ChunkId) {
        self.clock += 1;
        *self.chunks.at_mut(chunk.index()) = Chunk { labelled_at: self.clock, ..Chunk::default() };
        self.doubt_joins();
    }

    pub fn work(&mut self, rules: &StepRules, budget: &mut Budget) {
        let mut borders = Vec::new();
        while !self.is_ready() && !budget.is_spent() {
            let work = match (self.stale.pop(), self.joins) {
                // It has been dropped since.
                (Some(chunk), _) if !self.chunks[chunk.index()].is_stale => 1,
                (Some(chunk), _) => self.label(rules, chunk, &mut borders),
                (None, Joins::Linking(chunk)) if chunk < self.chunks.len() => {
                    self.joins = Joins::Linking(chunk + 1);
                    self.link(chunk)
                }
                (None, Joins::Linking(_)) => self.finish_joins(rules),
                (None, Joins::Due | Joins::Done) => self.begin_joins(),
            };
            budget.spend(work);
        }
    }

    /// This and the next three return their work.
    fn label(&mut self, rules: &StepRules, id: ChunkId, borders: &mut Vec<Border>) -> u64 {
        let (patches, open) = Patches::find(rules, id, borders);
        let crossing = |Border { patch, beyond, way }| {
            let other = &self.chunks[beyond.chunk().index()];
            let labelled = other.labels.as_ref().filter(|_| !other.is_stale).map(|labels| &labels.patches);
            let other_patch = if beyond.chunk() == id { &patches } else { labelled? }.of(beyond);
            Some(Crossing { patch, other_chunk: beyond.chunk(), other_patch, way })
        };
        let mut crossings: Vec<Crossing> = borders.drain(..).filter_map(crossing).collect();
        // Most repeats follow each other closely, and go without being sorted.
        let mut recent = [None; 4];
        crossings.retain(|&crossing| {
            !recent.contains(&Some(crossing)) && {
                recent.rotate_right(1);
                recent[0] = Some(crossing);
                true
            }
        });
        crossings.sort_unstable();
        crossings.dedup();
        let old = self.chunks[id.index()].labels.as_ref();
        let only_adds = self.joins == Joins::Done
            && self.arcs.is_empty()
            && rules.is_two_way()
            && self.zones.parents.len() < self.most_patches
            && !old.is_some_and(|old| patches.may_split(&old.patches));
        self.clock += 1;
        *self.chunks.at_mut(id.index()) = Chunk {
            first_patch: self.zones.extend(if only_adds { patches.count.into() } else { 0 }),
            labels: Some(Arc::new(Labels { patches, crossings: crossings.into() })),
            is_stale: false,
            labelled_at: self.clock,
        };
        if only_adds {
            self.link(id.index());
        } else {
            self.doubt_joins();
        }
        CHUNK_AREA as u64 + if rules.flies() { 50 } else { 10 } * open
    }

    fn begin_joins(&mut self) -> u64 {
        (self.zones, self.joined_zones, self.arcs) = Default::default();
        for chunk in self.chunks.all_mut() {
            chunk.first_patch =
                self.zones.extend(chunk.labels.as_ref().map_or(0, |labels| labels.patches.count.into()));
        }
        (self.joins, self.most_patches) = (Joins::Linking(0), 1024 + 2 * self.zones.parents.len());
        (4 * self.chunks.len() + self.zones.parents.len()) as u64
    }

    /// Joins one chunk's patches to its neighbours'.
    fn link(&mut self, chunk: usize) -> u64 {
        let own = &self.chunks[chunk];
        let crossings = own.labels.as_ref().map_or(&[][..], |labels| &labels.crossings);
        for crossing in crossings {
            let other = &self.chunks[crossing.other_chunk.index()];
            let (near, far) = (
                own.first_patch + u32::from(crossing.patch),
                other.first_patch + u32::from(crossing.other_patch),
            );
            match crossing.way {
                _ if other.labelled_at > own.labelled_at => {}
                Way::Both => self.zones.join(near, far),
                Way::Out => self.arcs.push([near, far]),
                Way::In => self.arcs.push([far, near]),
            }
        }
        10 + 6 * crossings.len() as u64
    }

    fn tidy_arcs(&mut self) {
        let arcs = self.arcs.all_mut();
        arcs.iter_mut().flatten().for_each(|end| *end = self.zones.root(*end));
        arcs.retain(|arc| arc[0] != arc[1]);
        arcs.sort_unstable();
        arcs.dedup();
    }

    fn finish_joins(&mut self, rules: &StepRules) -> u64 {
        let mut work = 30 * self.arcs.len() as u64;
        self.tidy_arcs();
        // A platformer has many one-way arcs, and most lie on a round trip.
        if rules.is_platformer() {
            work += 150 * self.arcs.len() as u64;
            join_cycles(&self.arcs, |a, b| self.zones.join(a, b));
            self.tidy_arcs();
        }
        self.joined_zones.extend(self.arcs.iter().flatten().max().map_or(0, |last| last + 1));
        self.arcs.iter().for_each(|arc| self.joined_zones.join(arc[0], arc[1]));
        self.joins = Joins::Done;
        work
    }

    pub fn bytes(&self) -> usize {
        let labels = self.chunks.iter().filter_map(|chunk| chunk.labels.as_ref());
        labels
            .map(|labels| size_of::<Labels>() + labels.patches.bytes() + size_of_val(&*labels.crossings))
            .sum::<usize>()
            + self.chunks.bytes()
            + 2 * self.zones.parents.bytes()
    }
}
