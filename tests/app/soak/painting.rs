//! Draws the map at random, edits it, and lays out in the game what the model holds.

use bevy::prelude::*;
use bevy_tilenav::Support;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use super::Soak;
use super::acts::{Act, Deed};
use super::agents::{ALLIES, Agent, MUD, THREAT, View, ZONES};
use super::model::Look;
use super::orders::pick;
use crate::game::*;

pub const FLOOR: Look = Look {
    cost: Some(1.0),
    terrain: Terrain::GROUND,
    wall: None,
    fence: None,
    one_way: None,
    is_exit_only: false,
    height: 0,
    support: None,
};

impl Look {
    pub fn tile(self) -> NavTile {
        let mut tile = self.cost.map_or(NavTile::BLOCKED, NavTile::cost).with_terrain(self.terrain);
        tile = self.wall.map_or(tile, |side| tile.with_wall(side));
        tile = self.fence.map_or(tile, |side| tile.with_fence(side));
        tile = if self.is_exit_only { tile.exit_only() } else { tile };
        tile = self.support.map_or(tile, |support| tile.with_support(support));
        self.one_way.map_or(tile, |heading| tile.one_way(heading)).with_height(self.height)
    }
}

fn draw_look(rng: &mut Rng, is_plain: bool, view: View, layer: usize) -> Option<Look> {
    let side = Some(pick(rng, &[NavDirection::North, NavDirection::East, NavDirection::West]));
    Some(match (layer, rng.u8(..60)) {
        // Cliffs and exit-only tiles take the place of some walls, so that the map is no more cramped for them.
        (0, draw @ 0..7) if is_plain || draw < 5 => Look { cost: None, ..FLOOR },
        (0, 24..38) if view == View::FromTheSide => Look { support: Some(Support::Platform), ..FLOOR },
        (0, 38..44) if view == View::FromTheSide => Look { support: Some(Support::Ladder), ..FLOOR },
        (0, _) if is_plain => FLOOR,
        (0, 7) => return None,
        (0, 8..10) => Look { cost: None, terrain: WATER, ..FLOOR },
        (0, 10..15) => Look { cost: Some(3.0), terrain: MUD, ..FLOOR },
        (0, 15..17) => Look { cost: Some(0.5), ..FLOOR },
        (0, 17) => Look { wall: side, ..FLOOR },
        (0, 18) => Look { fence: side, ..FLOOR },
        (0, 19) => Look { one_way: side, ..FLOOR },
        (0, 5) => Look { is_exit_only: true, ..FLOOR },
        (0, draw @ (6 | 20..24)) => Look { height: 1 + i16::from(draw % 2), ..FLOOR },
        (0, _) => FLOOR,
        (_, 0..4) if !is_plain => Look { terrain: DOOR, ..FLOOR },
        (_, 4) if !is_plain => Look { cost: Some(4.0), ..FLOOR },
        _ => return None,
    })
}

impl Soak {
    pub fn draw_tile(&mut self, pos: NavPos, layer: usize) {
        let mut look =
            draw_look(&mut self.notes.rng, self.notes.setting.is_plain, self.notes.setting.view, layer);
        // A chunk has no holes.
        if self.is_chunked(pos.level, layer) {
            look = look.or(Some(Look { cost: None, ..FLOOR }));
        }
        let index = self.model.index(pos);
        self.model.layers[index][layer] = look;
    }

    fn paint(&mut self, pos: NavPos, layer: usize) {
        let deed = Deed::Paint(pos.tile_pos().unwrap(), self.model.looks(pos)[layer].map(Look::tile));
        self.act_on(self.tilemaps[usize::from(pos.level.0)][layer], deed);
    }

    pub fn repaint(&mut self, pos: NavPos, layer: usize) {
        if self.is_chunked(pos.level, layer) {
            return self.repaint_chunk(pos);
        }
        self.draw_tile(pos, layer);
        self.paint(pos, layer);
    }

    /// Puts a wall, or a thin one, just ahead of an agent that is moving.
    pub fn build_in_the_way(&mut self) {
        let ahead = |agent: &Agent| {
            let velocity =
                self.to_lattice.transform_vector2(self.game.get::<NavMotion>(agent.entity)?.velocity());
            let along = |way: NavDirection| velocity.dot(IVec2::from(way.offset()).as_vec2());
            let sides =
                NavDirection::ALL.into_iter().filter(|&way| self.model.is_side(way) && along(way) > 0.0);
            let way = sides.max_by(|&a, &b| along(a).total_cmp(&along(b)))?;
            Some((self.model.shift(self.tile_of(agent)?, way.offset())?, way.opposite()))
        };
        let places: Vec<_> = self.agents.iter().filter_map(ahead).collect();
        let Some((pos, side)) = self.rng.choice(places).filter(|place| !self.is_chunked(place.0.level, 0))
        else {
            return;
        };
        let is_thin = !self.setting.is_plain && self.rng.u8(..3) > 0;
        let index = self.model.index(pos);
        self.model.layers[index][0] =
            Some(if is_thin { Look { wall: Some(side), ..FLOOR } } else { Look { cost: None, ..FLOOR } });
        self.paint(pos, 0);
    }

    pub fn mark(&mut self, pos: NavPos, layer: CostLayer) {
        for tile in self.model.square(pos, 2) {
            let cost = pick(&mut self.rng, &[0.0, 0.0, 0.0, 0.0, 2.0, 2.0, 2.0, 5.0, 5.0, f32::INFINITY]);
            let index = self.model.index(tile);
            self.model.marks[usize::from(layer.0)][index] = cost;
            self.act(Act::Mark(layer, tile, cost));
        }
    }

    pub fn draw_level(&mut self, level: NavLevel) {
        for pos in self.model.tiles_on(level) {
            (0..2).for_each(|layer| self.draw_tile(pos, layer));
        }
    }

    fn lay_out_level(&mut self, level: NavLevel) {
        let (side, map_type) = (self.model.side as u32, self.setting.map_type);
        let wrap = if self.model.wraps(level) { Wrap::X } else { Wrap::None };
        for layer in 0..2 {
            let config = NavTilemap::default().level(level).wrap(wrap);
            let config = if self.rng.bool() { config.still() } else { config };
            let tilemap = self.spawn([]);
            self.act_on(tilemap, Deed::BecomeTilemap(side, map_type));
            self.insert(tilemap, config);
            if self.rng.u8(..3) == 0 {
                let gaps = NavTileArray::from_fn(UVec2::splat(side), Vec2::splat(TILE), |_| None).unwrap();
                self.insert(tilemap, gaps.map_type(map_type));
            }
            self.tilemaps[usize::from(level.0)][layer] = tilemap;
            if self.is_chunked(level, layer) {
                self.lay_out_chunks();
                continue;
            }
            for pos in self.model.tiles_on(level) {
                if self.model.looks(pos)[layer].is_some() {
                    self.paint(pos, layer);
                }
            }
        }
    }

    /// Gives a new game the model's map, and lets it see that.
    pub fn lay_out_map(&mut self) {
        (0..2).for_each(|level| self.lay_out_level(NavLevel(level)));
        self.game.update();
        for layer in [THREAT, ALLIES, ZONES] {
            let marks = self.model.all_tiles().zip(self.model.marks[usize::from(layer.0)].clone());
            marks
                .filter(|mark| mark.1 != 0.0)
                .for_each(|(tile, cost)| self.act(Act::Mark(layer, tile, cost)));
        }
    }

    pub fn replace_level(&mut self, level: NavLevel) {
        for tilemap in self.tilemaps[usize::from(level.0)] {
            self.act_on(tilemap, Deed::Despawn);
        }
        self.draw_level(level);
        self.lay_out_level(level);
    }
}
