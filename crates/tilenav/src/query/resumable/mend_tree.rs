//! Mends a paused tree: it loses the ways that edits have broken, and looks again wherever it may have missed one.

use super::{Aim, Attempt, Search};
use crate::Budget;
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::goal_test::GoalTest;
use crate::query::target;
use crate::rules::Arrival;
use crate::search::{Backward, Node, SearchTree, Slot, Successors};
use crate::store::Changes;

/// So many mends after which a tree was no larger than before count as one restart.
const SETBACKS: u32 = 6;

/// How a tree has fared under edits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mends {
    most_closed: usize,
    setbacks: u32,
}

impl Search {
    /// Tells whether the attempt can go on. The open list is left to the caller.
    pub(super) fn mend_tree(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        Scratch { tree, members, .. }: &mut Scratch,
        changes: Changes,
        budget: &mut Budget,
    ) -> bool {
        let mut is_touched = vec![false; tree.nodes.len()];
        for edit in changes.extents(graph.layout()) {
            graph.near_edit(edit, |cell| {
                tree.slots_of(cell).for_each(|slot| is_touched[slot as usize] = true);
                budget.spend(4);
            });
        }
        let mends = attempt.mends.get_or_insert_default();
        let closed = tree.nodes.iter().filter(|node| node.is_closed() && !node.is_cut()).count();
        if closed <= mends.most_closed {
            mends.setbacks += 1;
            self.restarts += u32::from(mends.setbacks.is_multiple_of(SETBACKS));
        }
        mends.most_closed = mends.most_closed.max(closed);
        let cut = self.cut_broken_ways(attempt, graph, tree, &is_touched, budget);
        if attempt.best_end.is_some_and(|(_, end)| is_touched[end as usize] || tree.node(end).is_cut()) {
            return false;
        }
        for cell in cut.iter().map(|&slot| tree.node(slot).cell()).filter(|&cell| graph.is_open(cell)) {
            budget.spend(Backward(graph).expand(Node::root(cell), |edge| {
                tree.slots_of(edge.to).for_each(|slot| is_touched[slot as usize] = true);
            }));
        }
        (0..).zip(is_touched).filter(|node| node.1).for_each(|(slot, _)| tree.reopen_if_closed(slot));
        if matches!(attempt.aim, Aim::Flood(_)) {
            members.retain(|&cell| tree.cheapest(cell).is_some() && graph.may_end_on(cell));
            if members.is_empty() {
                attempt.aim = Aim::Flood(f64::INFINITY);
                let mut note = self.goal_test(attempt, graph, members);
                tree.nodes.iter().filter(|node| !node.is_cut()).for_each(|node| _ = note(node.cell()));
                budget.spend(10 * tree.nodes.len() as u64);
            }
        }
        true
    }

    /// Returns the nodes that it has cut.
    fn cut_broken_ways(
        &self,
        attempt: &Attempt,
        graph: &Graph,
        tree: &mut SearchTree,
        is_touched: &[bool],
        budget: &mut Budget,
    ) -> Vec<Slot> {
        let ([start_facing, _], mut cut) = (self.facings(attempt, graph), Vec::new());
        // A parent mostly comes before its children, so few rounds are needed.
        for round in 0.. {
            let known = cut.len();
            for slot in 0..tree.nodes.len() as Slot {
                let node = tree.node(slot);
                if node.is_cut() || node.arrival() == Arrival::Root {
                    continue;
                }
                let parent = tree.node(node.parent);
                let mut is_broken = || {
                    budget.spend(40);
                    let heading = if parent.arrival() == Arrival::Root {
                        start_facing
                    } else {
                        parent.arrival().heading()
                    };
                    !node.follows_from(
                        graph,
                        parent,
                        heading,
                        graph.price(parent.cell(), node.cell(), node.arrival()),
                    )
                };
                if parent.is_cut() || round == 0 && is_touched[node.parent as usize] && is_broken() {
                    tree.cut(slot);
                    cut.push(slot);
                }
            }
            budget.spend(3 * tree.nodes.len() as u64);
            if cut.len() == known {
                break;
            }
        }
        cut
    }

    /// Whether edits have let a flood come to the goal, which was out of reach when it began.
    pub(super) fn has_flooded_goal(
        &self,
        graph: &Graph,
        Scratch { tree, seeds, .. }: &Scratch,
        budget: &mut Budget,
    ) -> bool {
        let (mut members, mut end_test) = (Vec::new(), GoalTest::default());
        let has_flooded = self.resolve_goal(graph, seeds, &mut members).is_ok() && {
            let mut cells = tree.nodes.iter().filter(|node| !node.is_cut()).map(|node| node.cell());
            cells.any(|cell| target::accepts(graph, &self.query.goal, &members, &mut end_test, cell))
        };
        budget.spend(self.listing_work() + 10 * tree.nodes.len() as u64 + end_test.take_work());
        has_flooded
    }
}
