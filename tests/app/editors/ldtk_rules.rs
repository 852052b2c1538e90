//! LDtk projects as real games have them, and edits to their entities.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use serde_json::{Value, json};

use super::Studio;
use super::ldtk::keep_rules;

/// The order of the layers in the file.
const THINGS: usize = 0;
const COLLISIONS: usize = 1;
const GROUND: usize = 2;

fn walls() -> NavLdtk {
    NavLdtk::default().tiles(LdtkMatch::value_name("wall"), NavTile::BLOCKED)
}

impl Studio {
    fn write_changed(&mut self, change: impl FnOnce(&mut Value)) {
        let mut project =
            serde_json::from_slice(&std::fs::read(self.folder.path().join("keep.ldtk")).unwrap()).unwrap();
        change(&mut project);
        self.write("keep.ldtk", &project.to_string());
        self.lay_out_levels(true);
    }

    /// Opens both levels of the keep, after a change to its file.
    fn open_keep(&mut self, rules: NavLdtk, change: impl FnOnce(&mut Value)) -> Entity {
        self.write_changed(change);
        let project = self.spawn_ldtk("keep.ldtk", rules);
        self.wait_until(|game| game.get::<EditorGrid>(project).is_some());
        project
    }

    fn tile_on(&mut self, layer: &str, level: &str, [column, row]: [u32; 2]) -> Entity {
        let mut tiles = self.world_mut().query::<(Entity, &TilePos, &TilemapId)>();
        let name = |entity| self.get::<Name>(entity).unwrap().as_str();
        let is_on_layer =
            |tilemap| name(tilemap) == layer && name(self.get::<ChildOf>(tilemap).unwrap().parent()) == level;
        tiles
            .iter(self.world())
            .find(|tile| *tile.1 == TilePos::new(column, 15 - row) && is_on_layer(tile.2.0))
            .unwrap()
            .0
    }

    /// The crate on cell 6,2.
    fn first_crate(&mut self) -> Entity {
        let mut entities = self.world_mut().query::<(Entity, &EntityInstance)>();
        entities.iter(self.world()).find(|entity| entity.1.px == IVec2::new(192, 64)).unwrap().0
    }
}

#[test]
fn a_tileset_that_a_level_puts_in_place_keeps_its_tags() {
    let mut studio = Studio::new();
    let project = studio.open_keep(keep_rules(), |project| {
        let mut bare = project["defs"]["tilesets"][0].clone();
        (bare["uid"], bare["enumTags"]) = (json!(99), json!([]));
        project["defs"]["tilesets"].as_array_mut().unwrap().push(bare);
        project["defs"]["layers"][GROUND]["tilesetDefUid"] = json!(99);
        project["levels"][1]["layerInstances"][GROUND]["overrideTilesetUid"] = json!(1);
    });
    assert_eq!((studio.cost_of(project, 26, 2), studio.warnings()), (Some(4.0), String::new()));
}

#[test]
fn a_list_of_references_or_points_makes_a_link_to_each() {
    let list = |kind: &'static str, value: fn(&Value) -> Value| {
        move |project: &mut Value| {
            let things = &mut project["levels"][0]["layerInstances"][THINGS]["entityInstances"];
            let values = value(things);
            let field = &mut things[0]["fieldInstances"][0];
            (field["__type"], field["__value"]) = (json!(kind), values);
        }
    };
    let references = list("Array<EntityRef>", |things| {
        let far = &things[0]["fieldInstances"][0]["__value"];
        let mut near = far.clone();
        (near["entityIid"], near["levelIid"]) =
            (things[4]["iid"].clone(), json!("31de6259-45b4-45d8-b916-5217c17d15fc"));
        json!([far, null, near])
    });
    let points = list("Array<Point>", |_| json!([{"cx": 12, "cy": 11}, {"cx": 6, "cy": 2}]));
    for (change, exits) in [(references, [[27, 10], [12, 11]]), (points, [[12, 11], [6, 2]])] {
        let mut studio = Studio::new();
        let project = studio.open_keep(walls().links("Portal", "exit"), change);
        assert_eq!(exits.map(|exit| studio.steps(project, [2, 2], exit)), [Some(1); 2]);
    }
}

#[test]
fn rules_on_an_entity_layer_hold_while_its_entities_last() {
    let by_entity = LdtkMatch::layer("Things").and(LdtkMatch::entity("Crate"));
    let cases = [
        (walls().tiles(LdtkMatch::layer("Things"), NavTile::cost(3.0)), "#.3.#.3."),
        (walls().tiles(by_entity, NavTile::cost(3.0)), "#...#.3."),
        (walls().obstacles("Things"), "#.#.#.#."),
    ];
    for (rules, row) in cases {
        let mut studio = Studio::new();
        let project = studio.open_keep(rules, |_| {});
        assert_eq!((&studio.picture(project, 8, 3)[18..], &*studio.warnings()), (row, ""));
        let thing = studio.first_crate();
        studio.edit(thing).insert(Disabled);
        studio.update();
        assert_eq!(studio.cost_of(project, 6, 2), Some(1.0));
        studio.edit(thing).remove::<Disabled>();
        studio.update();
        assert_eq!(&studio.picture(project, 8, 3)[18..], row);
    }
}

#[test]
fn groups_of_values_and_custom_data_match() {
    let rules = NavLdtk::default()
        .tiles(LdtkMatch::value_group("Wet"), NavTile::cost(9.0))
        .tiles(LdtkMatch::custom_data("sticky"), NavTile::cost(5.0));
    let mut studio = Studio::new();
    let project = studio.open_keep(rules, |project| {
        let definitions = &mut project["defs"];
        definitions["layers"][COLLISIONS]["intGridValuesGroups"] =
            json!([{"uid": 1, "identifier": "Wet", "color": null}]);
        definitions["layers"][COLLISIONS]["intGridValues"][1]["groupUid"] = json!(1);
        definitions["tilesets"][0]["customData"] = json!([{"tileId": 3, "data": "brown\r\n sticky"}]);
    });
    assert_eq!(
        [0, 18, 26].map(|column| studio.cost_of(project, column, 2)),
        [Some(1.0), Some(9.0), Some(5.0)]
    );
}

#[test]
fn entities_get_the_level_of_their_depth() {
    for (depth, level) in [(2, NavLevel(2)), (-1, NavLevel(u16::MAX))] {
        let mut studio = Studio::new();
        let project =
            studio.open_keep(keep_rules(), |project| project["levels"][0]["worldDepth"] = json!(depth));
        let (thing, cell) = (studio.first_crate(), |studio: &Studio, column, row| {
            studio.cell(project, column, row).on(level)
        });
        assert_eq!(studio.get(thing), Some(&level));
        assert_eq!(studio.grid().cost(&Mover::default(), cell(&studio, 6, 2)), None);

        let goal = studio.cell(project, 26, 10);
        let request = PathRequest::to(goal).starting_at(cell(&studio, 1, 2));
        assert_eq!(studio.first_answer(request).unwrap().cost(), 3.0);
    }
}

#[test]
fn offsets_of_layers_count() {
    let mut studio = Studio::new();
    let project = studio.open_keep(keep_rules(), |project| {
        for (layer, x, y) in [(THINGS, 36, 0), (COLLISIONS, 4, 0), (GROUND, 4, 64)] {
            project["defs"]["layers"][layer]["pxOffsetX"] = json!(x);
            for level in 0..2 {
                let instance = &mut project["levels"][level]["layerInstances"][layer];
                (instance["__pxTotalOffsetX"], instance["__pxTotalOffsetY"]) = (json!(x), json!(y));
            }
        }
    });
    assert_eq!(&studio.picture(project, 9, 3)[20..], "#...#..#.");
    assert_eq!([2, 4].map(|row| studio.cost_of(project, 26, row)), [Some(1.0), Some(4.0)]);
    assert_eq!(
        studio.grid().to_world(studio.cell(project, 0, 0)).unwrap().truncate(),
        Vec2::new(20.0, -16.0)
    );
}

#[test]
fn levels_that_touch_join_wherever_they_lie() {
    let mut studio = Studio::new();
    studio.open_keep(walls(), |project| {
        (project["levels"][0]["worldX"], project["levels"][1]["worldX"]) = (json!(-464), json!(16));
        project["levels"][1]["pxHei"] = json!(500);
    });
    assert_eq!(studio.grid().levels().next().unwrap().1.width() + 1, 30);
    studio.assert_warned("the height of `Garden` is no whole number of cells");
}

#[test]
fn levels_that_lie_on_each_other_fail_the_map() {
    let mut studio = Studio::new();
    studio.write_changed(|project| {
        for level in project["levels"].as_array_mut().unwrap() {
            level["worldX"] = json!(-1);
            level["worldY"] = json!(-1);
        }
    });
    studio.spawn_ldtk("keep.ldtk", walls());
    assert!(studio.failure().contains("a free or GridVania layout"));
}

#[test]
fn a_thin_entity_between_cells_is_a_thin_wall() {
    let mut studio = Studio::new();
    let project = studio.open_keep(keep_rules(), |project| {
        let door = &mut project["levels"][0]["layerInstances"][THINGS]["entityInstances"][1];
        (door["px"], door["width"]) = (json!([222, 64]), json!(4));
    });
    assert_eq!(studio.steps(project, [6, 2], [7, 2]), Some(3));
}

#[derive(Bundle, Default, LdtkIntCell)]
struct OwnWall {
    name: Name,
}

#[test]
fn the_grid_follows_edits_to_the_loaders_tiles() {
    let mut studio = Studio::new();
    // This leaves `IntGridCell` off the walls.
    studio.register_ldtk_int_cell::<OwnWall>(1);
    let project = studio.open_keep(keep_rules(), |_| {});
    let [cut, hidden] = [1, 2].map(|row| studio.tile_on("Collisions", "Keep", [4, row]));
    let (water, mud) =
        (studio.tile_on("Collisions", "Garden", [3, 2]), studio.tile_on("Ground", "Garden", [11, 2]));
    let costs = |studio: &Studio| {
        [[4, 1], [4, 2], [18, 2], [26, 2]].map(|[x, y]| studio.cost_of(project, x, y).unwrap_or(0.0))
    };
    assert_eq!(costs(&studio), [0.0, 0.0, 9.0, 4.0]);

    studio.edit(cut).despawn();
    studio.edit(hidden).insert(Disabled);
    studio.edit(water).get_mut::<IntGridCell>().unwrap().value = 1;
    studio.edit(mud).get_mut::<TileTextureIndex>().unwrap().0 = 0;
    studio.update();
    assert_eq!(costs(&studio), [1.0, 1.0, 0.0, 1.0]);

    studio.edit(hidden).remove::<Disabled>();
    studio.edit(mud).insert(NavTile::cost(6.0));
    studio.update();
    assert_eq!(costs(&studio), [1.0, 0.0, 0.0, 6.0]);

    studio.edit(project).insert(keep_rules());
    studio.update();
    assert_eq!(costs(&studio), [1.0, 0.0, 0.0, 6.0], "new rules keep the edits");
}

#[test]
fn layers_that_the_loader_leaves_out_count() {
    let mut studio = Studio::new();
    let layer_identifiers = ["Things", "Collisions", "Ground"].map(String::from).into();
    studio.lay_out_levels(true);
    studio.world_mut().resource_mut::<LdtkSettings>().exclusions = SpawnExclusions { layer_identifiers };
    let project = studio.spawn_ldtk("keep.ldtk", keep_rules());
    studio.wait_until(|game| game.get::<EditorGrid>(project).is_some());
    assert_eq!(
        [4, 5, 6, 26].map(|column| studio.cost_of(project, column, 2)),
        [None, Some(1.0), None, Some(4.0)]
    );
}

#[test]
fn a_doubtful_rule_gets_a_warning_with_the_cause() {
    let blocking = |matching| NavLdtk::default().tiles(matching, NavTile::BLOCKED);
    let cases = [
        (blocking(LdtkMatch::layer("Walls")), "`Collisions`, `Ground`, `Things`"),
        (blocking(LdtkMatch::value_name("lava")), "`wall`, `water`"),
        (blocking(LdtkMatch::value(7)), "`1`, `2`"),
        (blocking(LdtkMatch::tag("Ice")), "`Mud`"),
        (blocking(LdtkMatch::layer("Ground").and(LdtkMatch::value(1))), "can never match"),
        (blocking(LdtkMatch::value(1).and(LdtkMatch::value_name("water"))), "can never match"),
        (NavLdtk::default().obstacles("Chest"), "`Crate`, `Portal`"),
        (NavLdtk::default().obstacles("Ground"), "holds no entities"),
        (NavLdtk::default().links("Portal", "target"), "`exit`"),
    ];
    for (rules, expected) in cases {
        let mut studio = Studio::new();
        studio.open_keep(rules, |_| {});
        studio.assert_warned(expected);
    }
}

#[test]
fn a_project_from_an_older_editor_fails_with_the_way_round() {
    let mut studio = Studio::new();
    studio.write_changed(|project| drop(project.as_object_mut().unwrap().remove("dummyWorldIid")));
    studio.spawn_ldtk("keep.ldtk", walls());
    assert!(studio.failure().contains("before LDtk 1.5, open and save it"));
}

#[test]
fn cells_are_those_of_the_layers_where_none_has_the_default_size() {
    let mut studio = Studio::new();
    let project = studio.spawn_ldtk("coarse.ldtk", NavLdtk::default().obstacles("Crate"));
    studio.wait_until(|game| game.get::<EditorGrid>(project).is_some());
    assert_eq!(studio.picture(project, 4, 2).matches('.').count(), 7);
}

#[test]
fn a_cell_whose_value_was_removed_stays_open_under_new_rules() {
    let mut studio = Studio::new();
    let project = studio.open_keep(walls(), |_| {});
    let open = |studio: &Studio| studio.picture(project, 40, 20).matches('.').count();
    let mut cells = studio.world_mut().query::<(Entity, &IntGridCell)>();
    let (before, wall) =
        (open(&studio), cells.iter(studio.world()).find(|cell| cell.1.value == 1).unwrap().0);
    studio.edit(wall).remove::<IntGridCell>();
    studio.update();
    assert_eq!(open(&studio), before + 1);
    studio.edit(project).insert(walls().allow_missing_names());
    studio.update();
    assert_eq!(open(&studio), before + 1);
}
