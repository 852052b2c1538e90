//! Which steps a mover may take, and at what cost.

mod arrival;
mod block;
mod exceptions;
mod gates;
mod gravity;
mod ground;
mod heights;
mod jump;
mod leap_table;
mod leaps;
mod level_steps;
mod mover;
mod options;
mod steps;
mod table;
mod tolls;

pub(crate) use arrival::Arrival;
pub(crate) use block::BlockSteps;
pub(crate) use ground::tolerable_cost;
pub use jump::Jump;
pub(crate) use leaps::{Leap, LeapKind};
pub use mover::{Diagonals, Mover, Passage};
pub use options::{Gait, LayerRule};
pub(crate) use steps::{End, StepRules};
pub(crate) use table::{Exits, StepTable};
pub(crate) use tolls::CheckedHook;
pub use tolls::StepHook;
