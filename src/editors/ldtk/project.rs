//! Checks the rules against a project, and finds the cells that all its levels share.

use bevy::prelude::*;
use bevy_ecs_ldtk::ldtk::{LayerDefinition, LdtkJson, Level, TilesetDefinition, Type};

use super::matching::data_lines;
use super::rules::{LdtkMatch, NavLdtk, Test};
use crate::editors::names::{EditorNames, Findings, Kind};

pub(super) struct Project<'a> {
    pub rules: &'a NavLdtk,
    pub json: &'a LdtkJson,
    /// With their layers, which may be in files of their own.
    pub levels: Vec<&'a Level>,
    /// Whether the loader puts levels where they are in the world, and not all at the origin.
    pub is_laid_out: bool,
}

/// In pixels.
#[derive(Clone, Copy)]
pub(super) struct CellSize {
    pub side: i32,
    /// That of the coarsest layer that a rule can match.
    pub coarsest: i32,
    /// The part of a cell by which the finest layer is offset, with y up.
    pub offset: Vec2,
}

impl<'a> Project<'a> {
    pub fn tileset(&self, uid: Option<i32>) -> Option<&'a TilesetDefinition> {
        self.json.defs.tilesets.iter().find(|tileset| Some(tileset.uid) == uid)
    }

    /// Whether a rule can match on a layer, with its own tileset or one that some level puts in its place.
    fn may_match(&self, matching: &LdtkMatch, layer: &LayerDefinition) -> bool {
        let instances = self.levels.iter().flat_map(|level| level.layer_instances.iter().flatten());
        let instances = instances.filter(|instance| instance.layer_def_uid == layer.uid);
        let mut tilesets: Vec<_> =
            instances.map(|it| it.override_tileset_uid.or(it.tileset_def_uid)).collect();
        tilesets.push(layer.tileset_def_uid.or(layer.auto_tileset_def_uid));
        tilesets.dedup();
        tilesets.into_iter().any(|uid| matching.demands(layer, self.tileset(uid)).is_some())
    }

    /// The size of a cell if no rule picks a layer. The project's default may be one that none of its layers has.
    fn plain_size(&self) -> i32 {
        let (default, sizes) =
            (self.json.default_grid_size, self.json.defs.layers.iter().map(|layer| layer.grid_size));
        sizes.min_by_key(|&size| (size != default, size)).unwrap_or(default)
    }

    pub fn cell_size(&self) -> Result<CellSize, String> {
        let is_used =
            |layer: &&LayerDefinition| self.rules.tiles.iter().any(|rule| self.may_match(&rule.0, layer));
        let used = self.json.defs.layers.iter().filter(is_used);
        let side = used
            .clone()
            .map(|layer| layer.grid_size)
            .reduce(common_divisor)
            .unwrap_or_else(|| self.plain_size());
        if side <= 0 {
            return Err(format!("the grid size {side} is not positive"));
        }
        let coarsest = used.clone().map(|layer| layer.grid_size).fold(side, i32::max);
        let finest = used.filter(|layer| layer.purple_type != Type::Entities).min_by_key(|layer| {
            (
                layer.grid_size,
                layer.purple_type != Type::IntGrid,
                [layer.px_offset_x, layer.px_offset_y] != [0; 2],
            )
        });
        let offset = finest.map_or(Vec2::ZERO, |it| Vec2::new(it.px_offset_x as f32, -it.px_offset_y as f32));
        let whole = (offset / side as f32 - offset.signum() * 1e-3).round();
        Ok(CellSize { side, coarsest, offset: offset - whole * side as f32 })
    }

    pub fn names(&self) -> EditorNames {
        let (mut names, definitions) = (EditorNames::default(), &self.json.defs);
        for layer in &definitions.layers {
            names.add(Kind::Layer, &layer.identifier);
            for value in &layer.int_grid_values {
                names.add(Kind::IntGridValue, &value.value.to_string());
                names.add(Kind::IntGridName, value.identifier.as_deref().unwrap_or_default());
            }
            let groups = layer.int_grid_values_groups.iter().filter_map(|group| group.identifier.as_ref());
            groups.for_each(|group| names.add(Kind::IntGridGroup, group));
        }
        for tileset in &definitions.tilesets {
            tileset.enum_tags.iter().for_each(|tag| names.add(Kind::Tag, &tag.enum_value_id));
            let lines = tileset.custom_data.iter().flat_map(|tile| data_lines(&tile.data));
            lines.for_each(|line| names.add(Kind::CustomData, line));
        }
        for entity in &definitions.entities {
            for name in entity.tags.iter().chain([&entity.identifier]) {
                names.add(Kind::Entity, name);
                entity
                    .field_defs
                    .iter()
                    .for_each(|field| names.add(Kind::Field(name.clone()), &field.identifier));
            }
        }
        names
    }

    pub fn wanted_names(&self) -> Vec<(Kind, String)> {
        let mut wanted: Vec<_> = self.rules.tiles.iter().flat_map(|rule| rule.0.names()).collect();
        let is_layer = |name: &String| self.json.defs.layers.iter().any(|layer| layer.identifier == *name);
        let kind = |name| if is_layer(name) { Kind::Layer } else { Kind::Entity };
        wanted.extend(self.rules.obstacles.iter().map(|name| (kind(name), name.clone())));
        for (entity, field) in &self.rules.links {
            wanted.extend([(Kind::Entity, entity.clone()), (Kind::Field(entity.clone()), field.clone())]);
        }
        wanted
    }

    /// Tells of each rule whose names are all there, but which can never match.
    pub fn check_use(&self, names: &EditorNames, findings: &mut Findings) {
        let definitions = &self.json.defs;
        for (matching, _) in &self.rules.tiles {
            let wanted = matching.names();
            if wanted.iter().all(|(kind, name)| names.has(kind, name))
                && !definitions.layers.iter().any(|layer| self.may_match(matching, layer))
            {
                let wanted: Vec<_> =
                    wanted.iter().map(|(kind, name)| format!("the {kind} `{name}`")).collect();
                findings.warn(format!(
                    "the rule for {} can never match: no layer can hold that",
                    wanted.join(" and ")
                ));
            }
        }
        for layer in definitions.layers.iter().filter(|layer| layer.purple_type != Type::Entities) {
            if self.rules.obstacles.contains(&layer.identifier)
                && !names.has(&Kind::Entity, &layer.identifier)
            {
                let name = &layer.identifier;
                findings.warn(format!(
                    "the rule for the obstacles `{name}` can never match: that layer holds no entities"
                ));
            }
        }
        for (name, field) in &self.rules.links {
            let entities =
                definitions.entities.iter().filter(|it| it.identifier == *name || it.tags.contains(name));
            let fields =
                entities.flat_map(|entity| &entity.field_defs).filter(|known| known.identifier == *field);
            for kind in fields.map(|field| &field.field_definition_type) {
                if !(kind.contains("EntityRef") || kind.contains("Point")) {
                    findings.warn(format!(
                        "the rule for the links `{name}` can never match: `{field}` holds {kind}, not a place"
                    ));
                }
            }
        }
    }
}

fn common_divisor(a: i32, b: i32) -> i32 {
    a.checked_rem(b).map_or(a, |rest| common_divisor(b, rest))
}

impl LdtkMatch {
    fn names(&self) -> Vec<(Kind, String)> {
        let named = self.0.iter().filter_map(|test| {
            Some(match test {
                Test::Value(0) => return None,
                Test::Value(value) => (Kind::IntGridValue, value.to_string()),
                Test::Layer(name) => (Kind::Layer, name.clone()),
                Test::ValueName(name) => (Kind::IntGridName, name.clone()),
                Test::Group(name) => (Kind::IntGridGroup, name.clone()),
                Test::Tag(name) => (Kind::Tag, name.clone()),
                Test::CustomData(line) => (Kind::CustomData, line.clone()),
                Test::Entity(name) => (Kind::Entity, name.clone()),
            })
        });
        named.collect()
    }
}
