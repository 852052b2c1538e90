//! Crowds of the core alone, on other draws and maps than those that the tolls were fitted to.

use std::path::Path;

use fastrand::Rng;
use tilenav::text::moving_ai;
use tilenav::{Diagonals, Map, Mover, Pos, Query};

use crate::Outcome;
use crate::table::Table;
use crate::throng::{SPEED, Throng};

const DRAWS: u64 = 5;
pub const MAPS: [(&str, usize); 9] = [
    ("crowds/random-32-32-20", 200),
    ("crowds/room-64-64-8", 400),
    ("crowds/maze-32-32-2", 100),
    ("crowds/den312d", 400),
    ("crowds/warehouse-10-20-10-2-1", 400),
    ("crowds/den520d", 1000),
    ("single/arena", 400),
    ("single/brc202d", 500),
    ("single/16room_000", 1000),
];

pub fn draws(maps: &Path) -> Outcome {
    let mut table = Table::new(&["Map", "Agents", "Mean of five draws", "Worst", "Report `Stuck`"]);
    for (name, count) in MAPS {
        let text = std::fs::read_to_string(maps.join(format!("{name}.map")))?;
        let (mut mean, mut worst, mut stuck) = (0.0, 0.0_f64, 0.0);
        for seed in 0..DRAWS {
            let mut map = moving_ai::map(&text)?;
            map.settle();
            let pairs = draw(&map, count, seed);
            let (delay, throng) = delay(map, &pairs).map_err(|error| format!("{name}: {error}"))?;
            (mean, worst) = (mean + delay / DRAWS as f64, worst.max(delay));
            stuck += throng.count(|unit| unit.was_stuck) / DRAWS as f64;
        }
        table.row(name.split('/').next_back().unwrap_or(name), [count as f64, mean, worst, stuck]);
    }
    Ok(table)
}

fn four_way() -> Mover {
    let mut mover = Mover::DEFAULT;
    mover.diagonals = Diagonals::Never;
    mover
}

/// Random starts and goals that a way joins. No two starts are the same, nor two goals.
pub fn draw(map: &Map, count: usize, seed: u64) -> Vec<[Pos; 2]> {
    let is_open = |&pos: &Pos| map.cost(&Mover::DEFAULT, pos).is_some();
    let open: Vec<Pos> = map.levels().flat_map(|level| level.tiles()).filter(is_open).collect();
    let (mut ends, mut rng) = ([open.clone(), open], Rng::with_seed(seed));
    for tiles in &mut ends {
        rng.shuffle(tiles);
    }
    let pairs = ends[0].iter().zip(&ends[1]).map(|(&start, &goal)| [start, goal]);
    pairs.filter(|&[start, goal]| map.find_path(&Query::new(start, goal)).is_ok()).take(count).collect()
}

/// The sum of the times at which each comes to rest on its goal, over the sum of lone walking times.
pub fn delay(map: Map, pairs: &[[Pos; 2]]) -> Outcome<(f64, Throng)> {
    let mut throng = Throng::new(map, &[four_way()]);
    pairs.iter().try_for_each(|&ends| throng.send(&four_way(), ends, SPEED))?;
    if throng.come_to_rest(1000.0, |_| {}).is_nan() || throng.count(|unit| !throng.is_on_goal(unit)) > 0.0 {
        return Err("not all came to rest on their goals".into());
    }
    let taken: f64 = throng.units.iter().map(|unit| unit.last_stepped_at).sum();
    let alone: f64 = throng.units.iter().map(|unit| f64::from(unit.alone / SPEED)).sum();
    Ok((taken / alone, throng))
}
