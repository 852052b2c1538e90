//! Two armies cross at a choke point. `AvoidOthers` is all that keeps them apart.

mod stage;

use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, Look, Mouse, RED, Stage, TILE};

const MAP: &str = "
    TTT...........~~...........TTT
    TT.....*......~~.......*....TT
    T.............~~.............T
    ..............~~..............
    ...........*..~~....##........
    .............####...##........
    ..*..........####..........*..
    ..........==========..........
    ..........==========..........
    ..........==========..........
    .............####.....*.......
    ........##...####.............
    ..*.....##....~~..............
    ..............~~..*...........
    T.............~~.............T
    TT....*.......~~........*...TT
    TTT...........~~...........TTT";
const CAMPS: [NavPos; 2] = [NavPos::new(4, 8), NavPos::new(25, 8)];

/// The camp that a soldier was last sent to.
#[derive(Component)]
struct Soldier(usize);

#[derive(Component)]
struct Selected;

fn main() {
    let help =
        "Left drag: select   Right click: send   H: hold ground or not   Space: the armies change sides";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default()))
        .add_systems(Startup, spawn_map)
        .add_systems(Update, (muster.run_if(stage::map_appeared), select, send, mark))
        .add_systems(
            Update,
            (
                change_sides.run_if(input_just_pressed(KeyCode::Space)),
                hold.run_if(input_just_pressed(KeyCode::KeyH)),
            ),
        )
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let blocked = [Art::Wall, Art::Water, Art::Forest].map(|art| art as u32);
    Look::SQUARES
        .spawn(&mut commands, &assets, MAP)
        .insert(NavTilemap::default().textures(blocked, NavTile::BLOCKED));
}

fn muster(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    for (side, color) in [BLUE, RED].into_iter().enumerate() {
        for index in 0..30 {
            let pos = NavPos::new(CAMPS[side].x + index % 5 - 2, CAMPS[side].y + index / 5 - 3);
            let looks = (
                Sprite { custom_size: Some(Vec2::splat(28.0)), ..stage::figure(&assets, color) },
                stage::above(&grid, pos),
            );
            commands.spawn((
                looks,
                Soldier(1 - side),
                FollowPath::new(3.5),
                AvoidOthers,
                PathRequest::to(CAMPS[1 - side]),
            ));
        }
    }
}

fn change_sides(mut commands: Commands, mut soldiers: Query<(Entity, &mut Soldier)>) {
    for (entity, mut soldier) in &mut soldiers {
        soldier.0 = 1 - soldier.0;
        commands.entity(entity).insert(PathRequest::to(CAMPS[soldier.0]));
    }
}

fn select(
    mut commands: Commands,
    (mouse, mut gizmos): (Mouse, Gizmos),
    soldiers: Query<(Entity, &Transform), With<Soldier>>,
    mut anchor: Local<Option<Vec2>>,
) {
    *anchor = mouse.clicked(MouseButton::Left).or(*anchor);
    let Some(area) = anchor.zip(mouse.point()).map(|(from, to)| Rect::from_corners(from, to)) else { return };
    gizmos.rect_2d(area.center(), area.size(), Color::WHITE);
    if !mouse.buttons.pressed(MouseButton::Left) {
        *anchor = None;
        for (entity, transform) in &soldiers {
            let is_inside = area.inflate(TILE / 3.0).contains(transform.translation.truncate());
            commands.entity(entity).remove::<Selected>().insert_if(Selected, || is_inside);
        }
    }
}

/// Everyone gets the same goal, and they spread round it by themselves.
fn send(mut commands: Commands, mouse: Mouse, selected: Query<Entity, With<Selected>>) {
    if let Some(point) = mouse.clicked(MouseButton::Right) {
        for entity in &selected {
            commands.entity(entity).insert(PathRequest::to(point).or_closest().urgent());
        }
    }
}

fn hold(mut commands: Commands, selected: Query<(Entity, Has<HoldGround>), With<Selected>>) {
    for (entity, holds) in &selected {
        commands.entity(entity).remove::<HoldGround>().insert_if(HoldGround, || !holds);
    }
}

fn mark(mut gizmos: Gizmos, soldiers: Query<(&Transform, Has<Selected>, Has<HoldGround>), With<Soldier>>) {
    for (transform, is_selected, holds) in &soldiers {
        if is_selected {
            gizmos.circle_2d(transform.translation.truncate(), 15.0, Color::WHITE);
        }
        if holds {
            gizmos.rect_2d(transform.translation.truncate(), Vec2::splat(TILE - 2.0), Color::BLACK);
        }
    }
}
