use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Link, Terrain};

use super::Applied;
use super::marking::mark_soon;
use crate::NavPos;
use crate::fields::reflect_fields;

/// Joins two tiles on any levels: stairs, a ladder, a portal. It works while both ends are open.
#[derive(Component, Clone, Copy, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_insert = mark_soon, on_remove = mark_soon)]
#[require(Applied)]
#[type_path = "bevy_tilenav"]
pub struct NavLink {
    from: NavPos,
    to: NavPos,
    two_way: bool,
    cost: f32,
    terrain: Terrain,
    #[serde(default)]
    restricted: bool,
}

reflect_fields!(NavLink, WholeNavLink, [PartialEq], [], |it| {
    from: NavPos = it.from,
    to: NavPos = it.to,
    two_way: bool = it.two_way,
    cost: f32 = it.cost,
    terrain: u8 = it.terrain.0,
    restricted: bool = it.restricted,
});

impl NavLink {
    /// A link that is taken only from `from` to `to`.
    pub fn one_way(from: impl Into<NavPos>, to: impl Into<NavPos>) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            two_way: false,
            cost: 1.0,
            terrain: Terrain::GROUND,
            restricted: false,
        }
    }

    /// A link that is taken in both directions.
    pub fn two_way(a: impl Into<NavPos>, b: impl Into<NavPos>) -> Self {
        Self { two_way: true, ..Self::one_way(a, b) }
    }

    /// Sets what the link costs in all, counted in straight steps. The default is 1.
    #[must_use]
    pub const fn cost(self, cost: f32) -> Self {
        Self { cost, ..self }
    }

    /// Gives the link a terrain, so that a [`Mover`](crate::Mover) can ban it or multiply its cost.
    #[must_use]
    pub const fn with_terrain(self, terrain: Terrain) -> Self {
        Self { terrain, ..self }
    }

    /// Gives the link a terrain, and closes it to every [`Mover`](crate::Mover) that does not
    /// [price](crate::Mover::terrain_cost) or [list](crate::Mover::only_on) that terrain.
    #[doc(alias = "restricted")]
    #[must_use]
    pub const fn only_for(self, terrain: Terrain) -> Self {
        Self { terrain, restricted: true, ..self }
    }

    /// Whether it is [only for](Self::only_for) some movers.
    pub const fn is_restricted(&self) -> bool {
        self.restricted
    }

    /// The two tiles, in the order given.
    pub const fn ends(&self) -> (NavPos, NavPos) {
        (self.from, self.to)
    }

    /// Whether it is taken in both directions.
    pub const fn is_two_way(&self) -> bool {
        self.two_way
    }

    /// The [`cost`](Self::cost).
    pub const fn get_cost(&self) -> f32 {
        self.cost
    }

    /// Its [terrain](Self::with_terrain).
    pub const fn terrain(&self) -> Terrain {
        self.terrain
    }

    pub(crate) fn directions(self) -> impl Iterator<Item = Link> {
        [(self.from, self.to), (self.to, self.from)].into_iter().take(1 + usize::from(self.two_way)).map(
            move |(from, to)| {
                let mut link = Link::new(from.core(), to.core(), self.cost);
                (link.terrain, link.is_restricted) = (self.terrain, self.restricted);
                link
            },
        )
    }
}
