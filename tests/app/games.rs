//! What a player sees when a game builds, digs, spawns and changes its mind in mid-play.

mod action;
mod bodies;
mod conventions;
mod gates;
mod ground;
mod groups;
mod hordes;
mod jobs;
mod orders;
mod platformers;
mod queries;
mod ranges;
mod roguelikes;
mod turns;
mod voxels;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const FPS: u32 = 64;
const SPEED: f32 = 4.0;
const RADIUS: f32 = 0.4;
/// Those who keep off each other.
const SOLID: [Manners; 2] = [Manners::Avoiding, Manners::Steering];

fn walled(width: u32, height: u32, is_wall: impl Fn(i32, i32) -> bool) -> Game {
    let mut game = Game::walled(width, height, is_wall);
    game.set_frame_rate(FPS);
    game
}

fn open(width: u32, height: u32) -> Game {
    walled(width, height, |_, _| false)
}

fn drawn(drawing: &str) -> Game {
    let mut game = Game::new(drawing);
    game.set_frame_rate(FPS);
    game
}

impl Game {
    fn unit(&mut self, manners: Manners, tile: NavPos, extras: impl Bundle) -> Entity {
        let mut agent = self.world_mut().spawn((centre(tile), FollowPath::new(SPEED)));
        match manners {
            Manners::Alone => {}
            Manners::Avoiding => _ = agent.insert(AvoidOthers),
            Manners::Steering => _ = agent.insert(Steering::new(RADIUS)),
        }
        agent.insert(extras).id()
    }

    fn play(&mut self, seconds: u32) {
        self.run(seconds * FPS);
    }

    fn tile_of(&self, agent: Entity) -> NavPos {
        let tile = self.position(agent).round();
        at(tile.x as i32, tile.y as i32)
    }

    fn nudge(&mut self, agent: Entity, tiles: Vec2) {
        self.world_mut().get_mut::<Transform>(agent).unwrap().translation += (tiles * TILE).extend(0.0);
    }

    /// Discs in columns of five, from a tile on, that all get one order.
    fn squad(&mut self, count: i32, corner: NavPos, order: &PathRequest) -> Vec<Entity> {
        let tile = |number: i32| at(corner.x + number / 5, corner.y + number % 5);
        (0..count).map(|number| self.unit(Manners::Steering, tile(number), order.clone())).collect()
    }

    /// Plays on, and returns the furthest that any of some agents has moved.
    fn stir(&mut self, agents: &[Entity], frames: u32) -> f32 {
        let before: Vec<Vec2> = agents.iter().map(|&agent| self.position(agent)).collect();
        let frame = |_| {
            self.update();
            agents
                .iter()
                .zip(&before)
                .map(|(&agent, &then)| self.position(agent).distance(then))
                .fold(0.0, f32::max)
        };
        (0..frames).map(frame).fold(0.0, f32::max)
    }

    /// Plays on, and returns where an agent was at first and after each frame.
    fn watch(&mut self, agent: Entity, frames: u32) -> Vec<Vec2> {
        let first = self.position(agent);
        let later = (0..frames).map(|_| {
            self.update();
            self.position(agent)
        });
        [first].into_iter().chain(later).collect()
    }
}

fn length_of(trail: &[Vec2]) -> f32 {
    trail.array_windows().map(|[a, b]| a.distance(*b)).sum()
}

fn least_gap(game: &Game, agents: &[Entity]) -> f32 {
    let places: Vec<Vec2> = agents.iter().map(|&agent| game.position(agent)).collect();
    let gaps =
        places.iter().enumerate().flat_map(|(index, a)| places[..index].iter().map(|b| a.distance(*b)));
    gaps.fold(f32::INFINITY, f32::min)
}

/// In tiles a second.
fn top_speed(trail: &[Vec2]) -> f32 {
    trail.array_windows().map(|[a, b]| a.distance(*b) * FPS as f32).fold(0.0, f32::max)
}

/// Whether each arrival so far was partial.
#[derive(Resource, Default)]
struct Arrivals(Vec<(Entity, bool)>);

impl Game {
    fn log_arrivals(&mut self) {
        self.init_resource::<Arrivals>().add_observer(|arrived: On<Arrived>, mut log: ResMut<Arrivals>| {
            log.0.push((arrived.entity, arrived.is_partial));
        });
    }

    fn were_partial(&self, agent: Entity) -> Vec<bool> {
        let log = &self.world().resource::<Arrivals>().0;
        log.iter().filter(|entry| entry.0 == agent).map(|entry| entry.1).collect()
    }
}
