//! Orders and bodies that a game disturbs at an awkward moment.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;
use crate::saving::files::{load, save_entities, twin_games};

fn field() -> Game {
    Game::walled(12, 7, |_, _| false)
}

fn walker(game: &mut Game, start: NavPos, parts: impl Bundle) -> Entity {
    let agent = game.spawn((centre(start), FollowPath::new(4.0)));
    game.edit(agent).insert(parts).id()
}

#[test]
fn a_disc_that_waits_for_room_arrives_once() {
    let mut game = field();
    walker(&mut game, at(8, 3), (Steering::new(0.4), HoldGround));
    let late = walker(&mut game, at(1, 3), (Steering::new(0.4), PathRequest::to(at(8, 3)).or_wait()));
    game.run(200);
    assert_eq!(game.arrivals(late).len(), 1);
}

#[test]
fn a_disc_that_waits_for_room_moves_up_when_the_player_walks_off() {
    let mut game = field();
    let player = game.spawn((centre(at(8, 3)), Steering::new(0.4)));
    let late = walker(&mut game, at(1, 3), (Steering::new(0.4), PathRequest::to(at(8, 3)).or_wait()));
    game.run(100);
    for step in 1..=15 {
        game.edit(player).insert(placed(8.0 + 0.2 * step as f32, 3.0));
        game.update();
    }
    game.run(60);
    assert!(game.position(late).distance(Vec2::new(8.0, 3.0)) < 0.05, "{}", game.position(late));
}

#[test]
fn a_way_through_unloaded_ground_ends_when_that_comes_back_with_walls() {
    let (mut game, layout) = (Game::empty(), GridLayout::new(Vec2::splat(TILE)));
    // A chunk this large counts as rewritten whole, so the paths across it are priced again.
    let insert = |game: &mut Game, x, wall| {
        let tile = |pos: NavPos| if pos.x == wall { NavTile::BLOCKED } else { NavTile::OPEN };
        game.grid_mut().insert_chunk(layout, IVec2::new(x, 0), UVec2::new(12, 400), tile).unwrap();
    };
    for x in [0, 12, 24] {
        insert(&mut game, x, -1);
    }
    game.grid_mut().remove_chunk(at(12, 0));
    let agent = walker(&mut game, at(20, 1), PathRequest::to(at(30, 1)).leaving_walls());
    game.run_until(|game| game.position(agent).x > 20.1);
    insert(&mut game, 12, 22);
    game.run(100);
    assert!(game.position(agent).x < 21.5, "{}", game.position(agent));
}

#[test]
fn an_arrival_that_is_due_when_the_game_is_saved_comes_after_the_load() {
    let [mut game, mut loaded] = twin_games("... ...");
    let agent = walker(&mut game, at(1, 1), PathRequest::to(at(1, 1)));
    game.follow(agent).set_paused(true);
    game.run(3);
    assert_eq!(game.arrivals(agent).len(), 0);
    game.follow(agent).set_paused(false);
    let twin = load(&mut loaded, &save_entities(&game, &[agent]))[&agent];
    loaded.run(3);
    assert_eq!(loaded.arrivals(twin).len(), 1);
}

#[test]
fn a_request_that_comes_in_every_frame_is_a_repeat_while_its_agent_is_disabled() {
    let mut game = field();
    let order = PathRequest::to(at(11, 3)).or_closest().max_total_cost(3.0);
    let agent = walker(&mut game, at(0, 3), ());
    for frame in 0..80 {
        match frame {
            30 => _ = game.edit(agent).insert(Disabled),
            40 => _ = game.edit(agent).remove::<Disabled>(),
            _ => {}
        }
        game.edit(agent).insert(order.clone());
        game.update();
    }
    assert_near(game.position(agent).x, 3.0);
}

#[test]
fn a_held_body_is_stuck_before_a_jump_too() {
    let mut game = Game::new("..... ...G. .S.## ##.##");
    let parts = (Mover::default().platformer(Jump::new(2, 2)), FollowPath::new(4.0).velocity_only());
    let agent = game.walker('S', (parts, game.request()));
    game.run(100);
    assert_eq!(game.state(agent), MotionState::Stuck);
}

#[test]
fn an_avoider_turns_back_from_ground_that_its_new_mover_bans() {
    let water = NavTile::OPEN.with_terrain(WATER);
    let mut game = Game::from_fn(UVec2::new(5, 1), |pos| if pos.x == 1 { water } else { NavTile::OPEN });
    let agent = walker(&mut game, at(0, 0), (AvoidOthers, PathRequest::to(at(4, 0))));
    game.run_until(|game| game.position(agent).x > 0.1);
    game.edit(agent).insert(Mover::default().ban(WATER));
    for _ in 0..30 {
        game.update();
        assert!(game.position(agent).x < 0.5, "{}", game.position(agent));
    }
}

#[test]
fn a_physics_avoider_that_is_put_behind_a_thin_wall_is_not_drawn_through_it() {
    let fenced = NavTile::OPEN.with_wall(NavDirection::West);
    let mut game = Game::from_fn(UVec2::new(5, 1), |pos| if pos.x == 2 { fenced } else { NavTile::OPEN });
    let agent = walker(&mut game, at(1, 0), (AvoidOthers, FollowPath::new(4.0).velocity_only()));
    game.run(5);
    game.edit(agent).insert(centre(at(2, 0)));
    for _ in 0..5 {
        game.update();
        assert_eq!(game.get::<NavMotion>(agent).unwrap().velocity(), Vec2::ZERO);
    }
}

#[test]
fn a_fall_into_a_zone_ends_the_move() {
    let (mut game, zones) = (Game::new("S.. ..G ###"), CostLayer(0));
    game.update();
    game.grid_mut().set_layer_costs(zones, [(at(0, 1), 1.0)]).unwrap();
    let mover = Mover::default().platformer(Jump::new(1, 1)).ends_move_on(zones);
    assert_eq!(game.solve(mover.clone()).err(), Some(PathError::Unreachable));
    let path = game.ask(mover, game.request().or_closest()).unwrap();
    assert_eq!((path.end(), path.is_partial(), path.cost()), (at(0, 1), true, 1.0));
}

#[test]
fn a_pushed_obstacle_slides_along_walls_as_others_do() {
    let [plain, solid] = [false, true].map(|is_obstacle| {
        let mut game = Game::walled(8, 12, |x, _| x == 0);
        let agent = walker(&mut game, at(1, 9), Steering::new(0.25));
        if is_obstacle {
            game.edit(agent).insert(NavObstacle::default());
        }
        game.run(3);
        game.edit(agent).push(Vec2::new(-6.0, -14.0));
        game.run(40);
        game.position(agent)
    });
    assert!(plain.distance(solid) < 1e-3, "{plain} and {solid}");
}

#[test]
fn a_platformer_that_falls_into_banned_ground_gets_out_through_the_air() {
    for manners in [Manners::Alone, Manners::Avoiding] {
        let mut game = Game::from_fn(UVec2::new(7, 4), |pos| match (pos.x, pos.y) {
            (3, 1) => NavTile::OPEN.with_terrain(WATER),
            (3, 2) | (_, 3) => NavTile::OPEN,
            _ => NavTile::BLOCKED,
        });
        let agent = walker(&mut game, at(3, 3), Mover::default().platformer(Jump::new(1, 1)).ban(WATER));
        game.set_manners(agent, manners);
        game.run(100);
        let end = game.position(agent);
        assert!([Vec2::new(2.0, 3.0), Vec2::new(4.0, 3.0)].contains(&end), "{manners:?} is at {end}");
    }
}

#[test]
fn one_that_steps_out_of_a_wall_goes_on_if_its_exit_is_built_upon_too() {
    for manners in MANNERS {
        let mut game = Game::walled(8, 1, |_, _| false);
        let agent = walker(&mut game, at(0, 0), ());
        game.set_manners(agent, manners);
        game.run(3);
        game.grid_mut().set_tile(at(0, 0), NavTile::BLOCKED).unwrap();
        game.run_until(|game| game.position(agent).x > 0.6);
        game.grid_mut().set_tile(at(1, 0), NavTile::BLOCKED).unwrap();
        game.run(100);
        assert!(game.position(agent).x > 1.5, "{manners:?} is at {}", game.position(agent));
    }
}

#[test]
fn a_standing_order_takes_back_one_that_has_stepped_out_from_under_an_obstacle() {
    for manners in MANNERS {
        let mut game = field();
        let flag = game.spawn(centre(at(4, 3)));
        let agent = walker(&mut game, at(2, 3), PathRequest::to(flag).tracking());
        game.set_manners(agent, manners);
        game.run(40);
        let obstacle = game.spawn((centre(at(4, 3)), NavObstacle::default()));
        game.run(40);
        assert!(game.position(agent).distance(Vec2::new(4.0, 3.0)) > 0.9, "{manners:?}");
        game.edit(obstacle).despawn();
        game.run(60);
        assert!(game.position(agent).distance(Vec2::new(4.0, 3.0)) < 0.1, "{manners:?}");
    }
}

#[test]
fn a_tracking_disc_whose_place_is_taken_goes_to_another_in_its_goal() {
    // The other place is dearer, so the new path leads to the old one.
    let mut game =
        Game::from_fn(UVec2::new(12, 7), |pos| NavTile::cost(if pos == at(6, 4) { 2.0 } else { 1.0 }));
    let target = game.spawn((centre(at(6, 3)), NavObstacle::default()));
    let agent =
        walker(&mut game, at(5, 3), (Steering::new(0.4), PathRequest::to(Goal::beside(target)).tracking()));
    game.run(20);
    // Only the game moves this one, so the disc has to give way.
    let intruder = game.spawn((centre(at(5, 2)), AvoidOthers));
    for step in 1..=10 {
        game.edit(intruder).insert(placed(5.0, 2.0 + step as f32 / 10.0));
        game.run(2);
    }
    game.run(300);
    let way = game.position(agent).round() - Vec2::new(6.0, 3.0);
    assert_eq!(way.length(), 1.0, "{}", game.position(agent));
}

#[test]
fn a_disc_that_is_an_obstacle_is_not_pushed_from_its_place() {
    let mut game = Game::walled(12, 2, |_, _| false);
    let guard =
        game.spawn((placed(5.0, 0.3), FollowPath::new(4.0), Steering::new(0.45), NavObstacle::default()));
    game.run(3);
    walker(&mut game, at(1, 1), (Steering::new(0.45), PathRequest::to(at(10, 1))));
    for _ in 0..60 {
        game.update();
        assert!(game.position(guard).distance(Vec2::new(5.0, 0.3)) < 1e-4, "{}", game.position(guard));
    }
}

#[test]
fn a_disc_does_not_arrive_on_a_tile_from_which_it_was_just_taken() {
    let mut game = field();
    let tour = PathRequest::through([Goal::within(at(3, 3), 2.0), Goal::within(at(2, 3), 2.0)]);
    let agent = walker(&mut game, at(2, 3), (Steering::new(0.4), tour));
    game.update();
    game.edit(agent).insert(centre(at(11, 3)));
    game.arrive(agent);
    assert_eq!((game.arrivals(agent), game.position(agent).x.round()), (vec![at(4, 3)], 4.0));
}

#[test]
fn a_push_goes_the_right_way_in_the_frame_in_which_its_agent_gets_a_parent() {
    for manners in MANNERS {
        let mut game = field();
        let ship = game.spawn(Transform::from_xyz(4.0 * TILE, 0.0, 0.0));
        let agent = walker(&mut game, at(5, 3), ());
        game.set_manners(agent, manners);
        game.grid_mut().set_tiles((0..7).map(|y| (at(6, y), NavTile::BLOCKED))).unwrap();
        game.run(3);
        game.edit(agent).insert((ChildOf(ship), centre(at(1, 3)))).push(Vec2::X * 40.0 * TILE);
        game.run(40);
        let x = game.get::<Transform>(agent).unwrap().translation.x - centre(at(1, 3)).translation.x;
        assert!(x < 0.5 * TILE, "{manners:?} has moved by {x}");
    }
}

#[test]
fn a_disc_that_is_thrown_back_from_its_goal_still_arrives_on_it() {
    let mut game = field();
    let parts = (FollowPath::new(1.0), Steering::new(0.4), PathRequest::to(at(10, 3)));
    let agent = walker(&mut game, at(7, 3), parts);
    game.run_until(|game| game.position(agent).x > 9.8);
    game.edit(agent).insert(placed(8.4, 3.0));
    game.arrive(agent);
    assert_near(game.position(agent).x, 10.0);
}

#[test]
fn a_rollback_past_a_new_chunk_keeps_the_tilemap_above_out_of_it() {
    let mut game = Game::empty();
    let insert = |game: &mut Game| {
        let layout = GridLayout::new(Vec2::splat(TILE));
        game.grid_mut().insert_chunk(layout, IVec2::ZERO, UVec2::splat(4), |_| NavTile::OPEN).unwrap();
        game.update();
    };
    insert(&mut game);
    let (rock, tile_size) = (UVec2::ONE, Vec2::splat(TILE));
    let rocks =
        NavTileArray::from_fn(UVec2::splat(4), tile_size, |tile| (tile == rock).then_some(NavTile::BLOCKED));
    let rocks = game.spawn((rocks.unwrap(), Transform::default()));
    game.update();
    let snapshot = NavSnapshot::take(game.world_mut());
    insert(&mut game);
    snapshot.restore(game.world_mut());
    game.update();
    assert_eq!(game.grid().cost(&Mover::default(), at(1, 1)), None);
    game.world_mut().get_mut::<NavTileArray>(rocks).unwrap().set(rock, None).unwrap();
    game.update();
    assert_eq!(game.grid().cost(&Mover::default(), at(1, 1)), Some(1.0));
}

#[test]
fn a_big_avoider_gets_off_one_that_cannot_move() {
    for (size, is_first) in [(2, true), (2, false), (3, true), (3, false)] {
        let (mut game, to_centre) = (field(), (size - 1) as f32 / 2.0);
        let body = (placed(4.0 + to_centre, 2.0 + to_centre), Mover::default().size(size), AvoidOthers);
        let both = [game.spawn(body.clone()), game.spawn(body)];
        let (mobile, fixture) = (both[usize::from(!is_first)], both[usize::from(is_first)]);
        game.edit(mobile).insert(FollowPath::new(4.0));
        game.run(100);
        let apart = (game.position(mobile) - game.position(fixture)).abs().max_element();
        assert!(apart > size as f32 - 0.01, "size {size} is {apart} off");
    }
}

#[test]
fn an_avoider_that_tracks_a_group_does_not_push_its_only_disc_about() {
    let mut game = field();
    let group = game.spawn(Formation::line(1.0));
    let member = walker(&mut game, at(6, 3), (Steering::new(0.4), InFormation(group)));
    walker(&mut game, at(1, 3), (AvoidOthers, PathRequest::to(group).tracking()));
    game.run(200);
    assert!(game.position(member).distance(Vec2::new(6.0, 3.0)) < 0.1, "{}", game.position(member));
}

#[test]
fn a_disc_takes_a_link_to_the_free_part_of_its_goal() {
    let mut game = Game::walled(12, 7, |x, _| x == 8);
    game.spawn(NavLink::two_way(at(1, 6), at(9, 6)));
    walker(&mut game, at(4, 3), (Steering::new(0.4), HoldGround));
    let request = PathRequest::to(Goal::any_of([at(4, 3), at(11, 0)]));
    let late = walker(&mut game, at(2, 3), (Steering::new(0.4), request));
    game.run(300);
    assert_eq!(game.arrivals(late), [at(11, 0)]);
}
