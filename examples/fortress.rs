//! A voxel world in cross-section. Dwarves claim jobs, dig down to them, open doors and take stairs, and bats fly through
//! whatever has been dug.

mod stage;

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use bevy_tilenav::Support;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, GOLD, Mouse, PINK, Stage, Status, TILE};

const ROCK: Terrain = Terrain(1);
const DOOR: Terrain = Terrain(2);
/// Each row is a level, and the bottom one is level 0. A `:` is rock in which stairs are planned, and a `*` holds a gem.
const WORLD: &str = "
    ..............................
    ..............................
    .......................####...
    .....>............./#######\\..
    #####>###################:####
    #####>###################:####
    ##...>...+.....+...*#####:#*##
    #####>###################:####
    #####:######.......######:####
    #*###:####...........####:####
    #####:###.............###:##*#
    #####:####..........*####:####
    #####:##*################:####
    #####:##########*########:####
    ##*##:###################:####
    ##############################";

#[derive(Resource)]
struct Jobs(Entity);

/// The picture of a voxel.
#[derive(Component)]
struct Voxel(NavPos);

/// A dwarf is at work on the rock or the door before it.
#[derive(Component)]
struct Working(NavPos, Timer);

#[derive(Component)]
struct Bat;

fn main() {
    App::new()
        // The world is one tile deep. Its levels lie along y, which the 2D camera sees as up.
        .add_plugins((
            Stage { help: "Left button: place a gem   Right button: fill in with rock" },
            TileNavPlugin::default().plane(NavPlane::XZ),
        ))
        .add_systems(Startup, (insert_grid, populate).chain())
        .add_systems(
            Update,
            (edit, work, flutter.run_if(on_timer(Duration::from_secs(2)))).before(NavSystems::Sync),
        )
        .add_systems(Update, (draw_voxels, draw_claims).after(NavSystems::Move))
        .add_observer(start_work)
        .add_observer(take_gem)
        .run();
}

fn tile_of(symbol: u8) -> NavTile {
    match symbol {
        b'#' | b'*' => NavTile::BLOCKED.with_terrain(ROCK),
        b':' => NavTile::BLOCKED.with_terrain(ROCK).with_support(Support::Stairs),
        b'+' => NavTile::BLOCKED.with_terrain(DOOR),
        b'>' => NavTile::STAIRS,
        b'/' | b'\\' => NavTile::RAMP,
        _ => NavTile::OPEN,
    }
}

fn body(grid: &NavGrid, pos: NavPos) -> impl Bundle + use<> {
    (Transform::from_translation(grid.to_world(pos).unwrap_or_default()), pos.level)
}

fn gem(grid: &NavGrid, pos: NavPos, jobs: Entity) -> impl Bundle + use<> {
    let turned = Transform::from_xyz(0.0, 0.0, 1.0).with_rotation(Quat::from_rotation_z(0.785));
    (
        InGoalSet(jobs),
        body(grid, pos),
        Visibility::default(),
        children![(Sprite::from_color(GOLD, Vec2::splat(12.0)), turned)],
    )
}

fn rows() -> Vec<&'static [u8]> {
    WORLD.split_whitespace().rev().map(str::as_bytes).collect()
}

/// A grid takes on the plugin's plane when it is inserted, so whatever stands on it comes afterward.
fn insert_grid(mut commands: Commands) -> Result {
    let rows = rows();
    let size = UVec3::new(rows[0].len() as u32, 1, rows.len() as u32);
    let layout = GridLayout::new(Vec2::splat(TILE)).origin(Vec2::X * -14.5 * TILE).elevation(-7.5 * TILE);
    let grid = NavGrid::from_voxels(layout, size, |voxel| tile_of(rows[voxel.z as usize][voxel.x as usize]))?;
    commands.insert_resource(grid);
    Ok(())
}

fn populate(mut commands: Commands, grid: Res<NavGrid>, assets: Res<AssetServer>) {
    let (at, jobs) = (|x, level| NavPos::new(x, 0).on(NavLevel(level)), commands.spawn(GoalSet).id());
    for (row, level) in rows().into_iter().zip(0..) {
        for (&symbol, x) in row.iter().zip(0..) {
            let behind =
                Transform::from_translation(grid.to_world(at(x, level)).unwrap_or_default().with_z(-1.0));
            commands.spawn((Voxel(at(x, level)), Art::Wall.sprite(&assets), behind));
            if symbol == b'*' {
                commands.spawn(gem(&grid, at(x, level), jobs));
            }
        }
    }
    let dwarf = Mover::default().stepping(0, 1).terrain_cost(ROCK, 6.0).terrain_cost(DOOR, 2.0);
    for x in [1, 3, 9, 13] {
        let order = PathRequest::to(Goal::beside(jobs)).claiming().tracking().leaving_walls();
        let walk = FollowPath::new(3.0).waiting_before([ROCK, DOOR]);
        commands.spawn((stage::figure(&assets, BLUE), body(&grid, at(x, 12)), dwarf.clone(), walk, order));
    }
    for pos in [at(12, 5), at(15, 6), at(18, 5), at(10, 14)] {
        let small = Sprite { custom_size: Some(Vec2::new(26.0, 12.0)), ..stage::figure(&assets, PINK) };
        commands.spawn((Bat, small, body(&grid, pos), Mover::flying(), FollowPath::new(4.0)));
    }
    commands.insert_resource(Jobs(jobs));
}

fn start_work(reached: On<GateReached>, mut commands: Commands) {
    commands.entity(reached.entity).insert(Working(reached.gate, Timer::from_seconds(0.4, TimerMode::Once)));
}

/// Rock is dug out, so that the dwarf goes on by itself. A door stays shut for the bats.
fn work(
    mut commands: Commands,
    time: Res<Time>,
    mut grid: ResMut<NavGrid>,
    mut dwarves: Query<(Entity, &mut Working, &mut FollowPath)>,
) -> Result {
    for (dwarf, mut working, mut follow) in &mut dwarves {
        if working.1.tick(time.delta()).is_finished() {
            match grid.tile(working.0).map(|tile| (tile.terrain(), tile.support())) {
                Some((ROCK, support)) => {
                    grid.set_tile(working.0, support.map_or(NavTile::OPEN, |_| NavTile::STAIRS))?;
                }
                _ => follow.pass_gate(),
            }
            commands.entity(dwarf).remove::<Working>();
        }
    }
    Ok(())
}

fn take_gem(arrived: On<Arrived>, mut commands: Commands, paths: Query<&Path>) {
    if let Ok(Some(gem)) = paths.get(arrived.entity).map(Path::target) {
        commands.entity(gem).despawn();
    }
}

fn flutter(mut commands: Commands, nav: NavQuery, bats: Query<Entity, With<Bat>>) {
    for bat in &bats {
        let range = nav.movement_range(bat, 9.0).ok();
        if let Some((pos, _)) = range.and_then(|range| fastrand::choice(range.iter())) {
            commands.entity(bat).insert(PathRequest::to(pos));
        }
    }
}

fn edit(
    mut commands: Commands,
    mouse: Mouse,
    jobs: Res<Jobs>,
    mut grid: ResMut<NavGrid>,
    voxels: Query<(&Voxel, &Transform)>,
) -> Result {
    let under = |point: Option<Vec2>| {
        let is_under = |place: &Transform| {
            point.is_some_and(|point| (point - place.translation.xy()).abs().max_element() < TILE / 2.0)
        };
        voxels.iter().find(|voxel| is_under(voxel.1)).map(|voxel| voxel.0.0)
    };
    if let Some(pos) = under(mouse.clicked(MouseButton::Left)) {
        commands.spawn(gem(&grid, pos, jobs.0));
    }
    if let Some(pos) = under(mouse.dragged(MouseButton::Right)) {
        grid.set_tile(pos, tile_of(b'#'))?;
    }
    Ok(())
}

fn draw_voxels(grid: Res<NavGrid>, assets: Res<AssetServer>, mut voxels: Query<(&Voxel, &mut Sprite)>) {
    for (&Voxel(pos), mut sprite) in voxels.iter_mut().filter(|_| grid.is_changed()) {
        let tile = grid.tile(pos).unwrap_or_default();
        *sprite = match (tile.terrain(), tile.support()) {
            (ROCK, Some(_)) => Sprite { color: Color::srgb(0.8, 0.9, 1.3), ..Art::Wall.sprite(&assets) },
            (ROCK, None) => Art::Wall.sprite(&assets),
            (DOOR, _) => Art::Door.sprite(&assets),
            (_, Some(Support::Ramp)) => Art::Bridge.sprite(&assets),
            (_, Some(_)) => Art::Stairs.sprite(&assets),
            _ if pos.level.0 >= 12 => Sprite::from_color(Color::srgb(0.2, 0.3, 0.45), Vec2::splat(TILE)),
            _ => Sprite::from_color(Color::srgb(0.09, 0.08, 0.1), Vec2::splat(TILE)),
        };
    }
}

fn draw_claims(
    mut gizmos: Gizmos,
    grid: Res<NavGrid>,
    paths: Query<&Path>,
    gems: Query<(), With<InGoalSet>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let claimed = paths.iter().filter(|path| path.target().is_some());
    status.0 = format!("{} gems, {} claimed", gems.iter().len(), claimed.clone().count());
    for path in claimed {
        gizmos.linestrip_2d(path.waypoints().filter_map(|pos| grid.to_world(pos)).map(Vec3::truncate), BLUE);
    }
}
