//! Files tile entities under their cells, and combines the layers into the grid.

use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use tilenav::{MapError, Pos, Shape, Tile};

use super::Role;
use super::edits::{Edits, NextEdits};
use super::layer::{Layer, Source};
use super::layers::{LayerId, Layers};
use super::touched::TouchedTiles;
use crate::grid::StillTile;
use crate::{NavGrid, NavLevel, NavTile, NavTileArray};

type Looks<'w, 's> =
    Query<'w, 's, (Option<&'static NavTile>, Option<&'static TileTextureIndex>, Option<&'static TileFlip>)>;
type Arrays<'w, 's> = Query<'w, 's, (Entity, &'static mut NavTileArray)>;
type Places<'w, 's> = Query<'w, 's, (Entity, &'static TilePos, &'static TilemapId, Has<StillTile>)>;

pub(super) fn follow_tiles(
    mut commands: Commands,
    mut grid: ResMut<NavGrid>,
    (mut layers, mut next_edits): (ResMut<Layers>, ResMut<NextEdits>),
    (mut touched, tick): (ResMut<TouchedTiles>, SystemChangeTick),
    places: Places,
    (looks, mut arrays): (Looks, Arrays),
) {
    let layers = &mut *layers;
    for (entity, mut array) in &mut arrays {
        layers.follow_array(entity, array.bypass_change_detection());
    }
    if std::mem::take(&mut layers.needs_search) {
        let unplaced = places
            .iter()
            .filter(|tile| layers.ids.contains_key(&tile.2.0) && layers.place_of(tile.0).is_none());
        unplaced.for_each(|tile| touched.list(tile.0));
    }
    for tile in std::mem::take(&mut *touched).iter() {
        layers.refresh(tile, &places);
    }
    layers.stillness.apply(&mut commands, tick.this_run());
    next_edits.add_replayed(&mut layers.edits);
    if !layers.edits.levels.is_empty() {
        layers.settle_levels(&mut grid);
    }
    let edits = std::mem::take(&mut layers.edits);
    layers.write_tiles(&edits, &mut grid, &looks, &arrays);
    next_edits.record(edits);
    layers.release_bases();
}

impl Layers {
    fn place_of(&self, tile: Entity) -> Option<(LayerId, u32)> {
        self.places.get(tile.index_u32() as usize).copied().filter(|place| self.all.contains_key(&place.0))
    }

    /// Files a tile under the cell where it is now.
    fn refresh(&mut self, tile: Entity, places: &Places) {
        let (index, now) = (tile.index_u32() as usize, places.get(tile).ok());
        if let Some((id, cell)) = self.place_of(tile)
            && let Some(layer) = self.all.get_mut(&id)
            // A live tile may have the index of one whose removal has not been seen.
            && layer.detach(cell, |known| known == tile || now.is_some() && known.index() == tile.index())
        {
            self.places[index] = (0, 0);
            note_edit(&mut self.edits, layer, cell);
        }
        let Some((_, &pos, &TilemapId(owner), is_still)) = now else { return };
        let layer = self
            .ids
            .get(&owner)
            .and_then(|id| Some((*id, self.all.get_mut(id).filter(|layer| layer.is_valid())?)));
        match layer.map(|(id, layer)| (id, layer.cell_of(pos), layer)) {
            Some((id, Some(cell), layer)) => {
                note_edit(&mut self.edits, layer, cell);
                layer.attach(cell, tile);
                self.stillness.note(tile, is_still, layer.config.is_still());
                self.places.resize(self.places.len().max(index + 1), (0, 0));
                self.places[index] = (id, cell);
            }
            Some((_, None, layer)) => {
                if self.strays.insert(owner) {
                    let Shape { width, height, .. } = layer.shape;
                    layer.report(format_args!("the tile at ({}, {}) lies outside its {width}×{height} tiles; such tiles are ignored", pos.x, pos.y));
                }
            }
            None => drop(self.strays.insert(owner)),
        }
    }

    fn write_tiles(&mut self, edits: &Edits, grid: &mut ResMut<NavGrid>, looks: &Looks, arrays: &Arrays) {
        let on_level = |(block, tiles): (Shape, _)| Some((grid.map.level(block.level())?, block, tiles));
        let blocks: Vec<_> = edits.blocks().filter_map(on_level).filter(|it| it.0.overlaps(&it.1)).collect();
        if blocks.is_empty() {
            return;
        }
        let faults = std::cell::RefCell::new(Vec::new());
        let tiles = blocks.into_iter().flat_map(|(level, block, tiles)| {
            let ids = self
                .stacks
                .get(&NavLevel(block.level().0))
                .map(|stack| stack.over(&block))
                .unwrap_or_default();
            let accepted = ids.into_iter().map(|id| (id, &self.all[&id])).filter(|entry| entry.1.is_accepted);
            let stack: Vec<_> = accepted.map(|(id, layer)| (id, layer, array_of(layer, arrays))).collect();
            let (tiles, faults) = (tiles.filter(move |&pos| level.contains(pos)), &faults);
            tiles.map(move |pos| (pos, combine(&stack, pos, looks, &mut faults.borrow_mut())))
        });
        if let Err(error) = grid.map.set_tiles(tiles) {
            error!("{error}");
        }
        for (id, fault) in faults.take() {
            self.all
                .entry(id)
                .and_modify(|layer| layer.report(format_args!("{fault}; such tiles are blocked")));
        }
    }
}

/// `layer` is without the tile that comes or goes.
fn note_edit(edits: &mut Edits, layer: &Layer, cell: u32) {
    if layer.tile_count == 0 {
        edits.levels.insert(layer.level());
    }
    // A layer that is not in the grid is read whole when it gets in.
    if layer.is_accepted {
        edits.add_tile(layer.pos(cell));
    }
}

fn array_of<'a>(layer: &'a Layer, arrays: &'a Arrays) -> Option<&'a [Option<NavTile>]> {
    match &layer.source {
        Source::Entities => None,
        Source::Array => arrays.get(layer.entity).ok().map(|entry| entry.1.tiles()),
        Source::Made(tiles) => tiles.get().map(Vec::as_slice),
    }
}

fn combine(
    stack: &[(LayerId, &Layer, Option<&[Option<NavTile>]>)],
    pos: Pos,
    looks: &Looks,
    faults: &mut Vec<(LayerId, MapError)>,
) -> Tile {
    let (mut below, mut above, mut gap) = (None::<Tile>, None::<Tile>, Tile::BLOCKED);
    for &(id, layer, array) in stack {
        let Some(cell) = layer.cell(pos) else { continue };
        if layer.config.role == Role::Obstacles {
            gap = Tile::OPEN;
        }
        let spawned = layer.entities(cell).filter_map(|tile| looks.get(tile).ok());
        let spawned = spawned.map(|(own, texture, flip)| {
            let (texture, flip) = (texture.map(|index| index.0), flip.copied().unwrap_or_default());
            own.copied()
                .unwrap_or_else(|| layer.config.flipped_tile_for(texture, flip, layer.geometry.map_type))
        });
        let mut checked = |tile: Tile| {
            let outcome = tile.check(layer.shape.lattice);
            outcome
                .map_err(|fault| faults.extend((faults.len() < 256).then_some((id, fault))))
                .map_or(Tile::BLOCKED, |()| tile)
        };
        for NavTile(tile) in spawned.chain(array.and_then(|array| *array.get(cell as usize)?)) {
            let tile = checked(tile);
            let combined = if layer.config.role == Role::Override { &mut above } else { &mut below };
            *combined = Some(combined.map_or(tile, |other| checked(other.stacked(tile))));
        }
    }
    above.or(below).unwrap_or(gap)
}
