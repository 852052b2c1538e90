use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Field, PathError};

use crate::components::MoversInUse;
use crate::{Goal, Mover, NavPos};

/// The cost to a goal, and the next tile toward it, from everywhere.
///
/// Get one at once from [`NavGrid::flow_field`](crate::NavGrid::flow_field). As a component it is kept true under edits, and
/// follows a goal that names an entity. That work is done within the frame, outside the budgets:
/// one Dijkstra over the map for a new goal, and after an edit only the tiles whose way changed.
///
/// Agents need no field to share work: the planner builds its own when many ask for one goal.
#[derive(Component, Clone, Debug, Reflect, Serialize, Deserialize)]
#[component(on_insert = note_mover, on_remove = note_mover)]
#[reflect(opaque, Component, Clone, Debug, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
pub struct FlowField {
    #[entities]
    pub(crate) goal: Goal,
    pub(crate) mover: Mover,
    #[serde(skip)]
    pub(crate) field: Option<Box<Field>>,
    #[serde(skip)]
    pub(crate) error: Option<PathError>,
}

impl FlowField {
    /// An empty field to spawn as a component. The next `Sync` fills it.
    pub fn new(mover: Mover, goal: impl Into<Goal>) -> Self {
        Self { goal: goal.into(), mover, field: None, error: None }
    }

    /// What the way from a tile to the goal costs; `None` if there is none.
    pub fn cost(&self, from: impl Into<NavPos>) -> Option<f32> {
        self.field.as_ref()?.cost(from.into().core())
    }

    /// The next tile on the way; `None` at the goal, and where there is no way.
    pub fn next(&self, from: impl Into<NavPos>) -> Option<NavPos> {
        self.field.as_ref()?.next(from.into().core()).map(NavPos::of)
    }

    /// Where it leads.
    pub const fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Whom it is for.
    pub const fn mover(&self) -> &Mover {
        &self.mover
    }

    /// Why the field is empty, if it could not be built.
    pub fn error(&self) -> Option<&PathError> {
        self.error.as_ref()
    }
}

fn note_mover(mut world: DeferredWorld, _: HookContext) {
    if let Some(mut in_use) = world.get_resource_mut::<MoversInUse>() {
        in_use.is_stale = true;
    }
}
