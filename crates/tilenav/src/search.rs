//! The search loop and the parts that are plugged into it.

mod guide;
mod heuristic;
mod hex_jumps;
mod jumps;
mod steps;
mod tree;

pub(crate) use guide::{Extent, Guide, Ruler};
pub use heuristic::Heuristic;
pub(crate) use heuristic::Textbook;
pub(crate) use hex_jumps::HexJumps;
pub(crate) use jumps::Jumps;
pub(crate) use steps::{Backward, Forward};
pub(crate) use tree::{Blind, Edge, Estimate, Node, Outcome, Rules, Slot, Successors, Tree};
