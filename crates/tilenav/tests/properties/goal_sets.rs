//! Goal sets and the queries for the nearest few, against a plain Dijkstra.

use std::collections::BTreeMap;
use std::sync::Arc;

use tilenav::{Approach, Claims, Goal, GoalSet, Member, MemberId, Pos, Query, Relation, SetGoal};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

fn scene(seed: u64) -> Scene {
    Scene::new(seed, [Mix::Plain, Mix::Costs, Mix::Everything, Mix::Sparse][seed as usize % 4], 10..50)
}

fn goal_of(approach: Approach, centre: Pos) -> Goal {
    match approach {
        Approach::Related(Relation::Within(range)) => Goal::Within { centre, range },
        Approach::Related(Relation::InSight(range)) => Goal::InSight { centre, range },
        Approach::Related(Relation::Away(range)) => Goal::Away { centre, range },
        Approach::Related(_) => Goal::Tile(centre),
        _ => Goal::Beside { corner: centre, width: 1, height: 1 },
    }
}

#[track_caller]
fn assert_costs(found: impl IntoIterator<Item = f32>, expected: &[f64], seed: u64) {
    let found: Vec<f64> = found.into_iter().map(f64::from).collect();
    let is_same = found.len() == expected.len() && found.iter().zip(expected).all(|(&a, &b)| is_close(a, b));
    assert!(is_same, "seed {seed}: {found:?}, not {expected:?}");
}

fn cheapest(distances: &BTreeMap<Pos, f64>, is_goal: impl Fn(Pos) -> bool) -> Option<f64> {
    distances.iter().filter(|entry| is_goal(*entry.0)).map(|entry| *entry.1).reduce(f64::min)
}

#[test]
fn a_set_is_the_cheapest_of_its_free_members_as_they_come_and_go() {
    let mut answered = 0;
    for seed in seeds(100) {
        let (mut scene, mut set, mut members) = (scene(seed), GoalSet::default(), Vec::<Member>::new());
        for round in 0..4 {
            scene.churn();
            members.extract_if(.., |_| scene.rng.u8(..3) == 0).for_each(|member| set.remove(&member));
            for number in 0..scene.rng.u64(1..8) {
                let pos = scene.pos();
                members.push(Member::new(
                    MemberId(10 * round + number),
                    pos.into(),
                    scene.model.shape(pos).lattice,
                ));
                set.insert(members[members.len() - 1]);
            }
            let relations =
                [Relation::Within(2.5), Relation::InSight(4.0), Relation::Away(5.0), Relation::At];
            let approach = relations[..if scene.mover.size == 1 { 4 } else { 3 }].get(scene.rng.usize(..6));
            let approach = approach.map_or(Approach::Beside, |&relation| Approach::Related(relation));
            let claimed: Claims = members.iter().map(Member::id).filter(|_| scene.rng.u8(..4) == 0).collect();
            let mut goal = SetGoal::new(Arc::new(set.clone()), approach);
            goal.claimed = Some(Arc::new(claimed.clone()));

            let start = scene.place();
            let query = Query::new(start, Goal::Set(Arc::new(goal.clone()))).by(scene.mover.clone());
            let (found, distances) =
                (scene.map.find_path(&query).ok(), scene.model.distances(&scene.mover, start));
            let meets =
                |member: &Member, pos| scene.satisfies(&goal_of(approach, member.area().anchor()), pos);
            if query.goal.is_flight() {
                let best = cheapest(&distances, |pos| members.iter().all(|member| meets(member, pos)));
                assert_costs(found.map(|path| path.cost()), best.as_slice(), seed);
                continue;
            }
            let free = members.iter().filter(|member| !claimed.contains(&member.id()));
            let mut costs: Vec<f64> =
                free.filter_map(|member| cheapest(&distances, |pos| meets(member, pos))).collect();
            costs.sort_by(f64::total_cmp);
            costs.truncate(3);
            assert_costs(found.as_ref().map(tilenav::Path::cost), &costs[..costs.len().min(1)], seed);
            if let Some(path) = found {
                let (chosen, _) = scene.map.chosen_member(&scene.mover, &query.goal, &path).unwrap();
                assert!(meets(&chosen, path.end()) && !claimed.contains(&chosen.id()), "seed {seed}");
                answered += 1;
            }
            let nearest =
                scene.map.nearest_members(&scene.mover, start, &goal, 3, |_| true).unwrap_or_default();
            assert!(nearest.iter().all(|(member, path)| meets(member, path.end())), "seed {seed}");
            assert_costs(nearest.iter().map(|found| found.1.cost()), &costs, seed);
        }
    }
    assert!(answered > 100, "only {answered} sets were reached");
}

#[test]
fn the_nearest_tiles_that_pass_a_test_come_in_order() {
    for seed in seeds(100) {
        let mut scene = scene(seed);
        scene.churn();
        let (start, passes) = (scene.place(), |pos: Pos| (pos.x * 7 + pos.y * 3).rem_euclid(23) == 0);
        let distances = scene.model.distances(&scene.mover, start);
        let mut costs: Vec<f64> =
            distances.iter().filter(|entry| passes(*entry.0)).map(|entry| *entry.1).collect();
        costs.sort_by(f64::total_cmp);
        costs.truncate(5);
        let paths = scene.map.nearest_tiles(&scene.mover, start, 5, passes).unwrap_or_default();
        assert!(
            paths.iter().all(|path| passes(path.end())
                && is_close(scene.model.walk(&scene.mover, path), path.cost().into()))
        );
        assert_costs(paths.iter().map(tilenav::Path::cost), &costs, seed);
    }
}
