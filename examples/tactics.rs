//! Movement ranges and line of sight, for units that each find the terrain different.

mod stage;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, GOLD, Look, Mouse, PINK, RED, Stage, Status, TILE};

const MAP: &str = "
    ..TT.....~~.......TT....
    .TTT.....~~...#....TT...
    ..T......~~~..#.........
    ......*...~~..#...*.....
    ...TT.....~~............
    ..TTTT====BB======..###.
    ...TT.=...~~.....=......
    ......=...~~~....=..TT..
    .#....=....~~~~....TTT..
    .#..mm=.....~~~~~...T...
    .#.mmmm..TT..~~~~~......
    ....mm..TTT....~~~~..#..
    .*.......T......~~~..#..
    .................~~.....";
const FOREST: Terrain = Terrain(1);
const WATER: Terrain = Terrain(2);
const WEAPON_RANGE: f32 = 6.0;

#[derive(Component)]
struct Unit {
    description: &'static str,
    movement: f32,
}

#[derive(Component)]
struct Enemy;

#[derive(Resource)]
struct Selected(Entity);

fn main() {
    let help = "Click a unit to select it, then a marked tile to move. Red lines are the shots from the tile\n\
                under the cursor. Click an enemy in sight to shoot.";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default()))
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (
                (spawn_units.run_if(stage::map_appeared), select).chain().before(NavSystems::Sync),
                command.run_if(resource_exists::<Selected>).after(NavSystems::Sync),
            ),
        )
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let rules = NavTilemap::default()
        .textures([Art::Wall as u32], NavTile::BLOCKED)
        .textures([Art::Water as u32], NavTile::BLOCKED.with_terrain(WATER).see_through())
        .textures([Art::Forest as u32], NavTile::cost(2.0).with_terrain(FOREST))
        .textures([Art::Mud as u32], NavTile::cost(3.0))
        .textures([Art::Road as u32, Art::Bridge as u32], NavTile::cost(0.5));
    Look::SQUARES.spawn(&mut commands, &assets, MAP).insert(rules);
}

fn spawn_units(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    let on_foot = Mover::default().diagonals(Diagonals::Never);
    let units = [
        (BLUE, [12, 5], "Boat: water only", 6.0, Mover::default().only_on([WATER])),
        (
            PINK,
            [3, 5],
            "Scout: at home in forest, and swims",
            5.0,
            on_foot.clone().terrain_cost(FOREST, 1.0).terrain_cost(WATER, 2.0),
        ),
        (GOLD, [7, 7], "Knight: fast, but cannot enter forest", 7.0, on_foot.ban(FOREST)),
    ];
    for (color, [x, y], description, movement, mover) in units {
        let looks = (stage::figure(&assets, color), stage::above(&grid, NavPos::new(x, y)));
        // Units block each other's way, but not their shots.
        let body = (mover, FollowPath::new(6.0), NavObstacle::default().see_through());
        let unit = commands.spawn((looks, Unit { description, movement }, body)).id();
        commands.insert_resource(Selected(unit));
    }
    for [x, y] in [[16, 11], [18, 7], [21, 9], [14, 1]] {
        commands.spawn((
            stage::figure(&assets, RED),
            stage::above(&grid, NavPos::new(x, y)),
            Enemy,
            NavObstacle::default(),
        ));
    }
}

fn select(mut commands: Commands, mouse: Mouse, units: Query<(Entity, &Transform), With<Unit>>) {
    let Some(point) = mouse.clicked(MouseButton::Left) else { return };
    if let Some((unit, _)) =
        units.iter().find(|unit| unit.1.translation.truncate().distance(point) < TILE / 2.0)
    {
        commands.insert_resource(Selected(unit));
    }
}

fn command(
    mut commands: Commands,
    (nav, selected): (NavQuery, Res<Selected>),
    (mouse, mut gizmos): (Mouse, Gizmos),
    units: Query<(&Unit, &NavMotion, &Sprite)>,
    enemies: Query<Entity, With<Enemy>>,
    mut status: Single<&mut Text, With<Status>>,
) -> Result {
    let grid = nav.grid();
    let point_of = |pos: NavPos| stage::above(grid, pos).translation.truncate();
    let (unit, motion, sprite) = units.get(selected.0)?;
    let Some(here) = nav.tile(selected.0).filter(|_| motion.state() != MotionState::Walking) else {
        return Ok(());
    };

    let Ok(range) = nav.movement_range(selected.0, unit.movement) else { return Ok(()) };
    for (pos, _) in range.iter() {
        gizmos.rect_2d(point_of(pos), Vec2::splat(TILE - 6.0), sprite.color.with_alpha(0.8));
    }
    let (hovered, is_clicked) =
        (mouse.point().and_then(|point| grid.tile_at(point)), mouse.buttons.just_pressed(MouseButton::Left));
    let path = hovered.and_then(|pos| range.path_to(pos));
    status.0 = format!(
        "{}   Move: {} of {}",
        unit.description,
        path.as_ref().map_or(0.0, Path::cost),
        unit.movement
    );

    let stand = path.as_ref().map_or(here, Path::end);
    for (enemy, target) in enemies.iter().filter_map(|enemy| Some((enemy, nav.tile(enemy)?))) {
        if point_of(stand).distance(point_of(target)) <= WEAPON_RANGE * TILE
            && grid.line_of_sight(stand, target)
        {
            gizmos.line_2d(point_of(stand), point_of(target), RED);
            if is_clicked && hovered == Some(target) {
                commands.entity(enemy).despawn();
            }
        }
    }
    if let Some(path) = path {
        gizmos.linestrip_2d(path.waypoints().map(point_of), Color::WHITE);
        if is_clicked {
            commands.entity(selected.0).insert(path);
        }
    }
    Ok(())
}
