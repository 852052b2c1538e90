#![doc = include_str!("manual_links.md")]
#![doc = include_str!("../docs/guide.md")]

mod commands;
mod crowd;
#[cfg(feature = "debug")]
pub mod debug;
pub mod diagnostics;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub mod editors;
mod fields;
mod follow;
mod formation;
mod grid;
mod id;
#[cfg(any(doc, doctest))]
pub mod manual;
mod neighbors;
mod order;
mod plan;
mod plugin;
mod query;
mod schedule;
mod snapshot;
mod sources;
mod steering;
mod turns;
mod walking;

pub use commands::NavCommands;
pub use crowd::{AvoidOthers, CrowdPlugin, NavCrowd};
pub use follow::{
    Arrived, FollowPath, GateReached, HoldGround, JumpReached, LinkReached, MotionState, NavMotion, NavTeam,
    Stuck, TileEntered, Unstuck,
};
pub use formation::{Formation, FormationMembers, FormationPlugin, InFormation};
pub use grid::{GridLayout, IntoFlyer, IntoPlatformer, Mover, NavGrid, NavLevel, NavPlane, NavPos, NavTile};
pub use neighbors::NavNeighbors;
pub use order::{
    Goal, GoalTarget, LegKind, NoPath, Path, PathFailed, PathFound, PathLeg, PathRequest, TourStopReached,
};
pub use plugin::TileNavPlugin;
pub use query::{FlowField, MovementRange, NavQuery, RangeRequest, SearchStepper};
pub use schedule::{NavMoveSystems, NavSettings, NavSystems};
pub use snapshot::NavSnapshot;
pub use sources::{
    ExtraCost, Footprint, GoalSet, GoalSetMembers, InGoalSet, LayerCosts, NavLink, NavObstacle, NavTileArray,
    NavTilemap, NavTilesChanged,
};
pub use steering::{NavVelocity, Steering, SteeringPlugin};
pub use tilenav::{
    CostLayer, Diagonals, Direction as NavDirection, Feature, Flight, Gait, Heuristic, Jump, LayerRule,
    MapError, Memory, Passage, PathError, Region, Support, Terrain, Wrap, limits,
};
pub use turns::TakeTurn;

/// What one step of a [`SearchStepper`] did.
pub type Expansion = tilenav::Expansion<NavPos>;
/// What a [`SearchStepper`] knows of a tile.
pub type TileState = tilenav::TileState<NavPos>;
/// The G, H, F and parent of a tile that a [`SearchStepper`] has reached.
pub type Scores = tilenav::Scores<NavPos>;

/// What a game uses every day.
pub mod prelude {
    #[cfg(feature = "debug")]
    pub use crate::debug::{NavDebug, NavDebugPlugin};
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub use crate::editors::{EditorGrid, EditorNames, NavMapFailed, NavMapWarning};
    #[cfg(feature = "ldtk")]
    pub use crate::editors::{LdtkMatch, NavLdtk};
    #[cfg(feature = "tiled")]
    pub use crate::editors::{NavTiled, TiledMatch};
    pub use crate::{
        Arrived, AvoidOthers, CostLayer, Diagonals, ExtraCost, FlowField, FollowPath, Footprint, Formation,
        FormationMembers, GateReached, Goal, GoalSet, GridLayout, Heuristic, HoldGround, InFormation,
        InGoalSet, IntoFlyer, IntoPlatformer, Jump, JumpReached, LayerCosts, LegKind, LinkReached,
        MotionState, MovementRange, Mover, NavCommands, NavCrowd, NavDirection, NavGrid, NavLevel, NavLink,
        NavMotion, NavMoveSystems, NavNeighbors, NavObstacle, NavPlane, NavPos, NavQuery, NavSettings,
        NavSnapshot, NavSystems, NavTeam, NavTile, NavTileArray, NavTilemap, NavTilesChanged, NavVelocity,
        NoPath, Path, PathError, PathFailed, PathFound, PathRequest, RangeRequest, Steering, Stuck, TakeTurn,
        Terrain, TileEntered, TileNavPlugin, TourStopReached, Unstuck, Wrap,
    };
}
