//! The planner's figures as Bevy diagnostics.

use bevy::diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy::platform::time::Instant;
use bevy::prelude::*;

use crate::NavSystems;
use crate::schedule::{NavSchedule, Workload};

/// Records what the planner does each time that it runs. Add it after [`TileNavPlugin`](crate::TileNavPlugin).
#[derive(Clone, Copy, Debug, Default)]
pub struct NavDiagnosticsPlugin;

impl NavDiagnosticsPlugin {
    /// Searches that are waiting or under way.
    pub const QUEUE_LENGTH: DiagnosticPath = DiagnosticPath::const_new("tilenav/queue_length");
    /// Searches that ended.
    pub const SEARCHES: DiagnosticPath = DiagnosticPath::const_new("tilenav/searches");
    /// Nodes that were expanded for the paths found.
    pub const EXPANSIONS: DiagnosticPath = DiagnosticPath::const_new("tilenav/expansions");
    /// The work that the planner and the flow fields have counted against the [budget](crate::NavSettings::plan_budget), in milliseconds.
    pub const COUNTED_WORK: DiagnosticPath = DiagnosticPath::const_new("tilenav/counted_work");
    /// Milliseconds from the start to the end of [`NavSystems::Plan`].
    pub const PLAN_TIME: DiagnosticPath = DiagnosticPath::const_new("tilenav/plan_time");
}

#[derive(Resource, Default)]
struct Started(Option<Instant>);

impl Plugin for NavDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        for path in [Self::QUEUE_LENGTH, Self::SEARCHES, Self::EXPANSIONS] {
            app.register_diagnostic(Diagnostic::new(path));
        }
        app.register_diagnostic(Diagnostic::new(Self::PLAN_TIME).with_suffix("ms"))
            .register_diagnostic(Diagnostic::new(Self::COUNTED_WORK).with_suffix("ms"))
            .init_resource::<Started>();
        let schedule = NavSchedule::of(app);
        let before = start.after(NavSystems::Sync).before(NavSystems::Plan);
        app.add_systems(schedule, (before, record.after(NavSystems::Plan).before(NavSystems::Move)));
    }
}

fn start(mut started: ResMut<Started>) {
    started.0 = Some(Instant::now());
}

fn record(mut diagnostics: Diagnostics, started: Res<Started>, workload: Option<Res<Workload>>) {
    let Some((workload, started)) = workload.zip(started.0) else { return };
    diagnostics.add_measurement(&NavDiagnosticsPlugin::QUEUE_LENGTH, || workload.queued as f64);
    diagnostics.add_measurement(&NavDiagnosticsPlugin::SEARCHES, || workload.answers as f64);
    diagnostics.add_measurement(&NavDiagnosticsPlugin::EXPANSIONS, || workload.expansions as f64);
    diagnostics.add_measurement(&NavDiagnosticsPlugin::COUNTED_WORK, || workload.with_fields as f64 / 1e6);
    diagnostics.add_measurement(&NavDiagnosticsPlugin::PLAN_TIME, || started.elapsed().as_secs_f64() * 1e3);
}
