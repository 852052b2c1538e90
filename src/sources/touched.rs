//! The one tracker of what the game does to tile entities.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::{ScheduleConfigs, ScheduleLabel, SingleThreadedExecutor};
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::changes::for_each_changed;
use crate::grid::{Notices, StillTile};
use crate::schedule::{Stage, Step};
use crate::{NavSystems, NavTile, NavTilemap};

/// The tiles that may have changed since the last sync.
#[derive(Resource, Default)]
pub(crate) struct TouchedTiles {
    /// Those that have lost a component, and may be gone.
    removed: Vec<Entity>,
    changed: Vec<Entity>,
    /// By entity index. A new tile shows up as a change to each of its components.
    is_listed: Vec<bool>,
}

impl TouchedTiles {
    pub(super) fn list(&mut self, tile: Entity) {
        let index = tile.index_u32() as usize;
        self.is_listed.resize(self.is_listed.len().max(index + 1), false);
        self.changed.extend((!std::mem::replace(&mut self.is_listed[index], true)).then_some(tile));
    }

    /// Removals come first, as a new tile may have the index of one that is gone.
    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        self.removed.iter().chain(&self.changed).copied()
    }
}

/// Removals are kept for two frames only, and a fixed schedule may skip more than that. So this also runs in `First`.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct NoteRemovals;

fn note_removals(world: &mut World) {
    world.run_schedule(NoteRemovals);
}

pub(super) fn build(app: &mut App) {
    app.init_resource::<TouchedTiles>()
        .edit_schedule(NoteRemovals, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()))
        .add_systems(NoteRemovals, note_enabled)
        .add_systems(First, note_removals.before(NavSystems::Sync).ambiguous_with_all())
        .add_systems(Stage::Sync, (note_removals, note_others).in_set(Step::Notice));
    let reads_textures = |tilemaps: Query<&NavTilemap>| tilemaps.iter().any(NavTilemap::reads_textures);
    let textures = watch::<TileTextureIndex>(app).run_if(reads_textures);
    let reads_flips = |tilemaps: Query<&NavTilemap>| tilemaps.iter().any(NavTilemap::has_sided_rules);
    let flips = watch::<TileFlip>(app).run_if(reads_flips);
    let watchers = (watch::<TilePos>(app), watch::<TilemapId>(app), watch::<NavTile>(app), textures, flips);
    app.add_systems(Stage::Sync, watchers);
}

/// Has removals of a component of tiles noted. Add the result to [`Stage::Sync`] to have its changes noted too.
pub(crate) fn watch<T: Component>(app: &mut App) -> ScheduleConfigs<ScheduleSystem> {
    app.add_systems(NoteRemovals, |mut touched: ResMut<TouchedTiles>, mut removed: RemovedComponents<T>| {
        touched.removed.extend(removed.read());
    });
    let note_changes =
        |mut touched: ResMut<TouchedTiles>,
         tiles: Query<(Entity, Ref<T>), (With<TilePos>, Without<StillTile>)>| {
            for_each_changed(&tiles, |tile| touched.list(tile));
        };
    note_changes.in_set(Step::Notice)
}

fn note_enabled(
    mut touched: ResMut<TouchedTiles>,
    mut enabled: RemovedComponents<Disabled>,
    tiles: Query<(), With<TilePos>>,
) {
    touched.removed.extend(enabled.read().filter(|&entity| tiles.contains(entity)));
}

fn note_others(
    mut touched: ResMut<TouchedTiles>,
    mut notices: ResMut<Notices>,
    disabled: Query<Entity, (With<TilePos>, With<Disabled>, Added<Disabled>)>,
) {
    disabled.iter().for_each(|tile| touched.list(tile));
    // One of those may be gone, and must not stand for the new tile that has its index.
    touched.removed.append(&mut notices.repainted);
}
