//! Marks the tiles of still tilemaps, so that the scan for changes passes them by.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;

use crate::NavTile;
use crate::grid::{Notices, StillTile};

/// The tiles that are to get a [`StillTile`], and those that are to lose one.
#[derive(Default)]
pub(super) struct Stillness {
    stilled: Vec<Entity>,
    woken: Vec<Entity>,
}

impl Stillness {
    pub fn note(&mut self, tile: Entity, is_marked: bool, is_still: bool) {
        match (is_marked, is_still) {
            (false, true) => self.stilled.push(tile),
            (true, false) => self.woken.push(tile),
            _ => {}
        }
    }

    pub fn apply(&mut self, commands: &mut Commands, read_at: Tick) {
        if !self.stilled.is_empty() {
            let tiles = std::mem::take(&mut self.stilled);
            commands.queue(move |world: &mut World| mark_still(world, tiles, read_at));
        }
        for tile in self.woken.drain(..) {
            commands.entity(tile).try_remove::<StillTile>();
        }
    }
}

/// Other commands may have painted or despawned a tile since it was read.
fn mark_still(world: &mut World, mut tiles: Vec<Entity>, read_at: Tick) {
    let (now, mut repainted) = (world.change_tick(), Vec::new());
    tiles.retain(|&tile| {
        let Ok(entity) = world.get_entity(tile) else { return false };
        let is_repainted =
            entity.get_change_ticks::<NavTile>().is_some_and(|ticks| ticks.is_changed(read_at, now));
        repainted.extend(is_repainted.then_some(tile));
        true
    });
    world.insert_batch(tiles.into_iter().map(|tile| (tile, StillTile)));
    world.resource_mut::<Notices>().repainted.extend(repainted);
}
