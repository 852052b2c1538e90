//! How much of each cell the collision shapes of a tile cover.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use tilenav::{Lattice, Level, Pos, Shape};

use crate::editors::outline::{Cover, Outline};

/// A cell is sampled on a square of this many points a side.
const SIDE: u8 = 16;
/// A shape counts for this many cells round its tile.
const FURTHEST: f32 = 64.0;

/// A share may be this much too small, as the points along a slope fall to either side.
const SLACK: f32 = 1.0 / 30.0;

/// The points of a cell that are covered, a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Samples([u16; SIDE as usize]);

impl Samples {
    pub const ALL: Self = Self([u16::MAX; _]);

    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|row| self.0[row] | other.0[row]))
    }

    pub fn count(self) -> u32 {
        self.0.iter().map(|row| row.count_ones()).sum()
    }

    pub fn reaches(self, share: f32) -> bool {
        self.count() as f32 / f32::from(SIDE).powi(2) + SLACK >= share
    }
}

/// Cells count from the tile's own, on a plain square or hex lattice.
pub(super) struct Coverage {
    pub lattice: Lattice,
    pub cells: BTreeMap<Pos, Samples>,
    /// The two cells beside each thin wall.
    pub walls: BTreeSet<[Pos; 2]>,
}

impl Coverage {
    pub fn of(outlines: impl Iterator<Item = Outline>, map: Lattice) -> Self {
        let lattice = if map.is_hex() { Lattice::Hex } else { Lattice::Square };
        let mut coverage = Self { lattice, cells: BTreeMap::new(), walls: BTreeSet::new() };
        for outline in outlines {
            let Cover { tiles, walls } = outline.cover(&Shape::new(1, 1).lattice(lattice));
            if !outline.is_closed {
                coverage.cells.extend(tiles.iter().map(|&pos| (pos, Samples::ALL)));
            }
            // Whether a thick shape blocks is for its share to say.
            if tiles.is_empty() || !outline.is_closed {
                coverage.walls.extend(walls);
            }
            coverage.sample(&outline);
        }
        coverage
    }

    fn sample(&mut self, outline: &Outline) {
        let bounds =
            outline.bounds().intersect(Rect::from_center_half_size(Vec2::ZERO, Vec2::splat(FURTHEST)));
        let [low, high] =
            [bounds.min, bounds.max].map(|corner| (corner * f32::from(SIDE)).floor().as_ivec2());
        for point in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y))) {
            // Off the middle, so that no point is on a side of a hex or on a diagonal of a square.
            let place = (point.as_vec2() + Vec2::new(0.49, 0.52)) / f32::from(SIDE);
            if let Some(cell) =
                self.lattice.nearest(place.into(), Level(0)).filter(|_| outline.contains(place))
            {
                // Cells of any shape tile the lattice, so each has every remainder once.
                let bit = point.rem_euclid(IVec2::splat(SIDE.into()));
                self.cells.entry(cell).or_default().0[bit.y as usize] |= 1 << bit.x;
            }
        }
    }
}
