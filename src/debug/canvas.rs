//! The tiles in view, and shapes that fit them.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::NavDebug;
use crate::{NavGrid, NavPlane, NavPos};

/// With more tiles in view, only every second, third and so on is drawn.
const MOST_TILES: f32 = 16_000.0;

/// The sine of the lowest angle at which the ground is looked at.
const FLATTEST: f32 = 0.1;
/// In tiles. Lines lie this far above the ground, so that it does not hide them.
const HOVER: f32 = 0.03;

#[derive(SystemParam)]
pub(super) struct Canvas<'w, 's> {
    pub gizmos: Gizmos<'w, 's>,
    pub grid: Res<'w, NavGrid>,
    pub settings: Res<'w, NavDebug>,
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform, Has<Camera2d>)>,
}

impl Canvas<'_, '_> {
    /// The part of the plane that the cameras show.
    pub fn view(&self) -> Rect {
        let mut view = Rect::EMPTY;
        for (camera, transform, is_2d) in self.cameras.iter().filter(|camera| camera.0.is_active) {
            let at_depth = |depth| {
                corners(Rect::new(-1.0, -1.0, 1.0, 1.0))
                    .map(|corner| camera.ndc_to_world(transform, corner.extend(depth)))
            };
            let seen: Vec<Vec2> = match self.grid.plane() {
                NavPlane::XY => {
                    at_depth(0.5).into_iter().flatten().filter(|_| is_2d).map(Vec3::truncate).collect()
                }
                NavPlane::XZ => {
                    let rays =
                        at_depth(1.0).into_iter().zip(at_depth(0.01)).filter_map(|(near, far)| near.zip(far));
                    self.ground_seen(
                        &rays.map(|(near, far)| (near, (far - near).normalize_or_zero())).collect::<Vec<_>>(),
                    )
                }
            };
            view = seen.into_iter().fold(view, |view, point| view.union_point(point));
        }
        view
    }

    /// Where rays meet the lowest level, or give out toward the horizon, and where they start.
    fn ground_seen(&self, rays: &[(Vec3, Vec3)]) -> Vec<Vec2> {
        let floors = self.grid.levels().filter_map(|(level, area)| {
            Some(self.grid.placement(level)?.world(NavPos::new(area.min.x, area.min.y).core(), Vec2::ZERO).z)
        });
        let Some(floor) = floors.reduce(f32::min).filter(|_| rays.iter().any(|ray| ray.1.y < 0.0)) else {
            return Vec::new();
        };
        let ends = |&(from, way): &(Vec3, Vec3)| {
            [from, from + way * (from.y - floor).abs() / (-way.y).max(FLATTEST)]
        };
        rays.iter().flat_map(ends).map(Vec3::xz).collect()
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
    pub fn point(&self, pos: NavPos, offset: Vec2) -> Option<Vec3> {
        let placement = self.grid.placement(pos.level).filter(|_| self.shows(pos))?;
        let point = placement.world(pos.core(), offset);
        let above = match self.grid.plane() {
            NavPlane::XY => 0.0,
            NavPlane::XZ => {
                point.z + self.grid.rise(pos).unwrap_or(0.0) + HOVER * placement.vector(Vec2::X).length()
            }
        };
        Some(self.grid.plane().lift(point.truncate(), above))
    }

    /// A tile's centre in the plane.
    pub fn place(&self, pos: NavPos) -> Option<Vec2> {
        self.point(pos, Vec2::ZERO).map(|point| self.grid.plane().project(point))
    }

    pub fn is_hex(&self, pos: NavPos) -> bool {
        self.grid.placement(pos.level).is_some_and(|placement| placement.lattice.is_hex())
    }

    /// Joins points round a tile, given in lattice coordinates.
    pub fn strip(&mut self, pos: NavPos, offsets: impl IntoIterator<Item = Vec2>, color: impl Into<Color>) {
        let points: Vec<Vec3> = offsets.into_iter().filter_map(|offset| self.point(pos, offset)).collect();
        self.gizmos.linestrip(points, color);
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
            self.arrow_between([from, to], from.distance(to) * 0.4, color);
        }
    }

    /// Its tip lies flat in the plane.
    pub fn arrow_between(&mut self, [from, to]: [Vec3; 2], tip: f32, color: impl Into<Color>) {
        let (plane, color) = (self.grid.plane(), color.into());
        let back = (from - to).normalize_or_zero() * tip * std::f32::consts::FRAC_1_SQRT_2;
        let aside =
            plane.lift(plane.project(back).try_normalize().unwrap_or(Vec2::X).perp() * back.length(), 0.0);
        self.gizmos.line(from, to, color);
        self.gizmos.linestrip([to + back + aside, to, to + back - aside], color);
    }
}

fn corners(Rect { min, max }: Rect) -> [Vec2; 4] {
    [min, min.with_x(max.x), max, min.with_y(max.y)]
}
