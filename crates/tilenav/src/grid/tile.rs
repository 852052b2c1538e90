use crate::geometry::Directions;
use crate::{Direction, Lattice, MapError, cost};

/// A kind of ground, such as water or a door, that each mover can price or ban.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Terrain(pub u8);

impl Terrain {
    /// The terrain of a tile that names none. A blocked tile of this terrain stops every mover.
    pub const GROUND: Self = Self(0);
}

/// What one tile is like.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tile {
    /// What it costs to enter; `None` if it is blocked.
    pub cost: Option<f32>,
    /// Its kind of ground.
    pub terrain: Terrain,
    /// Whether sight passes even though it is blocked.
    pub see_through: bool,
    /// The only heading in which it is entered and left.
    pub one_way: Option<Direction>,
    walls: Directions,
}

impl Tile {
    /// Floor of cost 1.
    pub const OPEN: Self = Self::cost(1.0);
    /// A wall.
    pub const BLOCKED: Self = Self { cost: None, ..Self::OPEN };

    /// Floor of the given cost.
    pub const fn cost(cost: f32) -> Self {
        Self {
            cost: Some(cost),
            terrain: Terrain::GROUND,
            see_through: false,
            one_way: None,
            walls: Directions::NONE,
        }
    }

    /// Adds a thin wall on one side, which stops steps both ways.
    #[must_use]
    pub const fn with_wall(self, side: Direction) -> Self {
        Self { walls: self.walls.with(side), ..self }
    }

    /// The sides that have a thin wall.
    pub fn walls(&self) -> impl Iterator<Item = Direction> + use<> {
        self.walls
    }

    /// Two layers as one tile: blocked if either blocks, else the dearer. The order does not matter.
    #[must_use]
    pub fn stacked(self, other: Self) -> Self {
        let severity = |tile: &Self| {
            let stops_all = tile.cost.is_none() && tile.terrain == Terrain::GROUND;
            (stops_all, tile.cost.map_or(u32::MAX, f32::to_bits), tile.terrain)
        };
        let (worse, better) = if severity(&self) >= severity(&other) { (self, other) } else { (other, self) };
        let shows_terrain_below = worse.cost.is_some() && worse.terrain == Terrain::GROUND;
        Self {
            cost: worse.cost,
            terrain: if shows_terrain_below { better.terrain } else { worse.terrain },
            see_through: worse.see_through && (better.see_through || better.cost.is_some()),
            one_way: self.one_way.into_iter().chain(other.one_way).min_by_key(|&heading| heading as u8),
            walls: Directions(self.walls.0 | other.walls.0),
        }
    }

    /// Checks that the tile makes sense on a lattice.
    ///
    /// # Errors
    /// If its cost is outside the [`limits`](crate::limits), or it names a side that tiles there lack.
    pub fn check(&self, lattice: Lattice) -> Result<(), MapError> {
        if let Some(illegal) = self.cost.filter(|&cost| !cost::is_legal(cost)) {
            return Err(MapError::InvalidCost(illegal));
        }
        match self.walls.chain(self.one_way).find(|&side| !lattice.sides().has(side)) {
            Some(side) => Err(MapError::NoSuchSide(side)),
            None => Ok(()),
        }
    }
}

/// A checked tile's cost (23 bits, good to 2 parts in a million), sight and terrain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Packed(pub u32);

/// The bits of 2⁻¹¹, just under the lowest cost: five bits of exponent then span all legal costs.
const COST_BIAS: u32 = (127 - 11) << 23;

impl Packed {
    pub fn new(tile: Tile) -> Self {
        let cost = tile.cost.map_or(0, |cost| (cost.to_bits() - COST_BIAS + 16) >> 5);
        Self(cost << 9 | u32::from(tile.see_through) << 8 | u32::from(tile.terrain.0))
    }

    #[inline]
    pub fn unpack(self, edges: Edges) -> Tile {
        let cost = self.0 >> 9;
        Tile {
            cost: (cost != 0).then(|| f32::from_bits((cost << 5) + COST_BIAS)),
            terrain: Terrain(self.0 as u8),
            see_through: self.0 >> 8 & 1 == 1,
            one_way: edges.one_way,
            walls: edges.walls,
        }
    }
}

/// The parts of a tile that few maps use, stored apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Edges {
    pub walls: Directions,
    pub one_way: Option<Direction>,
}

impl Edges {
    pub fn new(tile: Tile) -> Self {
        Self { walls: tile.walls, one_way: tile.one_way }
    }
}
