use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Area, Effect, Pos, Terrain};

use super::Applied;
use super::marking::mark_soon;
use crate::fields::reflect_fields;

/// The tiles that an entity covers, centred on its `Transform`. It turns with that by the nearest quarter turn against the
/// map, and scale is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Footprint(pub(crate) Outline);

#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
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

    /// The width and height of a [rectangle](Self::rect); `None` for a round footprint.
    pub const fn get_rect(self) -> Option<UVec2> {
        if let Outline::Rect(width, height) = self.0 { Some(UVec2::new(width, height)) } else { None }
    }

    /// The [`radius`](Self::radius) of a round footprint; `None` for a rectangle.
    pub const fn get_radius(self) -> Option<f32> {
        if let Outline::Radius(radius) = self.0 { Some(radius) } else { None }
    }

    pub(crate) fn is_valid(self) -> bool {
        self.area(Pos::default()).is_valid()
    }

    /// The same with its sides swapped, as after a quarter turn.
    pub(super) const fn turned(self) -> Self {
        if let Outline::Rect(width, height) = self.0 { Self::rect(height, width) } else { self }
    }

    /// The way from the anchor tile's centre to the footprint's.
    pub(crate) fn to_centre(self) -> Vec2 {
        match self.0 {
            Outline::Rect(width, height) => (UVec2::new(width, height).as_vec2() - 1.0) / 2.0,
            Outline::Radius(_) => Vec2::ZERO,
        }
    }

    pub(crate) const fn area(self, anchor: Pos) -> Area {
        match self.0 {
            Outline::Rect(width, height) => Area::rect(anchor, width, height),
            Outline::Radius(radius) => Area::disc(anchor, radius),
        }
    }
}

/// Blocks the tiles under an entity for every mover, and stops sight there. With a [terrain](Self::with_terrain), some may pass.
///
/// It follows the entity's `Transform`, and frees the tiles when it goes. On an agent it is lifted
/// while that agent has an order, so that the agent does not block itself.
/// [`NavQuery`](crate::NavQuery) leaves it out too, when it answers for that agent.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_insert = mark_soon, on_remove = mark_soon)]
#[require(Transform, Applied)]
#[type_path = "bevy_tilenav"]
pub struct NavObstacle {
    footprint: Footprint,
    #[serde(default)]
    see_through: bool,
    #[serde(default)]
    terrain: Terrain,
}

reflect_fields!(NavObstacle, WholeNavObstacle, [PartialEq], [ReflectDefault], |it| {
    footprint: Outline = it.footprint.0,
    see_through: bool = it.see_through,
    terrain: u8 = it.terrain.0,
});

impl NavObstacle {
    /// An obstacle of this footprint. The default is one tile.
    pub const fn new(footprint: Footprint) -> Self {
        Self { footprint, see_through: false, terrain: Terrain::GROUND }
    }

    /// Lets sight pass, as a low crate or a unit does.
    #[must_use]
    pub const fn see_through(self) -> Self {
        Self { see_through: true, ..self }
    }

    /// Gives the tiles that it blocks a terrain, so that a mover that [prices](crate::Mover::terrain_cost) that can pass.
    ///
    /// That lets flyers cross towers, sappers pay for walls, and one faction use a door.
    #[must_use]
    pub const fn with_terrain(self, terrain: Terrain) -> Self {
        Self { terrain, ..self }
    }

    /// Its [terrain](Self::with_terrain).
    pub const fn terrain(&self) -> Terrain {
        self.terrain
    }

    /// Whether sight passes it.
    pub const fn is_see_through(&self) -> bool {
        self.see_through
    }

    pub(crate) const fn effect(self) -> Effect {
        match (self.terrain, self.see_through) {
            (Terrain::GROUND, false) => Effect::Obstacle,
            (Terrain::GROUND, true) => Effect::SeeThroughObstacle,
            (terrain, see_through) => Effect::TerrainObstacle { terrain, see_through },
        }
    }

    /// The tiles that it covers.
    pub const fn footprint(&self) -> Footprint {
        self.footprint
    }
}

/// Makes the tiles under an entity costlier for every mover while it is there: fire, danger, a crowd.
/// Overlapping ones add up. An agent does not pay for its own.
#[derive(Component, Clone, Copy, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_insert = mark_soon, on_remove = mark_soon)]
#[require(Transform, Applied)]
#[type_path = "bevy_tilenav"]
pub struct ExtraCost {
    pub(crate) cost: f32,
    pub(crate) footprint: Footprint,
}

reflect_fields!(ExtraCost, WholeExtraCost, [PartialEq], [], |it| {
    cost: f32 = it.cost,
    footprint: Outline = it.footprint.0,
});

impl ExtraCost {
    /// Adds `cost` to each tile of the footprint.
    pub const fn new(cost: f32, footprint: Footprint) -> Self {
        Self { cost, footprint }
    }

    /// What it adds to each tile.
    pub const fn cost(&self) -> f32 {
        self.cost
    }

    /// The tiles that it covers.
    pub const fn footprint(&self) -> Footprint {
        self.footprint
    }
}
