use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

pub fn map_types() -> impl Iterator<Item = TilemapType> {
    use HexCoordSystem::{Column, ColumnEven, ColumnOdd, Row, RowEven, RowOdd};
    let squares = [
        TilemapType::Square,
        TilemapType::Isometric(IsoCoordSystem::Diamond),
        TilemapType::Isometric(IsoCoordSystem::Staggered),
    ];
    squares.into_iter().chain([Row, RowEven, RowOdd, Column, ColumnEven, ColumnOdd].map(TilemapType::Hexagon))
}

const OPEN: &str = "....G ..... ..... S....";

#[test]
fn hex_layouts_have_their_own_neighbours() {
    use HexCoordSystem::{Row, RowEven, RowOdd};
    for (system, others, cost) in [
        (RowOdd, [at(2, 0), at(2, 2)], 5.0),
        (RowEven, [at(0, 0), at(0, 2)], 4.0),
        (Row, [at(0, 2), at(2, 0)], 6.0),
    ] {
        let mut game = Game::empty();
        game.spawn_tilemap("...G .... .... S...", (NavTilemap::default(), TilemapType::Hexagon(system)));
        assert_eq!(game.cost(), Some(cost));
        let range = game.grid().movement_range(&Mover::default(), at(1, 1), 1.0).unwrap();
        assert_eq!(range.iter().len(), 7);
        assert!(
            [at(0, 1), at(2, 1), at(1, 0), at(1, 2)]
                .into_iter()
                .chain(others)
                .all(|pos| range.cost(pos) == Some(1.0))
        );
    }
}

#[test]
fn anchor_and_transform_place_the_waypoints_in_the_frame_of_the_spawn() {
    let transform = Transform::from_xyz(100.0, 50.0, 0.0).with_scale(Vec3::splat(2.0));
    for (anchor, ends) in [
        (TilemapAnchor::Center, [[52.0, 34.0], [148.0, 66.0]]),
        (TilemapAnchor::None, [[100.0, 50.0], [196.0, 82.0]]),
    ] {
        for has_parent in [false, true] {
            let mut game = Game::empty();
            let (tilemap, parent) =
                (game.spawn_tilemap("...G S...", (NavTilemap::default(), anchor)), game.spawn(transform));
            let mut map = game.edit(tilemap);
            if has_parent {
                map.insert(ChildOf(parent))
            } else {
                map.insert(transform)
            };
            let path = game.solve(four_way()).unwrap();
            let world = |pos| game.grid().to_world(pos).unwrap().truncate();
            assert_eq!((path.cost(), [path.start(), path.end()].map(world)), (4.0, ends.map(Vec2::from)));
            assert!(path.waypoints().all(|pos| game.grid().tile_at(world(pos)) == Some(pos)));
        }
    }
}

#[test]
fn tiles_are_where_the_tilemap_draws_them() {
    use TilemapAnchor as Anchor;
    let anchors = [
        Anchor::None,
        Anchor::Center,
        Anchor::BottomLeft,
        Anchor::TopRight,
        Anchor::CenterLeft,
        Anchor::Custom(Vec2::new(0.2, -0.4)),
    ];
    let (size, grid, tile) =
        (TilemapSize::new(5, 4), TilemapGridSize::new(30.0, 18.0), TilemapTileSize::new(34.0, 40.0));
    let transform = Transform::from_xyz(7.0, -90.0, 3.0)
        .with_rotation(Quat::from_rotation_z(0.7))
        .with_scale(Vec3::new(-1.5, 2.0, 1.0));
    let mut rng = fastrand::Rng::with_seed(0);
    for (map_type, anchor) in map_types().flat_map(|map_type| anchors.map(|anchor| (map_type, anchor))) {
        let mut game = Game::empty();
        game.spawn_tilemap(OPEN, (NavTilemap::default(), map_type, anchor, grid, tile, transform));
        game.update();
        for pos in (0..20).map(|index| TilePos::new(index % 5, index / 5)) {
            let local = pos.center_in_world(&size, &grid, &tile, &map_type, &anchor);
            assert!(
                game.grid().to_world(pos).unwrap().distance(transform * local.extend(0.0)) < 1e-3,
                "{map_type:?} {anchor:?}"
            );
            let point = local + (Vec2::new(rng.f32(), rng.f32()) - 0.5) * 50.0;
            let drawn = TilePos::from_world_pos(&point, &size, &grid, &tile, &map_type, &anchor);
            assert_eq!(
                game.grid().tile_at((transform * point.extend(0.0)).truncate()),
                drawn.map(NavPos::from),
                "{map_type:?} {anchor:?}"
            );
        }
    }
}

#[test]
fn agents_walk_between_neighbours_on_every_map_type() {
    for (map_type, avoids) in map_types().flat_map(|map_type| [(map_type, false), (map_type, true)]) {
        let mut game = Game::empty();
        game.spawn_tilemap(OPEN, (NavTilemap::default(), map_type));
        let agent = game.walker_to('S', 'G');
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        let frames = game.arrive(agent);
        assert_near(frames as f32, 5.0 * game.answer(agent).unwrap().unwrap().cost());
        assert!(
            game.grid().to_world(at(4, 3)).unwrap().truncate().distance(game.position(agent) * TILE) < 1e-3,
            "{map_type:?}"
        );
    }
}

#[test]
fn hex_chunks_join_at_odd_offsets_too() {
    let mut game = Game::empty();
    game.spawn_tilemap("... ... ...", (NavTilemap::default(), TilemapType::Hexagon(HexCoordSystem::RowOdd)));
    let above =
        (NavTilemap::default().offset(IVec2::new(0, 3)), Transform::from_xyz(0.5 * TILE, 2.25 * TILE, 0.0));
    game.spawn_tilemap("... ...", (above, TilemapType::Hexagon(HexCoordSystem::RowEven)));
    assert_eq!(game.ask(four_way(), PathRequest::to(at(2, 4)).starting_at(at(0, 0))).unwrap().cost(), 4.0);
}

#[test]
fn crew_walks_on_a_ship_that_moves() {
    for avoids in [false, true] {
        let mut game = Game::new("S..G");
        let ship = game.tilemap;
        let agent = game.walker('S', (ChildOf(ship), PathRequest::to(at(3, 0))));
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        for _ in 0..16 {
            game.edit(ship)
                .get_mut::<Transform>()
                .unwrap()
                .rotate_around(Vec3::Y * 100.0, Quat::from_rotation_z(0.2));
            game.update();
        }
        assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(at(3, 0))]);
        assert!(game.position(agent).distance(Vec2::new(3.0, 0.0)) < 1e-3);
    }
}
