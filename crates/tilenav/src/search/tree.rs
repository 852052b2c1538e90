//! The one search loop, and the tree of cheapest ways that it builds.

use super::Tolerance;
use crate::Budget;
use crate::Direction;
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::prefetch::prefetch;
use crate::queue::{Queue, QueueOrder};
use crate::rules::Arrival;
use crate::store::{CHUNK_SIDE, Cell, ChunkId, lengthen};

/// A node's place in the tree. Later nodes have higher slots.
pub(crate) type Slot = u32;

/// Sixteen bytes: the cell shares its word with the arrival and the closed flag.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub cost: Cost,
    pub parent: Slot,
    bits: u32,
}

const CELL_BITS: u32 = 27;
const CLOSED: u32 = 1 << 31;

impl Node {
    #[inline]
    fn new(cell: Cell, arrival: Arrival, cost: Cost, parent: Slot) -> Self {
        Self { cost, parent, bits: cell.0 | arrival.code() << CELL_BITS }
    }

    /// A node from which every way on is offered.
    pub fn root(cell: Cell) -> Self {
        Self::new(cell, Arrival::Root, 0, 0)
    }

    #[inline]
    pub fn cell(self) -> Cell {
        Cell(self.bits & ((1 << CELL_BITS) - 1))
    }

    #[inline]
    pub fn arrival(self) -> Arrival {
        Arrival::from_code(self.bits >> CELL_BITS)
    }

    #[inline]
    pub fn is_closed(self) -> bool {
        self.bits & CLOSED != 0
    }

    /// Whether the way here was lost to an edit and no other has been found.
    pub fn is_cut(self) -> bool {
        self.cost == Cost::MAX
    }

    /// Whether a step of some price, if there is one, leads here from a parent with a heading for no more than it costs.
    pub fn follows_from(
        self,
        graph: &Graph,
        parent: Self,
        heading: Option<Direction>,
        step: Option<Cost>,
    ) -> bool {
        let lattice = graph.layout().level_of(parent.cell()).lattice();
        let turn = graph.turn_cost(lattice, heading, self.arrival().heading());
        (parent.arrival() == Arrival::Root || !graph.ends_move(parent.cell()))
            && step
                .is_some_and(|step| parent.cost.saturating_add(step + turn).min(cost::OVERFLOW) <= self.cost)
    }
}

/// A way on from a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub to: Cell,
    pub arrival: Arrival,
    pub cost: Cost,
}

pub(crate) trait Successors {
    /// Whether the ways on from a node lead to its neighbours, so that those are worth loading ahead.
    const ARE_NEIGHBOURS: bool = false;

    /// Whether a cell has a node for each way of arriving, because the ways on depend on that.
    const HAS_HEADINGS: bool = false;

    /// Whether each edge has a [`toll`](Self::toll) on top, which is asked for only if it could matter.
    const HAS_TOLLS: bool = false;

    /// `None` if the edge is barred.
    #[inline]
    fn toll(&self, _from: Cell, _edge: Edge) -> Option<Cost> {
        Some(0)
    }

    /// Offers each way on from `node`, and returns the work done.
    fn expand(&self, node: Node, offer: impl FnMut(Edge)) -> u64;

    /// With headings: the most that a way on from a node costs more than it would after another arrival.
    #[inline]
    fn handicap(&self, _node: Node, _other: Arrival) -> Cost {
        0
    }

    /// Warns that the cell of this index may soon be expanded.
    #[inline]
    fn prefetch(&self, _index: usize) {}
}

pub(crate) trait Estimate {
    /// The work of one call.
    const WORK: u64;

    fn remaining(&self, cell: Cell) -> Cost;

    /// Warns that the cell of this index may soon be asked about.
    #[inline]
    fn prefetch(&self, _index: usize) {}
}

/// No estimate: Dijkstra's search.
pub(crate) struct ZeroEstimate;

impl Estimate for ZeroEstimate {
    const WORK: u64 = 4;

    #[inline]
    fn remaining(&self, _: Cell) -> Cost {
        0
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RunOptions {
    /// Whether a cheaper way reopens a closed node.
    pub reopen: bool,
    /// Ways that cost more than this are not followed.
    pub limit: Cost,
    pub tolerance: Tolerance,
}

impl RunOptions {
    pub const EXACT: Self = Self { reopen: true, limit: Cost::MAX, tolerance: Tolerance::NONE };
    pub const ONCE: Self = Self { reopen: false, limit: Cost::MAX, tolerance: Tolerance::NONE };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome<End = Slot> {
    Found(End),
    /// The open list ran dry.
    Exhausted,
    Paused,
}

impl<End> Outcome<End> {
    pub fn map<Other>(self, convert: impl FnOnce(End) -> Other) -> Outcome<Other> {
        match self {
            Self::Found(end) => Outcome::Found(convert(end)),
            Self::Exhausted => Outcome::Exhausted,
            Self::Paused => Outcome::Paused,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Opened {
    slot: Slot,
    cell: Cell,
    cost: Cost,
    was_closed: bool,
}

impl Opened {
    #[inline(always)]
    fn key(self, estimate: &impl Estimate, tolerance: Tolerance) -> Cost {
        tolerance.key(self.cost, estimate.remaining(self.cell), self.was_closed)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SearchTree {
    /// By cell: `base` plus the slot. Raising `base` forgets every node at once.
    slots: Vec<u32>,
    base: u32,
    /// Those of the map. The table may be longer, from a map that has since been restored.
    cells: usize,
    pub nodes: Vec<Node>,
    /// With headings, by slot: an earlier node of the same cell. The table of slots has the latest.
    siblings: Vec<Option<Slot>>,
    pub queue: Queue,
    /// The children of the node being expanded that have yet to be queued.
    opened: Vec<Opened>,
    pub expanded: u32,
    /// Whether the limit kept the search from anywhere.
    pub hit_limit: bool,
}

impl SearchTree {
    pub fn reset(&mut self, cells: usize, bucket: Cost, order: QueueOrder) {
        self.base += self.nodes.len() as u32;
        if self.base > 1 << 31 || self.base == 0 {
            (self.slots, self.base) = (vec![0; cells], 1);
        }
        self.make_room(cells);
        self.nodes.clear();
        self.siblings.clear();
        self.queue.reset(bucket, order);
        (self.expanded, self.hit_limit) = (0, false);
    }

    /// Lengthens the table of slots for chunks that have been added.
    pub fn make_room(&mut self, cells: usize) {
        lengthen(&mut self.slots, cells);
        self.cells = cells;
    }

    /// A copy without the table of slots, for [`unpack`](Self::unpack). No chunk may have been forgotten.
    pub fn pack(&self) -> Self {
        Self {
            slots: Vec::new(),
            nodes: self.nodes.clone(),
            siblings: self.siblings.clone(),
            queue: self.queue.clone(),
            opened: Vec::new(),
            ..*self
        }
    }

    pub fn unpack(&mut self, packed: &Self) {
        self.reset(packed.cells, 1, QueueOrder::Exact);
        *self = Self { slots: std::mem::take(&mut self.slots), base: self.base, ..packed.pack() };
        for (node, slot) in self.nodes.iter().zip(0..) {
            self.slots[node.cell().index()] = self.base + slot;
        }
    }

    /// Cuts the nodes of a chunk that has been dropped and frees their cells. Returns how many there were.
    pub fn forget(&mut self, chunk: ChunkId) -> usize {
        let slots: Vec<Slot> = chunk.cells().flat_map(|cell| self.slots_of(cell)).collect();
        for &slot in &slots {
            self.cut(slot);
        }
        self.slots[chunk.range()].fill(0);
        slots.len()
    }

    /// Removes the nodes that are cut, which gives the others new slots. The open list must be empty.
    pub fn compact(&mut self) {
        let mut kept = 0;
        let new_slot = |node: &Node| {
            kept += Slot::from(!node.is_cut());
            kept.saturating_sub(1)
        };
        let new_slots: Vec<Slot> = self.nodes.iter().map(new_slot).collect();
        self.nodes.retain(|node| !node.is_cut());
        self.slots.fill(0);
        let has_headings = !std::mem::take(&mut self.siblings).is_empty();
        for (node, slot) in self.nodes.iter_mut().zip(0..) {
            node.parent = new_slots[node.parent as usize];
            let earlier = std::mem::replace(&mut self.slots[node.cell().index()], self.base + slot);
            if has_headings {
                self.siblings.push(earlier.checked_sub(self.base));
            }
        }
    }

    /// For a search with no estimate that runs until the open list is dry.
    pub fn reset_for_flood(&mut self, graph: &Graph) {
        let shortest = cost::step(cost::STRAIGHT.min(graph.diagonal) as f32, graph.cheapest());
        self.reset(graph.layout().len(), shortest, QueueOrder::Loose);
    }

    /// What some work comes to on a map of so many cells, whose tables may outgrow the caches.
    #[inline]
    pub fn slowed(work: u64, cells: usize) -> u64 {
        if cells > 1 << 19 { work + work / 4 } else { work }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots) + self.nodes.capacity() * size_of::<Node>()
    }

    #[inline]
    pub fn slot(&self, cell: Cell) -> Option<Slot> {
        self.slots.get(cell.index())?.checked_sub(self.base)
    }

    #[inline]
    pub fn node(&self, slot: Slot) -> Node {
        self.nodes[slot as usize]
    }

    #[inline]
    fn sibling(&self, slot: Slot) -> Option<Slot> {
        *self.siblings.get(slot as usize)?
    }

    /// All nodes of a cell, the latest first. Only with headings are there several.
    #[inline]
    pub fn slots_of(&self, cell: Cell) -> impl Iterator<Item = Slot> {
        std::iter::successors(self.slot(cell), |&slot| self.sibling(slot))
    }

    /// The same for one who changes them.
    #[inline]
    pub fn visit_slots_of(&mut self, cell: Cell, mut visit: impl FnMut(&mut Self, Slot)) {
        let mut next = self.slot(cell);
        while let Some(slot) = next {
            visit(self, slot);
            next = self.sibling(slot);
        }
    }

    /// The best node of a cell to which a way is known, whatever its heading.
    #[inline]
    pub fn cheapest(&self, cell: Cell) -> Option<Slot> {
        self.slots_of(cell).min_by_key(|&slot| self.node(slot).cost).filter(|&slot| !self.node(slot).is_cut())
    }

    /// The node of a cell to which a way is known.
    pub fn reached(&self, cell: Cell) -> Option<Node> {
        self.slot(cell).map(|slot| self.node(slot)).filter(|node| !node.is_cut())
    }

    /// The nodes from `slot` back to its root.
    pub fn ancestors(&self, slot: Slot) -> impl Iterator<Item = Node> {
        let parent = |node: &Node| (node.arrival() != Arrival::Root).then(|| self.node(node.parent));
        std::iter::successors(Some(self.node(slot)), parent)
    }

    pub fn add_start(&mut self, cell: Cell, cost: Cost, estimate: Cost) {
        let slot = self.store(self.slot(cell), Node::new(cell, Arrival::Root, cost, 0));
        self.queue.push(cost + estimate, slot);
    }

    /// Has a node expanded again, or sooner.
    pub fn reopen(&mut self, slot: Slot, estimate: Cost) {
        let node = &mut self.nodes[slot as usize];
        if !node.is_cut() {
            node.bits &= !CLOSED;
            self.queue.push(node.cost + estimate, slot);
        }
    }

    pub fn reopen_if_closed(&mut self, slot: Slot) {
        if self.node(slot).is_closed() {
            self.reopen(slot, 0);
        }
    }

    pub fn cut(&mut self, slot: Slot) {
        let node = &mut self.nodes[slot as usize];
        (node.cost, node.bits) = (Cost::MAX, node.bits | CLOSED);
    }

    #[inline]
    fn store(&mut self, slot: Option<Slot>, node: Node) -> Slot {
        if let Some(slot) = slot {
            self.nodes[slot as usize] = node;
            return slot;
        }
        let slot = self.nodes.len() as Slot;
        self.slots[node.cell().index()] = self.base + slot;
        self.nodes.push(node);
        slot
    }

    /// A*. It can be called again after any outcome.
    #[inline]
    pub fn run(
        &mut self,
        successors: &impl Successors,
        estimate: &impl Estimate,
        mut is_goal: impl FnMut(Slot, Node) -> bool,
        rules: RunOptions,
        budget: &mut Budget,
    ) -> Outcome {
        self.run_keyed(successors, estimate, |slot, node, _| is_goal(slot, node), rules, budget)
    }

    /// The same for a test that is also told each node's key, which was the lowest in the open list.
    #[inline(never)]
    pub fn run_keyed<S: Successors, E: Estimate>(
        &mut self,
        successors: &S,
        estimate: &E,
        mut is_goal: impl FnMut(Slot, Node, Cost) -> bool,
        rules: RunOptions,
        budget: &mut Budget,
    ) -> Outcome {
        while !budget.is_spent() {
            let Some((key, slot)) = self.queue.pop() else { return Outcome::Exhausted };
            let node = self.node(slot);
            if node.is_closed() {
                continue;
            }
            self.nodes[slot as usize].bits |= CLOSED;
            self.expanded = self.expanded.saturating_add(1);
            if is_goal(slot, node, key) {
                return Outcome::Found(slot);
            }
            let mut children = 0;
            let work = successors.expand(
                node,
                #[inline(always)]
                |mut edge| {
                    if S::HAS_TOLLS {
                        let may_gain =
                            self.slot(edge.to).is_none_or(|old| self.node(old).cost > node.cost + edge.cost);
                        let Some(toll) = may_gain.then(|| successors.toll(node.cell(), edge)).flatten()
                        else {
                            return;
                        };
                        edge.cost += toll;
                    }
                    let child = if S::HAS_HEADINGS {
                        self.improve_heading(successors, slot, node.cost, edge, rules)
                    } else {
                        self.improve(slot, node.cost, edge, rules)
                    };
                    let Some(child) = child else { return };
                    children += 1;
                    if S::ARE_NEIGHBOURS {
                        self.queue.push(child.key(estimate, rules.tolerance), child.slot);
                        let row = CHUNK_SIDE as usize;
                        for index in [edge.to.index().wrapping_sub(row), edge.to.index() + row] {
                            estimate.prefetch(index);
                            prefetch(&self.slots, index);
                            successors.prefetch(index);
                        }
                    } else {
                        estimate.prefetch(edge.to.index());
                        successors.prefetch(edge.to.index());
                        self.opened.push(child);
                    }
                },
            );
            budget.spend(Self::slowed(work + children * E::WORK, self.cells));
            // Estimates of far cells come afterwards, so that the waits for their memory overlap.
            if !S::ARE_NEIGHBOURS {
                for child in self.opened.drain(..) {
                    self.queue.push(child.key(estimate, rules.tolerance), child.slot);
                }
            }
        }
        Outcome::Paused
    }

    /// Notes the way over an edge, unless a node of its cell does as well from any heading.
    fn improve_heading(
        &mut self,
        successors: &impl Successors,
        parent: Slot,
        so_far: Cost,
        edge: Edge,
        rules: RunOptions,
    ) -> Option<Opened> {
        let (cost, cell) = ((so_far + edge.cost).min(cost::OVERFLOW), edge.to);
        let (latest, mut same) = (self.slot(cell), None);
        for slot in self.slots_of(cell) {
            let old = self.node(slot);
            let is_same = old.arrival() == edge.arrival;
            if old.cost.saturating_add(successors.handicap(old, edge.arrival)) <= cost
                || is_same && old.is_closed() && !rules.reopen
            {
                return None;
            }
            same = same.or(is_same.then_some(slot));
        }
        if cost > rules.limit {
            self.hit_limit = true;
            return None;
        }
        let was_closed = same.is_some_and(|slot| self.node(slot).is_closed());
        let slot = self.store(same, Node::new(cell, edge.arrival, cost, parent));
        if same.is_none() {
            self.siblings.resize(slot as usize, None);
            self.siblings.push(latest);
        }
        Some(Opened { slot, cell, cost, was_closed })
    }

    /// Notes the way over an edge, if it is the cheapest so far.
    #[inline(always)]
    fn improve(&mut self, parent: Slot, so_far: Cost, edge: Edge, rules: RunOptions) -> Option<Opened> {
        let (cost, cell) = ((so_far + edge.cost).min(cost::OVERFLOW), edge.to);
        let entry = &mut self.slots[cell.index()];
        let (mut slot, mut was_closed) = (entry.wrapping_sub(self.base), false);
        let old = self.nodes.get_mut(slot as usize);
        if let Some(old) = &old {
            was_closed = old.is_closed();
            if old.cost <= cost || was_closed && !rules.reopen {
                return None;
            }
        }
        if cost > rules.limit {
            self.hit_limit = true;
            return None;
        }
        let node = Node::new(cell, edge.arrival, cost, parent);
        if let Some(old) = old {
            *old = node;
        } else {
            slot = self.nodes.len() as Slot;
            *entry = self.base + slot;
            self.nodes.push(node);
        }
        Some(Opened { slot, cell, cost, was_closed })
    }
}
