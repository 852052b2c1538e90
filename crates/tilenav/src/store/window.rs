//! A square of 8×8 lattice points, which may lie across up to four chunks.

use super::{CHUNK_AREA, CHUNK_SIDE, Cell, ChunkId, ChunkKey, CostLayer, Layout, LevelLayout, Store};
use crate::geometry::{Extent, Mask, Point};
use crate::{Lattice, Level, Pos};

/// A value for each tile of a window, by row.
pub(crate) type Square<T> = [[T; 8]; 8];

const SIDE: usize = CHUNK_SIDE as usize;

/// It crosses no joined edge. Its tiles are numbered like those of a [`Mask`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    /// Its lowest point.
    pub corner: Point,
    pub level: Level,
    pub lattice: Lattice,
    /// The chunks of its four corners, by row.
    chunks: [ChunkId; 4],
}

/// Something of the chunk of each corner of a window, by row. A chunk is looked up once.
#[inline(always)]
fn by_corner<T: Copy>(corner: Point, find: impl Fn(Point) -> T) -> [T; 4] {
    let far = corner + Point::splat(7);
    let is_split = |near: i32, far: i32| (near ^ far) & CHUNK_SIDE != 0;
    let row = |y: i32| {
        let left = find(Point { y, ..corner });
        [left, if is_split(corner.x, far.x) { find(Point { y, ..far }) } else { left }]
    };
    let low = row(corner.y);
    let high = if is_split(corner.y, far.y) { row(far.y) } else { low };
    [low[0], low[1], high[0], high[1]]
}

impl Window {
    #[inline]
    pub fn new(layout: &Layout, level: Level, corner: Point) -> Self {
        let chunks =
            by_corner(corner, |point| layout.chunk(ChunkKey::holding(level, point)).unwrap_or_default());
        Self {
            corner,
            level,
            lattice: layout.level(level).map(LevelLayout::lattice).unwrap_or_default(),
            chunks,
        }
    }

    #[inline]
    pub fn extent(&self) -> Extent {
        Extent::at(self.level, self.corner).grown(0, 7)
    }

    /// Its tiles that lie in a box.
    #[inline]
    pub fn overlap(&self, extent: Extent) -> Mask {
        if extent.level == self.level {
            Mask::of_box(extent.low - self.corner, extent.high - self.corner)
        } else {
            Mask::NONE
        }
    }

    #[inline]
    pub fn point(&self, tile: usize) -> Point {
        self.corner + Mask::point(tile)
    }

    #[inline]
    pub fn pos(&self, tile: usize) -> Pos {
        self.lattice.pos(self.point(tile), self.level)
    }

    #[inline(always)]
    fn local(&self) -> [usize; 2] {
        [self.corner.x as usize % SIDE, self.corner.y as usize % SIDE]
    }

    #[inline(always)]
    pub fn cell(&self, tile: usize) -> Cell {
        let [left, bottom] = self.local();
        self.chunks[((left + tile % 8) / SIDE + (bottom + tile / 8) / SIDE * 2) % 4].cell(self.point(tile))
    }

    /// Its part of a table that has an entry for each cell.
    #[inline(always)]
    pub fn read<T: Copy + Default>(&self, table: &[T]) -> Square<T> {
        let (pages, _) = table.as_chunks();
        let [a, b, c, d] = self.chunks;
        self.read_pages([&pages[a.index()], &pages[b.index()], &pages[c.index()], &pages[d.index()]])
    }

    #[inline(always)]
    fn read_pages<T: Copy + Default>(&self, pages: [&[T; CHUNK_AREA]; 4]) -> Square<T> {
        let ([left, bottom], mut square) = (self.local(), [[T::default(); 8]; 8]);
        let line = |y: usize, side: usize| {
            &pages[(bottom + y) / SIDE % 2 * 2 + side][(bottom + y) % SIDE * SIDE..][..SIDE]
        };
        if left + 8 <= SIDE {
            for (y, row) in square.iter_mut().enumerate() {
                row.copy_from_slice(&line(y, 0)[left..left + 8]);
            }
        } else {
            let mut joined = [[T::default(); 16]; 8];
            for (y, row) in joined.iter_mut().enumerate() {
                row[..8].copy_from_slice(&line(y, 0)[SIDE - 8..]);
                row[8..].copy_from_slice(&line(y, 1)[..8]);
            }
            for (row, joined) in square.iter_mut().zip(&joined) {
                row.copy_from_slice(&joined[left % 8..left % 8 + 8]);
            }
        }
        square
    }
}

impl Store {
    /// What each tile's own cost is, or 0 if it is blocked, and the tiles of which there is more to know.
    #[inline(always)]
    pub fn own_costs(&self, window: &Window) -> (Square<f32>, Mask) {
        let (tiles, mut costs) = (window.read(&self.tiles), [[0.0; 8]; 8]);
        for (cost, tile) in costs.as_flattened_mut().iter_mut().zip(tiles.as_flattened()) {
            *cost = tile.cost_or_zero();
        }
        let ([left, bottom], mut odd) = (window.local(), 0);
        for y in 0..8 {
            let line = |side: usize| {
                u64::from(
                    self.planes(window.chunks[(bottom + y) / SIDE % 2 * 2 + side]).odd[(bottom + y) % SIDE],
                )
            };
            odd |= ((line(0) | line(1) << SIDE) >> left & 0xFF) << (8 * y);
        }
        (costs, Mask(odd))
    }

    #[inline(always)]
    pub fn layer_costs(&self, layer: CostLayer, window: &Window) -> Square<f32> {
        // Layers are kept by position, which only these lattices leave as it is.
        if matches!(window.lattice, Lattice::Square | Lattice::Hex) {
            let page = |Point { x, y }| self.cost_layers.page(layer, Pos { x, y, level: window.level });
            return window.read_pages(by_corner(window.corner, page));
        }
        std::array::from_fn(|y| std::array::from_fn(|x| self.cost_layers.get(layer, window.pos(8 * y + x))))
    }
}
