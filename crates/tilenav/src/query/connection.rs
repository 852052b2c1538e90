//! Whether tiles are joined, without the way between them.

use super::remoteness::Remoteness;
use super::target;
use crate::cost;
use crate::index::{Ground, Regions};
use crate::map::Scratch;
use crate::queue::Order;
use crate::search::{Backward, Blind, Extent, Forward, Guide, Node, Outcome, Rules, Successors, Tree};
use crate::store::Cell;
use crate::{Budget, Goal, Map, Mover, Pos, Region};

/// The work that each end of a search for a connection does in its turn.
const TURN: u64 = 3000;

/// Tells, for one tile after another, whether it can be reached from a start.
///
/// Where regions cannot say, a search heads for the tile while another spreads back from it. So a
/// tile that is shut in, or a start that is, costs only as much as its pocket holds.
pub(super) struct Connections<'a> {
    ground: &'a Ground<'a>,
    start: Cell,
    forward: &'a mut Tree,
    backward: &'a mut Tree,
    /// Whether the tree holds all that the start reaches, and all that reaches some tile that it does not.
    is_forward_whole: bool,
    is_backward_whole: bool,
}

impl Connections<'_> {
    pub fn with<T>(map: &Map, ground: &Ground, start: Cell, work: impl FnOnce(&mut Connections) -> T) -> T {
        map.spares.with(|Scratch { tree: forward, .. }| {
            map.spares.with(|Scratch { tree: backward, .. }| {
                work(&mut Connections {
                    ground,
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
        let (ground, start) = (self.ground, self.start);
        if let Some(answer) = known(ground, start, cell) {
            return answer;
        }
        if self.is_forward_whole || self.is_backward_whole && self.backward.slot(cell).is_some() {
            return self.is_forward_whole && self.forward.slot(cell).is_some();
        }
        let step = cost::step(cost::STRAIGHT as f32, ground.cheapest());
        self.forward.reset(ground.layout().len(), step / 16, Order::Exact);
        self.forward.plant(start, 0, 0);
        self.backward.reset_for_flood(ground);
        self.backward.plant(cell, 0, 0);
        let (steps, guide) = (Forward::all(ground), Guide::new(ground, Extent::of(ground, &[cell]), &[cell]));
        loop {
            let (forward, backward) = (&mut *self.forward, &mut *self.backward);
            let is_met = |other: &Tree, node: Node| other.slot(node.cell()).is_some();
            let ahead = forward.grow(
                &steps,
                &guide,
                |_, node| is_met(backward, node),
                Rules::ONCE,
                &mut Budget::new(4 * TURN),
            );
            let behind = backward.grow(
                &Backward(ground),
                &Blind,
                |_, node| is_met(forward, node),
                Rules::ONCE,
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
fn known(ground: &Ground, start: Cell, cell: Cell) -> Option<bool> {
    let is_apart = ground.grid.links.is_empty() && !ground.layout().block(start).holds(cell);
    if is_apart || !ground.is_open(cell) || ground.region(start) != ground.region(cell) {
        return Some(false);
    }
    (ground.region(start).is_some() && ground.grid.is_two_way()).then_some(true)
}

impl Map {
    /// The region of an open tile. `None` also while the mover has no finished index.
    pub fn region(&self, mover: &Mover, pos: Pos) -> Option<Region> {
        let ground = self.ground(mover).ok()?;
        ground.region(ground.layout().cell(pos)?)
    }

    /// Whether a path exists. It takes constant time for a mover in use on a two-way map.
    pub fn is_reachable(&self, mover: &Mover, from: Pos, to: Pos) -> bool {
        let Ok(ground) = self.ground(mover) else { return false };
        ground.start(from).ok().zip(ground.layout().cell(to)).is_some_and(|(start, cell)| {
            known(&ground, start, cell)
                .unwrap_or_else(|| Connections::with(self, &ground, start, |ways| ways.reaches(cell)))
        })
    }

    /// Whether one step leads from a tile to another that is closer to the goal.
    pub fn can_come_closer(&self, mover: &Mover, from: Pos, goal: &Goal) -> bool {
        let Ok(ground) = goal.check().and_then(|()| self.ground(mover)) else { return false };
        let Some(cell) = ground.open_cell(from) else { return false };
        let (measure, mut is_closer) = (Remoteness::new(&ground, goal), false);
        let remoteness = |cell| measure.below(&ground, cell, f64::INFINITY);
        Forward::all(&ground)
            .expand(Node::root(cell), |edge| is_closer |= remoteness(edge.to) < remoteness(cell));
        is_closer
    }

    /// Whether any of the starts would have no way to the goal if `walls` were blocked. Nothing changes.
    pub fn would_cut(&self, mover: &Mover, walls: &[Pos], starts: &[Pos], goal: &Goal) -> bool {
        let Ok(real) = self.ground(mover) else { return !starts.is_empty() };
        let mut cells: Vec<Cell> = walls.iter().filter_map(|&pos| real.layout().cell(pos)).collect();
        cells.sort_unstable();
        let supposed = real.supposing(&cells);
        let Some(starts) = starts.iter().map(|&pos| supposed.open_cell(pos)).collect::<Option<Vec<Cell>>>()
        else {
            return true;
        };
        self.spares.with(|Scratch { tree, members, .. }| {
            if target::list_all(&supposed, goal, members).is_err() {
                return !starts.is_empty();
            }
            if let Some(view) = real.view.filter(|_| self.grid.is_two_way()) {
                let regions = relabelled(view.regions.clone(), &supposed, walls);
                let mut joined: Vec<_> =
                    members.iter().map(|&cell| regions.of(real.layout(), cell)).collect();
                joined.sort_unstable();
                return starts
                    .iter()
                    .any(|&cell| joined.binary_search(&regions.of(real.layout(), cell)).is_err());
            }
            tree.reset_for_flood(&supposed);
            for &cell in &*members {
                tree.plant(cell, 0, 0);
            }
            starts.iter().any(|&start| {
                while tree.slot(start).is_none() {
                    let outcome = tree.grow(
                        &Backward(&supposed),
                        &Blind,
                        |_, _| false,
                        Rules::ONCE,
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

fn relabelled(mut regions: Regions, supposed: &Ground, walls: &[Pos]) -> Regions {
    for &wall in walls {
        supposed.near_edit(wall, |cell| regions.touch(supposed.layout(), cell));
    }
    regions.work(supposed, &mut Budget::unlimited());
    regions
}
