//! Agents among stacked levels.

use super::*;
use crate::saving::files::{load, new_game, new_game_with, save_entities};

fn voxel(x: i32, y: i32, floor: i16) -> NavPos {
    at(x, y).on(NavLevel::from_signed(floor))
}

fn layout() -> GridLayout {
    GridLayout::new(Vec2::splat(TILE))
}

fn fill(mut game: Game, size: UVec3, tile: impl Fn(UVec3) -> NavTile) -> Game {
    game.insert_resource(NavGrid::from_voxels(layout(), size, tile).unwrap());
    game.set_frame_rate(FPS);
    game
}

/// Ground that rises by a level at x = 4, and by two more at x = 8.
fn terraces(voxel: UVec3) -> NavTile {
    if voxel.z < [0, 1, 3][voxel.x as usize / 4] { NavTile::BLOCKED } else { NavTile::OPEN }
}

impl Game {
    fn voxel_of(&self, agent: Entity) -> NavPos {
        self.tile_of(agent).on(*self.get(agent).unwrap())
    }
}

#[test]
fn walkers_take_stairs_ladders_and_ramps() {
    for manners in MANNERS {
        let mut game = fill(new_game(), UVec3::new(8, 3, 4), |voxel| match voxel.to_array() {
            [6, 1, 0 | 1] => NavTile::STAIRS,
            [1, 1, 1] => NavTile::LADDER,
            [4, 1, 2] => NavTile::RAMP,
            [5, 1, 2] => NavTile::BLOCKED,
            _ => NavTile::OPEN,
        });
        let agent = game.unit(manners, at(0, 1), PathRequest::to(voxel(7, 1, 3)));
        game.update();
        let path = game.get::<Path>(agent).unwrap();
        assert_near(path.cost(), 6.0 + 1.0 + 5.0 + 1.0 + 3.0 + 2f32.sqrt() + 2.0);
        assert_eq!(path.legs().filter(|leg| leg.kind == LegKind::Climb).count(), 3);
        let trail = game.watch(agent, 9 * FPS);
        assert_eq!(
            (game.state(agent), game.voxel_of(agent)),
            (MotionState::Arrived, voxel(7, 1, 3)),
            "{manners:?}"
        );
        // A crowd plays the whole of the frame in which an agent comes off the stairs.
        let most = if manners == Manners::Avoiding { 2.0 } else { 1.3 };
        assert!(top_speed(&trail) < most * SPEED, "{manners:?}: {}", top_speed(&trail));
    }
}

#[test]
fn a_flyer_rises_smoothly_on_the_ground_plane() {
    for manners in MANNERS {
        let mut game =
            fill(new_game_with(TileNavPlugin::default().plane(NavPlane::XZ)), UVec3::new(12, 3, 6), terraces);
        let (start, goal) = (game.grid().to_world(at(0, 0)).unwrap(), voxel(11, 2, 5));
        let bat = game.unit(
            manners,
            at(0, 0),
            (Transform::from_translation(start), Mover::flying(), PathRequest::to(goal)),
        );
        let (mut last, mut frames) = (start, 0);
        while game.state(bat) != MotionState::Arrived {
            game.update();
            let place = game.get::<Transform>(bat).unwrap().translation;
            assert!(
                place.distance(last) < 2.05 * SPEED * TILE / FPS as f32 && frames < 20 * FPS,
                "{manners:?}: {last} to {place}"
            );
            (last, frames) = (place, frames + 1);
        }
        assert!(
            last.distance(game.grid().to_world(goal).unwrap()) < 0.1 && (last.y - 5.0 * TILE).abs() < 0.1,
            "{manners:?}: {last}"
        );
        if manners == Manners::Alone {
            assert_eq!(frames, (game.get::<Path>(bat).unwrap().cost() / SPEED * FPS as f32).ceil() as u32);
        }
    }
}

#[test]
fn a_walker_steps_up_and_drops_as_its_mover_allows() {
    let game = fill(new_game(), UVec3::new(12, 1, 5), terraces);
    let (low, high) = (voxel(0, 0, 0), voxel(11, 0, 3));
    let ways = |up, down| {
        [(low, high), (high, low)]
            .map(|(from, to)| game.grid().is_reachable(&Mover::default().stepping(up, down), from, to))
    };
    assert_eq!([ways(1, 1), ways(1, 2), ways(2, 2)], [[false, false], [false, true], [true, true]]);
    let request = PathRequest::to(high).starting_at(low);
    assert_eq!(
        game.grid().solve(&Mover::default().stepping(17, 0), &request),
        Err(PathError::InvalidLevelStep)
    );
}

#[test]
fn one_whose_floor_is_dug_away_falls_and_goes_on() {
    for (manners, goal) in
        MANNERS.into_iter().flat_map(|manners| [(manners, None), (manners, Some(voxel(0, 0, 0)))])
    {
        let mut game = fill(new_game(), UVec3::new(12, 1, 5), terraces);
        let dwarf = game.unit(manners, at(11, 0), (NavLevel(3), Mover::default().stepping(1, 2)));
        if let Some(goal) = goal {
            game.edit(dwarf).insert(PathRequest::to(goal));
        }
        game.run(3);
        game.grid_mut()
            .set_tiles((8..12).flat_map(|x| [1, 2].map(|floor| (voxel(x, 0, floor), NavTile::OPEN))))
            .unwrap();
        game.play(8);
        assert_eq!(game.voxel_of(dwarf), goal.unwrap_or(voxel(11, 0, 1)), "{manners:?}");
    }
}

#[test]
fn a_dwarf_digs_down() {
    const ROCK: Terrain = Terrain(3);
    for manners in MANNERS {
        let rock = NavTile::BLOCKED.with_terrain(ROCK);
        let mut game = fill(new_game(), UVec3::new(5, 1, 4), |voxel| {
            let tile = if voxel.z == 3 { NavTile::OPEN } else { rock };
            if voxel.x == 2 { tile.with_support(bevy_tilenav::Support::Stairs) } else { tile }
        });
        game.add_observer(|reached: On<GateReached>, mut grid: ResMut<NavGrid>| {
            grid.set_tile(reached.gate, if reached.gate.x == 2 { NavTile::STAIRS } else { NavTile::OPEN })
                .unwrap();
        });
        let digger =
            (Mover::default().terrain_cost(ROCK, 5.0), FollowPath::new(SPEED).waiting_before([ROCK]));
        let dwarf = game.unit(manners, at(0, 0), (digger, NavLevel(3), PathRequest::to(voxel(4, 0, 0))));
        game.arrive(dwarf);
        assert_eq!(game.voxel_of(dwarf), voxel(4, 0, 0), "{manners:?}");
        assert_eq!(game.grid().find_path(voxel(0, 0, 3), voxel(4, 0, 0)).unwrap().cost(), 7.0, "{manners:?}");
    }
}

#[test]
fn a_save_and_a_snapshot_keep_a_flyer_between_levels() {
    for (manners, frames) in
        MANNERS.into_iter().flat_map(|manners| [20, 33, 47].map(|frames| (manners, frames)))
    {
        let world = || fill(new_game(), UVec3::new(6, 6, 6), |_| NavTile::OPEN);
        let mut game = world();
        let bat = game.unit(manners, at(0, 0), (Mover::flying(), PathRequest::to(voxel(5, 5, 5))));
        game.run(frames);
        let (snapshot, saved) = (NavSnapshot::take(game.world_mut()), save_entities(&game, &[bat]));
        let trail = game.watch(bat, 3 * FPS);
        snapshot.restore(game.world_mut());
        assert_eq!(game.watch(bat, 3 * FPS), trail, "{manners:?}");

        let mut game = world();
        let bat = load(&mut game, &saved)[&bat];
        assert!(top_speed(&game.watch(bat, 8 * FPS)) < 2.05 * SPEED, "{manners:?}");
        assert_eq!(
            (game.state(bat), game.voxel_of(bat)),
            (MotionState::Arrived, voxel(5, 5, 5)),
            "{manners:?}"
        );
    }
}

#[test]
fn tilemaps_and_chunks_stack_below_the_ground() {
    let mut game = Game::empty();
    let cellar = NavLevel::from_signed(-1);
    assert_eq!((cellar, cellar.signed()), (NavLevel(u16::MAX), -1));
    game.spawn_tilemap("...", NavTilemap::default().stacked());
    let lower = game.spawn_tilemap("...", NavTilemap::default().level(cellar));
    let request = PathRequest::to(voxel(0, 0, -1)).starting_at(at(0, 0));
    assert_eq!(game.ask(Mover::flying(), request.clone()), Err(PathError::Unreachable));
    game.edit(lower).insert(NavTilemap::default().level(cellar).stacked());
    assert_eq!(game.ask(four_way().flying(), request.clone()).unwrap().cost(), 1.0);

    let (mut grid, layout) = (NavGrid::default(), layout().stacked(10.0));
    for (level, x) in [(NavLevel(0), 0), (cellar, 32), (cellar, 0), (cellar, 64)] {
        grid.insert_chunk(layout.level(level), IVec2::new(x, 0), UVec2::splat(32), |_| NavTile::OPEN)
            .unwrap();
    }
    grid.remove_chunk(voxel(64, 0, -1));
    assert_eq!(grid.path_cost(&Mover::flying(), &request), Ok(1.0));
    assert_eq!(grid.to_world(voxel(0, 0, -1)), Some(Vec3::new(0.0, 0.0, -10.0)));
}

#[test]
fn a_stack_past_the_limits_is_refused_at_once() {
    for size in [
        UVec3::new(4, 4, 0),
        UVec3::new(1, 1, 40_000),
        UVec3::new(4096, 4096, 4096),
        UVec3::new(1, 1, u32::MAX),
    ] {
        let refusal = NavGrid::from_voxels(layout(), size, |_| unreachable!()).err();
        assert_eq!(refusal, Some(bevy_tilenav::MapError::InvalidStack { levels: size.z }));
    }
}

#[test]
fn a_digger_does_not_pass_a_ledge_through_rock() {
    const ROCK: Terrain = Terrain(3);
    // Rock hangs over the foot of a ledge.
    let game = fill(new_game(), UVec3::new(2, 1, 2), |voxel| match (voxel.x, voxel.z) {
        (0, 0) => NavTile::BLOCKED,
        (1, 1) => NavTile::BLOCKED.with_terrain(ROCK),
        _ => NavTile::OPEN,
    });
    let (digger, high, low) =
        (Mover::default().stepping(1, 1).terrain_cost(ROCK, 5.0), voxel(0, 0, 1), voxel(1, 0, 0));
    assert!(!game.grid().is_reachable(&digger, high, low) && !game.grid().is_reachable(&digger, low, high));
}
