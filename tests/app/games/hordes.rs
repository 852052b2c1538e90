//! Hundreds of discs that track one target share a field. A player must not be able to tell.

use fastrand::Rng;

use super::*;

const RATE: u32 = 32;
const DEN: NavPos = NavPos::new(50, 20);

/// A town with a wall across it, which has one gate of three tiles.
fn siege(goal: impl Fn(Entity) -> Goal) -> (Game, Entity, Vec<Entity>) {
    let mut game = walled(64, 40, |x, y| x == 30 && !(5..8).contains(&y) || x % 9 > 6 && y % 8 > 4 && x < 44);
    game.set_frame_rate(RATE);
    game.log_arrivals();
    let hero = game.spawn((centre(DEN), Steering::new(RADIUS)));
    let tiles = (0..24 * 40).map(|number| at(number / 40, number % 40)).step_by(3);
    let tiles: Vec<_> = tiles.filter(|&tile| game.grid().cost(&Mover::default(), tile).is_some()).collect();
    let order = PathRequest::to(goal(hero)).tracking();
    let horde = tiles.into_iter().map(|tile| game.unit(Manners::Steering, tile, order.clone())).collect();
    (game, hero, horde)
}

/// All are through the gate, and each is within a hand's breadth of another who leads on to the hero.
fn assert_in_closed_ranks(game: &Game, hero: Entity, horde: &[Entity]) {
    let mut rest: Vec<_> = horde.iter().map(|&disc| game.position(disc)).collect();
    assert!(rest.iter().all(|place| place.x > 31.0));
    let mut joined = vec![(game.position(hero), 2.5)];
    while let Some((place, reach)) = joined.pop() {
        let beside = rest.extract_if(.., |other| other.distance(place) < reach);
        joined.extend(beside.map(|other| (other, 3.0 * RADIUS)));
    }
    assert_eq!(rest, []);
}

fn play_fairly(game: &mut Game, horde: &[Entity], seconds: u32) {
    for _ in 0..2 * seconds {
        game.run(RATE / 2);
        assert!(least_gap(game, horde) > 0.9 * 2.0 * RADIUS, "{}", least_gap(game, horde));
        assert!(horde.iter().all(|&disc| game.grid().cost(&Mover::default(), game.tile_of(disc)).is_some()));
    }
}

#[test]
fn a_horde_pours_through_a_gate_closes_ranks_stands_still_and_follows_again() {
    let goals: [fn(Entity) -> Goal; 2] = [Goal::from, |hero| Goal::within(hero, 1.0)];
    for goal in goals {
        let (mut game, hero, horde) = siege(goal);
        play_fairly(&mut game, &horde, 70);
        assert_in_closed_ranks(&game, hero, &horde);
        let resting = horde.iter().filter(|&&disc| game.state(disc) == MotionState::Arrived).count();
        assert_eq!((resting, game.stir(&horde, RATE)), (horde.len(), 0.0));
        for &disc in &horde {
            let gap = game.position(disc).distance(game.position(hero)) - RADIUS;
            assert!(game.were_partial(disc).last() == Some(&true) || gap <= 1.0, "{gap}");
        }
        let found =
            |game: &Game| game.world().resource::<Log>().0.iter().filter(|it| it.1 == Heard::Found).count();
        let before = found(&game);
        for _ in 0..6 * RATE {
            game.nudge(hero, Vec2::new(0.5, 2.0) / RATE as f32);
            game.update();
        }
        play_fairly(&mut game, &horde, 20);
        assert_in_closed_ranks(&game, hero, &horde);
        assert!(found(&game) - before < 3 * horde.len(), "{} paths", found(&game) - before);
    }
}

#[test]
fn a_horde_hears_when_its_way_is_shut_or_its_target_is_gone_and_takes_links() {
    let (mut game, hero, horde) = siege(Goal::from);
    game.run(RATE);
    let barricade = game.spawn((NavObstacle::new(Footprint::rect(1, 3)), centre(at(30, 6))));
    game.run(RATE);
    assert!(horde.iter().all(|&disc| game.answer(disc) == Some(Err(PathError::Unreachable))));
    game.spawn(NavLink::one_way(at(27, 20), at(36, 20)));
    game.run(30 * RATE);
    assert!(horde.iter().filter(|&&disc| game.position(disc).x > 30.0).count() > 30);
    game.edit(barricade).despawn();
    game.run(RATE);
    game.edit(hero).despawn();
    game.run(RATE);
    assert!(horde.iter().all(|&disc| game.answer(disc) == Some(Err(PathError::TargetMissing))));
}

#[test]
fn a_horde_plays_the_same_after_a_rollback_while_the_game_meddles() {
    let (mut game, hero, horde) = siege(|hero| Goal::within(hero, 2.0));
    let play = |game: &mut Game, seed| {
        let mut rng = Rng::with_seed(seed);
        for _ in 0..RATE {
            let (disc, tile) = (horde[rng.usize(..horde.len())], at(rng.i32(32..64), rng.i32(0..40)));
            match rng.u8(..8) {
                0 => game.grid_mut().set_tile(tile, NavTile::cost(3.0)).unwrap(),
                1 => _ = game.edit(disc).push(Vec2::new(-9.0, 4.0)),
                2 => _ = game.edit(disc).insert(centre(at(2, tile.y))),
                _ => game.nudge(hero, Vec2::new(rng.f32(), rng.f32()) * 0.4 - 0.2),
            }
            game.update();
        }
        horde.iter().map(|&disc| (game.position(disc), game.state(disc))).collect::<Vec<_>>()
    };
    for seed in 0..12 {
        let snapshot = NavSnapshot::take(game.world_mut());
        let first = play(&mut game, seed);
        snapshot.restore(game.world_mut());
        assert_eq!(play(&mut game, seed), first, "second {seed}");
    }
}
