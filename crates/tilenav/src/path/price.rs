//! What the legs of a path cost on the map as it is now, in straight steps of true length.

use super::{Corner, Leg};
use crate::geometry::{Line, Nudge, Point};
use crate::index::{Graph, JumpGround};
use crate::store::{Cell, LevelLayout};
use crate::{Diagonals, Direction, Pos, cost};

fn length(graph: &Graph, block: &LevelLayout, direction: Direction) -> f64 {
    match direction.is_diagonal() && !block.lattice().is_hex() {
        true if graph.diagonal == cost::ROOT_TWO => std::f64::consts::SQRT_2,
        true => f64::from(graph.mover.diagonal) / f64::from(graph.mover.straight),
        false => 1.0,
    }
}

fn cell_inside(block: &LevelLayout, point: Point) -> Option<Cell> {
    block.cell(block.lattice().pos(point, block.shape.level()))
}

/// The cost of a straight run from an open tile; `None` if it is cut or leaves the level's rectangle.
pub(super) fn run_cost(graph: &Graph, block: &LevelLayout, from: Point, to: Point) -> Option<f64> {
    let (direction, steps) = block.lattice().run(to - from)?;
    let length = length(graph, block, direction);
    let mut cell = cell_inside(block, from)?;
    cell_inside(block, to)?;
    let is_plain = |ground: &JumpGround| {
        ground.stops.is_none_or(|stops| stops.is_blank(from, direction, steps as usize))
    };
    if let Some(JumpGround { open: jump_bits, tile_cost, .. }) = graph.jump_ground(block).filter(is_plain) {
        let is_clear = if direction.is_diagonal() {
            let plane = jump_bits.along(direction.turned(1));
            let (first, ahead, aside) =
                (plane.bit(from), plane.shift(direction.delta()), plane.shift(direction.turned(-1).delta()));
            (0..steps as isize).all(|step| {
                let bit = first.wrapping_add_signed(step * ahead);
                let (left, right) = (plane.is_open(bit + 1), plane.is_open(bit.wrapping_add_signed(aside)));
                plane.is_open(bit.wrapping_add_signed(ahead))
                    && match graph.mover.diagonals {
                        _ if block.lattice().is_hex() => true,
                        Diagonals::Never => false,
                        Diagonals::Strict => left & right,
                        Diagonals::OneSide => left | right,
                        Diagonals::Always => true,
                    }
            })
        } else {
            let plane = jump_bits.along(direction);
            plane.is_clear(plane.bit(from) + 1, steps as usize)
        };
        return is_clear.then(|| length * (f64::from(steps) * f64::from(tile_cost)));
    }
    let mut sum = 0.0;
    for step in 1..=steps {
        let next = cell_inside(block, from + direction.delta() * step);
        cell = next.filter(|_| graph.exits(cell).steps.has(direction))?;
        sum += f64::from(graph.cost(cell));
    }
    Some(length * sum)
}

/// Whether a line from an open tile touches only tiles that cost `tile_cost`, and no thin wall.
pub(super) fn is_line_clear(
    graph: &Graph,
    block: &LevelLayout,
    from: Point,
    to: Point,
    tile_cost: f32,
) -> bool {
    let (Some(start), Some(_)) = (cell_inside(block, from), cell_inside(block, to)) else { return false };
    if let Some((jump_bits, _)) = graph.plain_jump_bits(block).filter(|_| !block.lattice().is_hex()) {
        return jump_bits.is_line_clear(from, to);
    }
    Nudge::BOTH.into_iter().all(|nudge| {
        let walked =
            Line::new(block.lattice(), to - from, nudge).try_fold((start, from), |(cell, point), side| {
                let next = cell_inside(block, point + side.delta())?;
                (graph.exits(cell).steps.has(side) && graph.cost(next) == tile_cost)
                    .then(|| (next, point + side.delta()))
            });
        walked.is_some()
    })
}

pub(crate) fn leg_cost(graph: &Graph, from: Pos, to: Corner) -> Option<f64> {
    let block = graph.layout().level(to.pos.level).filter(|block| block.lattice() == to.lattice)?;
    let (start, end) = (graph.layout().cell(from)?, graph.open_cell(to.pos)?);
    let (a, b, tile_cost) = (to.lattice.point(from), to.lattice.point(to.pos), graph.cost(end));
    match to.leg {
        Leg::Start => Some(0.0),
        Leg::Escape => {
            Some(Line::new(to.lattice, b - a, Nudge::Left).count() as f64 - 1.0 + f64::from(tile_cost))
        }
        Leg::Link => Some(graph.link_between(start, end)? as f64 / cost::STRAIGHT as f64),
        Leg::Walk(_) => run_cost(graph, block, a, b),
        Leg::Wrap(direction) => (graph.step(start, direction)? == end)
            .then(|| length(graph, block, direction) * f64::from(tile_cost)),
        Leg::Line => is_line_clear(graph, block, a, b, tile_cost)
            .then(|| to.lattice.euclidean(b - a) * f64::from(tile_cost)),
    }
}

pub(crate) fn checked(graph: &Graph, corners: &[Corner]) -> Option<f64> {
    if corners.get(1).is_none_or(|second| second.leg != Leg::Escape) {
        graph.open_cell(corners.first()?.pos)?;
    }
    corners.windows(2).try_fold(0.0, |sum, pair| Some(sum + leg_cost(graph, pair[0].pos, pair[1])?))
}

/// The cost of a path that is known to be legal.
pub(crate) fn trusted(graph: &Graph, corners: &[Corner]) -> f64 {
    let uniform = graph.uniform_cost().map(f64::from);
    corners.windows(2).fold(0.0, |sum, pair| {
        let (from, to) = (pair[0].pos, pair[1]);
        let delta = to.lattice.point(to.pos) - to.lattice.point(from);
        sum + match (to.leg, uniform, graph.layout().level(from.level)) {
            (Leg::Walk(direction), Some(tile_cost), Some(block)) => {
                length(graph, block, direction) * (f64::from(delta.x.abs().max(delta.y.abs())) * tile_cost)
            }
            (Leg::Line, Some(tile_cost), _) => to.lattice.euclidean(delta) * tile_cost,
            _ => leg_cost(graph, from, to).unwrap_or(0.0),
        }
    })
}
