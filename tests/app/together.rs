//! Features that each work alone, used at once.

mod bodies;
mod crowds;
mod grids;
mod orders;
mod repeats;
mod standing;
mod targets;
mod tours;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

impl Game {
    fn spot(&self, agent: Entity) -> NavPos {
        let tile = self.position(agent).round().as_ivec2();
        at(tile.x, tile.y)
    }

    /// Moves an agent by its velocity and a drift in tiles a second, as a physics engine would.
    fn push(&mut self, agent: Entity, drift: Vec2, frame_rate: f32) {
        let velocity = self.get::<NavMotion>(agent).unwrap().velocity() + drift * TILE;
        self.world_mut().get_mut::<Transform>(agent).unwrap().translation +=
            velocity.extend(0.0) / frame_rate;
    }
}
