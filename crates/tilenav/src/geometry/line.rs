use std::cmp::Ordering;

use super::{Direction, Lattice, Point};

/// The side to which a line is shifted by a hair, so that it never hits a corner exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nudge {
    Left,
    Right,
}

impl Nudge {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];
}

/// The sides that a straight line between two tile centres crosses, in order.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    lattice: Lattice,
    delta: Point,
    at: Point,
    nudge: Nudge,
}

impl Line {
    pub fn new(lattice: Lattice, delta: Point, nudge: Nudge) -> Self {
        Self { lattice, delta, at: Point::default(), nudge }
    }

    /// The rest of the line after one of its tiles; `None` if that is nowhere near it.
    pub fn resumed_at(self, at: Point) -> Option<Self> {
        let [x, y, dx, dy] = [at.x, at.y, self.delta.x, self.delta.y].map(i64::from);
        let along = self.lattice.double_dot(at, self.delta);
        let is_near = (x * dy - y * dx).abs() <= dx.abs() + dy.abs()
            && (0..=self.lattice.double_dot(self.delta, self.delta)).contains(&along);
        is_near.then_some(Self { at, ..self })
    }

    /// How far along the line a side of the current tile lies, as a fraction.
    fn crossing(&self, side: Direction) -> (i64, i64) {
        let normal = side.delta();
        (self.lattice.double_dot(self.at, normal) + 1, self.lattice.double_dot(self.delta, normal))
    }

    fn order(&self, a: Direction, b: Direction) -> Ordering {
        let ((a_over, a_under), (b_over, b_under)) = (self.crossing(a), self.crossing(b));
        (a_over * b_under).cmp(&(b_over * a_under)).then_with(|| {
            let a_is_left = a.delta().y * b.delta().x > a.delta().x * b.delta().y;
            if a_is_left == (self.nudge == Nudge::Left) { Ordering::Less } else { Ordering::Greater }
        })
    }
}

impl Iterator for Line {
    type Item = Direction;

    fn next(&mut self) -> Option<Direction> {
        if self.at == self.delta {
            return None;
        }
        let ahead = self.lattice.sides().filter(|&side| self.crossing(side).1 > 0);
        let side = ahead.min_by(|&a, &b| self.order(a, b))?;
        self.at = self.at + side.delta();
        Some(side)
    }
}
