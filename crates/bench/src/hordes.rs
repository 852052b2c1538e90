//! Thousands of discs on the heels of one runner.

use std::collections::BTreeSet;
use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::*;

use crate::field::Field;
use crate::table::{Table, percentile, timed};
use crate::{Outcome, game};

const SIDE: i32 = 300;
const SECONDS: u32 = 30;

/// The runner goes round a loop in the middle of the town, through whoever is there.
fn town(count: usize) -> Outcome<(App, Entity, Vec<NavPos>)> {
    let (field, mut rng) = (Field::town(SIDE), fastrand::Rng::with_seed(8));
    let grid = field.grid(TilemapType::Square)?;
    let open = |[x, y]: [i32; 2]| grid.nearest_open(&Mover::default(), NavPos::new(x, y)).ok_or("no floor");
    let stops = [[130, 130], [170, 130], [170, 170], [130, 170]]
        .map(open)
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    let mut tiles = BTreeSet::new();
    while tiles.len() < count {
        tiles.extend(
            Some(field.random_tile(&mut rng))
                .filter(|&tile| grid.is_reachable(&Mover::default(), tile, stops[0])),
        );
    }
    let mut tiles = Vec::from_iter(tiles);
    rng.shuffle(&mut tiles);
    let mut app = game::new(grid);
    game::settle(&mut app);
    let runner = (game::standing_on(stops[3]), FollowPath::new(3.0), PathRequest::through(stops).looping());
    let runner = app.world_mut().spawn(runner).id();
    Ok((app, runner, tiles))
}

fn place(app: &App, entity: Entity) -> Vec2 {
    app.world().get::<Transform>(entity).map_or(Vec2::NAN, |it| it.translation.truncate())
}

pub fn hordes(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Discs",
        "Mean frame, µs",
        "In the last ten seconds",
        "99th percentile",
        "Plain walkers, µs",
        "Mean over theirs",
        "Mean distance after 15 s, tiles",
        "After 30 s",
    ]);
    for count in [10_000, 20_000] {
        let (mut app, runner, tiles) = town(count)?;
        let chase = PathRequest::to(Goal::within(runner, 1.0)).tracking();
        let disc =
            |&tile| (game::standing_on(tile), FollowPath::new(4.0), Steering::new(0.35), chase.clone());
        let discs: Vec<Entity> = app.world_mut().spawn_batch(tiles.iter().map(disc)).collect();
        let (mut frames, mut distances) = (Vec::new(), Vec::new());
        for _ in 0..2 {
            frames.extend((0..SECONDS * game::FRAME_RATE / 2).map(|_| timed(|| app.update()).1));
            let sum: f32 = discs.iter().map(|&disc| place(&app, disc).distance(place(&app, runner))).sum();
            distances.push(f64::from(sum) / count as f64);
        }
        let (mut app, _, tiles) = town(count)?;
        let walker = |(&from, &to)| (game::standing_on(from), FollowPath::new(4.0), PathRequest::to(to));
        app.world_mut().spawn_batch(tiles.iter().zip(tiles.iter().rev()).map(walker));
        game::answer_all(&mut app, |_| {});
        let walkers = game::frame_time(&mut app, 60);
        let mean = |frames: &[f64]| frames.iter().sum::<f64>() / frames.len() as f64;
        let times =
            [mean(&frames), mean(&frames[frames.len() * 2 / 3..]), percentile(&frames, 0.99), walkers];
        table.row(&count.to_string(), times.into_iter().chain([times[0] / walkers]).chain(distances));
    }
    Ok(table)
}
