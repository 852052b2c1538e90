//! Measures bevy_tilenav beside its peers, checks every answer, and rewrites the tables of
//! `docs/performance.md`, its chart and this crate's README.
//!
//! `cargo run --release --manifest-path crates/bench/Cargo.toml -- MAPS_FOLDER [SECTION...]`

mod angles;
mod armies;
mod budget;
mod chart;
mod colony;
mod crowds;
mod discs;
mod edits;
mod field;
mod flat_astar;
mod frames;
mod game;
mod growth;
mod hordes;
mod jobs;
mod locality;
mod mazes;
mod orca;
mod peers;
mod plain;
mod platformer;
mod queries;
mod requests;
mod rollback;
mod solvable;
mod streaming;
mod table;
mod terrain;
mod throng;
mod traffic;
mod upkeep;
mod varied;
mod voxels;

use std::error::Error;
use std::path::Path;

use table::Table;

type Outcome<T = Table> = Result<T, Box<dyn Error>>;
type Section = fn(&Path) -> Outcome;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");
const SECTIONS: [(&str, Section); 31] = [
    // First, because it reads the memory of the process, and freed memory would be used again.
    ("agents", growth::agents),
    ("jobs", jobs::jobs),
    ("equal", queries::equal_costs),
    ("varied", varied::varied_costs),
    ("kinds", queries::other_kinds),
    ("goals", requests::goals),
    ("platformer", platformer::caves),
    ("voxels", voxels::voxels),
    ("colony", colony::colony),
    ("changing", edits::changing),
    ("edit", edits::edit_to_answer),
    ("oddities", locality::oddities),
    ("chunks", streaming::chunks),
    ("upkeep", upkeep::upkeep),
    ("angles", angles::any_angle),
    ("horde", frames::horde),
    ("fields", frames::fields),
    ("budget", budget::budget),
    ("units", requests::units),
    ("frames", frames::overheads),
    ("crowds", crowds::arrivals),
    ("draws", traffic::draws),
    ("mazes", mazes::mazes),
    ("armies", armies::armies),
    ("manners", armies::manners),
    ("avoidance", crowds::frame_cost),
    ("meetings", discs::meetings),
    ("steering", discs::frame_cost),
    ("hordes", hordes::hordes),
    ("snapshots", rollback::snapshots),
    ("maps", growth::maps),
];

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let names = SECTIONS.map(|section| section.0);
    let Some((maps, wanted)) =
        arguments.split_first().filter(|split| split.1.iter().all(|name| names.contains(&name.as_str())))
    else {
        return Err(format!(
            "give the folder of maps, then any of these sections, or none for all: {}",
            names.join(" ")
        )
        .into());
    };
    let pages =
        [Path::new(DOCS).join("performance.md"), Path::new(env!("CARGO_MANIFEST_DIR")).join("README.md")];
    for (name, section) in SECTIONS
        .into_iter()
        .filter(|section| wanted.is_empty() || wanted.iter().any(|name| name == section.0))
    {
        let table = section(Path::new(maps))?;
        println!("{name}\n{table}");
        table.replace_in(&pages, name)?;
    }
    Ok(())
}
