//! What other kinds of request cost beside a plain one, and how well their work is counted.

use std::path::Path;

use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::{Goal, Mover, NavGrid, NavPos, PathRequest};
use tilenav::{Budget, Heuristic, Map, Passage, Pos, Query, Search, Terrain};

use crate::field::{Field, Pair};
use crate::table::{Table, geometric_mean, percentile, timed};
use crate::{Outcome, game};

const MAPS: [&str; 4] = ["den520d", "BigGameHunters", "16room_000", "Berlin_0_1024"];

/// Makes a goal of a tile, and of three other open ones.
type Kind = fn(NavPos, [NavPos; 3]) -> Goal;

pub fn goals(maps: &Path) -> Outcome {
    let kinds: [(&str, Kind); 4] = [
        ("Within 5 tiles", |to, _| Goal::within(to, 5.0)),
        ("Within 30 tiles", |to, _| Goal::within(to, 30.0)),
        ("`beside` a tile", |to, _| Goal::beside(to)),
        ("`any_of` it and three random tiles", |to, others| Goal::any_of(others.into_iter().chain([to]))),
    ];
    let labels = kinds.map(|kind| kind.0).into_iter().chain(["The cost alone", "A batch, on two threads"]);
    let mut columns = [Vec::new(), Vec::new()];
    for name in MAPS {
        let field = Field::single(maps, name)?;
        columns[1].push(against_plain(&field.clone().with_costs(), 60, &kinds)?);
        columns[0].push(against_plain(&field, 400, &kinds)?);
    }
    let mut table = Table::new(&["Time over a plain query's", "Equal costs", "Varied costs"]);
    for (row, label) in labels.enumerate() {
        table
            .row(label, columns.iter().map(|ratios| geometric_mean(ratios.iter().map(|ratios| ratios[row]))));
    }
    Ok(table)
}

fn against_plain(field: &Field, count: usize, kinds: &[(&str, Kind)]) -> Outcome<Vec<f64>> {
    let (mover, mut tiles) = (Mover::default(), field.random_tiles());
    let grid = &game::settled_for(field.grid(TilemapType::Square)?, &mover)?;
    let mut requests = |kind: Kind| -> Vec<PathRequest> {
        let request = |[from, to]: Pair| {
            PathRequest::to(kind(to, [(); 3].map(|()| tiles.next().unwrap_or(to)))).starting_at(from)
        };
        field.pairs(count, 0).into_iter().map(request).collect()
    };
    let solve = |grid: &NavGrid, requests: &[PathRequest]| {
        requests.iter().filter(|request| grid.solve(&mover, request).is_ok()).count()
    };
    let plain = requests(|to, _| to.into());
    let ratio = |work: &dyn Fn() -> usize| {
        percentile(&[(); 5].map(|()| timed(work).1 / timed(|| solve(grid, &plain)).1), 0.5)
    };
    let mut ratios = Vec::new();
    for requests in kinds.iter().map(|kind| requests(kind.1)) {
        ratios.push(ratio(&|| solve(grid, &requests)));
    }
    ratios.push(ratio(&|| plain.iter().filter(|request| grid.path_cost(&mover, request).is_ok()).count()));
    ratios.push(ratio(&|| grid.solve_all(&mover, &plain).len()));
    Ok(ratios)
}

pub fn units(maps: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Nanoseconds for a unit of budget",
        "`den520d`",
        "`BigGameHunters`",
        "`16room_000`",
        "`Berlin_0_1024`",
    ]);
    let columns = MAPS.iter().map(|name| paces(&Field::single(maps, name)?)).collect::<Outcome<Vec<_>>>()?;
    for (row, (label, _)) in columns[0].iter().enumerate() {
        table.row(label, columns.iter().map(|column| column[row].1));
    }
    Ok(table)
}

fn paces(field: &Field) -> Outcome<Vec<(&'static str, f64)>> {
    let pace = |work: &mut dyn FnMut(&mut Budget)| {
        let mut budget = Budget::unlimited();
        1e3 * timed(|| work(&mut budget)).1 / budget.spent() as f64
    };
    let pairs = |count| field.pairs(count, 0).into_iter().map(|pair| pair.map(|pos| Pos::new(pos.x, pos.y)));
    let searches = |map: &Map, count, change: fn(&mut Query)| {
        let mut work = |budget: &mut Budget| {
            for mut query in pairs(count).map(|[from, to]| Query::new(from, to)) {
                change(&mut query);
                Search::new(query).run(map, budget);
            }
        };
        percentile(&[(); 3].map(|()| pace(&mut work)), 0.5)
    };
    let (mut equal, mut varied) = (field.core_map()?, field.clone().with_costs().core_map()?);
    let mut build = |map: &mut Map| {
        pace(&mut |budget| {
            while !map.is_settled() {
                map.maintain(budget, u64::MAX);
            }
        })
    };
    let builds = [&mut equal, &mut varied].map(&mut build);
    let goal = pairs(2).next_back().ok_or("no problems")?[1];
    Ok(vec![
        ("Jumps", searches(&equal, 400, |_| {})),
        ("Jumps, pulled taut", searches(&equal, 400, |query| query.any_angle = true)),
        ("Varied costs", searches(&varied, 40, |_| {})),
        ("With a tolerance", searches(&varied, 40, |query| query.tolerance = 0.05)),
        ("With a cost limit", searches(&varied, 40, |query| query.max_cost = Some(1e5))),
        ("Textbook A\\*", searches(&equal, 10, |query| query.heuristic = Some(Heuristic::OCTILE))),
        (
            "A mover with no indexes",
            searches(&equal, 10, |query| query.mover.set_terrain(Terrain(9), Passage::Banned)),
        ),
        (
            "A flow field",
            pace(&mut |budget| {
                _ = tilenav::Field::new(goal.into(), tilenav::Mover::DEFAULT).update(&varied, budget)
            }),
        ),
        ("Indexes of equal costs", builds[0]),
        ("Indexes of varied costs", builds[1]),
    ])
}
