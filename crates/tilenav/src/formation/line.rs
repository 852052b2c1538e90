//! The line that the middle of a formation follows, and the room on both sides of it.

use crate::crowd::Place;
use crate::geometry::Vector;
use crate::steer::{DiscRules, Latitude, Spot};
use crate::{Cursor, Lattice, Leg, Map, Mover, Path, Pos, Shape};

/// The line keeps this far from the corners of walls.
const CLEARANCE: f32 = 0.45;
/// Members walk beside the line on ground that is up to so many times costlier.
pub(super) const MOST_COST_RATIO: f32 = 3.0;
/// The room changes by at most so many tiles for each tile of the line, so that a formation narrows before a door.
const TAPER: f32 = 0.6;
/// With less than this share of its width, a formation has to file through.
const NARROW: f32 = 0.75;

#[derive(Clone, Copy, Debug)]
pub(super) struct Location {
    pub pos: Pos,
    pub lattice: Lattice,
    /// From the middle of the tile.
    pub offset: Vector,
}

impl Location {
    pub fn middle(map: &Map, pos: Pos) -> Self {
        Self {
            pos,
            lattice: map.level(pos.level).map_or(Lattice::Square, |level| level.lattice),
            offset: Vector::ZERO,
        }
    }

    pub fn place(&self) -> Place {
        Place { pos: self.pos, offset: self.offset.to_lattice(self.lattice) }
    }

    pub fn moved(self, level: &Shape, way: Vector) -> Self {
        let (offset, axial) =
            (self.offset + way, if self.lattice.is_hex() { Lattice::Hex } else { Lattice::Square });
        // Points on the border of two tiles all fall to the same side, whatever the rounding.
        let tiles = axial.nearest(offset.to_lattice(self.lattice).map(|axis| axis + 1e-3), self.pos.level);
        let [x, y] = tiles.map_or([0; 2], |tiles| [tiles.x, tiles.y]);
        let offset = offset - Vector::from_lattice(self.lattice, [x as f32, y as f32]);
        Self { pos: level.wrapped(self.lattice.shifted(self.pos, [x, y])), offset, ..self }
    }

    pub fn way_to(&self, level: &Shape, other: &Self) -> Vector {
        Vector::from_point(self.lattice, level.delta(self.pos, other.pos)) + other.offset - self.offset
    }

    fn spot(&self, rules: &DiscRules) -> Spot {
        Spot::new(rules, self.pos, self.offset)
    }
}

/// A point of the line. They lie about a tile apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Station {
    pub point: Location,
    pub reached: Cursor,
    /// Tiles from the start.
    pub along: f32,
    pub heading: Vector,
    /// Tiles to the right and to the left.
    pub room: [f32; 2],
    /// Whether the formation files through here, or some of it still does behind.
    pub is_narrow: bool,
    /// Whether it is an end of a link, which every member has to step on.
    pub is_at_link: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Centreline {
    /// There is at least one.
    pub stations: Vec<Station>,
}

/// A tile of the path, with the way to it from the start of its stretch between two links.
struct PathTile {
    cursor: Cursor,
    point: Location,
    way: Vector,
    cost: f32,
}

impl Centreline {
    pub fn new(map: &Map, mover: &Mover, path: &Path, [start, end]: [[f32; 2]; 2]) -> Self {
        let (rules, mut line, mut stretch) = (
            DiscRules::new(map, mover, Latitude::FULL),
            Self { stations: Vec::new() },
            Vec::<PathTile>::new(),
        );
        for cursor in path.onward(path.start()) {
            let (corner, is_first) = (path.corners()[cursor.corner()], cursor == path.start());
            let next = path.after(cursor).map(|next| path.corners()[next.corner()].leg);
            let offset = match next {
                None => end,
                Some(leg) if is_first && !leg.leaves_plane() => start,
                Some(_) => [0.0; 2],
            };
            let offset = Vector::from_lattice(corner.lattice, offset).or_zero().at_most(0.71);
            let point = Location { pos: cursor.pos(), lattice: corner.lattice, offset };
            let level = map.level(point.pos.level).unwrap_or(Shape::new(1, 1));
            let way =
                stretch.last().map_or(Vector::ZERO, |last| last.way + last.point.way_to(&level, &point));
            stretch.push(PathTile { cursor, point, way, cost: map.cost(mover, point.pos).unwrap_or(0.0) });
            if next.is_none_or(Leg::leaves_plane) {
                line.pull_taut(&rules, &level, &std::mem::take(&mut stretch), next.is_some());
            }
        }
        line
    }

    fn pull_taut(&mut self, rules: &DiscRules, level: &Shape, tiles: &[PathTile], ends_at_link: bool) {
        let (mut from, mut along, mut heading) = (0, self.length(), Vector::ZERO);
        let station = |point, reached, along, heading| Station {
            point,
            reached,
            along,
            heading,
            room: [0.0; 2],
            is_narrow: false,
            is_at_link: false,
        };
        let first = self.stations.len();
        while from + 1 < tiles.len() {
            let to = furthest_in_sight(rules, tiles, from);
            let way = tiles[to].way - tiles[from].way;
            let pieces = (way.length().round() as usize).max(1);
            heading = way.unit();
            self.stations.extend((0..pieces).map(|piece| {
                let (share, reached) =
                    (piece as f32 / pieces as f32, tiles[from + (to - from) * piece / pieces].cursor);
                station(
                    tiles[from].point.moved(level, way * share),
                    reached,
                    along + share * way.length(),
                    heading,
                )
            }));
            from = to;
            along += way.length();
        }
        let last = station(tiles[from].point, tiles[from].cursor, along, heading);
        self.stations.push(Station { is_at_link: ends_at_link, ..last });
        self.stations[first].is_at_link |= first > 0;
    }

    pub fn length(&self) -> f32 {
        self.stations.last().map_or(0.0, |last| last.along)
    }

    pub fn end(&self) -> Location {
        self.stations[self.stations.len() - 1].point
    }

    /// The mean heading within some stations of one, short of any link.
    fn heading_round(&self, index: usize, reach: usize) -> Vector {
        let before =
            self.stations[..index].iter().rev().take(reach).take_while(|station| !station.is_at_link);
        let after = self.stations[index + 1..].iter().take(reach).take_while(|station| !station.is_at_link);
        before.chain(after).fold(self.stations[index].heading, |sum, station| sum + station.heading).unit()
    }

    /// The ways that it sets out and arrives; `None` if it has no length.
    pub fn headings(&self, reach: usize) -> Option<[Vector; 2]> {
        let ends = [0, self.stations.len() - 1].map(|index| self.heading_round(index, reach));
        let either = ends.into_iter().find(|&heading| heading != Vector::ZERO)?;
        Some(ends.map(|heading| if heading == Vector::ZERO { either } else { heading }))
    }

    /// Rounds the bends and measures the room, for a formation of a width and a depth.
    pub fn measure_room(&mut self, map: &Map, mover: &Mover, width: f32, depth: f32) {
        let (rules, reach) = (DiscRules::new(map, mover, Latitude::FULL), 2 + (width as usize / 2).min(16));
        let headings: Vec<Vector> =
            (0..self.stations.len()).map(|index| self.heading_round(index, reach)).collect();
        for (station, heading) in self.stations.iter_mut().zip(headings).filter(|entry| !entry.0.is_at_link) {
            let (spot, cost) =
                (station.point.spot(&rules), map.cost(mover, station.point.pos).unwrap_or(0.0));
            let room = |side: f32| {
                spot.free_length(&rules, heading.left() * (side * (width + 0.5)), 0.1, MOST_COST_RATIO * cost)
            };
            station.heading = heading;
            station.room = [-1.0, 1.0].map(|side| (room(side) - 0.5).max(0.0));
        }
        taper(self.stations.iter_mut());
        taper(self.stations.iter_mut().rev());
        let mut narrow_until = f32::MIN;
        for station in &mut self.stations {
            if station.is_at_link || station.room[0] + station.room[1] < NARROW * width {
                narrow_until = station.along + 0.5 * depth + 1.0;
            }
            station.is_narrow = station.along <= narrow_until;
        }
    }
}

fn taper<'a>(stations: impl Iterator<Item = &'a mut Station>) {
    stations.fold([f32::MAX; 2], |last, station| {
        station.room = [0, 1].map(|side| station.room[side].min(last[side] + TAPER));
        station.room
    });
}

/// A tile further on to which a straight line is clear and no costlier than the path.
fn furthest_in_sight(rules: &DiscRules, tiles: &[PathTile], from: usize) -> usize {
    let (spot, cost) = (tiles[from].point.spot(rules), tiles[from + 1].cost);
    let is_clear = |to: usize| {
        tiles[from + 1..=to].iter().all(|tile| tile.cost == cost)
            && spot.sees(rules, tiles[to].way - tiles[from].way, CLEARANCE, cost)
    };
    let (mut seen, mut hidden) = (from + 1, tiles.len());
    while seen + 1 < hidden {
        let doubled = (2 * seen - from).min(tiles.len() - 1);
        let trial = if hidden == tiles.len() { doubled } else { seen.midpoint(hidden) };
        if is_clear(trial) { seen = trial } else { hidden = trial }
    }
    seen
}
