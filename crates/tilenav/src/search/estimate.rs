//! The planner's own estimate, which never overshoots.

use super::Estimate;
use crate::cost::{self, Cost};
use crate::geometry::Point;
use crate::index::{Bounds, Graph, Landmarks};
use crate::store::{Cell, LevelLayout};
use crate::{Diagonals, Lattice, Wrap};

/// A lattice box on one level that holds every goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub block: usize,
    pub low: Point,
    pub high: Point,
}

impl Extent {
    /// `None` if the cells lie on several levels.
    pub fn of(graph: &Graph, cells: &[Cell]) -> Option<Self> {
        let block = graph.layout().block(*cells.first()?);
        let point = block.point(cells[0]);
        cells[1..].iter().try_fold(Self { block: block.number, low: point, high: point }, |extent, &cell| {
            let point = block.holds(cell).then(|| block.point(cell))?;
            Some(Self { low: extent.low.min(point), high: extent.high.max(point), ..extent })
        })
    }

    /// The shortest vector from the box to a point.
    #[inline]
    pub fn gap(&self, point: Point) -> Point {
        point - point.max(self.low).min(self.high)
    }
}

/// The cost of the way to a box if there were no walls, and every tile were the cheapest or, where few are
/// cheap, all of those lay on the way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DistanceEstimate {
    first: u32,
    count: u32,
    low: Point,
    high: Point,
    /// The way from the box round a joined edge and back to it.
    lap: Point,
    is_hex: bool,
    /// The cost for each tile of the longer and of the shorter axis.
    rates: [Cost; 2],
    /// The same at the usual cost, and the most that all cheaper tiles together can take off that.
    usual_rates: [Cost; 2],
    bargains: Cost,
    /// No way that takes a link is cheaper.
    by_link: Cost,
}

impl DistanceEstimate {
    pub fn new(graph: &Graph, extent: Option<Extent>) -> Self {
        let mut distance = Self::ignoring_links(graph, extent);
        if distance.count > 0 && !graph.store.links.is_empty() {
            let ways_in = graph.store.links.iter().filter_map(|link| {
                let exit = graph.layout().cell(link.to)?;
                let rest = distance.remaining(exit, graph.layout().block(exit).point(exit));
                Some(graph.link_cost(link)? + rest)
            });
            distance.by_link = ways_in.fold(cost::OVERFLOW, Cost::min);
        }
        distance
    }

    pub fn ignoring_links(graph: &Graph, extent: Option<Extent>) -> Self {
        let Some(Extent { block, low, high }) = extent else { return Self::default() };
        let block: &LevelLayout = &graph.layout().blocks[block];
        let shape = block.shape;
        if shape.wrap != Wrap::None && shape.lattice != Lattice::Square {
            return Self::default();
        }
        let rates_at = |tile_cost| {
            let [straight, diagonal] = graph.lengths(block).map(|length| cost::step(length, tile_cost));
            match graph.mover.diagonals {
                _ if shape.lattice.is_hex() => [straight, 0],
                Diagonals::Never => [straight, straight],
                _ => [straight.min(diagonal), diagonal.saturating_sub(straight).min(straight)],
            }
        };
        let longest_step = cost::STRAIGHT.max(graph.diagonal) as f64;
        let (usual_rates, bargains) = graph.indexes.map_or(([0; 2], 0), |indexes| {
            let stops = &indexes.jump_stops;
            (rates_at(stops.usual_cost()), (stops.bargains() * longest_step * 1.001).ceil() as Cost)
        });
        let lap = |joined: bool, side: u32, span: i32| if joined { side as i32 - span } else { i32::MAX };
        let span = high - low;
        let lap = Point {
            x: lap(shape.wrap.x(), shape.width, span.x),
            y: lap(shape.wrap.y(), shape.height, span.y),
        };
        let is_hex = shape.lattice.is_hex();
        Self {
            first: block.first,
            count: block.count,
            low,
            high,
            lap,
            is_hex,
            rates: rates_at(graph.cheapest()),
            usual_rates,
            bargains,
            by_link: cost::OVERFLOW,
        }
    }
}

impl Estimate for DistanceEstimate {
    const WORK: u64 = 14;

    #[inline]
    fn remaining(&self, cell: Cell, point: Point) -> Cost {
        if cell.0.wrapping_sub(self.first) >= self.count {
            return self.by_link;
        }
        let gap = (self.low - point).max(point - self.high).max(Point::default());
        let Point { x, y } = gap.min(self.lap - gap).max(Point::default());
        let mut long = x.max(y);
        if self.is_hex {
            let sum = point.x + point.y;
            long = long.max(self.low.x + self.low.y - sum).max(sum - self.high.x - self.high.y);
        }
        let at = |rates: [Cost; 2]| rates[0] * long as Cost + rates[1] * x.min(y) as Cost;
        at(self.rates).max(at(self.usual_rates).saturating_sub(self.bargains)).min(self.by_link)
    }
}

/// The better of the distance and the landmarks.
pub(crate) struct CombinedEstimate<'a> {
    pub distance: DistanceEstimate,
    graph: &'a Graph<'a>,
    landmarks: Option<(&'a Landmarks, Bounds)>,
    uniform_cost: Option<f32>,
}

impl<'a> CombinedEstimate<'a> {
    pub fn new(graph: &'a Graph<'a>, extent: Option<Extent>, goals: &[Cell]) -> Self {
        let landmarks = graph
            .indexes
            .and_then(|indexes| Some((&indexes.landmarks, indexes.landmarks.bounds(graph, goals)?)));
        Self {
            distance: DistanceEstimate::new(graph, extent),
            graph,
            landmarks,
            uniform_cost: graph.uniform_cost(),
        }
    }

    /// For a search from the goal, whose own goal is the start.
    pub fn reversed_if(mut self, is_reversed: bool) -> Self {
        if let Some((_, bounds)) = &mut self.landmarks {
            bounds.is_reversed = is_reversed;
        }
        self
    }

    /// While this stays the same, earlier estimates still hold.
    pub fn stamp(&self) -> (DistanceEstimate, Option<u64>) {
        (self.distance, self.graph.indexes.map(|indexes| indexes.landmarks.epoch))
    }
}

impl Estimate for CombinedEstimate<'_> {
    const WORK: u64 = 55;

    #[inline]
    fn prefetch(&self, index: usize) {
        if let Some((landmarks, _)) = self.landmarks {
            landmarks.prefetch(index);
        }
        if self.uniform_cost.is_none() {
            self.graph.prefetch(index);
        }
    }

    #[inline(always)]
    fn remaining(&self, cell: Cell, point: Point) -> Cost {
        let plain = self.distance.remaining(cell, point);
        let Some((landmarks, bounds)) = &self.landmarks else { return plain };
        plain.max(landmarks.estimate(
            bounds,
            cell,
            self.uniform_cost.unwrap_or_else(|| self.graph.cost(cell)),
        ))
    }
}
