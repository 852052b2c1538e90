//! Behaviour as a game sees it, through a headless `App`.

mod bad_input;
mod crowds;
mod determinism;
mod disabling;
mod editors;
mod fields;
mod following;
mod game;
mod geometry;
mod goals;
mod layers;
mod maps;
mod options;
mod planning;
mod prelude;
mod progress;
mod queries;
mod replanning;
mod saving;
mod schedules;
mod searching;
mod seeded_run;
mod soak;
mod streaming;
mod syncing;
mod together;
