//! Goals in continuous space: how far a disc's centre is from the nearest point of a target.

use super::disc::Disc;
use super::spot::Spot;
use crate::geometry::Vector;
use crate::{Area, Goal, Lattice, Map, Pos, Relation};

/// A disc aims so many tiles inside the edges of its range, if that is wide enough.
const MARGIN: f32 = 0.25;
/// No disc stops more exactly than this.
const LEAST_WIDTH: f32 = 0.01;
/// Discs that are pressed together part by up to so many tiles.
const BRINK: f32 = 0.1;

/// What a range is measured to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub(super) area: Area,
    /// From the area's anchor to the middle of a box, and half its sides, in lattice coordinates.
    offset: [f32; 2],
    half: [f32; 2],
    /// It reaches so far beyond that box.
    radius: f32,
}

impl Target {
    /// The whole of each tile of an area.
    pub fn solid(area: Area) -> Self {
        let (offset, half, radius) = area.solid();
        Self { area, offset, half, radius }
    }

    /// A disc, or a point if it has no radius, that counts as standing on an area. `offset` leads from the area's
    /// anchor to its centre, in lattice coordinates.
    pub const fn round(area: Area, offset: [f32; 2], radius: f32) -> Self {
        Self { area, offset, half: [0.0; 2], radius }
    }

    /// Its middle.
    pub(super) fn middle(&self, lattice: Lattice) -> (Pos, Vector) {
        (self.area.anchor(), Vector::from_lattice(lattice, self.offset))
    }
}

/// The distances from a target at which a disc's centre is in its goal.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "described above")]
pub struct Range {
    pub target: Target,
    pub min: f32,
    pub max: f32,
    /// Whether a tile of the target has to be seen from the disc's own.
    pub needs_sight: bool,
}

/// How a disc stands to its target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bearing {
    pub distance: f32,
    pub toward: Vector,
}

impl Range {
    /// How far inside its range a distance is. It is negative outside.
    #[inline]
    pub(super) fn depth(&self, distance: f32) -> f32 {
        let to_max = self.max.max(self.min + LEAST_WIDTH) - distance;
        if self.min > 0.0 { to_max.min(distance - self.min) } else { to_max }
    }

    #[inline]
    pub(super) fn margin(&self) -> f32 {
        ((self.max - self.min).max(LEAST_WIDTH) / 3.0).min(MARGIN)
    }

    /// The direction in which the nearer edge of the range is crossed on the way in.
    #[inline]
    pub(super) fn inward(&self, Bearing { distance, toward }: Bearing) -> Vector {
        if self.min > 0.0 && distance < self.min.midpoint(self.max) { -toward } else { toward }
    }

    /// For a disc that stands on a point of a tile; `None` from another level.
    #[inline]
    pub(super) fn bearing(&self, map: &Map, disc: &Disc, (pos, offset): (Pos, Vector)) -> Option<Bearing> {
        let (lattice, Target { half, radius, .. }) = (disc.spot.lattice, self.target);
        let (anchor, to_middle) = self.target.middle(lattice);
        let level = (anchor.level == pos.level).then(|| map.level(pos.level))??;
        let to_centre = Vector::new(disc.to_centre(), disc.to_centre());
        let way = Vector::from_point(lattice, level.delta(pos, anchor)) + to_middle - offset - to_centre;
        let [x, y] = way.to_lattice(lattice);
        let to_box =
            Vector::from_lattice(lattice, [x - x.clamp(-half[0], half[0]), y - y.clamp(-half[1], half[1])]);
        let toward = [to_box, way].into_iter().map(Vector::unit).find(|&way| way != Vector::ZERO);
        Some(Bearing {
            distance: (to_box.length() - radius).max(0.0),
            toward: toward.unwrap_or(Vector::new(1.0, 0.0)),
        })
    }

    /// Whether those whom a disc presses against would push it out of sight again, as soon as it stopped.
    pub(super) fn is_on_brink(&self, map: &Map, disc: &Disc) -> bool {
        let pushed = Spot { offset: disc.spot.offset + disc.spot.offset.unit() * BRINK, ..disc.spot };
        self.needs_sight
            && disc.touch.anyone
            && pushed
                .under_centre(&disc.rules(map))
                .is_some_and(|it| it.cell.is_some() && !self.allows(map, disc, it.pos))
    }

    /// Whether a disc may end on a tile, if it is at the right distance.
    pub(super) fn allows(&self, map: &Map, disc: &Disc, pos: Pos) -> bool {
        let is_in_sight = || {
            // Tiles are up to so much further apart than bodies.
            let relation = Relation::InSight(self.max + self.target.radius + 2.0 + 2.0 * disc.to_centre());
            map.satisfies(&disc.mover, &Goal::Around { area: self.target.area, relation }, pos)
        };
        disc.may_rest_on(map, pos) && (!self.needs_sight || is_in_sight())
    }
}
