//! Thousands of enemies on the player's heels, with a boss and knock-back. Run it with `--release`, and give a number for
//! other than 3,000 enemies.

mod stage;

use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticsStore, FrameTimeDiagnosticsPlugin};
use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, GOLD, Look, Mouse, PINK, RED, Stage, Status, TILE};

const SIZE: IVec2 = IVec2::new(140, 80);
/// The width of a tile on the screen.
const PIXELS: f32 = 7.0;
const BLAST: f32 = 9.0;
/// The player is in both layers, so walkers and bats keep clear of it but not of each other.
const WALKERS: u32 = 1;
const FLYERS: u32 = 2;

#[derive(Component)]
struct Player;

fn main() {
    let help = "Left button: run there   Space: blast";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default(), FrameTimeDiagnosticsPlugin::default()))
        .add_systems(Startup, spawn_town)
        .add_systems(Update, (spawn_horde.run_if(stage::map_appeared), run).before(NavSystems::Sync))
        .add_systems(Update, blast.run_if(input_just_pressed(KeyCode::Space)).before(NavSystems::Sync))
        .add_systems(Update, show_figures.run_if(on_timer(Duration::from_millis(250))))
        .run();
}

fn spawn_town(mut commands: Commands, assets: Res<AssetServer>) {
    let symbol =
        |x: i32, y: i32| if x % 20 > 6 + y / 16 % 3 * 2 && x % 20 < 16 && y % 16 > 9 { '#' } else { '_' };
    let rows = (0..SIZE.y).map(|y| (0..SIZE.x).map(|x| symbol(x, y)).chain(['\n']).collect::<String>());
    Look::SQUARES.spawn(&mut commands, &assets, &rows.collect::<String>()).insert((
        NavTilemap::default().textures([Art::Wall as u32], NavTile::BLOCKED).still(),
        Transform::from_scale(Vec3::new(PIXELS / TILE, PIXELS / TILE, 1.0)),
    ));
}

fn spawn_horde(mut commands: Commands, grid: Res<NavGrid>, assets: Res<AssetServer>) {
    let body = |tile: NavPos, disc: Steering, speed: f32, color: Color| {
        let size = Some(Vec2::splat(2.4 * PIXELS * disc.radius()));
        let sprite = Sprite { custom_size: size, ..stage::figure(&assets, color) };
        (sprite, stage::above(&grid, tile), FollowPath::new(speed), disc)
    };
    let player = Steering::new(0.7).priority(2).layers(WALKERS | FLYERS, WALKERS);
    let player = commands.spawn((Player, body(NavPos::new(70, 44), player, 9.0, BLUE))).id();
    // One enemy or ten thousand, the request is the same.
    let chase = PathRequest::to(Goal::within(player, 0.6)).tracking();
    commands.spawn((body(NavPos::new(2, 42), Steering::new(1.4).priority(1), 4.5, GOLD), chase.clone()));

    let count = std::env::args().nth(1).and_then(|count| count.parse().ok()).unwrap_or(3000);
    let mut tiles: Vec<NavPos> =
        (0..SIZE.x * SIZE.y).map(|it| NavPos::new(it % SIZE.x, it / SIZE.x)).collect();
    tiles.retain(|&tile| (tile.x - 70).abs() > 20 && grid.cost(&Mover::default(), tile).is_some());
    fastrand::shuffle(&mut tiles);
    for (number, tile) in tiles.into_iter().take(count).enumerate() {
        let disc = Steering::new(0.35);
        let enemy = match number % 30 {
            0 => body(tile, disc.layers(FLYERS, FLYERS), 6.0, PINK),
            _ => body(tile, disc, 3.5 + fastrand::f32(), RED),
        };
        commands.spawn((enemy, chase.clone()));
    }
}

fn run(mut commands: Commands, mouse: Mouse, player: Single<Entity, With<Player>>) {
    if let Some(point) = mouse.dragged(MouseButton::Left) {
        commands.entity(*player).insert(PathRequest::to(point).or_closest());
    }
}

fn blast(
    mut commands: Commands,
    neighbors: NavNeighbors,
    player: Single<&Transform, With<Player>>,
    enemies: Query<&Transform, Without<Player>>,
) {
    let centre = player.translation.xy();
    for (enemy, tiles) in neighbors.within(centre, BLAST) {
        if let Ok(place) = enemies.get(enemy) {
            let away = (place.translation.xy() - centre).normalize_or_zero();
            commands.entity(enemy).push(away * 4.0 * (BLAST - tiles));
        }
    }
}

fn show_figures(
    store: Res<DiagnosticsStore>,
    neighbors: NavNeighbors,
    player: Single<&Transform, With<Player>>,
    discs: Query<(), With<Steering>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    status.0 = format!(
        "{} enemies, {} in reach of a blast   {:.0} fps",
        discs.iter().len() - 1,
        neighbors.within(player.translation.xy(), BLAST).len().saturating_sub(1),
        store.get(&FrameTimeDiagnosticsPlugin::FPS).and_then(Diagnostic::average).unwrap_or(0.0),
    );
}
