use crate::{Lattice, MapError, Shape, limits};

impl Shape {
    /// Checks the shape against the [`limits`], without allocating.
    ///
    /// # Errors
    /// If it is empty, too large, too far from the origin, or cannot wrap as asked.
    pub fn check(&self) -> Result<(), MapError> {
        let Self { corner, width, height, lattice, wrap } = *self;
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
}
