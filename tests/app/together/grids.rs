use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const MUD: Terrain = Terrain(3);

#[test]
fn levels_that_no_link_joins_are_unreachable_from_each_other() {
    for map_type in [TilemapType::Square, TilemapType::Hexagon(HexCoordSystem::RowOdd)] {
        let layout = GridLayout::default().map_type(map_type);
        let mut grid = NavGrid::from_fn(layout, UVec2::splat(8), |_| NavTile::OPEN).unwrap();
        grid.insert_level(layout.level(NavLevel(1)), UVec2::splat(8), |_| NavTile::OPEN).unwrap();
        let changes: [fn(&mut NavGrid); 3] =
            [|_| {}, NavGrid::settle, |grid| grid.set_tile(at(3, 4), NavTile::BLOCKED).unwrap()];
        for change in changes {
            change(&mut grid);
            for (from, to) in
                (0..8).map(|x| (at(x, 0), at(7 - x, x).on(NavLevel(1)))).filter(|pair| pair.1.x != 3)
            {
                assert_eq!(grid.find_path(from, to), Err(PathError::Unreachable));
                assert_eq!(grid.find_path(to, from), Err(PathError::Unreachable));
            }
        }
    }
}

#[test]
fn each_mover_pays_for_the_dearest_layer_at_its_own_prices() {
    let (mud, door) = (NavTile::cost(3.0).with_terrain(MUD), NavTile::OPEN.with_terrain(DOOR));
    for (upper, mover, cost) in [
        (door, four_way(), Some(6.0)),
        (door, four_way().ban(DOOR), None),
        (door, four_way().ban(MUD), None),
        (door, four_way().terrain_cost(DOOR, 7.0), Some(10.0)),
        (NavTile::cost(9.0), four_way().terrain_cost(MUD, 2.0), Some(12.0)),
    ] {
        for [first, second] in [[mud, upper], [upper, mud]] {
            let mut game = Game::new("S.d.G");
            game.paint(at(2, 0), first);
            game.spawn_tilemap("__.__", NavTilemap::default().all(second));
            assert_eq!(game.solve(mover.clone()).ok().map(|path| path.cost()), cost, "{mover:?}");
        }
    }
}

#[test]
fn a_marked_tilemap_lies_on_top_of_a_level_that_the_game_made() {
    let mut game = Game::from_fn(UVec2::new(6, 2), |_| NavTile::OPEN);
    let tilemap = game.spawn_tilemap("_#", NavTilemap::default());
    game.update();
    assert_eq!(
        game.grid()
            .solve(&four_way(), &PathRequest::to(at(5, 0)).starting_at(at(0, 0)))
            .map(|path| path.cost()),
        Ok(7.0)
    );
    game.edit(tilemap).despawn();
    game.update();
    assert_eq!(game.grid().find_path(at(0, 0), at(5, 0)).map(|path| path.cost()), Ok(5.0));
}

#[test]
fn only_on_keeps_the_costs_of_its_terrains() {
    let grid = NavGrid::from_fn(GridLayout::default(), UVec2::new(3, 1), |pos| {
        NavTile::cost(pos.x as f32 + 1.0).with_terrain(MUD)
    });
    let request = PathRequest::to(at(2, 0)).starting_at(at(0, 0));
    assert_eq!(
        grid.unwrap().solve(&Mover::default().only_on([MUD]), &request).map(|path| path.cost()),
        Ok(5.0)
    );
}

#[test]
fn a_random_tile_does_not_depend_on_the_indexes() {
    let tile = |pos: NavPos| match (pos.x, pos.y) {
        (40, 9) => NavTile::OPEN.one_way(NavDirection::East),
        (40, _) => NavTile::BLOCKED,
        _ => NavTile::OPEN,
    };
    for rows in [8, 80] {
        let mut grid = NavGrid::from_fn(GridLayout::default(), UVec2::new(80, rows), tile).unwrap();
        let draw = |grid: &NavGrid| {
            let draws = (0..40).map(|seed| {
                grid.random_reachable(
                    &Mover::default(),
                    at(42, 4),
                    [5.0, f32::INFINITY][seed % 2],
                    seed as u64,
                )
            });
            draws.collect::<Option<Vec<_>>>().unwrap()
        };
        let fresh = draw(&grid);
        grid.settle();
        assert!(fresh == draw(&grid) && fresh.iter().all(|pos| pos.x > 40));
    }
}
