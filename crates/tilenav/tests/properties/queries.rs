use tilenav::{Budget, Effect, Field, Pos, Query, Stepper, TileState};

use crate::scene::{Mix, Scene, mark};
use crate::{is_close, seeds};

#[test]
fn field_stays_true_under_edits() {
    for seed in seeds(200) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..16);
        let goal = scene.goal();
        let most = if seed % 3 == 0 { 5.003 * scene.mover.straight } else { f32::INFINITY };
        let mut field = Field::new(goal.clone(), scene.mover.clone()).max_cost(most);
        for _ in 0..12 {
            scene.churn();
            let mut budget = if scene.rng.bool() { Budget::new(1500) } else { Budget::unlimited() };
            if field.update(&scene.map, &mut budget).is_ok() && !field.is_current(&scene.map) {
                continue;
            }
            for from in [(); 3].map(|()| scene.pos()) {
                let (best, cost) =
                    (scene.best(from, &goal).filter(|&best| best <= most.into()), field.cost(from));
                assert_eq!(best.is_some(), cost.is_some(), "seed {seed}");
                if let Some((best, cost)) = best.zip(cost) {
                    let path = field.path(&scene.map, from, false, &mut Budget::unlimited()).unwrap();
                    assert!(
                        is_close(best, cost.into()) && is_close(best, scene.model.walk(&scene.mover, &path)),
                        "seed {seed}"
                    );
                    assert!(
                        field.next(from).is_none_or(|next| scene.map.can_step(&scene.mover, from, next)),
                        "seed {seed}"
                    );
                }
            }
        }
    }
}

#[test]
fn reach_lists_what_dijkstra_reaches() {
    for seed in seeds(200) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..16);
        scene.churn();
        let (start, most) = (scene.place(), 6.013 * scene.mover.straight);
        let mut expected = scene.model.distances(&scene.mover, start);
        expected.retain(|_, cost| *cost <= most.into());
        let reach = scene.map.reach(&scene.mover, start, most).ok();
        assert_eq!(reach.as_ref().map_or(0, |reach| reach.iter().len()), expected.len(), "seed {seed}");
        for (&pos, &cost) in &expected {
            let path = reach.as_ref().and_then(|reach| reach.path_to(pos)).unwrap();
            assert!(
                is_close(cost, path.cost().into()) && is_close(cost, scene.model.walk(&scene.mover, &path)),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn reachability_and_random_tiles_match_dijkstra() {
    for seed in seeds(120) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..44);
        for round in 0..3 {
            scene.churn();
            let (start, range) = (scene.place(), [3.0, 30.0, f32::INFINITY][round]);
            let reached = scene.model.distances(&scene.mover, start);
            for to in [(); 8].map(|()| scene.pos()) {
                assert_eq!(
                    scene.map.is_reachable(&scene.mover, start, to),
                    reached.contains_key(&to),
                    "seed {seed}"
                );
            }
            let drawn = scene.map.random_reachable(&scene.mover, start, range, seed);
            assert_eq!(drawn.is_some(), !reached.is_empty(), "seed {seed}");
            assert!(drawn.is_none_or(
                |pos| reached.contains_key(&pos) && scene.model.range(start, pos) <= range.into()
            ));
            let mut unindexed = scene.mover.clone();
            unindexed.set_terrain(tilenav::Terrain(200), tilenav::Passage::Banned);
            assert_eq!(scene.map.random_reachable(&unindexed, start, range, seed), drawn, "seed {seed}");
        }
    }
}

#[test]
fn what_if_agrees_with_building() {
    let mut cuts = 0;
    for seed in seeds(300) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..if seed % 8 == 0 { 40 } else { 12 });
        scene.churn();
        let (goal, starts) = (scene.goal(), [scene.place(), scene.place()]);
        let walls: Vec<Pos> = (0..8).map(|_| scene.pos()).collect();
        let would_cut = scene.map.would_cut(&scene.mover, &walls, &starts, &goal);
        if matches!(goal, tilenav::Goal::InSight { .. }) {
            let marks: Vec<_> = walls.iter().map(|&pos| mark(pos, Effect::Obstacle)).collect();
            scene.map.update_marks(&[], &marks).unwrap();
        }
        scene.model.obstacles.extend(&walls);
        assert_eq!(would_cut, starts.iter().any(|&start| scene.best(start, &goal).is_none()), "seed {seed}");
        cuts += u64::from(would_cut);
    }
    assert!((30..seeds(300).end - 30).contains(&cuts), "both answers must come up");
}

#[test]
fn nearest_open_tile_is_the_nearest() {
    for seed in seeds(300) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..20);
        let pos = scene.pos();
        let open =
            scene.model.shape(pos).tiles().filter(|&tile| scene.model.cost(&scene.mover, tile).is_some());
        let best = open.map(|tile| scene.model.range(tile, pos)).reduce(f64::min);
        let found = scene.map.nearest_open(&scene.mover, pos).map(|tile| scene.model.range(tile, pos));
        assert!(best == found || is_close(best.unwrap(), found.unwrap()), "seed {seed}");
    }
}

#[test]
fn sight_matches_a_sampled_line() {
    for seed in seeds(200) {
        let mut scene = Scene::new(seed, Mix::Costs, 4..14);
        for _ in 0..10 {
            let (from, to) = (scene.pos(), scene.pos());
            let lattice = scene.model.shape(from).lattice;
            let [a, b] = [from, to].map(|pos| lattice.coordinates(pos).map(|value| value as f32));
            let across = [(a[1] - b[1]) * 2e-5, (b[0] - a[0]) * 2e-5];
            let is_clear = |side: f32| {
                // Finely near every rational place, where the line may clip a corner.
                (0..=55_440).all(|sample| {
                    let point = [0, 1].map(|axis| {
                        a[axis] + (b[axis] - a[axis]) * sample as f32 / 55_440.0 + side * 25.0 * across[axis]
                    });
                    let tile = lattice.nearest(point, from.level).unwrap();
                    tile == from || tile == to || scene.map.tile(tile).is_some_and(|tile| tile.cost.is_some())
                })
            };
            let sees = scene.map.line_of_sight(from, to);
            assert_eq!(sees, scene.map.line_of_sight(to, from), "seed {seed}");
            assert_eq!(sees, is_clear(1.0) || is_clear(-1.0), "seed {seed}: {from} to {to}");
        }
    }
}

#[test]
fn stepping_ends_as_the_search_does() {
    for seed in seeds(150) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..12);
        let mut query = Query::new(scene.place(), scene.place()).by(scene.mover.clone());
        query.heuristic = Some(tilenav::Heuristic::MANHATTAN.weight(1.5));
        let (mut stepper, mut steps) = (Stepper::new(&scene.map, query.clone()), 0);
        while let Some(step) = stepper.step(&scene.map) {
            steps += 1;
            assert!(matches!(stepper.tile(&scene.map, step.closed), TileState::Closed(_)), "seed {seed}");
            for &tile in step.opened.iter().chain(&step.improved) {
                let state = stepper.tile(&scene.map, tile);
                assert!(
                    matches!(state, TileState::Open(scores) if scores.parent == Some(step.closed)),
                    "seed {seed}"
                );
            }
        }
        assert_eq!(steps, stepper.expanded(), "seed {seed}");
        assert_eq!(stepper.answer().unwrap().clone().ok(), scene.map.find_path(&query).ok(), "seed {seed}");
    }
}
