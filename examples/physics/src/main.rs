//! Steering drives `avian2d` bodies. The engine moves them, so they shove crates aside, are thrown by a blast,
//! and find their way again.
//!
//! `BEVY_ASSET_ROOT=$PWD cargo run --manifest-path examples/physics/Cargo.toml`

#[path = "../../stage/mod.rs"]
mod stage;

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, Look, Mouse, Stage, TILE};

const MAP: &str = "
    ##########################
    #.......#................#
    #.......#.......*........#
    #..*....#....######......#
    #.......#.........#......#
    #.................#......#
    #.................#..*...#
    #.................#......#
    #.......#.........#......#
    #.......#....######......#
    #...*...#................#
    #.......#........*.......#
    #.......#................#
    ##########################";
const RADIUS: f32 = 0.38;
/// The share of the gap to its wanted velocity that a body closes in a second. Less lets a blast throw it further.
const GRIP: f32 = 12.0;

fn main() {
    let help = "Left click: send everyone   Right click: a blast";
    App::new()
        .add_plugins((Stage { help }, PhysicsPlugins::default().with_length_unit(TILE)))
        // The engine steps after `FixedUpdate`, so each step gets a fresh velocity.
        .add_plugins(TileNavPlugin::in_schedule(FixedUpdate))
        .insert_resource(Gravity::ZERO)
        .add_systems(Startup, spawn_map)
        .add_systems(Update, (spawn_bodies.run_if(stage::map_appeared), stage::send_to_click, blast))
        .add_systems(FixedUpdate, drive.after(NavSystems::Move))
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let rules = NavTilemap::default().textures([Art::Wall as u32], NavTile::BLOCKED);
    Look::SQUARES.spawn(&mut commands, &assets, MAP).insert(rules);
}

fn spawn_bodies(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    for (row, y) in MAP.split_whitespace().rev().zip(0..) {
        for (_, x) in row.chars().zip(0..).filter(|tile| tile.0 == '#') {
            commands.spawn((
                RigidBody::Static,
                Collider::rectangle(TILE, TILE),
                stage::above(&grid, NavPos::new(x, y)),
            ));
        }
    }
    // The grid knows nothing of the crates, so agents run into them.
    for (x, y) in [(10, 7), (11, 6), (11, 8), (15, 2), (15, 11), (12, 10)] {
        let sprite = Sprite { custom_size: Some(Vec2::splat(0.7 * TILE)), ..Art::Crate.sprite(&assets) };
        let body = (
            RigidBody::Dynamic,
            Collider::rectangle(0.7 * TILE, 0.7 * TILE),
            LinearDamping(3.0),
            AngularDamping(3.0),
        );
        commands.spawn((sprite, stage::above(&grid, NavPos::new(x, y)), body, ColliderDensity(0.3)));
    }
    for index in 0..12 {
        let sprite = Sprite { custom_size: Some(Vec2::splat(26.0)), ..stage::figure(&assets, BLUE) };
        commands.spawn((
            (sprite, stage::above(&grid, NavPos::new(2 + index % 3, 5 + index / 3))),
            (
                RigidBody::Dynamic,
                Collider::circle(RADIUS * TILE),
                LockedAxes::ROTATION_LOCKED,
                Friction::ZERO,
            ),
            (FollowPath::new(4.0).velocity_only(), Steering::new(RADIUS)),
            PathRequest::to(NavPos::new(22, 7)),
        ));
    }
}

fn drive(time: Res<Time>, mut bodies: Query<(&NavMotion, &mut LinearVelocity)>) {
    for (motion, mut velocity) in &mut bodies {
        velocity.0 = velocity.lerp(motion.velocity(), (GRIP * time.delta_secs()).min(1.0));
    }
}

fn blast(mouse: Mouse, mut bodies: Query<(&RigidBody, &Transform, &mut LinearVelocity)>) {
    let Some(centre) = mouse.clicked(MouseButton::Right) else { return };
    for (_, transform, mut velocity) in bodies.iter_mut().filter(|body| body.0.is_dynamic()) {
        let way = transform.translation.truncate() - centre;
        velocity.0 += way.normalize_or_zero() * 8.0 * (5.0 * TILE - way.length()).max(0.0);
    }
}
