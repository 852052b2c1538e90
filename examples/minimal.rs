//! Mark a tilemap, ask for a path, and watch it walked. A click sends the agent elsewhere.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

const GRASS: u32 = 0;
const WALL: u32 = 2;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins.set(ImagePlugin::default_nearest()), TilemapPlugin))
        .add_plugins(TileNavPlugin::default())
        .add_systems(Startup, (spawn_map, spawn_agent))
        .add_systems(Update, walk_to_click)
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let size = TilemapSize::new(20, 12);
    let (tilemap, mut storage) = (commands.spawn_empty().id(), TileStorage::empty(size));
    for (x, y) in (0..size.x).flat_map(|x| (0..size.y).map(move |y| (x, y))) {
        let is_wall = x == 6 && y < 9 || x == 13 && y > 2;
        let tile = TileBundle {
            position: TilePos::new(x, y),
            texture_index: TileTextureIndex(if is_wall { WALL } else { GRASS }),
            tilemap_id: TilemapId(tilemap),
            ..default()
        };
        storage.set(&TilePos::new(x, y), commands.spawn(tile).id());
    }
    commands.entity(tilemap).insert((
        TilemapBundle {
            size,
            storage,
            grid_size: TilemapGridSize::new(32.0, 32.0),
            tile_size: TilemapTileSize::new(32.0, 32.0),
            texture: TilemapTexture::Single(assets.load("tiles.png")),
            anchor: TilemapAnchor::Center,
            ..default()
        },
        // This tilemap feeds the grid, and its wall texture blocks.
        NavTilemap::default().textures([WALL], NavTile::BLOCKED),
    ));
    commands.spawn(Camera2d);
}

fn spawn_agent(mut commands: Commands, assets: Res<AssetServer>) {
    commands
        .spawn((
            Sprite::from_image(assets.load("agent.png")),
            Transform::from_xyz(-272.0, -144.0, 1.0),
            FollowPath::new(4.0), // tiles a second
            PathRequest::to(TilePos::new(18, 10)),
        ))
        .observe(|arrived: On<Arrived>| info!("arrived at {}", arrived.pos));
}

fn walk_to_click(
    mut commands: Commands,
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    agent: Single<Entity, With<FollowPath>>,
) {
    let cursor = window.cursor_position().filter(|_| buttons.just_pressed(MouseButton::Left));
    if let Some(point) = cursor.and_then(|cursor| camera.0.viewport_to_world_2d(camera.1, cursor).ok()) {
        commands.entity(*agent).insert(PathRequest::to(point).or_closest());
    }
}
