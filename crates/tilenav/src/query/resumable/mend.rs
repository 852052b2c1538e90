use super::{Aim, Attempt, Method, Search};
use crate::Map;
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::target;
use crate::search::{CombinedEstimate, Slot};

impl Search {
    /// Brings a paused attempt up to date; `None` if it must start again.
    ///
    /// Ways that got cheaper are spread by reopening. Ways that got dearer are left in the tree, and
    /// noticed only if the answer uses one.
    pub(super) fn mend(
        &self,
        mut attempt: Attempt,
        map: &Map,
        graph: &Graph,
        scratch: &mut Scratch,
    ) -> Option<Attempt> {
        let edits = map.edits_since(attempt.revision)?;
        let Scratch { tree, members, .. } = scratch;
        let has_same_ends = attempt.aim == Aim::Goal && !self.query.goal.needs_sight() && {
            let mut now = Vec::new();
            graph
                .open_cell(self.query.start)
                .is_some_and(|start| tree.slot(start) == Some(0) && tree.node(0).cost == 0)
                && target::resolve(graph, &self.query.goal, &mut now).is_ok()
                && now == *members
        };
        let mut touched = Vec::new();
        let mut touches_goal = false;
        for &edit in edits {
            graph.near_edit(edit, |cell| {
                touched.extend(tree.slot(cell));
                touches_goal |= members.binary_search(&cell).is_ok();
            });
        }
        let is_textbook = self.query.heuristic.is_some();
        if attempt.method != Method::Plain
            || !has_same_ends
            || touches_goal
            || is_textbook && !touched.is_empty()
        {
            return None;
        }
        attempt.revision = map.revision();
        if !is_textbook {
            attempt.is_mended = true;
            if CombinedEstimate::new(graph, attempt.extent, members).stamp() != attempt.stamp {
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
}
