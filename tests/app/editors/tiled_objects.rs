//! An object covers the cells that it is on in Tiled, and is drawn there.

use std::borrow::Borrow;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::Studio;
use super::tiled::{SIX_BY_FOUR, TREES, ground, layer, tileset};

const OPEN: &str = "...... ...... ...... ......";
const ISOMETRIC: &str = r#"orientation="isometric" width="6" height="4" tilewidth="32" tileheight="16""#;

fn things() -> NavTiled {
    NavTiled::default().obstacles(TiledMatch::layer("Things"))
}

impl Studio {
    fn open_objects(&mut self, attributes: &str, objects: &str, extras: impl Bundle) -> Entity {
        let shape = r#"<tile id="1"><objectgroup><object id="1" x="0" y="8" width="8" height="8"/></objectgroup></tile>"#;
        let content = format!(
            r#"{}{}<objectgroup id="9" name="Things">{objects}</objectgroup>"#,
            tileset(shape),
            ground()
        );
        self.open_text(attributes, &content, extras)
    }

    /// The entity of the object whose id is 1.
    pub(super) fn object(&self, map: Entity) -> Entity {
        let mut objects = self.get::<TiledMapStorage>(map).unwrap().objects();
        objects
            .find(|object| *Borrow::<u32>::borrow(&object.0) == 1)
            .map(|object| *Borrow::<Entity>::borrow(&object.1))
            .unwrap()
    }

    fn place_of_object(&mut self, map: Entity) -> Vec2 {
        self.update();
        self.get::<GlobalTransform>(self.object(map)).unwrap().translation().truncate()
    }
}

#[test]
fn shapes_and_pictures_cover_their_cells() {
    let cases = [
        (SIX_BY_FOUR, r#"x="16" y="0" width="32" height="16" rotation="90">"#, "#..... #..... ...... ......"),
        (SIX_BY_FOUR, r#"x="8" y="8" width="16" height="16">"#, "#..... ...... ...... ......"),
        (SIX_BY_FOUR, r#"x="28" y="28" width="7" height="7">"#, "...... .#.... ...... ......"),
        (SIX_BY_FOUR, r#"x="16" y="17" width="48" height="4">"#, "...... .###.. ...... ......"),
        (SIX_BY_FOUR, r#"x="0" y="0" width="64" height="64"><ellipse/>"#, ".##... ####.. ####.. .##..."),
        (SIX_BY_FOUR, r#"x="0" y="0" width="96" height="64"><capsule/>"#, ".####. ###### ###### .####."),
        (SIX_BY_FOUR, r#"x="8" y="8"><polyline points="0,0 32,0 32,32"/>"#, "###... ..#... ..#... ......"),
        (SIX_BY_FOUR, r#"x="0" y="0"><polygon points="0,0 60,0 0,60"/>"#, "###... ##.... #..... ......"),
        (SIX_BY_FOUR, r#"x="-1e6" y="16" width="2e6" height="16">"#, "...... ###### ...... ......"),
        (SIX_BY_FOUR, r#"x="0" y="30" width="96" height="2">"#, OPEN),
        (SIX_BY_FOUR, r#"gid="1" x="32" y="32">"#, "...... ..#... ...... ......"),
        (SIX_BY_FOUR, r#"gid="1" x="32" y="32" width="32" height="16">"#, "...... ..##.. ...... ......"),
        (
            SIX_BY_FOUR,
            r#"gid="1" x="32" y="32" width="32" height="16" rotation="90">"#,
            "...... ...... ..#... ..#...",
        ),
        (ISOMETRIC, r#"x="16" y="16" width="32" height="16">"#, "...... .##... ...... ......"),
        (ISOMETRIC, r#"x="64" y="48" width="32" height="16" rotation="180">"#, "...... ...... ..##.. ......"),
        (ISOMETRIC, r#"gid="1" x="48" y="48" width="32" height="64">"#, "...... ...... ..#... ......"),
        (ISOMETRIC, r#"gid="1" x="64" y="64" width="96" height="200">"#, "...... .###.. .###.. .###.."),
    ];
    for (attributes, object, expected) in cases {
        let mut studio = Studio::new();
        let map = studio.open_objects(attributes, &format!(r#"<object id="1" {object}</object>"#), things());
        assert_eq!(
            (studio.picture(map, 6, 4), studio.warnings()),
            (expected.into(), String::new()),
            "{object}"
        );
    }
}

#[test]
fn a_tile_object_can_block_with_its_collision_shapes_and_they_flip_with_it() {
    for (number, expected) in
        [(2_u32, "...... ..#..."), (2 | 1 << 31, "...... ...#.."), (2 | 3 << 30, "...#.. ......")]
    {
        let mut studio = Studio::new();
        let object = format!(r#"<object id="1" gid="{number}" x="32" y="32" width="32" height="32"/>"#);
        let map = studio.open_objects(
            SIX_BY_FOUR,
            &object,
            NavTiled::default().obstacles(TiledMatch::collision(0.5)),
        );
        assert_eq!(studio.picture(map, 6, 2), expected);
    }
}

#[test]
fn a_tile_object_whose_shapes_fill_no_cell_blocks_the_fullest() {
    let (mut studio, object) =
        (Studio::new(), r#"<object id="1" gid="2" x="37" y="28" width="16" height="16"/>"#);
    let map =
        studio.open_objects(SIX_BY_FOUR, object, NavTiled::default().obstacles(TiledMatch::collision(0.5)));
    assert_eq!(studio.picture(map, 6, 2), "...... ..#...");
}

#[test]
fn an_object_blocks_the_map_beside_its_own() {
    let mut studio = Studio::new();
    let map = studio.open_objects(SIX_BY_FOUR, r#"<object id="1" x="80" width="32" height="16"/>"#, things());
    let beside = NavTileArray::from_fn(UVec2::new(2, 4), Vec2::splat(16.0), |_| NavTile::OPEN).unwrap();
    studio.spawn((beside, NavTilemap::default().offset(IVec2::X * 6), Transform::from_xyz(96.0, 0.0, 0.0)));
    studio.update();
    assert_eq!(studio.picture(map, 8, 1), ".....##.");
}

#[test]
fn the_offset_of_an_object_layer_counts() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("offset.tmx", things());
    assert_eq!(studio.picture(map, 6, 4), "...... ...... ...... ..#...");
}

#[test]
fn a_picture_hangs_from_its_point_as_its_tileset_is_aligned() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("align.tmx", things());
    assert_eq!(studio.picture(map, 6, 4), "...... ...... ..##.. ..##..");
    let corner = studio.place_of_object(map);
    assert_eq!(
        (studio.grid().tile_at(corner + 8.0), studio.warnings()),
        (Some(studio.cell(map, 2, 3)), String::new())
    );
}

#[test]
fn a_picture_among_larger_tiles_is_drawn_on_its_cell_also_if_the_game_has_put_it_there() {
    let objects = r#"<object id="1" gid="1" x="16" y="64" width="16" height="16"/><object id="2" width="16" height="16"/>"#;
    let trees = layer(r#"id="2" name="Trees""#, 0, &[([5, 3], 5)]);
    let content = format!(
        r#"{}{TREES}{}{trees}<objectgroup id="9" name="Things">{objects}</objectgroup>"#,
        tileset(""),
        ground()
    );
    for way in [Vec3::ZERO, Vec3::new(-16.0, -32.0, 0.0)] {
        let mut studio = Studio::new();
        studio.add_observer(move |new: On<TiledEvent<ObjectCreated>>, mut places: Query<&mut Transform>| {
            places.get_mut(new.origin).unwrap().translation += way;
        });
        let map = studio.open_text(SIX_BY_FOUR, &content, (things(), TilemapAnchor::BottomLeft));
        assert_eq!(studio.picture(map, 6, 4), "#..... ...... ...... .#....");
        assert_eq!(studio.place_of_object(map), Vec2::new(16.0, 0.0));
    }
}

/// A spawn point is of no use on another cell.
#[test]
fn a_point_is_on_its_cell_in_every_orientation_and_height() {
    let hexes = |axis, index, side, height| {
        format!(
            r#"orientation="hexagonal" width="6" height="{height}" tilewidth="16" tileheight="16" hexsidelength="{side}" staggeraxis="{axis}" staggerindex="{index}""#
        )
    };
    // The middle of column 4 in row 2.
    let cases = [
        (ISOMETRIC.replace("32", "16"), [72, 40]),
        (hexes("y", "odd", 8, 4), [72, 32]),
        (hexes("y", "odd", 8, 3), [72, 32]),
        (hexes("y", "even", 4, 3), [80, 28]),
        (hexes("x", "odd", 4, 4), [48, 40]),
        (hexes("x", "even", 8, 3), [56, 48]),
    ];
    for (attributes, [x, y]) in cases {
        let (mut studio, point) =
            (Studio::new(), format!(r#"<object id="1" x="{x}" y="{y}"><point/></object>"#));
        let map = studio.open_objects(&attributes, &point, (things(), TilemapAnchor::Center));
        assert_eq!(studio.picture(map, 6, 3), "...... ...... ....#.", "{attributes}");
        let middle = studio.grid().to_world(studio.cell(map, 4, 2)).unwrap().truncate();
        assert!(studio.place_of_object(map).distance(middle) < 0.1, "{attributes}");
    }
}

#[test]
fn a_line_that_reaches_into_the_next_map_is_a_wall_there_too() {
    let mut studio = Studio::new();
    let world =
        studio.open_world("reach.world", NavTiled::default().obstacles(TiledMatch::layer("Walls")), 2);
    assert_eq!([studio.steps(world, [0, 0], [0, 1]), studio.steps(world, [0, 0], [3, 0])], [None, Some(3)]);

    let line =
        studio.world_mut().query_filtered::<Entity, With<TiledObject>>().single(studio.world()).unwrap();
    studio.edit(line).despawn();
    studio.update();
    assert_eq!(studio.steps(world, [3, 0], [3, 1]), Some(1));
}

#[test]
fn a_saved_template_is_seen() {
    let mut studio = Studio::new();
    studio.write("crate.tx", r#"<template><object type="Crate" width="16" height="16"/></template>"#);
    let rules = NavTiled::default().obstacles(TiledMatch::class("Crate"));
    let map = studio.open_objects(SIX_BY_FOUR, r#"<object id="1" template="crate.tx" x="0" y="0"/>"#, rules);
    assert_eq!(studio.picture(map, 4, 1), "#...");
    for (old, new, last) in [(16, 32, 1), (32, 48, 2)] {
        studio.resave("crate.tx", &format!(r#"width="{old}""#), &format!(r#"width="{new}""#));
        let cell = studio.cell(map, last, 0);
        studio.wait_until(|game| game.grid().cost(&Mover::default(), cell).is_none());
        assert_eq!(studio.picture(map, 4, 1).matches('#').count(), last as usize + 1);
    }
}

#[test]
fn a_thin_shape_between_cells_is_a_thin_wall() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("fence.tmx", things());
    assert_eq!((studio.picture(map, 6, 4), studio.steps(map, [0, 0], [0, 3])), (OPEN.into(), None));
}

#[test]
fn a_line_on_an_edge_is_a_thin_wall_that_goes_with_its_object() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("edge.tmx", things());
    assert_eq!((studio.picture(map, 6, 4), studio.steps(map, [2, 0], [3, 0])), (OPEN.into(), Some(7)));

    let wall = studio.object(map);
    studio.edit(wall).get_mut::<Transform>().unwrap().translation.x += 16.0;
    studio.update();
    assert_eq!([studio.steps(map, [2, 0], [3, 0]), studio.steps(map, [3, 0], [4, 0])], [Some(1), Some(7)]);
    studio.edit(wall).insert(Disabled);
    studio.update();
    assert_eq!(studio.steps(map, [3, 0], [4, 0]), Some(1));
    studio.edit(wall).remove::<Disabled>();
    studio.edit(map).insert(things());
    studio.update();
    assert_eq!(studio.steps(map, [3, 0], [4, 0]), Some(7));
    studio.edit(wall).despawn();
    studio.update();
    assert_eq!(studio.steps(map, [3, 0], [4, 0]), Some(1));
}

/// However it is turned and wherever it lies, on any lattice.
#[test]
fn no_step_crosses_a_line_or_a_sliver() {
    let hexes = |axis| {
        format!(
            r#"orientation="hexagonal" width="6" height="4" tilewidth="16" tileheight="16" hexsidelength="8" staggeraxis="{axis}" staggerindex="odd""#
        )
    };
    let mut rng = fastrand::Rng::with_seed(3);
    for attributes in [SIX_BY_FOUR.to_owned(), ISOMETRIC.to_owned(), hexes("x"), hexes("y")] {
        for round in 0..12 {
            let (x, lean) = (rng.i32(36..52), rng.i32(-60..60));
            let shape = if round % 2 == 0 {
                format!(r#"<polyline points="{},-200 {lean},200"/>"#, -lean)
            } else {
                format!(r#"<polygon points="{},-200 {lean},200 {},200 {},-200"/>"#, -lean, lean + 3, 3 - lean)
            };
            let mut studio = Studio::new();
            let map = studio.open_objects(
                &attributes,
                &format!(r#"<object id="1" x="{x}" y="32">{shape}</object>"#),
                things(),
            );
            let open = studio.picture(map, 6, 4).matches('.').count();
            assert!(studio.steps(map, [0, 1], [5, 2]).is_none() && open >= 18, "{attributes} {x} {shape}");
            assert!(
                studio.steps(map, [0, 0], [0, 3]).is_some() && studio.steps(map, [5, 0], [5, 3]).is_some()
            );
        }
    }
}

#[test]
fn a_disabled_object_blocks_nothing_and_one_under_a_disabled_layer_stays() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("door.tmx", (things(), TilemapAnchor::Center));
    let (door, closed) = (studio.object(map), "...... ....#. ...... ......");
    studio.edit(door).insert(Disabled);
    studio.update();
    assert_eq!(studio.picture(map, 6, 4), OPEN);

    studio.edit(door).remove::<Disabled>();
    studio.update();
    assert_eq!(studio.picture(map, 6, 4), closed);

    let layer = studio.get::<ChildOf>(door).unwrap().parent();
    studio.edit(layer).insert(Disabled);
    studio.run(2);
    assert_eq!(studio.picture(map, 6, 4), closed);
}

#[test]
fn new_rules_find_objects_as_the_game_has_left_them() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("door.tmx", things());
    let door = studio.object(map);
    studio.edit(door).get_mut::<Transform>().unwrap().translation.x -= 32.0;
    studio.edit(map).insert(things().level(NavLevel(2)));
    studio.update();
    assert_eq!((studio.picture(map, 6, 2), studio.get(door)), ("...... ..#...".into(), Some(&NavLevel(2))));

    studio.edit(door).despawn();
    studio.edit(map).insert(things());
    studio.update();
    assert_eq!(studio.picture(map, 6, 4), OPEN);
}

#[test]
fn a_link_to_an_object_that_is_gone_is_only_a_warning() {
    let portal = |id, x, exit| {
        format!(
            r#"<object id="{id}" x="{x}" y="8"><properties><property name="exit" type="object" value="{exit}"/></properties><point/></object>"#
        )
    };
    let (mut studio, rules) = (Studio::new(), NavTiled::default().links(TiledMatch::layer("Things"), "exit"));
    let map = studio.open_objects(SIX_BY_FOUR, &(portal(1, 8, 2) + &portal(2, 88, 7)), rules);
    assert_eq!([studio.steps(map, [0, 0], [5, 0]), studio.steps(map, [5, 0], [0, 0])], [Some(1), Some(5)]);
    studio.assert_warned("object 7, which is gone");
}
