//! Lets discs see the agents of a tile crowd, each as a disc that cannot be pushed.

use bevy::prelude::*;
use tilenav::steer::{Build, Control, DiscId};

use crate::components::{Discs, Member};
use crate::{NavCrowd, NavGrid, Steering};

/// Tile agents keep their centres twice this far apart.
const RADIUS: f32 = 0.35;

/// `stand_ins` has the disc and its size for each agent's number.
pub(crate) fn stand_in_for_crowd(
    (grid, time, crowd): (Res<NavGrid>, Res<Time>, Res<NavCrowd>),
    mut discs: ResMut<Discs>,
    (members, steering): (Query<&Member>, Query<(), With<Steering>>),
    mut stand_ins: Local<Vec<Option<(DiscId, u32)>>>,
) {
    stand_ins.resize(crowd.entities.len(), None);
    let (flock, is_needed) = (&mut discs.flock, !steering.is_empty() && grid.has_levels());
    for (number, (stand_in, &entity)) in stand_ins.iter_mut().zip(&crowd.entities).enumerate() {
        let member = members.get(entity).ok().filter(|_| is_needed);
        let agent = member.and_then(|member| {
            let id = member.id.filter(|id| id.index() == number)?;
            Some((crowd.crowd.place(id)?, &member.mover))
        });
        if let Some((id, _)) = stand_in.take_if(|known| agent.is_none_or(|agent| agent.1.0.size != known.1)) {
            flock.remove(id);
        }
        match (agent, *stand_in) {
            (Some((place, _)), Some((id, _))) => flock.put(&grid.map, id, place, time.delta_secs()),
            (Some((place, mover)), None) => {
                let mut build = Build::new(mover.to_centre().x + RADIUS, 0.0);
                build.control = Control::Free;
                *stand_in = Some((flock.add(&grid.map, mover.0.clone(), place, build), mover.0.size));
            }
            (None, _) => {}
        }
    }
}
