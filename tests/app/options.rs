//! Options that hold while an agent walks, and paths that the game makes.

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

#[test]
fn a_total_limit_counts_what_was_walked_before_a_new_plan() {
    for manners in MANNERS {
        let mut game = Game::new("....... S.....G");
        let agent = game.walker('S', PathRequest::to(at(6, 0)).max_total_cost(6.0).or_closest());
        game.set_manners(agent, manners);
        game.run(12);
        game.paint(at(4, 0), NavTile::BLOCKED);
        game.run(80);
        assert_eq!((game.entered(agent).len(), game.position(agent)), (6, Vec2::new(5.0, 1.0)));
    }
}

#[test]
fn a_total_limit_holds_through_a_tour() {
    let mut game = Game::new("S..a...");
    let agent = game.walker('S', PathRequest::through([at(3, 0), at(0, 0), at(3, 0)]).max_total_cost(8.0));
    game.run(80);
    assert_eq!(game.entered(agent).len(), 6);
    assert_eq!(game.answer(agent), Some(Err(PathError::OverCostLimit)));
}

#[test]
fn a_shortcut_that_opens_is_taken_on_request() {
    for (takes, steps) in [(false, 10), (true, 4)] {
        let mut game = Game::new("..... .###. .###. S.#.G");
        let request = PathRequest::to(at(4, 0));
        let agent = game.walker('S', if takes { request.taking_shortcuts() } else { request });
        game.update();
        game.paint(at(2, 0), NavTile::OPEN);
        game.arrive(agent);
        assert_eq!(game.entered(agent).len(), steps);
    }
}

#[test]
fn a_retreat_does_not_run_past_the_threat() {
    let mut game = Game::new("##.###### ##.###### ##.###### ##.###### ##.###### .........");
    let flee = |game: &mut Game, goal| {
        game.ask(four_way(), PathRequest::to(goal).starting_at(at(2, 0))).map(|path| path.end())
    };
    assert_eq!(flee(&mut game, Goal::away_from(at(3, 0), 5.0)), Ok(at(2, 5)));
    game.paint(at(2, 3), NavTile::BLOCKED);
    assert_eq!(flee(&mut game, Goal::away_from(at(3, 0), 5.0)), Ok(at(8, 0)));
    assert_eq!(flee(&mut game, Goal::retreat_from(at(3, 0), 5.0, 2.0)), Err(PathError::Unreachable));
}

#[test]
fn fences_and_low_obstacles_block_the_way_but_not_the_sight() {
    let mut game = Game::new("... ### ...");
    game.paint(at(1, 0), NavTile::OPEN.with_fence(NavDirection::East));
    game.spawn((centre(at(1, 2)), NavObstacle::default().see_through()));
    game.update();
    for y in [0, 2] {
        assert!(game.grid().line_of_sight(at(0, y), at(2, y)));
        assert!(!game.grid().is_reachable(&Mover::default(), at(0, y), at(2, y)));
    }
}

#[test]
fn a_query_for_an_entity_leaves_out_its_own_obstacle_and_finds_others() {
    let mut game = Game::new("S...G");
    let unit = game.walker('S', (NavObstacle::default(), ExtraCost::new(5.0, Footprint::radius(2.0))));
    let foe = game.spawn((centre(at(4, 0)), NavObstacle::default()));
    game.update();
    let ask = move |nav: NavQuery| {
        assert_eq!(nav.tile(unit), Some(at(0, 0)));
        assert_eq!(nav.find_path(unit, Goal::beside(foe)).map(|path| path.cost()), Ok(3.0));
        assert_eq!(nav.movement_range(unit, 2.0).unwrap().iter().len(), 3);
        let located = nav.locate_goal(unit, Goal::beside(foe)).unwrap();
        assert_eq!(nav.grid().find_path(at(2, 0), located).map(|path| path.end()), Ok(at(3, 0)));
        assert_eq!(nav.grid().find_path(at(0, 0), at(1, 0)), Err(PathError::StartBlocked));
    };
    game.world_mut().run_system_once(ask).unwrap();
}

#[test]
fn a_path_of_the_games_own_tiles_is_checked_and_walked_as_it_is() {
    for manners in MANNERS {
        let mut game = Game::new(".2. S.#");
        game.update();
        let tiles = [at(0, 0), at(0, 1), at(1, 1), at(1, 0)];
        let path = game.grid().path_along(&four_way(), tiles).unwrap();
        assert_eq!(path.cost(), 4.0);
        let wrong = game.grid().path_along(&four_way(), [at(0, 0), at(1, 0), at(2, 0)]);
        assert_eq!(wrong, Err(PathError::IllegalStep(2)));
        let turn = game.grid().path_up_to(&four_way(), &path, 3.5).unwrap();
        assert_eq!((turn.end(), turn.cost(), turn.is_partial()), (at(1, 1), 3.0, true));
        let agent = game.walker('S', path);
        game.set_manners(agent, manners);
        game.arrive(agent);
        assert_eq!(game.entered(agent), tiles[1..]);
    }
}

#[test]
fn neighbours_are_the_steps_and_links_that_a_mover_may_take() {
    let mut game = Game::new("#3. S.. ...");
    game.spawn(NavLink::one_way(at(0, 1), at(2, 2)).cost(5.0));
    game.update();
    let mut neighbours: Vec<_> = game.grid().neighbours(&four_way(), at(0, 1)).collect();
    neighbours.sort_by_key(|neighbour| (neighbour.0.x, neighbour.0.y));
    assert_eq!(neighbours, [(at(0, 0), 1.0), (at(1, 1), 1.0), (at(2, 2), 5.0)]);
    assert_eq!(game.grid().neighbours(&four_way(), at(0, 2)).len(), 0);
}

#[test]
fn a_message_names_the_tiles_that_changed() {
    let mut game = Game::from_fn(UVec2::splat(20), |_| NavTile::OPEN);
    let changes = |game: &mut Game| {
        game.update();
        let mut messages = game.world_mut().resource_mut::<Messages<NavTilesChanged>>();
        messages.drain().map(|message| message.tiles().map(<[_]>::to_vec)).collect::<Vec<_>>()
    };
    assert_eq!(changes(&mut game), [None]);
    assert_eq!(changes(&mut game), []);
    let edits = [at(1, 1), at(99, 0), at(2, 2)].map(|pos| (pos, NavTile::BLOCKED));
    assert!(game.grid_mut().set_tiles(edits).is_err());
    game.spawn((centre(at(5, 5)), NavObstacle::default()));
    assert_eq!(changes(&mut game), [Some(vec![at(1, 1), at(2, 2), at(5, 5)])]);
}
