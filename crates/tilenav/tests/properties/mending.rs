//! Searches that blocks cannot serve, paused while the map is edited.

use tilenav::{Budget, Jump, Map, Mover, Pos, Query, Search, Shape, Tile};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

#[test]
fn mended_tree_gives_what_a_fresh_search_does() {
    for seed in seeds(600) {
        let mut scene =
            Scene::new(seed, [Mix::Costs, Mix::Everything, Mix::Sparse][seed as usize % 3], 12..30);
        if seed % 4 == 0 {
            scene.mover.set_jump(Jump::new(2, 2));
        } else {
            scene.mover.set_turn_cost(0.4);
        }
        let mut query = Query::new(scene.place(), scene.goal()).by(scene.mover.clone());
        query.or_closest = seed % 5 < 3;
        query.leave_walls = true;
        query.max_cost = (seed % 5 == 4).then_some(30.0);
        let mut search = Search::new(query.clone());
        let answer = loop {
            match search.run(&scene.map, &mut Budget::new(12_000)) {
                Some(answer) => break answer.ok(),
                None => (0..2).for_each(|_| scene.edit()),
            }
            scene.maintain();
        };
        let [mended, fresh] = [answer, scene.map.find_path(&query).ok()]
            .map(|it| it.map(|path| (path.is_partial(), path.cost())));
        let is_same = mended
            .zip(fresh)
            .map_or(mended == fresh, |(a, b)| a.0 == b.0 && is_close(a.1.into(), b.1.into()));
        assert!(is_same, "seed {seed}: {mended:?} and not {fresh:?}");
    }
}

#[test]
fn edits_in_every_frame_do_not_make_a_long_search_overdraw() {
    const BUDGET: u64 = 400_000;
    let is_ring = |pos: Pos| (pos.x - 60).abs().max((pos.y - 60).abs()) == 2;
    let mut map =
        Map::from_fn(Shape::new(70, 70), |pos| if is_ring(pos) { Tile::BLOCKED } else { Tile::OPEN })
            .unwrap();
    let mut mover = Mover::DEFAULT;
    mover.set_turn_cost(0.4);
    let mut query = Query::new(Pos::new(5, 5), Pos::new(60, 60)).by(mover);
    query.or_closest = true;
    let mut search = Search::new(query.clone());
    for frame in 0.. {
        map.set_tile(Pos::new(1, 2 + frame % 20), Tile::cost(2.0 + frame as f32)).unwrap();
        let mut budget = Budget::new(BUDGET);
        let answer = search.run(&map, &mut budget);
        assert!(budget.spent() < 2 * BUDGET, "frame {frame}");
        if let Some(answer) = answer {
            assert!(frame > 3);
            return assert_eq!(answer.unwrap().cost(), map.find_path(&query).unwrap().cost());
        }
    }
}
