use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

fn ask(game: &mut Game, goal: Goal) -> Result<Path, PathError> {
    let request = PathRequest::to(goal).starting_at(game.mark('S'));
    game.ask(four_way(), request)
}

#[test]
fn blocked_goal_fails_but_can_be_stood_beside() {
    let mut game = Game::new("...... ...#.. S.##.. ...#..");
    assert_eq!(ask(&mut game, at(3, 1).into()), Err(PathError::GoalBlocked));
    let path = ask(&mut game, Goal::beside(at(3, 1))).unwrap();
    assert_eq!((path.end(), path.cost()), (at(4, 1), 8.0));
}

#[test]
fn beside_an_entity_means_beside_its_footprint() {
    let mut game = Game::new("...... S..... ......");
    let house = game.spawn((NavObstacle::new(Footprint::rect(3, 3)), centre(at(4, 1))));
    assert_eq!(ask(&mut game, Goal::beside(house)).unwrap().end(), at(2, 1));
    game.edit(house).despawn();
    assert_eq!(ask(&mut game, Goal::beside(house)), Err(PathError::TargetMissing));
}

#[test]
fn sealed_goal_gives_the_closest_and_cheapest_tile() {
    let mut game = Game::new("....... ..###.. ..#G#.S ..###.. .......");
    let request = game.request().or_closest();
    let path = game.ask(four_way(), request).unwrap();
    assert_eq!((path.end(), path.cost(), path.is_partial()), (at(5, 2), 1.0, true));
}

#[test]
fn cheapest_of_many_tells_which_it_was() {
    let mut game = Game::new(".9S...#.");
    let path = ask(&mut game, Goal::any_of([at(7, 0), at(0, 0), at(6, 0), at(99, 0), at(5, 0)])).unwrap();
    assert_eq!((path.cost(), path.goal_index()), (3.0, Some(4)));
    assert_eq!(ask(&mut game, Goal::any_of([])), Err(PathError::EmptyGoal));
}

#[test]
fn cheapest_of_several_goals_skips_those_that_are_gone() {
    let mut game = Game::new("..9S.....");
    let piles = [4, 0, 7, 8].map(|x| game.spawn((NavObstacle::default(), centre(at(x, 0)))));
    game.edit(piles[0]).despawn();
    let path = ask(&mut game, Goal::cheapest_of(piles.map(Goal::beside))).unwrap();
    assert_eq!((path.end(), path.goal_index()), (at(6, 0), Some(2)));
    assert_eq!(ask(&mut game, Goal::cheapest_of([piles[0]])), Err(PathError::EmptyGoal));
    assert_eq!(ask(&mut game, Goal::cheapest_of([piles[0], piles[1]])), Err(PathError::GoalBlocked));
}

#[test]
fn cheapest_of_refuses_what_it_cannot_list() {
    let (mut game, pos) = (Game::new("S..."), at(3, 0));
    for member in [Goal::away_from(pos, 1.0), Goal::within(pos, 17.0), Goal::cheapest_of([pos])] {
        assert_eq!(ask(&mut game, Goal::cheapest_of([member])), Err(PathError::MemberTooWide));
    }
    let endless = std::iter::repeat(Goal::in_sight(pos, 16.0));
    assert_eq!(ask(&mut game, Goal::cheapest_of(endless)), Err(PathError::TooManyGoals));
}

#[test]
fn range_passes_walls_and_sight_does_not() {
    let mut game = Game::new("..... ..#.. S.#.G");
    assert_eq!(ask(&mut game, Goal::within(at(4, 0), 3.0)).unwrap().end(), at(1, 0));
    assert_eq!(ask(&mut game, Goal::in_sight(at(4, 0), 3.0)).unwrap().end(), at(2, 2));
}

#[test]
fn cost_limit_is_inclusive() {
    let mut game = Game::new("S.2G");
    let [enough, short] = [4.0, 3.9].map(|limit| game.request().max_cost(limit));
    assert!(game.ask(four_way(), enough).is_ok());
    assert_eq!(game.ask(four_way(), short), Err(PathError::OverCostLimit));
}

#[test]
fn entity_goal_is_read_once() {
    let mut game = Game::new("..... S...G");
    let target = game.spawn(centre(at(4, 0)));
    let agent = game.walker('S', PathRequest::to(target));
    game.update();
    game.edit(target).despawn();
    game.paint(at(2, 0), NavTile::BLOCKED);
    game.arrive(agent);
    assert_eq!(game.position(agent), Vec2::new(4.0, 0.0));
}

#[test]
fn chaser_catches_up_with_few_plans_and_gives_up_when_the_target_is_gone() {
    let mut game = Game::from_fn(UVec2::new(60, 3), |_| NavTile::OPEN);
    let target = game.spawn((centre(at(30, 1)), FollowPath::new(2.0), PathRequest::to(at(59, 1))));
    let chaser = game.spawn((
        centre(at(0, 1)),
        FollowPath::new(4.0),
        PathRequest::to(Goal::beside(target)).tracking(),
    ));
    game.run(320);
    assert_eq!(game.position(chaser), Vec2::new(58.0, 1.0));
    assert!(game.heard(chaser).iter().filter(|heard| **heard == Heard::Found).count() < 25);
    game.edit(target).despawn();
    game.run(3);
    assert_eq!(game.heard(chaser).last(), Some(&Heard::Failed(PathError::TargetMissing)));
}

#[test]
fn fleeing_agent_keeps_its_distance() {
    let mut game = Game::new("T.S..........");
    let threat = game.walker('T', (FollowPath::new(2.0), PathRequest::to(at(6, 0))));
    let agent = game.walker('S', PathRequest::to(Goal::away_from(threat, 4.0)).tracking());
    game.run(80);
    assert_eq!(game.position(agent), Vec2::new(10.0, 0.0));
}

#[test]
fn tour_visits_its_goals_in_order_and_a_patrol_never_ends() {
    for avoids in [false, true] {
        let mut game = Game::new("... S.. ### T..");
        let tour = game.walker('S', PathRequest::through([at(2, 2), at(0, 3), at(1, 3)]));
        let patrol = game.walker('T', PathRequest::through([at(2, 0), at(0, 0)]).looping());
        avoids.then(|| [tour, patrol].map(|agent| game.edit(agent).insert(AvoidOthers).id()));
        game.run(55);
        let news =
            |agent| game.heard(agent).into_iter().filter(|heard| *heard != Heard::Found).collect::<Vec<_>>();
        assert_eq!(news(tour), [Heard::Waypoint(0), Heard::Waypoint(1), Heard::Arrived(at(1, 3))]);
        assert_eq!(news(patrol), [0, 1, 0, 1, 0].map(Heard::Waypoint));
    }
}

#[test]
fn big_boat_chases_through_a_portal_on_a_wrapping_map() {
    let mut game = Game::empty();
    game.spawn_tilemap("~~#~~~#~~ ~~#~~~#~~ ~~~~~~#~~", NavTilemap::default().wrap(Wrap::X));
    game.spawn_tilemap("~~~~~~ ~~~~~~", NavTilemap::default().level(NavLevel(1)));
    game.spawn(NavLink::two_way(at(7, 0), at(0, 0).on(NavLevel(1))));
    let target = game.spawn((centre(at(3, 0)), NavLevel(1)));
    let start = Transform::from_xyz(0.5 * TILE, 0.5 * TILE, 0.0);
    let boat = game.walker(
        '~',
        (start, four_way().size(2).only_on([WATER]), PathRequest::to(Goal::beside(target)).tracking()),
    );
    game.update();
    assert_eq!(game.answer(boat).unwrap().unwrap().cost(), 4.0);
    game.edit(target).insert(centre(at(5, 1)));
    game.run(40);
    assert_eq!((game.position(boat), game.get(boat)), (Vec2::new(3.5, 0.5), Some(&NavLevel(1))));
}

#[test]
fn a_target_whose_every_side_is_walled_off_is_blocked_and_not_off_the_map() {
    let mut game = Game::new("S.G");
    game.paint(at(2, 0), NavTile::OPEN.with_wall(NavDirection::West));
    let request = PathRequest::to(Goal::beside(at(2, 0))).starting_at(at(0, 0));
    assert_eq!(game.ask(four_way(), request), Err(PathError::GoalBlocked));
}
