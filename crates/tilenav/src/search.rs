//! The search loop and the parts that are plugged into it.

mod estimate;
mod heuristic;
mod hex_jumps;
mod jumps;
mod steps;
mod tree;

pub(crate) use estimate::{CombinedEstimate, DistanceEstimate, Extent};
pub use heuristic::Heuristic;
pub(crate) use heuristic::NamedEstimate;
pub(crate) use hex_jumps::HexJumps;
pub(crate) use jumps::Jumps;
pub(crate) use steps::{Backward, Forward};
pub(crate) use tree::{
    Edge, Estimate, Node, Outcome, RunOptions, SearchTree, Slot, Successors, ZeroEstimate,
};
