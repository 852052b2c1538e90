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
pub mod formation;
mod geometry;
mod index;
pub mod limits;
mod map;
mod path;
mod prefetch;
mod query;
mod queue;
mod random;
mod rules;
mod search;
pub mod steer;
mod store;
pub mod text;

pub use budget::Budget;
pub use error::{Feature, MapError, PathError};
pub use geometry::{Area, Direction, Lattice, Level, Pos, Shape, Wrap};
pub use index::Region;
pub use map::{Map, MapSnapshot, Memory};
pub use path::{Corner, Cursor, Leg, Path, Run, Terms};
pub use query::{
    Approach, Claims, Expansion, Field, Flight, Goal, GoalSet, Member, MemberId, Query, Reach, ReachQuery,
    Relation, Scores, Search, SetGoal, Stepper, TileState,
};
pub use rules::{Diagonals, Gait, Jump, LayerRule, Mover, Passage, StepHook};
pub use search::Heuristic;
pub use store::{Changes, CostLayer, Effect, Link, Mark, Revision, Support, Terrain, Tile};
