//! A point on the map, and how a disc moves and looks from there.

use super::walls::{Side, Walls};
use super::{DiscRules, Latitude};
use crate::crowd::Place;
use crate::geometry::{HEX_ROW, Point, Vector};
use crate::limits::{MAX_DISC_STEP, MIN_DISC_RADIUS};
use crate::store::{Cell, LevelLayout};
use crate::{Direction, Lattice, Map, Mover, Pos, Shape};

/// A move is made in pieces of at most so many tiles, so that none skips a tile.
const PIECE: f32 = 0.25;
/// A line may cross costly ground for so many tiles at its start, and for so many in each tile that it only clips.
const FREE_START: f32 = 1.2;
const FREE_CLIP: f32 = 0.3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub pos: Pos,
    pub lattice: Lattice,
    /// From the middle of the tile.
    pub offset: Vector,
    /// `None` in a wall, where only the edge of the map holds a disc back.
    pub cell: Option<Cell>,
    pub walls: Walls,
}

impl Spot {
    pub fn new(rules: &DiscRules, pos: Pos, offset: Vector) -> Self {
        let lattice = rules.layout().level(pos.level).map_or(Lattice::Square, LevelLayout::lattice);
        let cell = rules.open_cell(pos);
        let walls = cell.map_or(Walls::none(lattice.is_hex()), |cell| Walls::of(rules, cell));
        Self { pos, lattice, offset, cell, walls }
    }

    pub fn at(rules: &DiscRules, place: Place) -> Self {
        let spot = Self::new(rules, place.pos, Vector::ZERO);
        Self { offset: Vector::from_lattice(spot.lattice, place.offset).or_zero().at_most(1.0), ..spot }
    }

    #[inline]
    pub fn place(&self) -> Place {
        Place { pos: self.pos, offset: self.offset.to_lattice(self.lattice) }
    }

    /// Its level, if a tile lies on that too.
    #[inline]
    pub fn level_shared_with(&self, map: &Map, pos: Pos) -> Option<Shape> {
        if pos.level == self.pos.level { map.level(pos.level) } else { None }
    }

    /// The way to a point of a tile, across a joined edge if that is shorter.
    #[inline]
    pub fn way_to(&self, level: &Shape, pos: Pos, offset: Vector) -> Vector {
        Vector::from_point(self.lattice, level.delta(self.pos, pos)) + offset - self.offset
    }

    /// The steps along each axis to the tile on which a way from here ends.
    #[inline]
    pub fn tiles_to(&self, way: Vector) -> Point {
        let [x, y] = (self.offset + way).to_lattice(self.lattice).map(|axis| (axis + 1024.5) as i32 - 1024);
        Point { x, y }
    }

    /// Moves along the walls, and tells of each tile that it enters. One that lacks its clearance regains up to `depenetration`.
    #[inline]
    pub fn slide(
        &mut self,
        rules: &DiscRules,
        way: Vector,
        due: f32,
        depenetration: f32,
        mut enter: impl FnMut(Pos),
    ) {
        let end = self.offset + way;
        if self.walls.is_empty() && self.stays_on_tile(end) {
            self.offset = end;
            return;
        }
        let mut clearance = due.min(self.walls.clearance_at(self.offset, due) + depenetration);
        let pieces = (way.length() / PIECE) as u32 + 1;
        for _ in 0..pieces {
            let end = self.offset + way * (pieces as f32).recip();
            self.offset = if clearance < due - 1e-3 {
                self.walls.ease_out(self.offset, end, clearance, due)
            } else {
                self.walls.push_out(end, clearance)
            };
            for _ in 0..3 {
                let Some(side) = self.side_crossed() else { break };
                let was_in_wall = self.cell.is_none();
                let beyond = self.beyond(rules, side.direction, side.normal);
                let is_on_map =
                    |pos: Pos| rules.layout().level(pos.level).is_some_and(|level| level.shape.contains(pos));
                if was_in_wall && is_on_map(self.pos) && !is_on_map(beyond.pos) {
                    self.offset -= side.normal * (side.normal.dot(self.offset) - 0.499);
                    continue;
                }
                *self = beyond;
                if was_in_wall {
                    clearance = self.walls.clearance_at(self.offset, clearance).max(0.0);
                }
                self.offset = self.walls.push_out(self.offset, clearance);
                enter(self.pos);
            }
            if let Some(diagonal) = self.walls.slit_at(self.offset, way) {
                *self = self.beyond(rules, diagonal, Vector::from_point(self.lattice, diagonal.delta()));
                self.offset = self.walls.push_out(self.offset, clearance);
                enter(self.pos);
            }
        }
    }

    #[inline]
    pub fn stays_on_tile(&self, offset: Vector) -> bool {
        if self.lattice.is_hex() {
            offset.dot(offset) <= 0.25
        } else {
            offset.x.abs().max(offset.y.abs()) <= 0.5
        }
    }

    /// The same point counted from the neighbour on which it lies, whatever is between them.
    pub fn under_centre(&self, rules: &DiscRules) -> Option<Self> {
        let free = Self { cell: None, walls: Walls::none(self.lattice.is_hex()), ..*self };
        free.side_crossed().map(|side| free.beyond(rules, side.direction, side.normal))
    }

    fn side_crossed(&self) -> Option<&'static Side> {
        let depth = |side: &Side| side.normal.dot(self.offset);
        let crossed = self.walls.outline().iter().filter(|side| depth(side) > 0.5 && !self.walls.bars(side));
        crossed.max_by(|a, b| depth(a).total_cmp(&depth(b)))
    }

    /// The same point, counted from a neighbour.
    #[inline]
    fn beyond(&self, rules: &DiscRules, direction: Direction, to_middle: Vector) -> Self {
        let offset = self.offset - to_middle;
        let Some(cell) = self.cell else {
            let pos = self.lattice.shifted(self.pos, direction.offset());
            let level = rules.layout().level(pos.level);
            return Self::new(rules, level.map_or(pos, |level| level.shape.wrapped(pos)), offset);
        };
        let level = rules.layout().level_of(cell);
        let cell = level.around(cell).cell(direction);
        Self { pos: level.pos(cell), offset, cell: Some(cell), walls: Walls::of(rules, cell), ..*self }
    }

    /// How far a disc gets along a straight line before a wall, or ground that costs more than `costliest`.
    pub fn free_length(&self, rules: &DiscRules, way: Vector, clearance: f32, costliest: f32) -> f32 {
        let Some(mut cell) = self.cell else { return 0.0 };
        let (level, length, direction) = (rules.layout().level_of(cell), way.length(), way.unit());
        let clearance = self.walls.clearance_at(self.offset, clearance) - 0.02;
        let (mut start, mut walls, mut entry) = (self.offset, self.walls, 0.0_f32);
        loop {
            let mut exit = (f32::INFINITY, &walls.outline()[0]);
            for side in walls.outline() {
                let rate = side.normal.dot(direction);
                let at = (0.5 - side.normal.dot(start)) / rate;
                if rate > 1e-6 && at < exit.0 {
                    exit = (at, side);
                }
            }
            let end = exit.0.min(length);
            let is_costly = end > FREE_START && end - entry > FREE_CLIP && rules.cost(cell) > costliest;
            if is_costly || !walls.corners_miss(start, direction, length, clearance) {
                return entry.max(0.0);
            }
            if exit.0 >= length {
                return length;
            }
            if walls.bars(exit.1) {
                return exit.0.max(0.0);
            }
            cell = if cell.is_on_rim() || level.wraps() {
                level.around(cell).cell(exit.1.direction)
            } else {
                cell.beside(exit.1.direction)
            };
            start -= exit.1.normal;
            walls = Walls::of(rules, cell);
            entry = exit.0;
        }
    }

    pub fn sees(&self, rules: &DiscRules, way: Vector, clearance: f32, costliest: f32) -> bool {
        self.cell.is_some() && self.free_length(rules, way, clearance, costliest) >= way.length()
    }
}

impl Map {
    /// Where a body ends that is pushed some way in lattice coordinates, and slides along the walls that it meets. It keeps
    /// so many tiles from them, up to half a tile. One that is in a wall stays there.
    pub fn slide(&self, mover: &Mover, from: Place, way: [f32; 2], clearance: f32) -> Place {
        let rules = DiscRules::new(self, mover, Latitude::FULL);
        let mut spot = Spot::at(&rules, from);
        if spot.cell.is_some() {
            let way = Vector::from_lattice(spot.lattice, way).or_zero().at_most(MAX_DISC_STEP);
            spot.slide(&rules, way, clearance.clamp(MIN_DISC_RADIUS, 0.495), 0.0, drop);
        }
        spot.place()
    }
}

/// From the level's (0, 0), which may be too far for an `f32`.
#[inline]
pub(super) fn absolute(lattice: Lattice, pos: Pos, offset: Vector) -> [f64; 2] {
    let [x, y] = lattice.coordinates(pos).map(f64::from);
    let [x, y] = if lattice.is_hex() { [x + 0.5 * y, f64::from(HEX_ROW) * y] } else { [x, y] };
    [x + f64::from(offset.x), y + f64::from(offset.y)]
}
