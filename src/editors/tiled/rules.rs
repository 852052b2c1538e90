use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{self, Layer, LayerType, PropertyValue};
use serde::{Deserialize, Serialize};

use crate::editors::reading::require;
use crate::{NavLevel, NavTile};

/// Makes the `TiledMap` or `TiledWorld` on this entity navigable.
///
/// A cell is open if any layer has a tile there, and blocked otherwise. Then the rules apply in
/// order, and the last one that matches a tile of the cell decides.
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// let rules = NavTiled::default()
///     .tiles(TiledMatch::layer("Walls"), NavTile::BLOCKED)
///     .tiles(TiledMatch::class("Water"), NavTile::BLOCKED)
///     .tiles(TiledMatch::layer("Bridges"), NavTile::OPEN)
///     .cost_property("cost")
///     .obstacles(TiledMatch::class("Crate"))
///     .links(TiledMatch::class("Portal"), "exit");
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[component(on_remove = super::unmark)]
#[reflect(opaque, Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[serde(default)]
pub struct NavTiled {
    pub(super) level: NavLevel,
    pub(super) everywhere: Option<NavTile>,
    pub(super) tiles: Vec<(TiledMatch, NavTile)>,
    pub(super) cost_property: Option<String>,
    pub(super) obstacles: Vec<TiledMatch>,
    pub(super) links: Vec<(TiledMatch, String)>,
}

/// Picks tiles or objects by the names that they have in Tiled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TiledMatch(Vec<Test>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Test {
    Layer(String),
    Tileset(String),
    Ids(BTreeSet<u32>),
    Class(String),
    Property(String, String),
}

impl NavTiled {
    /// Sets what every cell is before the rules apply, with or without a tile.
    #[must_use]
    pub fn everywhere(self, tile: NavTile) -> Self {
        Self { everywhere: Some(tile), ..self }
    }

    /// Adds a rule: cells with a tile that matches are like this.
    #[must_use]
    pub fn tiles(mut self, matching: TiledMatch, tile: NavTile) -> Self {
        self.tiles.push((matching, tile));
        self
    }

    /// Takes the cost of an open cell from this number property of its topmost tile or layer that
    /// has it, and the cost of a link from its object's.
    #[must_use]
    pub fn cost_property(self, name: impl Into<String>) -> Self {
        Self { cost_property: Some(name.into()), ..self }
    }

    /// Objects that match block the cells whose centres they cover, and at least one. The obstacle
    /// follows the object's entity, and goes with it.
    #[must_use]
    pub fn obstacles(mut self, matching: TiledMatch) -> Self {
        self.obstacles.push(matching);
        self
    }

    /// Objects that match are one-way links to the object that this property of theirs refers to.
    #[must_use]
    pub fn links(mut self, matching: TiledMatch, property: impl Into<String>) -> Self {
        self.links.push((matching, property.into()));
        self
    }

    /// Puts the map on another level than 0.
    #[must_use]
    pub fn level(self, level: NavLevel) -> Self {
        Self { level, ..self }
    }

    /// Checks that each name in the rules is in one of the maps.
    pub(super) fn check<'a>(&self, maps: impl Iterator<Item = &'a tiled::Map>) -> Result<(), String> {
        let mut names = Names::default();
        maps.for_each(|map| names.gather(map));
        let matches = self
            .tiles
            .iter()
            .map(|rule| &rule.0)
            .chain(&self.obstacles)
            .chain(self.links.iter().map(|rule| &rule.0));
        for test in matches.flat_map(|matching| &matching.0) {
            match test {
                Test::Layer(name) => require("layer", name, &names.layers)?,
                Test::Tileset(name) => require("tileset", name, &names.tilesets)?,
                Test::Class(name) => require("class", name, &names.classes)?,
                Test::Property(name, _) => require("property", name, &names.properties)?,
                Test::Ids(ids) => {
                    if let Some(id) = ids.last().filter(|&&id| id >= names.id_count) {
                        return Err(format!(
                            "a rule names the tile id {id}, but the file's ids are below {}",
                            names.id_count
                        ));
                    }
                }
            }
        }
        let mut properties = self.cost_property.iter().chain(self.links.iter().map(|rule| &rule.1));
        properties.try_for_each(|name| require("property", name, &names.properties))
    }
}

impl TiledMatch {
    /// Whatever is on a layer of this name, or in a group of this name.
    pub fn layer(name: impl Into<String>) -> Self {
        Self(vec![Test::Layer(name.into())])
    }

    /// Tiles of this tileset.
    pub fn tileset(name: impl Into<String>) -> Self {
        Self(vec![Test::Tileset(name.into())])
    }

    /// Tiles with these ids within their tileset, as Tiled shows them; up to 65,536 ids.
    pub fn ids(ids: impl IntoIterator<Item = u32>) -> Self {
        Self(vec![Test::Ids(ids.into_iter().take(1 << 16).collect())])
    }

    /// Tiles and objects of this class, and whatever is on a layer of this class.
    pub fn class(name: impl Into<String>) -> Self {
        Self(vec![Test::Class(name.into())])
    }

    /// Those whose custom property, or whose layer's, has this value: a bool, a number or a string.
    pub fn property(name: impl Into<String>, value: impl ToString) -> Self {
        Self(vec![Test::Property(name.into(), value.to_string())])
    }

    /// Those that both match.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub(super) fn matches(&self, subject: &Subject) -> bool {
        self.0.iter().all(|test| match test {
            Test::Layer(name) => subject.layers.iter().any(|layer| layer.name == *name),
            Test::Tileset(name) => subject.tile.is_some_and(|(tileset, _)| tileset.name == *name),
            Test::Ids(ids) => subject.tile.is_some_and(|(_, id)| ids.contains(&id)),
            Test::Class(name) => subject.find(|class, _| (class == name).then_some(())).is_some(),
            Test::Property(name, value) => {
                subject.property(name).and_then(text).is_some_and(|text| text == *value)
            }
        })
    }
}

fn text(value: PropertyValue) -> Option<String> {
    match value {
        PropertyValue::BoolValue(value) => Some(value.to_string()),
        PropertyValue::IntValue(value) => Some(value.to_string()),
        PropertyValue::FloatValue(value) => Some(value.to_string()),
        PropertyValue::StringValue(value) | PropertyValue::FileValue(value) => Some(value),
        _ => None,
    }
}

/// A tile or an object, with the layer that it is on and the groups round that, outermost first.
pub(super) struct Subject<'a> {
    pub layers: &'a [Layer<'a>],
    pub tile: Option<(&'a tiled::Tileset, u32)>,
    pub object: Option<&'a tiled::ObjectData>,
}

impl Subject<'_> {
    /// Looks at the class and properties of the object, then its tile, then its layers from the inside out.
    fn find<T>(&self, look: impl Fn(&str, &tiled::Properties) -> Option<T>) -> Option<T> {
        let of_tile = || {
            let tile = self.tile.and_then(|(tileset, id)| tileset.get_tile(id))?;
            look(&tile.user_type, &tile.properties)
        };
        let of_layer = |layer: &Layer| look(&layer.user_type, &layer.properties);
        let of_object = self.object.and_then(|object| look(&object.user_type, &object.properties));
        of_object.or_else(of_tile).or_else(|| self.layers.iter().rev().find_map(of_layer))
    }

    pub fn property(&self, name: &str) -> Option<PropertyValue> {
        self.find(|_, properties| properties.get(name).cloned())
    }

    pub fn cost(&self, rules: &NavTiled) -> Result<Option<f32>, String> {
        let Some((name, value)) =
            rules.cost_property.as_ref().and_then(|name| Some((name, self.property(name)?)))
        else {
            return Ok(None);
        };
        let number = text(value.clone()).and_then(|text| text.trim().parse().ok());
        number.map(Some).ok_or_else(|| format!("the property `{name}` is {value:?}, which is not a number"))
    }
}

/// Each layer that is not a group, after the groups that it is in, from the bottom up.
pub(super) fn leaf_layers(map: &tiled::Map) -> Vec<Vec<Layer<'_>>> {
    let (mut leaves, mut open): (Vec<_>, Vec<Vec<Layer>>) =
        (Vec::new(), map.layers().map(|layer| vec![layer]).collect());
    while let Some(lineage) = open.pop() {
        match lineage[lineage.len() - 1].layer_type() {
            LayerType::Group(group) => {
                open.extend(group.layers().map(|layer| [&lineage[..], &[layer]].concat()));
            }
            _ => leaves.push(lineage),
        }
    }
    leaves.reverse();
    leaves
}

#[derive(Default)]
struct Names {
    layers: BTreeSet<String>,
    tilesets: BTreeSet<String>,
    classes: BTreeSet<String>,
    properties: BTreeSet<String>,
    id_count: u32,
}

impl Names {
    fn note(&mut self, class: &str, properties: &tiled::Properties) {
        self.classes.extend((!class.is_empty()).then(|| class.to_owned()));
        self.properties.extend(properties.keys().cloned());
    }

    fn gather(&mut self, map: &tiled::Map) {
        for tileset in map.tilesets() {
            self.tilesets.insert(tileset.name.clone());
            self.id_count = self.id_count.max(tileset.tilecount);
            for (id, tile) in tileset.tiles() {
                self.id_count = self.id_count.max(id.saturating_add(1));
                self.note(&tile.user_type, &tile.properties);
            }
        }
        for layer in leaf_layers(map).into_iter().flatten() {
            self.layers.insert(layer.name.clone());
            self.note(&layer.user_type, &layer.properties);
            for object in layer.as_object_layer().iter().flat_map(tiled::ObjectLayer::objects) {
                self.note(&object.user_type, &object.properties);
            }
        }
    }
}
