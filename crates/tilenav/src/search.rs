//! The search loop and the parts that are plugged into it.

mod blocks;
mod distance;
mod estimate;
mod heuristic;
mod hex_jumps;
mod jumps;
mod onward;
mod platforming;
mod square_jumps;
mod steps;
mod tolerance;
mod tree;
mod turning;

pub(crate) use blocks::{Across, BlockSearch, Course, Ends, Guide, Hop, Place, Plan};
pub(crate) use distance::DistanceEstimate;
pub(crate) use estimate::{CombinedEstimate, Stamp};
pub use heuristic::Heuristic;
pub(crate) use heuristic::NamedEstimate;
pub(crate) use jumps::{Jumps, LONGEST_SWEEP};
pub(crate) use platforming::Platforming;
pub(crate) use steps::{Backward, Forward, Tolled, has_canonical_order};
pub(crate) use tolerance::Tolerance;
pub(crate) use tree::{
    Edge, Estimate, Node, Outcome, RunOptions, SearchTree, Slot, Successors, ZeroEstimate,
};
pub(crate) use turning::Turning;
