//! Tiles by their distance as the crow flies.

use crate::geometry::{Line, Nudge, Point};
use crate::index::Graph;
use crate::search::{Forward, Node, Successors};
use crate::store::{Cell, LevelLayout};
use crate::{Area, Budget, Map, Mover, Pos, limits};

/// The columns and rows of a level that lie at most `radius` from `centre`.
pub(super) fn square(block: &LevelLayout, centre: Pos, radius: i64) -> [std::ops::RangeInclusive<i64>; 2] {
    let shape = block.shape;
    let axis = |centre: i32, low: i32, count: u32, wraps: bool| {
        let (centre, low, count) = (i64::from(centre), i64::from(low), i64::from(count));
        match wraps {
            true if 2 * radius < count => centre - radius..=centre + radius,
            true => low..=low + count - 1,
            false => low.max(centre - radius)..=(low + count - 1).min(centre + radius),
        }
    };
    let centre = shape.wrapped(centre);
    [
        axis(centre.x, shape.corner.x, shape.width, shape.wrap.x()),
        axis(centre.y, shape.corner.y, shape.height, shape.wrap.y()),
    ]
}

/// Lists the accepted cells from which a body of `size` ties for nearest to an area, or none if they
/// lie past `farthest`.
pub(super) fn nearest(
    block: &LevelLayout,
    (area, size): (Area, i32),
    farthest: i64,
    accept: impl Fn(Cell) -> bool,
    found: &mut Vec<Cell>,
    budget: &mut Budget,
) {
    let (centre, (low, high)) = (area.anchor(), area.bounds());
    let extent = i64::from(high.x - low.x + high.y - low.y + 2 * (size - 1));
    let mut radius = 2;
    loop {
        let [columns, rows] = square(block, centre, radius + extent);
        let (mut best, mut seen) = (f64::INFINITY, 0);
        found.clear();
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x as i32, y as i32))) {
            let pos = block.shape.wrapped(Pos { x, y, ..centre });
            seen += 1;
            let Some(cell) = block.cell(pos).filter(|&cell| accept(cell)) else { continue };
            let range = area.range_from_body(&block.shape, pos, size);
            if range < best {
                found.clear();
                best = range;
            }
            found.extend((range == best).then_some(cell));
        }
        budget.spend(8 * u64::from(seen));
        // A sheared level brings tiles up to √2 times nearer than their rows and columns say.
        if best <= 0.7 * radius as f64 || seen == block.count {
            return found.sort_unstable();
        }
        if radius >= farthest {
            return found.clear();
        }
        radius *= 2;
    }
}

/// The open cells that take the fewest straight steps from a blocked tile, and that number.
pub(super) fn ways_out(graph: &Graph, block: &LevelLayout, from: Pos) -> Option<(Vec<Cell>, u32)> {
    let (lattice, centre) = (block.lattice(), block.lattice().point(from));
    let inside = |delta| block.cell(lattice.pos(centre + delta, from.level));
    (1..=limits::MAX_ESCAPE as i32).find_map(|steps| {
        let ring = Point::span(Point::splat(-steps), Point::splat(steps)).filter(|delta| {
            steps == if lattice.is_hex() { delta.hex_steps() } else { delta.x.abs() + delta.y.abs() }
        });
        let stays_inside = |delta| {
            let mut line = Line::new(lattice, delta, Nudge::Left);
            line.try_fold(Point::default(), |at, side| inside(at + side.delta()).map(|_| at + side.delta()))
                .is_some()
        };
        let open: Vec<Cell> = ring
            .filter_map(|delta| inside(delta).filter(|&cell| graph.is_open(cell) && stays_inside(delta)))
            .collect();
        (!open.is_empty()).then_some((open, steps as u32))
    })
}

impl Map {
    /// What it costs the mover to enter a tile, with all that stands on it; `None` if it cannot.
    #[inline]
    pub fn cost(&self, mover: &Mover, pos: Pos) -> Option<f32> {
        let graph = self.graph(mover).ok()?;
        graph.open_cell(pos).map(|cell| graph.cost(cell))
    }

    /// Whether the mover can go straight from one tile to another, by one step or one link.
    pub fn can_step(&self, mover: &Mover, from: Pos, to: Pos) -> bool {
        let Ok(graph) = self.graph(mover) else { return false };
        graph.open_cell(from).zip(graph.open_cell(to)).is_some_and(|(from, to)| graph.way(from, to).is_some())
    }

    /// The tiles that the mover can go straight to, by one step or one link, each once with what that costs.
    pub fn neighbours(&self, mover: &Mover, from: Pos) -> Vec<(Pos, f32)> {
        let mut found = Vec::new();
        if let Ok(graph) = self.graph(mover)
            && let Ok(cell) = graph.start(from)
        {
            Forward::all(&graph)
                .expand(Node::root(cell), |edge| found.push((graph.layout().pos(edge.to), edge.cost)));
        }
        found.sort_unstable();
        found.dedup_by_key(|neighbour| neighbour.0);
        found.into_iter().map(|(pos, cost)| (pos, mover.report(cost))).collect()
    }

    /// The tile of the same level nearest to `pos` on which the mover can stand. It may be `pos` itself.
    pub fn nearest_open(&self, mover: &Mover, pos: Pos) -> Option<Pos> {
        let graph = self.graph(mover).ok()?;
        let (block, mut found) = (graph.layout().level(pos.level)?, Vec::new());
        nearest(
            block,
            (pos.into(), 1),
            i64::MAX,
            |cell| graph.is_open(cell),
            &mut found,
            &mut Budget::unlimited(),
        );
        found.first().map(|&cell| block.pos(cell))
    }
}
