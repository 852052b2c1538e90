//! A short start for each kind of game, and the further pages of the manual. These modules hold only text.

#[doc = include_str!("../docs/recipes/colony.md")]
pub mod colony {}
#[doc = include_str!("../docs/recipes/rts.md")]
pub mod rts {}
#[doc = include_str!("../docs/recipes/horde.md")]
pub mod horde {}
#[doc = include_str!("../docs/recipes/tower_defense.md")]
pub mod tower_defense {}
#[doc = include_str!("../docs/recipes/tactics.md")]
pub mod tactics {}
#[doc = include_str!("../docs/recipes/roguelike.md")]
pub mod roguelike {}
#[doc = include_str!("../docs/recipes/platformer.md")]
pub mod platformer {}
#[doc = include_str!("../docs/recipes/ground_3d.md")]
pub mod ground_3d {}
#[doc = include_str!("../docs/recipes/streamed_worlds.md")]
pub mod streamed_worlds {}
#[doc = include_str!("../docs/tactics.md")]
pub mod tactics_rules {}
#[doc = include_str!("../docs/platformers.md")]
pub mod platformer_moves {}
#[doc = include_str!("../docs/multiplayer.md")]
pub mod multiplayer {}
#[doc = include_str!("../docs/voxels.md")]
pub mod voxels {}
#[doc = include_str!("../docs/crowds.md")]
pub mod crowds {}
#[doc = include_str!("../docs/steering.md")]
pub mod steering {}
#[cfg(all(feature = "tiled", feature = "ldtk"))]
#[doc = include_str!("../docs/editors.md")]
pub mod editors {}
#[doc = include_str!("../docs/tutorial.md")]
pub mod tutorial {}
