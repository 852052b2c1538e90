//! Two floors joined by stairs, doors that only the hero can pass, and monsters that give chase.

mod stage;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, GOLD, Look, Mouse, PINK, RED, Stage, Status};

const FLOORS: [&str; 2] = [
    "##############
     #____#_______#
     #____+_____>_#
     #____#_______#
     ##+###___##__#
     #____#___##__#
     #____________#
     #____#___##__#
     #____#___##__#
     ###_##_______#
     #______####+##
     #_##___#_____#
     #_##___+_____#
     #>_____#_____#
     ##############",
    "##############
     #______#_____#
     #_~~~__#___>_#
     #_~~~________#
     #______#_____#
     ###_####_#####
     #____________#
     #__#__#__#___#
     #____________#
     ###_######+###
     #_____#______#
     #_____#__~~__#
     #_____+__~~__#
     #>____#______#
     ##############",
];
const STAIRS: [NavPos; 2] = [NavPos::new(11, 12), NavPos::new(1, 1)];
const CELLAR: NavLevel = NavLevel(1);
const HOME: NavPos = NavPos::new(2, 12);
const DOOR: Terrain = Terrain(1);

#[derive(Component, Default)]
struct Hero {
    flags: u32,
}

#[derive(Component)]
struct Monster;

#[derive(Component)]
struct Flag;

fn main() {
    let help = "Left click on either floor: walk there   Right click: open or shut a door\n\
                Fetch the flag. Monsters cannot pass a shut door.";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default()))
        .add_systems(Startup, spawn_floors)
        .add_systems(Update, (populate.run_if(stage::map_appeared), click, meet, stage::draw_paths))
        .run();
}

fn spawn_floors(mut commands: Commands, assets: Res<AssetServer>) {
    for (drawing, level) in FLOORS.into_iter().zip(0..) {
        let rules = NavTilemap::default()
            .level(NavLevel(level))
            .textures([Art::Wall as u32, Art::Water as u32], NavTile::BLOCKED)
            .textures([Art::Door as u32], NavTile::BLOCKED.with_terrain(DOOR));
        let place = Transform::from_xyz(f32::from(level) * 480.0 - 240.0, 0.0, 0.0);
        Look::SQUARES.spawn(&mut commands, &assets, drawing).insert((rules, place, NavLevel(level)));
    }
    for stairs in STAIRS {
        commands.spawn(NavLink::two_way(stairs, stairs.on(CELLAR)).cost(2.0));
    }
}

fn populate(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    let on = |pos: NavPos| (stage::above(&grid, pos), pos.level);
    let opens_doors = Mover::default().terrain_cost(DOOR, 2.0);
    let hero = (Hero::default(), opens_doors, FollowPath::new(5.0).slowed_by_cost());
    let hero = commands.spawn((hero, stage::figure(&assets, GOLD), on(HOME))).id();
    for (color, speed, lair) in
        [(RED, 2.5, NavPos::new(7, 7).on(CELLAR)), (PINK, 1.8, NavPos::new(3, 3).on(CELLAR))]
    {
        // With no way in, a monster comes as close as it can, and goes on when a door opens.
        let chase = PathRequest::to(hero).tracking().or_closest().leaving_walls();
        commands.spawn((Monster, stage::figure(&assets, color), on(lair), FollowPath::new(speed), chase));
    }
    commands.spawn((Flag, Art::Flag.sprite(&assets), on(NavPos::new(12, 1).on(CELLAR))));
}

fn click(
    mut commands: Commands,
    (mouse, grid): (Mouse, Res<NavGrid>),
    hero: Single<Entity, With<Hero>>,
    floors: Query<(&NavLevel, &TileStorage)>,
    mut textures: Query<&mut TileTextureIndex>,
) {
    for (&level, storage) in &floors {
        let clicked = |button| mouse.clicked(button).and_then(|point| grid.tile_on(level, point));
        if let Some(pos) = clicked(MouseButton::Left) {
            commands.entity(*hero).insert(PathRequest::to(pos).or_closest().urgent());
        }
        let tile = clicked(MouseButton::Right).and_then(|pos| storage.get(&pos.tile_pos()?));
        if let Some(mut texture) = tile.and_then(|tile| textures.get_mut(tile).ok()) {
            let [shut, open] = [Art::Door as u32, Art::OpenDoor as u32];
            if [shut, open].contains(&texture.0) {
                texture.0 = shut + open - texture.0;
            }
        }
    }
}

fn meet(
    mut commands: Commands,
    grid: Res<NavGrid>,
    hero: Single<(Entity, &mut Hero, &Transform)>,
    others: Query<(Entity, &Transform, Has<Flag>), Or<(With<Monster>, With<Flag>)>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let (entity, mut hero, at) = hero.into_inner();
    for (other, _, is_flag) in
        others.iter().filter(|other| other.1.translation.distance(at.translation) < 16.0)
    {
        if is_flag {
            hero.flags += 1;
            let next = grid.random_reachable(
                &Mover::default().terrain_cost(DOOR, 2.0),
                HOME,
                f32::INFINITY,
                fastrand::u64(..),
            );
            commands.entity(other).insert(stage::above(&grid, next.unwrap_or(HOME)));
        } else {
            hero.flags = 0;
            commands
                .entity(entity)
                .remove::<(PathRequest, Path)>()
                .insert((stage::above(&grid, HOME), HOME.level));
        }
    }
    status.0 = format!("Flags: {}", hero.flags);
}
