//! Regions that are worked out for queries, because the mover's own are not ready.

use std::sync::{Mutex, PoisonError};

use crate::index::{Graph, Regions};
use crate::store::Cell;
use crate::{Budget, Mover, Region, Revision};

const MOST_KEPT: usize = 8;

#[derive(Debug)]
struct Spare {
    revision: Revision,
    mover: Mover,
    regions: Option<Regions>,
    /// The work that searches have done for want of them.
    searched: u64,
}

impl Spare {
    fn regions(&mut self, graph: &Graph) -> &Regions {
        self.regions.get_or_insert_with(|| {
            let mut regions =
                graph.indexes.map_or_else(|| Regions::unlabelled(graph.layout()), |it| it.regions.clone());
            regions.work(graph, &mut Budget::unlimited());
            regions
        })
    }
}

/// They are kept until the map changes, so that two answers for one map can always be compared.
#[derive(Debug, Default)]
pub(crate) struct SpareRegions(Mutex<Vec<Spare>>);

impl SpareRegions {
    fn with<T>(&self, graph: &Graph, revision: Revision, work: impl FnOnce(&mut Spare) -> T) -> T {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|spare| spare.revision == revision);
        let place = kept.iter().position(|spare| spare.mover == *graph.mover).unwrap_or_else(|| {
            // One that has regions may have given a number that is yet to be compared.
            let spent = kept.iter().rposition(|spare| spare.regions.is_none()).unwrap_or(MOST_KEPT - 1);
            if kept.len() == MOST_KEPT {
                kept.remove(spent);
            }
            kept.insert(0, Spare { revision, mover: graph.mover.clone(), regions: None, searched: 0 });
            0
        });
        work(&mut kept[place])
    }

    /// The region of an open cell.
    pub fn of(&self, graph: &Graph, revision: Revision, cell: Cell) -> Option<Region> {
        self.with(graph, revision, |spare| match (&spare.regions, graph.region(cell)) {
            (None, Some(region)) => Some(region),
            _ => spare.regions(graph).of(cell),
        })
    }

    /// Whether a way leads from one open cell to another. Searches answer until they have taken as long as the regions will.
    pub fn leads(
        &self,
        graph: &Graph,
        revision: Revision,
        [from, to]: [Cell; 2],
        search: impl FnOnce(&mut Budget) -> Option<bool>,
    ) -> Option<bool> {
        let whole = || graph.layout().len() as u64 * (19 + graph.surcharge());
        let price = graph.indexes.map_or_else(whole, |indexes| indexes.regions.work_left());
        let known = self.with(graph, revision, |spare| {
            spare.regions.as_ref().and_then(|regions| regions.leads(from, to)).ok_or(spare.searched)
        });
        known.map_or_else(
            |searched| {
                let mut budget = Budget::new(price.saturating_sub(searched));
                let answer = search(&mut budget);
                self.with(graph, revision, |spare| {
                    spare.searched += budget.spent();
                    answer.or_else(|| spare.regions(graph).leads(from, to))
                })
            },
            Some,
        )
    }
}
