//! A map on the ground of a 3D world, with hills, cliffs and a bridge on a level of its own.
//!
//! The examples build Bevy without its 3D renderer, so this one draws through a `Camera2d` in perspective. The plugin
//! does not mind: with a `Camera3d` and `Mesh3d`s, all else stays as it is.

mod stage;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{BLUE, GOLD, RED, Stage};

const SIZE: UVec2 = UVec2::new(24, 14);
const HEIGHT_STEP: f32 = 0.35;
const BRIDGE: NavLevel = NavLevel(1);
const BRIDGE_ROW: i32 = 4;
const PLATEAU: i16 = 5;

fn main() {
    let help = "Left click: send   They climb one step at a time, so they take the ramps and the bridge.";
    App::new()
        .add_plugins((
            Stage { help },
            TileNavPlugin::default().plane(NavPlane::XZ).height_step(HEIGHT_STEP),
            NavDebugPlugin,
        ))
        .add_systems(Startup, (build_map, draw_map, spawn_agents).chain())
        .add_systems(Update, send)
        .run();
}

/// Two plateaus with a gorge between them. Only the western one has a ramp.
fn height(NavPos { x, y, .. }: NavPos) -> i16 {
    match (x, y) {
        (2..=9 | 15..=21, 1..=6) => PLATEAU,
        (4..=5, 7..=10) => PLATEAU - (y - 6) as i16,
        _ => 0,
    }
}

fn build_map(mut commands: Commands) -> Result {
    let mut grid =
        NavGrid::from_fn(GridLayout::default(), SIZE, |pos| NavTile::OPEN.with_height(height(pos)))?;
    let deck = GridLayout::default().level(BRIDGE).elevation(f32::from(PLATEAU) * HEIGHT_STEP);
    grid.insert_chunk(deck, IVec2::new(9, BRIDGE_ROW), UVec2::new(7, 1), |_| NavTile::OPEN)?;
    commands.insert_resource(grid);
    for end in [9, 15].map(|x| NavPos::new(x, BRIDGE_ROW)) {
        commands.spawn(NavLink::two_way(end, end.on(BRIDGE)).cost(0.1));
    }
    Ok(())
}

fn spawn_agents(mut commands: Commands, mut blocks: Blocks, mut debug: ResMut<NavDebug>) {
    debug.mover = Mover::default().climb(1, 1);
    for (color, x, goal) in [
        (GOLD, 1.0, Vec2::new(20.0, 2.0)),
        (BLUE, 12.0, Vec2::new(12.0, 0.0)),
        (RED, 22.0, Vec2::new(3.0, 2.0)),
    ] {
        commands.spawn((
            blocks.of(Vec3::new(0.4, 0.8, 0.6), color),
            // An agent keeps the height above the ground at which it is put.
            Transform::from_xyz(x, 0.4, 12.0),
            debug.mover.clone(),
            FollowPath::new(2.0),
            Steering::new(0.35).facing(Dir2::NEG_Y),
            PathRequest::to(goal),
        ));
    }
    commands.spawn((
        blocks.of(Vec3::ONE * 0.9, Color::srgb(0.7, 0.45, 0.2)),
        Transform::from_xyz(12.0, 0.45, 8.0),
        NavObstacle::default(),
    ));
}

/// Sends everyone to the nearest tile top that the cursor's ray passes through.
fn send(
    mut commands: Commands,
    (grid, buttons): (Res<NavGrid>, Res<ButtonInput<MouseButton>>),
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    agents: Query<Entity, With<FollowPath>>,
) {
    let cursor = window.cursor_position().filter(|_| buttons.just_pressed(MouseButton::Left));
    let Some(ray) = cursor.and_then(|cursor| camera.0.viewport_to_world(camera.1, cursor).ok()) else {
        return;
    };
    let hit = (0..1000).map(|step| ray.get_point(step as f32 * 0.05)).find_map(|point| {
        let is_hit =
            |&pos: &NavPos| grid.to_world(pos).is_some_and(|top| (0.0..0.1).contains(&(top.y - point.y)));
        [BRIDGE, NavLevel(0)].into_iter().filter_map(|level| grid.tile_on(level, point.xz())).find(is_hit)
    });
    for (agent, goal) in agents.iter().zip(hit.into_iter().cycle()) {
        commands.entity(agent).insert(PathRequest::to(goal));
    }
}

fn draw_map(
    mut commands: Commands,
    grid: Res<NavGrid>,
    mut blocks: Blocks,
    camera: Single<Entity, With<Camera>>,
) {
    let eye = Transform::from_xyz(11.5, 14.0, 22.0).looking_at(Vec3::new(11.5, 0.0, 7.0), Vec3::Y);
    commands.entity(*camera).insert((Projection::Perspective(default()), eye));
    for (level, area) in grid.levels() {
        for pos in (area.min.y..=area.max.y)
            .flat_map(|y| (area.min.x..=area.max.x).map(move |x| NavPos::new(x, y).on(level)))
        {
            let top = grid.to_world(pos).unwrap_or_default();
            let shade = 0.4 + 0.08 * top.y + 0.03 * ((pos.x + pos.y) % 2) as f32;
            let (depth, color) = if level == BRIDGE {
                (0.15, Color::hsl(30.0, 0.45, shade))
            } else {
                (top.y + 0.5, Color::hsl(105.0, 0.3, shade))
            };
            let lifted = if level == BRIDGE { 0.01 } else { 0.0 };
            commands.spawn((
                blocks.of(Vec3::new(1.0, depth, 1.0), color),
                Transform::from_translation(top + Vec3::Y * (lifted - depth / 2.0)),
            ));
        }
    }
}

#[derive(bevy::ecs::system::SystemParam)]
struct Blocks<'w> {
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<ColorMaterial>>,
}

impl Blocks<'_> {
    /// A box whose faces are shaded as if lit from above.
    fn of(&mut self, size: Vec3, color: Color) -> impl Bundle {
        let mut mesh = Mesh::from(Cuboid::from_size(size));
        let normals = mesh
            .attribute(Mesh::ATTRIBUTE_NORMAL)
            .and_then(|normals| normals.as_float3())
            .unwrap_or_default();
        let shades: Vec<[f32; 4]> = normals
            .iter()
            .map(|[x, y, _]| Vec3::splat(0.5 + 0.5 * y - 0.15 * x.abs()).extend(1.0).into())
            .collect();
        mesh.insert_attribute(Mesh::ATTRIBUTE_COLOR, shades);
        (Mesh2d(self.meshes.add(mesh)), MeshMaterial2d(self.materials.add(color)))
    }
}
