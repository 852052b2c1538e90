//! Tiles by their distance as the crow flies.

use std::ops::RangeInclusive;

use crate::geometry::{Line, Nudge, Point};
use crate::index::Graph;
use crate::search::{Forward, Node, Successors};
use crate::store::{Cell, ChunkId, LevelLayout};
use crate::{
    Area, Budget, Corner, Feature, Leg, Link, Map, Mover, Path, PathError, Pos, Terrain, cost, limits,
};

/// The columns and rows of a level that lie at most `radius` from `centre`.
pub(super) fn square(level: LevelLayout, centre: Pos, radius: i64) -> [RangeInclusive<i64>; 2] {
    let shape = level.shape;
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

pub(super) fn tile_count(axes: [&RangeInclusive<i64>; 2]) -> u64 {
    axes.map(|axis| (axis.end() - axis.start() + 1).max(0) as u64).iter().product()
}

/// The stored cells of a [`square`].
pub(super) fn cells_of(
    level: LevelLayout,
    [columns, rows]: [RangeInclusive<i64>; 2],
) -> impl Iterator<Item = Cell> {
    let rows = rows.take(if columns.is_empty() { 0 } else { usize::MAX });
    let tiles = rows.flat_map(move |y| columns.clone().map(move |x| Pos::new(x as i32, y as i32)));
    tiles.filter_map(move |pos| level.cell(level.shape.wrapped(pos.on(level.shape.level()))))
}

/// Lists the accepted cells from which a body of `size` ties for nearest to an area, or none if they
/// lie past `farthest`.
pub(super) fn nearest(
    level: LevelLayout,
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
        let [columns, rows] = square(level, centre, radius + extent);
        // In a world of scattered chunks, the square soon holds more tiles than are stored.
        let is_last = tile_count([&columns, &rows]) >= level.shape.area().min(level.stored_at_most());
        let (mut best, mut seen) = (f64::INFINITY, 0);
        found.clear();
        let mut consider = |cell: Cell| {
            seen += 1;
            if accept(cell) {
                let range = area.range_from_body(level.shape, level.pos(cell), size);
                if range < best {
                    found.clear();
                    best = range;
                }
                found.extend((range == best).then_some(cell));
            }
        };
        if is_last {
            level.chunks().flat_map(ChunkId::cells).for_each(consider);
        } else {
            cells_of(level, [columns, rows]).for_each(&mut consider);
        }
        budget.spend(8 * seen);
        // A sheared level brings tiles up to √2 times nearer than their rows and columns say.
        if best <= 0.7 * radius as f64 || is_last {
            return found.sort_unstable();
        }
        if radius >= farthest {
            return found.clear();
        }
        radius *= 2;
    }
}

/// The open cells that take the fewest straight steps from a blocked tile, and that number.
pub(super) fn ways_out(graph: &Graph, level: LevelLayout, from: Pos) -> Option<(Vec<Cell>, u32)> {
    let (lattice, centre) = (level.lattice(), level.lattice().point(from));
    let inside =
        |delta| Some(lattice.pos(centre + delta, from.level)).filter(|&pos| level.shape.contains(pos));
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
            .filter_map(|delta| graph.open_cell(inside(delta)?).filter(|_| stays_inside(delta)))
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

    /// How many times longer a step onto a tile takes if costs slow the mover. Only the ground's own cost counts.
    #[inline]
    pub fn slowdown(&self, mover: &Mover, pos: Pos) -> f32 {
        self.graph(mover)
            .ok()
            .zip(self.store.layout.cell(pos))
            .map_or(1.0, |(graph, cell)| graph.slowdown(cell))
    }

    /// What the cheapest link between two tiles costs the mover, in straight steps; `None` if it can take none.
    pub fn link_length(&self, mover: &Mover, from: Pos, to: Pos) -> Option<f32> {
        let graph = self.graph(mover).ok()?;
        graph.link_length(graph.layout().cell(from)?, graph.layout().cell(to)?)
    }

    /// Whether the mover's way between two tiles is a step between stacked levels.
    pub fn is_level_step(&self, mover: &Mover, from: Pos, to: Pos) -> bool {
        let Ok(graph) = self.graph(mover) else { return false };
        graph
            .open_cell(from)
            .zip(graph.open_cell(to))
            .is_some_and(|(from, to)| graph.level_step_between(from, to).is_some())
    }

    /// Where a mover that [needs a floor](crate::Gait::Stepping) comes down, if it has none.
    pub fn floor_below(&self, mover: &Mover, pos: Pos) -> Option<Pos> {
        let graph = mover.needs_floor().then(|| self.graph(mover).ok())??;
        graph.floor_below(graph.layout().cell(pos)?).map(|cell| graph.layout().pos(cell))
    }

    /// Whether a tile, or an obstacle on it, has a terrain.
    pub fn has_terrain(&self, pos: Pos, terrain: Terrain) -> bool {
        let mover = Mover::DEFAULT;
        let Ok(graph) = self.graph(&mover) else { return false };
        graph.layout().cell(pos).is_some_and(|cell| graph.terrains(cell).any(|own| own == terrain))
    }

    /// The tile, with its terrain, that is one of the mover's [gates](Mover::set_gates) on a step between two others.
    pub fn gate(&self, mover: &Mover, from: Pos, to: Pos) -> Option<(Pos, Terrain)> {
        let graph = mover.has_gates().then(|| self.graph(mover).ok())??;
        let [from, to] = [from, to].map(|pos| graph.layout().cell(pos).unwrap_or(Cell::OUTSIDE));
        graph.gate(from, to).map(|(cell, terrain)| (graph.layout().pos(cell), terrain))
    }

    /// The same for one link, whether or not its ends are open.
    pub fn length_of_link(&self, mover: &Mover, link: &Link) -> Option<f32> {
        self.graph(mover).ok()?.cost_of_link(link).map(|cost| cost as f32 / cost::STRAIGHT as f32)
    }

    /// Whether the mover can go straight from one tile to another, by one step or one link.
    pub fn can_step(&self, mover: &Mover, from: Pos, to: Pos) -> bool {
        let Ok(graph) = self.graph(mover) else { return false };
        graph.open_cell(from).zip(graph.open_cell(to)).is_some_and(|(from, to)| graph.way(from, to).is_some())
    }

    /// The same by a step alone, and not by a link or a leap between the same tiles.
    pub fn can_walk(&self, mover: &Mover, from: Pos, to: Pos) -> bool {
        let Ok(graph) = self.graph(mover) else { return false };
        graph.open_cell(from).zip(graph.open_cell(to)).is_some_and(|(from, to)| {
            let around = graph.layout().level_of(from).around(from);
            let way = { graph.exits(from).steps }.find(|&way| around.cell(way) == to);
            way.is_some_and(|way| graph.toll(from, to, crate::rules::Arrival::Step(way)).is_some())
        })
    }

    /// Whether a tile [ends the mover's move](crate::LayerRule::EndsMove).
    pub fn is_move_ending(&self, mover: &Mover, pos: Pos) -> bool {
        mover.has(Feature::MoveEndingTiles)
            && self
                .store
                .layout
                .cell(pos)
                .is_some_and(|cell| self.graph(mover).is_ok_and(|graph| graph.ends_move(cell)))
    }

    /// Whether the mover may [only pass](crate::LayerRule::PassOnly) a tile.
    pub fn is_pass_only(&self, mover: &Mover, pos: Pos) -> bool {
        let is_marked = |cell| self.graph(mover).is_ok_and(|graph| graph.is_pass_only(cell));
        mover.has(Feature::PassOnlyTiles) && self.store.layout.cell(pos).is_some_and(is_marked)
    }

    /// Whether the mover can stand on a tile, and that is not pass-only.
    pub(crate) fn may_stay_on(&self, mover: &Mover, pos: Pos) -> bool {
        self.graph(mover)
            .is_ok_and(|graph| graph.open_cell(pos).is_some_and(|cell| !graph.is_pass_only(cell)))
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

    /// The shortest way out of the wall that a mover is in; `None` if it is in none, or too deep.
    pub fn way_out(&self, mover: &Mover, from: Pos) -> Option<Path> {
        let graph =
            self.graph(mover).ok().filter(|graph| graph.start(from) == Err(PathError::StartBlocked))?;
        let level = graph.layout().level(from.level)?;
        let (exits, _) = ways_out(&graph, level, from)?;
        let exit = exits.into_iter().min_by(|&a, &b| graph.cost(a).total_cmp(&graph.cost(b)))?;
        let legs = [(from, Leg::Start), (level.pos(exit), Leg::Escape)];
        let corners = legs.map(|(pos, leg)| Corner::new(pos, level.lattice(), leg));
        Some(Path::new(&corners, 0.0))
    }

    /// The tile of the same level nearest to `pos` on which the mover can stand. It may be `pos` itself.
    pub fn nearest_open(&self, mover: &Mover, pos: Pos) -> Option<Pos> {
        let graph = self.graph(mover).ok()?;
        let (level, mut found) = (graph.layout().level(pos.level)?, Vec::new());
        nearest(
            level,
            (pos.into(), 1),
            i64::MAX,
            |cell| graph.is_open(cell),
            &mut found,
            &mut Budget::unlimited(),
        );
        found.into_iter().map(|cell| level.pos(cell)).min_by_key(|pos| (pos.y, pos.x))
    }
}
