//! The planner's own estimate, which never overshoots.

use super::Estimate;
use super::distance::Distance;
use crate::cost::Cost;
use crate::geometry::Extent;
use crate::index::{Bounds, Edition, Graph, Landmarks};
use crate::rules::End;
use crate::store::Cell;

/// While this stays the same, so do the estimates of cells that have not been edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(Distance, Option<Edition>);

/// The better of the distance and the landmarks.
pub(crate) struct CombinedEstimate<'a> {
    pub(super) distance: Distance,
    graph: &'a Graph<'a>,
    pub(super) landmarks: Option<Bounds<'a>>,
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
        let landmarks = graph
            .landmarks
            .and_then(|landmarks| landmarks.bounds(graph.table_or_base()?, goals, is_reversed));
        let distance = Distance::new(graph, extent, if is_reversed { End::Entrance } else { End::Exit });
        Self { distance, graph, landmarks }
    }

    pub fn stamp(&self) -> Stamp {
        Stamp(self.distance, self.graph.landmarks.map(Landmarks::edition))
    }
}

impl Estimate for CombinedEstimate<'_> {
    const WORK: u64 = 24;

    #[inline]
    fn prefetch(&self, index: usize) {
        self.landmarks.iter().for_each(|bounds| bounds.prefetch(index));
    }

    #[inline(always)]
    fn remaining(&self, cell: Cell) -> Cost {
        let plain = self.distance.from(self.graph.layout(), cell);
        let Some(bounds) = &self.landmarks else { return plain };
        plain.max(bounds.estimate(cell))
    }
}
