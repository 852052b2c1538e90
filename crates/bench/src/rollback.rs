//! What a snapshot costs beside a frame of the same game.

use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::*;

use crate::field::Field;
use crate::table::{Table, percentile, timed};
use crate::{Outcome, game};

const AGENTS: usize = 1000;
/// How many frames each rollback goes back.
const DEPTH: usize = 4;

pub fn snapshots(_: &Path) -> Outcome {
    let mut table =
        Table::new(&["1,000 agents", "Frame, µs", "Take, µs", "Restore, µs", "Both over a frame"]);
    for (label, ways) in [("Walkers, avoiders and discs", 3), ("Walkers alone", 1)] {
        for side in [256, 1024] {
            let [frame, take, restore] = play(&Field::town(side), ways)?;
            table.row(&format!("{label}, {side}²"), [frame, take, restore, (take + restore) / frame]);
        }
    }
    Ok(table)
}

/// The median times of a frame, a snapshot and a restore.
fn play(field: &Field, ways: usize) -> Outcome<[f64; 3]> {
    let (mut app, mut rng) = (game::new(field.grid(TilemapType::Square)?), fastrand::Rng::with_seed(6));
    game::settle(&mut app);
    let spawn = |number: usize| {
        let [start, goal] = [(); 2].map(|()| field.random_tile(&mut rng));
        let mut agent =
            app.world_mut().spawn((game::standing_on(start), FollowPath::new(4.0), PathRequest::to(goal)));
        match number % ways {
            0 => agent.id(),
            1 => agent.insert(AvoidOthers).id(),
            _ => agent.insert(Steering::new(0.4)).id(),
        }
    };
    let agents: Vec<Entity> = (0..AGENTS).map(spawn).collect();
    game::answer_all(&mut app, |_| {});
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..40 {
        let start = NavSnapshot::take(app.world_mut());
        for is_replay in [false, true] {
            for _ in 0..DEPTH {
                let (agent, [goal, wall]) =
                    (agents[rng.usize(..AGENTS)], [(); 2].map(|()| field.random_tile(&mut rng)));
                app.world_mut().entity_mut(agent).insert(PathRequest::to(goal));
                app.world_mut().resource_mut::<NavGrid>().set_tile(wall, NavTile::BLOCKED)?;
                times[0].push(timed(|| app.update()).1);
                times[1].push(timed(|| drop(NavSnapshot::take(app.world_mut()))).1);
            }
            if !is_replay {
                times[2].push(timed(|| start.restore(app.world_mut())).1);
            }
        }
    }
    Ok(times.map(|times| percentile(&times, 0.5)))
}
