use tilenav::{Budget, Diagonals, Goal, Heuristic, Leg, Passage, Path, PathError, Query, Search, Terrain};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

#[track_caller]
pub fn assert_optimal(scene: &Scene, query: &Query, answer: &Result<Path, PathError>, seed: u64) {
    match (scene.best(query.start, &query.goal), answer) {
        (Some(best), Ok(path)) => {
            assert!(is_close(best, path.cost().into()), "seed {seed}: {} for {best}, {query:?}", path.cost());
            assert!(is_close(best, scene.model.walk(&scene.mover, path)), "seed {seed}: the tiles cost more");
            assert!(
                path.start().pos() == query.start && scene.satisfies(&query.goal, path.end()),
                "seed {seed}"
            );
        }
        (None, Err(_)) => {}
        (best, answer) => panic!("seed {seed}: {answer:?} for {best:?}, {query:?}"),
    }
}

/// Returns how many searches jumped: no other kind expands fewer nodes than its path has tiles.
fn check_searches(mix: Mix, sides: std::ops::Range<u32>, count: u64) -> u64 {
    let mut jumped = 0;
    for seed in seeds(count) {
        let mut scene = Scene::new(seed, mix, sides.clone());
        for _ in 0..6 {
            scene.churn();
            let goal = if mix == Mix::Everything { scene.goal() } else { scene.place().into() };
            let query = Query::new(scene.place(), goal).by(scene.mover.clone());
            let answer = scene.map.find_path(&query);
            assert_optimal(&scene, &query, &answer, seed);
            jumped += u64::from(answer.is_ok_and(|path| (path.expanded() as usize) < path.tiles().count()));
        }
    }
    jumped
}

#[test]
fn jumps_match_dijkstra() {
    let jumped = check_searches(Mix::Plain, 1..30, 300);
    assert!(jumped > 300, "only {jumped} searches jumped");
}

#[test]
fn jumps_between_odd_tiles_match_dijkstra() {
    let jumped = check_searches(Mix::Sparse, 12..36, 400);
    assert!(jumped > 150, "only {jumped} searches jumped");
}

#[test]
fn pruned_steps_match_dijkstra() {
    check_searches(Mix::Costs, 1..30, 300);
}

#[test]
fn mixed_features_match_dijkstra() {
    check_searches(Mix::Everything, 4..22, 400);
}

/// Checks paths from one start, and returns the nodes that they expanded, and that they do with no index.
pub fn check_paths_from_one_start(scene: &mut Scene, count: usize, context: &str) -> [u32; 2] {
    let (start, mut unindexed, mut expanded) = (scene.place(), scene.mover.clone(), [0; 2]);
    unindexed.set_terrain(Terrain(200), Passage::Banned);
    let distances = scene.model.distances(&scene.mover, start);
    for index in 0..count {
        let query = Query::new(start, scene.place()).by(scene.mover.clone());
        let Goal::Tile(goal) = query.goal else { unreachable!("a tile was asked for") };
        let path = scene.map.find_path(&query).ok();
        assert_eq!(path.is_some(), distances.contains_key(&goal), "{context}");
        let Some(path) = path else { continue };
        assert!(is_close(path.cost().into(), distances[&goal]), "{context}");
        if index % 8 == 0 {
            expanded[0] += path.expanded();
            expanded[1] += scene.map.find_path(&query.by(unindexed.clone())).unwrap().expanded();
        }
    }
    expanded
}

#[test]
fn landmarks_match_dijkstra_under_edits() {
    for mix in [Mix::Plain, Mix::Costs, Mix::Everything, Mix::Sparse] {
        let (mut guided, mut unguided) = (0, 0);
        for seed in seeds(8) {
            let mut scene = Scene::new(seed, mix, 76..100);
            for _ in 0..4 {
                (0..10).for_each(|_| scene.churn());
                let expanded = check_paths_from_one_start(&mut scene, 60, &format!("{mix:?} seed {seed}"));
                // With varied costs nothing jumps, so only landmarks can save nodes.
                if scene.has_costs {
                    (guided, unguided) = (guided + expanded[0], unguided + expanded[1]);
                }
            }
        }
        assert!(
            matches!(mix, Mix::Plain | Mix::Sparse) || 4 * guided < 3 * unguided,
            "{mix:?}: {guided} nodes against {unguided}"
        );
    }
}

/// Every slice of index work is followed by an edit, until the indexes are done.
#[test]
fn edit_at_any_stage_of_an_index_rebuild_leaves_answers_right() {
    for seed in seeds(6) {
        let mut scene =
            Scene::new(seed, [Mix::Costs, Mix::Everything, Mix::Sparse][seed as usize % 3], 76..80);
        // A mover that is new to the map begins with no tables at all.
        scene.mover.set_terrain(Terrain(100), Passage::Banned);
        scene.map.index_only([&scene.mover, &tilenav::Mover::DEFAULT]);
        let mut slices = 0;
        while !scene.map.is_settled() {
            // The slices grow, so that the work overtakes the edits.
            scene.map.maintain(&mut Budget::new(20_000 + 300 * slices), u64::MAX);
            if scene.map.is_settled() {
                break;
            }
            scene.edit();
            if slices % 16 == seed % 16 {
                check_paths_from_one_start(&mut scene, 8, &format!("seed {seed}, slice {slices}"));
            }
            slices += 1;
        }
        assert!(slices > 100, "seed {seed}: the landmarks were not seen in the making");
        check_paths_from_one_start(&mut scene, 60, &format!("seed {seed}"));
    }
}

#[test]
fn paused_search_is_right_for_the_map_when_it_ends() {
    for (mix, sides, count) in
        [(Mix::Plain, 8..30, 100), (Mix::Everything, 8..24, 400), (Mix::Costs, 76..90, 12)]
    {
        for seed in seeds(count) {
            let mut scene = Scene::new(seed, mix, sides.clone());
            let mut query = Query::new(scene.place(), scene.goal()).by(scene.mover.clone());
            query.heuristic = (seed % 5 == 0).then_some(Heuristic::NONE);
            let mut search = Search::new(query.clone());
            let answer = loop {
                match search.run(&scene.map, &mut Budget::new(u64::from(sides.end.pow(2)))) {
                    Some(answer) => break answer,
                    None => scene.churn(),
                }
            };
            assert_optimal(&scene, &query, &answer, seed);
        }
    }
}

#[test]
fn heuristics_are_optimal_where_the_docs_say() {
    for seed in seeds(300) {
        let mut scene = Scene::new(seed, Mix::Plain, 2..20);
        let ratio = scene.mover.diagonal / scene.mover.straight;
        let ratio = if scene.mover.diagonals == Diagonals::Never && ratio >= 1.0 { 2.0 } else { ratio };
        let least_ratios = [
            (Heuristic::NONE, 0.0),
            (Heuristic::OCTILE, 1.0),
            (Heuristic::CHEBYSHEV, 1.0),
            (Heuristic::EUCLIDEAN, 1.414),
            (Heuristic::MANHATTAN, 2.0),
            (Heuristic::HAMMING, 2.0),
        ];
        let mut query = Query::new(scene.place(), scene.goal()).by(scene.mover.clone());
        for (heuristic, _) in least_ratios.into_iter().filter(|row| ratio >= row.1) {
            query.heuristic = Some(heuristic);
            let answer = scene.map.find_path(&query);
            assert_optimal(&scene, &query, &answer, seed);
            scene.map.settle();
            assert_eq!(
                answer.ok(),
                scene.map.find_path(&query).ok(),
                "seed {seed}: indexes changed the path"
            );
        }
    }
}

#[test]
fn partial_path_ends_at_the_closest_then_cheapest_tile() {
    for seed in seeds(400) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..20);
        scene.churn();
        let (start, goal) = (scene.place(), scene.pos());
        let mut query = Query::new(start, goal).by(scene.mover.clone());
        query.or_closest = true;
        let ranked = scene.model.distances(&scene.mover, start).into_iter();
        let best = ranked
            .map(|(pos, cost)| ((scene.model.range(pos, goal) * 1e6).round(), cost))
            .reduce(|a, b| if b < a { b } else { a });
        let found = scene.map.find_path(&query).ok();
        assert_eq!(found.is_some(), best.is_some(), "seed {seed}");
        if let Some((path, (range, cost))) = found.zip(best) {
            assert_eq!((scene.model.range(path.end(), goal) * 1e6).round(), range, "seed {seed}");
            assert!(is_close(scene.model.walk(&scene.mover, &path), cost), "seed {seed}");
            assert_eq!(path.is_partial(), path.end() != goal, "seed {seed}");
            // A limit only says how far to walk along that way.
            let most = 7.51 * scene.mover.straight;
            query.max_cost = Some(most);
            let (cut, costs) =
                (scene.map.find_path(&query).unwrap(), scene.map.costs_along(&scene.mover, &path));
            let affordable = path.tiles().zip(costs).take_while(|tile| tile.1 <= most).map(|tile| tile.0);
            assert!(cut.tiles().eq(affordable) && cut.is_partial() == (cut.end() != goal), "seed {seed}");
        }
    }
}

#[test]
fn cost_limit_is_inclusive() {
    for seed in seeds(200) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..20);
        scene.churn();
        let mut query = Query::new(scene.place(), scene.goal()).by(scene.mover.clone());
        if let Some(best) = scene.best(query.start, &query.goal).filter(|&best| best > 0.0) {
            query.max_cost = Some(best as f32);
            assert_optimal(&scene, &query, &scene.map.find_path(&query), seed);
            query.max_cost = Some(best as f32 * 0.999);
            assert_eq!(scene.map.find_path(&query), Err(PathError::OverCostLimit), "seed {seed}");
        }
    }
}

#[test]
fn lines_touch_only_ground_of_their_own_cost() {
    for mix in [Mix::Plain, Mix::Everything] {
        for seed in seeds(300) {
            let mut scene = Scene::new(seed, mix, 4..30);
            scene.churn();
            let mut query = Query::new(scene.place(), Goal::Tile(scene.place())).by(scene.mover.clone());
            let Ok(on_grid) = scene.map.find_path(&query) else { continue };
            query.any_angle = true;
            let path = scene.map.find_path(&query).unwrap();
            if scene.mover.diagonal >= 1.414 * scene.mover.straight {
                assert!(path.cost() <= on_grid.cost() * 1.000_01, "seed {seed}");
            }
            assert_eq!(path.tiles().last(), Some(on_grid.end()), "seed {seed}");
            assert_eq!(scene.map.price(&scene.mover, &path), Some(path.cost()), "seed {seed}");
            for leg in path.corners().windows(2).filter(|leg| leg[1].leg == Leg::Line) {
                let (lattice, tile_cost) = (leg[1].lattice, scene.model.cost(&scene.mover, leg[1].pos));
                let [a, b] =
                    [leg[0].pos, leg[1].pos].map(|pos| lattice.coordinates(pos).map(|value| value as f32));
                for (sample, shift) in
                    (0..=600).zip([[2e-4, 1e-4], [-2e-4, -1e-4], [1e-4, -2e-4], [-1e-4, 2e-4]].iter().cycle())
                {
                    let point = [0, 1]
                        .map(|axis| a[axis] + (b[axis] - a[axis]) * sample as f32 / 600.0 + shift[axis]);
                    let tile = lattice.nearest(point, leg[0].pos.level).unwrap();
                    assert!(
                        tile == leg[0].pos || scene.model.cost(&scene.mover, tile) == tile_cost,
                        "seed {seed}: {tile}"
                    );
                }
            }
        }
    }
}

#[test]
fn edit_affects_a_path_whenever_its_price_changes() {
    for seed in seeds(400) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..12);
        let mut query = Query::new(scene.place(), scene.place()).by(scene.mover.clone());
        query.any_angle = seed % 2 == 0;
        let Ok(path) = scene.map.find_path(&query) else { continue };
        for _ in 0..20 {
            let revision = scene.map.revision();
            scene.edit();
            if scene.map.affects(&scene.mover, &path, path.start(), scene.map.edits_since(revision).unwrap())
            {
                break;
            }
            let is_start_blocked = scene.model.cost(&scene.mover, query.start).is_none();
            assert!(
                is_start_blocked || scene.map.price(&scene.mover, &path) == Some(path.cost()),
                "seed {seed}"
            );
        }
    }
}
