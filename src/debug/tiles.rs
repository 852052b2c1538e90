//! The map: tiles, links and fields.

use bevy::color::palettes::tailwind::{CYAN_300, LIME_400, ORANGE_400, RED_500, VIOLET_400};
use bevy::prelude::*;

use super::canvas::Canvas;
use crate::{FlowField, NavDirection, NavPos};

pub(super) fn draw_tiles(mut canvas: Canvas) {
    let settings = canvas.settings.clone();
    if !(settings.blocked || settings.costs || settings.regions) {
        return;
    }
    for (pos, scale) in canvas.tiles() {
        match canvas.grid.cost(&settings.mover, pos) {
            None if settings.blocked => canvas.cross(pos, scale, RED_500),
            Some(cost) if settings.costs && cost != 1.0 => {
                let size = (0.25 + 0.15 * cost.log2().abs()).min(0.7);
                canvas.outline(pos, scale * size, if cost > 1.0 { ORANGE_400 } else { LIME_400 });
            }
            _ => {}
        }
        if let Some(region) = settings.regions.then(|| canvas.grid.region(&settings.mover, pos)).flatten() {
            canvas.outline(pos, scale * 0.85, Hsla::sequential_dispersed(region.0).with_alpha(0.7));
        }
        let Some(tile) = canvas.grid.tile(pos).filter(|_| settings.blocked) else { continue };
        let vector = |way: NavDirection| IVec2::from(way.offset()).as_vec2();
        tile.0.one_way.into_iter().for_each(|heading| canvas.arrow(pos, vector(heading), RED_500));
        if tile.is_exit_only() {
            canvas.outline(pos, scale * 0.3, RED_500);
        }
        for side in tile.0.walls().map(vector) {
            // Half of the side, at a right angle to its direction as that is drawn.
            let along = if canvas.is_hex(pos) {
                Vec2::new(-side.x - 2.0 * side.y, 2.0 * side.x + side.y) / 6.0
            } else {
                side.perp() / 2.0
            };
            canvas.strip(pos, [side / 2.0 - along, side / 2.0 + along], RED_500);
        }
    }
}

pub(super) fn draw_links(mut canvas: Canvas) {
    let (view, is_on) = (canvas.view(), canvas.settings.links);
    let links: Vec<_> = canvas
        .grid
        .map
        .links()
        .take_while(|_| is_on)
        .map(|link| [link.from, link.to].map(NavPos::of))
        .collect();
    for ends in links {
        let points = ends.map(|end| canvas.point(end, Vec2::ZERO));
        if points.iter().flatten().any(|&point| view.contains(point)) {
            for end in ends {
                canvas.outline(end, 0.75, VIOLET_400);
            }
            if let ([Some(from), Some(to)], Some(beside)) = (points, canvas.point(ends[0], Vec2::X / 2.0)) {
                canvas.gizmos.arrow_2d(from, to, VIOLET_400).with_tip_length(from.distance(beside));
            }
        }
    }
}

pub(super) fn draw_fields(mut canvas: Canvas, fields: Query<&FlowField>) {
    if !canvas.settings.fields || fields.is_empty() {
        return;
    }
    for (pos, scale) in canvas.tiles() {
        for next in fields.iter().filter_map(|field| field.next(pos)) {
            let Some(lattice) = canvas.grid.placement(pos.level).map(|placement| placement.lattice) else {
                continue;
            };
            let [from, to] = [pos, next].map(|pos| IVec2::from(lattice.coordinates(pos.core())));
            if next.level == pos.level && (to - from).abs().max_element() == 1 {
                canvas.arrow(pos, (to - from).as_vec2() * scale, CYAN_300.with_alpha(0.6));
            }
        }
    }
}
