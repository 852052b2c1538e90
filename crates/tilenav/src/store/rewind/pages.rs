//! The saved form of a table: a shallow tree of pages, whose copies share all that they have in common.

use std::sync::Arc;

const GROUP: usize = 64;

type Group<T> = Arc<Vec<Arc<[T]>>>;

#[derive(Clone, Debug)]
pub(super) struct Pages<T> {
    groups: Arc<Vec<Group<T>>>,
    /// The items in all of them.
    pub len: usize,
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self { groups: Arc::default(), len: 0 }
    }
}

impl<T: Clone> Pages<T> {
    pub fn get(&self, page: usize) -> Option<&[T]> {
        Some(self.groups.get(page / GROUP)?.get(page % GROUP)?)
    }

    /// Replaces a page, or adds the next one.
    pub fn set(&mut self, page: usize, items: &[T]) {
        let groups = Arc::make_mut(&mut self.groups);
        if page / GROUP == groups.len() {
            groups.push(Arc::default());
        }
        let group = Arc::make_mut(&mut groups[page / GROUP]);
        match group.get_mut(page % GROUP) {
            Some(old) => *old = items.into(),
            None => group.push(items.into()),
        }
    }

    /// Lists its pages that another does not share.
    pub fn list_unshared(&self, other: &Self, list: &mut Vec<usize>) {
        if Arc::ptr_eq(&self.groups, &other.groups) {
            return;
        }
        for (number, group) in self.groups.iter().enumerate() {
            let theirs = other.groups.get(number);
            if theirs.is_some_and(|theirs| Arc::ptr_eq(group, theirs)) {
                continue;
            }
            let is_shared = |place: usize| {
                theirs
                    .and_then(|theirs| theirs.get(place))
                    .is_some_and(|page| Arc::ptr_eq(page, &group[place]))
            };
            list.extend(
                (0..group.len()).filter(|&place| !is_shared(place)).map(|place| number * GROUP + place),
            );
        }
    }
}
