//! The field of view on plain squares, by a sweep of shadows (after Ford 2020). It lists what a [`Viewshed`](super::Viewshed) does.
//!
//! Beams spread from the eye column by column. Each run of clear tiles lets through the part of a beam that meets
//! neither of the walls at its ends. Slopes are quotients of small whole numbers, so equal ones are equal as floats too.

use super::reader::{Axis, Reader};
use crate::geometry::Point;
use crate::{Pos, Shape};

/// Up to this range, no rounding of a slope can pass for a different one.
pub(super) const FURTHEST: i32 = 1 << 15;

/// The rays between two slopes.
#[derive(Clone, Copy)]
struct Beam {
    low: f64,
    high: f64,
}

impl Beam {
    /// The rays that pass between the ends of a run, so many half tiles from the eye.
    #[inline]
    fn through([first, last]: [i32; 2], halves: i32) -> Self {
        Self {
            low: f64::from(2 * first - 1) / f64::from(halves),
            high: f64::from(2 * last + 1) / f64::from(halves),
        }
    }

    #[inline]
    fn within(self, other: Self) -> Self {
        let (low, high) = (self.low > other.low, self.high < other.high);
        Self { low: if low { self.low } else { other.low }, high: if high { self.high } else { other.high } }
    }

    #[inline]
    fn holds(self, slope: f64) -> bool {
        (self.low <= slope) & (slope <= self.high)
    }
}

/// Rounds down a value that may have been rounded off a whole number. `slack` is tiny, and says which way that counts.
#[inline]
fn floor(value: f64, slack: f64) -> i32 {
    // Adding this leaves the nearest whole number in the lowest bits, which is quicker than a cast.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    (value + (slack - 0.5) + SHIFT).to_bits() as i32
}

const SLACK: f64 = 1e-7;

/// Tiles of one column, counted from the eye.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    x: i32,
    first: i32,
    last: i32,
}

struct Sweep<'a> {
    reader: &'a Reader<'a>,
    eye: Point,
    range: f64,
    seen: Vec<Span>,
    /// The walls in corners of the next column.
    nooks: Vec<Span>,
    beams: Vec<Beam>,
}

impl Sweep<'_> {
    /// How far a column reaches up and down within the range; -1 if it lies past that.
    #[inline]
    fn height(&self, x: i32) -> i32 {
        let left = self.range * self.range - f64::from(x) * f64::from(x);
        if left < 0.0 { -1 } else { left.sqrt() as i32 }
    }

    /// Lets the rays that have entered a run go on into the next column, which lies toward `way`.
    #[inline(always)]
    fn leave(&mut self, x: i32, way: i32, run @ [first, last]: [i32; 2], entered: Beam) -> Beam {
        let exit = Beam::through(run, 2 * x.abs() + 1);
        let is_wall = |x, y| !self.reader.is_clear(self.eye + Point { x, y });
        for (end, beyond, corner) in [(first, first - 1, exit.low), (last, last + 1, exit.high)] {
            let faces_eye = beyond.abs() > end.abs();
            if faces_eye & entered.holds(corner) & is_wall(x + way, end)
                && is_wall(x + way, beyond)
                && is_wall(x, beyond)
            {
                self.nooks.push(Span { x: x + way, first: beyond, last: beyond });
            }
        }
        let left = entered.within(exit);
        if left.low < left.high {
            self.beams.push(left);
        }
        exit
    }

    #[inline(always)]
    fn cross(&mut self, x: i32, height: i32, beam: Beam) {
        let (distance, Point { x: column, y: base }) = (f64::from(x.abs()), self.eye + Point { x, y: 0 });
        let tiles_at =
            |plane: f64| [floor(beam.low * plane + 0.5, SLACK), floor(beam.high * plane + 0.5, -SLACK)];
        let (faced, behind) = (tiles_at(distance - 0.5), tiles_at(distance + 0.5));
        let (mut y, top) = (faced[0].min(behind[0]).max(-height), faced[1].max(behind[1]).min(height));
        while y <= top {
            let first =
                (self.reader.find(true, Axis::Columns, column, base + y, base + top) - base).min(top + 1);
            self.see(x, y.max(faced[0]), (first - 1).min(faced[1]));
            if first > top {
                return;
            }
            y = (self.reader.find(false, Axis::Columns, column, base + first, base + top) - base)
                .min(top + 1);
            let (last, entered) = (y - 1, beam.within(Beam::through([first, y - 1], 2 * x.abs() - 1)));
            if entered.low < entered.high {
                let exit = self.leave(x, x.signum(), [first, last], entered);
                // The walls at the ends of the run may be seen from the side.
                let (below, above) =
                    (first <= 0 && entered.low < exit.low, last >= 0 && entered.high > exit.high);
                self.see(x, first - 1, if below { first - 1 } else { i32::MIN });
                let centres =
                    [floor(entered.low * distance, -SLACK) + 1, floor(entered.high * distance, SLACK)];
                self.see(x, centres[0].max(first), centres[1].min(last));
                self.see(x, last + 1, if above { last + 1 } else { i32::MIN });
            }
        }
    }

    #[inline(always)]
    fn see(&mut self, x: i32, first: i32, last: i32) {
        if first > last {
            return;
        }
        match self.seen.last_mut() {
            Some(span) if span.x == x && (span.first..=span.last + 1).contains(&first) => {
                span.last = span.last.max(last);
            }
            _ => self.seen.push(Span { x, first, last }),
        }
    }

    /// Sweeps all columns to one side of the eye's.
    fn half(&mut self, way: i32, own_run: [i32; 2]) {
        self.beams.clear();
        self.leave(0, way, own_run, Beam { low: f64::MIN, high: f64::MAX });
        let mut x = way;
        while !(self.beams.is_empty() && self.nooks.is_empty()) {
            let (height, count, start) = (self.height(x), self.beams.len(), self.seen.len());
            let has_nooks = !self.nooks.is_empty();
            self.seen.append(&mut self.nooks);
            for index in 0..count {
                self.cross(x, height, self.beams[index]);
            }
            self.beams.drain(..count);
            if has_nooks || count > 1 {
                self.seen[start..].sort_unstable();
            }
            x += way;
        }
    }
}

/// The tiles that are seen from an eye, itself included, in order. The range must be no more than [`FURTHEST`].
pub(super) fn list(reader: &Reader, shape: &Shape, eye: Point, range: f64) -> Vec<Pos> {
    let (seen, beams) = (Vec::with_capacity(80), Vec::with_capacity(32));
    let mut sweep = Sweep { reader, eye, range, seen, nooks: Vec::new(), beams };
    let height = sweep.height(0);
    let end = |way: i32| {
        (1..=height).take_while(|&y| reader.is_clear(eye + Point { x: 0, y: way * y })).count() as i32
    };
    let run = [-end(-1), end(1)];
    sweep.half(-1, run);
    sweep.seen.reverse();
    sweep.seen.chunk_by_mut(|a, b| a.x == b.x).for_each(<[Span]>::reverse);
    sweep.seen.push(Span { x: 0, first: run[0] - 1, last: run[1] + 1 });
    sweep.half(1, run);
    let low = Point { x: shape.corner.x, y: shape.corner.y } - eye;
    let high = low + Point { x: shape.width as i32 - 1, y: shape.height as i32 - 1 };
    let mut tiles =
        Vec::with_capacity(sweep.seen.iter().map(|span| (span.last - span.first + 1) as usize).sum());
    for column in
        sweep.seen.chunk_by(|a, b| a.x == b.x).filter(|column| (low.x..=high.x).contains(&column[0].x))
    {
        let (x, height) = (eye.x + column[0].x, sweep.height(column[0].x));
        let (mut next, top) = (low.y.max(-height), high.y.min(height));
        for span in column {
            let rows = span.first.max(next)..span.last.min(top) + 1;
            next = next.max(rows.end);
            tiles.extend(rows.map(|y| Pos { x, y: eye.y + y, level: shape.level() }));
        }
    }
    tiles
}
