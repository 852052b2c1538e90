use bevy::prelude::*;
use tilenav::{Budget, Field, PathError};

use crate::components::ResolvedGoal;
use crate::grid::{GoalContext, Locator};
use crate::{FlowField, Goal, Mover, NavGrid, NavLevel, NavPos};

impl FlowField {
    /// Tells whether anything changed.
    fn update(&mut self, grid: &NavGrid, locator: Option<&Locator>, level: NavLevel) -> bool {
        let context = GoalContext { grid, locator, mover: &self.mover, start: NavPos::default().on(level) };
        let mut was_current = false;
        let outcome = grid.status().and_then(|()| self.goal.resolve(&context)).and_then(
            |ResolvedGoal { goal, .. }| {
                self.field.take_if(|field| *field.goal() != goal);
                let field =
                    self.field.get_or_insert_with(|| Box::new(Field::new(goal, self.mover.0.clone())));
                was_current = field.is_current(&grid.map);
                field.update(&grid.map, &mut Budget::unlimited())
            },
        );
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
