//! Which movers have indexes, and the upkeep of those.

use super::Map;
use crate::index::{Graph, Landmarks, MoverIndex};
use crate::rules::StepRules;
use crate::store::rewind::rewind_fields;
use crate::{Budget, Level, Mover, PathError};

/// Up to so many movers have landmarks of their own. With more, those that can borrow another's do.
const MOST_UNSHARED: usize = 4;

/// A mover's indexes, and the place in the list of the mover whose landmarks it borrows.
#[derive(Clone, Debug)]
pub(super) struct Indexed {
    pub index: MoverIndex,
    lender: Option<usize>,
}

rewind_fields!(Indexed { index; lender });

impl Indexed {
    pub fn new(mut index: MoverIndex) -> Self {
        index.landmarks = Some(Landmarks::default());
        Self { index, lender: None }
    }

    /// The same with nothing built.
    pub fn start_over(&mut self, index: MoverIndex) {
        let old = std::mem::replace(&mut self.index, index);
        self.index.landmarks = old.landmarks.map(|_| Landmarks::default());
    }
}

impl Map {
    /// Checks that a mover is legal, and works on the tiles of a level.
    ///
    /// # Errors
    /// The one that a query on that level would give.
    #[doc(hidden)]
    pub fn check_mover(&self, mover: &Mover, level: Level) -> Result<(), PathError> {
        let graph = self.graph(mover)?;
        graph.layout().level(level).map_or(Ok(()), |level| graph.check_level(level))
    }

    /// Keeps indexes for just these movers. Equal movers share them, and invalid ones get none. The default mover
    /// always has some, but no landmarks unless it is listed. Those are three quarters of its indexes' size.
    pub fn index_only<'a>(&mut self, movers: impl IntoIterator<Item = &'a Mover>) {
        let (mut old, mut lists_default) = (self.movers.split_off(1), false);
        for mover in movers.into_iter().filter(|mover| mover.check().is_ok()) {
            let is_same = |indexed: &Indexed| indexed.index.mover.shares_indexes_with(mover);
            lists_default |= is_same(&self.movers[0]);
            if !self.movers.iter().any(is_same) {
                self.movers.push(match old.iter().position(is_same) {
                    Some(place) => old.swap_remove(place),
                    None => Indexed::new(MoverIndex::new(&self.store, mover.indexed_part())),
                });
            }
        }
        self.share_landmarks(usize::from(!lists_default)..self.movers.len());
    }

    /// A mover's landmarks bound the ways of any that is no cheaper, if less tightly than its own would.
    fn share_landmarks(&mut self, wanting: std::ops::Range<usize>) {
        let mover = |place: usize| &self.movers[place].index.mover;
        let is_laxer = |a: usize, b: usize| {
            mover(a).is_no_costlier_than(mover(b)) && (a < b || !mover(b).is_no_costlier_than(mover(a)))
        };
        let keeps_own = |&place: &usize| {
            wanting.len() <= MOST_UNSHARED || !wanting.clone().any(|other| is_laxer(other, place))
        };
        let owners: Vec<usize> = wanting.clone().filter(keeps_own).collect();
        let lender =
            |place| owners.iter().copied().find(|&owner| !owners.contains(&place) && is_laxer(owner, place));
        let lenders: Vec<Option<usize>> = (0..self.movers.len()).map(lender).collect();
        for (place, (indexed, lender)) in self.movers.iter_mut().zip(lenders).enumerate() {
            let landmarks = &mut indexed.index.landmarks;
            *landmarks = owners.contains(&place).then(|| landmarks.take().unwrap_or_default());
            indexed.lender = lender;
        }
    }

    /// Builds and mends indexes within the budget. Call it once a frame.
    ///
    /// `searched` is the work that searches did since the last call. While edits keep breaking the
    /// costliest index, mending it gets only a part of that.
    pub fn maintain(&mut self, budget: &mut Budget, searched: u64) {
        for Indexed { index, .. } in &mut self.movers {
            index.read_edits(&self.store, budget);
            index.mend_regions(&self.store, budget);
        }
        for Indexed { index, .. } in &mut self.movers {
            index.mend_landmarks(&self.store, budget, searched);
        }
    }

    /// Finishes all index work at once, as on a loading screen.
    pub fn settle(&mut self) {
        while !self.is_settled() {
            self.maintain(&mut Budget::unlimited(), u64::MAX);
        }
    }

    /// Whether no index work is left.
    pub fn is_settled(&self) -> bool {
        self.movers.iter().all(|indexed| indexed.index.is_settled())
    }

    #[inline]
    pub(crate) fn graph<'a>(&'a self, mover: &'a Mover) -> Result<Graph<'a>, PathError> {
        let mut graph =
            match self.movers.iter().find(|indexed| indexed.index.mover.shares_indexes_with(mover)) {
                Some(Indexed { index, lender: Some(lender) }) => {
                    index.graph(&self.store).borrowing_from(&self.movers[*lender].index)
                }
                Some(Indexed { index, .. }) => index.graph(&self.store),
                None => mover.check().map(|()| Graph::bare(StepRules::new(&self.store, mover)))?,
            };
        if mover.has_exceptions() || mover.has_options() {
            mover.check()?;
            graph = graph.adapted_to(mover);
        }
        if self.store.layout.levels().is_empty() { Err(PathError::NoMap) } else { Ok(graph) }
    }
}
