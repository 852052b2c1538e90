//! The ways to a quicker answer, each held to Dijkstra's cost and shown to save work.

use fastrand::Rng;
use tilenav::{Budget, Direction, Goal, Heuristic, Lattice, Map, PathError, Pos, Query, Search, Shape, Tile};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

#[test]
fn tolerance_bounds_the_cost_under_edits() {
    let mut costlier = 0;
    for (mix, sides, count) in
        [(Mix::Everything, 4..22, 150), (Mix::Sparse, 12..36, 80), (Mix::Costs, 76..90, 40)]
    {
        for seed in seeds(count) {
            let mut scene = Scene::new(seed, mix, sides.clone());
            for tolerance in [0.05, 0.3, 1.0, f32::INFINITY] {
                scene.churn();
                let mut query = Query::new(scene.place(), scene.goal()).by(scene.mover.clone());
                query.tolerance = tolerance;
                let mut search = Search::new(query.clone());
                let answer = loop {
                    match search.run(&scene.map, &mut Budget::new(20 * u64::from(sides.end.pow(2)))) {
                        Some(answer) => break answer,
                        None => scene.churn(),
                    }
                };
                let best = scene.best(query.start, &query.goal);
                assert_eq!(best.is_some(), answer.is_ok(), "{mix:?} seed {seed}");
                let Some((best, path)) = best.zip(answer.ok()) else { continue };
                let cost = scene.model.walk(&scene.mover, &path);
                assert!(
                    is_close(cost, path.cost().into()) && scene.satisfies(&query.goal, path.end()),
                    "{mix:?} seed {seed}"
                );
                assert!(
                    cost <= best * (1.000_02 + f64::from(tolerance.min(0.3))),
                    "{mix:?} seed {seed}: {cost} for {best}"
                );
                costlier += u32::from(!is_close(cost, best));
            }
        }
    }
    assert!(costlier > 10, "only {costlier} paths made use of their tolerance");
}

#[test]
fn tolerance_saves_nodes_on_rough_ground() {
    let mut rng = Rng::with_seed(1);
    let map = settled(128, |_| Tile::cost(rng.u8(1..9).into()));
    let pairs = [(); 50].map(|()| [(); 2].map(|()| Pos::new(rng.i32(0..128), rng.i32(0..128))));
    let [exact, tolerant] = [0.0, 0.1].map(|tolerance| {
        let expanded = |&[start, goal]: &[Pos; 2]| {
            let mut query = Query::new(start, goal);
            query.tolerance = tolerance;
            map.find_path(&query).unwrap().expanded()
        };
        pairs.iter().map(expanded).sum::<u32>()
    });
    assert!(4 * tolerant < 3 * exact, "{tolerant} nodes against {exact}");
}

#[test]
fn cost_alone_is_that_of_the_path() {
    for seed in seeds(300) {
        let mut scene = Scene::new(seed, [Mix::Everything, Mix::Sparse][seed as usize % 2], 4..30);
        scene.churn();
        let mut query = Query::new(scene.place(), scene.goal()).by(scene.mover.clone());
        (query.any_angle, query.tolerance) = (seed % 5 == 0, if seed % 3 == 0 { 0.3 } else { 0.0 });
        match (scene.map.find_cost(&query), scene.map.find_path(&query)) {
            (Ok(cost), Ok(path)) => assert!(is_close(cost.into(), path.cost().into()), "seed {seed}"),
            (cost, path) => assert_eq!(cost.err(), path.err(), "seed {seed}"),
        }
    }
}

fn settled(side: u32, tile: impl FnMut(Pos) -> Tile) -> Map {
    let mut map = Map::from_fn(Shape::new(side, side), tile).unwrap();
    map.settle();
    map
}

#[test]
fn goals_of_many_tiles_are_jumped_to() {
    let map = settled(200, |pos| if pos.x == 100 && pos.y < 180 { Tile::BLOCKED } else { Tile::OPEN });
    let centre = Pos::new(180, 20);
    let goals = [
        Goal::Within { centre, range: 5.0 },
        Goal::Within { centre, range: 40.0 },
        Goal::Beside { corner: centre, width: 3, height: 2 },
        Goal::AnyOf([centre, Pos::new(199, 199), Pos::new(110, 0)].into()),
    ];
    for goal in goals {
        let mut query = Query::new(Pos::new(5, 5), goal);
        let path = map.find_path(&query).unwrap();
        query.heuristic = Some(Heuristic::NONE);
        assert!(is_close(path.cost().into(), map.find_cost(&query).unwrap().into()), "{query:?}");
        assert!(
            (path.expanded() as usize) < path.tiles().count() / 2,
            "{} nodes for {query:?}",
            path.expanded()
        );
    }
}

/// These stretch the landmarks' 16 bits, the 32 of a block search and the table's palette.
#[test]
fn costs_of_every_range_and_number_give_the_cheapest_paths() {
    let looks: [fn(&mut Rng, Pos) -> f32; 5] = [
        |rng, _| 1.0 + rng.f32(),
        |rng, _| 10.0_f32.powf(rng.f32() * 8.0 - 2.9),
        |rng, pos| if pos.x < 40 { 0.001 * (1.0 + rng.f32()) } else { 100.0 },
        |rng, pos| if pos.y % 30 == 9 { 1e6 } else { rng.u8(1..3).into() },
        // A coil, whose length is far beyond the first guess at the landmarks' range.
        |_, pos| if pos.y % 3 == 0 && pos.x != pos.y % 2 * 99 { 0.0 } else { 1.0 },
    ];
    for (kind, look) in looks.into_iter().enumerate() {
        let mut rng = Rng::with_seed(kind as u64);
        let map = settled(100, |pos| {
            Some(look(&mut rng, pos)).filter(|&cost| cost > 0.0).map_or(Tile::BLOCKED, Tile::cost)
        });
        for _ in seeds(40) {
            let [start, goal] = [(); 2].map(|()| Pos::new(rng.i32(0..100), 1 + 3 * rng.i32(0..33)));
            let mut query = Query::new(start, goal);
            let path = Search::new(query.clone()).run(&map, &mut Budget::unlimited()).unwrap().unwrap();
            query.heuristic = Some(Heuristic::NONE);
            let plain = map.find_path(&query).unwrap();
            assert!(is_close(path.cost().into(), plain.cost().into()), "kind {kind}: {query:?}");
            assert!(
                is_close(map.price(&query.mover, &path).unwrap().into(), path.cost().into()),
                "kind {kind}"
            );
        }
    }
}

#[test]
fn illegal_tolerance_is_refused() {
    let (map, mut query) = (settled(4, |_| Tile::OPEN), Query::new(Pos::new(0, 0), Pos::new(3, 3)));
    for tolerance in [-0.1, f32::NAN] {
        query.tolerance = tolerance;
        assert!(matches!(map.find_path(&query), Err(PathError::InvalidTolerance(_))));
    }
}

#[test]
fn cheap_ground_among_costly_is_not_searched_over_and_over() {
    let mut rng = Rng::with_seed(2);
    let map = settled(160, |pos| match pos.x {
        0..60 if rng.u8(..3) == 0 => Tile::cost(0.001 + rng.f32() / 100.0).with_wall(Direction::North),
        0..60 => Tile::cost(0.001 + rng.f32() / 100.0),
        _ => Tile::cost(1000.0),
    });
    let query = Query::new(Pos::new(0, 0), Pos::new(59, 159));
    assert!(Search::new(query).run(&map, &mut Budget::new(20_000_000)).is_some_and(|answer| answer.is_ok()));
}

/// These pause while the landmarks are built.
#[test]
fn long_searches_on_varied_costs_match_dijkstra_while_indexes_change() {
    for seed in seeds(12) {
        let mut rng = Rng::with_seed(seed);
        let patches: Vec<u8> = (0..400).map(|_| rng.u8(..10)).collect();
        let tile = |pos: Pos| match patches[(pos.x / 8 + pos.y / 8 * 20) as usize] {
            _ if rng.u8(..20) == 0 => Tile::BLOCKED,
            0 => Tile::BLOCKED,
            1 if seed % 2 == 0 => Tile::OPEN.with_wall(Direction::East),
            kind => Tile::cost([0.5, 1.0, 1.0, 1.3, 5.0][usize::from(kind % 5)]),
        };
        let lattice = if seed % 3 == 0 { Lattice::HexRowOdd } else { Lattice::Square };
        let mut map = Map::from_fn(Shape::new(160, 160).lattice(lattice), tile).unwrap();
        for round in 0..30 {
            let [start, goal] = [0, 120].map(|low| Pos::new(low + rng.i32(0..40), rng.i32(0..160)));
            let mut query = Query::new(start, goal);
            let mut search = Search::new(query.clone());
            let answer = loop {
                if let Some(answer) = search.run(&map, &mut Budget::new(20_000)) {
                    break answer;
                }
                map.maintain(&mut Budget::new(150_000), u64::MAX);
                if round > 15 && rng.u8(..8) == 0 {
                    map.set_tile(Pos::new(rng.i32(0..160), rng.i32(0..160)), Tile::OPEN).unwrap();
                }
            };
            query.heuristic = Some(Heuristic::NONE);
            match (answer, map.find_cost(&query)) {
                (Ok(path), Ok(best)) => {
                    let price = map.price(&query.mover, &path).unwrap();
                    assert!(
                        is_close(price.into(), best.into()) && is_close(path.cost().into(), best.into()),
                        "seed {seed}"
                    );
                    assert_eq!((path.start().pos(), path.end()), (start, goal), "seed {seed}");
                    assert_eq!(path.expanded() % 49, 0, "seed {seed}: it did not search by blocks");
                }
                (answer, best) => assert_eq!(answer.err(), best.err(), "seed {seed}"),
            }
        }
    }
}
