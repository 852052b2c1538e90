//! What a rule asks of the cells of one layer.

use std::collections::BTreeSet;

use bevy_ecs_ldtk::ldtk::{LayerDefinition, TilesetDefinition, Type};

use super::rules::{LdtkMatch, Test};

/// A rule's tests, with names turned into numbers.
#[derive(Clone, Default)]
pub(super) struct Demands {
    /// The IntGrid values of which a cell must have one.
    pub values: Option<BTreeSet<i32>>,
    /// For each test of tiles, the ids of which the cell must have one.
    pub tiles: Vec<BTreeSet<i32>>,
    /// The identifiers or tags that an entity on it must have.
    pub entity_names: Vec<String>,
}

pub(super) fn data_lines(data: &str) -> impl Iterator<Item = &str> {
    data.lines().map(str::trim)
}

impl LdtkMatch {
    /// `None` if no cell of such a layer could match.
    pub(super) fn demands(
        &self,
        layer: &LayerDefinition,
        tileset: Option<&TilesetDefinition>,
    ) -> Option<Demands> {
        let (mut demands, defined) = (Demands::default(), layer.int_grid_values.iter());
        for test in &self.0 {
            let values: BTreeSet<i32> = match test {
                Test::Layer(name) if *name == layer.identifier => continue,
                Test::Value(0) if layer.purple_type == Type::IntGrid => [0].into(),
                Test::Value(number) => {
                    defined.clone().map(|it| it.value).filter(|value| value == number).collect()
                }
                Test::ValueName(name) => defined
                    .clone()
                    .filter(|it| it.identifier.as_ref() == Some(name))
                    .map(|it| it.value)
                    .collect(),
                Test::Group(name) => {
                    let group = layer
                        .int_grid_values_groups
                        .iter()
                        .find(|it| it.identifier.as_ref() == Some(name))?;
                    defined.clone().filter(|it| it.group_uid == group.uid).map(|it| it.value).collect()
                }
                Test::Tag(name) => {
                    let tags = tileset?.enum_tags.iter().filter(|tag| tag.enum_value_id == *name);
                    demands.tiles.push(tags.flat_map(|tag| tag.tile_ids.iter().copied()).collect());
                    continue;
                }
                Test::CustomData(line) => {
                    let tiles =
                        tileset?.custom_data.iter().filter(|it| data_lines(&it.data).any(|own| own == line));
                    demands.tiles.push(tiles.map(|tile| tile.tile_id).collect());
                    continue;
                }
                Test::Entity(name) if layer.purple_type == Type::Entities => {
                    demands.entity_names.push(name.clone());
                    continue;
                }
                Test::Layer(_) | Test::Entity(_) => return None,
            };
            demands.values = Some(demands.values.map_or(values.clone(), |earlier| &earlier & &values));
        }
        demands.values.iter().chain(&demands.tiles).all(|choice| !choice.is_empty()).then_some(demands)
    }
}
