//! Reads which tiles sight passes, many at a time, on a level of plain squares.

use crate::geometry::Point;
use crate::store::{CHUNK_SIDE, ChunkId, ChunkKey, LevelLayout, Store};
use crate::{Lattice, Level};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Rows,
    Columns,
}

pub(super) struct Reader<'a> {
    store: &'a Store,
    level: Level,
    /// The chunk round which others need no looking up, and where it lies, counted in chunks.
    home: ChunkId,
    at: Point,
}

const fn in_chunks(Point { x, y }: Point) -> Point {
    Point { x: x >> CHUNK_SIDE.ilog2(), y: y >> CHUNK_SIDE.ilog2() }
}

impl<'a> Reader<'a> {
    /// `None` unless only whole tiles can stop sight within so many steps of a point.
    #[inline]
    pub fn round(store: &'a Store, level: LevelLayout, point: Point, steps: i32) -> Option<Self> {
        let cell = level.stored_cell(point)?;
        let has_thin_walls = store.has_edges() && (steps >= CHUNK_SIDE || store.may_have_edges_near(cell));
        (level.lattice() == Lattice::Square && !level.wraps() && !has_thin_walls)
            .then(|| Self { store, level: level.shape.level(), home: cell.chunk(), at: in_chunks(point) })
    }

    /// A bit for each clear tile of a row or a column, from one on to the end of its chunk.
    #[inline(always)]
    pub fn bits(&self, axis: Axis, line: i32, from: i32) -> u32 {
        let point = if axis == Axis::Rows { Point { x: from, y: line } } else { Point { x: line, y: from } };
        let way = in_chunks(point) - self.at;
        let chunk = if way.square_steps() <= 1 {
            self.store.layout.neighbour(self.home, way)
        } else {
            self.store.layout.chunk(ChunkKey::holding(self.level, point)).unwrap_or_default()
        };
        self.store.planes(chunk).clear[axis as usize][(line & (CHUNK_SIDE - 1)) as usize] >> (from & (CHUNK_SIDE - 1))
    }

    #[inline(always)]
    pub fn is_clear(&self, Point { x, y }: Point) -> bool {
        self.bits(Axis::Columns, x, y) & 1 == 1
    }

    /// The first tile from one on that is as clear or not as is wanted. If there is none up to `last`, it is any after that.
    #[inline(always)]
    pub fn find(&self, is_clear: bool, axis: Axis, line: i32, mut from: i32, last: i32) -> i32 {
        loop {
            let (bits, left) = (self.bits(axis, line, from), CHUNK_SIDE - (from & (CHUNK_SIDE - 1)));
            let passed = if is_clear { bits } else { !bits }.trailing_zeros() as i32;
            from += passed.min(left);
            if (passed < left) | (from > last) {
                return from;
            }
        }
    }

    /// Whether all that lies between two tiles is clear. They must be fewer than 16,384 rows or columns apart.
    #[inline]
    pub fn is_line_clear(&self, a: Point, b: Point) -> bool {
        let is_flat = (b.x - a.x).abs() >= (b.y - a.y).abs();
        let turned = |Point { x, y }| if is_flat { Point { x, y } } else { Point { x: y, y: x } };
        let (a, b, axis) = (turned(a), turned(b), if is_flat { Axis::Rows } else { Axis::Columns });
        let (from, to) = if a.x <= b.x { (a, b) } else { (b, a) };
        let (long, short, across) = (to.x - from.x, (to.y - from.y).abs(), (to.y - from.y).signum());
        let is_run_clear = |line, first, last| self.find(false, axis, line, first, last) > last;
        // Where the line leaves each row, with 32 bits after the point.
        let stride = (i64::from(long) << 32) / i64::from(short.max(1));
        let passes = |nudge: i64| {
            let (mut first, mut line, mut exit) = (from.x + 1, from.y, stride / 2 + (1 << 31) + nudge);
            while line != to.y {
                let last = from.x + (exit >> 32) as i32;
                if !is_run_clear(line, first, last) {
                    return false;
                }
                (first, line, exit) = (last, line + across, exit + stride);
            }
            is_run_clear(line, first, to.x - 1)
        };
        // Only then does the line meet corners, which it may pass on either side.
        passes(1 << 15) || long.trailing_zeros() == short.trailing_zeros() && passes(-1)
    }
}
