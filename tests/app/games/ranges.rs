//! For a disc, a range is the true distance from its centre to the nearest point of the target.

use super::*;

const TARGET: Vec2 = Vec2::new(28.0, 10.0);

fn distances(game: &Game, discs: &[Entity]) -> Vec<f32> {
    discs.iter().map(|&disc| game.position(disc).distance(TARGET)).collect()
}

#[test]
fn the_rear_closes_in_when_the_front_falls() {
    let mut game = open(41, 21);
    let target = game.spawn(placed(TARGET.x, TARGET.y));
    let mut discs = game.squad(40, at(2, 8), &PathRequest::to(Goal::within(target, 1.5)).tracking());
    let in_range =
        |game: &Game, discs: &[Entity]| distances(game, discs).iter().filter(|&&it| it <= 1.5).count();
    game.play(20);
    let before = in_range(&game, &discs);
    assert_eq!(game.stir(&discs, FPS), 0.0);
    discs.sort_by_key(|&disc| (game.position(disc).distance(TARGET) * 1e3) as u32);
    discs.drain(..20).for_each(|disc| game.edit(disc).despawn());
    game.play(10);
    let after = in_range(&game, &discs);
    assert!(before >= 11 && after + 2 >= before, "{before}, and then {after}");
}

#[test]
fn a_chase_gets_in_range_and_stays_there() {
    for (range, radius) in [(5.0, None), (1.0, Some(0.4))] {
        let mut game = open(200, 50);
        let target = game.spawn((centre(at(10, 5)), FollowPath::new(3.0), PathRequest::to(at(190, 5))));
        radius.inspect(|&radius| _ = game.edit(target).insert(Steering::new(radius)));
        let disc =
            game.unit(Manners::Steering, at(2, 5), PathRequest::to(Goal::within(target, range)).tracking());
        let gap = |game: &Game| game.position(disc).distance(game.position(target)) - radius.unwrap_or(0.0);
        assert!(game.run_until(|game| gap(game) <= range) < 9 * FPS);
        for frame in 0..15 * FPS {
            game.update();
            assert!((range - 0.6..=range + 0.05).contains(&gap(&game)), "frame {frame}: {}", gap(&game));
        }
        assert!(!game.heard(disc).contains(&Heard::Stuck));
    }
}

#[test]
fn attackers_all_get_into_a_range_that_has_room_and_then_stand_still() {
    for (count, min, max, seconds) in [(30, 0.0, 5.0, 9), (40, 0.0, 3.6, 11), (24, 4.0, 5.0, 15)] {
        for is_tracked in [false, true] {
            let mut game = open(41, 21);
            game.log_arrivals();
            let target = game.spawn(placed(TARGET.x, TARGET.y));
            let order = if is_tracked {
                PathRequest::to(Goal::between(target, min, max)).tracking()
            } else {
                PathRequest::to(Goal::between(at(28, 10), min, max))
            };
            let discs = game.squad(count, at(2, 8), &order);
            game.play(seconds);
            let case = format!("{count} from {min} to {max}, {is_tracked}: {:?}", distances(&game, &discs));
            assert!(distances(&game, &discs).iter().all(|it| (min..=max).contains(it)), "{case}");
            assert!(discs.iter().all(|&disc| game.were_partial(disc).last() == Some(&false)), "{case}");
            assert!(game.stir(&discs, 2 * FPS) < 0.02, "{case}");
        }
    }
}

#[test]
fn the_range_is_to_the_nearest_point_of_the_target() {
    let mut game = open(30, 21);
    let house = game.spawn((NavObstacle::new(Footprint::rect(3, 3)), centre(at(20, 2))));
    let giant = game.spawn((Steering::new(0.9), placed(20.3, 9.0)));
    let point = Vec2::new(20.4, 16.0);
    let goals = [Goal::within(house, 0.7), Goal::within(giant, 0.7), Goal::within(point * TILE, 0.7)];
    for ((goal, row), edge) in goals.into_iter().zip([2, 9, 16]).zip([18.5, 19.4, 20.4]) {
        game.log_arrivals();
        let disc = game.unit(Manners::Steering, at(12, row), PathRequest::to(goal));
        game.arrive(disc);
        game.play(1);
        let gap = edge - game.position(disc).x;
        assert!(
            (0.39..=0.7).contains(&gap) && game.were_partial(disc).last() == Some(&false),
            "row {row}: {gap}"
        );
    }
}

#[test]
fn an_archer_backs_off_from_one_who_comes_too_near() {
    for manners in MANNERS {
        let mut game = open(60, 21);
        let enemy = game.spawn((centre(at(10, 10)), FollowPath::new(1.5), PathRequest::to(at(25, 10))));
        let archer = game.unit(
            manners,
            at(11, 10),
            PathRequest::to(Goal::in_sight_between(enemy, 4.0, 6.0)).tracking(),
        );
        game.play(12);
        let gap = game.position(archer).distance(game.position(enemy));
        assert!(
            (4.0..=6.0).contains(&gap) && game.state(archer) == MotionState::Arrived,
            "{manners:?}: {gap}"
        );
    }
}

#[test]
fn a_minimum_that_is_no_range_is_refused() {
    let mut game = open(9, 9);
    for (min, max, culprit) in [(3.0, 2.0, 3.0), (-1.0, 2.0, -1.0), (0.0, -2.0, -2.0)] {
        let request = PathRequest::to(Goal::between(at(4, 4), min, max)).starting_at(at(0, 0));
        assert_eq!(game.ask(Mover::default(), request), Err(PathError::InvalidRange(culprit)));
    }
}
