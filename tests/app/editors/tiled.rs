use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::Studio;
use crate::game::{Heard, at, four_way};

fn village_rules() -> NavTiled {
    NavTiled::default()
        .tiles(TiledMatch::layer("Walls"), NavTile::BLOCKED)
        .tiles(TiledMatch::class("Water"), NavTile::BLOCKED)
        .tiles(TiledMatch::layer("Bridges"), NavTile::OPEN)
        .cost_property("cost")
        .obstacles(TiledMatch::class("Crate"))
        .links(TiledMatch::class("Portal"), "exit")
}

/// A map of 4×3 cells in which tile 1 is floor and tile 3 a wall.
fn small_map(attributes: &str, cells: &str, objects: &str) -> String {
    format!(
        r#"<map version="1.10" {attributes} width="4" height="3" infinite="0">
             <tileset firstgid="1" source="tiles.tsx"/>
             <group id="2" name="Town">
               <layer id="1" name="Ground" width="4" height="3"><data encoding="csv">{cells}</data></layer>
             </group>
             <objectgroup id="3" name="Things">{objects}</objectgroup>
           </map>"#
    )
}

pub const SIX_BY_FOUR: &str =
    r#"orientation="orthogonal" width="6" height="4" tilewidth="16" tileheight="16""#;
/// Its tile is number 5 on a layer.
pub const TREES: &str = r#"<tileset firstgid="5" name="trees" tilewidth="48" tileheight="80" tilecount="1" columns="1">
    <image source="tree.png" width="48" height="80"/></tileset>"#;

/// Four tiles of 16 pixels, which are numbers 1 to 4 on a layer.
pub fn tileset(content: &str) -> String {
    format!(
        r#"<tileset firstgid="1" name="t" tilewidth="16" tileheight="16" tilecount="4" columns="4">
           <image source="t.png" width="64" height="16"/>{content}</tileset>"#
    )
}

/// A layer of 6×4 cells, of which those that are not listed hold `rest`.
pub fn layer(attributes: &str, rest: u32, cells: &[([u32; 2], u32)]) -> String {
    let number =
        |index: u32| cells.iter().find(|cell| cell.0 == [index % 6, index / 6]).map_or(rest, |cell| cell.1);
    let numbers: Vec<_> = (0..24).map(|index| number(index).to_string()).collect();
    format!(
        r#"<layer {attributes} width="6" height="4"><data encoding="csv">{}</data></layer>"#,
        numbers.join(",")
    )
}

pub fn ground() -> String {
    layer(r#"id="1" name="Ground""#, 1, &[])
}

pub fn blocking(matching: TiledMatch) -> NavTiled {
    NavTiled::default().tiles(matching, NavTile::BLOCKED)
}

const SQUARES: &str = r#"orientation="orthogonal" tilewidth="32" tileheight="32""#;
const FLOOR: &str = "1,1,1,1, 1,1,1,1, 1,1,1,1";

fn walls() -> NavTiled {
    NavTiled::default().tiles(TiledMatch::tileset("tiles").and(TiledMatch::ids([2])), NavTile::BLOCKED)
}

impl Studio {
    pub(super) fn spawn_tiled(&mut self, file: &str, extras: impl Bundle) -> Entity {
        let map = TiledMap(self.load(file));
        self.spawn((map, extras))
    }

    /// Opens a map of these attributes and this content.
    pub(super) fn open_text(&mut self, attributes: &str, content: &str, extras: impl Bundle) -> Entity {
        self.write("own.tmx", &format!(r#"<map version="1.10" {attributes} infinite="0">{content}</map>"#));
        self.open_tiled("own.tmx", extras)
    }

    pub(super) fn open_world(&mut self, file: &str, rules: NavTiled, map_count: usize) -> Entity {
        let world = TiledWorld(self.load(file));
        let world = self.spawn((world, rules));
        self.wait_until(|game| {
            let maps = game.get::<Children>(world).into_iter().flatten();
            maps.filter(|&&map| game.get::<EditorGrid>(map).is_some()).count() == map_count
        });
        world
    }

    pub(super) fn open_tiled(&mut self, file: &str, extras: impl Bundle) -> Entity {
        let map = self.spawn_tiled(file, extras);
        self.wait_until(|game| game.get::<EditorGrid>(map).is_some());
        map
    }
}

#[test]
fn version_1_map_opens_whole() {
    let mut studio = Studio::new();
    let map = studio.spawn_tiled("village.tmx", village_rules());
    let through_portal = studio.first_answer(PathRequest::to(at(28, 13)).starting_at(at(10, 1)));
    assert_eq!(through_portal.unwrap().cost(), 2.0);

    let costs = [[0, 0], [6, 2], [14, 0], [15, 7], [3, 7], [5, 10], [1, 1], [12, 7]]
        .map(|[x, y]| studio.cost_of(map, x, y));
    assert_eq!(costs, [Some(1.0), None, None, Some(1.0), Some(0.5), Some(4.0), Some(2.0), None]);
    assert_eq!(studio.get::<EditorGrid>(map).unwrap().to_editor(at(3, 15)), IVec2::new(3, 0));
}

#[test]
fn tiles_and_objects_are_on_their_cells_in_every_orientation() {
    let hexes = |axis, index| {
        format!(
            r#"orientation="hexagonal" tilewidth="32" tileheight="32" hexsidelength="16" staggeraxis="{axis}" staggerindex="{index}""#
        )
    };
    let isometric = r#"orientation="isometric" tilewidth="64" tileheight="32""#;
    // Each with the editor's pixels of cell (1, 1).
    let layouts = [
        (SQUARES.to_owned(), [48, 48]),
        (isometric.to_owned(), [48, 48]),
        (hexes("x", "odd"), [40, 64]),
        (hexes("x", "even"), [40, 48]),
        (hexes("y", "odd"), [64, 40]),
        (hexes("y", "even"), [48, 40]),
    ];
    for (attributes, [x, y]) in layouts {
        let mut studio = Studio::new();
        let rock = format!(r#"<object id="1" type="Rock" x="{x}" y="{y}"><point/></object>"#);
        studio.write("small.tmx", &small_map(&attributes, "1,1,1,3, 1,1,1,1, 1,1,1,1", &rock));
        let place =
            (TilemapAnchor::Center, Transform::from_xyz(100.0, -50.0, 0.0).with_scale(Vec3::splat(2.0)));
        let map = studio.open_tiled("small.tmx", (walls().obstacles(TiledMatch::class("Rock")), place));
        studio.run(2);
        assert_eq!(
            [[3, 0], [1, 1], [0, 0]].map(|[x, y]| studio.cost_of(map, x, y)),
            [None, None, Some(1.0)],
            "{attributes}"
        );
    }
}

#[test]
fn saving_the_file_sends_agents_a_new_way() {
    let mut studio = Studio::new();
    studio.write("small.tmx", &small_map(SQUARES, FLOOR, ""));
    let map = studio.open_tiled("small.tmx", walls());
    let start = Transform::from_translation(studio.grid().to_world(at(0, 0)).unwrap());
    let agent = studio.spawn((start, four_way(), FollowPath::new(1e-4), PathRequest::to(at(3, 0))));
    studio.update();
    assert_eq!(studio.get::<Path>(agent).unwrap().cost(), 3.0);

    studio.resave("small.tmx", FLOOR, "1,1,1,1, 1,1,3,1, 1,1,3,1");
    studio.wait_until(|game| game.get::<Path>(agent).is_some_and(|path| path.cost() == 7.0));
    studio.follow(agent).set_speed(4.0);
    studio.arrive(agent);
    assert_eq!(studio.heard(agent), [Heard::Found, Heard::Found, Heard::Arrived(at(3, 0))]);

    studio.edit(map).remove::<NavTiled>();
    studio.update();
    assert_eq!(studio.grid().levels().count(), 0);
}

#[test]
fn an_obstacle_goes_with_its_object() {
    let mut studio = Studio::new();
    studio.write(
        "small.tmx",
        &small_map(SQUARES, FLOOR, r#"<object id="1" x="32" y="0" width="64" height="64"/>"#),
    );
    let map = studio.open_tiled("small.tmx", walls().obstacles(TiledMatch::layer("Things")));
    let covered = |studio: &Studio| {
        (0..12).filter(|index| studio.cost_of(map, index % 4, index / 4).is_none()).collect::<Vec<_>>()
    };
    assert_eq!(covered(&studio), [1, 2, 5, 6]);

    let object = studio.object(map);
    studio.edit(object).despawn();
    studio.update();
    assert_eq!(covered(&studio), [0; 0]);
}

#[test]
fn a_world_joins_its_maps() {
    let mut studio = Studio::new();
    studio.write("west.tmx", &small_map(SQUARES, "1,1,1,1, 1,1,1,3, 1,1,1,3", ""));
    studio.write("east.tmx", &small_map(SQUARES, FLOOR, ""));
    let entry =
        |file, x| format!(r#"{{"fileName": "{file}.tmx", "x": {x}, "y": 0, "width": 128, "height": 96}}"#);
    studio.write(
        "both.world",
        &format!(r#"{{"type": "world", "maps": [{}, {}]}}"#, entry("west", 0), entry("east", 128)),
    );
    let world = TiledWorld(studio.load("both.world"));
    let world = studio.spawn((world, walls()));
    assert_eq!(studio.first_answer(PathRequest::to(at(7, 0)).starting_at(at(0, 0))).unwrap().cost(), 11.0);
    assert_eq!(studio.cell(world, 7, 2), at(7, 0));
}

#[test]
fn a_map_that_cannot_load_fails_waiting_requests() {
    let staggered =
        r#"orientation="staggered" tilewidth="64" tileheight="32" staggeraxis="y" staggerindex="odd""#;
    for text in [
        None,
        Some("<map".to_owned()),
        Some(small_map(staggered, FLOOR, "")),
        Some(small_map(SQUARES, FLOOR, "").replace("tiles.tsx", "gone.tsx")),
    ] {
        let mut studio = Studio::new();
        text.inspect(|text| studio.write("bad.tmx", text));
        studio.spawn_tiled("bad.tmx", NavTiled::default());
        let cause = studio.failure();
        assert!(cause.contains("bad.tmx"), "{cause}");

        studio.spawn_tiled("village.tmx", village_rules());
        assert!(studio.first_answer(PathRequest::to(at(1, 0)).starting_at(at(0, 0))).is_ok());
    }
}
