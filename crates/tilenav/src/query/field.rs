mod by_tree;
mod seeds;

use std::sync::Arc;

use by_tree::TreeField;
use seeds::Source;

use super::{End, target};
use crate::cost::Cost;
use crate::index::Graph;
use crate::path::Finish;
use crate::search::{BlockSearch, Course, Outcome, Plan, SearchTree};
use crate::store::{Cell, Layout};
use crate::{Budget, Changes, Direction, Feature, Goal, Map, Mover, Path, PathError, Pos, Revision, cost};

/// The work of one tile of a field that is filled by blocks.
const TILE_WORK: u64 = 9;

#[derive(Clone, Debug)]
enum Ways {
    Blocks(BlockSearch),
    Tree(TreeField),
}

/// The cost to a goal and the next tile toward it, from everywhere.
///
/// After an edit, [`Field::update`] mends only the tiles whose way changed. Clones share their tiles, until one of
/// them is mended and copies them all.
#[derive(Clone, Debug)]
pub struct Field {
    goal: Goal,
    source: Source,
    mover: Mover,
    max_cost: Option<f32>,
    ways: Arc<Ways>,
    layout: Arc<Layout>,
    /// In order of cell, each with its value above the lowest one.
    roots: Arc<[(Cell, Cost)]>,
    lowest: f64,
    /// The map that the ways stand for.
    seen: Option<Revision>,
    is_complete: bool,
}

impl Field {
    /// An empty field, for [`Field::update`] to fill.
    pub fn new(goal: Goal, mover: Mover) -> Self {
        Self {
            goal,
            source: Source::Goal,
            lowest: 0.0,
            mover,
            max_cost: None,
            ways: Arc::new(Ways::Blocks(BlockSearch::default())),
            layout: Arc::default(),
            roots: Arc::default(),
            seen: None,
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
        if let Source::Fleeing { toward, .. } = &mut self.source {
            toward.set_goal(goal.clone());
        }
        (self.goal, self.seen, self.is_complete) = (goal, None, false);
    }

    /// About how much work building a field takes.
    #[doc(hidden)]
    pub fn expected_work(map: &Map, mover: &Mover) -> u64 {
        let Ok(graph) = map.graph(mover) else { return 0 };
        let cells = map.store.layout.len();
        let each = 44 + graph.surcharge() + if graph.has_tolls() { 80 } else { 0 };
        let each = match BlockSearch::fits(&graph) {
            true if graph.table().is_some() => TILE_WORK,
            true => TILE_WORK + 2 * u64::from(mover.size.pow(2)),
            // A tile has about three headings that no other beats.
            false if mover.has(Feature::TurnCost) => 3 * SearchTree::slowed(each + 70, cells),
            false => SearchTree::slowed(each, cells),
        };
        each * graph.indexes.map_or(cells, |indexes| indexes.cost_stats.open) as u64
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
        self.max_cost.map_or(Ok(0), |cost| mover.limit(cost))?;
        if let Source::Fleeing { toward, .. } = &mut self.source {
            toward.max_cost = self.max_cost;
            toward.update(map, budget)?;
            if !toward.is_complete {
                return Ok(());
            }
        }
        if self.seen != Some(map.revision()) {
            self.catch_up(map, &graph, budget)?;
        }
        let limit = self.limit();
        let ways = Arc::make_mut(&mut self.ways);
        if let Ways::Blocks(blocks) = ways {
            if let Some(outcome) = blocks.run(&graph, None, &mut |_| false, budget) {
                self.is_complete = outcome == Outcome::Exhausted;
            } else {
                let mut tree = TreeField::default();
                tree.start(&graph, &self.roots);
                *ways = Ways::Tree(tree);
            }
        }
        if let Ways::Tree(tree) = ways {
            self.is_complete = tree.run(&graph, &self.roots, limit, budget);
        }
        Ok(())
    }

    /// The most that a tile may cost above the lowest value.
    fn limit(&self) -> Cost {
        // No tile near a threat is worse than the threat's own.
        let most =
            self.max_cost.map(|cost| if matches!(self.source, Source::Fleeing { .. }) { 0.0 } else { cost });
        most.and_then(|cost| self.mover.limit((f64::from(cost) - self.lowest) as f32).ok())
            .unwrap_or(Cost::MAX)
    }

    fn catch_up(&mut self, map: &Map, graph: &Graph, budget: &mut Budget) -> Result<(), PathError> {
        let ((roots, lowest), layout) = (self.list_roots(graph, budget)?, graph.layout());
        let has_same_roots = std::mem::replace(&mut self.lowest, lowest) == lowest
            && *roots == *self.roots
            && roots.iter().all(|(root, _)| layout.has_at(root.chunk(), self.layout.key(root.chunk())));
        let seen = self.seen.replace(map.revision()).filter(|_| has_same_roots);
        let is_worth_mending = |changes: &Changes| changes.size() <= 4096 + layout.len() as u64 / 4;
        let old = std::mem::replace(&mut self.layout, map.store.layout.clone());
        if let Some(changes) =
            seen.and_then(|seen| map.changes_for(&self.mover, seen)).filter(is_worth_mending)
        {
            match Arc::make_mut(&mut self.ways) {
                Ways::Blocks(blocks) => blocks.note_edits(graph, changes, budget),
                Ways::Tree(tree) => tree.note_edits(graph, &old, changes, budget),
            }
            return Ok(());
        }
        let fits = BlockSearch::fits(graph);
        if Arc::strong_count(&self.ways) > 1 || fits != matches!(*self.ways, Ways::Blocks(_)) {
            self.ways = Arc::new(if fits {
                Ways::Blocks(BlockSearch::default())
            } else {
                Ways::Tree(TreeField::default())
            });
        }
        let plan =
            Plan { course: Course::Backward, limit: self.max_cost.map(|_| self.limit()), ..Plan::default() };
        match Arc::make_mut(&mut self.ways) {
            Ways::Blocks(blocks) => {
                blocks.start(graph, plan, roots.iter().copied());
                // Growing a large field would copy all of it in one frame.
                blocks.reserve(if self.max_cost.is_some() { 0 } else { layout.len() });
            }
            Ways::Tree(tree) => tree.start(graph, &roots),
        }
        self.roots = roots.into();
        Ok(())
    }

    /// Where the cheapest way from a tile begins, and what it costs with the first turn.
    #[inline]
    fn way_from(&self, pos: Pos, facing: Option<Direction>) -> Option<(End, Cost)> {
        let level = self.layout.level(pos.level).filter(|_| self.is_complete)?;
        if facing.is_some_and(|facing| !level.lattice().directions().has(facing)) {
            return None;
        }
        if let Source::Fleeing { toward, .. } = &self.source {
            toward.way_from(pos, None)?;
        }
        match &*self.ways {
            Ways::Blocks(blocks) => blocks
                .find(pos.level, level.lattice().point(pos))
                .map(|(place, cost)| (End::Place(place), cost)),
            Ways::Tree(tree) => {
                let each_turn = self.mover.fixed(self.mover.turn_cost());
                let (slot, cost) = tree.way_from(level.cell(pos)?, level.lattice(), facing, each_turn)?;
                (cost <= self.limit()).then_some((End::Node(slot), cost))
            }
        }
    }

    fn tile_after(&self, (end, _): (End, Cost)) -> Option<Pos> {
        match (&*self.ways, end) {
            (Ways::Blocks(blocks), End::Place(place)) => blocks.tile_before(place),
            (Ways::Tree(tree), End::Node(slot)) => {
                tree.tree.ancestors(slot).nth(1).map(|next| self.layout.pos(next.cell()))
            }
            _ => None,
        }
    }

    fn report(&self, cost: Cost) -> f32 {
        (self.lowest + cost as f64 * (f64::from(self.mover.straight) / cost::STRAIGHT as f64)) as f32
    }

    /// What the way from a tile to the goal costs; `None` if there is none. The first step pays for no turn.
    pub fn cost(&self, from: Pos) -> Option<f32> {
        self.way_from(from, None).map(|way| self.report(way.1))
    }

    /// The same for a mover that faces one way. It is `None` too for a facing that the tile's lattice lacks.
    pub fn cost_facing(&self, from: Pos, facing: Direction) -> Option<f32> {
        self.way_from(from, Some(facing)).map(|way| self.report(way.1))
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
        let (end, _) =
            self.way_from(from, facing).filter(|way| self.is_current(map) && way.1 < cost::OVERFLOW)?;
        let graph = map.graph(&self.mover).ok()?;
        let facing = if self.mover.has(Feature::TurnCost) { facing } else { None };
        if any_angle {
            self.mover.check_with(Feature::AnyAngle).ok()?;
        }
        let mut path = map.scratch_pool.with(|scratch| {
            let (trace, finish) =
                (&mut scratch.trace, if any_angle { Finish::Taut } else { Finish::Straightened });
            let reading = match (&*self.ways, end) {
                (Ways::Blocks(blocks), End::Place(place)) => trace.read_blocks(&graph, blocks, place),
                (Ways::Tree(tree), End::Node(slot)) => {
                    (30 + graph.surcharge()) * trace.read_backward(&graph, &tree.tree, slot)
                }
                _ => return None,
            };
            budget.spend(400 + reading + trace.work(&graph, finish));
            Some(trace.finish(&graph, finish).under(&graph, [facing, None]))
        })?;
        budget.spend(target::listing_work(&self.goal) / 16);
        path.goal_index = target::index_of(&graph, &self.goal, path.end());
        Some(path)
    }
}
