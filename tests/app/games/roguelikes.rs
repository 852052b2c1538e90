//! Dijkstra maps, sight and turns.

use super::*;

impl Game {
    fn take_turn(&mut self, turn: TakeTurn) {
        turn.apply(self.world_mut());
    }
}

#[test]
fn a_field_from_seeds_follows_edits_as_a_component() {
    let mut game = open(10, 1);
    let field = game.grid().field_from(&four_way(), [(at(0, 0), 2.0), (at(9, 0), -4.0)]).unwrap();
    assert_eq!([0, 1, 2].map(|x| field.cost(at(x, 0))), [Some(2.0), Some(3.0), Some(3.0)]);
    assert_eq!([0, 1, 2].map(|x| field.next(at(x, 0))), [None, Some(at(0, 0)), Some(at(3, 0))]);
    let field = game.spawn(field);
    game.grid_mut().set_tile(at(5, 0), NavTile::BLOCKED).unwrap();
    game.update();
    assert_eq!(game.get::<FlowField>(field).unwrap().cost(at(2, 0)), Some(4.0));
    let refusal = |value| game.grid().field_from(&four_way(), [(at(0, 0), value)]).err();
    assert_eq!(refusal(f32::INFINITY), Some(PathError::InvalidSeed(f32::INFINITY)));
    assert_eq!(game.grid().field_from(&four_way(), []).err(), Some(PathError::EmptyGoal));
}

#[test]
fn a_flight_runs_past_the_threat_to_a_far_exit() {
    let game = walled(40, 5, |x, y| x > 5 && y != 2);
    let field = game.grid().fill_field(FlowField::fleeing(Mover::default(), at(3, 2))).unwrap();
    assert_eq!(std::iter::successors(Some(at(1, 1)), |&tile| field.next(tile)).last(), Some(at(39, 2)));
}

#[test]
fn one_who_is_safe_behind_a_wall_stays_there() {
    let game = walled(20, 3, |x, y| y == 1 && x < 19);
    let end = |goal: Goal| game.grid().find_path(at(0, 0), goal).map(|path| path.end());
    assert_eq!(end(Goal::retreat_from(at(0, 2), 8.0, 1.5)), Ok(at(8, 0)));
    assert_eq!(end(Goal::retreat_from(at(0, 2), 8.0, 1.5).on_foot()), Ok(at(0, 0)));
    assert_eq!(end(Goal::within(at(0, 2), 3.0).on_foot()), Ok(at(3, 2)));
    assert_eq!(end(Goal::away_from(at(0, 2), 129.0).on_foot()), Err(PathError::RangeTooLong(129.0)));
}

#[test]
fn smoke_and_hills_hide_what_is_behind_them() {
    let mut game = open(9, 1);
    let mut grid = game.grid_mut();
    let sees = |grid: &NavGrid| {
        let is_seen = grid.line_of_sight(at(0, 0), at(8, 0));
        assert_eq!(grid.field_of_view(at(0, 0), 20.0).unwrap().contains(&at(8, 0)), is_seen);
        assert_eq!(grid.find_path(at(0, 0), Goal::in_sight(at(8, 0), 20.0)).unwrap().cost() == 0.0, is_seen);
        is_seen
    };
    grid.set_tile(at(4, 0), NavTile::OPEN.opaque()).unwrap();
    assert!(!sees(&grid) && grid.find_path(at(0, 0), at(8, 0)).is_ok());
    grid.set_tile(at(4, 0), NavTile::OPEN.with_height(3)).unwrap();
    assert!(sees(&grid));
    grid.set_eye_height(Some(2));
    assert!(!sees(&grid));
    grid.set_tile(at(0, 0), NavTile::OPEN.with_height(4)).unwrap();
    assert!(sees(&grid));
}

#[test]
fn monsters_queue_in_a_corridor_and_surround_in_a_room() {
    let mut game = walled(12, 5, |x, y| x < 6 && y != 2);
    let player = game.spawn((centre(at(9, 2)), AvoidOthers));
    // The last of the queue is listed first.
    let monsters = [0, 1, 2, 3].map(|x| game.spawn(centre(at(x, 2))));
    game.take_turn(TakeTurn::toward(Goal::beside(player), monsters));
    assert_eq!(monsters.map(|monster| game.tile_of(monster).x), [1, 2, 3, 4]);
    assert_eq!(game.entered(monsters[0]), [at(1, 2)]);
    (0..14).for_each(|_| game.take_turn(TakeTurn::toward(Goal::beside(player), monsters)));
    let mut tiles = monsters.map(|monster| game.tile_of(monster));
    tiles.sort();
    assert_eq!(tiles, [at(8, 2), at(9, 1), at(9, 3), at(10, 2)]);
    assert_eq!(game.heard(monsters[3]).last(), Some(&Heard::Arrived(game.tile_of(monsters[3]))));
}

#[test]
fn only_allies_swap_places() {
    for (team, swaps) in [(0, true), (1, false)] {
        let mut game = open(6, 1);
        let [west, east] = [(2, 0), (3, team)].map(|(x, team)| game.spawn((centre(at(x, 0)), NavTeam(team))));
        game.take_turn(TakeTurn::new([(west, PathRequest::to(at(5, 0))), (east, PathRequest::to(at(0, 0)))]));
        assert_eq!([west, east].map(|agent| game.tile_of(agent).x), if swaps { [3, 2] } else { [2, 3] });
    }
}

#[test]
fn one_with_no_way_is_told_why() {
    let mut game = walled(6, 1, |x, _| x == 3);
    let (shut_in, nowhere) = (game.spawn(centre(at(0, 0))), game.spawn(()));
    game.take_turn(TakeTurn::toward(at(5, 0), [shut_in, nowhere, shut_in]));
    assert_eq!(game.heard(shut_in), [Heard::Failed(PathError::Unreachable)]);
    assert_eq!(game.heard(nowhere), [Heard::Failed(PathError::NoStart)]);
}

#[test]
fn a_route_ends_a_turn_in_each_zone_of_control() {
    const ZONES: CostLayer = CostLayer(0);
    let mut game = open(12, 1);
    game.spawn(LayerCosts::new(ZONES, 6, [0.0, 0.0, 0.0, 0.0, 0.0, 1.0]));
    game.update();
    let turns = game.grid().route(&four_way().ends_move_on(ZONES), at(0, 0), at(11, 0), 4.0).unwrap();
    assert_eq!(turns.iter().map(|turn| turn.end().x).collect::<Vec<_>>(), [4, 5, 9, 11]);
}
