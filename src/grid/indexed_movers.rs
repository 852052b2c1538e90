//! Which movers have indexes.

use crate::{Mover, NavGrid};

/// So many of the commonest movers get indexes.
const MOST_INDEXED: usize = 16;
/// The frames for which a mover keeps its indexes once nothing uses it, as between two waves of enemies.
const FRAMES_OF_GRACE: u32 = 300;
/// One that was in use for fewer frames than this loses indexes that are unfinished at once.
const FLEETING: u32 = 30;

#[derive(Clone, Debug, Default)]
pub(super) struct IndexedMovers {
    /// Those that the game has asked for.
    kept: Vec<Mover>,
    /// Those that entities have, the commonest first, each with the frame since which it has been in use.
    in_use: Vec<(Mover, u64)>,
    /// Those that no entity has any more, each with the frame in which it loses its indexes.
    unused: Vec<(Mover, u64)>,
    frame: u64,
}

impl NavGrid {
    /// Builds and keeps indexes for a mover although no entity has it, so that queries with it are fast.
    ///
    /// The default mover needs this only in a game whose agents all have other movers.
    pub fn keep_indexes(&mut self, mover: &Mover) {
        if !self.indexed_movers.kept.contains(mover) {
            self.indexed_movers.kept.push(mover.clone());
            self.index_movers();
        }
    }

    /// Takes back [`keep_indexes`](Self::keep_indexes). A mover that is in use keeps its indexes all the same.
    pub fn release_indexes(&mut self, mover: &Mover) {
        self.indexed_movers.kept.retain(|kept| kept != mover);
        self.index_movers();
    }

    /// Says which movers entities have, the commonest first.
    pub(crate) fn set_movers_in_use<'a>(&mut self, movers: impl Iterator<Item = &'a Mover>) {
        let (is_settled, IndexedMovers { in_use, unused, frame, .. }) =
            (self.map.is_settled(), &mut self.indexed_movers);
        let mut before = std::mem::take(in_use);
        for mover in movers.take(MOST_INDEXED) {
            let known = before.extract_if(.., |entry| entry.0 == *mover).next();
            let has_returned = unused.extract_if(.., |entry| entry.0 == *mover).next().is_some();
            in_use.push(known.unwrap_or_else(|| (mover.clone(), if has_returned { 0 } else { *frame })));
        }
        before.retain(|&(_, since)| is_settled || *frame >= since + u64::from(FLEETING));
        unused
            .splice(0..0, before.into_iter().map(|(mover, _)| (mover, *frame + u64::from(FRAMES_OF_GRACE))));
        unused.truncate(MOST_INDEXED - in_use.len());
        self.index_movers();
    }

    /// Counts a frame, and drops the indexes of movers that have gone unused for too long.
    pub(crate) fn age_movers(&mut self) {
        let IndexedMovers { unused, frame, .. } = &mut self.indexed_movers;
        *frame += 1;
        if unused.extract_if(.., |entry| entry.1 < *frame).count() > 0 {
            self.index_movers();
        }
    }

    fn index_movers(&mut self) {
        let IndexedMovers { kept, in_use, unused, .. } = &self.indexed_movers;
        let movers = kept.iter().chain(in_use.iter().chain(unused).map(|entry| &entry.0));
        // A game that has no movers yet is most likely to ask about the default one.
        let fallback = (in_use.is_empty() && unused.is_empty()).then_some(Mover::or_default(None));
        self.map.index_only(movers.chain(fallback).map(|mover| &mover.0));
    }
}
