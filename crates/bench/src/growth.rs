//! How time and memory grow with the map and with the number of agents.

use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::{FollowPath, NavGrid, NavTile, PathRequest};

use crate::field::Field;
use crate::queries::time_ours;
use crate::table::{Table, timed};
use crate::{Outcome, game};

pub fn maps(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Map",
        "Fill, ns a tile",
        "Indexes, ns a tile",
        "Query, µs",
        "Edit, µs",
        "Grid, bytes a tile",
        "Indexes, bytes a tile",
        "Search scratch, bytes a tile",
    ]);
    for side in [32, 512, 1024, 4096] {
        let field = Field::town(side);
        let (grid, fill) = timed(|| field.grid(TilemapType::Square));
        let (mut grid, tiles) = (grid?, field.halves.len() as f64);
        let ((), build) = timed(|| grid.settle());
        let (_, query) = time_ours(&field, &field.pairs(100, 0), |pair| {
            grid.find_path(pair[0], pair[1]).ok().map(|path| path.cost())
        });
        let (memory, edits) = (grid.memory(), field.pairs(200, 1));
        let (outcome, edit) =
            timed(|| edits.iter().try_for_each(|pair| grid.set_tile(pair[0], NavTile::BLOCKED)));
        outcome?;
        let bytes = [memory.grid, memory.indexes, memory.scratch].map(|bytes| bytes as f64 / tiles);
        table.row(
            &format!("{side}²"),
            [1e3 * fill / tiles, 1e3 * build / tiles, query, edit / 200.0].into_iter().chain(bytes),
        );
    }
    Ok(table)
}

/// Bytes that the process holds, where the system tells.
fn resident() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse().ok());
    1024.0 * kilobytes.unwrap_or(f64::NAN)
}

pub fn agents(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Agents",
        "Planning, µs an agent",
        "Walking frame, ns an agent",
        "An edit, µs",
        "Bytes an agent",
    ]);
    let (field, mut games) = (Field::town(512), Vec::new());
    for count in [1000, 10_000, 100_000] {
        let mut app = game::new(field.grid(TilemapType::Square)?);
        game::settle(&mut app);
        let (pairs, before) = (field.pairs(count, 0), resident());
        let agent = |&[from, to]: &[_; 2]| {
            let mut follow = FollowPath::new(4.0);
            follow.set_paused(true);
            (game::standing_on(from), follow, PathRequest::to(to))
        };
        app.world_mut().spawn_batch(pairs.iter().map(agent));
        let mut settings = app.world_mut().resource_mut::<bevy_tilenav::NavSettings>();
        settings.plan_budget *= count as u32 / 1000;
        let planning: f64 = game::answer_all(&mut app, |_| {}).iter().sum();
        let bytes = resident() - before;
        app.world_mut()
            .query::<&mut FollowPath>()
            .iter_mut(app.world_mut())
            .for_each(|mut follow| follow.set_paused(false));
        let frame = game::frame_time(&mut app, 30);
        // Making a wall see-through has the paths near it checked, and changes none.
        let walls = (0..field.halves.len() as i32)
            .step_by(1013)
            .map(|index| bevy_tilenav::NavPos::new(index % 512, index / 512));
        let walls: Vec<_> = walls.filter(|pos| field.half(pos.x, pos.y) == 0).collect();
        let (outcome, edited) = timed(|| {
            walls.iter().try_for_each(|&wall| {
                app.world_mut()
                    .resource_mut::<NavGrid>()
                    .set_tile(wall, NavTile::BLOCKED.see_through())
                    .map(|()| app.update())
            })
        });
        outcome?;
        let per_agent = [planning, 1e3 * frame, bytes].map(|figure| figure / count as f64);
        table.row(
            &count.to_string(),
            [per_agent[0], per_agent[1], edited / walls.len() as f64 - frame, per_agent[2]],
        );
        // Freed memory would be used again, and hide the next run's.
        games.push(app);
    }
    Ok(table)
}
