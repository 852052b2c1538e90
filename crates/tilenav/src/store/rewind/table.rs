//! A flat array that knows which of its pages have been written since it was last saved.

use std::ops::{Deref, Range};

use super::Rewind;
use super::pages::Pages;

/// It reads as a slice. Until it is first saved, a write costs one comparison more than a `Vec`'s.
#[derive(Clone, Debug)]
pub(crate) struct Table<T, const PAGE: usize> {
    items: Vec<T>,
    /// As it was last saved or restored.
    saved: Option<Pages<T>>,
    /// For each saved page, whether the items still equal it. Pages past its end are new.
    is_clean: Vec<bool>,
    dirty: Vec<usize>,
}

impl<T, const PAGE: usize> Default for Table<T, PAGE> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T, const PAGE: usize> From<Vec<T>> for Table<T, PAGE> {
    fn from(items: Vec<T>) -> Self {
        Self { items, saved: None, is_clean: Vec::new(), dirty: Vec::new() }
    }
}

impl<T, const PAGE: usize> Deref for Table<T, PAGE> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T: Clone, const PAGE: usize> Table<T, PAGE> {
    /// Notes that an item may change.
    #[inline]
    pub fn mark(&mut self, index: usize) {
        if self.is_clean.get(index / PAGE) == Some(&true) {
            self.mark_page(index / PAGE);
        }
    }

    #[cold]
    fn mark_page(&mut self, page: usize) {
        self.is_clean[page] = false;
        self.dirty.push(page);
    }

    /// Whether [`mark`](Self::mark) does anything.
    #[inline]
    pub fn needs_marks(&self) -> bool {
        !self.is_clean.is_empty()
    }

    /// For a hot loop, which must itself [`mark`](Self::mark) every item that it changes.
    #[inline]
    pub fn unmarked_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    #[inline]
    pub fn at_mut(&mut self, index: usize) -> &mut T {
        self.mark(index);
        &mut self.items[index]
    }

    pub fn range_mut(&mut self, range: Range<usize>) -> &mut [T] {
        for page in range.start / PAGE..range.end.div_ceil(PAGE) {
            self.mark(page * PAGE);
        }
        &mut self.items[range]
    }

    /// For any other change. The next save copies everything.
    pub fn all_mut(&mut self) -> &mut Vec<T> {
        self.saved = None;
        self.is_clean.clear();
        self.dirty.clear();
        &mut self.items
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.mark(self.items.len());
        self.items.push(item);
    }

    pub fn reserve(&mut self, more: usize) {
        self.items.reserve(more);
    }

    /// Does nothing if it is that long already.
    pub fn grow(&mut self, len: usize, item: T) {
        if len > self.items.len() {
            self.mark(self.items.len());
            self.items.resize(len, item);
        }
    }

    /// With the pages that it keeps for the next save.
    pub fn bytes(&self) -> usize {
        (self.items.len() + self.saved.as_ref().map_or(0, |saved| saved.len)) * size_of::<T>()
    }
}

impl<T: Clone, const PAGE: usize> Rewind for Table<T, PAGE> {
    fn save(&mut self) -> Self {
        let (len, count) = (self.items.len(), self.items.len().div_ceil(PAGE));
        self.dirty.extend(self.is_clean.len()..count);
        self.is_clean.resize(count, true);
        for page in self.dirty.drain(..) {
            let saved = self.saved.get_or_insert_default();
            saved.set(page, &self.items[page * PAGE..len.min((page + 1) * PAGE)]);
            saved.len = len;
            self.is_clean[page] = true;
        }
        Self { saved: self.saved.clone(), ..Self::default() }
    }

    fn restore(&mut self, Self { saved, .. }: &Self) {
        let Some(saved) = saved else { return self.all_mut().clear() };
        let count = saved.len.div_ceil(PAGE);
        match &self.saved {
            Some(own) if self.needs_marks() => saved.list_unshared(own, &mut self.dirty),
            _ => self.dirty.extend(0..count),
        }
        // In order, so that the pages which the table lacks come at its end.
        self.dirty.sort_unstable();
        self.dirty.dedup();
        self.items.truncate(saved.len);
        self.items.reserve(saved.len - self.items.len());
        self.is_clean.resize(count, true);
        for page in self.dirty.drain(..) {
            let Some(items) = saved.get(page) else { break };
            let (first, held) = (page * PAGE, items.len().min(self.items.len() - page * PAGE));
            self.items[first..first + held].clone_from_slice(&items[..held]);
            self.items.extend_from_slice(&items[held..]);
            self.is_clean[page] = true;
        }
        self.saved = Some(saved.clone());
    }
}
