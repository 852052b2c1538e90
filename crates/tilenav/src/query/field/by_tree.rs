//! A field with a node for each tile, for the movers and the costs that blocks cannot serve.

use crate::cost::Cost;
use crate::index::Graph;
use crate::rules::Arrival;
use crate::search::{
    Backward, Forward, Node, Outcome, RunOptions, SearchTree, Slot, Successors, Turning, ZeroEstimate,
};
use crate::store::{Cell, Changes, Layout};
use crate::{Budget, Direction, Feature, Lattice};

#[derive(Clone, Debug, Default)]
pub(super) struct TreeField {
    pub tree: SearchTree,
    /// Nodes that have lost their way, and whose children have yet to be told.
    orphans: Vec<Slot>,
    /// Cells whose neighbours may offer them a new way.
    rim: Vec<Cell>,
    /// Nodes of chunks that are gone, which still take room in the tree.
    dropped_nodes: usize,
}

impl TreeField {
    pub fn start(&mut self, graph: &Graph, roots: &[(Cell, Cost)]) {
        self.tree.reset_for_flood(graph);
        for &(cell, cost) in roots {
            self.tree.add_start(cell, cost, 0);
        }
        self.dropped_nodes = 0;
        self.orphans.clear();
        self.rim.clear();
    }

    /// Tells whether it is complete.
    pub fn run(&mut self, graph: &Graph, roots: &[(Cell, Cost)], limit: Cost, budget: &mut Budget) -> bool {
        let (tree, rules) = (&mut self.tree, RunOptions { limit, ..RunOptions::EXACT });
        while !budget.is_spent() {
            if let Some(slot) = self.orphans.pop() {
                budget.spend(cut_children(graph, tree, slot, &mut self.orphans));
                self.rim.push(tree.node(slot).cell());
            } else if let Some(cell) = self.rim.pop() {
                // A seed that had a better way than its own value may have lost that.
                if let Ok(index) = roots.binary_search_by_key(&cell, |root| root.0)
                    && tree.cheapest(cell).is_none_or(|slot| tree.node(slot).cost > roots[index].1)
                {
                    tree.add_start(cell, roots[index].1, 0);
                }
                budget.spend(Forward::all(graph).expand(Node::root(cell), |edge| {
                    tree.visit_slots_of(edge.to, SearchTree::reopen_if_closed);
                }));
            } else {
                let outcome = if graph.mover.has(Feature::TurnCost) {
                    tree.run(&Turning::backward(graph), &ZeroEstimate, |_, _| false, rules, budget)
                } else {
                    tree.run(&Backward(graph), &ZeroEstimate, |_, _| false, rules, budget)
                };
                if outcome == Outcome::Exhausted && self.dropped_nodes > tree.nodes.len() / 2 {
                    tree.compact();
                    self.dropped_nodes = 0;
                }
                return outcome == Outcome::Exhausted;
            }
        }
        false
    }

    /// `old` is the layout from before the edits.
    pub fn note_edits(&mut self, graph: &Graph, old: &Layout, changes: Changes, budget: &mut Budget) {
        let (tree, layout) = (&mut self.tree, graph.layout());
        // Those who went through a chunk that has been dropped lie next to an edit.
        if old.version != layout.version {
            let dropped = old.dropped_in(layout);
            let is_kept = |cell: Cell| dropped.binary_search(&cell.chunk()).is_err();
            self.orphans.retain(|&slot| is_kept(tree.node(slot).cell()));
            self.rim.retain(|&cell| is_kept(cell));
            self.dropped_nodes += dropped.iter().map(|&chunk| tree.forget(chunk)).sum::<usize>();
            tree.make_room(layout.len());
        }
        tree.queue.rewind();
        for edit in changes.extents(layout) {
            graph.near_edit(edit, |cell| {
                tree.visit_slots_of(cell, |tree, slot| {
                    if !holds(graph, tree, tree.node(slot)) {
                        tree.cut(slot);
                        self.orphans.push(slot);
                    }
                });
                self.rim.push(cell);
                budget.spend(40);
            });
        }
    }

    /// The node by which the cheapest way leaves a cell, and what it costs with the first turn.
    pub fn way_from(
        &self,
        cell: Cell,
        lattice: Lattice,
        facing: Option<Direction>,
        each_turn: Cost,
    ) -> Option<(Slot, Cost)> {
        let with_turn = |slot: Slot| {
            let node = self.tree.node(slot);
            let turns = facing
                .zip(node.arrival().reversed().heading())
                .map_or(0, |(from, to)| lattice.turns(from, to));
            (!node.is_cut()).then(|| (slot, node.cost + each_turn * Cost::from(turns)))
        };
        self.tree.slots_of(cell).filter_map(with_turn).min_by_key(|way| way.1)
    }
}

/// Whether the step from a node to its parent still exists and costs no more.
fn holds(graph: &Graph, tree: &SearchTree, node: Node) -> bool {
    node.is_cut() || node.arrival() == Arrival::Root || {
        let parent = tree.node(node.parent);
        let step = graph.price(node.cell(), parent.cell(), node.arrival().reversed());
        node.follows_from(graph, parent, parent.arrival().heading(), step)
    }
}

/// Returns the work done.
fn cut_children(graph: &Graph, tree: &mut SearchTree, slot: Slot, orphans: &mut Vec<Slot>) -> u64 {
    // A child whose step is gone, or leads where the move now ends, lies next to an edit and was cut there.
    Backward(graph).expand(tree.node(slot), |edge| {
        tree.visit_slots_of(edge.to, |tree, child| {
            let node = tree.node(child);
            if node.parent == slot && node.arrival() != Arrival::Root && !node.is_cut() {
                tree.cut(child);
                orphans.push(child);
            }
        });
    })
}
