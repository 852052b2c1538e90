//! Agents: their paths, their failures and the tiles that they hold.

use std::f32::consts::TAU;

use bevy::color::palettes::tailwind::{AMBER_300, EMERALD_400, PINK_400, RED_500, SKY_400};
use bevy::prelude::*;
use tilenav::{Leg, Pos};

use super::canvas::Canvas;
use crate::sources::Locator;
use crate::{MotionState, Mover, NavCrowd, NavMotion, NavPlane, NavPos, NoPath, Path, Steering};

/// More failures than this get no regions, which would only paint over each other.
const MOST_EXPLAINED: usize = 2;

pub(super) fn draw_paths(mut canvas: Canvas, paths: Query<(Entity, &Path)>, locator: Locator) {
    let plane = canvas.grid.plane();
    let (view, shows_paths, shows_goals) = (canvas.view(), canvas.settings.paths, canvas.settings.goals);
    for (entity, path) in paths.iter().take_while(|_| shows_paths || shows_goals) {
        let (to_centre, color) =
            (locator.mover(entity).to_centre(), if path.is_partial() { AMBER_300 } else { Srgba::WHITE });
        for leg in path
            .core
            .corners()
            .windows(2)
            .filter(|leg| shows_paths && !matches!(leg[1].leg, Leg::Link | Leg::Wrap(_)))
        {
            if let [Some(from), Some(to)] =
                [leg[0].pos, leg[1].pos].map(|pos| canvas.point(NavPos::of(pos), to_centre))
                && !Rect::from_corners(plane.project(from), plane.project(to))
                    .inflate(1e-3)
                    .intersect(view)
                    .is_empty()
            {
                let (start, end) = (leg[0].pos, leg[1].pos);
                match leg[1]
                    .leg
                    .is_airborne()
                    .then(|| canvas.grid.map.flight(&locator.mover(entity).0, start, end))
                    .flatten()
                {
                    Some(flight) => {
                        let arc =
                            (0..=24).map(|step| Vec2::from(flight.offset_at(step as f32 / 24.0)) + to_centre);
                        canvas.strip(NavPos::of(start), arc, color);
                    }
                    None if plane == NavPlane::XZ => {
                        draw_over_ground(&mut canvas, &locator.mover(entity), start, [from, to], color);
                    }
                    None => canvas.gizmos.line(from, to, color),
                }
            }
        }
        if shows_goals {
            for (pos, scale) in
                path.order.goal.landmarks().into_iter().map(|pos| (pos, 0.8)).chain([(path.end(), 0.5)])
            {
                if canvas.place(pos).is_some_and(|point| view.contains(point)) {
                    canvas.outline(pos, scale, color);
                }
            }
        }
    }
}

/// A straight leg that rises and falls with the tiles under it.
fn draw_over_ground(canvas: &mut Canvas, mover: &Mover, start: Pos, [from, to]: [Vec3; 2], color: Srgba) {
    let (grid, level) = (&canvas.grid, NavPos::of(start).level);
    let Some(placement) = grid.placement(level) else { return };
    let ground = |point: Vec3| grid.ground_at(mover, level, point.xz());
    let (hover, steps) = (
        from.y - ground(from).unwrap_or(from.y),
        (2.0 * placement.tiles((to - from).xz())).clamp(1.0, 256.0).ceil(),
    );
    let points = (0..=steps as u32).map(|step| from.lerp(to, step as f32 / steps));
    let points: Vec<Vec3> =
        points.map(|point| point.with_y(ground(point).map_or(point.y, |ground| ground + hover))).collect();
    canvas.gizmos.linestrip(points, color);
}

pub(super) fn draw_failures(mut canvas: Canvas, failures: Query<(Entity, &NoPath)>, locator: Locator) {
    if !canvas.settings.failures || failures.is_empty() {
        return;
    }
    let tiles = canvas.tiles();
    for (index, (entity, failure)) in failures.iter().enumerate() {
        let (mover, goal) = (&*locator.mover(entity), &failure.order.goal);
        let start = failure.order.start.or_else(|| locator.tile(&canvas.grid, entity));
        let goal = goal.landmarks().first().copied().or_else(|| locator.tile(&canvas.grid, goal.entity()?));
        for (end, color, scale) in [(start, SKY_400, 0.8), (goal, PINK_400, 0.6)] {
            let Some(end) = end else { continue };
            for scale in [1.0, 1.1, 1.2] {
                canvas.outline(end, scale, color);
            }
            if canvas.grid.cost(mover, end).is_none() {
                canvas.cross(end, 1.6, color);
            }
            let Some(region) = canvas.grid.region(mover, end).filter(|_| index < MOST_EXPLAINED) else {
                continue;
            };
            for &(pos, stride) in &tiles {
                if canvas.grid.region(mover, pos) == Some(region) {
                    canvas.outline(pos, scale * stride, color.with_alpha(0.6));
                }
            }
        }
    }
}

pub(super) fn draw_claims(mut canvas: Canvas, crowd: Res<NavCrowd>) {
    if !canvas.settings.claims || crowd.is_empty() {
        return;
    }
    for (pos, _) in canvas.tiles() {
        if crowd.standing_on(pos).is_some() {
            canvas.outline(pos, 0.9, EMERALD_400);
        } else if crowd.entering(pos).is_some() {
            canvas.outline(pos, 0.45, EMERALD_400);
        }
    }
}

pub(super) fn draw_discs(
    mut canvas: Canvas,
    discs: Query<(Entity, &Steering, &NavMotion)>,
    locator: Locator,
) {
    const SIDES: u32 = 24;
    /// The line from its middle reaches where it would be after so many seconds.
    const AHEAD: f32 = 0.25;
    let (view, plane, shows_discs) = (canvas.view(), canvas.grid.plane(), canvas.settings.claims);
    for (entity, steering, motion) in discs.iter().take_while(|_| shows_discs) {
        let level = locator.level(entity);
        let Some((middle, &placement)) = locator.position(entity).zip(canvas.grid.placement(level)) else {
            continue;
        };
        let radius = steering.legal_radius();
        let is_in_view =
            view.inflate(radius * placement.vector(Vec2::ONE).length()).contains(plane.project(middle));
        if is_in_view && canvas.shows(NavPos::default().on(level)) {
            let rim = (0..=SIDES).map(|side| Vec2::from_angle(TAU * side as f32 / SIDES as f32));
            let rim = rim.map(|way| placement.vector(way * radius / placement.lattice.length(way.into())));
            let color = if motion.state() == MotionState::Stuck { RED_500 } else { EMERALD_400 };
            canvas.gizmos.linestrip(rim.map(|way| middle + plane.lift(way, 0.0)), color);
            canvas.gizmos.line(middle, middle + plane.lift(motion.velocity() * AHEAD, 0.0), color);
        }
    }
}
