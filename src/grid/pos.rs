use std::fmt;

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use serde::{Deserialize, Serialize};
use tilenav::{Level, Pos};

/// A tile of the [`NavGrid`](crate::NavGrid), y up. With one tilemap it equals the [`TilePos`];
/// chunks add their offset.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect, Serialize, Deserialize,
)]
#[reflect(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
pub struct NavPos {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
    /// The floor or separate map.
    #[serde(default)]
    pub level: NavLevel,
}

/// A floor or a separate map; a [`NavLink`](crate::NavLink) joins two, and so do steps if they are [stacked](crate::GridLayout::stacked).
///
/// As a component, it is the level on which an agent, an obstacle or a target stands. Without one
/// that is level 0. A follower's changes when it goes to another.
#[derive(
    Component,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Reflect,
    Serialize,
    Deserialize,
)]
#[reflect(Component, Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[serde(transparent)]
#[component(on_remove = super::recheck)]
pub struct NavLevel(pub u16);

impl NavPos {
    /// A tile of level 0.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y, level: NavLevel(0) }
    }

    /// The same column and row on another level.
    #[must_use]
    pub const fn on(self, level: NavLevel) -> Self {
        Self { level, ..self }
    }

    /// The [`TilePos`] in a tilemap with no offset; `None` if a coordinate is negative.
    pub fn tile_pos(self) -> Option<TilePos> {
        Some(TilePos::new(self.x.try_into().ok()?, self.y.try_into().ok()?))
    }

    #[inline]
    pub(crate) const fn core(self) -> Pos {
        Pos { x: self.x, y: self.y, level: self.level.core() }
    }

    #[inline]
    pub(crate) const fn of(pos: Pos) -> Self {
        Self { x: pos.x, y: pos.y, level: NavLevel(pos.level.0) }
    }
}

impl NavLevel {
    /// The level of a floor that may be below the ground: -1 is `NavLevel(u16::MAX)`, which is stacked just under level 0.
    pub const fn from_signed(floor: i16) -> Self {
        Self(floor.cast_unsigned())
    }

    /// Its floor, which is negative below the ground.
    pub const fn signed(self) -> i16 {
        self.core().signed()
    }

    #[inline]
    pub(crate) const fn core(self) -> Level {
        Level(self.0)
    }
}

impl From<TilePos> for NavPos {
    /// A coordinate too large for an `i32` becomes the largest one, which is off every map.
    fn from(TilePos { x, y }: TilePos) -> Self {
        Self::new(x.try_into().unwrap_or(i32::MAX), y.try_into().unwrap_or(i32::MAX))
    }
}

impl fmt::Display for NavPos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.core().fmt(f)
    }
}
