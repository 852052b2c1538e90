//! The estimate that needs no index: the distance as the crow flies, less what cheap tiles and links can save.

use fearless_simd::{f32x8, i32x8, prelude::*};

use super::Estimate;
use crate::cost::{self, Cost};
use crate::geometry::{Extent, Point, Vertical};
use crate::index::Graph;
use crate::rules::End;
use crate::store::{Cell, ChunkKey, Layout, Span};
use crate::{Diagonals, Lattice, Level};

/// Up to so many links on a level, or else kinds of link, are looked at for each search.
const MOST_LINKS: usize = 48;

/// The cost for each tile of the longest axis, the next and the shortest. Stacked levels are an axis.
type Rates = [Cost; 3];

/// The cost of the way to a box if there were no walls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Distance {
    extent: Extent,
    /// The lowest and the highest level to which steps may lead from there.
    stack: [i16; 2],
    /// The way from the box round a joined edge and back to it.
    lap: Point,
    is_hex: bool,
    /// Gaps count up to this many tiles, so that no cost overflows.
    farthest: i32,
    /// At the rates of the cheapest tile, no way is cheaper unless it takes a link, and then it costs `by_link`.
    rates: Rates,
    by_link: Cost,
    /// Nor is any cheaper than at these rates or than `by_other_level`, by more than the discount.
    other_rates: Rates,
    discount: Cost,
    by_other_level: Cost,
    /// Whether the box is one tile and only the first rates matter, as they do for most searches.
    is_simple: bool,
}

#[inline]
fn at(rates: Rates, [long, middle, short]: [u32; 3]) -> Cost {
    rates[0] * Cost::from(long) + rates[1] * Cost::from(middle) + rates[2] * Cost::from(short)
}

#[inline(always)]
fn at_each<S: Simd>(rates: Rates, [long, middle, short]: [f32x8<S>; 3], is_level: bool) -> f32x8<S> {
    let flat = long * rates[0] as i64 as f32 + middle * rates[1] as i64 as f32;
    if is_level { flat } else { flat + short * rates[2] as i64 as f32 }
}

/// The three axes in order of length.
fn with_rise([long, short]: [u32; 2], rise: u32) -> [u32; 3] {
    [long.max(rise), long.min(rise).max(short), short.min(rise)]
}

impl Distance {
    /// `last` is the end of a link from which the search goes on.
    pub fn new(graph: &Graph, extent: Option<Extent>, last: End) -> Self {
        let mut distance = Self::ignoring_links(graph, extent);
        if graph.has_links()
            && distance.farthest > 0
            && !graph.store.links.is_empty()
            && let Some(level) = graph.layout().level(distance.extent.level)
        {
            match distance.levels().map(|level| graph.store.links.count_on(level)).sum() {
                0 => {}
                1..=MOST_LINKS => distance.allow_for_each_link(graph, level.lattice(), last),
                _ => distance.allow_for_kinds_of_link(graph),
            }
        }
        distance.is_simple = distance.extent.low == distance.extent.high
            && distance.lap == Point::splat(i32::MAX)
            && distance.other_rates <= distance.rates
            && distance.farthest > 1 << 26;
        distance
    }

    fn ignoring_links(graph: &Graph, extent: Option<Extent>) -> Self {
        let level = extent.and_then(|extent| graph.layout().level(extent.level));
        let measurable = level.filter(|level| !level.wraps() || level.lattice() == Lattice::Square);
        let Some((extent, level)) = extent.zip(measurable) else { return Self::default() };
        let has_level_steps = graph.has_level_steps();
        let end = |way| {
            has_level_steps
                .then(|| level.onward(way).last())
                .flatten()
                .unwrap_or(level)
                .shape
                .level()
                .signed()
        };
        let rates_at = |tile_cost| {
            let [straight, diagonal] = graph.lengths(level).map(|length| cost::step(length, tile_cost));
            match graph.mover.diagonals {
                _ if level.lattice().is_hex() => [straight, 0, 0],
                Diagonals::Never => [straight; 3],
                _ if graph.is_platformer() => [straight; 3],
                _ => {
                    let [long, middle] =
                        [straight.min(diagonal), diagonal.saturating_sub(straight).min(straight)];
                    let corner = || cost::step(graph.level_lengths(level.lattice())[2] as f32, tile_cost);
                    [
                        long,
                        middle,
                        if has_level_steps { corner().saturating_sub(long + middle).min(middle) } else { 0 },
                    ]
                }
            }
        };
        let (usual, bargains) =
            graph.indexes.filter(|_| !graph.is_platformer()).map_or((graph.cheapest(), 0.0), |indexes| {
                (indexes.cost_stats.usual, indexes.cost_stats.bargains)
            });
        let lap = |joined: bool, side: u32, span: i32| if joined { side as i32 - span } else { i32::MAX };
        let (shape, span, wrap) = (level.shape, extent.high - extent.low, level.shape.wrap);
        Self {
            extent,
            stack: Vertical::BOTH.map(end),
            lap: Point { x: lap(wrap.x(), shape.width, span.x), y: lap(wrap.y(), shape.height, span.y) },
            is_hex: level.lattice().is_hex(),
            farthest: (cost::OVERFLOW / 3 / rates_at(usual)[0].max(1)).min(1 << 30) as i32,
            rates: rates_at(graph.cheapest()),
            by_link: cost::OVERFLOW,
            other_rates: rates_at(usual),
            discount: (bargains * graph.longest_step(level.lattice()) as f64 * 1.001).ceil() as Cost,
            by_other_level: cost::OVERFLOW,
            is_simple: false,
        }
    }

    fn levels(&self) -> impl Iterator<Item = Level> + Clone + use<> {
        (self.stack[0]..=self.stack[1]).map(|level| Level(level.cast_unsigned()))
    }

    /// How many levels lie between one and the box; `None` if only a link leads from there.
    #[inline]
    fn rise(&self, level: Level) -> Option<u32> {
        let level = level.signed();
        (self.stack[0]..=self.stack[1])
            .contains(&level)
            .then(|| level.abs_diff(self.extent.level.signed()).into())
    }

    fn allow_for_each_link(&mut self, graph: &Graph, lattice: Lattice, last: End) {
        for (level, link) in
            self.levels().flat_map(|level| graph.store.links.on(level).map(move |link| (level, link)))
        {
            let end = if last == End::Exit { link.to } else { link.from };
            let (Some(cost), Some(rise)) =
                (graph.cost_of_link(link).filter(|_| end.level == level), self.rise(level))
            else {
                continue;
            };
            let gap = with_rise(self.gap(lattice.point(end)), rise);
            self.by_link = self.by_link.min(cost + at(self.rates, gap));
            match Span::of(link, lattice) {
                Span::Tiles(span) => self.allow_for_shortcut(span, cost),
                Span::BetweenLevels => {
                    self.by_other_level = self.by_other_level.min(cost + at(self.other_rates, gap));
                }
            }
        }
    }

    /// Many links could save any amount, but no way is cheaper for each tile than the quickest of them.
    fn allow_for_kinds_of_link(&mut self, graph: &Graph) {
        let mut pace = 1.0_f64;
        let groups = self.levels().flat_map(|level| graph.store.links.groups_on(level));
        let usable = groups.filter(|&(access, _)| graph.link_cost(access, 1.0).is_some());
        match usable.clone().map(|(_, group)| group.spans().len()).sum() {
            0 => return,
            1..=MOST_LINKS => {}
            _ => return *self = Self::default(),
        }
        for (access, group) in usable {
            for (span, cost) in group.spans() {
                let cost = graph.link_cost(access, cost).unwrap_or(cost::OVERFLOW);
                match span {
                    Span::BetweenLevels => self.by_link = self.by_link.min(cost),
                    Span::Tiles(span) => pace = pace.min(cost as f64 / Self::rough(self.rates, span)),
                }
            }
        }
        self.rates = self.rates.map(|rate| (rate as f64 * pace) as Cost);
        (self.other_rates, self.discount) = ([0; 3], 0);
    }

    fn rough(rates: Rates, [long, short]: [u32; 2]) -> f64 {
        rates[0] as f64 * f64::from(long) + rates[1] as f64 * f64::from(short)
    }

    fn allow_for_shortcut(&mut self, span: [u32; 2], cost: Cost) {
        let saving = (Self::rough(self.other_rates, span) - cost as f64).ceil() as Cost;
        self.discount = self.discount.saturating_add(saving);
    }

    /// The tiles from a point to the box, along the longer and the shorter axis.
    #[inline]
    fn gap(&self, point: Point) -> [u32; 2] {
        let Extent { low, high, .. } = self.extent;
        let gap = (low - point).max(point - high).max(Point::default());
        let Point { x, y } = gap.min(self.lap - gap).max(Point::default());
        let mut long = x.max(y);
        if self.is_hex {
            let sum = point.x + point.y;
            long = long.max(low.x + low.y - sum).max(sum - high.x - high.y);
        }
        [long.min(self.farthest) as u32, x.min(y).min(self.farthest) as u32]
    }

    #[inline(always)]
    pub fn from(&self, layout: &Layout, cell: Cell) -> Cost {
        let ChunkKey { origin, level } = layout.key(cell.chunk());
        let point = origin + cell.local();
        if level != self.extent.level {
            return self.rise(level).map_or(self.by_link, |rise| self.in_general(point, rise));
        }
        if self.is_simple {
            let delta @ Point { x, y } = point - self.extent.low;
            let long = if self.is_hex { delta.hex_steps() } else { delta.square_steps() };
            return at(self.rates, [long as u32, x.abs().min(y.abs()) as u32, 0]).min(self.by_link);
        }
        self.in_general(point, 0)
    }

    /// The same for eight points of a level, to the precision of a float.
    #[inline(always)]
    pub fn at_each<S: Simd>(&self, level: Level, [x, y]: [i32x8<S>; 2]) -> f32x8<S> {
        let (Extent { low, high, .. }, by_link) =
            (self.extent, f32x8::splat(x.simd, self.by_link as i64 as f32));
        let Some(rise) = self.rise(level) else { return by_link };
        let (across, up) = ((-x + low.x).max(x - high.x).max(0), (-y + low.y).max(y - high.y).max(0));
        let (across, up) = (across.min(-across + self.lap.x).max(0), up.min(-up + self.lap.y).max(0));
        let mut long = across.max(up);
        if self.is_hex {
            long = long.max(-x - y + (low.x + low.y)).max(x + y - (high.x + high.y));
        }
        let (long, short): (f32x8<S>, f32x8<S>) = (long.to_float(), across.min(up).to_float());
        let (rise, is_level) = (rise as f32, rise == 0);
        let axes = if is_level {
            [long, short, short]
        } else {
            [long.max(rise), long.min(rise).max(short), short.min(rise)]
        };
        let plain = at_each(self.rates, axes, is_level).min(by_link);
        if self.is_simple {
            return plain;
        }
        let other = at_each(self.other_rates, axes, is_level);
        // What is left of a difference must not be mostly rounding.
        plain.max(other.min(self.by_other_level as i64 as f32) - self.discount as f32 * 1.000_001)
    }

    #[inline(never)]
    fn in_general(&self, point: Point, rise: u32) -> Cost {
        let gap = with_rise(self.gap(point), rise.min(self.farthest as u32));
        let discounted = at(self.other_rates, gap).min(self.by_other_level).saturating_sub(self.discount);
        at(self.rates, gap).min(self.by_link).max(discounted)
    }
}

/// The distance alone, for a search that is to take no account of links.
pub(crate) struct DistanceEstimate<'a>(Distance, &'a Layout);

impl<'a> DistanceEstimate<'a> {
    pub fn ignoring_links(graph: &Graph<'a>, extent: Option<Extent>) -> Self {
        Self(Distance::ignoring_links(graph, extent), graph.layout())
    }
}

impl Estimate for DistanceEstimate<'_> {
    const WORK: u64 = 14;

    #[inline]
    fn remaining(&self, cell: Cell) -> Cost {
        self.0.from(self.1, cell)
    }
}
