//! When the plugin runs, and how much work it may do.

use std::time::Duration;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor};
use bevy::prelude::*;

/// The game's schedule in which the plugin runs.
#[derive(Resource)]
pub(crate) struct NavSchedule(InternedScheduleLabel);

impl NavSchedule {
    pub fn of(app: &App) -> InternedScheduleLabel {
        app.world().get_resource::<Self>().map_or(Update.intern(), |schedule| schedule.0)
    }
}

/// The stages, which run in this order. Order your systems round them, or give them run conditions.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NavSystems {
    /// Brings [`NavGrid`](crate::NavGrid) up to date with the world, and builds and mends [`FlowField`](crate::FlowField)s.
    Sync,
    /// Answers requests and plans again for agents whose paths an edit has touched.
    Plan,
    /// Moves agents that have a [`FollowPath`](crate::FollowPath).
    Move,
}

/// The steps of [`NavSystems::Move`], which run in this order. Between them a game can add a force of its own to the
/// [`NavVelocity`](crate::NavVelocity) of an agent with [`Steering`](crate::Steering).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn wind(mut agents: Query<&mut NavVelocity>) {
///     agents.iter_mut().for_each(|mut velocity| velocity.wanted.x += 8.0);
/// }
/// App::new().add_systems(Update, wind.after(NavMoveSystems::Want).before(NavMoveSystems::Avoid));
/// ```
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NavMoveSystems {
    /// Hands the orders of groups to their members, and finds the velocity that each disc wants along its path.
    Want,
    /// Turns that into a velocity that the disc can reach, and that keeps it clear of walls and of other discs.
    Avoid,
    /// Moves all agents, and triggers their events.
    Apply,
}

/// How much work one run of the schedule may do.
///
/// The budgets are turned into counts of work at the pace of a desktop core, and are never
/// measured against a clock. So results do not depend on the machine or its number of threads.
#[derive(Resource, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NavSettings {
    /// For searches, handing out their paths and building flow fields, on all threads together. The default is 2 ms.
    /// Running observers and moving agents are not part of it.
    pub plan_budget: Duration,
    /// For building and mending indexes, which also get what searches left unused. The default is 1 ms.
    pub index_budget: Duration,
}

impl Default for NavSettings {
    fn default() -> Self {
        Self { plan_budget: Duration::from_millis(2), index_budget: Duration::from_millis(1) }
    }
}

/// A budget as units of work. Even a zero budget gets a little, so that every request ends.
pub(crate) fn units(budget: Duration) -> u64 {
    budget.as_nanos().clamp(10_000, 1 << 56) as u64
}

/// Where the sync reads what the editors have put into the world.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ReadWorld;

/// What the last run of the planner did.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub(crate) struct Workload {
    pub spent: u64,
    /// The same with what flow fields did before it.
    pub with_fields: u64,
    /// What is left of the budget for the next legs of tours.
    pub unspent: u64,
    /// What flow fields have taken of the budget for the next run.
    pub on_fields: u64,
    pub queued: usize,
    pub answers: usize,
    pub expansions: u64,
}

/// The plugin's own schedules. Each runs on one thread as one system of the game's schedule, because handing every step to a
/// thread would cost more than most frames' work.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    Sync,
    Plan,
    /// What [`NavMoveSystems::Want`] does.
    Want,
    /// What [`NavMoveSystems::Avoid`] does.
    Avoid,
    /// What [`NavMoveSystems::Apply`] does.
    Move,
    /// Plays the rest of a frame for agents that have reached a stop of their tour, and got their next path.
    Resume,
}

/// The steps of each [`Stage`], in this order. Most stages have only some of them.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// Finds out what the game has changed.
    Notice,
    /// Takes in requests.
    Intake,
    /// Groups find their members, and agents that have an order stop being obstacles.
    Gather,
    /// Copies the world into the grid, or agents into their ways of moving.
    CopyIn,
    /// Finds the orders that need a new path.
    Watch,
    /// Searches, builds or moves.
    Work,
    /// Sums up.
    Finish,
    /// Triggers events.
    Report,
}

/// What puts back each resource that a game may remove, as when it leaves a level.
#[derive(Resource, Default)]
struct Keepers(Vec<fn(&mut World)>);

/// Has `renew` add a resource if it is missing: now, and whenever the game may have removed it.
pub(crate) fn keep_resource(app: &mut App, renew: fn(&mut World)) {
    renew(app.world_mut());
    app.world_mut().get_resource_or_init::<Keepers>().0.push(renew);
}

/// Applies what the game's observers have queued, which may be to remove a resource.
pub(crate) fn flush(world: &mut World) {
    world.flush();
    let mut index = 0;
    while let Some(&renew) = world.resource::<Keepers>().0.get(index) {
        renew(world);
        index += 1;
    }
}

pub(crate) fn run_stage(world: &mut World, stage: Stage) {
    flush(world);
    world.run_schedule(stage);
}

pub(crate) struct SchedulePlugin(pub InternedScheduleLabel);

impl Plugin for SchedulePlugin {
    fn build(&self, app: &mut App) {
        use Step::{CopyIn, Finish, Gather, Intake, Notice, Report, Watch, Work};
        for stage in [Stage::Sync, Stage::Plan, Stage::Want, Stage::Avoid, Stage::Move, Stage::Resume] {
            let mut schedule = Schedule::new(stage);
            schedule
                .set_executor(SingleThreadedExecutor::new())
                .configure_sets((Notice, Intake, Gather, CopyIn, Watch, Work, Finish, Report).chain());
            app.add_schedule(schedule);
        }
        let steps = (NavMoveSystems::Want, NavMoveSystems::Avoid, NavMoveSystems::Apply);
        keep_resource(app, |world| _ = world.init_resource::<NavSettings>());
        app.insert_resource(NavSchedule(self.0))
            .init_resource::<Workload>()
            .init_resource::<Time>()
            .configure_sets(self.0, (NavSystems::Sync, NavSystems::Plan, NavSystems::Move).chain())
            .configure_sets(self.0, steps.chain().in_set(NavSystems::Move))
            .add_systems(
                self.0,
                (
                    run_sync.in_set(ReadWorld).in_set(NavSystems::Sync),
                    run_plan.in_set(NavSystems::Plan),
                    run_want.in_set(NavMoveSystems::Want),
                    run_avoid.in_set(NavMoveSystems::Avoid),
                    run_move.in_set(NavMoveSystems::Apply),
                ),
            );
    }
}

fn run_sync(world: &mut World) {
    run_stage(world, Stage::Sync);
}

fn run_plan(world: &mut World) {
    run_stage(world, Stage::Plan);
}

fn run_want(world: &mut World) {
    run_stage(world, Stage::Want);
}

fn run_avoid(world: &mut World) {
    run_stage(world, Stage::Avoid);
}

fn run_move(world: &mut World) {
    run_stage(world, Stage::Move);
}
