//! Behaviour as a game sees it, through a headless `App`.

mod bad_input;
mod chases;
mod crowds;
mod determinism;
mod disabling;
mod editors;
mod fields;
mod following;
mod formations;
mod found;
mod game;
mod games;
mod geometry;
mod goals;
mod ground;
mod inspecting;
mod layers;
mod maps;
mod mishaps;
mod options;
mod planning;
mod platformers;
mod prelude;
mod progress;
mod queries;
mod recipes;
mod replanning;
mod rollback;
mod saving;
mod schedules;
mod searching;
mod seeded_run;
mod soak;
mod sources;
mod steering;
mod streaming;
mod syncing;
mod tactics;
mod together;

/// These tests also run from the manifest for Bevy 0.20, which is one folder down.
fn repository() -> &'static std::path::Path {
    let mut folders = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("tests").is_dir()).unwrap()
}
