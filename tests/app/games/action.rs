//! What action games ask for: bosses, flyers, knock-backs, who is near, and attack-move.

use super::*;
use crate::saving::files::{load, new_game, save_entities};

#[test]
fn a_boss_wades_straight_through_its_minions() {
    for do_walk in [false, true] {
        let mut game = open(50, 21);
        let minions: Vec<_> =
            (0..60).map(|it| game.unit(Manners::Steering, at(20 + it / 6, 8 + it % 6), ())).collect();
        for (&minion, row) in minions.iter().zip((8..14).cycle()).filter(|_| do_walk) {
            let order = PathRequest::to(at(game.tile_of(minion).x - 18, row));
            game.edit(minion).insert(order);
        }
        let order = PathRequest::to(Vec2::new(44.5, 10.5) * TILE);
        let boss =
            game.spawn((placed(4.5, 10.5), FollowPath::new(SPEED), Steering::new(0.9).priority(1), order));
        let trail = game.watch(boss, 12 * FPS);
        let swerve = trail.iter().map(|place| (place.y - 10.5).abs()).fold(0.0, f32::max);
        assert!(
            game.state(boss) == MotionState::Arrived && swerve < 0.3,
            "{do_walk}: {swerve}, {}",
            game.position(boss)
        );
        assert!(least_gap(&game, &minions) > 0.72);
    }
}

#[test]
fn a_disc_keeps_clear_only_of_the_layers_that_it_avoids() {
    for (layers, swerves, meet) in
        [([(2, 2), (1, 1)], [false, false], true), ([(1, 0), (1, 1)], [false, true], false)]
    {
        let mut game = open(30, 11);
        let ends = [at(2, 5), at(27, 5)];
        let discs = [0, 1].map(|side: usize| {
            let steering = Steering::new(RADIUS).layers(layers[side].0, layers[side].1);
            game.spawn((
                centre(ends[side]),
                FollowPath::new(SPEED),
                steering,
                PathRequest::to(ends[1 - side]),
            ))
        });
        let (mut nearest, mut have_swerved) = (f32::MAX, [false; 2]);
        for _ in 0..8 * FPS {
            game.update();
            nearest = nearest.min(least_gap(&game, &discs));
            have_swerved = [0, 1].map(|side| have_swerved[side] || game.position(discs[side]).y != 5.0);
        }
        assert_eq!((have_swerved, nearest < 0.7), (swerves, meet), "{layers:?}");
        assert!(discs.iter().all(|&disc| game.state(disc) == MotionState::Arrived));
    }
}

#[test]
fn a_push_carries_as_far_as_a_quarter_of_a_second_and_does_not_spring_back() {
    for (manners, rate, is_paused) in MANNERS.into_iter().flat_map(|it| [(it, 20, false), (it, 144, true)]) {
        let mut game = walled(30, 9, |x, _| x == 20);
        game.set_frame_rate(rate);
        let agent = game.unit(manners, at(5, 4), PathRequest::to(at(6, 4)));
        game.arrive(agent);
        game.follow(agent).set_paused(is_paused);
        game.edit(agent).push(Vec2::new(12.0, 0.0));
        let trail = game.watch(agent, 5 * rate);
        assert!(
            trail.is_sorted_by_key(|place| place.x) && trail[rate as usize / 4].x > 7.3,
            "{manners:?}, {rate}"
        );
        assert!(
            game.position(agent).distance(Vec2::new(9.0, 4.0)) < 0.02,
            "{manners:?}: {}",
            game.position(agent)
        );
        game.edit(agent).push(Vec2::new(1e30, 0.0)).push(Vec2::NAN);
        let furthest = game.watch(agent, 5 * rate).into_iter().map(|place| place.x).fold(0.0, f32::max);
        assert!((18.99..19.11).contains(&furthest), "{manners:?}: {furthest}");
    }
}

#[test]
fn an_order_goes_on_from_where_a_push_ends() {
    for manners in MANNERS {
        let mut game = open(30, 15);
        let agent = game.unit(manners, at(2, 4), PathRequest::to(at(27, 4)));
        game.play(1);
        game.edit(agent).push(Vec2::new(0.0, 24.0));
        let highest = game.watch(agent, 10 * FPS).into_iter().map(|place| place.y).fold(0.0, f32::max);
        assert!(highest > 7.0, "{manners:?}: {highest}");
        assert_eq!(game.position(agent), Vec2::new(27.0, 4.0), "{manners:?}");
    }
}

#[test]
fn an_avoider_is_not_thrown_onto_another() {
    let mut game = open(12, 1);
    let agents = [2, 5].map(|x| game.unit(Manners::Avoiding, at(x, 0), ()));
    game.update();
    game.edit(agents[0]).push(Vec2::new(30.0, 0.0));
    game.play(3);
    assert_eq!(agents.map(|agent| game.position(agent).x), [4.0, 5.0]);
}

#[test]
fn a_push_goes_on_after_a_save_and_a_rollback() {
    let grid =
        || NavGrid::from_fn(GridLayout::new(Vec2::splat(TILE)), UVec2::splat(20), |_| NavTile::OPEN).unwrap();
    let mut game = new_game();
    game.insert_resource(grid());
    let agent = game.spawn((
        centre(at(2, 2)),
        FollowPath::new(SPEED),
        Steering::new(RADIUS).priority(3).layers(4, 6),
    ));
    game.edit(agent).push(Vec2::new(16.0, 0.0));
    game.run(4);
    let (snapshot, text) = (NavSnapshot::take(game.world_mut()), save_entities(&game, &[agent]));
    let trail = game.watch(agent, 40);
    snapshot.restore(game.world_mut());
    assert_eq!(game.watch(agent, 40), trail);
    let mut loaded = new_game();
    loaded.insert_resource(grid());
    let twin = load(&mut loaded, &text)[&agent];
    loaded.run(40);
    assert!(trail[0].x < 5.0 && (loaded.position(twin).x - 6.0).abs() < 1e-3, "{}", loaded.position(twin));
    assert_eq!(loaded.get::<Steering>(twin), game.get(agent));
}

#[test]
fn those_near_a_point_are_found_as_by_looking_at_everyone() {
    let (mut game, mut rng) = (open(40, 40), fastrand::Rng::with_seed(3));
    let mut tile = || at(rng.i32(0..40), rng.i32(0..40));
    let agents: Vec<_> = (0..300)
        .map(|it| (game.unit(SOLID[it % 2], tile(), PathRequest::to(tile())), SOLID[it % 2]))
        .collect();
    for range in [0.0, 1.0, 2.5, 6.0, 100.0, f32::INFINITY, -1.0, f32::NAN] {
        game.run(9);
        let point = Vec2::new(rng.f32(), rng.f32()) * 39.0;
        let near =
            |In((point, range)), neighbors: NavNeighbors| neighbors.within(point, range).collect::<Vec<_>>();
        let found = game.world_mut().run_system_cached_with(near, (point * TILE, range)).unwrap();
        let gap = |(agent, manners)| {
            let radius = if manners == Manners::Steering { RADIUS } else { 0.0 };
            (agent, (game.position(agent).distance(point) - radius).max(0.0))
        };
        let mut expected: Vec<_> = agents.iter().copied().map(gap).filter(|it| it.1 <= range).collect();
        expected.sort_by(|a, b| a.1.total_cmp(&b.1));
        assert_eq!(found.len(), expected.len(), "{range}");
        assert!(found.iter().zip(&expected).all(|(a, b)| (a.1 - b.1).abs() < 1e-3), "{range}");
    }
}

fn company(game: &mut Game, order: PathRequest, radii: &[f32]) -> (Entity, Vec<Entity>) {
    let group = game.spawn((Formation::block(3, 1.0), order));
    let member = |(&radius, number): (&f32, i32)| {
        let steering = Steering::new(radius).facing(Dir2::X).turn_rate(3.0);
        game.spawn((
            centre(at(3 + number / 3 * 3, 7 + number % 3 * 3)),
            FollowPath::new(SPEED),
            steering,
            InFormation(group),
        ))
    };
    (group, radii.iter().zip(0..).map(member).collect())
}

#[test]
fn a_member_breaks_off_to_fight_or_is_stunned_and_falls_in_again() {
    for is_stunned in [false, true] {
        let mut game = open(100, 21);
        let (group, members) = company(&mut game, PathRequest::to(at(90, 10)), &[RADIUS; 6]);
        game.play(3);
        let enemy = game.spawn(centre(at(22, 18)));
        if is_stunned {
            game.follow(members[0]).set_paused(true);
            game.edit(members[0]).push(Vec2::new(-8.0, 0.0));
        } else {
            game.edit(members[0]).insert(PathRequest::to(Goal::within(enemy, 1.0)).tracking());
        }
        game.play(4);
        assert!(is_stunned || game.position(members[0]).distance(Vec2::new(22.0, 18.0)) <= 1.0);
        assert!(
            game.position(members[5]).x > 26.0,
            "{is_stunned}: the others wait at {}",
            game.position(members[5])
        );
        game.follow(members[0]).set_paused(false);
        let frames = (1..30 * FPS).find(|_| {
            game.edit(members[0]).fall_in();
            game.update();
            game.state(group) == MotionState::Arrived
        });
        assert!(frames.is_some_and(|frames| frames < 23 * FPS), "{is_stunned}: {frames:?}");
        assert!(members.iter().all(|&member| game.position(member).distance(Vec2::new(90.0, 10.0)) < 2.0));
    }
}

#[test]
fn a_formation_makes_room_for_its_big_members_alone_and_ends_facing_as_told() {
    let mut game = open(50, 21);
    let radii = [0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 1.2, 0.3];
    let (group, members) =
        company(&mut game, PathRequest::to(at(40, 10)).end_facing(NavDirection::North), &radii);
    game.arrive(group);
    game.play(2);
    let small: Vec<_> = members.iter().copied().filter(|&it| it != members[7]).collect();
    assert!((least_gap(&game, &small) - 1.0).abs() < 0.1, "{}", least_gap(&game, &small));
    let big = game.position(members[7]);
    assert!(small.iter().all(|&it| game.position(it).distance(big) > 1.5));
    let rows: std::collections::BTreeSet<_> =
        members.iter().map(|&it| (game.position(it).y * 2.0).round() as i32).collect();
    assert_eq!(rows.len(), 3);
    for member in members {
        assert!((game.get::<Transform>(member).unwrap().rotation * Vec3::X).distance(Vec3::Y) < 1e-3);
    }
}

#[test]
fn a_disc_turns_on_the_spot_at_its_turn_rate() {
    let mut game = open(9, 9);
    let disc = game.spawn((
        centre(at(4, 4)),
        FollowPath::new(SPEED),
        Steering::new(RADIUS).facing(Dir2::X).turn_rate(1.0),
    ));
    game.update();
    game.edit(disc).face(Dir2::Y);
    let angle = |game: &Game| game.get::<Transform>(disc).unwrap().rotation.to_scaled_axis().z;
    game.play(1);
    assert!((angle(&game) - 1.0).abs() < 0.02, "{}", angle(&game));
    game.play(1);
    assert_near(angle(&game), std::f32::consts::FRAC_PI_2);
    assert_eq!(
        (game.position(disc), game.get::<NavMotion>(disc).unwrap().heading()),
        (Vec2::splat(4.0), Some(Dir2::Y))
    );
}
