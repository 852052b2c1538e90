//! The curve on which a platformer is shown during a jump or a fall, and where one in the air belongs.

use crate::geometry::Point;
use crate::index::Graph;
use crate::rules::LeapKind;
use crate::{Direction, Map, Mover, Pos};

/// How far the top of the curve lies above the middle of its row.
const LIFT: f32 = 0.15;
/// A curve is wanted that keeps the body's middle this far from every wall.
const CLEARANCE: f32 = 0.3;
/// Points at which a curve is tested, for each tile that it covers.
const SAMPLES: f32 = 8.0;

/// The curve of one jump or fall. Its height is a parabola in time. It moves sideways for as much of that time as the
/// walls allow, so in the open it is a thrown body's, and beside a wall it rises first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    from: Pos,
    to: Pos,
    apex: u32,
    /// The square roots of the heights of its top over its two ends.
    roots: [f32; 2],
    /// The shares of the time between which it moves sideways.
    sideways: [f32; 2],
}

impl Flight {
    /// The rows that it rises by: 0 for a fall, and for a jump under a low ceiling.
    pub const fn apex(&self) -> u32 {
        self.apex
    }

    /// Where the body is after a share of the time from 0 to 1, in tiles from where it took off.
    pub fn offset_at(&self, share: f32) -> [f32; 2] {
        let ([up, down], [first, last], share) = (self.roots, self.sideways, share.clamp(0.0, 1.0));
        let from_top = share * (up + down) - up;
        let across = ((share - first) / (last - first)).clamp(0.0, 1.0);
        [across * (self.to.x - self.from.x) as f32, up * up - from_top * from_top]
    }

    /// Points on the rest of the curve, the first of which is where the body is.
    fn samples(&self, share: f32) -> impl Iterator<Item = [f32; 2]> {
        let ([up, down], [first, last]) = (self.roots, self.sideways);
        let fastest =
            2.0 * up.max(down) * (up + down) + self.from.x.abs_diff(self.to.x) as f32 / (last - first);
        let count = (SAMPLES * fastest).ceil() as u32;
        ((share * count as f32) as u32..=count)
            .map(move |sample| self.offset_at(share.max(sample as f32 / count as f32)))
    }

    fn point_at(&self, [x, y]: [f32; 2]) -> Point {
        Point { x: self.from.x + x.round() as i32, y: self.from.y + y.round() as i32 }
    }

    /// Whether the body fits on the rest of the curve, with some room on each side.
    fn is_clear(&self, graph: &Graph, share: f32, room: f32) -> bool {
        let Some(level) = graph.layout().level(self.from.level) else { return false };
        let mut tested = None;
        self.samples(share).skip(usize::from(share > 0.0)).all(|offset| {
            let [low, high] = [-room, room].map(|margin| self.point_at(offset.map(|axis| axis + margin)));
            tested.replace((low, high)) == Some((low, high))
                || Point::span(low, high)
                    .all(|point| level.cell_at(point).and_then(|cell| graph.body_cost(cell)).is_some())
        })
    }

    /// Whether a thin wall or a one-way tile lies across the rest of the curve.
    fn meets_edge(&self, graph: &Graph, share: f32) -> bool {
        let Some(level) = graph.layout().level(self.from.level).filter(|_| graph.store.has_edges()) else {
            return false;
        };
        let points = || self.samples(share).map(|offset| self.point_at(offset));
        points().zip(points().skip(1)).any(|(from, to)| {
            let shift = |cell, way| match Direction::ALL.into_iter().find(|side| side.delta() == way) {
                Some(side) => graph.shift(cell, side).map(|next| next.0),
                None => Some(cell),
            };
            let ways = [Point { x: to.x - from.x, y: 0 }, Point { x: 0, y: to.y - from.y }];
            level.cell_at(from).is_some_and(|cell| {
                ways.into_iter()
                    .try_fold(cell, shift)
                    .or(ways.into_iter().rev().try_fold(cell, shift))
                    .is_none()
            })
        })
    }
}

impl Map {
    /// The curve of a platformer's jump or fall between two tiles; `None` if it has no such move.
    pub fn flight(&self, mover: &Mover, from: Pos, to: Pos) -> Option<Flight> {
        let graph = self.graph(mover).ok()?;
        let leap = graph.leap_between(graph.layout().cell(from)?, graph.open_cell(to)?)?;
        let is_straight_down = leap.kind == LeapKind::Fall && from.x == to.x;
        let top = f32::from(leap.apex) + if is_straight_down { 0.0 } else { LIFT };
        let roots @ [up, down] = [top.sqrt(), (top - (to.y - from.y) as f32).sqrt()];
        // Within a quarter of a tile of its top, the curve lies in the row in which the leap crosses.
        let [first, last] = [up - 0.5, up + 0.5].map(|time| (time / (up + down)).clamp(0.0, 1.0));
        let tight = Flight { from, to, apex: leap.apex.into(), roots, sideways: [first, last] };
        let wider =
            [[0.0, 0.0], [0.0, 0.5], [0.5, 0.0], [0.0, 1.0], [1.0, 0.0], [0.5, 0.5], [0.5, 1.0], [1.0, 0.5]]
                .map(|[late, early]| Flight {
                    sideways: [first * late, 1.0 - (1.0 - last) * early],
                    ..tight
                });
        // Thin walls are known not to cross the tight curve, and no others are looked for.
        let may_widen = !graph.layout().cell(from).is_some_and(|cell| graph.store.may_have_edges_near(cell));
        Some(
            wider
                .into_iter()
                .find(|curve| may_widen && curve.is_clear(&graph, 0.0, CLEARANCE))
                .unwrap_or(tight),
        )
    }

    /// Whether a flight that has gone on for a share of its time can be finished on the map as it is now.
    pub fn can_finish(&self, mover: &Mover, flight: &Flight, share: f32) -> bool {
        self.graph(mover).is_ok_and(|graph| {
            graph.open_cell(flight.to).is_some()
                && flight.is_clear(&graph, share, 0.0)
                && !flight.meets_edge(&graph, share)
        })
    }

    /// Where a platformer that is in the air lands if it comes straight down; `None` if it stands, or has no floor below.
    pub fn landing(&self, mover: &Mover, pos: Pos) -> Option<Pos> {
        let graph = self.graph(mover).ok()?;
        graph.fall_from_pos(pos).map(|fall| graph.layout().pos(fall.cell))
    }

    /// Whether a platformer is in the air with nowhere to land below it.
    pub fn is_over_abyss(&self, mover: &Mover, pos: Pos) -> bool {
        let Some(graph) = mover.jump().and_then(|_| self.graph(mover).ok()) else { return false };
        let is_in_air = |cell| graph.body_cost(cell).is_some() && !graph.is_open(cell);
        graph.layout().cell(pos).is_some_and(|cell| is_in_air(cell) && graph.fall_from(cell).is_none())
    }

    /// The standing place that stands for a tile: itself, or for a platformer in the air the nearest floor that it could
    /// come down on. Over a bottomless pit that is the nearest open tile. `None` if the body does not fit there.
    pub fn foothold(&self, mover: &Mover, pos: Pos) -> Option<Pos> {
        let graph = self.graph(mover).ok()?;
        let (layout, cell) = (graph.layout(), graph.layout().cell(pos)?);
        if graph.is_open(cell) {
            return Some(pos);
        }
        if let Some(floor) = graph.floor_below(cell) {
            return Some(layout.pos(floor));
        }
        let jump = mover.jump().filter(|_| graph.body_cost(cell).is_some())?;
        let drift = |side| {
            let next = move |&cell: &_| graph.shift(cell, side).map(|next| next.0);
            std::iter::successors(Some(cell), next).take(jump.span() as usize + 1)
        };
        let floors = drift(Direction::East).chain(drift(Direction::West)).filter_map(|cell| {
            if graph.is_open(cell) { Some(cell) } else { graph.fall_from(cell).map(|fall| fall.cell) }
        });
        let nearest = floors
            .map(|cell| layout.pos(cell))
            .min_by_key(|floor| floor.x.abs_diff(pos.x) + floor.y.abs_diff(pos.y));
        nearest.or_else(|| self.nearest_open(mover, pos))
    }
}
