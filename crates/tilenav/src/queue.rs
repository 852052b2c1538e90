//! The open list: a ring of buckets just ahead of the lowest key, and a heap for the rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::cost::Cost;

const BUCKETS: usize = 1024;
const WORDS: usize = BUCKETS / 64;
const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum QueueOrder {
    /// Lowest key first, and the highest item among equal keys.
    #[default]
    Exact,
    /// Any order within a bucket. That is enough where no step is shorter than a bucket is wide.
    Loose,
}

/// The key above the item's complement, so that one comparison orders both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u128);

impl Entry {
    #[inline]
    fn new(key: Cost, item: u32) -> Self {
        Self(u128::from(key) << 64 | u128::from(!item))
    }

    #[inline]
    fn key(self) -> Cost {
        (self.0 >> 64) as Cost
    }

    #[inline]
    fn item(self) -> u32 {
        !(self.0 as u32)
    }
}

#[derive(Clone, Copy, Debug)]
struct Chained {
    key: Cost,
    item: u32,
    next: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Queue {
    /// Entries at or below the current bucket, the next one last.
    current: Vec<Entry>,
    bucket: u64,
    shift: u32,
    order: QueueOrder,
    /// A head counts only while its bit in `filled` is set.
    heads: Vec<u32>,
    filled: [u64; WORDS],
    chains: Vec<Chained>,
    free: u32,
    far: BinaryHeap<Reverse<Entry>>,
}

impl Queue {
    /// Empties the queue and makes its buckets at most `width` wide.
    pub fn reset(&mut self, width: Cost, order: QueueOrder) {
        self.current.clear();
        self.chains.clear();
        self.far.clear();
        self.heads.resize(BUCKETS, END);
        (self.filled, self.free, self.bucket) = ([0; WORDS], END, 0);
        (self.shift, self.order) = (width.max(1).ilog2(), order);
    }

    #[inline(always)]
    pub fn push(&mut self, key: Cost, item: u32) {
        let bucket = key >> self.shift;
        if bucket <= self.bucket {
            self.push_current(Entry::new(key, item));
        } else if bucket - self.bucket < BUCKETS as u64 {
            let slot = bucket as usize % BUCKETS;
            let (word, bit) = (&mut self.filled[slot / 64], 1 << (slot % 64));
            let chained = Chained { key, item, next: if *word & bit == 0 { END } else { self.heads[slot] } };
            *word |= bit;
            self.heads[slot] = if let Some(spare) = self.chains.get_mut(self.free as usize) {
                std::mem::replace(&mut self.free, std::mem::replace(spare, chained).next)
            } else {
                self.chains.push(chained);
                self.chains.len() as u32 - 1
            };
        } else {
            self.far.push(Reverse(Entry::new(key, item)));
        }
    }

    #[inline]
    fn push_current(&mut self, entry: Entry) {
        if self.order == QueueOrder::Exact && self.current.last().is_none_or(|&next| entry < next) {
            self.current.push(entry);
        } else {
            self.current.insert(self.current.partition_point(|&other| other > entry), entry);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Cost, u32)> {
        if self.current.is_empty() {
            self.advance();
        }
        self.current.pop().map(|entry| (entry.key(), entry.item()))
    }

    /// Makes it cheap to push keys below the lowest one so far.
    pub fn rewind(&mut self) {
        let mut entries = Vec::new();
        while let Some((key, item)) = self.pop() {
            entries.push(Reverse(Entry::new(key, item)));
        }
        self.far.extend(entries);
        self.bucket = 0;
    }

    fn next_in_ring(&self) -> Option<u64> {
        let start = (self.bucket as usize + 1) % BUCKETS;
        let rest_of_word = self.filled[start / 64] >> (start % 64);
        if rest_of_word != 0 {
            return Some(self.bucket + 1 + u64::from(rest_of_word.trailing_zeros()));
        }
        (1..=WORDS).find_map(|ahead| {
            let word = self.filled[(start / 64 + ahead) % WORDS];
            (word != 0).then(|| {
                self.bucket + 1 + (ahead * 64 - start % 64) as u64 + u64::from(word.trailing_zeros())
            })
        })
    }

    fn advance(&mut self) {
        let in_ring = self.next_in_ring();
        let in_heap = self.far.peek().map(|entry| entry.0.key() >> self.shift);
        let Some(bucket) = in_ring.into_iter().chain(in_heap).min() else { return };
        self.bucket = bucket;
        if in_ring == Some(bucket) {
            let slot = bucket as usize % BUCKETS;
            self.filled[slot / 64] &= !(1 << (slot % 64));
            let mut index = self.heads[slot];
            while let Some(chained) = self.chains.get_mut(index as usize) {
                self.current.push(Entry::new(chained.key, chained.item));
                index = std::mem::replace(&mut chained.next, std::mem::replace(&mut self.free, index));
            }
        }
        while self.far.peek().is_some_and(|entry| entry.0.key() >> self.shift == bucket) {
            self.current.extend(self.far.pop().map(|entry| entry.0));
        }
        if self.order == QueueOrder::Exact && self.current.len() > 1 {
            self.current.sort_unstable_by(|a, b| b.cmp(a));
        }
    }
}
