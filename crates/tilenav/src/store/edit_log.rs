use std::sync::atomic::{AtomicU64, Ordering};

use crate::Pos;

/// A moment in a map's history of edits. No two maps share one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Revision {
    /// Changes whenever cells are renumbered or indexes start over.
    pub(crate) era: u64,
    edits: u64,
}

/// The latest edited tiles, so that searches, fields and paths can catch up.
#[derive(Clone, Debug)]
pub(crate) struct EditLog {
    /// The revision before the first entry.
    oldest: Revision,
    edits: Vec<Pos>,
}

/// A reader that falls further behind than this starts over.
const KEPT: usize = 1 << 14;

impl EditLog {
    /// A log that no earlier revision can be compared with.
    pub fn new() -> Self {
        static NEXT_ERA: AtomicU64 = AtomicU64::new(1);
        Self {
            oldest: Revision { era: NEXT_ERA.fetch_add(1, Ordering::Relaxed), edits: 0 },
            edits: Vec::new(),
        }
    }

    pub fn revision(&self) -> Revision {
        Revision { edits: self.oldest.edits + self.edits.len() as u64, ..self.oldest }
    }

    pub fn record(&mut self, pos: Pos) {
        if self.edits.len() == 2 * KEPT {
            self.edits.drain(..KEPT);
            self.oldest.edits += KEPT as u64;
        }
        self.edits.push(pos);
    }

    pub fn since(&self, revision: Revision) -> Option<&[Pos]> {
        let first =
            revision.edits.checked_sub(self.oldest.edits).filter(|_| revision.era == self.oldest.era)?;
        self.edits.get(usize::try_from(first).ok()?..)
    }
}
