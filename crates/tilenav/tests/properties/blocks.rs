//! The search by blocks and the shortcuts round it, held to Dijkstra's costs.

use fastrand::Rng;
use tilenav::{
    Budget, Field, Goal, Heuristic, Map, Mover, Passage, Pos, Query, Search, Shape, Terrain, Tile,
};

use crate::scene::{Mix, Scene};
use crate::searches::assert_optimal;
use crate::{is_close, seeds};

const MIXES: [Mix; 3] = [Mix::Costs, Mix::Everything, Mix::Sparse];

/// It pauses after every few blocks, and several tiles change each time.
#[test]
fn paused_search_is_mended_under_edits() {
    let mut mended = 0;
    for seed in seeds(240) {
        let mut scene = Scene::new(seed, MIXES[seed as usize % 3], 24..44);
        if seed % 2 == 0 {
            scene.mover.set_terrain(Terrain(100), Passage::Banned);
        }
        let query = Query::new(scene.place(), scene.place()).by(scene.mover.clone());
        let (mut search, mut pauses) = (Search::new(query.clone()), 0);
        let answer = loop {
            if let Some(answer) = search.run(&scene.map, &mut Budget::new(600 + 100 * pauses)) {
                break answer;
            }
            pauses += 1;
            (0..3).for_each(|_| scene.edit());
            scene.maintain();
        };
        assert_optimal(&scene, &query, &answer, seed);
        mended += u32::from(pauses > 1 && answer.is_ok_and(|path| path.expanded() % 49 == 0));
    }
    assert!(mended > 30, "only {mended} searches by blocks were paused");
}

#[test]
fn cheapest_of_many_is_found_among_the_near_ones() {
    for seed in seeds(200) {
        let mut scene = Scene::new(seed, [Mix::Plain, Mix::Costs, Mix::Sparse][seed as usize % 3], 20..50);
        scene.churn();
        let tiles: Vec<Pos> = (0..40).map(|_| scene.pos()).collect();
        let member = |(index, &pos): (usize, &Pos)| match index % 3 {
            0 => Goal::Beside { corner: pos, width: 1, height: 1 },
            1 => Goal::Within { centre: pos, range: 1.5 },
            _ => Goal::Tile(pos),
        };
        let members: Vec<Goal> = tiles.iter().enumerate().map(member).collect();
        for goal in [Goal::AnyOf(tiles.as_slice().into()), Goal::CheapestOf(members.as_slice().into())] {
            let query = Query::new(scene.place(), goal).by(scene.mover.clone());
            let answer = scene.map.find_path(&query);
            assert_optimal(&scene, &query, &answer, seed);
            let Ok(path) = answer else { continue };
            assert_eq!(
                path.goal_index(),
                scene.map.goal_index(&query.mover, &query.goal, path.end()),
                "seed {seed}"
            );
        }
    }
}

fn rough(side: u32, seed: u64) -> Map {
    let mut rng = Rng::with_seed(seed);
    Map::from_fn(Shape::new(side, side), |_| Tile::cost(rng.u8(1..5).into())).unwrap()
}

#[test]
fn far_members_of_a_goal_take_little_work() {
    let (map, mut budget) = (rough(256, 1), Budget::unlimited());
    let trees = (0..4000).map(|index| Goal::Beside {
        corner: Pos::new(index % 64 * 4, index / 64 * 4),
        width: 1,
        height: 1,
    });
    let answer =
        Search::new(Query::new(Pos::new(130, 130), Goal::CheapestOf(trees.collect()))).run(&map, &mut budget);
    assert!(answer.is_some_and(|answer| answer.is_ok()) && budget.spent() < 10 * 4000, "{budget:?}");
}

/// Each needs another unit than the first guess, or more range than any has.
#[test]
fn fields_and_ranges_are_true_whatever_the_costs() {
    let looks: [fn(&mut Rng, Pos) -> f32; 5] = [
        |rng, _| 1.0 + rng.f32(),
        |rng, _| 10.0_f32.powf(rng.f32() * 8.0 - 2.9),
        |_, pos| if pos == Pos::new(30, 30) { 0.001 } else { 1.0 },
        |_, pos| if pos.y == 20 { 1e6 } else { 1.0 },
        |_, pos| if pos.y < 25 { 1.0 } else { 8192.0 },
    ];
    for (kind, look) in looks.into_iter().enumerate() {
        let mut rng = Rng::with_seed(kind as u64);
        let map = Map::from_fn(Shape::new(40, 40), |pos| Tile::cost(look(&mut rng, pos))).unwrap();
        let (home, mut field) = (Pos::new(2, 2), Field::new(Pos::new(2, 2).into(), Mover::DEFAULT));
        field.update(&map, &mut Budget::unlimited()).unwrap();
        let range = map.reach(&Mover::DEFAULT, home, f32::INFINITY).unwrap();
        let dijkstra = |from, to: Pos| {
            let mut query = Query::new(from, to);
            query.heuristic = Some(Heuristic::NONE);
            f64::from(map.find_cost(&query).unwrap())
        };
        for pos in (0..30).map(|_| Pos::new(rng.i32(0..40), rng.i32(0..40))) {
            assert!(
                is_close(field.cost(pos).unwrap().into(), dijkstra(pos, home)),
                "kind {kind}: from {pos}"
            );
            assert!(is_close(range.cost(pos).unwrap().into(), dijkstra(home, pos)), "kind {kind}: to {pos}");
        }
    }
}
