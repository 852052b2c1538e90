//! Fast, optimal pathfinding on tile grids that change. This is the engine-free core of
//! `bevy_tilenav`.
//!
//! ```
//! use tilenav::{Pos, Query, Tile, text};
//!
//! let mut map = text::drawing(
//!     "....
//!      .##.
//!      ....",
//!     text::standard_legend,
//! )?;
//! let query = Query::new(Pos::new(0, 0), Pos::new(3, 0));
//! assert_eq!(map.find_path(&query)?.cost(), 3.0);
//!
//! map.set_tile(Pos::new(1, 0), Tile::BLOCKED)?;
//! assert_eq!(map.find_path(&query)?.cost(), 7.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod cost;
pub mod crowd;
mod error;
mod geometry;
mod grid;
pub mod limits;
mod map;
mod mover;
mod path;
mod prefetch;
mod query;
mod random;
mod search;
pub mod text;
mod view;

pub use budget::Budget;
pub use error::{MapError, PathError};
pub use geometry::{Area, Direction, Lattice, Level, Pos, Shape, Wrap};
pub use grid::{Effect, Link, Mark, Revision, Terrain, Tile};
pub use map::{Map, Memory};
pub use mover::{Diagonals, Mover, Passage};
pub use path::{Corner, Cursor, Leg, Path, Run};
pub use query::{Expansion, Field, Goal, Query, Reach, Relation, Scores, Search, Stepper, TileState};
pub use search::Heuristic;
pub use view::Region;
