//! Where a straight run has to end, as bits that are laid out four ways so that every scan runs forward.
//!
//! An open tile is plain if the three by three round it have one cost and no thin wall or one-way tile, and no
//! link ends on it. Jumping over plain tiles is exact. Scans stop on all others (the idea is from Carlson et al. 2023).

use crate::geometry::{Directions, Point};
use crate::rules::Exits;
use crate::store::{CHUNK_SIDE, Cell, ChunkId, Layout};
use crate::{Diagonals, Direction, Lattice, Mover};

const SIDE: u32 = CHUNK_SIDE as u32;

/// One row or column of a chunk. A wall has neither bit, and an open tile that is not plain has only the second.
#[derive(Clone, Copy, Debug, Default)]
struct Line {
    plain: u32,
    /// The open tiles on which a scan ends.
    ends: u32,
}

/// For each set of open neighbours, the straight headings on which a best path may turn at the tile.
type Turns = [Directions; 256];

/// `beside` is the eighths to the side that a path may turn to, and `blocked` to the tile that keeps it from turning sooner.
const fn turns(beside: [[i32; 2]; 2], blocked: [[i32; 2]; 2]) -> Turns {
    let mut table = [Directions::NONE; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (open, heading, side) = (Directions((index / 8) as u8), Direction::from_index(index & 6), index as usize & 1);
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
    lines: Vec<[[Line; SIDE as usize]; 4]>,
}

/// The line that a cell lies on for a scan in a direction, and how far along it.
#[inline]
fn place(cell: Cell, heading: Direction) -> (usize, u32) {
    let Point { x, y } = cell.local();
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
        self.lines.resize(chunks, Default::default());
    }

    pub fn clear(&mut self, chunk: ChunkId) {
        self.lines[chunk.index()] = Default::default();
    }

    #[inline]
    pub fn set(&mut self, cell: Cell, is_open: bool, exits: Exits, turns: Directions) {
        let is_plain = is_open && !exits.is_irregular() && !exits.is_linked();
        for (plane, number) in self.lines[cell.chunk().index()].iter_mut().zip(0..) {
            let heading = Direction::from_index(2 * number);
            let ((line, along), is_end) = (place(cell, heading), is_open && (!is_plain || turns.has(heading)));
            let with = |bits: u32, bit: bool| bits & !(1 << along) | u32::from(bit) << along;
            plane[line] = Line { plain: with(plane[line].plain, is_plain), ends: with(plane[line].ends, is_end) };
        }
    }

    #[inline]
    fn line(&self, chunk: ChunkId, heading: Direction, line: usize) -> Line {
        self.lines[chunk.index()][heading as usize / 2][line]
    }

    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        let (line, along) = place(cell, Direction::East);
        let Line { plain, ends } = self.line(cell.chunk(), Direction::East, line);
        (plain | ends) >> along & 1 == 1
    }

    #[inline]
    pub fn is_plain(&self, cell: Cell) -> bool {
        let (line, along) = place(cell, Direction::East);
        self.line(cell.chunk(), Direction::East, line).plain >> along & 1 == 1
    }

    /// The tiles from a cell on in a straight direction.
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "the hottest call of a search, whose heading is then a constant")]
    pub fn lane<'a>(&'a self, layout: &'a Layout, from: Cell, heading: Direction) -> Lane<'a> {
        let (line, along) = place(from, heading);
        let next = layout.neighbour(from.chunk(), heading.delta());
        let (near, far) = (self.line(from.chunk(), heading, line), self.line(next, heading, line));
        let [plain, ends] = [(near.plain, far.plain), (near.ends, far.ends)]
            .map(|(near, far)| u64::from(near) | u64::from(far) << SIDE);
        Lane { bits: self, layout, from, heading, along, next, plain, ends }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.lines)
    }
}

/// A line to scan along, with the bits of its first two chunks.
#[derive(Clone, Copy)]
pub(crate) struct Lane<'a> {
    bits: &'a JumpBits,
    layout: &'a Layout,
    from: Cell,
    heading: Direction,
    along: u32,
    next: ChunkId,
    plain: u64,
    ends: u64,
}

/// The first tile of a lane that a scan cannot pass.
#[derive(Clone, Copy)]
pub(crate) struct Halt {
    pub steps: i32,
    /// `None` for a wall.
    pub cell: Option<Cell>,
}

impl Lane<'_> {
    /// Whether the tile so many steps on is open. It must be less than a chunk's side away.
    #[inline]
    pub fn is_open(&self, steps: u32) -> bool {
        (self.plain | self.ends) >> self.along >> steps & 1 == 1
    }

    #[inline]
    pub fn is_plain(&self, steps: u32) -> bool {
        self.plain >> self.along >> steps & 1 == 1
    }

    /// Runs to the next tile where a best path may turn, that is not plain, or that is a wall.
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "as for `lane`")]
    pub fn scan(&self) -> Halt {
        let halt = |steps: u32, chunk: ChunkId, is_open: bool| Halt {
            steps: steps as i32,
            cell: is_open.then(|| chunk.cell(self.from.local() + self.heading.delta() * steps as i32)),
        };
        let halts = (!self.plain | self.ends) >> self.along & !1;
        if halts != 0 {
            let steps = halts.trailing_zeros();
            let chunk = if self.along + steps < SIDE { self.from.chunk() } else { self.next };
            return halt(steps, chunk, self.ends >> self.along >> steps & 1 == 1);
        }
        let (mut chunk, mut passed, line) = (self.next, 2 * SIDE - self.along, place(self.from, self.heading).0);
        loop {
            chunk = self.layout.neighbour(chunk, self.heading.delta());
            let Line { plain, ends } = self.bits.line(chunk, self.heading, line);
            let steps = (!plain | ends).trailing_zeros();
            if steps < SIDE {
                return halt(passed + steps, chunk, ends >> steps & 1 == 1);
            }
            passed += SIDE;
        }
    }

    /// How many tiles in a row are plain, the first one included. It counts a chunk's side at most.
    #[inline]
    pub fn plain_tiles(&self) -> u32 {
        ((self.plain >> self.along) as u32).trailing_ones()
    }

    /// The same for open tiles.
    #[inline]
    pub fn open_tiles(&self) -> u32 {
        (((self.plain | self.ends) >> self.along) as u32).trailing_ones()
    }
}
