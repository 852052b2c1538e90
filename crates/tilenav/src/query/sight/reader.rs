//! Reads which tiles sight passes, many at a time, on a level of plain squares.

use std::hint::select_unpredictable;

use crate::geometry::Point;
use crate::store::{CHUNK_SIDE, ChunkId, ChunkKey, LevelLayout, Plane, Store};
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
        (level.lattice() == Lattice::Square
            && !level.wraps()
            && !has_thin_walls
            && store.eye_among_heights().is_none())
        .then(|| Self { store, level: level.shape.level(), home: cell.chunk(), at: in_chunks(point) })
    }

    /// The bits of the chunk that holds a tile of a row or a column.
    #[inline(always)]
    fn plane(&self, axis: Axis, line: i32, along: i32) -> &'a Plane {
        let point =
            if axis == Axis::Rows { Point { x: along, y: line } } else { Point { x: line, y: along } };
        let way = in_chunks(point) - self.at;
        let chunk = if ((way.x + 1) as u32).max((way.y + 1) as u32) <= 2 {
            self.store.layout.neighbour(self.home, way)
        } else {
            self.far_chunk(point)
        };
        &self.store.planes(chunk).clear[axis as usize]
    }

    #[inline(never)]
    fn far_chunk(&self, point: Point) -> ChunkId {
        self.store.layout.chunk(ChunkKey::holding(self.level, point)).unwrap_or_default()
    }

    /// A bit for each clear tile of a row or a column, from one on to the end of its chunk.
    #[inline(always)]
    fn bits(&self, axis: Axis, line: i32, from: i32) -> u32 {
        self.plane(axis, line, from)[(line & (CHUNK_SIDE - 1)) as usize] >> (from & (CHUNK_SIDE - 1))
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
    #[inline(always)]
    pub fn is_line_clear(&self, a: Point, b: Point) -> bool {
        let is_flat = (b.x - a.x).abs() >= (b.y - a.y).abs();
        let turned = |Point { x, y }| select_unpredictable(is_flat, Point { x, y }, Point { x: y, y: x });
        let (a, b, axis) = (turned(a), turned(b), select_unpredictable(is_flat, Axis::Rows, Axis::Columns));
        let (from, to) = select_unpredictable(a.x <= b.x, (a, b), (b, a));
        // Only then does the line meet corners, which it may pass on either side.
        let has_corners = (to.x - from.x).trailing_zeros() == (to.y - from.y).trailing_zeros();
        self.passes(axis, from, to, 1 << 15) || has_corners && self.passes(axis, from, to, -1)
    }

    /// Tests a line a row at a time. It runs toward +x, and further that way than along y.
    #[inline(always)]
    fn passes(&self, axis: Axis, from: Point, to: Point, nudge: i64) -> bool {
        const LAST: i32 = CHUNK_SIDE - 1;
        let (rows, across) = ((to.y - from.y).abs(), (to.y - from.y).signum());
        // Where the line leaves each row, with 32 bits after the point.
        let stride = (f64::from(to.x - from.x) * (1_u64 << 32) as f64 / f64::from(rows.max(1))) as i64;
        let (mut first, mut line, mut exit) =
            (from.x + 1, from.y, (i64::from(from.x) << 32) + stride / 2 + (1 << 31) + nudge);
        let mut left = rows;
        loop {
            let (origin, band) = (first & !LAST, line & !LAST);
            let planes =
                [self.plane(axis, line, origin), self.plane(axis, line, (origin + CHUNK_SIDE).min(to.x))];
            // The rows whose runs begin in this chunk.
            while (first - origin <= LAST) & (line & !LAST == band) & (first >= origin) {
                let last = select_unpredictable(left == 0, to.x - 1, (exit >> 32) as i32);
                let clear = u64::from(planes[0][(line & LAST) as usize])
                    | u64::from(planes[1][(line & LAST) as usize]) << CHUNK_SIDE;
                let end = first + (clear >> (first - origin)).trailing_ones() as i32;
                if end <= last
                    && (end < origin + 2 * CHUNK_SIDE || self.find(false, axis, line, end, last) <= last)
                {
                    return false;
                } else if left == 0 {
                    return true;
                }
                (first, line, exit, left) = (last, line + across, exit + stride, left - 1);
            }
        }
    }
}
