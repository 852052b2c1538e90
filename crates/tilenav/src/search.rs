//! The search loop and the parts that are plugged into it.

mod distance;
mod estimate;
mod heuristic;
mod hex_jumps;
mod jumps;
mod label;
mod onward;
mod open_list;
mod platforming;
mod sprint;
mod square_jumps;
mod steps;
mod tolerance;
mod tree;
mod turning;
mod two_way;

pub(crate) use distance::DistanceEstimate;
pub(crate) use estimate::{CombinedEstimate, Stamp};
pub use heuristic::Heuristic;
pub(crate) use heuristic::NamedEstimate;
pub(crate) use jumps::{Jumps, LONGEST_SWEEP};
pub(crate) use platforming::Platforming;
pub(crate) use sprint::Sprint;
pub(crate) use steps::{Backward, Forward, PlainBackward};
pub(crate) use tolerance::Tolerance;
pub(crate) use tree::{
    Edge, Estimate, Node, Outcome, RunOptions, SearchTree, Slot, Successors, ZeroEstimate,
};
pub(crate) use turning::Turning;
pub(crate) use two_way::{PackedTwoWay, TwoWay};
