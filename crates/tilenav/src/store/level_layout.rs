//! Turns the tiles of one level into cells, and back.

use super::chunk::{CHUNK_SIDE, Cell, ChunkId, ChunkKey};
use super::layout::Layout;
use crate::geometry::{Extent, Point, Vertical};
use crate::{Direction, Lattice, Pos, Shape, Wrap};

#[derive(Clone, Copy, Debug)]
pub(crate) struct LevelLayout<'a> {
    pub(super) layout: &'a Layout,
    pub shape: &'a Shape,
}

/// A cell's lattice point, and its neighbours by direction. Those that are not stored lie in the void.
pub(crate) struct Around {
    pub point: Point,
    cells: [Cell; 8],
}

impl Around {
    #[inline]
    pub fn cell(&self, direction: Direction) -> Cell {
        self.cells[direction as usize]
    }
}

impl<'a> LevelLayout<'a> {
    #[inline]
    pub fn lattice(self) -> Lattice {
        self.shape.lattice
    }

    #[inline]
    pub fn wraps(self) -> bool {
        self.shape.wrap != Wrap::None
    }

    #[inline]
    pub fn holds(self, cell: Cell) -> bool {
        self.layout.key(cell.chunk()).level == self.shape.level() && !cell.is_outside()
    }

    #[inline]
    pub fn pos(self, cell: Cell) -> Pos {
        self.lattice().pos(self.point(cell), self.shape.level())
    }

    #[inline]
    pub fn point(self, cell: Cell) -> Point {
        self.layout.point(cell)
    }

    /// `None` off the level, and for a wall whose chunk is not stored.
    #[inline]
    pub fn cell(self, pos: Pos) -> Option<Cell> {
        self.shape.contains(pos).then(|| self.stored_cell(self.lattice().point(pos)))?
    }

    /// The cell at a lattice point, without regard to bounds and joined edges.
    #[inline]
    pub fn stored_cell(self, point: Point) -> Option<Cell> {
        Some(self.layout.chunk(ChunkKey::holding(self.shape.level(), point))?.cell(point))
    }

    /// The tile at a lattice point, which may lie past a joined edge; `None` off the level.
    #[inline]
    pub fn pos_at(self, point: Point) -> Option<Pos> {
        let pos = self.lattice().pos(point, self.shape.level());
        let on_level = |pos| Some(pos).filter(|&pos| self.shape.contains(pos));
        on_level(pos).or_else(|| on_level(self.shape.wrapped(pos)))
    }

    /// Brings a point back from past a joined edge.
    #[inline]
    fn wrapped(self, point: Point) -> Point {
        if self.wraps() { self.pos_at(point).map_or(point, |pos| self.lattice().point(pos)) } else { point }
    }

    /// The cell at a lattice point, which may lie past a joined edge. Cells off the level are walls.
    #[inline]
    pub fn cell_at(self, point: Point) -> Option<Cell> {
        self.stored_cell(self.wrapped(point))
    }

    /// [`cell_at`](Self::cell_at) for each point of the box from `low` to `high`.
    pub fn cells_in(self, low: Point, high: Point) -> impl Iterator<Item = Cell> + use<'a> {
        let mut last: Option<(ChunkKey, Option<ChunkId>)> = None;
        Point::span(low, high).filter_map(move |point| {
            let point = self.wrapped(point);
            let key = ChunkKey::holding(self.shape.level(), point);
            last.take_if(|last| last.0 != key);
            Some(last.get_or_insert_with(|| (key, self.layout.chunk(key))).1?.cell(point))
        })
    }

    /// Visits the same cells, and is quicker for a large box.
    #[inline]
    #[expect(clippy::range_plus_one, reason = "inclusive ranges compile to slower loops")]
    pub fn for_each_cell(self, low: Point, high: Point, mut visit: impl FnMut(Cell)) {
        for y in low.y..high.y + 1 {
            let mut x = low.x;
            while x <= high.x {
                let last = if self.wraps() { x } else { high.x.min(x | (CHUNK_SIDE - 1)) };
                if let Some(first) = self.cell_at(Point { x, y }) {
                    for index in first.0..first.0 + (last - x) as u32 + 1 {
                        visit(Cell(index));
                    }
                }
                x = last + 1;
            }
        }
    }

    /// [`pos_at`](Self::pos_at) for each point of the box from `low` to `high`.
    pub fn tiles_in(self, low: Point, high: Point) -> impl Iterator<Item = Pos> + use<'a> {
        Point::span(low, high).filter_map(move |point| self.pos_at(point))
    }

    /// The next level of its stack.
    pub fn beyond(self, way: Vertical) -> Option<Self> {
        let other =
            self.shape.is_stacked.then(|| self.layout.level(self.shape.level().raised(way.sign())?))??;
        self.shape.stacks_with(other.shape).then_some(other)
    }

    /// The further levels of its stack, the nearest first.
    pub fn onward(self, way: Vertical) -> impl Iterator<Item = Self> + use<'a> {
        std::iter::successors(self.beyond(way), move |level| level.beyond(way))
    }

    /// The same as [`around`](Self::around) for a point whose own cell may lie in the void.
    pub fn around_point(self, point: Point, cell: Cell) -> Around {
        if cell.is_outside() {
            Around { point, cells: self.cells_across_edge(point) }
        } else {
            self.around(cell)
        }
    }

    /// No more of its tiles than this are stored.
    pub fn stored_at_most(self) -> u64 {
        self.layout.len() as u64
    }

    /// Its stored chunks.
    pub fn chunks(self) -> impl Iterator<Item = ChunkId> + use<'a> {
        self.layout.chunks().filter(move |&chunk| self.layout.key(chunk).level == self.shape.level())
    }

    /// Some of its stored chunks, in order, among them all that have a tile outside a rectangle.
    pub fn chunks_outside(self, kept: Option<Shape>) -> Vec<ChunkId> {
        let corners = |shape: &Shape| {
            let low = Point { x: shape.corner.x, y: shape.corner.y };
            (low, low + Point { x: shape.width as i32 - 1, y: shape.height as i32 - 1 })
        };
        let (Some((inner_low, inner_high)), (low, high)) = (kept.as_ref().map(corners), corners(self.shape))
        else {
            return self.chunks().collect();
        };
        let strips = [
            (low, Point { x: inner_low.x - 1, ..high }),
            (low, Point { y: inner_low.y - 1, ..high }),
            (Point { x: inner_high.x + 1, ..low }, high),
            (Point { y: inner_high.y + 1, ..low }, high),
        ];
        // No lattice's skew turns back, so the corners of a strip bound it.
        let boxes =
            strips.into_iter().filter(|(low, high)| low.x <= high.x && low.y <= high.y).map(|(low, high)| {
                let points =
                    [(low.x, low.y), (high.x, low.y), (low.x, high.y), (high.x, high.y)].map(|(x, y)| {
                        let Point { x, y } = self.lattice().point(Pos::new(x, y));
                        Point { x: x.div_euclid(CHUNK_SIDE), y: y.div_euclid(CHUNK_SIDE) }
                    });
                points.into_iter().fold(Extent::at(self.shape.level(), points[0]), Extent::including)
            });
        if boxes.clone().map(Extent::area).sum::<u64>() > self.layout.chunk_count() as u64 {
            return self.chunks().collect();
        }
        let origins = boxes.flat_map(|extent| Point::span(extent.low, extent.high));
        let mut chunks: Vec<ChunkId> =
            origins.filter_map(|at| self.stored_cell(at * CHUNK_SIDE)).map(Cell::chunk).collect();
        chunks.sort_unstable();
        chunks.dedup();
        chunks
    }

    #[inline(always)]
    pub fn around(self, cell: Cell) -> Around {
        let point = self.point(cell);
        let cells = if self.wraps() && self.is_at_edge(cell) {
            self.cells_across_edge(point)
        } else if cell.is_on_rim() {
            self.cells_across_rim(cell)
        } else {
            let mut cells = [cell; 8];
            for direction in Direction::ALL {
                cells[direction as usize] = cell.beside(direction);
            }
            cells
        };
        Around { point, cells }
    }

    #[inline]
    pub fn is_at_edge(self, cell: Cell) -> bool {
        let (pos, Shape { corner, width, height, .. }) = (self.pos(cell), *self.shape);
        let (x, y) = (pos.x - corner.x, pos.y - corner.y);
        // A sheared level's diagonal steps change the row by two.
        x < 1 || y < 2 || x + 1 >= width as i32 || y + 2 >= height as i32
    }

    #[cold]
    fn cells_across_edge(self, point: Point) -> [Cell; 8] {
        Direction::ALL.map(|direction| self.cell_at(point + direction.delta()).unwrap_or(Cell::OUTSIDE))
    }

    #[inline(never)]
    fn cells_across_rim(self, cell: Cell) -> [Cell; 8] {
        let mut cells = [cell; 8];
        for direction in Direction::ALL {
            cells[direction as usize] = self.layout.shifted(cell, direction.delta());
        }
        cells
    }
}
