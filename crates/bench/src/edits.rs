//! Maps that change between queries, timed in the core.

use std::path::Path;

use bevy::prelude::*;
use tilenav::text::moving_ai::{self, Command};
use tilenav::{Budget, Map, Pos, Query, Search, Shape, Tile};

use crate::Outcome;
use crate::field::{Field, Pair, TEN_MAPS, nav};
use crate::peers::{Moves, Northstar, astar};
use crate::queries::check;
use crate::table::{Table, geometric_mean, timed};

/// What the plugin gives indexes in a frame that has searches.
pub const UPKEEP: u64 = 1_000_000;

/// The cost, and the work that it took.
fn search(map: &Map, start: Pos, goal: Pos) -> (Option<f32>, u64) {
    let mut budget = Budget::unlimited();
    let answer = Search::new(Query::new(start, goal)).run(map, &mut budget);
    (answer.and_then(Result::ok).map(|path| path.cost()), budget.spent())
}

/// Each batch of edits and the queries after it are one frame, with one round of upkeep.
pub fn changing(maps: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Scenario",
        "`pathfinding`, ms",
        "Ours, ms",
        "Of that, edits and upkeep",
        "Times faster",
    ]);
    let mut ratios = Vec::new();
    for name in ["dao_arena2", "switch_sc1_Aurora_TheFrozenSea"] {
        let read = |ending| std::fs::read_to_string(maps.join(format!("changing/{name}.{ending}")));
        let (shape, commands) = moving_ai::changing(&read("scen")?, &read("patch")?)?;
        let (mut map, mut costs, mut searched) = (Map::from_fn(shape, |_| Tile::OPEN)?, Vec::new(), 0);
        let (mut ours, mut upkeep) = (0.0, 0.0);
        for (index, command) in commands.iter().enumerate() {
            match command {
                Command::Edit(tiles) => {
                    let (outcome, time) = timed(|| map.set_tiles(tiles.iter().copied()));
                    upkeep += outcome.map(|()| time)?;
                }
                Command::Ask(problem) => {
                    if matches!(commands[index.saturating_sub(1)], Command::Edit(_)) {
                        upkeep +=
                            timed(|| map.maintain(&mut Budget::new(UPKEEP), std::mem::take(&mut searched))).1;
                    }
                    let ((cost, work), time) = timed(|| search(&map, problem.start, problem.goal));
                    (ours, searched) = (ours + time, searched + work);
                    costs.push(cost);
                }
            }
        }
        let size = UVec2::new(shape.width, shape.height).as_ivec2();
        let (mut field, mut costs) = (
            Field { size, halves: vec![2; size.element_product() as usize], problems: Vec::new() },
            costs.into_iter(),
        );
        let (outcome, peer) = timed(|| {
            commands.iter().try_for_each(|command| match command {
                Command::Edit(tiles) => {
                    for (pos, tile) in tiles {
                        field.set(nav(*pos), 2 * u8::from(tile.cost.is_some()));
                    }
                    Ok(())
                }
                Command::Ask(problem) => {
                    let pair = [nav(problem.start), nav(problem.goal)];
                    let is_open = field.half(pair[1].x, pair[1].y) > 0;
                    check(
                        costs.next().flatten(),
                        is_open.then(|| astar(&field, Moves::Eight, 2, pair)).flatten(),
                        pair,
                    )
                }
            })
        });
        outcome?;
        ratios.push(peer / (ours + upkeep));
        table.row(name, [peer / 1e3, (ours + upkeep) / 1e3, upkeep / 1e3, peer / (ours + upkeep)]);
    }
    table.row("**geometric mean**", [f64::NAN, f64::NAN, f64::NAN, geometric_mean(ratios.into_iter())]);
    Ok(table)
}

/// Blocks a tile of a path, or opens a wall, then asks for a path that has not been asked for. Both sides
/// are timed until their indexes are whole again.
pub fn edit_to_answer(maps: &Path) -> Outcome {
    const EDITS: usize = 30;
    let mut table =
        Table::new(&["Map", "northstar, µs", "Ours, µs", "Of that, until the answer", "Times faster"]);
    let (mut ratios, core) = (Vec::new(), |pos: bevy_tilenav::NavPos| Pos::new(pos.x, pos.y));
    for name in TEN_MAPS {
        let mut field = Field::single(maps, name)?;
        let shape = Shape::new(field.size.x as u32, field.size.y as u32);
        let tile = |pos: Pos| if field.half(pos.x, pos.y) > 0 { Tile::OPEN } else { Tile::BLOCKED };
        // Edits are chosen on a twin, so that no search has been near them on the map that is timed.
        let (mut map, twin) = (Map::from_fn(shape, tile)?, Map::from_fn(shape, tile)?);
        let (original, mut answering, mut repairing, mut rounds) = (field.clone(), 0.0, 0.0, Vec::new());
        map.settle();
        for pair in field.pairs(100, 7) {
            search(&map, core(pair[0]), core(pair[1]));
        }
        for (index, pair) in field.pairs(EDITS, 3).into_iter().enumerate() {
            let (pos, opens) = (edit_for(&twin, &field, pair, index % 2 == 1), index % 2 == 1);

            let tile = if opens { Tile::OPEN } else { Tile::BLOCKED };
            let (cost, time) =
                timed(|| map.set_tile(pos, tile).map(|()| search(&map, core(pair[0]), core(pair[1])).0));
            answering += time;
            rounds.push((nav(pos), opens, pair, cost?));
            repairing += timed(|| map.settle()).1;
        }
        // Each contender runs alone, so that neither empties the other's caches.
        let mut northstar = Northstar::new(&original);
        let ((), theirs) = timed(|| {
            for &(pos, opens, pair, _) in &rounds {
                northstar.edit(pos, opens);
                std::hint::black_box(northstar.find(pair));
            }
        });
        for (pos, opens, pair, cost) in rounds {
            field.set(pos, 2 * u8::from(opens));
            check(cost, astar(&field, Moves::Eight, 2, pair), pair)?;
        }
        let [theirs, ours, answering] =
            [theirs, answering + repairing, answering].map(|time| time / EDITS as f64);
        ratios.push(theirs / ours);
        table.row(name, [theirs, ours, answering, theirs / ours]);
    }
    table.row("**geometric mean**", [f64::NAN, f64::NAN, f64::NAN, geometric_mean(ratios.into_iter())]);
    Ok(table)
}

/// The middle tile of the way back, or the first wall east of it.
fn edit_for(map: &Map, field: &Field, [start, goal]: Pair, wants_wall: bool) -> Pos {
    let back = map.find_path(&Query::new(Pos::new(goal.x, goal.y), Pos::new(start.x, start.y)));
    let middle = back.ok().and_then(|path| path.tiles().nth(path.tiles().count() / 2)).unwrap_or_default();
    let wall = (middle.x..field.size.x).find(|&x| field.half(x, middle.y) == 0);
    Pos::new(wall.filter(|_| wants_wall).unwrap_or(middle.x), middle.y)
}
