//! Workers that claim jobs from a goal set, in whole frames.

use std::collections::BTreeSet;
use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::*;

use crate::field::Field;
use crate::peers::{Moves, STRAIGHT, successors};
use crate::table::{Table, percentile, timed};
use crate::{Outcome, game};

const WORKERS: usize = 200;

/// Different tiles that are all joined.
fn places(field: &Field, count: usize) -> Outcome<Vec<NavPos>> {
    let (grid, mut rng, mut seen) =
        (field.grid(TilemapType::Square)?, fastrand::Rng::with_seed(3), BTreeSet::new());
    let middle = grid
        .nearest_open(&Mover::default(), NavPos::new(field.size.x / 2, field.size.y / 2))
        .ok_or("no floor")?;
    let tiles = std::iter::repeat_with(|| field.random_tile(&mut rng));
    Ok(tiles
        .filter(|&tile| grid.is_reachable(&Mover::default(), tile, middle) && seen.insert(tile))
        .take(count)
        .collect())
}

fn with_jobs(field: &Field, jobs: &[NavPos]) -> Outcome<(App, Entity)> {
    let mut app = game::new(field.grid(TilemapType::Square)?);
    let set = app.world_mut().spawn(GoalSet).id();
    app.world_mut().spawn_batch(jobs.iter().map(|&job| (InGoalSet(set), game::standing_on(job))));
    game::settle(&mut app);
    Ok((app, set))
}

/// The frames that answer all workers less as many idle ones, the slowest of them, and a Dijkstra each that stops at the first free job.
fn claim(field: &Field, workers: &[NavPos], jobs: &[NavPos]) -> Outcome<[f64; 3]> {
    let (mut app, set) = with_jobs(field, jobs)?;
    let agents: Vec<_> =
        workers.iter().map(|&tile| app.world_mut().spawn(game::standing_on(tile)).id()).collect();
    let mut rounds = Vec::new();
    for _ in 0..9 {
        agents.iter().for_each(|&agent| _ = app.world_mut().entity_mut(agent).stop_now());
        let (idle, mut frames) = (game::frame_time(&mut app, 20), Vec::new());
        agents
            .iter()
            .for_each(|&agent| _ = app.world_mut().entity_mut(agent).insert(PathRequest::to(set).claiming()));
        while agents.iter().any(|&agent| app.world().get::<PathRequest>(agent).is_some()) {
            frames.push(timed(|| app.update()).1);
        }
        let mut is_free = vec![false; field.halves.len()];
        let index = |(x, y): (i16, i16)| y as usize * field.size.x as usize + x as usize;
        jobs.iter().for_each(|job| is_free[index((job.x as i16, job.y as i16))] = true);
        let mut plain = 0.0;
        for (&agent, start) in agents.iter().zip(workers) {
            let start = (start.x as i16, start.y as i16);
            let search = || {
                pathfinding::prelude::dijkstra(
                    &start,
                    |&at| successors(field, Moves::Eight, at),
                    |&at| is_free[index(at)],
                )
            };
            let ((found, time), path) =
                (timed(search), app.world().get::<bevy_tilenav::Path>(agent).ok_or("no job")?);
            let best = found.ok_or("no job")?.1 as f32 / (2 * STRAIGHT) as f32;
            if (best - path.cost()).abs() > 1e-4 * best {
                return Err(format!("the job of {start:?} costs {}, not {best}", path.cost()).into());
            }
            is_free[index((path.end().x as i16, path.end().y as i16))] = false;
            plain += time;
        }
        rounds.push([frames.iter().map(|frame| frame - idle).sum(), percentile(&frames, 1.0), plain]);
    }
    Ok([0, 1, 2].map(|column| percentile(&rounds.iter().map(|round| round[column]).collect::<Vec<_>>(), 0.5)))
}

/// What one member's coming and going adds to the frames, and what an idle frame takes.
fn turnover(field: &Field, jobs: &[NavPos]) -> Outcome<[f64; 2]> {
    const BATCH: usize = 50;
    let (mut app, set) = with_jobs(field, jobs)?;
    let round = |_| {
        let idle = game::frame_time(&mut app, 4);
        let come_and_go = || {
            let members = jobs[..BATCH].iter().map(|&job| (InGoalSet(set), game::standing_on(job)));
            let members: Vec<_> = app.world_mut().spawn_batch(members).collect();
            app.update();
            members.into_iter().for_each(|member| _ = app.world_mut().despawn(member));
            app.update();
        };
        ((timed(come_and_go).1 - 2.0 * idle) / BATCH as f64, idle)
    };
    let (each, idle): (Vec<_>, Vec<_>) = (0..101).map(round).unzip();
    Ok([percentile(&each, 0.5), percentile(&idle, 0.5)])
}

pub fn colony(_: &Path) -> Outcome {
    let mut table = Table::new(&["Work", "Ours, µs", "Yardstick, µs", "Ratio", "Slowest or idle frame, µs"]);
    for (side, is_camp) in [(256, false), (1024, false), (256, true)] {
        let field = Field::town(side);
        let mut tiles = places(&field, WORKERS + 5000)?;
        if is_camp {
            tiles.sort_by_key(|tile| (tile.x - side / 2).pow(2) + (tile.y - side / 2).pow(2));
        }
        let [ours, slowest, plain] = claim(&field, &tiles[..WORKERS], &tiles[WORKERS..])?;
        let workers = if is_camp { "workers from one camp" } else { "workers" };
        table.row(
            &format!("200 {workers} claim among 5,000 jobs on {side}², against Dijkstra"),
            [ours, plain, ours / plain, slowest],
        );
    }
    let field = Field::town(512);
    let jobs = places(&field, 50_000)?;
    let ([many, idle], [few, _]) = (turnover(&field, &jobs)?, turnover(&field, &jobs[..50])?);
    table.row("A member comes and goes among 50,000, against among 50", [many, few, many / few, idle]);
    Ok(table)
}
