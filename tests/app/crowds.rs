use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

use std::time::Duration;

fn avoider(game: &mut Game, from: char, to: char) -> Entity {
    let agent = game.walker_to(from, to);
    game.edit(agent).insert(AvoidOthers).id()
}

#[track_caller]
fn assert_apart(game: &Game, agents: &[Entity]) {
    for (index, &agent) in agents.iter().enumerate() {
        for &other in &agents[..index] {
            let (a, b) = (game.position(agent), game.position(other));
            assert!(
                a.distance(b) >= 0.7 && game.grid().tile_at(a * TILE) != game.grid().tile_at(b * TILE),
                "{a} and {b}"
            );
        }
    }
}

/// Runs until all have arrived and stand still, and returns the frames that it took.
#[track_caller]
fn all_arrive(game: &mut Game, agents: &[Entity]) -> u32 {
    let mut last = Vec::new();
    game.run_until(|game| {
        assert_apart(game, agents);
        let now: Vec<Vec2> = agents.iter().map(|&agent| game.position(agent)).collect();
        let is_done = |&agent: &Entity| matches!(game.state(agent), MotionState::Arrived | MotionState::Idle);
        std::mem::replace(&mut last, now) == last && agents.iter().all(is_done)
    }) - 1
}

#[test]
fn agents_pass_in_a_corridor_by_its_bay() {
    let mut game = Game::new("###.### A.....B");
    let agents = [avoider(&mut game, 'A', 'B'), avoider(&mut game, 'B', 'A')];
    assert!(all_arrive(&mut game, &agents) <= 5 * 9);
    assert_eq!(agents.map(|agent| game.position(agent).x), [6.0, 0.0]);
}

#[test]
fn agents_with_no_way_past_say_so_stand_still_and_go_on_when_one_opens() {
    let mut game = Game::new("####### A.....B");
    let agents = [avoider(&mut game, 'A', 'B'), avoider(&mut game, 'B', 'A')];
    game.run(120);
    let stood = agents.map(|agent| game.position(agent));
    for _ in 0..400 {
        game.update();
        assert_eq!(agents.map(|agent| game.position(agent)), stood);
    }
    assert!(
        agents.iter().all(|&agent| game.heard(agent) == [Heard::Found, Heard::Stuck]
            && game.state(agent) == MotionState::Stuck)
    );
    game.paint(at(3, 1), NavTile::OPEN);
    all_arrive(&mut game, &agents);
    assert!(agents.iter().all(|&agent| game.heard(agent)[2] == Heard::Unstuck));
}

#[test]
fn agents_take_turns_at_a_crossing() {
    for frames in [4, 8, 20] {
        let mut game = Game::new("#b# A.a #B#");
        game.set_frame_rate(frames);
        let agents = [avoider(&mut game, 'A', 'a'), avoider(&mut game, 'B', 'b')];
        assert_eq!(all_arrive(&mut game, &agents), 3 * frames / 4);
    }
}

#[test]
fn idle_agent_steps_aside_and_returns() {
    let mut game = Game::new("###.### S..I..G");
    let agents = [avoider(&mut game, 'S', 'G'), game.walker('I', AvoidOthers)];
    all_arrive(&mut game, &agents);
    assert_eq!((game.entered(agents[1]), game.heard(agents[1])), (vec![at(3, 1), at(3, 0)], vec![]));
}

#[test]
fn others_route_round_one_that_holds_its_ground() {
    for follows in [true, false] {
        let mut game = Game::new("............... .#############. S......I......G");
        let agents = [avoider(&mut game, 'S', 'G'), game.walker('I', (AvoidOthers, HoldGround))];
        (!follows).then(|| game.edit(agents[1]).remove::<(FollowPath, HoldGround)>().id());
        all_arrive(&mut game, &agents);
        assert!(
            game.position(agents[1]) == Vec2::new(7.0, 0.0) && game.entered(agents[0]).contains(&at(7, 2))
        );
    }
}

#[test]
fn idle_agent_makes_room_for_all_but_another_team() {
    let (red, blue) = (Some(NavTeam(0)), Some(NavTeam(1)));
    for (teams, passes) in
        [([red, red], true), ([red, None], true), ([None, red], true), ([red, blue], false)]
    {
        let mut game = Game::new("###.### S..I..G");
        let agents = [avoider(&mut game, 'S', 'G'), game.walker('I', AvoidOthers)];
        for (agent, team) in agents.into_iter().zip(teams) {
            team.map(|team| game.edit(agent).insert(team).id());
        }
        game.run(200);
        assert_eq!(game.state(agents[0]), if passes { MotionState::Arrived } else { MotionState::Stuck });
        assert_eq!(game.entered(agents[1]).is_empty(), !passes);
        // A guard that changes sides lets it through.
        game.edit(agents[1]).insert(NavTeam(0));
        all_arrive(&mut game, &agents);
    }
}

#[test]
fn patience_is_settable_and_the_way_may_clear() {
    let mut game = Game::new("SI.G");
    let follow = FollowPath::new(4.0).stuck_after(Duration::from_millis(500));
    let (agent, guard) = (
        game.walker('S', (AvoidOthers, follow, PathRequest::to(at(3, 0)))),
        game.walker('I', (AvoidOthers, HoldGround)),
    );
    assert_eq!(game.run_until(|game| game.state(agent) == MotionState::Stuck), 10);
    game.edit(guard).despawn();
    assert!(game.arrive(agent) <= 20);
}

#[test]
fn group_spreads_round_its_goal_and_comes_to_rest() {
    let mut game = Game::from_fn(UVec2::new(30, 13), |pos| {
        if pos.x == 10 && pos.y != 6 { NavTile::BLOCKED } else { NavTile::OPEN }
    });
    let speeds = [3.0, 4.0, 5.0].into_iter().cycle();
    let spawn = |(index, speed)| {
        game.spawn((
            centre(at(index % 5, index / 5)),
            AvoidOthers,
            FollowPath::new(speed),
            PathRequest::to(at(22, 6)),
        ))
    };
    let agents: Vec<Entity> = (0..45).zip(speeds).map(spawn).collect();
    all_arrive(&mut game, &agents);
    game.run(60);
    let rest: Vec<Vec2> = agents.iter().map(|&agent| game.position(agent)).collect();
    game.run(40);
    for (&agent, place) in agents.iter().zip(rest) {
        assert!(place.distance(Vec2::new(22.0, 6.0)) < 4.6 && game.position(agent) == place, "{place}");
        assert_eq!(game.arrivals(agent).len(), 1);
    }
}

#[test]
fn agents_spawned_or_teleported_onto_others_part() {
    let mut game = Game::new("..... ..S.. .....");
    let agents = [(); 6].map(|()| game.walker('S', AvoidOthers));
    game.run(30);
    assert_apart(&game, &agents);
    let onto = *game.get::<Transform>(agents[0]).unwrap();
    game.edit(agents[5]).insert(onto);
    game.run(30);
    assert_apart(&game, &agents);
}

#[test]
fn big_units_pass_each_other_and_small_ones() {
    let mut game = Game::from_fn(UVec2::new(16, 5), |_| NavTile::OPEN);
    let mut unit = |from, to, size| {
        game.spawn((
            centre(from),
            Mover::default().size(size),
            AvoidOthers,
            FollowPath::new(4.0),
            PathRequest::to(to),
        ))
    };
    let agents = [
        unit(at(0, 1), at(14, 1), 2),
        unit(at(14, 1), at(0, 1), 2),
        unit(at(7, 1), at(7, 1), 1),
        unit(at(11, 2), at(3, 2), 1),
    ];
    game.run_until(|game| {
        assert!((game.position(agents[0]) - game.position(agents[1])).abs().max_element() >= 1.49);
        agents.iter().all(|&agent| game.state(agent) == MotionState::Arrived)
    });
    assert_eq!(
        [agents[0], agents[1]].map(|agent| game.position(agent)),
        [Vec2::new(14.5, 1.5), Vec2::new(0.5, 1.5)]
    );
}

#[test]
fn game_can_ask_who_stands_on_a_tile_and_who_is_coming() {
    let mut game = Game::new("S.G");
    let agent = avoider(&mut game, 'S', 'G');
    game.update();
    let crowd = game.world().resource::<NavCrowd>();
    assert_eq!(
        [0, 1].map(|x| (crowd.standing_on(at(x, 0)), crowd.entering(at(x, 0)))),
        [(Some(agent), None), (None, Some(agent))]
    );
    game.edit(agent).remove::<AvoidOthers>();
    assert_eq!(game.world().resource::<NavCrowd>().entering(at(1, 0)), None);
    assert_eq!(game.arrive(agent), 9);
}

#[test]
fn followers_stay_close_behind_a_leader() {
    let mut game = Game::new("ABC......abc");
    let agents = [('A', 'a'), ('B', 'b'), ('C', 'c')].map(|(from, to)| avoider(&mut game, from, to));
    assert_eq!(all_arrive(&mut game, &agents), 45);
}

#[test]
fn agents_sort_themselves_out_in_a_packed_dead_end() {
    let mut game = Game::new("####.## ABCD... ####.##");
    let agents =
        [('A', 'D'), ('B', 'C'), ('C', 'B'), ('D', 'A')].map(|(from, to)| avoider(&mut game, from, to));
    all_arrive(&mut game, &agents);
    assert_eq!(agents.map(|agent| game.position(agent).x), [3.0, 2.0, 1.0, 0.0]);
}

#[test]
fn fast_agent_overtakes_a_slow_one() {
    let mut game = Game::new("..................... F.S...............f.s .....................");
    let agents = [avoider(&mut game, 'F', 'f'), avoider(&mut game, 'S', 's')];
    game.edit(agents[1]).insert(FollowPath::new(0.5));
    assert!(game.arrive(agents[0]) <= 5 * 21);
}

#[test]
fn block_keeps_its_rows_and_is_never_stuck() {
    let mut game = Game::from_fn(UVec2::new(50, 12), |_| NavTile::OPEN);
    let places: Vec<NavPos> = (0..40).map(|index| at(index % 10, 4 + index / 10)).collect();
    let spawn = |pos: &NavPos| {
        game.spawn((centre(*pos), AvoidOthers, FollowPath::new(4.0), PathRequest::to(at(pos.x + 40, pos.y))))
    };
    let agents: Vec<Entity> = places.iter().map(spawn).collect();
    all_arrive(&mut game, &agents);
    for (&agent, start) in agents.iter().zip(places) {
        assert!(
            game.entered(agent).iter().all(|tile| tile.y == start.y)
                && !game.heard(agent).contains(&Heard::Stuck)
        );
    }
}
