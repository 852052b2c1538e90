#![doc = include_str!("../docs/guide.md")]

mod components;
#[cfg(feature = "debug")]
pub mod debug;
pub mod diagnostics;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub mod editors;
mod follow;
mod grid;
mod plan;
mod plugin;
#[cfg(any(doc, doctest))]
pub mod recipes;
mod schedule;
mod sources;

pub use components::{
    Arrived, AvoidOthers, ExtraCost, FlowField, FollowPath, Footprint, Formation, FormationMembers, Goal,
    GoalTarget, HoldGround, InFormation, IntoPlatformer, JumpReached, LayerCosts, LegKind, LinkReached,
    MotionState, Mover, NavCommands, NavCrowd, NavLevel, NavLink, NavMotion, NavObstacle, NavPlane, NavPos,
    NavTeam, NavTile, NavTileArray, NavTilemap, NavVelocity, NoPath, Path, PathFailed, PathFound, PathLeg,
    PathRequest, Steering, Stuck, TileEntered, TourStopReached, Unstuck,
};
pub use grid::{GridLayout, MovementRange, NavGrid, NavQuery, RangeRequest, SearchStepper};
pub use plugin::TileNavPlugin;
pub use schedule::{NavMoveSystems, NavSettings, NavSystems};
pub use sources::NavTilesChanged;
pub use tilenav::{
    CostLayer, Diagonals, Direction as NavDirection, Feature, Flight, Heuristic, Jump, LayerRule, MapError,
    Memory, Passage, PathError, Region, Support, Terrain, Wrap, limits,
};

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
        FormationMembers, Goal, GridLayout, Heuristic, HoldGround, InFormation, IntoPlatformer, Jump,
        JumpReached, LayerCosts, LegKind, LinkReached, MotionState, MovementRange, Mover, NavCommands,
        NavCrowd, NavDirection, NavGrid, NavLevel, NavLink, NavMotion, NavMoveSystems, NavObstacle, NavPlane,
        NavPos, NavQuery, NavSettings, NavSystems, NavTeam, NavTile, NavTileArray, NavTilemap,
        NavTilesChanged, NavVelocity, NoPath, Path, PathError, PathFailed, PathFound, PathRequest,
        RangeRequest, Steering, Stuck, Terrain, TileEntered, TileNavPlugin, TourStopReached, Unstuck, Wrap,
    };
}
