//! What saved scenes hold for a tile and a mover. The names here are the
//! format, version 1: a field may be added with a default, but none may be renamed or removed.

use serde::{Deserialize, Serialize};
use tilenav::{CostLayer, Diagonals, Direction, Gait, Jump, LayerRule, Passage, Support, Terrain};

#[derive(Serialize, Deserialize)]
pub(crate) struct Tile {
    cost: Option<f32>,
    #[serde(default)]
    terrain: Terrain,
    #[serde(default)]
    see_through: bool,
    #[serde(default)]
    one_way: Option<Direction>,
    #[serde(default)]
    walls: Vec<Direction>,
    #[serde(default)]
    fences: Vec<Direction>,
    /// Empty unless the tile is stacked from several terrains.
    #[serde(default)]
    layers: Vec<(Terrain, Option<f32>)>,
    #[serde(default)]
    exit_only: bool,
    #[serde(default)]
    height: i16,
    #[serde(default)]
    support: Option<Support>,
    #[serde(default)]
    opaque: bool,
}

impl From<crate::NavTile> for Tile {
    fn from(crate::NavTile(tile): crate::NavTile) -> Self {
        let tilenav::Tile { cost, terrain, see_through, one_way, .. } = tile;
        let is_stacked = tile.layers().nth(1).is_some();
        let layers = tile.layers().filter(|_| is_stacked).map(|layer| (layer.terrain, layer.cost)).collect();
        Self {
            cost,
            terrain,
            see_through,
            one_way,
            walls: tile.walls().collect(),
            fences: tile.fences().collect(),
            layers,
            exit_only: tile.exit_only,
            height: tile.height,
            support: tile.support,
            opaque: tile.opaque,
        }
    }
}

impl From<Tile> for crate::NavTile {
    fn from(stored: Tile) -> Self {
        let walled = stored.walls.into_iter().fold(tilenav::Tile::OPEN, tilenav::Tile::with_wall);
        let mut tile = stored.fences.into_iter().fold(walled, tilenav::Tile::with_fence);
        (tile.cost, tile.terrain, tile.see_through, tile.one_way) =
            (stored.cost, stored.terrain, stored.see_through, stored.one_way);
        (tile.exit_only, tile.height, tile.support) = (stored.exit_only, stored.height, stored.support);
        tile.opaque = stored.opaque;
        let layer = |(terrain, cost): (Terrain, Option<f32>)| {
            cost.map_or(Self::BLOCKED, Self::cost).with_terrain(terrain).0
        };
        Self(tile.made_of(stored.layers.into_iter().map(layer)))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Mover {
    diagonals: Diagonals,
    step_costs: (f32, f32),
    size: u32,
    terrains: Vec<(Terrain, Passage)>,
    listed_only: bool,
    #[serde(default)]
    climb: Option<(u16, u16)>,
    #[serde(default)]
    climb_costs: (f32, f32),
    #[serde(default)]
    turn_cost: f32,
    #[serde(default)]
    jump: Option<Jump>,
    #[serde(default)]
    layers: Vec<(CostLayer, LayerRule)>,
    #[serde(default)]
    gait: Gait,
}

impl From<crate::Mover> for Mover {
    fn from(crate::Mover(mover): crate::Mover) -> Self {
        let tilenav::Mover { diagonals, straight, diagonal, size, listed_only, .. } = mover;
        Self {
            diagonals,
            step_costs: (straight, diagonal),
            size,
            terrains: mover.terrains().to_vec(),
            listed_only,
            climb: mover.climb().map(Into::into),
            climb_costs: mover.climb_costs().into(),
            turn_cost: mover.turn_cost(),
            jump: mover.jump(),
            layers: mover.layers().to_vec(),
            gait: mover.gait(),
        }
    }
}

impl From<Mover> for crate::Mover {
    fn from(stored: Mover) -> Self {
        let (straight, diagonal) = stored.step_costs;
        let mut mover =
            Self::default().diagonals(stored.diagonals).step_costs(straight, diagonal).size(stored.size);
        mover.0.listed_only = stored.listed_only;
        mover.0.set_gait(stored.gait);
        stored.terrains.into_iter().for_each(|(terrain, passage)| mover.0.set_terrain(terrain, passage));
        stored.climb.into_iter().for_each(|(up, down)| mover.0.set_climb(up, down));
        stored.jump.into_iter().for_each(|jump| mover.0.set_jump(jump));
        stored.layers.into_iter().for_each(|(layer, rule)| mover.0.add_layer(layer, rule));
        mover.climb_costs(stored.climb_costs.0, stored.climb_costs.1).turn_cost(stored.turn_cost)
    }
}

/// A shared list as a plain one.
pub(crate) mod shared {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(list: &Arc<[T]>, serializer: S) -> Result<S::Ok, S::Error> {
        list[..].serialize(serializer)
    }

    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Arc<[T]>, D::Error> {
        Vec::deserialize(deserializer).map(Arc::from)
    }
}
