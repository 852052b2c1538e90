//! What the legs of a path cost on the map as it is now, in straight steps of true length.

use super::{Corner, Leg};
use crate::geometry::{Line, Nudge, Point};
use crate::index::Ground;
use crate::store::{Block, Cell};
use crate::{Diagonals, Direction, Pos, cost};

fn length(ground: &Ground, block: &Block, direction: Direction) -> f64 {
    match direction.is_diagonal() && !block.lattice().is_hex() {
        true if ground.diagonal == cost::ROOT_TWO => std::f64::consts::SQRT_2,
        true => f64::from(ground.mover.diagonal) / f64::from(ground.mover.straight),
        false => 1.0,
    }
}

fn cell_inside(block: &Block, point: Point) -> Option<Cell> {
    block.cell(block.lattice().pos(point, block.shape.level()))
}

/// The cost of a straight run from an open tile; `None` if it is cut or leaves the level's rectangle.
pub(super) fn run_cost(ground: &Ground, block: &Block, from: Point, to: Point) -> Option<f64> {
    let (direction, steps) = block.lattice().run(to - from)?;
    let length = length(ground, block, direction);
    let mut cell = cell_inside(block, from)?;
    cell_inside(block, to)?;
    if let Some((boards, tile_cost)) = ground.plain_boards(block) {
        let is_clear = if direction.is_diagonal() {
            let board = boards.along(direction.turned(1));
            let (first, ahead, aside) =
                (board.bit(from), board.shift(direction.delta()), board.shift(direction.turned(-1).delta()));
            (0..steps as isize).all(|step| {
                let bit = first.wrapping_add_signed(step * ahead);
                let (left, right) = (board.is_open(bit + 1), board.is_open(bit.wrapping_add_signed(aside)));
                board.is_open(bit.wrapping_add_signed(ahead))
                    && match ground.mover.diagonals {
                        _ if block.lattice().is_hex() => true,
                        Diagonals::Never => false,
                        Diagonals::Strict => left & right,
                        Diagonals::OneSide => left | right,
                        Diagonals::Always => true,
                    }
            })
        } else {
            let board = boards.along(direction);
            board.is_clear(board.bit(from) + 1, steps as usize)
        };
        return is_clear.then(|| length * (f64::from(steps) * f64::from(tile_cost)));
    }
    let mut sum = 0.0;
    for step in 1..=steps {
        let next = cell_inside(block, from + direction.delta() * step);
        cell = next.filter(|_| ground.exits(cell).steps.has(direction))?;
        sum += f64::from(ground.cost(cell));
    }
    Some(length * sum)
}

/// Whether a line from an open tile touches only tiles that cost `tile_cost`, and no thin wall.
pub(super) fn is_line_clear(ground: &Ground, block: &Block, from: Point, to: Point, tile_cost: f32) -> bool {
    let (Some(start), Some(_)) = (cell_inside(block, from), cell_inside(block, to)) else { return false };
    if let Some((boards, _)) = ground.plain_boards(block).filter(|_| !block.lattice().is_hex()) {
        return boards.is_line_clear(from, to);
    }
    Nudge::BOTH.into_iter().all(|nudge| {
        let walked =
            Line::new(block.lattice(), to - from, nudge).try_fold((start, from), |(cell, point), side| {
                let next = cell_inside(block, point + side.delta())?;
                (ground.exits(cell).steps.has(side) && ground.cost(next) == tile_cost)
                    .then(|| (next, point + side.delta()))
            });
        walked.is_some()
    })
}

pub(crate) fn leg_cost(ground: &Ground, from: Pos, to: Corner) -> Option<f64> {
    let block = ground.layout().level(to.pos.level).filter(|block| block.lattice() == to.lattice)?;
    let (start, end) = (ground.layout().cell(from)?, ground.open_cell(to.pos)?);
    let (a, b, tile_cost) = (to.lattice.point(from), to.lattice.point(to.pos), ground.cost(end));
    match to.leg {
        Leg::Start => Some(0.0),
        Leg::Escape => {
            Some(Line::new(to.lattice, b - a, Nudge::Left).count() as f64 - 1.0 + f64::from(tile_cost))
        }
        Leg::Link => Some(ground.link_between(start, end)? as f64 / cost::STRAIGHT as f64),
        Leg::Walk(_) => run_cost(ground, block, a, b),
        Leg::Wrap(direction) => (ground.step(start, direction)? == end)
            .then(|| length(ground, block, direction) * f64::from(tile_cost)),
        Leg::Line => is_line_clear(ground, block, a, b, tile_cost)
            .then(|| to.lattice.euclidean(b - a) * f64::from(tile_cost)),
    }
}

pub(crate) fn checked(ground: &Ground, corners: &[Corner]) -> Option<f64> {
    if corners.get(1).is_none_or(|second| second.leg != Leg::Escape) {
        ground.open_cell(corners.first()?.pos)?;
    }
    corners.windows(2).try_fold(0.0, |sum, pair| Some(sum + leg_cost(ground, pair[0].pos, pair[1])?))
}

/// The cost of a path that is known to be legal.
pub(crate) fn trusted(ground: &Ground, corners: &[Corner]) -> f64 {
    let uniform = ground.uniform_cost().map(f64::from);
    corners.windows(2).fold(0.0, |sum, pair| {
        let (from, to) = (pair[0].pos, pair[1]);
        let delta = to.lattice.point(to.pos) - to.lattice.point(from);
        sum + match (to.leg, uniform, ground.layout().level(from.level)) {
            (Leg::Walk(direction), Some(tile_cost), Some(block)) => {
                length(ground, block, direction) * (f64::from(delta.x.abs().max(delta.y.abs())) * tile_cost)
            }
            (Leg::Line, Some(tile_cost), _) => to.lattice.euclidean(delta) * tile_cost,
            _ => leg_cost(ground, from, to).unwrap_or(0.0),
        }
    })
}
