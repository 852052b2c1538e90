//! The names that a file has, and what to say of a rule that names another.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bevy::prelude::*;

/// A list in a message or a report is cut short after this many names.
const MOST_LISTED: usize = 40;

/// The layers, classes, properties and values that rules can match. Print it to see them.
///
/// It appears on the marked entity once its file has loaded.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct EditorNames(BTreeMap<Kind, BTreeSet<String>>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(dead_code, reason = "each editor uses a part")]
pub(super) enum Kind {
    Layer,
    Tileset,
    Class,
    ObjectName,
    Property,
    /// Of the property of this name.
    Value(String),
    IntGridValue,
    IntGridName,
    IntGridGroup,
    Tag,
    CustomData,
    Entity,
    /// Of the entities of this name.
    Field(String),
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Layer => "layer",
            Self::Tileset => "tileset",
            Self::Class => "class",
            Self::ObjectName => "object name",
            Self::Property => "property",
            Self::Value(property) => return write!(f, "`{property}` value"),
            Self::IntGridValue => "IntGrid value",
            Self::IntGridName => "IntGrid value name",
            Self::IntGridGroup => "IntGrid group",
            Self::Tag => "enum tag",
            Self::CustomData => "custom data",
            Self::Entity => "entity",
            Self::Field(entity) => return write!(f, "`{entity}` field"),
        })
    }
}

impl fmt::Display for EditorNames {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.keys().try_for_each(|kind| writeln!(f, "{kind}: {}", self.list(kind)))
    }
}

impl EditorNames {
    pub(super) fn add(&mut self, kind: Kind, name: &str) {
        if !name.is_empty() && !self.has(&kind, name) {
            self.0.entry(kind).or_default().insert(name.to_owned());
        }
    }

    pub(super) fn add_all(&mut self, other: &Self) {
        for (kind, names) in &other.0 {
            self.0.entry(kind.clone()).or_default().extend(names.iter().cloned());
        }
    }

    pub(super) fn has(&self, kind: &Kind, name: &str) -> bool {
        self.0.get(kind).is_some_and(|names| names.contains(name))
    }

    fn of(&self, kind: &Kind) -> impl Iterator<Item = &String> {
        self.0.get(kind).into_iter().flatten()
    }

    fn list(&self, kind: &Kind) -> String {
        let listed: Vec<String> = self.of(kind).take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
        match self.of(kind).count() - listed.len() {
            _ if listed.is_empty() => "none".into(),
            0 => listed.join(", "),
            more => format!("{} and {more} more", listed.join(", ")),
        }
    }

    /// Tells of each wanted name that neither this file nor an earlier one has. A layer that is all but one of the file's
    /// is an error, because agents would walk through its walls.
    pub(super) fn check(&self, wanted: &[(Kind, String)], earlier: &Self, findings: &mut Findings) {
        let is_known = |kind: &Kind, name: &str| self.has(kind, name) || earlier.has(kind, name);
        for (kind, name) in wanted.iter().filter(|(kind, name)| !name.is_empty() && !is_known(kind, name)) {
            let lacks_owner = match kind {
                Kind::Value(property) => !self.has(&Kind::Property, property),
                Kind::Field(entity) => !self.has(&Kind::Entity, entity),
                _ => false,
            };
            let is_wanted = |known: &String| wanted.iter().any(|other| other.0 == *kind && other.1 == *known);
            let meant = self.of(kind).find(|known| is_slip(name, known) && !is_wanted(known));
            let fault = format!("a rule names the {kind} `{name}`, but the file has {}", self.list(kind));
            match meant {
                _ if lacks_owner => {}
                Some(meant) if *kind == Kind::Layer => findings.errors.push(format!(
                    "{fault}; write `{meant}`, or add `allow_missing_names` if it is another layer"
                )),
                Some(meant) => findings.warn(format!("{fault}; did you mean `{meant}`?")),
                None => findings.warn(fault),
            }
        }
    }
}

/// Whether two names differ only in case, in spacing and by one letter. `Layer 1` is no slip for `Layer 2`.
fn is_slip(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| -> Vec<char> {
        name.chars().filter(|symbol| symbol.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    });
    let digits = |name: &[char]| name.iter().filter(|symbol| symbol.is_numeric()).collect::<String>();
    // A last letter often tells one of a series, as in `WallsA`.
    let is_series = a.split_last().map(|split| split.1) == b.split_last().map(|split| split.1);
    a == b
        || a.len().max(b.len()) >= 5
            && !is_series
            && digits(&a) == digits(&b)
            && strsim::generic_damerau_levenshtein(&a, &b) == 1
}

/// What was noticed while a map was read.
#[derive(Default)]
pub(super) struct Findings {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn warn(&mut self, message: String) {
        if !self.warnings.contains(&message) {
            self.warnings.push(message);
        }
    }
}
