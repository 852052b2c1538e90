//! Compares each editor file's open cells, regions and path with the table in the folder's README.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::loading::{Rules, load};

/// The files that the loader refuses.
const UNLOADABLE: [&str; 2] = ["isometric_staggered_grass_and_water.tmx", "hexagonal-mini.tmx"];

/// Our rules for the table's "walkable where", row by row.
fn rules() -> Vec<Rules> {
    let layer = |number: u32| TiledMatch::layer(format!("Tile Layer {number}"));
    let ids = |layer: TiledMatch, ids: &[u32]| layer.and(TiledMatch::ids(ids.to_vec()));
    let only = |open: TiledMatch| NavTiled::default().everywhere(NavTile::BLOCKED).tiles(open, NavTile::OPEN);
    let gaps = |layers: u32| {
        (1..=layers).fold(NavTiled::default().everywhere(NavTile::OPEN), |rules, number| {
            rules.tiles(layer(number), NavTile::BLOCKED)
        })
    };
    let walls = |name: &str| NavLdtk::default().tiles(LdtkMatch::layer(name), NavTile::BLOCKED);
    let ladders = |name: &str, value: i32| {
        walls(name).tiles(LdtkMatch::layer(name).and(LdtkMatch::value(value)), NavTile::OPEN)
    };
    let tiled = [
        gaps(1),
        ["First layer", "Second layer", "Third layer"]
            .into_iter()
            .fold(gaps(0), |rules, name| rules.tiles(TiledMatch::layer(name), NavTile::BLOCKED)),
        gaps(1),
        gaps(4),
        gaps(1),
        only(TiledMatch::layer("Ground")).tiles(TiledMatch::layer("Fringe"), NavTile::BLOCKED),
        only(ids(layer(1), &[0, 1, 2, 3])),
        only(ids(TiledMatch::layer("set"), &[0])),
        only(layer(1)).tiles(layer(2), NavTile::BLOCKED).tiles(layer(3), NavTile::BLOCKED),
        only(ids(layer(1), &[0, 1, 2, 3])),
        only(ids(layer(1), &[6, 7])),
        only(ids(layer(1), &[6, 7])).tiles(layer(2), NavTile::OPEN),
        only(ids(TiledMatch::layer("TerrainLayer"), &[0, 1, 5]))
            .tiles(TiledMatch::layer("BuildingsLayer"), NavTile::BLOCKED),
        only(ids(layer(1), &[0])).tiles(layer(2), NavTile::BLOCKED),
        only(ids(TiledMatch::layer("Ground"), &[0, 1, 2, 3, 4])),
    ];
    let ldtk = [
        (Some("Level_2"), walls("Walls")),
        (Some("World_Level_0"), walls("Collisions")),
        (None, walls("Collisions")),
        (Some("Your_typical_2D_platformer"), ladders("Collisions", 2)),
        (Some("AutoLayers_advanced_demo"), ladders("IntGrid_layer", 3)),
        (Some("World_Level_1"), walls("IntGrid")),
        (
            Some("Everything"),
            walls("IntGrid_without_rules").tiles(LdtkMatch::layer("IntGrid_with_rules"), NavTile::BLOCKED),
        ),
        (Some("Everything"), walls("IntGrid_8px_grid")),
    ];
    tiled
        .into_iter()
        .map(Rules::Tiled)
        .chain(ldtk.into_iter().map(|(level, rules)| Rules::Ldtk(level, rules)))
        .collect()
}

pub fn check_all(folder: &std::path::Path) -> Result {
    let table = std::fs::read_to_string(folder.join("README.md"))?;
    let rows = table
        .lines()
        .map(|line| line.split('|').map(|cell| cell.trim().trim_matches('`')).collect::<Vec<_>>());
    let rows: Vec<_> = rows.filter(|row| row.len() == 9 && row[1].contains('/')).collect();
    if rows.len() != rules().len() {
        return Err(
            format!("the table has {} rows, but there are rules for {}", rows.len(), rules().len()).into()
        );
    }
    let mut wrong = 0;
    for (row, rules) in rows.iter().zip(rules()) {
        let outcome = check(folder, row[1], rules, &row[5..8].join(" "));
        wrong += usize::from(outcome.is_err());
        println!("{}: {}", row[1], outcome.unwrap_or_else(|fault| format!("WRONG: {fault}")));
    }
    if wrong == 0 { Ok(()) } else { Err(format!("{wrong} editor files are read wrong").into()) }
}

/// `expected` reads "cells regions x,y → x,y: steps".
fn check(folder: &std::path::Path, file: &str, rules: Rules, expected: &str) -> Result<String> {
    let (mut grid, cells) =
        match (load(folder, file, rules), UNLOADABLE.iter().any(|name| file.ends_with(name))) {
            (Err(PathError::MapFailed(cause)), true) if cause.contains(file) => {
                return Ok("fails to load, and says so".into());
            }
            (Ok(_), true) => return Err("it loads now, so check it like the others".into()),
            (loaded, _) => loaded?,
        };
    let numbers: Vec<i32> =
        expected.split([' ', ',', ':']).filter_map(|number| number.parse().ok()).collect();
    let [count, regions, a, b, c, d, steps] = numbers[..] else {
        return Err(format!("cannot read `{expected}`").into());
    };

    // Strict diagonals join nothing that straight steps do not.
    grid.settle();
    let tiles = grid.levels().flat_map(|(_, area)| {
        (area.min.y..=area.max.y).flat_map(move |y| (area.min.x..=area.max.x).map(move |x| NavPos::new(x, y)))
    });
    let open: Vec<_> = tiles.filter_map(|pos| grid.region(&Mover::default(), pos)).collect();
    let request = PathRequest::to(cells.to_nav(IVec2::new(c, d))).starting_at(cells.to_nav(IVec2::new(a, b)));
    let path = grid.solve(&Mover::default().diagonals(Diagonals::Never), &request)?;
    let found = [open.len(), open.iter().collect::<BTreeSet<_>>().len(), path.tiles().count() - 1];
    let summary = format!("{} cells, {} regions, {} steps", found[0], found[1], found[2]);
    if found == [count, regions, steps].map(|number| number as usize) {
        Ok(summary)
    } else {
        Err(format!("{summary}, not {expected}").into())
    }
}
