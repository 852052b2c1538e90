use std::collections::BTreeMap;

use bevy::math::Affine3A;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::{TileFlip, TilemapType};
use serde::{Deserialize, Serialize};
use tilenav::Wrap;

use super::flips::{flipped_tile, has_sides};
use crate::fields::{WrapField, reflect_fields};
use crate::grid::Placement;
use crate::id::NavId;
use crate::{NavLevel, NavPos, NavTile};

/// Makes a tilemap feed the [`NavGrid`](crate::NavGrid).
///
/// A tile is what its own [`NavTile`] says, or else what a rule for its texture says, or else what
/// [`all`](Self::all) says, or else open. A place where no tilemap has a tile is blocked. Stacked
/// tilemaps combine: a mover is stopped if any layer stops it, and else pays for the layer that is costliest
/// at its own prices. The thin walls and the one-way heading of a rule are flipped with each tile's `TileFlip`. A level that the game made itself, as with `NavGrid::from_fn`, is the lowest layer.
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// let ground = NavTilemap::default().textures([3, 4], NavTile::BLOCKED).textures([7], NavTile::cost(4.0));
/// let walls = NavTilemap::default().all(NavTile::BLOCKED);
/// let bridges = NavTilemap::default().overriding();
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, TypePath, Serialize, Deserialize)]
#[require(NavId)]
#[type_path = "bevy_tilenav"]
#[serde(default)]
pub struct NavTilemap {
    pub(crate) corner: NavPos,
    pub(crate) role: Role,
    pub(crate) wrap: Wrap,
    all: NavTile,
    textures: BTreeMap<u32, NavTile>,
    still: bool,
    pub(crate) stacked: bool,
}

reflect_fields!(NavTilemap, WholeNavTilemap, [PartialEq], [ReflectDefault], |it| {
    offset: NavPos = it.corner,
    role: Role = it.role,
    wrap: WrapField = it.wrap => wrapped,
    all: NavTile = it.all,
    textures: BTreeMap<u32, NavTile> = it.textures,
    still: bool = it.still,
    stacked: bool = it.stacked,
});

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Reflect, Serialize, Deserialize)]
pub(crate) enum Role {
    #[default]
    Floor,
    Obstacles,
    Override,
}

/// The most texture indexes that one rule reads.
const MOST_TEXTURES: usize = 1 << 16;

impl NavTilemap {
    /// Sets what the tiles with these texture indexes are, up to 65,536 of them.
    #[must_use]
    pub fn textures(mut self, indexes: impl IntoIterator<Item = u32>, tile: NavTile) -> Self {
        for (count, index) in indexes.into_iter().enumerate() {
            if count == MOST_TEXTURES {
                error!(
                    "a `NavTilemap` rule names more than {MOST_TEXTURES} textures, and the rest are ignored; use `all`"
                );
                break;
            }
            self.textures.insert(index, tile);
        }
        self
    }

    /// Sets what every other tile of this tilemap is.
    #[must_use]
    pub fn all(self, tile: NavTile) -> Self {
        Self { all: tile, ..self }
    }

    /// Says that this tilemap holds only obstacles, so that its gaps are open even with no floor below.
    /// Its tiles are blocked, unless a rule or their own `NavTile` says otherwise.
    #[must_use]
    pub fn obstacles_only(self) -> Self {
        Self {
            role: Role::Obstacles,
            all: if self.all == NavTile::OPEN { NavTile::BLOCKED } else { self.all },
            ..self
        }
    }

    /// Makes this tilemap's tiles replace those of other layers, as a bridge does.
    #[must_use]
    pub fn overriding(self) -> Self {
        Self { role: Role::Override, ..self }
    }

    /// For a chunk: the [`NavPos`] of its tile (0, 0). Its `Transform` must put it there too.
    #[must_use]
    pub fn offset(self, tiles: IVec2) -> Self {
        Self { corner: NavPos::new(tiles.x, tiles.y).on(self.corner.level), ..self }
    }

    /// Puts the tilemap on a floor or a separate map of its own.
    #[must_use]
    pub fn level(self, level: NavLevel) -> Self {
        Self { corner: self.corner.on(level), ..self }
    }

    /// Stacks the tilemap's whole level with those next to it in number that are stacked too, as the floors of a voxel world.
    #[must_use]
    pub fn stacked(self) -> Self {
        Self { stacked: true, ..self }
    }

    /// Whether it is [`stacked`](Self::stacked).
    pub const fn is_stacked(&self) -> bool {
        self.stacked
    }

    /// Joins opposite edges of the tilemap's whole level.
    #[must_use]
    pub fn wrap(self, wrap: Wrap) -> Self {
        Self { wrap, ..self }
    }

    /// Says that this tilemap's tiles stay as they are, so that they need not be looked at in every frame. On a
    /// map of a million tiles, that is most of what an idle frame costs.
    ///
    /// Tiles that are spawned, despawned or disabled are still noticed, and so is a [`NavTile`] that is inserted or
    /// removed. After any other change to a tile, call `set_changed` on this component to have all of them read again.
    #[doc(alias = "static")]
    #[must_use]
    pub fn still(self) -> Self {
        Self { still: true, ..self }
    }

    /// Whether it is [`still`](Self::still).
    pub const fn is_still(&self) -> bool {
        self.still
    }

    /// The [`offset`](Self::offset).
    pub const fn get_offset(&self) -> IVec2 {
        IVec2::new(self.corner.x, self.corner.y)
    }

    /// The [`level`](Self::level).
    pub const fn get_level(&self) -> NavLevel {
        self.corner.level
    }

    /// The edges that [`wrap`](Self::wrap).
    pub const fn get_wrap(&self) -> Wrap {
        self.wrap
    }

    /// Whether it holds [`obstacles_only`](Self::obstacles_only).
    pub const fn is_obstacles_only(&self) -> bool {
        matches!(self.role, Role::Obstacles)
    }

    /// Whether it is [`overriding`](Self::overriding).
    pub const fn is_overriding(&self) -> bool {
        matches!(self.role, Role::Override)
    }

    pub(crate) fn reads_textures(&self) -> bool {
        !self.textures.is_empty()
    }

    /// Whether a flip can change what its rules say of a tile.
    pub(super) fn has_sided_rules(&self) -> bool {
        self.textures.values().chain([&self.all]).any(|tile| has_sides(*tile))
    }

    /// What the rules say of a tile whose picture is flipped.
    pub(super) fn flipped_tile_for(
        &self,
        texture: Option<u32>,
        flip: TileFlip,
        map_type: TilemapType,
    ) -> NavTile {
        let tile = self.tile_for(texture);
        let placement = || Placement::new(map_type, Vec2::ONE, self.corner, Affine3A::IDENTITY);
        let placement = (flip != TileFlip::default() && has_sides(tile)).then(placement).flatten();
        placement.map_or(tile, |placement| flipped_tile(tile, flip, &placement))
    }

    /// What the rules say of a tile with this texture index, or with none.
    pub fn tile_for(&self, texture: Option<u32>) -> NavTile {
        texture.and_then(|index| self.textures.get(&index)).copied().unwrap_or(self.all)
    }
}
