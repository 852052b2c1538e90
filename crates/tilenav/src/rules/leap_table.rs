//! A platformer's leaps, worked out ahead and listed at both their ends.

use super::{End, Leap};
use crate::store::{Cell, Sparse};

#[derive(Clone, Debug, Default)]
struct Lists {
    /// Each in order of the far ends.
    out: Box<[Leap]>,
    onto: Vec<Leap>,
    /// Those of `out` that a search has to look at.
    needed: Box<[Leap]>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LeapTable {
    /// By cell: the place of its lists, counted from 1.
    places: Sparse<u32>,
    lists: Vec<Lists>,
    free_places: Vec<u32>,
}

impl LeapTable {
    #[inline]
    fn lists(&self, cell: Cell) -> Option<&Lists> {
        self.lists.get((self.places.get(cell) as usize).wrapping_sub(1))
    }

    #[inline]
    pub fn of(&self, cell: Cell, end: End) -> &[Leap] {
        self.lists(cell).map_or(&[], |lists| if end == End::Entrance { &lists.out } else { &lists.onto })
    }

    #[inline]
    pub fn needed_from(&self, cell: Cell) -> &[Leap] {
        self.lists(cell).map_or(&[], |lists| &lists.needed)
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
        let needed = leaps.iter().copied().filter(|leap| !leap.is_needless).collect();
        self.edit(from, |lists| (lists.out, lists.needed) = (leaps.into(), needed));
    }

    fn edit(&mut self, cell: Cell, edit: impl FnOnce(&mut Lists)) {
        let mut place = self.places.get(cell);
        if place == 0 {
            place = self.free_places.pop().unwrap_or_else(|| {
                self.lists.push(Lists::default());
                self.lists.len() as u32
            });
            self.places.set(cell, place);
        }
        let lists = &mut self.lists[place as usize - 1];
        edit(lists);
        if lists.out.is_empty() && lists.onto.is_empty() {
            *lists = Lists::default();
            self.free_places.push(self.places.set(cell, 0));
        }
    }

    pub fn bytes(&self) -> usize {
        let leaps =
            self.lists.iter().map(|lists| lists.out.len() + lists.onto.capacity() + lists.needed.len());
        self.places.bytes() + size_of_val(&*self.lists) + leaps.sum::<usize>() * size_of::<Leap>()
    }
}
