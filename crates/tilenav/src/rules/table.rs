//! What each cell costs one mover and which steps leave it, worked out ahead.

use super::leap_table::LeapTable;
use crate::cost::{self, Cost};
use crate::geometry::{Directions, Mask};
use crate::prefetch::prefetch;
use crate::store::rewind::{Table, rewind_fields};
use crate::store::{CHUNK_AREA, Cell, Sparse, Square, Window};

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

    /// The same steps over ground whose costs may differ.
    pub(super) const fn mixed(self) -> Self {
        Self { flags: self.flags & !(Self::EVEN | Self::SMOOTH) | Self::MIXED, ..self }
    }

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

    /// Whether a link starts or ends here, or a platformer's leap or a step between levels may.
    pub const fn is_linked(self) -> bool {
        self.flags & Self::LINKED != 0
    }
}

/// The price of a cell whose cost did not fit into the palette.
const UNLISTED: u8 = u8::MAX;

#[derive(Clone, Debug)]
pub(crate) struct StepTable {
    /// By cell: the cost's place in the palette.
    prices: Table<u8, CHUNK_AREA>,
    exits: Table<Exits, CHUNK_AREA>,
    /// How many cells are near edges, and how many are linked.
    near_edges: usize,
    pub linked: usize,
    /// The first different costs that were met, beginning with the 0 of a wall.
    palette: [f32; 256],
    /// What a straight and a diagonal step cost at each of those.
    step_costs: [[Cost; 2]; 256],
    lengths: [f32; 2],
    listed: usize,
    unlisted: Sparse<f32>,
    pub leaps: LeapTable,
}

rewind_fields!(StepTable { prices, exits, unlisted, leaps; near_edges, linked, palette, step_costs, lengths, listed });

impl StepTable {
    pub fn new(diagonal: Cost) -> Self {
        Self {
            prices: Table::default(),
            exits: Table::default(),
            near_edges: 0,
            linked: 0,
            palette: [0.0; _],
            step_costs: [[0; 2]; _],
            lengths: [cost::STRAIGHT as f32, diagonal as f32],
            listed: 1,
            unlisted: Sparse::default(),
            leaps: LeapTable::default(),
        }
    }

    /// What a step onto a cell costs. `kind` is 0 for a straight one and 1 for a diagonal.
    #[inline]
    pub fn step_cost(&self, cell: Cell, kind: usize) -> Cost {
        match self.prices[cell.index()] {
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
        self.prices.grow(cells, 0);
        self.exits.grow(cells, Exits::default());
    }

    /// 0 where the mover cannot stand.
    #[inline]
    pub fn cost(&self, cell: Cell) -> f32 {
        match self.prices[cell.index()] {
            UNLISTED => self.unlisted.get(cell),
            price => self.palette[usize::from(price)],
        }
    }

    #[inline]
    pub fn exits(&self, cell: Cell) -> Exits {
        self.exits[cell.index()]
    }

    #[inline(always)]
    pub fn costs_in(&self, window: &Window) -> Square<f32> {
        let (prices, mut costs) = (window.read(&self.prices), [[0.0; 8]; 8]);
        for (cost, &price) in costs.as_flattened_mut().iter_mut().zip(prices.as_flattened()) {
            *cost = self.palette[usize::from(price)];
        }
        if self.listed == UNLISTED.into() {
            for tile in Mask::ALL.keep(|tile| prices.as_flattened()[tile] == UNLISTED) {
                costs.as_flattened_mut()[tile] = self.unlisted.get(window.cell(tile));
            }
        }
        costs
    }

    pub fn has_edges(&self) -> bool {
        self.near_edges > 0
    }

    /// The tiles of a window that are near edges, and those that are linked.
    #[inline(always)]
    pub fn oddities_in(&self, window: &Window) -> [Mask; 2] {
        if self.near_edges + self.linked == 0 {
            return [Mask::NONE; 2];
        }
        let exits = window.read(&self.exits);
        let flags = exits.as_flattened().iter().fold(0, |all, exits| all | exits.flags);
        [Exits::NEAR_EDGES, Exits::LINKED].map(|flag| match flags & flag {
            0 => Mask::NONE,
            _ => Mask::ALL.keep(|tile| exits.as_flattened()[tile].flags & flag != 0),
        })
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch(&self.prices, index);
        prefetch(&self.exits, index);
    }

    #[inline]
    pub fn set_cost(&mut self, cell: Cell, cost: f32) {
        let price =
            self.palette[..self.listed].iter().position(|&listed| listed == cost).unwrap_or(self.listed);
        if price == self.listed && price < UNLISTED.into() {
            self.palette[price] = cost;
            self.step_costs[price] = self.lengths.map(|length| cost::step(length, cost));
            self.listed += 1;
        }
        let old_price = std::mem::replace(self.prices.at_mut(cell.index()), price as u8);
        if price as u8 == UNLISTED || old_price == UNLISTED {
            self.unlisted.set(cell, if price as u8 == UNLISTED { cost } else { 0.0 });
        }
    }

    /// Returns the exits that the cell had.
    #[inline]
    pub fn set_exits(&mut self, cell: Cell, exits: Exits) -> Exits {
        let old = std::mem::replace(self.exits.at_mut(cell.index()), exits);
        self.near_edges =
            self.near_edges + usize::from(exits.is_near_edges()) - usize::from(old.is_near_edges());
        self.linked = self.linked + usize::from(exits.is_linked()) - usize::from(old.is_linked());
        old
    }

    pub fn bytes(&self) -> usize {
        self.prices.bytes() + self.exits.bytes() + self.unlisted.bytes() + self.leaps.bytes()
    }
}
