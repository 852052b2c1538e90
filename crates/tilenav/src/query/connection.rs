//! Whether tiles are joined, without the way between them.

use super::remoteness::Remoteness;
use super::target;
use crate::cost;
use crate::index::{Graph, Regions};
use crate::map::Scratch;
use crate::queue::QueueOrder;
use crate::search::{
    Backward, CombinedEstimate, Forward, Node, Outcome, RunOptions, SearchTree, Successors, ZeroEstimate,
};
use crate::store::Cell;
use crate::{Budget, Goal, Map, Mover, Pos, Region};

/// The work that each end of a search for a connection does in its turn.
const TURN: u64 = 3000;

/// Tells, for one tile after another, whether it can be reached from a start.
///
/// Where regions cannot say, a search heads for the tile while another spreads back from it. So a
/// tile that is shut in, or a start that is, costs only as much as its pocket holds.
pub(super) struct Connections<'a> {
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
        let (graph, start) = (self.graph, self.start);
        if let Some(answer) = known(graph, start, cell) {
            return answer;
        }
        if self.is_forward_whole
            || self.is_backward_whole && self.backward.slot(cell).is_some() && !graph.ends_move(cell)
        {
            return self.is_forward_whole && self.forward.slot(cell).is_some();
        }
        let step = cost::step(cost::STRAIGHT as f32, graph.cheapest());
        self.forward.reset(graph.layout().len(), step / 16, QueueOrder::Exact);
        self.forward.add_start(start, 0, 0);
        self.backward.reset_for_flood(graph);
        self.backward.add_start(cell, 0, 0);
        let (steps, estimate) =
            (Forward::all(graph), CombinedEstimate::new(graph, graph.layout().extent_of(&[cell]), &[cell]));
        loop {
            let (forward, backward) = (&mut *self.forward, &mut *self.backward);
            let is_met = |other: &SearchTree, node: Node| {
                other.slot(node.cell()).is_some()
                    && ([start, cell].contains(&node.cell()) || !graph.ends_move(node.cell()))
            };
            let ahead = forward.run(
                &steps,
                &estimate,
                |_, node| is_met(backward, node),
                RunOptions::ONCE,
                &mut Budget::new(4 * TURN),
            );
            let behind = backward.run(
                &Backward(graph),
                &ZeroEstimate,
                |_, node| is_met(forward, node),
                RunOptions::ONCE,
                &mut Budget::new(TURN),
            );
            if (ahead, behind) != (Outcome::Paused, Outcome::Paused) {
                (self.is_forward_whole, self.is_backward_whole) =
                    (ahead == Outcome::Exhausted, behind == Outcome::Exhausted);
                let is_found = matches!((ahead, behind), (Outcome::Found(_), _) | (_, Outcome::Found(_)));
                self.is_backward_whole &= !is_found;
                return is_found;
            }
        }
    }
}

/// Whether a cell can be reached from an open one, if that takes no search.
fn known(graph: &Graph, start: Cell, cell: Cell) -> Option<bool> {
    let is_apart = || graph.store.links.is_empty() && !graph.layout().level_of(start).holds(cell);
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

    /// Whether any of the starts would have no way to the goal if `walls` were blocked. Nothing changes.
    pub fn would_cut(&self, mover: &Mover, walls: &[Pos], starts: &[Pos], goal: &Goal) -> bool {
        let Ok(real) = self.graph(mover) else { return !starts.is_empty() };
        let mut cells: Vec<Cell> = walls.iter().filter_map(|&pos| real.layout().cell(pos)).collect();
        cells.sort_unstable();
        let supposed = real.supposing(&cells);
        let Some(starts) = starts.iter().map(|&pos| supposed.open_cell(pos)).collect::<Option<Vec<Cell>>>()
        else {
            return true;
        };
        self.scratch_pool.with(|Scratch { tree, members, .. }| {
            if target::list_all(&supposed, goal, members).is_err() {
                return !starts.is_empty();
            }
            if supposed.is_platformer() {
                return starts.iter().any(|&start| !finds_any(&supposed, tree, start, members));
            }
            if let Some(indexes) = real.indexes.filter(|_| real.is_two_way() && !real.has_tolls()) {
                let regions = relabelled(indexes.regions.clone(), &supposed, &cells);
                let mut joined: Vec<_> = members.iter().map(|&cell| regions.of(cell)).collect();
                joined.sort_unstable();
                return starts.iter().any(|&cell| joined.binary_search(&regions.of(cell)).is_err());
            }
            tree.reset_for_flood(&supposed);
            for &cell in &*members {
                tree.add_start(cell, 0, 0);
            }
            starts.iter().any(|&start| {
                while tree.slot(start).is_none() {
                    let outcome = tree.run(
                        &Backward(&supposed),
                        &ZeroEstimate,
                        |_, _| false,
                        RunOptions::ONCE,
                        &mut Budget::new(20_000),
                    );
                    if outcome == Outcome::Exhausted {
                        break;
                    }
                }
                tree.slot(start).is_none()
            })
        })
    }
}

/// Whether a way leads to one of some sorted cells. Without a table, leaps are far quicker to find forward.
fn finds_any(graph: &Graph, tree: &mut SearchTree, start: Cell, members: &[Cell]) -> bool {
    tree.reset_for_flood(graph);
    tree.add_start(start, 0, 0);
    let is_member = |_, node: Node| members.binary_search(&node.cell()).is_ok();
    tree.run(&Forward::all(graph), &ZeroEstimate, is_member, RunOptions::ONCE, &mut Budget::unlimited())
        != Outcome::Exhausted
}

fn relabelled(mut regions: Regions, supposed: &Graph, walls: &[Cell]) -> Regions {
    for wall in walls.iter().filter_map(|&cell| supposed.layout().extent_of(&[cell])) {
        supposed.near_edit(wall, |cell| regions.touch(cell));
    }
    regions.doubt_joins();
    regions.work(supposed, &mut Budget::unlimited());
    regions
}
