//! Imports go one way through the modules of each crate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A module may use only those before it.
const CORE: &str = "limits budget cost prefetch random queue geometry error store rules index search path map query crowd steer formation text";
const PLUGIN: &str = "id schedule fields grid sources editors order query plan follow steering crowd walking formation commands turns neighbors snapshot debug diagnostics plugin manual";

fn sources_of(module: &Path) -> Vec<PathBuf> {
    let children = std::fs::read_dir(module).into_iter().flatten().map(|entry| entry.unwrap().path());
    let children =
        children.filter(|child| child.is_file()).flat_map(|child| sources_of(&child.with_extension("")));
    [module.with_extension("rs")].into_iter().chain(children).collect()
}

fn code_of(file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    text.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n")
}

fn is_name(symbol: char) -> bool {
    symbol.is_alphanumeric() || symbol == '_'
}

/// The first name of a path, or of each path in a group in braces.
fn first_names(path: &str) -> Vec<&str> {
    let paths = path
        .strip_prefix('{')
        .map_or(vec![path], |group| group.split(';').next().unwrap().split(',').collect());
    paths
        .into_iter()
        .filter_map(|path| path.split(|symbol| !is_name(symbol)).find(|name| !name.is_empty()))
        .collect()
}

/// The names that a file takes from the root of its crate, which is `depth` modules up.
fn root_names(code: &str, depth: usize) -> Vec<&str> {
    let after = |prefix: &str| {
        code.match_indices(prefix).map(|(at, _)| &code[at + prefix.len()..]).collect::<Vec<_>>()
    };
    [after("crate::"), after(&"super::".repeat(depth))].concat().into_iter().flat_map(first_names).collect()
}

/// Each import of a later layer, as `file: name`.
fn backward_imports(source: &str, layers: &str) -> Vec<String> {
    let (source, layers) = (crate::repository().join(source), layers.split(' ').collect::<Vec<_>>());
    let root = code_of(&source.join("lib.rs"));
    let modules = root
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    assert_eq!(
        modules.filter(|module| !layers.contains(module)).collect::<Vec<_>>(),
        [""; 0],
        "not in a layer"
    );
    let mut ranks = BTreeMap::new();
    for (rank, &layer) in layers.iter().enumerate() {
        let exports =
            root.split(&format!("\npub use {layer}::")).skip(1).flat_map(first_names).collect::<Vec<_>>();
        ranks.extend(exports.into_iter().chain([layer]).map(|name| (name, rank)));
    }
    let mut faults = Vec::new();
    for (rank, layer) in layers.iter().enumerate() {
        for file in sources_of(&source.join(layer)) {
            let (code, file) = (code_of(&file), file.strip_prefix(&source).unwrap());
            let names = root_names(&code, file.iter().count());
            let later = names.into_iter().filter(|name| ranks.get(name).is_some_and(|&other| other > rank));
            faults.extend(later.map(|name| format!("{}: {name}", file.display())));
        }
    }
    faults
}

#[test]
fn no_module_imports_a_later_one() {
    assert_eq!(backward_imports("crates/tilenav/src", CORE), [""; 0]);
    assert_eq!(backward_imports("src", PLUGIN), [""; 0]);
}

#[test]
fn a_backward_import_is_found_by_its_module_and_by_its_exported_name() {
    let faults = backward_imports("src", &PLUGIN.replace("sources editors order", "order sources editors"));
    for fault in ["order/goal.rs: Footprint", "order/intake.rs: sources"] {
        assert!(faults.iter().any(|found| found == fault), "{faults:?}");
    }
}
