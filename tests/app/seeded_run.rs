//! A small game that uses only the prelude. CI also builds it outside the checkout, and for the web.

use std::time::Duration;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

const SIDE: u32 = 80;

/// Plays the game, and returns a hash of where every agent was in every frame.
///
/// # Panics
/// If few agents arrive.
pub fn play() -> u64 {
    let (mut app, mut rng) = (App::new(), fastrand::Rng::with_seed(7));
    app.add_plugins(TileNavPlugin::default());
    let rules = NavTilemap::default().textures([1], NavTile::BLOCKED).textures([2], NavTile::cost(2.5));
    let tilemap =
        app.world_mut().spawn((TilemapSize::new(SIDE, SIDE), TilemapGridSize::new(1.0, 1.0), rules)).id();
    let tile = |index: u32| {
        (TilePos::new(index % SIDE, index / SIDE), TilemapId(tilemap), TileTextureIndex(rng.u32(0..12)))
    };
    let tiles: Vec<Entity> =
        app.world_mut().spawn_batch((0..SIDE * SIDE).map(tile).collect::<Vec<_>>()).collect();

    let order = PathRequest::to(TilePos::new(20, 60)).or_closest().leaving_walls();
    let (group, mut agents) = (app.world_mut().spawn((Formation::wedge(1.5), order)).id(), Vec::new());
    for index in 0..400 {
        let [start, goal] = [(); 2].map(|()| TilePos::new(rng.u32(0..SIDE), rng.u32(0..SIDE)));
        let request = PathRequest::to(if index % 4 == 0 { TilePos::new(40, 40) } else { goal })
            .or_closest()
            .leaving_walls();
        let request = if index % 3 == 0 { request.any_angle() } else { request };
        let parts = (Transform::from_xyz(start.x as f32, start.y as f32, 0.0), FollowPath::new(6.0), request);
        let mut agent = app.world_mut().spawn(parts);
        if index % 2 == 1 {
            agent.insert(AvoidOthers);
        }
        if index % 10 == 2 {
            agent.insert(Steering::new(0.3).facing(Dir2::X));
        }
        if index % 50 == 2 || index % 100 == 3 {
            agent.insert(InFormation(group));
        }
        agents.push(agent.id());
    }

    let mut hash = 0_u64;
    for _ in 0..300 {
        app.world_mut()
            .entity_mut(tiles[rng.u32(0..SIDE * SIDE) as usize])
            .insert(TileTextureIndex(rng.u32(0..6)));
        app.world_mut().resource_mut::<Time>().advance_by(Duration::from_millis(50));
        app.update();
        for transform in agents.iter().filter_map(|&agent| app.world().get::<Transform>(agent)) {
            for axis in transform.translation.to_array() {
                hash = (hash ^ u64::from(axis.to_bits())).wrapping_mul(0x100_0000_01b3);
            }
        }
    }
    let motions = agents.iter().filter_map(|&agent| app.world().get::<NavMotion>(agent));
    assert!(motions.filter(|motion| motion.state() == MotionState::Arrived).count() > 300);
    hash
}
