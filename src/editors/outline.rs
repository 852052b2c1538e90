//! Which tiles a shape covers, and between which it is a thin wall.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use tilenav::{Pos, Shape};

/// In tiles. A closed shape that is smaller than this covers the one tile under its middle.
const SMALL: f32 = 0.75;
/// A line that is this near to a side of a tile stands on it, and so does a shape this thin that touches it.
const ON_SIDE: f32 = 0.125;
const HAIR: f32 = 0.01;
/// A shape counts for this many tiles beyond its map, where another may lie.
const OVERHANG: u32 = 64;
/// Shapes are moved by this, so that no corner or side lies exactly on a centre.
const JITTER: Vec2 = Vec2::new(-1.3e-3, 0.7e-3);

/// In lattice coordinates from the centre of a map's first tile.
pub(super) struct Outline {
    pub corners: Vec<Vec2>,
    pub is_closed: bool,
}

#[derive(Default)]
pub(super) struct Cover {
    pub tiles: BTreeSet<Pos>,
    /// The two tiles beside each thin wall.
    pub walls: BTreeSet<[Pos; 2]>,
}

/// The straight lines through the centres of neighbours, each with a number and counted along in tiles.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Axis {
    X,
    Y,
    /// The third on hexes.
    Slant,
}

impl Axis {
    fn line_and_way(self, Vec2 { x, y }: Vec2) -> (f32, f32) {
        match self {
            Self::X => (y, x),
            Self::Y => (x, y),
            Self::Slant => (x + y, y),
        }
    }

    const fn point(self, line: i32, way: i32) -> [i32; 2] {
        match self {
            Self::X => [way, line],
            Self::Y => [line, way],
            Self::Slant => [line - way, way],
        }
    }
}

impl Outline {
    pub fn closed(corners: impl IntoIterator<Item = Vec2>) -> Self {
        Self { corners: corners.into_iter().collect(), is_closed: true }
    }

    pub fn corners_of(rect: Rect) -> [Vec2; 4] {
        [rect.min, rect.min.with_x(rect.max.x), rect.max, rect.min.with_y(rect.max.y)]
    }

    pub fn bounds(&self) -> Rect {
        self.corners.iter().fold(Rect::EMPTY, |bounds, &corner| bounds.union_point(corner))
    }

    /// The tile under its middle.
    pub fn middle(&self, map: &Shape) -> Option<Pos> {
        tile_at(map, self.bounds().center())
    }

    fn sides(&self) -> impl Iterator<Item = [Vec2; 2]> {
        let count = self.corners.len().saturating_sub(usize::from(!self.is_closed));
        self.corners.iter().zip(self.corners.iter().cycle().skip(1)).take(count).map(|(&a, &b)| [a, b])
    }

    #[cfg(feature = "tiled")]
    pub fn contains(&self, point: Vec2) -> bool {
        let crosses = |[a, b]: &[Vec2; 2]| {
            (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
        };
        self.is_closed && self.sides().filter(crosses).count() % 2 == 1
    }

    /// The tiles whose centres it covers, and whatever else keeps an agent from stepping across it. It is never
    /// nothing, unless it is far off the map.
    pub fn cover(&self, map: &Shape) -> Cover {
        let mut cover = Cover::default();
        let size = self.bounds().size();
        if size.is_finite() && size.max_element() >= if self.is_closed { SMALL } else { HAIR } {
            self.trace(map, &mut cover);
        }
        if cover.tiles.is_empty() && cover.walls.is_empty() {
            cover.tiles.extend(self.middle(map));
        }
        cover.walls.retain(|beside| beside.iter().all(|pos| !cover.tiles.contains(pos)));
        cover
    }

    fn trace(&self, map: &Shape, cover: &mut Cover) {
        let corner =
            Pos { x: map.corner.x - OVERHANG as i32, y: map.corner.y - OVERHANG as i32, ..map.corner };
        let near = Shape::new(map.width + 2 * OVERHANG, map.height + 2 * OVERHANG).at(corner);
        let tile = |axis: Axis, line, way: f32| map.lattice.shifted(map.corner, axis.point(line, way as i32));
        for (line, [from, to]) in self.spans(Axis::X, map).into_iter().filter(|_| self.is_closed) {
            let inside = (from.ceil() as i32..=to.floor() as i32).map(|way| tile(Axis::X, line, way as f32));
            cover.tiles.extend(inside.filter(|&pos| near.contains(pos)));
        }
        let is_thin = cover.tiles.is_empty();
        for &axis in &[Axis::X, Axis::Y, Axis::Slant][..2 + usize::from(map.lattice.is_hex())] {
            let between_centres = |span: &(i32, [f32; 2])| span.1[0].floor() == span.1[1].floor();
            for (line, [from, to]) in self.spans(axis, map).into_iter().filter(between_centres) {
                let (side, middle) = (from.floor() + 0.5, from.midpoint(to));
                let is_on_side = if to - from < HAIR {
                    (middle - side).abs() <= ON_SIDE
                } else {
                    let margin = if to - from <= ON_SIDE + HAIR { -HAIR } else { HAIR };
                    from < side - margin && to > side + margin
                };
                if is_on_side || !is_thin {
                    let beside = [side - 0.5, side + 0.5].map(|way| tile(axis, line, way));
                    cover.walls.extend(beside.iter().any(|&pos| near.contains(pos)).then_some(beside));
                } else {
                    cover
                        .tiles
                        .extend(Some(tile(axis, line, middle.round())).filter(|&pos| near.contains(pos)));
                }
            }
        }
        // A line that ends on a centre need not cross any.
        for &end in self.corners.iter().filter(|_| !self.is_closed) {
            let is_near_centre = map.lattice.length((end - end.round()).into()) < 0.5 - ON_SIDE;
            cover.tiles.extend(tile_at(map, end).filter(|&pos| is_near_centre && near.contains(pos)));
        }
    }

    /// From where to where it lies on each line of an axis, as far as that is near the map.
    fn spans(&self, axis: Axis, map: &Shape) -> Vec<(i32, [f32; 2])> {
        let reach = (map.width + map.height + 2 * OVERHANG) as f32;
        let mut crossings: BTreeMap<i32, Vec<f32>> = BTreeMap::new();
        for side in self.sides() {
            let [(a, from), (b, to)] = side.map(|corner| axis.line_and_way(corner + JITTER));
            for line in a.min(b).max(-reach).ceil() as i32..a.max(b).min(reach).ceil() as i32 {
                let way = from + (line as f32 - a) / (b - a) * (to - from);
                crossings.entry(line).or_default().push(way.clamp(-reach, reach));
            }
        }
        let mut spans = Vec::new();
        for (line, mut ways) in crossings {
            ways.sort_by(f32::total_cmp);
            let ends = ways.chunks_exact(1 + usize::from(self.is_closed));
            spans.extend(ends.map(|ends| (line, [ends[0], ends[ends.len() - 1]])));
        }
        spans
    }
}

/// The tile that holds a point in lattice coordinates from the first one. It may be off the map.
pub(super) fn tile_at(map: &Shape, point: Vec2) -> Option<Pos> {
    Some(map.lattice.shifted(map.corner, nearest(map, point)?.into()))
}

/// Of two tiles that are as near, it is the one that is further right or down, as in both editors.
fn nearest(map: &Shape, point: Vec2) -> Option<IVec2> {
    let axial = if map.lattice.is_hex() { tilenav::Lattice::Hex } else { tilenav::Lattice::Square };
    axial.nearest((point - JITTER).into(), map.level()).map(|pos| IVec2::new(pos.x, pos.y))
}

/// The whole tiles that a way comes to. Half a tile comes to none.
pub(super) fn whole_tiles(map: &Shape, way: Vec2) -> IVec2 {
    nearest(map, way - way.signum() * HAIR).unwrap_or_default()
}
