//! How much of each cell some shapes cover.

use std::collections::BTreeMap;

use bevy::prelude::*;
use tilenav::{Lattice, Level, Pos};

use crate::editors::outline::Outline;

/// A cell is sampled on a square of this many points a side.
const SIDE: u8 = 16;
/// A shape counts for this many cells round its tile.
const FURTHEST: f32 = 64.0;

/// The points of a cell that are covered, a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Samples([u16; SIDE as usize]);

impl Samples {
    pub const ALL: Self = Self([u16::MAX; _]);

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|row| self.0[row] | other.0[row]))
    }

    pub fn share(self) -> f32 {
        self.0.iter().map(|row| row.count_ones()).sum::<u32>() as f32 / f32::from(SIDE).powi(2)
    }

    /// Adds the points that a closed outline covers, to the cells that they are in.
    pub fn add(cells: &mut BTreeMap<[i32; 2], Self>, outline: &Outline, lattice: Lattice) {
        let axial = if lattice.is_hex() { Lattice::Hex } else { Lattice::Square };
        let bounds =
            outline.bounds().intersect(Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(FURTHEST)));
        let [low, high] =
            [bounds.min, bounds.max].map(|corner| (corner * f32::from(SIDE)).floor().as_ivec2());
        for point in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y))) {
            // Off the middle, so that no point is on a side of a hex or on a diagonal of a square.
            let place = (point.as_vec2() + Vec2::new(0.49, 0.52)) / f32::from(SIDE);
            if let Some(Pos { x, y, .. }) =
                axial.nearest(place.into(), Level(0)).filter(|_| outline.contains(place))
            {
                // Cells of any shape tile the lattice, so each has every remainder once.
                let bit = point.rem_euclid(IVec2::splat(SIDE.into()));
                cells.entry([x, y]).or_default().0[bit.y as usize] |= 1 << bit.x;
            }
        }
    }
}
