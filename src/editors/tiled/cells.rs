//! Applies the rules to the tile layers of one map.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use tilenav::Shape;

use super::rules::{NavTiled, Subject, leaf_layers};
use crate::editors::EditorGrid;
use crate::editors::reading::Reading;
use crate::sources::{DenseTiles, Geometry};
use crate::{NavPos, NavTile};

/// What the tiles of a cell say: the last rule that one matches, and the topmost cost.
#[derive(Clone, Copy, Default)]
struct Verdict {
    has_tile: bool,
    rule: Option<u32>,
    cost: Option<f32>,
}

pub(super) fn read(
    rules: &NavTiled,
    asset: &TiledMapAsset,
    anchor: TilemapAnchor,
    corner: NavPos,
    storage: &TiledMapStorage,
) -> Result<Reading, String> {
    let (map, size) = (&asset.map, UVec2::from(asset.tilemap_size));
    Shape::new(size.x, size.y).at(corner.core()).check().map_err(|error| error.to_string())?;
    let (first, width) = (first_cell(map), size.x as usize);
    let cells = EditorGrid {
        origin: NavPos { x: corner.x - first.x, y: corner.y + size.y as i32 - 1 + first.y, ..corner },
    };
    let mut verdicts = vec![Verdict::default(); size.element_product() as usize];
    for layers in leaf_layers(map) {
        let Some(layer) = layers[layers.len() - 1].as_tile_layer() else { continue };
        let mut known: HashMap<(usize, u32), Verdict> = HashMap::new();
        for (index, verdict) in verdicts.iter_mut().enumerate() {
            let cell = cells
                .to_editor(NavPos::new(corner.x + (index % width) as i32, corner.y + (index / width) as i32));
            let Some(tile) = layer.get_tile(cell.x, cell.y) else { continue };
            let key = (tile.tileset_index(), tile.id());
            if !known.contains_key(&key) {
                let subject =
                    Subject { layers: &layers, tile: Some((tile.get_tileset(), tile.id())), object: None };
                let rule =
                    rules.tiles.iter().rposition(|rule| rule.0.matches(&subject)).map(|rule| rule as u32);
                known.insert(key, Verdict { has_tile: true, rule, cost: subject.cost(rules)? });
            }
            let own = known[&key];
            *verdict =
                Verdict { has_tile: true, rule: verdict.rule.max(own.rule), cost: own.cost.or(verdict.cost) };
        }
    }
    let tile = |verdict: &Verdict| {
        let unruled =
            rules.everywhere.unwrap_or(if verdict.has_tile { NavTile::OPEN } else { NavTile::BLOCKED });
        let mut tile = verdict.rule.map_or(unruled, |rule| rules.tiles[rule as usize].1);
        tile.0.cost = tile.0.cost.map(|own| verdict.cost.unwrap_or(own));
        tile
    };
    let geometry = Geometry {
        size,
        map_type: tilemap_type_from_map(map),
        grid_size: grid_size_from_map(map).into(),
        origin: asset.tile_relative_position(&TilePos::new(0, 0), &asset.largest_tile_size, &anchor),
    };
    let bounds = IRect { min: first, max: first + size.as_ivec2() - 1 };
    let props = super::objects::read(rules, map, cells, bounds, storage)?;
    Ok(Reading {
        dense_tiles: DenseTiles { geometry, tiles: verdicts.iter().map(tile).collect() },
        corner,
        cells,
        props,
    })
}

/// The editor's top-left cell. The loader shifts an infinite map to the first chunk of its
/// ungrouped layers, and keeps that offset to itself.
fn first_cell(map: &tiled::Map) -> IVec2 {
    let chunks = map.layers().filter_map(|layer| match layer.as_tile_layer()? {
        tiled::TileLayer::Infinite(layer) => {
            layer.chunks().map(|(chunk, _)| IVec2::from(chunk)).reduce(IVec2::min)
        }
        tiled::TileLayer::Finite(_) => None,
    });
    chunks.reduce(IVec2::min).unwrap_or_default()
        * UVec2::new(tiled::ChunkData::WIDTH, tiled::ChunkData::HEIGHT).as_ivec2()
}
