use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use tilenav::{MapError, Shape, Wrap};

use super::{Placement, lattice_of};
use crate::{NavLevel, NavPos};

/// Where the tiles of a grid with no tilemap lie in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridLayout {
    tile_size: Vec2,
    origin: Vec2,
    elevation: f32,
    map_type: TilemapType,
    level: NavLevel,
    wrap: Wrap,
    level_height: Option<f32>,
}

impl Default for GridLayout {
    /// Tiles of one world unit.
    fn default() -> Self {
        Self::new(Vec2::ONE)
    }
}

impl GridLayout {
    /// Squares of this size on level 0, with the centre of tile (0, 0) at the world's origin.
    pub const fn new(tile_size: Vec2) -> Self {
        Self {
            tile_size,
            origin: Vec2::ZERO,
            elevation: 0.0,
            map_type: TilemapType::Square,
            level: NavLevel(0),
            wrap: Wrap::None,
            level_height: None,
        }
    }

    /// Sets the world position of the centre of tile (0, 0).
    #[must_use]
    pub const fn origin(self, origin: Vec2) -> Self {
        Self { origin, ..self }
    }

    /// Sets the world y of a level on the [ground](crate::NavPlane::XZ), or its z in 2D.
    #[must_use]
    pub const fn elevation(self, elevation: f32) -> Self {
        Self { elevation, ..self }
    }

    /// Lays the tiles out as a tilemap of this type would.
    #[must_use]
    pub const fn map_type(self, map_type: TilemapType) -> Self {
        Self { map_type, ..self }
    }

    /// Sets the level.
    #[must_use]
    pub const fn level(self, level: NavLevel) -> Self {
        Self { level, ..self }
    }

    /// Joins opposite edges.
    #[must_use]
    pub const fn wrap(self, wrap: Wrap) -> Self {
        Self { wrap, ..self }
    }

    /// Stacks the level with those next to it in number that are stacked too, as the floors of a voxel world.
    ///
    /// Each level lies `level_height` world units above the one before, and level 0 lies at the [`elevation`](Self::elevation).
    #[must_use]
    pub const fn stacked(self, level_height: f32) -> Self {
        Self { level_height: Some(level_height), ..self }
    }

    /// The height of a level, if it is [`stacked`](Self::stacked).
    pub const fn level_height(&self) -> Option<f32> {
        self.level_height
    }

    /// The size of a tile in the world.
    pub const fn tile_size(&self) -> Vec2 {
        self.tile_size
    }

    /// The [`origin`](Self::origin).
    pub const fn get_origin(&self) -> Vec2 {
        self.origin
    }

    /// The [`elevation`](Self::elevation).
    pub const fn get_elevation(&self) -> f32 {
        self.elevation
    }

    /// The [`map_type`](Self::map_type).
    pub const fn get_map_type(&self) -> TilemapType {
        self.map_type
    }

    /// The [`level`](Self::level).
    pub const fn get_level(&self) -> NavLevel {
        self.level
    }

    /// The edges that [`wrap`](Self::wrap).
    pub const fn get_wrap(&self) -> Wrap {
        self.wrap
    }

    fn corner(&self) -> NavPos {
        NavPos::default().on(self.level)
    }

    pub(super) fn shape(&self, size: UVec2) -> Shape {
        Shape::new(size.x, size.y)
            .at(self.corner().core())
            .lattice(lattice_of(self.map_type, self.corner()))
            .wrap(self.wrap)
            .stacked(self.level_height.is_some())
    }

    pub(crate) fn placement(&self) -> Result<Placement, MapError> {
        let rise = self.level_height.map_or(0.0, |height| height * f32::from(self.level.signed()));
        let frame = Affine3A::from_translation(self.origin.extend(self.elevation + rise));
        Placement::new(self.map_type, self.tile_size, self.corner(), frame).ok_or(MapError::InvalidPlacement)
    }
}
