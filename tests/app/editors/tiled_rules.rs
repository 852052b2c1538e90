//! What rules match, and what is said of those that match nothing.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::Studio;
use super::tiled::{SIX_BY_FOUR, TREES, blocking, ground, layer, tileset};

fn shape(id: u32, object: &str) -> String {
    format!(r#"<tile id="{id}"><objectgroup><object id="1" {object}</object></objectgroup></tile>"#)
}

#[test]
fn rules_match_what_authors_use() {
    let cases = [
        ("shapes.tmx", TiledMatch::collision(1.0), ".#."),
        ("flags.tmx", TiledMatch::property("kind", "Solid"), ".##"),
        ("setclass.tmx", TiledMatch::class("Solid"), "###"),
        ("setclass.tmx", TiledMatch::property("solid", true), "###"),
        ("nested.tmx", TiledMatch::property("solid", true), ".#."),
        ("nested.tmx", TiledMatch::property("tile.solid", true), ".#."),
        ("nested.tmx", TiledMatch::class("game::Tile"), ".#."),
    ];
    for (file, matching, expected) in cases {
        let mut studio = Studio::new();
        let map = studio.open_tiled(file, blocking(matching));
        assert_eq!(
            (studio.picture(map, 3, 1), studio.warnings()),
            (expected.into(), String::new()),
            "{file}"
        );
    }
}

#[test]
fn objects_are_picked_by_name() {
    let objects = r#"<object id="1" name="Gate" width="16" height="16"/><object id="2" name="Rug" x="16" width="16" height="16"/>"#;
    let content = format!(r#"{}{}<objectgroup id="9">{objects}</objectgroup>"#, tileset(""), ground());
    let mut studio = Studio::new();
    let map =
        studio.open_text(SIX_BY_FOUR, &content, NavTiled::default().obstacles(TiledMatch::name("Gate")));
    assert_eq!(studio.picture(map, 3, 1), "#..");
}

#[test]
fn collision_shapes_count_from_a_share_of_the_cell_and_add_up() {
    let shapes = shape(1, r#"type="Low" width="8" height="16">"#)
        + &shape(2, r#"x="14" y="14" width="2" height="2">"#);
    let lower = layer(r#"id="1" name="Ground""#, 1, &[([1, 0], 2), ([2, 0], 3), ([3, 0], 2), ([4, 0], 2)]);
    let upper = layer(r#"id="2" name="Walls""#, 0, &[([3, 0], 2 | 1 << 31), ([4, 0], 2)]);
    let mut studio = Studio::new();
    let map = studio.open_text(SIX_BY_FOUR, &(tileset(&shapes) + &lower + &upper), NavTiled::default());
    let cases = [
        (TiledMatch::collision(0.0), ".####."),
        (TiledMatch::collision(0.5), ".#.##."),
        (TiledMatch::collision(0.6), "...#.."),
        (TiledMatch::collision(0.0).and(TiledMatch::class("Low")), ".#.##."),
        (TiledMatch::collision(0.0).and(TiledMatch::layer("Walls")), "...##."),
    ];
    for (matching, expected) in cases {
        studio.edit(map).insert(blocking(matching.clone()));
        studio.update();
        assert_eq!(studio.picture(map, 6, 2), format!("{expected} ......"), "{matching:?}");
    }
    studio.edit(map).insert(blocking(TiledMatch::collision(50.0)));
    assert!(studio.failure().contains("not between 0 and 1"));
}

#[test]
fn a_big_tile_is_drawn_and_blocks_where_tiled_has_it() {
    let trees =
        TREES.replace("</tileset>", &(shape(0, r#"x="16" y="64" width="16" height="16">"#) + "</tileset>"));
    let content = tileset("") + &trees + &ground() + &layer(r#"id="2" name="Trees""#, 0, &[([2, 1], 5)]);
    for anchor in [TilemapAnchor::BottomLeft, TilemapAnchor::Center, TilemapAnchor::None] {
        let mut studio = Studio::new();
        let map = studio.open_text(SIX_BY_FOUR, &content, (blocking(TiledMatch::collision(0.5)), anchor));
        assert_eq!(studio.picture(map, 6, 4), "...... ...#.. ...... ......");
        let trunk = studio.drawn_tiles("Trees")[0] - Vec2::Y * 32.0;
        assert_eq!(studio.grid().to_world(studio.cell(map, 3, 1)).unwrap().truncate(), trunk);
    }
}

#[test]
fn a_line_on_the_side_of_a_tile_is_a_thin_wall() {
    let content = tileset(&shape(1, r#"x="16"><polyline points="0,0 0,16"/>"#))
        + &layer(r#"id="1" name="Ground""#, 1, &[([1, 0], 2), ([4, 0], 2 | 1 << 31)]);
    let mut studio = Studio::new();
    let map = studio.open_text(SIX_BY_FOUR, &content, blocking(TiledMatch::collision(0.5)));
    let steps = [0, 1, 2, 3, 4].map(|column| studio.steps(map, [column, 0], [column + 1, 0]).unwrap());
    assert_eq!(steps, [1, 3, 1, 3, 1]);
}

#[test]
fn half_a_tile_is_half_however_it_is_flipped_and_a_sliver_on_its_side_is_a_wall() {
    let shapes = shape(1, r#"x="0"><polygon points="0,0 16,16 0,16"/>"#)
        + &shape(2, r#"y="14" width="16" height="2">"#);
    let cells =
        [([0, 0], 2), ([1, 0], 2 | 1 << 31), ([2, 0], 2 | 1 << 30), ([3, 0], 2 | 3 << 30), ([5, 1], 3)];
    let (mut studio, content) = (Studio::new(), tileset(&shapes) + &layer(r#"id="1""#, 1, &cells));
    let map = studio.open_text(SIX_BY_FOUR, &content, blocking(TiledMatch::collision(0.5)));
    assert_eq!(
        (studio.picture(map, 6, 2), studio.steps(map, [5, 1], [5, 2])),
        ("####.. ......".into(), Some(3))
    );
}

#[test]
fn the_shapes_of_an_isometric_tileset_lie_along_its_grid() {
    let tiles = format!(
        r#"name="d" tilewidth="32" tileheight="16" tilecount="2" columns="2"><image source="t.png" width="64" height="16"/>
           <grid orientation="isometric" width="32" height="16"/>{}</tileset>"#,
        shape(1, r#"width="16" height="16">"#)
    );
    for listed in
        [format!(r#"<tileset firstgid="1" {tiles}"#), r#"<tileset firstgid="1" source="d.tsx"/>"#.into()]
    {
        let (mut studio, isometric) =
            (Studio::new(), r#"orientation="isometric" width="6" height="4" tilewidth="32" tileheight="16""#);
        studio.write("d.tsx", &format!("<tileset {tiles}"));
        let map = studio.open_text(
            isometric,
            &(listed + &layer(r#"id="1""#, 1, &[([2, 1], 2)])),
            blocking(TiledMatch::collision(0.9)),
        );
        assert_eq!(studio.picture(map, 6, 3), "...... ..#... ......");
    }
}

#[test]
fn the_shapes_of_a_tile_that_the_loader_does_not_draw_are_where_tiled_has_them() {
    let collection = r#"<tileset firstgid="5" name="c" tilewidth="64" tileheight="80" tilecount="2" columns="0">
        <tile id="0"><image source="t.png" width="64" height="16"/><objectgroup><object id="1" width="16" height="16"/></objectgroup></tile>
        <tile id="1"><image source="tree.png" width="48" height="80"/></tile></tileset>"#;
    let (mut studio, content) =
        (Studio::new(), tileset("") + collection + &ground() + &layer(r#"id="2""#, 0, &[([3, 1], 5)]));
    let map = studio.open_text(
        SIX_BY_FOUR,
        &content,
        (blocking(TiledMatch::collision(0.5)), TilemapAnchor::Center),
    );
    assert_eq!(studio.picture(map, 6, 2), "...... ...#..");
}

#[test]
fn a_heading_is_flipped_with_its_tile() {
    let east = NavTile::OPEN.one_way(NavDirection::East);
    let heading = |studio: &Studio, map, column| {
        studio.grid().tile(studio.cell(map, column, 0)).unwrap().get_one_way().unwrap()
    };
    let mut studio = Studio::new();
    let map = studio.open_tiled("flip.tmx", NavTiled::default().tiles(TiledMatch::ids([1]), east));
    assert_eq!(heading(&studio, map, 1), NavDirection::West);

    // Turned by a quarter to the right and to the left, and flipped upside down.
    let turned = layer(
        r#"id="1" name="Ground""#,
        1,
        &[([0, 0], 2 | 5 << 29), ([1, 0], 2 | 3 << 29), ([2, 0], 2 | 1 << 30)],
    );
    let mut studio = Studio::new();
    let map = studio.open_text(
        SIX_BY_FOUR,
        &(tileset("") + &turned),
        NavTiled::default().tiles(TiledMatch::ids([1]), east),
    );
    assert_eq!(
        [0, 1, 2].map(|column| heading(&studio, map, column)),
        [NavDirection::South, NavDirection::North, NavDirection::East]
    );

    studio.edit(map).insert(NavTiled::default().tiles(TiledMatch::layer("Ground"), east));
    studio.update();
    assert_eq!(heading(&studio, map, 0), NavDirection::East, "a layer has no side to flip");
}

#[test]
fn one_rule_set_serves_maps_that_lack_some_of_its_names() {
    let rules = blocking(TiledMatch::layer("Cliffs"))
        .tiles(TiledMatch::property("kind", "lava"), NavTile::BLOCKED)
        .cost_property("cost")
        .obstacles(TiledMatch::class("Crate"))
        .links(TiledMatch::class("Portal"), "exit");
    let mut studio = Studio::new();
    let map = studio.open_tiled("nocrate.tmx", rules.clone());
    assert_eq!(studio.picture(map, 6, 4).matches('.').count(), 24);
    studio.assert_warned("the layer `Cliffs`, but the file has `Ground`, `Things`");

    let mut studio = Studio::new();
    studio.open_tiled("nocrate.tmx", rules.allow_missing_names());
    assert_eq!(studio.warnings(), "");
}

#[test]
fn deleting_the_last_crate_leaves_the_grid() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("door.tmx", NavTiled::default().obstacles(TiledMatch::class("Crate")));
    let cell = studio.cell(map, 4, 1);
    studio.resave("door.tmx", r#"<object id="1" type="Crate" x="64" y="16" width="16" height="16"/>"#, "");
    studio.wait_until(|game| game.grid().cost(&Mover::default(), cell).is_some());
    studio.run(3);
    assert_eq!((studio.picture(map, 6, 2), studio.warnings()), ("...... ......".into(), String::new()));
}

#[test]
fn a_doubtful_rule_gets_a_warning_with_the_cause() {
    let obstacles = |matching| NavTiled::default().obstacles(matching);
    let cases = [
        (blocking(TiledMatch::class("water")), "`Crate`, `Portal`, `Water`; did you mean `Water`?"),
        (blocking(TiledMatch::property("solid", true)), "`cost`, `exit`"),
        (blocking(TiledMatch::property("cost", 77)), "the `cost` value `77`, but the file has `0.5`"),
        (blocking(TiledMatch::ids([99])), "below 16"),
        (blocking(TiledMatch::collision(0.5)), "no tile has a collision shape"),
        (blocking(TiledMatch::layer("Things")), "give it to `obstacles`"),
        (blocking(TiledMatch::class("Crate")), "give it to `obstacles`"),
        (
            NavTiled::default().links(TiledMatch::class("Crate"), "exit"),
            "none of them has the property `exit`",
        ),
        (obstacles(TiledMatch::layer("Walls")), "give it to `tiles`"),
        (
            blocking(TiledMatch::layer("Walls").and(TiledMatch::layer("Ground"))),
            "nothing has all that it names",
        ),
    ];
    for (rules, expected) in cases {
        let mut studio = Studio::new();
        studio.open_tiled("village.tmx", rules);
        studio.assert_warned(expected);
    }
}

#[test]
fn a_misspelt_layer_fails_with_the_known_ones() {
    for name in ["walls", "Wals", "Wlals", "Wall s"] {
        let mut studio = Studio::new();
        let map = studio.spawn_tiled("village.tmx", blocking(TiledMatch::layer(name)));
        let cause = studio.failure();
        assert!(cause.contains("`Bridges`, `Ground`, `Things`, `Walls`; write `Walls`"), "{cause}");
        assert!(
            studio
                .get::<EditorNames>(map)
                .unwrap()
                .to_string()
                .contains("class: `Crate`, `Portal`, `Water`\n")
        );
    }
}

#[test]
fn an_objects_class_replaces_that_of_its_tile() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("ownclass.tmx", NavTiled::default().obstacles(TiledMatch::class("Crate")));
    assert_eq!(studio.picture(map, 3, 1), "#..");
}

#[test]
fn an_empty_cell_does_not_wall_off_the_map_under_it() {
    let mut studio = Studio::new();
    let world = studio.open_world("overlap.world", NavTiled::default(), 2);
    assert_eq!(studio.steps(world, [0, 0], [5, 0]), Some(5));
}
