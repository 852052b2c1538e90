//! The map that agents plan on, where it lies in the world, and who can move on it.

mod chunk_index;
mod cost_layers;
mod fit;
mod footing;
mod ground;
mod indexed_movers;
mod layout;
mod levels;
mod mover;
mod notices;
mod placement;
mod plane;
mod pos;
mod saved;
mod stored;
mod tile;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};

use bevy::prelude::*;
pub(crate) use chunk_index::{OwnTiles, area};
pub(crate) use fit::Fit;
use indexed_movers::IndexedMovers;
pub use layout::GridLayout;
pub(crate) use levels::MadeLevel;
pub(crate) use mover::DEFAULT_MOVER;
pub use mover::{IntoFlyer, IntoPlatformer, Mover};
pub(crate) use notices::{Notices, StillTile, recheck, recount_movers};
pub(crate) use placement::{Placement, Placements, lattice_of};
pub(crate) use plane::Ground;
pub use plane::NavPlane;
pub use pos::{NavLevel, NavPos};
pub(crate) use saved::SavedGrid;
pub(crate) use stored::shared;
pub use tile::NavTile;
use tilenav::limits::MAX_TILES;
use tilenav::{Map, MapError, Memory, PathError, text};

use crate::id::LastSerial;
use crate::schedule::{Stage, Step, keep_resource};

pub(crate) struct GridPlugin(pub Ground);

impl Plugin for GridPlugin {
    fn build(&self, app: &mut App) {
        keep_resource(app, |world| _ = world.init_resource::<NavGrid>());
        app.insert_resource(self.0)
            .init_resource::<Notices>()
            .init_resource::<LastSerial>()
            .register_type::<Mover>()
            .register_type::<NavLevel>()
            .register_type::<NavTile>()
            .add_systems(Stage::Sync, ground::keep_ground.in_set(Step::Notice));
        app.world_mut().resource_mut::<NavGrid>().ground = self.0;
    }
}

/// Every tile that agents can plan on.
///
/// Marked tilemaps fill it and keep it true. If it is removed, an empty one takes its place, on which requests wait. A game
/// with no tilemap builds one and inserts it:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// let mut grid = NavGrid::from_text(
///     GridLayout::new(Vec2::splat(16.0)),
///     "....
///      .##.
///      ....",
/// )?;
/// grid.set_tile(NavPos::new(1, 0), NavTile::BLOCKED)?;
/// assert_eq!(grid.find_path(NavPos::new(0, 0), NavPos::new(3, 0))?.cost(), 7.0);
/// assert_eq!(grid.to_world(NavPos::new(3, 0)), Some(Vec3::new(48.0, 0.0, 0.0)));
/// # Ok::<(), BevyError>(())
/// ```
#[derive(Resource, Debug)]
#[component(on_insert = ground::adopt_ground)]
pub struct NavGrid {
    pub(crate) ground: Ground,
    pub(crate) map: Map,
    placements: BTreeMap<NavLevel, Placement>,
    /// The levels that the game made itself.
    pub(crate) made_levels: BTreeMap<NavLevel, MadeLevel>,
    last_made: u64,
    /// The tiles that count toward the limit on each level.
    loaded: BTreeMap<NavLevel, u64>,
    pub(crate) tilemap_levels: BTreeSet<NavLevel>,
    indexed_movers: IndexedMovers,
    /// Counts changes to the placements.
    pub(crate) moves: u64,
    /// Counts those, and all other changes to levels that can put an obstacle on other tiles.
    pub(crate) level_changes: u64,
    /// Tells the sync that the game has put another grid in this one's place.
    pub(crate) identity: u64,
    /// Why a tilemap was refused, or an editor's map failed.
    pub(crate) refusal: Option<String>,
    pub(crate) load_failure: Option<String>,
    pub(crate) is_loading: bool,
}

impl Default for NavGrid {
    /// A grid with no tiles, on which requests wait.
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            ground: Ground::default(),
            map: Map::default(),
            placements: BTreeMap::new(),
            made_levels: BTreeMap::new(),
            last_made: 0,
            loaded: BTreeMap::new(),
            tilemap_levels: BTreeSet::new(),
            indexed_movers: IndexedMovers::default(),
            moves: 0,
            level_changes: 0,
            identity: NEXT.fetch_add(1, Ordering::Relaxed),
            refusal: None,
            load_failure: None,
            is_loading: false,
        }
    }
}

impl NavGrid {
    /// A grid of `size` columns and rows, each tile given by `tile`.
    ///
    /// # Errors
    /// As for [`insert_level`](Self::insert_level).
    pub fn from_fn(
        layout: GridLayout,
        size: UVec2,
        tile: impl FnMut(NavPos) -> NavTile,
    ) -> Result<Self, MapError> {
        let mut grid = Self::default();
        grid.insert_level(layout, size, tile)?;
        Ok(grid)
    }

    /// A grid from an array that holds its rows one after another, the bottom one first.
    ///
    /// # Errors
    /// If the array has the wrong length, or as for [`insert_level`](Self::insert_level).
    pub fn from_tiles(layout: GridLayout, size: UVec2, tiles: &[NavTile]) -> Result<Self, MapError> {
        layout.shape(size).check()?;
        let expected = size.element_product() as usize;
        if tiles.len() != expected {
            return Err(MapError::WrongTileCount { expected, found: tiles.len() });
        }
        Self::from_fn(layout, size, |pos| tiles[pos.y as usize * size.x as usize + pos.x as usize])
    }

    /// A voxel world: `size.z` [stacked](GridLayout::stacked) levels, counted up from the one that the layout names.
    ///
    /// A level is as high as a tile is wide, unless the layout says otherwise.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// let shaft = |voxel: UVec3| if voxel.x == 2 { NavTile::STAIRS } else { NavTile::OPEN };
    /// let grid = NavGrid::from_voxels(GridLayout::default(), UVec3::new(3, 1, 4), shaft)?;
    /// let (cellar, attic) = (NavPos::new(0, 0), NavPos::new(0, 0).on(NavLevel(3)));
    /// assert_eq!(grid.find_path(cellar, attic)?.cost(), 7.0);
    /// assert_eq!(grid.path_cost(&Mover::flying(), &PathRequest::to(attic).starting_at(cellar))?, 3.0);
    /// # Ok::<(), BevyError>(())
    /// ```
    ///
    /// # Errors
    /// If there are no levels, they reach past the top of a stack, or as for [`insert_level`](Self::insert_level).
    pub fn from_voxels(
        layout: GridLayout,
        size: UVec3,
        mut tile: impl FnMut(UVec3) -> NavTile,
    ) -> Result<Self, MapError> {
        let (lowest, shape) = (layout.get_level().core(), layout.shape(size.truncate()));
        shape.check()?;
        let top = i32::try_from(size.z)
            .ok()
            .filter(|&levels| levels > 0)
            .and_then(|levels| lowest.raised(levels - 1));
        if top.is_none() || area(&shape) * u64::from(size.z) > MAX_TILES {
            return Err(MapError::InvalidStack { levels: size.z });
        }
        let (mut grid, layout) =
            (Self::default(), layout.stacked(layout.level_height().unwrap_or(layout.tile_size().x)));
        for z in 0..size.z {
            let level = NavLevel(lowest.0.wrapping_add(z as u16));
            grid.insert_level(layout.level(level), size.truncate(), |pos| {
                tile(UVec3::new(pos.x as u32, pos.y as u32, z))
            })?;
        }
        Ok(grid)
    }

    /// A grid from a drawing with its top row first: `#` is a wall, a digit from 1 to 9 is floor of
    /// that cost, and `.` or a letter is floor of cost 1. Blank lines and indentation are ignored.
    ///
    /// # Errors
    /// Names the line of an unknown symbol or an uneven row.
    pub fn from_text(layout: GridLayout, drawing: &str) -> Result<Self, MapError> {
        let drawn = text::drawing(drawing, text::standard_legend)?;
        let size = drawn.levels().map(|shape| UVec2::new(shape.width, shape.height)).sum();
        Self::from_fn(layout, size, |pos| {
            drawn.tile(pos.on(NavLevel(0)).core()).map_or(NavTile::BLOCKED, NavTile)
        })
    }

    /// Changes one tile. On a tilemap's level this holds only until that tile next changes there.
    ///
    /// # Errors
    /// If the tile is off the map or its cost is illegal; nothing changes then.
    pub fn set_tile(&mut self, pos: impl Into<NavPos>, tile: NavTile) -> Result<(), MapError> {
        self.map.set_tile(pos.into().core(), tile.0)
    }

    /// Changes many tiles, faster than one by one.
    ///
    /// # Errors
    /// The first tile that is off the map or has an illegal cost. Such tiles are skipped, and the rest are set.
    pub fn set_tiles(&mut self, tiles: impl IntoIterator<Item = (NavPos, NavTile)>) -> Result<(), MapError> {
        self.map.set_tiles(tiles.into_iter().map(|(pos, tile)| (pos.core(), tile.0)))
    }

    /// A tile with all its layers combined, without obstacles and extra costs; `None` off the map.
    pub fn tile(&self, pos: impl Into<NavPos>) -> Option<NavTile> {
        self.map.tile(pos.into().core()).map(NavTile)
    }

    /// Lets the tiles' [heights](NavTile::with_height) hide what is behind them, from eyes that are so far above their own
    /// tile. With `None`, which is the default, heights hide nothing.
    pub fn set_eye_height(&mut self, height: Option<u16>) {
        self.map.set_eye_height(height);
    }

    /// The [eye height](Self::set_eye_height).
    pub const fn eye_height(&self) -> Option<u16> {
        self.map.eye_height()
    }

    /// Each level with the columns and rows that it covers, `min` and `max` included. Gaps between
    /// its chunks lie within those, and are walls.
    pub fn levels(&self) -> impl Iterator<Item = (NavLevel, IRect)> {
        self.map.levels().map(|shape| {
            let min = IVec2::new(shape.corner.x, shape.corner.y);
            (
                NavLevel(shape.level().0),
                IRect { min, max: min + UVec2::new(shape.width, shape.height).as_ivec2() - 1 },
            )
        })
    }

    /// The world position of a tile's centre; `None` off the map. On the [ground](crate::NavPlane::XZ), its height counts.
    pub fn to_world(&self, pos: impl Into<NavPos>) -> Option<Vec3> {
        let pos = pos.into();
        let centre = self.placement(pos.level)?.world(pos.core(), Vec2::ZERO);
        Some(self.plane().lift(centre.truncate(), centre.z + self.rise(pos)?))
    }

    /// The tile of level 0 at a world position; `None` off the map.
    pub fn tile_at(&self, point: Vec2) -> Option<NavPos> {
        self.tile_on(NavLevel(0), point)
    }

    /// The tile of a level at a world position; `None` off the map.
    pub fn tile_on(&self, level: NavLevel, point: Vec2) -> Option<NavPos> {
        let pos = self.placement(level)?.locate(point, Vec2::ZERO)?.pos;
        self.map.tile(pos).map(|_| NavPos::of(pos))
    }

    /// Whether no index work is left for the default mover or any in use. Until then answers are
    /// just as optimal, only slower.
    pub fn is_settled(&self) -> bool {
        self.map.is_settled()
    }

    /// Finishes all index work at once, as on a loading screen.
    pub fn settle(&mut self) {
        self.map.settle();
    }

    /// The bytes that the grid and its indexes take.
    pub fn memory(&self) -> Memory {
        self.map.memory()
    }

    /// [`PathError::NoMap`] while requests must wait, or the reason why they cannot succeed.
    pub(crate) fn status(&self) -> Result<(), PathError> {
        match self.load_failure.as_ref().or(self.refusal.as_ref()) {
            _ if self.is_loading => Err(PathError::NoMap),
            _ if self.has_levels() => Ok(()),
            Some(cause) => Err(PathError::MapFailed(cause.clone())),
            None => Err(PathError::NoMap),
        }
    }

    /// The distance that ranges use; infinite between levels.
    pub(crate) fn range(&self, a: NavPos, b: NavPos) -> f64 {
        let level = self.map.level(a.level.core()).filter(|_| a.level == b.level);
        level.map_or(f64::INFINITY, |level| level.range(a.core(), b.core()))
    }

    pub(crate) fn has_levels(&self) -> bool {
        !self.placements.is_empty()
    }

    #[inline]
    pub(crate) fn placement(&self, level: NavLevel) -> Option<&Placement> {
        self.placements.get(&level)
    }
}
