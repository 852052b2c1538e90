//! Opens any Tiled or LDtk file, lists what rules can match in it, and shows what the rules on the command line make of it.
//!
//! `cargo run --example inspect -- my_map.tmx --block layer:Walls`. Give it `--help` for the other flags.

mod flags;
mod report;
#[path = "../stage/mod.rs"]
mod stage;
mod view;

use bevy::image::{CompressedImageFormats, ImageLoader, TextureAtlasPlugin};
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::sync_world::SyncWorldPlugin;
use bevy::state::app::StatesPlugin;
use bevy_ecs_ldtk::ldtk::WorldLayout;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;
use flags::{Flags, Rules};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/village.tmx");
const SAMPLE_RULES: &str =
    "--block layer:Walls --block class:Water --open layer:Bridges --obstacles class:Crate";

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Phase {
    #[default]
    Loading,
    Read,
}

#[derive(Resource)]
struct Options {
    level: Option<String>,
    prints: bool,
}

fn main() -> AppExit {
    let mut words: Vec<String> = std::env::args().skip(1).collect();
    if words.is_empty() {
        println!("{}\n\nThis is a sample, with {SAMPLE_RULES}\n", flags::USAGE);
        words = [SAMPLE].into_iter().chain(SAMPLE_RULES.split(' ')).map(String::from).collect();
    } else if words.iter().any(|word| word == "--help" || word == "-h") {
        println!("{}", flags::USAGE);
        return AppExit::Success;
    }
    match flags::parse(words.into_iter()) {
        Ok(flags) => inspect(flags),
        Err(error) => {
            eprintln!("error: {}\n\n{}", error.to_string().lines().next().unwrap_or_default(), flags::USAGE);
            AppExit::error()
        }
    }
}

fn inspect(Flags { file, rules, code, level, prints }: Flags) -> AppExit {
    let has_display =
        !cfg!(target_os = "linux") || std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty());
    let (mut app, prints) = (App::new(), prints || !has_display);
    // A map may refer to files anywhere above it.
    let root = file.ancestors().last().unwrap_or(&file);
    let assets = AssetPlugin {
        file_path: root.display().to_string(),
        watch_for_changes_override: Some(false),
        ..default()
    };
    let log = LogPlugin { filter: "warn".into(), ..default() };
    if prints {
        // The tilemap plugin looks for a render app, which then never runs.
        app.insert_sub_app(RenderApp, SubApp::new());
        app.add_plugins((MinimalPlugins, log, TransformPlugin, StatesPlugin, assets))
            .add_plugins((
                ImagePlugin::default(),
                TextureAtlasPlugin,
                SyncWorldPlugin,
                TiledPlugin::default(),
                LdtkPlugin,
            ))
            .init_resource::<ClearColor>()
            .register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE));
        app.remove_sub_app(RenderApp);
    } else {
        let window = Window { title: "bevy_tilenav".into(), resolution: (1024, 640).into(), ..default() };
        let plugins = DefaultPlugins.set(assets).set(log).set(ImagePlugin::default_nearest());
        app.add_plugins(plugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
            .add_plugins((TiledPlugin::default(), LdtkPlugin, view::plugin));
    }
    app.add_plugins(TileNavPlugin::default())
        .init_state::<Phase>()
        .insert_resource(Options { level, prints })
        .add_systems(
            Update,
            (choose_levels, finish_loading.after(NavSystems::Sync)).run_if(in_state(Phase::Loading)),
        )
        .add_observer(|_: On<NavMapFailed>, mut exit: MessageWriter<AppExit>| {
            exit.write(AppExit::error());
        });
    let (server, path) =
        (app.world().resource::<AssetServer>().clone(), file.strip_prefix(root).unwrap_or(&file).to_owned());
    let world = app.world_mut();
    match rules {
        Rules::Tiled(rules) if file.extension().is_some_and(|end| end.eq_ignore_ascii_case("world")) => {
            world.spawn((TiledWorld(server.load(path)), rules))
        }
        Rules::Tiled(rules) => world.spawn((TiledMap(server.load(path)), TilemapAnchor::Center, rules)),
        Rules::Ldtk(rules) => {
            world.spawn((LdtkWorldBundle { ldtk_handle: server.load(path).into(), ..default() }, rules))
        }
    };
    println!("{code}\n");
    if !prints {
        return app.run();
    }
    // `run` would finish the plugins, and the tilemap's needs a renderer for that.
    loop {
        app.update();
        if let Some(exit) = app.should_exit() {
            return exit;
        }
    }
}

/// Spawns the whole of an LDtk world whose levels have places, and else one level.
fn choose_levels(
    mut project: Single<(&LdtkProjectHandle, &mut LevelSet)>,
    (projects, options): (Res<Assets<LdtkProject>>, Res<Options>),
    mut settings: ResMut<LdtkSettings>,
    mut exit: MessageWriter<AppExit>,
) {
    let Some(asset) = projects.get(project.0).filter(|_| project.1.iids.is_empty()) else { return };
    let names: Vec<&str> = asset.iter_raw_levels().map(|level| level.identifier.as_str()).collect();
    println!("level: `{}`", names.join("`, `"));
    let has_places =
        matches!(asset.json_data().world_layout, Some(WorldLayout::Free | WorldLayout::GridVania));
    let only = options.level.as_deref().or(names.first().copied().filter(|_| !has_places));
    let levels = asset.iter_raw_levels().filter(|level| only.is_none_or(|only| only == level.identifier));
    *project.1 = LevelSet::from_iids(levels.map(|level| level.iid.clone()));
    if project.1.iids.is_empty() {
        eprintln!("error: there is no level `{}`", only.unwrap_or_default());
        exit.write(AppExit::error());
    } else if only.is_none() {
        settings.level_spawn_behavior =
            LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: false };
    }
}

fn finish_loading(
    map: Single<(&EditorNames, Option<&EditorGrid>)>,
    (mut grid, options): (ResMut<NavGrid>, Res<Options>),
    mut phase: ResMut<NextState<Phase>>,
    mut exit: MessageWriter<AppExit>,
) {
    println!("{}", map.0);
    let Some(&cells) = map.1.filter(|_| grid.levels().next().is_some()) else {
        exit.write(AppExit::error());
        return;
    };
    grid.keep_indexes(&Mover::default().diagonals(Diagonals::Never));
    grid.settle();
    println!("{}", report::levels(&grid, cells, options.prints));
    phase.set(Phase::Read);
    if options.prints {
        exit.write(AppExit::Success);
    }
}
