use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{CostLayer, Diagonals, Gait, Jump, LayerRule, Passage, Terrain};

use super::{Fit, recount_movers, stored};
use crate::fields::{DiagonalsField, reflect_fields};
use crate::id::NavId;

/// How an agent moves. Without one, it covers one tile and takes diagonals that cut no corner.
///
/// Equal movers share their indexes. A value outside the [`limits`](crate::limits) fails the agent's
/// requests with an error that names it.
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// const WATER: Terrain = Terrain(1);
/// let barge = Mover::default().size(2).only_on([WATER]);
/// let scout = Mover::default().diagonals(Diagonals::Never).terrain_cost(WATER, 3.0);
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_remove = note_removal)]
#[require(NavId)]
#[type_path = "bevy_tilenav"]
#[serde(from = "stored::Mover", into = "stored::Mover")]
pub struct Mover(pub(crate) tilenav::Mover);

reflect_fields!(Mover, WholeMover, [PartialEq], [ReflectDefault], |it| {
    diagonals: DiagonalsField = it.0.diagonals => wrapped,
    straight_cost: f32 = it.0.straight,
    diagonal_cost: f32 = it.0.diagonal,
    size: u32 = it.0.size,
    listed_terrains_only: bool = it.0.listed_only,
});

pub(crate) static DEFAULT_MOVER: Mover = Mover(tilenav::Mover::DEFAULT);

/// Makes a [platformer](Mover::platformer) of a mover that you have: `mover.platformer(jump)`.
pub trait IntoPlatformer: sealed::Sealed {
    /// The same mover under gravity.
    #[must_use]
    fn platformer(self, jump: Jump) -> Mover;
}

/// Lets a mover that you have [fly](Mover::flying): `mover.flying()`.
pub trait IntoFlyer: sealed::Sealed {
    /// The same mover in three dimensions.
    #[must_use]
    fn flying(self) -> Mover;
}

impl IntoFlyer for Mover {
    fn flying(mut self) -> Mover {
        self.0.set_gait(Gait::Flying);
        self
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Mover {}
}

impl IntoPlatformer for Mover {
    fn platformer(mut self, jump: Jump) -> Mover {
        self.0.set_jump(jump);
        self
    }
}

impl Mover {
    /// A mover under gravity, which pulls along -y. It walks on floors, falls off ledges, jumps, climbs
    /// [ladders](crate::NavTile::LADDER) and passes [one-way platforms](crate::NavTile::PLATFORM).
    ///
    /// Blocked tiles and obstacles are floors, unless it has a rule for their terrain. Off the map there is no floor.
    pub fn platformer(jump: Jump) -> Self {
        IntoPlatformer::platformer(Self::default(), jump)
    }

    /// A mover that also steps between the open tiles of [stacked](crate::GridLayout::stacked) levels.
    ///
    /// It has 26 neighbours at their true distances, or 6 with [`Diagonals::Never`]. A strict diagonal needs every tile of
    /// the box that it crosses.
    pub fn flying() -> Self {
        IntoFlyer::flying(Self::default())
    }

    /// Stands only where a blocked tile, stairs, a ladder or a ramp hold it up, among [stacked](crate::GridLayout::stacked)
    /// levels. It steps up onto ledges and drops off them by at most so many levels, and falls if its floor goes.
    ///
    /// Without this, every open tile is a floor.
    #[doc(alias = "gravity")]
    #[must_use]
    pub fn stepping(mut self, up: u16, down: u16) -> Self {
        self.0.set_gait(Gait::Stepping { up, down });
        self
    }

    /// How it gets from one stacked level to another.
    pub fn gait(&self) -> Gait {
        self.0.gait()
    }

    /// When a diagonal step is allowed.
    #[must_use]
    pub fn diagonals(mut self, diagonals: Diagonals) -> Self {
        self.0.diagonals = diagonals;
        self
    }

    /// What a straight and a diagonal step onto a tile of cost 1 cost. The default is 1 and √2.
    #[must_use]
    pub fn step_costs(mut self, straight: f32, diagonal: f32) -> Self {
        (self.0.straight, self.0.diagonal) = (straight, diagonal);
        self
    }

    /// Covers `tiles`×`tiles` tiles, on square and isometric maps.
    ///
    /// Its `NavPos` is its bottom-left tile and its `Transform` the centre of its footprint. It pays
    /// for the costliest tile that it covers.
    #[must_use]
    pub fn size(mut self, tiles: u32) -> Self {
        self.0.size = tiles;
        self
    }

    /// Enters tiles of a terrain at this cost in place of their own, even blocked ones such as doors.
    /// Blocked tiles of [`Terrain::GROUND`] stay blocked. A diagonal step between two open tiles does not cut the corner of
    /// a blocked one that costs more than it pays.
    #[must_use]
    pub fn terrain_cost(mut self, terrain: Terrain, cost: f32) -> Self {
        self.0.set_terrain(terrain, Passage::Cost(cost));
        self
    }

    /// Never enters a terrain.
    #[must_use]
    pub fn ban(mut self, terrain: Terrain) -> Self {
        self.0.set_terrain(terrain, Passage::Banned);
        self
    }

    /// Enters only these terrains, and those that [`terrain_cost`](Self::terrain_cost) names. Their tiles
    /// keep their own costs, and those that are blocked for others, such as water, cost 1.
    #[must_use]
    pub fn only_on(mut self, terrains: impl IntoIterator<Item = Terrain>) -> Self {
        self.0.listed_only = true;
        for terrain in terrains {
            if self.0.terrains().iter().all(|rule| rule.0 != terrain) {
                self.0.set_terrain(terrain, Passage::Allowed);
            }
        }
        self
    }

    /// Lets a step rise and drop by at most so much of the tiles' [heights](crate::NavTile::with_height). A cliff
    /// counts as a wall for the rule on [`diagonals`](Self::diagonals). Without this, heights bar no step.
    #[must_use]
    pub fn climb(mut self, up: u16, down: u16) -> Self {
        self.0.set_climb(up, down);
        self
    }

    /// Adds so much to a step for each unit of height that it rises, and that it drops.
    #[must_use]
    pub fn climb_costs(mut self, up: f32, down: f32) -> Self {
        self.0.set_climb_costs(up, down);
        self
    }

    /// Adds so much for each 45° that the way turns, or 60° on hexes. The first step is free unless the request gives a
    /// [facing](crate::PathRequest::start_facing), and so is the first after a link.
    #[must_use]
    pub fn turn_cost(mut self, cost: f32) -> Self {
        self.0.set_turn_cost(cost);
        self
    }

    /// Adds a [layer's values](crate::LayerCosts) to the costs of the tiles. An infinite one blocks its tile.
    #[must_use]
    pub fn cost_layer(mut self, layer: CostLayer) -> Self {
        self.0.add_layer(layer, LayerRule::Cost);
        self
    }

    /// Passes the tiles on which a [layer](crate::LayerCosts) is not 0, such as those of allies, but never ends a
    /// move on one. It may stay where it stands.
    #[must_use]
    pub fn pass_only(mut self, layer: CostLayer) -> Self {
        self.0.add_layer(layer, LayerRule::PassOnly);
        self
    }

    /// Goes no further once it has entered a tile on which a [layer](crate::LayerCosts) is not 0, as in a zone of
    /// control. It may leave the one on which it gets a new order.
    #[must_use]
    pub fn ends_move_on(mut self, layer: CostLayer) -> Self {
        self.0.add_layer(layer, LayerRule::EndsMove);
        self
    }

    /// How it jumps, if it is a [`platformer`](Self::platformer).
    pub fn jump(&self) -> Option<Jump> {
        self.0.jump()
    }

    /// The limits given to [`climb`](Self::climb), up and down.
    pub fn get_climb(&self) -> Option<(u16, u16)> {
        self.0.climb().map(Into::into)
    }

    /// The [`climb_costs`](Self::climb_costs), up and down.
    pub fn get_climb_costs(&self) -> (f32, f32) {
        self.0.climb_costs().into()
    }

    /// The [`turn_cost`](Self::turn_cost).
    pub fn get_turn_cost(&self) -> f32 {
        self.0.turn_cost()
    }

    /// The cost layers that it heeds, each with what it means to it, in order.
    pub fn layers(&self) -> &[(CostLayer, LayerRule)] {
        self.0.layers()
    }

    /// The rule for [`diagonals`](Self::diagonals).
    pub const fn get_diagonals(&self) -> Diagonals {
        self.0.diagonals
    }

    /// The [`step_costs`](Self::step_costs), straight and diagonal.
    pub const fn get_step_costs(&self) -> (f32, f32) {
        (self.0.straight, self.0.diagonal)
    }

    /// The [`size`](Self::size).
    pub const fn get_size(&self) -> u32 {
        self.0.size
    }

    /// The terrains that it prices, bans or [keeps to](Self::only_on), in order.
    pub fn terrains(&self) -> &[(Terrain, Passage)] {
        self.0.terrains()
    }

    /// Whether it enters [only](Self::only_on) the terrains that it has a rule for.
    pub const fn keeps_to_listed(&self) -> bool {
        self.0.listed_only
    }

    #[inline]
    pub(crate) fn or_default(mover: Option<&Self>) -> &Self {
        mover.unwrap_or(&DEFAULT_MOVER)
    }

    /// The way from the bottom-left tile's centre to the footprint's, along each axis.
    #[inline]
    pub(crate) fn to_centre(&self) -> Vec2 {
        Vec2::splat((self.0.size.clamp(1, tilenav::limits::MAX_UNIT_SIZE) - 1) as f32 / 2.0)
    }
}

/// A removal leaves no change tick of its own.
fn note_removal(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut fit) = world.get_mut::<Fit>(context.entity) {
        fit.set_changed();
    }
    recount_movers(world, context);
}
