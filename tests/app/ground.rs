//! Maps on the ground of a 3D world.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_tilenav::Feature;
use bevy_tilenav::prelude::*;

use crate::game::*;

fn on_ground() -> Game {
    Game::with_plugin(TileNavPlugin::default().plane(NavPlane::XZ).height_step(0.5))
}

fn field(tile: impl FnMut(NavPos) -> NavTile) -> Game {
    let mut game = on_ground();
    game.insert_resource(NavGrid::from_fn(GridLayout::default(), UVec2::splat(12), tile).unwrap());
    game
}

fn laid_flat() -> Transform {
    Transform::from_xyz(100.0, 7.0, -30.0).with_rotation(Quat::from_rotation_x(-FRAC_PI_2))
}

impl Game {
    fn translation(&self, agent: Entity) -> Vec3 {
        self.get::<Transform>(agent).unwrap().translation
    }

    #[track_caller]
    fn assert_stands_at(&self, agent: Entity, place: Vec3) {
        assert!(self.translation(agent).distance(place) < 0.02, "{} is not {place}", self.translation(agent));
    }
}

#[test]
fn every_kind_of_agent_walks_round_an_obstacle_and_keeps_its_clearance() {
    for manners in MANNERS {
        let mut game = field(|_| NavTile::OPEN);
        assert_eq!(game.grid().to_world(at(2, 5)), Some(Vec3::new(2.0, 0.0, 5.0)));
        game.spawn((NavObstacle::new(Footprint::rect(7, 1)), Transform::from_xyz(3.0, 40.0, 5.0)));
        let agent = game.spawn((
            Transform::from_xyz(1.0, 0.5, 2.0),
            FollowPath::new(4.0),
            PathRequest::to(Vec2::new(2.0, 9.0)),
        ));
        game.set_manners(agent, manners);
        game.run(3);
        assert_eq!(
            game.get::<Path>(agent).map(|path| (path.start(), path.end())),
            Some((at(1, 2), at(2, 9)))
        );
        game.arrive(agent);
        game.assert_stands_at(agent, Vec3::new(2.0, 0.5, 9.0));
        assert!(game.entered(agent).iter().any(|pos| pos.x >= 7));
    }
}

#[test]
fn an_agent_rises_smoothly_over_a_hill_and_with_an_edit_under_it() {
    for manners in MANNERS {
        let mut game = field(|pos| NavTile::OPEN.with_height((5 - (pos.y - 5).abs()).max(0) as i16));
        assert_eq!(game.grid().to_world(at(1, 4)), Some(Vec3::new(1.0, 2.0, 4.0)));
        let agent = game.spawn((
            Transform::from_xyz(3.0, 0.25, 0.0),
            FollowPath::new(4.0),
            PathRequest::to(at(3, 8)),
        ));
        game.set_manners(agent, manners);
        game.run_until(|game| {
            let Vec3 { y, z, .. } = game.translation(agent);
            assert_near(y, 0.25 + 0.5 * (5.0 - (z - 5.0).abs()));
            game.state(agent) == MotionState::Arrived
        });
        game.grid_mut().set_tile(at(3, 8), NavTile::OPEN.with_height(6)).unwrap();
        game.update();
        game.assert_stands_at(agent, Vec3::new(3.0, 3.25, 8.0));
    }
}

#[test]
fn the_ground_has_a_cliff_where_a_mover_cannot_climb() {
    let game = field(|pos| NavTile::OPEN.with_height(if pos.x > 3 { 8 } else { 0 }));
    let ground = |mover: Mover| game.grid().ground_at(&mover, NavLevel(0), Vec2::new(3.25, 2.0));
    assert_eq!([ground(Mover::default()), ground(Mover::default().climb(1, 1))], [Some(1.0), Some(0.0)]);
}

#[test]
fn a_teleported_agent_lands_on_the_ground_unless_it_is_put_higher() {
    let mut game = field(|pos| NavTile::OPEN.with_height(if pos.x > 3 { 8 } else { 0 }));
    let agent = game.spawn((Transform::from_xyz(6.0, 0.0, 1.0), FollowPath::new(4.0)));
    for (put, lands) in [([6.0, 0.0], 4.0), ([1.0, 4.0], 0.0), ([1.0, 2.0], 2.0), ([7.0, 2.0], 6.0)] {
        game.edit(agent).insert(Transform::from_xyz(put[0], put[1], 1.0));
        game.update();
        assert_near(game.translation(agent).y, lands);
    }
}

#[test]
fn stairs_lead_up_to_another_level() {
    for manners in MANNERS {
        let (mut game, upstairs) = (field(|_| NavTile::OPEN), NavLevel(1));
        let layout = GridLayout::default().level(upstairs).elevation(3.0);
        game.grid_mut().insert_level(layout, UVec2::splat(12), |_| NavTile::OPEN).unwrap();
        game.spawn(NavLink::two_way(at(4, 4), at(4, 5).on(upstairs)));
        let agent = game.spawn((
            Transform::from_xyz(1.0, 0.5, 1.0),
            FollowPath::new(4.0),
            PathRequest::to(at(9, 7).on(upstairs)),
        ));
        game.set_manners(agent, manners);
        game.arrive(agent);
        game.assert_stands_at(agent, Vec3::new(9.0, 3.5, 7.0));
    }
}

#[test]
fn a_tilemap_is_ground_whether_or_not_it_is_laid_flat() {
    for (place, north) in [(laid_flat(), Vec3::NEG_Z), (laid_flat().with_rotation(Quat::IDENTITY), Vec3::Z)] {
        let mut game = on_ground();
        game.spawn_tilemap("..G .#. S..", (NavTilemap::default(), place));
        let agent = game.spawn((
            Transform::from_translation(place.translation),
            FollowPath::new(4.0),
            PathRequest::to(at(2, 2)),
        ));
        game.arrive(agent);
        game.assert_stands_at(agent, place.translation + (Vec3::X + north) * 2.0 * TILE);
    }
}

#[test]
fn a_child_of_a_flat_tilemap_moves_along_its_x_and_y() {
    for manners in MANNERS {
        let mut game = on_ground();
        let tilemap = game.spawn_tilemap("..G .#. S..", (NavTilemap::default(), laid_flat()));
        let place = (Transform::from_xyz(0.0, 0.0, 2.0), ChildOf(tilemap));
        let agent = game.spawn((place, FollowPath::new(4.0), PathRequest::to(at(2, 2))));
        game.set_manners(agent, manners);
        game.arrive(agent);
        game.run(10);
        assert!(
            game.translation(agent).distance(Vec3::new(2.0 * TILE, 2.0 * TILE, 2.0)) < 0.1,
            "{}",
            game.translation(agent)
        );
    }
}

#[test]
fn a_flat_tilemap_in_a_2d_game_finds_nobody_on_it() {
    let mut game = Game::empty();
    game.spawn_tilemap("..G .#. S..", (NavTilemap::default(), laid_flat()));
    let agent =
        game.spawn((Transform::from_xyz(100.0, 7.0, -30.0), FollowPath::new(4.0), PathRequest::to(at(2, 2))));
    game.run(3);
    assert_eq!(game.answer(agent).unwrap().unwrap_err(), PathError::StartOutOfBounds);
}

#[test]
fn a_disc_turns_round_the_upright_and_a_body_gets_its_velocity_along_x_and_z() {
    let mut game = field(|_| NavTile::OPEN);
    let disc =
        game.spawn((FollowPath::new(4.0), Steering::new(0.3).facing(Dir2::NEG_Y), PathRequest::to(at(8, 8))));
    let body = game.spawn((
        Transform::from_xyz(11.0, 9.0, 0.0),
        FollowPath::new(2.0).velocity_only(),
        PathRequest::to(at(11, 9)),
    ));
    game.run(30);
    assert!(game.get::<Transform>(disc).unwrap().forward().dot(Vec3::new(1.0, 0.0, 1.0).normalize()) > 0.99);
    let velocity = NavPlane::XZ.lift(game.get::<NavMotion>(body).unwrap().velocity(), 0.0);
    assert_eq!((velocity, game.translation(body).y), (Vec3::Z * 2.0, 9.0));
}

#[test]
fn a_formation_marches_over_the_ground() {
    let mut game = field(|pos| NavTile::OPEN.with_height(pos.y as i16));
    let group = game.spawn((Formation::block(2, 1.0), PathRequest::to(at(6, 9))));
    let members = [1.0, 2.0].map(|x| {
        game.spawn((
            Transform::from_xyz(x, 0.0, 1.0),
            FollowPath::new(4.0),
            Steering::new(0.3),
            InFormation(group),
        ))
    });
    game.arrive(group);
    game.run(5);
    assert!(game.translation(group).distance(Vec3::new(6.0, 4.5, 9.0)) < 0.9);
    for place in members.map(|member| game.translation(member)) {
        assert!(place.z > 8.0 && (place.y - 0.5 * place.z).abs() < 0.1, "{place}");
    }
}

#[test]
fn a_platformer_on_the_ground_is_refused() {
    let mut game = field(|pos| if pos.y == 0 { NavTile::BLOCKED } else { NavTile::OPEN });
    let jumper = (Transform::from_xyz(1.0, 0.0, 1.0), Mover::platformer(Jump::new(1, 1)));
    let agent = game.spawn((jumper, PathRequest::to(at(5, 1))));
    game.run(2);
    assert_eq!(
        game.answer(agent),
        Some(Err(PathError::Incompatible(Feature::Platformer, Feature::GroundPlane)))
    );
}

/// A river, with a deck one tile wide on another level.
fn bridged() -> Game {
    let (mut game, deck) = (on_ground(), NavLevel(1));
    let bank = |pos: NavPos| if (10..15).contains(&pos.x) { NavTile::BLOCKED } else { NavTile::OPEN };
    let mut grid = NavGrid::from_fn(GridLayout::default(), UVec2::new(22, 9), bank).unwrap();
    let on_deck =
        |pos: NavPos| if pos.y == 4 && (9..16).contains(&pos.x) { NavTile::OPEN } else { NavTile::BLOCKED };
    grid.insert_level(GridLayout::default().level(deck), UVec2::new(22, 9), on_deck).unwrap();
    game.insert_resource(grid);
    for end in [at(9, 4), at(15, 4)] {
        game.spawn(NavLink::two_way(end, end.on(deck)));
    }
    game
}

#[test]
fn a_point_that_is_ordered_in_every_frame_stays_on_its_level_while_the_agent_crosses_another() {
    for manners in MANNERS {
        let mut game = bridged();
        let agent = game.spawn((Transform::from_xyz(6.0, 0.0, 4.0), FollowPath::new(8.0)));
        game.set_manners(agent, manners);
        for _ in 0..80 {
            game.edit(agent).insert(PathRequest::to(Vec2::new(19.0, 3.0)));
            game.update();
        }
        game.assert_stands_at(agent, Vec3::new(19.0, 0.0, 3.0));
    }
}

#[test]
fn a_queue_crosses_a_short_bridge_without_milling_about() {
    let mut game = bridged();
    let agents = [2.0, 3.0, 5.0, 6.0].map(|z| {
        let walker = (Transform::from_xyz(2.0, 0.0, z), FollowPath::new(8.0), AvoidOthers);
        game.spawn((walker, PathRequest::to(at(19, 3))))
    });
    let frames = game.run_until(|game| agents.iter().all(|&agent| game.translation(agent).x > 16.0));
    assert!(frames < 65, "{frames}");
}
