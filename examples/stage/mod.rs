//! The window, art and mouse that the examples share.

#![allow(dead_code, reason = "each example uses a part")]

use std::path::PathBuf;
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, save_to_disk};
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

pub const TILE: f32 = 32.0;
pub const BLUE: Color = Color::srgb(0.45, 0.72, 1.0);
pub const RED: Color = Color::srgb(1.0, 0.42, 0.38);
pub const GOLD: Color = Color::srgb(1.0, 0.85, 0.35);
pub const PINK: Color = Color::srgb(1.0, 0.62, 0.88);

/// The pictures in `tiles.png`, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Art {
    Grass,
    Flowers,
    Wall,
    Mud,
    Water,
    Road,
    Forest,
    Floor,
    Door,
    OpenDoor,
    Stairs,
    Portal,
    Bridge,
    Tower,
    Flag,
    Crate,
}

impl Art {
    pub fn of(symbol: char) -> Self {
        match symbol {
            '*' => Self::Flowers,
            '#' => Self::Wall,
            'm' => Self::Mud,
            '~' => Self::Water,
            '=' => Self::Road,
            'T' => Self::Forest,
            '_' => Self::Floor,
            '+' => Self::Door,
            '>' => Self::Stairs,
            'B' => Self::Bridge,
            _ => Self::Grass,
        }
    }

    pub fn sprite(self, assets: &AssetServer) -> Sprite {
        let left = self as u32 as f32 * TILE;
        Sprite {
            rect: Some(Rect::new(left, 0.0, left + TILE, TILE)),
            ..Sprite::from_image(assets.load("tiles.png"))
        }
    }
}

/// A window with a camera, a line of help at the bottom and a [`Status`] at the top.
pub struct Stage {
    pub help: &'static str,
}

#[derive(Component)]
pub struct Status;

impl Plugin for Stage {
    fn build(&self, app: &mut App) {
        let window = Window { title: "bevy_tilenav".into(), resolution: (1024, 640).into(), ..default() };
        let plugins = DefaultPlugins.set(ImagePlugin::default_nearest());
        app.add_plugins((
            plugins.set(WindowPlugin { primary_window: Some(window), ..default() }),
            TilemapPlugin,
        ))
        .insert_resource(ClearColor(Color::srgb_u8(30, 32, 41)));
        if let Some(folder) = std::env::var_os("RECORD_TO") {
            record(app, folder.into());
        }
        let node = Node { position_type: PositionType::Absolute, left: px(32), right: px(16), ..default() };
        let font = TextFont::from_font_size(15.0);
        let world = app.world_mut();
        world.spawn((Camera2d, Msaa::Off));
        world.spawn((Text::new(self.help), font.clone(), Node { bottom: px(10), ..node.clone() }));
        world.spawn((Text::default(), font, Node { top: px(12), ..node }, Status));
    }
}

/// Saves every second frame of a game at 30 frames a second, however slowly it is drawn. The game waits for its art first.
fn record(app: &mut App, folder: PathBuf) {
    const LOADING: u32 = 60;
    app.add_systems(Last, move |mut commands: Commands, mut frame: Local<u32>| {
        *frame += 1;
        let step = if *frame < LOADING { Duration::ZERO } else { Duration::from_secs(1) / 30 };
        commands.insert_resource(TimeUpdateStrategy::ManualDuration(step));
        if *frame >= LOADING && frame.is_multiple_of(2) {
            commands
                .spawn(Screenshot::primary_window())
                .observe(save_to_disk(folder.join(format!("{:05}.png", *frame))));
        }
    });
}

/// How a tilemap is drawn.
pub struct Look {
    pub image: &'static str,
    pub map_type: TilemapType,
    pub grid_size: Vec2,
    pub tile_size: Vec2,
    pub texture: fn(char) -> u32,
}

impl Look {
    pub const SQUARES: Self = Self {
        image: "tiles.png",
        map_type: TilemapType::Square,
        grid_size: Vec2::splat(TILE),
        tile_size: Vec2::splat(TILE),
        texture: |symbol| Art::of(symbol) as u32,
    };

    /// Spawns an ordinary tilemap, centred on the origin, from a drawing with its top row first.
    pub fn spawn<'a>(
        &self,
        commands: &'a mut Commands,
        assets: &AssetServer,
        drawing: &str,
    ) -> EntityCommands<'a> {
        let rows: Vec<&str> = drawing.split_whitespace().rev().collect();
        let size = TilemapSize::new(rows[0].len() as u32, rows.len() as u32);
        let (tilemap, mut storage) = (commands.spawn_empty().id(), TileStorage::empty(size));
        for (row, y) in rows.iter().zip(0..) {
            for (symbol, x) in row.chars().zip(0..) {
                let (position, texture_index) =
                    (TilePos::new(x, y), TileTextureIndex((self.texture)(symbol)));
                let tile =
                    TileBundle { position, texture_index, tilemap_id: TilemapId(tilemap), ..default() };
                storage.set(&position, commands.spawn(tile).id());
            }
        }
        // Isometric tiles overlap, so each is a chunk of its own, drawn from back to front.
        let y_sort = matches!(self.map_type, TilemapType::Isometric(_));
        let mut tilemap = commands.entity(tilemap);
        tilemap.insert(TilemapBundle {
            size,
            storage,
            map_type: self.map_type,
            grid_size: self.grid_size.into(),
            tile_size: self.tile_size.into(),
            texture: TilemapTexture::Single(assets.load(self.image)),
            anchor: TilemapAnchor::Center,
            render_settings: TilemapRenderSettings {
                y_sort,
                render_chunk_size: UVec2::splat(if y_sort { 1 } else { 64 }),
            },
            ..default()
        });
        tilemap
    }
}

pub fn figure(assets: &AssetServer, color: Color) -> Sprite {
    Sprite { color, ..Sprite::from_image(assets.load("agent.png")) }
}

/// A place above the tiles, in the middle of one.
pub fn above(grid: &NavGrid, pos: NavPos) -> Transform {
    Transform::from_translation(grid.to_world(pos).unwrap_or_default().with_z(5.0))
}

/// A run condition that holds once, when the grid first has tiles.
pub fn map_appeared(grid: Res<NavGrid>, mut has_run: Local<bool>) -> bool {
    grid.levels().next().is_some() && !std::mem::replace(&mut has_run, true)
}

#[derive(SystemParam)]
pub struct Mouse<'w, 's> {
    pub buttons: Res<'w, ButtonInput<MouseButton>>,
    window: Single<'w, 's, &'static Window>,
    camera: Single<'w, 's, (&'static Camera, &'static GlobalTransform)>,
}

impl Mouse<'_, '_> {
    /// Where the cursor is in the world.
    pub fn point(&self) -> Option<Vec2> {
        self.camera.0.viewport_to_world_2d(self.camera.1, self.window.cursor_position()?).ok()
    }

    pub fn clicked(&self, button: MouseButton) -> Option<Vec2> {
        self.point().filter(|_| self.buttons.just_pressed(button))
    }

    pub fn dragged(&self, button: MouseButton) -> Option<Vec2> {
        self.point().filter(|_| self.buttons.pressed(button) || self.buttons.just_pressed(button))
    }
}

/// Changes the textures of the one tilemap, as a game would.
#[derive(SystemParam)]
pub struct Brush<'w, 's> {
    storage: Single<'w, 's, &'static TileStorage>,
    textures: Query<'w, 's, &'static mut TileTextureIndex>,
}

impl Brush<'_, '_> {
    pub fn paint(&mut self, pos: NavPos, texture: u32) {
        let tile = pos.tile_pos().and_then(|pos| self.storage.checked_get(&pos));
        if let Some(mut index) = tile.and_then(|tile| self.textures.get_mut(tile).ok()) {
            index.set_if_neq(TileTextureIndex(texture));
        }
    }
}

/// Draws the path of each walking agent in its colour.
pub fn draw_paths(mut gizmos: Gizmos, grid: Res<NavGrid>, agents: Query<(&Path, &NavMotion, &Sprite)>) {
    for (path, _, sprite) in agents.iter().filter(|agent| agent.1.state() == MotionState::Walking) {
        let turns: Vec<NavPos> = path.waypoints().collect();
        for floor in turns.chunk_by(|a, b| a.level == b.level) {
            gizmos.linestrip_2d(
                floor.iter().filter_map(|&pos| grid.to_world(pos)).map(Vec3::truncate),
                sprite.color,
            );
        }
        if let Some(end) = grid.to_world(path.end()) {
            gizmos.circle_2d(end.truncate(), 6.0, sprite.color);
        }
    }
}

/// Sends every agent to where the left button is clicked, or as near as it can get.
pub fn send_to_click(mut commands: Commands, mouse: Mouse, agents: Query<Entity, With<FollowPath>>) {
    if let Some(point) = mouse.clicked(MouseButton::Left) {
        for agent in &agents {
            commands.entity(agent).insert(PathRequest::to(point).or_closest().leaving_walls());
        }
    }
}
