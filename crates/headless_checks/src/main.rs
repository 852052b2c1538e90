//! Checks the plugin against the public changing maps and editor files in the folder that is given.

mod changing;
mod editor_files;
mod loading;
mod platformer;

use std::path::PathBuf;

use bevy::prelude::*;

fn main() -> Result {
    let data =
        PathBuf::from(std::env::args().nth(1).ok_or("give the folder that holds `maps` and `editors`")?)
            .canonicalize()?;
    editor_files::check_all(&data.join("editors"))?;
    platformer::check(&data.join("editors"))?;
    ["dao_arena2", "switch_sc1_Aurora_TheFrozenSea"]
        .iter()
        .try_for_each(|name| changing::check(&data.join("maps/changing").join(name)))
}
