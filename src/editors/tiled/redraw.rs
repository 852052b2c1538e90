//! Corrects what the loader has spawned, so that the picture is Tiled's, as the grid is. The ground stays where it is.

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{ObjectShape, Orientation};
use bevy_ecs_tiled::prelude::*;

use super::cells::{Tilemap, for_each_tile, picture_ids};
use super::files::Files;
use super::layout::{Layout, loaded_picture, map_type, offset_of, picture_size};
use super::objects::{objects_of, place_of};
use super::subject::leaf_layers;

/// In pixels. Places that are nearer than this differ only by rounding.
const SAME: f32 = 0.01;

pub(super) struct Redraw<'a> {
    pub asset: &'a TiledMapAsset,
    pub files: &'a Files,
    pub layout: Layout,
    pub anchor: TilemapAnchor,
}

pub(super) fn shift(commands: &mut Commands, entity: Entity, way: Vec2) {
    if way.length() > SAME {
        edit(commands, entity, move |place: &mut Transform| place.translation += way.extend(0.0));
    }
}

/// A loader that does not render leaves most components out, and the game may have despawned the entity.
fn edit<C: Component<Mutability = bevy::ecs::component::Mutable>>(
    commands: &mut Commands,
    entity: Entity,
    change: impl FnOnce(&mut C) + Send + 'static,
) {
    commands.queue(move |world: &mut World| {
        if let Some(mut component) = world.get_mut(entity) {
            change(&mut component);
        }
    });
}

impl Redraw<'_> {
    /// The loader anchors each tilemap by its own size of picture, and shifts the wrong rows of hexes if their number is odd.
    pub fn tilemaps(&self, commands: &mut Commands, tilemaps: &EntityHashMap<Tilemap>) {
        for (&entity, tilemap) in tilemaps {
            let (tileset, right_type) = (&self.asset.map.tilesets()[tilemap.tileset], map_type(self.asset));
            let right = self.layout.first_picture(tileset, picture_size(tileset));
            shift(commands, entity, right - loaded_picture(self.asset, tileset, self.anchor));
            if right_type != tilemap_type_from_map(&self.asset.map) {
                edit(commands, entity, move |loaded: &mut TilemapType| *loaded = right_type);
            }
        }
    }

    /// The loader leaves out hexes that are turned by 120°. A tilemap cannot draw that turn, so they are put in unturned.
    pub fn turned_hexes(&self, commands: &mut Commands, tilemaps: &EntityHashMap<Tilemap>) {
        let leaves = leaf_layers(&self.asset.map);
        for (&entity, &Tilemap { layer, tileset }) in tilemaps {
            let Some(tiles) = leaves[layer].last().and_then(|layer| layer.as_tile_layer()) else { continue };
            let ids = picture_ids(&self.asset.map.tilesets()[tileset]);
            for_each_tile((self.asset, self.files), &tiles, |position, tile| {
                if !tile.is_turned || tile.tileset != tileset {
                    return;
                }
                let index = ids.iter().flatten().position(|&id| id == tile.id);
                let texture_index = TileTextureIndex(index.map_or(tile.id, |index| index as u32));
                let bundle = TileBundle {
                    position,
                    texture_index,
                    tilemap_id: TilemapId(entity),
                    flip: tile.flip,
                    ..default()
                };
                let marks = (TiledTile, TiledTilesetId(tileset as u32), TiledTileId(tile.id));
                let spawned = commands.spawn((bundle, marks, ChildOf(entity))).id();
                edit(commands, entity, move |storage: &mut TileStorage| storage.set(&position, spawned));
            });
        }
    }

    /// The loader ignores a tileset's alignment, and misplaces objects on hexes, on diamonds and among tiles of several sizes.
    /// One that the game has moved already stays where it is.
    pub fn objects(&self, commands: &mut Commands, entities: &BTreeMap<u32, Entity>) {
        let (map, leaves) = (&self.asset.map, leaf_layers(&self.asset.map));
        for placed @ (layers, object) in &objects_of(&leaves).collect::<Vec<_>>() {
            let mut loaded = self.asset.object_relative_position(object, &self.anchor);
            if let (Orientation::Isometric, Some(_), ObjectShape::Rect { width, .. }) =
                (map.orientation, object.get_tile(), &object.shape)
            {
                loaded.x -= width / 2.0;
            }
            let right = place_of(map, &self.layout, placed) - offset_of(layers);
            if let Some(&entity) = entities.get(&object.id())
                && right.distance(loaded) > SAME
            {
                edit(commands, entity, move |place: &mut Transform| {
                    if place.translation.truncate().distance(loaded) <= SAME {
                        place.translation = right.extend(place.translation.z);
                    }
                });
            }
        }
    }
}
