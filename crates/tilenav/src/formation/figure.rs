//! The shapes of formations, and who takes which slot.

use super::pairing::uncross;
use crate::geometry::Vector;
use crate::limits::MAX_FORMATION_WIDTH;
use crate::{Direction, Lattice};

/// The shape of a formation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Figure {
    /// Rows of so many. The last may be short.
    Block(u32),
    /// All abreast.
    Line,
    /// One in front, two behind it, then three, and so on.
    Wedge,
    /// The shape that the members stand in when they get the order.
    AsTheyStand,
}

impl Figure {
    /// The slot of each member. Both they and the stances are in tiles ahead of the middle and to the left of it.
    pub(super) fn slots(self, stances: &[Vector], widths: &[f32], spacing: f32) -> Vec<Vector> {
        if self == Self::AsTheyStand {
            return stances.iter().map(|stance| stance.at_most(MAX_FORMATION_WIDTH / 2.0)).collect();
        }
        // The smallest stand at the spacing, and all others leave as much room between them.
        let narrowest = widths.iter().copied().fold(f32::MAX, f32::min);
        let room = (spacing - narrowest).max(0.0);
        let pitch = |a: f32, b: f32| a.midpoint(b) + room;
        let mut members: Vec<usize> = (0..stances.len()).collect();
        members.sort_by(|&a, &b| stances[b].x.total_cmp(&stances[a].x));
        let (mut slots, mut rest, mut rows) = (vec![Vector::ZERO; stances.len()], &mut members[..], 0);
        let (mut ahead, mut last_depth) = (0.0, None);
        while !rest.is_empty() {
            let columns = match self {
                Self::Block(columns) => columns as usize,
                Self::Wedge => rows + 1,
                Self::Line | Self::AsTheyStand => usize::MAX,
            };
            let widest = rest.iter().take(columns).map(|&member| widths[member]).fold(narrowest, f32::max);
            let columns = columns.clamp(1, (MAX_FORMATION_WIDTH / (widest + room)) as usize);
            let (row, others) = rest.split_at_mut(columns.min(rest.len()));
            row.sort_by(|&a, &b| stances[a].y.total_cmp(&stances[b].y));
            let depth = row.iter().map(|&member| widths[member]).fold(0.0, f32::max);
            ahead -= last_depth.replace(depth).map_or(0.0, |last| pitch(last, depth));
            let pitches = row.array_windows().map(|&[a, b]| pitch(widths[a], widths[b]));
            // A short row stays in the files of those before it.
            let is_off_files = rows > 0 && self != Self::Wedge && (columns - row.len()) % 2 == 1;
            let mut aside =
                -(pitches.clone().sum::<f32>() + if is_off_files { narrowest + room } else { 0.0 }) / 2.0;
            for (&member, pitch) in row.iter().zip(pitches.chain([0.0])) {
                slots[member] = Vector::new(ahead, aside);
                aside += pitch;
            }
            rest = others;
            rows += 1;
        }
        let to_middle = slots.iter().map(|slot| slot.x).sum::<f32>() / slots.len().max(1) as f32;
        for slot in &mut slots {
            slot.x -= to_middle;
        }
        // Only those of one width fit into each other's slots.
        members.sort_by(|&a, &b| widths[a].total_cmp(&widths[b]).then(a.cmp(&b)));
        for alike in members.chunk_by(|&a, &b| widths[a] == widths[b]) {
            let (starts, mut ends): (Vec<_>, Vec<_>) =
                alike.iter().map(|&member| (stances[member], slots[member])).unzip();
            uncross(&starts, &mut ends, |&slot| slot);
            alike.iter().zip(ends).for_each(|(&member, slot)| slots[member] = slot);
        }
        slots
    }
}

/// The nearest heading along which tiles lie side by side.
pub(super) fn along_lattice(lattice: Lattice, heading: Vector) -> Vector {
    let steps = Direction::ALL.map(|direction| Vector::from_point(lattice, direction.delta()));
    let sides = steps.into_iter().filter(|step| step.length() < 1.1);
    sides.max_by(|a, b| a.dot(heading).total_cmp(&b.dot(heading))).unwrap_or(heading)
}
