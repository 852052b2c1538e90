//! A query has its answer at once, and that is right.

use std::time::Duration;

use bevy::ecs::system::RunSystemOnce;

use super::*;

#[test]
fn paused_search_with_turns_is_the_cheapest_whenever_the_indexes_are_finished() {
    for frames in 0..24 {
        let mut game = walled(80, 80, |x, y| (20..60).contains(&x) && (20..60).contains(&y));
        let mut settings = game.world_mut().resource_mut::<NavSettings>();
        (settings.plan_budget, settings.index_budget) = (Duration::from_micros(50), Duration::ZERO);
        let request = PathRequest::to(at(38, 60)).starting_at(at(37, 10)).end_facing(NavDirection::West);
        let agent = game.spawn((Mover::default().turn_cost(3.0), request));
        game.run(frames);
        game.grid_mut().settle();
        game.run_until(|game| game.answer(agent).is_some());
        assert_near(game.answer(agent).unwrap().unwrap().cost(), 101.7279);
    }
}

#[test]
fn every_wall_that_faces_a_corridor_is_seen_from_its_middle() {
    let is_wall = |x, y| y != 1 || x == 0 || x == 10;
    let seen = walled(11, 3, is_wall).grid().field_of_view(at(5, 1), 99.0).unwrap();
    let faces = (1..10).flat_map(|x| [at(x, 0), at(x, 2)]).chain([at(0, 1), at(10, 1)]);
    assert_eq!(faces.filter(|wall| seen.contains(wall)).count(), 20);
}

#[test]
fn regions_are_known_on_a_new_grid_and_straight_after_an_edit() {
    const ZONES: CostLayer = CostLayer(0);
    for mover in [Mover::default(), four_way(), four_way().ends_move_on(ZONES)] {
        let mut grid = NavGrid::from_text(GridLayout::default(), "..#..\n..#..\n..#..").unwrap();
        let regions = |grid: &NavGrid| [0, 1, 4].map(|x| grid.region(&mover, at(x, 1)).unwrap());
        let [west, beside, east] = regions(&grid);
        assert!(west == beside && west != east && grid.region(&mover, at(2, 1)).is_none());
        grid.set_tile(at(2, 1), NavTile::OPEN).unwrap();
        let [west, beside, east] = regions(&grid);
        assert!(west == beside && west == east);
    }
}

#[test]
fn diagonal_between_two_walls_skips_no_price() {
    let mut game = drawn("+G S+");
    let mut cost = |diagonals, price| {
        game.solve(Mover::default().diagonals(diagonals).terrain_cost(DOOR, price)).unwrap().cost()
    };
    for diagonals in [Diagonals::Strict, Diagonals::OneSide] {
        assert_near(cost(diagonals, 10.0), 11.0);
        assert_near(cost(diagonals, 1.0), std::f32::consts::SQRT_2);
    }
    assert_near(cost(Diagonals::Always, 10.0), std::f32::consts::SQRT_2);
}

#[test]
fn link_that_is_reached_is_the_one_that_was_taken() {
    let link = NavLink::one_way(at(1, 0), at(3, 0));
    let banned = link.cost(0.5).with_terrain(WATER);
    for (manners, other) in MANNERS.into_iter().zip([link.cost(5.0), link.only_for(DOOR), banned]) {
        let mut game = drawn("..#..");
        let [_, taken] = [other, link].map(|link| game.spawn(link));
        game.add_observer(move |reached: On<LinkReached>| assert_eq!(reached.link, Some(taken)));
        let follow = FollowPath::new(SPEED).waiting_at_links();
        let agent =
            game.unit(manners, at(0, 0), (follow, Mover::default().ban(WATER), PathRequest::to(at(4, 0))));
        game.run_until(|game| game.state(agent) == MotionState::AtLink);
    }
}

#[test]
fn field_follows_its_mover_and_its_limit_when_they_are_edited() {
    let mut game = open(9, 9);
    let field = game.spawn(FlowField::new(Mover::default(), at(0, 0)));
    let mut cost_after = |edit: &dyn Fn(&mut FlowField)| {
        edit(&mut game.world_mut().get_mut(field).unwrap());
        game.update();
        game.get::<FlowField>(field).unwrap().cost(at(4, 4))
    };
    assert_near(cost_after(&|_| {}).unwrap(), 5.6569);
    assert_eq!(cost_after(&|field| *field.path_mut("mover").unwrap() = four_way()), Some(8.0));
    assert_eq!(cost_after(&|field| *field.path_mut("max_cost").unwrap() = Some(7.0_f32)), None);
    assert_eq!(cost_after(&|field| *field.path_mut("max_cost").unwrap() = None::<f32>), Some(8.0));
}

#[test]
fn obstacles_costs_and_links_count_as_soon_as_they_come_and_go() {
    let mut game = open(8, 1);
    let cost = |game: &mut Game| {
        let ask = |nav: NavQuery| nav.grid().find_path(at(0, 0), at(7, 0)).ok().map(|path| path.cost());
        game.world_mut().flush();
        game.world_mut().run_system_once(ask).unwrap()
    };
    let wall = game.spawn((NavObstacle::default(), centre(at(4, 0))));
    assert_eq!(cost(&mut game), None);
    let link = game.spawn(NavLink::one_way(at(3, 0), at(5, 0)));
    assert_eq!(cost(&mut game), Some(6.0));
    let fire = game.spawn((ExtraCost::new(2.0, Footprint::TILE), centre(at(1, 0))));
    assert_eq!(cost(&mut game), Some(8.0));
    game.edit(link).despawn();
    assert_eq!(cost(&mut game), None);
    game.edit(wall).remove::<NavObstacle>();
    game.edit(fire).despawn();
    assert_eq!(cost(&mut game), Some(7.0));
    game.update();
    assert_eq!(cost(&mut game), Some(7.0));
}
