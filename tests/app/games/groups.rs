//! One member's trouble is not the group's, and a group's outcome is true.

use super::*;

fn send(game: &mut Game, members: &[Entity], request: PathRequest) -> Entity {
    let group = game.spawn((Formation::block(3, 1.2), request));
    for &member in members {
        game.edit(member).insert(InFormation(group));
    }
    group
}

fn nine(game: &mut Game, manners: Manners) -> Vec<Entity> {
    (0..9).map(|index| game.unit(manners, at(7 + index % 3 * 3, 7 + index / 3 * 3), ())).collect()
}

#[test]
fn member_that_is_shut_in_says_why_and_the_rest_get_there() {
    let troubles = [PathError::Unreachable, PathError::StartBlocked, PathError::StartOutOfBounds];
    for (manners, trouble) in MANNERS.into_iter().flat_map(|it| troubles.clone().map(|error| (it, error))) {
        let is_ring = |x: i32, y: i32| (x - 10).abs().max((y - 10).abs()) == 1;
        let mut game = walled(60, 21, |x, y| trouble == PathError::Unreachable && is_ring(x, y));
        game.set_frame_rate(32);
        game.log_arrivals();
        let mut members = nine(&mut game, manners);
        match trouble {
            PathError::StartBlocked => _ = game.spawn((NavObstacle::default(), centre(at(10, 10)))),
            PathError::StartOutOfBounds => _ = game.edit(members[4]).insert(centre(at(-500, 900))),
            _ => {}
        }
        let group = send(&mut game, &members, PathRequest::to(at(50, 10)));
        game.arrive(group);
        assert_eq!(game.heard(members.remove(4)), [Heard::Failed(trouble.clone())], "{manners:?}");
        assert!(members.iter().all(|&it| game.position(it).distance(Vec2::new(50.0, 10.0)) < 3.0));
        assert_eq!(game.were_partial(group), [true], "{manners:?}, {trouble}");
    }
}

#[test]
fn member_that_is_already_across_does_not_walk_back() {
    for manners in MANNERS {
        let mut game = walled(40, 32, |x, y| x == 20 && y < 25);
        let mut members: Vec<_> =
            (0..8).map(|it| game.unit(manners, at(14 + it % 3, 2 + it / 3), ())).collect();
        members.push(game.unit(manners, at(22, 4), ()));
        let group = send(&mut game, &members, PathRequest::to(at(29, 4)));
        let walked = length_of(&game.watch(members[8], 20 * FPS));
        assert!(walked < 11.0, "{manners:?} walked {walked}");
        assert_eq!(game.state(group), MotionState::Arrived);
    }
}

#[test]
fn paused_member_does_not_hold_up_the_rest() {
    for manners in MANNERS {
        let mut game = open(60, 21);
        let members = nine(&mut game, manners);
        let group = send(&mut game, &members, PathRequest::to(at(50, 10)));
        game.play(1);
        game.follow(members[0]).set_paused(true);
        game.play(12);
        assert!(members[1..].iter().all(|&member| game.state(member) == MotionState::Arrived), "{manners:?}");
        game.follow(members[0]).set_paused(false);
        game.arrive(group);
    }
}

#[test]
fn full_arrival_means_that_every_member_is_in_the_goal() {
    for manners in SOLID {
        for (range, is_partial) in [(4.0, false), (1.0, true)] {
            let mut game = open(40, 21);
            game.log_arrivals();
            let members = nine(&mut game, manners);
            let group = send(&mut game, &members, PathRequest::to(Goal::within(at(30, 10), range)));
            game.arrive(group);
            for &member in &members {
                let is_out = game.position(member).round().distance(Vec2::new(30.0, 10.0)) > range;
                assert_eq!(game.were_partial(member).last(), Some(&is_out), "{manners:?}, {range}");
            }
            assert_eq!(game.were_partial(group), [is_partial], "{manners:?}");
        }
    }
}

#[test]
fn slots_keep_clear_of_those_who_will_not_make_room() {
    for manners in SOLID {
        let mut game = open(40, 21);
        game.log_arrivals();
        let tiles = (0..9).map(|index| at(29 + index % 3, 9 + index / 3));
        let rivals: Vec<_> = tiles.map(|tile| (game.unit(manners, tile, NavTeam(2)), tile)).collect();
        let members = nine(&mut game, manners);
        for &member in &members {
            game.edit(member).insert(NavTeam(1));
        }
        let group = send(&mut game, &members, PathRequest::to(at(30, 10)));
        assert!(game.arrive(group) < 10 * FPS, "{manners:?}");
        assert!(rivals.iter().all(|&(rival, tile)| game.tile_of(rival) == tile));
        for member in members {
            assert!(!game.heard(member).contains(&Heard::Stuck), "{manners:?}");
            assert_eq!(game.were_partial(member), [false], "{manners:?}: each is on a slot of its own");
        }
    }
}

/// A tenth of it is walls.
fn cluttered(rng: &mut fastrand::Rng) -> (Game, Vec<NavPos>) {
    let walls: Vec<bool> = (0..24 * 24).map(|_| rng.u8(0..10) == 0).collect();
    let mut game = Game::walled(24, 24, |x, y| walls[(24 * y + x) as usize]);
    game.set_frame_rate([16, 20, 30][rng.usize(..3)]);
    let mut floor: Vec<_> = (0..24 * 24).map(|index| at(index % 24, index / 24)).collect();
    let hub = game.grid().nearest_open(&Mover::default(), at(12, 12)).unwrap();
    floor.retain(|&tile| game.grid().is_reachable(&Mover::default(), hub, tile));
    rng.shuffle(&mut floor);
    (game, floor)
}

fn draws(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SEEDS").map_or(1, |factor| factor.parse().expect("SEEDS is a number"))
}

#[test]
fn same_click_twice_moves_nobody_among_walls() {
    for seed in draws(60) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut game, floor) = cluttered(&mut rng);
        let (target, point) = (game.spawn(centre(floor[20])), centre(floor[20]).translation.xy() + 3.0);
        let wall = (0..24 * 24).map(|it| at(it % 24, it / 24)).filter(|tile| !floor.contains(tile)).nth(20);
        let goals: [Goal; 4] = [floor[20].into(), point.into(), target.into(), wall.unwrap().into()];
        let request = PathRequest::to(rng.choice(goals).unwrap()).or_closest();
        let mover = if rng.bool() { four_way() } else { Mover::default() };
        let tiles = floor[..rng.usize(8..16)].iter();
        let agents: Vec<_> = tiles.map(|&tile| game.unit(Manners::Avoiding, tile, mover.clone())).collect();
        let ordered =
            if seed % 4 > 0 { agents.clone() } else { vec![send(&mut game, &agents, request.clone())] };
        let places = |game: &Game| agents.iter().map(|&agent| game.position(agent)).collect::<Vec<_>>();
        for &it in &ordered {
            game.edit(it).insert(request.clone());
        }
        game.run_until(|game| ordered.iter().all(|&it| game.state(it) == MotionState::Arrived));
        let (mut before, mut still) = (places(&game), 0);
        game.run_until(|game| {
            still = if std::mem::replace(&mut before, places(game)) == before { still + 1 } else { 0 };
            still == 30
        });
        for frame in 0..20 {
            if frame % 10 == 0 {
                for &it in &ordered {
                    game.edit(it).insert(request.clone());
                }
            }
            game.update();
            assert_eq!(places(&game), before, "seed {seed}");
        }
    }
}

#[test]
fn two_who_track_each_other_at_any_speeds_come_to_rest_among_walls() {
    for seed in draws(120) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut game, floor) = cluttered(&mut rng);
        let manners = [Manners::Avoiding, MANNERS[seed as usize / 2 % 3]][seed as usize % 2];
        let pair = [0, 1].map(|it| game.unit(manners, floor[it], FollowPath::new(1.5 + 6.0 * rng.f32())));
        for (own, other) in [(0, 1), (1, 0)] {
            game.edit(pair[own]).insert(PathRequest::to(pair[other]).tracking());
        }
        let mut still = (0, [Vec2::NAN; 2]);
        for _ in 0..900 {
            game.update();
            let places = pair.map(|agent| game.position(agent));
            still = (if places == still.1 { still.0 + 1 } else { 0 }, places);
            if still.0 == 60 {
                break;
            }
        }
        assert!(
            still.0 == 60 && still.1[0].distance(still.1[1]) < 2.1,
            "seed {seed}, {manners:?}: {still:?}"
        );
    }
}
