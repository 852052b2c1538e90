//! Adds and removes levels and chunks.

use std::sync::Arc;

use bevy::prelude::*;
use tilenav::limits::{MAX_OFFSET, MAX_SIDE, MAX_TILES};
use tilenav::{MapError, Pos, Shape, Tile, Wrap};

use super::chunk_index::ChunkIndex;
use super::{Placement, area};
use crate::{GridLayout, NavGrid, NavLevel, NavPos, NavTile};

/// A level that the game made with no tilemap.
#[derive(Clone, Debug)]
pub(crate) struct MadeLevel {
    /// Tells it from one that it has replaced. Each chunk has such a number too.
    pub number: u64,
    pub layout: GridLayout,
    pub chunks: Arc<ChunkIndex>,
    /// The number of the last chunk that was added, which may be gone again.
    pub last_chunk: u64,
}

impl NavGrid {
    /// Adds a level, or replaces the one that the layout names. Marked tilemaps on that level are
    /// stacked on top of it.
    ///
    /// # Errors
    /// If the size or the layout is outside the [`limits`](crate::limits), nothing changes. A tile
    /// with an illegal cost is blocked, and the first one is reported.
    pub fn insert_level(
        &mut self,
        layout: GridLayout,
        size: UVec2,
        tile: impl FnMut(NavPos) -> NavTile,
    ) -> Result<(), MapError> {
        let (level, shape) = (layout.get_level(), layout.shape(size));
        shape.check()?;
        self.set_level(shape, layout.placement()?, area(&shape))?;
        self.last_made += 1;
        let mut chunks = ChunkIndex::default();
        chunks.insert(self.last_made, shape);
        self.made_levels.insert(
            level,
            MadeLevel { number: self.last_made, last_chunk: self.last_made, layout, chunks: chunks.into() },
        );
        self.fill(shape, tile)
    }

    /// Adds `size` columns and rows to the level that the layout names, from the tile `corner` on. It
    /// replaces the chunk that has that corner, if there is one.
    ///
    /// The layout is that of the whole level, whose tile (0, 0) lies at its origin, and `tile` is given
    /// positions on the level too. Chunks may be of any size and lie far apart. The gaps between them are walls.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// let (mut grid, layout) = (NavGrid::default(), GridLayout::new(Vec2::splat(16.0)));
    /// for corner in [IVec2::new(-32, 0), IVec2::ZERO, IVec2::splat(1_000_000)] {
    ///     grid.insert_chunk(layout, corner, UVec2::splat(32), |_| NavTile::OPEN)?;
    /// }
    /// let (west, east) = (NavPos::new(-20, 5), NavPos::new(20, 5));
    /// assert_eq!(grid.find_path(west, east)?.cost(), 40.0);
    ///
    /// grid.remove_chunk(NavPos::new(0, 0));
    /// assert_eq!(grid.find_path(west, east), Err(PathError::GoalBlocked));
    /// # Ok::<(), BevyError>(())
    /// ```
    ///
    /// # Errors
    /// If the chunk overlaps another, or it or the layout is outside the [`limits`](crate::limits), nothing
    /// changes. A tile with an illegal cost is blocked, and the first one is reported.
    pub fn insert_chunk(
        &mut self,
        layout: GridLayout,
        corner: IVec2,
        size: UVec2,
        tile: impl FnMut(NavPos) -> NavTile,
    ) -> Result<(), MapError> {
        let (level, placement) = (layout.get_level(), layout.placement()?);
        let shape = layout.shape(size).at(Pos::new(corner.x, corner.y).on(level.core()));
        shape.wrap(Wrap::None).check()?;
        let replaced = self.made_chunk(shape.corner);
        let chunks = self.made_chunks(level);
        let others = chunks.into_iter().flat_map(|chunks| chunks.overlapping(shape));
        if let Some((_, Shape { corner: Pos { x, y, .. }, .. })) =
            others.filter(|other| other.1.corner != shape.corner).min_by_key(|other| other.0)
        {
            return Err(MapError::ChunksOverlap { x, y });
        }
        let shared = self.map.level(level.core()).filter(|_| self.tilemap_levels.contains(&level));
        let loaded = match shared {
            Some(_) => self.loaded_on(level),
            None => chunks.map_or(0, |chunks| chunks.area),
        };
        let loaded = loaded.saturating_sub(replaced.map_or(0, |old| area(&old.1))) + area(&shape);
        let rest = chunks.and_then(|chunks| chunks.bounds_without(replaced.map(|old| old.0)));
        let bounds = rest.into_iter().chain(shared).fold(shape, Shape::union).stacked(shape.is_stacked);
        self.set_level(bounds, placement, loaded)?;
        self.last_made += 1;
        let new_level =
            MadeLevel { number: self.last_made, last_chunk: self.last_made, layout, chunks: Arc::default() };
        let made = self.made_levels.entry(level).or_insert(new_level);
        (made.layout, made.last_chunk) = (layout, self.last_made);
        Arc::make_mut(&mut made.chunks).insert(self.last_made, shape);
        if let Some((number, old)) = replaced {
            Arc::make_mut(&mut made.chunks).remove(number);
            self.block(old.tiles().filter(|&pos| !shape.contains(pos)));
        }
        self.fill(shape, tile)
    }

    /// Removes the chunk that was [inserted](Self::insert_chunk) with this corner, and tells whether there was
    /// one. A level goes with its last chunk, unless it has tilemaps.
    pub fn remove_chunk(&mut self, corner: impl Into<NavPos>) -> bool {
        let corner = corner.into();
        let (level, Some((number, shape))) = (corner.level, self.made_chunk(corner.core())) else {
            return false;
        };
        self.made_levels.entry(level).and_modify(|made| Arc::make_mut(&mut made.chunks).remove(number));
        self.block(shape.tiles());
        self.loaded.entry(level).and_modify(|loaded| *loaded = loaded.saturating_sub(area(&shape)));
        let rest = self
            .made_chunks(level)
            .and_then(|chunks| chunks.bounds_without(None))
            .zip(self.map.level(level.core()));
        match (rest, self.tilemap_levels.contains(&level)) {
            (None, false) => self.remove_level(level),
            // Joined edges stay where they are, because the rest might not be able to wrap.
            (Some((rest, old)), false) if old.wrap == Wrap::None => {
                _ = self.map.set_bounds(rest.lattice(old.lattice).wrap(Wrap::None).stacked(old.is_stacked));
            }
            // The sync draws in the bounds of a level that has tilemaps.
            (None, true) => drop(self.made_levels.remove(&level)),
            (Some(_), _) => {}
        }
        true
    }

    /// Removes a level, if it exists.
    pub fn remove_level(&mut self, level: NavLevel) {
        self.map.remove_level(level.core());
        self.made_levels.remove(&level);
        self.loaded.remove(&level);
        self.level_changes += 1;
        self.moves += u64::from(self.placements.remove(&level).is_some());
    }

    pub(crate) fn made_chunks(&self, level: NavLevel) -> Option<&ChunkIndex> {
        self.made_levels.get(&level).map(|made| &*made.chunks)
    }

    fn made_chunk(&self, corner: Pos) -> Option<(u64, Shape)> {
        self.made_chunks(NavLevel(corner.level.0))?.holding(corner).filter(|chunk| chunk.1.corner == corner)
    }

    fn fill(&mut self, shape: Shape, mut tile: impl FnMut(NavPos) -> NavTile) -> Result<(), MapError> {
        let mut first_fault = None;
        self.map.set_tiles(shape.tiles().map(|pos| {
            let tile = tile(NavPos::of(pos)).0;
            let checked = tile.check(shape.lattice).map_err(|fault| _ = first_fault.get_or_insert(fault));
            (pos, checked.map_or(Tile::BLOCKED, |()| tile))
        }))?;
        first_fault.map_or(Ok(()), Err)
    }

    fn block(&mut self, tiles: impl Iterator<Item = Pos>) {
        // The only tiles that are refused are those that are off the level already.
        _ = self.map.set_tiles(tiles.map(|pos| (pos, Tile::BLOCKED)));
    }

    fn loaded_on(&self, level: NavLevel) -> u64 {
        self.loaded.get(&level).copied().unwrap_or(0)
    }

    /// How many tiles a level may have beside those of the others.
    pub(crate) fn room_on(&self, level: NavLevel) -> u64 {
        MAX_TILES - (self.loaded.values().sum::<u64>() - self.loaded_on(level))
    }

    /// `loaded` is the number of tiles in the level's chunks.
    pub(crate) fn set_level(
        &mut self,
        bounds: Shape,
        placement: Placement,
        loaded: u64,
    ) -> Result<(), MapError> {
        let (level, loaded) = (NavLevel(bounds.level().0), loaded.min(area(&bounds)));
        if loaded > self.room_on(level) {
            return Err(MapError::TooLarge { width: bounds.width, height: bounds.height });
        }
        let old_frame = self.frame_for_marks(level);
        self.map.set_bounds(bounds)?;
        self.loaded.insert(level, loaded);
        let has_moved = self.placement(level).is_none_or(|old| !old.can_stand_for(&placement));
        if has_moved {
            self.placements.insert(level, placement);
        }
        self.moves += u64::from(has_moved);
        self.level_changes += u64::from(has_moved || old_frame != self.frame_for_marks(level));
        Ok(())
    }

    /// The shape on which a level's obstacles are marked. It is the whole world unless the level wraps, so
    /// that they need not be marked again when its bounds change.
    pub(crate) fn frame_for_marks(&self, level: NavLevel) -> Option<Shape> {
        const SIDE: u32 = 2 * MAX_OFFSET + MAX_SIDE;
        let shape = self.map.level(level.core())?;
        let corner = Pos::new(-(MAX_OFFSET as i32), -(MAX_OFFSET as i32)).on(level.core());
        Some(if shape.wrap == Wrap::None {
            Shape::new(SIDE, SIDE).at(corner).lattice(shape.lattice)
        } else {
            shape
        })
    }
}
