//! The store with its indexes, and every way to edit it. Later layers add the queries.

mod cost_layers;
mod levels;
mod marks;
mod movers;
mod scratch;
mod snapshot;
mod spare_regions;

use std::collections::BTreeMap;

use movers::Indexed;
pub(crate) use scratch::Scratch;
use scratch::ScratchPool;
pub use snapshot::MapSnapshot;
use spare_regions::SpareRegions;

use crate::index::MoverIndex;
use crate::store::{Changes, EditBatch, EditLog, Store};
use crate::{Budget, Level, Link, MapError, Mover, Pos, Revision, Shape, Tile};

/// The most work that an edit does at once for a mover other than the default. [`Map::maintain`] does the rest.
const MOST_AT_ONCE: u64 = 12_000_000;

/// Tiles on one or more levels, with the indexes that make searching them fast.
///
/// Answers are optimal straight after any edit. [`Map::maintain`] only makes them quicker.
#[derive(Debug)]
pub struct Map {
    pub(crate) store: Store,
    /// The tiles of each level that was set in one piece.
    whole_levels: BTreeMap<Level, u64>,
    /// The default mover comes first.
    movers: Vec<Indexed>,
    edit_log: EditLog,
    pub(crate) scratch_pool: ScratchPool,
    pub(crate) spare_regions: SpareRegions,
}

/// Bytes in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// The tiles themselves.
    pub grid: usize,
    /// What is derived from them, for all movers in use.
    pub indexes: usize,
    /// The buffers that finished searches have left for the next ones.
    pub scratch: usize,
}

impl Default for Map {
    fn default() -> Self {
        let store = Store::default();
        Self {
            movers: vec![Indexed::new(MoverIndex::new(&store, Mover::DEFAULT))],
            store,
            whole_levels: BTreeMap::new(),
            edit_log: EditLog::new(),
            scratch_pool: ScratchPool::default(),
            spare_regions: SpareRegions::default(),
        }
    }
}

impl Map {
    /// A map of one level, with each tile given by `tile`.
    ///
    /// # Errors
    /// If the shape or a tile fails its check.
    pub fn from_fn(shape: Shape, mut tile: impl FnMut(Pos) -> Tile) -> Result<Self, MapError> {
        let mut map = Self::default();
        map.set_level(shape)?;
        map.set_tiles(shape.tiles().map(|pos| (pos, tile(pos))))?;
        Ok(map)
    }

    /// A tile as it was set, without obstacles and extra costs; `None` off the map.
    #[inline]
    pub fn tile(&self, pos: Pos) -> Option<Tile> {
        let level = self.store.layout.level(pos.level).filter(|level| level.shape.contains(pos))?;
        Some(level.cell(pos).map_or(Tile::BLOCKED, |cell| self.store.tile(cell)))
    }

    /// Changes one tile.
    ///
    /// # Errors
    /// If it is off the map or fails its check; nothing changes then.
    pub fn set_tile(&mut self, pos: Pos, tile: Tile) -> Result<(), MapError> {
        self.set_tiles([(pos, tile)])
    }

    /// Changes many tiles, faster than one by one.
    ///
    /// # Errors
    /// The first tile that is off the map or fails its check. Such tiles are skipped and the rest are set.
    pub fn set_tiles(&mut self, tiles: impl IntoIterator<Item = (Pos, Tile)>) -> Result<(), MapError> {
        let (mut batch, mut outcome) = (EditBatch::new(&self.store.layout), Ok(()));
        tiles.into_iter().for_each(|(pos, tile)| {
            if let Err(error) = self.store.set(pos, tile, &mut batch) {
                outcome = outcome.clone().and(Err(error));
            }
        });
        self.finish_edit(&batch);
        outcome
    }

    /// Logs an edit that the store holds, and brings the indexes up to date if that is quick.
    fn finish_edit(&mut self, batch: &EditBatch) {
        if batch.is_empty() {
            return;
        }
        batch.record_in(&mut self.edit_log);
        self.movers.iter_mut().for_each(|indexed| indexed.index.make_room(&self.store));
        for chunk in batch.chunks().filter_map(|key| self.store.drop_if_blank(key)) {
            self.movers.iter_mut().for_each(|indexed| indexed.index.forget(chunk));
        }
        if self.store.layout.is_wasteful() {
            return self.renumber(None);
        }
        let edits = batch.extents();
        for (place, Indexed { index, .. }) in self.movers.iter_mut().enumerate() {
            let work = index.note_edits(&self.store, &edits);
            // The default mover's tables take about as long as the edit did, and make the first searches fast.
            // Doing more than the edit's own work lets a mover that is behind catch up.
            let allowance = if place == 0 || work <= MOST_AT_ONCE { 2 * work } else { 0 };
            index.read_edits(&self.store, &mut Budget::new(allowance));
        }
    }

    /// Gives every cell a new number, so that all who hold cells have to start over.
    fn renumber(&mut self, changed: Option<Shape>) {
        self.store.renumber(changed);
        (self.edit_log, self.scratch_pool) = (EditLog::new(), ScratchPool::default());
        for indexed in &mut self.movers {
            indexed.start_over(MoverIndex::new(&self.store, indexed.index.mover.clone()));
        }
        self.movers[0].index.read_edits(&self.store, &mut Budget::unlimited());
    }

    /// Lets heights hide what is behind them from eyes that are so far above their tiles, or with `None` not. A change
    /// counts as an edit of everything.
    pub fn set_eye_height(&mut self, height: Option<u16>) {
        if std::mem::replace(&mut self.store.eye_height, height) != height {
            self.edit_log = EditLog::new();
        }
    }

    /// The [eye height](Self::set_eye_height).
    pub const fn eye_height(&self) -> Option<u16> {
        self.store.eye_height
    }

    /// Every link.
    pub fn links(&self) -> impl Iterator<Item = Link> {
        self.store.links.iter().copied()
    }

    /// The present moment in the map's history.
    pub fn revision(&self) -> Revision {
        self.edit_log.revision()
    }

    /// The tiles edited since `revision`, with repeats; `None` if too much has changed to say.
    /// Changes to cost layers are left out.
    pub fn edits_since(&self, revision: Revision) -> Option<&[Pos]> {
        self.changes_since(revision)?.only_tiles()
    }

    /// Where the map has changed since `revision`. Unlike [`edits_since`](Self::edits_since), it can tell of
    /// chunks that come and go. It is `None` only for a revision that is very old, from before a level
    /// changed its lattice or its joined edges, or from a future that a [restore](Self::restore) has abandoned.
    pub fn changes_since(&self, revision: Revision) -> Option<Changes<'_>> {
        self.edit_log.since(revision)
    }

    /// The changes that matter to a mover; `None` if they cannot be listed.
    pub(crate) fn changes_for(&self, mover: &Mover, revision: Revision) -> Option<Changes<'_>> {
        let changes = self.changes_since(revision)?.on_layers(mover.layers().iter().map(|entry| entry.0));
        (mover.jump().is_none() || !changes.has_new_bounds()).then_some(changes)
    }

    /// What the map takes now.
    pub fn memory(&self) -> Memory {
        Memory {
            grid: self.store.bytes(),
            indexes: self.movers.iter().map(|indexed| indexed.index.bytes()).sum(),
            scratch: self.scratch_pool.bytes(),
        }
    }
}
