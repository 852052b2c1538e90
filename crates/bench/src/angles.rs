//! Any-angle paths against the best there are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::{Mover, NavPos, PathRequest};

use crate::Outcome;
use crate::field::{Field, Pair, TEN_MAPS, nav};
use crate::queries::time_ours;
use crate::table::{Table, geometric_mean};

/// The exact search is too slow for longer problems.
const LONGEST: f64 = 120.0;
const COMPARED: usize = 25;

fn point(pos: NavPos) -> IVec2 {
    IVec2::new(pos.x, pos.y)
}

/// Whether a segment touches no wall, not even at a corner.
fn is_clear(field: &Field, from: IVec2, to: IVec2) -> bool {
    let (count, sign, mut done) = ((to - from).abs(), (to - from).signum(), IVec2::ZERO);
    let is_open = |steps: IVec2| field.half(from.x + steps.x * sign.x, from.y + steps.y * sign.y) > 0;
    while done != count {
        let lead = (2 * done.x + 1) * count.y - (2 * done.y + 1) * count.x;
        if lead == 0 && !(is_open(done + IVec2::X) && is_open(done + IVec2::Y)) {
            return false;
        }
        done += IVec2::new((lead <= 0).into(), (lead >= 0).into());
        if !is_open(done) {
            return false;
        }
    }
    true
}

/// A* over all tile centres that could lie on a way no longer than `bound`, joined wherever they see each other.
fn shortest(field: &Field, pair: Pair, bound: f32) -> f32 {
    let ([start, goal], distance) = (pair.map(point), |a: IVec2, b: IVec2| a.as_vec2().distance(b.as_vec2()));
    let reach = bound as i32 + 1;
    let near = (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| start + IVec2::new(x, y)));
    let near = near.filter(|&tile| {
        field.half(tile.x, tile.y) > 0 && distance(start, tile) + distance(tile, goal) <= bound + 1e-3
    });
    let tiles: Vec<IVec2> = [start].into_iter().chain(near).collect();
    let (mut best, mut open) = (vec![f32::INFINITY; tiles.len()], BinaryHeap::from([Reverse((0, 0, 0))]));
    best[0] = 0.0;
    while let Some(Reverse((_, bits, index))) = open.pop() {
        let (from, so_far) = (tiles[index], f32::from_bits(bits));
        if so_far > best[index] {
            continue;
        }
        if from == goal {
            return so_far;
        }
        for (other, &to) in tiles.iter().enumerate() {
            let cost = so_far + distance(from, to);
            if cost < best[other] - 1e-3 && cost + distance(to, goal) < bound && is_clear(field, from, to) {
                best[other] = cost;
                open.push(Reverse(((cost + distance(to, goal)).to_bits(), cost.to_bits(), other)));
            }
        }
    }
    bound
}

pub fn any_angle(maps: &Path) -> Outcome {
    let mut table =
        Table::new(&["Map", "% over the best", "Grid path, % over the best", "Time over the grid path's"]);
    let (mover, mut rows) = (Mover::default(), Vec::new());
    for name in TEN_MAPS {
        let field = Field::single(maps, name)?;
        let mut grid = field.grid(TilemapType::Square)?;
        grid.settle();
        let pull = |[from, to]: Pair| grid.solve(&mover, &PathRequest::to(to).starting_at(from).any_angle());
        let short: Vec<_> = field
            .problems
            .iter()
            .filter(|problem| problem.length.is_some_and(|length| (10.0..LONGEST).contains(&length)))
            .collect();
        let mut excess = [0.0; 2];
        for problem in (0..COMPARED).map(|index| short[index * short.len() / COMPARED]) {
            let pair = [nav(problem.start), nav(problem.goal)];
            let path = pull(pair)?;
            if !path
                .waypoints()
                .zip(path.waypoints().skip(1))
                .all(|(a, b)| is_clear(&field, point(a), point(b)))
            {
                return Err(format!("a leg from {} to {} touches a wall", pair[0], pair[1]).into());
            }
            let best = shortest(&field, pair, path.cost());
            excess[0] += 100.0 * f64::from(path.cost() / best - 1.0) / COMPARED as f64;
            excess[1] +=
                100.0 * f64::from(grid.find_path(pair[0], pair[1])?.cost() / best - 1.0) / COMPARED as f64;
        }
        let (_, pulled) =
            time_ours(&field, &field.pairs(400, 0), |pair| pull(pair).ok().map(|path| path.cost()));
        let (_, plain) = time_ours(&field, &field.pairs(400, 1), |pair| {
            grid.find_path(pair[0], pair[1]).ok().map(|path| path.cost())
        });
        rows.push([excess[0], excess[1], pulled / plain]);
        table.row(name, rows[rows.len() - 1]);
    }
    let mean = |column: usize| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64;
    table.row("**mean**", [mean(0), mean(1), geometric_mean(rows.iter().map(|row| row[2]))]);
    Ok(table)
}
