//! Movers that borrow another's landmarks, and maps with many costs or many links.

use tilenav::{Link, Map, Mover, Passage, Pos, Query, Shape, Terrain, Tile};

use crate::scene::{Mix, Scene};
use crate::searches::check_paths_from_one_start;
use crate::seeds;

fn pricing(mover: &Mover, passage: Passage) -> Mover {
    let mut mover = mover.clone();
    mover.set_terrain(Terrain(1), passage);
    mover
}

#[test]
fn borrowed_landmarks_leave_paths_optimal_and_save_nodes() {
    let (mut guided, mut unguided) = (0, 0);
    for seed in seeds(6) {
        let mut scene = Scene::new(seed, Mix::Costs, 84..100);
        for pos in [(); 900].map(|()| scene.pos()) {
            scene.model.tiles.entry(pos).and_modify(|tile| tile.terrain = Terrain(1));
            scene.map.set_tile(pos, scene.model.tiles[&pos]).unwrap();
        }
        let passages = [3.0, 0.5, 1.5, 8.0].map(Passage::Cost).into_iter().chain([Passage::Banned]);
        let movers: Vec<Mover> = passages.map(|passage| pricing(&scene.mover, passage)).collect();
        scene.map.index_only(movers.iter().chain([&Mover::DEFAULT]));
        scene.map.settle();
        for mover in movers {
            scene.mover = mover;
            scene.churn();
            let expanded = check_paths_from_one_start(&mut scene, 24, &format!("seed {seed}"));
            (guided, unguided) = (guided + expanded[0], unguided + expanded[1]);
        }
    }
    assert!(4 * guided < 3 * unguided, "{guided} nodes against {unguided}");
}

#[test]
fn further_movers_take_no_landmarks_of_their_own() {
    let tile = |pos: Pos| match (pos.x / 5 + pos.y / 7) % 5 {
        0 if pos.y % 3 == 0 => Tile::BLOCKED,
        kind => with_terrain(kind == 1),
    };
    let bytes = |kinds: u8| {
        let mut map = Map::from_fn(Shape::new(128, 128), tile).unwrap();
        let movers: Vec<Mover> =
            (1..kinds).map(|kind| pricing(&Mover::DEFAULT, Passage::Cost(kind.into()))).collect();
        map.index_only(movers.iter().chain([&Mover::DEFAULT]));
        map.settle();
        map.memory().grid + map.memory().indexes
    };
    let (all, one) = (bytes(12), bytes(1));
    assert!((all - one) / 11 < one / 3, "{all} against {one}");
}

fn with_terrain(has_terrain: bool) -> Tile {
    let mut tile = Tile::OPEN;
    tile.terrain = Terrain(has_terrain.into());
    tile
}

#[test]
fn hundreds_of_different_costs_match_dijkstra() {
    for seed in seeds(4) {
        let mut scene = Scene::new(seed, Mix::Costs, 70..80);
        for _ in 0..3 {
            for pos in [(); 400].map(|()| scene.pos()) {
                let tile = Tile::cost(f32::from(scene.rng.u16(100..2000)) / 256.0);
                scene.model.tiles.insert(pos, tile);
                scene.map.set_tile(pos, tile).unwrap();
            }
            scene.maintain();
            check_paths_from_one_start(&mut scene, 20, &format!("seed {seed}"));
        }
    }
}

#[test]
fn many_short_links_match_dijkstra() {
    for seed in seeds(24) {
        let mut scene = Scene::new(seed, Mix::Plain, if seed % 4 == 0 { 76..90 } else { 30..40 });
        let reach = scene.rng.i32(2..14);
        for _ in 0..3 {
            for _ in 0..scene.rng.u8(4..40) {
                let (from, [x, y]) = (scene.place(), [(); 2].map(|()| scene.rng.i32(-reach..=reach)));
                let link =
                    Link::new(from, Pos::new(from.x + x, from.y + y), [1.0, 2.5, 9.0][scene.rng.usize(..3)]);
                scene.map.add_link(link).unwrap();
                scene.model.links.push(link);
            }
            scene.churn();
            check_paths_from_one_start(&mut scene, 30, &format!("seed {seed}"));
        }
    }
}

#[test]
fn links_that_are_no_shortcuts_leave_the_estimate_as_it_was() {
    let mut map = Map::from_fn(Shape::new(60, 60), |_| Tile::OPEN).unwrap();
    for index in 0..200 {
        let from = Pos::new(index % 20 * 3, 20 + index / 20 * 4);
        map.add_link(Link::new(from, Pos::new(from.x + 2, from.y), 2.0)).unwrap();
    }
    let path = map.find_path(&Query::new(Pos::new(0, 10), Pos::new(59, 10))).unwrap();
    assert!(path.expanded() < 10, "{} nodes", path.expanded());
}
