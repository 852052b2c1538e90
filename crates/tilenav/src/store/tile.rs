use super::stack::Stack;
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

/// What an open tile offers a [platformer](crate::Jump), or a walker among [stacked](crate::Shape::stacked) levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Support {
    /// Its top is a floor, which can be jumped up through and dropped down through.
    Platform,
    /// It can be stood in and climbed, and its top is a floor. In a stack it leads to the open tile straight above.
    Ladder,
    /// It leads to the tiles straight above and below that are stairs too.
    Stairs,
    /// It leads up onto each blocked tile that it shares a side with.
    Ramp,
}

impl Support {
    /// Whether a body can stand on its top.
    pub(crate) const fn is_floor(self) -> bool {
        matches!(self, Self::Platform | Self::Ladder)
    }

    pub(crate) const fn joins_levels(self) -> bool {
        !matches!(self, Self::Platform)
    }
}

/// What one tile is like. Tiles that show the same are equal, whatever [layers](Self::layers) they are made of.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tile {
    /// What it costs to enter; `None` if it is blocked.
    pub cost: Option<f32>,
    /// Its kind of ground.
    pub terrain: Terrain,
    /// Whether sight passes even though it is blocked.
    pub see_through: bool,
    /// Whether it stops sight even though it is open.
    pub opaque: bool,
    /// The only heading in which it is entered and left.
    pub one_way: Option<Direction>,
    /// Whether a step onto it has to come from another such tile.
    pub exit_only: bool,
    /// How high it lies, for movers that [climb](crate::Mover::set_climb).
    pub height: i16,
    /// Whether it is a platform, a ladder, stairs or a ramp.
    pub support: Option<Support>,
    walls: Directions,
    fences: Directions,
    pub(super) stack: Stack,
}

impl PartialEq for Tile {
    fn eq(&self, other: &Self) -> bool {
        let shown =
            |tile: &Self| (tile.cost, tile.terrain, tile.see_through, Edges::new(*tile), Relief::new(*tile));
        shown(self) == shown(other)
    }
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
            opaque: false,
            one_way: None,
            exit_only: false,
            height: 0,
            support: None,
            walls: Directions::NONE,
            fences: Directions::NONE,
            stack: Stack::EMPTY,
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

    /// Adds a fence on one side, which stops steps both ways but lets sight pass.
    #[must_use]
    pub const fn with_fence(self, side: Direction) -> Self {
        Self { fences: self.fences.with(side), ..self }
    }

    /// The sides that have a fence.
    pub fn fences(&self) -> impl Iterator<Item = Direction> + use<> {
        self.fences
    }

    /// The same tile with its thin walls, fences and one-way heading on other sides, as when it is flipped.
    #[must_use]
    #[doc(hidden)]
    pub fn with_sides_moved(self, new_side: impl Fn(Direction) -> Direction) -> Self {
        let moved = |sides: Directions| sides.map(&new_side).fold(Directions::NONE, Directions::with);
        Self {
            walls: moved(self.walls),
            fences: moved(self.fences),
            one_way: self.one_way.map(&new_side),
            ..self
        }
    }

    /// Two layers as one tile. Each mover pays for the layer that is costliest at its own prices, and is
    /// stopped by any layer that stops it. The order does not matter.
    ///
    /// The tile's fields show the layer that is worst for the default mover. Its height is the greatest that is not 0.
    #[must_use]
    pub fn stacked(self, other: Self) -> Self {
        let severity =
            |tile: &Self| (tile.stops_all(), tile.cost.map_or(u32::MAX, f32::to_bits), tile.terrain);
        let (worse, better) = if severity(&self) >= severity(&other) { (self, other) } else { (other, self) };
        let shows_terrain_below = worse.cost.is_some() && worse.terrain == Terrain::GROUND;
        let shown = Self {
            cost: worse.cost,
            terrain: if shows_terrain_below { better.terrain } else { worse.terrain },
            see_through: worse.see_through && (better.see_through || better.cost.is_some()),
            opaque: self.opaque || other.opaque,
            one_way: self.one_way.into_iter().chain(other.one_way).min_by_key(|&heading| heading as u8),
            exit_only: self.exit_only || other.exit_only,
            height: [self.height, other.height].into_iter().filter(|&height| height != 0).max().unwrap_or(0),
            support: self.support.max(other.support),
            walls: Directions(self.walls.0 | other.walls.0),
            fences: Directions(self.fences.0 | other.fences.0),
            stack: Stack::EMPTY,
        };
        let mut tile = shown.made_of(self.layers().chain(other.layers()));
        tile.stack.is_overfull |= self.stack.is_overfull || other.stack.is_overfull;
        tile
    }

    /// The cost and terrain of each layer that a [stacked](Self::stacked) tile is made of, one for
    /// each terrain. Any other tile is its own only layer.
    pub fn layers(&self) -> impl Iterator<Item = Self> + Clone + use<> {
        let stack = self.valid_stack();
        let own = Self { cost: self.cost, terrain: self.terrain, ..Self::OPEN };
        stack.layers().chain((stack.layers[0].0 == 0).then_some(own))
    }

    /// Puts a stored tile together again from its [layers](Self::layers).
    #[must_use]
    #[doc(hidden)]
    pub fn made_of(self, layers: impl IntoIterator<Item = Self>) -> Self {
        let mut stack = Stack::EMPTY;
        for layer in layers {
            if layer.stops_all() || !layer.has_legal_cost() || !self.has_legal_cost() {
                return Self { stack: Stack::EMPTY, ..self };
            }
            stack.add(layer);
        }
        let is_mixed = stack.layers[1].0 != 0;
        Self {
            stack: if is_mixed { Stack { shown: Packed::floor_of(self), ..stack } } else { Stack::EMPTY },
            ..self
        }
    }

    /// The stack, unless the public fields have been changed since it was made.
    pub(super) fn valid_stack(&self) -> Stack {
        let holds =
            self.stack.shown.0 != 0 && self.has_legal_cost() && self.stack.shown == Packed::floor_of(*self);
        if holds { self.stack } else { Stack::EMPTY }
    }

    pub(super) fn without_edges(self) -> Self {
        Self { one_way: None, walls: Directions::NONE, fences: Directions::NONE, ..self }
    }

    fn stops_all(&self) -> bool {
        self.cost.is_none() && self.terrain == Terrain::GROUND
    }

    fn has_legal_cost(&self) -> bool {
        self.cost.is_none_or(cost::is_legal)
    }

    /// Checks that the tile makes sense on a lattice.
    ///
    /// # Errors
    /// If its cost is outside the [`limits`](crate::limits), it is made of too many terrains, or
    /// it names a side that tiles there lack.
    pub fn check(&self, lattice: Lattice) -> Result<(), MapError> {
        if let Some(illegal) = self.cost.filter(|&cost| !cost::is_legal(cost)) {
            return Err(MapError::InvalidCost(illegal));
        }
        if self.valid_stack().is_overfull {
            return Err(MapError::TooManyTerrains);
        }
        match self.walls.chain(self.fences).chain(self.one_way).find(|&side| !lattice.sides().has(side)) {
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

    /// The cost and the terrain alone.
    pub fn floor_of(tile: Tile) -> Self {
        Self::new(Tile { see_through: false, ..tile })
    }

    #[inline(always)]
    pub fn cost_or_zero(self) -> f32 {
        let cost = self.0 >> 9;
        f32::from_bits(if cost == 0 { 0 } else { (cost << 5) + COST_BIAS })
    }

    #[inline]
    pub fn unpack(self, edges: Edges) -> Tile {
        Tile {
            cost: (self.0 >> 9 != 0).then(|| self.cost_or_zero()),
            terrain: Terrain(self.0 as u8),
            see_through: self.0 >> 8 & 1 == 1,
            opaque: false,
            one_way: edges.one_way,
            exit_only: edges.exit_only,
            height: 0,
            support: None,
            walls: edges.walls,
            fences: edges.fences,
            stack: Stack::EMPTY,
        }
    }
}

/// The parts of a tile that few maps use, stored apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Edges {
    pub walls: Directions,
    pub fences: Directions,
    pub one_way: Option<Direction>,
    pub exit_only: bool,
}

impl Edges {
    pub fn new(tile: Tile) -> Self {
        Self { walls: tile.walls, fences: tile.fences, one_way: tile.one_way, exit_only: tile.exit_only }
    }

    /// Whether it may bar a step and not the step back.
    pub fn is_directed(self) -> bool {
        self.one_way.is_some() || self.exit_only
    }
}

/// The parts of a tile that matter only to sight, and to movers that climb or jump, stored apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Relief {
    pub height: i16,
    pub support: Option<Support>,
    pub opaque: bool,
}

impl Relief {
    pub fn new(tile: Tile) -> Self {
        Self { height: tile.height, support: tile.support, opaque: tile.opaque }
    }

    pub fn joins_levels(self) -> bool {
        self.support.is_some_and(Support::joins_levels)
    }
}
