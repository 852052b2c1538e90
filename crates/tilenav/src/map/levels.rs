//! Adds, reshapes and removes levels.

use super::Map;
use crate::geometry::{Extent, Point};
use crate::store::{EditBatch, LargeEdit};
use crate::{Budget, Level, MapError, Shape, Wrap, limits};

impl Map {
    /// The levels, in order.
    pub fn levels(&self) -> impl Iterator<Item = Shape> {
        self.store.layout.levels().iter().copied()
    }

    /// The shape of one level.
    #[inline]
    pub fn level(&self, level: Level) -> Option<Shape> {
        self.store.layout.level(level).map(|level| *level.shape)
    }

    /// Adds a level or changes its shape. Tiles that stay on it are kept, and new ones are blocked.
    ///
    /// # Errors
    /// If the shape fails its check, or all levels that were set this way would be too large together.
    pub fn set_level(&mut self, shape: Shape) -> Result<(), MapError> {
        shape.check()?;
        let others = self.whole_levels.iter().filter(|entry| *entry.0 != shape.level());
        if others.map(|entry| entry.1).sum::<u64>() + shape.area() > limits::MAX_TILES {
            return Err(MapError::TooLarge { width: shape.width, height: shape.height });
        }
        self.set_bounds(shape)?;
        self.whole_levels.insert(shape.level(), shape.area());
        Ok(())
    }

    /// Does what [`set_level`](Self::set_level) does, for a world that is loaded in parts. The rectangle may
    /// be of any size, because walls take no memory where they fill a whole square of 32×32.
    ///
    /// To load a part, widen the bounds and set its tiles. To drop it, block them or draw the bounds in.
    /// Either costs what that part does, however large the rest is.
    ///
    /// # Errors
    /// If the rectangle is empty or lies past the [`limits`], or it wraps and fails its check.
    pub fn set_bounds(&mut self, shape: Shape) -> Result<(), MapError> {
        shape.check_as_bounds()?;
        self.whole_levels.remove(&shape.level());
        match self.level(shape.level()) {
            Some(old) if old == shape => {}
            Some(old)
                if (old.lattice, old.is_stacked) != (shape.lattice, shape.is_stacked)
                    || [old.wrap, shape.wrap] != [Wrap::None; 2] =>
            {
                self.renumber(Some(shape));
            }
            old => {
                if old.is_some_and(|old| shape.union(old) != shape) {
                    self.clear_outside(shape.level(), Some(shape));
                }
                self.store.set_level(shape);
                self.edit_log.record_large(LargeEdit::Bounds);
                if let Some(old) = old.filter(|old| old.corner.y != shape.corner.y) {
                    self.move_bottom(shape.level(), old.corner.y.max(shape.corner.y));
                }
            }
        }
        Ok(())
    }

    /// Has platformers read a row that has become, or has ceased to be, the one with no floor under it.
    fn move_bottom(&mut self, level: Level, y: i32) {
        let layout = &self.store.layout;
        for indexed in self.movers.iter_mut().filter(|indexed| indexed.index.mover.jump().is_some()) {
            let chunks = layout.chunks().map(|chunk| layout.key(chunk).extent());
            let rows: Vec<Extent> = chunks
                .filter(|chunk| chunk.level == level && (chunk.low.y..=chunk.high.y).contains(&y))
                .map(|chunk| Extent { low: Point { y, ..chunk.low }, high: Point { y, ..chunk.high }, level })
                .collect();
            let work = indexed.index.note_edits(&self.store, &rows);
            indexed.index.read_edits(&self.store, &mut Budget::new(work.min(super::MOST_AT_ONCE)));
        }
    }

    /// Removes a level, if it exists.
    pub fn remove_level(&mut self, level: Level) {
        if self.level(level).is_some() {
            self.clear_outside(level, None);
            self.store.remove_level(level);
            self.whole_levels.remove(&level);
            self.edit_log.record_large(LargeEdit::Bounds);
        }
    }

    fn clear_outside(&mut self, level: Level, kept: Option<Shape>) {
        let mut batch = EditBatch::new(&self.store.layout);
        self.store.clear_outside(level, kept, &mut batch);
        self.finish_edit(&batch);
    }
}
