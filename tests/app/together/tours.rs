use bevy_tilenav::prelude::*;

use crate::game::*;

#[test]
fn a_tour_takes_no_longer_than_the_straight_walk() {
    for manners in ON_TILES {
        let mut game = Game::new("S.a.b.c.d.e.G");
        game.set_frame_rate(8);
        let tour = PathRequest::through("abcdeG".chars().map(|mark| game.mark(mark)));
        let agent = game.walker('S', (tour, FollowPath::new(5.0)));
        game.set_manners(agent, manners);
        assert_eq!(game.run_until(|game| game.state(agent) == MotionState::Arrived), 20, "{manners:?}");
        assert_eq!(game.entered(agent), (1..=12).map(|x| at(x, 0)).collect::<Vec<_>>());
        assert_eq!(game.arrivals(agent), [at(12, 0)]);
    }
}

#[test]
fn a_loop_loses_no_time_even_with_several_stops_in_a_frame() {
    for (manners, speed) in ON_TILES.into_iter().flat_map(|manners| [(manners, 5.0), (manners, 70.0)]) {
        let mut game = Game::new("a..b");
        game.set_frame_rate(8);
        let patrol = PathRequest::through([game.mark('b'), game.mark('a')]).looping();
        let agent = game.walker('a', (patrol, FollowPath::new(speed)));
        game.set_manners(agent, manners);
        game.run(49);
        let stops = game.heard(agent).iter().filter(|heard| matches!(heard, Heard::Waypoint(_))).count();
        assert_eq!(stops, (speed * 49.0 / 8.0 / 3.0) as usize, "{manners:?} at {speed}");
    }
}
