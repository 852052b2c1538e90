//! Paths that are measured, cut and put together again.

use tilenav::{Direction, PathError, Query};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

#[test]
fn parts_of_a_path_add_up_to_it() {
    for seed in seeds(400) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..20);
        let mut query = Query::new(scene.place(), scene.place()).by(scene.mover.clone());
        query.any_angle = seed % 2 == 0;
        let (map, mover) = (&scene.map, &scene.mover);
        let Ok(path) = map.find_path(&query) else { continue };
        let costs = map.costs_along(mover, &path);
        assert!((costs[costs.len() - 1] - path.cost()).abs() <= 1e-3 * path.cost(), "seed {seed}");
        for (tile, &cost) in path.onward(path.start()).zip(&costs) {
            let length: f32 = path.steps_after(tile).map(|step| step.1).sum();
            assert!((path.length_after(tile) - f64::from(length)).abs() < 1e-3, "seed {seed}");
            let cut = map.path_up_to(mover, &path, cost).unwrap();
            assert!(cut.cost() <= cost * 1.001 && map.price(mover, &cut) == Some(cut.cost()), "seed {seed}");
            if !query.any_angle {
                let rest = map.path_from(mover, &path, tile).unwrap();
                assert_eq!(
                    (cut.end(), cut.is_partial()),
                    (tile.pos(), tile.pos() != path.end()),
                    "seed {seed}"
                );
                assert!(is_close((cut.cost() + rest.cost()).into(), path.cost().into()), "seed {seed}");
            }
        }
    }
}

#[test]
fn walk_from_neighbour_to_neighbour_is_a_path_and_nothing_else_is() {
    for seed in seeds(300) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..14);
        let (mut tiles, mut total) = (vec![scene.place()], 0.0);
        if scene.model.cost(&scene.mover, tiles[0]).is_none() {
            continue;
        }
        while tiles.len() < 20 {
            let at = tiles[tiles.len() - 1];
            let neighbours = scene.map.neighbours(&scene.mover, at);
            let steps = Direction::ALL.into_iter().filter_map(|way| scene.model.step(&scene.mover, at, way));
            let mut expected: Vec<_> =
                steps.chain(scene.model.jumps(&scene.mover, at)).map(|way| way.0).collect();
            expected.sort();
            expected.dedup();
            assert!(neighbours.iter().map(|way| way.0).eq(expected), "seed {seed}");
            let Some((next, cost)) = scene.rng.choice(neighbours) else { break };
            tiles.push(next);
            total += cost;
        }
        let path = scene.map.path_along(&scene.mover, tiles.clone()).unwrap();
        assert!(path.tiles().eq(tiles.clone()) && is_close(total.into(), path.cost().into()), "seed {seed}");
        assert!(is_close(total.into(), scene.model.walk(&scene.mover, &path)), "seed {seed}");
        let stray = scene.pos();
        if stray != path.end() && !scene.map.can_step(&scene.mover, path.end(), stray) {
            let refused = scene.map.path_along(&scene.mover, path.tiles().chain([stray]));
            assert_eq!(refused, Err(PathError::IllegalStep(tiles.len())), "seed {seed}");
        }
    }
}
