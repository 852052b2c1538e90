use crate::{Lattice, MapError, Shape, Wrap, limits};

impl Shape {
    /// Checks the shape against the [`limits`], without allocating.
    ///
    /// # Errors
    /// If it is empty, too large, too far from the origin, or cannot wrap as asked.
    pub fn check(&self) -> Result<(), MapError> {
        let Self { corner, width, height, lattice, wrap, .. } = *self;
        if width == 0 || height == 0 {
            return Err(MapError::ZeroSize { width, height });
        }
        if width.max(height) > limits::MAX_SIDE || self.area() > limits::MAX_TILES {
            return Err(MapError::TooLarge { width, height });
        }
        if corner.x.unsigned_abs().max(corner.y.unsigned_abs()) > limits::MAX_OFFSET {
            return Err(MapError::TooFar { x: corner.x, y: corner.y });
        }
        let joins = |count: u32, alternates: bool| count >= 3 && !(alternates && count % 2 == 1);
        let columns = matches!(lattice, Lattice::HexColumnOdd | Lattice::HexColumnEven);
        let rows = matches!(lattice, Lattice::HexRowOdd | Lattice::HexRowEven);
        if wrap.x() && !joins(width, columns) || wrap.y() && !joins(height, rows) {
            return Err(MapError::CannotWrap { width, height });
        }
        Ok(())
    }

    /// Checks a rectangle that only bounds a level's chunks, and so may be of any size unless it wraps.
    pub(crate) fn check_as_bounds(&self) -> Result<(), MapError> {
        if self.wrap != Wrap::None {
            return self.check();
        }
        Self { width: self.width.min(1), height: self.height.min(1), ..*self }.check()?;
        let last = |first: i32, count: u32| first.saturating_add_unsigned(count - 1);
        let (x, y) = (last(self.corner.x, self.width), last(self.corner.y, self.height));
        let is_near = x.max(y) < (limits::MAX_OFFSET + limits::MAX_SIDE) as i32;
        is_near.then_some(()).ok_or(MapError::TooFar { x, y })
    }
}
