//! Work that must stay within a frame's budget, or grow in step with its job.

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::*;

use crate::field::Field;
use crate::table::{Table, percentile, timed};
use crate::{Outcome, game};

const THREAT: CostLayer = CostLayer(1);

pub fn budget(_: &std::path::Path) -> Outcome {
    let mut table = Table::new(&["Work", "Figure", "Yardstick", "Ratio"]);
    let mut row = |label: &str, [figure, yardstick]: [f64; 2]| {
        table.row(label, [figure, yardstick, figure / yardstick])
    };
    let field = Field::town(256).with_costs();
    let mut goals = field.random_tiles().skip(5000);
    let full =
        percentile(&frames(&field, 1000, Mover::default(), || goals.next().unwrap_or_default().into())?, 0.5);
    let slowest = |frames: Vec<f64>| [percentile(&frames, 1.0), full];
    let trees = Goal::cheapest_of(goals.by_ref().take(4800).map(Goal::beside));
    row(
        "200 workers ask for the cheapest of 4,800 goals: the slowest frame against a full one, µs",
        slowest(frames(&field, 200, Mover::default(), || trees.clone())?),
    );
    let camp = goals.next().unwrap_or_default();
    row(
        "500 agents with a cost layer ask for one goal: the same",
        slowest(frames(&field, 500, Mover::default().cost_layer(THREAT), || camp.into())?),
    );
    row("200 calls of `is_reachable` after a `set_tile`, against before it: µs", reachability(&field)?);
    row("Adding 2,000 links that share a tile, against 200: µs", [hub(&field, 2000)?, hub(&field, 200)?]);
    row("Inserting and removing 10,000 chunks of 8×8, against 1,000: ms", [chunks(10_000)?, chunks(1000)?]);
    row("An idle frame of a game on 32², against the same without the plugin: µs", idle()?);
    Ok(table)
}

/// The microseconds of each frame until all have their answers.
fn frames(field: &Field, count: usize, mover: Mover, mut goal: impl FnMut() -> Goal) -> Outcome<Vec<f64>> {
    let mut grid = field.grid(TilemapType::Square)?;
    grid.set_layer_costs(THREAT, field.random_tiles().take(10_000).map(|pos| (pos, 2.0)))?;
    let mut app = game::new(grid);
    let agents = field.random_tiles().take(count).map(|pos| (game::standing_on(pos), mover.clone()));
    let agents: Vec<Entity> = app.world_mut().spawn_batch(agents.collect::<Vec<_>>()).collect();
    game::settle(&mut app);
    app.world_mut().insert_batch(agents.into_iter().map(|agent| (agent, PathRequest::to(goal()))));
    Ok(game::answer_all(&mut app, |_| {}))
}

fn reachability(field: &Field) -> Outcome<[f64; 2]> {
    let (mut grid, pairs, mut times) = (field.grid(TilemapType::Square)?, field.pairs(200, 0), [0.0; 2]);
    for pos in field.random_tiles().take(50) {
        let ask = |grid: &NavGrid| {
            timed(|| {
                pairs.iter().filter(|pair| grid.is_reachable(&Mover::default(), pair[0], pair[1])).count()
            })
            .1
        };
        grid.settle();
        times[1] += ask(&grid) / 50.0;
        grid.set_tile(pos, NavTile::BLOCKED)?;
        times[0] += ask(&grid) / 50.0;
    }
    Ok(times)
}

fn hub(field: &Field, count: usize) -> Outcome<f64> {
    let (mut app, mut tiles) = (game::new(field.grid(TilemapType::Square)?), field.random_tiles());
    game::settle(&mut app);
    let centre = tiles.next().unwrap_or_default();
    app.world_mut().spawn_batch(tiles.take(count).map(|pos| NavLink::two_way(centre, pos)));
    Ok(timed(|| app.update()).1)
}

fn chunks(count: i32) -> Outcome<f64> {
    let (mut grid, corner) = (NavGrid::default(), |index: i32| 8 * IVec2::new(index % 100, index / 100));
    let (outcome, time) = timed(|| {
        for index in 0..count {
            grid.insert_chunk(GridLayout::default(), corner(index), UVec2::splat(8), |_| NavTile::OPEN)?;
        }
        Outcome::Ok((0..count).map(corner).all(|at| grid.remove_chunk(NavPos::new(at.x, at.y))))
    });
    if outcome? { Ok(time / 1e3) } else { Err("a chunk was not there".into()) }
}

/// Both games have one system of their own, and ten agents that stand still.
fn idle() -> Outcome<[f64; 2]> {
    let field = Field::town(32);
    let mut apps = [game::new(field.grid(TilemapType::Square)?), App::new()];
    apps[1].add_plugins((MinimalPlugins, TransformPlugin));
    for app in &mut apps {
        app.add_systems(Update, |agents: Query<&Transform>| _ = std::hint::black_box(agents.iter().len()));
        app.world_mut().spawn_batch(
            field.random_tiles().take(10).map(|pos| (game::standing_on(pos), FollowPath::new(4.0))),
        );
    }
    let rounds = [(); 9].map(|()| apps.each_mut().map(|app| game::frame_time(app, 200)));
    Ok([0, 1].map(|side| percentile(&rounds.map(|round| round[side]), 0.5)))
}
