//! A headless game at 60 frames a second.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_tilenav::prelude::*;

use crate::Outcome;
use crate::table::{percentile, timed};

pub const FRAME_RATE: u32 = 60;

pub fn new(grid: NavGrid) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, TileNavPlugin::default())).insert_resource(grid);
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / FRAME_RATE)).update();
    app
}

pub fn settle(app: &mut App) {
    app.update();
    app.world_mut().resource_mut::<NavGrid>().settle();
}

/// The grid with its indexes built for a mover.
pub fn settled_for(grid: NavGrid, mover: &Mover) -> Outcome<NavGrid> {
    let mut app = new(grid);
    app.world_mut().spawn(mover.clone());
    settle(&mut app);
    app.world_mut().remove_resource().ok_or_else(|| "the grid is gone".into())
}

pub fn standing_on(pos: NavPos) -> Transform {
    Transform::from_xyz(pos.x as f32, pos.y as f32, 0.0)
}

pub fn count<T: Component>(app: &mut App) -> usize {
    app.world_mut().query_filtered::<(), With<T>>().iter(app.world()).len()
}

/// The microseconds of each frame until no request is left.
pub fn answer_all(app: &mut App, mut each_frame: impl FnMut(&mut App)) -> Vec<f64> {
    let mut frames = Vec::new();
    while count::<PathRequest>(app) > 0 {
        each_frame(app);
        frames.push(timed(|| app.update()).1);
    }
    frames
}

/// The mean microseconds of a frame, in the middle one of five runs.
pub fn frame_time(app: &mut App, frames: u32) -> f64 {
    let runs = [(); 5].map(|()| timed(|| (0..frames).for_each(|_| app.update())).1 / f64::from(frames));
    percentile(&runs, 0.5)
}
