//! Tiles that have no entities, from any source.

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use tilenav::{MapError, Shape};

use crate::{NavTile, NavTilemap};

/// Feeds the grid from any source of tiles: another tilemap crate, a voxel world, or an array of your own.
///
/// It lies where its entity's `Transform` puts it, and is stacked, offset and streamed like any tilemap, by the
/// [`NavTilemap`] beside it. Rows count from the bottom. A change costs only as much as the tiles that differ. It is not
/// saved, so fill it again from your source after loading.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// let is_rock = |tile: UVec2| tile.x == 3;
/// let mut tiles = NavTileArray::from_fn(UVec2::new(8, 8), Vec2::splat(16.0), |tile| {
///     if is_rock(tile) { NavTile::BLOCKED } else { NavTile::OPEN }
/// })?;
/// tiles.set(UVec2::new(3, 4), NavTile::OPEN)?;
/// World::new().spawn((tiles, Transform::from_xyz(100.0, 0.0, 0.0)));
/// # Ok::<(), bevy_tilenav::MapError>(())
/// ```
#[derive(Component, Debug)]
#[require(NavTilemap)]
pub struct NavTileArray {
    pub(crate) geometry: Geometry,
    tiles: Vec<Option<NavTile>>,
    /// The layer that has read all but the `changed` tiles.
    reader: Option<u32>,
    changed: Vec<u32>,
}

/// How a layer's tiles lie in its entity's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Geometry {
    pub size: UVec2,
    pub map_type: TilemapType,
    pub grid_size: Vec2,
    /// The centre of its first tile.
    pub origin: Vec2,
}

impl Clone for NavTileArray {
    fn clone(&self) -> Self {
        Self::of(self.geometry, self.tiles.clone())
    }
}

impl NavTileArray {
    /// An array of so many columns and rows, whose tiles are `tile_size` apart. `tile` returns a [`NavTile`], or an
    /// `Option` whose `None` is a gap.
    ///
    /// # Errors
    /// If the size is zero or past the [`limits`](crate::limits).
    pub fn from_fn<T: Into<Option<NavTile>>>(
        size: UVec2,
        tile_size: Vec2,
        mut tile: impl FnMut(UVec2) -> T,
    ) -> Result<Self, MapError> {
        Shape::new(size.x, size.y).check()?;
        let tiles =
            (0..size.element_product()).map(|cell| tile(UVec2::new(cell % size.x, cell / size.x)).into());
        let geometry =
            Geometry { size, map_type: TilemapType::Square, grid_size: tile_size, origin: Vec2::ZERO };
        Ok(Self::of(geometry, tiles.collect()))
    }

    pub(crate) const fn of(geometry: Geometry, tiles: Vec<Option<NavTile>>) -> Self {
        Self { geometry, tiles, reader: None, changed: Vec::new() }
    }

    /// Makes the tiles isometric or hexes, as on a tilemap of that type.
    #[must_use]
    pub const fn map_type(mut self, map_type: TilemapType) -> Self {
        self.geometry.map_type = map_type;
        self
    }

    /// Puts the centre of tile (0, 0) at this point of the entity's space, and not on its origin.
    #[must_use]
    pub const fn origin(mut self, origin: Vec2) -> Self {
        self.geometry.origin = origin;
        self
    }

    /// Its columns and rows.
    pub const fn size(&self) -> UVec2 {
        self.geometry.size
    }

    /// How far apart its tiles are.
    pub const fn tile_size(&self) -> Vec2 {
        self.geometry.grid_size
    }

    /// The [`map_type`](Self::map_type).
    pub const fn get_map_type(&self) -> TilemapType {
        self.geometry.map_type
    }

    /// The [`origin`](Self::origin).
    pub const fn get_origin(&self) -> Vec2 {
        self.geometry.origin
    }

    /// A tile; `None` for a gap, or outside the array.
    pub fn get(&self, tile: UVec2) -> Option<NavTile> {
        self.at(self.cell(tile)?)
    }

    /// Sets a tile, or with `None` makes it a gap.
    ///
    /// # Errors
    /// If it is outside the array.
    pub fn set(&mut self, tile: UVec2, value: impl Into<Option<NavTile>>) -> Result<(), MapError> {
        let outside = || MapError::OutOfBounds { x: tile.x as i32, y: tile.y as i32 };
        self.put(self.cell(tile).ok_or_else(outside)?, value.into());
        Ok(())
    }

    fn cell(&self, tile: UVec2) -> Option<u32> {
        tile.cmplt(self.size()).all().then(|| tile.y * self.size().x + tile.x)
    }

    pub(super) fn tiles(&self) -> &[Option<NavTile>] {
        &self.tiles
    }

    pub(crate) fn at(&self, cell: u32) -> Option<NavTile> {
        self.tiles.get(cell as usize).copied().flatten()
    }

    pub(crate) fn put(&mut self, cell: u32, tile: Option<NavTile>) {
        let old = std::mem::replace(&mut self.tiles[cell as usize], tile);
        // Tiles that show the same are equal, whatever they are stacked from.
        if old != tile || old.zip(tile).is_some_and(|(old, new)| !old.layers().eq(new.layers())) {
            self.reader.take_if(|_| self.changed.len() >= self.tiles.len());
            self.changed.extend(self.reader.map(|_| cell));
        }
    }

    /// The cells that have changed since a layer last asked, or `None` if all may have.
    pub(crate) fn take_changes(&mut self, layer: u32) -> Option<Vec<u32>> {
        let changed = std::mem::take(&mut self.changed);
        (self.reader.replace(layer) == Some(layer)).then_some(changed)
    }
}
