use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Direction, Support, Terrain, Tile};

use super::stored;
use crate::fields::{HeadingField, reflect_fields};

/// What a tile is like. On a tile entity it comes before the tilemap's rules.
///
/// A cost must lie within the [`limits`](crate::limits); otherwise the tile is blocked and an error
/// is logged.
#[derive(Component, Clone, Copy, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_insert = super::notices::repaint)]
#[type_path = "bevy_tilenav"]
#[serde(from = "stored::Tile", into = "stored::Tile")]
pub struct NavTile(pub(crate) Tile);

reflect_fields!(NavTile, WholeNavTile, [PartialEq], [ReflectDefault], |it| {
    cost: Option<f32> = it.0.cost,
    terrain: u8 = it.0.terrain.0,
    height: i16 = it.0.height,
    see_through: bool = it.0.see_through,
    one_way: HeadingField = it.0.one_way => wrapped,
    exit_only: bool = it.0.exit_only,
    opaque: bool = it.0.opaque,
});

impl Default for NavTile {
    fn default() -> Self {
        Self::OPEN
    }
}

impl NavTile {
    /// Floor of cost 1.
    pub const OPEN: Self = Self(Tile::OPEN);
    /// A wall, which also stops sight.
    pub const BLOCKED: Self = Self(Tile::BLOCKED);
    /// A one-way platform: a [platformer](crate::Mover::platformer) stands on its top, and jumps up and drops down through it.
    pub const PLATFORM: Self = Self::OPEN.with_support(Support::Platform);
    /// A ladder, which a [platformer](crate::Mover::platformer) climbs, and on whose top it stands.
    /// Among [stacked](crate::GridLayout::stacked) levels, it leads a walker to the open tile straight above.
    pub const LADDER: Self = Self::OPEN.with_support(Support::Ladder);

    /// Stairs, which lead to the stairs straight above and below among [stacked](crate::GridLayout::stacked) levels.
    pub const STAIRS: Self = Self::OPEN.with_support(Support::Stairs);
    /// A ramp, which leads up onto each blocked tile that it shares a side with.
    pub const RAMP: Self = Self::OPEN.with_support(Support::Ramp);

    /// Floor that multiplies the cost of a step onto it. Costs below 1 are legal.
    pub const fn cost(cost: f32) -> Self {
        Self(Tile::cost(cost))
    }

    /// Sets the kind of ground, which each [`Mover`](crate::Mover) can price or ban.
    #[must_use]
    pub const fn with_terrain(mut self, terrain: Terrain) -> Self {
        self.0.terrain = terrain;
        self
    }

    /// Lets sight pass a blocked tile, such as water or a low wall.
    #[must_use]
    pub const fn see_through(mut self) -> Self {
        self.0.see_through = true;
        self
    }

    /// Stops sight even if it is open, as smoke or a curtain does.
    #[must_use]
    pub const fn opaque(mut self) -> Self {
        self.0.opaque = true;
        self
    }

    /// Adds a thin wall on one side, which stops steps and sight both ways.
    #[must_use]
    pub const fn with_wall(self, side: Direction) -> Self {
        Self(self.0.with_wall(side))
    }

    /// Adds a fence on one side, which stops steps both ways but lets sight pass.
    #[must_use]
    pub const fn with_fence(self, side: Direction) -> Self {
        Self(self.0.with_fence(side))
    }

    /// Is entered and left only heading this way, which must be through a side.
    #[must_use]
    pub const fn one_way(mut self, heading: Direction) -> Self {
        self.0.one_way = Some(heading);
        self
    }

    /// Can be left for any tile, but is entered only from another such tile or by a link. To an agent
    /// elsewhere it is like a see-through wall. A big unit is on such tiles while it covers any.
    #[must_use]
    pub const fn exit_only(mut self) -> Self {
        self.0.exit_only = true;
        self
    }

    /// Sets how high it lies, for movers that [climb](crate::Mover::climb). Of stacked tiles, the greatest height
    /// that is not 0 counts. Heights hide nothing from sight, unless the
    /// grid has an [eye height](crate::NavGrid::set_eye_height).
    #[must_use]
    pub const fn with_height(mut self, height: i16) -> Self {
        self.0.height = height;
        self
    }

    /// Makes it a [platform](Self::PLATFORM), a [ladder](Self::LADDER), [stairs](Self::STAIRS) or a [ramp](Self::RAMP).
    #[must_use]
    pub const fn with_support(mut self, support: Support) -> Self {
        self.0.support = Some(support);
        self
    }

    /// Its [height](Self::with_height), which is 0 unless set.
    pub const fn height(&self) -> i16 {
        self.0.height
    }

    /// Whether it is a platform, a ladder, stairs or a ramp.
    pub const fn support(&self) -> Option<Support> {
        self.0.support
    }

    /// What it costs to enter; `None` if it is blocked.
    pub const fn entry_cost(&self) -> Option<f32> {
        self.0.cost
    }

    /// The kind of ground.
    pub const fn terrain(&self) -> Terrain {
        self.0.terrain
    }

    /// Whether sight passes it even if it is blocked.
    pub const fn is_see_through(&self) -> bool {
        self.0.see_through
    }

    /// Whether it is [`opaque`](Self::opaque).
    pub const fn is_opaque(&self) -> bool {
        self.0.opaque
    }

    /// The heading of a [one-way](Self::one_way) tile.
    pub const fn get_one_way(&self) -> Option<Direction> {
        self.0.one_way
    }

    /// Whether it is [`exit_only`](Self::exit_only).
    pub const fn is_exit_only(&self) -> bool {
        self.0.exit_only
    }

    /// The sides on which it has put a thin wall.
    pub fn walls(&self) -> impl Iterator<Item = Direction> + use<> {
        self.0.walls()
    }

    /// The sides on which it has put a fence.
    pub fn fences(&self) -> impl Iterator<Item = Direction> + use<> {
        self.0.fences()
    }

    /// For a tile of stacked tilemaps, the cost and terrain of each terrain that lies there. Any other
    /// tile is its own only layer.
    pub fn layers(&self) -> impl Iterator<Item = Self> + use<> {
        self.0.layers().map(Self)
    }
}
