use super::End;
use crate::cost::Cost;
use crate::index::Graph;
use crate::map::Scratch;
use crate::path::PathBuilder;
use crate::queue::QueueOrder;
use crate::rules::{Arrival, CheckedHook};
use crate::search::{BlockSearch, Forward, Node, Plan, RunOptions, SearchTree, Slot, Turning, ZeroEstimate};
use crate::store::Cell;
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
    /// The tiles on which a path may end, in order.
    tiles: Vec<Reached>,
    ways: Ways,
}

#[derive(Clone, Copy, Debug)]
struct Reached {
    pos: Pos,
    cost: f32,
    end: End,
}

#[derive(Clone, Debug)]
enum Ways {
    /// With the cost of a straight step.
    Blocks(Box<BlockSearch>, f32),
    /// By slot. The terms are those of all paths, with what a hook added to the step onto each entry.
    Tree(Vec<Entry>, Terms),
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    corner: Corner,
    cost: f32,
    parent: Slot,
}

impl Reach {
    /// Each tile with its cost, the start included, in order of position.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Pos, f32)> {
        self.tiles.iter().map(|tile| (tile.pos, tile.cost))
    }

    /// What it costs to reach a tile; `None` if it is out of range.
    pub fn cost(&self, pos: Pos) -> Option<f32> {
        self.find(pos).map(|tile| tile.cost)
    }

    /// The cheapest path to a tile; `None` if it is out of range.
    pub fn path_to(&self, pos: Pos) -> Option<Path> {
        let (Reached { cost, end, .. }, mut trace) = (self.find(pos)?, PathBuilder::default());
        let terms = match (&self.ways, end) {
            (Ways::Blocks(blocks, _), End::Place(place)) => {
                trace.read_hops(blocks, place);
                Terms::default()
            }
            (Ways::Tree(entries, terms), End::Node(slot)) => {
                let way = way_to(entries, slot);
                way.iter().rev().for_each(|&index| trace.prepend(entries[index].corner));
                trace.corners.reverse();
                let hook_costs =
                    way[1..].iter().filter_map(|&index| terms.hook_costs.get(index).copied()).collect();
                Terms {
                    start_facing: terms.start_facing,
                    has_gravity: terms.has_gravity,
                    hook_costs,
                    ..Terms::default()
                }
            }
            _ => return None,
        };
        Some(Path::new(&trace.corners, cost).with_terms(terms))
    }

    /// What that path costs up to each of its tiles.
    pub fn costs_to(&self, pos: Pos) -> Option<Vec<f32>> {
        match (&self.ways, self.find(pos)?.end) {
            (&Ways::Blocks(ref blocks, straight), End::Place(place)) => {
                let mut costs: Vec<f32> =
                    blocks.hops(place).map(|hop| cost::report(hop.so_far, straight)).collect();
                costs.reverse();
                Some(costs)
            }
            (Ways::Tree(entries, _), End::Node(slot)) => {
                Some(way_to(entries, slot).into_iter().map(|index| entries[index].cost).collect())
            }
            _ => None,
        }
    }

    fn find(&self, pos: Pos) -> Option<Reached> {
        Some(self.tiles[self.tiles.binary_search_by_key(&pos, |tile| tile.pos).ok()?])
    }

    /// From the cheapest of some different open cells, each with what has been paid by then.
    pub(super) fn from_starts(
        graph: &Graph,
        Scratch { tree, blocks, .. }: &mut Scratch,
        starts: &[(Cell, Cost)],
        facing: Option<Direction>,
        limit: Cost,
    ) -> Self {
        let by_blocks =
            BlockSearch::fits(graph).then(|| Self::by_blocks(graph, blocks, starts, limit)).flatten();
        by_blocks.unwrap_or_else(|| Self::by_tree(graph, tree, starts, facing, limit))
    }

    /// `None` if the costs lie too far apart for blocks.
    fn by_blocks(
        graph: &Graph,
        blocks: &mut BlockSearch,
        starts: &[(Cell, Cost)],
        limit: Cost,
    ) -> Option<Self> {
        blocks.start(graph, Plan { limit: Some(limit), ..Plan::default() }, starts.iter().copied());
        blocks.run(graph, None, &mut |_| false, &mut Budget::unlimited())?;
        let (mut tiles, straight) = (Vec::with_capacity(blocks.room()), graph.mover.straight);
        let may_bar = graph.mover.has(Feature::PassOnlyTiles);
        blocks.for_each_reached(|place, pos, cost| {
            if !may_bar || graph.may_end_on(blocks.cell(place)) {
                tiles.push(Reached { pos, cost: cost::report(cost, straight), end: End::Place(place) });
            }
        });
        if !BlockSearch::lists_in_order(graph.layout()) {
            tiles.sort_unstable_by_key(|tile| tile.pos);
        }
        Some(Self { tiles, ways: Ways::Blocks(blocks.ways().into(), straight) })
    }

    fn by_tree(
        graph: &Graph,
        tree: &mut SearchTree,
        starts: &[(Cell, Cost)],
        facing: Option<Direction>,
        limit: Cost,
    ) -> Self {
        tree.reset(graph.layout().len(), cost::STRAIGHT / 8, QueueOrder::Exact);
        for &(start, cost) in starts {
            tree.add_start(start, cost, 0);
        }
        let (rules, budget) = (RunOptions { limit, ..RunOptions::ONCE }, &mut Budget::unlimited());
        let turns = graph.mover.has(Feature::TurnCost);
        if turns {
            tree.run(&Turning::new(graph, facing), &ZeroEstimate, |_, _| false, rules, budget);
        } else {
            tree.run(&Forward::all(graph), &ZeroEstimate, |_, _| false, rules, budget);
        }
        let steps = tree.nodes.iter().map(|node| (tree.node(node.parent).cell(), node));
        let entry = |(from, node): (_, &Node)| Entry {
            corner: PathBuilder::corner(graph, from, node.cell(), node.arrival()),
            cost: graph.mover.report(node.cost),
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
            start_facing: facing.filter(|_| turns),
            has_gravity: graph.is_platformer(),
            hook_costs: steps.take_while(|_| graph.has_hook()).map(hook_cost).collect(),
            ..Terms::default()
        };
        let mut slots: Vec<Slot> = (0..entries.len() as Slot).collect();
        let pos = |slot: Slot| entries[slot as usize].corner.pos;
        slots.retain(|&slot| graph.may_end_on(tree.node(slot).cell()));
        slots.sort_unstable_by_key(|&slot| (pos(slot), tree.node(slot).cost, slot));
        slots.dedup_by_key(|slot| pos(*slot));
        let reached =
            |slot| Reached { pos: pos(slot), cost: entries[slot as usize].cost, end: End::Node(slot) };
        Self { tiles: slots.into_iter().map(reached).collect(), ways: Ways::Tree(entries, terms) }
    }
}

/// The indexes of the entries from the start to one.
fn way_to(entries: &[Entry], end: Slot) -> Vec<usize> {
    let parent =
        |&index: &usize| (entries[index].corner.leg != Leg::Start).then_some(entries[index].parent as usize);
    let mut way: Vec<usize> = std::iter::successors(Some(end as usize), parent).collect();
    way.reverse();
    way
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
        let graph = &graph.standing_on(start);
        let reach = self
            .scratch_pool
            .with(|scratch| Reach::from_starts(graph, scratch, &[(start, 0)], query.facing, limit));
        hook.as_ref().map_or(Ok(()), CheckedHook::check).map(|()| reach)
    }
}
