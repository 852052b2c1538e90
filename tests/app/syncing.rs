use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const DETOUR: &str = "..... .###. S.x.G";

#[test]
fn despawned_tile_is_not_walkable_whatever_the_storage_says() {
    for clears_storage in [true, false] {
        let mut game = Game::new(DETOUR);
        assert_eq!(game.cost(), Some(4.0));
        let (tilemap, tile) = (game.tilemap, game.tile(at(2, 0)));
        game.edit(tile).despawn();
        if clears_storage {
            game.edit(tilemap).get_mut::<TileStorage>().unwrap().remove(&TilePos::new(2, 0));
        }
        assert_eq!(game.cost(), Some(8.0));
    }
}

#[test]
fn tile_replaced_in_one_frame_or_over_two_stays_walkable() {
    let mut game = Game::new(DETOUR);
    let tilemap = game.tilemap;
    for frames_between in [0, 1] {
        game.update();
        let old = game.tile(at(2, 0));
        game.spawn_tile(tilemap, TilePos::new(2, 0));
        game.run(frames_between);
        game.edit(old).despawn();
        assert_eq!(game.cost(), Some(4.0));
    }
    let old = game.tile(at(2, 0));
    game.edit(old).despawn();
    game.spawn_tile(tilemap, TilePos::new(2, 0));
    assert_eq!([game.cost(), game.cost(), game.cost()], [Some(4.0); 3]);
}

#[test]
fn nav_tile_is_seen_when_added_changed_and_removed() {
    let mut game = Game::new(DETOUR);
    game.update();
    let tile = game.tile(at(2, 0));
    game.edit(tile).insert(NavTile::BLOCKED);
    assert_eq!(game.cost(), Some(8.0));
    *game.edit(tile).get_mut::<NavTile>().unwrap() = NavTile::cost(2.5);
    assert_eq!(game.cost(), Some(5.5));
    game.edit(tile).remove::<NavTile>();
    assert_eq!(game.cost(), Some(4.0));
}

#[test]
fn tiles_that_trade_places_take_their_costs_along() {
    let mut game = Game::new(DETOUR);
    game.update();
    let (floor, wall) = (game.tile(at(2, 0)), game.tile(at(2, 1)));
    game.edit(floor).get_mut::<TilePos>().unwrap().y = 1;
    game.edit(wall).get_mut::<TilePos>().unwrap().y = 0;
    assert_eq!(game.cost(), Some(8.0));
    assert_eq!(game.grid().tile(at(2, 1)), Some(NavTile::OPEN));
}

#[test]
fn texture_rules_follow_retexturing_and_yield_to_a_nav_tile() {
    let mut game = Game::new(DETOUR);
    game.update();
    let (tilemap, tile) = (game.tilemap, game.tile(at(2, 0)));
    game.edit(tile).insert(TileTextureIndex(3));
    assert_eq!(game.cost(), Some(4.0));
    game.edit(tilemap)
        .insert(NavTilemap::default().textures([3], NavTile::BLOCKED).textures(4..6, NavTile::cost(2.0)));
    assert_eq!(game.cost(), Some(8.0));
    game.edit(tile).get_mut::<TileTextureIndex>().unwrap().0 = 5;
    assert_eq!(game.cost(), Some(5.0));
    game.edit(tile).insert(NavTile::OPEN);
    assert_eq!(game.cost(), Some(4.0));
}

#[test]
fn tilemap_can_be_marked_late_and_unmarked() {
    let mut game = Game::empty();
    let tilemap = game.spawn_tilemap(DETOUR, ());
    let agent = game.walker_to('S', 'G');
    for _ in 0..2 {
        game.run(3);
        assert_eq!(game.grid().find_path(at(0, 0), at(4, 0)), Err(PathError::NoMap));
        game.edit(tilemap).insert(NavTilemap::default());
        assert_eq!(game.cost(), Some(4.0));
        game.edit(tilemap).remove::<NavTilemap>();
    }
    assert_eq!(game.heard(agent), [Heard::Found]);
}

#[test]
fn request_waits_for_the_tiles_of_a_tilemap() {
    let mut game = Game::empty();
    let tilemap = game.spawn((tilemap_parts(TilemapSize::new(3, 1)), NavTilemap::default()));
    let agent = game.spawn((Transform::default(), PathRequest::to(at(2, 0))));
    game.run(3);
    assert!(game.answer(agent).is_none());
    for x in 0..3 {
        game.spawn_tile(tilemap, TilePos::new(x, 0));
    }
    game.update();
    assert_eq!(game.answer(agent).unwrap().unwrap().cost(), 2.0);
}

#[test]
fn resizing_takes_in_and_leaves_out_tiles() {
    let mut game = Game::new("S...G");
    let tilemap = game.tilemap;
    for (width, expected) in [
        (3, Err(PathError::GoalOutOfBounds)),
        (9, Ok(4.0)),
        (4, Err(PathError::GoalOutOfBounds)),
        (5, Ok(4.0)),
    ] {
        game.edit(tilemap).insert(TilemapSize::new(width, 1));
        assert_eq!(game.solve(four_way()).map(|path| path.cost()), expected);
    }
}

#[test]
fn layers_block_if_any_does_and_else_cost_the_dearest() {
    let mut game = Game::new("S2.~G");
    assert_eq!(game.cost(), None);
    game.spawn_tilemap("___._", NavTilemap::default().overriding());
    assert_eq!(game.cost(), Some(5.0));
    game.spawn_tilemap("_.3__", NavTilemap::default());
    assert_eq!(game.cost(), Some(7.0));
    let walls = game.spawn_tilemap("__.__", NavTilemap::default().all(NavTile::BLOCKED));
    assert_eq!(game.cost(), None);
    game.edit(walls).despawn();
    assert_eq!(game.cost(), Some(7.0));
}

#[test]
fn gaps_of_an_obstacle_layer_are_open() {
    let mut game = Game::empty();
    game.spawn_tilemap("___ _._", NavTilemap::default().obstacles_only());
    assert_eq!(game.ask(four_way(), PathRequest::to(at(2, 0)).starting_at(at(0, 0))).unwrap().cost(), 4.0);
}

#[test]
fn agent_goes_on_after_its_level_is_built_again() {
    for frames_between in [0, 4] {
        let mut game = Game::new(DETOUR);
        let agent = game.walker_to('S', 'G');
        game.run(3);
        let tiles: Vec<Entity> =
            game.get::<TileStorage>(game.tilemap).unwrap().iter().flatten().copied().collect();
        for entity in tiles.into_iter().chain([game.tilemap]) {
            game.edit(entity).despawn();
        }
        game.run(frames_between);
        game.spawn_tilemap("..... .###. ..#..", NavTilemap::default());
        game.arrive(agent);
        assert_eq!(game.heard(agent), [Heard::Found, Heard::Found, Heard::Arrived(at(4, 0))]);
    }
}

#[test]
fn grid_from_an_array_has_a_place_and_can_be_edited() {
    let layout = GridLayout::new(Vec2::new(10.0, 20.0)).origin(Vec2::new(5.0, -5.0));
    let tiles =
        [NavTile::OPEN, NavTile::BLOCKED, NavTile::OPEN, NavTile::OPEN, NavTile::cost(2.0), NavTile::OPEN];
    let mut game = Game::empty();
    let obstacle = game.spawn((NavObstacle::default(), Transform::from_xyz(15.0, 15.0, 0.0)));
    game.update();
    game.insert_resource(NavGrid::from_tiles(layout, UVec2::new(3, 2), &tiles).unwrap());
    let request = PathRequest::to(Vec2::new(27.0, 0.0)).starting_at(at(0, 0));
    assert_eq!(game.ask(four_way(), request.clone()), Err(PathError::Unreachable));
    game.edit(obstacle).despawn();
    assert_eq!(game.ask(four_way(), request.clone()).unwrap().cost(), 5.0);
    game.grid_mut().set_tile(at(1, 0), NavTile::OPEN).unwrap();
    assert_eq!(game.ask(four_way(), request).unwrap().cost(), 2.0);
    assert_eq!(game.grid().to_world(at(2, 1)), Some(Vec3::new(25.0, 15.0, 0.0)));
}

#[test]
fn every_change_to_an_obstacle_that_stood_still_is_seen() {
    let changes: [fn(&mut EntityWorldMut); 7] = [
        |obstacle| _ = obstacle.insert(centre(at(0, 0))),
        |obstacle| _ = obstacle.insert(NavLevel(0)),
        |obstacle| _ = obstacle.remove::<NavLevel>(),
        |obstacle| _ = obstacle.remove::<NavObstacle>(),
        |obstacle| _ = obstacle.remove::<Transform>(),
        |obstacle| _ = obstacle.insert(bevy::ecs::entity_disabling::Disabled),
        |obstacle| _ = obstacle.insert(PathRequest::to(at(0, 0)).or_wait()),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut game = Game::empty();
        let obstacle = game.spawn((centre(at(2, 0)), NavLevel(1), NavObstacle::default()));
        game.run(2);
        game.spawn_tilemap("....", NavTilemap::default().level(NavLevel(1)));
        game.run(2);
        let is_open = |game: &Game| game.grid().cost(&Mover::default(), at(2, 0).on(NavLevel(1))).is_some();
        assert!(!is_open(&game));
        change(&mut game.edit(obstacle));
        game.update();
        assert!(is_open(&game), "change {index}");
    }
}

#[test]
fn obstacle_follows_every_change_to_its_ancestors() {
    let changes: [fn(&mut Game, [Entity; 3]); 4] = [
        |game, [root, ..]| _ = game.edit(root).insert(centre(at(0, 0))),
        |game, [_, parent, _]| _ = game.edit(parent).insert(centre(at(0, 0))),
        |game, [_, parent, _]| _ = game.edit(parent).remove::<ChildOf>(),
        |game, [root, _, obstacle]| _ = game.edit(obstacle).insert(ChildOf(root)),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut game = Game::new("....");
        let root = game.spawn(centre(at(1, 0)));
        let parent = game.spawn((centre(at(1, 0)), ChildOf(root)));
        let obstacle = game.spawn((centre(at(1, 0)), NavObstacle::default(), ChildOf(parent)));
        let blocked = |game: &Game| (0..4).find(|&x| game.grid().cost(&Mover::default(), at(x, 0)).is_none());
        game.run(3);
        assert_eq!(blocked(&game), Some(3));
        change(&mut game, [root, parent, obstacle]);
        game.update();
        assert_eq!(blocked(&game), Some(2), "change {index}");
    }
}

#[test]
fn still_tilemap_is_not_scanned_but_notices_what_it_promises_to() {
    let (mut game, walls) = (Game::empty(), NavTilemap::default().textures([1], NavTile::BLOCKED));
    let lively = game.spawn_tilemap(".", walls.clone().level(NavLevel(1)));
    game.tilemap = game.spawn_tilemap(".....", walls.clone().still());
    let (tilemap, tiles) = (game.tilemap, [0, 1, 2, 3, 4].map(|x| game.tile(at(x, 0))));
    let other = game.get::<TileStorage>(lively).unwrap().get(&TilePos::new(0, 0)).unwrap();
    let open = |game: &mut Game| {
        game.update();
        let places = (0..5).map(|x| at(x, 0)).chain([at(0, 0).on(NavLevel(1))]);
        places
            .map(|pos| if game.grid().cost(&Mover::default(), pos).is_some() { '.' } else { '#' })
            .collect::<String>()
    };
    let retexture =
        |game: &mut Game, tile| game.world_mut().get_mut::<TileTextureIndex>(tile).unwrap().0 ^= 1;
    assert_eq!(open(&mut game), "......");
    for tile in [tiles[0], other] {
        retexture(&mut game, tile);
    }
    game.edit(tiles[1]).insert(NavTile::BLOCKED);
    game.edit(tiles[2]).despawn();
    game.edit(tiles[3]).insert(bevy::ecs::entity_disabling::Disabled);
    assert_eq!(open(&mut game), ".###.#");
    game.edit(tiles[1]).remove::<NavTile>();
    game.spawn_tile(tilemap, TilePos::new(2, 0));
    game.edit(tiles[3]).remove::<bevy::ecs::entity_disabling::Disabled>();
    assert_eq!(open(&mut game), ".....#");
    game.world_mut().get_mut::<NavTilemap>(tilemap).unwrap().set_changed();
    assert_eq!(open(&mut game), "#....#");
    game.edit(tilemap).insert(walls);
    game.update();
    retexture(&mut game, tiles[4]);
    assert_eq!(open(&mut game), "#...##");
}

#[test]
fn still_tile_that_is_painted_in_the_frame_of_its_first_sync_is_noticed() {
    let mut game = Game::empty();
    game.tilemap = game.spawn_tilemap("..", NavTilemap::default().still());
    let tile = game.tile(at(0, 0));
    let paint = move |mut commands: Commands| _ = commands.entity(tile).insert(NavTile::BLOCKED);
    game.add_systems(Update, paint.run_if(run_once).before_ignore_deferred(NavSystems::Sync));
    game.run(2);
    assert_eq!(game.grid().tile(at(0, 0)), Some(NavTile::BLOCKED));
}
