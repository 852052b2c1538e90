//! The store with its indexes, and every way to edit it. Later layers add the queries.

mod scratch;

pub(crate) use scratch::Scratch;
use scratch::ScratchPool;

use crate::index::{Graph, MoverIndex};
use crate::store::{Cell, EditLog, OverlayBatch, Store};
use crate::{
    Budget, Effect, Level, Link, MapError, Mark, Mover, PathError, Pos, Revision, Shape, Tile, cost, limits,
};

/// Marks that change fewer tiles than this never make the indexes start over, however small the map.
const MANY_MARKED: usize = 4096;

/// Tiles on one or more levels, with the indexes that make searching them fast.
///
/// Answers are optimal straight after any edit. [`Map::maintain`] only makes them quicker.
#[derive(Debug)]
pub struct Map {
    pub(crate) store: Store,
    /// The default mover's comes first.
    mover_indexes: Vec<MoverIndex>,
    edit_log: EditLog,
    pub(crate) scratch_pool: ScratchPool,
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
        let mover_indexes = vec![MoverIndex::new(&store, Mover::DEFAULT)];
        Self { store, mover_indexes, edit_log: EditLog::new(), scratch_pool: ScratchPool::default() }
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

    /// The levels, in order.
    pub fn levels(&self) -> impl Iterator<Item = Shape> {
        self.store.layout.blocks.iter().map(|block| block.shape)
    }

    /// The shape of one level.
    pub fn level(&self, level: Level) -> Option<Shape> {
        self.store.layout.level(level).map(|block| block.shape)
    }

    /// Adds a level or changes its shape. Tiles that stay on it are kept, and new ones are blocked.
    ///
    /// # Errors
    /// If the shape fails its check, or all levels together would be too large.
    pub fn set_level(&mut self, shape: Shape) -> Result<(), MapError> {
        shape.check()?;
        if self.level(shape.level()) != Some(shape) {
            let shapes: Vec<Shape> =
                self.levels().filter(|other| other.level() != shape.level()).chain([shape]).collect();
            if shapes.iter().map(Shape::area).sum::<u64>() > limits::MAX_TILES {
                return Err(MapError::TooLarge { width: shape.width, height: shape.height });
            }
            self.reshape(shapes);
        }
        Ok(())
    }

    /// Removes a level, if it exists.
    pub fn remove_level(&mut self, level: Level) {
        if self.level(level).is_some() {
            self.reshape(self.levels().filter(|shape| shape.level() != level).collect());
        }
    }

    fn reshape(&mut self, shapes: Vec<Shape>) {
        self.store.reshape(shapes);
        self.scratch_pool = ScratchPool::default();
        self.start_over();
    }

    fn start_over(&mut self) {
        self.edit_log = EditLog::new();
        for indexes in &mut self.mover_indexes {
            *indexes = MoverIndex::new(&self.store, indexes.mover.clone());
        }
    }

    /// A tile as it was set, without obstacles and extra costs; `None` off the map.
    pub fn tile(&self, pos: Pos) -> Option<Tile> {
        self.store.layout.cell(pos).map(|cell| self.store.tile(cell))
    }

    /// Changes one tile.
    ///
    /// # Errors
    /// If it is off the map or fails its check; nothing changes then.
    pub fn set_tile(&mut self, pos: Pos, tile: Tile) -> Result<(), MapError> {
        let cell = self.checked_cell(pos, tile)?;
        if self.store.set(cell, tile) {
            self.edited(&[pos]);
        }
        Ok(())
    }

    /// Changes many tiles, faster than one by one.
    ///
    /// # Errors
    /// The first tile that is off the map or fails its check. Such tiles are skipped and the rest are set.
    pub fn set_tiles(&mut self, tiles: impl IntoIterator<Item = (Pos, Tile)>) -> Result<(), MapError> {
        let rebuild_from = self.rebuild_from();
        let (mut edits, mut outcome) = (Vec::new(), Ok(()));
        for (pos, tile) in tiles {
            match self.checked_cell(pos, tile) {
                Ok(cell) if self.store.set(cell, tile) && edits.len() < rebuild_from => edits.push(pos),
                Ok(_) => {}
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        if edits.len() < rebuild_from {
            self.edited(&edits);
        } else {
            self.start_over();
        }
        // The tables take about as long as a large edit did, and make the first searches fast.
        self.mover_indexes[0].fill_tables(&self.store, &mut Budget::new(400 * edits.len() as u64));
        outcome
    }

    /// From this many edits on, building the indexes again is quicker than mending them.
    fn rebuild_from(&self) -> usize {
        64 + self.store.layout.len() / 8
    }

    fn checked_cell(&self, pos: Pos, tile: Tile) -> Result<Cell, MapError> {
        let cell = self.store.layout.cell(pos).ok_or(MapError::OutOfBounds { x: pos.x, y: pos.y })?;
        tile.check(self.store.layout.block(cell).lattice())?;
        Ok(cell)
    }

    fn edited(&mut self, edits: &[Pos]) {
        for &pos in edits {
            self.edit_log.record(pos);
        }
        self.mover_indexes.iter_mut().for_each(|indexes| indexes.refresh(&self.store, edits));
    }

    fn apply(&mut self, batch: OverlayBatch) {
        let edits = self.store.overlays.apply(batch);
        if edits.len() < self.rebuild_from().max(MANY_MARKED) {
            self.edited(&edits);
        } else {
            self.start_over();
        }
    }

    fn add_effect(&mut self, tiles: &[Pos], effect: Effect) {
        let mut batch = OverlayBatch::default();
        batch.edit(&self.store.overlays, tiles.iter().copied(), |overlay| overlay.plus(effect.into()));
        self.apply(batch);
    }

    fn remove_effect(&mut self, tiles: &[Pos], effect: Effect) {
        let mut batch = OverlayBatch::default();
        batch.edit(&self.store.overlays, tiles.iter().copied(), |overlay| overlay.minus(effect.into()));
        self.apply(batch);
    }

    /// Takes some marks off the map and puts others on, as one edit. Only the tiles that end up
    /// different count as edited, so moving a large mark a little is cheap.
    ///
    /// # Errors
    /// If an area, a level or a cost is outside the [`limits`]; nothing changes then.
    pub fn update_marks(&mut self, removed: &[Mark], added: &[Mark]) -> Result<(), MapError> {
        for mark in removed.iter().chain(added) {
            mark.level.check()?;
            mark.area.is_valid().then_some(()).ok_or(MapError::InvalidArea)?;
            if let Effect::ExtraCost(cost) = mark.effect {
                checked_cost(cost)?;
            }
        }
        let mut batch = OverlayBatch::default();
        for mark in removed {
            batch.edit(&self.store.overlays, mark.tiles(), |overlay| overlay.minus(mark.effect.into()));
        }
        for mark in added {
            batch.edit(&self.store.overlays, mark.tiles(), |overlay| overlay.plus(mark.effect.into()));
        }
        self.apply(batch);
        Ok(())
    }

    /// Blocks tiles for every mover until each obstacle on them is removed. They need not be on the map yet.
    pub fn add_obstacle(&mut self, tiles: &[Pos]) {
        self.add_effect(tiles, Effect::Obstacle);
    }

    /// Takes back one [`Map::add_obstacle`].
    pub fn remove_obstacle(&mut self, tiles: &[Pos]) {
        self.remove_effect(tiles, Effect::Obstacle);
    }

    /// Adds to what the tiles cost every mover.
    ///
    /// # Errors
    /// If the cost is outside the [`limits`].
    pub fn add_extra_cost(&mut self, tiles: &[Pos], cost: f32) -> Result<(), MapError> {
        self.add_effect(tiles, Effect::ExtraCost(checked_cost(cost)?));
        Ok(())
    }

    /// Takes back one [`Map::add_extra_cost`].
    pub fn remove_extra_cost(&mut self, tiles: &[Pos], cost: f32) {
        self.remove_effect(tiles, Effect::ExtraCost(cost));
    }

    /// Adds a link. It works whenever both its ends are on the map and open.
    ///
    /// # Errors
    /// If its cost is outside the [`limits`].
    pub fn add_link(&mut self, link: Link) -> Result<(), MapError> {
        checked_cost(link.cost)?;
        self.store.links.add(link);
        self.edited(&[link.from, link.to]);
        Ok(())
    }

    /// Takes back one [`Map::add_link`].
    pub fn remove_link(&mut self, link: Link) {
        self.store.links.remove(link);
        self.edited(&[link.from, link.to]);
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
    pub fn edits_since(&self, revision: Revision) -> Option<&[Pos]> {
        self.edit_log.since(revision)
    }

    /// Keeps indexes for just these movers and the default one. Equal movers share them, and
    /// invalid ones get none.
    pub fn set_movers<'a>(&mut self, movers: impl IntoIterator<Item = &'a Mover>) {
        let mut old = self.mover_indexes.split_off(1);
        for mover in movers {
            if mover.check().is_ok()
                && !self.mover_indexes.iter().any(|indexes| indexes.mover.has_same_rules(mover))
            {
                self.mover_indexes.push(
                    match old.iter().position(|indexes| indexes.mover.has_same_rules(mover)) {
                        Some(index) => old.swap_remove(index),
                        None => MoverIndex::new(&self.store, mover.without_exceptions()),
                    },
                );
            }
        }
    }

    /// Builds and mends indexes within the budget. Call it once a frame.
    ///
    /// `searched` is the work that searches did since the last call. While edits keep breaking the
    /// dearest index, it gets only a share of that.
    pub fn maintain(&mut self, budget: &mut Budget, searched: u64) {
        for indexes in &mut self.mover_indexes {
            indexes.fill_tables(&self.store, budget);
            indexes.mend_regions(&self.store, budget);
        }
        for indexes in &mut self.mover_indexes {
            indexes.mend_landmarks(&self.store, budget, searched / 8);
        }
    }

    /// Finishes all index work at once, as on a loading screen.
    pub fn settle(&mut self) {
        while !self.is_settled() {
            self.maintain(&mut Budget::unlimited(), u64::MAX);
        }
    }

    /// Whether no index work is left.
    pub fn is_settled(&self) -> bool {
        self.mover_indexes.iter().all(|indexes| indexes.is_settled(&self.store))
    }

    /// What the map takes now.
    pub fn memory(&self) -> Memory {
        Memory {
            grid: self.store.bytes(),
            indexes: self.mover_indexes.iter().map(MoverIndex::bytes).sum(),
            scratch: self.scratch_pool.bytes(),
        }
    }

    #[inline]
    pub(crate) fn graph<'a>(&'a self, mover: &'a Mover) -> Result<Graph<'a>, PathError> {
        let graph = if let Some(indexes) =
            self.mover_indexes.iter().find(|indexes| indexes.mover.has_same_rules(mover))
        {
            if mover.exceptions.is_none() {
                indexes.graph(&self.store)
            } else {
                indexes.graph(&self.store).patched_for(mover)
            }
        } else {
            mover.check()?;
            Graph::new(&self.store, mover, &[], &[])
        };
        if self.store.layout.blocks.is_empty() { Err(PathError::NoMap) } else { Ok(graph) }
    }
}

fn checked_cost(cost: f32) -> Result<f32, MapError> {
    if cost::is_legal(cost) { Ok(cost) } else { Err(MapError::InvalidCost(cost)) }
}
