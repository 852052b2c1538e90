//! Lets discs see the agents of a tile crowd, each as a disc that cannot be pushed.

use bevy::prelude::*;
use tilenav::Area;
use tilenav::crowd::Place;
use tilenav::steer::{Control, DiscId, Settings};

use super::NavCrowd;
use crate::follow::{Body, Leader, Pose};
use crate::steering::Discs;
use crate::{NavGrid, Path, Steering};

/// Tile agents keep their centres twice this far apart.
const RADIUS: f32 = 0.35;

/// By agent number: the disc that stands in for it, and its size.
#[derive(Resource, Clone, Default)]
pub(crate) struct StandIns(Vec<Option<(DiscId, u32)>>);

pub(super) fn stand_in_for_crowd(
    (grid, time): (Res<NavGrid>, Res<Time>),
    (mut crowd, mut discs, mut stand_ins): (ResMut<NavCrowd>, ResMut<Discs>, ResMut<StandIns>),
    (bodies, steering): (Query<(&Body, Option<&Path>)>, Query<(&Steering, &Pose, &Body)>),
    groups: Query<(), With<Leader>>,
) {
    let (NavCrowd { crowd, roster, .. }, stand_ins) = (crowd.bypass_change_detection(), &mut stand_ins.0);
    stand_ins.resize(roster.seats().len().max(stand_ins.len()), None);
    let is_needed = !steering.is_empty() && grid.has_levels();
    for (stand_in, seat) in stand_ins.iter_mut().zip(roster.seats().iter().chain(std::iter::repeat(&None))) {
        if let Some((id, _)) = seat.filter(|_| !is_needed && stand_in.is_some()) {
            crowd.set_quarry(id, None);
        }
        let agent = seat.filter(|_| is_needed).and_then(|(id, owner)| {
            let (body, path) = bodies.get(owner.entity).ok()?;
            let quarry = path.and_then(|path| quarry_of(&grid, path, &discs, &groups));
            crowd.set_quarry(id, quarry.and_then(|disc| tiles_of_disc(&grid, steering.get(disc).ok()?)));
            Some((crowd.place(id)?, &body.mover))
        });
        let flock = &mut discs.flock;
        if let Some((id, _)) = stand_in.take_if(|known| agent.is_none_or(|agent| agent.1.0.size != known.1)) {
            flock.remove(id);
        }
        match (agent, *stand_in) {
            (Some((place, _)), Some((id, _))) => flock.put(&grid.map, id, place, time.delta_secs()),
            (Some((place, mover)), None) => {
                let mut settings = Settings::new(mover.to_centre().x + RADIUS, 0.0);
                settings.control = Control::Free;
                *stand_in = Some((flock.add(&grid.map, mover.0.clone(), place, settings), mover.0.size));
            }
            (None, _) => {}
        }
    }
}

/// The entity to which a path leads, or for a group the disc that stands at its end.
fn quarry_of(grid: &NavGrid, path: &Path, discs: &Discs, groups: &Query<(), With<Leader>>) -> Option<Entity> {
    let quarry = path.target().filter(|_| path.order.goal.is_entity() && !path.is_partial())?;
    if !groups.contains(quarry) {
        return Some(quarry);
    }
    let mut nearest = None;
    discs.flock.near(&grid.map, Place { pos: path.core.end(), offset: [0.0; 2] }, RADIUS, |id, gap| {
        if let Some(owner) = discs.roster.owner(id.index()) {
            nearest = nearest.filter(|&(_, least)| least <= gap).or(Some((owner.entity, gap)));
        }
    });
    nearest.map(|(entity, _)| entity)
}

/// An agent that went onto the disc that it is after would push that away, and follow it for ever.
fn tiles_of_disc(grid: &NavGrid, (steering, pose, body): (&Steering, &Pose, &Body)) -> Option<Area> {
    let ((is_in, avoids), size) = (steering.get_layers(), body.mover.0.size);
    let tile = pose.shown_tile(grid, &body.mover).filter(|_| is_in & avoids & 1 == 1)?;
    Some(Area::rect(tile, size, size))
}
