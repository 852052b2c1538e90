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
use crate::grid::Placement;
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
        (self.disc.shown, self.disc.level) == (self.transform.translation.truncate(), *self.level)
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

/// Looks up the placement of a level, which for most discs is that of the last one.
struct Placements<'a> {
    grid: &'a NavGrid,
    last: Option<(NavLevel, &'a Placement)>,
}

impl<'a> Placements<'a> {
    const fn new(grid: &'a NavGrid) -> Self {
        Self { grid, last: None }
    }

    #[inline]
    fn of(&mut self, level: NavLevel) -> Option<&'a Placement> {
        self.last =
            self.last.filter(|last| last.0 == level).or_else(|| Some((level, self.grid.placement(level)?)));
        self.last.map(|last| last.1)
    }
}

pub(super) fn want(
    (grid, time): (Res<NavGrid>, Res<Time>),
    mut discs: ResMut<Discs>,
    mut agents: Query<(&mut Disc, &mut NavVelocity), With<Steering>>,
    mut wanted: Local<Vec<[f32; 2]>>,
) {
    let (Discs { flock, owners, .. }, mut placements) = (&mut *discs, Placements::new(&grid));
    let seconds = if grid.has_levels() { time.delta_secs() } else { -1.0 };
    // Discs share the work for their detours, so they go by their numbers and not in the order of the query.
    wanted.clear();
    wanted.extend(
        owners.iter().map(|owner| owner.map_or([0.0; 2], |(id, _)| flock.want(&grid.map, id, seconds))),
    );
    for (mut disc, mut velocity) in &mut agents {
        let way = disc.id.zip(placements.of(disc.level));
        disc.given.wanted = way.map_or(Vec2::ZERO, |(id, level)| level.vector(wanted[id.index()].into()));
        velocity.wanted = disc.given.wanted;
    }
}

pub(super) fn avoid(
    (grid, time): (Res<NavGrid>, Res<Time>),
    mut discs: ResMut<Discs>,
    mut agents: Query<(&mut Disc, &mut NavVelocity), With<Steering>>,
) {
    let (flock, mut placements) = (&mut discs.flock, Placements::new(&grid));
    for (disc, velocity) in agents.iter().filter(|(disc, velocity)| velocity.wanted != disc.given.wanted) {
        if let Some((id, level)) = disc.id.zip(placements.of(disc.level)) {
            flock.set_wanted(id, level.lattice_vector(velocity.wanted).into());
        }
    }
    flock.avoid(&grid.map, if grid.has_levels() { time.delta_secs() } else { 0.0 });
    for (mut disc, mut velocity) in &mut agents {
        let way = disc.id.zip(placements.of(disc.level));
        disc.given.steered = way.map_or(Vec2::ZERO, |(id, level)| level.vector(flock.velocity(id).into()));
        velocity.steered = disc.given.steered;
    }
}
