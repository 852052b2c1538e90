//! Checks a leg against the jump bits, which settles it at once unless it meets irregular ground.

use std::convert::identity;

use crate::geometry::Point;
use crate::index::{Graph, JumpBits};
use crate::store::{Cell, Layout, LevelLayout};
use crate::{Diagonals, Direction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ground {
    /// Every step is legal, and every tile costs what the first does. This is the last.
    Plain(Cell),
    Blocked,
    /// The leg has to be checked step by step.
    Unknown,
}

/// Follows `tiles` tiles in a straight line, of which `from` is the first, and returns the last if all are plain.
#[inline]
fn follow(
    bits: &JumpBits,
    layout: &Layout,
    mut from: Cell,
    heading: Direction,
    mut tiles: i32,
) -> Result<Cell, Ground> {
    loop {
        let lane = bits.lane(from, heading);
        let plain = lane.plain_tiles();
        if plain as i32 >= tiles {
            return Ok(from.chunk().cell(from.local() + heading.delta() * (tiles - 1)));
        } else if plain < lane.tiles_left() {
            return Err(if lane.is_open(plain) { Ground::Unknown } else { Ground::Blocked });
        }
        (from, tiles) = (layout.shifted(from, heading.delta() * plain as i32), tiles - plain as i32);
    }
}

/// What lies on a straight or diagonal run from a tile.
pub(super) fn along_run(
    graph: &Graph,
    level: LevelLayout,
    from: Cell,
    heading: Direction,
    steps: i32,
) -> Ground {
    let Some(bits) = graph.jump_bits(level).filter(|bits| bits.is_plain(from)) else {
        return Ground::Unknown;
    };
    let layout = graph.layout();
    if !heading.is_diagonal() {
        return follow(bits, layout, from, heading, steps + 1).map_or_else(identity, Ground::Plain);
    }
    let needed_beside = match graph.mover.diagonals {
        _ if level.lattice().is_hex() => 0,
        Diagonals::Never => return Ground::Blocked,
        Diagonals::Strict => 2,
        Diagonals::OneSide => 1,
        Diagonals::Always => 0,
    };
    let (mut cell, step, mut left) = (from, heading.delta(), steps);
    loop {
        let easy = bits.plain_diagonal_steps(cell, step, left);
        cell = cell.chunk().cell(cell.local() + step * easy);
        if easy == left {
            return Ground::Plain(cell);
        }
        left -= easy + 1;
        let is_open = |way: Point| u8::from(bits.is_open(layout.shifted(cell, way)));
        let open_beside = is_open(Point { x: step.x, y: 0 }) + is_open(Point { x: 0, y: step.y });
        cell = layout.shifted(cell, step);
        if open_beside < needed_beside {
            return Ground::Blocked;
        } else if !bits.is_plain(cell) {
            return if bits.is_open(cell) { Ground::Unknown } else { Ground::Blocked };
        }
    }
}

/// What lies on all the squares that the line between two centres touches, checked a row at a time.
pub(super) fn along_line(graph: &Graph, level: LevelLayout, from: Cell, Point { x, y }: Point) -> Ground {
    let bits = graph.jump_bits(level).filter(|bits| bits.is_plain(from) && !level.lattice().is_hex());
    let (Some(bits), layout) = (bits, graph.layout()) else { return Ground::Unknown };
    let (horizontal, vertical) = (Point { x: x.signum(), y: 0 }, Point { x: 0, y: y.signum() });
    let (along, across) = if x.abs() >= y.abs() { (horizontal, vertical) } else { (vertical, horizontal) };
    let (long, short) = (x.abs().max(y.abs()), x.abs().min(y.abs()));
    let (heading, mut cell, mut first) = (Direction::toward(along).unwrap_or(Direction::East), from, 0);
    if short > 0 {
        // Where the line leaves each row, as a whole number of tiles and a remainder.
        let (mut last, mut rest) = ((long + short) / (2 * short), (long + short) % (2 * short));
        let (stride, carry) = (long / short, 2 * (long % short));
        for _ in 0..short {
            let back = i32::from(rest == 0);
            cell = match follow(bits, layout, cell, heading, last - first + 1) {
                Ok(end) => layout.shifted(end, across - along * back),
                Err(ground) => return ground,
            };
            let spills = i32::from(rest + carry >= 2 * short);
            (first, last, rest) = (last - back, last + stride + spills, rest + carry - spills * 2 * short);
        }
    }
    follow(bits, layout, cell, heading, long - first + 1).map_or_else(identity, Ground::Plain)
}
