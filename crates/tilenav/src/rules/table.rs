//! What each cell costs one mover and which steps leave it, worked out ahead.

use super::leap_table::LeapTable;
use crate::cost::{self, Cost};
use crate::geometry::Directions;
use crate::prefetch::prefetch;
use crate::store::rewind::{Table, rewind_fields};
use crate::store::{CHUNK_AREA, Cell, Sparse};

/// The steps that leave a cell, and what its surroundings are like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Exits {
    pub steps: Directions,
    pub(super) flags: u8,
}

impl Exits {
    pub(super) const EVEN: u8 = 1;
    pub(super) const LINKED: u8 = 2;
    pub(super) const SMOOTH: u8 = 4;
    pub(super) const NEAR_EDGES: u8 = 8;
    pub(super) const MIXED: u8 = 16;

    /// Whether all neighbours can be stepped onto and cost what the cell does.
    pub const fn is_even(self) -> bool {
        self.flags & Self::EVEN != 0
    }

    /// Whether the cell is even, or would be but for walls whose corners cannot be cut.
    pub const fn is_smooth(self) -> bool {
        self.flags & Self::SMOOTH != 0
    }

    /// Whether a thin wall, a one-way tile, a cliff or a wall with a price may bar a step among the three by three cells round it.
    pub const fn is_near_edges(self) -> bool {
        self.flags & Self::NEAR_EDGES != 0
    }

    /// Whether that is so, or an open neighbour costs other than the cell does.
    pub const fn is_irregular(self) -> bool {
        self.flags & (Self::NEAR_EDGES | Self::MIXED) != 0
    }

    /// Whether a link starts or ends here, or a platformer's leap may.
    pub const fn is_linked(self) -> bool {
        self.flags & Self::LINKED != 0
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    /// The cost's place in the palette.
    price: u8,
    exits: Exits,
}

/// The price of a cell whose cost did not fit into the palette.
const UNLISTED: u8 = u8::MAX;

#[derive(Clone, Debug)]
pub(crate) struct StepTable {
    /// By cell.
    entries: Table<Entry, CHUNK_AREA>,
    /// The first different costs that were met, beginning with the 0 of a wall.
    palette: [f32; 256],
    /// What a straight and a diagonal step cost at each of those.
    step_costs: [[Cost; 2]; 256],
    lengths: [f32; 2],
    prices: usize,
    unlisted: Sparse<f32>,
    pub leaps: LeapTable,
}

rewind_fields!(StepTable { entries, unlisted, leaps; palette, step_costs, lengths, prices });

impl StepTable {
    pub fn new(diagonal: Cost) -> Self {
        Self {
            entries: Table::default(),
            palette: [0.0; _],
            step_costs: [[0; 2]; _],
            lengths: [cost::STRAIGHT as f32, diagonal as f32],
            prices: 1,
            unlisted: Sparse::default(),
            leaps: LeapTable::default(),
        }
    }

    /// What a step onto a cell costs. `kind` is 0 for a straight one and 1 for a diagonal.
    #[inline]
    pub fn step_cost(&self, cell: Cell, kind: usize) -> Cost {
        match self.entries[cell.index()].price {
            UNLISTED => self.unlisted_step_cost(cell, kind),
            price => self.step_costs[usize::from(price)][kind & 1],
        }
    }

    #[inline(never)]
    fn unlisted_step_cost(&self, cell: Cell, kind: usize) -> Cost {
        cost::step(self.lengths[kind & 1], self.unlisted.get(cell))
    }

    /// New cells are walls.
    pub fn resize(&mut self, cells: usize) {
        self.entries.grow(cells, Entry::default());
    }

    /// 0 where the mover cannot stand.
    #[inline]
    pub fn cost(&self, cell: Cell) -> f32 {
        match self.entries[cell.index()].price {
            UNLISTED => self.unlisted.get(cell),
            price => self.palette[usize::from(price)],
        }
    }

    #[inline]
    pub fn exits(&self, cell: Cell) -> Exits {
        self.entries[cell.index()].exits
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch(&self.entries, index);
    }

    #[inline]
    pub fn set_cost(&mut self, cell: Cell, cost: f32) {
        let price =
            self.palette[..self.prices].iter().position(|&listed| listed == cost).unwrap_or(self.prices);
        if price == self.prices && price < UNLISTED.into() {
            self.palette[price] = cost;
            self.step_costs[price] = self.lengths.map(|length| cost::step(length, cost));
            self.prices += 1;
        }
        let old_price = std::mem::replace(&mut self.entries.at_mut(cell.index()).price, price as u8);
        if price as u8 == UNLISTED || old_price == UNLISTED {
            self.unlisted.set(cell, if price as u8 == UNLISTED { cost } else { 0.0 });
        }
    }

    /// Returns the exits that the cell had.
    #[inline]
    pub fn set_exits(&mut self, cell: Cell, exits: Exits) -> Exits {
        std::mem::replace(&mut self.entries.at_mut(cell.index()).exits, exits)
    }

    pub fn bytes(&self) -> usize {
        self.entries.bytes() + self.unlisted.bytes() + self.leaps.bytes()
    }
}
