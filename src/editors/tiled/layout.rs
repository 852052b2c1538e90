//! Where a map's cells are: as the loader draws them, and in the editor's pixels.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Layer, Map, Orientation, StaggerAxis, StaggerIndex, Tileset};
use bevy_ecs_tiled::prelude::*;

use super::files::Files;
use super::rules::NavTiled;
use super::shapes::along_diamond;
use super::subject::leaf_layers;
use crate::NavPos;
use crate::editors::EditorGrid;
use crate::editors::outline::whole_tiles;
use crate::editors::reading::Frame;
use crate::sources::Geometry;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// In the space of the map's entity, where the loader draws the ground.
    pub drawn: Frame,
    /// In the editor's view, with y up.
    pub authored: Frame,
    pub editor_grid: EditorGrid,
    /// The offset of the ground's layer.
    pub ground_offset: Vec2,
    /// Where Tiled would put the bottom left of a picture on the first cell, beside the ground as it is drawn.
    picture_corner: Vec2,
}

/// The offset of a layer together with its groups, with y up.
pub(super) fn offset_of(layers: &[Layer]) -> Vec2 {
    layers.iter().map(|layer| Vec2::new(layer.offset_x, -layer.offset_y)).sum()
}

pub(super) fn picture_size(tileset: &Tileset) -> Vec2 {
    UVec2::new(tileset.tile_width, tileset.tile_height).as_vec2()
}

/// In a collection each tile has a size of its own.
pub(super) fn own_picture_size(tileset: &Tileset, id: u32) -> Vec2 {
    let image = tileset
        .get_tile(id)
        .and_then(|tile| tile.image.as_ref().map(|it| IVec2::new(it.width, it.height).as_vec2()));
    image.unwrap_or_else(|| picture_size(tileset))
}

/// A tileset's offset, with y up.
pub(super) fn picture_offset(tileset: &Tileset) -> Vec2 {
    IVec2::new(tileset.offset_x, -tileset.offset_y).as_vec2()
}

/// Where the loader draws the middle of a tileset's picture on the first cell of a layer with no offset.
pub(super) fn loaded_picture(asset: &TiledMapAsset, tileset: &Tileset, anchor: TilemapAnchor) -> Vec2 {
    let (map, size) = (&asset.map, picture_size(tileset));
    // Its release for Bevy 0.20 stands isometric pictures on their cells, where the earlier one centres them.
    let is_standing = map.orientation == Orientation::Isometric && cfg!(bevy_0_20);
    let rise = if is_standing { (size - Vec2::from(grid_size_from_map(map))) / 2.0 } else { Vec2::ZERO };
    first_cell(asset, size, anchor) + rise + picture_offset(tileset)
}

fn first_cell(asset: &TiledMapAsset, picture: Vec2, anchor: TilemapAnchor) -> Vec2 {
    anchor.as_offset(&asset.tilemap_size, &grid_size_from_map(&asset.map), &picture.into(), &map_type(asset))
}

/// Tiled counts rows from the top, so which of them are shifted depends on the height. The loader takes that for even.
pub(super) fn map_type(asset: &TiledMapAsset) -> TilemapType {
    use HexCoordSystem::{RowEven, RowOdd};
    match tilemap_type_from_map(&asset.map) {
        TilemapType::Hexagon(RowEven) if asset.tilemap_size.y % 2 == 1 => TilemapType::Hexagon(RowOdd),
        TilemapType::Hexagon(RowOdd) if asset.tilemap_size.y % 2 == 1 => TilemapType::Hexagon(RowEven),
        other => other,
    }
}

fn geometry(asset: &TiledMapAsset, origin: Vec2) -> Geometry {
    let (size, grid_size) = (asset.tilemap_size.into(), grid_size_from_map(&asset.map).into());
    Geometry { size, map_type: map_type(asset), grid_size, origin }
}

impl Layout {
    /// A map of a world has a `world_corner`: the tile of its first cell, if its ground has no offset.
    pub fn new(
        rules: &NavTiled,
        (asset, files): (&TiledMapAsset, &Files),
        anchor: TilemapAnchor,
        world_corner: Option<NavPos>,
    ) -> Result<Self, String> {
        let (map, size) = (&asset.map, UVec2::from(asset.tilemap_size));
        let mut corner = world_corner.unwrap_or_default().on(rules.level);
        let plain = Frame::new(geometry(asset, Vec2::ZERO), corner)?;
        let (tileset, ground_offset) =
            ground(asset, files).map_or((None, Vec2::ZERO), |ground| (Some(ground.0), ground.1));
        let ground_size = tileset.map_or(plain.geometry.grid_size, picture_size);
        let picture = tileset
            .map_or_else(|| first_cell(asset, ground_size, anchor), |it| loaded_picture(asset, it, anchor));
        if world_corner.is_some() {
            let shift = whole_tiles(&plain.shape, plain.placement.lattice_vector(ground_offset));
            corner = NavPos::of(plain.shape.lattice.shifted(corner.core(), shift.into()));
        }
        let drawn =
            Frame::new(geometry(asset, picture + ground_offset + Vec2::from(rules.ground_offset)), corner)?;
        let first = top_left_cell(map);
        let origin = NavPos { x: corner.x - first.x, y: corner.y + size.y as i32 - 1 + first.y, ..corner };
        let mut authored = authored_geometry(asset, first + IVec2::Y * (size.y as i32 - 1));
        authored.origin += ground_offset;
        let authored = Frame::new(authored, corner)?;
        Ok(Self {
            drawn,
            authored,
            editor_grid: EditorGrid { origin },
            ground_offset,
            picture_corner: picture - tileset.map_or(Vec2::ZERO, picture_offset) - ground_size / 2.0,
        })
    }

    /// Where the middle of a picture of this size belongs on the first cell of a layer with no offset.
    pub fn first_picture(&self, tileset: &Tileset, size: Vec2) -> Vec2 {
        self.picture_corner + size / 2.0 + picture_offset(tileset)
    }

    /// Where a point of the editor's view belongs in the map's space.
    pub fn as_drawn(&self, point: Vec2) -> Vec2 {
        let first_cell = self.picture_corner + self.drawn.geometry.grid_size / 2.0 + self.ground_offset;
        first_cell + self.drawn.placement.vector(self.authored.lattice_point(point))
    }
}

/// A tileset of the ground, and the offset of its layer. The ground is the layer and the size of picture with the most tiles, and
/// the lowest of equals. Pictures of a cell's size count fourfold, and so do layers with no offset. Those with parallax come last.
fn ground<'a>(asset: &'a TiledMapAsset, files: &Files) -> Option<(&'a Tileset, Vec2)> {
    let (map, mut best) = (&asset.map, None);
    for layers in leaf_layers(map) {
        let Some(layer) = layers[layers.len() - 1].as_tile_layer() else { continue };
        let is_still = layers.iter().all(|layer| (layer.parallax_x, layer.parallax_y) == (1.0, 1.0));
        let (mut counts, offset) = (BTreeMap::new(), offset_of(&layers));
        super::cells::for_each_tile((asset, files), &layer, |_, tile| {
            let tileset @ &Tileset { tile_width, tile_height, offset_x, offset_y, .. } =
                &*map.tilesets()[tile.tileset];
            counts.entry((tile_width, tile_height, offset_x, offset_y)).or_insert((tileset, 0_u64)).1 += 1;
        });
        for (tileset, count) in counts.into_values() {
            let signs = [picture_size(tileset) == grid_size_from_map(map).into(), offset == Vec2::ZERO];
            let rank = (
                is_still,
                signs.into_iter().fold(count, |count, holds| if holds { 4 * count } else { count }),
            );
            if best.is_none_or(|(best, _)| rank > best) {
                best = Some((rank, (tileset, offset)));
            }
        }
    }
    best.map(|best| best.1)
}

/// The editor's top-left cell. The loader shifts an infinite map to the first chunk of its
/// ungrouped layers, and keeps that offset to itself.
pub(super) fn top_left_cell(map: &Map) -> IVec2 {
    let chunks = map.layers().filter_map(|layer| match layer.as_tile_layer()? {
        tiled::TileLayer::Infinite(layer) => {
            layer.chunks().map(|(chunk, _)| IVec2::from(chunk)).reduce(IVec2::min)
        }
        tiled::TileLayer::Finite(_) => None,
    });
    chunks.reduce(IVec2::min).unwrap_or_default()
        * UVec2::new(tiled::ChunkData::WIDTH, tiled::ChunkData::HEIGHT).as_ivec2()
}

/// A point of an object layer in the editor's view, with y up.
pub(super) fn in_view(map: &Map, point: Vec2) -> Vec2 {
    match map.orientation {
        Orientation::Isometric => along_diamond(grid_size_from_map(map).into(), point),
        _ => point * Vec2::new(1.0, -1.0),
    }
}

/// `first` is the editor's cell at the bottom left.
fn authored_geometry(asset: &TiledMapAsset, first: IVec2) -> Geometry {
    let (map, mut geometry) = (&asset.map, geometry(asset, Vec2::ZERO));
    let (cell, edge) = (geometry.grid_size, map.hex_side_length.unwrap_or(0) as f32);
    let centre = match map.orientation {
        Orientation::Isometric => (first.as_vec2() + 0.5) * cell.y,
        Orientation::Hexagonal => {
            let (across, along) =
                if map.stagger_axis == StaggerAxis::X { (0, Vec2::Y) } else { (1, Vec2::X) };
            let mut pitch = cell;
            pitch[across] = cell[across].midpoint(edge);
            geometry.grid_size[across] = pitch[across] / 0.75;
            let is_shifted = (first[across] & 1 == 1) == (map.stagger_index == StaggerIndex::Odd);
            first.as_vec2() * pitch + cell / 2.0 + if is_shifted { along * cell / 2.0 } else { Vec2::ZERO }
        }
        _ => (first.as_vec2() + 0.5) * cell,
    };
    Geometry { origin: in_view(map, centre), ..geometry }
}

/// How far from its place in a world the top left of an infinite map's tiles belongs. The loader puts it on that place.
pub(super) fn shift_in_world(asset: &TiledMapAsset) -> Vec2 {
    let map = &asset.map;
    let [from, to] = [IVec2::ZERO, top_left_cell(map)].map(|cell| authored_geometry(asset, cell).origin);
    // Tiled leaves room on the left of a diamond for as many rows as the map says it has.
    let rows = if map.orientation == Orientation::Isometric { map.height } else { asset.tilemap_size.y };
    to - from + Vec2::X * (rows as f32 - asset.tilemap_size.y as f32) * map.tile_width as f32 / 2.0
}

/// The tile of the first cell of each map of a world. It counts from where the first map's would be at the origin.
pub(super) fn corner_in_world(
    asset: &TiledMapAsset,
    place: Rect,
    first_map: &TiledMapAsset,
) -> Option<NavPos> {
    let first_cell = |asset: &TiledMapAsset, anchor| {
        tilenav::Shape::new(asset.tilemap_size.x, asset.tilemap_size.y).check().ok()?;
        Some(first_cell(asset, grid_size_from_map(&asset.map).into(), anchor))
    };
    let top_left = place.min.with_y(place.max.y) + shift_in_world(asset);
    let centre = top_left + first_cell(asset, TilemapAnchor::TopLeft)?;
    tile_at(first_map, centre - first_cell(first_map, TilemapAnchor::BottomLeft)?)
}

/// The tile that a place in a world comes to, if this is its first map.
pub(super) fn tile_at(asset: &TiledMapAsset, pixels: Vec2) -> Option<NavPos> {
    let frame = Frame::new(geometry(asset, Vec2::ZERO), NavPos::default()).ok()?;
    frame.placement.locate(pixels, Vec2::ZERO).map(|place| NavPos::of(place.pos))
}
