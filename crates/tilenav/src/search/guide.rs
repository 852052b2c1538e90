//! The planner's own estimate, which never overshoots.

use super::Estimate;
use crate::cost::{self, Cost};
use crate::geometry::Point;
use crate::index::{Bounds, Ground, Landmarks};
use crate::store::{Block, Cell};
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
    pub fn of(ground: &Ground, cells: &[Cell]) -> Option<Self> {
        let block = ground.layout().block(*cells.first()?);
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

/// The cost of the way to a box if there were no walls and every tile were the cheapest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ruler {
    first: u32,
    count: u32,
    low: Point,
    high: Point,
    /// The way from the box round a joined edge and back to it.
    lap: Point,
    is_hex: bool,
    /// The cost for each tile of the longer and of the shorter axis.
    rates: [Cost; 2],
    /// No way that takes a link is cheaper.
    by_link: Cost,
}

impl Ruler {
    pub fn new(ground: &Ground, extent: Option<Extent>) -> Self {
        let mut ruler = Self::ignoring_links(ground, extent);
        if ruler.count > 0 && !ground.grid.links.is_empty() {
            let ways_in = ground.grid.links.iter().filter_map(|link| {
                let exit = ground.layout().cell(link.to)?;
                let rest = ruler.remaining(exit, ground.layout().block(exit).point(exit));
                Some(ground.link_cost(link)? + rest)
            });
            ruler.by_link = ways_in.fold(cost::OVERFLOW, Cost::min);
        }
        ruler
    }

    pub fn ignoring_links(ground: &Ground, extent: Option<Extent>) -> Self {
        let Some(Extent { block, low, high }) = extent else { return Self::default() };
        let block: &Block = &ground.layout().blocks[block];
        let shape = block.shape;
        if shape.wrap != Wrap::None && shape.lattice != Lattice::Square {
            return Self::default();
        }
        let cheapest = ground.cheapest();
        let [straight, diagonal] = ground.lengths(block).map(|length| cost::step(length, cheapest));
        let rates = match ground.mover.diagonals {
            _ if shape.lattice.is_hex() => [straight, 0],
            Diagonals::Never => [straight, straight],
            _ => [straight.min(diagonal), diagonal.saturating_sub(straight).min(straight)],
        };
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
            rates,
            by_link: cost::OVERFLOW,
        }
    }
}

impl Estimate for Ruler {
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
        (self.rates[0] * long as Cost + self.rates[1] * x.min(y) as Cost).min(self.by_link)
    }
}

/// The better of the ruler and the landmarks.
pub(crate) struct Guide<'a> {
    pub ruler: Ruler,
    ground: &'a Ground<'a>,
    landmarks: Option<(&'a Landmarks, Bounds)>,
    uniform_cost: Option<f32>,
}

impl<'a> Guide<'a> {
    pub fn new(ground: &'a Ground<'a>, extent: Option<Extent>, goals: &[Cell]) -> Self {
        let landmarks =
            ground.view.and_then(|view| Some((&view.landmarks, view.landmarks.bounds(ground, goals)?)));
        Self { ruler: Ruler::new(ground, extent), ground, landmarks, uniform_cost: ground.uniform_cost() }
    }

    /// For a search from the goal, whose own goal is the start.
    pub fn reversed_if(mut self, is_reversed: bool) -> Self {
        if let Some((_, bounds)) = &mut self.landmarks {
            bounds.is_reversed = is_reversed;
        }
        self
    }

    /// While this stays the same, earlier estimates still hold.
    pub fn stamp(&self) -> (Ruler, Option<u64>) {
        (self.ruler, self.ground.view.map(|view| view.landmarks.epoch))
    }
}

impl Estimate for Guide<'_> {
    const WORK: u64 = 55;

    #[inline]
    fn prefetch(&self, index: usize) {
        if let Some((landmarks, _)) = self.landmarks {
            landmarks.prefetch(index);
        }
        if self.uniform_cost.is_none() {
            self.ground.prefetch(index);
        }
    }

    #[inline(always)]
    fn remaining(&self, cell: Cell, point: Point) -> Cost {
        let plain = self.ruler.remaining(cell, point);
        let Some((landmarks, bounds)) = &self.landmarks else { return plain };
        plain.max(landmarks.estimate(
            bounds,
            cell,
            self.uniform_cost.unwrap_or_else(|| self.ground.cost(cell)),
        ))
    }
}
