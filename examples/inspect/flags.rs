//! Turns the command line into rules, and into the code that makes them.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

pub const USAGE: &str = "\
usage: inspect FILE [RULE]... [--level NAME] [--print]

FILE is a .tmx, .world or .ldtk file. Rules apply in order:
  --block MATCH   --open MATCH   --cost NUMBER MATCH   --everywhere open|blocked
  --obstacles MATCH   --links MATCH PROPERTY   --cost-property NAME (Tiled)

A MATCH is KIND:NAME, or several joined by `+`, as in layer:Walls+class:Water.
  Tiled: layer, tileset, class, name, ids:1,2,3, property:NAME=VALUE, collision:0.5
  LDtk:  layer, value (a number or a name), group, tag, data, entity

--level opens one LDtk level alone. --print opens no window, as when there is no display.";

pub struct Flags {
    pub file: PathBuf,
    pub rules: Rules,
    /// The same rules in Rust.
    pub code: String,
    pub level: Option<String>,
    pub prints: bool,
}

pub enum Rules {
    Tiled(NavTiled),
    Ldtk(NavLdtk),
}

pub fn parse(mut words: impl Iterator<Item = String>) -> Result<Flags> {
    let file = words.next().filter(|word| !word.starts_with('-')).ok_or("name a file first")?;
    let file = std::fs::canonicalize(&file).map_err(|error| format!("{file}: {error}"))?;
    let (mut rules, name) =
        match file.extension().and_then(|end| end.to_str()).map(str::to_lowercase).as_deref() {
            Some("tmx" | "world") => (Rules::Tiled(default()), "NavTiled"),
            Some("ldtk") => (Rules::Ldtk(default()), "NavLdtk"),
            _ => return Err(format!("{} is no .tmx, .world or .ldtk file", file.display()).into()),
        };
    let (mut calls, mut level, mut prints) = (vec![format!("{name}::default()")], None, false);
    while let Some(flag) = words.next() {
        let mut value = || words.next().ok_or_else(|| format!("{flag} lacks a value"));
        match flag.as_str() {
            "--print" => prints = true,
            "--level" => level = Some(value()?),
            _ => calls.push(rules.add(&flag, value)?),
        }
    }
    Ok(Flags { file, rules, code: calls.join("\n    ."), level, prints })
}

impl Rules {
    /// Returns the call that does the same.
    fn add(&mut self, flag: &str, mut value: impl FnMut() -> Result<String, String>) -> Result<String> {
        let (open, blocked) = ((NavTile::OPEN, "OPEN".to_owned()), (NavTile::BLOCKED, "BLOCKED".to_owned()));
        let (tile, tile_code) = match flag {
            "--block" => blocked,
            "--open" => open,
            "--cost" => {
                number(&value()?).map(|cost: f32| (NavTile::cost(cost), format!("cost({cost:?})")))?
            }
            "--everywhere" => match value()?.as_str() {
                "open" => open,
                "blocked" => blocked,
                other => return Err(format!("`{other}` is neither `open` nor `blocked`").into()),
            },
            _ => (NavTile::OPEN, String::new()),
        };
        let call;
        (*self, call) = match (flag, std::mem::replace(self, Self::Tiled(default()))) {
            ("--everywhere", Self::Tiled(rules)) => {
                (Self::Tiled(rules.everywhere(tile)), format!("everywhere(NavTile::{tile_code})"))
            }
            ("--everywhere", Self::Ldtk(rules)) => {
                (Self::Ldtk(rules.everywhere(tile)), format!("everywhere(NavTile::{tile_code})"))
            }
            ("--block" | "--open" | "--cost", Self::Tiled(rules)) => {
                let (matching, code) = joined(&value()?, tiled_match, TiledMatch::and)?;
                (Self::Tiled(rules.tiles(matching, tile)), format!("tiles({code}, NavTile::{tile_code})"))
            }
            ("--block" | "--open" | "--cost", Self::Ldtk(rules)) => {
                let (matching, code) = joined(&value()?, ldtk_match, LdtkMatch::and)?;
                (Self::Ldtk(rules.tiles(matching, tile)), format!("tiles({code}, NavTile::{tile_code})"))
            }
            ("--obstacles", Self::Tiled(rules)) => {
                let (matching, code) = joined(&value()?, tiled_match, TiledMatch::and)?;
                (Self::Tiled(rules.obstacles(matching)), format!("obstacles({code})"))
            }
            ("--links", Self::Tiled(rules)) => {
                let ((matching, code), property) =
                    (joined(&value()?, tiled_match, TiledMatch::and)?, value()?);
                (Self::Tiled(rules.links(matching, &property)), format!("links({code}, {property:?})"))
            }
            ("--obstacles", Self::Ldtk(rules)) => {
                let name = bare_name(&value()?);
                (Self::Ldtk(rules.obstacles(&name)), format!("obstacles({name:?})"))
            }
            ("--links", Self::Ldtk(rules)) => {
                let (name, field) = (bare_name(&value()?), value()?);
                (Self::Ldtk(rules.links(&name, &field)), format!("links({name:?}, {field:?})"))
            }
            ("--cost-property", Self::Tiled(rules)) => {
                let name = value()?;
                (Self::Tiled(rules.cost_property(&name)), format!("cost_property({name:?})"))
            }
            _ => return Err(format!("`{flag}` is no flag for this file").into()),
        };
        Ok(call)
    }
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.trim().parse().map_err(|_| format!("`{text}` is not a valid number here").into())
}

fn bare_name(text: &str) -> String {
    text.split_once(':').map_or(text, |(_, name)| name).to_owned()
}

fn joined<M>(
    text: &str,
    one: fn(&str, &str) -> Result<(M, String)>,
    and: fn(M, M) -> M,
) -> Result<(M, String)> {
    let parts = text.split('+').map(|part| {
        let (kind, name) =
            part.split_once(':').ok_or_else(|| format!("`{part}` is not of the form KIND:NAME"))?;
        one(&kind.to_lowercase(), name)
    });
    let both = |(all, code), (part, more): (M, String)| (and(all, part), format!("{code}.and({more})"));
    parts.collect::<Result<Vec<_>>>()?.into_iter().reduce(both).ok_or_else(|| "the match is empty".into())
}

fn tiled_match(kind: &str, name: &str) -> Result<(TiledMatch, String)> {
    let (matching, arguments) = match kind {
        "layer" => (TiledMatch::layer(name), format!("{name:?}")),
        "tileset" => (TiledMatch::tileset(name), format!("{name:?}")),
        "class" => (TiledMatch::class(name), format!("{name:?}")),
        "name" => (TiledMatch::name(name), format!("{name:?}")),
        "collision" => number(name).map(|share: f32| (TiledMatch::collision(share), format!("{share:?}")))?,
        "ids" => {
            (TiledMatch::ids(name.split(',').map(number).collect::<Result<Vec<_>>>()?), format!("[{name}]"))
        }
        "property" => {
            let (name, value) = name.split_once('=').unwrap_or((name, "true"));
            (TiledMatch::property(name, value), format!("{name:?}, {value:?}"))
        }
        _ => return Err(format!("Tiled has no kind `{kind}`").into()),
    };
    Ok((matching, format!("TiledMatch::{kind}({arguments})")))
}

fn ldtk_match(kind: &str, name: &str) -> Result<(LdtkMatch, String)> {
    let (matching, function) = match (kind, name.parse()) {
        ("value", Ok(value)) => return Ok((LdtkMatch::value(value), format!("LdtkMatch::value({value})"))),
        ("value", _) => (LdtkMatch::value_name(name), "value_name"),
        ("layer", _) => (LdtkMatch::layer(name), kind),
        ("group", _) => (LdtkMatch::value_group(name), "value_group"),
        ("tag", _) => (LdtkMatch::tag(name), kind),
        ("data", _) => (LdtkMatch::custom_data(name), "custom_data"),
        ("entity", _) => (LdtkMatch::entity(name), kind),
        _ => return Err(format!("LDtk has no kind `{kind}`").into()),
    };
    Ok((matching, format!("LdtkMatch::{function}({name:?})")))
}
