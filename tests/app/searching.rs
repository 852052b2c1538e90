use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

fn tiles(path: &Path) -> Vec<NavPos> {
    path.tiles().collect()
}

#[test]
fn cheap_road_beats_the_straight_way() {
    let mut game = Game::new("rrrrrrr ....... S.....G");
    assert_eq!(game.cost(), Some(4.75));
    let textbook = game.request().heuristic(Heuristic::MANHATTAN);
    assert_eq!(game.ask(four_way(), textbook).unwrap().cost(), 6.0);
}

#[test]
fn ties_favour_straight_runs() {
    let mut game = Game::new("#....G ...... ...... S....#");
    for request in [
        game.request(),
        game.request().heuristic(Heuristic::MANHATTAN),
        game.request().heuristic(Heuristic::NONE),
    ] {
        let path = game.ask(four_way(), request).unwrap();
        assert_eq!((path.cost(), path.waypoints().len()), (8.0, 4));
    }
}

#[test]
fn named_heuristic_gives_the_same_path_whatever_came_before() {
    let mut built = Game::new("....G ..... ..#.. ..... S....");
    let mut edited = Game::new("....G ..... ..... ..... S....");
    edited.cost();
    edited.paint(at(2, 2), NavTile::BLOCKED);
    let request = built.request().heuristic(Heuristic::MANHATTAN);
    let path = built.ask(four_way(), request.clone()).unwrap();
    assert_eq!(path.cost(), 8.0);
    assert_eq!(tiles(&path), tiles(&edited.ask(four_way(), request).unwrap()));
}

#[test]
fn spawn_order_of_tiles_does_not_change_the_path() {
    let paths = [1, 7, 24].map(|stride| {
        let mut game = Game::empty();
        let tilemap = game.spawn((tilemap_parts(TilemapSize::new(5, 5)), NavTilemap::default()));
        for index in (0..25).map(|index| index * stride % 25).filter(|&index| index != 12) {
            game.spawn_tile(tilemap, TilePos::new(index % 5, index / 5));
        }
        tiles(&game.ask(four_way(), PathRequest::to(at(4, 4)).starting_at(at(0, 0))).unwrap())
    });
    assert!(paths[0].len() == 9 && paths[0] == paths[1] && paths[0] == paths[2]);
}

#[test]
fn each_corner_rule_has_its_cost() {
    let mut game = Game::new(".... .#G. .S#. ....");
    for (rule, cost) in [
        (Diagonals::Never, 6.0),
        (Diagonals::Strict, 6.0),
        (Diagonals::OneSide, 4.2426),
        (Diagonals::Always, 1.414),
    ] {
        assert_near(game.solve(Mover::default().diagonals(rule)).unwrap().cost(), cost);
    }
}

#[test]
fn line_does_not_pass_where_two_walls_meet() {
    let mut game = Game::new("...G .#.. ..#. S...");
    let request = game.request().any_angle();
    let path = game.ask(Mover::default(), request).unwrap();
    assert_eq!((path.cost(), path.waypoints().len()), (6.0, 3));
}

#[test]
fn line_does_not_clip_a_wall() {
    let mut game = Game::new(".....G .#.... S.....");
    assert_near(game.solve(Mover::default()).unwrap().cost(), 5.8284);
    let request = game.request().any_angle();
    let path = game.ask(Mover::default(), request).unwrap();
    assert_near(path.cost(), 5.4721);
    assert!(!tiles(&path).contains(&at(1, 1)));
}

#[test]
fn start_equal_to_goal_is_a_path_of_one_tile() {
    let mut game = Game::new("... .S. ..G");
    let agent = game.walker_to('S', 'S');
    game.run(5);
    let path = game.answer(agent).unwrap().unwrap();
    assert_eq!((tiles(&path), path.cost(), game.position(agent)), (vec![at(1, 1)], 0.0, Vec2::ONE));
    game.edit(agent).insert(PathRequest::to(TilePos::new(2, 0)));
    game.arrive(agent);
    assert_eq!(
        game.heard(agent),
        [Heard::Found, Heard::Arrived(at(1, 1)), Heard::Found, Heard::Arrived(at(2, 0))]
    );
}

#[test]
fn blocked_start_fails_unless_walls_may_be_left() {
    let mut game = Game::new("#..G");
    for goal in [at(3, 0), at(0, 0)] {
        assert_eq!(
            game.ask(four_way(), PathRequest::to(goal).starting_at(at(0, 0))),
            Err(PathError::StartBlocked)
        );
        assert_eq!(game.grid().find_path(at(0, 0), goal), Err(PathError::StartBlocked));
    }
    let path = game.ask(four_way(), PathRequest::to(at(3, 0)).starting_at(at(0, 0)).leaving_walls()).unwrap();
    assert_eq!((tiles(&path), path.cost()), ((0..4).map(|x| at(x, 0)).collect(), 3.0));
}

#[test]
fn ends_off_the_map_fail_without_wrapping_to_the_next_row() {
    let mut game = Game::new("...G .... S...");
    assert_eq!(game.cost(), Some(5.0));
    for outside in [TilePos::new(4, 0), TilePos::new(0, 3), TilePos::new(u32::MAX, 0)] {
        assert_eq!(
            game.ask(four_way(), PathRequest::to(outside).starting_at(at(0, 0))),
            Err(PathError::GoalOutOfBounds)
        );
        assert_eq!(
            game.ask(four_way(), PathRequest::to(at(0, 0)).starting_at(outside)),
            Err(PathError::StartOutOfBounds)
        );
    }
}

#[test]
fn unreachable_goal_fails_once_and_succeeds_when_asked_after_an_opening() {
    let mut game = Game::new("...#... S..#..G ...#...");
    let agent = game.walker_to('S', 'G');
    game.run(3);
    game.paint(at(3, 2), NavTile::OPEN);
    game.run(3);
    assert_eq!(game.heard(agent), [Heard::Failed(PathError::Unreachable)]);
    assert_eq!(game.cost(), Some(8.0));
}

#[test]
fn textbook_walls_have_their_textbook_costs() {
    let maps = [
        ("........ ....#... ....#... ..S.#.G. ........ ........", 48.0),
        ("........ ....#... ..S.#.G. ....#... ........ ........", 68.0),
    ];
    for (drawing, cost) in maps {
        let mut game = Game::new(drawing);
        for request in [
            game.request(),
            game.request().heuristic(Heuristic::MANHATTAN),
            game.request().heuristic(Heuristic::OCTILE),
        ] {
            assert_eq!(game.ask(Mover::default().step_costs(10.0, 14.0), request).unwrap().cost(), cost);
        }
    }
}

const CUP: &str = "S......... .......... .......... ....###... ....#G#... ....#.#... .......... .......... .......... ..........";

#[test]
fn cup_has_its_textbook_costs() {
    let mut game = Game::new(CUP);
    let (free, manhattan) =
        (Mover::default().diagonals(Diagonals::Always), game.request().heuristic(Heuristic::MANHATTAN));
    assert_eq!(game.ask(free.clone().step_costs(1.0, 2.0), manhattan).unwrap().cost(), 13.0);
    assert_near(game.solve(free).unwrap().cost(), 10.0711);
    assert_near(game.solve(Mover::default()).unwrap().cost(), 11.2426);
    assert_eq!(game.solve(Mover::default().step_costs(10.0, 14.0)).unwrap().cost(), 112.0);
}

#[test]
fn a_better_estimate_expands_fewer_tiles() {
    let mut game = Game::new(CUP);
    let counts = [Heuristic::OCTILE.weight(3.0), Heuristic::OCTILE, Heuristic::CHEBYSHEV, Heuristic::NONE]
        .map(|heuristic| {
            let request = game.request().heuristic(heuristic);
            game.ask(Mover::default(), request).unwrap().expanded()
        });
    assert!(counts.is_sorted_by(|a, b| a < b), "{counts:?}");
}

#[test]
fn closed_tiles_reopen_only_when_asked() {
    let mut rng = fastrand::Rng::with_seed(1);
    let grid =
        NavGrid::from_fn(GridLayout::default(), UVec2::splat(60), |_| NavTile::cost(rng.u8(1..5).into()))
            .unwrap();
    let reopenings = |heuristic| {
        let request = PathRequest::to(at(59, 59)).starting_at(at(0, 0)).heuristic(heuristic);
        let mut search = bevy_tilenav::SearchStepper::new(&grid, &Mover::default(), &request).unwrap();
        let closed: Vec<NavPos> = std::iter::from_fn(|| search.step(&grid)).map(|step| step.closed).collect();
        closed.len() - closed.iter().collect::<std::collections::BTreeSet<_>>().len()
    };
    let overshooting = [1.1, 1.2, 1.3].map(|weight| Heuristic::MANHATTAN.weight(weight));
    assert_eq!(overshooting.map(reopenings), [0; 3]);
    assert_ne!(overshooting.map(|heuristic| reopenings(heuristic.reopening())), [0; 3]);
}
