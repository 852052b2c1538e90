//! Agents that move freely as discs.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const FRAME: f32 = 1.0 / 60.0;

fn field(is_wall: impl Fn(i32, i32) -> bool) -> Game {
    let mut game = Game::walled(24, 15, is_wall);
    game.set_frame_rate(60);
    game
}

fn open_field() -> Game {
    field(|_, _| false)
}

impl Game {
    fn disc(&mut self, x: f32, y: f32, extras: impl Bundle) -> Entity {
        self.world_mut().spawn((placed(x, y), FollowPath::new(4.0), Steering::new(0.4))).insert(extras).id()
    }

    /// In tiles a second.
    fn velocity(&self, agent: Entity) -> Vec2 {
        self.get::<NavMotion>(agent).unwrap().velocity() / TILE
    }

    /// Where an agent is in each frame, until it has arrived.
    #[track_caller]
    fn trail(&mut self, agent: Entity) -> Vec<Vec2> {
        let mut trail = vec![self.position(agent)];
        self.run_until(|game| {
            trail.push(game.position(agent));
            game.state(agent) == MotionState::Arrived
        });
        trail
    }

    /// The least distance of two agents until the first has arrived.
    #[track_caller]
    fn nearest_until_arrival(&mut self, agent: Entity, other: Entity) -> f32 {
        let mut nearest = f32::MAX;
        self.run_until(|game| {
            nearest = nearest.min(game.position(agent).distance(game.position(other)));
            game.state(agent) == MotionState::Arrived
        });
        nearest
    }

    #[track_caller]
    fn assert_at(&self, agent: Entity, x: f32, y: f32) {
        assert!(self.position(agent).distance(Vec2::new(x, y)) < 0.01, "it is at {}", self.position(agent));
    }
}

fn to(x: i32, y: i32) -> PathRequest {
    PathRequest::to(at(x, y))
}

fn velocities(trail: &[Vec2]) -> Vec<Vec2> {
    trail.windows(2).map(|pair| (pair[1] - pair[0]) / FRAME).collect()
}

#[test]
fn it_speeds_up_and_brakes_to_rest_on_the_very_point() {
    let mut game = open_field();
    let request = PathRequest::to(Vec2::new(17.3, 8.6) * TILE);
    let agent = game.disc(2.0, 2.0, (Steering::new(0.4).acceleration(4.0), request));
    let speeds: Vec<f32> = velocities(&game.trail(agent)).iter().map(|velocity| velocity.length()).collect();
    assert!(speeds[0] < 0.1 && speeds[speeds.len() - 2] < 0.2);
    assert!(speeds.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 2.1 * 4.0 * FRAME));
    assert!((speeds.iter().copied().fold(0.0, f32::max) - 4.0).abs() < 0.01);
    // A straight line, not the two legs of the path.
    assert!(speeds.iter().sum::<f32>() * FRAME < 1.005 * Vec2::new(15.3, 6.6).length());
    game.assert_at(agent, 17.3, 8.6);
    let rest = game.position(agent);
    game.run(120);
    assert_eq!((game.position(agent), game.velocity(agent)), (rest, Vec2::ZERO));
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(at(17, 9))]);
    assert_eq!(game.entered(agent).last(), Some(&at(17, 9)));
}

#[test]
fn a_second_click_on_the_same_tile_moves_it_there() {
    let mut game = open_field();
    let agent = game.disc(2.0, 2.0, ());
    for point in [Vec2::new(2.3, 2.0), Vec2::new(1.7, 2.2)] {
        game.edit(agent).insert(PathRequest::to(point * TILE));
        game.arrive(agent);
        game.assert_at(agent, point.x, point.y);
    }
}

#[test]
fn it_rounds_a_wall_within_its_turn_rate_and_faces_the_way() {
    let mut game = field(|x, y| x == 10 && y < 10);
    let agent = game.disc(6.0, 2.0, (Steering::new(0.4).turn_rate(2.0).facing(Dir2::Y), to(14, 2)));
    let (mut front, mut place) = (Vec2::Y, game.position(agent));
    game.run_until(|game| {
        let (now, here) =
            ((game.get::<Transform>(agent).unwrap().rotation * Vec3::Y).truncate(), game.position(agent));
        assert!(front.angle_to(now).abs() <= 2.05 * FRAME, "it has turned from {front} to {now}");
        assert!((here - place).length() < 0.02 || (here - place).normalize().dot(now) > 0.95);
        assert!(here.distance(here.clamp(Vec2::new(9.5, -1.0), Vec2::new(10.5, 9.5))) > 0.399);
        (front, place) = (now, here);
        game.state(agent) == MotionState::Arrived
    });
    game.assert_at(agent, 14.0, 2.0);
}

#[test]
fn a_wide_disc_plans_through_the_gap_that_it_fits() {
    let mut game = field(|x, y| x == 10 && y != 2 && !(11..13).contains(&y));
    let [narrow, wide] =
        [(0.4, 2), (0.9, 5)].map(|(radius, y)| game.disc(4.0, y as f32, (Steering::new(radius), to(16, y))));
    let crossing = |trail: Vec<Vec2>| trail.into_iter().find(|point| point.x >= 10.0).unwrap().y;
    game.follow(wide).set_paused(true);
    assert!((crossing(game.trail(narrow)) - 2.0).abs() <= 0.11);
    game.follow(wide).set_paused(false);
    assert!((crossing(game.trail(wide)) - 11.5).abs() <= 0.11);
    game.edit(wide).insert((Steering::new(1.2), to(4, 5)));
    game.update();
    assert_eq!(game.answer(wide), Some(Err(PathError::Unreachable)));
    game.edit(wide).remove::<Steering>().insert(to(4, 5));
    game.arrive(wide);
}

#[test]
fn two_of_different_size_and_speed_pass_head_on() {
    let mut game = open_field();
    let small = game.disc(2.0, 7.0, to(21, 7));
    let big = game.disc(
        21.0,
        7.0,
        (Steering::new(1.2), FollowPath::new(2.0), PathRequest::to(Vec2::new(2.0, 7.0) * TILE)),
    );
    assert!(game.nearest_until_arrival(big, small) > 0.95 * 1.6);
    game.assert_at(small, 21.0, 7.0);
    game.assert_at(big, 2.0, 7.0);
}

/// How far an agent that stands in the way of a walker is moved. It must be back in the end.
fn displacement(extras: impl Bundle) -> f32 {
    let mut game = field(|x, y| x == 10 && y != 7 && y != 13);
    let (idle, walker) = (game.disc(10.0, 7.0, extras), game.disc(6.0, 7.0, (NavTeam(1), to(16, 7))));
    let mut furthest = 0.0_f32;
    game.run_until(|game| {
        assert!(game.position(idle).distance(game.position(walker)) > 0.9 * 0.8);
        furthest = furthest.max(game.position(idle).distance(Vec2::new(10.0, 7.0)));
        game.state(walker) == MotionState::Arrived
    });
    game.run(400);
    assert!(game.position(idle).distance(Vec2::new(10.0, 7.0)) < 0.06);
    game.assert_at(walker, 16.0, 7.0);
    furthest
}

#[test]
fn an_idle_disc_makes_room_for_its_own_side_unless_it_holds_its_ground() {
    assert!(displacement(()) > 0.5 && displacement(NavTeam(1)) > 0.5);
    assert_eq!([displacement(HoldGround), displacement(NavTeam(2))], [0.0; 2]);
}

#[test]
fn the_body_of_the_player_is_avoided_and_never_moved() {
    let mut game = open_field();
    let player = game.spawn((placed(20.0, 7.0), Steering::new(0.5)));
    let agent = game.disc(2.0, 7.0, to(21, 7));
    for frame in 1..400 {
        let place = placed(20.0 - 2.0 * FRAME * frame as f32, 7.0);
        game.edit(player).insert(place);
        game.update();
        assert_eq!(game.get(player), Some(&place));
        assert!(game.position(agent).distance(game.position(player)) > 0.9 * 0.9);
    }
    game.assert_at(agent, 21.0, 7.0);
}

#[test]
fn a_disc_keeps_clear_of_a_tile_crowd() {
    let mut game = open_field();
    let marcher = game.spawn((placed(20.0, 7.0), FollowPath::new(3.0), AvoidOthers, to(3, 7)));
    let agent = game.disc(2.0, 7.0, (AvoidOthers, to(21, 7)));
    assert!(game.nearest_until_arrival(marcher, agent) > 0.7);
    game.assert_at(agent, 21.0, 7.0);
    assert_eq!(game.world().resource::<NavCrowd>().standing_on(at(21, 7)), None);
}

#[test]
fn it_rejoins_its_path_after_a_push_and_plans_again_after_a_teleport() {
    for (push, plans) in [(Vec3::new(0.0, 1.2, 0.0), 1), (Vec3::new(0.0, 9.0, 0.0), 2)] {
        let mut game = field(|x, y| y == 7 && x < 20);
        let agent = game.disc(2.0, 3.0, to(16, 3));
        game.run(60);
        game.world_mut().get_mut::<Transform>(agent).unwrap().translation += push * TILE;
        game.arrive(agent);
        game.assert_at(agent, 16.0, 3.0);
        assert_eq!(game.heard(agent).iter().filter(|heard| **heard == Heard::Found).count(), plans);
    }
}

#[test]
fn it_drives_a_sluggish_physics_body_and_leaves_its_transform_alone() {
    let mut game = field(|x, y| x == 10 && y < 10);
    let agent = game.disc(6.0, 2.0, (FollowPath::new(4.0).velocity_only(), to(14, 2)));
    let mut velocity = Vec2::ZERO;
    for _ in 0..600 {
        let before = game.position(agent);
        game.update();
        assert_eq!(game.position(agent), before);
        velocity = velocity.lerp(game.velocity(agent), 0.3);
        game.world_mut().get_mut::<Transform>(agent).unwrap().translation +=
            (velocity * FRAME * TILE).extend(0.0);
    }
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(at(14, 2))]);
    assert!(game.position(agent).distance(Vec2::new(14.0, 2.0)) < 0.1 && velocity.length() < 1e-3);
}

#[test]
fn a_game_adds_its_own_forces_between_the_steps() {
    fn wind(mut agents: Query<&mut NavVelocity>) {
        agents.iter_mut().for_each(|mut velocity| velocity.wanted.y += TILE);
    }
    fn blast(mut agents: Query<&mut NavVelocity>) {
        agents.iter_mut().for_each(|mut velocity| velocity.steered.x -= 30.0 * TILE);
    }
    let mut game = field(|x, _| x == 4);
    let agent = game.disc(12.0, 2.0, to(22, 2));
    game.add_systems(Update, wind.after(NavMoveSystems::Want).before(NavMoveSystems::Avoid));
    game.run(60);
    assert!((2.5..3.0).contains(&game.position(agent).y), "{}", game.position(agent));
    game.add_systems(Update, blast.after(NavMoveSystems::Avoid).before(NavMoveSystems::Apply));
    game.run(60);
    assert_near(game.position(agent).x, 4.9);
}

#[test]
fn a_throng_that_is_sent_to_one_point_in_every_frame_comes_to_rest_round_it() {
    let mut game = open_field();
    let agents: Vec<Entity> =
        (0..20).map(|number| game.disc((1 + number % 4) as f32, (4 + number / 4) as f32, ())).collect();
    let mut play = |frames| {
        for _ in 0..frames {
            for &agent in &agents {
                game.edit(agent).insert(to(16, 7));
            }
            game.update();
        }
        agents.iter().map(|&agent| game.position(agent)).collect::<Vec<_>>()
    };
    let places = play(900);
    assert_eq!(play(60), places);
    assert!(places.iter().all(|place| place.distance(Vec2::new(16.0, 7.0)) < 3.2), "{places:?}");
}

#[test]
fn an_order_in_every_frame_does_not_keep_it_from_going_round_those_who_hold_their_ground() {
    let mut game = open_field();
    (3..12).for_each(|y| _ = game.disc(10.0, y as f32, HoldGround));
    let agent = game.disc(6.0, 7.0, ());
    for _ in 0..600 {
        game.edit(agent).insert(to(16, 7));
        game.update();
    }
    game.assert_at(agent, 16.0, 7.0);
}

#[test]
fn it_is_stuck_behind_one_who_will_not_move_until_that_one_is_gone() {
    let mut game = field(|x, y| x == 10 && y != 7);
    let (guard, agent) = (game.disc(10.0, 7.0, HoldGround), game.disc(6.0, 7.0, to(16, 7)));
    game.run_until(|game| game.state(agent) == MotionState::Stuck);
    game.edit(guard).despawn();
    game.arrive(agent);
    assert!(game.heard(agent).ends_with(&[Heard::Stuck, Heard::Unstuck, Heard::Arrived(at(16, 7))]));
}

#[test]
fn a_stop_brakes_it_and_it_passes_the_stops_of_a_tour_at_speed() {
    let mut game = open_field();
    let agent = game.disc(2.0, 7.0, PathRequest::through([at(8, 7), at(14, 7), at(23, 7)]));
    game.run(30);
    game.run_until(|game| {
        assert!(game.velocity(agent).length() > 1.5 && game.state(agent) == MotionState::Walking);
        game.position(agent).x > 18.0
    });
    game.edit(agent).stop_now();
    game.update();
    assert!((3.0..4.0).contains(&game.velocity(agent).x));
    game.run(30);
    assert_eq!((game.velocity(agent), game.state(agent)), (Vec2::ZERO, MotionState::Idle));
    assert!(game.position(agent).x < 18.6);
}

#[test]
fn it_tells_how_far_it_has_to_go() {
    let mut game = open_field();
    let agent = game.disc(2.0, 7.0, to(22, 7));
    game.run(120);
    let motion = game.get::<NavMotion>(agent).unwrap();
    assert!((motion.remaining_distance() - (22.0 - game.position(agent).x)).abs() < 0.1);
    let eta = motion.eta().unwrap().as_secs_f32();
    assert!((game.arrive(agent) as f32 * FRAME - eta).abs() < 0.2);
}

#[test]
fn it_goes_straight_to_a_point_on_hex_and_isometric_maps() {
    for map_type in
        [TilemapType::Hexagon(HexCoordSystem::RowOdd), TilemapType::Isometric(IsoCoordSystem::Diamond)]
    {
        let mut game = Game::new(&["............"; 12].join(" "));
        let tilemap = game.tilemap;
        game.edit(tilemap).insert(map_type);
        game.update();
        let [start, end] =
            [at(2, 2), at(9, 6)].map(|tile| game.grid().to_world(tile).unwrap().truncate() / TILE);
        let end = end + Vec2::new(0.1, -0.1);
        let agent = game.disc(start.x, start.y, PathRequest::to(end * TILE));
        let trail = game.trail(agent);
        assert!(trail.iter().all(|&point| (end - start).normalize().perp_dot(point - start).abs() < 0.05));
        game.assert_at(agent, end.x, end.y);
    }
}

#[test]
fn illegal_values_count_as_the_nearest_that_are_legal() {
    let radii = [f32::NAN, -1.0, 0.0].map(Steering::new);
    let options =
        [f32::NAN, 0.0, f32::INFINITY].map(|value| Steering::new(0.4).acceleration(value).turn_rate(value));
    for steering in radii.into_iter().chain(options) {
        let mut game = open_field();
        let agent = game.disc(2.0, 2.0, (steering, to(8, 5)));
        game.arrive(agent);
        game.assert_at(agent, 8.0, 5.0);
    }
    let mut game = open_field();
    let giant = game.disc(2.0, 2.0, (Steering::new(f32::INFINITY), to(8, 5)));
    game.update();
    assert!(game.answer(giant).unwrap().is_err());
}

#[test]
fn it_is_still_stuck_after_a_pause() {
    let mut game = field(|x, y| x == 10 && y != 7);
    let (_, agent) = (game.disc(10.0, 7.0, HoldGround), game.disc(6.0, 7.0, to(16, 7)));
    game.run_until(|game| game.state(agent) == MotionState::Stuck);
    for (is_paused, state) in [(true, MotionState::Paused), (false, MotionState::Stuck)] {
        game.follow(agent).set_paused(is_paused);
        game.run(2);
        assert_eq!(game.state(agent), state);
    }
}

#[test]
fn a_teleport_with_a_new_order_takes_one_search() {
    let mut game = open_field();
    let agent = game.disc(2.0, 2.0, to(20, 2));
    game.run(30);
    game.edit(agent).insert((placed(2.0, 12.0), to(20, 12)));
    game.arrive(agent);
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Found, Heard::Arrived(at(20, 12))]);
}

#[test]
fn one_that_stops_steering_on_its_way_is_not_put_back_on_its_given_start() {
    let mut game = open_field();
    let agent = game.disc(0.0, 0.0, to(23, 12).starting_at(at(0, 0)));
    game.run(200);
    game.edit(agent).remove::<Steering>();
    assert!(game.trail(agent).iter().all(|point| point.x > 9.0));
}

#[test]
fn a_held_body_is_stuck_although_its_goal_keeps_changing() {
    let mut game = Game::walled(12, 12, |_, _| false);
    let agent = game.spawn((centre(at(1, 1)), FollowPath::new(4.0).velocity_only(), Steering::new(0.3)));
    for y in 0..8 {
        game.edit(agent).insert(PathRequest::to(at(10, y)));
        game.run(10);
    }
    assert_eq!(game.state(agent), MotionState::Stuck);
}
