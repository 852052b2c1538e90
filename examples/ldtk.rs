//! Two LDtk levels as one map. Open `assets/keep.ldtk` in LDtk and save it while this runs: the
//! agent finds its new way.

mod stage;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{GOLD, Stage};

#[derive(Bundle, Default, LdtkEntity)]
struct Prop {
    #[sprite_sheet]
    sprite: Sprite,
}

fn main() {
    let level_spawn_behavior = LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: true };
    App::new()
        .add_plugins((
            Stage { help: "Left click: send   The portals are a shortcut, and mud costs 4." },
            LdtkPlugin,
            TileNavPlugin::default(),
        ))
        .insert_resource(LdtkSettings {
            level_spawn_behavior,
            set_clear_color: SetClearColor::No,
            ..default()
        })
        .insert_resource(LevelSelection::index(0))
        .register_default_ldtk_entity::<Prop>()
        .add_systems(Startup, spawn)
        .add_systems(Update, (stage::send_to_click, stage::draw_paths))
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let rules = NavLdtk::default()
        .tiles(LdtkMatch::tag("Mud"), NavTile::cost(4.0))
        .tiles(LdtkMatch::value_name("wall"), NavTile::BLOCKED)
        .tiles(LdtkMatch::value_name("water"), NavTile::BLOCKED.see_through())
        .obstacles("Crate")
        .links("Portal", "exit");
    let (ldtk_handle, transform) =
        (assets.load("keep.ldtk").into(), Transform::from_xyz(-480.0, 256.0, -10.0));
    commands.spawn((LdtkWorldBundle { ldtk_handle, transform, ..default() }, rules));

    // The request waits until the levels have loaded.
    let agent =
        (stage::figure(&assets, GOLD), Transform::from_xyz(-400.0, -176.0, 5.0), FollowPath::new(3.0));
    commands.spawn((agent, PathRequest::to(Vec2::new(240.0, -176.0)).or_wait()));
}
