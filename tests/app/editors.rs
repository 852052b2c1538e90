//! Maps from Tiled and LDtk, through the real loaders.

mod ldtk;
mod ldtk_rules;
mod tiled;
mod tiled_edits;
mod tiled_objects;
mod tiled_places;
mod tiled_rules;

use std::time::{Duration, Instant};

use bevy::image::{CompressedImageFormats, ImageLoader, TextureAtlasPlugin};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy_ecs_ldtk::LdtkPlugin;
use bevy_ecs_tiled::prelude::TiledPlugin;
use bevy_tilenav::prelude::*;
use tempfile::TempDir;

use crate::game::{Game, at};

#[derive(Resource, Default)]
struct Warnings(Vec<String>);

/// A game whose assets are a copy of the fixtures.
#[derive(Deref, DerefMut)]
struct Studio {
    #[deref]
    game: Game,
    folder: TempDir,
}

impl Studio {
    fn new() -> Self {
        let (mut game, folder) = (Game::empty(), TempDir::new().unwrap());
        let fixtures = crate::repository().join("tests/fixtures");
        for file in
            ["v1", "small"].iter().flat_map(|name| std::fs::read_dir(fixtures.join(name)).unwrap().flatten())
        {
            std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
        let file_path = folder.path().display().to_string();
        // The examples turn rendering on, and the tilemap plugin then looks for a render app. It never runs.
        game.insert_sub_app(RenderApp, SubApp::new());
        #[cfg(not(bevy_0_20))]
        game.add_plugins(bevy::render::sync_world::SyncWorldPlugin);
        game.add_plugins(AssetPlugin { file_path, watch_for_changes_override: Some(false), ..default() })
            .add_plugins((ImagePlugin::default(), TextureAtlasPlugin))
            .init_asset::<Shader>()
            .add_plugins((TiledPlugin::default(), LdtkPlugin))
            .init_resource::<ClearColor>()
            .register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE));
        game.remove_sub_app(RenderApp);
        game.init_resource::<Warnings>().add_observer(
            |warning: On<NavMapWarning>, mut all: ResMut<Warnings>| {
                all.0.push(warning.message.clone());
            },
        );
        Self { game, folder }
    }

    fn load<A: Asset>(&self, file: &str) -> Handle<A> {
        self.world().resource::<AssetServer>().load(file.to_owned())
    }

    fn write(&self, file: &str, text: &str) {
        std::fs::write(self.folder.path().join(file), text).unwrap();
    }

    /// Changes a file, as saving it in the editor does.
    fn resave(&self, file: &str, old: &str, new: &str) {
        let text = std::fs::read_to_string(self.folder.path().join(file)).unwrap();
        assert!(text.contains(old));
        self.write(file, &text.replacen(old, new, 1));
        self.world().resource::<AssetServer>().reload(file.to_owned());
    }

    /// Files load on other threads, so this waits by the clock.
    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&Game) -> bool) {
        let deadline = Instant::now() + Duration::from_mins(1);
        while !is_done(self) {
            assert!(Instant::now() < deadline, "the wait did not end");
            std::thread::sleep(Duration::from_millis(1));
            self.update();
        }
    }

    /// The answer to a request that is made before the map has loaded.
    #[track_caller]
    fn first_answer(&mut self, request: PathRequest) -> Result<Path, PathError> {
        let agent = self.spawn((crate::game::four_way(), request));
        self.wait_until(|game| game.answer(agent).is_some());
        self.answer(agent).unwrap()
    }

    #[track_caller]
    fn failure(&mut self) -> String {
        match self.first_answer(PathRequest::to(at(1, 1)).starting_at(at(0, 0))) {
            Err(PathError::MapFailed(cause)) => cause,
            other => panic!("{other:?}"),
        }
    }

    fn warnings(&self) -> String {
        self.world().resource::<Warnings>().0.join("\n")
    }

    #[track_caller]
    fn assert_warned(&self, words: &str) {
        assert!(self.warnings().contains(words), "`{words}` is not in: {}", self.warnings());
    }

    /// The editor's first rows and columns: `#` is blocked, `.` costs 1, and a digit is another cost.
    fn picture(&self, map: Entity, columns: i32, rows: i32) -> String {
        let symbol = |column, row| match self.cost_of(map, column, row) {
            None => '#',
            Some(1.0) => '.',
            Some(cost) => char::from_digit(cost as u32, 10).unwrap(),
        };
        let rows = (0..rows).map(|row| (0..columns).map(|column| symbol(column, row)).collect::<String>());
        rows.collect::<Vec<_>>().join(" ")
    }

    /// The steps across sides from one of the editor's cells to another.
    fn steps(&self, map: Entity, [a, b]: [i32; 2], [c, d]: [i32; 2]) -> Option<usize> {
        let request = PathRequest::to(self.cell(map, c, d)).starting_at(self.cell(map, a, b));
        self.grid().solve(&crate::game::four_way(), &request).ok().map(|path| path.tiles().count() - 1)
    }

    fn cell(&self, map: Entity, column: i32, row: i32) -> NavPos {
        self.get::<EditorGrid>(map).unwrap().to_nav(IVec2::new(column, row))
    }

    fn cost_of(&self, map: Entity, column: i32, row: i32) -> Option<f32> {
        self.grid().cost(&Mover::default(), self.cell(map, column, row))
    }
}
