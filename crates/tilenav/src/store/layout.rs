//! Which chunks are stored, and where each of their cells lies.

use std::collections::BTreeSet;

use super::chunk::{CHUNK_AREA, CHUNK_SIDE, Cell, ChunkId, ChunkKey, FixedMap};
use super::level_layout::LevelLayout;
use crate::geometry::{Extent, Point, Vertical};
use crate::{Level, Pos, Shape, limits};

#[derive(Clone, Copy, Debug, Default)]
struct Chunk {
    key: ChunkKey,
    /// Its level's place in the list of levels.
    level_index: u32,
    /// The three by three chunks round it, row by row. All are the void if its own id is free.
    neighbours: [ChunkId; 9],
    /// The chunks under and over it in a stack of levels.
    stacked: [ChunkId; 2],
}

const ITSELF: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// In order of level.
    levels: Vec<Shape>,
    stacked_levels: usize,
    /// By id.
    chunks: Vec<Chunk>,
    ids: FixedMap<ChunkKey, ChunkId>,
    free_ids: BTreeSet<ChunkId>,
    /// Counts the changes to all of this.
    pub version: u64,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            levels: Vec::new(),
            stacked_levels: 0,
            chunks: vec![Chunk::default()],
            ids: FixedMap::default(),
            free_ids: BTreeSet::new(),
            version: 0,
        }
    }
}

impl Layout {
    /// The entries of a table that has one for each cell.
    #[inline]
    pub fn len(&self) -> usize {
        self.chunks.len() * CHUNK_AREA
    }

    /// The same for each chunk.
    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    /// Whether so many chunks have been dropped that the tables are mostly empty.
    pub fn is_wasteful(&self) -> bool {
        self.free_ids.len() > 256 + 3 * self.ids.len()
    }

    pub fn levels(&self) -> &[Shape] {
        &self.levels
    }

    #[inline]
    pub fn level(&self, level: Level) -> Option<LevelLayout<'_>> {
        let index = self.levels.binary_search_by_key(&level, Shape::level).ok()?;
        Some(LevelLayout { layout: self, shape: &self.levels[index] })
    }

    #[inline]
    pub fn level_of(&self, cell: Cell) -> LevelLayout<'_> {
        let index = self.chunks[cell.chunk().index()].level_index;
        LevelLayout { layout: self, shape: &self.levels[index as usize] }
    }

    /// Whether a tile lies within the bounds of its level. If it has no cell then, it is a wall.
    #[inline]
    pub fn contains(&self, pos: Pos) -> bool {
        self.level(pos.level).is_some_and(|level| level.shape.contains(pos))
    }

    #[inline]
    pub fn cell(&self, pos: Pos) -> Option<Cell> {
        self.level(pos.level)?.cell(pos)
    }

    #[inline]
    pub fn pos(&self, cell: Cell) -> Pos {
        self.level_of(cell).pos(cell)
    }

    #[inline]
    pub fn point(&self, cell: Cell) -> Point {
        self.key(cell.chunk()).origin + cell.local()
    }

    #[inline]
    pub fn key(&self, chunk: ChunkId) -> ChunkKey {
        self.chunks[chunk.index()].key
    }

    #[inline]
    pub fn chunk(&self, key: ChunkKey) -> Option<ChunkId> {
        self.ids.get(&key).copied()
    }

    /// Whether an id still stands for the chunk that it once did.
    pub fn has_at(&self, chunk: ChunkId, key: ChunkKey) -> bool {
        self.chunks.get(chunk.index()).is_some_and(|now| now.key == key && now.neighbours[ITSELF] == chunk)
    }

    /// The stored chunks.
    pub fn chunks(&self) -> impl Iterator<Item = ChunkId> {
        self.chunks.iter().map(|chunk| chunk.neighbours[ITSELF]).filter(|&id| id != ChunkId::VOID)
    }

    /// The chunks that a later layout of the same era has dropped, in order.
    pub fn dropped_in(&self, later: &Self) -> Vec<ChunkId> {
        self.chunks().filter(|&chunk| !later.has_at(chunk, self.key(chunk))).collect()
    }

    /// The three by three chunks round one, row by row.
    #[inline]
    pub fn neighbours(&self, chunk: ChunkId) -> &[ChunkId; 9] {
        &self.chunks[chunk.index()].neighbours
    }

    /// The chunk next to one, `way` being -1, 0 or 1 along each axis.
    #[inline]
    pub fn neighbour(&self, chunk: ChunkId, way: Point) -> ChunkId {
        self.neighbours(chunk)[(3 * way.y + way.x + ITSELF as i32) as usize]
    }

    /// The cell that lies at most a chunk's side away along each axis. It crosses no joined edge.
    #[inline]
    pub fn shifted(&self, cell: Cell, delta: Point) -> Cell {
        let to = cell.local() + delta;
        let way = Point { x: to.x >> CHUNK_SIDE.ilog2(), y: to.y >> CHUNK_SIDE.ilog2() };
        self.neighbour(cell.chunk(), way).cell(to)
    }

    #[inline]
    pub fn has_stacks(&self) -> bool {
        self.stacked_levels > 1
    }

    /// Whether any level is stacked, if only on one that has just gone.
    pub fn was_stacked(&self) -> bool {
        self.stacked_levels > 0
    }

    /// The cell straight under or over one. It lies in the void if there is none.
    #[inline]
    pub fn beyond(&self, cell: Cell, way: Vertical) -> Cell {
        self.chunks[cell.chunk().index()].stacked[way as usize].cell(cell.local())
    }

    /// The cell so many steps away in a straight direction. It crosses no joined edge.
    #[inline]
    pub fn ahead(&self, cell: Cell, way: Point, steps: i32) -> Cell {
        let to = cell.local() + way * steps;
        let chunks = ((to.x >> CHUNK_SIDE.ilog2()) + (to.y >> CHUNK_SIDE.ilog2())).abs();
        // Most runs end in the same chunk or the next, which takes no branch.
        let first = self.neighbour(cell.chunk(), way * chunks.min(1));
        (1..chunks).fold(first, |chunk, _| self.neighbour(chunk, way)).cell(to)
    }

    /// The box round some cells; `None` if there are none, or they lie on several levels.
    pub fn extent_of(&self, cells: &[Cell]) -> Option<Extent> {
        let (&first, rest) = cells.split_first()?;
        let level = self.key(first.chunk()).level;
        rest.iter().try_fold(Extent::at(level, self.point(first)), |extent, &cell| {
            (self.key(cell.chunk()).level == level).then(|| extent.including(self.point(cell)))
        })
    }

    /// The stored cells of a box.
    pub fn cells_in(&self, extent: Extent) -> impl Iterator<Item = Cell> {
        self.level(extent.level).into_iter().flat_map(move |level| level.cells_in(extent.low, extent.high))
    }

    /// Adds a level, or changes the bounds of one. Its chunks stay as they are.
    pub(super) fn set_level(&mut self, shape: Shape) {
        match self.levels.binary_search_by_key(&shape.level(), Shape::level) {
            Ok(index) => {
                self.stacked_levels -=
                    usize::from(std::mem::replace(&mut self.levels[index], shape).is_stacked);
            }
            Err(index) => {
                self.levels.insert(index, shape);
                self.renumber_levels_after(index, shape.level(), 1);
            }
        }
        self.stacked_levels += usize::from(shape.is_stacked);
        self.version += 1;
    }

    /// Removes a level that has no chunks left.
    pub(super) fn remove_level(&mut self, level: Level) {
        if let Ok(index) = self.levels.binary_search_by_key(&level, Shape::level) {
            self.renumber_levels_after(index, level, -1);
            self.stacked_levels -= usize::from(self.levels.remove(index).is_stacked);
            self.version += 1;
        }
    }

    fn renumber_levels_after(&mut self, index: usize, level: Level, change: i32) {
        if index + 1 < self.levels.len() {
            for chunk in self.chunks.iter_mut().filter(|chunk| chunk.key.level > level) {
                chunk.level_index = chunk.level_index.wrapping_add_signed(change);
            }
        }
    }

    /// Gives a new chunk the lowest free id; `None` past the limit, or if its level is missing.
    pub(super) fn add_chunk(&mut self, key: ChunkKey) -> Option<ChunkId> {
        let level_index = self.levels.binary_search_by_key(&key.level, Shape::level).ok()? as u32;
        if self.ids.len() == limits::MAX_CHUNKS {
            return None;
        }
        let id = self.free_ids.pop_first().unwrap_or_else(|| {
            self.chunks.push(Chunk::default());
            ChunkId(self.chunks.len() as u32 - 1)
        });
        self.ids.insert(key, id);
        self.chunks[id.index()] = Chunk { key, level_index, ..Chunk::default() };
        for way in Vertical::BOTH {
            let level = self.level(key.level).and_then(|level| level.beyond(way));
            if let Some(other) =
                level.and_then(|level| self.chunk(ChunkKey { level: level.shape.level(), ..key }))
            {
                self.chunks[id.index()].stacked[way as usize] = other;
                self.chunks[other.index()].stacked[way.opposite() as usize] = id;
            }
        }
        for (side, way) in Point::span(Point::splat(-1), Point::splat(1)).enumerate() {
            if let Some(other) = self.chunk(ChunkKey { origin: key.origin + way * CHUNK_SIDE, ..key }) {
                self.chunks[id.index()].neighbours[side] = other;
                self.chunks[other.index()].neighbours[8 - side] = id;
            }
        }
        self.version += 1;
        Some(id)
    }

    pub(super) fn remove_chunk(&mut self, id: ChunkId) {
        let chunk = std::mem::take(&mut self.chunks[id.index()]);
        for (side, other) in chunk.neighbours.into_iter().enumerate() {
            self.chunks[other.index()].neighbours[8 - side] = ChunkId::VOID;
        }
        for (way, other) in Vertical::BOTH.into_iter().zip(chunk.stacked) {
            self.chunks[other.index()].stacked[way.opposite() as usize] = ChunkId::VOID;
        }
        self.ids.remove(&chunk.key);
        self.free_ids.insert(id);
        self.version += 1;
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.chunks) + self.ids.capacity() * size_of::<(ChunkKey, ChunkId)>()
    }
}
