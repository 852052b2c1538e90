//! The strongest plain A* that we can write: flat arrays, a bucket queue, and nothing to clear between queries.

use crate::field::{Field, Pair};
use crate::peers::{DIAGONAL, STRAIGHT};

/// A bucket is a thirteenth of a tile wide.
const BUCKET_BITS: u32 = 6;

pub struct FlatAstar {
    /// With a border of walls.
    halves: Vec<u8>,
    width: u32,
    cheapest: u32,
    /// By tile: the number of the query that last reached it, and the cost.
    reached: Vec<(u32, u32)>,
    query: u32,
    /// Tiles with their costs, by their keys above that of the start.
    buckets: Vec<Vec<(u32, u32)>>,
}

impl FlatAstar {
    pub fn new(field: &Field) -> Self {
        let rows = (-1..=field.size.y).flat_map(|y| (-1..=field.size.x).map(move |x| field.half(x, y)));
        let (halves, width): (Vec<u8>, _) = (rows.collect(), field.size.x as u32 + 2);
        let reached = vec![(0, 0); halves.len()];
        Self { halves, width, cheapest: field.cheapest().into(), reached, query: 0, buckets: Vec::new() }
    }

    pub fn cost(&mut self, pair: Pair) -> Option<f64> {
        let (width, [start, goal]) = (self.width, pair.map(|pos| [pos.x as u32 + 1, pos.y as u32 + 1]));
        let estimate = |x: u32, y: u32| {
            let (x, y) = (x.abs_diff(goal[0]), y.abs_diff(goal[1]));
            self.cheapest * (STRAIGHT * x.max(y) + (DIAGONAL - STRAIGHT) * x.min(y))
        };
        let (first_key, [start, goal]) =
            (estimate(start[0], start[1]), [start, goal].map(|[x, y]| y * width + x));
        self.query += 1;
        self.reached[start as usize] = (self.query, 0);
        self.buckets.resize_with(self.buckets.len().max(1), Vec::new);
        self.buckets[0].push((start, 0));
        let (mut lowest, mut highest, mut best) = (0, 0, None);
        // The bucket in which the goal turns up is searched to its end, which keeps the answer exact.
        while lowest <= highest {
            let Some((tile, cost)) = self.buckets[lowest].pop() else {
                lowest = if best.is_some() { usize::MAX } else { lowest + 1 };
                continue;
            };
            let (x, y) = (tile % width, tile / width);
            if self.reached[tile as usize].1 < cost || best.is_some_and(|best| cost + estimate(x, y) >= best)
            {
                continue;
            } else if tile == goal {
                best = Some(cost);
                continue;
            }
            let at = |dx: i32, dy: i32| tile.wrapping_add_signed(dy * width as i32 + dx);
            let half = |dx, dy| u32::from(self.halves[at(dx, dy) as usize]);
            for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)] {
                let is_diagonal = dx != 0 && dy != 0;
                if half(dx, dy) == 0 || is_diagonal && (half(dx, 0) == 0 || half(0, dy) == 0) {
                    continue;
                }
                let cost = cost + half(dx, dy) * if is_diagonal { DIAGONAL } else { STRAIGHT };
                let known = &mut self.reached[at(dx, dy) as usize];
                if known.0 != self.query || cost < known.1 {
                    *known = (self.query, cost);
                    let key = cost + estimate(x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
                    let bucket = ((key - first_key) >> BUCKET_BITS) as usize;
                    highest = highest.max(bucket);
                    if bucket >= self.buckets.len() {
                        self.buckets.resize_with(bucket + 1, Vec::new);
                    }
                    self.buckets[bucket].push((at(dx, dy), cost));
                }
            }
        }
        self.buckets[..=highest].iter_mut().for_each(Vec::clear);
        best.filter(|_| self.halves[start as usize] > 0).map(|cost| f64::from(cost) / f64::from(2 * STRAIGHT))
    }
}
