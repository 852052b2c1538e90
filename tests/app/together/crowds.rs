use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const SIX: [(i32, i32); 6] = [(0, 3), (0, 2), (1, 2), (0, 1), (1, 1), (0, 0)];
const MIDDLE: NavPos = NavPos::new(6, 2);

fn field(count: usize) -> (Game, Vec<Entity>) {
    let mut game = Game::from_fn(UVec2::new(9, 5), |_| NavTile::OPEN);
    let spawn =
        |&(x, y): &(i32, i32)| game.spawn((centre(at(x, y)), four_way(), FollowPath::new(4.0), AvoidOthers));
    let agents = SIX[..count].iter().map(spawn).collect();
    (game, agents)
}

fn send(game: &mut Game, agents: &[Entity], request: &PathRequest) {
    for &agent in agents {
        game.edit(agent).insert(request.clone());
    }
}

#[test]
fn a_goal_of_many_tiles_has_room_for_many() {
    let sides = [at(5, 2), at(7, 2), at(6, 1), at(6, 3)];
    let goals: [(usize, f32, &dyn Fn(Entity) -> Goal); 5] = [
        (6, 2.0, &|target| Goal::within(target, 2.0)),
        (6, 2.0, &|target| Goal::in_sight(target, 2.0)),
        (4, 1.0, &Goal::beside),
        (4, 1.0, &|_| Goal::any_of(sides)),
        (4, 1.0, &|_| Goal::cheapest_of(sides)),
    ];
    for (count, range, goal) in goals {
        let (mut game, agents) = field(count);
        let request = PathRequest::to(goal(game.spawn((centre(MIDDLE), NavObstacle::default()))));
        send(&mut game, &agents, &request);
        game.run(300);
        let is_in_goal = |pos: NavPos| ((pos.x - MIDDLE.x) as f32).hypot((pos.y - MIDDLE.y) as f32) <= range;
        for &agent in &agents {
            assert!(is_in_goal(game.spot(agent)), "{request:?}");
            assert!(matches!(game.arrivals(agent)[..], [pos] if is_in_goal(pos)), "{request:?}");
        }
        assert_eq!(agents.iter().map(|&agent| game.spot(agent)).collect::<BTreeSet<_>>().len(), count);
    }
}

#[test]
fn the_same_order_again_moves_nobody() {
    let requests: [fn(&mut Game) -> PathRequest; 4] = [
        |_| PathRequest::to(MIDDLE),
        |_| PathRequest::to(centre(MIDDLE).translation.truncate()),
        |game| PathRequest::to(game.spawn(centre(MIDDLE))),
        |game| PathRequest::to(game.spawn((centre(MIDDLE), NavObstacle::default()))).or_closest(),
    ];
    for (request, microseconds) in requests.into_iter().flat_map(|request| [(request, 2000), (request, 10)]) {
        let (mut game, agents) = field(6);
        game.world_mut().resource_mut::<NavSettings>().plan_budget =
            std::time::Duration::from_micros(microseconds);
        let request = request(&mut game);
        send(&mut game, &agents, &request);
        game.run(300);
        let places = |game: &Game| agents.iter().map(|&agent| game.position(agent)).collect::<Vec<_>>();
        let before = places(&game);
        send(&mut game, &agents, &request);
        for _ in 0..60 {
            game.update();
            assert_eq!(places(&game), before, "{request:?}");
        }
        assert!(
            agents
                .iter()
                .all(|&agent| game.state(agent) == MotionState::Arrived && game.arrivals(agent).len() == 2)
        );
    }
}

#[test]
fn two_who_track_each_other_come_to_rest_side_by_side() {
    let goals: [(fn(Entity) -> Goal, f32); 2] = [(Goal::from, 1.5), (Goal::beside, 1.001)];
    for (apart, (goal, range)) in [6, 7].into_iter().flat_map(|apart| goals.map(|goal| (apart, goal))) {
        let mut game = Game::from_fn(UVec2::new(8, 3), |_| NavTile::OPEN);
        let [a, b] = [0, apart].map(|x| game.spawn((centre(at(x, 1)), FollowPath::new(4.0), AvoidOthers)));
        game.edit(a).insert(PathRequest::to(goal(b)).tracking());
        game.edit(b).insert(PathRequest::to(goal(a)).tracking());
        game.run(100);
        let places = [a, b].map(|agent| game.position(agent));
        assert!((1.0..range).contains(&places[0].distance(places[1])), "{places:?}");
        for _ in 0..100 {
            game.update();
            assert_eq!([a, b].map(|agent| game.position(agent)), places);
        }
    }
}

#[test]
fn a_chaser_that_is_held_up_is_stuck_although_its_target_moves() {
    let mut game = Game::new("S.H....");
    game.walker('H', (AvoidOthers, HoldGround));
    let target = game.spawn(centre(at(6, 0)));
    let agent = game.walker('S', (AvoidOthers, PathRequest::to(target).tracking()));
    for second in 0..5 {
        game.edit(target).insert(centre(at(4 + second % 2 * 2, 0)));
        game.run(20);
    }
    assert_eq!(game.state(agent), MotionState::Stuck);
}

#[test]
fn a_large_group_on_hexes_rests_through_a_second_click_and_closes_up_when_others_leave() {
    let mut game = Game::empty();
    let layout = GridLayout::new(Vec2::splat(TILE)).map_type(TilemapType::Hexagon(HexCoordSystem::RowOdd));
    let grid = NavGrid::from_fn(layout, UVec2::new(30, 20), |_| NavTile::OPEN).unwrap();
    let place = |x, y| Transform::from_translation(grid.to_world(at(x, y)).unwrap());
    let target = game.spawn((place(20, 10), NavObstacle::default()));
    let agents: Vec<_> = (0..24)
        .map(|index| game.spawn((place(index % 4 * 2, 4 + index / 4 * 2), FollowPath::new(4.0), AvoidOthers)))
        .collect();
    game.insert_resource(grid);
    let click = |game: &mut Game, agents: &[Entity], frames| {
        send(game, agents, &PathRequest::to(Goal::beside(target)));
        game.run(frames);
        agents.iter().map(|&agent| game.position(agent)).collect::<Vec<_>>()
    };
    assert_eq!(click(&mut game, &agents, 400), click(&mut game, &agents, 40));
    agents[8..].iter().for_each(|&agent| game.edit(agent).despawn());
    let middle = game.position(target);
    assert!(click(&mut game, &agents[..8], 120).iter().all(|place| place.distance(middle) < 2.01));
}
