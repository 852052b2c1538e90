//! What edits cost beyond themselves.

use fastrand::Rng;
use tilenav::{Budget, Heuristic, Link, Map, Mover, Pos, Query, Shape, Tile};

use crate::scene::{Mix, Scene};
use crate::seeds;

#[test]
fn upkeep_is_in_proportion_to_the_searching() {
    let spent_on_digging = |searched: u64| {
        let is_wall = |pos: Pos| pos.x % 16 == 8 && pos.y > 0;
        let mut map =
            Map::from_fn(Shape::new(256, 256), |pos| if is_wall(pos) { Tile::BLOCKED } else { Tile::OPEN })
                .unwrap();
        map.settle();
        let mut spent = 0;
        for frame in 0..40 {
            map.set_tile(Pos::new(8 + frame % 16 * 16, 250 - 5 * frame), Tile::OPEN).unwrap();
            let mut budget = Budget::new(3_000_000);
            map.maintain(&mut budget, searched);
            spent += budget.spent();
        }
        // Once the map is left alone, it is mended all the same.
        assert!((0..300).any(|_| {
            map.maintain(&mut Budget::new(3_000_000), 0);
            map.is_settled()
        }));
        spent / 40
    };
    let [idle, busy] = [0, 2_000_000].map(spent_on_digging);
    assert!(idle < 30_000 && (5 * idle..1_000_000).contains(&busy), "{idle} and {busy} a frame");
}

/// Most edits neither join nor part anything, and leave the regions ready.
#[test]
fn reachability_is_true_straight_after_each_edit() {
    let mut absorbed = 0;
    for seed in seeds(60) {
        let mut scene =
            Scene::new(seed, [Mix::Plain, Mix::Sparse, Mix::Everything][seed as usize % 3], 10..40);
        scene.map.index_only([&scene.mover]);
        for _ in 0..40 {
            scene.map.settle();
            scene.edit();
            absorbed += u32::from(scene.map.is_settled());
            let (from, to) = (scene.place(), scene.place());
            let mut query = Query::new(from, to).by(scene.mover.clone());
            query.heuristic = Some(Heuristic::NONE);
            let is_joined = scene.best(from, &query.goal).is_some();
            assert_eq!(scene.map.is_reachable(&scene.mover, from, to), is_joined, "seed {seed}");
            assert_eq!(scene.map.find_path(&query).is_ok(), is_joined, "seed {seed}");
        }
    }
    assert!(absorbed > 300, "only {absorbed} edits left the regions ready");
}

#[test]
fn links_that_a_mover_cannot_take_cost_it_nothing() {
    let (mut rng, mut map) = (Rng::with_seed(1), Map::from_fn(Shape::new(200, 200), |_| Tile::OPEN).unwrap());
    map.set_tiles((0..190).map(|y| (Pos::new(100, y), Tile::BLOCKED))).unwrap();
    let query = Query::new(Pos::new(3, 3), Pos::new(190, 10)).by(Mover::DEFAULT);
    map.settle();
    let before = map.find_path(&query).unwrap();
    for _ in 0..500 {
        let [from, to] = [(); 2].map(|()| Pos::new(rng.i32(0..200), rng.i32(0..200)));
        let mut link = Link::new(from, to, 1.0);
        link.is_restricted = true;
        map.add_link(link).unwrap();
    }
    map.settle();
    assert_eq!(map.find_path(&query), Ok(before));
}
