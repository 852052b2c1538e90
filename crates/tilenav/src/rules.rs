//! Which steps a mover may take, and at what cost.

mod arrival;
mod exceptions;
mod mover;
mod steps;
mod table;

pub(crate) use arrival::Arrival;
pub use mover::{Diagonals, Mover, Passage};
pub(crate) use steps::{End, StepRules};
pub(crate) use table::{Exits, StepTable};
