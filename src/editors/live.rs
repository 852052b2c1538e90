//! Applies an editor's rules again to the tiles and objects that the game has changed.

use std::collections::BTreeMap;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use tilenav::{Direction, Pos, Shape};

use super::outline::whole_tiles;
use crate::grid::Placement;
use crate::schedule::{Stage, Step};
use crate::sources::{Locator, TouchedTiles, watch};
use crate::{NavTile, NavTileArray};

#[cfg(feature = "tiled")]
type TiledId = bevy_ecs_tiled::prelude::TiledTileId;
#[cfg(not(feature = "tiled"))]
type TiledId = Absent;
#[cfg(feature = "ldtk")]
type IntGridCell = bevy_ecs_ldtk::IntGridCell;
#[cfg(not(feature = "ldtk"))]
type IntGridCell = Absent;

/// Stands for a component of a loader that is not in use.
#[cfg(not(all(feature = "tiled", feature = "ldtk")))]
#[derive(Component)]
pub(super) struct Absent;

#[derive(QueryData)]
#[allow(dead_code, reason = "each editor uses a part")]
pub(super) struct TileEntity {
    pub entity: Entity,
    pub pos: &'static TilePos,
    pub tilemap: &'static TilemapId,
    pub texture: Option<&'static TileTextureIndex>,
    pub flip: Option<&'static TileFlip>,
    pub visible: Option<&'static TileVisible>,
    pub tiled_id: Option<&'static TiledId>,
    pub value: Option<&'static IntGridCell>,
    own: Option<&'static NavTile>,
}

/// What an editor's rules make of the tiles of one map. Cells count row by row from the bottom left.
pub(super) trait Cells: Send + Sync {
    /// Takes a tile as it is now, or `None` if it is gone. Notes each cell that may have changed.
    fn update(&mut self, entity: Entity, tile: Option<&TileEntityItem>, changed: &mut Vec<u32>);

    /// The cells that a tile lies on.
    fn under(&self, tile: &TileEntityItem) -> Vec<u32>;

    /// Takes the news that one of the [`LiveMap`]'s `wholes` has come or gone. Tells whether that is all there is
    /// to do, which it is not for a tilemap.
    fn set_present(&mut self, _whole: Entity, _is_present: bool, _changed: &mut Vec<u32>) -> bool {
        false
    }

    /// Every tile that there was when the map was read has been taken.
    fn finish_reading(&mut self) {}

    /// Takes the news that the game has taken a tile's value off it, so that the one in the file no longer counts.
    fn forget_value(&mut self, _tile: &TileEntityItem) {}

    /// `None` where nothing has been drawn, so that another map may have a tile there.
    fn tile(&self, cell: u32) -> Option<NavTile>;
}

/// The thin walls that an object stands for.
pub(super) struct ThinWalls {
    pub owner: Entity,
    /// Where the owner was in the map's space, when the walls were on these sides.
    pub rest: Vec2,
    pub sides: Vec<(Pos, Direction)>,
    /// By how many tiles they are moved now; `None` while the owner is gone.
    pub shift: Option<IVec2>,
}

#[derive(Component)]
pub(super) struct LiveMap {
    cells: Box<dyn Cells>,
    shape: Shape,
    /// In the map's own space.
    placement: Placement,
    /// The tilemaps and other entities that count only while they are there, and whether they were.
    wholes: EntityHashMap<bool>,
    /// All tiles of its tilemaps.
    pub tiles: EntityHashSet,
    /// Those that have had an IntGrid value on their entity.
    pub valued: EntityHashSet,
    thin_walls: Vec<ThinWalls>,
    walls: BTreeMap<u32, Vec<Direction>>,
    /// The tiles that have a [`NavTile`] of their own, by cell, and the cells of each.
    painted: BTreeMap<u32, Vec<(Entity, NavTile)>>,
    painters: EntityHashMap<Vec<u32>>,
    changed: Vec<u32>,
    is_new: bool,
}

pub(super) fn cell_of(shape: &Shape, pos: Pos) -> Option<u32> {
    shape
        .contains(pos)
        .then(|| (pos.y - shape.corner.y) as u32 * shape.width + (pos.x - shape.corner.x) as u32)
}

impl LiveMap {
    pub fn new(
        cells: Box<dyn Cells>,
        (shape, placement): (Shape, Placement),
        wholes: impl Iterator<Item = Entity>,
        thin_walls: Vec<ThinWalls>,
    ) -> Self {
        let (tiles, valued, walls, painted, painters, changed) = default();
        let wholes = wholes.map(|whole| (whole, true)).collect();
        Self {
            cells,
            shape,
            placement,
            wholes,
            tiles,
            valued,
            thin_walls,
            walls,
            painted,
            painters,
            changed,
            is_new: true,
        }
    }

    pub fn update(&mut self, entity: Entity, tile: Option<&TileEntityItem>) {
        let tile = tile.filter(|tile| self.wholes.get(&tile.tilemap.0) == Some(&true));
        match tile {
            Some(tile) if tile.value.is_some() => _ = self.valued.insert(entity),
            Some(tile) if self.valued.contains(&entity) => self.cells.forget_value(tile),
            _ => {}
        }
        self.cells.update(entity, tile, &mut self.changed);
        for cell in self.painters.remove(&entity).into_iter().flatten() {
            self.painted.entry(cell).or_default().retain(|own| own.0 != entity);
            self.changed.push(cell);
        }
        if let Some((tile, &own)) = tile.and_then(|tile| Some((tile, tile.own?))) {
            let cells = self.cells.under(tile);
            for &cell in &cells {
                self.painted.entry(cell).or_default().push((entity, own));
            }
            self.changed.extend(&cells);
            self.painters.insert(entity, cells);
        }
    }

    /// Tells whether a tilemap has come or gone.
    fn follow_wholes(&mut self, locator: &Locator) -> bool {
        let mut has_changed = false;
        for (&whole, is_present) in &mut self.wholes {
            if std::mem::replace(is_present, locator.exists(whole)) != *is_present {
                has_changed |= !self.cells.set_present(whole, *is_present, &mut self.changed);
            }
        }
        has_changed
    }

    /// Tells whether any thin wall has moved, come or gone.
    fn follow_walls(&mut self, map: Entity, locator: &Locator) -> bool {
        let mut has_changed = false;
        for ThinWalls { owner, rest, shift, .. } in &mut self.thin_walls {
            let now = locator.exists(*owner).then(|| {
                let way = locator.relative(*owner, map).translation.truncate() - *rest;
                whole_tiles(&self.shape, self.placement.lattice_vector(way))
            });
            has_changed |= std::mem::replace(shift, now) != now;
        }
        has_changed
    }

    /// The sides that its objects wall off, which may lie on other maps.
    fn walled_sides(&self) -> impl Iterator<Item = (Pos, Direction)> {
        let present = self.thin_walls.iter().filter_map(|walls| Some((walls.shift?, &walls.sides)));
        present.flat_map(move |(shift, sides)| {
            sides.iter().map(move |&(pos, side)| (self.shape.lattice.shifted(pos, shift.into()), side))
        })
    }

    fn put_walls(&mut self, from_others: &[(Pos, Direction)]) {
        let mut walls = BTreeMap::<u32, Vec<Direction>>::new();
        for (pos, side) in self.walled_sides().chain(from_others.iter().copied()) {
            if let Some(cell) = cell_of(&self.shape, pos) {
                walls.entry(cell).or_default().push(side);
            }
        }
        let cells = walls.keys().chain(self.walls.keys());
        self.changed.extend(cells.filter(|cell| walls.get(cell) != self.walls.get(cell)));
        self.walls = walls;
    }

    fn tile(&self, cell: u32) -> Option<NavTile> {
        let own =
            self.painted.get(&cell).into_iter().flatten().map(|own| own.1.0).reduce(tilenav::Tile::stacked);
        let tile = own.map(NavTile).or_else(|| self.cells.tile(cell))?;
        Some(self.walls.get(&cell).into_iter().flatten().fold(tile, |tile, &side| tile.with_wall(side)))
    }

    /// Returns all its tiles.
    pub fn finish_reading(&mut self) -> Vec<Option<NavTile>> {
        self.cells.finish_reading();
        self.changed = Vec::new();
        (0..self.shape.width * self.shape.height).map(|cell| self.tile(cell)).collect()
    }
}

/// The map that each tile was last seen on.
#[derive(Resource, Default)]
pub(super) struct KnownTiles {
    pub maps: EntityHashMap<Entity>,
    /// How many maps there were. The walls of one that goes may have reached into others.
    map_count: usize,
}

pub(super) fn build(app: &mut App) {
    let watchers = (
        watch::<TileTextureIndex>(app),
        watch::<TileFlip>(app),
        watch::<TiledId>(app),
        watch::<IntGridCell>(app),
    );
    app.init_resource::<KnownTiles>().add_systems(
        Stage::Sync,
        (watchers.run_if(any_with_component::<LiveMap>), follow_edits.in_set(Step::Intake)),
    );
}

fn follow_edits(
    mut maps: Query<(Entity, &mut LiveMap, &mut NavTileArray), Allow<Disabled>>,
    mut known: ResMut<KnownTiles>,
    touched: Res<TouchedTiles>,
    tiles: Query<TileEntity>,
    locator: Locator,
) {
    if maps.is_empty() {
        return *known = default();
    }
    let mut touched: Vec<Entity> = touched.iter().collect();
    let count = maps.iter().count();
    let mut have_walls_changed = std::mem::replace(&mut known.map_count, count) != count;
    for (entity, mut map, _) in &mut maps {
        if map.follow_wholes(&locator) {
            touched.extend(&map.tiles);
        }
        have_walls_changed |= std::mem::take(&mut map.is_new) | map.follow_walls(entity, &locator);
    }
    if have_walls_changed {
        let overhangs =
            maps.iter().flat_map(|(_, map, _)| map.walled_sides().filter(|it| !map.shape.contains(it.0)));
        let overhangs: Vec<_> = overhangs.collect();
        for (_, mut map, _) in &mut maps {
            map.put_walls(&overhangs);
        }
    }
    let mut owners = EntityHashMap::new();
    for (entity, map, _) in maps.iter().filter(|_| !touched.is_empty()) {
        owners.extend(map.wholes.keys().map(|&whole| (whole, entity)));
    }
    touched.sort_unstable();
    touched.dedup();
    for entity in touched {
        let tile = tiles.get(entity).ok();
        let now = tile.as_ref().and_then(|tile| owners.get(&tile.tilemap.0).copied());
        let before = match now {
            Some(map) => known.maps.insert(entity, map),
            None if locator.is_disabled(entity) => known.maps.get(&entity).copied(),
            None => known.maps.remove(&entity),
        };
        let filed = known.maps.get(&entity).copied();
        for id in before.filter(|&map| Some(map) != now).into_iter().chain(now) {
            let Ok((_, mut map, _)) = maps.get_mut(id) else { continue };
            map.update(entity, tile.as_ref());
            if filed == Some(id) {
                map.tiles.insert(entity)
            } else {
                map.tiles.remove(&entity) | map.valued.remove(&entity)
            };
        }
    }
    for (_, mut map, mut array) in &mut maps {
        for cell in std::mem::take(&mut map.changed) {
            array.put(cell, map.tile(cell));
        }
    }
}
