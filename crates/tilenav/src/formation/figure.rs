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
    pub(super) fn slots(self, stances: &[Vector], spacing: f32) -> Vec<Vector> {
        if self == Self::AsTheyStand {
            return stances.iter().map(|stance| stance.at_most(MAX_FORMATION_WIDTH / 2.0)).collect();
        }
        let mut members: Vec<usize> = (0..stances.len()).collect();
        members.sort_by(|&a, &b| stances[b].x.total_cmp(&stances[a].x));
        let (mut slots, mut rest, mut rows) = (vec![Vector::ZERO; stances.len()], &mut members[..], 0);
        while !rest.is_empty() {
            let columns = match self {
                Self::Block(columns) => columns as usize,
                Self::Wedge => rows + 1,
                Self::Line | Self::AsTheyStand => usize::MAX,
            };
            let columns = columns.clamp(1, (MAX_FORMATION_WIDTH / spacing) as usize);
            let (row, others) = rest.split_at_mut(columns.min(rest.len()));
            row.sort_by(|&a, &b| stances[a].y.total_cmp(&stances[b].y));
            // A short row stays in the files of those before it.
            let width = if rows == 0 || self == Self::Wedge { row.len() } else { columns };
            let first = ((width - row.len()) / 2) as f32 - (width - 1) as f32 / 2.0;
            for (column, &member) in row.iter().enumerate() {
                slots[member] = Vector::new(-(rows as f32), first + column as f32) * spacing;
            }
            rest = others;
            rows += 1;
        }
        let to_middle = slots.iter().map(|slot| slot.x).sum::<f32>() / slots.len().max(1) as f32;
        for slot in &mut slots {
            slot.x -= to_middle;
        }
        uncross(stances, &mut slots, |&slot| slot);
        slots
    }
}

/// The nearest heading along which tiles lie side by side.
pub(super) fn along_lattice(lattice: Lattice, heading: Vector) -> Vector {
    let steps = Direction::ALL.map(|direction| Vector::from_point(lattice, direction.delta()));
    let sides = steps.into_iter().filter(|step| step.length() < 1.1);
    sides.max_by(|a, b| a.dot(heading).total_cmp(&b.dot(heading))).unwrap_or(heading)
}
