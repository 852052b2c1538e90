//! Plays each recipe of the manual as a whole game, by its own code, with a scripted player.

/// Code from the page of a recipe. It does not compile unless the page has it too.
macro_rules! recipe {
    ($page:literal: $($code:tt)*) => {
        const _: () = assert!(
            crate::recipes::quotes(
                include_str!(concat!("../../../docs/recipes/", $page, ".md")),
                stringify!($($code)*),
            ),
            "the recipe has other code",
        );
        $($code)*
    };
}

mod colony;
mod ground_3d;
mod horde;
mod platformer;
mod roguelike;
mod rts;
mod streamed_worlds;
mod tactics;
mod tower_defense;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use crate::game::*;
use crate::saving::files::{load, new_game, new_game_with, save_entities};

/// Frames in a second.
const SECOND: u32 = 20;

/// Whether a page holds some code, whatever its spaces and comments.
const fn quotes(page: &str, code: &str) -> bool {
    const fn skip(mut text: &[u8]) -> &[u8] {
        let mut is_comment = false;
        while let [first, rest @ ..] = text {
            is_comment = matches!(text, [b'/', b'/', ..]) || is_comment && *first != b'\n';
            if !is_comment && !first.is_ascii_whitespace() {
                break;
            }
            text = rest;
        }
        text
    }
    let mut start = page.as_bytes();
    while let [_, later @ ..] = start {
        let (mut page, mut code) = (start, skip(code.as_bytes()));
        while let ([a, page_rest @ ..], [b, code_rest @ ..]) = (page, code)
            && *a == *b
        {
            (page, code) = (skip(page_rest), skip(code_rest));
        }
        if code.is_empty() {
            return true;
        }
        start = later;
    }
    false
}

/// A source of draws for each game that is played.
fn players() -> impl Iterator<Item = Rng> {
    let seeds = 0..2 * std::env::var("SEEDS").map_or(1, |factor| factor.parse().expect("SEEDS is a number"));
    seeds.inspect(|seed| println!("seed {seed}")).map(Rng::with_seed)
}

fn any_tile(rng: &mut Rng, size: UVec2) -> NavPos {
    at(rng.i32(0..size.x as i32), rng.i32(0..size.y as i32))
}

fn range(a: NavPos, b: NavPos) -> f32 {
    on(a).translation.distance(on(b).translation)
}

fn is_open(grid: &NavGrid, mover: &Mover, tile: NavPos) -> bool {
    grid.cost(mover, tile).is_some()
}

/// One tile in so many is a wall.
fn scattered(rng: &mut Rng, size: UVec2, one_in: u8) -> NavGrid {
    let tile = |_| if rng.u8(..one_in) == 0 { NavTile::BLOCKED } else { NavTile::OPEN };
    NavGrid::from_fn(GridLayout::default(), size, tile).unwrap()
}

/// The recipes' tiles are one unit wide.
fn on(tile: NavPos) -> Transform {
    Transform::from_xyz(tile.x as f32, tile.y as f32, 0.0)
}

impl Game {
    fn place(&self, entity: Entity) -> Vec3 {
        self.get::<Transform>(entity).unwrap().translation
    }

    fn tile_under(&self, entity: Entity) -> NavPos {
        let tile = self.place(entity).round();
        at(tile.x as i32, tile.y as i32)
    }

    fn describe(&self, agent: Entity) -> String {
        let answer = self.answer(agent).map(|answer| answer.map(|path| path.end()));
        format!("one is {:?} at {}, with {answer:?}", self.state(agent), self.place(agent))
    }

    fn all<T: Component>(&mut self) -> Vec<Entity> {
        let mut query = self.world_mut().query_filtered::<Entity, (With<T>, Allow<Disabled>)>();
        query.iter(self.world()).collect()
    }

    /// The tiles of the first level alone, as a game would save them.
    fn saved_grid(&self, size: UVec2) -> NavGrid {
        NavGrid::from_fn(GridLayout::default(), size, |pos| self.grid().tile(pos).unwrap()).unwrap()
    }

    /// Saves all that has a place, and goes on in a fresh game. Returns what each entity has become.
    fn reload_into(&mut self, mut fresh: Self) -> EntityHashMap<Entity> {
        let placed = self.all::<Transform>();
        fresh.register_type::<Disabled>();
        self.register_type::<Disabled>();
        let twins = load(&mut fresh, &save_entities(self, &placed));
        *self = fresh;
        twins
    }
}

fn game_on(grid: NavGrid) -> Game {
    let mut game = new_game();
    game.insert_resource(grid);
    game
}
