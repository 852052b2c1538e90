//! Agents that move freely as discs. The core's flock decides; this copies in and out.

mod disc;
mod locomotion;
mod show;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
pub(crate) use disc::Disc;
pub use disc::{NavVelocity, Steering};
use tilenav::steer::{DiscId, Flock};

use crate::follow::{self, Pose, Roster, add_locomotion, copy_in};
use crate::grid::Placements;
use crate::schedule::{NavSchedule, Stage, Step};
use crate::{NavGrid, NavMoveSystems, order};

/// The [part](crate::TileNavPlugin::parts) that moves agents with [`Steering`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SteeringPlugin;

impl Plugin for SteeringPlugin {
    fn build(&self, app: &mut App) {
        add_locomotion::<Discs>(app);
        let schedule = NavSchedule::of(app);
        // Discs are copied in early, so that the game can change their velocities before they move.
        let early = (
            (disc::notice_changes, follow::notice_changes()).chain().in_set(Step::Intake),
            copy_in::<Discs>.in_set(Step::CopyIn),
            want.in_set(Step::Work),
        );
        app.register_type::<Steering>()
            .add_systems(Stage::Plan, disc::notice_changes.in_set(Step::Notice).before(order::notice_changes))
            .add_systems(Stage::Want, early.run_if(has_discs))
            .add_systems(
                schedule,
                avoid.run_if(has_discs.and_then(resource_exists::<NavGrid>)).in_set(NavMoveSystems::Avoid),
            );
    }
}

/// All discs. Those that stand in for a tile crowd are not on the roster.
#[derive(Resource, Clone, Debug, Default, MapEntities)]
pub(crate) struct Discs {
    pub flock: Flock,
    #[entities]
    roster: Roster<DiscId>,
}

impl Discs {
    fn remove_gone(&mut self) {
        self.roster.take_gone().for_each(|id| self.flock.remove(id));
    }
}

pub(crate) fn has_discs(discs: Option<Res<Discs>>, steering: Query<(), With<Steering>>) -> bool {
    discs.is_some_and(|discs| !discs.flock.is_empty() || !steering.is_empty())
}

fn want(
    (grid, time): (Res<NavGrid>, Res<Time>),
    mut discs: ResMut<Discs>,
    mut agents: Query<(&mut Disc, &mut NavVelocity, &Pose), With<Steering>>,
    mut wanted: Local<Vec<[f32; 2]>>,
) {
    discs.remove_gone();
    let (Discs { flock, roster }, mut placements) = (&mut *discs, Placements::new(&grid));
    let (seconds, has_map) = (time.delta_secs(), grid.has_levels());
    // Discs share the work for their detours, so they go by their numbers and not in the order of the query.
    wanted.clear();
    wanted.extend(roster.seats().iter().map(|seat| match seat {
        Some((id, _)) if has_map => flock.want(&grid.map, *id, seconds),
        _ => [0.0; 2],
    }));
    agents.iter_mut().for_each(|(mut disc, mut velocity, pose)| {
        let way = disc.in_flock(pose).zip(placements.of(pose.level));
        disc.given.wanted = way.map_or(Vec2::ZERO, |(id, level)| level.vector(wanted[id.index()].into()));
        velocity.wanted = disc.given.wanted;
    });
}

fn avoid(
    (grid, time): (Res<NavGrid>, Res<Time>),
    mut discs: ResMut<Discs>,
    mut agents: Query<(&mut Disc, &mut NavVelocity, &Pose), With<Steering>>,
) {
    discs.remove_gone();
    let (flock, mut placements) = (&mut discs.flock, Placements::new(&grid));
    agents.iter().for_each(|(disc, velocity, pose)| {
        if velocity.wanted != disc.given.wanted
            && let Some((id, level)) = disc.in_flock(pose).zip(placements.of(pose.level))
        {
            flock.set_wanted(id, level.lattice_vector(velocity.wanted).into());
        }
    });
    flock.avoid(&grid.map, if grid.has_levels() { time.delta_secs() } else { 0.0 });
    agents.iter_mut().for_each(|(mut disc, mut velocity, pose)| {
        let way = disc.in_flock(pose).zip(placements.of(pose.level));
        disc.given.steered = way.map_or(Vec2::ZERO, |(id, level)| level.vector(flock.velocity(id).into()));
        velocity.steered = disc.given.steered;
    });
}
