//! What a game does between frames: it edits, streams, spawns, teleports and gives orders.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::Support;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use super::Soak;
use super::agents::{ALLIES, Agent, Drive, MUD, THREAT, Task, Trait, View, ZONES};
use super::model::{Kind, Look, SIDE, all_tiles, index};
use super::orders::{Aim, Flag, Order, Relation, Target, any_tile, pick};
use super::streaming::CHUNKED;
use crate::game::*;

const MOST_AGENTS: usize = 10;
const GROUP: usize = 4;
const MOST_PROPS: usize = 5;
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

/// A thing on the map, which agents may be sent to.
#[derive(Clone, Copy, Debug)]
pub struct Prop {
    pub entity: Entity,
    pub middle: NavPos,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Marker,
    Crate,
    /// Three tiles long.
    Bench,
    /// With a radius of 1.
    Rock,
    Fire,
    Link {
        to: NavPos,
        is_two_way: bool,
        only_for: Option<Terrain>,
    },
}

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

pub fn draw_look(rng: &mut Rng, is_plain: bool, view: View, layer: usize) -> Option<Look> {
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
    fn repaint(&mut self, pos: NavPos, layer: usize) {
        if self.has_chunked_floor && (pos.level, layer) == (CHUNKED, 0) {
            return self.repaint_chunk(pos);
        }
        let (look, tilemap) = (
            draw_look(&mut self.rng, self.is_plain, self.view, layer),
            self.tilemaps[usize::from(pos.level.0)][layer],
        );
        self.model.layers[index(pos)][layer] = look;
        if let Some(mut array) = self.game.world_mut().get_mut::<NavTileArray>(tilemap) {
            return array.set(pos.tile_pos().unwrap().into(), look.map(Look::tile)).unwrap();
        }
        let (tile_pos, mut storage) =
            (pos.tile_pos().unwrap(), self.game.world_mut().get_mut::<TileStorage>(tilemap).unwrap());
        match (storage.get(&tile_pos), look) {
            (Some(tile), None) => {
                storage.remove(&tile_pos);
                self.game.edit(tile).despawn();
            }
            (tile, Some(look)) => {
                let tile = tile.unwrap_or_else(|| self.game.spawn_tile(tilemap, tile_pos));
                self.game.edit(tile).insert(look.tile());
            }
            (None, None) => {}
        }
    }

    fn mark(&mut self, pos: NavPos, layer: CostLayer) {
        for tile in self.model.square(pos, 2) {
            let cost = pick(&mut self.rng, &[0.0, 0.0, 0.0, 0.0, 2.0, 2.0, 2.0, 5.0, 5.0, f32::INFINITY]);
            self.model.marks[usize::from(layer.0)][index(tile)] = cost;
            self.game.grid_mut().set_layer_costs(layer, [(tile, cost)]).unwrap();
        }
    }

    pub fn load_level(&mut self, level: u16) {
        let wrap = if self.model.is_round && level == 0 { Wrap::X } else { Wrap::None };
        for layer in 0..2 {
            let config = NavTilemap::default().level(NavLevel(level)).wrap(wrap);
            let config = if self.rng.bool() { config.still() } else { config };
            let parts = (tilemap_parts(TilemapSize::new(SIDE as u32, SIDE as u32)), config);
            let tilemap = self.game.world_mut().spawn(parts).insert(self.map_type).id();
            if self.rng.get_seed().is_multiple_of(3) {
                let gaps =
                    NavTileArray::from_fn(UVec2::splat(SIDE as u32), Vec2::splat(TILE), |_| None).unwrap();
                self.game.edit(tilemap).insert(gaps.map_type(self.map_type));
            }
            let old = std::mem::replace(&mut self.tilemaps[usize::from(level)][layer], tilemap);
            if let Some(storage) = self.game.get::<TileStorage>(old).cloned() {
                storage.iter().flatten().chain([&old]).for_each(|&entity| self.game.edit(entity).despawn());
            }
            all_tiles().filter(|pos| pos.level.0 == level).for_each(|pos| self.repaint(pos, layer));
        }
    }

    fn put(&mut self, entity: Entity, tile: NavPos, size: i32) {
        let world = self.plane.project(self.game.grid().to_world(tile).unwrap()) + self.to_centre(size);
        self.game.edit(entity).insert((Transform::from_translation(self.plane.lift(world, 1.0)), tile.level));
    }

    fn teleport(&mut self, agent: usize) {
        let Agent { entity, ref kind, .. } = self.agents[agent];
        let (costs, size) = (self.model.for_agent(entity, kind, &[]), kind.size);
        let tiles = [(); 4].map(|()| any_tile(&mut self.rng));
        let tile = tiles.into_iter().find(|&tile| costs.of_body(tile).is_some()).unwrap_or(at(4, 4));
        self.put(entity, tile, size);
        self.lose_track_of(agent);
    }

    pub fn lose_track_of(&mut self, agent: usize) {
        let agent = &mut self.agents[agent];
        agent.stood = None;
        agent.answered.iter_mut().for_each(|task| task.walked = None);
    }

    fn give(&mut self, agent: usize, order: Order) {
        if self.agents[agent].has(Trait::Marches) {
            return;
        }
        let request = order.request(self.game.grid());
        self.game.edit(self.agents[agent].entity).insert(request);
        self.agents[agent].asked = Some(Task::new(order, self.frame));
    }

    fn draw_order(&mut self, agent: usize) -> Order {
        let props: Vec<_> = self.props.iter().map(|prop| prop.entity).collect();
        let own = self.agents[agent].entity;
        let others: Vec<_> =
            self.agents.iter().map(|other| other.entity).filter(|&other| other != own).collect();
        Order::draw(&mut self.rng, &props, &others, self.popular)
    }

    /// Gives one order to several agents, as a click on a selection does.
    fn order_group(&mut self, first: usize) {
        let order = self.draw_order(first);
        for agent in first..self.agents.len().min(first + GROUP) {
            let entity = self.agents[agent].entity;
            if order.aims.iter().all(|aim| aim.entities().all(|target| target != entity)) {
                self.give(agent, order.clone());
            }
        }
    }

    fn order_to_meet(&mut self, a: usize, b: usize) {
        let relation = pick(&mut self.rng, &[Relation::At, Relation::Beside]);
        for (agent, other) in [(a, b), (b, a)] {
            let aims = vec![Aim(vec![(relation, Target::Entity(self.agents[other].entity))])];
            self.give(agent, Order { aims, flags: vec![Flag::Tracking], repeat: None });
        }
    }

    /// The first two agents are sent to each other, the next few get one order, and the rest one each.
    pub fn order_everyone(&mut self) {
        while self.agents.len() < MOST_AGENTS {
            self.spawn_agent();
        }
        (MOST_AGENTS - 3..MOST_AGENTS).for_each(|agent| self.join_or_leave(agent));
        self.order_to_meet(0, 1);
        self.order_group(2);
        for agent in 2 + GROUP..MOST_AGENTS {
            let order = self.draw_order(agent);
            self.give(agent, order);
        }
    }

    pub fn teleport_everyone(&mut self) {
        (0..self.agents.len()).for_each(|agent| self.teleport(agent));
    }

    /// Despawns the props that agents have chosen from several.
    pub fn despawn_chosen_members(&mut self) {
        let chosen = |agent: &Agent| {
            let task = agent.answered.as_ref()?;
            Some(task.order.aims[task.leg].0.get(self.game.get::<Path>(agent.entity)?.goal_index()?)?.1)
        };
        let chosen: Vec<Target> = self.agents.iter().filter_map(chosen).collect();
        for prop in self.props.extract_if(.., |prop| chosen.contains(&Target::Entity(prop.entity))) {
            self.game.edit(prop.entity).despawn();
        }
    }

    /// Gives orders again, as games do every few frames. A tour or a move that has ended is not given again.
    pub fn repeat_orders(&mut self) {
        for agent in &self.agents {
            let Some(Task { order, given, has_arrived, .. }) =
                agent.asked.as_ref().or(agent.answered.as_ref())
            else {
                continue;
            };
            let has_ended =
                agent.asked.is_none() && (*has_arrived || self.game.get::<NoPath>(agent.entity).is_some());
            let is_once_only = order.aims.len() > 1 || order.is_limited();
            if order.repeat.is_some_and(|frames| (self.frame - given).is_multiple_of(frames))
                && !(has_ended && is_once_only)
            {
                let request = order.request(self.game.grid());
                self.game.edit(agent.entity).insert(request);
            }
        }
    }

    pub fn spawn_agent(&mut self) {
        let (needs_group, world) = (self.group().is_none() && self.rng.u8(..4) == 0, self.game.world_mut());
        self.agents.push(if needs_group {
            Agent::spawn_group(world, &mut self.rng)
        } else {
            Agent::spawn(world, &mut self.rng, !self.model.lattice.is_hex(), self.view)
        });
        let agent = self.agents.len() - 1;
        self.teleport(agent);
        let order = self.draw_order(agent);
        self.give(agent, order);
    }

    pub fn spawn_prop(&mut self) {
        let (middle, link) = (
            any_tile(&mut self.rng),
            Shape::Link {
                to: any_tile(&mut self.rng).on(NavLevel(self.rng.u16(..2))),
                is_two_way: self.rng.u8(..4) > 0,
                only_for: (self.rng.u8(..4) == 0).then_some(DOOR),
            },
        );
        let shape = pick(
            &mut self.rng,
            &[Shape::Marker, Shape::Crate, Shape::Bench, Shape::Rock, Shape::Fire, link, link],
        );
        let mut prop = self.game.world_mut().spawn_empty();
        match shape {
            Shape::Marker => &mut prop,
            Shape::Crate => prop.insert(NavObstacle::default().see_through()),
            Shape::Bench => prop.insert(NavObstacle::new(Footprint::rect(3, 1))),
            Shape::Rock => prop.insert(NavObstacle::new(Footprint::radius(1.0))),
            Shape::Fire => prop.insert(ExtraCost::new(2.0, Footprint::radius(1.0))),
            Shape::Link { to, is_two_way, only_for } => {
                let link =
                    if is_two_way { NavLink::two_way(middle, to) } else { NavLink::one_way(middle, to) };
                prop.insert(only_for.map_or(link, |terrain| link.only_for(terrain)))
            }
        };
        self.props.push(Prop { entity: prop.id(), middle, shape });
        self.move_prop(self.props.len() - 1, middle);
    }

    fn move_prop(&mut self, prop: usize, to: NavPos) {
        // Big ones stay wholly on the map, where the model can name their tiles.
        let is_big = matches!(self.props[prop].shape, Shape::Bench | Shape::Rock);
        let to = if is_big { at(to.x.clamp(1, SIDE - 2), to.y.clamp(2, SIDE - 3)).on(to.level) } else { to };
        self.props[prop].middle = to;
        self.put(self.props[prop].entity, to, 1);
    }

    fn meddle_with_agent(&mut self, index: usize) {
        let (entity, other) = (self.agents[index].entity, self.rng.usize(..self.agents.len()));
        let has_follower = self.agents[index].drive != Drive::Nobody;
        match self.rng.u8(..28) {
            0 => self.game.edit(self.agents.swap_remove(index).entity).despawn(),
            1..4 => self.teleport(index),
            4 => self.order_group(index),
            5 if other != index => self.order_to_meet(index, other),
            6 | 7 => {
                let (now, mut agent) = (self.rng.bool(), self.game.edit(entity));
                _ = if now { agent.stop_now() } else { agent.stop_on_next_tile() };
                (self.agents[index].asked, self.agents[index].answered) = (None, None);
            }
            8 => {
                self.game.edit(entity).insert(Disabled);
                self.lose_track_of(index);
            }
            9 | 10 => _ = self.game.edit(entity).remove::<Disabled>(),
            11 => self.agents[index].is_held ^= true,
            12 if has_follower => {
                let is_paused = self.game.follow(entity).is_paused();
                self.game.follow(entity).set_paused(!is_paused);
            }
            13 => {
                let agent = &mut self.agents[index];
                agent.kind = Kind { size: agent.kind.size, ..Kind::draw(&mut self.rng, false, self.view) };
                self.game.edit(entity).insert(agent.kind.mover());
                if agent.has(Trait::Steers) {
                    self.game.edit(entity).insert(agent.kind.make_disc(&mut self.rng));
                }
                self.lose_track_of(index);
            }
            14..19 if self.agents[index].has(Trait::Leads) => {}
            15 if self.agents[index].has(Trait::Steers) => {
                let agent = &mut self.agents[index];
                agent.traits.retain(|&other| other != Trait::Steers);
                self.game.edit(entity).remove::<Steering>().insert(agent.kind.mover());
            }
            15 => {
                let agent = &mut self.agents[index];
                agent.traits.push(Trait::Steers);
                self.game.edit(entity).insert(agent.kind.make_disc(&mut self.rng));
            }
            16..19 => self.join_or_leave(index),
            14 if self.agents[index].has(Trait::Avoids) => {
                self.agents[index].traits.retain(|&other| other != Trait::Avoids);
                self.game.edit(entity).remove::<AvoidOthers>();
            }
            14 => {
                self.agents[index].traits.push(Trait::Avoids);
                self.game.edit(entity).insert(AvoidOthers);
            }
            _ => {
                let order = self.draw_order(index);
                self.give(index, order);
            }
        }
    }

    pub fn meddle(&mut self) {
        let (pos, prop) = (any_tile(&mut self.rng), self.rng.usize(..MOST_PROPS));
        match self.rng.u8(..42) {
            0..4 if self.agents.len() < MOST_AGENTS => self.spawn_agent(),
            4..9 if prop >= self.props.len() => self.spawn_prop(),
            4 | 5 => self.game.edit(self.props.swap_remove(prop).entity).despawn(),
            6..9 if !matches!(self.props[prop].shape, Shape::Link { .. }) => self.move_prop(prop, pos),
            9 if self.rng.u8(..8) == 0 => self.load_level(pos.level.0),
            30 | 31 => self.mark(pos, THREAT),
            40 => self.mark(pos, ALLIES),
            41 => self.mark(pos, ZONES),
            28 | 29 => self.stream(pos),
            10..28 if !self.agents.is_empty() => {
                let agent = self.rng.usize(..self.agents.len());
                self.meddle_with_agent(agent);
            }
            draw => self.repaint(pos, usize::from(draw % 4 == 0)),
        }
    }

    /// Ends all that keeps agents from going on.
    pub fn release_agents(&mut self) {
        for agent in &mut self.agents {
            agent.is_held = false;
            let mut agent = self.game.world_mut().entity_mut(agent.entity);
            agent
                .remove::<Disabled>()
                .get_mut::<FollowPath>()
                .iter_mut()
                .for_each(|follow| follow.set_paused(false));
        }
    }

    pub fn take_through_links(&mut self, may_abort: bool) {
        for index in 0..self.agents.len() {
            let Agent { entity, drive, .. } = self.agents[index];
            if drive != Drive::Nobody
                && !self.is_gone(entity)
                && self.game.state(entity) == MotionState::AtLink
            {
                match self.rng.u8(..8) {
                    0 if may_abort => self.game.follow(entity).abort_link(),
                    1 if may_abort => self.game.follow(entity).finish_jump(),
                    0..4 => self.game.follow(entity).finish_link(),
                    _ => {}
                }
                self.lose_track_of(index);
            }
        }
    }

    /// Does what a physics engine would.
    pub fn move_bodies(&mut self) {
        for agent in &self.agents {
            let Agent { entity, drive: Drive::Body(drift), is_held: false, .. } = *agent else { continue };
            if !self.is_gone(entity) {
                let is_adrift = matches!(self.game.state(entity), MotionState::Walking | MotionState::Stuck)
                    && self.is_in_the_open(agent);
                let velocity = self.game.get::<NavMotion>(entity).unwrap().velocity()
                    + if is_adrift { drift * TILE } else { Vec2::ZERO };
                self.game.world_mut().get_mut::<Transform>(entity).unwrap().translation +=
                    self.plane.lift(velocity, 0.0) / super::FRAME_RATE as f32;
            }
        }
    }
}
