//! The life of an order is the same in every way of moving.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

fn open(width: u32, height: u32) -> Game {
    Game::walled(width, height, |_, _| false)
}

impl Game {
    fn agent(&mut self, manners: Manners, tile: NavPos, extras: impl Bundle) -> Entity {
        let agent = self.spawn((centre(tile), FollowPath::new(4.0)));
        self.set_manners(agent, manners);
        self.edit(agent).insert(extras).id()
    }
}

#[test]
fn one_whose_pile_is_taken_in_the_frame_of_its_arrival_goes_on_to_the_next() {
    for manners in MANNERS {
        let mut game = open(21, 11);
        let piles = [1, 9].map(|y| game.spawn(centre(at(10, y))));
        let request = PathRequest::to(Goal::cheapest_of(piles.map(Goal::beside)));
        let haulers = [4, 16].map(|x| game.agent(manners, at(x, 1), request.clone()));
        game.add_observer(move |arrived: On<Arrived>, paths: Query<&Path>, mut commands: Commands| {
            let pile = paths.get(arrived.entity).unwrap().goal_index().unwrap();
            commands.get_entity(piles[pile]).expect("it has arrived at nothing").despawn();
        });
        game.run(100);
        let mut rows =
            haulers.map(|hauler| game.arrivals(hauler).iter().map(|pos| pos.y / 8).collect::<Vec<_>>());
        rows.sort();
        assert_eq!(rows, [[0], [1]], "{manners:?}");
    }
}

#[test]
fn a_member_that_gets_an_order_with_its_group_carries_out_its_own() {
    for (manners, delay) in MANNERS.into_iter().flat_map(|manners| [(manners, 0), (manners, 3)]) {
        let mut game = open(30, 12);
        let group = game.spawn(Formation::block(3, 1.0));
        let members = [0, 1, 2, 3].map(|y| game.agent(manners, at(2, 4 + y), InFormation(group)));
        game.run(delay);
        game.edit(members[3]).insert(PathRequest::to(at(2, 11)));
        game.edit(group).insert(PathRequest::to(at(14, 5)));
        game.arrive(group);
        assert_eq!(game.arrivals(members[3]), [at(2, 11)], "{manners:?}");
        assert!(game.position(members[0]).x > 12.0);
    }
}

#[test]
fn a_path_that_is_written_in_place_is_walked_again() {
    for manners in MANNERS {
        let mut game = open(9, 3);
        let agent = game.agent(manners, at(0, 1), PathRequest::to(at(8, 1)));
        game.run(10);
        let (path, place) =
            (game.get::<Path>(agent).unwrap().clone(), *game.get::<Transform>(agent).unwrap());
        game.arrive(agent);
        *game.world_mut().get_mut::<Transform>(agent).unwrap() = place;
        *game.world_mut().get_mut::<Path>(agent).unwrap() = path;
        game.run(50);
        assert_eq!((game.arrivals(agent), game.spot(agent)), (vec![at(8, 1); 2], at(8, 1)), "{manners:?}");
    }
}

#[test]
fn a_follower_that_is_replaced_at_a_link_goes_on_when_that_is_finished() {
    for (manners, delay) in MANNERS.into_iter().flat_map(|manners| [(manners, 0), (manners, 3)]) {
        let mut game = Game::walled(8, 1, |x, _| x == 3);
        game.spawn(NavLink::two_way(at(2, 0), at(4, 0)));
        let follow = FollowPath::new(4.0).waiting_at_links();
        let agent = game.agent(manners, at(0, 0), (follow.clone(), PathRequest::to(at(7, 0))));
        game.run_until(|game| game.state(agent) == MotionState::AtLink);
        game.edit(agent).insert(follow);
        game.run(delay);
        game.follow(agent).finish_link();
        game.arrive(agent);
        assert_eq!(
            game.heard(agent),
            [Heard::Found, Heard::Link(at(2, 0), at(4, 0)), Heard::Arrived(at(7, 0))]
        );
    }
}

#[test]
fn other_entities_change_nothing() {
    for manners in MANNERS {
        let play = |strangers: u32| {
            let mut game = Game::walled(31, 11, |x, y| x == 15 && !(5..=6).contains(&y));
            let others: Vec<Entity> = (0..strangers).map(|_| game.spawn(())).collect();
            for other in others {
                game.edit(other).despawn();
            }
            let tens = [(3, 27), (27, 3)].into_iter().flat_map(|ends| (0..10).map(move |y| (ends, y)));
            let agents: Vec<Entity> = tens
                .map(|((from, to), y)| game.agent(manners, at(from, y), PathRequest::to(at(to, 5))))
                .collect();
            game.run(150);
            let number = |entity| agents.iter().position(|&agent| agent == entity);
            let log = game.world().resource::<Log>().0.iter().map(|entry| (number(entry.0), entry.1.clone()));
            (agents.iter().map(|&agent| game.position(agent)).collect::<Vec<_>>(), log.collect::<Vec<_>>())
        };
        assert_eq!(play(0), play(500), "{manners:?}");
    }
}

/// Plays an agent that meets a change, awake or disabled. Its way leads through a gap of one tile, or round by a wide one.
fn change_on_the_way(manners: Manners, is_disabled: bool, change: fn(&mut EntityWorldMut)) -> (Vec2, bool) {
    let mut game = Game::walled(14, 9, |x, y| x == 7 && y != 2 && y < 6);
    let parent = game.spawn(centre(at(1, 1)));
    let agent = game.agent(manners, at(1, 1), (ChildOf(parent), PathRequest::to(at(11, 2))));
    game.run(3);
    if is_disabled {
        game.edit(agent).insert(Disabled);
    }
    change(&mut game.edit(agent));
    if is_disabled {
        game.run(3);
        game.edit(agent).remove::<Disabled>();
    }
    game.arrive(agent);
    (game.position(agent), game.entered(agent).contains(&at(7, 2)))
}

#[test]
fn a_change_to_a_disabled_agent_counts_as_if_it_had_been_awake() {
    let changes: [fn(&mut EntityWorldMut); 4] = [
        |agent| _ = agent.remove::<ChildOf>(),
        |agent| _ = agent.insert(Mover::default().size(2)),
        |agent| _ = agent.insert(Mover::default().ban(Terrain(7))).insert(FollowPath::new(9.0)),
        |agent| {
            agent.get_mut::<Steering>().into_iter().for_each(|mut steering| *steering = Steering::new(0.9));
        },
    ];
    for (manners, (number, change)) in
        MANNERS.into_iter().flat_map(|it| [it; 4].into_iter().zip(changes.into_iter().enumerate()))
    {
        let [awake, asleep] =
            [false, true].map(|is_disabled| change_on_the_way(manners, is_disabled, change));
        assert!(
            awake.0.distance(asleep.0) < 0.01 && awake.1 == asleep.1,
            "{manners:?} {number}: {awake:?} {asleep:?}"
        );
    }
}

#[test]
fn progress_is_a_change_and_rest_is_none() {
    #[derive(Resource, Default)]
    struct Label(f32, u32);

    for manners in MANNERS {
        let mut game = open(12, 1);
        game.init_resource::<Label>().add_systems(
            PostUpdate,
            |motion: Single<&NavMotion, Changed<NavMotion>>, mut label: ResMut<Label>| {
                *label = Label(motion.remaining_distance(), label.1 + 1);
            },
        );
        let agent = game.agent(manners, at(0, 0), PathRequest::to(at(11, 0)));
        for _ in 0..70 {
            game.update();
            let left = game.get::<NavMotion>(agent).unwrap().remaining_distance();
            assert_eq!(game.world().resource::<Label>().0, left, "{manners:?}");
        }
        let changes = game.world().resource::<Label>().1;
        game.run(5);
        assert_eq!((game.state(agent), game.world().resource::<Label>().1), (MotionState::Arrived, changes));
    }
}

const ALLIES: CostLayer = CostLayer(0);
const ZONES: CostLayer = CostLayer(1);

#[test]
fn zones_and_allies_bind_every_way_of_moving_and_every_group() {
    for (manners, is_grouped) in MANNERS.into_iter().flat_map(|manners| [(manners, false), (manners, true)]) {
        let mut game = open(15, 7);
        let (zone, ally) = (|pos: NavPos| pos.x == 6 && pos.y < 5, |pos: NavPos| pos.x == 11);
        let tiles = || (0..15 * 7).map(|index| at(index % 15, index / 15));
        game.grid_mut().set_layer_costs(ZONES, tiles().map(|pos| (pos, f32::from(zone(pos))))).unwrap();
        game.grid_mut().set_layer_costs(ALLIES, tiles().map(|pos| (pos, f32::from(ally(pos))))).unwrap();
        let (mover, request) =
            (Mover::default().pass_only(ALLIES).ends_move_on(ZONES), PathRequest::to(at(12, 3)));
        let units = [0, 1, 2, 3, 4].map(|y| game.agent(manners, at(1, y), mover.clone()));
        if is_grouped {
            let group = game.spawn((Formation::block(2, 1.0), request));
            for unit in units {
                game.edit(unit).insert(InFormation(group));
            }
        } else {
            for unit in units {
                game.edit(unit).insert(request.clone());
            }
        }
        game.run(200);
        for unit in units {
            let spot = game.spot(unit);
            assert_eq!(game.state(unit), MotionState::Arrived, "{manners:?} {is_grouped}");
            assert!(spot.x > 9 && !ally(spot), "{manners:?} {is_grouped}: it rests on {spot}");
            assert!(!game.entered(unit).into_iter().any(zone), "{manners:?} {is_grouped}");
        }
    }
}

#[test]
fn turn_costs_bind_avoiders_groups_and_fields() {
    let (mut game, tank) = (open(12, 9), four_way().turn_cost(2.0));
    let alone = game.agent(Manners::Avoiding, at(0, 0), (tank.clone(), PathRequest::to(at(5, 3))));
    let group = game.spawn((Formation::line(1.0), PathRequest::to(at(10, 7))));
    let members = [6, 7].map(|y| game.agent(Manners::Avoiding, at(0, y), (tank.clone(), InFormation(group))));
    game.arrive(group);
    assert!(members.iter().all(|&member| game.spot(member).x >= 9));
    let steps: Vec<IVec2> =
        game.entered(alone).windows(2).map(|it| IVec2::new(it[1].x - it[0].x, it[1].y - it[0].y)).collect();
    assert_eq!((steps.windows(2).filter(|pair| pair[0] != pair[1]).count(), game.spot(alone)), (1, at(5, 3)));

    let field = game.grid().flow_field(&tank, at(5, 3)).unwrap();
    assert_eq!(field.cost(at(0, 0)), Some(12.0));
    assert_eq!(field.cost_facing(at(0, 0), NavDirection::West), Some(16.0));
    assert_eq!(field.next_facing(at(0, 0), NavDirection::West), Some(at(0, 1)));
}

#[test]
fn platformers_that_avoid_others_cross_a_gap_and_do_not_stack() {
    let mut game = Game::new("............ ............ ABC.......G. #####..#####");
    let parts = (Mover::platformer(Jump::new(1, 3)), AvoidOthers, PathRequest::to(game.mark('G')));
    let agents = ['A', 'B', 'C'].map(|mark| game.walker(mark, parts.clone()));
    let mut highest = 0.0_f32;
    for _ in 0..200 {
        game.update();
        highest = agents.iter().map(|&agent| game.position(agent).y).fold(highest, f32::max);
    }
    let mut spots = agents.map(|agent| game.spot(agent));
    spots.sort();
    assert!(highest > 1.2, "nobody has played an arc");
    assert!(
        spots.is_sorted_by(|a, b| a.x < b.x) && spots.iter().all(|spot| spot.x > 7 && spot.y == 1),
        "{spots:?}"
    );
    assert!(agents.iter().all(|&agent| game.state(agent) == MotionState::Arrived));
}

#[test]
fn members_of_a_paused_group_march_with_the_group_that_they_move_to() {
    for (manners, is_older) in MANNERS.into_iter().flat_map(|manners| [(manners, false), (manners, true)]) {
        let mut game = open(30, 12);
        let mut groups = [(); 2].map(|()| game.spawn((Formation::block(2, 1.0), FollowPath::new(4.0))));
        groups.rotate_left(usize::from(is_older));
        let members = [4, 5].map(|y| game.agent(manners, at(2, y), InFormation(groups[0])));
        game.edit(groups[0]).insert(PathRequest::to(at(28, 5)));
        game.run(5);
        game.follow(groups[0]).set_paused(true);
        game.update();
        for member in members {
            game.edit(member).insert(InFormation(groups[1]));
        }
        game.edit(groups[1]).insert(PathRequest::to(at(12, 5)));
        game.arrive(groups[1]);
        assert!(game.position(members[0]).x > 10.0, "{manners:?}");
    }
}

#[test]
fn one_that_is_stopped_on_the_answer_to_another_stays_stopped() {
    let mut game = open(9, 3);
    let agents = [0, 2].map(|y| game.agent(MANNERS[0], at(0, y), PathRequest::to(at(8, y))));
    game.edit(agents[0]).observe(move |_: On<PathFound>, mut commands: Commands| {
        commands.entity(agents[1]).stop_now();
    });
    game.run(60);
    assert_eq!(agents.map(|agent| game.arrivals(agent).len()), [1, 0]);
}

#[test]
fn agents_walk_though_one_was_spawned_before_the_plugin_was_added() {
    let mut app = App::new();
    let early =
        app.world_mut().spawn((centre(at(0, 0)), FollowPath::new(4.0), PathRequest::to(at(3, 0)))).id();
    let mut game = Game::in_app(app, TileNavPlugin::default());
    game.spawn_tilemap("S...G", NavTilemap::default());
    let late = game.walker_to('S', 'G');
    game.run(60);
    assert_eq!([early, late].map(|agent| game.arrivals(agent)), [[at(3, 0)], [at(4, 0)]]);
}

#[test]
fn a_disc_that_is_put_just_beyond_a_thin_wall_from_its_path_plans_from_there() {
    let mut game = Game::new("......... ......... S.......G");
    (0..8).for_each(|x| game.paint(at(x, 0), NavTile::OPEN.with_wall(NavDirection::North)));
    let follow = FollowPath::new(4.0).velocity_only();
    let agent = game.spawn((centre(at(0, 0)), follow, Steering::new(0.4), PathRequest::to(at(8, 0))));
    game.run(3);
    let between = centre(at(0, 0)).translation.lerp(centre(at(0, 1)).translation, 0.501);
    game.edit(agent).insert(Transform::from_translation(between));
    game.run(5);
    assert_eq!(game.get::<Path>(agent).map(Path::start), Some(at(0, 1)));
    assert_eq!(game.state(agent), MotionState::Walking);
}

#[test]
fn a_tour_that_has_waited_for_a_way_is_still_under_way() {
    let mut game = open(12, 1);
    let request = PathRequest::through([at(1, 0), at(11, 0)]).or_wait();
    let agent = game.agent(MANNERS[0], at(0, 0), request.clone());
    game.run_until(|game| game.position(agent).x > 4.0);
    for tile in [NavTile::BLOCKED, NavTile::OPEN] {
        game.grid_mut().set_tile(at(9, 0), tile).unwrap();
        game.run_until(|game| game.get::<Path>(agent).is_some() == (tile == NavTile::OPEN));
    }
    game.edit(agent).insert(request);
    game.update();
    assert_eq!(game.get::<Path>(agent).map(Path::end), Some(at(11, 0)));
}
