//! Lets a paused search go on after edits.

use super::{Aim, Attempt, Method, Search};
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::target;
use crate::search::{CombinedEstimate, Slot};
use crate::{Goal, Map};

/// After more edited tiles than this, jumping again is quicker than finding out whether a jump has passed any.
const MOST_TRACED: u64 = 256;

impl Search {
    /// Brings a paused attempt up to date; `None` if it must start again.
    ///
    /// Any attempt goes on if it has read nothing that has changed. One that takes plain steps goes on even if it
    /// has. Ways that got cheaper are then spread by reopening. Ways that got dearer are left in the tree, and
    /// noticed only if the answer uses one.
    pub(super) fn mend(
        &self,
        mut attempt: Attempt,
        map: &Map,
        graph: &Graph,
        scratch: &mut Scratch,
    ) -> Option<Attempt> {
        let (changes, layout) = (map.changes_since(attempt.revision)?, graph.layout());
        let jump_bits = match attempt.method {
            Method::Jumps => Some(&graph.indexes.filter(|_| changes.size() <= MOST_TRACED)?.jump_bits),
            Method::Canonical | Method::Plain => None,
        };
        if !self.visited.holds_in(layout) || !self.has_same_ends(attempt, graph, scratch) {
            return None;
        }
        let (Scratch { tree, members, .. }, mut touched, mut is_spoilt) = (scratch, Vec::new(), false);
        for edit in changes.extents(layout) {
            graph.near_edit(edit, |cell| {
                touched.extend(tree.slot(cell));
                is_spoilt = is_spoilt
                    || members.binary_search(&cell).is_ok()
                    || jump_bits.is_some_and(|bits| self.visited.may_have_scanned(layout, bits, cell));
            });
        }
        let is_textbook = self.query.heuristic.is_some();
        if is_spoilt || !touched.is_empty() && (is_textbook || attempt.method != Method::Plain) {
            return None;
        }
        tree.make_room(layout.len());
        attempt.revision = map.revision();
        if !is_textbook {
            attempt.is_mended |= !touched.is_empty();
            let stamp =
                CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members).stamp();
            if stamp != attempt.stamp {
                touched.extend((0..tree.nodes.len() as Slot).filter(|&slot| !tree.node(slot).is_closed()));
            }
            let estimate = self.estimator(attempt, graph, members);
            if !touched.is_empty() {
                tree.queue.rewind();
            }
            for slot in touched {
                tree.reopen(slot, estimate(tree.node(slot).cell()));
            }
        }
        Some(attempt)
    }

    /// Whether the start is open, and the goal comes to the same cells as when the attempt began.
    fn has_same_ends(
        &self,
        attempt: Attempt,
        graph: &Graph,
        Scratch { tree, members, .. }: &Scratch,
    ) -> bool {
        let (from, to) = match self.query.goal {
            Goal::Tile(goal) if attempt.is_reversed => (goal, &Goal::Tile(self.query.start)),
            ref goal => (self.query.start, goal),
        };
        let mut now = Vec::new();
        attempt.aim == Aim::Goal
            && !to.needs_sight()
            && graph
                .open_cell(from)
                .is_some_and(|start| tree.slot(start) == Some(0) && tree.node(0).cost == 0)
            && target::resolve(graph, to, &mut now) == Ok(attempt.extent)
            && now == *members
    }
}
