use std::collections::BTreeSet;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::fields::reflect_fields;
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
///     .tiles(TiledMatch::collision(0.5), NavTile::BLOCKED)
///     .tiles(TiledMatch::class("Water"), NavTile::BLOCKED)
///     .tiles(TiledMatch::layer("Bridges"), NavTile::OPEN)
///     .cost_property("cost")
///     .obstacles(TiledMatch::class("Crate"))
///     .links(TiledMatch::class("Portal"), "exit");
/// ```
///
/// # Where things count
///
/// A cell's centre is the middle of the ground's tile as the loader draws it. The ground is the layer with the most tiles of one size, with a
/// preference for tiles as large as a cell and for layers with no offset. A layer that is offset from the ground counts on the nearest cells.
///
/// | An obstacle that is | Blocks |
/// |---|---|
/// | A shape or a picture | The cells whose centres it covers, and at least one |
/// | A line or a thin shape through cells | Those cells |
/// | A line or a thin shape between cells | The steps across it, as a thin wall |
/// | A tile object on an isometric map | A diamond that is as wide as its picture, because the rest is height |
///
/// An object may reach into the next map of a world. The collision shapes of a layer's tiles count within their own map.
///
/// # Faults of the loader
///
/// Where the loader draws a marked map differently from Tiled, the plugin corrects what it has spawned: the rows of a hex map of odd height,
/// hexes that are turned by 120°, tiles that are larger than the ground's, the places of objects, and infinite maps in a world or with grouped layers. An
/// object that the game has moved by then stays where it is. The loader's image layers and the colliders of its tile layers are not corrected. These faults remain:
///
/// | Fault | What happens | The way round |
/// |---|---|---|
/// | Staggered and oblique maps, infinite ones with no tiles, worlds with only patterns, and tilesets with no `tilecount` | The map fails | Use another orientation; draw a tile; list the maps; save the tileset in a recent Tiled |
/// | An infinite map whose grouped layers reach further left or up than the others | The map fails | Put a tile at its top left on a layer outside the groups |
/// | A saved tileset or template | The rules see the new one, but the loader draws the old one | Restart to see its pictures |
/// | A collection whose pictures differ in size | Its tiles are not drawn on tile layers, but they count | Place them as objects |
/// | A hex that is turned | A tilemap cannot turn a picture by sixths, so its directions and shapes count as it is drawn | Give each direction a tile of its own |
///
/// # What is read
///
/// | In Tiled | Honoured | Ignored |
/// |---|---|---|
/// | Map | Orientation, sizes, hex side, stagger axis and index, infinite chunks | Class, properties, render order, skew, parallax origin, colour |
/// | World | Each map's place | Patterns and `onlyShowAdjacentMaps` |
/// | Layer, group | Name, class, properties, offset, order | Visibility, opacity, tint, blend mode, draw order. Parallax, except that such a layer is not taken for the ground |
/// | Image layer | Nothing | Everything |
/// | Tileset | Name, class, properties, tile size, offset, object alignment, and an isometric grid on an isometric map | Render size, fill mode, transformations, Wang sets, margin, spacing |
/// | Tile | Id, class, properties, collision shapes, picture size, the three flips | Animation, probability, sub-rectangle |
/// | Object | Name, class, properties, template, place, size, rotation, flips, every shape. A text is its box | Visibility, opacity |
/// | Property | Bool, int, float, string, file, colour, enum, object, class and list | The defaults of a class, which Tiled does not write into the map |
#[derive(Component, Clone, Debug, Default, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_remove = super::unmark)]
#[type_path = "bevy_tilenav"]
#[serde(default)]
pub struct NavTiled {
    pub(super) level: NavLevel,
    pub(super) everywhere: Option<NavTile>,
    pub(super) tiles: Vec<(TiledMatch, NavTile)>,
    pub(super) cost_property: Option<String>,
    pub(super) obstacles: Vec<TiledMatch>,
    pub(super) links: Vec<(TiledMatch, String)>,
    pub(super) ground_offset: [f32; 2],
    pub(super) ignores_layer_offsets: bool,
    pub(super) allows_missing_names: bool,
}

reflect_fields!(NavTiled, WholeNavTiled, [PartialEq], [ReflectDefault], |it| {
    level: NavLevel = it.level,
    everywhere: Option<NavTile> = it.everywhere,
    tiles: Vec<(TiledMatch, NavTile)> = it.tiles,
    cost_property: Option<String> = it.cost_property,
    obstacles: Vec<TiledMatch> = it.obstacles,
    links: Vec<(TiledMatch, String)> = it.links,
    ground_offset: [f32; 2] = it.ground_offset,
});

/// Picks tiles or objects by the names that they have in Tiled.
#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[serde(transparent)]
pub struct TiledMatch(pub(super) Vec<Test>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Test {
    Layer(String),
    Tileset(String),
    Ids(BTreeSet<u32>),
    Class(String),
    Property(String, String),
    Name(String),
    Collision(f32),
}

impl NavTiled {
    /// Sets what every cell is before the rules apply, with or without a tile.
    #[must_use]
    pub fn everywhere(self, tile: NavTile) -> Self {
        Self { everywhere: Some(tile), ..self }
    }

    /// Adds a rule: cells with a tile that matches are like this. Thin walls and a one-way heading are flipped with
    /// the tile, unless the rule picks by layer alone.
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

    /// Objects that match block the cells whose centres they cover, and at least one. A line or a thin shape blocks
    /// the cells that it runs through, and is a thin wall where it lies between two. The obstacle follows the
    /// object's entity, and goes with it.
    #[must_use]
    pub fn obstacles(mut self, matching: TiledMatch) -> Self {
        self.obstacles.push(matching);
        self
    }

    /// Objects that match are one-way links to each object that this property of theirs refers to.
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

    /// Moves the centres of the cells by so many pixels, with y up. They are on the middle of the ground's pictures,
    /// which is wrong for tall pictures that have the floor at their bottom.
    #[must_use]
    pub fn ground_offset(self, pixels: Vec2) -> Self {
        Self { ground_offset: pixels.into(), ..self }
    }

    /// Counts each tile on its own cell, and not where the offset of its layer draws it. That suits an isometric map
    /// whose offsets show height.
    #[must_use]
    pub fn ignore_layer_offsets(self) -> Self {
        Self { ignores_layer_offsets: true, ..self }
    }

    /// Says nothing of a name that the map lacks, once you know that all are spelt right.
    #[must_use]
    pub fn allow_missing_names(self) -> Self {
        Self { allows_missing_names: true, ..self }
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

    /// Tiles and objects of this class or with a property of it, and whatever is on a layer or from a tileset that is so.
    pub fn class(name: impl Into<String>) -> Self {
        Self(vec![Test::Class(name.into())])
    }

    /// Those whose custom property, or whose layer's or tileset's, has this value: a bool, a number, a string, or a
    /// colour as `#aarrggbb`. A member of a class-typed property is `outer.inner`, or just `inner`. An enum that holds several values matches each.
    pub fn property(name: impl Into<String>, value: impl ToString) -> Self {
        Self(vec![Test::Property(name.into(), value.to_string())])
    }

    /// Objects of this name.
    pub fn name(name: impl Into<String>) -> Self {
        Self(vec![Test::Name(name.into())])
    }

    /// The collision shapes of tiles, where they cover at least this share of a cell, from 0 for any part to 1 for all.
    ///
    /// The shapes of all layers add up, and those of a big tile reach the cells round it. A line on the side of a cell is
    /// a thin wall, in a rule that blocks. With [`and`](Self::and), a shape's own class, name and properties count too.
    /// In a rule for obstacles, a tile object blocks with its shapes and not with its whole picture.
    pub fn collision(share: f32) -> Self {
        Self(vec![Test::Collision(share)])
    }

    /// Those that both match.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// The share of a cell that collision shapes must cover, if it picks those.
    pub(super) fn share(&self) -> Option<f32> {
        let shares = self
            .0
            .iter()
            .filter_map(|test| if let Test::Collision(share) = test { Some(*share) } else { None });
        shares.reduce(f32::max)
    }

    pub(super) fn is_by_layer_alone(&self) -> bool {
        self.0.iter().all(|test| matches!(test, Test::Layer(_)))
    }
}
