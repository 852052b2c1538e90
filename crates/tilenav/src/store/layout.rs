//! Every level's tiles in one flat run of cells.

use crate::geometry::Point;
use crate::{Direction, Lattice, Level, Pos, Shape};

/// A tile's place in the flat arrays. It holds only until a level changes shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cell(pub u32);

impl Cell {
    /// Off the map, and so past the end of every array.
    pub const OUTSIDE: Self = Self(u32::MAX);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// One level's cells, row by row.
#[derive(Clone, Debug)]
pub(crate) struct LevelLayout {
    pub shape: Shape,
    /// Its place among the levels.
    pub number: usize,
    pub first: u32,
    pub count: u32,
    /// From a cell to its neighbours, for even and for odd lines of offset hexes.
    offsets: [[i32; 8]; 2],
}

/// A cell with its lattice point and its neighbours by direction.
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

impl LevelLayout {
    fn new(shape: Shape, number: usize, first: u32) -> Self {
        let offsets = [0, 1].map(|parity| {
            Direction::ALL.map(|direction| {
                let next = shape.lattice.shifted(Pos::new(parity, parity), direction.offset());
                next.x - parity + (next.y - parity) * shape.width as i32
            })
        });
        Self { shape, number, first, count: shape.area() as u32, offsets }
    }

    #[inline]
    pub fn lattice(&self) -> Lattice {
        self.shape.lattice
    }

    #[inline]
    pub fn holds(&self, cell: Cell) -> bool {
        cell.0.wrapping_sub(self.first) < self.count
    }

    /// Column and row, counted from the corner.
    #[inline]
    pub fn local(&self, cell: Cell) -> (u32, u32) {
        let index = cell.0 - self.first;
        (index % self.shape.width, index / self.shape.width)
    }

    #[inline]
    pub fn local_cell(&self, x: u32, y: u32) -> Cell {
        Cell(self.first + y * self.shape.width + x)
    }

    #[inline]
    pub fn pos(&self, cell: Cell) -> Pos {
        let ((x, y), corner) = (self.local(cell), self.shape.corner);
        Pos { x: corner.x + x as i32, y: corner.y + y as i32, ..corner }
    }

    #[inline]
    pub fn point(&self, cell: Cell) -> Point {
        let Pos { x, y, .. } = self.pos(cell);
        Point { x, y } + self.lattice().skew(Point { x, y })
    }

    #[inline]
    pub fn cell(&self, pos: Pos) -> Option<Cell> {
        let Shape { corner, width, height, .. } = self.shape;
        let (x, y) = (pos.x.wrapping_sub(corner.x) as u32, pos.y.wrapping_sub(corner.y) as u32);
        (x < width && y < height).then(|| self.local_cell(x, y))
    }

    /// The cell at a lattice point, which may lie past a joined edge.
    #[inline]
    pub fn cell_at(&self, point: Point) -> Option<Cell> {
        let pos = self.lattice().pos(point, self.shape.level());
        self.cell(pos).or_else(|| self.cell(self.shape.wrapped(pos)))
    }

    #[inline(always)]
    pub fn around(&self, cell: Cell) -> Around {
        let (x, y) = self.local(cell);
        let tile = Point { x: self.shape.corner.x + x as i32, y: self.shape.corner.y + y as i32 };
        let point = tile + self.lattice().skew(tile);
        // A sheared level's diagonal steps change the row by two.
        if x == 0 || y < 2 || x + 1 >= self.shape.width || y + 2 >= self.shape.height {
            return self.around_border(point);
        }
        let columns = matches!(self.lattice(), Lattice::HexColumnOdd | Lattice::HexColumnEven);
        let offsets = &self.offsets[(if columns { tile.x } else { tile.y } & 1) as usize];
        Around { point, cells: std::array::from_fn(|index| Cell(cell.0.wrapping_add_signed(offsets[index]))) }
    }

    #[cold]
    fn around_border(&self, point: Point) -> Around {
        let cells =
            Direction::ALL.map(|direction| self.cell_at(point + direction.delta()).unwrap_or(Cell::OUTSIDE));
        Around { point, cells }
    }

    /// The cells of the lattice box from `low` to `high` that lie on the level.
    pub fn cells_in(&self, low: Point, high: Point) -> impl Iterator<Item = Cell> {
        Point::span(low, high).filter_map(|point| self.cell_at(point))
    }
}

/// The layouts of all levels, in order of level.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub blocks: Vec<LevelLayout>,
}

impl Layout {
    pub fn new(mut shapes: Vec<Shape>) -> Self {
        shapes.sort_by_key(Shape::level);
        let mut layout = Self::default();
        for shape in shapes {
            layout.blocks.push(LevelLayout::new(shape, layout.blocks.len(), layout.len() as u32));
        }
        layout
    }

    /// The cells from one row to the next on the widest level.
    pub fn widest(&self) -> usize {
        self.blocks.iter().map(|block| block.shape.width as usize).max().unwrap_or(0)
    }

    pub fn len(&self) -> usize {
        self.blocks.last().map_or(0, |block| (block.first + block.count) as usize)
    }

    #[inline]
    pub fn level(&self, level: Level) -> Option<&LevelLayout> {
        let found = self.blocks.binary_search_by_key(&level, |block| block.shape.level());
        found.ok().map(|index| &self.blocks[index])
    }

    #[inline]
    pub fn block(&self, cell: Cell) -> &LevelLayout {
        match self.blocks.as_slice() {
            [only] => only,
            blocks => &blocks[blocks.partition_point(|block| block.first <= cell.0) - 1],
        }
    }

    #[inline]
    pub fn cell(&self, pos: Pos) -> Option<Cell> {
        self.level(pos.level)?.cell(pos)
    }

    #[inline]
    pub fn pos(&self, cell: Cell) -> Pos {
        self.block(cell).pos(cell)
    }
}
