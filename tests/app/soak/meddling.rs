//! What a game does between frames: it edits, streams, spawns, teleports and gives orders.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::acts::{Deed, Part};
use super::agents::{ALLIES, Agent, Drive, THREAT, Task, Trait, ZONES};
use super::lattice::Lattice;
use super::orders::{Aim, Choices, Flag, Order, Relation, Target, any_tile, pick};
use crate::game::*;

const MOST_AGENTS: usize = 10;
const GROUP: usize = 4;
const MOST_PROPS: usize = 5;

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
    /// Three tiles long, from west to east or turned.
    Bench,
    TurnedBench,
    /// With a radius of 1.
    Rock,
    Fire,
    Link {
        to: NavPos,
        is_two_way: bool,
        only_for: Option<Terrain>,
    },
}

impl Soak {
    pub fn any_tile(&mut self) -> NavPos {
        any_tile(&mut self.notes.rng, self.notes.model.side)
    }

    fn give(&mut self, agent: usize, order: Order) {
        if self.agents[agent].has(Trait::Marches) {
            return;
        }
        self.insert(self.agents[agent].entity, order.request(self.game.grid()));
        let (frame, agent) = (self.frame, &mut self.agents[agent]);
        let is_given_again = agent
            .asked
            .iter()
            .chain(&agent.answered)
            .any(|task| task.order.flags == order.flags && task.order.aims == order.aims);
        agent.asked = Some(Task { is_given_again, ..Task::new(order, frame) });
    }

    fn draw_order(&mut self, agent: usize) -> Order {
        let own = self.agents[agent].entity;
        let choices = Choices {
            props: self.props.iter().map(|prop| prop.entity).collect(),
            agents: self.agents.iter().map(|other| other.entity).filter(|&other| other != own).collect(),
            popular: self.popular,
            side: self.model.side,
        };
        Order::draw(&mut self.rng, &choices)
    }

    pub fn give_any_order(&mut self, agent: usize) {
        let order = self.draw_order(agent);
        self.give(agent, order);
    }

    /// Gives one order to several agents, as a click on a selection does.
    pub fn order_group(&mut self, first: usize) {
        let order = self.draw_order(first);
        for agent in first..self.agents.len().min(first + GROUP) {
            let entity = self.agents[agent].entity;
            if order.aims.iter().all(|aim| aim.entities().all(|target| target != entity)) {
                self.give(agent, order.clone());
            }
        }
    }

    pub fn order_to_meet(&mut self, a: usize, b: usize) {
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
        (2 + GROUP..MOST_AGENTS).for_each(|agent| self.give_any_order(agent));
    }

    pub fn send_everyone_to(&mut self, tile: NavPos) {
        let aims = vec![Aim(vec![(Relation::At, Target::Tile(tile))])];
        let order = Order { aims, flags: vec![Flag::OrClosest], repeat: None };
        (0..self.agents.len()).for_each(|agent| self.give(agent, order.clone()));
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
        let gone: Vec<_> =
            self.props.extract_if(.., |prop| chosen.contains(&Target::Entity(prop.entity))).collect();
        for prop in gone {
            self.act_on(prop.entity, Deed::Despawn);
        }
    }

    /// Gives orders again, as games do every few frames. A tour or a move that has ended is not given again.
    pub fn repeat_orders(&mut self) {
        for index in 0..self.agents.len() {
            let agent = &self.agents[index];
            let Some(Task { order, given, has_arrived, has_lapsed, .. }) =
                agent.asked.as_ref().or(agent.answered.as_ref())
            else {
                continue;
            };
            let ends_when_answered = agent.drive == Drive::Nobody && !agent.has(Trait::Leads);
            let has_ended = agent.asked.is_none()
                && (*has_arrived
                    || ends_when_answered && order.repeat != Some(1)
                    || self.game.get::<NoPath>(agent.entity).is_some());
            let is_once_only = order.aims.len() > 1 || order.is_limited();
            // With no follower it would be a new order after a gap, even if the old one has gone on by itself.
            if has_ended && is_once_only || *has_lapsed {
                self.agents[index].answered.iter_mut().for_each(|task| task.has_lapsed = ends_when_answered);
            } else if order.repeat.is_some_and(|frames| (self.frame - given).is_multiple_of(frames)) {
                self.insert(agent.entity, order.request(self.game.grid()));
            }
        }
    }

    pub fn spawn_agent(&mut self) {
        let (mut agent, parts) = if self.group().is_none() && self.rng.u8(..4) == 0 {
            Agent::draw_group(&mut self.rng)
        } else {
            let (may_be_big, setting) = (!self.model.lattice.is_hex(), self.setting);
            Agent::draw(&mut self.rng, may_be_big, setting.view, setting.usual)
        };
        agent.entity = self.spawn(parts);
        self.agents.push(agent);
        self.teleport(self.agents.len() - 1);
        self.give_any_order(self.agents.len() - 1);
    }

    pub fn spawn_prop(&mut self) {
        let middle = self.any_tile();
        let link = Shape::Link {
            to: self.any_tile().on(NavLevel(self.rng.u16(..2))),
            is_two_way: self.rng.u8(..4) > 0,
            only_for: (self.rng.u8(..4) == 0).then_some(DOOR),
        };
        let bench = if self.model.lattice == Lattice::Square && self.rng.bool() {
            Shape::TurnedBench
        } else {
            Shape::Bench
        };
        let shape =
            pick(&mut self.rng, &[Shape::Marker, Shape::Crate, bench, Shape::Rock, Shape::Fire, link, link]);
        let part: Option<Part> = match shape {
            Shape::Marker => None,
            Shape::Crate => Some(NavObstacle::default().see_through().into()),
            Shape::Bench | Shape::TurnedBench => Some(NavObstacle::new(Footprint::rect(3, 1)).into()),
            Shape::Rock => Some(NavObstacle::new(Footprint::radius(1.0)).into()),
            Shape::Fire => Some(ExtraCost::new(2.0, Footprint::radius(1.0)).into()),
            Shape::Link { to, is_two_way, only_for } => {
                let link =
                    if is_two_way { NavLink::two_way(middle, to) } else { NavLink::one_way(middle, to) };
                Some(only_for.map_or(link, |terrain| link.only_for(terrain)).into())
            }
        };
        let entity = self.spawn(part);
        self.props.push(Prop { entity, middle, shape });
        self.move_prop(self.props.len() - 1, middle);
    }

    fn move_prop(&mut self, prop: usize, to: NavPos) {
        // Big ones stay wholly on the map, where the model can name their tiles.
        let (is_big, side) = (
            matches!(self.props[prop].shape, Shape::Bench | Shape::TurnedBench | Shape::Rock),
            self.model.side,
        );
        let to = if is_big { at(to.x.clamp(1, side - 2), to.y.clamp(2, side - 3)).on(to.level) } else { to };
        self.props[prop].middle = to;
        let Prop { entity, shape, .. } = self.props[prop];
        self.put(entity, to, 1);
        if shape == Shape::TurnedBench {
            let turn = Quat::from_axis_angle(self.setting.plane.lift(Vec2::ZERO, 1.0), 1.0 + self.rng.f32());
            self.insert(entity, self.game.get::<Transform>(entity).unwrap().with_rotation(turn));
        }
    }

    pub fn meddle(&mut self) {
        let (pos, prop) = (self.any_tile(), self.rng.usize(..MOST_PROPS));
        match self.rng.u8(..42) {
            0..4 if self.agents.len() < MOST_AGENTS => self.spawn_agent(),
            4..9 if prop >= self.props.len() => self.spawn_prop(),
            4 | 5 => {
                let prop = self.props.swap_remove(prop);
                self.act_on(prop.entity, Deed::Despawn);
            }
            6..9 if !matches!(self.props[prop].shape, Shape::Link { .. }) => self.move_prop(prop, pos),
            9 => match self.rng.u8(..8) {
                0 => self.replace_level(pos.level),
                1 | 2 if self.setting.may_load => self.save_and_load(),
                _ => self.repaint(pos, 0),
            },
            30 | 31 => self.mark(pos, THREAT),
            32..35 => self.build_in_the_way(),
            40 => self.mark(pos, ALLIES),
            41 => self.mark(pos, ZONES),
            28 | 29 => self.stream(pos),
            10..28 if !self.agents.is_empty() => {
                let agent = self.notes.rng.usize(..self.notes.agents.len());
                self.meddle_with_agent(agent);
            }
            draw => self.repaint(pos, usize::from(draw % 4 == 0)),
        }
    }

    /// Ends all that keeps agents from going on.
    pub fn release_agents(&mut self) {
        for index in 0..self.agents.len() {
            let entity = self.agents[index].entity;
            self.agents[index].is_held = false;
            self.act_on(entity, Deed::Enable);
            if self.is_paused(entity) {
                self.act_on(entity, Deed::Pause(false));
            }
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
                    0 if may_abort => self.act_on(entity, Deed::AbortLink),
                    1 if may_abort => self.act_on(entity, Deed::FinishJump),
                    0..4 => self.act_on(entity, Deed::FinishLink),
                    _ => {}
                }
                self.lose_track_of(index);
            }
        }
    }

    /// Does what a physics engine would.
    pub fn move_bodies(&mut self) {
        for index in 0..self.agents.len() {
            let agent = &self.agents[index];
            let Agent { entity, drive: Drive::Body(drift), is_held: false, .. } = *agent else { continue };
            if self.is_gone(entity) {
                continue;
            }
            let is_adrift = drift != Vec2::ZERO
                && matches!(self.game.state(entity), MotionState::Walking | MotionState::Stuck)
                && self.is_in_the_open(agent);
            let velocity = self.game.get::<NavMotion>(entity).unwrap().velocity()
                + if is_adrift { drift * TILE } else { Vec2::ZERO };
            self.act_on(
                entity,
                Deed::Push(self.setting.plane.lift(velocity, 0.0) / super::FRAME_RATE as f32),
            );
            if is_adrift {
                self.agents[index].track.tiles.clear();
            }
        }
    }
}
