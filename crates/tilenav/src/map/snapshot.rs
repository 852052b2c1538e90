//! Saves a map and puts it back, for rollback.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::{Indexed, Map};
use crate::Level;
use crate::store::rewind::Rewind;
use crate::store::{EditLog, Store};

/// A map as it was at one moment, with its indexes. Snapshots share what they have in common, and a clone is free.
#[derive(Clone)]
pub struct MapSnapshot(Arc<Saved>);

struct Saved {
    store: Store,
    whole_levels: BTreeMap<Level, u64>,
    movers: Vec<Indexed>,
    edit_log: EditLog,
}

impl fmt::Debug for MapSnapshot {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("MapSnapshot").finish_non_exhaustive()
    }
}

impl Map {
    /// Saves the map. The first snapshot copies all of it, and the map keeps that copy. Each later one copies what
    /// edits and upkeep have changed since.
    pub fn snapshot(&mut self) -> MapSnapshot {
        let Self { store, whole_levels, movers, edit_log, scratch_pool: _, spare_regions: _ } = self;
        MapSnapshot(Arc::new(Saved {
            store: store.save(),
            whole_levels: whole_levels.clone(),
            movers: movers.save(),
            edit_log: edit_log.save(),
        }))
    }

    /// Makes this map, or any other, the one that was saved, so that searches and upkeep give the same results for
    /// the same work again. It copies only what differs.
    ///
    /// The [`revision`](Self::revision) is the saved one too. Edits from then on get revisions that have never been
    /// used, so a search or a field that is kept from the abandoned future starts over.
    pub fn restore(&mut self, snapshot: &MapSnapshot) {
        let Saved { store, whole_levels, movers, edit_log } = &*snapshot.0;
        self.store.restore(store);
        self.whole_levels.clone_from(whole_levels);
        self.movers.restore(movers);
        self.edit_log.restore(edit_log);
        self.edit_log.fork();
        self.spare_regions = super::SpareRegions::default();
    }
}
