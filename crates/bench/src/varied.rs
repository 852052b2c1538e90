//! Single queries where costs vary: exact, with a tolerance, and while the map keeps changing.

use std::path::Path;

use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::{CostLayer, Mover, NavGrid, NavPos, PathRequest, Terrain};
use tilenav::{Budget, Pos, Query, Search};

use crate::Outcome;
use crate::edits::UPKEEP;
use crate::field::{Field, Pair};
use crate::peers::{Moves, Northstar, astar};
use crate::queries::{check, time_flat, time_ours, time_peer};
use crate::table::{Table, geometric_mean, timed};

const TOLERANCE: f32 = 0.05;
const QUERIES: usize = 80;
const EDITS_A_FRAME: usize = 10;
const QUERIES_A_FRAME: usize = 2;

pub fn varied_costs(maps: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Map",
        "`pathfinding`, µs",
        "Ours, µs",
        "Times faster",
        "With a tolerance",
        "Under edits",
        "A changing cost layer",
        "A mover without indexes",
        "Flat A\\*, times faster",
        "northstar, times faster",
        "Tolerance, % costlier",
        "northstar, % costlier",
    ]);
    let mut rows = Vec::new();
    for entry in Field::all_varied(maps) {
        let (name, field) = entry?;
        rows.push(race(&field)?);
        table.row(name, rows[rows.len() - 1]);
    }
    let mean = |column| {
        if (2..9).contains(&column) { geometric_mean(rows.iter().map(|row| row[column])) } else { f64::NAN }
    };
    table.row("**geometric mean**", (0..11).map(mean));
    Ok(table)
}

fn race(field: &Field) -> Outcome<[f64; 11]> {
    let (mut grid, mover) = (field.grid(TilemapType::Square)?, Mover::default());
    grid.settle();
    let mut pairs = field.pairs(QUERIES, 0);
    pairs.retain(|&[from, to]| from != to && grid.is_reachable(&mover, from, to));
    let time = |grid: &NavGrid, tolerance| {
        time_ours(field, &pairs, |[from, to]| {
            grid.solve(&mover, &PathRequest::to(to).starting_at(from).tolerance(tolerance))
                .ok()
                .map(|path| path.cost())
        })
    };
    let (costs, ours) = time(&grid, 0.0);
    let peer = time_peer(field, Moves::Eight, &pairs, &costs)?;
    let stranger = Mover::default().ban(Terrain(9));
    let (found, bare) = time_ours(field, &pairs, |[from, to]| {
        grid.solve(&stranger, &PathRequest::to(to).starting_at(from)).ok().map(|path| path.cost())
    });
    (0..pairs.len()).try_for_each(|index| check(found[index], costs[index].map(f64::from), pairs[index]))?;
    let (tolerated, tolerant) = time(&grid, TOLERANCE);
    let excess: Vec<f64> =
        (0..pairs.len()).filter_map(|index| Some(f64::from(tolerated[index]? / costs[index]?))).collect();
    if excess.len() < pairs.len() || excess.iter().any(|&ratio| ratio > f64::from(1.0 + TOLERANCE)) {
        return Err("a path is outside its tolerance".into());
    }
    let northstar = Northstar::new(field);
    let (paths, theirs) = timed(|| pairs.iter().map(|&pair| northstar.find(pair)).collect::<Vec<_>>());
    let their_excess = (0..pairs.len()).filter_map(|index| {
        Some(Northstar::cost(field, paths[index].as_ref()?, pairs[index][0]) / f64::from(costs[index]?))
    });
    Ok([
        peer,
        ours,
        peer / ours,
        peer / tolerant,
        under_edits(field.clone(), &pairs)?,
        with_layer(field, &mut grid, &pairs)?,
        peer / bare,
        peer / time_flat(field, &pairs, &costs)?,
        peer / (theirs / pairs.len() as f64),
        100.0 * (geometric_mean(excess.into_iter()) - 1.0),
        100.0 * (geometric_mean(their_excess) - 1.0),
    ])
}

/// Times faster, when a patch of 16×16 tiles that cost 3 more moves to the middle of each trip. Moving it counts as our time.
fn with_layer(field: &Field, grid: &mut NavGrid, pairs: &[Pair]) -> Outcome<f64> {
    const THREAT: CostLayer = CostLayer(1);
    let (mover, cheapest, mut ours, mut peer) =
        (Mover::default().cost_layer(THREAT), field.cheapest(), 0.0, 0.0);
    let mut layered = field.clone();
    for &pair @ [from, to] in pairs.iter().step_by(2) {
        let tiles = (0..256)
            .map(|index| NavPos::new(from.x.midpoint(to.x) + index % 16, from.y.midpoint(to.y) + index / 16));
        let patch: Vec<NavPos> = tiles.filter(|pos| field.half(pos.x, pos.y) > 0).collect();
        let (found, time) = timed(|| {
            grid.clear_layer(THREAT);
            grid.set_layer_costs(THREAT, patch.iter().map(|&pos| (pos, 3.0))).ok()?;
            grid.solve(&mover, &PathRequest::to(to).starting_at(from)).ok().map(|path| path.cost())
        });
        ours += time;
        patch.iter().for_each(|&pos| layered.set(pos, field.half(pos.x, pos.y) + 6));
        let (expected, time) = timed(|| astar(&layered, Moves::Eight, cheapest, pair));
        peer += time;
        patch.iter().for_each(|&pos| layered.set(pos, field.half(pos.x, pos.y)));
        check(found, expected, pair)?;
    }
    Ok(peer / ours)
}

/// Times faster in the core, with the edits and a round of upkeep in each frame counted.
///
/// An edit opens a wall beside the floor, blocks a tile, or gives it the cost of another.
fn under_edits(mut field: Field, pairs: &[Pair]) -> Outcome<f64> {
    let mut map = field.core_map()?;
    map.settle();
    let (mut rng, cheapest) = (fastrand::Rng::with_seed(8), field.cheapest());
    let mut pairs = pairs.to_vec();
    rng.shuffle(&mut pairs);
    let (mut ours, mut peer, mut searched) = (0.0, 0.0, 0);
    for pairs in pairs.chunks(QUERIES_A_FRAME) {
        let mut edits = Vec::new();
        while edits.len() < EDITS_A_FRAME {
            let [mut pos, other] = [(); 2].map(|()| field.random_tile(&mut rng));
            let kind = edits.len() % 3;
            pos.x = (pos.x + i32::from(kind == 0)).min(field.size.x - 1);
            let (old, new) =
                (field.half(pos.x, pos.y), if kind == 1 { 0 } else { field.half(other.x, other.y) });
            if old != new && (kind > 0 || old == 0) && !pairs.as_flattened().contains(&pos) {
                field.set(pos, new);
                edits.push((Pos::new(pos.x, pos.y), Field::core_tile(new)));
            }
        }
        let (costs, time) = timed(|| {
            map.set_tiles(edits)?;
            map.maintain(&mut Budget::new(UPKEEP), searched);
            let mut budget = Budget::unlimited();
            let search = |pair: &Pair| {
                let [from, to] = pair.map(|pos| Pos::new(pos.x, pos.y));
                Search::new(Query::new(from, to)).run(&map, &mut budget)?.ok().map(|path| path.cost())
            };
            let costs: Vec<Option<f32>> = pairs.iter().map(search).collect();
            searched = budget.spent();
            Outcome::Ok(costs)
        });
        ours += time;
        for (&pair, cost) in
            pairs.iter().zip(costs?).filter(|(pair, _)| pair.iter().all(|pos| field.half(pos.x, pos.y) > 0))
        {
            let (theirs, time) = timed(|| astar(&field, Moves::Eight, cheapest, pair));
            check(cost, theirs, pair)?;
            peer += time;
        }
    }
    Ok(peer / ours)
}
