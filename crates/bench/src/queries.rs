//! Single queries on maps that stand still.

use std::path::Path;

use bevy_ecs_tilemap::map::{HexCoordSystem, TilemapType};
use bevy_tilenav::prelude::{Diagonals, Mover, NavGrid, NavPos, NavTile, PathError, PathRequest};

use crate::field::{Field, Pair, TEN_MAPS};
use crate::flat_astar::FlatAstar;
use crate::peers::{Moves, Northstar, astar};
use crate::table::{Table, geometric_mean, timed};
use crate::{DOCS, Outcome, chart, game};

const QUERIES: usize = 150;
const ROUNDS: usize = 4;
const ROUND: usize = 100;

pub fn check(ours: Option<f32>, theirs: Option<f64>, pair: Pair) -> Outcome<()> {
    let is_same = ours
        .zip(theirs)
        .map_or(ours.is_none() == theirs.is_none(), |(a, b)| (f64::from(a) - b).abs() <= 2e-5 * b);
    if is_same {
        Ok(())
    } else {
        Err(format!("from {} to {} we found {ours:?}, not {theirs:?}", pair[0], pair[1]).into())
    }
}

/// Mean microseconds for pairs that have not been asked before, after a warm-up on others, with the costs.
pub fn time_ours(
    field: &Field,
    pairs: &[Pair],
    mut solve: impl FnMut(Pair) -> Option<f32>,
) -> (Vec<Option<f32>>, f64) {
    for pair in field.pairs(QUERIES, 7).into_iter().filter(|pair| !pairs.contains(pair)) {
        solve(pair);
    }
    let (costs, time) = timed(|| pairs.iter().map(|&pair| solve(pair)).collect());
    (costs, time / pairs.len() as f64)
}

/// The mean microseconds of `pathfinding`, whose costs must be ours.
pub fn time_peer(field: &Field, moves: Moves, pairs: &[Pair], ours: &[Option<f32>]) -> Outcome<f64> {
    let cheapest = field.cheapest();
    let (costs, time) =
        timed(|| pairs.iter().map(|&pair| astar(field, moves, cheapest, pair)).collect::<Vec<_>>());
    (0..pairs.len()).try_for_each(|index| check(ours[index], costs[index], pairs[index]))?;
    Ok(time / pairs.len() as f64)
}

/// The same for the A* on flat arrays.
pub fn time_flat(field: &Field, pairs: &[Pair], ours: &[Option<f32>]) -> Outcome<f64> {
    let mut flat = FlatAstar::new(field);
    pairs.iter().rev().take(5).for_each(|&pair| _ = flat.cost(pair));
    let (costs, time) = timed(|| pairs.iter().map(|&pair| flat.cost(pair)).collect::<Vec<_>>());
    (0..pairs.len()).try_for_each(|index| check(ours[index], costs[index], pairs[index]))?;
    Ok(time / pairs.len() as f64)
}

pub fn equal_costs(maps: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Map",
        "`pathfinding`, µs",
        "Ours, µs",
        "Times faster",
        "With every tile listed",
        "Before landmarks",
        "Flat A\\*, times faster",
        "northstar, times faster",
        "northstar, % longer",
        "northstar, % more steps",
        "Index build, ms",
        "Bytes a tile",
    ]);
    let (mut bars, mut rows) = (Vec::new(), Vec::new());
    for name in TEN_MAPS {
        let field = Field::single(maps, name)?;
        let pairs: Vec<Pair> = (0..ROUNDS).flat_map(|phase| field.pairs(ROUND, phase)).collect();
        let mut grid = field.grid(TilemapType::Square)?;
        let find = |grid: &NavGrid, [from, to]: Pair| grid.find_path(from, to).ok();
        let (_, early) = time_ours(&field, &pairs, |pair| find(&grid, pair).map(|path| path.cost()));
        let ((), build) = timed(|| grid.settle());
        // Taking turns evens out a machine whose speed drifts.
        let (mut costs, mut ours, mut peer) = (Vec::new(), 0.0, 0.0);
        for round in pairs.chunks(ROUND) {
            let (found, time) = time_ours(&field, round, |pair| find(&grid, pair).map(|path| path.cost()));
            ours += time / ROUNDS as f64;
            peer += time_peer(&field, Moves::Eight, round, &found)? / ROUNDS as f64;
            costs.extend(found);
        }
        let paths: Vec<_> = pairs.iter().filter_map(|&pair| find(&grid, pair)).collect();
        let (_, listing) = timed(|| {
            paths
                .iter()
                .map(|path| std::hint::black_box(path.tiles().collect::<Vec<_>>()).len())
                .sum::<usize>()
        });
        let listed = ours + listing / pairs.len() as f64;
        let northstar = Northstar::new(&field);
        let (paths, theirs) = timed(|| pairs.iter().map(|&pair| northstar.find(pair)).collect::<Vec<_>>());
        let excess = (0..pairs.len()).filter_map(|index| {
            Some(Northstar::cost(&field, paths[index].as_ref()?, pairs[index][0]) / f64::from(costs[index]?))
        });
        // This is the measure that northstar minimises.
        let counts_steps = Mover::default().step_costs(1.0, 1.0);
        let extra_steps = pairs.iter().zip(&paths).filter_map(|(&[from, to], path)| {
            let fewest = grid.solve(&counts_steps, &PathRequest::to(to).starting_at(from)).ok()?.cost();
            Some(path.as_ref()?.len() as f64 / f64::from(fewest))
        });
        let (memory, theirs) = (grid.memory(), theirs / pairs.len() as f64);
        let bytes = (memory.grid + memory.indexes) as f64 / field.halves.len() as f64;
        let row = [
            peer,
            ours,
            peer / ours,
            peer / listed,
            peer / early,
            peer / time_flat(&field, &pairs, &costs)?,
            peer / theirs,
            100.0 * (geometric_mean(excess) - 1.0),
            100.0 * (geometric_mean(extra_steps) - 1.0),
            build / 1e3,
            bytes,
        ];
        table.row(name, row);
        bars.push((name, [peer / ours, peer / theirs]));
        rows.push(row);
    }
    let means: [f64; 11] = std::array::from_fn(|column| {
        if (2..7).contains(&column) { geometric_mean(rows.iter().map(|row| row[column])) } else { f64::NAN }
    });
    table.row("**geometric mean**", means);
    bars.push(("geometric mean", [means[2], means[6]]));
    std::fs::write(Path::new(DOCS).join("images/speed.svg"), chart::speed_chart(&bars)?)?;
    Ok(table)
}

/// Our and the peer's mean microseconds, on pairs that have a path.
fn race(field: &Field, moves: Moves) -> Outcome<[f64; 2]> {
    let map_type =
        if moves == Moves::Hex { TilemapType::Hexagon(HexCoordSystem::Row) } else { TilemapType::Square };
    let mover =
        if moves == Moves::Four { Mover::default().diagonals(Diagonals::Never) } else { Mover::default() };
    let grid = game::settled_for(field.grid(map_type)?, &mover)?;
    let pairs: Vec<Pair> = field
        .pairs(QUERIES / 2, 0)
        .into_iter()
        .filter(|pair| grid.is_reachable(&mover, pair[0], pair[1]))
        .collect();
    let solve = |[from, to]: Pair| {
        grid.solve(&mover, &PathRequest::to(to).starting_at(from)).ok().map(|path| path.cost())
    };
    let (costs, ours) = time_ours(field, &pairs, solve);
    Ok([ours, time_peer(field, moves, &pairs, &costs)?])
}

/// Our mean microseconds for goals that have been walled in.
fn unreachable(field: &Field) -> Outcome<f64> {
    let (mut grid, pairs) = (field.grid(TilemapType::Square)?, field.pairs(QUERIES, 0));
    for (goal, index) in
        pairs.iter().flat_map(|pair| (0..9).map(|index| (pair[1], index))).filter(|entry| entry.1 != 4)
    {
        grid.set_tile(NavPos::new(goal.x + index % 3 - 1, goal.y + index / 3 - 1), NavTile::BLOCKED).ok();
    }
    grid.settle();
    let is_sealed = |pair: &Pair| {
        pair[0] != pair[1] && pair.iter().all(|&pos| grid.cost(&Mover::default(), pos).is_some())
    };
    let pairs: Vec<Pair> = pairs.into_iter().filter(is_sealed).collect();
    let (are_refused, time) =
        timed(|| pairs.iter().all(|pair| grid.find_path(pair[0], pair[1]) == Err(PathError::Unreachable)));
    if are_refused { Ok(time / pairs.len() as f64) } else { Err("a sealed goal was reached".into()) }
}

pub fn other_kinds(maps: &Path) -> Outcome {
    let mut table = Table::new(&["Map", "4-way", "Hex", "Unreachable goal"]);
    let (mut rows, ratio) = (Vec::new(), |[ours, peer]: [f64; 2]| peer / ours);
    for name in TEN_MAPS {
        let field = Field::single(maps, name)?;
        let refusal = race(&field, Moves::Eight)?[1] / unreachable(&field)?;
        rows.push((name, [ratio(race(&field, Moves::Four)?), ratio(race(&field, Moves::Hex)?), refusal]));
    }
    for (name, row) in &rows {
        table.row(name, *row);
    }
    table
        .row("**geometric mean**", (0..3).map(|column| geometric_mean(rows.iter().map(|row| row.1[column]))));
    Ok(table)
}
