//! Tileset files as they were last saved. The loader parses each only once, and never sees it change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{self, Map, Tileset};

#[derive(Asset, TypePath)]
pub(crate) struct TilesetFile(Arc<Tileset>);

#[derive(Default, TypePath)]
struct TilesetLoader;

impl AssetLoader for TilesetLoader {
    type Asset = TilesetFile;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<TilesetFile> {
        let (own, mut files) = (context.path().path().to_owned(), BTreeMap::<PathBuf, Vec<u8>>::new());
        reader.read_to_end(files.entry(own.clone()).or_default()).await?;
        // The parser cannot wait for a file, so it starts over for each template that it turns out to need.
        loop {
            let read = |path: &Path| {
                files
                    .get(path)
                    .cloned()
                    .map(std::io::Cursor::new)
                    .ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))
            };
            let missing = match tiled::Loader::with_reader(read).load_tsx_tileset(&own) {
                Ok(tileset) => return Ok(TilesetFile(Arc::new(tileset))),
                Err(tiled::Error::ResourceLoadingError { path, .. }) if !files.contains_key(&path) => path,
                Err(error) => return Err(std::io::Error::other(error.to_string())),
            };
            let bytes =
                context.read_asset_bytes(asset_path(&missing)).await.map_err(std::io::Error::other)?;
            files.insert(missing, bytes);
        }
    }
}

pub(crate) fn lacks_assets(
    server: Option<Res<AssetServer>>,
    files: Option<Res<Assets<TilesetFile>>>,
) -> bool {
    server.is_some() && files.is_none()
}

/// A system, because Bevy's asset plugin may be added after ours. Only an `App` can register an asset.
pub(crate) fn register_assets(world: &mut World) {
    let mut app = App::empty();
    std::mem::swap(world, app.world_mut());
    app.init_asset::<TilesetFile>().init_asset_loader::<TilesetLoader>();
    std::mem::swap(world, app.world_mut());
}

/// Without `..`, as the file watcher names it.
fn asset_path(path: &Path) -> AssetPath<'static> {
    AssetPath::default().resolve(&AssetPath::from_path(path))
}

/// The files of one map's tilesets, by the paths that the loader knows them by.
#[derive(Clone, Default)]
pub(super) struct Tilesets {
    handles: BTreeMap<PathBuf, Handle<TilesetFile>>,
    saved: BTreeMap<PathBuf, Arc<Tileset>>,
}

impl Tilesets {
    /// Watches the tilesets of a map. Those that were watched already are loaded again, as the map has been.
    pub fn watch(&mut self, map: &Map, server: &AssetServer) {
        for tileset in map.tilesets().iter().filter(|tileset| tileset.source != map.source) {
            let path = asset_path(&tileset.source);
            if self.handles.insert(tileset.source.clone(), server.load(&path)).is_some() {
                server.reload(path);
            }
        }
    }

    /// Takes up what has loaded, and tells whether any rule could tell it from what the map was read with.
    pub fn update(&mut self, map: &Map, files: &Assets<TilesetFile>) -> bool {
        let mut has_changed = false;
        for tileset in map.tilesets() {
            let Some(TilesetFile(file)) =
                self.handles.get(&tileset.source).and_then(|handle| files.get(handle))
            else {
                continue;
            };
            if self.saved.get(&tileset.source).is_none_or(|known| !Arc::ptr_eq(known, file)) {
                has_changed |= !is_alike(self.latest(tileset), file);
                self.saved.insert(tileset.source.clone(), file.clone());
            }
        }
        has_changed
    }

    pub fn latest<'a>(&'a self, loaded: &'a Tileset) -> &'a Tileset {
        self.saved.get(&loaded.source).map_or(loaded, |saved| saved)
    }

    pub fn add_all(&mut self, other: &Self) {
        self.saved.extend(other.saved.clone());
    }
}

fn is_alike(a: &Tileset, b: &Tileset) -> bool {
    (&a.name, &a.user_type, &a.properties, a.tiles().len())
        == (&b.name, &b.user_type, &b.properties, b.tiles().len())
        && a.tiles().all(|(id, a)| {
            b.get_tile(id).is_some_and(|b| {
                (&a.user_type, &a.properties, &a.collision) == (&b.user_type, &b.properties, &b.collision)
            })
        })
}
