//! Every edit to a Tiled map is seen.

use std::collections::BTreeMap;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::Studio;
use super::tiled::{SIX_BY_FOUR, blocking, ground, layer, tileset};
use crate::game::at;

impl Studio {
    fn tiles_of(&mut self, layer: &str) -> Vec<(Entity, TilePos, TilemapId)> {
        let mut tiles = self.world_mut().query::<(Entity, &TilePos, &TilemapId)>();
        let name = |tilemap: Entity| {
            &self.get::<TiledName>(self.get::<ChildOf>(tilemap).unwrap().parent()).unwrap().0
        };
        tiles
            .iter(self.world())
            .filter(|tile| name(tile.2.0) == layer)
            .map(|tile| (tile.0, *tile.1, *tile.2))
            .collect()
    }
}

/// A tile of the upper layer, as the test has left it.
#[derive(Clone, Copy)]
struct Expected {
    pos: TilePos,
    id: u32,
    is_flipped: bool,
    is_disabled: bool,
    has_own_look: bool,
}

/// Tile 1 is a wall, tile 2 costs 2, and tile 3 has a shape on the cell to its right.
fn expected_picture(tiles: &BTreeMap<Entity, Expected>) -> String {
    let symbol = |x: u32, y: u32| {
        let mut row = tiles.values().filter(|tile| !tile.is_disabled && tile.pos.y == y);
        let has = |test: fn(&Expected) -> bool| row.clone().any(|tile| tile.pos.x == x && test(tile));
        let reaches = |tile: &Expected| {
            tile.id == 3 && if tile.is_flipped { x + 1 == tile.pos.x } else { x == tile.pos.x + 1 }
        };
        let [own, wall, costly] =
            [has(|tile| tile.has_own_look), has(|tile| tile.id == 1), has(|tile| tile.id == 2)];
        [(own, '7'), (wall || row.any(reaches), '#'), (costly, '2'), (true, '.')]
            .into_iter()
            .find(|it| it.0)
            .unwrap()
            .1
    };
    (0..4).rev().map(|y| (0..6).map(|x| symbol(x, y)).collect::<String>()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_grid_follows_random_edits_to_the_loaders_tiles() {
    let shape =
        r#"<tile id="3"><objectgroup><object id="1" x="16" width="16" height="16"/></objectgroup></tile>"#;
    let content = tileset(shape)
        + &ground()
        + &layer(r#"id="2" name="Upper""#, 0, &[([0, 0], 2), ([3, 2], 2), ([4, 1], 2)]);
    let rules = NavTiled::default()
        .tiles(TiledMatch::ids([2]), NavTile::cost(2.0))
        .tiles(TiledMatch::ids([1]), NavTile::BLOCKED)
        .tiles(TiledMatch::collision(0.5), NavTile::BLOCKED);
    let (mut studio, mut rng) = (Studio::new(), fastrand::Rng::with_seed(1));
    let map = studio.open_text(SIX_BY_FOUR, &content, rules.clone());
    let (spawned, wall) = (
        studio.tiles_of("Upper"),
        Expected { pos: default(), id: 1, is_flipped: false, is_disabled: false, has_own_look: false },
    );
    let mut tiles: BTreeMap<_, _> =
        spawned.iter().map(|tile| (tile.0, Expected { pos: tile.1, ..wall })).collect();
    for round in 0..600 {
        let (pos, id) = (TilePos::new(rng.u32(..6), rng.u32(..4)), rng.u32(..4));
        if tiles.len() < 6 {
            let tile = TileBundle {
                position: pos,
                tilemap_id: spawned[0].2,
                texture_index: TileTextureIndex(id),
                ..default()
            };
            tiles.insert(studio.spawn(tile), Expected { pos, id, ..wall });
        }
        let (&entity, tile) = rng.choice(tiles.iter_mut()).unwrap();
        let mut edit = studio.edit(entity);
        match rng.u8(..7) {
            0 => tile.pos = *edit.insert(pos).get().unwrap(),
            1 => (edit.get_mut::<TileTextureIndex>().unwrap().0, tile.id) = (id, id),
            2 => (edit.get_mut::<TileFlip>().unwrap().x, tile.is_flipped) = (id < 2, id < 2),
            3 => {
                tile.is_disabled =
                    if tile.is_disabled { edit.remove::<Disabled>() } else { edit.insert(Disabled) }
                        .contains::<Disabled>();
            }
            4 => {
                tile.has_own_look = if tile.has_own_look {
                    edit.remove::<NavTile>()
                } else {
                    edit.insert(NavTile::cost(7.0))
                }
                .contains::<NavTile>();
            }
            5 => {
                edit.despawn();
                tiles.remove(&entity);
            }
            _ => drop(studio.edit(map).insert(rules.clone())),
        }
        if rng.bool() {
            studio.update();
            assert_eq!(studio.picture(map, 6, 4), expected_picture(&tiles), "round {round}");
        }
    }
}

#[test]
fn a_new_tile_id_opens_a_door_and_a_disabled_tilemap_counts_for_nothing() {
    let content = tileset("") + &ground() + &layer(r#"id="2" name="Upper""#, 0, &[([0, 0], 2), ([1, 0], 2)]);
    let mut studio = Studio::new();
    let map = studio.open_text(SIX_BY_FOUR, &content, blocking(TiledMatch::ids([1])));
    let (door, _, tilemap) = studio.tiles_of("Upper").into_iter().find(|tile| tile.1.x == 0).unwrap();
    studio.edit(door).insert(TiledTileId(2));
    studio.update();
    assert_eq!(studio.picture(map, 3, 1), ".#.");

    studio.edit(map).insert(blocking(TiledMatch::ids([1])));
    studio.update();
    assert_eq!(studio.picture(map, 3, 1), ".#.", "new rules keep the edit");

    studio.edit(tilemap.0).insert(Disabled);
    studio.update();
    assert_eq!(studio.picture(map, 3, 1), "...");
    studio.edit(tilemap.0).remove::<Disabled>();
    studio.update();
    assert_eq!(studio.cost_of(map, 1, 0), None);
}

#[test]
fn the_pictures_of_a_collection_are_told_by_their_texture_index() {
    let picture = |id, file, [width, height]: [u32; 2]| {
        format!(r#"<tile id="{id}"><image source="{file}.png" width="{width}" height="{height}"/></tile>"#)
    };
    let collection = |pictures: String| {
        format!(
            r#"<tileset firstgid="1" name="c" tilewidth="64" tileheight="16" tilecount="6" columns="0">{pictures}</tileset>"#
        )
    };
    let cells = layer(r#"id="1" name="Ground""#, 4, &[([0, 0], 13), ([1, 0], 13)]);
    let alike = collection((0..6).map(|id| picture(id * 3, "t", [64, 16])).collect());
    let mut studio = Studio::new();
    let map = studio.open_text(SIX_BY_FOUR, &(alike + &cells), blocking(TiledMatch::ids([12])));
    let tiles = studio.tiles_of("Ground");
    let [wall, floor] = [3, 0].map(|y| tiles.iter().find(|tile| tile.1 == TilePos::new(0, y)).unwrap().0);
    let texture = *studio.get::<TileTextureIndex>(floor).unwrap();
    studio.edit(wall).insert(texture);
    studio.update();
    assert_eq!(studio.picture(map, 3, 1), ".#.");

    // The loader spawns none of these.
    let unlike = collection(picture(3, "t", [64, 16]) + &picture(12, "tree", [48, 80]));
    let mut studio = Studio::new();
    let map = studio.open_text(SIX_BY_FOUR, &(unlike + &cells), blocking(TiledMatch::ids([12])));
    assert_eq!(studio.picture(map, 3, 1), "##.");
}

#[test]
fn a_saved_tileset_is_seen() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("ext.tmx", blocking(TiledMatch::class("Wall")));
    assert_eq!(studio.picture(map, 3, 1), ".#.");
    for (old, new) in [(1, 2), (2, 0)] {
        studio.resave("ext.tsx", &format!(r#"<tile id="{old}""#), &format!(r#"<tile id="{new}""#));
        studio.wait_until(|game| game.grid().cost(&Mover::default(), at(new, 0)).is_none());
        assert_eq!(studio.picture(map, 3, 1).matches('#').count(), 1);
    }
}
