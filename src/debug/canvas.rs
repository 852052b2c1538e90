//! The tiles in view, and shapes that fit them.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::NavDebug;
use crate::{NavGrid, NavPos};

/// With more tiles in view, only every second, third and so on is drawn.
const MOST_TILES: f32 = 16_000.0;

#[derive(SystemParam)]
pub(super) struct Canvas<'w, 's> {
    pub gizmos: Gizmos<'w, 's>,
    pub grid: Res<'w, NavGrid>,
    pub settings: Res<'w, NavDebug>,
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform), With<Camera2d>>,
}

impl Canvas<'_, '_> {
    /// The part of the world that the cameras show.
    pub fn view(&self) -> Rect {
        let corners =
            self.cameras.iter().filter(|(camera, _)| camera.is_active).flat_map(|(camera, transform)| {
                corners(Rect::new(-1.0, -1.0, 1.0, 1.0))
                    .map(|corner| camera.ndc_to_world(transform, corner.extend(0.5)))
            });
        corners.flatten().fold(Rect::EMPTY, |view, corner| view.union_point(corner.truncate()))
    }

    pub fn shows(&self, pos: NavPos) -> bool {
        self.settings.level.is_none_or(|level| level == pos.level)
    }

    /// The tiles to draw, each with the number of tiles across that it stands for.
    pub fn tiles(&self) -> Vec<(NavPos, f32)> {
        let (view, mut tiles) = (self.view(), Vec::new());
        for (level, bounds) in self
            .grid
            .levels()
            .filter(|(level, _)| self.shows(NavPos::default().on(*level)) && !view.is_empty())
        {
            let Some(placement) = self.grid.placement(level) else { continue };
            let seen = corners(view).into_iter().filter_map(|corner| placement.locate(corner, Vec2::ZERO));
            let seen =
                seen.fold(IRect::EMPTY, |seen, place| seen.union_point(IVec2::new(place.pos.x, place.pos.y)));
            let (low, high) = (
                seen.min.saturating_sub(IVec2::ONE).max(bounds.min),
                seen.max.saturating_add(IVec2::ONE).min(bounds.max),
            );
            let count = (high.saturating_sub(low) + 1).max(IVec2::ZERO).as_vec2().element_product();
            let stride = (count / MOST_TILES).sqrt().ceil().max(1.0);
            // Starting at a multiple keeps the sample still while the camera moves.
            let axis =
                |low: i32, high: i32| (low - low.rem_euclid(stride as i32)..=high).step_by(stride as usize);
            let sample =
                axis(low.y, high.y).flat_map(|y| axis(low.x, high.x).map(move |x| NavPos { x, y, level }));
            tiles.extend(sample.filter(|&pos| self.grid.tile(pos).is_some()).map(|pos| (pos, stride)));
        }
        tiles
    }

    /// The point `offset` from a tile's centre, in lattice coordinates.
    pub fn point(&self, pos: NavPos, offset: Vec2) -> Option<Vec2> {
        Some(self.grid.placement(pos.level).filter(|_| self.shows(pos))?.world(pos.core(), offset).truncate())
    }

    pub fn is_hex(&self, pos: NavPos) -> bool {
        self.grid.placement(pos.level).is_some_and(|placement| placement.lattice.is_hex())
    }

    /// Joins points round a tile, given in lattice coordinates.
    pub fn strip(&mut self, pos: NavPos, offsets: impl IntoIterator<Item = Vec2>, color: impl Into<Color>) {
        let Some(placement) = self.grid.placement(pos.level).filter(|_| self.shows(pos)) else { return };
        self.gizmos.linestrip_2d(
            offsets.into_iter().map(|offset| placement.world(pos.core(), offset).truncate()),
            color,
        );
    }

    pub fn outline(&mut self, pos: NavPos, scale: f32, color: impl Into<Color>) {
        const SQUARE: &[[f32; 2]] = &[[1.5, 1.5], [-1.5, 1.5], [-1.5, -1.5], [1.5, -1.5], [1.5, 1.5]];
        const HEX: &[[f32; 2]] =
            &[[1.0, 1.0], [-1.0, 2.0], [-2.0, 1.0], [-1.0, -1.0], [1.0, -2.0], [2.0, -1.0], [1.0, 1.0]];
        let thirds = if self.is_hex(pos) { HEX } else { SQUARE };
        self.strip(pos, thirds.iter().map(|&corner| Vec2::from(corner) * scale / 3.0), color);
    }

    pub fn cross(&mut self, pos: NavPos, scale: f32, color: impl Into<Color> + Copy) {
        for arm in [Vec2::new(0.3, 0.3), Vec2::new(0.3, -0.3)] {
            self.strip(pos, [arm * scale, -arm * scale], color);
        }
    }

    /// An arrow through a tile's centre, along a lattice vector.
    pub fn arrow(&mut self, pos: NavPos, way: Vec2, color: impl Into<Color>) {
        if let Some((from, to)) = self.point(pos, way * -0.3).zip(self.point(pos, way * 0.3)) {
            self.gizmos.arrow_2d(from, to, color).with_tip_length(from.distance(to) * 0.4);
        }
    }
}

fn corners(Rect { min, max }: Rect) -> [Vec2; 4] {
    [min, min.with_x(max.x), max, min.with_y(max.y)]
}
