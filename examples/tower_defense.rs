//! Creeps follow one flow field, which mends itself as you build. A tower that would seal the way
//! is refused, and the cursor shows that before you click.

mod stage;

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use bevy_tilenav::prelude::*;
use stage::{Art, GOLD, Look, Mouse, RED, Stage, Status, TILE};

const MAP: &str = "
    ########################
    #......*......#........#
    #.............#...*....#
    =.....TT...............#
    #.....TT......#........#
    #..*..........#...~~...#
    #.............#..~~~~..#
    #######..######...~~...=
    #.............#........#
    #...mmm.......#....*...#
    #..mmmmm......#........#
    =...mmm...T............#
    #.........TT..#....TT..#
    #..*..........#........#
    ########################";
const GATES: [NavPos; 2] = [NavPos::new(0, 3), NavPos::new(0, 11)];
const BASE: NavPos = NavPos::new(23, 7);

#[derive(Component)]
struct Creep {
    next: NavPos,
    health: f32,
}

#[derive(Component)]
struct Tower(NavPos);

#[derive(Resource, Default)]
struct Score {
    stopped: u32,
    missed: u32,
}

fn main() {
    let help =
        "Left click: build a tower   Right click: take it down   Red means that it would seal the way.";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug::none())
        .init_resource::<Score>()
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (
                plant_flag.run_if(stage::map_appeared),
                send_creeps.run_if(on_timer(Duration::from_millis(900))),
            ),
        )
        .add_systems(Update, (build, march, shoot).chain().after(NavSystems::Sync))
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>, mut debug: ResMut<NavDebug>) {
    let rules = NavTilemap::default()
        .textures([Art::Wall, Art::Water, Art::Forest].map(|art| art as u32), NavTile::BLOCKED)
        .textures([Art::Mud as u32], NavTile::cost(3.0));
    Look::SQUARES.spawn(&mut commands, &assets, MAP).insert(rules);
    commands.spawn(FlowField::new(Mover::default(), BASE));
    debug.fields = true;
}

fn plant_flag(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    commands.spawn((Art::Flag.sprite(&assets), stage::above(&grid, BASE)));
}

fn send_creeps(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>, time: Res<Time>) {
    for gate in GATES {
        let creep = Creep { next: gate, health: 2.0 + time.elapsed_secs() / 20.0 };
        commands.spawn((stage::figure(&assets, RED), stage::above(&grid, gate), creep));
    }
}

fn build(
    mut commands: Commands,
    (assets, grid): (Res<AssetServer>, Res<NavGrid>),
    (mouse, mut gizmos): (Mouse, Gizmos),
    creeps: Query<&Creep>,
    towers: Query<(Entity, &Tower)>,
) {
    let Some(pos) = mouse.point().and_then(|point| grid.tile_at(point)) else { return };
    let (mover, place) = (Mover::default(), stage::above(&grid, pos));
    let starts = creeps.iter().map(|creep| creep.next).chain(GATES);
    let is_allowed = grid.cost(&mover, pos).is_some() && !grid.would_cut_off(&mover, [pos], starts, BASE);
    gizmos.rect_2d(
        place.translation.truncate(),
        Vec2::splat(TILE),
        if is_allowed { Color::WHITE } else { RED },
    );

    if is_allowed && mouse.buttons.just_pressed(MouseButton::Left) {
        commands.spawn((Art::Tower.sprite(&assets), place, Tower(pos), NavObstacle::default()));
    }
    for (tower, _) in
        towers.iter().filter(|tower| tower.1.0 == pos && mouse.buttons.just_pressed(MouseButton::Right))
    {
        commands.entity(tower).despawn();
    }
}

fn march(
    mut commands: Commands,
    (grid, time, mut score): (Res<NavGrid>, Res<Time>, ResMut<Score>),
    field: Single<&FlowField>,
    mut creeps: Query<(Entity, &mut Creep, &mut Transform)>,
) {
    for (entity, mut creep, mut transform) in &mut creeps {
        let target = stage::above(&grid, creep.next).translation;
        transform.translation = transform.translation.move_towards(target, 2.5 * TILE * time.delta_secs());
        if transform.translation == target && creep.next == BASE {
            commands.entity(entity).despawn();
            score.missed += 1;
        } else if transform.translation == target {
            creep.next = field.next(creep.next).unwrap_or(creep.next);
        }
    }
}

fn shoot(
    mut commands: Commands,
    (time, mut score, mut gizmos): (Res<Time>, ResMut<Score>, Gizmos),
    towers: Query<&Transform, With<Tower>>,
    mut creeps: Query<(Entity, &mut Creep, &Transform)>,
    mut status: Single<&mut Text, With<Status>>,
) {
    for tower in towers.iter().map(|tower| tower.translation.truncate()) {
        let is_near = |at: &Transform| at.translation.truncate().distance(tower) < 2.5 * TILE;
        if let Some((entity, mut creep, at)) =
            creeps.iter_mut().find(|creep| creep.1.health > 0.0 && is_near(creep.2))
        {
            gizmos.line_2d(tower, at.translation.truncate(), GOLD);
            creep.health -= time.delta_secs();
            if creep.health <= 0.0 {
                commands.entity(entity).despawn();
                score.stopped += 1;
            }
        }
    }
    status.0 = format!("Stopped: {}   Got through: {}", score.stopped, score.missed);
}
