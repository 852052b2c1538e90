//! What the legs of a path cost on the map as it is now, in straight steps of true length.

use super::plain_ground::{self, Ground};
use super::{Corner, Leg};
use crate::geometry::{Line, Nudge, Point};
use crate::index::Graph;
use crate::rules::{End, LeapKind};
use crate::store::{Cell, LevelLayout};
use crate::{Direction, Lattice, Pos, cost};

pub(super) fn length(graph: &Graph, lattice: Lattice, direction: Direction) -> f64 {
    match direction.is_diagonal() && !lattice.is_hex() {
        true if graph.diagonal == cost::ROOT_TWO => std::f64::consts::SQRT_2,
        true => f64::from(graph.mover.diagonal) / f64::from(graph.mover.straight),
        false => 1.0,
    }
}

/// The cell at an end of a leg, which has to lie within the level's rectangle.
fn cell_inside(level: LevelLayout, point: Point) -> Option<Cell> {
    level.cell(level.lattice().pos(point, level.shape.level()))
}

/// The cost of a straight run from an open tile; `None` if it is cut or leaves the level's rectangle.
pub(super) fn run_cost(graph: &Graph, level: LevelLayout, from: Point, to: Point) -> Option<f64> {
    let (direction, steps) = level.lattice().run(to - from)?;
    let (length, cell) = (length(graph, level.lattice(), direction), cell_inside(level, from)?);
    match plain_ground::along_run(graph, level, cell, direction, steps) {
        Ground::Blocked => return None,
        Ground::Plain(_) => {
            let tile_cost = graph.uniform_cost().unwrap_or_else(|| graph.cost(cell));
            return Some(length * (f64::from(steps) * f64::from(tile_cost)));
        }
        Ground::Unknown => {}
    }
    sum_along(graph, level, cell, direction, steps).map(|(_, sum)| length * sum)
}

/// The end of a run and the sum of its tiles' costs; `None` if it is cut or crosses a joined edge.
#[inline]
pub(super) fn sum_along(
    graph: &Graph,
    level: LevelLayout,
    mut cell: Cell,
    way: Direction,
    steps: i32,
) -> Option<(Cell, f64)> {
    let mut sum = 0.0;
    for _ in 0..steps {
        cell = step_inside(graph, level, cell, way)?;
        sum += f64::from(graph.cost(cell));
    }
    Some((cell, sum))
}

/// Where a step leads, if it is legal and crosses no joined edge.
#[inline(always)]
pub(super) fn step_inside(graph: &Graph, level: LevelLayout, from: Cell, way: Direction) -> Option<Cell> {
    let is_inside =
        || level.shape.contains(level.lattice().pos(level.point(from) + way.delta(), level.shape.level()));
    (graph.exits(from).steps.has(way) && (!level.wraps() || is_inside()))
        .then(|| if from.is_on_rim() { graph.layout().shifted(from, way.delta()) } else { from.beside(way) })
}

/// Whether a line from an open tile touches only tiles that cost `tile_cost`, no thin wall, and no step with a toll.
pub(super) fn is_line_clear(
    graph: &Graph,
    level: LevelLayout,
    from: Point,
    to: Point,
    tile_cost: f32,
) -> bool {
    let Some(start) = cell_inside(level, from) else { return false };
    let has_tolls = graph.has_tolls();
    match plain_ground::along_line(graph, level, start, to - from) {
        Ground::Blocked => false,
        Ground::Plain(_) if !has_tolls => {
            graph.uniform_cost().unwrap_or_else(|| graph.cost(start)) == tile_cost
        }
        Ground::Plain(_) | Ground::Unknown => Nudge::BOTH.into_iter().all(|nudge| {
            let mut line = Line::new(level.lattice(), to - from, nudge);
            let walked = line.try_fold(start, |cell, side| {
                step_inside(graph, level, cell, side).filter(|&next| {
                    graph.cost(next) == tile_cost && (!has_tolls || graph.is_toll_free(cell, next, side))
                })
            });
            walked.is_some()
        }),
    }
}

pub(super) const fn leg_of(kind: LeapKind) -> Leg {
    match kind {
        LeapKind::Fall => Leg::Fall,
        LeapKind::Jump => Leg::Jump,
    }
}

pub(crate) fn leg_cost(graph: &Graph, from: Pos, to: Corner) -> Option<f64> {
    let level = graph.layout().level(to.pos.level).filter(|level| level.lattice() == to.lattice)?;
    let end = graph.open_cell(to.pos).filter(|_| graph.layout().contains(from))?;
    let start = || graph.layout().cell(from);
    let (a, b, tile_cost) = (to.lattice.point(from), to.lattice.point(to.pos), graph.cost(end));
    match to.leg {
        Leg::Start => Some(0.0),
        Leg::Escape => {
            Some(Line::new(to.lattice, b - a, Nudge::Left).count() as f64 - 1.0 + f64::from(tile_cost))
        }
        Leg::Link => Some(graph.stored_link_between(start()?, end)? as f64 / cost::STRAIGHT as f64),
        Leg::LevelStep => {
            let from = start().filter(|&cell| graph.is_open(cell))?;
            let (_, length) =
                graph.level_steps(from, End::Entrance).into_iter().find(|step| step.0 == end)?;
            Some(length as f64 / cost::STRAIGHT as f64 * f64::from(tile_cost))
        }
        Leg::Jump | Leg::Fall => {
            let leap = graph.leap_between(start()?, end).filter(|leap| leg_of(leap.kind) == to.leg)?;
            Some(leap.cost as f64 / cost::STRAIGHT as f64)
        }
        Leg::Walk(_) => run_cost(graph, level, a, b),
        Leg::Wrap(direction) => (graph.step(start()?, direction)? == end)
            .then(|| length(graph, level.lattice(), direction) * f64::from(tile_cost)),
        Leg::Line => is_line_clear(graph, level, a, b, tile_cost)
            .then(|| to.lattice.euclidean(b - a) * f64::from(tile_cost)),
    }
}

pub(crate) fn checked(graph: &Graph, corners: &[Corner]) -> Option<f64> {
    let start = corners.first()?.pos;
    match corners.get(1) {
        Some(&second) if second.leg == Leg::Escape => is_escape_needed(graph, start, second).then_some(())?,
        Some(second) if second.leg == Leg::Fall => {}
        _ => _ = graph.open_cell(start)?,
    }
    corners.windows(2).try_fold(0.0, |sum, pair| Some(sum + leg_cost(graph, pair[0].pos, pair[1])?))
}

/// Whether a way through walls has no place before its end on which the mover could stand, or from which it would fall.
fn is_escape_needed(graph: &Graph, from: Pos, to: Corner) -> bool {
    let Some(level) = graph.layout().level(from.level) else { return false };
    let mut at = to.lattice.point(from);
    graph.fall_from_pos(from).is_none()
        && Line::new(to.lattice, to.lattice.point(to.pos) - at, Nudge::Left).all(|side| {
            let is_open = level.cell_at(at).is_some_and(|cell| graph.is_open(cell));
            at = at + side.delta();
            !is_open
        })
}

/// The cost of a path that is known to be legal. `even_cost` is that of all its tiles, if they are alike.
pub(crate) fn trusted(graph: &Graph, corners: &[Corner], even_cost: Option<f32>) -> f64 {
    let uniform = even_cost.map(f64::from);
    corners.windows(2).fold(0.0, |sum, pair| {
        let (from, to) = (pair[0].pos, pair[1]);
        let delta = to.lattice.point(to.pos) - to.lattice.point(from);
        sum + match (to.leg, uniform) {
            (Leg::Walk(direction), Some(tile_cost)) => {
                length(graph, to.lattice, direction) * (f64::from(delta.square_steps()) * tile_cost)
            }
            (Leg::Line, Some(tile_cost)) => to.lattice.euclidean(delta) * tile_cost,
            _ => leg_cost(graph, from, to).unwrap_or(0.0),
        }
    })
}
