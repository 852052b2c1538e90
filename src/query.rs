//! What can be asked of the grid at once, and flow fields.

mod batch;
mod field_upkeep;
mod flow_field;
mod grid;
mod nav_query;
mod range;
mod stepper;

use bevy::prelude::*;
pub use flow_field::FlowField;
pub use nav_query::NavQuery;
pub use range::{MovementRange, RangeRequest};
pub use stepper::SearchStepper;

use crate::schedule::{Stage, Step};

pub(crate) struct QueryPlugin;

impl Plugin for QueryPlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<FlowField>()
            .add_systems(Stage::Sync, field_upkeep::update_fields.in_set(Step::Work));
    }
}
