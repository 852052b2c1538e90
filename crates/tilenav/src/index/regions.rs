//! Which cells are joined, so that an unreachable goal needs no search.
//!
//! Each chunk labels its own patches; a union-find joins patches across chunks. An edit relabels
//! the chunks that it touches and repeats the join. One-way steps count as joins, so different
//! regions always mean "unreachable", and equal ones mean "reachable" on a two-way map.

use std::sync::Arc;

use super::Graph;
use crate::Budget;
use crate::store::{Cell, Layout, LevelLayout};

const SIDE: u32 = 32;
const AREA: usize = (SIDE * SIDE) as usize;
const BLOCKED: u16 = u16::MAX;

/// Tiles that are joined to each other. The numbers change when the map does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Crossing {
    patch: u16,
    other_chunk: u32,
    other_patch: u16,
}

#[derive(Debug)]
struct Labels {
    patch_of: [u16; AREA],
    /// They hold while the other chunk has not been labelled since.
    crossings: Vec<Crossing>,
}

#[derive(Clone, Debug, Default)]
struct Chunk {
    /// Shared, so that a what-if can copy the regions cheaply. `None` while stale.
    labels: Option<Arc<Labels>>,
    patches: u32,
    labelled_at: u64,
    first_patch: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Join {
    #[default]
    Due,
    Linking {
        chunk: usize,
    },
    Flattening {
        patch: usize,
    },
    Done,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Regions {
    first_chunk_of_block: Vec<u32>,
    chunks: Vec<Chunk>,
    stale: Vec<u32>,
    clock: u64,
    /// A patch's parent is never above it, so one pass in order flattens the forest.
    parents: Vec<u32>,
    join: Join,
}

impl Regions {
    pub fn new(layout: &Layout) -> Self {
        let mut regions = Self::default();
        let mut count = 0;
        for block in &layout.blocks {
            regions.first_chunk_of_block.push(count);
            count += block.shape.width.div_ceil(SIDE) * block.shape.height.div_ceil(SIDE);
        }
        regions.chunks = vec![Chunk::default(); count as usize];
        regions.stale = (0..count).rev().collect();
        regions
    }

    pub fn is_ready(&self) -> bool {
        self.join == Join::Done
    }

    /// The region of an open cell, once the regions are ready.
    #[inline]
    pub fn of(&self, layout: &Layout, cell: Cell) -> Option<Region> {
        let (chunk, patch) = self.patch(layout.block(cell), cell).filter(|_| self.is_ready())?;
        Some(Region(self.parents[(self.chunks[chunk as usize].first_patch + u32::from(patch)) as usize]))
    }

    #[inline]
    fn locate(&self, block: &LevelLayout, cell: Cell) -> (u32, usize) {
        let (x, y) = block.local(cell);
        let chunk =
            self.first_chunk_of_block[block.number] + y / SIDE * block.shape.width.div_ceil(SIDE) + x / SIDE;
        (chunk, (y % SIDE * SIDE + x % SIDE) as usize)
    }

    #[inline]
    fn patch(&self, block: &LevelLayout, cell: Cell) -> Option<(u32, u16)> {
        let (chunk, place) = self.locate(block, cell);
        let patch = self.chunks[chunk as usize].labels.as_ref()?.patch_of[place];
        (patch != BLOCKED).then_some((chunk, patch))
    }

    pub fn touch(&mut self, layout: &Layout, cell: Cell) {
        let (chunk, _) = self.locate(layout.block(cell), cell);
        if self.chunks[chunk as usize].labels.take().is_some() {
            self.stale.push(chunk);
        }
        self.join = Join::Due;
    }

    pub fn work(&mut self, graph: &Graph, budget: &mut Budget) {
        while !budget.is_spent() {
            if let Some(chunk) = self.stale.pop() {
                self.label(graph, chunk, budget);
                continue;
            }
            self.join = match self.join {
                Join::Due => {
                    let mut count = 0;
                    for chunk in &mut self.chunks {
                        chunk.first_patch = count;
                        count += chunk.patches;
                    }
                    self.parents.clear();
                    self.parents.extend(0..count);
                    budget.spend(self.chunks.len() as u64 + u64::from(count) / 2);
                    Join::Linking { chunk: 0 }
                }
                Join::Linking { chunk } if chunk < self.chunks.len() => {
                    budget.spend(self.link(chunk));
                    Join::Linking { chunk: chunk + 1 }
                }
                Join::Linking { .. } => Join::Flattening { patch: 0 },
                Join::Flattening { patch } => {
                    let end = self.parents.len().min(patch + 4096);
                    for index in patch..end {
                        self.parents[index] = self.parents[self.parents[index] as usize];
                    }
                    budget.spend((end - patch) as u64);
                    if end == self.parents.len() { Join::Done } else { Join::Flattening { patch: end } }
                }
                Join::Done => return,
            };
        }
    }

    fn label(&mut self, graph: &Graph, chunk: u32, budget: &mut Budget) {
        let layout = graph.layout();
        let block = &layout.blocks[self.first_chunk_of_block.partition_point(|&first| first <= chunk) - 1];
        let (number, columns) =
            (chunk - self.first_chunk_of_block[block.number], block.shape.width.div_ceil(SIDE));
        let (left, bottom) = (number % columns * SIDE, number / columns * SIDE);
        let (width, height) = (SIDE.min(block.shape.width - left), SIDE.min(block.shape.height - bottom));
        let mut labels = Labels { patch_of: [BLOCKED; AREA], crossings: Vec::new() };
        let (mut patches, mut flood) = (0, Vec::new());
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let (seed, place) = (block.local_cell(left + x, bottom + y), (y * SIDE + x) as usize);
            if labels.patch_of[place] != BLOCKED || !graph.is_open(seed) {
                continue;
            }
            labels.patch_of[place] = patches;
            flood.push(seed);
            while let Some(cell) = flood.pop() {
                let mut reach = |other: Cell| {
                    let other_block = layout.block(other);
                    let (other_chunk, place) = self.locate(other_block, other);
                    if other_chunk == chunk {
                        if std::mem::replace(&mut labels.patch_of[place], patches) == BLOCKED {
                            flood.push(other);
                        }
                    } else if let Some((_, other_patch)) = self.patch(other_block, other) {
                        labels.crossings.push(Crossing { patch: patches, other_chunk, other_patch });
                    }
                };
                let around = block.around(cell);
                let mut joins = graph.joins(cell, &around);
                if graph.mover.diagonals == crate::Diagonals::Strict && !graph.store.has_one_way_tiles() {
                    // A strict diagonal joins nothing that straight steps do not.
                    joins.0 &= block.lattice().sides().0;
                }
                joins.for_each(|side| reach(around.cell(side)));
                if graph.exits(cell).is_linked() {
                    graph.links_either_way(cell).for_each(|(far, _)| reach(far));
                }
                budget.spend(18 + graph.surcharge());
            }
            patches += 1;
        }
        budget.spend(u64::from(width * height));
        labels.crossings.sort_unstable();
        labels.crossings.dedup();
        labels.crossings.shrink_to_fit();
        self.clock += 1;
        self.chunks[chunk as usize] = Chunk {
            labels: Some(Arc::new(labels)),
            patches: patches.into(),
            labelled_at: self.clock,
            first_patch: 0,
        };
    }

    /// Joins one chunk's patches to its neighbours', and returns the work.
    fn link(&mut self, chunk: usize) -> u64 {
        let own = &self.chunks[chunk];
        let crossings = own.labels.as_ref().map_or(&[][..], |labels| &labels.crossings);
        for crossing in crossings {
            let other = &self.chunks[crossing.other_chunk as usize];
            if other.labelled_at < own.labelled_at {
                let a = root(&mut self.parents, own.first_patch + u32::from(crossing.patch));
                let b = root(&mut self.parents, other.first_patch + u32::from(crossing.other_patch));
                self.parents[a.max(b) as usize] = a.min(b);
            }
        }
        10 + 6 * crossings.len() as u64
    }

    pub fn bytes(&self) -> usize {
        let labels = self.chunks.iter().filter_map(|chunk| chunk.labels.as_ref());
        labels.map(|labels| size_of::<Labels>() + size_of_val(&*labels.crossings)).sum::<usize>()
            + size_of_val(&*self.chunks)
            + size_of_val(&*self.parents)
    }
}

fn root(parents: &mut [u32], mut patch: u32) -> u32 {
    while parents[patch as usize] != patch {
        parents[patch as usize] = parents[parents[patch as usize] as usize];
        patch = parents[patch as usize];
    }
    patch
}
