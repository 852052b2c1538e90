//! Chunks that come and go, under the agents' feet and far from them.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::meddling::{FLOOR, draw_look};
use super::model::{Look, SIDE, all_tiles, index};
use super::orders::pick;
use crate::game::*;

const HALF: i32 = SIDE / 2;
/// In some games the floor of this level is four chunks that have no tilemap.
pub const CHUNKED: NavLevel = NavLevel(1);

/// A chunk that no agent can get to.
pub enum FarChunk {
    Inserted(NavPos),
    Spawned(Vec<Entity>),
}

fn corner_of(pos: NavPos) -> NavPos {
    at(pos.x / HALF * HALF, pos.y / HALF * HALF).on(pos.level)
}

fn quarter(corner: NavPos) -> impl Iterator<Item = NavPos> {
    all_tiles().filter(move |&pos| corner_of(pos) == corner)
}

impl Soak {
    fn layout(&self, level: NavLevel) -> GridLayout {
        GridLayout::new(Vec2::splat(TILE)).map_type(self.map_type).level(level)
    }

    /// Draws a new look for one tile of the chunked floor, and for the rest of its chunk if that is not loaded.
    pub fn repaint_chunk(&mut self, pos: NavPos) {
        let (corner, layout) = (corner_of(pos), self.layout(CHUNKED));
        for tile in quarter(corner) {
            let look = &mut self.model.layers[index(tile)][0];
            if tile == pos || look.is_none() {
                *look = draw_look(&mut self.rng, self.is_plain, self.view, 0)
                    .or(Some(Look { cost: None, ..FLOOR }));
            }
        }
        let tile = |pos| self.model.layers[index(pos)][0].unwrap().tile();
        let (corner, size) = (IVec2::new(corner.x, corner.y), UVec2::splat(HALF as u32));
        self.game.grid_mut().insert_chunk(layout, corner, size, tile).unwrap();
    }

    /// Only one is ever missing, so that the level keeps the bounds that the model gives it.
    fn drop_chunk(&mut self, pos: NavPos) {
        if all_tiles().all(|tile| tile.level != CHUNKED || self.model.layers[index(tile)][0].is_some()) {
            assert!(self.game.grid_mut().remove_chunk(corner_of(pos)));
            quarter(corner_of(pos)).for_each(|tile| self.model.layers[index(tile)][0] = None);
        }
    }

    fn add_far_chunk(&mut self, level: NavLevel) -> FarChunk {
        let corner = IVec2::from([(); 2].map(|()| pick(&mut self.rng, &[-3000, -40, 30, 2000])));
        let pos = at(corner.x, corner.y).on(level);
        self.model.reaches_lower = (corner.y < 0).then_some(level);
        if self.has_chunked_floor && level == CHUNKED {
            let layout = self.layout(level);
            self.game.grid_mut().insert_chunk(layout, corner, UVec2::splat(4), |_| NavTile::OPEN).unwrap();
            return FarChunk::Inserted(pos);
        }
        let [east, north] =
            [at(2, 0), at(0, 2)].map(|pos| self.plane.project(self.game.grid().to_world(pos).unwrap()) / 2.0);
        let place = Transform::from_translation(
            self.plane.lift(east * corner.x as f32 + north * corner.y as f32, 0.0),
        );
        let config = NavTilemap::default().level(level).offset(corner);
        let tilemap = self.game.spawn_tilemap("... ...", (config, place, self.map_type));
        let tiles = self.game.get::<TileStorage>(tilemap).unwrap().iter().flatten().copied();
        FarChunk::Spawned(tiles.chain([tilemap]).collect())
    }

    pub fn stream(&mut self, pos: NavPos) {
        if self.has_chunked_floor && self.rng.u8(..3) == 0 {
            return self.drop_chunk(pos.on(CHUNKED));
        }
        self.model.reaches_lower = None;
        match self.far_chunk.take() {
            Some(FarChunk::Inserted(corner)) => assert!(self.game.grid_mut().remove_chunk(corner)),
            Some(FarChunk::Spawned(entities)) => {
                for entity in entities {
                    self.game.edit(entity).despawn();
                }
            }
            // A level that wraps is as wide as its chunks reach, so another one would move the seam.
            None if self.model.is_round && pos.level.0 == 0 => {}
            None => self.far_chunk = Some(self.add_far_chunk(pos.level)),
        }
    }
}
