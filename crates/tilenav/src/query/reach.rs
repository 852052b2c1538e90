use crate::map::Scratch;
use crate::path::PathBuilder;
use crate::queue::QueueOrder;
use crate::rules::{Arrival, CheckedHook};
use crate::search::{Forward, Node, RunOptions, Turning, ZeroEstimate};
use crate::{
    Budget, Corner, Direction, Feature, Leg, Map, Mover, Path, PathError, Pos, StepHook, Terms, cost,
};

/// A request for the tiles within a cost of a start.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ReachQuery<'a> {
    /// Where the mover stands.
    pub start: Pos,
    /// The most that a way may cost, inclusive.
    pub max_cost: f32,
    /// The way that it faces. Without one, its first step needs no [turn](Mover::set_turn_cost).
    pub facing: Option<Direction>,
    /// Adds to the cost of each step, or forbids it.
    pub hook: Option<StepHook<'a>>,
}

impl ReachQuery<'_> {
    /// With no facing and no hook.
    pub const fn new(start: Pos, max_cost: f32) -> Self {
        Self { start, max_cost, facing: None, hook: None }
    }
}

/// The tiles that a mover can reach for a given cost, as the map was when it was asked.
#[derive(Clone, Debug)]
pub struct Reach {
    entries: Vec<Entry>,
    /// The cheapest entry of each tile on which a path may end, in order of position.
    by_pos: Vec<u32>,
    /// Those of all its paths, with what a hook added to the step onto each entry.
    terms: Terms,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    corner: Corner,
    cost: f32,
    parent: u32,
}

impl Reach {
    /// Each tile with its cost, the start included, in order of position.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Pos, f32)> {
        self.by_pos
            .iter()
            .map(|&index| self.entries[index as usize])
            .map(|entry| (entry.corner.pos, entry.cost))
    }

    /// What it costs to reach a tile; `None` if it is out of range.
    pub fn cost(&self, pos: Pos) -> Option<f32> {
        self.index_of(pos).map(|index| self.entries[index].cost)
    }

    /// The cheapest path to a tile; `None` if it is out of range.
    pub fn path_to(&self, pos: Pos) -> Option<Path> {
        let (way, mut trace) = (self.way_to(pos)?, PathBuilder::default());
        way.iter().rev().for_each(|&index| trace.prepend(self.entries[index].corner));
        trace.corners.reverse();
        let hook_costs =
            way[1..].iter().filter_map(|&index| self.terms.hook_costs.get(index).copied()).collect();
        let Terms { start_facing, has_gravity, .. } = self.terms;
        let terms = Terms { start_facing, has_gravity, hook_costs, ..Terms::default() };
        Some(Path::new(&trace.corners, self.cost(pos)?).with_terms(terms))
    }

    /// What that path costs up to each of its tiles.
    pub fn costs_to(&self, pos: Pos) -> Option<Vec<f32>> {
        Some(self.way_to(pos)?.into_iter().map(|index| self.entries[index].cost).collect())
    }

    /// The indexes of the entries from the start to a tile.
    fn way_to(&self, pos: Pos) -> Option<Vec<usize>> {
        let parent = |&index: &usize| {
            let Entry { corner, parent, .. } = self.entries[index];
            (corner.leg != Leg::Start).then_some(parent as usize)
        };
        let mut way: Vec<usize> = std::iter::successors(Some(self.index_of(pos)?), parent).collect();
        way.reverse();
        Some(way)
    }

    fn index_of(&self, pos: Pos) -> Option<usize> {
        let place =
            self.by_pos.binary_search_by_key(&pos, |&index| self.entries[index as usize].corner.pos).ok()?;
        Some(self.by_pos[place] as usize)
    }
}

impl Map {
    /// Every tile that the mover can reach from `start` for at most `max_cost`.
    ///
    /// # Errors
    /// If the mover or the limit is invalid, or the start is blocked or off the map.
    pub fn reach(&self, mover: &Mover, start: Pos, max_cost: f32) -> Result<Reach, PathError> {
        self.solve_reach(mover, &ReachQuery::new(start, max_cost))
    }

    /// The same with a facing or a hook.
    ///
    /// # Errors
    /// As for [`reach`](Self::reach), and if the facing or a cost that the hook gives is invalid.
    pub fn solve_reach(&self, mover: &Mover, query: &ReachQuery) -> Result<Reach, PathError> {
        let hook = query.hook.map(CheckedHook::new);
        let (graph, limit) = (self.graph(mover)?.hooked(hook.as_ref()), mover.limit(query.max_cost)?);
        let start = graph.start(query.start)?;
        graph.check_facing(query.start, query.facing)?;
        let (graph, turns) = (graph.standing_on(start), mover.has(Feature::TurnCost));
        let reach = self.scratch_pool.with(|Scratch { tree, .. }| {
            tree.reset(graph.layout().len(), cost::STRAIGHT / 8, QueueOrder::Exact);
            tree.add_start(start, 0, 0);
            let (rules, budget) = (RunOptions { limit, ..RunOptions::ONCE }, &mut Budget::unlimited());
            if turns {
                tree.run(&Turning::new(&graph, query.facing), &ZeroEstimate, |_, _| false, rules, budget);
            } else {
                tree.run(&Forward::all(&graph), &ZeroEstimate, |_, _| false, rules, budget);
            }
            let steps = tree.nodes.iter().map(|node| (tree.node(node.parent).cell(), node));
            let entry = |(from, node): (_, &Node)| Entry {
                corner: PathBuilder::corner(&graph, from, node.cell(), node.arrival()),
                cost: mover.report(node.cost),
                parent: node.parent,
            };
            let entries: Vec<Entry> = steps.clone().map(entry).collect();
            let hook_cost = |(from, node): (_, &Node)| {
                (node.arrival() != Arrival::Root)
                    .then(|| graph.hook_cost(from, node.cell()))
                    .flatten()
                    .unwrap_or(0.0)
            };
            let terms = Terms {
                start_facing: query.facing.filter(|_| turns),
                has_gravity: graph.is_platformer(),
                hook_costs: steps.take_while(|_| hook.is_some()).map(hook_cost).collect(),
                ..Terms::default()
            };
            let mut by_pos: Vec<u32> = (0..entries.len() as u32).collect();
            let pos = |slot: u32| entries[slot as usize].corner.pos;
            if mover.has_options() {
                by_pos.retain(|&slot| graph.may_end_on(tree.node(slot).cell()));
                by_pos.sort_unstable_by_key(|&slot| (pos(slot), tree.node(slot).cost, slot));
                by_pos.dedup_by_key(|slot| pos(*slot));
            } else {
                by_pos.sort_unstable_by_key(|&slot| pos(slot));
            }
            Reach { entries, by_pos, terms }
        });
        hook.as_ref().map_or(Ok(()), CheckedHook::check).map(|()| reach)
    }
}
