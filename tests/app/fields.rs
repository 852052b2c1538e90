//! Flow fields on maps that are too large to cover in a frame.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const FAR: NavPos = NavPos::new(399, 0);

fn plain() -> Game {
    let mut game = Game::from_fn(UVec2::splat(400), |_| NavTile::OPEN);
    game.world_mut().resource_mut::<NavSettings>().plan_budget /= 8;
    game
}

fn cost(game: &Game, field: Entity, from: NavPos) -> Option<f32> {
    game.get::<FlowField>(field).unwrap().cost(from)
}

fn is_ready(game: &Game, field: Entity) -> bool {
    game.get::<FlowField>(field).unwrap().is_ready()
}

#[test]
fn new_fields_share_the_budget_with_each_other_and_with_requests() {
    let mut game = plain();
    let fields = [0, 9].map(|x| game.spawn(FlowField::new(four_way(), at(x, 0))));
    let hasty = game.spawn(FlowField::new(four_way(), at(0, 0)).at_once());
    assert!(game.ask(Mover::default(), PathRequest::to(FAR).starting_at(at(0, 0))).is_ok());
    assert_eq!([fields[0], hasty].map(|field| cost(&game, field, FAR)), [None, Some(399.0)]);
    assert!(game.run_until(|game| is_ready(game, fields[0])) > 2);
    game.update();
    assert_eq!(fields.map(|field| cost(&game, field, FAR)), [Some(399.0), Some(390.0)]);
}

#[test]
fn field_leads_to_an_earlier_place_of_a_goal_that_keeps_moving() {
    let mut game = plain();
    let target = game.spawn(centre(at(0, 0)));
    let field = game.spawn(FlowField::new(four_way(), target));
    game.run_until(|game| is_ready(game, field));
    for x in 1..=60 {
        game.edit(target).insert(centre(at(x, 0)));
        game.update();
        let lag = cost(&game, field, FAR).unwrap() - (399 - x) as f32;
        assert!(!is_ready(&game, field) && (1.0..20.0).contains(&lag), "{lag} tiles behind at {x}");
    }
    game.grid_mut().set_tile(at(398, 0), NavTile::BLOCKED).unwrap();
    game.update();
    assert_eq!(game.get::<FlowField>(field).unwrap().next(FAR), Some(at(399, 1)), "the old field is mended");
    game.run_until(|game| is_ready(game, field));
    assert_eq!(cost(&game, field, FAR), Some(341.0));
}

#[test]
fn field_outlives_a_wall_on_the_place_where_its_goal_was() {
    let mut game = plain();
    let target = game.spawn(centre(at(0, 0)));
    let field = game.spawn(FlowField::new(four_way(), target));
    game.update();
    game.edit(target).insert(centre(at(5, 0)));
    game.grid_mut().set_tile(at(0, 0), NavTile::BLOCKED).unwrap();
    game.run_until(|game| is_ready(game, field) || game.get::<FlowField>(field).unwrap().error().is_some());
    assert_eq!(cost(&game, field, FAR), Some(394.0));
}

#[test]
fn field_with_a_limit_keeps_up_with_its_goal() {
    let mut game = plain();
    let target = game.spawn(centre(at(0, 0)));
    let field = game.spawn(FlowField::new(four_way(), target).max_cost(30.0));
    for x in 0..10 {
        game.edit(target).insert(centre(at(x, 0)));
        game.update();
        assert_eq!([30, 31].map(|far| cost(&game, field, at(x + far, 0))), [Some(30.0), None]);
    }
    let unfilled = FlowField::new(four_way(), at(0, 0));
    assert_eq!(game.grid().fill_field(unfilled.clone().max_cost(2.0)).unwrap().cost(at(2, 1)), None);
    assert_eq!(
        game.grid().fill_field(unfilled.max_cost(-1.0)).err(),
        Some(PathError::InvalidCostLimit(-1.0))
    );
}

#[test]
fn field_that_is_built_at_once_in_every_frame_does_not_starve_another() {
    let mut game = Game::from_fn(UVec2::splat(250), |_| NavTile::OPEN);
    let target = game.spawn(centre(at(0, 0)));
    game.spawn(FlowField::new(four_way(), target).at_once());
    let patient = game.spawn(FlowField::new(four_way(), at(0, 0)));
    for x in 0..12 {
        game.edit(target).insert(centre(at(x, 0)));
        game.update();
    }
    assert!(is_ready(&game, patient));
}
