//! Whether what is local costs only locally.

use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::{Mover, NavDirection, NavGrid, NavLink, NavObstacle, NavPos, NavTile, Terrain};

use crate::field::Field;
use crate::queries::time_ours;
use crate::table::{Table, percentile, timed};
use crate::{Outcome, game};

/// Adds something to a game on the city. It gets two open tiles in a corner, three steps apart.
type Oddity = fn(&mut App, &Field, [NavPos; 2]);
type Work = fn(&mut App, &Field) -> f64;

pub fn oddities(maps: &Path) -> Outcome {
    let mut table = Table::new(&["Work", "With it, µs", "Without, µs", "Ratio"]);
    let rows: [(&str, Oddity, Work); 10] = [
        (
            "A query, with one costly tile in a corner",
            |app, _, [at, _]| set(app, at, NavTile::cost(4.0)),
            query,
        ),
        ("With one cheap tile", |app, _, [at, _]| set(app, at, NavTile::cost(0.5)), query),
        (
            "With one thin wall",
            |app, _, [at, _]| set(app, at, NavTile::OPEN.with_wall(NavDirection::East)),
            query,
        ),
        (
            "With one one-way tile",
            |app, _, [at, _]| set(app, at, NavTile::OPEN.one_way(NavDirection::East)),
            query,
        ),
        ("With one link", |app, _, [from, to]| _ = app.world_mut().spawn(NavLink::two_way(from, to)), query),
        ("With 2,000 short links all over", |app, field, _| add_links(app, field, |link| link), query),
        (
            "With 2,000 that are for other movers",
            |app, field, _| add_links(app, field, |link| link.only_for(Terrain(9))),
            query,
        ),
        ("An idle frame, with 2,000 links", |app, field, _| add_links(app, field, |link| link), idle_frame),
        ("With 5,000 obstacles", |app, field, _| add_obstacles(app, field), idle_frame),
        (
            "500 `is_reachable`, with one one-way link",
            |app, _, [from, to]| _ = app.world_mut().spawn(NavLink::one_way(from, to)),
            reachability,
        ),
    ];
    let field = Field::single(maps, "Berlin_0_1024")?;
    let is_open = |&x: &i32| (0..4).all(|step| field.half(x + step, 1) > 0);
    let corner = (1..field.size.x)
        .find(is_open)
        .map(|x| [NavPos::new(x, 1), NavPos::new(x + 3, 1)])
        .ok_or("no open corner")?;
    let mut plain = game::new(field.grid(TilemapType::Square)?);
    game::settle(&mut plain);
    for (label, add, work) in rows {
        let mut odd = game::new(field.grid(TilemapType::Square)?);
        add(&mut odd, &field, corner);
        game::settle(&mut odd);
        // Taking turns evens out a machine whose speed drifts.
        let rounds = [(); 5].map(|()| [work(&mut odd, &field), work(&mut plain, &field)]);
        let [with, without] = [0, 1].map(|side| percentile(&rounds.map(|round| round[side]), 0.5));
        table.row(label, [with, without, with / without]);
    }
    Ok(table)
}

fn set(app: &mut App, pos: NavPos, tile: NavTile) {
    app.world_mut().resource_mut::<NavGrid>().set_tile(pos, tile).expect("a legal tile on the map");
}

fn add_links(app: &mut App, field: &Field, change: fn(NavLink) -> NavLink) {
    let ends = field.random_tiles().map(|from| (from, NavPos::new(from.x + 3, from.y)));
    let links =
        ends.filter(|(_, to)| field.half(to.x, to.y) > 0).map(|(from, to)| NavLink::two_way(from, to));
    app.world_mut().spawn_batch(links.map(change).take(2000));
}

fn add_obstacles(app: &mut App, field: &Field) {
    app.world_mut().spawn_batch(
        field.random_tiles().take(5000).map(|pos| (game::standing_on(pos), NavObstacle::default())),
    );
}

fn query(app: &mut App, field: &Field) -> f64 {
    let grid = app.world().resource::<NavGrid>();
    time_ours(field, &field.pairs(200, 0), |[from, to]| grid.find_path(from, to).ok().map(|path| path.cost()))
        .1
}

fn idle_frame(app: &mut App, _: &Field) -> f64 {
    game::frame_time(app, 60)
}

fn reachability(app: &mut App, field: &Field) -> f64 {
    let (grid, pairs) = (app.world().resource::<NavGrid>(), field.pairs(500, 0));
    timed(|| pairs.iter().filter(|pair| grid.is_reachable(&Mover::default(), pair[0], pair[1])).count()).1
}
