use std::process::Command;

use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_tilenav::prelude::*;

use crate::game::*;

/// Of every position in the seeded run. It changes only when agents are meant to move differently.
const HASH: &str = "hash 18438516530182576284";

/// Enough discs to be shared out between threads.
fn play_horde() -> u64 {
    let mut game = Game::walled(70, 70, |x, y| x % 10 == 5 && y % 10 > 5);
    let hero = game.spawn((centre(at(30, 30)), FollowPath::new(3.0), PathRequest::to(at(69, 0))));
    let disc = |number: i32| {
        let order = if number % 9 == 0 {
            PathRequest::to(at(69 - number % 70, 69))
        } else {
            PathRequest::to(hero).tracking()
        };
        game.spawn((centre(at(number % 70, number / 70)), FollowPath::new(4.0), Steering::new(0.35), order))
    };
    let discs: Vec<Entity> = (0..2200).map(disc).collect();
    game.run(60);
    let axes = discs.iter().flat_map(|&disc| game.position(disc).to_array());
    axes.fold(0, |hash, axis| (hash ^ u64::from(axis.to_bits())).wrapping_mul(0x100_0000_01b3))
}

/// A process has one task pool, so the test runs itself again for each size. It runs alone there, or another might make the pool first.
#[test]
fn results_are_the_same_on_any_number_of_threads() {
    if let Ok(threads) = std::env::var("POOL_THREADS") {
        let pool = ComputeTaskPool::get_or_init(|| {
            TaskPoolBuilder::new().num_threads(threads.parse().unwrap()).build()
        });
        assert_eq!(pool.thread_num().to_string(), threads);
        return println!("\nhash {}", crate::seeded_run::play() ^ play_horde());
    }
    let hashes = ["1", "2", "7"].map(|threads| {
        let mut run = Command::new(std::env::current_exe().unwrap());
        run.args(["determinism::results_are_the_same_on_any_number_of_threads", "--exact", "--nocapture"]);
        let output = run.env("POOL_THREADS", threads).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().find(|line| line.starts_with("hash ")).expect(&text).to_owned()
    });
    assert_eq!(hashes, [HASH; 3]);
}

#[derive(Component)]
struct Unrelated;

/// Bevy lists tables in an order that differs between platforms.
#[test]
fn results_do_not_depend_on_the_table_that_an_agent_is_in() {
    let play = |is_marked: fn(i32) -> bool| {
        let mut game = Game::from_fn(UVec2::splat(12), |_| NavTile::OPEN);
        let group = game.spawn((Formation::line(1.0), PathRequest::to(at(9, 9))));
        let spawn = |row| {
            let parts = (centre(at(0, row)), FollowPath::new(4.0), PathRequest::to(at(9, 5)));
            let agent = game.spawn(parts);
            game.set_manners(agent, MANNERS[[1, 1, 2, 2, 1, 0][row as usize % 6]]);
            if row > 7 {
                game.edit(agent).insert(InFormation(group));
            }
            if is_marked(row) {
                game.edit(agent).insert(Unrelated);
            }
            agent
        };
        let agents: Vec<Entity> = (0..12).map(spawn).collect();
        game.run(120);
        let places: Vec<Vec2> = agents.iter().map(|&agent| game.position(agent)).collect();
        (places, game.world().resource::<Log>().0.clone())
    };
    assert_eq!(play(|_| false), play(|row| row % 2 == 0));
}
