//! Moves the agents that only go straight on, which is nearly all of them in any frame.

use bevy::ecs::change_detection::ContiguousMut;
use bevy::prelude::*;

use super::events::{EventQueue, QueuedEvent};
use crate::components::{Phase, RequestState, Stride};
use crate::{AvoidOthers, FollowPath, Formation, NavMotion, NavPos, Steering};

pub(super) type Alone = (With<FollowPath>, Without<AvoidOthers>, Without<Steering>, Without<Formation>);
pub(super) type Cruiser =
    (Entity, &'static mut Stride, &'static mut Transform, &'static mut NavMotion, &'static mut RequestState);

/// Lists in `busy` the agents that have more to do. `due` is scratch space.
pub(super) fn cruise(
    mut agents: Query<Cruiser, Alone>,
    seconds: f32,
    event_queue: &mut EventQueue,
    due: &mut Vec<usize>,
    busy: &mut Vec<Entity>,
) {
    // A game's own way of disabling entities can keep the query from going table by table.
    let Ok(tables) = agents.contiguous_iter_mut() else {
        return busy.extend(agents.iter().map(|agent| agent.0));
    };
    for (entities, mut strides, transforms, mut motions, mut request_states) in tables {
        let (now, strides) = (transforms.this_run_tick(), strides.bypass_change_detection());
        let (transforms, mut ticks) = ContiguousMut::split(transforms);
        let changed = ticks.changed_mut();
        // Those who reach a tile are put off, so that this loop has no branch to guess wrong.
        due.resize(entities.len().max(due.len()), 0);
        let (motions, request_states) =
            (motions.bypass_change_detection(), request_states.bypass_change_detection());
        let mut count = 0;
        for (row, (((stride, transform), tick), motion)) in
            strides.iter_mut().zip(&mut *transforms).zip(&mut *changed).zip(&mut *motions).enumerate()
        {
            if stride.phase != Phase::Resting {
                let has_moved = stride.cruise(motion.plane, transform, seconds);
                *tick = std::hint::select_unpredictable(has_moved, now, *tick);
                motion.progress.stride = stride.left;
                due[count] = row;
                count += usize::from(!has_moved);
            }
        }
        for &row in &due[..count] {
            let motion = &mut motions[row];
            let next = motion.straight.as_mut().and_then(|straight| {
                strides[row].carry_on(straight, motion.plane, &mut transforms[row], seconds)
            });
            if let Some((reached, next)) = motion.aim.zip(next) {
                let pos = NavPos::of(reached.pos());
                (request_states[row].cursor, motion.entered, motion.aim) =
                    (Some(reached), Some(pos), Some(next));
                let progress = &mut motion.progress;
                progress.beyond -= motion.straight.as_ref().map_or(0.0, |straight| straight.length.into());
                (progress.stride, progress.next) =
                    (strides[row].left, progress.next.map(|(path, _)| (path, next)));
                changed[row] = now;
                event_queue.push(entities[row], QueuedEvent::Entered(pos));
            } else {
                busy.push(entities[row]);
            }
        }
    }
}
