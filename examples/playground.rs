//! Click to send the agents, and paint walls and mud while they walk. They plan again by themselves.

mod stage;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, Brush, GOLD, Look, Mouse, PINK, Stage, Status};

const MAP: &str = "
    ......*.........~~.......*....
    .TT.......#.....~~............
    .TTT......#.....~~...######...
    ..T...*...#======BB==.....#.*.
    ..........#=.....~~..#....#...
    ...########=.....~~..#.*..#...
    ...........=..*..~~..###.##...
    ......mm...=.....~~...........
    .....mmmm..=....~~.....mmm....
    ..*..mmmm..=....~~....mmmmm...
    ......mm...=...~~......mmm..*.
    ...=========...~~.............
    ...=.......====BB=======......
    ...=..####.....~~......=..TT..
    ...=.....#..*..~~..#...=.TTTT.
    .*.......#....~~...#......TT..
    .........#....~~...#..*.......";

#[derive(Resource)]
struct Paint(Art);

fn main() {
    let help = "Left click: send   Right drag: paint   1 wall  2 mud  3 road  4 grass   D: debug view\n\
                Gold takes diagonals, blue goes four ways, and pink at any angle.";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug::none())
        .insert_resource(Paint(Art::Wall))
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (spawn_agents.run_if(stage::map_appeared), send, choose, paint).before(NavSystems::Sync),
        )
        .add_systems(Update, stage::draw_paths)
        .add_observer(|failed: On<PathFailed>| info!("{} waits: {}", failed.entity, failed.error))
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let rules = NavTilemap::default()
        .textures([Art::Wall as u32, Art::Water as u32, Art::Forest as u32], NavTile::BLOCKED)
        .textures([Art::Mud as u32], NavTile::cost(4.0))
        .textures([Art::Road as u32, Art::Bridge as u32], NavTile::cost(0.6));
    Look::SQUARES.spawn(&mut commands, &assets, MAP).insert(rules);
}

#[derive(Component)]
struct AnyAngle;

fn order(goal: impl Into<Goal>, any_angle: bool) -> PathRequest {
    let request = PathRequest::to(goal).or_wait().leaving_walls();
    if any_angle { request.any_angle() } else { request }
}

fn spawn_agents(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    let agent = |color: Color, y: i32| {
        let looks = (stage::figure(&assets, color), stage::above(&grid, NavPos::new(1, y)));
        (looks, FollowPath::new(3.0).slowed_by_cost(), order(NavPos::new(24, 11), color == PINK))
    };
    commands.spawn(agent(GOLD, 3));
    commands.spawn((agent(BLUE, 0), Mover::default().diagonals(Diagonals::Never)));
    commands.spawn((agent(PINK, 12), AnyAngle));
}

fn send(mut commands: Commands, mouse: Mouse, agents: Query<(Entity, Has<AnyAngle>), With<FollowPath>>) {
    if let Some(point) = mouse.clicked(MouseButton::Left) {
        for (agent, any_angle) in &agents {
            commands.entity(agent).insert(order(point, any_angle));
        }
    }
}

fn choose(
    keys: Res<ButtonInput<KeyCode>>,
    mut paint: ResMut<Paint>,
    mut debug: ResMut<NavDebug>,
    mut status: Single<&mut Text, With<Status>>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Digit1 => paint.0 = Art::Wall,
            KeyCode::Digit2 => paint.0 = Art::Mud,
            KeyCode::Digit3 => paint.0 = Art::Road,
            KeyCode::Digit4 => paint.0 = Art::Grass,
            KeyCode::KeyD => *debug = if debug.blocked { NavDebug::none() } else { NavDebug::default() },
            _ => {}
        }
    }
    if paint.is_changed() {
        status.0 = format!("Painting: {:?}", paint.0);
    }
}

/// Changing the texture is all that it takes.
fn paint(mouse: Mouse, grid: Res<NavGrid>, paint: Res<Paint>, mut brush: Brush) {
    if let Some(pos) = mouse.dragged(MouseButton::Right).and_then(|point| grid.tile_at(point)) {
        brush.paint(pos, paint.0 as u32);
    }
}
