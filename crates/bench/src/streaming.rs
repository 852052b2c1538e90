//! Worlds of tilemaps that come and go.

use std::collections::BTreeMap;
use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::{NavGrid, NavLevel, NavPos, NavTile, NavTilemap};

use crate::field::Field;
use crate::table::{Table, percentile, timed};
use crate::{Outcome, game};

const SIDE: i32 = 32;
const WINDOW: i32 = 9;
/// Half a second, in which a fast player crosses a chunk.
const FRAMES_BETWEEN_MOVES: usize = 30;

/// A game whose chunks are cut from a town that repeats without end.
struct World {
    app: App,
    town: Field,
    config: NavTilemap,
    chunks: BTreeMap<[i32; 2], Vec<Entity>>,
}

impl World {
    fn new() -> Self {
        Self {
            app: game::new(NavGrid::default()),
            town: Field::town(1024),
            config: NavTilemap::default(),
            chunks: BTreeMap::new(),
        }
    }

    fn grid(&self) -> &NavGrid {
        self.app.world().resource()
    }

    fn is_open(&self, pos: IVec2) -> bool {
        let IVec2 { x, y } = pos.rem_euclid(self.town.size);
        self.town.half(x, y) > 0
    }

    fn load(&mut self, chunk: IVec2, level: NavLevel) {
        let offset = chunk * SIDE;
        let config = self.config.clone().textures([1], NavTile::BLOCKED).offset(offset).level(level);
        let place = Transform::from_translation(offset.as_vec2().extend(0.0));
        let size = TilemapSize::new(SIDE as u32, SIDE as u32);
        let tilemap = self.app.world_mut().spawn((size, config, place)).id();
        let tile = |pos: IVec2| TileBundle {
            position: pos.as_uvec2().into(),
            texture_index: TileTextureIndex((!self.is_open(offset + pos)).into()),
            tilemap_id: TilemapId(tilemap),
            ..default()
        };
        let tiles: Vec<_> = square(SIDE).map(tile).collect();
        self.chunks.insert(chunk.into(), self.app.world_mut().spawn_batch(tiles).chain([tilemap]).collect());
    }

    fn unload(&mut self, chunk: IVec2) {
        for entity in self.chunks.remove(&chunk.to_array()).unwrap_or_default() {
            self.app.world_mut().despawn(entity);
        }
    }

    /// The microseconds of a frame, without the game's own spawning.
    fn frame(&mut self) -> f64 {
        timed(|| self.app.update()).1
    }

    fn frames_to_settle(&mut self) -> f64 {
        let is_done = |_: &u32| {
            self.app.update();
            self.grid().is_settled()
        };
        (1..100_000).find(is_done).map_or(f64::NAN, f64::from)
    }
}

fn square(side: i32) -> impl Iterator<Item = IVec2> {
    (0..side * side).map(move |index| IVec2::new(index % side, index / side))
}

pub fn chunks(_: &Path) -> Outcome {
    let mut table = Table::new(&["Work", "Figure", "Yardstick", "Ratio"]);
    let mut row =
        |label: &str, figure: f64, yardstick: f64| table.row(label, [figure, yardstick, figure / yardstick]);
    let [far, near] = [5700 / SIDE, 1].map(four_chunks);
    row("Four chunks 5,700 tiles apart, against side by side: kB", far[0], near[0]);
    row("The same: frames to settle", far[1], near[1]);
    row("Two players 20,000 tiles apart: those with a path, against both", two_players(), 2.0);
    let [moving, reloading] = [1, 0].map(window);
    row("A window of 9×9 chunks moves by a column, against a reload in place: µs", moving[0], reloading[0]);
    row("The same: % of moves that settle within 30 frames", moving[1], reloading[1]);
    let [many, few] = [1000, 100].map(|count| load_one_a_frame(count, &NavTilemap::default(), |_| 0));
    row("Loading 1,000 chunks, one a frame, against 100: ms", many, few);
    let [many, few] = [1000, 100].map(|count| load_one_a_frame(count, &NavTilemap::default().still(), |_| 0));
    row("The same if they are `still`: ms", many, few);
    let [many, few] =
        [200, 20].map(|count| load_one_a_frame(count, &NavTilemap::default(), |index| index as u16));
    row("Adding 200 levels, one a frame, against 20: ms", many, few);
    Ok(table)
}

fn four_chunks(apart: i32) -> [f64; 2] {
    let mut world = World::new();
    square(2).for_each(|chunk| world.load(chunk * apart, NavLevel(0)));
    let (frames, memory) = (world.frames_to_settle(), world.grid().memory());
    [(memory.grid + memory.indexes) as f64 / 1e3, frames]
}

fn two_players() -> f64 {
    let (mut world, homes) = (World::new(), [IVec2::ZERO, IVec2::splat(20_000 / SIDE)]);
    for home in homes {
        square(3).for_each(|chunk| world.load(home + chunk, NavLevel(0)));
    }
    world.frame();
    let has_path = |home: &&IVec2| {
        let open = square(3 * SIDE).map(|pos| **home * SIDE + pos).filter(|&pos| world.is_open(pos));
        let open: Vec<NavPos> = open.map(|pos| NavPos::new(pos.x, pos.y)).collect();
        world.grid().find_path(open[open.len() / 4], open[3 * open.len() / 4]).is_ok()
    };
    homes.iter().filter(has_path).count() as f64
}

/// The frame in which a column is replaced, and the share of times that indexes settled before the next.
fn window(pace: i32) -> [f64; 2] {
    const MOVES: i32 = 40;
    let mut world = World::new();
    square(WINDOW).for_each(|chunk| world.load(chunk, NavLevel(0)));
    world.frames_to_settle();
    let (mut frames, mut settled) = (Vec::new(), 0);
    for left in (0..MOVES).map(|moves| moves * pace) {
        for row in 0..WINDOW {
            world.unload(IVec2::new(left, row));
            world.load(IVec2::new(left + pace * WINDOW, row), NavLevel(0));
        }
        frames.push(world.frame());
        (1..FRAMES_BETWEEN_MOVES).for_each(|_| world.app.update());
        settled += i32::from(world.grid().is_settled());
    }
    [percentile(&frames, 0.5), f64::from(100 * settled) / f64::from(MOVES)]
}

/// Milliseconds for all the frames, in the middle one of three runs.
fn load_one_a_frame(count: usize, config: &NavTilemap, level_of: fn(usize) -> u16) -> f64 {
    let run = |()| {
        let mut world = World { config: config.clone(), ..World::new() };
        let chunks = square(count.isqrt() as i32 + 1).take(count).enumerate();
        let frames = chunks.map(|(index, chunk)| {
            world.load(chunk, NavLevel(level_of(index)));
            world.frame()
        });
        frames.sum::<f64>() / 1e3
    };
    percentile(&[(); 3].map(run), 0.5)
}
