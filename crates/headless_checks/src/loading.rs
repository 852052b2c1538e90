//! Loads an editor's file with the real loader.

use std::time::{Duration, Instant};

use bevy::image::{CompressedImageFormats, ImageLoader, TextureAtlasPlugin};
use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

pub enum Rules {
    Tiled(NavTiled),
    /// For one level by its name, or for all of them laid out as a world.
    Ldtk(Option<&'static str>, NavLdtk),
}

/// The grid, and how the editor counts its cells.
pub fn load(folder: &std::path::Path, file: &str, rules: Rules) -> Result<(NavGrid, EditorGrid), PathError> {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        TransformPlugin,
        AssetPlugin { file_path: folder.display().to_string(), ..default() },
    ))
    .add_plugins((
        ImagePlugin::default(),
        TextureAtlasPlugin,
        TiledPlugin::default(),
        LdtkPlugin,
        TileNavPlugin::default(),
    ))
    .init_resource::<ClearColor>()
    .register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE));
    let (server, file) = (app.world().resource::<AssetServer>().clone(), file.to_owned());
    let map = match rules {
        Rules::Tiled(rules) if file.ends_with(".world") => {
            app.world_mut().spawn((TiledWorld(server.load(file)), rules))
        }
        Rules::Tiled(rules) => app.world_mut().spawn((TiledMap(server.load(file)), rules)),
        Rules::Ldtk(level, rules) => {
            let level_spawn_behavior = match level {
                Some(_) => LevelSpawnBehavior::UseZeroTranslation,
                None => LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors: true },
            };
            app.insert_resource(LdtkSettings { level_spawn_behavior, ..default() }).insert_resource(
                level.map_or(LevelSelection::index(0), |name| LevelSelection::Identifier(name.into())),
            );
            app.world_mut()
                .spawn((LdtkWorldBundle { ldtk_handle: server.load(file).into(), ..default() }, rules))
        }
    }
    .id();

    // Any request waits for the map, and then shows whether it loaded.
    let probe = app.world_mut().spawn(PathRequest::to(NavPos::default()).starting_at(NavPos::default())).id();
    let deadline = Instant::now() + Duration::from_mins(2);
    while app.world().get::<PathRequest>(probe).is_some() && Instant::now() < deadline {
        app.update();
    }
    match app.world().get::<EditorGrid>(map).copied() {
        Some(cells) => Ok((app.world_mut().remove_resource().unwrap_or_default(), cells)),
        None => {
            Err(app.world().get::<NoPath>(probe).map_or(PathError::NoMap, |failure| failure.error().clone()))
        }
    }
}
