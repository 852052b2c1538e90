//! Agents: their paths, their failures and the tiles that they hold.

use std::f32::consts::TAU;

use bevy::color::palettes::tailwind::{AMBER_300, EMERALD_400, PINK_400, RED_500, SKY_400};
use bevy::prelude::*;
use tilenav::{Leg, Pos};

use super::canvas::Canvas;
use crate::follow::Knockback;
use crate::order::Order;
use crate::sources::Locator;
use crate::{MotionState, Mover, NavCrowd, NavLevel, NavMotion, NavPlane, NavPos, NoPath, Path, Steering};

/// More failures than this get no regions, which would only paint over each other.
const MOST_EXPLAINED: usize = 2;

pub(super) fn draw_paths(mut canvas: Canvas, paths: Query<(Entity, &Path, &Order)>, locator: Locator) {
    let plane = canvas.grid.plane();
    let (view, shows_paths, shows_goals) = (canvas.view(), canvas.settings.paths, canvas.settings.goals);
    let mut last_range = None;
    // One in a horde has left its path.
    for (entity, path, _) in
        paths.iter().take_while(|_| shows_paths || shows_goals).filter(|it| !it.2.is_led())
    {
        let (to_centre, color) =
            (locator.mover(entity).to_centre(), if path.is_partial() { AMBER_300 } else { Srgba::WHITE });
        for leg in path
            .core
            .corners()
            .windows(2)
            .filter(|leg| shows_paths && !matches!(leg[1].leg, Leg::Link | Leg::LevelStep | Leg::Wrap(_)))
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
            let goal = &path.order.goal;
            let tile = || {
                goal.landmarks().first().and_then(|&tile| Some((tile.level, canvas.point(tile, Vec2::ZERO)?)))
            };
            let centre =
                goal.entity().and_then(|it| Some((locator.level(it), locator.position(it)?))).or_else(tile);
            let range = goal.distances(None).zip(centre).filter(|_| locator.is_disc(entity));
            if let Some((distances, (level, centre))) =
                range.filter(|range| last_range.replace(*range) != Some(*range))
            {
                let rim = path.order.round_target.map_or(0.0, |round| round.radius);
                for radius in [distances.min, distances.max].into_iter().filter(|&radius| radius > 0.0) {
                    draw_circle(&mut canvas, level, centre, radius + rim, color);
                }
            }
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

fn draw_circle(canvas: &mut Canvas, level: NavLevel, centre: Vec3, radius: f32, color: Srgba) {
    const SIDES: u32 = 24;
    let (plane, Some(&placement)) = (canvas.grid.plane(), canvas.grid.placement(level)) else { return };
    let is_in_view =
        canvas.view().inflate(radius * placement.vector(Vec2::ONE).length()).contains(plane.project(centre));
    if is_in_view && canvas.shows(NavPos::default().on(level)) {
        let rim = (0..=SIDES).map(|side| Vec2::from_angle(TAU * side as f32 / SIDES as f32));
        let rim = rim.map(|way| placement.vector(way * radius / placement.lattice.length(way.into())));
        canvas.gizmos.linestrip(rim.map(|way| centre + plane.lift(way, 0.0)), color);
    }
}

pub(super) fn draw_discs(
    mut canvas: Canvas,
    discs: Query<(Entity, &Steering, &NavMotion, Has<Knockback>)>,
    locator: Locator,
) {
    /// The line from its middle reaches where it would be after so many seconds.
    const AHEAD: f32 = 0.25;
    let (view, plane, shows_discs) = (canvas.view(), canvas.grid.plane(), canvas.settings.claims);
    for (entity, steering, motion, is_pushed) in discs.iter().take_while(|_| shows_discs) {
        let (level, Some(middle)) = (locator.level(entity), locator.position(entity)) else { continue };
        let color = match motion.state() {
            _ if is_pushed => AMBER_300,
            MotionState::Stuck => RED_500,
            _ if steering.get_layers() != (1, 1) => SKY_400,
            _ => EMERALD_400,
        };
        for share in [1.0, 0.8].into_iter().take(if steering.get_priority() > 0 { 2 } else { 1 }) {
            draw_circle(&mut canvas, level, middle, share * steering.legal_radius(), color);
        }
        if view.contains(plane.project(middle)) && canvas.shows(NavPos::default().on(level)) {
            canvas.gizmos.line(middle, middle + plane.lift(motion.velocity() * AHEAD, 0.0), color);
        }
    }
}
