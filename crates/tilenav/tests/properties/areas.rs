//! Targets and marks that cover many tiles.

use tilenav::{Area, Effect, Goal, Mark, Pos, Query, Relation};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

/// A random area, and its tiles found by brute force. Some may be off the map.
fn area(scene: &mut Scene) -> (Area, Vec<Pos>) {
    let anchor = scene.pos();
    let (width, height, radius) = (scene.rng.i32(1..5), scene.rng.i32(1..5), scene.rng.f32() * 3.9);
    let shifted = |index: i32, columns: i32, low: i32| {
        scene.model.shift(anchor, [low + index % columns, low + index / columns])
    };
    let (area, mut tiles): (_, Vec<_>) = if width % 2 == 0 && height % 2 == 0 {
        let tiles = (0..49).map(|index| shifted(index, 7, -3));
        (
            Area::disc(anchor, radius),
            tiles.filter(|&pos| scene.model.range(anchor, pos) <= radius.into()).collect(),
        )
    } else {
        (
            Area::rect(anchor, width as u32, height as u32),
            (0..width * height).map(|index| shifted(index, width, 0)).collect(),
        )
    };
    tiles.sort();
    tiles.dedup();
    (area, tiles)
}

#[test]
fn range_sight_and_closest_tile_count_to_any_tile_of_a_target() {
    for seed in seeds(500) {
        let mut scene = Scene::new(seed, Mix::Everything, 8..20);
        scene.churn();
        let ((area, tiles), range) = (area(&mut scene), [0.0, 1.5, 4.2, 17.0][scene.rng.usize(..4)]);
        let relation = [Relation::Within, Relation::InSight, Relation::Away][scene.rng.usize(..3)](range);
        let mut query = Query::new(scene.place(), Goal::Around { area, relation }).by(scene.mover.clone());
        query.or_closest = true;
        let gap = |pos| tiles.iter().map(|&tile| scene.model.range(pos, tile)).fold(f64::INFINITY, f64::min);
        let sees =
            |pos, tile| scene.model.range(pos, tile) <= range.into() && scene.map.line_of_sight(pos, tile);
        let shortfall = |pos| match relation {
            Relation::Within(_) if gap(pos) <= range.into() => f64::NEG_INFINITY,
            Relation::InSight(_) if tiles.iter().any(|&tile| sees(pos, tile)) => f64::NEG_INFINITY,
            Relation::Away(_) if gap(pos) >= range.into() => f64::NEG_INFINITY,
            Relation::Away(_) => -(gap(pos) * 1e6).round(),
            _ => (gap(pos) * 1e6).round(),
        };
        let reached = scene.model.distances(&scene.mover, query.start);
        let best = reached
            .iter()
            .map(|(&pos, &cost)| (shortfall(pos), cost))
            .reduce(|a, b| if b < a { b } else { a });
        let path = scene.map.find_path(&query).ok();
        assert_eq!(path.is_some(), best.is_some(), "seed {seed}");
        if let Some((path, (least, cost))) = path.zip(best) {
            assert_eq!(shortfall(path.end()), least, "seed {seed}");
            assert!(is_close(cost, scene.model.walk(&scene.mover, &path)), "seed {seed}");
            assert_eq!(path.is_partial(), least > f64::NEG_INFINITY, "seed {seed}");
        }
        for &pos in reached.keys() {
            let is_met = shortfall(pos) == f64::NEG_INFINITY;
            assert_eq!(scene.map.satisfies(&scene.mover, &query.goal, pos), is_met, "seed {seed}: {pos}");
        }
    }
}

#[test]
fn closest_tile_to_many_members_is_the_closest_to_any() {
    for seed in seeds(200) {
        let mut scene = Scene::new(seed, Mix::Everything, 8..24);
        let start = scene.place();
        let reached = scene.model.distances(&scene.mover, start);
        let members: Vec<Pos> =
            (0..60).map(|_| scene.pos()).filter(|pos| !reached.contains_key(pos)).collect();
        let mut query = Query::new(start, Goal::AnyOf(members.clone().into())).by(scene.mover.clone());
        query.or_closest = true;
        let gap =
            |pos| members.iter().map(|&tile| scene.model.range(pos, tile)).fold(f64::INFINITY, f64::min);
        let best = reached.keys().map(|&pos| gap(pos)).reduce(f64::min).filter(|_| !members.is_empty());
        let found = scene.map.find_path(&query).ok().map(|path| gap(path.end()));
        assert!(best == found || is_close(best.unwrap(), found.unwrap()), "seed {seed}");
    }
}

#[test]
fn marks_count_for_all_but_the_mover_that_ignores_them() {
    for seed in seeds(300) {
        let mut scene = Scene::new(seed, Mix::Everything, 8..24);
        let effects = [Effect::Obstacle, Effect::SeeThroughObstacle, Effect::ExtraCost(4.0)];
        let [old, own, others] = [(); 3].map(|()| {
            let (area, tiles) = area(&mut scene);
            (Mark::new(area, scene.model.shape(area.anchor()), effects[scene.rng.usize(..3)]), tiles)
        });
        scene.map.update_marks(&[], &[old.0, own.0]).unwrap();
        scene.maintain();
        scene.map.update_marks(&[old.0], &[others.0]).unwrap();
        scene.maintain();
        match others.0.effect {
            Effect::ExtraCost(cost) => scene.model.extras.extend(others.1.iter().map(|&pos| (pos, cost))),
            _ => scene.model.obstacles.extend(others.1),
        }
        scene.mover.ignore([own.0]);
        if seed % 3 == 0 {
            let threat = scene.pos();
            scene.mover.shun(threat.into(), 2.5);
            let near: Vec<Pos> = scene
                .model
                .shape(threat)
                .tiles()
                .filter(|&pos| scene.model.range(pos, threat) < 2.5)
                .collect();
            scene.model.obstacles.extend(near);
        }
        for start in [own.0.area.anchor(), scene.place(), scene.place()] {
            let goal = Goal::Tile(scene.place());
            let path = scene.map.find_path(&Query::new(start, goal.clone()).by(scene.mover.clone())).ok();
            let (found, best) = (path.map(|path| path.cost().into()), scene.best(start, &goal));
            assert!(found == best || found.zip(best).is_some_and(|(a, b)| is_close(a, b)), "seed {seed}");
        }
    }
}
