//! A goal as cells of the present map.

use super::sight;
use crate::geometry::Point;
use crate::grid::{Block, Cell};
use crate::search::Extent;
use crate::view::Ground;
use crate::{Goal, PathError, Pos};

/// Ranges up to this are listed cell by cell, which lets landmarks and regions help.
const LISTED_RANGE: f32 = crate::limits::MAX_MEMBER_RANGE;
/// Covers the rounding of a range such as √2 to `f32`.
const SLACK: f64 = 1.0 + 1e-6;

/// Lists the open cells that may satisfy the goal, in order. The list stays empty for a goal
/// that is too wide to list.
pub(super) fn resolve(
    ground: &Ground,
    goal: &Goal,
    members: &mut Vec<Cell>,
) -> Result<Option<Extent>, PathError> {
    let layout = ground.layout();
    let level_of = |pos: Pos| layout.level(pos.level).ok_or(PathError::GoalOutOfBounds);
    members.clear();
    match *goal {
        Goal::Tile(pos) => members.extend(layout.cell(pos)),
        Goal::AnyOf(ref tiles) => members.extend(tiles.iter().filter_map(|&pos| layout.cell(pos))),
        Goal::Away { .. } => return Ok(None),
        Goal::Within { centre, range } | Goal::InSight { centre, range } => {
            let block = level_of(centre)?;
            let radius = Point::splat((f64::from(range) * SLACK).min(f64::from(1 << 28)) as i32);
            let (low, high) =
                (block.lattice().point(centre) - radius, block.lattice().point(centre) + radius);
            if range > LISTED_RANGE {
                return Ok(block.shape.contains(centre).then_some(Extent { block: block.number, low, high }));
            }
            members.extend(block.cells_in(low, high).filter(|&cell| is_within(block, cell, centre, range)));
        }
        Goal::Beside { corner, width, height } => {
            beside(ground, level_of(corner)?, corner, [width, height], members);
        }
        Goal::CheapestOf(ref goals) => {
            let (mut listed, mut is_on_map) = (Vec::new(), false);
            for goal in goals.iter() {
                let outcome = list_all(ground, goal, &mut listed);
                is_on_map |= matches!(outcome, Ok(()) | Err(PathError::GoalBlocked));
                members.extend(listed.iter().filter(|_| outcome.is_ok()));
            }
            if members.is_empty() && is_on_map {
                return Err(PathError::GoalBlocked);
            }
        }
    }
    if members.is_empty() {
        return Err(PathError::GoalOutOfBounds);
    }
    members.retain(|&cell| ground.is_open(cell));
    members.sort_unstable();
    members.dedup();
    if members.is_empty() { Err(PathError::GoalBlocked) } else { Ok(Extent::of(ground, members)) }
}

fn is_within(block: &Block, cell: Cell, centre: Pos, range: f32) -> bool {
    block.shape.level() == centre.level
        && block.shape.range(block.pos(cell), centre) <= f64::from(range) * SLACK
}

fn beside(ground: &Ground, block: &Block, corner: Pos, [width, height]: [u32; 2], members: &mut Vec<Cell>) {
    let (low, body) = (block.lattice().point(corner), Point::splat(ground.mover.size as i32 - 1));
    let high = low + Point { x: width as i32 - 1, y: height as i32 - 1 };
    let overlaps = |anchor: Point| anchor.max(low - body).min(high) == anchor;
    let rows = (low.x..=high.x).flat_map(|x| [Point { x, y: low.y }, Point { x, y: high.y }]);
    let columns = (low.y..=high.y).flat_map(|y| [Point { x: low.x, y }, Point { x: high.x, y }]);
    for rim in rows.chain(columns) {
        for side in block.lattice().sides().filter(|&side| !ground.is_walled(block, rim, side)) {
            let anchors = Point::span(rim + side.delta() - body, rim + side.delta());
            members.extend(
                anchors.filter(|&anchor| !overlaps(anchor)).filter_map(|anchor| block.cell_at(anchor)),
            );
        }
    }
    // Round a joined edge, an anchor on one side can overlap the other.
    members.retain(|&cell| !overlaps(low + block.shape.delta(corner, block.pos(cell))));
}

/// Whether a path may end on an open cell.
#[inline]
pub(super) fn accepts(ground: &Ground, goal: &Goal, members: &[Cell], cell: Cell) -> bool {
    let is_listed = members.is_empty() || members.binary_search(&cell).is_ok();
    is_listed
        && match *goal {
            Goal::Tile(_) | Goal::AnyOf(_) | Goal::Beside { .. } | Goal::CheapestOf(_) => true,
            Goal::Within { centre, range } => is_within(ground.layout().block(cell), cell, centre, range),
            Goal::InSight { centre, range } => {
                let block = ground.layout().block(cell);
                is_within(block, cell, centre, range) && sight::is_clear(ground, block.pos(cell), centre)
            }
            Goal::Away { centre, range } => distance(ground, cell, centre) * SLACK >= f64::from(range),
        }
}

/// Every open cell on which a path may end, in order.
pub(super) fn list_all(ground: &Ground, goal: &Goal, members: &mut Vec<Cell>) -> Result<(), PathError> {
    goal.check()?;
    resolve(ground, goal, members)?;
    if members.is_empty() {
        members.extend((0..ground.layout().len() as u32).map(Cell).filter(|&cell| ground.is_open(cell)));
    }
    members.retain(|&cell| accepts(ground, goal, &[], cell));
    Ok(())
}

fn distance(ground: &Ground, cell: Cell, to: Pos) -> f64 {
    let block = ground.layout().block(cell);
    if block.shape.level() == to.level { block.shape.range(block.pos(cell), to) } else { f64::INFINITY }
}

/// How far a cell is from the goal; lower is closer.
pub(super) fn remoteness(ground: &Ground, goal: &Goal, cell: Cell) -> f64 {
    match *goal {
        Goal::Tile(centre) | Goal::Within { centre, .. } | Goal::InSight { centre, .. } => {
            distance(ground, cell, centre)
        }
        Goal::AnyOf(ref tiles) => {
            tiles.iter().map(|&pos| distance(ground, cell, pos)).fold(f64::INFINITY, f64::min)
        }
        Goal::CheapestOf(ref goals) => {
            goals.iter().map(|goal| remoteness(ground, goal, cell)).fold(f64::INFINITY, f64::min)
        }
        Goal::Away { centre, .. } => -distance(ground, cell, centre),
        Goal::Beside { corner, width, height } => {
            let block = ground.layout().block(cell);
            let Point { x, y } = block.shape.delta(corner, block.pos(cell));
            let nearest = block
                .lattice()
                .shifted(corner, [x.clamp(0, width as i32 - 1), y.clamp(0, height as i32 - 1)]);
            distance(ground, cell, nearest)
        }
    }
}

/// Which of the goal's members a path that ends on `end` reaches.
pub(super) fn index_of(ground: &Ground, goal: &Goal, end: Pos) -> Option<u32> {
    let index = match goal {
        Goal::AnyOf(tiles) => tiles.iter().position(|&pos| pos == end),
        Goal::CheapestOf(goals) => {
            let (end, mut listed) = (ground.layout().cell(end)?, Vec::new());
            goals.iter().position(|goal| list_all(ground, goal, &mut listed).is_ok() && listed.contains(&end))
        }
        _ => None,
    };
    index.map(|index| index as u32)
}
