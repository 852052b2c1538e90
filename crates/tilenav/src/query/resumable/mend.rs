//! Lets a paused search go on after edits.

use super::{Aim, Attempt, Keys, Method, Search};
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::target;
use crate::search::{CombinedEstimate, Slot};
use crate::store::Changes;
use crate::{Budget, Map};

/// After more edited tiles than this, jumping again is quicker than finding out whether a jump has passed any.
const MOST_TRACED: u64 = 256;

impl Search {
    /// Brings a paused attempt up to date; `None` if it must start again.
    ///
    /// Blocks are mended. A tree goes on only if it has read nothing that has changed.
    pub(super) fn mend(
        &self,
        mut attempt: Attempt,
        map: &Map,
        graph: &Graph,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Option<Attempt> {
        let changes = map.changes_for(graph.mover, attempt.revision)?;
        budget.spend(self.listing_work());
        if self.may_see_otherwise(graph, changes)
            || !self.has_same_ends(&attempt, graph, scratch)
            || attempt.method != Method::Blocks && !self.is_untouched(&attempt, graph, scratch, changes)
        {
            return None;
        }
        attempt.revision = map.revision();
        let Scratch { tree, blocks, members, .. } = scratch;
        let stamp =
            CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members).stamp();
        let keys_hold = std::mem::replace(&mut attempt.keys, Keys::Of(stamp)) == Keys::Of(stamp);
        if attempt.method == Method::Blocks {
            blocks.note_edits(graph, changes, budget);
            if !keys_hold {
                blocks.doubt_keys(graph);
            }
            return Some(attempt);
        }
        tree.make_room(graph.layout().len());
        if !keys_hold && self.query.heuristic.is_none() {
            let estimate = self.estimator(&attempt, graph, members);
            tree.queue.rewind();
            for slot in 0..tree.nodes.len() as Slot {
                if !tree.node(slot).is_closed() {
                    tree.reopen(slot, estimate(tree.node(slot).cell()));
                }
            }
        }
        Some(attempt)
    }

    fn is_untouched(&self, attempt: &Attempt, graph: &Graph, scratch: &Scratch, changes: Changes) -> bool {
        let (layout, jumps) = (graph.layout(), attempt.method == Method::Jumps);
        let jump_bits = graph
            .indexes
            .filter(|_| jumps && changes.size() <= MOST_TRACED)
            .map(|indexes| &indexes.jump_bits);
        let mut is_spoilt = jumps && jump_bits.is_none() || !self.visited.holds_in(layout);
        for edit in changes.extents(layout) {
            graph.near_edit(edit, |cell| {
                is_spoilt = is_spoilt
                    || scratch.tree.slot(cell).is_some()
                    || scratch.members.binary_search(&cell).is_ok()
                    || jump_bits.is_some_and(|bits| self.visited.may_have_scanned(layout, bits, cell));
            });
        }
        !is_spoilt
    }

    /// Whether the edits may have changed from where the goal can be seen.
    fn may_see_otherwise(&self, graph: &Graph, changes: Changes) -> bool {
        let goal = &self.query.goal;
        let level = goal
            .area()
            .and_then(|area| graph.layout().level(area.anchor().level))
            .filter(|level| !level.wraps());
        let in_range = level.and_then(|level| target::bounds(goal, level.lattice(), graph.mover.size));
        goal.depends_on_surroundings()
            && changes.extents(graph.layout()).any(|edit| in_range.is_none_or(|range| range.meets(edit)))
    }

    /// Whether the start is open, and the goal comes to the same cells as when the attempt began.
    fn has_same_ends(
        &self,
        attempt: &Attempt,
        graph: &Graph,
        Scratch { members, seeds, .. }: &Scratch,
    ) -> bool {
        let (starts, goals) = if attempt.is_reversed { (members, seeds) } else { (seeds, members) };
        let mut now = Vec::new();
        attempt.aim == Aim::Goal
            && graph.open_cell(self.query.start).is_some_and(|start| *starts == [start])
            && self
                .resolve_goal(graph, starts, &mut now)
                .is_ok_and(|extent| attempt.is_reversed || extent == attempt.extent)
            && {
                if attempt.is_reversed && now != *goals {
                    Self::keep_joined(graph, &mut now, starts[0]);
                }
                now == *goals
            }
    }
}
