//! Where a straight run has to end, as bits that are laid out four ways so that every scan runs forward.
//!
//! An open tile is plain if the three by three round it have one cost and no thin wall or one-way tile, and no
//! link ends on it. Jumping over plain tiles is exact. Scans stop on all others (the idea is from Carlson et al. 2023).

use crate::geometry::{Directions, Point};
use crate::rules::Exits;
use crate::store::rewind::{Table, rewind_fields};
use crate::store::{CHUNK_SIDE, Cell, ChunkId, Layout};
use crate::{Diagonals, Direction, Lattice, Mover};

const SIDE: u32 = CHUNK_SIDE as u32;

/// One row or column of a chunk. A wall has neither bit, and an open tile that is not plain has only the second.
#[derive(Clone, Copy, Debug, Default)]
struct Line {
    plain: u32,
    /// The open tiles on which a scan ends.
    ends: u32,
    /// The tiles at which a sweep across the line has nothing to do.
    quiet: u32,
    /// How a scan ends that runs off the line's end, counted from the first tile of the next chunk.
    beyond: Halt,
}

/// Where a scan ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Halt {
    pub steps: u16,
    /// Whether that is an open tile, and no wall.
    pub is_open: bool,
}

/// A scan ends in a node after about so many tiles, which bounds how far an edit has to be passed back.
const LONGEST_SCAN: u16 = 2048;

impl Line {
    /// The scan of the tiles from the one at `first` on, counted from that.
    #[inline]
    fn scan(self, first: u32) -> Halt {
        let halts = u64::from(!self.plain | self.ends) | 1 << SIDE;
        let steps = (halts >> first).trailing_zeros();
        let ends = u64::from(self.ends) | u64::from(self.beyond.is_open) << SIDE;
        let rest = std::hint::select_unpredictable(first + steps == SIDE, self.beyond.steps, 0);
        Halt { steps: steps as u16 + rest, is_open: ends >> (first + steps) & 1 == 1 }
    }

    /// The plain tiles from which a scan gets somewhere, but ends in a wall.
    fn find_quiet(self) -> u32 {
        const LAST: u32 = SIDE - 1;
        let mut leads_on = self.ends >> 1 | u32::from(self.beyond.is_open) << LAST;
        let mut passes = (self.plain & !self.ends) >> 1;
        for shift in [1, 2, 4, 8, 16] {
            leads_on |= passes & leads_on >> shift;
            passes &= passes >> shift;
        }
        let before_walls = !(self.plain | self.ends) >> 1 | u32::from(self.beyond == Halt::default()) << LAST;
        self.plain & !leads_on & !before_walls
    }

    /// What a line that leads onto this one has beyond it.
    fn seen_from_before(self) -> Halt {
        let halt = self.scan(0);
        if halt.steps > LONGEST_SCAN { Halt { steps: LONGEST_SCAN, is_open: true } } else { halt }
    }
}

/// For each set of open neighbours, the straight headings on which a best path may turn at the tile.
type Turns = [Directions; 256];

/// `beside` is the eighths to the side that a path may turn to, and `blocked` to the tile that keeps it from turning sooner.
const fn turns(beside: [[i32; 2]; 2], blocked: [[i32; 2]; 2]) -> Turns {
    let mut table = [Directions::NONE; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (open, heading, side) =
            (Directions((index / 8) as u8), Direction::from_index(index & 6), index as usize & 1);
        let axis = heading as usize / 2 % 2;
        if open.has(heading.turned(beside[axis][side])) && !open.has(heading.turned(blocked[axis][side])) {
            table[open.0 as usize] = table[open.0 as usize].with(heading);
        }
        index += 1;
    }
    table
}

static ROUND_CORNERS: Turns = turns([[2, -2]; 2], [[3, -3]; 2]);
static ACROSS_CORNERS: Turns = turns([[1, -1]; 2], [[2, -2]; 2]);
static ON_HEXES: Turns = turns([[2, -1], [1, -2]], [[3, -2], [2, -3]]);

#[derive(Clone, Debug, Default)]
pub(crate) struct JumpBits {
    /// By chunk, straight direction and line.
    lines: Table<[[Line; SIDE as usize]; 4], 1>,
    /// Chunks whose bits have been set since their neighbours were last told, and by chunk the rows and columns.
    changed: Vec<ChunkId>,
    changed_lines: Table<[u32; 2], 64>,
    /// The tiles on which a scan to the east ends.
    pub stops: usize,
}

rewind_fields!(JumpBits { lines, changed_lines; changed, stops });

/// The line that a cell lies on for a scan in a direction, and how far along it.
#[inline]
fn place(cell: Cell, heading: Direction) -> (usize, u32) {
    place_of(cell.local(), heading)
}

#[inline]
fn place_of(Point { x, y }: Point, heading: Direction) -> (usize, u32) {
    let (line, along) = if heading.delta().y == 0 { (y, x) } else { (x, y) };
    let is_backward = heading as u8 >= Direction::West as u8;
    (line as usize, along as u32 ^ if is_backward { SIDE - 1 } else { 0 })
}

impl JumpBits {
    pub fn turns_for(mover: &Mover, lattice: Lattice) -> &'static Turns {
        match mover.diagonals {
            _ if lattice.is_hex() => &ON_HEXES,
            Diagonals::Never | Diagonals::Strict => &ROUND_CORNERS,
            Diagonals::OneSide | Diagonals::Always => &ACROSS_CORNERS,
        }
    }

    pub fn resize(&mut self, chunks: usize) {
        self.lines.grow(chunks, Default::default());
        self.changed_lines.grow(chunks, [0; 2]);
    }

    pub fn clear(&mut self, chunk: ChunkId) {
        let [east, ..] = std::mem::take(self.lines.at_mut(chunk.index()));
        *self.changed_lines.at_mut(chunk.index()) = [0; 2];
        self.stops -= east.iter().map(|line| line.ends.count_ones() as usize).sum::<usize>();
    }

    #[inline]
    pub fn set(&mut self, cell: Cell, is_open: bool, exits: Exits, turns: Directions) {
        let is_plain = is_open && !exits.is_irregular() && !exits.is_linked();
        let [east, north, west, south] = self.lines.at_mut(cell.chunk().index());
        let set = |plane: &mut [Line; SIDE as usize], heading: Direction| {
            let ((line, along), is_end) = (place(cell, heading), is_open & (!is_plain | turns.has(heading)));
            let with = |bits: u32, bit: bool| bits & !(1 << along) | u32::from(bit) << along;
            let Line { plain, ends, .. } = &mut plane[line];
            let was_end = *ends >> along & 1 == 1;
            (*plain, *ends) = (with(*plain, is_plain), with(*ends, is_end));
            isize::from(is_end) - isize::from(was_end)
        };
        self.stops = self.stops.wrapping_add_signed(set(east, Direction::East));
        set(north, Direction::North);
        set(west, Direction::West);
        set(south, Direction::South);
        let (Point { x, y }, [rows, columns]) =
            (cell.local(), self.changed_lines.at_mut(cell.chunk().index()));
        if *rows == 0 {
            self.changed.push(cell.chunk());
        }
        (*rows, *columns) = (*rows | 1 << y, *columns | 1 << x);
    }

    /// Passes what has been set back to the lines that lead onto it.
    pub fn conclude(&mut self, layout: &Layout) {
        let mut changed = std::mem::take(&mut self.changed);
        for heading in Directions::STRAIGHT {
            // With the furthest chunks first, each line is written about once.
            let Point { x, y } = heading.delta();
            changed.sort_unstable_by_key(|&chunk| {
                -(layout.key(chunk).origin.x * x + layout.key(chunk).origin.y * y)
            });
            for &chunk in &changed {
                let mut lines = self.changed_lines[chunk.index()][usize::from(y != 0)];
                while lines != 0 {
                    self.pass_back(layout, chunk, heading, lines.trailing_zeros() as usize);
                    lines &= lines - 1;
                }
            }
        }
        for chunk in changed.drain(..) {
            *self.changed_lines.at_mut(chunk.index()) = [0; 2];
        }
        self.changed = changed;
    }

    fn pass_back(&mut self, layout: &Layout, changed: ChunkId, heading: Direction, line: usize) {
        let (mut chunk, mut ahead) =
            (changed, self.line(layout.neighbour(changed, heading.delta()), heading, line));
        while chunk != ChunkId::VOID {
            let own = &mut self.lines.at_mut(chunk.index())[heading as usize / 2][line];
            let halt = ahead.seen_from_before();
            if std::mem::replace(&mut own.beyond, halt) == halt && chunk != changed {
                return;
            }
            own.quiet = own.find_quiet();
            (chunk, ahead) = (layout.neighbour(chunk, heading.opposite().delta()), *own);
        }
    }

    #[inline]
    fn line(&self, chunk: ChunkId, heading: Direction, line: usize) -> Line {
        self.lines[chunk.index()][heading as usize / 2][line]
    }

    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        let (line, along) = place(cell, Direction::East);
        let Line { plain, ends, .. } = self.line(cell.chunk(), Direction::East, line);
        (plain | ends) >> along & 1 == 1
    }

    #[inline]
    pub fn is_plain(&self, cell: Cell) -> bool {
        let (line, along) = place(cell, Direction::East);
        self.line(cell.chunk(), Direction::East, line).plain >> along & 1 == 1
    }

    /// The tiles from a cell on in a straight direction.
    #[inline(always)]
    pub fn lane(&self, from: Cell, heading: Direction) -> Lane {
        let (line, along) = place(from, heading);
        Lane { line: self.line(from.chunk(), heading, line), along }
    }

    /// Steps on until a tile is not quiet to both sides, or `most` steps are taken, and returns that tile and the steps.
    ///
    /// For a sweep that scans to one side only, the other is its own heading, and it stops where a scan that way would.
    #[inline(always)]
    pub fn skip_quiet(
        &self,
        layout: &Layout,
        from: Cell,
        heading: Direction,
        sides: [Direction; 2],
        most: i32,
    ) -> (Cell, i32) {
        let (mut chunk, mut at, mut steps) = (from.chunk(), from.local(), 0);
        let mut planes = &self.lines[chunk.index()];
        loop {
            (at, steps) = (at + heading.delta(), steps + 1);
            if (at.x | at.y) as u32 >= SIDE {
                let cell = layout.shifted(chunk.cell(at - heading.delta()), heading.delta());
                (chunk, at, planes) = (cell.chunk(), cell.local(), &self.lines[cell.chunk().index()]);
            }
            let quiet = |side: Direction| {
                let (line, along) = place_of(at, side);
                let line = &planes[side as usize / 2][line];
                (if side == heading { !line.ends } else { line.quiet }) >> along
            };
            if quiet(sides[0]) & quiet(sides[1]) & 1 == 0 || steps >= most {
                return (chunk.cell(at), steps);
            }
        }
    }

    /// Takes up to `most` diagonal steps within a chunk, as long as the tiles on and beside the way are plain.
    #[inline]
    pub fn plain_diagonal_steps(&self, from: Cell, way: Point, most: i32) -> i32 {
        let (rows, Point { x, y }) = (&self.lines[from.chunk().index()][0], from.local());
        let room = |at: i32, way: i32| if way > 0 { CHUNK_SIDE - 1 - at } else { at };
        let most = most.min(room(x, way.x)).min(room(y, way.y));
        let (mut pair, mut row) = (0b11_u32.rotate_left((x + way.x.min(0)) as u32), y);
        let mut plain = rows[row as usize % rows.len()].plain;
        for steps in 0..most {
            row += way.y;
            let before = std::mem::replace(&mut plain, rows[row as usize % rows.len()].plain);
            if !(before & plain) & pair != 0 {
                return steps;
            }
            pair = pair.rotate_left(way.x as u32);
        }
        most
    }

    pub fn bytes(&self) -> usize {
        self.lines.bytes()
    }
}

/// A tile, and the line ahead of it.
#[derive(Clone, Copy)]
pub(crate) struct Lane {
    line: Line,
    along: u32,
}

impl Lane {
    /// Whether the tile so many steps on is open. It must lie in the same chunk.
    #[inline]
    pub fn is_open(self, steps: u32) -> bool {
        (self.line.plain | self.line.ends) >> self.along >> steps & 1 == 1
    }

    #[inline]
    pub fn is_plain(self) -> bool {
        self.line.plain >> self.along & 1 == 1
    }

    /// Runs to the next tile where a best path may turn, that is not plain, or that is a wall.
    #[inline]
    pub fn scan(self) -> Halt {
        let halt = self.line.scan(self.along + 1);
        Halt { steps: halt.steps + 1, ..halt }
    }

    /// The tiles that are left in the chunk. Like the next two, it counts the first one.
    #[inline]
    pub fn tiles_left(self) -> u32 {
        SIDE - self.along
    }

    /// How many of those in a row are plain.
    #[inline]
    pub fn plain_tiles(self) -> u32 {
        (self.line.plain >> self.along).trailing_ones()
    }

    /// How many of those in a row are open.
    #[inline]
    pub fn open_tiles(self) -> u32 {
        ((self.line.plain | self.line.ends) >> self.along).trailing_ones()
    }
}

impl Halt {
    /// Whether the scan got anywhere at all.
    #[inline]
    pub fn has_left(self) -> bool {
        (self.steps > 1) | self.is_open
    }
}
