//! Tileset files as they were last saved. The loader parses each only once, never sees it change, and drops its `<grid>`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{self, Map, Orientation, Tileset};
use quick_xml::events::Event;

#[derive(Asset, TypePath)]
pub(crate) struct TilesetFile(Arc<Saved>);

struct Saved {
    /// `None` for a map, which is read only for the diamonds of the tilesets in it.
    tileset: Option<Tileset>,
    /// The size of a cell of each isometric tileset, by its name.
    diamonds: BTreeMap<String, Vec2>,
}

fn diamonds(xml: &[u8]) -> quick_xml::Result<BTreeMap<String, Vec2>> {
    let (mut reader, mut diamonds, mut tileset) =
        (quick_xml::Reader::from_reader(xml), BTreeMap::new(), String::new());
    loop {
        let tag = match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(diamonds),
            _ => continue,
        };
        let text = |name| Some(tag.try_get_attribute(name).ok()??.unescape_value().ok()?.into_owned());
        let number = |name| text(name)?.parse::<f32>().ok().filter(|&number| number > 0.0);
        match tag.name().as_ref() {
            b"tileset" => tileset = text("name").unwrap_or_default(),
            b"grid" if text("orientation").as_deref() == Some("isometric") => {
                diamonds
                    .extend(number("width").zip(number("height")).map(|size| (tileset.clone(), size.into())));
            }
            _ => {}
        }
    }
}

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
        let diamonds = diamonds(&files[&own]).map_err(std::io::Error::other)?;
        if own.extension().is_none_or(|end| end != "tsx") {
            return Ok(TilesetFile(Arc::new(Saved { tileset: None, diamonds })));
        }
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
                Ok(tileset) => return Ok(TilesetFile(Arc::new(Saved { tileset: Some(tileset), diamonds }))),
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
    saved: BTreeMap<PathBuf, Arc<Saved>>,
}

impl Tilesets {
    /// Watches the tilesets of a map. Those that were watched already are loaded again, as the map has been.
    pub fn watch(&mut self, map: &Map, server: &AssetServer) {
        let is_isometric = map.orientation == Orientation::Isometric;
        let sources: BTreeSet<_> = map.tilesets().iter().map(|tileset| &tileset.source).collect();
        for source in sources.into_iter().filter(|&source| *source != map.source || is_isometric) {
            let path = asset_path(source);
            if self.handles.insert(source.clone(), server.load(&path)).is_some() && *source != map.source {
                server.reload(path);
            }
        }
    }

    /// Whether a file has yet to load for the first time.
    pub fn is_loading(&self, server: &AssetServer) -> bool {
        self.handles.iter().any(|(source, handle)| {
            !self.saved.contains_key(source) && !server.load_state(handle).is_failed()
        })
    }

    /// Takes up what has loaded, and tells whether any rule could tell it from what the map was read with.
    pub fn update(&mut self, map: &Map, files: &Assets<TilesetFile>) -> bool {
        let mut has_changed = false;
        for tileset in map.tilesets() {
            let file = self.handles.get(&tileset.source).and_then(|handle| files.get(handle));
            let known = self.saved.get(&tileset.source);
            if let Some(TilesetFile(file)) =
                file.filter(|file| known.is_none_or(|known| !Arc::ptr_eq(known, &file.0)))
            {
                has_changed |=
                    file.tileset.as_ref().is_some_and(|saved| !is_alike(self.latest(tileset), saved))
                        || known.map_or(!file.diamonds.is_empty(), |known| known.diamonds != file.diamonds);
                self.saved.insert(tileset.source.clone(), file.clone());
            }
        }
        has_changed
    }

    pub fn latest<'a>(&'a self, loaded: &'a Tileset) -> &'a Tileset {
        self.saved.get(&loaded.source).and_then(|saved| saved.tileset.as_ref()).unwrap_or(loaded)
    }

    /// The size of a cell, if the tileset is isometric.
    pub fn diamond(&self, loaded: &Tileset) -> Option<Vec2> {
        self.saved.get(&loaded.source)?.diamonds.get(&self.latest(loaded).name).copied()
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
