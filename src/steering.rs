//! Agents that move freely as discs. The core's flock decides; this copies in and out.

mod disc;
mod glide;
mod locomotion;
mod quarries;
mod show;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPool};
pub(crate) use disc::{Disc, Facing, turn_to};
pub use disc::{NavVelocity, Steering};
use quarries::Quarries;
use tilenav::crowd::Place;
use tilenav::steer::{DiscId, Flock};

use crate::follow::{self, Pose, Roster, add_locomotion, copy_in};
use crate::grid::Placements;
use crate::id::NavId;
use crate::schedule::{Stage, Step};
use crate::{NavGrid, order};

/// The [part](crate::TileNavPlugin::parts) that moves agents with [`Steering`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SteeringPlugin;

impl Plugin for SteeringPlugin {
    fn build(&self, app: &mut App) {
        add_locomotion::<Discs>(app);
        // Discs are copied in early, so that the game can change their velocities before they move.
        let early = (
            (disc::notice_changes, follow::notice_changes(), quarries::follow_quarries)
                .chain()
                .in_set(Step::Intake),
            copy_in::<Discs>.in_set(Step::CopyIn),
            want.in_set(Step::Work),
        );
        app.register_type::<Steering>()
            .add_systems(Stage::Plan, disc::notice_changes.in_set(Step::Notice).before(order::notice_changes))
            .add_systems(Stage::Want, early.run_if(has_discs))
            .add_systems(Stage::Move, glide::glide.run_if(has_discs).in_set(Step::Watch))
            .add_systems(Stage::Avoid, avoid.run_if(has_discs));
    }
}

/// All discs. Those that stand in for a tile crowd are not on the roster.
#[derive(Resource, Clone, Debug, Default, MapEntities)]
pub(crate) struct Discs {
    pub flock: Flock,
    #[entities]
    pub roster: Roster<DiscId>,
    #[entities]
    quarries: Quarries,
    /// Those who have more to show in this frame than a step.
    busy: Vec<NavId>,
}

impl Discs {
    pub(crate) fn near(&self, grid: &NavGrid, centre: Place, range: f32, found: &mut Vec<(f32, NavId)>) {
        let owner = |id: DiscId| self.roster.owner(id.index());
        self.flock.near(&grid.map, centre, range, |id, gap| found.extend(owner(id).map(|id| (gap, id))));
    }

    fn remove_gone(&mut self) {
        self.roster.take_gone().for_each(|id| self.flock.remove(id));
    }
}

pub(crate) fn has_discs(discs: Option<Res<Discs>>, steering: Query<(), With<Steering>>) -> bool {
    discs.is_some_and(|discs| !discs.flock.is_empty() || !steering.is_empty())
}

/// Runs a worker on this thread and on each of Bevy's.
fn on_all_threads(worker: &(dyn Fn() + Sync)) {
    let pool = ComputeTaskPool::get_or_init(TaskPool::default);
    pool.scope(|scope| {
        (0..pool.thread_num()).for_each(|_| scope.spawn(async move { worker() }));
        worker();
    });
}

type Velocities<'w, 's> =
    Query<'w, 's, (&'static mut Disc, &'static mut NavVelocity, &'static Pose), With<Steering>>;

fn want((grid, time): (Res<NavGrid>, Res<Time>), mut discs: ResMut<Discs>, mut agents: Velocities) {
    discs.remove_gone();
    discs.flock.want(&grid.map, if grid.has_levels() { time.delta_secs() } else { 0.0 }, &on_all_threads);
    let (wanted, mut placements) = (discs.flock.wanted(), Placements::new(&grid));
    agents.iter_mut().for_each(|(mut disc, mut velocity, pose)| {
        let way = disc.in_flock(pose).and_then(|id| wanted.get(id.index())).zip(placements.of(pose.level));
        velocity.wanted = way.map_or(Vec2::ZERO, |(&way, level)| level.vector(way.into()));
        disc.bypass_change_detection().given.wanted = velocity.wanted;
    });
}

fn avoid((grid, time): (Res<NavGrid>, Res<Time>), mut discs: ResMut<Discs>, mut agents: Velocities) {
    discs.remove_gone();
    let (flock, mut placements) = (&mut discs.flock, Placements::new(&grid));
    let seconds = if grid.has_levels() { time.delta_secs() } else { 0.0 };
    agents.iter().for_each(|(disc, velocity, pose)| {
        if velocity.wanted != disc.given.wanted
            && let Some((id, level)) = disc.in_flock(pose).zip(placements.of(pose.level))
        {
            flock.set_wanted(id, level.lattice_vector(velocity.wanted).into(), seconds);
        }
    });
    flock.avoid(&grid.map, seconds, &on_all_threads);
    let steps = flock.steps();
    agents.iter_mut().for_each(|(mut disc, mut velocity, pose)| {
        let step = disc.in_flock(pose).and_then(|id| steps.get(id.index())).zip(placements.of(pose.level));
        velocity.steered = step.map_or(Vec2::ZERO, |(step, level)| level.vector(step.velocity.into()));
        disc.bypass_change_detection().given.steered = velocity.steered;
    });
}
