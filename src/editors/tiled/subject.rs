//! What a rule is tried on, and whether it matches.

use bevy_ecs_tiled::prelude::tiled::{
    Layer, LayerType, Map, ObjectData, ObjectLayerData, Properties, PropertyValue, Tileset,
};

use super::rules::{NavTiled, Test, TiledMatch};

/// A tile, an object or a collision shape, with the layer that it is on and the groups round that, outermost first.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub layers: &'a [Layer<'a>],
    pub tile: Option<(&'a Tileset, u32)>,
    pub object: Option<&'a ObjectData>,
    pub shape: Option<&'a ObjectData>,
}

impl TiledMatch {
    pub(super) fn matches(&self, subject: &Subject) -> bool {
        self.0.iter().all(|test| match test {
            Test::Layer(name) => subject.layers.iter().any(|layer| layer.name == *name),
            Test::Tileset(name) => subject.tile.is_some_and(|(tileset, _)| tileset.name == *name),
            Test::Ids(ids) => subject.tile.is_some_and(|(_, id)| ids.contains(&id)),
            Test::Class(name) => subject
                .find(|class, properties| (class == name || has_class(properties, name)).then_some(()))
                .is_some(),
            Test::Property(name, wanted) => {
                subject.property(name).is_some_and(|value| texts(&value).contains(wanted))
            }
            Test::Name(name) => {
                subject.shape.into_iter().chain(subject.object).any(|object| object.name == *name)
            }
            Test::Collision(_) => subject.shape.is_some(),
        })
    }

    /// The collision shapes of a subject's tile that match.
    pub(super) fn shapes(&self, subject: &Subject) -> Vec<ObjectData> {
        let tile = subject.tile.and_then(|(tileset, id)| tileset.get_tile(id));
        let shapes = tile.iter().flat_map(|tile| &tile.collision).flat_map(ObjectLayerData::object_data);
        shapes.filter(|shape| self.matches(&Subject { shape: Some(shape), ..*subject })).cloned().collect()
    }

    /// Whether the subject matches, or one of its collision shapes if it picks those.
    pub(super) fn picks(&self, subject: &Subject) -> bool {
        if self.share().is_some() { !self.shapes(subject).is_empty() } else { self.matches(subject) }
    }
}

impl<'a> Subject<'a> {
    pub const fn of_tile(layers: &'a [Layer<'a>], tileset: &'a Tileset, id: u32) -> Self {
        Self { layers, tile: Some((tileset, id)), object: None, shape: None }
    }

    /// Looks at the class and properties of the shape, the object, its tile, its layers from the inside out, and its tileset.
    fn find<T>(&self, look: impl Fn(&str, &Properties) -> Option<T>) -> Option<T> {
        let mut objects = self.shape.into_iter().chain(self.object);
        let of_tile = || {
            let tile = self.tile.and_then(|(tileset, id)| tileset.get_tile(id))?;
            // An object's own class replaces that of its tile.
            let is_replaced = self.object.is_some_and(|object| !object.user_type.is_empty());
            look(if is_replaced { "" } else { &tile.user_type }, &tile.properties)
        };
        objects
            .find_map(|object| look(&object.user_type, &object.properties))
            .or_else(of_tile)
            .or_else(|| self.layers.iter().rev().find_map(|layer| look(&layer.user_type, &layer.properties)))
            .or_else(|| self.tile.and_then(|(tileset, _)| look(&tileset.user_type, &tileset.properties)))
    }

    /// A plain property of that name comes before any member of a class-typed one.
    pub fn property(&self, name: &str) -> Option<PropertyValue> {
        self.find(|_, properties| properties.get(name).cloned())
            .or_else(|| self.find(|_, properties| member(properties, name).cloned()))
    }

    pub fn cost(&self, rules: &NavTiled) -> Result<Option<f32>, String> {
        let Some((name, value)) =
            rules.cost_property.as_ref().and_then(|name| Some((name, self.property(name)?)))
        else {
            return Ok(None);
        };
        let number = text(&value).and_then(|text| text.trim().parse().ok());
        number.map(Some).ok_or_else(|| format!("the property `{name}` is {value:?}, which is not a number"))
    }
}

/// The name, class and members of each class-typed property, in the order of their names.
pub(super) fn class_values(properties: &Properties) -> Vec<(&str, &str, &Properties)> {
    let mut values = Vec::new();
    for (name, value) in properties {
        for item in items(value) {
            if let PropertyValue::ClassValue { property_type, properties } = item {
                values.push((name.as_str(), property_type.as_str(), properties));
            }
        }
    }
    values.sort_by_key(|value| value.0);
    values
}

fn member<'a>(properties: &'a Properties, name: &str) -> Option<&'a PropertyValue> {
    properties.get(name).or_else(|| {
        class_values(properties).into_iter().find_map(|(outer, _, members)| {
            member(members, name.strip_prefix(outer).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name))
        })
    })
}

fn has_class(properties: &Properties, name: &str) -> bool {
    class_values(properties).into_iter().any(|(_, class, members)| class == name || has_class(members, name))
}

/// The items of a list, or any other value alone.
pub(super) fn items(value: &PropertyValue) -> &[PropertyValue] {
    if let PropertyValue::ListValue(items) = value { items } else { std::slice::from_ref(value) }
}

/// Each item as text, and each of the values of an enum that holds several, which Tiled joins with commas.
pub(super) fn texts(value: &PropertyValue) -> Vec<String> {
    let wholes = items(value).iter().filter_map(text);
    wholes.flat_map(|whole| whole.split(',').chain([&*whole]).map(String::from).collect::<Vec<_>>()).collect()
}

fn text(value: &PropertyValue) -> Option<String> {
    Some(match value {
        PropertyValue::BoolValue(value) => value.to_string(),
        PropertyValue::IntValue(value) => value.to_string(),
        PropertyValue::FloatValue(value) => value.to_string(),
        PropertyValue::StringValue(value) | PropertyValue::FileValue(value) => value.clone(),
        PropertyValue::ColorValue(color) => {
            format!("#{:08x}", u32::from_be_bytes([color.alpha, color.red, color.green, color.blue]))
        }
        _ => return None,
    })
}

/// Each layer that is not a group, after the groups that it is in, from the bottom up.
pub(super) fn leaf_layers(map: &Map) -> Vec<Vec<Layer<'_>>> {
    let (mut leaves, mut open): (Vec<_>, Vec<Vec<Layer>>) =
        (Vec::new(), map.layers().map(|layer| vec![layer]).collect());
    while let Some(lineage) = open.pop() {
        match lineage[lineage.len() - 1].layer_type() {
            LayerType::Group(group) => {
                open.extend(group.layers().map(|layer| [&lineage[..], &[layer]].concat()));
            }
            _ => leaves.push(lineage),
        }
    }
    leaves.reverse();
    leaves
}
