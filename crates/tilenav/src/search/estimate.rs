//! The planner's own estimate, which never overshoots.

use super::Estimate;
use super::distance::Distance;
use crate::cost::Cost;
use crate::geometry::{Extent, Point};
use crate::index::{Bounds, Epoch, Graph, Landmarks};
use crate::rules::End;
use crate::store::Cell;

/// While this stays the same, earlier estimates still hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp(Distance, Option<Epoch>);

/// The better of the distance and the landmarks.
pub(crate) struct CombinedEstimate<'a> {
    distance: Distance,
    graph: &'a Graph<'a>,
    landmarks: Option<(&'a Landmarks, Bounds)>,
    reads_costs: bool,
}

impl<'a> CombinedEstimate<'a> {
    /// `extent` holds every goal.
    pub fn new(graph: &'a Graph<'a>, extent: Option<Extent>, goals: &[Cell]) -> Self {
        Self::reversed_if(false, graph, extent, goals)
    }

    /// A reversed search runs from the goal, and its own goal is the start.
    pub fn reversed_if(
        is_reversed: bool,
        graph: &'a Graph<'a>,
        extent: Option<Extent>,
        goals: &[Cell],
    ) -> Self {
        let landmarks = graph.landmarks.and_then(|landmarks| {
            let mut bounds = landmarks.bounds(graph, goals)?;
            bounds.is_reversed = is_reversed;
            Some((landmarks, bounds))
        });
        let distance = Distance::new(graph, extent, if is_reversed { End::Entrance } else { End::Exit });
        Self { distance, graph, landmarks, reads_costs: graph.uniform_cost().is_none() }
    }

    pub fn stamp(&self) -> Stamp {
        Stamp(self.distance, self.graph.landmarks.map(|landmarks| landmarks.epoch))
    }
}

impl Estimate for CombinedEstimate<'_> {
    const WORK: u64 = 55;

    #[inline]
    fn prefetch(&self, index: usize) {
        if let Some((landmarks, _)) = self.landmarks {
            landmarks.prefetch(index);
        }
        if self.reads_costs {
            self.graph.prefetch(index);
        }
    }

    #[inline(always)]
    fn remaining(&self, cell: Cell, point: Point) -> Cost {
        let plain = self.distance.from(self.graph.layout().key(cell.chunk()).level, point);
        let Some((landmarks, bounds)) = &self.landmarks else { return plain };
        plain.max(landmarks.estimate(self.graph, bounds, cell))
    }
}
