use std::fmt;

use thiserror::Error;

use crate::Direction;
use crate::limits::{
    MAX_CHUNKS, MAX_COST, MAX_FOOTPRINT, MAX_GOALS, MAX_JUMP, MAX_LEVEL_STEP, MAX_MEMBER_RANGE, MAX_OFFSET,
    MAX_PATH_TILES, MAX_RANGE_ON_FOOT, MAX_SIDE, MAX_STACKED_TERRAINS, MAX_STEP_RATIO, MAX_TILES,
    MAX_UNIT_SIZE, MIN_COST,
};

/// Why there is no path.
#[derive(Clone, Debug, PartialEq, Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum PathError {
    /// The grid has no tiles yet.
    #[error("there is no map yet")]
    NoMap,
    /// The map could not be loaded or was refused, for the reason given.
    #[error("the map failed: {0}")]
    MapFailed(String),
    /// The start lies outside every level.
    #[error("the start is off the map")]
    StartOutOfBounds,
    /// The goal, or every member of it, lies outside every level.
    #[error("the goal is off the map")]
    GoalOutOfBounds,
    /// The mover cannot stand on the start.
    #[error("the start is blocked")]
    StartBlocked,
    /// The mover cannot stand on the goal, or on any member of it.
    #[error("the goal is blocked")]
    GoalBlocked,
    /// No way leads from the start to the goal.
    #[error("no way leads to the goal")]
    Unreachable,
    /// No way within the cost limit leads to the goal.
    #[error("no way within the cost limit leads to the goal")]
    OverCostLimit,
    /// The agent has no position, and the request gives no start.
    #[error("the agent has no `Transform` and the request gives no start")]
    NoStart,
    /// The goal names an entity that is gone or has no position.
    #[error("the goal's entity is gone or has no position")]
    TargetMissing,
    /// The goal has no members.
    #[error("the goal has no members")]
    EmptyGoal,
    /// The goal has more members than the limit.
    #[error("the goal has more than {MAX_GOALS} members")]
    TooManyGoals,
    /// One of several goals, of which the cheapest is wanted, covers too many tiles to list.
    #[error(
        "a set or a `cheapest_of` takes no range over {MAX_MEMBER_RANGE}, and the latter no flight and no other `cheapest_of`"
    )]
    MemberTooWide,
    /// A range is negative or NaN.
    #[error("the range {0} is negative or not a number")]
    InvalidRange(f32),
    /// A cost limit is negative or NaN.
    #[error("the cost limit {0} is negative or not a number")]
    InvalidCostLimit(f32),
    /// A heuristic's weight is negative or not finite.
    #[error("the heuristic's weight {0} is negative or not finite")]
    InvalidWeight(f32),
    /// A mover's step or terrain cost is outside the limits.
    #[error("the mover's cost {0} is not between {MIN_COST} and {MAX_COST}")]
    InvalidCost(f32),
    /// A mover's diagonal step costs this many times its straight one, which is outside the limits.
    #[error(
        "a diagonal step costs {0} times a straight one; they may differ by a factor of {MAX_STEP_RATIO}"
    )]
    InvalidStepRatio(f32),
    /// A mover's size is zero or over the limit.
    #[error("the mover's size {0} is not between 1 and {MAX_UNIT_SIZE}")]
    InvalidSize(u32),
    /// A big unit stands on hexes, where a square footprint has no meaning.
    #[error("a unit of several tiles cannot stand on hexes")]
    BigUnitOnHexes,
    /// The costs along the way add up to more than can be counted.
    #[error("the path's cost is too large to count")]
    CostOverflow,
    /// The goal names an entity, and was given to something that cannot look entities up.
    #[error("`NavGrid` cannot look up the goal's entity; ask the `NavQuery` system parameter instead")]
    EntityNeedsNavQuery,
    /// In a list of tiles to walk, the mover cannot get to the one at this index from the one before.
    #[error("the mover cannot step onto tile number {0} of the list from the one before")]
    IllegalStep(usize),
    /// A list of tiles to walk is longer than the limit.
    #[error("the list has more than {MAX_PATH_TILES} tiles")]
    TooManyTiles,
    /// A tolerance is negative or NaN.
    #[error("the tolerance {0} is negative or NaN")]
    InvalidTolerance(f32),
    /// A platformer's jump or body is outside the limits.
    #[error("a jump spans at most {MAX_JUMP} tiles, and a body is 1 to {MAX_UNIT_SIZE} tiles tall")]
    InvalidJump,
    /// A facing names a direction that hexes lack.
    #[error("nothing faces {0:?} on hexes")]
    InvalidFacing(Direction),
    /// A cost of turning or climbing, or one that a hook returned, is negative, NaN or over the limit.
    #[error("the added cost {0} is not between 0 and {MAX_COST}")]
    InvalidAddedCost(f32),
    /// Two features that do not work together were asked for.
    #[error("{0} cannot be combined with {1}")]
    Incompatible(Feature, Feature),
    /// A walker steps up or drops by more levels than the limit.
    #[error("a walker steps up or drops by at most {MAX_LEVEL_STEP} levels")]
    InvalidLevelStep,
    /// A range that is measured on foot is longer than the limit.
    #[error("a range on foot may be at most {MAX_RANGE_ON_FOOT}, and this one is {0}")]
    RangeTooLong(f32),
    /// The value of a field's seed is not finite, or lies further from 0 than the limit.
    #[error("the seed's value {0} is not between -{MAX_COST} and {MAX_COST}")]
    InvalidSeed(f32),
    /// Other orders have claimed every member of the goal's set.
    #[error("every member of the set is claimed")]
    AllClaimed,
}

/// One half of a pairing that is [refused](PathError::Incompatible). Some are only found in the errors of saved games.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named as its feature is")]
pub enum Feature {
    Platformer,
    TurnCost,
    ClimbLimits,
    ClimbCosts,
    StepHook,
    PassOnlyTiles,
    MoveEndingTiles,
    AnyAngle,
    FlowField,
    Stepper,
    Hexes,
    StaggeredTiles,
    Wrap,
    AvoidOthers,
    Steering,
    Formation,
    GroundPlane,
    Flying,
    Stepping,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Platformer => "`platformer`",
            Self::TurnCost => "`turn_cost`",
            Self::ClimbLimits => "`climb`",
            Self::ClimbCosts => "`climb_costs`",
            Self::StepHook => "a step hook",
            Self::PassOnlyTiles => "pass-only tiles",
            Self::MoveEndingTiles => "move-ending tiles",
            Self::AnyAngle => "`any_angle`",
            Self::FlowField => "a flow field",
            Self::Stepper => "a search stepper",
            Self::Hexes => "hexes",
            Self::StaggeredTiles => "staggered tiles",
            Self::Wrap => "a level that wraps",
            Self::AvoidOthers => "`AvoidOthers`",
            Self::Steering => "`Steering`",
            Self::Formation => "`Formation`",
            Self::GroundPlane => "`NavPlane::XZ`",
            Self::Flying => "`flying`",
            Self::Stepping => "`stepping`",
        })
    }
}

/// Why a map or an edit was refused.
#[derive(Clone, Debug, PartialEq, Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields hold the refused values")]
pub enum MapError {
    /// A stack has no levels, reaches past level 32,767, or has too many tiles in all.
    #[error(
        "a stack of {levels} levels is empty, reaches past level 32767 or has more than {MAX_TILES} tiles"
    )]
    InvalidStack {
        /// How many were asked for.
        levels: u32,
    },
    /// A side has no tiles.
    #[error("a map of {width}×{height} tiles is empty")]
    ZeroSize { width: u32, height: u32 },
    /// The level is over the size limit, alone or with the others.
    #[error(
        "{width}×{height} tiles is too large: the limits are {MAX_SIDE} a side and {MAX_TILES} in all levels"
    )]
    TooLarge { width: u32, height: u32 },
    /// The level lies too far from the origin.
    #[error("the offset ({x}, {y}) is more than {MAX_OFFSET} tiles from the origin")]
    TooFar { x: i32, y: i32 },
    /// The edges do not fit together.
    #[error(
        "{width}×{height} tiles cannot wrap: that takes 3 or more, and an even count of shifted hex rows or columns"
    )]
    CannotWrap { width: u32, height: u32 },
    /// The tile lies outside every level.
    #[error("the tile ({x}, {y}) is off the map")]
    OutOfBounds { x: i32, y: i32 },
    /// A cost is outside the limits, or NaN.
    #[error("the cost {0} is not between {MIN_COST} and {MAX_COST}")]
    InvalidCost(f32),
    /// A thin wall or a one-way tile names a direction that this lattice lacks.
    #[error("tiles of this map have no {0:?} side")]
    NoSuchSide(Direction),
    /// The number of tiles given is not width times height.
    #[error("the map needs {expected} tiles but got {found}")]
    WrongTileCount { expected: usize, found: usize },
    /// A text does not describe a map. Lines count from 1.
    #[error("line {line}: {fault}")]
    Text { line: usize, fault: String },
    /// A tile size is not positive and finite, or an origin is not finite.
    #[error("the tile size must be positive and finite, and the origin finite")]
    InvalidPlacement,
    /// The layers of one tile have more different terrains than the limit.
    #[error("more than {MAX_STACKED_TERRAINS} different terrains lie on one tile")]
    TooManyTerrains,
    /// An area is empty or over the size limit.
    #[error("an area must be between 1 and {MAX_FOOTPRINT} tiles across")]
    InvalidArea,
    /// The tiles are spread over more squares than the limit.
    #[error("the map's tiles lie in more than {MAX_CHUNKS} squares of 32×32")]
    TooManyChunks,
    /// A chunk shares tiles with the one that has this corner.
    #[error("the chunk overlaps the one at ({x}, {y})")]
    ChunksOverlap { x: i32, y: i32 },
    /// A value of a cost layer is negative, NaN, or finite and over the limit.
    #[error("the layer's cost {0} is neither infinite nor between 0 and {MAX_COST}")]
    InvalidLayerCost(f32),
}
