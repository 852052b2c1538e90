//! What is local costs locally. Work and bytes are counted here, never timed.

use std::time::Duration;

use tilenav::crowd::{Crowd, Event, Place, Settings};
use tilenav::limits::MAX_OFFSET;
use tilenav::{
    Budget, Field, Goal, Lattice, Link, Map, MapError, Mover, PathError, Pos, Query, Search, Shape, Tile,
};

fn chunk(x: i32, y: i32) -> Shape {
    Shape::new(32, 32).at(Pos::new(32 * x, 32 * y))
}

/// Short walls, so that searches have work to do and everything is joined.
fn ground(pos: Pos) -> Tile {
    let is_wall = pos.x.rem_euclid(8) == 4 && (pos.y + 3 * pos.x.div_euclid(8)).rem_euclid(9) < 6;
    if is_wall { Tile::BLOCKED } else { Tile::OPEN }
}

fn load(map: &mut Map, part: Shape) {
    let bounds = map.levels().fold(part, Shape::union);
    map.set_bounds(bounds).unwrap();
    map.set_tiles(part.tiles().map(|pos| (pos, ground(pos)))).unwrap();
}

fn unload(map: &mut Map, part: Shape) {
    map.set_tiles(part.tiles().map(|pos| (pos, Tile::BLOCKED))).unwrap();
}

fn world(parts: impl IntoIterator<Item = Shape>) -> Map {
    let mut map = Map::default();
    parts.into_iter().for_each(|part| load(&mut map, part));
    map.settle();
    map
}

fn bytes(map: &Map) -> usize {
    map.memory().grid + map.memory().indexes
}

fn work(task: impl FnOnce(&mut Budget)) -> u64 {
    let mut budget = Budget::unlimited();
    task(&mut budget);
    budget.spent()
}

#[test]
fn chunks_at_the_ends_of_the_world_cost_what_neighbours_do_and_every_query_ends() {
    let last = MAX_OFFSET as i32 / 32;
    for lattice in [Lattice::Square, Lattice::Sheared, Lattice::HexRowOdd] {
        let corners = |low, high| {
            [(low, low), (high, low), (low, high), (high, high)].map(|(x, y)| chunk(x, y).lattice(lattice))
        };
        let (mut map, mover) = (world(corners(-last, last)), Mover::DEFAULT);
        assert!(bytes(&map) < 2 * bytes(&world(corners(0, 1))), "{lattice:?}");
        let (near, far, gap) = (chunk(-last, -last).corner, chunk(last, last).corner, Pos::new(7, 7));
        assert!(map.find_path(&Query::new(far, Pos::new(far.x + 30, far.y + 30))).is_ok());
        assert_eq!(map.find_path(&Query::new(near, far)), Err(PathError::Unreachable));
        assert_eq!(map.find_path(&Query::new(near, gap)), Err(PathError::GoalBlocked));
        assert_eq!(map.find_path(&Query::new(gap, near)), Err(PathError::StartBlocked));
        assert_eq!(map.tile(gap), Some(Tile::BLOCKED));
        assert!(map.nearest_open(&mover, gap).is_some() && !map.line_of_sight(near, far));
        assert!(map.random_reachable(&mover, far, 1e9, 1).is_some_and(|pos| chunk(last, last).contains(pos)));
        for goal in
            [gap.into(), Goal::InSight { centre: gap, range: 1e9 }, Goal::Away { centre: near, range: 1e9 }]
        {
            let mut query = Query::new(near, goal);
            query.or_closest = true;
            assert!(map.find_path(&query).is_ok_and(|path| path.is_partial()));
        }
        map.set_tile(near, Tile::cost(1e6)).unwrap();
        map.add_link(Link::new(Pos::new(near.x, near.y + 1), far, 2.0)).unwrap();
        assert_eq!(map.find_path(&Query::new(near, far)).map(|path| path.cost()), Ok(3.0));
    }
    let too_far = chunk(0, 0).union(chunk(2 * last, 0));
    assert!(matches!(Map::default().set_bounds(too_far), Err(MapError::TooFar { .. })));
}

#[test]
fn moving_window_keeps_its_size_its_field_and_its_landmarks() {
    let column = |x| Shape::new(32, 160).at(chunk(x, 0).corner);
    let (mut map, home) = (world((0..5).map(column).chain([chunk(0, -9)])), Pos::new(1, -9 * 32));
    let (size, mut field) = (bytes(&map), Field::new(home.into(), Mover::DEFAULT));
    let rebuild = work(|budget| {
        let mut fresh = Map::default();
        (0..5).for_each(|x| load(&mut fresh, column(x)));
        fresh.maintain(budget, 0);
    });
    let mut upkeep = 0;
    for x in 0..40 {
        // The field covers the window by way of a link, so it has nodes in each chunk that is dropped.
        map.add_link(Link::new(Pos::new(32 * (x + 4), 0), home, 1.0)).unwrap();
        field.update(&map, &mut Budget::unlimited()).unwrap();
        unload(&mut map, column(x));
        load(&mut map, column(x + 5));
        upkeep += work(|budget| map.maintain(budget, 0));
        assert!(map.is_settled() || x == 0, "move {x}");
        field.update(&map, &mut Budget::unlimited()).unwrap();
        let from = Pos::new(32 * (x + 6) - 1, 159);
        let best = map.find_path(&Query::new(from, home)).unwrap().cost();
        assert!((field.cost(from).unwrap() - best).abs() < 1e-2 && field.cost(Pos::new(32 * x, 0)).is_none());
    }
    assert!(bytes(&map) < size * 5 / 4, "{} bytes, from {size}", bytes(&map));
    assert!(upkeep / 40 < rebuild * 2 / 3, "{} for a move, {rebuild} for all", upkeep / 40);
}

#[test]
fn memory_is_given_back_once_most_of_the_world_is_gone() {
    let big = Shape::new(640, 640);
    let mut map = world([chunk(-2, 0)]);
    let size = bytes(&map);
    load(&mut map, big);
    map.set_bounds(chunk(-2, 0)).unwrap();
    assert!(bytes(&map) < 2 * size, "{} bytes, from {size}", bytes(&map));
    assert!(map.find_path(&Query::new(Pos::new(-64, 0), Pos::new(-33, 31))).is_ok());
}

#[test]
fn field_is_not_built_again_for_a_chunk_elsewhere() {
    let mut map = world([Shape::new(256, 256)]);
    let mut field = Field::new(Pos::new(1, 1).into(), Mover::DEFAULT);
    let whole = work(|budget| field.update(&map, budget).unwrap());
    for change in [load, unload] {
        change(&mut map, chunk(8, 7));
        let mending = work(|budget| field.update(&map, budget).unwrap());
        assert!(mending < whole / 10, "{mending} against {whole}");
        assert_eq!(
            field.cost(Pos::new(280, 250)).is_some(),
            map.cost(&Mover::DEFAULT, Pos::new(280, 250)).is_some()
        );
    }
}

#[test]
fn paused_search_loses_no_work_to_far_edits() {
    for has_costs in [false, true] {
        let slices = |edit: fn(&mut Map, u32)| {
            let mut map = world([Shape::new(200, 200), chunk(20, 20)]);
            let mud =
                Shape::new(200, 200).tiles().filter(|pos| has_costs && pos.x % 8 == 0 && pos.y % 3 == 0);
            map.set_tiles(mud.map(|pos| (pos, Tile::cost(2.0)))).unwrap();
            let mut search = Search::new(Query::new(Pos::new(1, 30), Pos::new(199, 150)));
            (1..100_000).find(|&slice| {
                edit(&mut map, slice);
                search.run(&map, &mut Budget::new(2000)).is_some()
            })
        };
        let undisturbed = slices(|_, _| {});
        assert!(undisturbed > Some(10), "{undisturbed:?}");
        let door = |map: &mut Map, slice| {
            map.set_tile(Pos::new(650, 650), [Tile::OPEN, Tile::BLOCKED][slice as usize % 2]).unwrap();
        };
        assert_eq!(slices(door), undisturbed, "{has_costs}");
    }
}

#[test]
fn crowd_keeps_its_homes_for_chunks_elsewhere_and_loses_only_routes_that_are_cut() {
    let (mut map, mut crowd) = (world([chunk(0, 0), chunk(1, 0)]), Crowd::default());
    let [resting, walking] = [(1, 2), (5, 60)].map(|(y, x)| {
        let id = crowd.add(
            &map,
            Mover::DEFAULT,
            Place { pos: Pos::new(1, y), offset: [0.0; 2] },
            Settings::new(4.0),
        );
        crowd.send(&map, id, &map.find_path(&Query::new(Pos::new(1, y), Pos::new(x + 1, y))).unwrap());
        id
    });
    crowd.advance(&map, Duration::from_secs(1));
    let before = (crowd.home(resting), crowd.distance_left(walking));
    assert!(before.0.is_some());
    for change in [load, unload] {
        change(&mut map, chunk(-1, 0));
        crowd.follow_map(&map);
        assert_eq!((crowd.home(resting), crowd.distance_left(walking)), before);
    }
    assert!(crowd.events().all(|event| event.1 != Event::Lost));
    // The new chunk takes the place in the tables of the one that the route led through.
    unload(&mut map, chunk(1, 0));
    load(&mut map, chunk(0, 1));
    crowd.follow_map(&map);
    assert_eq!(crowd.events().collect::<Vec<_>>(), [(walking, Event::Lost)]);
    assert_eq!(crowd.home(resting), before.0);
}

#[test]
fn crowd_agent_walks_out_of_a_gap_between_chunks() {
    let (map, mut crowd) = (world([chunk(0, 0), chunk(3, 0)]), Crowd::default());
    let (start, goal) = (Pos::new(40, 7), Pos::new(25, 7));
    let id = crowd.add(&map, Mover::DEFAULT, Place { pos: start, offset: [0.0; 2] }, Settings::new(4.0));
    let mut query = Query::new(start, goal);
    query.leave_walls = true;
    crowd.send(&map, id, &map.find_path(&query).unwrap());
    let mut last = 40.0;
    for _ in 0..60 {
        crowd.advance(&map, Duration::from_millis(100));
        let place = crowd.place(id).unwrap();
        let x = place.pos.x as f32 + place.offset[0];
        assert!((std::mem::replace(&mut last, x) - x).abs() <= 0.41, "it jumped to {x}");
    }
    assert_eq!(crowd.events().last(), Some((id, Event::Arrived(goal))));
}
