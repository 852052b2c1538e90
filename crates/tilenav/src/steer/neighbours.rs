//! Finds the discs near a point, in grids that are filled afresh in every frame.

use super::DiscId;
use super::body::Body;
use super::spot::absolute;
use crate::geometry::Vector;
use crate::{Level, Map, Pos, Shape, Wrap};

/// Bodies that reach further than these go into coarser grids, so that one giant does not widen every look.
const CLASSES: [f32; 2] = [0.8, 2.4];
/// So few are looked through sooner than looked up.
const FEW: usize = 6;

/// So many are tested at once.
const LANES: usize = 8;
/// Coordinates are listed as whole numbers that wrap, so that their differences are as exact far from the origin as near it.
const UNITS: f64 = 4096.0;

/// What a fellow needs to know of a body, so that it need not look at that.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Listing {
    pub id: DiscId,
    pub throng: u32,
    pub radius: f32,
    pub course: Vector,
    pub pressure: u8,
    pub is_idle: bool,
}

#[inline(always)]
fn fixed(coordinate: f64) -> i64 {
    (coordinate * UNITS) as i64
}

/// A grid of boxes, folded into one table so that a world of any size fits. Boxes in a row stay in a row.
#[derive(Clone, Debug, Default)]
struct Grid {
    table: Vec<Listing>,
    /// The centres and reaches of those in the table, and some spare lanes.
    xs: Vec<i32>,
    ys: Vec<i32>,
    reaches: Vec<f32>,
    starts: Vec<u32>,
    /// The furthest that any of them reaches.
    reach: f32,
    /// Boxes in 2³² units. A box is twice as high as wide, so that the look of a disc for its contacts covers two rows.
    scale: [i64; 2],
    row_stride: i64,
}

impl Grid {
    fn fill(&mut self, bodies: &[Body], members: &mut [(u32, u32)]) {
        let size = if members.len() > FEW { (4 * members.len()).next_power_of_two() } else { 1 };
        self.scale =
            [2.0, 4.0].map(|side| (f64::from(u32::MAX) / (side * f64::from(self.reach) * UNITS)) as i64);
        self.row_stride = size.isqrt() as i64 | 1;
        self.starts.clear();
        self.starts.resize(size + 1, 0);
        for (number, place) in &mut *members {
            let Body { level, centre, .. } = bodies[*number as usize];
            *place = self.place(level, [0, 1].map(|axis| self.box_of(axis, fixed(centre[axis])))) as u32;
            self.starts[*place as usize] += 1;
        }
        let mut sum = 0;
        for start in &mut self.starts {
            sum += *start;
            *start = sum;
        }
        self.table.resize(members.len(), Listing::default());
        self.xs.resize(members.len() + LANES, 0);
        self.ys.resize(members.len() + LANES, 0);
        self.reaches.resize(members.len() + LANES, 0.0);
        for &(number, place) in &*members {
            let Body { centre, reach, id, throng, radius, wanted: course, pressure, is_idle, .. } =
                bodies[number as usize];
            self.starts[place as usize] -= 1;
            let index = self.starts[place as usize] as usize;
            self.table[index] = Listing { id, throng, radius, course, pressure, is_idle };
            self.xs[index] = fixed(centre[0]) as i32;
            self.ys[index] = fixed(centre[1]) as i32;
            self.reaches[index] = reach;
        }
    }

    #[inline(always)]
    fn box_of(&self, axis: usize, units: i64) -> i64 {
        units.wrapping_mul(self.scale[axis]) >> 32
    }

    #[inline(always)]
    fn place(&self, level: Level, [x, y]: [i64; 2]) -> usize {
        (y * self.row_stride + x + i64::from(level.0) * 7919) as usize & (self.starts.len() - 2)
    }

    /// Calls `visit` with each that reaches to within a range of a point, and about the way to it. Some may be on other levels.
    #[inline(always)]
    fn near(&self, level: Level, point: [f64; 2], range: f32, mut visit: impl FnMut(&Listing, Vector)) {
        let point = point.map(fixed);
        let [x, y] = point.map(|units| units as i32);
        let way_to = |at_x: i32, at_y: i32| {
            Vector::new(at_x.wrapping_sub(x) as f32, at_y.wrapping_sub(y) as f32) * UNITS.recip() as f32
        };
        self.rows_near(
            level,
            point,
            range,
            #[inline(always)]
            |mut first, end| {
                while first < end {
                    let (Some(xs), Some(ys), Some(reaches)) = (
                        self.xs[first..].first_chunk::<LANES>(),
                        self.ys[first..].first_chunk::<LANES>(),
                        self.reaches[first..].first_chunk::<LANES>(),
                    ) else {
                        return;
                    };
                    // Which of them are near cannot be predicted, so that is found in vector lanes and without a branch.
                    let bits: [u32; LANES] = std::array::from_fn(|lane| {
                        let (way, reach) = (way_to(xs[lane], ys[lane]), range + reaches[lane]);
                        if way.dot(way) <= reach * reach { 1 << lane } else { 0 }
                    });
                    let mut hits = bits.into_iter().fold(0, |all, bit| all | bit)
                        & ((1 << (end - first).min(LANES)) - 1);
                    while hits != 0 {
                        let lane = hits.trailing_zeros() as usize % LANES;
                        hits &= hits - 1;
                        visit(&self.table[first + lane], way_to(xs[lane], ys[lane]));
                    }
                    first += LANES;
                }
            },
        );
    }

    #[inline(always)]
    fn rows_near(&self, level: Level, [x, y]: [i64; 2], range: f32, mut scan: impl FnMut(usize, usize)) {
        let (range, size) =
            (i64::from(((range + self.reach) * UNITS as f32) as i32) + 1, self.starts.len() - 1);
        let (left, right) = (self.box_of(0, x - range), self.box_of(0, x + range));
        let (bottom, top) = (self.box_of(1, y - range), self.box_of(1, y + range));
        // A box that would overlap itself in the table is no quicker than all of it.
        let is_all = right - left >= self.row_stride || (top - bottom + 1) * self.row_stride >= size as i64;
        let (mut rows, width) =
            if is_all { (1, size) } else { (top - bottom + 1, (right - left) as usize + 1) };
        let mut first = if is_all { 0 } else { self.place(level, [left, bottom]) };
        // There is one call of `scan`, as each would be a copy of it. A row that runs off the end of the table takes two turns.
        let mut boxes = (first, first + width);
        while rows > 0 {
            scan(self.starts[boxes.0] as usize, self.starts[boxes.1.min(size)] as usize);
            if boxes.1 > size {
                boxes = (0, boxes.1 - size);
            } else {
                rows -= 1;
                first = (first + self.row_stride as usize) & (size - 1);
                boxes = (first, first + width);
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Neighbours {
    /// By the number of the disc. One that was removed leaves a body that reaches nowhere.
    pub bodies: Vec<Body>,
    grids: [Grid; CLASSES.len() + 1],
    grids_in_use: usize,
    /// Scratch: the numbers of the bodies of each grid, with their places in it.
    members: [Vec<(u32, u32)>; CLASSES.len() + 1],
    /// The levels with joined edges, and each way by which one of their points comes round again.
    laps: Vec<(Level, Vec<[f64; 2]>)>,
}

impl Neighbours {
    pub fn remove(&mut self, number: usize) {
        if let Some(body) = self.bodies.get_mut(number) {
            body.reach = 0.0;
        }
    }

    pub fn follow_map(&mut self, map: &Map) {
        let joined = map.levels().filter(|level| level.wrap != Wrap::None);
        self.laps = joined.map(|level| (level.level(), laps_of(level))).collect();
    }

    /// Takes these bodies, and leaves the old ones in their place.
    pub fn refresh(&mut self, bodies: &mut Vec<Body>) {
        std::mem::swap(&mut self.bodies, bodies);
        let mut reaches = [0.0_f32; CLASSES.len() + 1];
        for (number, body) in (0..).zip(&self.bodies).filter(|(_, body)| body.reach > 0.0) {
            let class = CLASSES.iter().filter(|&&reach| body.reach > reach).count();
            if body.reach > reaches[class] {
                reaches[class] = body.reach;
            }
            self.members[class].push((number, 0));
        }
        self.grids_in_use = 0;
        for (members, reach) in
            self.members.iter_mut().zip(reaches).filter(|(members, _)| !members.is_empty())
        {
            self.grids[self.grids_in_use].reach = reach;
            self.grids[self.grids_in_use].fill(&self.bodies, members);
            self.grids_in_use += 1;
            members.clear();
        }
    }

    /// Calls `visit` with each body that reaches to within a range of a point, and the way to it.
    #[inline(always)]
    pub fn near(&self, level: Level, point: [f64; 2], range: f32, mut visit: impl FnMut(&Body, Vector)) {
        self.listed_near(
            level,
            point,
            range,
            #[inline(always)]
            |listing, _, image| {
                if let Some((body, way)) = self.body_of(listing, level, image) {
                    visit(body, way);
                }
            },
        );
    }

    /// The body of a listing and the exact way to it, unless it is elsewhere or gone.
    #[inline(always)]
    pub fn body_of(&self, listing: &Listing, level: Level, [x, y]: [f64; 2]) -> Option<(&Body, Vector)> {
        let body = &self.bodies[listing.id.index()];
        let way = Vector::new((body.centre[0] - x) as f32, (body.centre[1] - y) as f32);
        (body.level == level && body.reach > 0.0 && way.dot(way) < 1e11).then_some((body, way))
    }

    /// Calls `visit` with each listing near a point, the way to it, and the image of the point from which that leads.
    #[inline(always)]
    pub fn listed_near(
        &self,
        level: Level,
        point: [f64; 2],
        range: f32,
        mut visit: impl FnMut(&Listing, Vector, [f64; 2]),
    ) {
        let laps = self.laps.iter().find(|laps| laps.0 == level).map_or(&[[0.0; 2]][..], |laps| &laps.1);
        for lap in laps {
            let image = [point[0] - lap[0], point[1] - lap[1]];
            for grid in &self.grids[..self.grids_in_use] {
                grid.near(
                    level,
                    image,
                    range,
                    #[inline(always)]
                    |listing, way| visit(listing, way, image),
                );
            }
        }
    }

    /// Whether nobody whom a disc minds stands on the tile with this middle, however many lean into it.
    pub fn is_vacant(&self, own: &Body, middle: [f64; 2]) -> bool {
        let mut is_vacant = true;
        self.near(own.level, middle, 0.5, |other, way| {
            is_vacant &= other.id == own.id || way.length() > 0.5 || !own.minds(other);
        });
        is_vacant
    }

    /// Whether a disc at a point would overlap another that it minds, and that passes the test.
    pub fn overlaps(&self, own: &Body, point: [f64; 2], test: impl Fn(&Body) -> bool) -> bool {
        let mut overlaps = false;
        self.near(own.level, point, own.radius, |other, way| {
            overlaps |= other.id != own.id
                && way.length() < 0.97 * (own.radius + other.radius)
                && own.minds(other)
                && test(other);
        });
        overlaps
    }
}

fn laps_of(level: Shape) -> Vec<[f64; 2]> {
    let at = |x: u32, y: u32| absolute(level.lattice, Pos::new(x as i32, y as i32), Vector::ZERO);
    let (across, up) = (at(level.width, 0), at(0, level.height));
    let counts = |is_joined: bool| if is_joined { &[0.0, -1.0, 1.0][..] } else { &[0.0] };
    let pairs =
        counts(level.wrap.x()).iter().flat_map(|x| counts(level.wrap.y()).iter().map(move |y| (x, y)));
    pairs.map(|(x, y)| [0, 1].map(|axis| x * across[axis] + y * up[axis])).collect()
}
