//! Finds the discs near a point, and the pairs that may soon touch.
//!
//! Both lists are made with room to spare, and serve until some disc has used up its own (Verlet 1967).

use super::body::Body;
use super::spot::absolute;
use crate::geometry::Vector;
use crate::{Level, Map, Pos, Shape, Wrap};

/// Where a body was listed, and the furthest that it may reach from there.
#[derive(Clone, Copy, Debug, Default)]
struct Listing {
    centre: [f64; 2],
    range: f32,
    number: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub ends: [u32; 2],
    /// To add to the way between them, if that leads across a joined edge.
    pub lap: Vector,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Neighbours {
    /// By the number of the disc. One that was removed leaves a body that reaches nowhere.
    pub bodies: Vec<Body>,
    pub pairs: Vec<Pair>,
    pub widest: f32,
    listings: Vec<(Level, Listing)>,
    is_stale: bool,
    /// The most that any body may be from where it was listed.
    slack: f32,
    /// A grid of squares, folded into one table so that a world of any size fits. Squares in a row stay in a row.
    table: Vec<Listing>,
    starts: Vec<u32>,
    squares_a_tile: f64,
    row_stride: i64,
    /// The levels with joined edges, and the way once round each.
    laps: Vec<(Shape, [[f64; 2]; 2])>,
}

impl Neighbours {
    #[inline]
    pub fn update(&mut self, body: Body) {
        let number = body.id.index();
        if number >= self.bodies.len() {
            self.bodies.resize(number + 1, Body { reach: 0.0, ..body });
        }
        self.bodies[number] = body;
        self.is_stale |= self.listings.get(number).is_none_or(|(level, listing)| {
            let (way, room) = (body.way_from(listing.centre), listing.range - body.reach);
            (*level != body.level) | (room < 0.0) | (way.dot(way) > room * room) | (body.radius > self.widest)
        });
    }

    pub fn remove(&mut self, number: usize) {
        if let Some(body) = self.bodies.get_mut(number) {
            body.reach = 0.0;
        }
    }

    pub fn follow_map(&mut self, map: &Map) {
        let joined = map.levels().filter(|level| level.wrap != Wrap::None);
        self.is_stale |= !joined.eq(self.laps.iter().map(|laps| laps.0));
    }

    pub fn forget(&mut self) {
        self.is_stale = true;
    }

    /// Makes the lists again if it must. `spare` is the room that a body gets.
    pub fn refresh(&mut self, map: &Map, spare: impl Fn(&Body) -> f32) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        self.listings.clear();
        self.widest = 0.0;
        self.slack = 0.0;
        for (number, body) in (0..).zip(&self.bodies) {
            let range = if body.reach > 0.0 { body.reach + spare(body) } else { 0.0 };
            self.widest = self.widest.max(body.radius);
            self.slack = self.slack.max(range - body.radius);
            self.listings.push((body.level, Listing { centre: body.centre, range, number }));
        }
        self.laps = map
            .levels()
            .filter(|level| level.wrap != Wrap::None)
            .map(|level| (level, laps_of(level)))
            .collect();
        self.fill_table();
        let mut pairs = std::mem::take(&mut self.pairs);
        pairs.clear();
        for own in &self.table {
            let level = self.listings[own.number as usize].0;
            // Of each pair, the one that reaches further finds the other.
            self.listed_near(level, own.centre, 2.0 * own.range, |other, way, lap| {
                let range = own.range + other.range;
                if (other.range, other.number) < (own.range, own.number)
                    && way.dot(way) <= range * range
                    && self.listings[other.number as usize].0 == level
                {
                    pairs.push(Pair { ends: [own.number, other.number], lap });
                }
            });
        }
        self.pairs = pairs;
    }

    fn fill_table(&mut self) {
        let listed = self.listings.iter().filter(|listed| listed.1.range > 0.0);
        let (count, ranges) =
            listed.clone().fold((0, 0.0), |sum, listed| (sum.0 + 1, sum.1 + f64::from(listed.1.range)));
        let size = usize::next_power_of_two(2 * count);
        self.squares_a_tile = (3.0 * ranges / count.max(1) as f64).max(1.0).recip();
        self.row_stride = size.isqrt() as i64 | 1;
        self.starts.clear();
        self.starts.resize(size + 1, 0);
        let places: Vec<usize> = listed
            .clone()
            .map(|(level, listing)| self.place(*level, listing.centre.map(|axis| self.square(axis))))
            .collect();
        for &place in &places {
            self.starts[place] += 1;
        }
        let mut sum = 0;
        for start in &mut self.starts {
            sum += *start;
            *start = sum;
        }
        self.table.resize(count, Listing::default());
        for ((_, listing), place) in listed.zip(places) {
            self.starts[place] -= 1;
            self.table[self.starts[place] as usize] = *listing;
        }
    }

    #[inline]
    fn square(&self, axis: f64) -> i64 {
        // The shift makes truncation round down.
        (axis * self.squares_a_tile + 1e9) as i64
    }

    #[inline]
    fn place(&self, level: Level, [x, y]: [i64; 2]) -> usize {
        (y * self.row_stride + x + i64::from(level.0) * 7919) as usize & (self.starts.len() - 2)
    }

    /// Calls `visit` with each body that was listed within a range of a point, and the way to where it is now.
    #[inline]
    pub fn near(&self, level: Level, point: [f64; 2], range: f32, mut visit: impl FnMut(&Body, Vector)) {
        self.listed_near(level, point, range, |listing, _, lap| {
            let body = &self.bodies[listing.number as usize];
            if body.level == level && body.reach > 0.0 {
                visit(body, body.way_from(point) + lap);
            }
        });
    }

    /// Listings of other levels are among them.
    #[inline]
    fn listed_near(
        &self,
        level: Level,
        point: [f64; 2],
        range: f32,
        mut visit: impl FnMut(&Listing, Vector, Vector),
    ) {
        let laps = self.laps.iter().find(|laps| laps.0.level() == level);
        let (wrap, [across, up]) = laps.map_or((Wrap::None, [[0.0; 2]; 2]), |laps| (laps.0.wrap, laps.1));
        let laps = |is_joined: bool| if is_joined { &[0.0, -1.0, 1.0][..] } else { &[0.0] };
        for x in laps(wrap.x()) {
            for y in laps(wrap.y()) {
                let lap = [0, 1].map(|axis| x * across[axis] + y * up[axis]);
                let (image, lap) =
                    ([point[0] - lap[0], point[1] - lap[1]], Vector::new(lap[0] as f32, lap[1] as f32));
                self.rows_near(level, image, range, |row| {
                    for listing in row {
                        let way = Vector::new(
                            (listing.centre[0] - image[0]) as f32,
                            (listing.centre[1] - image[1]) as f32,
                        );
                        if way.dot(way) <= range * range {
                            visit(listing, way, lap);
                        }
                    }
                });
            }
        }
    }

    #[inline(always)]
    fn rows_near(&self, level: Level, [x, y]: [f64; 2], range: f32, mut scan: impl FnMut(&[Listing])) {
        let (range, size) = (f64::from(range), self.starts.len().saturating_sub(1));
        let [left, right, bottom, top] =
            [x - range, x + range, y - range, y + range].map(|axis| self.square(axis));
        // A box that would overlap itself in the table is no quicker than all of it.
        if right - left >= self.row_stride || (top - bottom + 1) * self.row_stride >= size as i64 {
            return scan(&self.table);
        }
        #[expect(clippy::range_plus_one, reason = "an inclusive range is slower")]
        for row in bottom..top + 1 {
            let first = self.place(level, [left, row]);
            let end = first + (right - left) as usize + 1;
            scan(&self.table[self.starts[first] as usize..self.starts[end.min(size)] as usize]);
            if end > size {
                scan(&self.table[..self.starts[end - size] as usize]);
            }
        }
    }

    /// Whether nobody else stands on the tile with this middle, however many lean into it.
    pub fn is_vacant(&self, own: &Body, middle: [f64; 2]) -> bool {
        let mut is_vacant = true;
        self.near(own.level, middle, 0.5 + self.slack, |other, way| {
            is_vacant &= other.id == own.id || way.length() > 0.5;
        });
        is_vacant
    }

    /// Whether a disc at a point would overlap another that passes the test.
    pub fn overlaps(&self, own: &Body, point: [f64; 2], test: impl Fn(&Body) -> bool) -> bool {
        let mut overlaps = false;
        self.near(own.level, point, own.radius + self.widest + self.slack, |other, way| {
            overlaps |=
                other.id != own.id && way.length() < 0.97 * (own.radius + other.radius) && test(other);
        });
        overlaps
    }
}

fn laps_of(level: Shape) -> [[f64; 2]; 2] {
    let at = |x: u32, y: u32| absolute(level.lattice, Pos::new(x as i32, y as i32), Vector::ZERO);
    [at(level.width, 0), at(0, level.height)]
}
