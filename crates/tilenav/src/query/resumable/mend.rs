//! Lets a paused search go on after edits.

use super::{Aim, Attempt, Keys, Method, Search};
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::target;
use crate::rules::Arrival;
use crate::search::{CombinedEstimate, Node, Slot};
use crate::store::{Cell, Changes};
use crate::{Budget, Map};

/// After more edited tiles than this, jumping again is quicker than finding out whether a jump has passed any.
const MOST_TRACED: u64 = 256;

impl Search {
    /// Brings a paused attempt up to date; `None` if it must start again.
    ///
    /// Blocks and trees are mended. Jumps and a textbook search go on only if they have read nothing that has changed.
    pub(super) fn mend(
        &mut self,
        mut attempt: Attempt,
        map: &Map,
        graph: &Graph,
        scratch: &mut Scratch,
        budget: &mut Budget,
    ) -> Option<Attempt> {
        let changes = map.changes_for(graph.mover, attempt.revision)?;
        let is_mendable = matches!(attempt.method, Method::Plain | Method::Turning)
            && self.query.heuristic.is_none()
            && !self.is_watched
            && self.visited.holds_in(graph.layout());
        if !self.has_same_start(&attempt, graph, scratch) {
            return None;
        }
        budget.spend(self.listing_work());
        let has_same_ends = match attempt.aim {
            Aim::Goal => self.has_same_ends(&attempt, graph, scratch),
            Aim::Substitutes => is_mendable && self.has_same_substitutes(graph, scratch, budget),
            Aim::Flood(_) => is_mendable,
        };
        if !has_same_ends || self.may_see_otherwise(graph, changes) {
            return None;
        }
        let is_spoilt = attempt.method != Method::Blocks
            && (attempt.aim != Aim::Goal || !self.is_untouched(&attempt, graph, scratch, changes));
        if is_spoilt && !(is_mendable && self.mend_tree(&mut attempt, graph, scratch, changes, budget)) {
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
        if is_spoilt || !keys_hold && self.query.heuristic.is_none() {
            let estimate = self.estimator(&attempt, graph, members);
            // The old key of a node that was cut could have it come up too soon.
            while tree.queue.pop().is_some() {}
            tree.queue.rewind();
            for slot in 0..tree.nodes.len() as Slot {
                if !tree.node(slot).is_closed() {
                    tree.reopen(slot, estimate(tree.node(slot).cell()));
                    budget.spend(20);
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

    /// Whether the start is open, or else a tree leaves it by the same tiles for the same costs.
    fn has_same_start(
        &self,
        attempt: &Attempt,
        graph: &Graph,
        Scratch { tree, members, seeds, .. }: &Scratch,
    ) -> bool {
        let (starts, mut now) = (if attempt.is_reversed { members } else { seeds }, Vec::new());
        let Ok(steps_out) = self.find_seeds(graph, &mut now) else { return false };
        let holds = |&seed: &Cell| {
            let is_root = |node: Node| {
                node.arrival() == Arrival::Root && node.cost == self.cost_of_seed(graph, steps_out, seed)
            };
            tree.slots_of(seed).any(|slot| is_root(tree.node(slot)))
        };
        now == *starts
            && if attempt.method == Method::Blocks || attempt.is_reversed {
                graph.open_cell(self.query.start).is_some()
            } else {
                now.iter().all(holds)
            }
    }

    /// Whether the goal comes to the same cells as when the attempt began.
    fn has_same_ends(
        &self,
        attempt: &Attempt,
        graph: &Graph,
        Scratch { members, seeds, .. }: &Scratch,
    ) -> bool {
        let (starts, goals) = if attempt.is_reversed { (members, seeds) } else { (seeds, members) };
        let mut now = Vec::new();
        self.resolve_goal(graph, starts, &mut now)
            .is_ok_and(|extent| attempt.is_reversed || extent == attempt.extent)
            && {
                if attempt.is_reversed && now != *goals {
                    Self::keep_joined(graph, &mut now, starts[0]);
                }
                now == *goals
            }
    }

    fn has_same_substitutes(
        &self,
        graph: &Graph,
        Scratch { members, seeds, .. }: &Scratch,
        budget: &mut Budget,
    ) -> bool {
        let mut now = Vec::new();
        self.take_aim(graph, seeds, &mut now, budget).is_ok_and(|aim| aim.0 == Aim::Substitutes)
            && now == *members
    }
}
