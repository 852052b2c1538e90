use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Budget, Field, PathError};

use super::NavGrid;
use crate::locator::Locator;
use crate::plan::{Resolved, Surroundings};
use crate::sync::MoversInUse;
use crate::{Goal, Mover, NavLevel, NavPos};

/// The cost to a goal, and the next tile toward it, from everywhere.
///
/// Get one at once from [`NavGrid::flow_field`]. As a component it is kept true under edits, and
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
    goal: Goal,
    pub(crate) mover: Mover,
    #[serde(skip)]
    field: Option<Box<Field>>,
    #[serde(skip)]
    error: Option<PathError>,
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

    /// Tells whether anything changed.
    fn update(&mut self, grid: &NavGrid, locator: Option<&Locator>, level: NavLevel) -> bool {
        let around = Surroundings { grid, locator, mover: &self.mover, start: NavPos::default().on(level) };
        let mut was_current = false;
        let outcome =
            grid.status().and_then(|()| self.goal.resolve(&around)).and_then(|Resolved { goal, .. }| {
                self.field.take_if(|field| *field.goal() != goal);
                let field =
                    self.field.get_or_insert_with(|| Box::new(Field::new(goal, self.mover.0.clone())));
                was_current = field.is_current(&grid.map);
                field.update(&grid.map, &mut Budget::unlimited())
            });
        self.field.take_if(|_| outcome.is_err());
        let is_same = if outcome.is_ok() { was_current } else { self.error.is_some() };
        self.error = outcome.err();
        !is_same
    }
}

impl NavGrid {
    /// A field to one goal or many, true of the map as it is now.
    ///
    /// # Errors
    /// If the goal is blocked, off the map or invalid, or the mover is invalid.
    pub fn flow_field(&self, mover: &Mover, goal: impl Into<Goal>) -> Result<FlowField, PathError> {
        let mut field = FlowField::new(mover.clone(), goal);
        field.update(self, None, NavLevel(0));
        field.error.take().map_or(Ok(field), Err)
    }
}

pub(crate) fn update_fields(
    grid: Res<NavGrid>,
    locator: Locator,
    mut fields: Query<(Entity, &mut FlowField)>,
) {
    for (entity, mut field) in &mut fields {
        if field.bypass_change_detection().update(&grid, Some(&locator), locator.level(entity)) {
            field.set_changed();
        }
    }
}

fn note_mover(mut world: DeferredWorld, _: HookContext) {
    if let Some(mut in_use) = world.get_resource_mut::<MoversInUse>() {
        in_use.is_stale = true;
    }
}
