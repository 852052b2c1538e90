//! What an agent prefers is apart from how fast it walks, and avoidance keeps to the ground that the plan keeps to.

use super::*;

const LAYER: CostLayer = CostLayer(0);

/// A disc needs a little longer, to speed up and to brake.
#[track_caller]
fn assert_takes(game: &mut Game, agent: Entity, manners: Manners, seconds: f32) {
    game.update();
    let eta = game.get::<NavMotion>(agent).unwrap().eta().unwrap().as_secs_f32();
    let taken = (1 + game.arrive(agent)) as f32 / FPS as f32;
    let slack = if manners == Manners::Steering { 0.7 } else { 0.04 };
    assert!((seconds - 0.02..seconds + slack).contains(&taken), "{manners:?} took {taken} s");
    assert!((eta - seconds).abs() < 0.05, "{manners:?} expected to take {eta} s");
}

#[test]
fn danger_does_not_slow_as_mud_does() {
    for manners in MANNERS {
        let mut game = open(11, 1);
        game.spawn((ExtraCost::new(9.0, Footprint::rect(3, 1)), centre(at(5, 0))));
        game.grid_mut().set_layer_costs(LAYER, [(at(8, 0), 5.0)]).unwrap();
        let walker = (FollowPath::new(SPEED).slowed_by_cost(), Mover::default().cost_layer(LAYER));
        let agent = game.unit(manners, at(0, 0), (walker, PathRequest::to(at(10, 0))));
        assert_takes(&mut game, agent, manners, 2.5);
    }
}

fn floors(width: u32, height: u32) -> Game {
    let mut game = open(width, height);
    let upstairs = GridLayout::new(Vec2::splat(TILE)).level(NavLevel(1));
    game.grid_mut().insert_level(upstairs, UVec2::new(width, height), |_| NavTile::OPEN).unwrap();
    game
}

#[test]
fn costly_stair_takes_its_time() {
    for manners in MANNERS {
        let mut game = floors(3, 1);
        game.spawn(NavLink::two_way(at(2, 0), at(2, 0).on(NavLevel(1))).cost(10.0));
        let (follow, goal) = (FollowPath::new(2.0).slowed_by_cost(), at(0, 0).on(NavLevel(1)));
        let agent = game.unit(manners, at(0, 0), (follow, PathRequest::to(goal)));
        assert_takes(&mut game, agent, manners, 7.0);
        assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(goal)]);
    }
}

#[test]
fn swerve_keeps_off_ground_that_the_plan_shuns() {
    for (manners, shunned) in SOLID.into_iter().flat_map(|manners| [(manners, 3), (manners, 5)]) {
        for kind in 0..3 {
            let tile = |pos: NavPos| match kind {
                1 if pos.y == shunned => NavTile::cost(1000.0),
                // It could drop into the ditch, but not climb out.
                2 if pos.y == shunned => NavTile::OPEN.with_height(-2),
                _ => NavTile::OPEN,
            };
            let mut game = Game::from_fn(UVec2::new(21, 9), tile);
            game.set_frame_rate(FPS);
            if kind == 0 {
                game.spawn((ExtraCost::new(1000.0, Footprint::rect(21, 1)), centre(at(10, shunned))));
            }
            game.unit(manners, at(10, 4), HoldGround);
            let agent =
                game.unit(manners, at(2, 4), (Mover::default().climb(1, 3), PathRequest::to(at(18, 4))));
            let trail = game.watch(agent, 8 * FPS);
            assert!(trail.iter().all(|point| point.y.round() as i32 != shunned), "{manners:?}, {kind}");
            assert_eq!(game.tile_of(agent), at(18, 4), "{manners:?}, {kind}");
        }
    }
}

#[test]
fn nobody_is_pushed_into_fire_or_off_a_cliff_while_there_is_other_room() {
    for (manners, is_cliff) in SOLID.into_iter().flat_map(|manners| [(manners, false), (manners, true)]) {
        let hazard = if is_cliff { NavTile::OPEN.with_height(-2) } else { NavTile::cost(1000.0) };
        let tile = |pos: NavPos| if (2..5).contains(&pos.y) { NavTile::OPEN } else { hazard };
        let mut game = Game::from_fn(UVec2::new(24, 7), tile);
        game.set_frame_rate(FPS);
        let mut agents = Vec::new();
        for (x, y) in [0, 1, 22, 23].into_iter().flat_map(|x| (2..5).map(move |y| (x, y))) {
            let request = PathRequest::to(at(23 - x, y));
            agents.push(game.unit(manners, at(x, y), (Mover::default().climb(1, 3), request)));
        }
        agents.extend([2, 4].map(|y| game.unit(manners, at(12, y), Mover::default().climb(1, 3))));
        for _ in 0..20 * FPS {
            game.update();
            let strays = agents.iter().filter(|&&agent| !(2..5).contains(&game.tile_of(agent).y));
            assert_eq!(strays.count(), 0, "{manners:?}, {is_cliff}");
        }
        assert!(agents[..12].iter().all(|&agent| game.state(agent) == MotionState::Arrived), "{manners:?}");
    }
}

#[derive(Component)]
struct Shuttle([NavPos; 2]);

/// How often twenty avoiders get from one room to the other in two minutes.
fn crossings(mut game: Game, far: impl Fn(NavPos) -> NavPos) -> usize {
    game.set_frame_rate(16);
    game.log_arrivals();
    game.add_observer(|arrived: On<Arrived>, mut commands: Commands, mut all: Query<&mut Shuttle>| {
        let ends = &mut all.get_mut(arrived.entity).unwrap().0;
        ends.reverse();
        commands.entity(arrived.entity).insert(PathRequest::to(ends[1]));
    });
    for index in 0..20 {
        let near = at(index / 9, index % 9);
        let ends = if index % 2 == 0 { [near, far(near)] } else { [far(near), near] };
        game.unit(Manners::Avoiding, ends[0], (ends[0].level, Shuttle(ends), PathRequest::to(ends[1])));
    }
    game.run(120 * 16);
    game.world().resource::<Arrivals>().0.len()
}

#[test]
fn one_stair_carries_most_of_what_a_door_does_both_ways() {
    let through_door = crossings(walled(21, 9, |x, y| x == 10 && y != 4), |tile| at(20 - tile.x, tile.y));
    let mut game = floors(10, 9);
    game.spawn(NavLink::two_way(at(9, 4), at(9, 4).on(NavLevel(1))));
    let over_stair = crossings(game, |tile| tile.on(NavLevel(1)));
    assert!(through_door > 200 && 10 * over_stair >= 7 * through_door, "{over_stair} against {through_door}");
}
