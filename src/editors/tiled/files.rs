//! A map's tilesets and templates as they were last saved. The loader parses each only once, never sees it change, and drops
//! a tileset's `<grid>` and its first number.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{self, LayerTile, Map, Orientation, Tileset};
use quick_xml::events::Event;

use super::subject::leaf_layers;

#[derive(Asset, TypePath)]
pub(crate) struct SavedFile(Arc<Saved>);

#[derive(Default)]
struct Saved {
    /// Only a tileset's file has one.
    tileset: Option<Tileset>,
    /// Only a map with templates is parsed again.
    map: Option<Map>,
    /// The size of a cell of each isometric tileset, by its name.
    diamonds: BTreeMap<String, Vec2>,
    /// The number that a map gives the first tile of each tileset.
    first_numbers: Vec<u32>,
    /// Those that the objects name.
    templates: BTreeSet<PathBuf>,
    /// All of a template's file.
    template: Vec<u8>,
}

/// What the parser does not keep.
fn skim(xml: &[u8], path: &Path) -> quick_xml::Result<Saved> {
    let (mut reader, mut saved, mut tileset) =
        (quick_xml::Reader::from_reader(xml), Saved::default(), String::new());
    loop {
        let tag = match reader.read_event()? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(saved),
            _ => continue,
        };
        let text = |name| Some(tag.try_get_attribute(name).ok()??.unescape_value().ok()?.into_owned());
        let number = |name| text(name)?.parse::<f32>().ok().filter(|&number| number > 0.0);
        match tag.name().as_ref() {
            b"tileset" => {
                tileset = text("name").unwrap_or_default();
                saved.first_numbers.extend(text("firstgid").and_then(|first| first.parse::<u32>().ok()));
            }
            b"grid" if text("orientation").as_deref() == Some("isometric") => {
                let size = number("width").zip(number("height"));
                saved.diamonds.extend(size.map(|size| (tileset.clone(), size.into())));
            }
            b"object" => saved.templates.extend(text("template").map(|name| path.with_file_name(name))),
            _ => {}
        }
    }
}

#[derive(Default, TypePath)]
struct FileLoader;

impl AssetLoader for FileLoader {
    type Asset = SavedFile;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> std::io::Result<SavedFile> {
        let (own, mut files) = (context.path().path().to_owned(), BTreeMap::<PathBuf, Vec<u8>>::new());
        reader.read_to_end(files.entry(own.clone()).or_default()).await?;
        let mut saved = skim(&files[&own], &own).map_err(std::io::Error::other)?;
        let is_tileset = own.extension().is_some_and(|end| end == "tsx");
        if own.extension().is_some_and(|end| end == "tx") {
            saved.template.clone_from(&files[&own]);
        }
        if !is_tileset && saved.templates.is_empty() {
            return Ok(SavedFile(Arc::new(saved)));
        }
        // The parser cannot wait for a file, so it starts over for each one that it turns out to need.
        loop {
            let read = |path: &Path| {
                files
                    .get(path)
                    .cloned()
                    .map(std::io::Cursor::new)
                    .ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))
            };
            let mut parser = tiled::Loader::with_reader(read);
            let parsed = if is_tileset {
                parser.load_tsx_tileset(&own).map(|tileset| saved.tileset = Some(tileset))
            } else {
                parser.load_tmx_map(&own).map(|map| saved.map = Some(map))
            };
            let missing = match parsed {
                Ok(()) => return Ok(SavedFile(Arc::new(saved))),
                Err(tiled::Error::ResourceLoadingError { path, .. }) if !files.contains_key(&path) => path,
                Err(error) => return Err(std::io::Error::other(error.to_string())),
            };
            let bytes =
                context.read_asset_bytes(asset_path(&missing)).await.map_err(std::io::Error::other)?;
            files.insert(missing, bytes);
        }
    }
}

pub(crate) fn lacks_assets(server: Option<Res<AssetServer>>, files: Option<Res<Assets<SavedFile>>>) -> bool {
    server.is_some() && files.is_none()
}

/// A system, because Bevy's asset plugin may be added after ours. Only an `App` can register an asset.
pub(crate) fn register_assets(world: &mut World) {
    let mut app = App::empty();
    std::mem::swap(world, app.world_mut());
    app.init_asset::<SavedFile>().init_asset_loader::<FileLoader>();
    std::mem::swap(world, app.world_mut());
}

/// Without `..`, as the file watcher names it.
fn asset_path(path: &Path) -> AssetPath<'static> {
    AssetPath::default().resolve(&AssetPath::from_path(path))
}

/// The files of one map, by the paths that the loader knows them by.
#[derive(Clone, Default)]
pub(super) struct Files {
    handles: BTreeMap<PathBuf, Handle<SavedFile>>,
    saved: BTreeMap<PathBuf, Arc<Saved>>,
}

impl Files {
    /// Watches the files of a map that has been spawned. Those that were watched already are loaded again, as the map has been.
    pub fn watch(&mut self, map: &Map, server: &AssetServer) {
        for source in self.handles.keys().filter(|&source| *source != map.source) {
            server.reload(asset_path(source));
        }
        let has_objects = leaf_layers(map).iter().flatten().any(|layer| layer.as_object_layer().is_some());
        let files = map.tilesets().iter().map(|tileset| &tileset.source).filter(|&it| *it != map.source);
        let own = (has_objects || map.orientation != Orientation::Orthogonal).then_some(&map.source);
        for source in files.chain(own) {
            self.add(source, server);
        }
    }

    fn add(&mut self, source: &Path, server: &AssetServer) {
        self.handles.entry(source.to_owned()).or_insert_with(|| server.load(asset_path(source)));
    }

    /// Whether a file has yet to load for the first time.
    pub fn is_loading(&self, server: &AssetServer) -> bool {
        self.handles.iter().any(|(source, handle)| {
            !self.saved.contains_key(source) && !server.load_state(handle).is_failed()
        })
    }

    /// Takes up what has loaded, and tells whether any rule could tell it from what the map was read with.
    pub fn update(&mut self, map: &Map, assets: &Assets<SavedFile>, server: &AssetServer) -> bool {
        let is_new = |source: &PathBuf, file: &Arc<Saved>| {
            self.saved.get(source).is_none_or(|known| !Arc::ptr_eq(known, file))
        };
        let loaded =
            self.handles.iter().filter_map(|(source, handle)| Some((source, &assets.get(handle)?.0)));
        let new: Vec<_> =
            loaded.filter(|new| is_new(new.0, new.1)).map(|new| (new.0.clone(), new.1.clone())).collect();
        let mut has_changed = false;
        for (source, file) in new {
            let loaded = map.tilesets().iter().find(|tileset| tileset.source == source);
            let known = self.saved.get(&source);
            has_changed |=
                loaded.zip(file.tileset.as_ref()).is_some_and(|(a, b)| !is_alike(self.latest(a), b))
                    || known.map_or(!file.diamonds.is_empty(), |known| {
                        known.diamonds != file.diamonds || known.map.is_some()
                    })
                    || file.map.is_some();
            if known.is_some_and(|known| known.template != file.template) {
                server.reload(asset_path(&map.source));
            }
            for template in &file.templates {
                self.add(template, server);
            }
            self.saved.insert(source, file);
        }
        has_changed
    }

    /// The tileset and the id of a tile on a layer. The parser takes the flag for a hex's turn by 120° as part of its number.
    pub fn identify(&self, map: &Map, tile: &LayerTile) -> Option<(usize, u32)> {
        const TURNED: u32 = 1 << 28;
        if tile.id() < TURNED / 2 {
            return Some((tile.tileset_index(), tile.id()));
        }
        let firsts = &self.saved.get(&map.source)?.first_numbers;
        let number = firsts.get(tile.tileset_index())?.checked_add(tile.id())? & !TURNED;
        let tileset = firsts.iter().take(map.tilesets().len()).rposition(|&first| first <= number)?;
        Some((tileset, number - firsts[tileset]))
    }

    pub fn latest<'a>(&'a self, loaded: &'a Tileset) -> &'a Tileset {
        self.saved.get(&loaded.source).and_then(|saved| saved.tileset.as_ref()).unwrap_or(loaded)
    }

    /// A map whose objects are made from the latest templates.
    pub fn latest_map<'a>(&'a self, loaded: &'a Map) -> &'a Map {
        self.saved.get(&loaded.source).and_then(|saved| saved.map.as_ref()).unwrap_or(loaded)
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
