//! Which maps are still loading or have failed, and what the game is to be told.

use std::collections::{BTreeMap, BTreeSet};

use bevy::asset::{RecursiveDependencyLoadState, UntypedAssetId};
use bevy::prelude::*;

use super::names::{EditorNames, Findings};
use super::{NavMapFailed, NavMapWarning};
use crate::NavGrid;

/// What a loader's error says, and the way round it.
const HINTS: [(&str, &str); 2] = [
    ("missing field", "if the project is from before LDtk 1.5, open and save it there"),
    (
        "panicked",
        "the Tiled loader does that on a staggered or oblique map, and on an infinite one with no tiles",
    ),
];

#[derive(Resource, Default)]
pub(super) struct Progress {
    /// Whether any marked map was still loading in this run.
    is_loading: bool,
    /// A failure outlives its entity, until a map is marked or read.
    pub failures: BTreeMap<Entity, String>,
    /// The names of all maps so far. One that another map has is not misspelt.
    pub names: EditorNames,
    warned: BTreeSet<String>,
    new_failures: Vec<NavMapFailed>,
    new_warnings: Vec<NavMapWarning>,
}

impl Progress {
    pub fn fail(&mut self, map: Entity, cause: String) {
        if self.failures.insert(map, cause.clone()).as_ref() != Some(&cause) {
            error!("the map {map} is not navigable: {cause}");
            self.new_failures.push(NavMapFailed { map, cause });
        }
    }

    pub fn warn(&mut self, map: Entity, message: String) {
        if self.warned.insert(message.clone()) {
            warn!("the map {map}: {message}");
            self.new_warnings.push(NavMapWarning { map, message });
        }
    }

    /// Passes on the warnings, and returns the first error.
    pub fn report(&mut self, map: Entity, findings: Findings) -> Result<(), String> {
        for message in findings.warnings {
            self.warn(map, message);
        }
        findings.errors.into_iter().next().map_or(Ok(()), Err)
    }

    /// Whether an asset and all that it needs are there. A failure is recorded.
    pub fn is_loaded(&mut self, server: &AssetServer, map: Entity, asset: impl Into<UntypedAssetId>) -> bool {
        match server.get_recursive_dependency_load_state(asset) {
            Some(RecursiveDependencyLoadState::Failed(error)) => {
                let cause = error.to_string();
                let hint = HINTS.iter().find(|hint| cause.contains(hint.0));
                self.fail(map, hint.map_or_else(|| cause.clone(), |hint| format!("{cause}; {}", hint.1)));
                false
            }
            state => state.is_none_or(|state| state.is_loaded()),
        }
    }

    /// Makes requests wait for a map that has nothing in the grid yet.
    pub fn wait_for(&mut self, map: Entity) {
        self.is_loading |= !self.failures.contains_key(&map);
    }
}

pub(super) fn publish(mut commands: Commands, mut grid: If<ResMut<NavGrid>>, mut progress: ResMut<Progress>) {
    let (is_loading, failure) = (std::mem::take(&mut progress.is_loading), progress.failures.values().next());
    if (grid.is_loading, grid.load_failure.as_ref()) != (is_loading, failure) {
        (grid.is_loading, grid.load_failure) = (is_loading, failure.cloned());
    }
    progress.new_failures.drain(..).for_each(|failure| commands.trigger(failure));
    progress.new_warnings.drain(..).for_each(|warning| commands.trigger(warning));
}
