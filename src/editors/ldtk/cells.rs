//! What the layers of one level hold, and what the rules make of each cell.

use std::collections::{BTreeMap, BTreeSet};

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_ecs_ldtk::ldtk::{LayerInstance, Type};
use bevy_ecs_tilemap::tiles::{TileFlip, TilePos};

use super::matching::Demands;
use crate::NavTile;
use crate::editors::live::{Cells, TileEntityItem};
use crate::editors::reading::Frame;
use crate::sources::flipped_tile;

/// What one tile entity puts on a cell of its layer.
#[derive(Clone, Copy, PartialEq)]
struct Piece {
    /// Its IntGrid value, or 0.
    value: i32,
    tile: Option<(i32, TileFlip)>,
}

/// A layer of values or tiles. Its rows count from the bottom of the level, where the loader puts the lowest.
pub(super) struct TileLayer {
    size: IVec2,
    /// How many of the level's cells make a side of one of its own, and by how many of them it is offset.
    scale: i32,
    shift: IVec2,
    kind: Type,
    has_tileset: bool,
    pieces: Vec<Vec<Piece>>,
    /// The file's values, until the level has been read. A game's own bundle may leave them off the entities.
    file_values: Vec<i32>,
    /// Of stacked tiles, only those of this tilemap have values.
    pub first_tilemap: Option<Entity>,
}

pub(super) enum Rule {
    Tiles {
        layer: usize,
        demands: Demands,
    },
    /// The cells that entities cover, each with how many of them are there.
    Entities(BTreeMap<u32, usize>),
}

struct Seen {
    layer: usize,
    place: usize,
    piece: Piece,
    has_component: bool,
    is_there: bool,
}

pub(super) struct LdtkCells {
    pub frame: Frame,
    pub everywhere: NavTile,
    pub layers: Vec<TileLayer>,
    pub rules: Vec<(Rule, NavTile)>,
    /// The layer of each tilemap.
    pub tilemaps: EntityHashMap<usize>,
    /// The rules that each entity matches, and its cells.
    pub entities: EntityHashMap<Vec<(usize, BTreeSet<u32>)>>,
    seen: EntityHashMap<Seen>,
}

impl TileLayer {
    /// The layer's size must have been checked.
    pub fn new(instance: &LayerInstance, scale: i32, shift: IVec2) -> Self {
        let size = IVec2::new(instance.c_wid, instance.c_hei);
        let value = |place: i32| {
            instance.int_grid_csv.get(((size.y - 1 - place / size.x) * size.x + place % size.x) as usize)
        };
        Self {
            size,
            scale,
            shift,
            kind: instance.layer_instance_type,
            first_tilemap: None,
            has_tileset: instance.tileset_def_uid.is_some(),
            pieces: vec![Vec::new(); size.element_product() as usize],
            file_values: (0..size.element_product())
                .map(|place| value(place).copied().unwrap_or(0))
                .collect(),
        }
    }

    /// For a layer that the loader does not spawn.
    pub fn fill_from_file(&mut self, instance: &LayerInstance) {
        for (pieces, value) in self.pieces.iter_mut().zip(std::mem::take(&mut self.file_values)) {
            pieces.extend((value != 0).then_some(Piece { value, tile: None }));
        }
        for tile in instance.grid_tiles.iter().chain(&instance.auto_layer_tiles) {
            let cell = tile.px.div_euclid(IVec2::splat(instance.grid_size.max(1)));
            if let Some(place) = self.place(IVec2::new(cell.x, self.size.y - 1 - cell.y)) {
                let flip = TileFlip { x: tile.f & 1 != 0, y: tile.f & 2 != 0, d: false };
                self.pieces[place].push(Piece { value: 0, tile: Some((tile.t, flip)) });
            }
        }
    }

    fn place(&self, own: IVec2) -> Option<usize> {
        (own.cmpge(IVec2::ZERO) & own.cmplt(self.size)).all().then(|| (own.y * self.size.x + own.x) as usize)
    }

    /// How the tile that matches is flipped, if the level's cell does.
    fn matches(&self, cell: IVec2, demands: &Demands) -> Option<TileFlip> {
        let pieces = &self.pieces[self.place((cell - self.shift).div_euclid(IVec2::splat(self.scale)))?];
        let value = pieces.iter().map(|piece| piece.value).max().unwrap_or(0);
        let tiles = || pieces.iter().filter_map(|piece| piece.tile);
        let holds_enough = match &demands.values {
            Some(values) => values.contains(&value),
            None if !demands.tiles.is_empty() => true,
            None if self.kind == Type::IntGrid => value != 0,
            None => tiles().next().is_some(),
        };
        let flip = |_, ids: &BTreeSet<i32>| tiles().find(|tile| ids.contains(&tile.0)).map(|tile| tile.1);
        demands.tiles.iter().try_fold(TileFlip::default(), flip).filter(|_| holds_enough)
    }
}

impl LdtkCells {
    pub fn new(frame: Frame, everywhere: NavTile) -> Self {
        let (layers, rules, tilemaps, entities, seen) = default();
        Self { frame, everywhere, layers, rules, tilemaps, entities, seen }
    }

    fn cells_of(&self, seen: &Seen) -> impl Iterator<Item = u32> + use<> {
        let (TileLayer { size, scale, shift, .. }, bounds) =
            (&self.layers[seen.layer], self.frame.geometry.size.as_ivec2());
        let low = IVec2::new(seen.place as i32 % size.x, seen.place as i32 / size.x)
            .saturating_mul(IVec2::splat(*scale))
            .saturating_add(*shift);
        let (low, high) = (low.max(IVec2::ZERO), low.saturating_add(IVec2::splat(*scale)).min(bounds));
        (low.y..high.y).flat_map(move |y| (low.x..high.x).map(move |x| (y * bounds.x + x) as u32))
    }

    fn look_at(&mut self, tile: &TileEntityItem, before: Option<&Seen>) -> Option<Seen> {
        let (number, &TilePos { x, y }) = (*self.tilemaps.get(&tile.tilemap.0)?, tile.pos);
        let layer = &mut self.layers[number];
        let place = layer.place(UVec2::new(x, y).as_ivec2())?;
        let holds_values = layer.first_tilemap == Some(tile.tilemap.0);
        let in_file = layer.file_values.get_mut(place).filter(|_| holds_values).map_or(0, std::mem::take);
        let remembered = before.map(|before| if before.has_component { 0 } else { before.piece.value });
        let value = tile.value.map(|cell| cell.value).or(remembered).unwrap_or(in_file);
        let index = tile.texture.map(|index| index.0 as i32).filter(|_| layer.has_tileset);
        // A value with no picture gets an unseen tile.
        let is_stand_in =
            layer.kind == Type::IntGrid && index == Some(0) && tile.visible.is_some_and(|visible| !visible.0);
        let picture =
            index.filter(|_| !is_stand_in).map(|index| (index, tile.flip.copied().unwrap_or_default()));
        Some(Seen {
            layer: number,
            place,
            piece: Piece { value, tile: picture },
            has_component: tile.value.is_some(),
            is_there: true,
        })
    }
}

impl Cells for LdtkCells {
    fn update(&mut self, entity: Entity, tile: Option<&TileEntityItem>, changed: &mut Vec<u32>) {
        let before = self.seen.remove(&entity);
        if let Some(before) = before.as_ref().filter(|before| before.is_there) {
            let pieces = &mut self.layers[before.layer].pieces[before.place];
            pieces.iter().position(|&piece| piece == before.piece).map(|index| pieces.remove(index));
            changed.extend(self.cells_of(before));
        }
        if let Some(now) = tile.and_then(|tile| self.look_at(tile, before.as_ref())) {
            self.layers[now.layer].pieces[now.place].push(now.piece);
            changed.extend(self.cells_of(&now));
            self.seen.insert(entity, now);
        } else if let Some(before) = before.filter(|before| !before.has_component && before.piece.value != 0)
        {
            // It may only be disabled, and nothing else knows its value.
            self.seen.insert(entity, Seen { is_there: false, ..before });
        }
    }

    fn under(&self, tile: &TileEntityItem) -> Vec<u32> {
        self.seen.get(&tile.entity).into_iter().flat_map(|seen| self.cells_of(seen)).collect()
    }

    fn set_present(&mut self, whole: Entity, is_present: bool, changed: &mut Vec<u32>) -> bool {
        for (rule, cells) in self.entities.get(&whole).into_iter().flatten() {
            let (Rule::Entities(counts), _) = &mut self.rules[*rule] else { continue };
            for &cell in cells {
                counts
                    .entry(cell)
                    .and_modify(|count| *count = if is_present { *count + 1 } else { *count - 1 });
                changed.push(cell);
            }
        }
        self.entities.contains_key(&whole)
    }

    fn finish_reading(&mut self) {
        self.layers.iter_mut().for_each(|layer| layer.file_values = Vec::new());
    }

    fn forget_value(&mut self, tile: &TileEntityItem) {
        let Some(&number) = self.tilemaps.get(&tile.tilemap.0) else { return };
        let layer = &mut self.layers[number];
        if let Some(value) =
            layer.place(UVec2::from(*tile.pos).as_ivec2()).and_then(|place| layer.file_values.get_mut(place))
        {
            *value = 0;
        }
    }

    fn tile(&self, cell: u32) -> Option<NavTile> {
        let width = self.frame.geometry.size.x;
        let ruled = self.rules.iter().rev().find_map(|(rule, tile)| match rule {
            Rule::Tiles { layer, demands } => {
                let flip = self.layers[*layer]
                    .matches(UVec2::new(cell % width, cell / width).as_ivec2(), demands)?;
                Some(flipped_tile(*tile, flip, &self.frame.placement))
            }
            Rule::Entities(counts) => counts.get(&cell).is_some_and(|&count| count > 0).then_some(*tile),
        });
        ruled.or(Some(self.everywhere))
    }
}
