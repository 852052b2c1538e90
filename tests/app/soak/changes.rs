//! What a game changes about one agent, awake or `Disabled`.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::acts::Deed;
use super::agents::{Agent, Drive, Trait};
use super::bodies::HARDEST_PUSH;
use super::model::Kind;
use super::outcomes::Verdict;
use super::watching::GRAZING;
use super::{DECK, FRAME_RATE, Soak};
use crate::game::{TILE, at};

impl Soak {
    /// Centres something of a size on the tiles that it covers.
    pub fn put(&mut self, entity: Entity, tile: NavPos, size: i32) {
        let point = self.model.lattice.middle(tile).point + (size - 1) as f32 / 2.0;
        let local = self.to_world.transform_point2(point) - self.origin_of(entity);
        self.insert(entity, Transform::from_translation(self.setting.plane.lift(local, 1.0)));
        self.insert(entity, tile.level);
    }

    pub fn teleport(&mut self, index: usize) {
        let tiles = [(); 4].map(|()| self.any_tile());
        self.teleport_to_one_of(index, &tiles);
    }

    /// Those who have fallen off the map come back.
    pub fn respawn_the_fallen(&mut self) {
        for index in 0..self.agents.len() {
            let agent = &self.agents[index];
            let is_off = self.tile_of(agent).is_none() || self.spot_of(agent).point.y < GRAZING - 0.5;
            if agent.kind.jump.is_some() && !agent.has(Trait::Leads) && is_off {
                self.teleport(index);
            }
        }
    }

    fn nudge(&mut self, index: usize) {
        let way = Vec2::from_angle(7.0 * self.rng.f32()) * self.rng.f32().powi(3) * 0.3 * TILE;
        if self.is_in_the_open(&self.agents[index]) {
            self.act_on(self.agents[index].entity, Deed::Push(self.setting.plane.lift(way, 0.0)));
            self.note_placed(index);
        }
    }

    fn knock_back(&mut self, index: usize) {
        let velocity = Vec2::from_angle(7.0 * self.rng.f32()) * self.rng.f32() * HARDEST_PUSH;
        let is_group = self.agents[index].has(Trait::Leads);
        self.act_on(self.agents[index].entity, Deed::KnockBack(velocity));
        for (other, agent) in self.agents.iter_mut().enumerate() {
            if other == index || is_group && agent.has(Trait::Marches) {
                agent.track.pushed_for = 2 * FRAME_RATE;
            }
        }
    }

    pub fn teleport_to_one_of(&mut self, index: usize, tiles: &[NavPos]) {
        let Agent { entity, ref kind, .. } = self.agents[index];
        let (costs, size) = (self.model.for_agent(entity, kind, &[]), kind.size);
        let tile = tiles.iter().copied().find(|&tile| costs.of_body(tile).is_some()).unwrap_or(at(4, 4));
        self.put(entity, tile, size);
        self.note_placed(index);
    }

    pub fn lose_track_of(&mut self, index: usize) {
        let agent = &mut self.agents[index];
        agent.stood = None;
        agent.answered.iter_mut().for_each(|task| task.walked = None);
    }

    pub fn stop(&mut self, index: usize, how: Deed) {
        self.act_on(self.agents[index].entity, how);
        self.agents[index].asked = None;
        self.agents[index].answered = None;
    }

    pub fn disable(&mut self, index: usize) {
        self.insert(self.agents[index].entity, Disabled);
        self.lose_track_of(index);
    }

    fn make_disc(&mut self, index: usize) {
        let steering = self.notes.agents[index].kind.make_disc(&mut self.notes.rng);
        self.insert(self.agents[index].entity, steering);
    }

    fn set_kind(&mut self, index: usize, kind: Kind) {
        self.insert(self.agents[index].entity, kind.mover());
        self.agents[index].kind = kind;
        if self.agents[index].has(Trait::Steers) {
            self.make_disc(index);
        }
        self.lose_track_of(index);
    }

    fn change_mover(&mut self, index: usize) {
        let kind = Kind::draw(&mut self.notes.rng, false, self.notes.setting.view);
        self.set_kind(index, Kind { size: self.agents[index].kind.size, ..kind });
    }

    fn change_size(&mut self, index: usize) {
        let agent = &self.agents[index];
        if self.model.lattice.is_hex() || agent.has(Trait::Leads) || agent.has(Trait::Marches) {
            return;
        }
        let (entity, size) = (agent.entity, 3 - agent.kind.size);
        self.set_kind(index, Kind { size, ..agent.kind.clone() });
        if self.agents[index].has(Trait::IsObstacle) {
            self.insert(entity, self.agents[index].kind.obstacle());
        }
        self.note_placed(index);
        // The model has no answers for a start that is off the map.
        if self.tiles_round(&self.agents[index], 0.5).contains(&None) {
            self.teleport(index);
        }
    }

    /// It stays where it is in the world.
    fn change_parent(&mut self, index: usize) {
        let (entity, way) = (self.agents[index].entity, self.setting.plane.lift(DECK, 0.0));
        if self.agents[index].toggle(Trait::HasParent) {
            self.insert(entity, ChildOf(self.deck));
            self.act_on(entity, Deed::Push(-way));
        } else {
            self.act_on(entity, Deed::RemoveParent);
            self.act_on(entity, Deed::Push(way));
        }
    }

    pub fn change_while_disabled(&mut self, index: usize) {
        match self.rng.u8(..5) {
            0 => self.change_parent(index),
            1 => self.change_size(index),
            2 => self.change_mover(index),
            3 => self.teleport(index),
            _ => self.give_any_order(index),
        }
        self.count(Verdict::ChangedWhileDisabled);
    }

    fn change_manners(&mut self, index: usize, manners: Trait) {
        let entity = self.agents[index].entity;
        match (manners, self.agents[index].toggle(manners)) {
            (Trait::Steers, true) => self.make_disc(index),
            (Trait::Steers, false) => {
                self.act_on(entity, Deed::RemoveSteering);
                self.insert(entity, self.agents[index].kind.mover());
            }
            (_, true) => self.insert(entity, AvoidOthers),
            (_, false) => self.act_on(entity, Deed::RemoveAvoidance),
        }
        self.note_newcomer(index);
    }

    pub fn meddle_with_agent(&mut self, index: usize) {
        let (entity, count) = (self.agents[index].entity, self.agents.len());
        let (other, has_follower) = (self.rng.usize(..count), self.agents[index].drive != Drive::Nobody);
        if self.is_gone(entity) {
            match self.rng.u8(..3) {
                0 => return self.change_while_disabled(index),
                1 => return self.act_on(entity, Deed::Enable),
                _ => {}
            }
        }
        match self.rng.u8(..37) {
            0 => {
                self.agents.swap_remove(index);
                self.act_on(entity, Deed::Despawn);
            }
            1..4 => self.teleport(index),
            4 => self.order_group(index),
            5 if other != index => self.order_to_meet(index, other),
            6 => self.stop(index, Deed::StopNow),
            7 => self.stop(index, Deed::StopOnNextTile),
            8 | 9 => self.disable(index),
            10 => self.change_parent(index),
            11 => self.agents[index].is_held ^= true,
            12 if has_follower => self.act_on(entity, Deed::Pause(!self.is_paused(entity))),
            13 => self.change_mover(index),
            14..19 if self.agents[index].has(Trait::Leads) => {}
            14 => self.change_manners(index, Trait::Avoids),
            15 => self.change_manners(index, Trait::Steers),
            16..19 => self.join_or_leave(index),
            19 | 20 => self.nudge(index),
            21 => self.teleport_to_one_of(index, &self.tiles_of(&self.agents[other])),
            22 | 23 => self.knock_back(index),
            24 => self.act_on(entity, Deed::Face(Dir2::SOUTH_EAST)),
            25 => self.act_on(entity, Deed::FallIn),
            _ => self.give_any_order(index),
        }
    }
}
