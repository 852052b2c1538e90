//! Seeded comparisons of the core with a brute-force model.

mod abilities;
mod allocation;
mod areas;
mod blocks;
mod chunks;
mod crowd_options;
mod crowd_snapshots;
mod crowds;
mod dijkstra_maps;
mod discs;
mod field_of_play;
mod goal_sets;
mod jams;
mod marches;
mod mending;
mod model;
mod paths;
mod platformers;
mod queries;
mod readers;
mod rollback;
mod scene;
mod searches;
mod sharing;
mod sight;
mod speed;
mod streaming;
mod tactics;
mod upkeep;
mod voxels;
mod water;
mod zones;

/// The seeds of a test. `SEEDS=20` in the environment runs twenty times as many.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SEEDS").map_or(1, |factor| factor.parse().expect("SEEDS is a number"))
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 2e-5 * a.max(b)
}
