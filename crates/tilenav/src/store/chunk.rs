//! The squares in which tiles are stored, and the numbers by which tables refer to them.

use std::collections::HashMap;
use std::sync::Arc;

use super::rewind::{Rewind, Table};
use crate::geometry::{Extent, Point};
use crate::{Direction, Level};

/// A hash map with no random seed. No result may depend on its order.
pub(crate) type FixedMap<K, V> = HashMap<K, V, foldhash::fast::FixedState>;
pub(crate) type FixedSet<K> = std::collections::HashSet<K, foldhash::fast::FixedState>;

const SIDE_BITS: u32 = 5;
/// Lattice points along a side of a chunk.
pub(crate) const CHUNK_SIDE: i32 = 1 << SIDE_BITS;
pub(crate) const CHUNK_AREA: usize = 1 << (2 * SIDE_BITS);

/// Where a chunk lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ChunkKey {
    /// Its lowest lattice point.
    pub origin: Point,
    pub level: Level,
}

impl ChunkKey {
    #[inline]
    pub const fn holding(level: Level, point: Point) -> Self {
        Self { origin: Point { x: point.x & -CHUNK_SIDE, y: point.y & -CHUNK_SIDE }, level }
    }

    pub fn extent(self) -> Extent {
        Extent::at(self.level, self.origin).grown(0, CHUNK_SIDE - 1)
    }
}

/// A chunk's place in every table. It holds while other chunks come and go, and is used again afterwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ChunkId(pub u32);

impl ChunkId {
    /// Stands for every chunk that is not stored. It is all walls, so nothing has to test for the map's edge.
    pub const VOID: Self = Self(0);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The cell at a lattice point, of which only the lowest bits count.
    #[inline]
    pub const fn cell(self, Point { x, y }: Point) -> Cell {
        Cell(
            (self.0 << SIDE_BITS | (y & (CHUNK_SIDE - 1)) as u32) << SIDE_BITS
                | (x & (CHUNK_SIDE - 1)) as u32,
        )
    }

    /// Its part of a table that has an entry for each cell.
    pub const fn range(self) -> std::ops::Range<usize> {
        self.index() * CHUNK_AREA..(self.index() + 1) * CHUNK_AREA
    }

    pub fn cells(self) -> impl Iterator<Item = Cell> + Clone {
        self.range().map(|index| Cell(index as u32))
    }
}

/// A tile's place in every table: its chunk, row and column in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cell(pub u32);

impl Cell {
    /// A cell of the [void](ChunkId::VOID).
    pub const OUTSIDE: Self = Self(0);
    /// To its neighbours in the same chunk, by direction.
    pub const OFFSETS: [i32; 8] = {
        let row = CHUNK_SIDE;
        [1, row + 1, row, row - 1, -1, -row - 1, -row, 1 - row]
    };

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub const fn chunk(self) -> ChunkId {
        ChunkId(self.0 >> (2 * SIDE_BITS))
    }

    #[inline]
    pub const fn is_outside(self) -> bool {
        self.chunk().0 == ChunkId::VOID.0
    }

    /// Its number among the cells of its chunk.
    #[inline]
    pub const fn place(self) -> usize {
        self.index() % CHUNK_AREA
    }

    /// Its column and row in its chunk.
    #[inline]
    pub const fn local(self) -> Point {
        Point { x: self.0 as i32 & (CHUNK_SIDE - 1), y: (self.0 >> SIDE_BITS) as i32 & (CHUNK_SIDE - 1) }
    }

    /// Its neighbour, if that lies in the same chunk.
    #[inline]
    pub const fn beside(self, direction: Direction) -> Self {
        Self(self.0.wrapping_add_signed(Self::OFFSETS[direction as usize]))
    }

    /// Whether some of its neighbours lie in another chunk.
    #[inline]
    pub const fn is_on_rim(self) -> bool {
        let Point { x, y } = self.local();
        ((x - 1) as u32 >= CHUNK_SIDE as u32 - 2) | ((y - 1) as u32 >= CHUNK_SIDE as u32 - 2)
    }
}

/// Lengthens a table with zeros. Most of a long stretch then takes no memory until it is touched.
pub(crate) fn lengthen<T: Copy + Default>(table: &mut Vec<T>, len: usize) {
    if table.len() < len / 2 {
        let old = std::mem::replace(table, vec![T::default(); len]);
        table[..old.len()].copy_from_slice(&old);
    }
    table.resize(table.len().max(len), T::default());
}

/// A value for each cell, which takes memory only in the chunks where some value is not the default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sparse<T>(Table<Option<Arc<[T; CHUNK_AREA]>>, 32>);

impl<T: Clone> Rewind for Sparse<T> {
    fn save(&mut self) -> Self {
        Self(self.0.save())
    }

    fn restore(&mut self, saved: &Self) {
        self.0.restore(&saved.0);
    }
}

impl<T: Copy + Default + PartialEq> Sparse<T> {
    #[inline]
    pub fn get(&self, cell: Cell) -> T {
        self.page(cell.chunk()).map_or_else(T::default, |page| page[cell.place()])
    }

    #[inline]
    fn page(&self, chunk: ChunkId) -> Option<&[T; CHUNK_AREA]> {
        self.0.get(chunk.index())?.as_deref()
    }

    #[inline]
    pub fn has_any_in(&self, chunk: ChunkId) -> bool {
        self.page(chunk).is_some()
    }

    /// Returns the value that the cell had.
    #[inline]
    pub fn set(&mut self, cell: Cell, value: T) -> T {
        let (old, chunk) = (self.get(cell), cell.chunk().index());
        if old != value {
            self.0.grow(chunk + 1, None);
            let page = self.0.at_mut(chunk);
            Arc::make_mut(page.get_or_insert_with(|| Arc::new([T::default(); _])))[cell.place()] = value;
            // From the back, so that clearing a chunk in order stops early until its last value.
            page.take_if(|page| value == T::default() && page.iter().rev().all(|other| *other == value));
        }
        old
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes() + self.0.iter().flatten().count() * size_of::<[T; CHUNK_AREA]>()
    }
}
