//! The tiles by which a way from outside comes into range of a target.

use super::target::{box_round, is_within};
use crate::geometry::{Extent, Point};
use crate::index::Graph;
use crate::store::Cell;
use crate::{Feature, Goal, Relation};

/// The rim of a range that is more tiles across takes longer to list than it saves.
const WIDEST: i32 = 1024;

/// Lists them in order, and tells whether there are any. There are none if a way could come in elsewhere.
pub(super) fn list(graph: &Graph, goal: &Goal, start: Cell, members: &mut Vec<Cell>) -> bool {
    members.clear();
    let (Some((area, Relation::Within(range))), level) = (goal.around(), graph.layout().level_of(start))
    else {
        return false;
    };
    let (Extent { low, high, .. }, number) = (box_round(level, area, range), level.shape.level());
    let is_inside = |point| is_within(level, level.lattice().pos(point, number), area, range);
    let is_flat = graph.store.links.count_on(number) == 0
        && !graph.has_level_steps()
        && !level.wraps()
        && area.anchor().level == number;
    // Leaps come in anywhere, and a way may have to go on past a rim that it cannot end on.
    let needs_inside =
        goal.minimum() > 0.0 || graph.needs_every_step() || graph.mover.has(Feature::PassOnlyTiles);
    if !is_flat || needs_inside || (high - low).square_steps() > WIDEST || is_inside(level.point(start)) {
        return false;
    }
    // Each row of a range is one run through the middle column, and ends close to where the row before did.
    let middle = (area.origin(level.shape) + area.middle()).x;
    let end_near = |mut x: i32, y: i32, outward: i32| {
        while is_inside(Point { x: x + outward, y }) {
            x += outward;
        }
        while x != middle && !is_inside(Point { x, y }) {
            x -= outward;
        }
        x
    };
    let mut run = [middle; 2];
    let mut next_run = |y| {
        run = [end_near(run[0], y, -1), end_near(run[1], y, 1)];
        (run[0] < run[1] || is_inside(Point { x: middle, y })).then_some(run)
    };
    let (mut below, mut own) = (None, next_run(low.y));
    for y in low.y..=high.y {
        let above = next_run(y + 1);
        if let Some([left, right]) = own {
            let inner = below
                .zip(above)
                .map(|([a, b], [c, d]): ([i32; 2], [i32; 2])| (left.max(a).max(c), right.min(b).min(d)));
            let (first, second) =
                inner.map_or((right, right + 1), |(first, second)| (first, second.max(first + 1)));
            for (from, to) in [(left, first.min(right)), (second, right)] {
                let cells = level.cells_in(Point { x: from, y }, Point { x: to, y });
                members.extend(cells.filter(|&cell| graph.is_open(cell)));
            }
        }
        (below, own) = (own, above);
    }
    members.sort_unstable();
    !members.is_empty()
}
