//! Crowds through the plugin, as a game sees them.

use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::{
    AvoidOthers, Diagonals, FollowPath, Mover, NavGrid, NavMotion, NavPos, PathRequest,
};

use crate::field::{Field, nav};
use crate::table::Table;
use crate::{Outcome, game};

const SPEED: f32 = 4.0;
/// With the first solutions of lacam3 (Okumura 2024) at commit 1a269b7, plain and tuned.
const SCENARIOS: [(&str, usize, [f64; 2]); 6] = [
    ("random-32-32-20", 200, [1.90, 1.48]),
    ("room-64-64-8", 400, [2.55, 2.06]),
    ("maze-32-32-2", 100, [1.67, 1.52]),
    ("den312d", 400, [2.45, 1.74]),
    ("warehouse-10-20-10-2-1", 400, [1.86, 1.16]),
    ("den520d", 1000, [1.36, 1.05]),
];

pub fn arrivals(maps: &Path) -> Outcome {
    let mut table =
        Table::new(&["Map", "Agents", "Ours", "lacam3, plain", "lacam3, tuned", "Least distance"]);
    let mover = Mover::default().diagonals(Diagonals::Never);
    for (name, count, peers) in SCENARIOS {
        let field = Field::load(
            &maps.join(format!("crowds/{name}.map")),
            Some(&maps.join(format!("crowds/{name}-random-1.scen"))),
        )?;
        let (mut app, mut agents, mut alone) = (game::new(field.grid(TilemapType::Square)?), Vec::new(), 0.0);
        for problem in &field.problems[..count] {
            let (start, request) = (nav(problem.start), PathRequest::to(nav(problem.goal)));
            alone += f64::from(
                app.world().resource::<NavGrid>().solve(&mover, &request.clone().starting_at(start))?.cost(),
            );
            let agent = app
                .world_mut()
                .spawn((
                    game::standing_on(start),
                    mover.clone(),
                    FollowPath::new(SPEED),
                    AvoidOthers,
                    request,
                ))
                .id();
            agents.push((agent, game::standing_on(nav(problem.goal)).translation));
        }
        let (mut arrived_at, mut least) = (vec![0; count], f32::INFINITY);
        let has_ended = (1..60_000).any(|frame| {
            app.update();
            let mut places: Vec<Vec3> = agents
                .iter()
                .filter_map(|agent| app.world().get::<Transform>(agent.0))
                .map(|at| at.translation)
                .collect();
            (0..count)
                .filter(|&index| places[index].distance(agents[index].1) > 1e-3)
                .for_each(|index| arrived_at[index] = frame + 1);
            places.sort_by(|a, b| a.x.total_cmp(&b.x));
            for (index, a) in places.iter().enumerate() {
                least = places[index + 1..]
                    .iter()
                    .take_while(|b| b.x < a.x + 1.0)
                    .map(|b| a.distance(*b))
                    .fold(least, f32::min);
            }
            !arrived_at.contains(&(frame + 1))
        });
        if !has_ended || least < 0.7 {
            return Err(format!("on {name}, all arrived: {has_ended}; least distance: {least}").into());
        }
        let steps =
            f64::from(arrived_at.iter().sum::<u32>()) * f64::from(SPEED) / f64::from(game::FRAME_RATE);
        table.row(name, [count as f64, steps / alone, peers[0], peers[1], least.into()]);
    }
    Ok(table)
}

/// The map grows with the crowd, so that one open tile in twenty is taken.
pub fn frame_cost(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Agents",
        "Frame with avoidance, µs",
        "Without, µs",
        "Ratio",
        "With, ns an agent",
        "Way left with, over without",
    ]);
    for count in [1250, 5000, 10_000, 20_000] {
        let field = Field::town(((count * 25) as f64).sqrt() as i32);
        let (mut times, mut ways_left) = ([0.0; 2], [0.0; 2]);
        for ((time, left), avoids) in times.iter_mut().zip(&mut ways_left).zip([true, false]) {
            let (mut app, mut rng) =
                (game::new(field.grid(TilemapType::Square)?), fastrand::Rng::with_seed(4));
            game::settle(&mut app);
            let mut tiles: Vec<NavPos> = (0..3 * count)
                .map(|_| field.random_tile(&mut rng))
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect();
            rng.shuffle(&mut tiles);
            for pair in tiles.chunks(2).take(count) {
                let mut agent = app.world_mut().spawn((
                    game::standing_on(pair[0]),
                    FollowPath::new(SPEED),
                    PathRequest::to(pair[1]),
                ));
                avoids.then(|| agent.insert(AvoidOthers));
            }
            game::answer_all(&mut app, |_| {});
            *time = game::frame_time(&mut app, 60);
            (0..1200).for_each(|_| app.update());
            let mut motions = app.world_mut().query::<&NavMotion>();
            *left = motions.iter(app.world()).map(|motion| f64::from(motion.remaining_distance())).sum();
        }
        table.row(
            &count.to_string(),
            [
                times[0],
                times[1],
                times[0] / times[1],
                1e3 * times[0] / count as f64,
                ways_left[0] / ways_left[1],
            ],
        );
    }
    Ok(table)
}
