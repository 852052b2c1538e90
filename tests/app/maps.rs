use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

fn both_ways(game: &mut Game, mover: &Mover) -> [f32; 2] {
    let (start, goal) = (game.mark('S'), game.mark('G'));
    [(start, goal), (goal, start)]
        .map(|(from, to)| game.ask(mover.clone(), PathRequest::to(to).starting_at(from)).unwrap().cost())
}

#[test]
fn one_way_tile_is_passed_only_its_way() {
    assert_eq!(both_ways(&mut Game::new("..... .###. S.>.G"), &four_way()), [4.0, 8.0]);
}

#[test]
fn thin_walls_stop_steps_and_diagonals_past_their_end() {
    let mut game = Game::new(".... .... .SG.");
    game.paint(at(1, 0), NavTile::OPEN.with_wall(NavDirection::East));
    game.paint(at(2, 1), NavTile::OPEN.with_wall(NavDirection::West));
    assert_eq!([four_way(), Mover::default()].map(|mover| both_ways(&mut game, &mover)), [[5.0; 2]; 2]);
}

#[test]
fn joined_edges_are_crossed_straight_and_diagonally() {
    for (wrap, costs) in [(Wrap::X, [3.0, 2.4142]), (Wrap::None, [9.0, 7.8284])] {
        let mut game = Game::empty();
        game.spawn_tilemap(".......G ........ S.......", NavTilemap::default().wrap(wrap));
        assert_near(game.cost().unwrap(), costs[0]);
        assert_near(game.solve(Mover::default()).unwrap().cost(), costs[1]);
    }
}

#[test]
fn agent_leaves_by_one_edge_and_comes_in_at_the_other() {
    for avoids in [false, true] {
        let mut game = Game::empty();
        game.spawn_tilemap("S.....G.", NavTilemap::default().wrap(Wrap::X));
        let agent = game.walker_to('S', 'G');
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        for x in [-0.2, -0.4, 7.4, 7.2, 7.0, 6.8] {
            game.update();
            assert_near(game.position(agent).x, x);
        }
    }
}

#[test]
fn portal_is_found_and_jumped() {
    for avoids in [false, true] {
        let mut game = Game::new("P.S.....GQ");
        let link = game.spawn(NavLink::one_way(at(0, 0), at(9, 0)));
        assert_eq!(both_ways(&mut game, &four_way()), [4.0, 6.0]);
        let agent = game.walker_to('S', 'G');
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        game.run_until(|game| {
            assert!(!(2.1..7.9).contains(&game.position(agent).x));
            game.state(agent) == MotionState::Arrived
        });
        assert_eq!(game.entered(agent), [1, 0, 9, 8].map(|x| at(x, 0)));
        game.edit(link).despawn();
        assert_eq!(game.cost(), Some(6.0));
    }
}

#[test]
fn game_takes_over_at_a_link_and_hands_back() {
    for avoids in [false, true] {
        let (mut game, upstairs) = (Game::new("S."), NavLevel(1));
        game.spawn_tilemap(
            "...",
            (NavTilemap::default().level(upstairs), Transform::from_xyz(0.0, 10.0 * TILE, 0.0)),
        );
        game.spawn(NavLink::two_way(at(1, 0), at(0, 0).on(upstairs)).cost(3.0));
        let agent = game
            .walker('S', (FollowPath::new(4.0).waiting_at_links(), PathRequest::to(at(2, 0).on(upstairs))));
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        game.run(8);
        game.edit(agent).insert((centre(at(1, 5)), PathRequest::to(at(1, 0).on(upstairs))));
        game.run(8);
        assert_eq!((game.state(agent), game.position(agent)), (MotionState::AtLink, Vec2::new(1.0, 5.0)));
        game.follow(agent).finish_link();
        game.arrive(agent);
        let link = Heard::Link(at(1, 0), at(0, 0).on(upstairs));
        assert_eq!(
            game.heard(agent),
            [Heard::Found, link, Heard::Found, Heard::Arrived(at(1, 0).on(upstairs))]
        );
        assert_eq!((game.position(agent), game.get(agent)), (Vec2::new(1.0, 10.0), Some(&upstairs)));
    }
}

#[test]
fn each_mover_prices_terrain_its_own_way() {
    let mut game = Game::new("..... .~#+. S~~+G");
    let movers = [
        four_way(),
        four_way().terrain_cost(WATER, 1.0),
        four_way().terrain_cost(WATER, 0.5).terrain_cost(DOOR, 2.0),
    ];
    assert_eq!(movers.map(|mover| game.solve(mover).unwrap().cost()), [8.0, 8.0, 4.0]);
    assert_eq!(game.solve(four_way().only_on([WATER])), Err(PathError::StartBlocked));
}

#[test]
fn big_unit_passes_only_where_it_fits_and_pays_for_its_dearest_tile() {
    let mut game = Game::new("..3.. ..... ..#.. S..G.");
    let agent = game.walker('S', (four_way().size(2), PathRequest::to(at(3, 0))));
    game.arrive(agent);
    assert_eq!(
        (game.answer(agent).unwrap().unwrap().cost(), game.position(agent)),
        (11.0, Vec2::new(3.5, 0.5))
    );
    assert_eq!(game.solve(four_way().size(3)), Err(PathError::StartBlocked));
}

#[test]
fn obstacles_follow_their_entities_and_overlap() {
    let mut game = Game::new("..... .###. S...G");
    let [first, second] = [(); 2].map(|()| game.spawn((NavObstacle::default(), centre(at(2, 0)))));
    assert_eq!(game.cost(), Some(8.0));
    game.edit(first).despawn();
    assert_eq!(game.cost(), Some(8.0));
    game.edit(second).insert(centre(at(2, 2)));
    assert_eq!(game.cost(), Some(4.0));
    game.edit(second).insert(NavObstacle::new(Footprint::radius(2.0)));
    assert_eq!(game.cost(), None);
    game.edit(second).remove::<NavObstacle>();
    assert_eq!(game.cost(), Some(4.0));
}

#[test]
fn agent_is_an_obstacle_only_while_it_has_no_order() {
    let mut game = Game::new("S.A.G");
    let guard = game.walker('A', NavObstacle::default());
    assert_eq!(game.cost(), None);
    game.edit(guard).insert(PathRequest::to(at(3, 0)));
    game.run(8);
    assert_eq!(game.heard(guard), [Heard::Found, Heard::Arrived(at(3, 0))]);
    assert_eq!([2, 3].map(|x| game.grid().cost(&four_way(), at(x, 0))), [Some(1.0), None]);
}

#[test]
fn extra_costs_add_up_and_lift_exactly() {
    let mut game = Game::new("S.2.G");
    let fires =
        [0.1, 2.5].map(|cost| game.spawn((ExtraCost::new(cost, Footprint::radius(1.0)), centre(at(2, 0)))));
    assert_near(game.cost().unwrap(), 12.8);
    for fire in fires {
        game.edit(fire).despawn();
    }
    assert_eq!(game.cost(), Some(5.0));
}

#[test]
fn agent_that_is_disturbed_on_a_joined_edge_goes_on_across_it() {
    let mut game = Game::empty();
    game.tilemap = game.spawn_tilemap("S#.G .#.. .#..", NavTilemap::default().wrap(Wrap::X));
    let agent = game.walker_to('S', 'G');
    game.run(2);
    game.follow(agent).set_speed(5.0);
    game.run_until(|game| {
        assert!(!(0.5..2.5).contains(&game.position(agent).x));
        game.state(agent) == MotionState::Arrived
    });
}

#[test]
fn order_that_comes_after_the_sync_is_not_blocked_by_the_agents_own_obstacle() {
    let mut game = Game::new("S...G");
    let agent = game.walker('S', NavObstacle::default());
    game.update();
    let order = move |mut commands: Commands| _ = commands.entity(agent).insert(PathRequest::to(at(4, 0)));
    game.add_systems(Update, order.run_if(run_once).after(NavSystems::Sync).before(NavSystems::Plan));
    game.update();
    assert_eq!(game.heard(agent), [Heard::Found]);
}

#[test]
fn unit_that_the_game_moves_is_an_obstacle_from_its_arrival_on() {
    let mut game = Game::new("S...G");
    let unit = game.spawn((centre(at(0, 0)), NavObstacle::default(), PathRequest::to(at(4, 0))));
    for (x, blocks) in [(0, false), (2, false), (4, true), (3, true)] {
        game.edit(unit).insert(centre(at(x, 0)));
        game.update();
        assert_eq!(game.grid().cost(&Mover::default(), at(x, 0)).is_none(), blocks);
    }
}
