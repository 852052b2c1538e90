//! Chunks that come and go, under the agents' feet and far from them.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::acts::{Act, Deed};
use super::orders::pick;
use crate::game::*;

/// In some games the floor of this level is four chunks that have no tilemap.
const CHUNKED: NavLevel = NavLevel(1);

/// A chunk that no agent can get to.
#[derive(Clone)]
pub struct FarChunk {
    corner: NavPos,
    pub tilemap: Option<Entity>,
}

impl Soak {
    pub fn is_chunked(&self, level: NavLevel, layer: usize) -> bool {
        self.setting.has_chunked_floor && (level, layer) == (CHUNKED, 0)
    }

    fn corners(&self) -> [NavPos; 4] {
        [0, 1, 2, 3]
            .map(|number| at(number % 2 * self.model.side / 2, number / 2 * self.model.side / 2).on(CHUNKED))
    }

    fn corner_of(&self, pos: NavPos) -> NavPos {
        let half = self.model.side / 2;
        at(pos.x / half * half, pos.y / half * half).on(CHUNKED)
    }

    fn quarter(&self, corner: NavPos) -> impl Iterator<Item = NavPos> + use<> {
        let half = self.model.side / 2;
        (0..half * half).map(move |tile| at(corner.x + tile % half, corner.y + tile / half).on(CHUNKED))
    }

    fn is_loaded(&self, corner: NavPos) -> bool {
        self.model.looks(corner)[0].is_some()
    }

    fn insert_chunk(&mut self, corner: NavPos) {
        let tiles = self.quarter(corner).map(|pos| self.model.looks(pos)[0].unwrap().tile()).collect();
        self.act(Act::InsertChunk(corner, self.setting.map_type, tiles));
    }

    pub fn lay_out_chunks(&mut self) {
        for corner in self.corners() {
            if self.is_loaded(corner) {
                self.insert_chunk(corner);
            }
        }
    }

    /// Draws a new look for one tile of the chunked floor, and for the rest of its chunk if that is not loaded.
    pub fn repaint_chunk(&mut self, pos: NavPos) {
        let corner = self.corner_of(pos);
        if self.is_loaded(corner) {
            self.draw_tile(pos, 0);
        } else {
            self.quarter(corner).for_each(|tile| self.draw_tile(tile, 0));
        }
        self.insert_chunk(corner);
    }

    /// Only one is ever missing, so that the level keeps the bounds that the model gives it.
    fn drop_chunk(&mut self, corner: NavPos) {
        if self.corners().into_iter().all(|corner| self.is_loaded(corner)) {
            self.act(Act::RemoveChunk(corner));
            for tile in self.quarter(corner) {
                let index = self.model.index(tile);
                self.model.layers[index][0] = None;
            }
        }
    }

    fn add_far_chunk(&mut self, level: NavLevel) -> FarChunk {
        let places = [-3000, -40, self.model.side + 20, 2000];
        let offset = IVec2::from([(); 2].map(|()| pick(&mut self.rng, &places)));
        let (corner, map_type) = (at(offset.x, offset.y).on(level), self.setting.map_type);
        self.model.reaches_lower = (corner.y < 0).then_some(level);
        if self.is_chunked(level, 0) {
            self.act(Act::InsertChunk(corner, map_type, vec![NavTile::OPEN; 16]));
            return FarChunk { corner, tilemap: None };
        }
        let tilemap = self.spawn([]);
        self.act_on(tilemap, Deed::BecomeTilemap(2, map_type));
        self.insert(tilemap, NavTilemap::default().level(level).offset(offset));
        let place = self.to_world.transform_vector2(self.model.lattice.middle(corner).point);
        self.insert(tilemap, Transform::from_translation(self.setting.plane.lift(place, 0.0)));
        for tile in 0..4 {
            self.act_on(tilemap, Deed::Paint(TilePos::new(tile % 2, tile / 2), Some(NavTile::OPEN)));
        }
        FarChunk { corner, tilemap: Some(tilemap) }
    }

    pub fn stream(&mut self, pos: NavPos) {
        if self.setting.has_chunked_floor && self.rng.u8(..3) == 0 {
            return self.drop_chunk(self.corner_of(pos));
        }
        self.model.reaches_lower = None;
        match self.far_chunk.take() {
            Some(FarChunk { corner, tilemap: None }) => self.act(Act::RemoveChunk(corner)),
            Some(FarChunk { tilemap: Some(tilemap), .. }) => self.act_on(tilemap, Deed::Despawn),
            // A level that wraps is as wide as its chunks reach, so another one would move the seam.
            None if self.model.wraps(pos.level) => {}
            None => self.far_chunk = Some(self.add_far_chunk(pos.level)),
        }
    }
}
