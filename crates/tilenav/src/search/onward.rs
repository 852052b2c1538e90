//! Which steps out of a cell are worth taking, given the one by which it was entered.

use crate::Direction;
use crate::geometry::Directions;
use crate::rules::Exits;

/// By whether the cell is smooth, the heading, and the legal steps.
pub(super) struct Onward([[[Directions; 256]; 8]; 2]);

#[derive(Clone, Copy)]
enum Pruning {
    OnlyTheWayBack,
    Canonical,
}

static ALL_BUT_BACK: Onward = Onward::new(Pruning::OnlyTheWayBack);
static CANONICAL: Onward = Onward::new(Pruning::Canonical);

impl Onward {
    const fn new(pruning: Pruning) -> Self {
        let (mut table, mut index) = ([[[Directions::NONE; 256]; 8]; 2], 0);
        while index < 2 * 8 * 256 {
            let (is_smooth, heading) = (index >= 8 * 256, Direction::from_index(index / 256));
            // Seen from the heading, with the step straight ahead as the lowest bit.
            let steps = (index as u8).rotate_right(heading as u32);
            let kept = match pruning {
                Pruning::OnlyTheWayBack => !0b0001_0000,
                // The parent has a cheaper step of its own to any tile behind a sharp turn.
                Pruning::Canonical if !is_smooth => 0b1100_0111,
                Pruning::Canonical if heading.is_diagonal() => 0b1000_0011,
                // A turn is forced where the diagonal that leads back is barred.
                Pruning::Canonical => {
                    1 | ((!steps >> 3 & 1) * 0b0000_0110) | ((!steps >> 5 & 1) * 0b1100_0000)
                }
            };
            table[is_smooth as usize][heading as usize][index as usize % 256] =
                Directions((steps & kept).rotate_left(heading as u32));
            index += 1;
        }
        Self(table)
    }

    #[inline]
    pub fn for_steps(prunes: bool, is_hex: bool) -> &'static Self {
        if prunes && !is_hex { &CANONICAL } else { &ALL_BUT_BACK }
    }

    /// The cell must not be near thin walls or one-way tiles.
    #[inline]
    pub fn of(&self, exits: Exits, heading: Direction) -> Directions {
        self.0[usize::from(exits.is_smooth())][heading as usize][usize::from(exits.steps.0)]
    }
}
