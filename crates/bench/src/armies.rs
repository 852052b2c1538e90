//! Groups on open ground, as in a strategy game.

use std::collections::BTreeSet;
use std::path::Path;

use fastrand::Rng;
use tilenav::crowd::Settings;
use tilenav::{Diagonals, Map, Mover, Pos, Shape, Tile};

use crate::Outcome;
use crate::table::{Table, percentile};
use crate::throng::{SPEED, Throng, overlap};

const SEEDS: u64 = 20;
const MOST_SECONDS: f64 = 300.0;
/// How many units have a side of one, two and three tiles.
pub const MIXED: [usize; 3] = [120, 24, 6];
pub const SMALL: [usize; 3] = [150, 0, 0];

type Battle = fn(u64) -> Outcome<Throng>;
/// With the seconds that the best way would take alone.
type Walk = fn() -> Outcome<(Throng, f64)>;

pub fn armies(_: &Path) -> Outcome {
    let mut table = Table::new(&["Scene", "Median time, s", "Longest, s", "Never arrive", "Report `Stuck`"]);
    let scenes: [(_, Battle); 5] = [
        ("120 small units go to one tile", |seed| rally([120, 0, 0], seed)),
        ("150 small units go to one tile", |seed| rally(SMALL, seed)),
        ("120 small, 24 2×2 and 6 3×3 go to one tile", |seed| rally(MIXED, seed)),
        ("Two armies of 150 small swap sides through a gap six wide", |seed| swap(SMALL, seed)),
        ("Two mixed armies do so", |seed| swap(MIXED, seed)),
    ];
    for (label, scene) in scenes {
        let (mut times, mut late, mut stuck) = (Vec::new(), 0.0, 0.0);
        for seed in 0..SEEDS {
            let mut throng = scene(seed)?;
            times.push(throng.come_to_rest(MOST_SECONDS, |_| {}).min(MOST_SECONDS));
            late += throng.count(|unit| unit.arrived_at.is_none()) / SEEDS as f64;
            stuck += throng.count(|unit| unit.was_stuck) / SEEDS as f64;
        }
        table.row(label, [percentile(&times, 0.5), percentile(&times, 1.0), late, stuck]);
    }
    Ok(table)
}

pub fn manners(_: &Path) -> Outcome {
    let mut table =
        Table::new(&["Scene", "Time over that of the best way alone", "Rows used", "Report `Stuck`"]);
    let scenes: [(_, Walk); 10] = [
        ("A block of 15 rows of 10 goes straight on", || block(10, 15)),
        ("A block of 10 rows of 15 does so", || block(15, 10)),
        ("One is eight times as fast as the one ahead", || overtake(8.0, 0, Diagonals::Strict)),
        ("One is twice as fast as the one ahead", || overtake(2.0, 0, Diagonals::Strict)),
        ("One is a quarter faster", || overtake(1.25, 0, Diagonals::Strict)),
        ("Eight times as fast, on a diagonal", || overtake(8.0, 1, Diagonals::Strict)),
        ("Eight times as fast, 4-way", || overtake(8.0, 0, Diagonals::Never)),
        ("Twice as fast, 4-way", || overtake(2.0, 0, Diagonals::Never)),
        ("A guard holds a door, and the next is 60 tiles off", || guarded_door(60)),
        ("The next is 400 tiles off", || guarded_door(400)),
    ];
    for (label, scene) in scenes {
        let ((mut throng, best), mut rows) = (scene()?, BTreeSet::new());
        throng.come_to_rest(MOST_SECONDS, |throng| {
            rows.extend(throng.units.iter().filter_map(|unit| Some(throng.crowd.destination(unit.id)?.y)));
        });
        let timed = throng.units.iter().filter(|unit| unit.alone > 0.0);
        let last = timed.map(|unit| unit.arrived_at.unwrap_or(f64::INFINITY)).fold(0.0, f64::max);
        table.row(label, [last / best, rows.len() as f64, throng.count(|unit| unit.was_stuck)]);
    }
    Ok(table)
}

fn mover(size: u32) -> Mover {
    let mut mover = Mover::DEFAULT;
    mover.size = size;
    mover
}

fn field(width: u32, height: u32, is_wall: impl Fn(Pos) -> bool) -> Outcome<Throng> {
    let map =
        Map::from_fn(Shape::new(width, height), |pos| if is_wall(pos) { Tile::BLOCKED } else { Tile::OPEN })?;
    Ok(Throng::new(map, &[1, 2, 3].map(mover)))
}

/// Scatters an army over a camp of 24×24 tiles, and sends it to one tile.
fn muster(throng: &mut Throng, counts: [usize; 3], camp: Pos, goal: Pos, rng: &mut Rng) -> Outcome<()> {
    let mut units = Vec::new();
    for size in [3, 2, 1] {
        let count = units.len() + counts[size as usize - 1];
        while units.len() < count {
            let [x, y] = [camp.x, camp.y].map(|corner| corner + rng.i32(0..=24 - size as i32));
            let unit = (Pos::new(x, y), size);
            if !units.iter().any(|&other| overlap(unit, other)) {
                units.push(unit);
            }
        }
    }
    rng.shuffle(&mut units);
    units.into_iter().try_for_each(|(start, size)| throng.send(&mover(size), [start, goal], SPEED))
}

pub fn rally(counts: [usize; 3], seed: u64) -> Outcome<Throng> {
    let mut throng = field(80, 48, |_| false)?;
    muster(&mut throng, counts, Pos::new(2, 12), Pos::new(60, 24), &mut Rng::with_seed(seed))?;
    Ok(throng)
}

pub fn swap(counts: [usize; 3], seed: u64) -> Outcome<Throng> {
    let mut throng = field(80, 48, |pos| (39..41).contains(&pos.x) && !(21..27).contains(&pos.y))?;
    let mut rng = Rng::with_seed(seed);
    muster(&mut throng, counts, Pos::new(2, 12), Pos::new(65, 24), &mut rng)?;
    muster(&mut throng, counts, Pos::new(54, 12), Pos::new(14, 24), &mut rng)?;
    Ok(throng)
}

/// Each goes to the tile 60 ahead of it.
pub fn block(columns: i32, rows: i32) -> Outcome<(Throng, f64)> {
    let mut throng = field(80, 48, |_| false)?;
    for index in 0..columns * rows {
        let ends = [2, 62].map(|x| Pos::new(x + index % columns, 16 + index / columns));
        throng.send(&Mover::DEFAULT, ends, SPEED)?;
    }
    Ok((throng, 60.0 / f64::from(SPEED)))
}

/// Only the fast one is timed.
fn overtake(ratio: f32, slope: i32, diagonals: Diagonals) -> Outcome<(Throng, f64)> {
    let (mut throng, mut mover) = (field(80, 80, |_| false)?, Mover::DEFAULT);
    mover.diagonals = diagonals;
    let on_line = |x| Pos::new(x, 4 + slope * x);
    throng.send(&mover, [5, 70].map(on_line), SPEED / ratio)?;
    throng.units[0].alone = 0.0;
    throng.send(&mover, [2, 62].map(on_line), SPEED)?;
    let best = f64::from(throng.units[1].alone / SPEED);
    Ok((throng, best))
}

fn guarded_door(gap: i32) -> Outcome<(Throng, f64)> {
    let (door, ends) = (Pos::new(256, 50), [246, 266].map(|x| Pos::new(x, 50)));
    let mut throng = field(512, 512, |pos| pos.x == door.x && pos.y != door.y && pos.y != door.y + gap)?;
    let mut guard = Settings::new(SPEED);
    guard.holds_ground = true;
    throng.add(&Mover::DEFAULT, door, guard);
    throng.send(&Mover::DEFAULT, ends, SPEED)?;
    let way_round = 2.0 * (f64::from(gap) + 9.0 * (std::f64::consts::SQRT_2 - 1.0) + 1.0);
    Ok((throng, way_round / f64::from(SPEED)))
}
