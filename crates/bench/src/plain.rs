//! The code that a game would write for each job: the `pathfinding` crate over an array, or a dozen lines.

use bevy_tilenav::NavPos;
use pathfinding::prelude::{astar, dijkstra_reach};

use crate::field::Field;
use crate::peers::{DIAGONAL, STRAIGHT};

pub type Node = (i16, i16);

pub fn node(pos: NavPos) -> Node {
    (pos.x as i16, pos.y as i16)
}

pub fn in_tiles(cost: u32) -> f64 {
    f64::from(cost) / f64::from(2 * STRAIGHT)
}

/// `half` gives twice the cost of a tile, or 0 for a wall.
#[inline]
pub fn steps(half: impl Fn(Node) -> u8 + Copy, (x, y): Node) -> impl Iterator<Item = (Node, u32)> {
    const STEPS: [Node; 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, -1), (-1, 1), (1, 1), (-1, -1)];
    STEPS.into_iter().filter_map(move |(dx, dy)| {
        let (cost, is_diagonal) = (u32::from(half((x + dx, y + dy))), dx != 0 && dy != 0);
        let is_legal = cost > 0 && (!is_diagonal || half((x + dx, y)) > 0 && half((x, y + dy)) > 0);
        is_legal.then_some(((x + dx, y + dy), cost * if is_diagonal { DIAGONAL } else { STRAIGHT }))
    })
}

/// The tightest plain estimate of the way to within so many tiles of a goal.
pub fn toward(goal: NavPos, margin: u32, cheapest: u8) -> impl Fn(&Node) -> u32 + Copy {
    move |&(x, y)| {
        let [dx, dy] =
            [goal.x.abs_diff(x.into()), goal.y.abs_diff(y.into())].map(|gap| gap.saturating_sub(margin));
        u32::from(cheapest) * (STRAIGHT * dx.max(dy) + (DIAGONAL - STRAIGHT) * dx.min(dy))
    }
}

pub fn path(
    half: impl Fn(Node) -> u8 + Copy,
    start: NavPos,
    estimate: impl Fn(&Node) -> u32,
    is_goal: impl Fn(&Node) -> bool,
) -> Option<(Vec<Node>, u32)> {
    astar(&node(start), |&at| steps(half, at), estimate, is_goal)
}

/// Each tile within a cost, with its parent.
pub fn range(field: &Field, start: NavPos, most: u32) -> Vec<(Node, Option<Node>, u32)> {
    let reached = dijkstra_reach(&node(start), |&at| steps(field.halves(), at));
    reached
        .take_while(|item| item.total_cost <= most)
        .map(|item| (item.node, item.parent, item.total_cost))
        .collect()
}

/// Bresenham's line.
#[inline]
pub fn sees(field: &Field, (mut x, mut y): (i32, i32), to: NavPos) -> bool {
    let (dx, dy, right, up) = ((to.x - x).abs(), -(to.y - y).abs(), (to.x - x).signum(), (to.y - y).signum());
    let mut error = dx + dy;
    while (x, y) != (to.x, to.y) {
        if field.half(x, y) == 0 {
            return false;
        }
        let twice = 2 * error;
        if twice >= dy {
            (error, x) = (error + dy, x + right);
        }
        if twice <= dx {
            (error, y) = (error + dx, y + up);
        }
    }
    true
}

/// Recursive shadowcasting. A tile on an axis or a diagonal is listed twice.
pub fn field_of_view(field: &Field, eye: NavPos, range: i32) -> Vec<NavPos> {
    let mut seen = vec![eye];
    for octant in 0..8 {
        let tile = |row: i32, column: i32| {
            let (x, y) = if octant & 4 == 0 { (row, column) } else { (column, row) };
            NavPos::new(eye.x + x * (1 - 2 * (octant & 1)), eye.y + y * (1 - (octant & 2)))
        };
        cast(field, &tile, range, 1, [0.0, 1.0], &mut seen);
    }
    seen
}

fn cast(
    field: &Field,
    tile: &impl Fn(i32, i32) -> NavPos,
    range: i32,
    row: i32,
    [mut low, high]: [f32; 2],
    seen: &mut Vec<NavPos>,
) {
    let (mut was_open, last) = (false, (row as f32 * high + 0.499) as i32);
    for column in (row as f32 * low + 0.5) as i32..=last {
        let pos = tile(row, column);
        let (is_open, edge) = (field.half(pos.x, pos.y) > 0, || (column as f32 - 0.5) / row as f32);
        if row * row + column * column <= range * range {
            seen.push(pos);
        }
        if was_open && !is_open && row < range {
            cast(field, tile, range, row + 1, [low, edge()], seen);
        } else if is_open && !was_open {
            low = low.max(edge());
        }
        was_open = is_open;
    }
    if was_open && row < range {
        cast(field, tile, range, row + 1, [low, high], seen);
    }
}
