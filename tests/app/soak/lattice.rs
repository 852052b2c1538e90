//! How tiles neighbour each other, and where a body is among them.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::model::Model;
use crate::game::at;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lattice {
    Square,
    /// Staggered isometric tiles, whose (x, y) lies at (x, y + x).
    Sheared,
    HexRowOdd,
}

/// A point in lattice coordinates, in which one direction is one offset everywhere. For a big unit it is the middle of
/// its bottom-left part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub level: NavLevel,
    pub point: Vec2,
}

impl Spot {
    pub fn moved(self, way: Vec2) -> Self {
        Self { point: self.point + way, ..self }
    }
}

impl Lattice {
    pub fn is_hex(self) -> bool {
        self == Self::HexRowOdd
    }

    /// Lattice minus tile coordinates, which depends only on the axis that it leaves alone.
    fn skew(self, x: i32, y: i32) -> [i32; 2] {
        match self {
            Self::Square => [0, 0],
            Self::Sheared => [0, x],
            Self::HexRowOdd => [-(y >> 1), 0],
        }
    }

    pub fn coordinates(self, pos: NavPos) -> [i32; 2] {
        let [x, y] = self.skew(pos.x, pos.y);
        [pos.x + x, pos.y + y]
    }

    pub fn tile(self, [x, y]: [i32; 2]) -> NavPos {
        let skew = self.skew(x, y);
        at(x - skew[0], y - skew[1])
    }

    pub fn middle(self, pos: NavPos) -> Spot {
        Spot { level: pos.level, point: IVec2::from(self.coordinates(pos)).as_vec2() }
    }

    /// A vector as it lies on the ground, where the middles of neighbours are 1 apart.
    pub fn flat(self, way: Vec2) -> Vec2 {
        if self.is_hex() { Vec2::new(way.x + way.y / 2.0, way.y * 0.75_f32.sqrt()) } else { way }
    }

    /// How far outside a tile a point is, given from its middle.
    fn beyond_tile(self, offset: Vec2) -> f32 {
        if !self.is_hex() {
            return (offset.abs() - 0.5).max(Vec2::ZERO).length();
        }
        let Vec2 { x, y } = offset;
        (x + y / 2.0).abs().max((y + x / 2.0).abs()).max((x - y).abs() / 2.0) - 0.5
    }
}

impl Model {
    /// The way between two spots of a level, across the joined edge if that is shorter.
    pub fn way(&self, from: Spot, to: Spot) -> Vec2 {
        let (mut way, side) = (to.point - from.point, self.side as f32);
        if self.wraps(from.level) {
            way.x -= (self.lattice.flat(way).x / side).round() * side;
        }
        way
    }

    pub fn distance(&self, from: Spot, to: Spot) -> f32 {
        if from.level == to.level { self.lattice.flat(self.way(from, to)).length() } else { f32::INFINITY }
    }

    /// The tiles of the map that a spot is on, or misses by no more than a margin.
    pub fn tiles_at(&self, spot: Spot, margin: f32) -> Vec<NavPos> {
        let (low, mut tiles) = (spot.point.floor(), Vec::new());
        for corner in [low, low + Vec2::X, low + Vec2::Y, low + Vec2::ONE] {
            if self.lattice.beyond_tile(spot.point - corner) <= margin {
                tiles.extend(self.tile([corner.x as i32, corner.y as i32], spot.level));
            }
        }
        tiles
    }
}
