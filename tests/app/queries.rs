use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

use bevy_tilenav::{SearchStepper, TileState};

fn grid(drawing: &str) -> NavGrid {
    NavGrid::from_text(GridLayout::default(), &drawing.replace(' ', "\n")).unwrap()
}

#[test]
fn movement_range_has_each_tiles_cost_and_path() {
    let grid = grid("..... .3#.. .S#.. ..2..");
    let range = grid.movement_range(&four_way(), at(1, 1), 4.0).unwrap();
    let row = |y| {
        (0..5).map(|x| range.cost(at(x, y)).map_or("-".into(), |cost| cost.to_string())).collect::<String>()
    };
    assert_eq!([3, 2, 1, 0].map(row), ["34---", "23---", "10---", "2134-"]);
    assert_eq!(
        range.path_to(at(3, 0)).unwrap().tiles().collect::<Vec<_>>(),
        [at(1, 1), at(1, 0), at(2, 0), at(3, 0)]
    );
    assert_eq!(grid.movement_range(&four_way(), at(1, 1), 3.0).unwrap().iter().len(), 8);
}

#[test]
fn sight_passes_water_but_not_walls_that_meet() {
    let mut game = Game::new(".~~. #... .#..");
    game.update();
    let sees = |from, to| game.grid().line_of_sight(from, to);
    assert!(
        sees(at(0, 2), at(3, 2))
            && sees(at(3, 0), at(1, 0))
            && !sees(at(3, 0), at(0, 0))
            && !sees(at(0, 0), at(1, 1))
    );
}

#[test]
fn nearby_and_reachable_tiles_are_found() {
    let (grid, mover) = (grid("..###."), Mover::default());
    assert!(grid.is_reachable(&mover, at(0, 0), at(1, 0)) && !grid.is_reachable(&mover, at(0, 0), at(5, 0)));
    assert_eq!(
        [at(4, 0), at(-70, 9)].map(|pos| grid.nearest_open(&mover, pos)),
        [Some(at(5, 0)), Some(at(0, 0))]
    );
    let drawn: std::collections::BTreeSet<_> =
        (0..20).filter_map(|seed| grid.random_reachable(&mover, at(0, 0), f32::INFINITY, seed)).collect();
    assert_eq!(drawn, [at(0, 0), at(1, 0)].into());
}

#[test]
fn what_if_tells_of_a_cut_and_changes_nothing() {
    let grid = grid("..... S.#.G .....");
    let cuts = |building: &[NavPos]| {
        grid.would_cut_off(&Mover::default(), building.iter().copied(), [at(0, 1)], at(4, 1))
    };
    assert!(!cuts(&[at(2, 0)]) && cuts(&[at(2, 0), at(2, 2)]) && cuts(&[at(4, 1)]) && !cuts(&[]));
}

#[test]
fn field_component_follows_edits_and_its_target() {
    let mut game = Game::new("..... .###. S...G");
    let target = game.spawn(centre(at(4, 0)));
    let field = game.spawn(FlowField::new(four_way(), target));
    let read = |game: &mut Game| {
        game.update();
        let field = game.get::<FlowField>(field).unwrap();
        (field.cost(at(0, 0)), field.next(at(0, 0)), field.error().cloned())
    };
    assert_eq!(read(&mut game), (Some(4.0), Some(at(1, 0)), None));
    game.paint(at(2, 0), NavTile::BLOCKED);
    assert_eq!(read(&mut game), (Some(8.0), Some(at(0, 1)), None));
    game.edit(target).insert(centre(at(2, 0)));
    assert_eq!(read(&mut game), (None, None, Some(PathError::GoalBlocked)));
    assert_eq!(
        game.grid().flow_field(&four_way(), Goal::any_of([at(4, 0), at(0, 2)])).unwrap().cost(at(0, 0)),
        Some(2.0)
    );
}

#[test]
fn stepper_shows_scores_and_better_parents() {
    let grid = grid("........ ....#... ..S.#.G. ....#... ........ ........");
    let request = PathRequest::to(at(6, 3)).starting_at(at(2, 3)).heuristic(Heuristic::MANHATTAN);
    let mut search = SearchStepper::new(&grid, &Mover::default().step_costs(10.0, 14.0), &request).unwrap();
    assert_eq!(search.step(&grid).unwrap().opened.len(), 8);
    let TileState::Open(scores) = search.tile(&grid, at(3, 4)) else {
        panic!("a neighbour of the start is open")
    };
    assert_eq!((scores.g, scores.h, scores.f, scores.parent), (14.0, 40.0, 54.0, Some(at(2, 3))));
    assert_eq!(
        [at(4, 3), at(7, 0)].map(|pos| search.tile(&grid, pos)),
        [TileState::Blocked, TileState::Empty]
    );
    let improved: usize = std::iter::from_fn(|| search.step(&grid)).map(|step| step.improved.len()).sum();
    assert!(improved > 0 && search.answer().unwrap().unwrap().cost() == 68.0);
}

#[test]
fn stepper_runs_dry_after_the_starts_side() {
    let grid = grid("...#... S..#..G ...#...");
    let request = PathRequest::to(at(6, 1)).starting_at(at(0, 1)).heuristic(Heuristic::MANHATTAN);
    let mut search = SearchStepper::new(&grid, &four_way(), &request).unwrap();
    assert_eq!(std::iter::from_fn(|| search.step(&grid)).count(), 9);
    assert_eq!(search.answer(), Some(Err(PathError::Unreachable)));
}

#[test]
fn path_from_a_range_takes_no_detour_past_it() {
    let mut game = Game::new("..... .###. S...G");
    game.update();
    let path =
        game.grid().movement_range(&Mover::default(), at(0, 0), 5.0).unwrap().path_to(at(4, 0)).unwrap();
    let unit = game.walker('S', path);
    game.paint(at(3, 0), NavTile::BLOCKED);
    game.run(3);
    assert_eq!(game.heard(unit), [Heard::Failed(PathError::OverCostLimit)]);
}
