//! Every kind of answer while large parts of the map come and go.

use tilenav::{Budget, Field, Query, Search};

use crate::scene::{Mix, Scene};
use crate::searches::{assert_optimal, check_paths_from_one_start};
use crate::{is_close, seeds};

const MIXES: [Mix; 4] = [Mix::Plain, Mix::Costs, Mix::Everything, Mix::Sparse];

fn scene(seed: u64, sides: std::ops::Range<u32>) -> Scene {
    Scene::new(seed, MIXES[seed as usize % 4], sides)
}

#[test]
fn paths_and_regions_match_dijkstra() {
    for seed in seeds(24) {
        let mut scene = scene(seed, 70..100);
        scene.map.settle();
        for _ in 0..4 {
            for _ in 0..3 {
                scene.stream();
                scene.churn();
            }
            check_paths_from_one_start(&mut scene, 30, &format!("seed {seed}"));
        }
    }
}

#[test]
fn reachability_matches_dijkstra_as_regions_are_mended() {
    for seed in seeds(48) {
        let mut scene = scene(seed, 20..50);
        for round in 0..6 {
            if round % 3 == 2 {
                scene.stream();
            }
            for _ in 0..12 {
                scene.edit();
                scene.map.maintain(&mut Budget::unlimited(), 0);
            }
            let start = scene.place();
            let reached = scene.model.distances(&scene.mover, start);
            for to in [(); 40].map(|()| scene.place()) {
                assert_eq!(
                    scene.map.is_reachable(&scene.mover, start, to),
                    reached.contains_key(&to),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn field_stays_true() {
    for seed in seeds(32) {
        let mut scene = scene(seed, 40..80);
        let goal = scene.place();
        let mut field = Field::new(goal.into(), scene.mover.clone());
        for _ in 0..8 {
            scene.stream();
            scene.churn();
            let mut budget = if scene.rng.u8(0..3) == 0 { Budget::new(20_000) } else { Budget::unlimited() };
            if field.update(&scene.map, &mut budget).is_err() || !field.is_current(&scene.map) {
                continue;
            }
            let mut fresh = Field::new(goal.into(), scene.mover.clone());
            fresh.update(&scene.map, &mut Budget::unlimited()).unwrap();
            for pos in scene.model.shapes.iter().flat_map(tilenav::Shape::tiles) {
                assert_eq!(field.cost(pos), fresh.cost(pos), "seed {seed}: {pos}");
            }
            let from = scene.place();
            if let Some(path) = field.path(&scene.map, from, false, &mut Budget::unlimited()) {
                assert!(is_close(path.cost().into(), scene.model.walk(&scene.mover, &path)), "seed {seed}");
            }
        }
    }
}

/// On a large map most edits are far from the search, which then goes on.
#[test]
fn paused_search_is_right_for_the_map_when_it_ends() {
    for seed in seeds(40) {
        let mut scene = scene(seed, 90..130);
        scene.map.settle();
        let query = Query::new(scene.place(), scene.place()).by(scene.mover.clone());
        let mut search = Search::new(query.clone());
        let answer = loop {
            match search.run(&scene.map, &mut Budget::new(6000)) {
                Some(answer) => break answer,
                None if scene.rng.u8(0..12) == 0 => scene.stream(),
                None => scene.edit(),
            }
        };
        assert_optimal(&scene, &query, &answer, seed);
    }
}
