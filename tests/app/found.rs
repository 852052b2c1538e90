//! Small scenes of what the soak has found.

use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;
use crate::saving::files::{load, named, new_game, save};

const FIELD: &str = "............ ............ ............ ............ ............";
/// Of `Game::walker`, in tiles a frame.
const STRIDE: f32 = 0.2;

fn game_on(drawing: &str) -> Game {
    let mut game = new_game();
    game.tilemap = game.spawn_tilemap(drawing, NavTilemap::default());
    game
}

fn reloaded(game: &mut Game, drawing: &str) -> Game {
    let mut loaded = game_on(drawing);
    load(&mut loaded, &save(game));
    loaded
}

fn agent(game: &mut Game, manners: Manners, start: NavPos, parts: impl Bundle) -> Entity {
    let agent = game.spawn((centre(start), FollowPath::new(4.0)));
    game.set_manners(agent, manners);
    game.edit(agent).insert(parts).id()
}

#[test]
fn a_physics_body_is_sent_no_faster_than_its_speed() {
    for manners in MANNERS {
        let mut game = game_on(FIELD);
        let parts = (FollowPath::new(4.0).velocity_only(), PathRequest::to(at(9, 0)));
        let body = agent(&mut game, manners, at(0, 0), parts);
        for _ in 0..80 {
            game.update();
            let step = game.get::<NavMotion>(body).unwrap().velocity() / 20.0;
            assert!(step.length() / TILE <= STRIDE + 1e-3, "{manners:?} moves by {}", step / TILE);
            game.world_mut().get_mut::<Transform>(body).unwrap().translation += step.extend(0.0);
        }
        assert_eq!(game.arrivals(body).len(), 1, "{manners:?}");
    }
}

#[test]
fn a_held_body_is_stuck_in_time_though_its_way_of_moving_changes() {
    let mut game = game_on(FIELD);
    let parts = (FollowPath::new(4.0).velocity_only(), PathRequest::to(at(9, 0)));
    let body = agent(&mut game, Manners::Steering, at(0, 0), parts);
    game.run(50);
    game.edit(body).remove::<Steering>();
    game.run(40);
    assert_eq!(game.state(body), MotionState::Stuck);
}

#[test]
fn discs_that_hold_their_ground_part_when_they_are_put_on_each_other() {
    let mut game = game_on(FIELD);
    let [a, b] =
        [5.0, 5.1].map(|x| agent(&mut game, Manners::Steering, at(0, 0), (placed(x, 2.0), HoldGround)));
    game.run(100);
    assert!(game.position(a).distance(game.position(b)) >= 0.9 * 0.7);
}

#[test]
fn an_agent_that_is_saved_at_a_link_to_its_goal_arrives() {
    for manners in MANNERS {
        let mut game = game_on("..#.");
        game.spawn((Name::new("link"), NavLink::one_way(at(1, 0), at(3, 0))));
        let parts = (Name::new("agent"), FollowPath::new(4.0).waiting_at_links(), PathRequest::to(at(3, 0)));
        agent(&mut game, manners, at(0, 0), parts);
        game.run(30);
        let mut game = reloaded(&mut game, "..#.");
        let agent = named(&mut game, "agent");
        game.run_until(|game| game.state(agent) == MotionState::AtLink);
        game.follow(agent).finish_link();
        game.run(30);
        assert_eq!(game.arrivals(agent).len(), 1, "{manners:?}");
    }
}

#[test]
fn members_stop_when_their_group_is_stopped_straight_after_a_load() {
    for manners in MANNERS {
        let mut game = game_on(FIELD);
        let group = game.spawn((Name::new("group"), Formation::line(2.0), PathRequest::to(at(11, 2))));
        agent(&mut game, manners, at(0, 2), (Name::new("member"), InFormation(group)));
        game.run(8);
        let mut game = reloaded(&mut game, FIELD);
        let [group, member] = ["group", "member"].map(|name| named(&mut game, name));
        game.edit(group).stop_now();
        game.run(80);
        assert!(game.position(member).x < 4.0, "{manners:?} walks on to {}", game.position(member));
    }
}

#[test]
fn an_agent_that_loses_its_parent_while_disabled_arrives_at_its_goal() {
    for manners in MANNERS {
        let mut game = game_on(FIELD);
        let deck = game.spawn(placed(3.0, 1.0));
        let agent = agent(&mut game, manners, at(0, 0), (ChildOf(deck), PathRequest::to(at(9, 3))));
        game.run(3);
        game.edit(agent).insert(Disabled);
        game.update();
        game.edit(agent).remove::<ChildOf>();
        game.update();
        game.edit(agent).remove::<Disabled>();
        game.run(100);
        let position = game.position(agent);
        assert!(position.distance(Vec2::new(9.0, 3.0)) < 0.03, "{manners:?} ends at {position}");
    }
}

#[test]
fn a_disc_keeps_its_distance_from_both_walls_of_a_neck_between_hexes() {
    let row = 0.75_f32.sqrt();
    // The ends of the side between (2, 2) and (3, 2): one of a thin wall, and one of a blocked tile.
    let corners = [1.0, -1.0].map(|way| Vec2::new(2.5, 2.0 * row + way * row / 3.0));
    for start in 0..24 {
        let layout =
            GridLayout::new(Vec2::splat(TILE)).map_type(TilemapType::Hexagon(HexCoordSystem::RowOdd));
        let tile = |pos: NavPos| match (pos.x, pos.y) {
            (2, 1) => NavTile::BLOCKED,
            (2, 2) => NavTile::OPEN.with_wall(NavDirection::North),
            _ => NavTile::OPEN,
        };
        let mut game = Game::empty();
        game.insert_resource(NavGrid::from_fn(layout, UVec2::splat(5), tile).unwrap());
        let [origin, above] =
            [at(0, 0), at(0, 2)].map(|pos| game.grid().to_world(pos).unwrap().truncate() / TILE);
        let scale = Vec2::new(1.0, 2.0 * row / (above.y - origin.y));
        let from = origin + (Vec2::new(3.0, 2.0 * row) + Vec2::from_angle(start as f32 / 4.0) * 0.25) / scale;
        let parts = (placed(from.x, from.y), FollowPath::new(3.0 + start as f32 / 3.0), Steering::new(0.37));
        let disc = game.spawn((parts, PathRequest::to(at(0, 2))));
        for _ in 0..60 {
            game.update();
            let point = (game.position(disc) - origin) * scale;
            assert!(corners.iter().all(|corner| corner.distance(point) >= 0.27), "start {start}, at {point}");
        }
        assert_eq!(
            game.arrivals(disc).len(),
            1,
            "start {start} ends at {}",
            (game.position(disc) - origin) * scale
        );
    }
}

#[test]
fn an_avoider_steps_off_one_that_cannot_move_and_is_put_on_it() {
    let mut game = game_on(FIELD);
    let avoider = agent(&mut game, Manners::Avoiding, at(5, 2), ());
    game.run(2);
    game.spawn((centre(at(5, 2)), AvoidOthers));
    game.run(100);
    assert!(game.position(avoider).distance(Vec2::new(5.0, 2.0)) >= 1.0);
}

#[test]
fn an_agent_that_was_moved_after_it_arrived_stays_there_when_loaded() {
    for manners in MANNERS {
        let mut game = game_on(FIELD);
        let agent = agent(&mut game, manners, at(0, 0), (Name::new("agent"), PathRequest::to(at(2, 0))));
        game.arrive(agent);
        game.edit(agent).insert(centre(at(9, 4)));
        game.run(20);
        let mut game = reloaded(&mut game, FIELD);
        let agent = named(&mut game, "agent");
        game.run(60);
        assert_eq!((game.position(agent), game.heard(agent)), (Vec2::new(9.0, 4.0), vec![]), "{manners:?}");
    }
}

#[test]
fn an_obstacle_that_has_arrived_blocks_in_the_first_frame_after_a_load() {
    let mut game = game_on(".....");
    let parts = (Name::new("guard"), NavObstacle::default(), PathRequest::to(at(2, 0)));
    let guard = agent(&mut game, Manners::Alone, at(0, 0), parts);
    game.arrive(guard);
    let mut game = reloaded(&mut game, ".....");
    let across = PathRequest::to(at(4, 0)).starting_at(at(0, 0));
    assert_eq!(game.ask(Mover::default(), across), Err(PathError::Unreachable));
}

#[test]
fn a_loaded_tour_that_has_planned_again_stays_on_its_leg_when_it_is_repeated() {
    let (mut game, tour) = (game_on(FIELD), PathRequest::through([at(1, 0), at(11, 0)]));
    agent(&mut game, Manners::Alone, at(0, 0), (Name::new("agent"), tour.clone()));
    game.run(20);
    let mut game = reloaded(&mut game, FIELD);
    let agent = named(&mut game, "agent");
    game.update();
    game.paint(at(8, 0), NavTile::BLOCKED);
    game.update();
    game.edit(agent).insert(tour);
    game.update();
    assert_eq!(game.get::<Path>(agent).unwrap().end(), at(11, 0));
}

#[test]
fn a_line_up_a_slope_is_priced_though_the_diagonal_step_is_too_steep() {
    let mut game = Game::new("/^3 ./.");
    let request = PathRequest::to(at(1, 1)).starting_at(at(0, 0)).any_angle();
    let path = game.ask(Mover::default().climb(1, 1), request).unwrap();
    assert!((1.41..=2.0).contains(&path.cost()), "it costs {}", path.cost());
    assert_eq!(path.tiles().count(), 3, "its tiles take the slope in two steps");
}

#[test]
fn a_platformer_that_is_loaded_in_a_jump_knows_how_far_it_has_to_go() {
    const GAP: &str = "......... ......... #..######";
    let mut game = game_on(GAP);
    let parts = (Name::new("agent"), Mover::platformer(Jump::new(1, 2)), PathRequest::to(at(8, 1)));
    let agent = agent(&mut game, Manners::Alone, at(0, 1), parts);
    game.run(5);
    let mut loaded = reloaded(&mut game, GAP);
    let twin = named(&mut loaded, "agent");
    game.update();
    loaded.update();
    let left = |game: &Game, agent| game.get::<NavMotion>(agent).unwrap().remaining_distance();
    assert_near(left(&loaded, twin), left(&game, agent));
}

#[test]
fn an_agent_turns_back_from_a_thin_wall_that_is_built_across_its_step() {
    for manners in MANNERS {
        let mut game = game_on(".....");
        let agent = agent(&mut game, manners, at(0, 0), PathRequest::to(at(4, 0)));
        game.run_until(|game| game.position(agent).x > 1.1);
        game.paint(at(2, 0), NavTile::OPEN.with_wall(NavDirection::West));
        game.run(20);
        assert!(game.position(agent).x < 1.5, "{manners:?} is at {}", game.position(agent));
    }
}

#[test]
fn a_disc_rounds_the_corner_of_a_wall_no_faster_than_its_speed() {
    for start in 0..10 {
        let mut game = game_on(".. .. .. .# .. .. ..");
        // It drives at the corner aslant, as one does that is too fast to turn in time.
        let drive = |mut disc: Single<&mut NavVelocity>| disc.wanted = Vec2::Y * 4.0 * TILE;
        game.add_systems(Update, drive.after(NavMoveSystems::Want).before(NavMoveSystems::Avoid));
        let parts = (placed(0.38, start as f32 / 50.0), FollowPath::new(4.0), Steering::new(0.2));
        let disc = game.spawn((parts, PathRequest::to(at(0, 6))));
        for _ in 0..24 {
            let before = game.position(disc);
            game.update();
            let length = game.position(disc).distance(before);
            assert!(length <= STRIDE + 2e-3, "it moves by {length} from {before}");
        }
        assert!(game.position(disc).y > 3.0);
    }
}

#[test]
fn an_agent_arrives_once_though_it_was_still_waiting_to_plan_again() {
    for manners in MANNERS {
        let mut game = Game::walled(60, 60, |_, _| false);
        game.world_mut().resource_mut::<NavSettings>().plan_budget = Duration::from_micros(15);
        let agent = agent(&mut game, manners, at(0, 0), PathRequest::to(at(3, 0)).heuristic(Heuristic::NONE));
        game.run_until(|game| game.position(agent).x > 2.0);
        // The new search has to visit the whole map, which takes longer than the last step.
        game.grid_mut().set_tile(at(3, 0), NavTile::cost(500.0)).unwrap();
        game.run(300);
        assert_eq!(game.arrivals(agent).len(), 1, "{manners:?}");
    }
}

#[test]
fn a_group_whose_members_have_left_arrives_nowhere() {
    let mut game = game_on(FIELD);
    let group = game.spawn((Formation::line(1.0), PathRequest::to(at(4, 2))));
    let member = agent(&mut game, Manners::Alone, at(0, 2), InFormation(group));
    game.arrive(group);
    game.edit(member).remove::<InFormation>();
    game.edit(group).insert(PathRequest::to(at(4, 2)));
    game.run(20);
    assert_eq!(game.arrivals(group).len(), 1);
}

#[test]
fn a_stop_of_an_old_tour_is_not_the_arrival_of_a_new_order() {
    for manners in MANNERS {
        let mut game = game_on(FIELD);
        let agent = agent(&mut game, manners, at(2, 2), PathRequest::through([at(2, 2); 3]).looping());
        game.run(5);
        game.edit(agent).insert(PathRequest::to(at(9, 2)));
        game.run(80);
        let ends: Vec<_> =
            game.heard(agent).into_iter().filter(|it| matches!(it, Heard::Arrived(_))).collect();
        assert_eq!(ends, [Heard::Arrived(at(9, 2))], "{manners:?}");
    }
}

#[test]
fn an_avoider_that_tracks_a_disc_rests_beside_it_and_does_not_push_it_on() {
    let mut game = game_on(FIELD);
    let disc = agent(&mut game, Manners::Steering, at(5, 2), ());
    let chaser = agent(&mut game, Manners::Avoiding, at(0, 2), PathRequest::to(disc).tracking());
    game.run(200);
    assert_eq!([game.position(chaser), game.position(disc)], [Vec2::new(4.0, 2.0), Vec2::new(5.0, 2.0)]);
    assert_eq!((game.state(chaser), game.arrivals(chaser).len()), (MotionState::Arrived, 1));
}

#[test]
fn a_standing_order_takes_back_one_that_is_knocked_off_its_goal() {
    for manners in MANNERS {
        let mut game = game_on(FIELD);
        let post = game.spawn(centre(at(3, 2)));
        let guard = agent(&mut game, manners, at(0, 2), PathRequest::to(post).tracking());
        game.arrive(guard);
        game.edit(guard).push(Vec2::X * 4.0);
        game.run(100);
        assert_eq!(game.grid().tile_at(game.position(guard) * TILE), Some(at(3, 2)), "{manners:?}");
    }
}
