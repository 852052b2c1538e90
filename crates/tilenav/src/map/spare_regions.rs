//! Regions that are worked out for a query, because the mover's own are not ready.

use std::sync::{Mutex, PoisonError};

use crate::index::{Graph, Regions};
use crate::store::Cell;
use crate::{Budget, Mover, Region, Revision};

const MOST_KEPT: usize = 8;

/// They are kept until the map changes, so that two answers for one map can always be compared.
#[derive(Debug, Default)]
pub(crate) struct SpareRegions(Mutex<Vec<(Revision, Mover, Regions)>>);

impl SpareRegions {
    /// The region of an open cell.
    pub fn of(&self, graph: &Graph, revision: Revision, cell: Cell) -> Option<Region> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|entry| entry.0 == revision);
        if let Some((.., regions)) = kept.iter().find(|entry| entry.1 == *graph.mover) {
            return regions.of(cell);
        }
        graph.region(cell).or_else(|| {
            let mut regions =
                graph.indexes.map_or_else(|| Regions::unlabelled(graph.layout()), |it| it.regions.clone());
            regions.work(graph, &mut Budget::unlimited());
            let region = regions.of(cell);
            kept.insert(0, (revision, graph.mover.clone(), regions));
            kept.truncate(MOST_KEPT);
            region
        })
    }
}
