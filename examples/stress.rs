//! Thousands of agents on a map that you can edit. Run it with `--release`, and give a number for
//! other than 5,000 agents.

mod stage;

use std::time::Duration;

use bevy::diagnostic::{Diagnostic, DiagnosticPath, DiagnosticsStore, FrameTimeDiagnosticsPlugin};
use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use bevy_tilenav::diagnostics::NavDiagnosticsPlugin;
use bevy_tilenav::prelude::*;
use stage::{Art, Brush, Look, Mouse, Stage, Status, TILE};

const SIZE: IVec2 = IVec2::new(240, 132);
const SCALE: f32 = 4.0 / TILE;

fn main() {
    let help = if cfg!(debug_assertions) {
        "Left drag: build   Right drag: clear   This build is not optimised: run with --release."
    } else {
        "Left drag: build   Right drag: clear"
    };
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default()))
        .add_plugins((NavDiagnosticsPlugin, FrameTimeDiagnosticsPlugin::default()))
        .add_systems(Startup, spawn_map)
        .add_systems(Update, (spawn_agents.run_if(stage::map_appeared), paint).before(NavSystems::Sync))
        .add_systems(Update, show_figures.run_if(on_timer(Duration::from_millis(250))))
        .add_observer(|arrived: On<Arrived>, mut commands: Commands| {
            commands.entity(arrived.entity).insert(errand());
        })
        .add_observer(|failed: On<PathFailed>, mut commands: Commands| {
            commands.entity(failed.entity).insert(errand());
        })
        .run();
}

fn anywhere() -> NavPos {
    NavPos::new(fastrand::i32(0..SIZE.x), fastrand::i32(0..SIZE.y))
}

fn errand() -> PathRequest {
    PathRequest::to(anywhere()).leaving_walls()
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let mut rows = vec![vec!['_'; SIZE.x as usize]; SIZE.y as usize];
    for corner in (0..140).map(|_| anywhere()) {
        let (width, height) = (fastrand::usize(2..12), fastrand::usize(2..12));
        for row in rows.iter_mut().skip(corner.y as usize).take(height) {
            row.iter_mut().skip(corner.x as usize).take(width).for_each(|symbol| *symbol = '#');
        }
    }
    let drawing: String = rows.join(&'\n').into_iter().collect();
    Look::SQUARES.spawn(&mut commands, &assets, &drawing).insert((
        NavTilemap::default().textures([Art::Wall as u32], NavTile::BLOCKED),
        Transform::from_scale(Vec3::new(SCALE, SCALE, 1.0)),
    ));
}

fn spawn_agents(mut commands: Commands, grid: Res<NavGrid>) {
    let count = std::env::args().nth(1).and_then(|count| count.parse().ok()).unwrap_or(5000);
    for start in (0..count).filter_map(|_| grid.nearest_open(&Mover::default(), anywhere())) {
        let sprite = Sprite::from_color(Color::hsl(fastrand::f32() * 360.0, 0.9, 0.7), Vec2::splat(3.0));
        commands.spawn((
            sprite,
            stage::above(&grid, start),
            FollowPath::new(8.0 + 8.0 * fastrand::f32()),
            errand(),
        ));
    }
}

fn paint(mouse: Mouse, grid: Res<NavGrid>, mut brush: Brush) {
    for (button, art) in [(MouseButton::Left, Art::Wall), (MouseButton::Right, Art::Floor)] {
        if let Some(centre) = mouse.dragged(button).and_then(|point| grid.tile_at(point)) {
            for index in 0..25 {
                brush.paint(NavPos::new(centre.x + index % 5 - 2, centre.y + index / 5 - 2), art as u32);
            }
        }
    }
}

fn show_figures(
    store: Res<DiagnosticsStore>,
    agents: Query<(), With<FollowPath>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let mean = |path: DiagnosticPath| store.get(&path).and_then(Diagnostic::average).unwrap_or(0.0);
    status.0 = format!(
        "{} agents   {:.0} fps   a frame: {:.2} ms planning, {:.0} searches, {:.0} expansions, {:.0} waiting",
        agents.iter().len(),
        mean(FrameTimeDiagnosticsPlugin::FPS),
        mean(NavDiagnosticsPlugin::PLAN_TIME),
        mean(NavDiagnosticsPlugin::SEARCHES),
        mean(NavDiagnosticsPlugin::EXPANSIONS),
        mean(NavDiagnosticsPlugin::QUEUE_LENGTH),
    );
}
