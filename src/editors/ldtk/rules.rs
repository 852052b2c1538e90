use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_ecs_ldtk::ldtk::{Definitions, LayerDefinition, LdtkJson, Type};
use bevy_ecs_ldtk::prelude::*;
use serde::{Deserialize, Serialize};

use crate::editors::reading::require;
use crate::{NavLevel, NavTile};

/// Makes the levels of the LDtk project on this entity navigable, as they are spawned.
///
/// Every cell of a level is open. Then the rules apply in order, and the last one that matches a
/// cell decides. Cells have the finest grid size of the layers that the rules can match. With
/// `UseWorldTranslation` the levels join into one map, and a level's depth is added to its [`NavLevel`].
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// let rules = NavLdtk::default()
///     .tiles(LdtkMatch::layer("Collisions"), NavTile::BLOCKED)
///     .tiles(LdtkMatch::value_name("ladder"), NavTile::cost(2.0))
///     .tiles(LdtkMatch::tag("Mud"), NavTile::cost(4.0))
///     .obstacles("Chest")
///     .links("Portal", "exit");
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[component(on_remove = super::unmark)]
#[reflect(opaque, Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[serde(default)]
pub struct NavLdtk {
    pub(super) level: NavLevel,
    pub(super) everywhere: NavTile,
    pub(super) tiles: Vec<(LdtkMatch, NavTile)>,
    pub(super) obstacles: Vec<String>,
    pub(super) links: Vec<(String, String)>,
}

/// Picks cells by the names that they have in LDtk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LdtkMatch(Vec<Test>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Test {
    Layer(String),
    Value(i32),
    ValueName(String),
    Tag(String),
}

impl NavLdtk {
    /// Sets what every cell is before the rules apply.
    #[must_use]
    pub fn everywhere(self, tile: NavTile) -> Self {
        Self { everywhere: tile, ..self }
    }

    /// Adds a rule: cells that match are like this.
    #[must_use]
    pub fn tiles(mut self, matching: LdtkMatch, tile: NavTile) -> Self {
        self.tiles.push((matching, tile));
        self
    }

    /// Entities with this identifier or tag block the cells whose centres they cover, and at least
    /// one. The obstacle follows the spawned entity, and goes with it.
    #[must_use]
    pub fn obstacles(mut self, entity: impl Into<String>) -> Self {
        self.obstacles.push(entity.into());
        self
    }

    /// Entities with this identifier or tag are one-way links to the entity or the point in this field.
    #[must_use]
    pub fn links(mut self, entity: impl Into<String>, field: impl Into<String>) -> Self {
        self.links.push((entity.into(), field.into()));
        self
    }

    /// Puts the project on another level than 0.
    #[must_use]
    pub fn level(self, level: NavLevel) -> Self {
        Self { level, ..self }
    }

    /// Checks the rules against the project, and finds the size of a cell in pixels.
    pub(super) fn cell_size(&self, project: &LdtkJson) -> Result<i32, String> {
        let definitions = &project.defs;
        let is_named = |name: &str| {
            let name = name.to_owned();
            definitions
                .entities
                .iter()
                .filter(move |entity| entity.identifier == name || entity.tags.contains(&name))
        };
        let entities = definitions
            .entities
            .iter()
            .flat_map(|entity| entity.tags.iter().chain([&entity.identifier]))
            .cloned()
            .collect();
        for name in self.obstacles.iter().chain(self.links.iter().map(|rule| &rule.0)) {
            require("entity", name, &entities)?;
        }
        for (name, field) in &self.links {
            require(
                "field",
                field,
                &is_named(name)
                    .flat_map(|entity| &entity.field_defs)
                    .map(|field| field.identifier.clone())
                    .collect(),
            )?;
        }
        self.tiles.iter().try_for_each(|rule| rule.0.check(definitions))?;
        let used = definitions
            .layers
            .iter()
            .filter(|layer| self.tiles.iter().any(|rule| rule.0.may_match(definitions, layer)));
        let size =
            used.map(|layer| layer.grid_size).reduce(common_divisor).unwrap_or(project.default_grid_size);
        if size > 0 { Ok(size) } else { Err(format!("the grid size {size} is not positive")) }
    }
}

fn common_divisor(a: i32, b: i32) -> i32 {
    a.checked_rem(b).map_or(a, |rest| common_divisor(b, rest))
}

impl LdtkMatch {
    /// Cells of this layer that hold anything: a value on an IntGrid layer, and a tile on others.
    pub fn layer(name: impl Into<String>) -> Self {
        Self(vec![Test::Layer(name.into())])
    }

    /// Cells with this IntGrid value. An empty cell has 0.
    pub fn value(value: i32) -> Self {
        Self(vec![Test::Value(value)])
    }

    /// Cells with the IntGrid value of this name.
    pub fn value_name(name: impl Into<String>) -> Self {
        Self(vec![Test::ValueName(name.into())])
    }

    /// Cells with a tile that has this enum tag in its tileset.
    pub fn tag(name: impl Into<String>) -> Self {
        Self(vec![Test::Tag(name.into())])
    }

    /// Cells of one layer that both match.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn allows_layer(&self, layer: &LayerDefinition) -> bool {
        self.0.iter().all(|test| !matches!(test, Test::Layer(name) if *name != layer.identifier))
    }

    fn check(&self, definitions: &Definitions) -> Result<(), String> {
        let values = || {
            definitions
                .layers
                .iter()
                .filter(|layer| self.allows_layer(layer))
                .flat_map(|layer| &layer.int_grid_values)
        };
        let mut tests: Vec<&Test> = self.0.iter().collect();
        tests.sort_by_key(|test| !matches!(test, Test::Layer(_)));
        tests.into_iter().try_for_each(|test| match test {
            Test::Layer(name) => require(
                "layer",
                name,
                &definitions.layers.iter().map(|layer| layer.identifier.clone()).collect(),
            ),
            Test::Value(0) => Ok(()),
            Test::Value(value) => require(
                "IntGrid value",
                &value.to_string(),
                &values().map(|value| value.value.to_string()).collect(),
            ),
            Test::ValueName(name) => require(
                "IntGrid value",
                name,
                &values().filter_map(|value| value.identifier.clone()).collect(),
            ),
            Test::Tag(name) => {
                let tags = definitions.tilesets.iter().flat_map(|tileset| &tileset.enum_tags);
                require("enum tag", name, &tags.map(|tag| tag.enum_value_id.clone()).collect())
            }
        })
    }

    pub(super) fn may_match(&self, definitions: &Definitions, layer: &LayerDefinition) -> bool {
        self.0.iter().all(|test| match test {
            Test::Layer(name) => *name == layer.identifier,
            Test::Value(0) => layer.purple_type == Type::IntGrid,
            Test::Value(number) => layer.int_grid_values.iter().any(|value| value.value == *number),
            Test::ValueName(name) => {
                layer.int_grid_values.iter().any(|value| value.identifier.as_ref() == Some(name))
            }
            Test::Tag(name) => {
                !tagged(definitions, layer.tileset_def_uid.or(layer.auto_tileset_def_uid), name).is_empty()
            }
        })
    }

    /// Which cells of a layer match, row by row from the top. The layer's size must have been checked.
    pub(super) fn cells(
        &self,
        definitions: &Definitions,
        definition: &LayerDefinition,
        layer: &LayerInstance,
    ) -> Vec<bool> {
        let count = layer.c_wid as usize * layer.c_hei as usize;
        let with_value = |wanted: &dyn Fn(i32) -> bool| {
            (0..count).map(|index| wanted(layer.int_grid_csv.get(index).copied().unwrap_or(0))).collect()
        };
        let with_tile = |wanted: &dyn Fn(i32) -> bool| {
            let mut cells = vec![false; count];
            for tile in layer.grid_tiles.iter().chain(&layer.auto_layer_tiles).filter(|tile| wanted(tile.t)) {
                let cell = (tile.px.as_vec2() / layer.grid_size as f32).round().as_ivec2();
                if (0..layer.c_wid).contains(&cell.x) && (0..layer.c_hei).contains(&cell.y) {
                    cells[(cell.y * layer.c_wid + cell.x) as usize] = true;
                }
            }
            cells
        };
        let masks = self.0.iter().filter_map(|test| match test {
            Test::Layer(_) => None,
            Test::Value(number) => Some(with_value(&|value| value == *number)),
            Test::ValueName(name) => {
                let named =
                    definition.int_grid_values.iter().find(|value| value.identifier.as_ref() == Some(name));
                Some(with_value(&|value| named.is_some_and(|named| named.value == value)))
            }
            Test::Tag(name) => {
                let ids = tagged(definitions, layer.tileset_def_uid, name);
                Some(with_tile(&|id| ids.contains(&id)))
            }
        });
        let both = masks.reduce(|a: Vec<bool>, b| a.into_iter().zip(b).map(|(a, b)| a && b).collect());
        both.unwrap_or_else(|| {
            if definition.purple_type == Type::IntGrid {
                with_value(&|value| value != 0)
            } else {
                with_tile(&|_| true)
            }
        })
    }
}

fn tagged(definitions: &Definitions, tileset: Option<i32>, tag: &str) -> BTreeSet<i32> {
    let tags = definitions
        .tilesets
        .iter()
        .filter(|known| Some(known.uid) == tileset)
        .flat_map(|tileset| &tileset.enum_tags);
    tags.filter(|known| known.enum_value_id == tag).flat_map(|tag| tag.tile_ids.iter().copied()).collect()
}
