//! Which tile a body counts as standing on.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Direction, Pos};

use crate::{Mover, NavGrid};

/// How many tiles deep a body may be in another tile, and still count as on its own. A diagonal step
/// runs through a corner of four tiles, so rounding alone can put an agent in any of them.
const GRAZING: f32 = 0.15;

impl NavGrid {
    /// The same point, counted from a tile that it only just misses: an open one of the `expected`, or
    /// else any open one if its own is blocked. Past a joined edge it is on the far side.
    pub(crate) fn footing(
        &self,
        mover: &Mover,
        place: Place,
        expected: impl Iterator<Item = Pos> + Clone,
    ) -> Place {
        let Some(level) = self.map.level(place.pos.level) else { return place };
        let (place, offset) = (Place { pos: level.wrapped(place.pos), ..place }, Vec2::from(place.offset));
        let is_open = |pos| self.map.cost(&mover.0, pos).is_some();
        let is_expected = |pos| expected.clone().any(|tile| tile == pos) && is_open(pos);
        if offset.abs().element_sum() <= 0.5 - GRAZING || is_expected(place.pos) {
            return place;
        }
        let depth = |beyond: Vec2| {
            if level.lattice.is_hex() {
                (level.lattice.length(beyond.into()).powi(2) - level.lattice.length(place.offset).powi(2))
                    / 2.0
            } else {
                (beyond.abs() - 0.5).max(Vec2::ZERO).length()
            }
        };
        let grazed = Direction::ALL.into_iter().filter_map(|way| {
            let beyond = offset - IVec2::from(way.offset()).as_vec2();
            let pos = || level.lattice.shifted(place.pos, way.offset());
            (depth(beyond) <= GRAZING).then(|| (depth(beyond), Place { pos: pos(), offset: beyond.into() }))
        });
        let nearest = |accepts: &dyn Fn(Pos) -> bool| {
            grazed
                .clone()
                .filter(|other| accepts(other.1.pos))
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|other| other.1)
        };
        let other = nearest(&is_expected);
        let or_nearest =
            |accepts: &dyn Fn(Pos) -> bool| if accepts(place.pos) { Some(place) } else { nearest(accepts) };
        // A platformer also fits in the air.
        let fits = |pos| mover.jump().is_some() && self.map.foothold(&mover.0, pos).is_some();
        other.or_else(|| or_nearest(&is_open)).or_else(|| or_nearest(&fits)).unwrap_or(place)
    }
}
