use std::sync::Arc;

use super::target;
use crate::cost::Cost;
use crate::index::Graph;
use crate::path::Finish;
use crate::rules::Arrival;
use crate::search::{
    Backward, Forward, Node, Outcome, PlainBackward, RunOptions, SearchTree, Slot, Successors, Turning,
    ZeroEstimate,
};
use crate::store::{Cell, Layout};
use crate::{Budget, Changes, Direction, Feature, Goal, Map, Mover, Path, PathError, Pos, Revision, cost};

/// The cost to a goal and the next tile toward it, from everywhere.
///
/// After an edit, [`Field::update`] mends only the tiles whose way changed. Clones share their tiles, until one of
/// them is mended and copies them all.
#[derive(Clone, Debug)]
pub struct Field {
    goal: Goal,
    mover: Mover,
    max_cost: Option<f32>,
    tree: Arc<SearchTree>,
    layout: Arc<Layout>,
    roots: Arc<[Cell]>,
    /// The map that the tree stands for.
    seen: Option<Revision>,
    /// Nodes that have lost their way, and whose children have yet to be told.
    orphans: Vec<Slot>,
    /// Cells whose neighbours may offer them a new way.
    rim: Vec<Cell>,
    /// Nodes of chunks that are gone, which still take room in the tree.
    dropped_nodes: usize,
    is_complete: bool,
}

impl Field {
    /// An empty field, for [`Field::update`] to fill.
    pub fn new(goal: Goal, mover: Mover) -> Self {
        Self {
            goal,
            mover,
            max_cost: None,
            tree: Arc::default(),
            layout: Arc::default(),
            roots: Arc::default(),
            seen: None,
            orphans: Vec::new(),
            rim: Vec::new(),
            dropped_nodes: 0,
            is_complete: false,
        }
    }

    /// Leaves out the tiles whose way costs more than this, which saves the work of reaching them.
    #[must_use]
    pub fn max_cost(self, cost: f32) -> Self {
        Self { max_cost: Some(cost), seen: None, is_complete: false, ..self }
    }

    /// Empties the field for another goal. Unlike a new one, it keeps its memory.
    pub fn set_goal(&mut self, goal: Goal) {
        (self.goal, self.seen, self.is_complete) = (goal, None, false);
    }

    /// About how much work building a field takes.
    #[doc(hidden)]
    pub fn expected_work(map: &Map, mover: &Mover) -> u64 {
        let open =
            map.graph(mover).ok().and_then(|graph| graph.indexes).map(|indexes| indexes.cost_stats.open);
        let cells = map.store.layout.len();
        let rules = map.graph(mover).ok().filter(|_| mover.has_options());
        let each = 44 + rules.map_or(0, |graph| graph.surcharge() + if graph.has_tolls() { 80 } else { 0 });
        // A tile has about three headings that no other beats.
        let each = if mover.has(Feature::TurnCost) { 3 * (each + 70) } else { each };
        SearchTree::slowed(each, cells) * open.unwrap_or(cells) as u64
    }

    /// Where the field leads.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Whom it is for.
    pub fn mover(&self) -> &Mover {
        &self.mover
    }

    /// The [`max_cost`](Self::max_cost), if it has one.
    pub fn get_max_cost(&self) -> Option<f32> {
        self.max_cost
    }

    /// Whether the field is complete and true of the map as it is now.
    pub fn is_current(&self, map: &Map) -> bool {
        self.is_complete && self.seen == Some(map.revision())
    }

    /// Builds or mends the field within the budget. It answers nothing until it is complete.
    ///
    /// # Errors
    /// If the mover, the goal or the limit is invalid, or the goal is blocked or off the map.
    pub fn update(&mut self, map: &Map, budget: &mut Budget) -> Result<(), PathError> {
        if self.is_current(map) {
            return Ok(());
        }
        self.is_complete = false;
        let mover = self.mover.clone();
        let graph = map.graph(&mover)?;
        let rules = RunOptions { limit: self.limit()?, ..RunOptions::EXACT };
        if self.seen != Some(map.revision()) {
            self.catch_up(map, &graph, budget)?;
        }
        let tree = Arc::make_mut(&mut self.tree);
        while !budget.is_spent() {
            if let Some(slot) = self.orphans.pop() {
                budget.spend(cut_children(&graph, tree, slot, &mut self.orphans));
                self.rim.push(tree.node(slot).cell());
            } else if let Some(cell) = self.rim.pop() {
                let node = Node::root(cell);
                budget.spend(Forward::all(&graph).expand(node, |edge| {
                    tree.visit_slots_of(edge.to, SearchTree::reopen_if_closed);
                }));
            } else {
                let outcome = if mover.has(Feature::TurnCost) {
                    tree.run(&Turning::backward(&graph), &ZeroEstimate, |_, _| false, rules, budget)
                } else if graph.needs_every_step() {
                    tree.run(&Backward(&graph), &ZeroEstimate, |_, _| false, rules, budget)
                } else {
                    tree.run(&PlainBackward(&graph), &ZeroEstimate, |_, _| false, rules, budget)
                };
                self.is_complete = outcome == Outcome::Exhausted;
                if self.is_complete && self.dropped_nodes > tree.nodes.len() / 2 {
                    tree.compact();
                    self.dropped_nodes = 0;
                }
                break;
            }
        }
        Ok(())
    }

    fn limit(&self) -> Result<Cost, PathError> {
        self.max_cost.map_or(Ok(Cost::MAX), |cost| self.mover.limit(cost))
    }

    fn catch_up(&mut self, map: &Map, graph: &Graph, budget: &mut Budget) -> Result<(), PathError> {
        let (mut roots, layout) = (Vec::new(), graph.layout());
        target::list_all(graph, &self.goal, &mut roots)?;
        let has_same_roots = *roots == *self.roots
            && roots.iter().all(|root| layout.has_at(root.chunk(), self.layout.key(root.chunk())));
        let seen = self.seen.replace(map.revision()).filter(|_| has_same_roots);
        let is_worth_mending = |changes: &Changes| changes.size() <= 4096 + layout.len() as u64 / 4;
        let Some(changes) = seen.and_then(|seen| map.changes_for(&self.mover, seen)).filter(is_worth_mending)
        else {
            if Arc::strong_count(&self.tree) > 1 {
                self.tree = Arc::default();
            }
            let tree = Arc::make_mut(&mut self.tree);
            tree.reset_for_flood(graph);
            for &cell in &roots {
                tree.add_start(cell, 0, 0);
            }
            self.layout = map.store.layout.clone();
            self.roots = roots.into();
            self.dropped_nodes = 0;
            self.orphans.clear();
            self.rim.clear();
            return Ok(());
        };
        self.follow_layout(&map.store.layout);
        let tree = Arc::make_mut(&mut self.tree);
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
        Ok(())
    }

    /// Lets go of the chunks that have been dropped. Those who went through them lie next to an edit.
    fn follow_layout(&mut self, layout: &Arc<Layout>) {
        if self.layout.version != layout.version {
            let dropped = self.layout.dropped_in(layout);
            let is_kept = |cell: Cell| dropped.binary_search(&cell.chunk()).is_err();
            self.orphans.retain(|&slot| is_kept(self.tree.node(slot).cell()));
            self.rim.retain(|&cell| is_kept(cell));
            let tree = Arc::make_mut(&mut self.tree);
            self.dropped_nodes += dropped.iter().map(|&chunk| tree.forget(chunk)).sum::<usize>();
            tree.make_room(layout.len());
            self.layout.clone_from(layout);
        }
    }

    /// The node by which the cheapest way leaves a tile, and what it costs with the first turn.
    fn way_from(&self, pos: Pos, facing: Option<Direction>) -> Option<(Slot, Cost)> {
        let cell = self.layout.cell(pos)?;
        if !self.is_complete {
            return None;
        }
        let Some(facing) = facing else {
            return self.tree.cheapest(cell).map(|slot| (slot, self.tree.node(slot).cost));
        };
        let (lattice, each_turn) =
            (self.layout.level_of(cell).lattice(), self.mover.fixed(self.mover.turn_cost()));
        if !lattice.directions().has(facing) {
            return None;
        }
        let with_turn = |slot: Slot| {
            let node = self.tree.node(slot);
            let turns = node.arrival().reversed().heading().map_or(0, |way| lattice.turns(facing, way));
            (!node.is_cut()).then(|| (slot, node.cost + each_turn * Cost::from(turns)))
        };
        let limit = self.limit().ok()?;
        self.tree.slots_of(cell).filter_map(with_turn).min_by_key(|way| way.1).filter(|way| way.1 <= limit)
    }

    fn tile_after(&self, (slot, _): (Slot, Cost)) -> Option<Pos> {
        self.tree.ancestors(slot).nth(1).map(|next| self.layout.pos(next.cell()))
    }

    /// What the way from a tile to the goal costs; `None` if there is none. The first step pays for no turn.
    pub fn cost(&self, from: Pos) -> Option<f32> {
        self.way_from(from, None).map(|way| self.mover.report(way.1))
    }

    /// The same for a mover that faces one way. It is `None` too for a facing that the tile's lattice lacks.
    pub fn cost_facing(&self, from: Pos, facing: Direction) -> Option<f32> {
        self.way_from(from, Some(facing)).map(|way| self.mover.report(way.1))
    }

    /// The next tile on the way; `None` at the goal, and where there is no way.
    pub fn next(&self, from: Pos) -> Option<Pos> {
        self.tile_after(self.way_from(from, None)?)
    }

    /// The same for a mover that faces one way. One that pays for turns keeps to a cheapest path only if it asks
    /// with the direction of its last step.
    pub fn next_facing(&self, from: Pos, facing: Direction) -> Option<Pos> {
        self.tile_after(self.way_from(from, Some(facing))?)
    }

    /// The whole way from a tile. `None` if there is none, the field is not current, or the mover
    /// [cannot](Mover::check_with) go at any angle.
    pub fn path(&self, map: &Map, from: Pos, any_angle: bool, budget: &mut Budget) -> Option<Path> {
        self.path_facing(map, from, None, any_angle, budget)
    }

    /// The same with a [start facing](crate::Query::start_facing).
    pub fn path_facing(
        &self,
        map: &Map,
        from: Pos,
        facing: Option<Direction>,
        any_angle: bool,
        budget: &mut Budget,
    ) -> Option<Path> {
        let (slot, _) =
            self.way_from(from, facing).filter(|way| self.is_current(map) && way.1 < cost::OVERFLOW)?;
        let graph = map.graph(&self.mover).ok()?;
        let facing = if self.mover.has(Feature::TurnCost) { facing } else { None };
        if any_angle {
            self.mover.check_with(Feature::AnyAngle).ok()?;
        }
        let mut path = map.scratch_pool.with(|scratch| {
            budget.spend(400 + 30 * scratch.trace.read_backward(&graph, &self.tree, slot));
            scratch
                .trace
                .finish(&graph, if any_angle { Finish::Taut } else { Finish::Straightened })
                .under(&graph, [facing, None])
        });
        path.goal_index = target::index_of(&graph, &self.goal, path.end());
        Some(path)
    }
}

/// Whether the step from a node to its parent still exists and costs no more.
fn holds(graph: &Graph, tree: &SearchTree, node: Node) -> bool {
    let (cell, parent) = (node.cell(), tree.node(node.parent));
    let step = match node.arrival().reversed() {
        _ if node.is_cut() => return true,
        Arrival::Root => return true,
        Arrival::Link => graph.link_between(cell, parent.cell()),
        Arrival::Step(way) => {
            graph.step(cell, way).map(|onto| graph.step_cost(graph.layout().level_of(cell), way, onto))
        }
    };
    let lattice = graph.layout().level_of(parent.cell()).lattice();
    let turn = graph.turn_cost(lattice, node.arrival().heading(), parent.arrival().heading());
    let step = step
        .filter(|_| parent.arrival() == Arrival::Root || !graph.ends_move(parent.cell()))
        .and_then(|step| Some(step + turn + graph.toll(cell, parent.cell(), node.arrival())?));
    step.is_some_and(|step| parent.cost.saturating_add(step).min(cost::OVERFLOW) <= node.cost)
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
