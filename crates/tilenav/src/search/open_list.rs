//! The open list of a [`Sprint`](super::Sprint): buckets of keys, each a stack.

use super::Tolerance;
use crate::cost::Cost;
use crate::store::Cell;

const BUCKETS: usize = 1 << 14;
/// Takes all keys that lie beyond the others.
const LAST: usize = BUCKETS - 1;

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: Cost,
    cell: Cell,
    /// The number of the entry below it, counted from 1.
    below: u32,
}

#[derive(Clone, Debug)]
pub(super) struct OpenList {
    /// All that were ever pushed, so that they also tell which cells have been reached.
    entries: Vec<Entry>,
    /// By bucket: the number of its top entry, or 0.
    tops: Box<[u32; BUCKETS]>,
    /// Buckets outside this range are empty.
    lowest: usize,
    highest: usize,
    first_key: Cost,
    shift: u32,
    /// Entries with this key or more are dropped.
    bound: Cost,
}

impl Default for OpenList {
    fn default() -> Self {
        let tops = vec![0; BUCKETS].try_into().expect("the length is that of the array");
        Self { entries: Vec::new(), tops, lowest: 0, highest: 0, first_key: 0, shift: 0, bound: 0 }
    }
}

impl OpenList {
    /// Empties the list, makes its buckets at most `width` wide, and pushes the first cells with their estimates.
    pub fn start(&mut self, width: Cost, tolerance: Tolerance, cells: impl Iterator<Item = (Cost, Cell)>) {
        self.entries.clear();
        let mut least = Cost::MAX;
        self.entries.extend(cells.map(|(estimate, cell)| {
            least = least.min(estimate);
            Entry { key: tolerance.key(0, estimate, false), cell, below: 0 }
        }));
        (self.shift, self.bound) = (width.max(1).ilog2(), Cost::MAX);
        self.sort_in(least, 1..=(self.entries.len() as u32));
    }

    /// Empties the buckets and puts these entries into them. Keys below the first all share a bucket.
    fn sort_in(&mut self, first_key: Cost, numbers: impl Iterator<Item = u32>) {
        self.tops[self.lowest.min(self.highest)..=self.highest].fill(0);
        (self.lowest, self.highest, self.first_key) = (0, 0, first_key);
        for number in numbers {
            self.entries[number as usize - 1].below =
                self.stack(self.entries[number as usize - 1].key, number);
        }
    }

    /// Puts an entry on top of its bucket, and returns the one below it.
    #[inline(always)]
    fn stack(&mut self, key: Cost, number: u32) -> u32 {
        let bucket = (key.saturating_sub(self.first_key) >> self.shift).min(LAST as Cost) as usize;
        (self.lowest, self.highest) = (self.lowest.min(bucket), self.highest.max(bucket));
        std::mem::replace(&mut self.tops[bucket], number)
    }

    #[inline(always)]
    pub fn push(&mut self, key: Cost, cell: Cell) {
        let below = self.stack(key, self.entries.len() as u32 + 1);
        self.entries.push(Entry { key, cell, below });
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Cell> {
        loop {
            let top = &mut self.tops[self.lowest % BUCKETS];
            match self.entries.get((*top as usize).wrapping_sub(1)) {
                Some(&Entry { key, cell, below }) => {
                    *top = below;
                    if key < self.bound {
                        return Some(cell);
                    }
                }
                None => self.advance()?,
            }
        }
    }

    #[inline]
    fn advance(&mut self) -> Option<()> {
        let last =
            (self.bound.saturating_sub(self.first_key) >> self.shift).min(self.highest as Cost) as usize;
        self.lowest += self.tops.get(self.lowest..=last)?.iter().position(|&top| top != 0)?;
        if self.lowest == LAST {
            self.shift += 1;
            self.rekey(|key, _| key);
        }
        Some(())
    }

    /// Leaves only the entries that could lead to something cheaper.
    pub fn close_at(&mut self, cost: Cost) {
        self.bound = cost;
    }

    pub fn lowest_keys(&self) -> std::ops::Range<Cost> {
        let key = |bucket: usize| self.first_key.saturating_add((bucket as Cost) << self.shift);
        key(self.lowest)..key(self.lowest + 1)
    }

    pub fn is_closing(&self) -> bool {
        self.bound < Cost::MAX
    }

    #[cold]
    pub fn rekey(&mut self, new_key: impl Fn(Cost, Cell) -> Cost) {
        let mut numbers = Vec::new();
        for bucket in self.lowest..=self.highest {
            let mut number = self.tops[bucket];
            while let Some(entry) = self.entries.get_mut((number as usize).wrapping_sub(1)) {
                entry.key = new_key(entry.key, entry.cell);
                numbers.push(std::mem::replace(&mut number, entry.below));
            }
        }
        let least = numbers.iter().map(|&number| self.entries[number as usize - 1].key).min().unwrap_or(0);
        // Inflated keys fall as the search goes on.
        self.sort_in(least.saturating_sub((BUCKETS as Cost / 8) << self.shift), numbers.into_iter().rev());
    }

    pub fn cells_from(&self, first: usize) -> impl ExactSizeIterator<Item = Cell> {
        self.entries[first..].iter().map(|entry| entry.cell)
    }

    pub fn bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
    }
}
