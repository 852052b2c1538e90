//! Two searches side by side, one tile at a time: how A* works, and what its estimate buys.

mod board;
mod presets;
#[path = "../stage/mod.rs"]
mod stage;

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use bevy_tilenav::prelude::*;
use bevy_tilenav::{Expansion, SearchStepper};
use presets::{HEURISTICS, PRESETS, Preset};
use stage::{Mouse, Stage};

/// One of the two searches.
struct Side {
    heuristic: usize,
    search: SearchStepper,
    last_step: Option<Expansion>,
}

#[derive(Resource)]
struct Lesson {
    preset: &'static Preset,
    grid: NavGrid,
    sides: [Side; 2],
    is_playing: bool,
}

impl Lesson {
    fn new(preset: &'static Preset, grid: NavGrid, heuristics: [usize; 2]) -> Result<Self> {
        let side = |heuristic: usize| -> Result<Side> {
            let request = PathRequest::to(preset.mark('G'))
                .starting_at(preset.mark('S'))
                .heuristic(HEURISTICS[heuristic].1);
            Ok(Side {
                heuristic,
                search: SearchStepper::new(&grid, &presets::mover(), &request)?,
                last_step: None,
            })
        };
        Ok(Self { preset, sides: [side(heuristics[0])?, side(heuristics[1])?], grid, is_playing: false })
    }

    fn heuristics(&self) -> [usize; 2] {
        self.sides.each_ref().map(|side| side.heuristic)
    }

    fn reset(&mut self) -> Result {
        *self = Self::new(self.preset, std::mem::take(&mut self.grid), self.heuristics())?;
        Ok(())
    }

    fn step(&mut self) {
        for side in &mut self.sides {
            side.last_step = side.search.step(&self.grid);
        }
        self.is_playing &= self.sides.iter().any(|side| side.last_step.is_some());
    }
}

fn main() -> Result {
    let help = "Space: step   Enter: play   R: reset   1-4: map   Q, W: change an estimate   Click: wall";
    App::new()
        .add_plugins(Stage { help })
        .insert_resource(Lesson::new(&PRESETS[0], PRESETS[0].grid()?, [0, HEURISTICS.len() - 1])?)
        .add_systems(Startup, board::explain)
        .add_systems(Update, (press, paint, play.run_if(on_timer(Duration::from_millis(200)))))
        .add_systems(
            Update,
            (board::redraw.run_if(resource_changed::<Lesson>), board::draw_lines)
                .after(press)
                .after(paint)
                .after(play),
        )
        .run();
    Ok(())
}

fn press(keys: Res<ButtonInput<KeyCode>>, mut lesson: ResMut<Lesson>) -> Result {
    use KeyCode::{Digit1, Digit2, Digit3, Digit4, Enter, KeyQ, KeyR, KeyW, Space};
    for &key in keys.get_just_pressed() {
        match key {
            Space => lesson.step(),
            Enter => lesson.is_playing ^= true,
            KeyR => lesson.reset()?,
            KeyQ | KeyW => {
                let side = &mut lesson.sides[usize::from(key == KeyW)];
                side.heuristic = (side.heuristic + 1) % HEURISTICS.len();
                lesson.reset()?;
            }
            _ => {}
        }
        if let Some((preset, _)) =
            PRESETS.iter().zip([Digit1, Digit2, Digit3, Digit4]).find(|entry| entry.1 == key)
        {
            *lesson = Lesson::new(preset, preset.grid()?, lesson.heuristics())?;
        }
    }
    Ok(())
}

fn paint(mouse: Mouse, mut lesson: ResMut<Lesson>) -> Result {
    let Some(pos) = mouse.clicked(MouseButton::Left).and_then(|point| board::tile_at(&lesson, point)) else {
        return Ok(());
    };
    let is_wall = lesson.grid.tile(pos) == Some(NavTile::BLOCKED);
    lesson.grid.set_tile(pos, if is_wall { NavTile::OPEN } else { NavTile::BLOCKED })?;
    lesson.reset()
}

fn play(mut lesson: ResMut<Lesson>) {
    if lesson.is_playing {
        lesson.step();
    }
}
