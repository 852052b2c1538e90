//! Bevy's own conventions hold.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy::ecs::system::RunSystemOnce;
use bevy_ecs_tilemap::prelude::*;

use super::*;

fn blocked(game: &Game) -> Vec<NavPos> {
    let tiles = (0..25).map(|index| at(index % 5, index / 5));
    tiles.filter(|&tile| game.grid().cost(&Mover::default(), tile) != Some(1.0)).collect()
}

#[test]
fn footprint_turns_by_the_nearest_quarter() {
    let (row, column) = ([at(1, 2), at(2, 2), at(3, 2)], [at(2, 1), at(2, 2), at(2, 3)]);
    for is_cost in [false, true] {
        let mut game = open(5, 5);
        let (hinge, footprint) = (game.spawn(centre(at(2, 2))), Footprint::rect(3, 1));
        let mut barrier = game.world_mut().spawn(ChildOf(hinge));
        let barrier = if is_cost {
            barrier.insert(ExtraCost::new(2.0, footprint)).id()
        } else {
            barrier.insert(NavObstacle::new(footprint)).id()
        };
        let turns = [(0.0, 0.7, row), (0.0, FRAC_PI_2, column), (-1.0, 0.0, column), (2.0, PI - 2.0, row)];
        for (of_hinge, of_gate, expected) in turns {
            for (entity, angle) in [(hinge, of_hinge), (barrier, of_gate)] {
                game.world_mut().get_mut::<Transform>(entity).unwrap().rotation =
                    Quat::from_rotation_z(angle);
            }
            game.update();
            assert_eq!(blocked(&game), expected);
        }
    }
}

#[test]
fn footprint_that_turns_with_its_map_keeps_its_tiles() {
    let mut game = drawn("..... ..... ..... ..... .....");
    let tilemap = game.tilemap;
    game.spawn((NavObstacle::new(Footprint::rect(3, 1)), centre(at(2, 2)), ChildOf(tilemap)));
    game.edit(tilemap).insert(Transform::from_rotation(Quat::from_rotation_z(FRAC_PI_2)));
    game.update();
    assert_eq!(blocked(&game), [at(1, 2), at(2, 2), at(3, 2)]);
}

#[test]
fn place_beside_a_turned_obstacle_is_beside_its_tiles() {
    let mut game = open(7, 7);
    let turned = centre(at(3, 3)).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    let barrier = game.spawn((NavObstacle::new(Footprint::rect(5, 1)), turned));
    let request = PathRequest::to(Goal::beside(barrier)).starting_at(at(0, 3));
    assert_eq!(game.ask(four_way(), request).unwrap().end(), at(2, 3));
}

#[test]
fn rule_for_a_texture_is_flipped_with_the_tile() {
    let conveyor = NavTile::OPEN.one_way(NavDirection::East);
    let mut game = Game::empty();
    game.tilemap = game.spawn_tilemap("...", NavTilemap::default().textures([0], conveyor));
    game.paint(at(2, 0), conveyor);
    let mirrored = TileFlip { x: true, ..default() };
    for (flip, expected) in [(mirrored, NavDirection::West), (TileFlip::default(), NavDirection::East)] {
        for tile in [1, 2].map(|x| game.tile(at(x, 0))) {
            *game.world_mut().get_mut(tile).unwrap() = flip;
        }
        game.update();
        let heading = |x| game.grid().tile(at(x, 0)).unwrap().get_one_way().unwrap();
        // A tile's own `NavTile` speaks of the map, and not of its picture.
        assert_eq!([0, 1, 2].map(heading), [NavDirection::East, expected, NavDirection::East]);
    }
}

#[test]
fn plugin_waits_when_its_grid_is_removed_and_outlives_its_other_resources() {
    for manners in MANNERS {
        let mut game = open(12, 3);
        let agent = game.unit(manners, at(0, 1), PathRequest::to(at(11, 1)));
        game.run(20);
        game.world_mut().remove_resource::<NavGrid>();
        game.world_mut().remove_resource::<NavSettings>();
        game.world_mut().remove_resource::<NavCrowd>();
        let answer = game.world_mut().run_system_once(move |nav: NavQuery| nav.find_path(agent, at(3, 1)));
        assert_eq!(answer.unwrap(), Err(PathError::NoMap));
        assert_eq!(length_of(&game.watch(agent, 20)), 0.0);
        let layout = GridLayout::new(Vec2::splat(TILE));
        game.insert_resource(NavGrid::from_fn(layout, UVec2::new(12, 3), |_| NavTile::OPEN).unwrap());
        game.arrive(agent);
        game.world_mut().remove_resource::<NavCrowd>();
        game.edit(agent).insert(PathRequest::to(at(0, 0)));
        game.arrive(agent);
        assert_eq!(game.tile_of(agent), at(0, 0));
    }
}
