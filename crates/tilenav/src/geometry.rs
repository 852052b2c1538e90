//! Places, directions and lines on square and hexagonal lattices.

mod area;
mod direction;
mod extent;
mod lattice;
mod line;
mod mask;
mod pos;
mod shape;
mod vector;

pub use area::Area;
pub(crate) use area::RANGE_SLACK;
pub use direction::Direction;
pub(crate) use direction::Directions;
pub(crate) use extent::Extent;
pub use lattice::Lattice;
pub(crate) use lattice::Point;
pub(crate) use line::{Line, Nudge};
pub(crate) use mask::Mask;
pub(crate) use pos::Vertical;
pub use pos::{Level, Pos};
pub use shape::{Shape, Wrap};
pub(crate) use vector::{HEX_ROW, Vector};
