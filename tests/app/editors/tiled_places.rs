//! The grid is where the loader draws the ground.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::Studio;
use super::tiled::{SIX_BY_FOUR, TREES, blocking, ground, layer, tileset};
use crate::game::at;

const ANCHORS: [TilemapAnchor; 11] = [
    TilemapAnchor::None,
    TilemapAnchor::Center,
    TilemapAnchor::BottomLeft,
    TilemapAnchor::BottomCenter,
    TilemapAnchor::BottomRight,
    TilemapAnchor::CenterLeft,
    TilemapAnchor::CenterRight,
    TilemapAnchor::TopLeft,
    TilemapAnchor::TopCenter,
    TilemapAnchor::TopRight,
    TilemapAnchor::Custom(Vec2::new(0.2, -0.1)),
];

fn orientations() -> Vec<String> {
    let size = r#"width="6" height="4" tileheight="16""#;
    let hexes = [("x", "odd"), ("x", "even"), ("y", "odd"), ("y", "even")].map(|(axis, index)| {
        format!(r#"orientation="hexagonal" {size} tilewidth="16" hexsidelength="8" staggeraxis="{axis}" staggerindex="{index}""#)
    });
    [SIX_BY_FOUR.to_owned(), format!(r#"orientation="isometric" {size} tilewidth="32""#)]
        .into_iter()
        .chain(hexes)
        .collect()
}

impl Studio {
    /// The middle of each tile's picture on the layers of this name.
    pub(super) fn drawn_tiles(&mut self, name: &str) -> Vec<Vec2> {
        self.run(3);
        let mut tiles = self.world_mut().query::<(&TilePos, &TilemapId)>();
        let mut tilemaps = self.world_mut().query::<(
            (&GlobalTransform, &ChildOf),
            (&TilemapSize, &TilemapGridSize, &TilemapTileSize),
            (&TilemapType, &TilemapAnchor),
        )>();
        let mut middles = Vec::new();
        for (pos, id) in tiles.iter(self.world()) {
            let ((transform, layer), (size, grid_size, tile_size), (map_type, anchor)) =
                tilemaps.get(self.world(), id.0).unwrap();
            if self.get::<TiledName>(layer.parent()).unwrap().0 == name {
                let drawn = pos.center_in_world(size, grid_size, tile_size, map_type, anchor);
                middles.push(transform.transform_point(drawn.extend(0.0)).truncate());
            }
        }
        middles
    }

    /// Each tile of the layers named `Ground` must be drawn on the centre of an open cell, and no two on one.
    #[track_caller]
    fn assert_ground_is_on_cells(&mut self, count: usize, case: &str) {
        let mut cells = std::collections::BTreeSet::new();
        for drawn in self.drawn_tiles("Ground") {
            let cell =
                self.grid().tile_at(drawn).unwrap_or_else(|| panic!("{case}: {drawn} is off the grid"));
            let ours = self.grid().to_world(cell).unwrap().truncate();
            assert!(ours.distance(drawn) < 1e-2, "{case}: {cell} is drawn at {drawn}, not {ours}");
            cells.extend(self.grid().cost(&Mover::default(), cell).map(|_| cell));
        }
        assert_eq!(cells.len(), count, "{case}");
    }
}

#[test]
fn cells_are_on_the_ground_for_each_anchor_orientation_and_mix_of_sizes() {
    let trees = layer(r#"id="2" name="Trees""#, 0, &[([5, 3], 5)]);
    let mixes = [
        format!("{}{}", tileset(""), ground()),
        format!("{}{TREES}{}{trees}", tileset(""), ground()),
        format!("{}{TREES}{}", tileset(""), layer(r#"id="1" name="Ground""#, 5, &[])),
        format!(
            r#"{}{TREES}<group id="9" offsetx="40" offsety="-7">{}</group>{trees}"#,
            tileset(r#"<tileoffset x="3" y="5"/>"#),
            layer(r#"id="1" name="Ground" offsetx="2" offsety="20""#, 1, &[])
        ),
    ];
    for (attributes, content) in
        orientations().iter().flat_map(|it| mixes.iter().map(move |content| (it, content)))
    {
        let mut studio = Studio::new();
        let place = Transform::from_xyz(100.0, -50.0, 0.0).with_scale(Vec3::splat(2.0));
        let map = studio.open_text(attributes, content, (NavTiled::default(), place));
        for anchor in ANCHORS {
            studio.edit(map).insert(anchor);
            studio.assert_ground_is_on_cells(24, &format!("{attributes} {anchor:?} {content}"));
        }
    }
}

#[test]
fn a_tall_tile_does_not_shift_the_grid() {
    let mut studio = Studio::new();
    studio.open_tiled("tall.tmx", (NavTiled::default(), TilemapAnchor::BottomLeft));
    assert_eq!(studio.grid().to_world(at(2, 2)).unwrap().truncate(), Vec2::splat(40.0));
}

#[test]
fn the_maps_of_a_world_line_up_whatever_their_tiles_and_sizes() {
    let narrow = r#"<layer id="1" name="Ground" width="2" height="4"><data encoding="csv">1,1,1,1,1,1,1,1</data></layer>"#;
    // The narrow map lies along the last column of the other.
    let worlds = [
        (SIX_BY_FOUR.to_owned(), [96, 64], [96, 0, 32, 64]),
        (orientations().remove(1), [160, 80], [96, 48, 96, 48]),
    ];
    for (attributes, [width, height], [x, y, narrow_width, narrow_height]) in worlds {
        let mut studio = Studio::new();
        let trees = layer(r#"id="2" name="Trees""#, 0, &[([1, 1], 5)]);
        studio.write(
            "wide.tmx",
            &format!(r#"<map version="1.10" {attributes}>{}{TREES}{}{trees}</map>"#, tileset(""), ground()),
        );
        let attributes = attributes.replace(r#"width="6""#, r#"width="2""#);
        studio.write(
            "narrow.tmx",
            &format!(r#"<map version="1.10" {attributes}>{}{narrow}</map>"#, tileset("")),
        );
        studio.write(
            "both.world",
            &format!(
                r#"{{"type": "world", "maps": [{{"fileName": "wide.tmx", "x": 0, "y": 0, "width": {width}, "height": {height}}},
                   {{"fileName": "narrow.tmx", "x": {x}, "y": {y}, "width": {narrow_width}, "height": {narrow_height}}}]}}"#
            ),
        );
        let world = TiledWorld(studio.load("both.world"));
        let world = studio.spawn((world, NavTiled::default(), TilemapAnchor::Center));
        studio.wait_until(|game| game.get::<EditorGrid>(world).is_some());
        studio.assert_ground_is_on_cells(32, &attributes);
        let bounds = studio.grid().levels().next().unwrap().1;
        assert_eq!(bounds.size(), IVec2::new(7, 3), "{attributes}");
    }
}

#[test]
fn a_layer_counts_where_its_offset_draws_it() {
    let walls = layer(r#"id="2" name="Walls" offsetx="15" offsety="8""#, 0, &[([1, 1], 2), ([5, 0], 2)]);
    let content = format!(r#"{}{}<group id="9" offsetx="16">{walls}</group>"#, tileset(""), ground());
    let (mut studio, rules) = (Studio::new(), blocking(TiledMatch::layer("Walls")));
    let map = studio.open_text(SIX_BY_FOUR, &content, rules.clone());
    assert_eq!(studio.picture(map, 6, 2), "...... ...#..");
    studio.assert_warned("the layer `Walls` puts tiles outside the map");

    studio.edit(map).insert(rules.ignore_layer_offsets().ground_offset(Vec2::new(0.0, -5.0)));
    studio.update();
    assert_eq!(studio.picture(map, 6, 2), ".....# .#....");
    assert_eq!(studio.grid().to_world(at(0, 0)).unwrap().truncate(), Vec2::new(0.0, -5.0));
}

#[test]
fn an_overlay_or_tall_walls_with_more_tiles_are_not_the_ground() {
    let floor = layer(r#"id="1" name="Ground""#, 1, &[([0, 0], 0)]);
    for more in [layer(r#"id="2" offsety="-32""#, 2, &[]), layer(r#"id="2""#, 5, &[])] {
        let mut studio = Studio::new();
        studio.open_text(
            SIX_BY_FOUR,
            &(tileset("") + TREES + &floor + &more),
            (NavTiled::default(), TilemapAnchor::TopLeft),
        );
        studio.assert_ground_is_on_cells(23, &more);
    }
}

#[test]
fn an_old_file_whose_layers_have_no_ids_is_read() {
    let content = format!(
        "{}{}{}",
        tileset(""),
        layer(r#"name="Ground""#, 1, &[]),
        layer(r#"name="Walls""#, 0, &[([1, 0], 2)])
    );
    let mut studio = Studio::new();
    let map = studio.open_text(SIX_BY_FOUR, &content, blocking(TiledMatch::layer("Walls")));
    assert_eq!(studio.picture(map, 6, 1), ".#....");
}

#[test]
fn a_hex_map_of_odd_height_has_the_neighbours_that_it_has_in_tiled() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("hex3.tmx", NavTiled::default());
    assert_eq!((studio.steps(map, [1, 0], [0, 1]), studio.warnings()), (Some(1), String::new()));
    studio.assert_ground_is_on_cells(2, "hex3");
}

#[test]
fn a_hex_that_is_turned_by_a_third_is_drawn_and_counts() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("hexturn.tmx", NavTiled::default());
    assert_eq!(studio.picture(map, 3, 2), "... ###");
    studio.assert_ground_is_on_cells(3, "hexturn");

    let mut studio = Studio::new();
    let map = studio.open_tiled("hexturn_wall.tmx", blocking(TiledMatch::layer("Walls")));
    assert_eq!(studio.picture(map, 3, 1), ".#.");

    // The parser takes a turned tile for one of the last tileset.
    let cells = layer(r#"id="1" name="Ground""#, 1, &[([1, 0], 1 << 28 | 2), ([2, 0], 1 << 28 | 5)]);
    let (mut studio, rules) = (Studio::new(), blocking(TiledMatch::tileset("t").and(TiledMatch::ids([1]))));
    let map = studio.open_text(&orientations()[4], &(tileset("") + TREES + &cells), rules);
    assert_eq!(studio.picture(map, 3, 1), ".#.");
}

#[test]
fn an_infinite_map_has_its_origin_on_its_place_in_a_world() {
    let mut studio = Studio::new();
    let world = studio.open_world("endless.world", NavTiled::default(), 2);
    assert_eq!(studio.steps(world, [-2, 0], [1, 0]), Some(3));
    studio.assert_ground_is_on_cells(5, "endless");

    studio.resave("endless_a.tmx", r#"y="-16""#, r#"y="-32""#);
    let moved = studio.cell(world, 0, -17);
    studio.wait_until(|game| game.grid().cost(&Mover::default(), moved).is_some());
    assert_eq!(studio.steps(world, [-2, 0], [1, 0]), Some(3));
    studio.assert_ground_is_on_cells(5, "endless, with a chunk further up");
}

#[test]
fn an_infinite_map_whose_layers_are_all_in_groups_loads_or_says_why_not() {
    let mut studio = Studio::new();
    let map = studio.open_tiled("grouped.tmx", NavTiled::default());
    assert_eq!(studio.steps(map, [0, 0], [31, 15]), Some(46));
    studio.assert_ground_is_on_cells(512, "grouped");

    let mut studio = Studio::new();
    studio.resave("grouped.tmx", r#"x="16""#, r#"x="-16""#);
    studio.spawn_tiled("grouped.tmx", NavTiled::default());
    assert!(studio.failure().contains("the grouped layer `Ground`"));
}
