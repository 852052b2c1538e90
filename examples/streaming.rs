//! An endless world. Chunks are spawned round the player and despawned behind, and the grid follows.

mod stage;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, GOLD, Mouse, Stage, Status, TILE};

/// Tiles along a side of a chunk. These are small, so that their coming and going can be seen.
const CHUNK: i32 = 8;
/// How many chunks are loaded to each side of the player's.
const REACH: IVec2 = IVec2::new(3, 2);

#[derive(Component)]
struct Player;

/// The tilemap of each loaded chunk.
#[derive(Resource, Default)]
struct Chunks(HashMap<IVec2, Entity>);

fn main() {
    let help = "Click, or hold the button: walk there. The world has no end";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default()))
        .init_resource::<Chunks>()
        .add_systems(Startup, spawn_party)
        .add_systems(Update, (stream, send_player).before(NavSystems::Sync))
        .add_systems(Update, (aim_camera, stage::draw_paths, show_status).after(NavSystems::Move))
        .run();
}

fn spawn_party(mut commands: Commands, assets: Res<AssetServer>) {
    let standing_at = |x: i32| Transform::from_xyz(x as f32 * TILE, 0.0, 5.0);
    let walking = |speed| (FollowPath::new(speed), AvoidOthers);
    let player = commands.spawn((Player, stage::figure(&assets, GOLD), standing_at(0), walking(7.0))).id();
    for x in -6..0 {
        // One that is left behind waits where it is until its chunk is loaded again.
        let order = PathRequest::to(Goal::within(player, 2.5)).tracking().or_wait();
        commands.spawn((stage::figure(&assets, BLUE), standing_at(x), walking(8.0), order));
    }
}

fn stream(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut chunks: ResMut<Chunks>,
    player: Single<&Transform, With<Player>>,
) {
    let middle = (player.translation.truncate() / TILE).round().as_ivec2().div_euclid(IVec2::splat(CHUNK));
    for (_, tilemap) in chunks.0.extract_if(|chunk, _| (*chunk - middle).abs().cmpgt(REACH).any()) {
        commands.entity(tilemap).despawn();
    }
    for y in -REACH.y..=REACH.y {
        for chunk in (-REACH.x..=REACH.x).map(|x| middle + IVec2::new(x, y)) {
            chunks.0.entry(chunk).or_insert_with(|| spawn_chunk(&mut commands, &assets, chunk * CHUNK));
        }
    }
}

fn spawn_chunk(commands: &mut Commands, assets: &AssetServer, corner: IVec2) -> Entity {
    let size = TilemapSize::new(CHUNK as u32, CHUNK as u32);
    let (tilemap, mut storage) = (commands.spawn_empty().id(), TileStorage::empty(size));
    for local in (0..CHUNK * CHUNK).map(|index| IVec2::new(index % CHUNK, index / CHUNK)) {
        let (position, texture_index) =
            (local.as_uvec2().into(), TileTextureIndex(land(corner + local) as u32));
        let tile = TileBundle { position, texture_index, tilemap_id: TilemapId(tilemap), ..default() };
        storage.set(&position, commands.spawn((tile, ChildOf(tilemap))).id());
    }
    let drawn = TilemapBundle {
        size,
        storage,
        grid_size: Vec2::splat(TILE).into(),
        tile_size: Vec2::splat(TILE).into(),
        texture: TilemapTexture::Single(assets.load("tiles.png")),
        transform: Transform::from_translation((corner.as_vec2() * TILE).extend(0.0)),
        ..default()
    };
    // The offset is all that a chunk needs beyond what any tilemap has.
    let rules = NavTilemap::default()
        .offset(corner)
        .textures([Art::Water as u32, Art::Forest as u32], NavTile::BLOCKED)
        .textures([Art::Mud as u32], NavTile::cost(3.0))
        .textures([Art::Road as u32, Art::Bridge as u32], NavTile::cost(0.5));
    commands.entity(tilemap).insert((drawn, rules)).id()
}

/// Lakes with muddy shores, woods, and a net of roads.
fn land(pos: IVec2) -> Art {
    let (height, is_road) = (noise(pos, 9), pos.y.rem_euclid(30) == 0 || pos.x.rem_euclid(44) == 12);
    match (is_road, height) {
        (true, ..0.25) => Art::Bridge,
        (true, _) => Art::Road,
        (_, ..0.25) => Art::Water,
        (_, ..0.32) => Art::Mud,
        _ if noise(pos + 1000, 4) > 0.7 => Art::Forest,
        _ if noise(pos, 1) > 0.96 => Art::Flowers,
        _ => Art::Grass,
    }
}

/// Random values from 0 to 1 that lie `spacing` tiles apart, with slopes between them.
fn noise(pos: IVec2, spacing: i32) -> f32 {
    let spacing = IVec2::splat(spacing);
    let (square, within) = (pos.div_euclid(spacing), pos.rem_euclid(spacing).as_vec2() / spacing.as_vec2());
    let value = |x, y| {
        let corner = (square + IVec2::new(x, y)).as_uvec2().as_u64vec2();
        fastrand::Rng::with_seed(corner.x << 32 | corner.y).f32()
    };
    let along_row = |y| value(0, y).lerp(value(1, y), within.x);
    along_row(0).lerp(along_row(1), within.y)
}

fn send_player(mut commands: Commands, mouse: Mouse, player: Single<Entity, With<Player>>) {
    if let Some(point) = mouse.dragged(MouseButton::Left) {
        commands.entity(*player).insert(PathRequest::to(point).or_closest());
    }
}

fn aim_camera(
    mut camera: Single<&mut Transform, With<Camera>>,
    player: Single<&Transform, (With<Player>, Without<Camera>)>,
) {
    **camera = Transform::from_translation(player.translation).with_scale(Vec3::new(2.75, 2.75, 1.0));
}

fn show_status(
    mut status: Single<&mut Text, With<Status>>,
    (grid, chunks): (Res<NavGrid>, Res<Chunks>),
    player: Single<&Transform, With<Player>>,
) {
    let (IVec2 { x, y }, memory) = ((player.translation.truncate() / TILE).round().as_ivec2(), grid.memory());
    let kilobytes = (memory.grid + memory.indexes) / 1000;
    status.0 = format!("At ({x}, {y}), with {} chunks loaded in {kilobytes} kB", chunks.0.len());
}
