//! The map: tiles, links and fields.

use bevy::color::palettes::tailwind::{
    AMBER_300, CYAN_300, LIME_400, ORANGE_400, PINK_400, RED_500, SKY_400, VIOLET_400,
};
use bevy::prelude::*;

use super::canvas::Canvas;
use crate::{FlowField, LayerRule, Mover, NavDirection, NavPos, NavTile, Support};

pub(super) fn draw_tiles(mut canvas: Canvas) {
    let settings = canvas.settings.clone();
    if !(settings.blocked || settings.costs || settings.regions) {
        return;
    }
    for (pos, scale) in canvas.tiles() {
        if settings.costs {
            draw_layer_rules(&mut canvas, &settings.mover, pos, scale);
        }
        match canvas.grid.cost(&settings.mover, pos) {
            // Most of a platformer's map is air.
            None if settings.mover.jump().is_some()
                && canvas.grid.cost(Mover::or_default(None), pos).is_some() => {}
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
        tile.0.one_way.into_iter().for_each(|heading| canvas.arrow(pos, vector(heading), RED_500));
        if tile.is_exit_only() {
            canvas.outline(pos, scale * 0.3, RED_500);
        }
        tile.0.walls().for_each(|side| draw_side(&mut canvas, pos, side, RED_500));
        draw_relief(&mut canvas, &settings.mover, pos, tile);
    }
}

fn vector(way: NavDirection) -> Vec2 {
    IVec2::from(way.offset()).as_vec2()
}

fn draw_side(canvas: &mut Canvas, pos: NavPos, side: NavDirection, color: Srgba) {
    let side = vector(side);
    // Half of the side, at a right angle to its direction as that is drawn.
    let along = if canvas.is_hex(pos) {
        Vec2::new(-side.x - 2.0 * side.y, 2.0 * side.x + side.y) / 6.0
    } else {
        side.perp() / 2.0
    };
    canvas.strip(pos, [side / 2.0 - along, side / 2.0 + along], color);
}

fn draw_layer_rules(canvas: &mut Canvas, mover: &Mover, pos: NavPos, scale: f32) {
    for &(layer, rule) in mover.layers() {
        match rule {
            _ if canvas.grid.layer_cost(layer, pos) == 0.0 => {}
            LayerRule::PassOnly => canvas.outline(pos, scale * 0.8, SKY_400),
            LayerRule::EndsMove => canvas.outline(pos, scale * 0.9, PINK_400),
            _ => {}
        }
    }
}

fn draw_relief(canvas: &mut Canvas, mover: &Mover, pos: NavPos, tile: NavTile) {
    if tile.support().is_some() {
        draw_side(canvas, pos, NavDirection::North, AMBER_300);
    }
    if tile.support() == Some(Support::Ladder) {
        canvas.strip(pos, [Vec2::Y / 2.0, Vec2::Y / -2.0], AMBER_300);
    }
    let Some(((up, down), level)) = mover.get_climb().zip(canvas.grid.map.level(pos.level.core())) else {
        return;
    };
    let is_side = |side: &NavDirection| {
        side.offset().iter().product::<i32>() == 0
            || level.lattice.is_hex() && vector(*side).element_sum() == 0.0
    };
    for side in NavDirection::ALL.into_iter().filter(is_side) {
        let beyond = canvas.grid.map.tile(level.wrapped(level.lattice.shifted(pos.core(), side.offset())));
        let rise = beyond
            .filter(|beyond| beyond.cost.and(tile.entry_cost()).is_some())
            .map(|beyond| i32::from(beyond.height) - i32::from(tile.height()));
        if rise.is_some_and(|rise| rise > up.into() || -rise > down.into()) {
            draw_side(canvas, pos, side, AMBER_300);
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
        if ends.iter().filter_map(|&end| canvas.place(end)).any(|point| view.contains(point)) {
            for end in ends {
                canvas.outline(end, 0.75, VIOLET_400);
            }
            if let ([Some(from), Some(to)], Some(beside)) = (points, canvas.point(ends[0], Vec2::X / 2.0)) {
                canvas.arrow_between([from, to], from.distance(beside), VIOLET_400);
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
