//! How far tiles are from a target for one who has to walk.

use super::Reach;
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::map::Scratch;
use crate::rules::StepRules;
use crate::store::Cell;
use crate::{Area, Pos};

/// Covers the rounding of sums of steps.
const SLACK: f32 = 1.000_01;

#[derive(Clone, Debug)]
pub(super) struct OnFoot {
    reach: Reach,
    straight: f32,
}

impl OnFoot {
    /// Measures up to a range from the nearest of some areas.
    pub fn new(graph: &Graph, areas: impl IntoIterator<Item = Area>, range: f32) -> Self {
        let mut walker = graph.mover.indexed_part();
        walker.size = 1;
        walker.ignore(graph.mover.exceptions.iter().flat_map(|own| own.ignored.iter().copied()));
        let graph = Graph::bare(StepRules::new(graph.store, &walker));
        let limit = (f64::from(range * SLACK) * cost::STRAIGHT as f64) as Cost;
        let mut starts: Vec<(Cell, Cost)> = Vec::new();
        for area in areas {
            add_starts(&graph, area, &mut starts);
        }
        starts.retain(|start| start.1 <= limit);
        starts.sort_unstable();
        starts.dedup_by_key(|start| start.0);
        Self {
            reach: Reach::from_starts(&graph, &mut Scratch::default(), &starts, None, limit),
            straight: walker.straight,
        }
    }

    pub fn tiles(&self) -> impl ExactSizeIterator<Item = Pos> {
        self.reach.iter().map(|tile| tile.0)
    }

    /// In straight steps; infinite past the range.
    pub fn distance(&self, pos: Pos) -> f32 {
        self.reach.cost(pos).map_or(f32::INFINITY, |cost| cost / self.straight)
    }

    pub fn is_between(&self, pos: Pos, min: f32, max: f32) -> bool {
        (min / SLACK..=max * SLACK).contains(&self.distance(pos))
    }
}

/// A target that blocks its own tiles is left by one step.
fn add_starts(graph: &Graph, area: Area, starts: &mut Vec<(Cell, Cost)>) {
    let Some(level) = graph.layout().level(area.anchor().level) else { return };
    let open = |point| level.cell_at(point).filter(|&cell| graph.is_open(cell));
    for point in area.offsets(level.lattice()).map(|offset| area.origin(level.shape) + offset) {
        if let Some(cell) = open(point) {
            starts.push((cell, 0));
            continue;
        }
        let sides = level.lattice().sides().filter(|&side| !graph.is_walled(level, point, side));
        starts.extend(sides.filter_map(|side| {
            open(point + side.delta()).map(|cell| (cell, graph.step_cost(level, side, cell)))
        }));
    }
}
