//! Worlds whose chunks come and go.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::MapError;
use bevy_tilenav::limits::MAX_OFFSET;
use bevy_tilenav::prelude::*;

use crate::game::*;

const SIDE: i32 = 20;
const LAYOUT: GridLayout = GridLayout::new(Vec2::splat(TILE));

/// Open ground with a pillar on every fourth tile of every fourth row.
fn ground(pos: NavPos) -> NavTile {
    if pos.x.rem_euclid(4) == 2 && pos.y.rem_euclid(4) == 2 { NavTile::BLOCKED } else { NavTile::OPEN }
}

fn load(game: &mut Game, x: i32, y: i32) {
    game.grid_mut().insert_chunk(LAYOUT, IVec2::new(x, y) * SIDE, UVec2::splat(SIDE as u32), ground).unwrap();
}

fn unload(game: &mut Game, x: i32, y: i32) {
    assert!(game.grid_mut().remove_chunk(at(x * SIDE, y * SIDE)));
}

fn walker(game: &mut Game, from: NavPos, to: NavPos) -> Entity {
    game.spawn((centre(from), FollowPath::new(10.0), PathRequest::to(to)))
}

#[test]
fn chunks_stream_in_and_out_at_any_offset() {
    let mut game = Game::empty();
    let chunk = |game: &mut Game, x, y| {
        game.spawn_tilemap("... ...", (NavTilemap::default().offset(IVec2::new(x, y)), centre(at(x, y))))
    };
    let request = PathRequest::to(at(2, -1)).starting_at(at(-6, -2));
    chunk(&mut game, 0, -2);
    assert_eq!(game.ask(four_way(), request.clone()), Err(PathError::StartOutOfBounds));
    chunk(&mut game, -6, -2);
    assert_eq!(game.ask(four_way(), request.clone()), Err(PathError::Unreachable));
    let middle = chunk(&mut game, -3, -2);
    assert_eq!(game.ask(four_way(), request.clone()).unwrap().cost(), 9.0);
    assert_eq!(game.grid().tile_at(Vec2::new(-5.2, -1.6) * TILE), Some(at(-5, -2)));
    game.edit(middle).despawn();
    assert_eq!(game.ask(four_way(), request), Err(PathError::Unreachable));
}

#[test]
fn two_players_far_apart_both_walk_and_the_gap_takes_no_memory() {
    let memory_at = |distance: i32| {
        let mut game = Game::empty();
        let players = [0, distance].map(|home| {
            for x in [home - 3, home] {
                let config = NavTilemap::default().offset(IVec2::new(x, home));
                game.spawn_tilemap("... .#. ...", (config, centre(at(x, home))));
            }
            (walker(&mut game, at(home - 3, home), at(home + 2, home + 1)), at(home + 2, home + 1))
        });
        for (player, goal) in players {
            game.arrive(player);
            assert_eq!(game.heard(player), [Heard::Found, Heard::Arrived(goal)]);
        }
        assert_eq!(game.grid().find_path(players[0].1, players[1].1), Err(PathError::Unreachable));
        game.grid().memory().grid + game.grid().memory().indexes
    };
    assert_eq!(memory_at(20_000), memory_at(64));
}

#[test]
fn link_joins_chunks_at_the_ends_of_the_world() {
    let (mut game, end) = (Game::empty(), MAX_OFFSET as i32);
    for corner in [-end, end] {
        game.grid_mut()
            .insert_chunk(LAYOUT, IVec2::splat(corner), UVec2::splat(8), |_| NavTile::OPEN)
            .unwrap();
    }
    game.spawn(NavLink::two_way(at(3 - end, -end), at(end, end)));
    let request = PathRequest::to(at(end + 7, end)).starting_at(at(-end, -end));
    assert_eq!(game.ask(Mover::default(), request).unwrap().cost(), 11.0);
}

#[test]
fn chunk_replaces_the_one_with_its_corner_and_is_refused_where_it_cannot_lie() {
    let mut grid = NavGrid::default();
    let mut insert =
        |x, side| grid.insert_chunk(LAYOUT, IVec2::new(x, 0), UVec2::splat(side), |_| NavTile::OPEN);
    assert_eq!([insert(0, 8), insert(8, 8), insert(0, 4)], [Ok(()), Ok(()), Ok(())]);
    assert_eq!(insert(5, 4), Err(MapError::ChunksOverlap { x: 8, y: 0 }));
    assert!(insert(i32::MAX, 4).is_err() && insert(100, 0).is_err() && insert(100, 10_000).is_err());
    assert_eq!(
        [3, 4, 8].map(|x| grid.tile(at(x, 0))),
        [NavTile::OPEN, NavTile::BLOCKED, NavTile::OPEN].map(Some)
    );
    assert_eq!([1, 8, 8].map(|x| grid.remove_chunk(at(x, 0))), [false, true, false]);
    assert_eq!(grid.tile(at(8, 0)), None);
    assert!(grid.remove_chunk(at(0, 0)) && grid.levels().next().is_none());
}

#[test]
fn hex_chunks_at_odd_rows_join_as_one_map_would() {
    let layout = LAYOUT.map_type(TilemapType::Hexagon(HexCoordSystem::RowOdd));
    let (whole, mut pieced) =
        (NavGrid::from_fn(layout, UVec2::splat(14), ground).unwrap(), NavGrid::default());
    for corner in [[7, 7], [0, 7], [7, 0], [0, 0]] {
        pieced.insert_chunk(layout, corner.into(), UVec2::splat(7), ground).unwrap();
    }
    for goal in (0..14 * 14).map(|index| at(index % 14, index / 14)) {
        let seen =
            |grid: &NavGrid| (grid.to_world(goal), grid.find_path(at(1, 0), goal).map(|path| path.cost()));
        assert_eq!(seen(&pieced), seen(&whole));
    }
}

#[test]
fn tilemap_lies_on_top_of_chunks_that_come_and_go() {
    let mut game = Game::empty();
    load(&mut game, 0, 0);
    let config = NavTilemap::default().offset(IVec2::new(SIDE - 2, 0));
    let tilemap = game.spawn_tilemap("#__#", (config, centre(at(SIDE - 2, 0))));
    let open = |game: &mut Game| {
        game.update();
        [-2, -1, 0, 1, 2].map(|x| u8::from(game.grid().cost(&Mover::default(), at(SIDE + x, 0)).is_some()))
    };
    assert_eq!(open(&mut game), [0, 1, 0, 0, 0]);
    load(&mut game, 1, 0);
    assert_eq!(open(&mut game), [0, 1, 1, 0, 1]);
    unload(&mut game, 0, 0);
    assert_eq!(open(&mut game), [0, 0, 1, 0, 1]);
    game.edit(tilemap).despawn();
    assert_eq!(open(&mut game), [0, 0, 1, 1, 1]);
}

#[test]
fn obstacles_and_links_wait_for_their_chunk_and_come_back_with_it() {
    let mut game = Game::empty();
    load(&mut game, 0, 0);
    game.spawn((centre(at(101, 0)), NavObstacle::default()));
    game.spawn(NavLink::one_way(at(0, 0), at(100, 0)));
    let to = |x| PathRequest::to(at(x, 0)).starting_at(at(0, 0));
    for _ in 0..2 {
        assert_eq!(game.ask(four_way(), to(102)), Err(PathError::GoalOutOfBounds));
        load(&mut game, 5, 0);
        assert_eq!(game.ask(four_way(), to(102)).unwrap().cost(), 5.0);
        unload(&mut game, 5, 0);
    }
}

#[test]
fn agents_walk_just_the_same_while_chunks_elsewhere_come_and_go() {
    for manners in MANNERS {
        let play = |streams: bool| {
            let mut game = Game::empty();
            (0..2).for_each(|x| load(&mut game, x, 0));
            let ends = (0..8).map(|y| [at(1, y), at(2 * SIDE - 1, y)]);
            let ends = ends.flat_map(|[west, east]| [[west, east], [east, west]]);
            let agents: Vec<Entity> = ends.map(|[from, to]| walker(&mut game, from, to)).collect();
            for &agent in &agents {
                game.set_manners(agent, manners);
            }
            let mut trails = Vec::new();
            for frame in 0..160 {
                game.update();
                trails.extend(agents.iter().map(|&agent| game.position(agent)));
                if streams {
                    load(&mut game, 40 - frame, -4);
                    (frame > 2).then(|| unload(&mut game, 43 - frame, -4));
                }
            }
            assert!(
                agents
                    .iter()
                    .all(|&agent| matches!(game.heard(agent)[..], [Heard::Found, Heard::Arrived(_)]))
            );
            trails
        };
        assert!(play(true) == play(false), "{manners:?}");
    }
}

#[test]
fn agent_goes_round_a_chunk_that_is_dropped_and_waits_for_one_that_holds_its_goal() {
    for manners in MANNERS {
        let mut game = Game::empty();
        for (x, y) in [(0, 0), (1, 0), (0, 1), (1, 1), (2, 1)] {
            load(&mut game, x, y);
        }
        let goal = at(2 * SIDE + 5, 1);
        let agent = game.spawn((centre(at(1, 1)), FollowPath::new(10.0), PathRequest::to(goal).or_wait()));
        game.set_manners(agent, manners);
        game.run(5);
        load(&mut game, 2, 0);
        game.run(10);
        unload(&mut game, 1, 0);
        game.arrive(agent);
        let entered = game.entered(agent);
        assert!(entered.ends_with(&[goal]) && entered.iter().all(|pos| pos.x / SIDE != 1 || pos.y >= SIDE));
    }
}

#[test]
fn flow_field_reaches_into_new_chunks_and_lets_go_of_dropped_ones() {
    let mut game = Game::empty();
    load(&mut game, 0, 0);
    let field = game.spawn(FlowField::new(Mover::default(), at(0, 0)));
    let cost = |game: &mut Game, x| {
        game.update();
        game.get::<FlowField>(field).unwrap().cost(at(x, 0))
    };
    assert_eq!(cost(&mut game, -50), None);
    (-3..0).for_each(|x| load(&mut game, x, 0));
    assert_eq!(cost(&mut game, -50), Some(50.0));
    unload(&mut game, -2, 0);
    load(&mut game, 9, 9);
    assert_eq!([-50, -30, -10, 10].map(|x| cost(&mut game, x)), [None, None, Some(10.0), Some(10.0)]);
}

#[test]
fn edit_at_the_far_end_of_a_very_long_leg_is_noticed() {
    const LENGTH: i32 = 16_384;
    let mut game = Game::empty();
    for chunk in 0..18 {
        let (corner, size) = (IVec2::new(chunk * LENGTH, 0), UVec2::new(LENGTH as u32, 1));
        game.grid_mut().insert_chunk(LAYOUT, corner, size, |_| NavTile::OPEN).unwrap();
    }
    let agent = walker(&mut game, at(0, 0), at(18 * LENGTH - 1, 0));
    game.run_until(|game| game.answer(agent).is_some());
    game.grid_mut().set_tile(at(18 * LENGTH - 100, 0), NavTile::BLOCKED).unwrap();
    game.run_until(|game| game.answer(agent) == Some(Err(PathError::Unreachable)));
}
