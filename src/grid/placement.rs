use bevy::math::{Affine2, Affine3A};
use bevy::prelude::*;
use bevy_ecs_tilemap::map::{HexCoordSystem, IsoCoordSystem, TilemapType};
use tilenav::crowd::Place;
use tilenav::{Lattice, Pos};

use crate::{NavGrid, NavLevel, NavPlane, NavPos};

/// Where a level's lattice lies in the world. Its x and y are those of the plane, and its z is the height above that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Placement {
    pub lattice: Lattice,
    /// Coordinates count from this tile, so that chunks far from (0, 0) keep their precision.
    base: Pos,
    base_point: IVec2,
    plane: Affine2,
    inverse: Affine2,
    /// The z of the base, after its change along each lattice axis.
    depth: Vec3,
    /// The x axis of the map's own space, which on an isometric map is none of the lattice's.
    right: Vec2,
}

/// The lattice of a tilemap whose first tile is `corner`. An odd offset swaps odd and even lines of hexes.
pub(crate) fn lattice_of(map_type: TilemapType, corner: NavPos) -> Lattice {
    let (odd_x, odd_y) = (corner.x & 1 == 1, corner.y & 1 == 1);
    match map_type {
        TilemapType::Square | TilemapType::Isometric(IsoCoordSystem::Diamond) => Lattice::Square,
        TilemapType::Isometric(IsoCoordSystem::Staggered) => Lattice::Sheared,
        TilemapType::Hexagon(system) => match system {
            HexCoordSystem::Row | HexCoordSystem::Column => Lattice::Hex,
            HexCoordSystem::RowOdd | HexCoordSystem::RowEven
                if (system == HexCoordSystem::RowOdd) == odd_y =>
            {
                Lattice::HexRowEven
            }
            HexCoordSystem::RowOdd | HexCoordSystem::RowEven => Lattice::HexRowOdd,
            _ if (system == HexCoordSystem::ColumnOdd) == odd_x => Lattice::HexColumnEven,
            _ => Lattice::HexColumnOdd,
        },
    }
}

impl Placement {
    /// `frame` has the centre of the tile `corner` at its origin. `None` if a size is not positive,
    /// or a number is not finite.
    pub fn new(map_type: TilemapType, grid_size: Vec2, corner: NavPos, frame: Affine3A) -> Option<Self> {
        use HexCoordSystem::{Row, RowEven, RowOdd};
        let axes = match map_type {
            TilemapType::Square => [[1.0, 0.0], [0.0, 1.0]],
            TilemapType::Isometric(_) => [[0.5, -0.5], [0.5, 0.5]],
            TilemapType::Hexagon(Row | RowOdd | RowEven) => [[1.0, 0.0], [0.5, 0.75]],
            TilemapType::Hexagon(_) => [[0.75, 0.5], [0.0, 1.0]],
        };
        let [x, y] = axes.map(|axis| frame.transform_vector3((Vec2::from(axis) * grid_size).extend(0.0)));
        let (origin, lattice) = (Vec3::from(frame.translation), lattice_of(map_type, corner));
        let plane = Affine2::from_cols(x.truncate(), y.truncate(), origin.truncate());
        (grid_size.cmpgt(Vec2::ZERO).all() && plane.is_finite() && origin.is_finite()).then(|| Self {
            lattice,
            base: corner.core(),
            base_point: lattice.coordinates(corner.core()).into(),
            plane,
            // A map that is seen edge-on holds no point.
            inverse: if NavPlane::XY.sees_edge_of(frame) { Affine2::NAN } else { plane.inverse() },
            depth: Vec3::new(x.z, y.z, origin.z),
            right: frame.transform_vector3(Vec3::X).truncate(),
        })
    }

    /// The point `offset` from a tile's centre, in lattice coordinates.
    #[inline]
    pub fn world(&self, pos: Pos, offset: Vec2) -> Vec3 {
        let point = (IVec2::from(self.lattice.coordinates(pos)) - self.base_point).as_vec2() + offset;
        self.plane.transform_point2(point).extend(self.depth.dot(point.extend(1.0)))
    }

    /// A lattice vector as a world vector.
    #[inline]
    pub fn vector(&self, lattice: Vec2) -> Vec2 {
        self.plane.transform_vector2(lattice)
    }

    /// A world vector as a lattice vector.
    #[inline]
    pub fn lattice_vector(&self, world: Vec2) -> Vec2 {
        self.inverse.transform_vector2(world)
    }

    /// Whether a world direction is nearer to the y axis of the map's own space than to its x axis.
    pub fn is_across(&self, way: Vec2) -> bool {
        way.perp_dot(self.right).abs() > way.dot(self.right).abs()
    }

    /// The length of a world vector, in tiles.
    pub fn tiles(&self, world: Vec2) -> f32 {
        self.lattice.length(self.lattice_vector(world).into())
    }

    /// The anchor of a footprint whose centre is at a world position. It may be off the map.
    #[inline]
    pub fn locate(&self, world: Vec2, to_centre: Vec2) -> Option<Place> {
        let point = self.inverse.transform_point2(world) - to_centre;
        // An even footprint centred on a tile is anchored on that tile, whatever the rounding.
        let nudged = point + to_centre.fract() * 4e-3;
        let axial = if self.lattice.is_hex() { Lattice::Hex } else { Lattice::Square };
        let Pos { x, y, .. } = axial.nearest(nudged.into(), self.base.level)?;
        Some(Place {
            pos: self.lattice.shifted(self.base, [x, y]),
            offset: (point - IVec2::new(x, y).as_vec2()).into(),
        })
    }

    /// How many tiles from here another placement draws a tile.
    fn disagreement(&self, other: &Self, pos: Pos) -> f32 {
        self.tiles((other.world(pos, Vec2::ZERO) - self.world(pos, Vec2::ZERO)).truncate())
    }

    /// Whether another draws a tile on the same spot, as far as floats can tell at their distance from the origin.
    pub fn lines_up_with(&self, other: &Self, pos: Pos) -> bool {
        let tolerance = 0.45 + 4.0 * f32::EPSILON * self.remoteness().max(other.remoteness());
        // A map that is seen edge-on has nothing to disagree about.
        self.disagreement(other, pos).partial_cmp(&tolerance).is_none_or(std::cmp::Ordering::is_le)
    }

    /// How many tiles its base lies from the world's origin.
    fn remoteness(&self) -> f32 {
        self.tiles(self.plane.translation)
    }

    /// Whether its base is so much further from the world's origin that it rounds positions noticeably more.
    pub fn is_coarser_than(&self, other: &Self) -> bool {
        self.remoteness() > 4096.0 + 2.0 * other.remoteness()
    }

    /// Whether another differs only by the tile that it counts from, as that of a chunk beside this one does.
    pub fn can_stand_for(&self, other: &Self) -> bool {
        let frame = |placement: &Self| (placement.lattice, placement.plane.matrix2, placement.depth);
        self == other
            || self.base != other.base
                && frame(self) == frame(other)
                && self.disagreement(other, other.base) < 1e-3
                && !self.is_coarser_than(other)
    }
}

/// Looks up the placement of a level, which for most agents is that of the last one.
pub(crate) struct Placements<'a> {
    pub grid: &'a NavGrid,
    last: Option<(NavLevel, &'a Placement)>,
}

impl<'a> Placements<'a> {
    pub const fn new(grid: &'a NavGrid) -> Self {
        Self { grid, last: None }
    }

    #[inline(always)]
    pub fn of(&mut self, level: NavLevel) -> Option<&'a Placement> {
        if self.last.is_none_or(|last| last.0 != level) {
            self.last = Some((level, self.grid.placement(level)?));
        }
        self.last.map(|last| last.1)
    }
}
