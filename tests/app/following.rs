use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const BEND: &str = "###G S...";

#[test]
fn pace_is_the_same_at_any_frame_rate() {
    for frames in [4, 12, 60, 240] {
        let mut game = Game::new("###. ###. ###G S...");
        game.set_frame_rate(frames);
        let agent = game.walker('S', (FollowPath::new(3.5), PathRequest::to(at(3, 3))));
        game.run(frames);
        assert!(
            game.position(agent).distance(Vec2::new(3.0, 0.5)) < 1e-3,
            "{frames}: {}",
            game.position(agent)
        );
    }
}

#[test]
fn fast_agent_stops_at_the_goal_and_reports_every_tile() {
    let mut game = Game::new(BEND);
    let agent = game.walker('S', (FollowPath::new(f32::MAX), PathRequest::to(at(3, 1))));
    game.run(3);
    assert_eq!(game.get::<Transform>(agent).unwrap().translation, centre(at(3, 1)).translation);
    assert_eq!(game.entered(agent), [at(1, 0), at(2, 0), at(3, 0), at(3, 1)]);
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(at(3, 1))]);
}

#[test]
fn agent_under_a_parent_ends_on_the_goal_and_keeps_its_z() {
    let mut game = Game::new(BEND);
    let space = Transform::from_xyz(40.0, -9.0, 5.0)
        .with_rotation(Quat::from_rotation_z(1.0))
        .with_scale(Vec3::splat(3.0));
    let local = space.compute_affine().inverse().transform_point3(Vec3::new(0.0, 0.0, 11.0));
    let parent = game.spawn(space);
    let agent =
        game.walker('S', (ChildOf(parent), Transform::from_translation(local), PathRequest::to(at(3, 1))));
    assert_eq!(game.arrive(agent), 20);
    assert!(
        game.get::<GlobalTransform>(agent).unwrap().translation().distance(Vec3::new(48.0, 16.0, 11.0))
            < 1e-3
    );
}

#[test]
fn paused_agent_stands_and_keeps_its_heading() {
    let mut game = Game::new(BEND);
    let agent = game.walker_to('S', 'G');
    game.run(2);
    assert_eq!(game.get::<NavMotion>(agent).unwrap().velocity(), Vec2::X * 4.0 * TILE);
    game.follow(agent).set_paused(true);
    game.run(9);
    let motion = game.get::<NavMotion>(agent).unwrap();
    assert_eq!(
        (motion.state(), motion.velocity(), motion.heading()),
        (MotionState::Paused, Vec2::ZERO, Some(Dir2::X))
    );
    game.follow(agent).set_paused(false);
    assert_eq!(game.arrive(agent), 18);
    assert_eq!(game.get::<NavMotion>(agent).unwrap().heading(), Some(Dir2::Y));
}

#[test]
fn dear_tiles_slow_only_those_who_ask() {
    let mut game = Game::new("S3.G");
    for (follow, frames) in [(FollowPath::new(4.0), 15), (FollowPath::new(4.0).slowed_by_cost(), 25)] {
        let agent = game.walker('S', (follow, PathRequest::to(at(3, 0))));
        assert_eq!(game.arrive(agent), frames);
    }
}

#[test]
fn physics_body_is_steered_and_never_moved() {
    for avoids in [false, true] {
        let mut game = Game::new(BEND);
        let agent = game.walker('S', (FollowPath::new(4.0).velocity_only(), PathRequest::to(at(3, 1))));
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        game.run(3);
        assert_eq!(game.position(agent), Vec2::ZERO);
        for _ in 0..40 {
            let velocity = game.get::<NavMotion>(agent).unwrap().velocity();
            game.edit(agent).get_mut::<Transform>().unwrap().translation += velocity.extend(0.0) / 20.0;
            game.update();
            assert!(
                game.grid()
                    .cost(&four_way(), game.grid().tile_at(game.position(agent) * TILE).unwrap())
                    .is_some()
            );
        }
        assert!(game.position(agent).distance(Vec2::new(3.0, 1.0)) < 0.03);
        assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(at(3, 1))]);
    }
}

#[test]
fn new_order_in_mid_step_brings_no_stop_and_no_jump() {
    let mut game = Game::new("..... ..... S...G");
    let agent = game.walker_to('S', 'G');
    for goal in [at(4, 0), at(4, 2), at(0, 2), at(4, 0)].into_iter().flat_map(|goal| [goal; 3]) {
        let before = game.position(agent);
        game.edit(agent).insert(PathRequest::to(goal));
        game.update();
        assert_near(game.position(agent).distance(before), 0.2);
    }
}

#[test]
fn any_angle_agent_walks_the_line() {
    let mut game = Game::new("......G ....... S......");
    let agent = game.walker('S', (Mover::default(), PathRequest::to(at(6, 2)).any_angle()));
    let frames = game.run_until(|game| {
        assert_near(game.position(agent).x, 3.0 * game.position(agent).y);
        game.state(agent) == MotionState::Arrived
    });
    assert_eq!(frames, (5.0 * 40_f32.sqrt()).ceil() as u32);
}

#[test]
fn teleported_agent_goes_on_from_where_it_lands() {
    for (landing, plans) in [(at(4, 0), 1), (at(0, 0), 1), (at(0, 2), 2)] {
        let mut game = Game::new("...... #####. S....G");
        let agent = game.walker_to('S', 'G');
        game.run(7);
        game.edit(agent).insert(centre(landing));
        game.run_until(|game| {
            assert!(game.position(agent).x > 4.5 || game.position(agent).y.round() != 1.0);
            game.state(agent) == MotionState::Arrived
        });
        assert_eq!((game.position(agent), game.heard(agent).len()), (Vec2::new(5.0, 0.0), plans + 1));
    }
}

#[test]
fn removing_the_path_stops_the_agent() {
    let mut game = Game::new(BEND);
    let agent = game.walker_to('S', 'G');
    game.run(5);
    game.edit(agent).remove::<Path>();
    game.run(5);
    assert_eq!((game.position(agent), game.state(agent)), (Vec2::X, MotionState::Idle));
}

#[test]
fn path_that_the_game_inserts_is_walked_and_kept_true() {
    let mut game = Game::new("..... S...G");
    game.update();
    let path = game.grid().find_path(at(0, 0), at(4, 0)).unwrap();
    game.paint(at(2, 0), NavTile::BLOCKED);
    let agent = game.walker('S', path);
    game.arrive(agent);
    assert!(game.entered(agent).contains(&at(2, 1)) && !game.entered(agent).contains(&at(2, 0)));
}

#[test]
fn follower_is_put_at_a_given_start() {
    for avoids in [false, true] {
        let mut game = Game::new("H#S.G");
        let request = game.request();
        let agent = game.walker('H', request);
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        game.arrive(agent);
        assert_eq!(game.entered(agent), [at(3, 0), at(4, 0)]);
    }
}

#[test]
fn observer_may_give_a_new_order_or_despawn_the_agent() {
    let mut game = Game::new("S.G");
    let (shuttle, doomed) =
        (game.walker_to('S', 'G'), game.walker('S', (FollowPath::new(99.0), PathRequest::to(at(2, 0)))));
    game.edit(shuttle).observe(|event: On<Arrived>, mut commands: Commands| {
        commands.entity(event.entity).insert(PathRequest::to(at(2 - event.pos.x, 0)));
    });
    game.edit(doomed)
        .observe(|event: On<TileEntered>, mut commands: Commands| commands.entity(event.entity).despawn());
    game.run(30);
    assert_eq!(game.entered(shuttle), [1, 2, 1, 0, 1, 2].map(|x| at(x, 0)));
    assert_eq!(game.entered(doomed), [at(1, 0)]);
}

#[test]
fn agent_stands_still_once_it_follows_no_more() {
    let mut game = Game::new("S...G");
    let agent = game.walker_to('S', 'G');
    game.run(3);
    game.edit(agent).remove::<FollowPath>();
    let motion = game.get::<NavMotion>(agent).unwrap();
    assert_eq!((motion.state(), motion.velocity()), (MotionState::Idle, Vec2::ZERO));
}

#[test]
fn new_follower_ends_a_hand_over_at_a_link() {
    for avoids in [false, true] {
        let mut game = Game::new("S.#....G");
        game.spawn(NavLink::two_way(at(1, 0), at(3, 0)));
        let agent = game.walker_to('S', 'G');
        game.edit(agent).insert(FollowPath::new(4.0).waiting_at_links());
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        game.run_until(|game| game.state(agent) == MotionState::AtLink);
        game.edit(agent).insert(FollowPath::new(4.0));
        game.arrive(agent);
        game.edit(agent).insert(PathRequest::to(at(5, 0)));
        game.update();
        let path = game.get::<Path>(agent).unwrap();
        assert_eq!((path.start(), path.goal()), (at(7, 0), &at(5, 0).into()));
    }
}

#[test]
fn any_angle_agent_goes_on_from_the_far_end_of_a_link() {
    let mut game = Game::new("...#.... S..#...G");
    game.spawn(NavLink::two_way(at(2, 1), at(6, 0)));
    let request = game.request().any_angle();
    let agent = game.walker('S', request);
    game.edit(agent).insert(FollowPath::new(4.0).waiting_at_links());
    game.run_until(|game| game.state(agent) == MotionState::AtLink);
    game.follow(agent).finish_link();
    game.run_until(|game| {
        assert!(game.state(agent) == MotionState::AtLink || game.position(agent).x >= 6.0);
        game.state(agent) == MotionState::Arrived
    });
}
