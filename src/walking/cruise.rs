//! Moves the walkers that only go straight on, which is nearly all of them in any frame.

use std::hint::select_unpredictable;

use bevy::ecs::change_detection::ContiguousMut;
use bevy::prelude::*;

use super::{Aim, Phase, Stride, Walkers};
use crate::follow::{DUE, FrameParams, Leader, Locomotion, Pose};
use crate::id::NavId;
use crate::order::Order;
use crate::{NavMotion, NavPos};

type Cruiser = (
    &'static NavId,
    (&'static mut Stride, &'static mut Aim, &'static mut Pose, &'static mut Order),
    (&'static mut Transform, &'static mut NavMotion),
);

/// Lists the agents that have more to do. `due` is scratch space.
pub(super) fn cruise(
    mut frame: FrameParams,
    mut walkers: ResMut<Walkers>,
    mut agents: Query<Cruiser, (<Walkers as Locomotion>::Filter, Without<Leader>)>,
    mut due: Local<Vec<usize>>,
) {
    let (mut frame, busy) = (frame.frame(), &mut walkers.busy);
    let seconds = frame.seconds;
    busy.clear();
    // A game's own way of disabling entities can keep the query from going table by table.
    let Ok(tables) = agents.contiguous_iter_mut() else {
        return busy.extend(
            agents.iter().filter(|agent| agent.1.0.phase != Phase::Resting).map(|agent| agent.0.entity),
        );
    };
    for (ids, (mut strides, mut aims, mut poses, mut orders), (transforms, motions)) in tables {
        let (strides, aims) = (strides.bypass_change_detection(), aims.bypass_change_detection());
        let (poses, orders) = (poses.bypass_change_detection(), orders.bypass_change_detection());
        let now = transforms.this_run_tick();
        let (transforms, mut transform_ticks) = ContiguousMut::bypass_change_detection_split(transforms);
        let (motions, mut motion_ticks) = ContiguousMut::bypass_change_detection_split(motions);
        let (moved, progressed) = (transform_ticks.changed_mut(), motion_ticks.changed_mut());
        // Those who reach a tile are put off, so that this loop has no branch to guess wrong.
        due.resize(ids.len(), 0);
        let mut count = 0;
        for (row, (stride, pose)) in strides.iter_mut().zip(&mut *poses).enumerate() {
            if stride.phase != Phase::Resting && pose.is_carried {
                let advance = stride.pace * seconds;
                let is_plain = (stride.phase == Phase::Cruising) & (stride.left > advance + DUE);
                stride.left = select_unpredictable(is_plain, stride.left - advance, stride.left);
                pose.shown = select_unpredictable(is_plain, stride.position(), pose.shown);
                pose.plane.put(&mut transforms[row].translation, pose.shown);
                motions[row].progress.stride =
                    select_unpredictable(is_plain, stride.left, motions[row].progress.stride);
                moved[row] = select_unpredictable(is_plain, now, moved[row]);
                progressed[row] = select_unpredictable(is_plain, now, progressed[row]);
                due[count] = row;
                count += usize::from(!is_plain);
            }
        }
        for &row in &due[..count] {
            let (stride, aim, progress) = (&mut strides[row], &mut aims[row], &mut motions[row].progress);
            let next = aim
                .straight
                .as_mut()
                .and_then(|straight| Some((stride.carry_on(straight, seconds)?, straight.length)));
            let Some((reached, (next, length))) = aim.tile.zip(next) else {
                busy.push(ids[row].entity);
                continue;
            };
            poses[row].shown = stride.position();
            poses[row].plane.put(&mut transforms[row].translation, stride.position());
            orders[row].reach(reached);
            aim.tile = Some(next);
            aim.enter(&mut frame, ids[row], NavPos::of(reached.pos()));
            progress.beyond -= f64::from(length);
            progress.stride = stride.left;
            progress.next = progress.next.map(|(path, _)| (path, next));
            moved[row] = now;
            progressed[row] = now;
        }
    }
}
