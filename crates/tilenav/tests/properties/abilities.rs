//! More ability never reaches less, and no answer depends on when it is asked for.

use tilenav::{Budget, Diagonals, Direction, Map, Mover, Passage, Pos, Query, Search, Shape, Terrain, Tile};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

#[test]
fn laxer_mover_never_reaches_less() {
    let mut gains = 0;
    for seed in seeds(500) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..16);
        scene.churn();
        for pos in [(); 20].map(|()| scene.pos()) {
            let mut tile = scene.map.tile(pos).unwrap();
            tile.height = scene.rng.i16(0..4);
            scene.map.set_tile(pos, tile).unwrap();
        }
        scene.mover.set_climb(1, 2);
        let (start, mut laxer) = (scene.place(), scene.mover.clone());
        match seed % 4 {
            0 => laxer.set_climb(2, 3),
            1 if laxer.diagonals == Diagonals::Never => laxer.diagonals = Diagonals::Strict,
            1 if laxer.diagonals == Diagonals::Strict => laxer.diagonals = Diagonals::OneSide,
            1 => laxer.diagonals = Diagonals::Always,
            2 => laxer.size = 1,
            _ => {
                scene.mover.set_terrain(Terrain(1), Passage::Banned);
                laxer.set_terrain(Terrain(1), Passage::Cost(9.0));
            }
        }
        let Ok(strict) = scene.map.reach(&scene.mover, start, f32::INFINITY) else { continue };
        let lax = scene.map.reach(&laxer, start, f32::INFINITY).unwrap();
        for (pos, cost) in strict.iter() {
            assert!(lax.cost(pos).is_some_and(|own| own <= cost * 1.0001), "seed {seed}: {pos}");
        }
        gains += u32::from(lax.iter().len() > strict.iter().len());
    }
    assert!(gains > 50, "only {gains} reached more");
}

#[test]
fn larger_limit_walks_further_along_the_same_way() {
    for seed in seeds(300) {
        let mut scene = Scene::new(seed, Mix::Everything, 4..20);
        scene.churn();
        let mut query = Query::new(scene.place(), scene.goal()).by(scene.mover.clone());
        query.or_closest = true;
        let mut so_far: Vec<Pos> = Vec::new();
        for limit in [0.0, 1.0, 2.5, 6.0, 20.0, f32::INFINITY] {
            query.max_cost = Some(limit * scene.mover.straight);
            let tiles: Vec<Pos> = scene.map.find_path(&query).iter().flat_map(tilenav::Path::tiles).collect();
            assert!(tiles.starts_with(&so_far), "seed {seed}: with {limit}");
            so_far = tiles;
        }
    }
}

#[test]
fn paused_search_with_turns_is_the_cheapest_whenever_indexes_come_or_go() {
    let is_wall = |pos: Pos| (20..60).contains(&pos.x) && (20..60).contains(&pos.y);
    let mut map =
        Map::from_fn(Shape::new(80, 80), |pos| if is_wall(pos) { Tile::BLOCKED } else { Tile::OPEN })
            .unwrap();
    let mut mover = Mover::DEFAULT;
    mover.set_turn_cost(3.0);
    map.index_only([&mover]);
    let bare = map.snapshot();
    map.settle();
    let states = [bare, map.snapshot()];
    for seed in seeds(150) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let [start, goal] = [rng.i32(5..20), rng.i32(60..63)].map(|y| Pos::new(rng.i32(25..55), y));
        let mut query = Query::new(start, goal).by(mover.clone());
        query.end_facing = rng.choice(Direction::ALL);
        map.restore(&states[seed as usize % 4 / 3]);
        let (best, mut search, mut work) =
            (map.find_cost(&query).unwrap(), Search::new(query), Budget::unlimited());
        search.clone().run(&map, &mut work);
        let early = search.run(&map, &mut Budget::new(rng.u64(..work.spent())));
        map.restore(&states[1 - seed as usize % 4 / 3]);
        let path = early.or_else(|| search.run(&map, &mut Budget::unlimited())).unwrap().unwrap();
        assert!(is_close(path.cost().into(), best.into()), "seed {seed}: {} for {best}", path.cost());
    }
}

#[test]
fn regions_hold_what_is_joined_however_far_the_indexes_have_got() {
    for seed in seeds(150) {
        let mut scene = Scene::new(seed, Mix::Costs, 4..44);
        for _ in 0..3 {
            scene.churn();
            let start = scene.place();
            let (reached, own) =
                (scene.model.distances(&scene.mover, start), scene.map.region(&scene.mover, start));
            scene.maintain();
            for pos in [(); 12].map(|()| scene.pos()) {
                let region = scene.map.region(&scene.mover, pos);
                assert_eq!(region.is_some(), scene.model.cost(&scene.mover, pos).is_some(), "seed {seed}");
                assert_eq!(region.is_some() && region == own, reached.contains_key(&pos), "seed {seed}");
            }
        }
    }
}
