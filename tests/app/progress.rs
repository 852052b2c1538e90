//! What an agent tells of its way, and how the game stops it.

use std::time::Duration;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

fn motion(game: &Game, agent: Entity) -> &NavMotion {
    game.get(agent).unwrap()
}

fn walker(game: &mut Game, manners: Manners, follow: FollowPath) -> Entity {
    let agent = game.walker_to('S', 'G');
    game.edit(agent).insert(follow);
    game.set_manners(agent, manners);
    agent
}

#[test]
fn distance_and_time_count_down_as_the_agent_walks() {
    for (manners, is_slowed) in ON_TILES.into_iter().flat_map(|manners| [(manners, false), (manners, true)]) {
        let mut game = Game::new("###.G S.33.");
        let follow = if is_slowed { FollowPath::new(4.0).slowed_by_cost() } else { FollowPath::new(4.0) };
        let agent = walker(&mut game, manners, follow);
        assert_eq!(
            (motion(&game, agent).remaining_distance(), motion(&game, agent).eta()),
            (f32::INFINITY, None)
        );
        let frames = if is_slowed { 45 } else { 25 };
        for frame in 1..=frames {
            game.update();
            let (motion, place) = (motion(&game, agent), game.position(agent));
            assert_near(motion.remaining_distance(), 5.0 - place.x - place.y);
            assert_near(motion.eta().unwrap().as_secs_f32(), (frames - frame) as f32 / 20.0);
            let ahead = motion.tiles_ahead(game.get(agent).unwrap()).count();
            assert_eq!(ahead + game.entered(agent).len(), 5, "frame {frame}");
        }
        assert_eq!(game.state(agent), MotionState::Arrived);
        game.edit(agent).remove::<Path>();
        game.update();
        assert_eq!((motion(&game, agent).remaining_distance(), motion(&game, agent).eta()), (0.0, None));
    }
}

#[test]
fn a_paused_agent_knows_its_way_and_a_link_has_no_length() {
    for manners in MANNERS {
        let mut game = Game::new("S..#....#.G");
        game.spawn(NavLink::one_way(at(2, 0), at(9, 0)));
        let agent = walker(&mut game, manners, FollowPath::new(2.0));
        game.follow(agent).set_paused(true);
        game.run(2);
        assert_near(motion(&game, agent).remaining_distance(), 3.0);
        assert_eq!(motion(&game, agent).eta(), Some(Duration::from_millis(1500)));
    }
}

#[test]
fn an_arrival_says_whether_it_is_partial() {
    #[derive(Resource, Default)]
    struct Partial(Vec<bool>);
    let mut game = Game::new("S..#G abc..");
    game.init_resource::<Partial>().add_observer(|arrived: On<Arrived>, mut partial: ResMut<Partial>| {
        partial.0.push(arrived.is_partial);
    });
    game.walker('S', PathRequest::to(at(3, 1)).or_closest());
    game.run(20);
    for start in ['c', 'a'] {
        game.walker(start, (PathRequest::to(at(4, 1)), AvoidOthers));
    }
    game.run(60);
    assert_eq!(game.world().resource::<Partial>().0, [true, false, true]);
}

#[test]
fn an_agent_stops_at_once_or_on_the_next_tile() {
    for (manners, at_once, end) in [
        (Manners::Alone, true, 1.4),
        (Manners::Alone, false, 2.0),
        (Manners::Avoiding, true, 2.0),
        (Manners::Avoiding, false, 2.0),
    ] {
        let mut game = Game::new("S....G");
        let target = game.spawn(centre(at(5, 0)));
        let agent = game.walker('S', PathRequest::to(target).tracking());
        game.set_manners(agent, manners);
        game.run(7);
        // A game may give the command for as long as a key is held.
        for _ in 0..20 {
            let mut commands = game.world_mut().commands();
            let mut agent = commands.entity(agent);
            _ = if at_once { agent.stop_now() } else { agent.stop_on_next_tile() };
            game.world_mut().flush();
            game.update();
        }
        assert_near(game.position(agent).x, end);
        assert_eq!(
            (game.state(agent), game.heard(agent), game.answer(agent)),
            (MotionState::Idle, vec![Heard::Found], None)
        );
    }
}

#[test]
fn a_crossing_that_is_aborted_ends_at_the_entrance() {
    for manners in MANNERS {
        let mut game = Game::new("...... S.##.G");
        let link = game.spawn(NavLink::one_way(at(1, 0), at(4, 0)));
        let agent = walker(&mut game, manners, FollowPath::new(4.0).waiting_at_links());
        game.run_until(|game| game.state(agent) == MotionState::AtLink);
        game.edit(agent).insert(centre(at(3, 0)));
        game.run(2);
        game.edit(link).despawn();
        game.follow(agent).abort_link();
        game.update();
        assert!(game.position(agent).distance(Vec2::X) < 0.25);
        game.arrive(agent);
        assert_eq!(
            (game.entered(agent)[..2].to_vec(), game.position(agent)),
            (vec![at(1, 0), at(1, 1)], Vec2::X * 5.0)
        );
    }
}

#[test]
fn an_observer_of_a_new_path_reads_the_new_way() {
    #[derive(Resource, Default)]
    struct Ways(Vec<(f32, Option<Duration>)>);
    let mut game = Game::new("S.G.....");
    game.init_resource::<Ways>().add_observer(
        |found: On<PathFound>, motions: Query<&NavMotion>, mut ways: ResMut<Ways>| {
            let motion = motions.get(found.entity).unwrap();
            ways.0.push((motion.remaining_distance(), motion.eta()));
        },
    );
    let agent = game.walker_to('S', 'G');
    game.arrive(agent);
    game.edit(agent).insert(PathRequest::to(at(6, 0)));
    game.update();
    let ways = [(2.0, 500), (4.0, 1000)].map(|(tiles, time)| (tiles, Some(Duration::from_millis(time))));
    assert_eq!(game.world().resource::<Ways>().0, ways);
}
