//! A level's open tiles as bits, laid out four ways so that every scan runs forward.

use crate::geometry::Point;
use crate::store::LevelLayout;
use crate::{Direction, Wrap};

/// Tiles that one read covers: 64 bits, less up to 7 for alignment and one either end for look-around.
const STRIDE: usize = 55;

/// The bits of a level with a border of walls, in lines along one direction.
#[derive(Clone, Debug)]
pub(crate) struct BitPlane {
    bytes: Vec<u8>,
    /// Bytes from one line to the next.
    line: usize,
    origin: isize,
    per_x: isize,
    per_y: isize,
}

impl BitPlane {
    fn new(low: Point, high: Point, along: Direction) -> Self {
        let Point { x: dx, y: dy } = along.delta();
        let (length, lines) =
            if dx == 0 { (high.y - low.y, high.x - low.x) } else { (high.x - low.x, high.y - low.y) };
        let line = (length as usize + 3).div_ceil(8);
        let across = 8 * line as isize;
        let (per_x, per_y) = if dx == 0 { (across, dy as isize) } else { (dx as isize, across) };
        let first = Point { x: if dx < 0 { high.x } else { low.x }, y: if dy < 0 { high.y } else { low.y } };
        // Wrapping, because offsets far from the origin overflow 32-bit targets and cancel again.
        let mut plane =
            Self { bytes: vec![0; line * (lines as usize + 3) + 16], line, origin: 0, per_x, per_y };
        plane.origin = (across + 1).wrapping_sub(plane.bit(first) as isize);
        plane
    }

    #[inline]
    pub fn bit(&self, point: Point) -> usize {
        self.origin.wrapping_add(self.shift(point)) as usize
    }

    /// The change in bit number that a vector makes.
    #[inline]
    pub fn shift(&self, delta: Point) -> isize {
        self.per_x.wrapping_mul(delta.x as isize).wrapping_add(self.per_y.wrapping_mul(delta.y as isize))
    }

    #[inline]
    pub fn is_open(&self, bit: usize) -> bool {
        self.bytes[bit / 8] >> (bit % 8) & 1 == 1
    }

    #[inline]
    fn word(&self, byte: usize) -> u64 {
        self.bytes[byte..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    /// Steps from an open tile to the next one where a best path may turn, to a tile of the `stop_plane` or to `goal`; `None` at a
    /// dead end. A turn comes one tile `sooner` where it leads diagonally onto the lower or the higher line.
    #[inline(always)]
    #[expect(
        clippy::inline_always,
        reason = "the hottest call of a search, which is otherwise left out of line"
    )]
    fn scan(&self, from: usize, goal: usize, sooner: [bool; 2], stop_plane: Option<&Self>) -> Option<i32> {
        let mut at = from;
        loop {
            let (byte, skip) = (at / 8, at % 8);
            let (ahead, left, right) =
                (self.word(byte), self.word(byte - self.line), self.word(byte + self.line));
            let openings =
                |side: u64, sooner: bool| if sooner { !side & side >> 1 } else { side & !(side << 1) };
            let marked = stop_plane.map_or(0, |plane| plane.word(byte));
            let halts = (!ahead | marked | openings(left, sooner[0]) | openings(right, sooner[1])) >> skip
                & ((1 << STRIDE) - 1) << 1;
            if halts != 0 {
                let stop = halts.trailing_zeros() as usize;
                let (steps, to_goal) = (at + stop - from, goal.wrapping_sub(from));
                if to_goal.wrapping_sub(1) < steps {
                    return Some(to_goal as i32);
                }
                return (ahead >> (skip + stop) & 1 == 1).then_some(steps as i32);
            }
            at += STRIDE;
        }
    }

    /// Whether `count` tiles in line, starting at `from`, are all open.
    #[inline]
    pub fn is_clear(&self, mut from: usize, mut count: usize) -> bool {
        loop {
            let open = (self.word(from / 8) >> (from % 8)).trailing_ones() as usize;
            if open >= count || open < STRIDE {
                return open >= count;
            }
            (from, count) = (from + STRIDE, count - STRIDE);
        }
    }
}

/// A line to scan along, which moves sideways with each step of a sweep.
pub(crate) struct Lane<'a> {
    plane: &'a BitPlane,
    stops: Option<&'a BitPlane>,
    bit: usize,
    shift: isize,
    goal: usize,
}

impl<'a> Lane<'a> {
    #[inline]
    pub fn new(jump_bits: &'a JumpBits, along: Direction, from: Point, sweep: Point, goal: Point) -> Self {
        let plane = jump_bits.along(along);
        Self { plane, stops: None, bit: plane.bit(from), shift: plane.shift(sweep), goal: plane.bit(goal) }
    }

    /// Makes scans end on these tiles too.
    #[inline]
    pub fn stopping_at(self, stops: Option<&'a JumpBits>, along: Direction) -> Self {
        Self { stops: stops.map(|stops| stops.along(along)), ..self }
    }

    #[inline]
    pub fn is_stop(&self) -> bool {
        self.stops.is_some_and(|stops| stops.is_open(self.bit))
    }

    #[inline]
    pub fn advance(&mut self) {
        self.bit = self.bit.wrapping_add_signed(self.shift);
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.plane.is_open(self.bit)
    }

    #[inline]
    pub fn is_next_open(&self) -> bool {
        self.plane.is_open(self.bit + 1)
    }

    /// With `CUTS`, a turn may cut the corner.
    #[inline]
    pub fn scan<const CUTS: bool>(&self) -> Option<i32> {
        self.plane.scan(self.bit, self.goal, [CUTS; 2], self.stops)
    }

    /// `along` is the lane's own direction.
    #[inline]
    pub fn scan_hexes(&self, along: Direction) -> Option<i32> {
        let slants_lower = matches!(along, Direction::East | Direction::North);
        self.plane.scan(self.bit, self.goal, [slants_lower, !slants_lower], None)
    }
}

/// A plane for each straight direction.
#[derive(Clone, Debug)]
pub(crate) struct JumpBits([BitPlane; 4]);

impl JumpBits {
    /// All walls; `None` for levels that cannot be scanned.
    pub fn new(block: &LevelLayout) -> Option<Self> {
        let shape = block.shape;
        let (right, top) = (shape.width - 1, shape.height - 1);
        let corners =
            [(0, 0), (right, 0), (0, top), (right, top)].map(|(x, y)| block.point(block.local_cell(x, y)));
        let (low, high) = (corners.into_iter().reduce(Point::min)?, corners.into_iter().reduce(Point::max)?);
        // A long slanted strip would be mostly border.
        let is_compact = i64::from(high.x - low.x) * i64::from(high.y - low.y) <= 5 * i64::from(block.count);
        (shape.wrap == Wrap::None && is_compact)
            .then(|| Self([0, 2, 4, 6].map(|index| BitPlane::new(low, high, Direction::from_index(index)))))
    }

    #[inline]
    pub fn along(&self, direction: Direction) -> &BitPlane {
        &self.0[direction as usize / 2]
    }

    /// Whether every tile that the line between two centres touches is open, checked a row at a time.
    pub fn is_line_clear(&self, from: Point, to: Point) -> bool {
        let Point { x, y } = to - from;
        let (horizontal, vertical) = (Point { x: x.signum(), y: 0 }, Point { x: 0, y: y.signum() });
        let (along, across) =
            if x.abs() >= y.abs() { (horizontal, vertical) } else { (vertical, horizontal) };
        let (long, short) = (x.abs().max(y.abs()) as usize, x.abs().min(y.abs()) as usize);
        let plane = self.along(Direction::toward(along).unwrap_or(Direction::East));
        let (mut row, next_row, mut first) = (plane.bit(from), plane.shift(across), 0);
        if short > 0 {
            // Where the line leaves each row, as a whole number of tiles and a remainder.
            let (mut last, mut rest) = ((long + short) / (2 * short), (long + short) % (2 * short));
            let (stride, carry) = (long / short, 2 * (long % short));
            for _ in 0..short {
                if !plane.is_clear(row + first, last - first + 1) {
                    return false;
                }
                (row, first) = (row.wrapping_add_signed(next_row), last - usize::from(rest == 0));
                let spills = usize::from(rest + carry >= 2 * short);
                (last, rest) = (last + stride + spills, rest + carry - spills * 2 * short);
            }
        }
        plane.is_clear(row + first, long - first + 1)
    }

    /// Whether no bit is set on a straight or diagonal run, both ends included.
    pub fn is_blank(&self, from: Point, direction: Direction, steps: usize) -> bool {
        let plane = self.along(direction);
        let first = plane.bit(from);
        if direction.is_diagonal() {
            let shift = plane.shift(direction.delta());
            return (0..=steps as isize).all(|step| !plane.is_open(first.wrapping_add_signed(step * shift)));
        }
        (0..=steps).step_by(STRIDE).all(|done| {
            let bit = first + done;
            (plane.word(bit / 8) >> (bit % 8)).trailing_zeros() as usize >= (steps + 1 - done).min(STRIDE)
        })
    }

    #[inline]
    pub fn has(&self, point: Point) -> bool {
        self.0[0].is_open(self.0[0].bit(point))
    }

    pub fn set(&mut self, point: Point, value: bool) {
        if self.has(point) != value {
            self.flip(point);
        }
    }

    pub fn flip(&mut self, point: Point) {
        for plane in &mut self.0 {
            let bit = plane.bit(point);
            plane.bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|plane| plane.bytes.len()).sum()
    }
}
