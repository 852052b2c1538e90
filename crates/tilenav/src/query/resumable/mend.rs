//! Lets a paused search go on after edits.

use super::{Aim, Attempt, Keys, Method, Search};
use crate::Map;
use crate::index::Graph;
use crate::map::Scratch;
use crate::search::{CombinedEstimate, Slot, Sprint};

/// After more edited tiles than this, jumping again is quicker than finding out whether a jump has passed any.
const MOST_TRACED: u64 = 256;

impl Search {
    /// Brings a paused attempt up to date; `None` if it must start again.
    ///
    /// Any attempt goes on if it has read nothing that has changed. One that takes plain steps goes on even if it
    /// has. Ways that got cheaper are then spread by reopening. Ways that got costlier are left in the tree, and
    /// noticed only if the answer uses one.
    pub(super) fn mend(
        &self,
        mut attempt: Attempt,
        map: &Map,
        graph: &Graph,
        scratch: &mut Scratch,
    ) -> Option<Attempt> {
        let (changes, layout) = (map.changes_for(graph.mover, attempt.revision)?, graph.layout());
        let jump_bits = match attempt.method {
            Method::Jumps => Some(&graph.indexes.filter(|_| changes.size() <= MOST_TRACED)?.jump_bits),
            Method::Sprint | Method::TwoWay | Method::Canonical | Method::Plain | Method::Turning => None,
        };
        if !self.visited.holds_in(layout) || !self.has_same_ends(attempt, graph, scratch) {
            return None;
        }
        let (Scratch { tree, two_way, members, .. }, mut touched, mut is_spoilt) =
            (scratch, Vec::new(), false);
        let sprints = &mut two_way.sprints[attempt.method.sprints()];
        for edit in changes.extents(layout) {
            graph.near_edit(edit, |cell| {
                touched.extend(tree.slot(cell).filter(|_| attempt.method.has_tree()));
                is_spoilt = is_spoilt
                    || sprints.iter().any(|sprint| sprint.cost_to(cell).is_some())
                    || members.binary_search(&cell).is_ok()
                    || jump_bits.is_some_and(|bits| self.visited.may_have_scanned(layout, bits, cell));
            });
        }
        let is_textbook = self.query.heuristic.is_some();
        let can_reopen = attempt.method == Method::Plain && !is_textbook && !graph.needs_every_step();
        if is_spoilt || !touched.is_empty() && !can_reopen {
            return None;
        }
        attempt.revision = map.revision();
        let stamp =
            CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members).stamp();
        let keys_hold = std::mem::replace(&mut attempt.keys, Keys::Of(stamp)) == Keys::Of(stamp);
        if !sprints.is_empty() {
            for sprint in &mut *sprints {
                sprint.make_room(layout.len());
            }
            let goes_on = keys_hold
                || attempt.method == Method::Sprint
                    && sprints[0].rekey(self.estimator(attempt, graph, members));
            return (goes_on && Sprint::fits(graph)).then_some(attempt);
        }
        tree.make_room(layout.len());
        if !is_textbook {
            attempt.is_mended |= !touched.is_empty();
            if !keys_hold {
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
        Scratch { members, seeds, .. }: &Scratch,
    ) -> bool {
        let (starts, goals) = if attempt.is_reversed { (members, seeds) } else { (seeds, members) };
        let mut now = Vec::new();
        attempt.aim == Aim::Goal
            && !self.query.goal.needs_sight()
            && graph.open_cell(self.query.start).is_some_and(|start| *starts == [start])
            && self
                .resolve_goal(graph, starts, &mut now)
                .is_ok_and(|extent| attempt.is_reversed || extent == attempt.extent)
            && now == *goals
    }
}
