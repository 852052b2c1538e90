//! The outlines of Tiled's shapes.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{ObjectData, ObjectShape};
use bevy_ecs_tilemap::tiles::TileFlip;

use crate::editors::outline::Outline;
use crate::sources::flipped_point;

/// How many corners stand for a round shape.
const ROUND: u8 = 32;

/// An object's outline. `in_view` takes its pixels to a view with y up, in which it is rotated, and `then` goes on from there.
pub(super) fn outline_of(
    object: &ObjectData,
    in_view: impl Fn(Vec2) -> Vec2,
    then: impl Fn(Vec2) -> Vec2,
) -> Outline {
    let rim = || {
        (0..ROUND)
            .map(|step| Vec2::from_angle((f32::from(step) + 0.5) * std::f32::consts::TAU / f32::from(ROUND)))
    };
    let corners: Vec<Vec2> = match object.shape {
        ObjectShape::Rect { width, height } | ObjectShape::Text { width, height, .. } => {
            Outline::corners_of(Rect::new(0.0, 0.0, width, height)).into()
        }
        ObjectShape::Ellipse { width, height } => {
            rim().map(|way| (way + 1.0) * Vec2::new(width, height) / 2.0).collect()
        }
        ObjectShape::Capsule { width, height } => {
            let (half, radius) = (Vec2::new(width, height) / 2.0, width.min(height) / 2.0);
            rim().map(|way| half + way * radius + way.signum() * (half - radius)).collect()
        }
        ObjectShape::Polygon { ref points } | ObjectShape::Polyline { ref points } => {
            points.iter().copied().map(Vec2::from).collect()
        }
        ObjectShape::Point(..) => vec![Vec2::ZERO],
    };
    let origin = in_view(Vec2::new(object.x, object.y));
    Outline {
        corners: corners
            .into_iter()
            .map(|corner| then(origin + turn_of(object).rotate(in_view(corner))))
            .collect(),
        is_closed: !matches!(object.shape, ObjectShape::Polyline { .. }),
    }
}

/// In a view with y up.
pub(super) fn turn_of(object: &ObjectData) -> Vec2 {
    Vec2::from_angle(-object.rotation.to_radians())
}

/// The picture that a tile's collision shapes were drawn on.
#[derive(Clone, Copy)]
pub(super) struct Backdrop {
    pub size: Vec2,
    /// The size of the diamond at its bottom left, if its tileset is isometric. Shapes lie along that.
    pub diamond: Option<Vec2>,
    pub flip: TileFlip,
}

impl Backdrop {
    /// `then` gets the shape's points as shares of the picture's size, from its middle.
    pub fn outline_of(self, shape: &ObjectData, then: impl Fn(Vec2) -> Vec2) -> Outline {
        let top_left = Vec2::new(-0.5, 0.5) * self.size;
        let origin =
            top_left + self.diamond.map_or(Vec2::ZERO, |cell| Vec2::new(cell.x / 2.0, cell.y - self.size.y));
        let in_view =
            |point| self.diamond.map_or(point * Vec2::new(1.0, -1.0), |cell| along_diamond(cell, point));
        outline_of(shape, in_view, |point| then(flipped_point((origin + point) / self.size, self.flip)))
    }
}

/// Isometric pixels in a view with y up. Both of their axes count a cell's height for a cell.
pub(super) fn along_diamond(cell: Vec2, Vec2 { x, y }: Vec2) -> Vec2 {
    Vec2::new((x - y) * cell.x / cell.y, -x - y) / 2.0
}
