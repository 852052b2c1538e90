use bevy::prelude::*;
use tilenav::Revision;

use crate::{NavGrid, NavPos};

/// Says which tiles have changed: in themselves, by an obstacle or an extra cost, or as the end of a link.
///
/// [`NavSystems::Sync`](crate::NavSystems::Sync) writes one whenever the grid is not as it left it, but for cost layers.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
pub struct NavTilesChanged {
    tiles: Option<Vec<NavPos>>,
}

impl NavTilesChanged {
    /// Each tile once, in order. `None` if any tile may have changed, as when a level was added, changed
    /// shape or was largely rewritten.
    pub fn tiles(&self) -> Option<&[NavPos]> {
        self.tiles.as_deref()
    }

    /// Whether a tile may have changed.
    pub fn includes(&self, pos: impl Into<NavPos>) -> bool {
        self.tiles().is_none_or(|tiles| tiles.binary_search(&pos.into()).is_ok())
    }
}

/// The map as the game was last told of it.
#[derive(Resource, Clone, Default)]
pub(crate) struct Announced(Option<Revision>);

pub(super) fn announce_changes(
    grid: Res<NavGrid>,
    mut seen: ResMut<Announced>,
    mut changes: MessageWriter<NavTilesChanged>,
) {
    let revision = grid.map.revision();
    let last = std::mem::replace(&mut seen.0, grid.has_levels().then_some(revision));
    if last != seen.0 {
        let tiles = last.and_then(|last| grid.map.edits_since(last)).map(|edits| {
            let mut tiles: Vec<NavPos> = edits.iter().copied().map(NavPos::of).collect();
            tiles.sort_unstable();
            tiles.dedup();
            tiles
        });
        // There are none if only cost layers have changed.
        if tiles.as_ref().is_none_or(|tiles| !tiles.is_empty()) {
            changes.write(NavTilesChanged { tiles });
        }
    }
}
