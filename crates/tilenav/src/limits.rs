//! The largest input that is accepted. Anything past these is refused at once.

/// Loaded tiles in all levels together: twice 4096×4096. The gaps between chunks do not count.
pub const MAX_TILES: u64 = 1 << 25;
/// Squares of 32×32 tiles that hold anything but walls. Only a world of slivers meets this before [`MAX_TILES`].
pub const MAX_CHUNKS: usize = (1 << 17) - 1;
/// Tiles along one side of a chunk, or of a level that is made in one piece or wraps.
pub const MAX_SIDE: u32 = 1 << 14;
/// How far the corner of a level or a chunk may lie from (0, 0), in tiles along either axis.
pub const MAX_OFFSET: u32 = 1 << 24;
/// The lowest cost of a tile, a terrain, a link or a step.
pub const MIN_COST: f32 = 0.001;
/// The highest cost of a tile, a terrain, a link or a step.
pub const MAX_COST: f32 = 1_000_000.0;
/// How many times costlier or cheaper a diagonal step may be than a straight one.
pub const MAX_STEP_RATIO: f32 = 16.0;
/// Tiles along one side of a big unit.
pub const MAX_UNIT_SIZE: u32 = 16;
/// Tiles along one side of an obstacle or a patch of extra cost.
pub const MAX_FOOTPRINT: u32 = 1024;
/// Members of one goal.
pub const MAX_GOALS: usize = 1 << 16;
/// How many tiles an agent may walk through a wall to get out of it.
pub const MAX_ESCAPE: u32 = 32;
/// Tiles a second for an agent in a crowd. A faster one is held to this.
pub const MAX_CROWD_SPEED: f32 = 1000.0;
/// The longest range of a goal that is one of several, of which the cheapest is wanted.
pub const MAX_MEMBER_RANGE: f32 = 16.0;
/// Different terrains in the layers of one tile.
pub const MAX_STACKED_TERRAINS: usize = 6;
/// Tiles in a list that is made into a path.
pub const MAX_PATH_TILES: usize = 1 << 22;
/// The least radius of a disc that steers, in tiles.
pub const MIN_DISC_RADIUS: f32 = 0.05;
/// The greatest radius of a disc that steers, in tiles.
pub const MAX_DISC_RADIUS: f32 = MAX_UNIT_SIZE as f32 / 2.0;
/// Tiles a second for a disc that steers. A faster one is held to this.
pub const MAX_DISC_SPEED: f32 = 1000.0;
/// The most tiles that a disc moves in one frame.
pub const MAX_DISC_STEP: f32 = 4.0;
/// Members of a group that take slots in its formation. Any more go to its goal on their own.
pub const MAX_GROUP: usize = 1024;
/// Tiles between two slots of a formation.
pub const MAX_SPACING: f32 = 16.0;
/// Tiles across a formation. A wider row is broken into several.
pub const MAX_FORMATION_WIDTH: f32 = 128.0;
/// Tiles that a platformer jumps up, or across.
pub const MAX_JUMP: u32 = 32;

/// A push carries an agent as far as so many seconds of its velocity would.
pub const PUSH_SECONDS: f32 = 0.25;
/// Levels that a walker steps up or drops by at once.
pub const MAX_LEVEL_STEP: u16 = 16;
/// Different terrains of the obstacles on one tile. With more, the tile is blocked for every mover.
pub const MAX_OBSTACLE_TERRAINS: usize = 4;
/// The longest range that is measured on foot.
pub const MAX_RANGE_ON_FOOT: f32 = 128.0;
/// Members of a set from which a retreat keeps its berth. They are the nearest ones.
pub const MAX_SHUNNED: usize = 64;
