//! The window: the map under the debug view, where two clicks draw a path.

use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::stage::Mouse;
use crate::{Phase, report};

const HELP: &str = "Two left clicks: a path   Right drag: pan   Wheel: zoom   R: regions";

#[derive(Component)]
struct Status;

/// The entity whose request is shown, and the start that has been clicked.
#[derive(Component, Default)]
struct Probe(Option<NavPos>);

pub fn plugin(app: &mut App) {
    app.add_plugins(NavDebugPlugin)
        .insert_resource(ClearColor(Color::srgb_u8(30, 32, 41)))
        .add_systems(OnEnter(Phase::Read), fit)
        .add_systems(Update, (look_round, pick, tell).run_if(in_state(Phase::Read)));
    let node = Node { position_type: PositionType::Absolute, padding: UiRect::all(px(6)), ..default() };
    let style = (TextFont::from_font_size(15.0), BackgroundColor(Color::BLACK.with_alpha(0.6)));
    let world = app.world_mut();
    world.spawn((
        Camera2d,
        Msaa::Off,
        Projection::Orthographic(OrthographicProjection {
            near: -1e5,
            far: 1e5,
            ..OrthographicProjection::default_2d()
        }),
    ));
    world.spawn((Text::new(HELP), style.clone(), Node { bottom: px(0), ..node.clone() }));
    world.spawn((Text::new("Loading"), style, Node { top: px(0), ..node }, Status));
    world.spawn(Probe::default());
}

fn fit(grid: Res<NavGrid>, window: Single<&Window>, mut camera: Single<&mut Transform, With<Camera>>) {
    let corners = grid.levels().flat_map(|(level, area)| {
        [area.min, area.max, area.min.with_x(area.max.x), area.min.with_y(area.max.y)]
            .map(|at| NavPos::new(at.x, at.y).on(level))
    });
    let bounds = corners
        .filter_map(|pos| grid.to_world(pos))
        .fold(Rect::EMPTY, |all, point| all.union_point(point.truncate()));
    let scale = (1.25 * (bounds.size() + 32.0) / window.size()).max_element();
    **camera =
        Transform::from_translation(bounds.center().extend(0.0)).with_scale(Vec3::new(scale, scale, 1.0));
}

fn look_round(
    mouse: Mouse,
    (wheel, keys): (Res<AccumulatedMouseScroll>, Res<ButtonInput<KeyCode>>),
    mut camera: Single<&mut Transform, With<Camera>>,
    mut debug: ResMut<NavDebug>,
    mut held: Local<Option<Vec2>>,
) {
    debug.regions ^= keys.just_pressed(KeyCode::KeyR);
    let Some(point) = mouse.point() else { return };
    *held = mouse.dragged(MouseButton::Right).map(|point| held.unwrap_or(point));
    let zoom = 0.8_f32.powf(wheel.delta.y.clamp(-1.0, 1.0));
    let centre = held.unwrap_or(point) + (camera.translation.truncate() - point) * zoom;
    camera.translation = centre.extend(0.0);
    camera.scale *= Vec3::new(zoom, zoom, 1.0);
}

fn pick(
    mut commands: Commands,
    mouse: Mouse,
    grid: Res<NavGrid>,
    mut probe: Single<(Entity, &mut Probe)>,
    mut gizmos: Gizmos,
) {
    if let Some(pos) = mouse.clicked(MouseButton::Left).and_then(|point| tile_under(&grid, point)) {
        match probe.1.0.take() {
            Some(start) => drop(commands.entity(probe.0).insert(PathRequest::to(pos).starting_at(start))),
            None => probe.1.0 = Some(pos),
        }
    }
    if let Some(start) = probe.1.0.and_then(|start| grid.to_world(start)) {
        gizmos.circle_2d(start.truncate(), 6.0, Color::WHITE);
    }
}

fn tile_under(grid: &NavGrid, point: Vec2) -> Option<NavPos> {
    grid.levels().find_map(|(level, _)| grid.tile_on(level, point))
}

fn tell(
    mouse: Mouse,
    grid: Res<NavGrid>,
    cells: Single<&EditorGrid, With<EditorNames>>,
    answer: Single<(Option<&Path>, Option<&NoPath>), With<Probe>>,
    mut status: Single<&mut Text, With<Status>>,
    mut summary: Local<Option<String>>,
) {
    let mut lines = vec![summary.get_or_insert_with(|| report::levels(&grid, **cells, false)).clone()];
    if let Some(pos) = mouse.point().and_then(|point| tile_under(&grid, point)) {
        let (cell, cost) = (cells.to_editor(pos), grid.cost(&Mover::default(), pos));
        lines.push(format!(
            "cell {},{} {}",
            cell.x,
            cell.y,
            cost.map_or("is blocked".into(), |cost| format!("costs {cost}"))
        ));
    }
    lines.extend(answer.0.map(|path| format!("the path costs {:.2}", path.cost())));
    lines.extend(answer.1.map(|failure| failure.error().to_string()));
    status.0 = lines.join("\n");
}
