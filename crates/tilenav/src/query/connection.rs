//! Whether tiles are joined, without the way between them.

use super::remoteness::Remoteness;
use crate::cost;
use crate::index::Graph;
use crate::map::Scratch;
use crate::queue::QueueOrder;
use crate::search::{
    Backward, CombinedEstimate, Forward, Node, Outcome, RunOptions, SearchTree, Successors, ZeroEstimate,
};
use crate::store::Cell;
use crate::{Budget, Feature, Goal, Map, Mover, Pos, Region};

/// The work that each end of a search for a connection does in its turn.
const TURN: u64 = 3000;

/// Tells, for one tile after another, whether it can be reached from a start.
///
/// Where regions cannot say, a search heads for the tile while another spreads back from it. So a
/// tile that is shut in, or a start that is, costs only as much as its pocket holds.
pub(super) struct Connections<'a> {
    map: &'a Map,
    graph: &'a Graph<'a>,
    start: Cell,
    forward: &'a mut SearchTree,
    backward: &'a mut SearchTree,
    /// Whether the tree holds all that the start reaches, and all that reaches some tile that it does not.
    is_forward_whole: bool,
    is_backward_whole: bool,
}

impl Connections<'_> {
    pub fn with<T>(map: &Map, graph: &Graph, start: Cell, work: impl FnOnce(&mut Connections) -> T) -> T {
        map.scratch_pool.with(|Scratch { tree: forward, .. }| {
            map.scratch_pool.with(|Scratch { tree: backward, .. }| {
                work(&mut Connections {
                    map,
                    graph,
                    start,
                    forward,
                    backward,
                    is_forward_whole: false,
                    is_backward_whole: false,
                })
            })
        })
    }

    pub fn reaches(&mut self, cell: Cell) -> bool {
        let (map, graph, start) = (self.map, self.graph, self.start);
        let answer = known(graph, start, cell).or_else(|| {
            if graph.mover.has(Feature::MoveEndingTiles) {
                self.search(cell, &mut Budget::unlimited())
            } else {
                map.spare_regions
                    .leads(graph, map.revision(), [start, cell], |budget| self.search(cell, budget))
            }
        });
        answer == Some(true)
    }

    /// `None` if the budget runs out first.
    fn search(&mut self, cell: Cell, budget: &mut Budget) -> Option<bool> {
        let (graph, start) = (self.graph, self.start);
        if self.is_forward_whole
            || self.is_backward_whole && self.backward.slot(cell).is_some() && !graph.ends_move(cell)
        {
            return Some(self.is_forward_whole && self.forward.slot(cell).is_some());
        }
        let step = cost::step(cost::STRAIGHT as f32, graph.cheapest());
        self.forward.reset(graph.layout().len(), step / 16, QueueOrder::Exact);
        self.forward.add_start(start, 0, 0);
        self.backward.reset_for_flood(graph);
        self.backward.add_start(cell, 0, 0);
        let (steps, estimate) =
            (Forward::all(graph), CombinedEstimate::new(graph, graph.layout().extent_of(&[cell]), &[cell]));
        self.is_backward_whole = false;
        while !budget.is_spent() {
            let (forward, backward) = (&mut *self.forward, &mut *self.backward);
            let is_met = |other: &SearchTree, node: Node| {
                other.slot(node.cell()).is_some()
                    && ([start, cell].contains(&node.cell()) || !graph.ends_move(node.cell()))
            };
            let ahead = budget.lend(4 * TURN, |turn| {
                forward.run(&steps, &estimate, |_, node| is_met(backward, node), RunOptions::ONCE, turn)
            });
            let behind = budget.lend(if ahead == Outcome::Paused { TURN } else { 0 }, |turn| {
                backward.run(
                    &Backward(graph),
                    &ZeroEstimate,
                    |_, node| is_met(forward, node),
                    RunOptions::ONCE,
                    turn,
                )
            });
            if (ahead, behind) != (Outcome::Paused, Outcome::Paused) {
                (self.is_forward_whole, self.is_backward_whole) =
                    (ahead == Outcome::Exhausted, behind == Outcome::Exhausted);
                let is_found = matches!((ahead, behind), (Outcome::Found(_), _) | (_, Outcome::Found(_)));
                self.is_backward_whole &= !is_found;
                return Some(is_found);
            }
        }
        None
    }
}

/// Whether a cell can be reached from an open one, if that takes no search.
fn known(graph: &Graph, start: Cell, cell: Cell) -> Option<bool> {
    let is_apart = || !graph.may_leave_level() && !graph.layout().level_of(start).holds(cell);
    if graph.is_open(cell) && (cell == start || !graph.is_pass_only(cell)) {
        graph.leads(start, cell).or_else(|| is_apart().then_some(false))
    } else {
        Some(false)
    }
}

impl Map {
    /// The region of an open tile. Tiles that end a move part no regions.
    ///
    /// If the mover has no finished index, the first call after an edit works its regions out.
    pub fn region(&self, mover: &Mover, pos: Pos) -> Option<Region> {
        let graph = self.graph(mover).ok()?;
        self.spare_regions.of(&graph, self.revision(), graph.open_cell(pos)?)
    }

    /// Whether one tile is closer to a goal than another, as a partial path measures that.
    pub fn is_closer(&self, mover: &Mover, goal: &Goal, [tile, other]: [Pos; 2]) -> bool {
        let Ok(graph) = goal.check().and_then(|()| self.graph(mover)) else { return false };
        let measure = Remoteness::new(&graph, goal);
        let remoteness = |pos: Pos| {
            let level = graph.layout().level(pos.level);
            level.map_or(f64::INFINITY, |level| measure.of_tile(level, pos, f64::INFINITY))
        };
        remoteness(tile) < remoteness(other)
    }

    /// Whether a path exists. For a mover in use it takes no search.
    pub fn is_reachable(&self, mover: &Mover, from: Pos, to: Pos) -> bool {
        let Ok(graph) = self.graph(mover) else { return false };
        graph.start(from).ok().zip(graph.layout().cell(to)).is_some_and(|(start, cell)| {
            known(&graph, start, cell)
                .unwrap_or_else(|| Connections::with(self, &graph, start, |ways| ways.reaches(cell)))
        })
    }

    /// Whether one step leads from a tile to another that is closer to the goal.
    #[doc(hidden)]
    pub fn can_come_closer(&self, mover: &Mover, from: Pos, goal: &Goal) -> bool {
        let Ok(graph) = goal.check().and_then(|()| self.graph(mover)) else { return false };
        let Some(cell) = graph.open_cell(from) else { return false };
        let (measure, mut is_closer) = (Remoteness::new(&graph, goal), false);
        let remoteness = |cell| measure.below(&graph, cell, f64::INFINITY);
        Forward::all(&graph)
            .expand(Node::root(cell), |edge| is_closer |= remoteness(edge.to) < remoteness(cell));
        is_closer
    }
}
