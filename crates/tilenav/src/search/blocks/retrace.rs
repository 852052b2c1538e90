//! Reads ways out of a block search. No parents are stored: a step back is one whose length fits.

use super::unit::one_whole;
use super::{Block, BlockSearch, Course, Distance, Place, STRIDE, Site};
use crate::cost::Cost;
use crate::geometry::{Mask, Point};
use crate::rules::Arrival;
use crate::store::{Cell, Layout};
use crate::{Direction, Lattice, Level, Pos};

/// What a step crosses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Across {
    Nothing,
    JoinedEdge,
    /// To a search, such a step is a link.
    Levels,
}

/// A tile of a way, and how the search came to it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hop {
    pub pos: Pos,
    pub lattice: Lattice,
    pub arrival: Arrival,
    pub so_far: Cost,
    pub across: Across,
    /// For a step, the cost of the tile that the mover enters by it. For a link, its cost in straight steps.
    pub price: f64,
}

/// By the step that was taken last: the order in which steps are tried, which keeps runs straight.
const TURNS: [i32; 8] = [0, 1, -1, 2, -2, 3, -3, 4];

impl BlockSearch {
    #[inline]
    pub(super) fn site(&self, place: Place) -> Site {
        let window = &self.blocks[place.block as usize].window;
        Site { level: window.level, point: window.point(place.tile.into()) }
    }

    /// A tile in each block that holds it.
    #[inline]
    pub(super) fn places(&self, site: Site) -> impl Iterator<Item = Place> + use<'_> {
        let home = self.home_corner(site.point);
        let before = Point { x: -i32::from(home.x == site.point.x), y: -i32::from(home.y == site.point.y) };
        Point::span(before, Point::default()).filter_map(move |shift| {
            let corner = home + shift * STRIDE;
            Some(Place::new(*self.ids.get(&Site { point: corner, ..site })?, site.point - corner))
        })
    }

    /// Where the cheapest way to a cell ends, and its cost; `None` unless there is one within the limit. The search
    /// must be exhausted.
    #[inline]
    pub fn way_to(&self, layout: &Layout, cell: Cell) -> Option<(Place, Cost)> {
        let Site { level, point } = Site::of(layout, cell);
        self.find(level, point)
    }

    /// The same for a lattice point.
    #[inline]
    pub fn find(&self, level: Level, point: Point) -> Option<(Place, Cost)> {
        let corner = self.home_corner(point);
        let place = Place::new(*self.ids.get(&Site { level, point: corner })?, point - corner);
        Some(self.distance(place)).filter(|&it| it <= self.unit.most()).map(|it| (place, self.unit.cost(it)))
    }

    /// Every tile within the limit, with its cost. The search must be exhausted.
    #[inline]
    pub fn for_each_reached(&self, mut visit: impl FnMut(Place, Pos, Cost)) {
        let mut blocks: Vec<_> =
            self.blocks.iter().zip(0..).filter(|(block, _)| block.was_expanded).collect();
        blocks.sort_unstable_by_key(|(block, _)| (block.window.corner.x, block.window.corner.y));
        let most = self.unit.most();
        for column in blocks.chunk_by(|a, b| a.0.window.corner.x == b.0.window.corner.x) {
            for x in 0..STRIDE as usize {
                for &(Block { window, distances, .. }, block) in column {
                    let reached = (0..STRIDE as usize)
                        .fold(0, |bits, y| bits | u64::from(distances[y][x] <= most) << y);
                    for y in Mask(reached) {
                        visit(
                            Place { block, tile: (8 * y + x) as u8 },
                            window.pos(8 * y + x),
                            self.unit.cost(distances[y][x]),
                        );
                    }
                }
            }
        }
    }

    /// Whether those tiles come in order of position.
    pub fn lists_in_order(layout: &Layout) -> bool {
        matches!(layout.levels(), [only] if matches!(only.lattice, Lattice::Square | Lattice::Hex))
    }

    /// The step inside a block by which a tile can be reached for at most so much, with the cost of the tile entered.
    #[inline(always)]
    fn step_back(&self, place: Place, most: Distance, first: Direction) -> Option<(Place, Direction, f32)> {
        let Block { distances, steps, window, .. } = &self.blocks[place.block as usize];
        let (tile, lengths) = (usize::from(place.tile) % 64, self.unit.lengths(window.lattice));
        TURNS.into_iter().find_map(|turn| {
            let way = first.turned(turn);
            let [x, y] = way.offset();
            let from = tile.wrapping_add_signed(-(8 * y + x) as isize) % 64;
            let (is_legal, entered) = match self.plan.course {
                Course::Forward => (steps.exits[way as usize].has(from), tile),
                Course::Backward => (steps.exits[way.opposite() as usize].has(tile), from),
            };
            let cost = steps.costs.as_flattened()[entered];
            let length = one_whole(cost * lengths[usize::from(way.is_diagonal())]);
            (is_legal & (distances.as_flattened()[from] + length <= most)).then_some((
                Place { tile: from as u8, ..place },
                way,
                cost,
            ))
        })
    }

    /// How a tile was reached, and from where. `None` at a seed, and if an edit has cut its way.
    #[inline(always)]
    pub(super) fn parent(&self, place: Place, first: Direction) -> Option<(Place, Arrival, Across, f64)> {
        let most = self.distance(place);
        match self.step_back(place, most, first) {
            Some((from, way, cost)) => Some((from, Arrival::Step(way), Across::Nothing, cost.into())),
            None => self.parent_elsewhere(place, most, first),
        }
    }

    #[inline(never)]
    fn parent_elsewhere(
        &self,
        place: Place,
        most: Distance,
        first: Direction,
    ) -> Option<(Place, Arrival, Across, f64)> {
        if most == 0 {
            return None;
        }
        let (sides, Point { x, y }) =
            (self.blocks[place.block as usize].sides, Mask::point(place.tile.into()));
        // Most ways go on in the block across the edge, which needs no looking up.
        let (side, shift) = match (x, y) {
            (_, 0) => (sides[0], 56),
            (_, 7) => (sides[1], -56),
            (0, _) => (sides[2], 7),
            (7, _) => (sides[3], -7),
            _ => (None, 0),
        };
        let across =
            side.map(|number| Place { block: number.get() - 1, tile: place.tile.wrapping_add_signed(shift) });
        let step = across.and_then(|other| self.step_back(other, most, first));
        let tile = self.site(place);
        if let Some((from, way, cost)) =
            step.or_else(|| self.places(tile).find_map(|other| self.step_back(other, most, first)))
        {
            return Some((from, Arrival::Step(way), Across::Nothing, cost.into()));
        }
        if self.flight.is_some()
            && let Some((from, price)) = self.places(tile).find_map(|other| self.flight_back(other, most))
        {
            return Some((from, Arrival::Link, Across::Levels, price));
        }
        let passage = self.passages.get(&tile)?;
        let from = self.places(passage.from).min_by_key(|&from| self.distance(from))?;
        (self.distance(from) + passage.length <= most).then_some((
            from,
            passage.arrival,
            passage.across,
            passage.price,
        ))
    }

    /// The tile from which one was reached; `None` at a seed.
    pub fn tile_before(&self, place: Place) -> Option<Pos> {
        let (parent, ..) = self.parent(place, Direction::East)?;
        Some(self.blocks[parent.block as usize].window.pos(parent.tile.into()))
    }

    /// The tiles from one that has been reached back to a seed.
    #[inline]
    pub fn hops(&self, end: Place) -> impl Iterator<Item = Hop> + use<'_> {
        let (mut next, mut heading) = (Some(end), Direction::East);
        std::iter::from_fn(move || {
            let place = next?;
            let window = &self.blocks[place.block as usize].window;
            let parent = self.parent(place, heading);
            let (arrival, across, price) =
                parent.map_or((Arrival::Root, Across::Nothing, 0.0), |it| (it.1, it.2, it.3));
            next = parent.map(|parent| parent.0);
            heading = arrival.heading().unwrap_or(heading);
            Some(Hop {
                pos: window.pos(place.tile.into()),
                lattice: window.lattice,
                arrival,
                so_far: self.unit.cost(self.distance(place)),
                across,
                price,
            })
        })
    }

    pub fn course(&self) -> Course {
        self.plan.course
    }
}
