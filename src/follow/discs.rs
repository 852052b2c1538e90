//! Agents that steer. The core's flock decides; this copies in and out.

mod enlist;
mod errand;
mod show;
mod stand_ins;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
pub(super) use enlist::{enlist, enlist_again};
pub(super) use show::apply;
pub(super) use stand_ins::stand_in_for_crowd;

use super::report::Report;
use crate::components::{Disc, Discs, RequestState};
use crate::grid::Placements;
use crate::{FollowPath, NavGrid, NavLevel, NavMotion, NavVelocity, Path, Steering};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Agent {
    entity: Entity,
    steering: Ref<'static, Steering>,
    disc: &'static mut Disc,
    velocity: &'static mut NavVelocity,
    transform: &'static mut Transform,
    level: &'static mut NavLevel,
    motion: &'static mut NavMotion,
    request_state: &'static mut RequestState,
    follow: Option<&'static mut FollowPath>,
    path: Option<&'static mut Path>,
}

impl AgentItem<'_, '_> {
    /// Whether the game has left it where it was last seen or shown.
    #[inline]
    fn is_undisturbed(&self) -> bool {
        (self.disc.shown, self.disc.level) == (self.motion.local(&self.transform), *self.level)
    }

    fn report(&mut self) -> Report<'_> {
        Report {
            entity: self.entity,
            mover: &self.disc.mover,
            motion: &mut self.motion,
            request_state: &mut self.request_state,
            path: self.path.as_mut().map(DetectChangesMut::bypass_change_detection),
        }
    }
}

pub(super) fn want(
    (grid, time): (Res<NavGrid>, Res<Time>),
    mut discs: ResMut<Discs>,
    mut agents: Query<(&mut Disc, &mut NavVelocity), With<Steering>>,
    mut wanted: Local<Vec<[f32; 2]>>,
) {
    let (Discs { flock, owners, .. }, mut placements) = (&mut *discs, Placements::new(&grid));
    let (seconds, has_map) = (time.delta_secs(), grid.has_levels());
    // Discs share the work for their detours, so they go by their numbers and not in the order of the query.
    wanted.resize(owners.len(), [0.0; 2]);
    for (wanted, owner) in wanted.iter_mut().zip(&*owners) {
        *wanted = match owner {
            Some((id, _)) if has_map => flock.want(&grid.map, *id, seconds),
            _ => [0.0; 2],
        };
    }
    agents.iter_mut().for_each(|(mut disc, mut velocity)| {
        let way = disc.id.zip(placements.of(disc.level));
        disc.given.wanted = way.map_or(Vec2::ZERO, |(id, level)| level.vector(wanted[id.index()].into()));
        velocity.wanted = disc.given.wanted;
    });
}

pub(super) fn avoid(
    (grid, time): (Res<NavGrid>, Res<Time>),
    mut discs: ResMut<Discs>,
    mut agents: Query<(&mut Disc, &mut NavVelocity), With<Steering>>,
) {
    let (flock, mut placements) = (&mut discs.flock, Placements::new(&grid));
    agents.iter().for_each(|(disc, velocity)| {
        if velocity.wanted != disc.given.wanted
            && let Some((id, level)) = disc.id.zip(placements.of(disc.level))
        {
            flock.set_wanted(id, level.lattice_vector(velocity.wanted).into());
        }
    });
    flock.avoid(&grid.map, if grid.has_levels() { time.delta_secs() } else { 0.0 });
    agents.iter_mut().for_each(|(mut disc, mut velocity)| {
        let way = disc.id.zip(placements.of(disc.level));
        disc.given.steered = way.map_or(Vec2::ZERO, |(id, level)| level.vector(flock.velocity(id).into()));
        velocity.steered = disc.given.steered;
    });
}
