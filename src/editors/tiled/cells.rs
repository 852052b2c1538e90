//! The tiles of one map, and the cells that each bears on.

use std::collections::BTreeSet;
use std::ops::Range;

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Map, TileLayer, Tileset};
use bevy_ecs_tiled::prelude::*;
use tilenav::Pos;

use super::files::Files;
use super::layout::{Layout, top_left_cell};
use super::looks::{Claim, Look, verdict};
use super::rules::NavTiled;
use super::subject::leaf_layers;
use crate::NavTile;
use crate::editors::live::{Cells, TileEntityItem, cell_of};
use crate::editors::names::Findings;

/// One tileset on one layer, by their numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Tilemap {
    pub layer: usize,
    pub tileset: usize,
}

/// A tile entity as it was last seen.
#[derive(Clone)]
struct Seen {
    pos: TilePos,
    /// Its texture index and its `TiledTileId`. Whichever the game changes tells its new id.
    marks: [Option<u32>; 2],
    id: u32,
    claims: Range<u32>,
}

pub(super) struct TiledCells {
    rules: NavTiled,
    map: Map,
    files: Files,
    layout: Layout,
    tilemaps: EntityHashMap<Tilemap>,
    /// The claims of each kind of tile that has come up, and by cell the numbers of those on it.
    claims: Vec<Claim>,
    looks: HashMap<(Tilemap, u32, TileFlip), Range<u32>>,
    cells: Vec<Vec<u32>>,
    seen: EntityHashMap<Seen>,
    /// The [`picture_ids`] of each tileset.
    ids: Vec<Option<Vec<u32>>>,
    first_cell: IVec2,
}

/// A tile of a layer in the file.
pub(super) struct FileTile {
    pub tileset: usize,
    pub id: u32,
    pub flip: TileFlip,
    /// Whether it is a hex that is turned by 120°, for which the loader spawns nothing.
    pub is_turned: bool,
}

/// Unlike the loader's, this leaves out tiles that lie outside its tilemaps.
pub(super) fn for_each_tile(
    (asset, files): (&TiledMapAsset, &Files),
    layer: &TileLayer,
    mut visit: impl FnMut(TilePos, FileTile),
) {
    let (first, size) = (top_left_cell(&asset.map), asset.tilemap_size);
    for pos in (0..size.y).flat_map(|y| (0..size.x).map(move |x| TilePos::new(x, y))) {
        if let Some(tile) = layer.get_tile(first.x + pos.x as i32, first.y + (size.y - 1 - pos.y) as i32)
            && let Some((tileset, id)) = files.identify(&asset.map, &tile)
        {
            let flip = TileFlip { x: tile.flip_h, y: tile.flip_v, d: tile.flip_d };
            visit(pos, FileTile { tileset, id, flip, is_turned: id != tile.id() });
        }
    }
}

/// For a collection of pictures, the id of each texture index. The loader numbers them in the order of this very hash map.
pub(super) fn picture_ids(tileset: &Tileset) -> Option<Vec<u32>> {
    let pictures = tileset.tiles().filter(|tile| tile.1.image.is_some());
    tileset.image.is_none().then(|| pictures.map(|tile| tile.0).collect())
}

impl TiledCells {
    pub fn new(
        (rules, files): (&NavTiled, &Files),
        (asset, storage): (&TiledMapAsset, &TiledMapStorage),
        layout: &Layout,
        tilemaps: EntityHashMap<Tilemap>,
        findings: &mut Findings,
    ) -> Self {
        // The loader spawns no tiles of a collection whose pictures differ in size. They count all the same.
        let spawned = storage.tiles().map(|tiles| tiles.0.0 as usize);
        let drawn: BTreeSet<usize> = spawned.chain(tilemaps.values().map(|it| it.tileset)).collect();
        let mut cells = Self {
            rules: rules.clone(),
            map: asset.map.clone(),
            files: files.clone(),
            layout: *layout,
            tilemaps,
            claims: Vec::new(),
            looks: HashMap::new(),
            cells: vec![Vec::new(); layout.drawn.geometry.size.element_product() as usize],
            seen: EntityHashMap::new(),
            ids: asset.map.tilesets().iter().map(|tileset| picture_ids(tileset)).collect(),
            first_cell: top_left_cell(&asset.map),
        };
        for (layer, layers) in leaf_layers(&asset.map).iter().enumerate() {
            let Some(tiles) = layers[layers.len() - 1].as_tile_layer() else { continue };
            let mut is_cut_off = false;
            for_each_tile((asset, files), &tiles, |pos, FileTile { tileset, id, flip, .. }| {
                let claims = cells.claims_of(Tilemap { layer, tileset }, id, flip, findings);
                is_cut_off |=
                    cells.cell(pos, claims.start).is_none() && cells.claims[claims.start as usize].is_ruled();
                if !drawn.contains(&tileset) {
                    cells.edit(pos, claims, &mut Vec::new(), Vec::push);
                }
            });
            if is_cut_off {
                findings.warn(format!(
                    "the offset of the layer `{}` puts tiles outside the map, where they do not count; if it shows height, add \
                     `ignore_layer_offsets`",
                    layers[layers.len() - 1].name
                ));
            }
        }
        cells
    }

    fn claims_of(
        &mut self,
        tilemap: Tilemap,
        id: u32,
        flip: TileFlip,
        findings: &mut Findings,
    ) -> Range<u32> {
        let Self { rules, map, files, layout, claims, looks, .. } = self;
        let add = || {
            let (leaves, first, tileset) =
                (leaf_layers(map), claims.len() as u32, &*map.tilesets()[tilemap.tileset]);
            let layers = (&leaves[tilemap.layer][..], tilemap.layer);
            claims.extend(Look { rules, layout, layers, files, tileset, id, flip }.claims(findings));
            first..claims.len() as u32
        };
        looks.entry((tilemap, id, flip)).or_insert_with(add).clone()
    }

    fn cell(&self, pos: TilePos, claim: u32) -> Option<u32> {
        let shape = &self.layout.drawn.shape;
        let own = Pos { x: shape.corner.x + pos.x as i32, y: shape.corner.y + pos.y as i32, ..shape.corner };
        cell_of(shape, shape.lattice.shifted(own, self.claims[claim as usize].offset.into()))
    }

    fn edit(
        &mut self,
        pos: TilePos,
        claims: Range<u32>,
        changed: &mut Vec<u32>,
        edit: fn(&mut Vec<u32>, u32),
    ) {
        for claim in claims {
            if let Some(cell) = self.cell(pos, claim) {
                edit(&mut self.cells[cell as usize], claim);
                changed.push(cell);
            }
        }
    }

    fn id_in_file(&self, tilemap: Tilemap, pos: TilePos) -> Option<u32> {
        let cell =
            self.first_cell + UVec2::new(pos.x, self.layout.drawn.geometry.size.y - 1 - pos.y).as_ivec2();
        Some(leaf_layers(&self.map)[tilemap.layer].last()?.as_tile_layer()?.get_tile(cell.x, cell.y)?.id())
    }

    fn look_at(&mut self, tile: &TileEntityItem, before: Option<&Seen>) -> Option<Seen> {
        let size = self.layout.drawn.geometry.size;
        let tilemap =
            *self.tilemaps.get(&tile.tilemap.0).filter(|_| tile.pos.x < size.x && tile.pos.y < size.y)?;
        let marks @ [texture, own_id] = [tile.texture.map(|index| index.0), tile.tiled_id.map(|id| id.0)];
        let drawn = texture.and_then(|index| match &self.ids[tilemap.tileset] {
            Some(ids) => ids.get(index as usize).copied(),
            None => Some(index),
        });
        let id = match before.filter(|before| before.marks[0] == texture) {
            Some(before) if before.marks[1] == own_id => Some(before.id),
            Some(_) => own_id.or(drawn),
            // The game changed it before the map was read.
            None if before.is_none()
                && own_id.is_some()
                && own_id != drawn
                && drawn == self.id_in_file(tilemap, *tile.pos) =>
            {
                own_id
            }
            None => drawn.or(own_id),
        }?;
        let mut findings = Findings::default();
        let claims = self.claims_of(tilemap, id, tile.flip.copied().unwrap_or_default(), &mut findings);
        for fault in findings.errors {
            error!("the tile {}: {fault}", tile.entity);
        }
        Some(Seen { pos: *tile.pos, marks, id, claims })
    }
}

impl Cells for TiledCells {
    fn update(&mut self, entity: Entity, tile: Option<&TileEntityItem>, changed: &mut Vec<u32>) {
        let before = self.seen.remove(&entity);
        let now = tile.and_then(|tile| self.look_at(tile, before.as_ref()));
        let [old, new] =
            [&before, &now].map(|seen| seen.as_ref().map(|seen| (seen.pos, seen.claims.clone())));
        if old != new {
            let take_off = |claims: &mut Vec<u32>, claim| {
                claims.iter().position(|&known| known == claim).map(|index| claims.swap_remove(index));
            };
            if let Some((pos, claims)) = old {
                self.edit(pos, claims, changed, take_off);
            }
            if let Some((pos, claims)) = new {
                self.edit(pos, claims, changed, Vec::push);
            }
        }
        self.seen.extend(now.map(|now| (entity, now)));
    }

    fn under(&self, tile: &TileEntityItem) -> Vec<u32> {
        self.seen
            .get(&tile.entity)
            .and_then(|seen| self.cell(seen.pos, seen.claims.start))
            .into_iter()
            .collect()
    }

    fn tile(&self, cell: u32) -> Option<NavTile> {
        verdict(
            &self.rules,
            self.cells[cell as usize].iter().map(|&claim| &self.claims[claim as usize].effect),
        )
    }
}
