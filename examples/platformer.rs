//! A platformer in an LDtk level: it walks, jumps, falls, climbs ladders and passes one-way platforms, and a
//! taller one with a shorter jump chases it. Nothing is baked, so a crate changes the jumps at once.

mod stage;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, GOLD, Mouse, RED, Stage, Status, TILE};

#[derive(Component)]
struct Hero;

fn main() {
    let help = "Left click: send the hero   Right click: place or take a crate";
    App::new()
        .add_plugins((Stage { help }, LdtkPlugin, TileNavPlugin::default()))
        .insert_resource(LdtkSettings { set_clear_color: SetClearColor::No, ..default() })
        .insert_resource(LevelSelection::index(0))
        .add_systems(Startup, spawn_level)
        .add_systems(Update, (spawn_agents.run_if(stage::map_appeared), send_hero, toggle_crate, draw_legs))
        .run();
}

fn spawn_level(mut commands: Commands, assets: Res<AssetServer>) {
    let rules = NavLdtk::default()
        .tiles(LdtkMatch::value_name("rock"), NavTile::BLOCKED)
        .tiles(LdtkMatch::value_name("ladder"), NavTile::LADDER)
        .tiles(LdtkMatch::value_name("platform"), NavTile::PLATFORM);
    let (ldtk_handle, transform) =
        (assets.load("cavern.ldtk").into(), Transform::from_xyz(-480.0, -256.0, -10.0));
    commands.spawn((LdtkWorldBundle { ldtk_handle, transform, ..default() }, rules));
}

fn spawn_agents(mut commands: Commands, assets: Res<AssetServer>) {
    let at = |x: f32, y: f32| Vec2::new(x - 14.5, y - 7.5) * TILE;
    let hero = commands.spawn((
        Hero,
        (stage::figure(&assets, GOLD), Transform::from_translation(at(7.0, 1.0).extend(6.0))),
        (Mover::platformer(Jump::new(3, 3)), FollowPath::new(6.0)),
        PathRequest::through([at(25.0, 13.0), at(2.0, 12.0), at(27.0, 1.0)]).looping(),
    ));
    let chase = PathRequest::to(Goal::within(hero.id(), 1.5)).tracking().or_closest();
    // Its position is that of its feet, so its picture is raised.
    let body = Transform::from_xyz(0.0, TILE / 2.0, 0.0).with_scale(Vec3::new(1.0, 2.0, 1.0));
    commands.spawn((
        (Transform::from_translation(at(1.0, 1.0).extend(5.0)), Visibility::default()),
        (Mover::platformer(Jump::new(2, 3).body_height(2)), FollowPath::new(4.0), chase),
        children![(stage::figure(&assets, RED), body)],
    ));
}

fn send_hero(mut commands: Commands, mouse: Mouse, hero: Single<Entity, With<Hero>>) {
    if let Some(point) = mouse.clicked(MouseButton::Left) {
        // A point in the air stands for the floor below it.
        commands.entity(*hero).insert(PathRequest::to(point).or_closest().leaving_walls());
    }
}

fn toggle_crate(
    mut commands: Commands,
    (mouse, assets, grid): (Mouse, Res<AssetServer>, Res<NavGrid>),
    crates: Query<(Entity, &Transform), With<NavObstacle>>,
) {
    let Some(tile) = mouse.clicked(MouseButton::Right).and_then(|point| grid.tile_at(point)) else { return };
    let place = stage::above(&grid, tile);
    match crates.iter().find(|other| *other.1 == place) {
        Some((old, _)) => commands.entity(old).despawn(),
        None => _ = commands.spawn((Art::Crate.sprite(&assets), place, NavObstacle::default())),
    }
}

fn draw_legs(
    mut gizmos: Gizmos,
    grid: Res<NavGrid>,
    agents: Query<(&Path, &Mover, Has<Hero>)>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let point_of = |pos| stage::above(&grid, pos).translation.truncate();
    for (path, mover, is_hero) in &agents {
        let color = if is_hero { GOLD } else { RED.with_alpha(0.5) };
        for leg in path.legs() {
            let flight = grid
                .flight(mover, leg.from, leg.to)
                .filter(|_| matches!(leg.kind, LegKind::Jump | LegKind::Fall));
            if let Some(flight) = flight {
                let offsets = (0..=24).map(|step| Vec2::from(flight.offset_at(step as f32 / 24.0)));
                gizmos.linestrip_2d(offsets.map(|offset| point_of(leg.from) + offset * TILE), color);
            } else {
                gizmos.line_2d(point_of(leg.from), point_of(leg.to), color);
            }
        }
        if is_hero {
            let count = |kind| path.legs().filter(|leg| leg.kind == kind).count();
            let [jumps, falls, climbs] = [LegKind::Jump, LegKind::Fall, LegKind::Climb].map(count);
            status.0 = format!("Jumps: {jumps}   Falls: {falls}   Climbs: {climbs}");
        }
    }
}
