//! Maps from Tiled and LDtk. One component on the map entity makes it navigable.
//!
//! The grid is read again whenever the loader reloads the file, and follows what the game does to the loader's tiles and objects.

#[cfg(feature = "ldtk")]
mod ldtk;
mod live;
mod names;
mod outline;
mod progress;
mod reading;
#[cfg(feature = "tiled")]
mod tiled;

use bevy::prelude::*;
#[cfg(feature = "ldtk")]
pub use ldtk::{LdtkMatch, NavLdtk};
pub use names::EditorNames;
#[cfg(feature = "tiled")]
pub use tiled::{NavTiled, TiledMatch};

use crate::schedule::{NavSchedule, ReadWorld};
use crate::{NavPos, NavSystems};

/// Converts between the editor's cells, whose rows count downward, and [`NavPos`].
///
/// It appears on each Tiled map and LDtk level once that is read. The one on a Tiled world or an
/// LDtk project counts the cells of the whole world.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct EditorGrid {
    /// The editor's cell (0, 0).
    origin: NavPos,
}

impl EditorGrid {
    /// The tile of the editor's column and row.
    pub fn to_nav(self, cell: IVec2) -> NavPos {
        NavPos {
            x: self.origin.x.saturating_add(cell.x),
            y: self.origin.y.saturating_sub(cell.y),
            ..self.origin
        }
    }

    /// The editor's column and row of a tile.
    pub fn to_editor(self, pos: NavPos) -> IVec2 {
        IVec2::new(pos.x.saturating_sub(self.origin.x), self.origin.y.saturating_sub(pos.y))
    }
}

/// A map could not be loaded or read. The cause is logged, and
/// while there is no other map, requests fail with it.
#[derive(Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NavMapFailed {
    /// The marked entity, which the loader may have despawned.
    pub map: Entity,
    /// What went wrong.
    pub cause: String,
}

/// A map has been read, but perhaps not as you meant: a rule names something that it lacks or can never match, or the
/// loader draws it differently from the editor. Each message is logged and triggered once.
#[derive(Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NavMapWarning {
    /// The marked entity.
    pub map: Entity,
    /// What is doubtful, and what to do about it.
    pub message: String,
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ReadEditors;

pub(crate) struct EditorsPlugin;

impl Plugin for EditorsPlugin {
    fn build(&self, app: &mut App) {
        let schedule = NavSchedule::of(app);
        live::build(app);
        app.init_resource::<progress::Progress>()
            .configure_sets(schedule, ReadEditors.in_set(NavSystems::Sync).before(ReadWorld))
            .add_systems(
                schedule,
                progress::publish.after(ReadEditors).before(ReadWorld).in_set(NavSystems::Sync),
            );
        #[cfg(feature = "tiled")]
        tiled::build(app);
        #[cfg(feature = "ldtk")]
        app.register_type::<NavLdtk>()
            .add_systems(schedule, ldtk::read_projects.in_set(ReadEditors).ambiguous_with(ReadEditors));
    }
}
