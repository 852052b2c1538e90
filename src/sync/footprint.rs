use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::limits::MAX_FOOTPRINT;
use tilenav::{Pos, Shape};

use super::stamps::Stamp;

/// The tiles that an entity covers, centred on its `Transform`. Rotation and scale are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Footprint(pub(crate) Outline);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Outline {
    Rect(u32, u32),
    Radius(f32),
}

impl Default for Footprint {
    fn default() -> Self {
        Self::TILE
    }
}

impl Footprint {
    /// The one tile on which it stands.
    pub const TILE: Self = Self::rect(1, 1);

    /// So many tiles along each axis of the map. On hexes that is a parallelogram.
    pub const fn rect(width: u32, height: u32) -> Self {
        Self(Outline::Rect(width, height))
    }

    /// Every tile within this range of the one on which it stands.
    pub const fn radius(tiles: f32) -> Self {
        Self(Outline::Radius(tiles))
    }

    pub(crate) fn is_valid(self) -> bool {
        match self.0 {
            Outline::Rect(width, height) => width.min(height) > 0 && width.max(height) <= MAX_FOOTPRINT,
            Outline::Radius(radius) => (0.0..MAX_FOOTPRINT as f32 / 2.0).contains(&radius),
        }
    }

    /// The way from the anchor tile's centre to the footprint's.
    pub(crate) fn to_centre(self) -> Vec2 {
        match self.0 {
            Outline::Rect(width, height) => (UVec2::new(width, height).as_vec2() - 1.0) / 2.0,
            Outline::Radius(_) => Vec2::ZERO,
        }
    }

    /// The tiles of a valid footprint.
    pub(crate) fn tiles(self, level: Shape, anchor: Pos) -> impl Iterator<Item = Pos> {
        let (low, high, radius) = match self.0 {
            Outline::Rect(width, height) => (0, [width as i32 - 1, height as i32 - 1], f32::INFINITY),
            Outline::Radius(radius) => (-(radius as i32), [radius as i32; 2], radius * 1.000_001),
        };
        let offsets = (low..=high[1]).flat_map(move |y| (low..=high[0]).map(move |x| [x, y]));
        let tiles = offsets.map(move |offset| level.wrapped(level.lattice.shifted(anchor, offset)));
        tiles.filter(move |&pos| level.range(anchor, pos) <= radius.into())
    }
}

/// Blocks the tiles under an entity for every mover, and stops sight there.
///
/// It follows the entity's `Transform`, and frees the tiles when it goes. On an agent it is lifted
/// while that agent has an order, so that the agent does not block itself. The queries of
/// [`NavGrid`](crate::NavGrid) know no agents, so take it off a unit before asking for its movement range.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[require(Transform, Stamp)]
#[reflect(opaque, Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
pub struct NavObstacle {
    footprint: Footprint,
}

impl NavObstacle {
    /// An obstacle of this footprint. The default is one tile.
    pub const fn new(footprint: Footprint) -> Self {
        Self { footprint }
    }

    /// The tiles that it covers.
    pub const fn footprint(&self) -> Footprint {
        self.footprint
    }
}

/// Makes the tiles under an entity dearer for every mover while it is there: fire, danger, a crowd.
/// Overlapping ones add up.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[require(Transform, Stamp)]
#[reflect(opaque, Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
pub struct ExtraCost {
    pub(super) cost: f32,
    pub(super) footprint: Footprint,
}

impl ExtraCost {
    /// Adds `cost` to each tile of the footprint.
    pub const fn new(cost: f32, footprint: Footprint) -> Self {
        Self { cost, footprint }
    }
}
