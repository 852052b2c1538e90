//! Builds flow fields within the budget, and keeps them true.

use std::sync::Arc;

use bevy::prelude::*;
use tilenav::{Budget, Field, Map, PathError};

use super::flow_field::Source;
use crate::id::{NavId, sorted};
use crate::order::GoalContext;
use crate::schedule::{Workload, units};
use crate::sources::Locator;
use crate::{FlowField, Goal, Mover, NavGrid, NavLevel, NavPos, NavSettings};

impl FlowField {
    /// Tells whether anything changed.
    fn update(
        &mut self,
        grid: &NavGrid,
        locator: Option<&Locator>,
        level: NavLevel,
        budget: &mut Budget,
    ) -> bool {
        let context = GoalContext::new(grid, locator, &self.mover, NavPos::default().on(level));
        let resolved = grid.status().and_then(|()| self.goal.resolve(&context));
        let outcome = resolved.and_then(|resolved| self.advance(&grid.map, &resolved.goal, budget));
        if outcome.is_err() {
            self.field = None;
            self.successor = None;
        }
        let had_error = std::mem::replace(&mut self.error, outcome.clone().err()).is_some();
        outcome.unwrap_or(!had_error)
    }

    fn empty_field(&self, goal: &tilenav::Goal) -> Arc<Field> {
        let mover = self.mover.0.clone();
        let field = match &self.source {
            Source::Goal => Field::new(goal.clone(), mover),
            Source::Seeds(seeds) => {
                Field::from_seeds(seeds.iter().map(|&(pos, value)| (pos.core(), value)).collect(), mover)
            }
            &Source::Threat(boldness) => Field::fleeing(goal.clone(), mover, boldness),
        };
        Arc::new(self.max_cost.into_iter().fold(field, Field::max_cost))
    }

    fn advance(&mut self, map: &Map, goal: &tilenav::Goal, budget: &mut Budget) -> Result<bool, PathError> {
        // A range that is NaN would make the goal differ from itself.
        if !matches!(self.source, Source::Seeds(_)) {
            goal.check()?;
        }
        let was_ready = self.is_ready();
        let limit = |limit: Option<f32>| limit.map(f32::to_bits);
        let is_outdated = |field: &Field| {
            *field.mover() != self.mover.0 || limit(field.get_max_cost()) != limit(self.max_cost)
        };
        self.field.take_if(|field| is_outdated(field));
        self.successor.take_if(|successor| is_outdated(&successor.0));
        let leads_there = |field: &Field| field.goal() == goal;
        if self.field.as_deref().is_some_and(leads_there) {
            self.successor = None;
        } else if self.successor.is_none() {
            self.successor = Some((self.empty_field(goal), 0));
        }
        let is_replaced = self.build_successor(map, goal, budget)?;
        let Some(field) = self.field.as_mut().filter(|field| !field.is_current(map)) else {
            return Ok(is_replaced || was_ready != self.is_ready());
        };
        match Arc::make_mut(field).update(map, &mut Budget::unlimited()) {
            // Where the goal once was may have been built on.
            Err(_) if !leads_there(field) => self.field = None,
            outcome => outcome?,
        }
        Ok(true)
    }

    /// One that has been begun is finished first, so that a goal that keeps moving cannot starve it. Tells whether
    /// it has taken the old one's place.
    fn build_successor(
        &mut self,
        map: &Map,
        goal: &tilenav::Goal,
        budget: &mut Budget,
    ) -> Result<bool, PathError> {
        let mut is_replaced = false;
        while let Some((mut field, work)) = self.successor.take() {
            // Edits can undo a field faster than it is built, so its allowance grows until it ends.
            let overdraft = work.saturating_sub(3 * Field::expected_work(map, field.mover()));
            let (allowance, before) = (
                if self.at_once { u64::MAX } else { budget.left().saturating_add(overdraft) },
                budget.spent(),
            );
            let (outcome, is_outdated) = (
                budget.lend(allowance, |budget| Arc::make_mut(&mut field).update(map, budget)),
                field.goal() != goal,
            );
            let spare = match outcome {
                Err(error) if !is_outdated => return Err(error),
                Err(_) => Some(field),
                Ok(()) if field.is_current(map) => {
                    is_replaced = true;
                    let old = self.field.replace(field);
                    is_outdated.then(|| old.unwrap_or_else(|| self.empty_field(goal)))
                }
                Ok(()) => {
                    self.successor = Some((field, work + (budget.spent() - before)));
                    break;
                }
            };
            self.successor = spare.map(|mut field| {
                Arc::make_mut(&mut field).set_goal(goal.clone());
                (field, 0)
            });
        }
        Ok(is_replaced)
    }
}

impl NavGrid {
    /// A field to one goal or many, true of the map as it is now.
    ///
    /// # Errors
    /// If the goal is blocked, off the map or invalid, or the mover is invalid.
    pub fn flow_field(&self, mover: &Mover, goal: impl Into<Goal>) -> Result<FlowField, PathError> {
        self.fill_field(FlowField::new(mover.clone(), goal))
    }

    /// A Dijkstra map, true of the map as it is now. See [`FlowField::from_seeds`].
    ///
    /// # Errors
    /// If no seed is open, a value is outside the [`limits`](crate::limits), or the mover is invalid.
    pub fn field_from(
        &self,
        mover: &Mover,
        seeds: impl IntoIterator<Item = (NavPos, f32)>,
    ) -> Result<FlowField, PathError> {
        self.fill_field(FlowField::from_seeds(mover.clone(), seeds))
    }

    /// Does the same for a field that has options, such as a [`max_cost`](FlowField::max_cost).
    ///
    /// # Errors
    /// As for [`flow_field`](Self::flow_field), and if the limit is invalid.
    pub fn fill_field(&self, mut field: FlowField) -> Result<FlowField, PathError> {
        field.update(self, None, NavLevel(0), &mut Budget::unlimited());
        field.error.take().map_or(Ok(field), Err)
    }
}

pub(super) fn update_fields(
    (grid, settings): (Res<NavGrid>, Res<NavSettings>),
    mut workload: ResMut<Workload>,
    locator: Locator,
    mut fields: Query<(&NavId, &mut FlowField)>,
) {
    let share = if workload.queued > 0 { 2 } else { 1 };
    let mut budget = Budget::new(units(settings.plan_budget) / share);
    let mut waiting =
        fields.iter().filter(|(_, field)| !field.is_ready() && field.error.is_none()).count() as u64;
    // One that is built at once may use up the budget, but must not starve the others.
    let least = if waiting == 0 { 0 } else { budget.left() / (2 * waiting) };
    for NavId { entity, .. } in sorted(fields.iter().map(|(id, _)| id)) {
        let Ok((_, mut field)) = fields.get_mut(entity) else { continue };
        waiting -= u64::from(!field.is_ready() && field.error.is_none());
        let update = |part: &mut Budget| {
            field.bypass_change_detection().update(&grid, Some(&locator), locator.level(entity), part)
        };
        if budget.lend((budget.left() / (waiting + 1)).max(least), update) {
            field.set_changed();
        }
    }
    workload.on_fields = budget.spent();
}
