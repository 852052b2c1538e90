use crate::Pos;

/// A moment in a map's history of edits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Revision(u64);

/// The latest edited tiles, so that searches, fields and paths can catch up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    /// The revision before the first entry.
    oldest: u64,
    edits: Vec<Pos>,
}

/// A reader that falls further behind than this starts over.
const KEPT: usize = 1 << 14;

impl Journal {
    pub fn revision(&self) -> Revision {
        Revision(self.oldest + self.edits.len() as u64)
    }

    pub fn record(&mut self, pos: Pos) {
        if self.edits.len() == 2 * KEPT {
            self.edits.drain(..KEPT);
            self.oldest += KEPT as u64;
        }
        self.edits.push(pos);
    }

    /// Records that anything may have changed.
    pub fn forget(&mut self) {
        self.oldest = self.revision().0 + 1;
        self.edits = Vec::new();
    }

    pub fn since(&self, revision: Revision) -> Option<&[Pos]> {
        self.edits.get(usize::try_from(revision.0.checked_sub(self.oldest)?).ok()?..)
    }
}
