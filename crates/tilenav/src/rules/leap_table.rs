//! A platformer's leaps, worked out ahead and listed at both their ends.

use super::{End, Leap, LeapKind};
use crate::prefetch::prefetch;
use crate::store::rewind::{Table, rewind_fields};
use crate::store::{Cell, Sparse};

#[derive(Clone, Debug, Default)]
struct Lists {
    /// Each in order of the far ends.
    out: Box<[Leap]>,
    onto: Vec<Leap>,
}

/// The leaps from a cell that a search has to look at. Most cells have so few that they fit into one cache line.
#[derive(Clone, Debug)]
#[repr(align(64))]
enum Needed {
    Few(u8, [Leap; FEW]),
    Many(Box<[Leap]>),
}

const FEW: usize = 3;

impl Needed {
    const NONE: Self = Self::Few(
        0,
        [Leap { cell: Cell::OUTSIDE, cost: 0, kind: LeapKind::Fall, apex: 0, is_needless: false }; _],
    );

    fn of(leaps: &[Leap]) -> Self {
        let needed: Box<[Leap]> = leaps.iter().copied().filter(|leap| !leap.is_needless).collect();
        match needed.len() {
            0 => Self::NONE,
            count @ 1..=FEW => Self::Few(count as u8, std::array::from_fn(|index| needed[index % count])),
            _ => Self::Many(needed),
        }
    }

    #[inline]
    fn as_slice(&self) -> &[Leap] {
        match self {
            Self::Few(count, leaps) => &leaps[..usize::from(*count)],
            Self::Many(leaps) => leaps,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LeapTable {
    /// By cell: the place of its lists, counted from 1.
    places: Sparse<u32>,
    lists: Table<Lists, 16>,
    needed: Table<Needed, 32>,
    free_places: Vec<u32>,
}

rewind_fields!(LeapTable { places, lists, needed; free_places });

impl LeapTable {
    #[inline]
    fn place(&self, cell: Cell) -> usize {
        (self.places.get(cell) as usize).wrapping_sub(1)
    }

    #[inline]
    pub fn of(&self, cell: Cell, end: End) -> &[Leap] {
        self.lists
            .get(self.place(cell))
            .map_or(&[], |lists| if end == End::Entrance { &lists.out } else { &lists.onto })
    }

    #[inline]
    pub fn needed_from(&self, cell: Cell) -> &[Leap] {
        self.needed.get(self.place(cell)).map_or(&[], Needed::as_slice)
    }

    #[inline]
    pub fn prefetch(&self, cell: Cell) {
        prefetch(&self.needed, self.place(cell));
    }

    /// Replaces the leaps from a cell.
    pub fn set(&mut self, from: Cell, leaps: &[Leap]) {
        for old in self.of(from, End::Entrance).to_vec() {
            self.edit(old.cell, |lists| lists.onto.retain(|leap| leap.cell != from));
        }
        for &leap in leaps {
            self.edit(leap.cell, |Lists { onto, .. }| {
                onto.insert(onto.partition_point(|other| other.cell < from), Leap { cell: from, ..leap });
            });
        }
        self.edit(from, |lists| lists.out = leaps.into());
        let place = self.place(from);
        if place < self.needed.len() {
            *self.needed.at_mut(place) = Needed::of(leaps);
        }
    }

    fn edit(&mut self, cell: Cell, edit: impl FnOnce(&mut Lists)) {
        let mut place = self.places.get(cell);
        if place == 0 {
            place = self.free_places.pop().unwrap_or_else(|| {
                self.lists.push(Lists::default());
                self.needed.push(Needed::NONE);
                self.lists.len() as u32
            });
            self.places.set(cell, place);
        }
        let lists = self.lists.at_mut(place as usize - 1);
        edit(lists);
        if lists.out.is_empty() && lists.onto.is_empty() {
            *lists = Lists::default();
            *self.needed.at_mut(place as usize - 1) = Needed::NONE;
            self.free_places.push(self.places.set(cell, 0));
        }
    }

    pub fn bytes(&self) -> usize {
        let leaps = self.lists.iter().map(|lists| lists.out.len() + lists.onto.capacity());
        self.places.bytes()
            + self.lists.bytes()
            + self.needed.bytes()
            + leaps.sum::<usize>() * size_of::<Leap>()
    }
}
