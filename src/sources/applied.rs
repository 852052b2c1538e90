use std::borrow::Cow;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::{Effect, Mark, Terrain};

use crate::id::NavId;
use crate::{Mover, NavGrid, NavLink, NavPos};

/// What an entity has put into the grid.
#[derive(Component, Clone, Default)]
#[component(on_remove = take_off, clone_behavior = Ignore)]
#[require(NavId)]
pub(crate) struct Applied {
    pub obstacle: Option<Mark>,
    pub extra_cost: Option<Mark>,
    pub link: Option<NavLink>,
    pub(super) grid_identity: u64,
    pub(super) has_complained: bool,
    /// Whether its obstacle is kept out of the grid, because it is an agent with an order.
    pub is_lifted: bool,
}

impl Applied {
    /// Whether its obstacle covers a tile, and has a terrain.
    pub fn blocks_as(&self, tile: NavPos, wanted: Terrain) -> bool {
        self.obstacle.is_some_and(|mark| {
            matches!(mark.effect, Effect::TerrainObstacle { terrain, .. } if terrain == wanted)
                && mark.covers(tile.core())
        })
    }

    /// The obstacle and the extra cost that an entity has in the grid.
    pub fn own_marks(applied: Option<&Self>, grid: &NavGrid) -> impl Iterator<Item = Mark> + Clone + use<> {
        let applied = applied.filter(|applied| applied.grid_identity == grid.identity);
        applied.map_or([None; 2], |applied| [applied.obstacle, applied.extra_cost]).into_iter().flatten()
    }

    /// An entity's mover, for which those do not count.
    pub fn mover_of<'a>(applied: Option<&Self>, mut mover: Cow<'a, Mover>, grid: &NavGrid) -> Cow<'a, Mover> {
        let marks = Self::own_marks(applied, grid);
        if marks.clone().next().is_some() {
            mover.to_mut().0.ignore(marks);
        }
        mover
    }
}

/// What entities that are gone had put into the grid.
#[derive(Resource, Clone, Default)]
pub(crate) struct Unapplied(pub Vec<(NavId, Applied)>);

fn take_off(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let id = world.get::<NavId>(entity).copied().unwrap_or_default();
    let applied = world.get_mut::<Applied>(entity).map(|mut applied| std::mem::take(&mut *applied));
    if let Some(mut unapplied) = world.get_resource_mut::<Unapplied>() {
        unapplied.0.extend(applied.map(|applied| (id, applied)));
    }
}

/// Marks an obstacle or a link that stands for its parent, and so does not count while that is disabled.
#[derive(Component)]
pub(crate) struct PartOfParent;
