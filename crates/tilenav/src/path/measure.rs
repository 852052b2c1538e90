//! How long the parts of a path are.

use super::{Cursor, Leg, Path};

impl Path {
    /// How many tiles of walking lie between a tile of the path and the next one. A link has no length,
    /// and a jump or a fall that of the straight line between its ends.
    pub fn step_length(&self, from: Cursor, to: Cursor) -> f32 {
        let Some(end) = self.corners.get(to.corner()) else { return 0.0 };
        match end.leg {
            Leg::Start | Leg::Link => 0.0,
            Leg::LevelStep => end.lattice.level_step_length(from.pos, to.pos),
            Leg::Walk(way) | Leg::Wrap(way) => end.lattice.length(way.offset().map(|axis| axis as f32)),
            Leg::Line | Leg::Escape | Leg::Jump | Leg::Fall => {
                let delta = end.lattice.point(to.pos) - end.lattice.point(from.pos);
                let (before, after) = (self.offset(from), self.offset(to));
                end.lattice
                    .length([delta.x as f32 + after[0] - before[0], delta.y as f32 + after[1] - before[1]])
            }
        }
    }

    /// Each tile after `cursor`, with the [length](Self::step_length) of the step onto it.
    pub fn steps_after(&self, cursor: Cursor) -> impl Iterator<Item = (Cursor, f32)> {
        self.onward(cursor)
            .skip(1)
            .scan(cursor, |last, next| Some((next, self.step_length(std::mem::replace(last, next), next))))
    }

    /// How many tiles of walking lie between a tile of the path and its end.
    pub fn length_after(&self, cursor: Cursor) -> f64 {
        let mut from = cursor.pos;
        let legs = self.corners.iter().enumerate().skip(cursor.corner()).map(|(index, end)| {
            let start = std::mem::replace(&mut from, end.pos);
            let delta = end.lattice.point(end.pos) - end.lattice.point(start);
            let offset = if index == cursor.corner() { self.offset(cursor) } else { [0.0; 2] };
            match end.leg {
                Leg::LevelStep => end.lattice.level_step_length(start, end.pos).into(),
                _ if delta.x == 0 && delta.y == 0 => 0.0,
                Leg::Start | Leg::Link => 0.0,
                Leg::Wrap(way) => end.lattice.euclidean(way.delta()),
                Leg::Escape => f64::from(if end.lattice.is_hex() {
                    delta.hex_steps()
                } else {
                    delta.x.abs() + delta.y.abs()
                }),
                Leg::Walk(_) | Leg::Line | Leg::Jump | Leg::Fall => {
                    end.lattice.length([delta.x as f32 - offset[0], delta.y as f32 - offset[1]]).into()
                }
            }
        });
        legs.sum()
    }
}
