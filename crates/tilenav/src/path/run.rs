use super::{Cursor, Leg, Path};
use crate::{Direction, Lattice};

/// The tiles of a straight leg after one of them. It has no need of the path, which is far away in memory.
#[derive(Clone, Debug)]
pub struct Run {
    cursor: Cursor,
    lattice: Lattice,
    direction: Direction,
    left: u32,
}

impl Path {
    /// The rest of the leg that a tile lies on; `None` unless that leg is a [`Leg::Walk`].
    #[inline]
    #[doc(hidden)]
    pub fn run_after(&self, cursor: Cursor) -> Option<Run> {
        let end = self.corners.get(cursor.corner())?;
        let (Leg::Walk(direction), lattice) = (end.leg, end.lattice) else { return None };
        let left = lattice
            .run(lattice.point(end.pos) - lattice.point(cursor.pos))
            .filter(|run| run.0 == direction)?
            .1;
        Some(Run { cursor, lattice, direction, left: left as u32 })
    }
}

impl Iterator for Run {
    type Item = Cursor;

    #[inline]
    fn next(&mut self) -> Option<Cursor> {
        self.left = self.left.checked_sub(1)?;
        let Cursor { corner, pos } = self.cursor;
        let pos = self.lattice.pos(self.lattice.point(pos) + self.direction.delta(), pos.level);
        self.cursor.pos = pos;
        Some(Cursor { corner, pos })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Run {}
