//! The sides of tiles: which lies between two, and where a flip takes it.

use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TileFlip;
use tilenav::{Direction, Lattice};

use crate::NavTile;
use crate::grid::Placement;

fn all_sides(lattice: Lattice) -> impl Iterator<Item = Direction> {
    Direction::ALL.into_iter().filter(move |&side| NavTile::OPEN.with_wall(side).0.check(lattice).is_ok())
}

#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(crate) fn side_between(lattice: Lattice, [from, to]: [tilenav::Pos; 2]) -> Option<Direction> {
    all_sides(lattice).find(|side| lattice.shifted(from, side.offset()) == to)
}

/// Where a point of a tile's picture is drawn. It counts from the middle, with y up.
pub(crate) fn flipped_point(point: Vec2, flip: TileFlip) -> Vec2 {
    let Vec2 { x, y } = if flip.d { -point.yx() } else { point };
    Vec2::new(if flip.x { -x } else { x }, if flip.y { -y } else { y })
}

/// A tile whose thin walls and one-way heading are flipped with its picture.
pub(crate) fn flipped_tile(tile: NavTile, flip: TileFlip, placement: &Placement) -> NavTile {
    let drawn = |side: Direction| placement.vector(IVec2::from(side.offset()).as_vec2()).normalize_or_zero();
    // A side that these tiles lack stays, so that it is reported.
    if flip == TileFlip::default() || tile.0.check(placement.lattice).is_err() {
        return tile;
    }
    NavTile(tile.0.with_sides_moved(|side| {
        let likeness = |other: &Direction| drawn(*other).dot(flipped_point(drawn(side), flip));
        all_sides(placement.lattice).max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(side)
    }))
}

pub(super) fn has_sides(tile: NavTile) -> bool {
    tile.get_one_way().is_some() || tile.walls().chain(tile.fences()).next().is_some()
}
