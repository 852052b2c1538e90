//! The grid as a snapshot holds it.

use tilenav::{Map, MapSnapshot};

use crate::NavGrid;

pub(crate) struct SavedGrid {
    map: MapSnapshot,
    /// Its own map is empty.
    rest: NavGrid,
}

impl NavGrid {
    fn with_map(&self, map: Map) -> Self {
        Self {
            map,
            placements: self.placements.clone(),
            made_levels: self.made_levels.clone(),
            loaded: self.loaded.clone(),
            tilemap_levels: self.tilemap_levels.clone(),
            indexed_movers: self.indexed_movers.clone(),
            refusal: self.refusal.clone(),
            load_failure: self.load_failure.clone(),
            ..*self
        }
    }

    pub(crate) fn save(&mut self) -> SavedGrid {
        SavedGrid { map: self.map.snapshot(), rest: self.with_map(Map::default()) }
    }

    pub(crate) fn restore(&mut self, saved: &SavedGrid) {
        let (mut map, last_made) = (std::mem::take(&mut self.map), self.last_made.max(saved.rest.last_made));
        map.restore(&saved.map);
        // The sync may still know chunks by the numbers that they got in the abandoned future.
        *self = Self { last_made, ..saved.rest.with_map(map) };
    }
}
