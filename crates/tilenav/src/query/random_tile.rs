//! A reachable tile by chance. Indexes only speed up the tests of tiles, and never decide which are drawn.

use super::connection::Connections;
use super::nearby;
use crate::geometry::RANGE_SLACK;
use crate::index::Graph;
use crate::map::Scratch;
use crate::random::Random;
use crate::search::{Forward, Outcome, RunOptions, ZeroEstimate};
use crate::store::{Cell, ChunkId};
use crate::{Budget, Map, Mover, Pos};

/// How often a tile is drawn from all in range, before the candidates are listed instead.
const DRAWS: usize = 64;
/// If no more tiles than this can be reached at all, those are the candidates.
const POCKET: u32 = 4096;

impl Map {
    /// A tile that the mover can reach, at most `range` from `from`. All are equally likely, and the
    /// same seed gives the same tile, whichever indexes are built. An infinite range takes in every level.
    pub fn random_reachable(&self, mover: &Mover, from: Pos, range: f32, seed: u64) -> Option<Pos> {
        let graph = self.graph(mover).ok().filter(|_| range >= 0.0)?;
        let (start, layout, mut random) = (graph.open_cell(from)?, graph.layout(), Random(seed));
        let level = layout.level_of(start);
        let is_near = |cell| {
            range.is_infinite()
                || level.holds(cell)
                    && level.shape.range(level.pos(cell), from) <= f64::from(range) * RANGE_SLACK
        };
        let axes = nearby::square(level, from, (range * 1.5).min(1e9) as i64);
        let cell_at =
            |x: i64, y: i64| level.cell(level.shape.wrapped(Pos { x: x as i32, y: y as i32, ..from }));
        let found = Connections::with(self, &graph, start, |connections| {
            for _ in 0..DRAWS {
                let cell = if range.is_infinite() {
                    Cell(random.below(layout.len() as u32))
                } else {
                    let [x, y] = axes.clone().map(|axis| {
                        axis.start() + i64::from(random.below((axis.end() - axis.start() + 1) as u32))
                    });
                    cell_at(x, y).unwrap_or(Cell::OUTSIDE)
                };
                if is_near(cell) && connections.reaches(cell) {
                    return Some(cell);
                }
            }
            let mut candidates = self.pocket(&graph, start).unwrap_or_else(|| {
                if range.is_infinite() || nearby::tile_count(axes.each_ref()) > level.stored_at_most() {
                    layout.chunks().flat_map(ChunkId::cells).collect()
                } else {
                    nearby::cells_of(level, axes).collect()
                }
            });
            candidates.retain(|&cell| graph.is_open(cell) && is_near(cell));
            let draws = (1..=candidates.len() as u32).rev().map(|left| random.below(left) as usize);
            draws.map(|index| candidates.swap_remove(index)).find(|&cell| connections.reaches(cell))
        });
        found.map(|cell| layout.pos(cell))
    }

    /// Every cell that can be reached from the start, in order, if there are few.
    fn pocket(&self, graph: &Graph, start: Cell) -> Option<Vec<Cell>> {
        self.scratch_pool.with(|Scratch { tree, .. }| {
            tree.reset_for_flood(graph);
            tree.add_start(start, 0, 0);
            let outcome = tree.run(
                &Forward::all(graph),
                &ZeroEstimate,
                |slot, _| slot >= POCKET,
                RunOptions::ONCE,
                &mut Budget::unlimited(),
            );
            let mut cells: Vec<Cell> = tree.nodes.iter().map(|node| node.cell()).collect();
            cells.sort_unstable();
            (outcome == Outcome::Exhausted).then_some(cells)
        })
    }
}
