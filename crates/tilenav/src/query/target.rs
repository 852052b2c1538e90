//! A goal as cells of the present map.

use std::borrow::Borrow;

use super::GoalTest;
use super::goal::tiles_round;
use super::on_foot::OnFoot;
use crate::geometry::{Extent, Point, RANGE_SLACK};
use crate::index::Graph;
use crate::store::{Cell, ChunkId, LevelLayout};
use crate::{Area, Goal, Lattice, Map, Mover, PathError, Pos, Relation};

/// Ranges up to this, and of so many tiles, are listed cell by cell, which lets landmarks and regions help.
const LISTED_RANGE: f32 = crate::limits::MAX_MEMBER_RANGE;
const LISTED_TILES: usize = 1 << 14;

/// Lists the open cells that may satisfy the goal, in order. The list stays empty for a goal
/// that is too wide to list.
pub(crate) fn resolve(
    graph: &Graph,
    goal: &Goal,
    members: &mut Vec<Cell>,
) -> Result<Option<Extent>, PathError> {
    let layout = graph.layout();
    let level_of = |pos: Pos| layout.level(pos.level).ok_or(PathError::GoalOutOfBounds);
    members.clear();
    let mut is_on_map = false;
    let mut add = |pos: Pos| {
        members.extend(graph.open_cell(pos).filter(|&cell| graph.may_end_on(cell)));
        is_on_map = is_on_map || !members.is_empty() || layout.contains(pos);
    };
    match *goal {
        Goal::Tile(pos) => add(pos),
        Goal::AnyOf(ref tiles) => tiles.iter().copied().for_each(add),
        Goal::Beside { corner, width, height } => {
            beside(graph, level_of(corner)?, corner, [width, height], add);
            is_on_map |= layout.contains(corner);
        }
        Goal::CheapestOf(ref goals) => is_on_map = list_each(graph, goals.iter(), members),
        Goal::Set(_) if goal.is_flight() => return Ok(None),
        Goal::Set(ref set) => is_on_map = list_each(graph, set.goals(graph.mover.size), members),
        _ => match goal.around() {
            Some((area, Relation::At)) => covering(graph, level_of(area.anchor())?, area).for_each(add),
            Some((area, Relation::Within(range) | Relation::InSight(range))) => {
                let level = level_of(area.anchor())?;
                let extent @ Extent { low, high, .. } = box_round(level, area, range);
                if range > LISTED_RANGE || tiles_round(area, range) > LISTED_TILES {
                    return Ok(level.shape.contains(area.anchor()).then_some(extent));
                }
                let is_inside = |&pos: &Pos| {
                    is_within(level, pos, area, range) && is_beyond(level, pos, area, goal.minimum())
                };
                level.tiles_in(low, high).filter(is_inside).for_each(add);
            }
            Some((area, Relation::OnFoot { min, max })) if max.is_finite() => {
                let distances = OnFoot::new(graph, [area], max);
                distances.tiles().filter(|&pos| distances.is_between(pos, min, max)).for_each(add);
                is_on_map |= layout.contains(area.anchor());
            }
            _ => return Ok(None),
        },
    }
    members.sort_unstable();
    members.dedup();
    match members.is_empty() {
        false => Ok(layout.extent_of(members)),
        true if let Err(refusal) = check_levels(graph, goal) => Err(refusal),
        true if is_on_map => Err(PathError::GoalBlocked),
        true => Err(PathError::GoalOutOfBounds),
    }
}

/// Adds the cells of several goals, and tells whether any of those is on the map.
fn list_each(graph: &Graph, goals: impl Iterator<Item = impl Borrow<Goal>>, members: &mut Vec<Cell>) -> bool {
    let (mut listed, mut is_on_map) = (Vec::new(), false);
    for goal in goals {
        let outcome = match goal.borrow() {
            plain @ (Goal::Tile(_) | Goal::Beside { .. }) => resolve(graph, plain, &mut listed).map(drop),
            other => list_all(graph, other, &mut listed),
        };
        is_on_map |= matches!(outcome, Ok(()) | Err(PathError::GoalBlocked));
        members.extend(listed.iter().filter(|_| outcome.is_ok()));
    }
    is_on_map
}

/// About the work of [`resolve`], beside that for each cell that it lists.
pub(super) fn listing_work(goal: &Goal) -> u64 {
    match (goal, goal.around()) {
        (Goal::AnyOf(tiles), _) => 20 * tiles.len() as u64,
        (Goal::CheapestOf(goals), _) => goals
            .iter()
            .map(|goal| 50 + listing_work(goal) * if goal.depends_on_surroundings() { 8 } else { 2 })
            .sum(),
        _ if goal.is_flight() => 0,
        (Goal::Set(set), _) => set.free() as u64 * (50 + listing_work(&set.for_tile())),
        (_, Some((_, Relation::OnFoot { max, .. }))) => 2000 + 100 * (max * max) as u64,
        (Goal::Beside { width, height, .. }, _) => 60 * u64::from(width + height),
        (_, Some((area, Relation::Within(range) | Relation::InSight(range)))) if range <= LISTED_RANGE => {
            5 * tiles_round(area, range).min(LISTED_TILES) as u64
        }
        _ => 0,
    }
}

/// A box that holds every place of a member of a goal, on a level that does not wrap; `None` if it has several parts.
pub(super) fn bounds(goal: &Goal, lattice: Lattice, size: u32) -> Option<Extent> {
    let at = |pos: Pos| Extent::at(pos.level, lattice.point(pos));
    Some(match *goal {
        Goal::Tile(pos) => at(pos),
        Goal::Beside { corner, width, height } => {
            at(corner).widened(Point::splat(size as i32), Point { x: width as i32, y: height as i32 })
        }
        _ => {
            let (area, margin) = match goal.around()? {
                (area, Relation::Within(range) | Relation::InSight(range)) => {
                    (area, range.min(1e6) as i32 + 1)
                }
                (area, Relation::At) => (area, size as i32),
                _ => return None,
            };
            let (low, high) = area.bounds();
            at(area.anchor()).widened(Point::splat(margin) - low, Point::splat(margin) + high)
        }
    })
}

/// Refuses a goal that names a level on which the mover cannot be.
fn check_levels(graph: &Graph, goal: &Goal) -> Result<(), PathError> {
    let check = |pos: Pos| graph.layout().level(pos.level).map_or(Ok(()), |level| graph.check_level(level));
    match goal {
        Goal::AnyOf(tiles) => tiles.iter().copied().try_for_each(check),
        Goal::CheapestOf(goals) => goals.iter().try_for_each(|goal| check_levels(graph, goal)),
        _ => goal.area().map_or(Ok(()), |area| check(area.anchor())),
    }
}

/// Whether a path may end on just the cells that [`resolve`] listed.
pub(super) fn is_listed_whole(goal: &Goal, members: &[Cell]) -> bool {
    !members.is_empty() && !matches!(goal.around(), Some((_, Relation::InSight(_))))
}

/// Every place from which the mover covers the middle of an area.
fn covering<'a>(graph: &Graph, level: LevelLayout<'a>, area: Area) -> impl Iterator<Item = Pos> + use<'a> {
    let middle = area.origin(level.shape) + area.middle();
    level.tiles_in(middle - Point::splat(graph.mover.size as i32 - 1), middle)
}

pub(super) fn box_round(level: LevelLayout, area: Area, range: f32) -> Extent {
    let margin = Point::splat((f64::from(range) * RANGE_SLACK).min(f64::from(1 << 28)) as i32);
    let (origin, (low, high)) = (area.origin(level.shape), area.bounds());
    Extent { level: level.shape.level(), low: origin + low - margin, high: origin + high + margin }
}

pub(super) fn is_within(level: LevelLayout, pos: Pos, area: Area, range: f32) -> bool {
    level.shape.level() == area.anchor().level
        && area.range_from_body(level.shape, pos, 1) <= f64::from(range) * RANGE_SLACK
}

#[inline]
pub(super) fn is_beyond(level: LevelLayout, pos: Pos, area: Area, range: f32) -> bool {
    range == 0.0 || area.range_from_body(level.shape, pos, 1) * RANGE_SLACK >= f64::from(range)
}

fn beside(
    graph: &Graph,
    level: LevelLayout,
    corner: Pos,
    [width, height]: [u32; 2],
    mut add: impl FnMut(Pos),
) {
    let (low, body) = (level.lattice().point(corner), Point::splat(graph.mover.size as i32 - 1));
    let high = low + Point { x: width as i32 - 1, y: height as i32 - 1 };
    let overlaps = |anchor: Point| anchor.max(low - body).min(high) == anchor;
    if (low, body) == (high, Point::default()) && !level.wraps() {
        let sides = level.lattice().sides().filter(|&side| !graph.is_walled(level, low, side));
        return sides.filter_map(|side| level.pos_at(low + side.delta())).for_each(add);
    }
    let rows = (low.x..=high.x).flat_map(|x| [Point { x, y: low.y }, Point { x, y: high.y }]);
    let columns = (low.y..=high.y).flat_map(|y| [Point { x: low.x, y }, Point { x: high.x, y }]);
    for rim in rows.chain(columns) {
        for side in level.lattice().sides().filter(|&side| !graph.is_walled(level, rim, side)) {
            let anchors = Point::span(rim + side.delta() - body, rim + side.delta());
            let tiles = anchors.filter(|&anchor| !overlaps(anchor)).filter_map(|anchor| level.pos_at(anchor));
            // Round a joined edge, an anchor on one side can overlap the other.
            tiles.filter(|&pos| !overlaps(low + level.shape.delta(corner, pos))).for_each(&mut add);
        }
    }
}

/// Whether a path may end on an open cell. `members` is what [`resolve`] listed, and `end_test` must
/// have been used for this goal and this state of the map alone.
#[inline]
pub(crate) fn accepts(
    graph: &Graph,
    goal: &Goal,
    members: &[Cell],
    end_test: &mut GoalTest,
    cell: Cell,
) -> bool {
    let level = || graph.layout().level_of(cell);
    let is_listed = members.is_empty() || members.binary_search(&cell).is_ok();
    is_listed
        && graph.may_end_on(cell)
        && match goal.around() {
            Some((area, relation @ (Relation::Within(range) | Relation::InSight(range)))) => {
                let pos = level().pos(cell);
                is_within(level(), pos, area, range)
                    && is_beyond(level(), pos, area, goal.minimum())
                    && (relation == Relation::Within(range) || end_test.sees(graph, area, range, cell))
            }
            Some((area, Relation::Away(range))) => is_beyond(level(), level().pos(cell), area, range),
            _ if !members.is_empty() => true,
            Some((area, Relation::OnFoot { min, max })) => {
                end_test.is_between_on_foot(graph, [area], [min, max], cell)
            }
            None if let Goal::Set(set) = goal => end_test.meets_set(graph, set, cell),
            _ => true,
        }
}

/// Every open cell on which a path may end, in order.
pub(super) fn list_all(graph: &Graph, goal: &Goal, members: &mut Vec<Cell>) -> Result<(), PathError> {
    goal.check()?;
    let extent = resolve(graph, goal, members)?;
    let is_listed = !members.is_empty();
    if !is_listed {
        match extent.filter(|extent| extent.area() < graph.layout().len() as u64) {
            Some(small_box) => members.extend(graph.layout().cells_in(small_box)),
            None => members.extend(graph.layout().chunks().flat_map(ChunkId::cells)),
        }
        members.sort_unstable();
        members.dedup();
    }
    let mut end_test = GoalTest::default();
    let is_exact = is_listed && is_listed_whole(goal, members);
    members.retain(|&cell| is_exact || graph.is_open(cell) && accepts(graph, goal, &[], &mut end_test, cell));
    Ok(())
}

/// Whether a path to a checked goal may end on one cell, without listing more of the others than it takes.
pub(crate) fn is_met(graph: &Graph, goal: &Goal, cell: Cell) -> bool {
    let (level, mut members) = (graph.layout().level_of(cell), Vec::new());
    let graph = &graph.standing_on(cell);
    let is_near =
        |bounds: Extent| level.wraps() || bounds.meets(Extent::at(level.shape.level(), level.point(cell)));
    graph.is_open(cell)
        && bounds(goal, level.lattice(), graph.mover.size).is_none_or(is_near)
        && match (goal, goal.around()) {
            (Goal::Tile(pos), _) => *pos == level.pos(cell),
            (Goal::AnyOf(tiles), _) => tiles.contains(&level.pos(cell)),
            (Goal::CheapestOf(goals), _) => goals.iter().any(|goal| is_met(graph, goal, cell)),
            (Goal::Beside { .. }, _) | (_, Some((_, Relation::At))) => {
                resolve(graph, goal, &mut members).is_ok() && members.contains(&cell)
            }
            _ => accepts(graph, goal, &[], &mut GoalTest::default(), cell),
        }
}

/// Which of the goal's members a path that ends on `end` reaches.
pub(super) fn index_of(graph: &Graph, goal: &Goal, end: Pos) -> Option<u32> {
    let index = match goal {
        Goal::AnyOf(tiles) => tiles.iter().position(|&pos| pos == end),
        Goal::CheapestOf(goals) => {
            let end = graph.layout().cell(end)?;
            goals.iter().position(|goal| is_met(graph, goal, end))
        }
        _ => None,
    };
    index.map(|index| index as u32)
}

impl Map {
    /// Which member of a goal a mover that stands on a tile has reached; `None` also if the goal has none.
    pub fn goal_index(&self, mover: &Mover, goal: &Goal, pos: Pos) -> Option<usize> {
        let graph = goal.check().and_then(|()| self.graph(mover)).ok()?;
        index_of(&graph, goal, pos).map(|index| index as usize)
    }

    /// Whether a mover that stands on a tile has reached a goal, on the map as it is now.
    pub fn satisfies(&self, mover: &Mover, goal: &Goal, pos: Pos) -> bool {
        let graph = goal.check().and_then(|()| self.graph(mover));
        graph.is_ok_and(|graph| graph.layout().cell(pos).is_some_and(|cell| is_met(&graph, goal, cell)))
    }
}
