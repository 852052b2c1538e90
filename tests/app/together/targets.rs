use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

#[test]
fn a_big_target_counts_with_all_its_tiles() {
    let mut game = Game::new("S#.B.. .####. ......");
    let target = game.spawn((centre(at(3, 2)), NavObstacle::new(Footprint::rect(3, 1))));
    for (request, end, cost) in [
        (PathRequest::to(Goal::within(target, 1.0)), at(5, 2), 9.0),
        (PathRequest::to(Goal::in_sight(target, 3.0)), at(5, 1), 8.0),
        (PathRequest::to(target).or_closest(), at(5, 2), 9.0),
    ] {
        let path = game.ask(four_way(), request.starting_at(at(0, 2))).unwrap();
        assert_eq!((path.end(), path.cost()), (end, cost));
    }
}

#[test]
fn a_big_unit_as_the_target_counts_with_all_its_tiles() {
    let mut game = Game::from_fn(UVec2::new(9, 3), |_| NavTile::OPEN);
    let giant = game.spawn((centre(at(1, 1)), Mover::default().size(3)));
    let path = game.ask(four_way(), PathRequest::to(Goal::within(giant, 1.0)).starting_at(at(8, 2))).unwrap();
    assert_eq!(path.end(), at(3, 2));
}

#[test]
fn nobody_arrives_where_a_member_of_its_goal_was_despawned() {
    for (manners, has_edit) in MANNERS.into_iter().flat_map(|manners| [(manners, true), (manners, false)]) {
        let mut game = Game::new("a.......S..b ............");
        let [a, b] = [at(0, 1), at(11, 1)].map(|pos| game.spawn(centre(pos)));
        let agent = game.walker('S', PathRequest::to(Goal::cheapest_of([a, b])));
        game.set_manners(agent, manners);
        game.run(2);
        game.edit(b).despawn();
        if has_edit {
            game.paint(at(10, 1), NavTile::BLOCKED);
        }
        game.run(80);
        assert_eq!(game.arrivals(agent), [at(0, 1)], "{manners:?}");
    }
}

#[test]
fn the_grid_names_the_way_to_ask_for_an_entity() {
    let mut game = Game::from_fn(UVec2::new(4, 1), |_| NavTile::OPEN);
    let target = game.spawn(centre(at(3, 0)));
    for goal in [target.into(), Goal::beside(target), Goal::cheapest_of([target])] {
        let error = game.grid().find_path(at(0, 0), goal).unwrap_err();
        assert!(error.to_string().contains("NavQuery"), "{error}");
    }
}
