//! What many movers and steady edits cost the searches.

use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::{GridLayout, Mover, NavGrid, NavPos, NavTile, PathRequest, Terrain};

use crate::field::Field;
use crate::table::{Table, timed};
use crate::{Outcome, game};

const MUD: Terrain = Terrain(1);

pub fn upkeep(maps: &Path) -> Outcome {
    let mut table = Table::new(&["Work", "Figure", "Yardstick", "Ratio"]);
    let mut row = |label: &str, [figure, yardstick]: [f64; 2]| {
        table.row(label, [figure, yardstick, figure / yardstick]);
    };
    let city = Field::single(maps, "Berlin_0_1024")?;
    let varied = city.clone().with_costs();
    row(
        "12 movers that price mud differently, against one: bytes a tile",
        [bytes(&varied, 12)?, bytes(&varied, 1)?],
    );
    for (kind, field) in [("varied", &varied), ("equal", &city)] {
        row(
            &format!(
                "Long searches on {kind} costs while a far tile changes every frame, against none: frames"
            ),
            [long_searches(field, true)?, long_searches(field, false)?],
        );
    }
    for name in ["Berlin_0_1024", "16room_000", "brc202d"] {
        let label = format!("A query on `{name}` while a wall is dug out every frame, against settled: µs");
        row(&label, digging(&Field::single(maps, name)?)?);
    }
    Ok(table)
}

/// The default mover is one of the kinds, and every kind searches.
fn bytes(field: &Field, kinds: u8) -> Outcome<f64> {
    let tile = |pos: NavPos| match field.half(pos.x, pos.y) {
        0 => NavTile::BLOCKED,
        4 => NavTile::cost(2.0).with_terrain(MUD),
        halves => NavTile::cost(f32::from(halves) / 2.0),
    };
    let mut app = game::new(NavGrid::from_fn(GridLayout::default(), field.size.as_uvec2(), tile)?);
    let priced = (1..kinds).map(|kind| Mover::default().terrain_cost(MUD, 1.0 + f32::from(kind) / 2.0));
    for (mover, [from, to]) in priced.chain([Mover::default()]).zip(field.pairs(kinds.into(), 3)) {
        app.world_mut().spawn((mover, PathRequest::to(to).starting_at(from)));
    }
    game::answer_all(&mut app, |_| {});
    game::settle(&mut app);
    let memory = app.world().resource::<NavGrid>().memory();
    Ok((memory.grid + memory.indexes) as f64 / field.halves.len() as f64)
}

/// The frames that the longest problems take, with a budget that makes each last for several.
fn long_searches(field: &Field, edits: bool) -> Outcome<f64> {
    let mut app = game::new(field.grid(TilemapType::Square)?);
    game::settle(&mut app);
    app.world_mut().resource_mut::<bevy_tilenav::NavSettings>().plan_budget /= 10;
    let far = (0..field.size.x).map(|x| NavPos::new(x, 0)).find(|pos| field.half(pos.x, 0) > 0);
    let (far, mut is_shut) = (far.ok_or("the bottom row is all walls")?, false);
    let open = NavTile::cost(f32::from(field.half(far.x, 0)) / 2.0);
    let requests = field.pairs(400, 0).split_off(360).into_iter();
    app.world_mut().spawn_batch(requests.map(|[from, to]| PathRequest::to(to).starting_at(from)));
    let frames = game::answer_all(&mut app, |app| {
        is_shut ^= edits;
        let tile = if is_shut { NavTile::BLOCKED } else { open };
        app.world_mut().resource_mut::<NavGrid>().set_tile(far, tile).expect("a legal tile on the map");
    });
    Ok(frames.len() as f64)
}

/// Each frame opens a random wall that has floor beside it. The yardstick is the same map as it was
/// half way through, with its indexes finished.
fn digging(field: &Field) -> Outcome<[f64; 2]> {
    const FRAMES: usize = 600;
    let (mut dug, mut rng, mut walls) = (field.clone(), fastrand::Rng::with_seed(4), Vec::new());
    while walls.len() < FRAMES {
        let (floor, [x, y]) = (dug.random_tile(&mut rng), [[1, 0], [0, 1], [-1, 0], [0, -1]][rng.usize(..4)]);
        let wall = IVec2::new(floor.x + x, floor.y + y).clamp(IVec2::ZERO, field.size - 1);
        if dug.half(wall.x, wall.y) == 0 {
            walls.push(NavPos::new(wall.x, wall.y));
            dug.set(NavPos::new(wall.x, wall.y), 2);
        }
    }
    let mut pairs = field.pairs(3 * FRAMES, 0);
    rng.shuffle(&mut pairs);
    let time = |walls_ahead: &[NavPos], walls_meanwhile: &[NavPos]| -> Outcome<f64> {
        let mut grid = field.grid(TilemapType::Square)?;
        grid.set_tiles(walls_ahead.iter().map(|&wall| (wall, NavTile::OPEN)))?;
        let (mut app, mut sum) = (game::new(grid), 0.0);
        game::settle(&mut app);
        for (frame, pairs) in pairs.chunks(3).enumerate() {
            if let Some(&wall) = walls_meanwhile.get(frame) {
                app.world_mut().resource_mut::<NavGrid>().set_tile(wall, NavTile::OPEN)?;
            }
            app.update();
            let grid = app.world().resource::<NavGrid>();
            sum += timed(|| pairs.iter().filter(|pair| grid.find_path(pair[0], pair[1]).is_ok()).count()).1;
        }
        Ok(sum / pairs.len() as f64)
    };
    Ok([time(&[], &walls)?, time(&walls[..FRAMES / 2], &[])?])
}
