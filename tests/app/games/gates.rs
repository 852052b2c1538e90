//! Doors, digging and obstacles that some may pass.

use super::*;
use crate::saving::files::{load, new_game, save_entities};

const SHUT: NavTile = NavTile::BLOCKED.with_terrain(DOOR);

#[derive(Resource, Default)]
struct Knocks(Vec<(Entity, NavPos, Option<Entity>)>);

/// A wall with doors at (5, 1) and (5, 7).
fn furnish(mut game: Game) -> Game {
    let tile = |pos: NavPos| match (pos.x, pos.y) {
        (5, 1 | 7) => SHUT,
        (5, _) => NavTile::BLOCKED,
        _ => NavTile::OPEN,
    };
    game.insert_resource(
        NavGrid::from_fn(GridLayout::new(Vec2::splat(TILE)), UVec2::new(11, 9), tile).unwrap(),
    );
    game.set_frame_rate(FPS);
    game.init_resource::<Knocks>().add_observer(|reached: On<GateReached>, mut knocks: ResMut<Knocks>| {
        knocks.0.push((reached.entity, reached.gate, reached.obstacle));
    });
    game
}

fn opener() -> impl Bundle {
    (Mover::default().terrain_cost(DOOR, 2.0), FollowPath::new(SPEED).waiting_before([DOOR]))
}

fn at_the_door(manners: Manners) -> (Game, Entity) {
    let mut game = furnish(new_game());
    let agent = game.unit(manners, at(0, 1), (opener(), PathRequest::to(at(10, 1)).or_wait()));
    game.play(4);
    assert_eq!((game.state(agent), game.tile_of(agent)), (MotionState::AtGate, at(4, 1)), "{manners:?}");
    assert_eq!(game.knocks(), [at(5, 1)], "{manners:?}");
    (game, agent)
}

impl Game {
    fn knocks(&self) -> Vec<NavPos> {
        self.world().resource::<Knocks>().0.iter().map(|knock| knock.1).collect()
    }
}

#[test]
fn an_agent_goes_on_when_it_is_let_through_and_asks_again_on_its_way_back() {
    for manners in MANNERS {
        let (mut game, agent) = at_the_door(manners);
        game.follow(agent).pass_gate();
        let trail = game.watch(agent, 4 * FPS);
        assert!(top_speed(&trail) < 1.05 * SPEED && game.state(agent) == MotionState::Arrived, "{manners:?}");
        game.edit(agent).insert(PathRequest::to(at(0, 1)));
        game.play(4);
        assert_eq!((game.knocks(), game.tile_of(agent)), (vec![at(5, 1); 2], at(6, 1)), "{manners:?}");
    }
}

#[test]
fn an_agent_goes_on_when_the_tile_changes() {
    for manners in MANNERS {
        let (mut game, agent) = at_the_door(manners);
        game.grid_mut().set_tile(at(5, 1), NavTile::OPEN).unwrap();
        game.arrive(agent);
        assert_eq!((game.knocks().len(), game.tile_of(agent)), (1, at(10, 1)), "{manners:?}");
    }
}

#[test]
fn an_agent_that_is_refused_tries_each_other_door_once() {
    for manners in MANNERS {
        let (mut game, agent) = at_the_door(manners);
        for _ in 0..2 {
            game.follow(agent).refuse_gate();
            game.play(4);
        }
        assert_eq!(game.knocks(), [at(5, 1), at(5, 7)], "{manners:?}");
        assert_eq!(game.answer(agent), Some(Err(PathError::Unreachable)), "{manners:?}");
        game.grid_mut().set_tile(at(5, 1), NavTile::OPEN).unwrap();
        game.arrive(agent);
        assert_eq!(game.tile_of(agent), at(10, 1), "{manners:?}");
    }
}

#[test]
fn a_wait_outlasts_a_repeated_order_but_not_a_new_one() {
    for manners in MANNERS {
        let (mut game, agent) = at_the_door(manners);
        for _ in 0..30 {
            game.edit(agent).insert(PathRequest::to(at(10, 1)).or_wait());
            game.update();
        }
        assert_eq!((game.state(agent), game.knocks().len()), (MotionState::AtGate, 1), "{manners:?}");
        game.edit(agent).insert(PathRequest::to(at(0, 5)));
        game.arrive(agent);
        assert_eq!((game.tile_of(agent), game.knocks().len()), (at(0, 5), 1), "{manners:?}");

        let (mut game, agent) = at_the_door(manners);
        game.edit(agent).stop_on_next_tile();
        game.play(1);
        assert_eq!((game.state(agent), game.tile_of(agent)), (MotionState::Idle, at(4, 1)), "{manners:?}");

        let (mut game, agent) = at_the_door(manners);
        game.edit(agent).insert(centre(at(7, 4)));
        game.arrive(agent);
        assert_eq!(game.tile_of(agent), at(10, 1), "{manners:?}");
    }
}

#[test]
fn an_agent_that_was_saved_at_a_door_asks_again() {
    for manners in MANNERS {
        let (game, agent) = at_the_door(manners);
        let (saved, mut game) = (save_entities(&game, &[agent]), furnish(new_game()));
        let agent = load(&mut game, &saved)[&agent];
        game.play(1);
        assert_eq!((game.state(agent), game.knocks()), (MotionState::AtGate, vec![at(5, 1)]), "{manners:?}");
        game.follow(agent).pass_gate();
        game.arrive(agent);
    }
}

#[test]
fn nobody_of_a_crowd_slips_through_a_door_unasked() {
    for manners in MANNERS {
        let mut game = furnish(new_game());
        let agents: Vec<_> = (0..8)
            .map(|y| game.unit(manners, at(y % 2, y), (opener(), PathRequest::to(at(9 + y % 2, 7 - y)))))
            .collect();
        game.play(10);
        assert!(agents.iter().all(|&agent| game.position(agent).x < 4.5), "{manners:?}");
        for _ in 0..40 * FPS {
            for &agent in &agents {
                game.follow(agent).pass_gate();
            }
            game.update();
        }
        let knocks = &game.world().resource::<Knocks>().0;
        assert!(agents.iter().all(|agent| knocks.iter().any(|knock| knock.0 == *agent)), "{manners:?}");
        assert!(agents.iter().all(|&agent| game.state(agent) == MotionState::Arrived), "{manners:?}");
    }
}

#[test]
fn an_obstacle_with_a_terrain_is_open_to_those_who_price_it() {
    let mut game = furnish(new_game());
    game.grid_mut().set_tiles([(at(5, 1), NavTile::OPEN), (at(5, 7), NavTile::BLOCKED)]).unwrap();
    let door = game.spawn((NavObstacle::default().with_terrain(DOOR), centre(at(5, 1))));
    let request = PathRequest::to(at(10, 1)).starting_at(at(0, 1));
    assert_eq!(game.ask(Mover::default(), request.clone()), Err(PathError::Unreachable));
    assert_eq!(game.ask(Mover::default().terrain_cost(DOOR, 6.0), request.clone()).unwrap().cost(), 15.0);

    let sapper = game.unit(Manners::Alone, at(0, 1), (opener(), request));
    game.play(2);
    assert_eq!(game.world().resource::<Knocks>().0, [(sapper, at(5, 1), Some(door))]);
    game.edit(door).despawn();
    game.arrive(sapper);
}

#[test]
fn avoiders_keep_their_distance_at_a_door_whenever_it_opens() {
    for wait in [0, 7, 40] {
        let mut game = furnish(new_game());
        let starts = [(4, 0), (4, 2), (3, 1), (2, 0), (2, 2)];
        let agents = starts
            .map(|(x, y)| game.unit(Manners::Avoiding, at(x, y), (opener(), PathRequest::to(at(x + 6, y)))));
        for frame in 0..20 * FPS {
            game.update();
            for (index, &agent) in agents.iter().enumerate() {
                if frame % (wait + 1) == 0 && game.state(agent) == MotionState::AtGate {
                    game.follow(agent).pass_gate();
                }
                let gap = |&other: &Entity| game.position(agent).distance(game.position(other));
                assert!(agents[..index].iter().map(gap).all(|gap| gap >= 0.7), "frame {frame}, wait {wait}");
            }
        }
        assert!(agents.iter().all(|&agent| game.tile_of(agent).x > 5), "wait {wait}");
    }
}
