//! The outlines of Tiled's shapes.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{ObjectData, ObjectShape};
use bevy_ecs_tilemap::tiles::TileFlip;

use crate::editors::outline::Outline;
use crate::editors::sides::flipped_point;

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

/// A collision shape of a picture of this size. `then` gets its points as shares of that size, from the middle.
pub(super) fn collision_outline(
    shape: &ObjectData,
    size: Vec2,
    flip: TileFlip,
    then: impl Fn(Vec2) -> Vec2,
) -> Outline {
    let from_middle = |point: Vec2| point / size + Vec2::new(-0.5, 0.5);
    outline_of(
        shape,
        |point| point * Vec2::new(1.0, -1.0),
        |point| then(flipped_point(from_middle(point), flip)),
    )
}
