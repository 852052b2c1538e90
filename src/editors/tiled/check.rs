//! Lists the names in a map, and finds the rules that cannot do what they were written for.

use std::collections::BTreeSet;

use bevy_ecs_tiled::prelude::TiledMapAsset;
use bevy_ecs_tiled::prelude::tiled::{Map, ObjectLayerData, Properties, PropertyValue};

use super::cells::for_each_tile;
use super::files::Files;
use super::rules::{NavTiled, Test, TiledMatch};
use super::subject::{Subject, class_values, items, leaf_layers, texts};
use crate::editors::names::{EditorNames, Findings, Kind};

pub(super) fn gather_names(map: &Map, files: &Files, names: &mut EditorNames) {
    let leaves = leaf_layers(map);
    let objects =
        || leaves.iter().flatten().filter_map(|layer| layer.as_object_layer()).flat_map(|it| it.objects());
    let objects: Vec<_> = objects().collect();
    // A template brings a tileset that the map does not list.
    let mut all: Vec<_> = map.tilesets().iter().map(|tileset| &**tileset).collect();
    all.extend(objects.iter().filter_map(|object| Some(object.get_tile()?.get_tileset())));
    all.sort_by_key(|tileset| (&tileset.source, &tileset.name));
    all.dedup_by_key(|tileset| (&tileset.source, &tileset.name));
    for tileset in all.into_iter().map(|tileset| files.latest(tileset)) {
        names.add(Kind::Tileset, &tileset.name);
        note(names, &tileset.user_type, "", &tileset.properties);
        for (_, tile) in tileset.tiles() {
            note(names, &tile.user_type, "", &tile.properties);
            for shape in tile.collision.iter().flat_map(ObjectLayerData::object_data) {
                names.add(Kind::ObjectName, &shape.name);
                note(names, &shape.user_type, "", &shape.properties);
            }
        }
    }
    for layer in leaves.iter().flatten() {
        names.add(Kind::Layer, &layer.name);
        note(names, &layer.user_type, "", &layer.properties);
    }
    for object in &objects {
        names.add(Kind::ObjectName, &object.name);
        note(names, &object.user_type, "", &object.properties);
    }
}

/// `path` leads to the class-typed property whose members these are.
fn note(names: &mut EditorNames, class: &str, path: &str, properties: &Properties) {
    names.add(Kind::Class, class);
    for (name, value) in properties {
        for name in [name.clone(), format!("{path}{name}")] {
            names.add(Kind::Property, &name);
            for text in texts(value) {
                names.add(Kind::Value(name.clone()), &text);
            }
        }
    }
    for (outer, class, members) in class_values(properties) {
        note(names, class, &format!("{path}{outer}."), members);
    }
}

impl TiledMatch {
    fn names(&self) -> Vec<(Kind, String)> {
        let named = self.0.iter().flat_map(|test| match test {
            Test::Layer(name) => vec![(Kind::Layer, name.clone())],
            Test::Tileset(name) => vec![(Kind::Tileset, name.clone())],
            Test::Class(name) => vec![(Kind::Class, name.clone())],
            Test::Name(name) => vec![(Kind::ObjectName, name.clone())],
            Test::Property(name, value) => {
                vec![(Kind::Property, name.clone()), (Kind::Value(name.clone()), value.clone())]
            }
            Test::Ids(_) | Test::Collision(_) => Vec::new(),
        });
        named.collect()
    }

    /// As it is written in code.
    fn describe(&self) -> String {
        let tests = self.0.iter().map(|test| match test {
            Test::Layer(name) => format!("layer({name:?})"),
            Test::Tileset(name) => format!("tileset({name:?})"),
            Test::Class(name) => format!("class({name:?})"),
            Test::Name(name) => format!("name({name:?})"),
            Test::Property(name, value) => format!("property({name:?}, {value})"),
            Test::Ids(ids) if ids.len() > 8 => "ids(..)".into(),
            Test::Ids(ids) => format!("ids({:?})", Vec::from_iter(ids)),
            Test::Collision(share) => format!("collision({share})"),
        });
        tests.reduce(|all, test| format!("{all}.and({test})")).unwrap_or_default()
    }

    fn id_sets(&self) -> impl Iterator<Item = &BTreeSet<u32>> {
        self.0.iter().filter_map(|test| if let Test::Ids(ids) = test { Some(ids) } else { None })
    }
}

impl NavTiled {
    fn object_rules(&self) -> impl Iterator<Item = &TiledMatch> {
        self.obstacles.iter().chain(self.links.iter().map(|rule| &rule.0))
    }

    pub(super) fn wanted_names(&self) -> Vec<(Kind, String)> {
        let matches = self.tiles.iter().map(|rule| &rule.0).chain(self.object_rules());
        let properties = self.cost_property.iter().chain(self.links.iter().map(|rule| &rule.1));
        matches
            .flat_map(TiledMatch::names)
            .chain(properties.map(|name| (Kind::Property, name.clone())))
            .collect()
    }

    /// Tells of each rule whose names are all there, but which nothing in these maps could match wherever it were put.
    pub(super) fn check_use(
        &self,
        maps: &[&TiledMapAsset],
        files: &Files,
        names: &EditorNames,
        findings: &mut Findings,
    ) {
        let rules = self.tiles.iter().map(|rule| (&rule.0, Use::Tile));
        for (matching, wanted) in rules.chain(self.object_rules().map(|matching| (matching, Use::Object))) {
            if matching.share().is_some_and(|share| !(0.0..=1.0).contains(&share)) {
                findings
                    .errors
                    .push(format!("the share in `{}` is not between 0 and 1", matching.describe()));
            }
            if !matching.names().iter().all(|(kind, name)| names.has(kind, name)) {
                continue;
            }
            let has = |wanted| maps.iter().any(|map| has_match(map, files, matching, wanted));
            let id_count = maps.iter().flat_map(|asset| asset.map.tilesets()).map(|tileset| {
                tileset.tiles().map(|tile| tile.0.saturating_add(1)).fold(tileset.tilecount, u32::max)
            });
            let id_count = id_count.max().unwrap_or(0);
            let cause = match wanted {
                Use::Tile if has(Use::Object) && !has(Use::Tile) => {
                    "it picks only objects, so give it to `obstacles`".into()
                }
                Use::Object if has(Use::Object) => continue,
                Use::Object if has(Use::Tile) => "it picks only tiles, so give it to `tiles`".into(),
                Use::Tile if has(Use::FutureTile) => continue,
                Use::Object if has(Use::FutureObject) => continue,
                Use::Tile if has(Use::FutureObject) => {
                    "it picks only objects, so give it to `obstacles`".into()
                }
                _ if matching.id_sets().any(|ids| ids.first().is_some_and(|&id| id >= id_count)) => {
                    format!("the file's ids are below {id_count}")
                }
                _ if matching.0.len() == 1 && matching.share().is_some() => {
                    "no tile has a collision shape".into()
                }
                _ => "nothing has all that it names".into(),
            };
            findings
                .warn(format!("the rule `{}` can never match in this file: {cause}", matching.describe()));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// One that the map has.
    Tile,
    Object,
    /// Any tile of the tilesets, on any tile layer.
    FutureTile,
    /// An object that could be put on one of the object layers: a bare one, or one of any tile.
    FutureObject,
}

fn has_match(asset: &TiledMapAsset, files: &Files, matching: &TiledMatch, wanted: Use) -> bool {
    let map = if wanted == Use::Object { files.latest_map(&asset.map) } else { &asset.map };
    leaf_layers(map).iter().any(|layers| {
        let any_tile = || {
            map.tilesets().iter().map(|tileset| files.latest(tileset)).any(|tileset| {
                tileset.tiles().any(|(id, _)| matching.picks(&Subject::of_tile(layers, tileset, id)))
            })
        };
        let (layer, bare) =
            (layers[layers.len() - 1], Subject { layers, tile: None, object: None, shape: None });
        match (wanted, layer.as_object_layer()) {
            (Use::Tile, None) => layer.as_tile_layer().filter(|_| any_tile()).is_some_and(|tiles| {
                let mut used = BTreeSet::new();
                for_each_tile((asset, files), &tiles, |_, tile| _ = used.insert((tile.tileset, tile.id)));
                let subject = |(tileset, id): (usize, u32)| {
                    Subject::of_tile(layers, files.latest(&map.tilesets()[tileset]), id)
                };
                used.into_iter().any(|tile| matching.picks(&subject(tile)))
            }),
            (Use::FutureTile, None) => layer.as_tile_layer().is_some() && any_tile(),
            (Use::Object, Some(objects)) => objects.objects().any(|object| {
                let tile = object.get_tile().map(|tile| (files.latest(tile.get_tileset()), tile.id()));
                matching.picks(&Subject { tile, object: Some(&object), ..bare })
            }),
            (Use::FutureObject, Some(_)) => matching.picks(&bare) || any_tile(),
            _ => false,
        }
    })
}

/// The objects that a link's property refers to, or `None` if it holds anything else. 0 refers to nothing.
pub(super) fn referred_objects(value: &PropertyValue) -> Option<Vec<u32>> {
    let ids = items(value)
        .iter()
        .map(|item| if let PropertyValue::ObjectValue(id) = item { Some(*id) } else { None });
    ids.filter(|&id| id != Some(0)).collect()
}
