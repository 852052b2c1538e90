//! Fields from seeds, flight, ranges on foot and turns, against a plain Dijkstra.

use std::collections::BTreeSet;

use tilenav::crowd::Piece;
use tilenav::{Budget, Field, Goal, Pos, Query, Relation};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

fn scene(seed: u64, sides: std::ops::Range<u32>) -> Scene {
    Scene::new(seed, [Mix::Plain, Mix::Costs, Mix::Everything, Mix::Sparse][seed as usize % 4], sides)
}

/// The least, over some seeds, of the value plus the way there.
fn worth(scene: &Scene, from: Pos, seeds: &[(Pos, f64)]) -> Option<f64> {
    let distances = scene.model.distances(&scene.mover, from);
    seeds.iter().filter_map(|(pos, value)| Some(value + distances.get(pos)?)).reduce(f64::min)
}

#[track_caller]
fn check(scene: &Scene, field: &Field, from: Pos, expected: Option<f64>, seed: u64) {
    let found = field.cost(from).map(f64::from);
    let is_same = |(a, b): (f64, f64)| (a - b).abs() <= 1e-3 + 1e-4 * b.abs();
    assert!(
        found.zip(expected).map_or(found == expected, is_same),
        "seed {seed}: {found:?}, not {expected:?}"
    );
    if let Some(next) = field.next(from) {
        assert!(
            scene.map.can_step(&scene.mover, from, next) && field.cost(next) < field.cost(from),
            "seed {seed}"
        );
    }
}

#[test]
fn a_field_from_seeds_follows_edits() {
    for seed in seeds(80) {
        let mut scene = scene(seed, 10..45);
        let values: Vec<(Pos, f32)> =
            (0..5).map(|_| (scene.place(), scene.rng.f32() * 40.0 - 25.0)).collect();
        let mut field = Field::from_seeds(values.clone().into(), scene.mover.clone());
        let values: Vec<_> = values.into_iter().map(|(pos, value)| (pos, f64::from(value))).collect();
        for _ in 0..6 {
            scene.churn();
            _ = field.update(&scene.map, &mut Budget::unlimited());
            let from = scene.place();
            check(&scene, &field, from, worth(&scene, from, &values), seed);
        }
    }
}

#[test]
fn a_fleeing_field_values_each_tile_by_its_way_to_the_threat() {
    for seed in seeds(40) {
        let mut scene = scene(seed, 6..12);
        let threat = scene.place();
        let mut field = Field::fleeing(Goal::Tile(threat), scene.mover.clone(), 1.5);
        for _ in 0..2 {
            scene.churn();
            _ = field.update(&scene.map, &mut Budget::unlimited());
            let value = |&pos: &Pos| Some((pos, -1.5 * worth(&scene, pos, &[(threat, 0.0)])?));
            let values: Vec<_> = scene.model.tiles.keys().filter_map(value).collect();
            for &(from, _) in values.iter().take(10) {
                check(&scene, &field, from, worth(&scene, from, &values), seed);
            }
        }
    }
}

#[test]
fn ranges_on_foot_are_measured_from_the_target() {
    for seed in seeds(160) {
        let mut scene = scene(seed, 10..40);
        scene.mover.size = 1;
        scene.churn();
        let (start, target) = (scene.place(), scene.place());
        let (min, max) = [(0.0, 4.33), (2.11, 6.33), (9.33, f32::INFINITY)][scene.rng.usize(..3)];
        let from_target = scene.model.distances(&scene.mover, target);
        if from_target.is_empty() {
            continue;
        }
        let steps = |pos: &Pos| {
            from_target.get(pos).map_or(f32::INFINITY, |&cost| cost as f32 / scene.mover.straight)
        };
        let reached = scene.model.distances(&scene.mover, start).into_iter();
        let best = reached
            .filter(|entry| (min..=max).contains(&steps(&entry.0)))
            .map(|entry| entry.1)
            .reduce(f64::min);
        let goal = Goal::Around { area: target.into(), relation: Relation::OnFoot { min, max } };
        let found = scene
            .map
            .find_path(&Query::new(start, goal).by(scene.mover.clone()))
            .ok()
            .map(|path| f64::from(path.cost()));
        assert!(
            found.zip(best).map_or(found == best, |(a, b)| is_close(a, b)),
            "seed {seed}: {found:?}, not {best:?}"
        );
    }
}

#[test]
fn a_route_takes_the_fewest_turns() {
    for seed in seeds(40) {
        let mut scene = scene(seed, 6..12);
        scene.churn();
        let (start, goal, per_turn) = (scene.place(), scene.place(), 3.33 * scene.mover.straight);
        let (mut seen, mut edge) = (BTreeSet::new(), vec![start]);
        let fewest = (1..200).find(|_| {
            let reached = edge.iter().flat_map(|&from| scene.model.distances(&scene.mover, from));
            edge = reached
                .filter(|&(pos, cost)| cost <= per_turn.into() && seen.insert(pos))
                .map(|entry| entry.0)
                .collect();
            seen.contains(&goal)
        });
        let turns = scene.map.route(&scene.mover, start, &Goal::Tile(goal), per_turn).ok();
        assert_eq!(turns.as_ref().map(Vec::len), fewest, "seed {seed}");
        let end = turns.iter().flatten().fold(start, |from, turn| {
            assert!(
                turn.start().pos() == from && scene.model.walk(&scene.mover, turn) <= per_turn.into(),
                "seed {seed}"
            );
            turn.end()
        });
        assert!(turns.is_none() || end == goal, "seed {seed}");
    }
}

#[test]
fn a_turn_is_legal_steps_that_share_no_tile() {
    let mut steps = 0;
    for seed in seeds(60) {
        let (mut scene, mut pieces, mut taken) = (scene(seed, 6..14), Vec::<Piece>::new(), BTreeSet::new());
        for _ in 0..14 {
            let (pos, goal) = (scene.place(), scene.goal());
            if scene.model.footprint(&scene.mover, pos).into_iter().all(|tile| taken.insert(tile)) {
                let mut piece = Piece::new(pos, scene.mover.clone());
                piece.query = (scene.rng.u8(..5) > 0).then(|| Query::new(pos, goal).by(scene.mover.clone()));
                (piece.team, piece.makes_way) = (Some(scene.rng.u32(..2)), piece.query.is_none());
                pieces.push(piece);
            }
        }
        for _ in 0..12 {
            scene.churn();
            taken.clear();
            for (pos, piece) in scene.map.take_turn(&pieces).into_iter().zip(&mut pieces) {
                assert!(pos == piece.pos || scene.map.can_step(&scene.mover, piece.pos, pos), "seed {seed}");
                assert!(
                    scene.model.footprint(&scene.mover, pos).into_iter().all(|tile| taken.insert(tile)),
                    "seed {seed}"
                );
                steps += u32::from(std::mem::replace(&mut piece.pos, pos) != pos);
                piece.query.iter_mut().for_each(|query| query.start = pos);
            }
        }
    }
    assert!(steps > 1000, "only {steps} steps were taken");
}
