use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::fields::reflect_fields;
use crate::{NavLevel, NavTile};

/// Makes the levels of the LDtk project on this entity navigable, as they are spawned.
///
/// Every cell of a level is open. Then the rules apply in order, and the last one that matches a
/// cell decides. Cells have the finest grid size of the layers that the rules can match. With
/// `UseWorldTranslation` the levels join into one map, and a level's depth is added to its [`NavLevel`],
/// which its entities are given too. Levels count round, so the one below 0 is `NavLevel(u16::MAX)`.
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
///
/// If no rule can match a layer, cells have the project's default size, or the finest one if no layer has that. Entities cover cells as Tiled's shapes do: those whose centres they
/// cover, and at least one. A thin one between cells is a thin wall.
///
/// # Faults of the loader
///
/// | Fault | What happens | The way round |
/// |---|---|---|
/// | A project from before LDtk 1.5 | The map fails, with a hint | Open and save it in LDtk 1.5 |
/// | Several levels of a horizontal or vertical layout, with `UseWorldTranslation` | They lie on each other, so the map fails | Use a free or `GridVania` layout |
/// | A level whose height is no whole number of cells | Its tiles are drawn too high by part of a cell. They count where they are drawn, which is where the loader's `GridCoords` have them, with a warning | Resize the level |
///
/// # What is read
///
/// | In LDtk | Honoured | Ignored |
/// |---|---|---|
/// | Project | Default grid size, external levels | Which world a level is in, the table of contents, export settings |
/// | Level | Size, place and depth | Fields, background, neighbours |
/// | Layer | Name, type, grid size, offsets, its own or an overriding tileset, IntGrid values with names and groups. Those that the loader excludes count too | Visibility, opacity, parallax, tile pivot, auto rules (the tiles that they made count) |
/// | Tile | Enum tags, custom data, flips | Alpha, tileset tags. A tile that is larger than its cell counts on that cell alone |
/// | Entity | Identifier, tags, place, pivot, size, and fields of references and points | Other fields, its picture |
#[derive(Component, Clone, Debug, Default, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_remove = super::unmark)]
#[type_path = "bevy_tilenav"]
#[serde(default)]
pub struct NavLdtk {
    pub(super) level: NavLevel,
    pub(super) everywhere: NavTile,
    pub(super) tiles: Vec<(LdtkMatch, NavTile)>,
    pub(super) obstacles: Vec<String>,
    pub(super) links: Vec<(String, String)>,
    pub(super) allows_missing_names: bool,
}

reflect_fields!(NavLdtk, WholeNavLdtk, [PartialEq], [ReflectDefault], |it| {
    level: NavLevel = it.level,
    everywhere: NavTile = it.everywhere,
    tiles: Vec<(LdtkMatch, NavTile)> = it.tiles,
    obstacles: Vec<String> = it.obstacles,
    links: Vec<(String, String)> = it.links,
});

/// Picks cells by the names that they have in LDtk.
#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[serde(transparent)]
pub struct LdtkMatch(pub(super) Vec<Test>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Test {
    Layer(String),
    Value(i32),
    ValueName(String),
    Tag(String),
    Group(String),
    CustomData(String),
    Entity(String),
}

impl NavLdtk {
    /// Sets what every cell is before the rules apply.
    #[must_use]
    pub fn everywhere(self, tile: NavTile) -> Self {
        Self { everywhere: tile, ..self }
    }

    /// Adds a rule: cells that match are like this. Thin walls and a one-way heading are flipped with a tile that the
    /// rule picks by its tag or data.
    #[must_use]
    pub fn tiles(mut self, matching: LdtkMatch, tile: NavTile) -> Self {
        self.tiles.push((matching, tile));
        self
    }

    /// Entities with this identifier or tag, or on a layer of this name, block the cells whose centres they cover, and at
    /// least one. One that is thinner than a cell is a thin wall where it lies between two. The obstacle follows the spawned entity, and goes with it.
    #[must_use]
    pub fn obstacles(mut self, entity: impl Into<String>) -> Self {
        self.obstacles.push(entity.into());
        self
    }

    /// Entities with this identifier or tag are one-way links to each entity or point in this field.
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

    /// Says nothing of a name that the project lacks, once you know that all are spelt right.
    #[must_use]
    pub fn allow_missing_names(self) -> Self {
        Self { allows_missing_names: true, ..self }
    }
}

impl LdtkMatch {
    /// Cells of this layer that hold anything: a value on an IntGrid layer, an entity on an entity layer, and a tile on others.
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

    /// Cells with an IntGrid value of the group of this name.
    pub fn value_group(name: impl Into<String>) -> Self {
        Self(vec![Test::Group(name.into())])
    }

    /// Cells with a tile that has this as a line of its custom data.
    pub fn custom_data(line: impl Into<String>) -> Self {
        Self(vec![Test::CustomData(line.into())])
    }

    /// Cells that an entity with this identifier or tag was put on, for as long as it lasts. Unlike an
    /// [obstacle](NavLdtk::obstacles), they do not move with it.
    pub fn entity(name: impl Into<String>) -> Self {
        Self(vec![Test::Entity(name.into())])
    }

    /// Cells of one layer that both match.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }
}
