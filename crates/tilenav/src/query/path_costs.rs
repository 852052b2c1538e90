//! What a path costs on the map as it is now, and whether edits have touched it.

use crate::geometry::Point;
use crate::path::price::{checked, leg_cost};
use crate::{Corner, Cursor, Leg, Map, Mover, Path, Pos, cost};

impl Map {
    /// What the whole path would cost the mover now; `None` if it is cut.
    pub fn price(&self, mover: &Mover, path: &Path) -> Option<f32> {
        let graph = self.graph(mover).ok()?;
        let steps = checked(&graph, &path.corners)?;
        Some((steps * f64::from(mover.straight)) as f32 + mover.report(path.all_tolls(&graph)?))
    }

    /// Whether edits to these tiles cut the path after `cursor`, or changed a tile that it enters.
    pub fn affects(&self, mover: &Mover, path: &Path, cursor: Cursor, edits: &[Pos]) -> bool {
        let Ok(graph) = self.graph(mover) else { return true };
        let body = graph.body();
        (cursor.corner().max(1)..path.corners.len()).any(|index| {
            let (begin, end) = (path.corners[index - 1], path.corners[index]);
            let first = if index == cursor.corner() {
                cursor
            } else {
                Cursor { corner: index as u32 - 1, pos: begin.pos }
            };
            let Some(shape) = self.level(end.pos.level) else { return true };
            let (a, b) = (end.lattice.point(first.pos), end.lattice.point(end.pos));
            let rise = mover.jump().filter(|_| end.leg == Leg::Jump).map_or(0, |jump| jump.up() as i32);
            let (low, high) = (a.min(b) - Point::splat(1), a.max(b) + body + Point { x: 0, y: rise });
            let is_near = |edit: &Pos| {
                let point = end.lattice.point(*edit);
                let is_local = shape.wrap == crate::Wrap::None && !end.leg.leaves_plane();
                let is_floor = mover.needs_floor() && edit.level.raised(1) == Some(end.pos.level);
                !is_local || (edit.level == end.pos.level || is_floor) && point.max(low).min(high) == point
            };
            if first.pos == end.pos || !edits.iter().any(is_near) {
                return false;
            }
            let is_edited = |tile: Cursor| {
                edits.iter().filter(|edit| edit.level == tile.pos.level).any(|&edit| {
                    let Point { x, y } = shape.delta(tile.pos, edit);
                    (0..body.x).contains(&x) && (0..body.y).contains(&y)
                })
            };
            let mut entered = path.onward(first).skip(1).take_while(|tile| tile.corner() == index);
            let is_cut = || match end.leg {
                // The rest of a line does not start at a tile's centre.
                Leg::Line => leg_cost(&graph, begin.pos, end).is_none(),
                _ => leg_cost(&graph, first.pos, end).is_none(),
            };
            // A way through walls is allowed only from inside one, and a leap may enter any tile near it.
            end.leg.is_airborne()
                || entered.any(is_edited)
                || end.leg == Leg::Escape && is_edited(first)
                || is_cut()
        })
    }

    /// What the path costs the mover now, from its start up to each of its tiles. The list ends early
    /// if the path is cut.
    pub fn costs_along(&self, mover: &Mover, path: &Path) -> Vec<f32> {
        self.costs_until(mover, path, f32::INFINITY)
    }

    pub(super) fn costs_until(&self, mover: &Mover, path: &Path, most: f32) -> Vec<f32> {
        let Ok(graph) = self.graph(mover) else { return Vec::new() };
        let (mut last, mut sum) = (path.start(), 0.0);
        let mut tolls = path.has_tolls(&graph).then(|| path.tolls(&graph));
        let costs = path.steps_after(last).map_while(|(tile, length)| {
            let (from, end) = (std::mem::replace(&mut last, tile).pos, path.corners[tile.corner()]);
            sum += match end.leg {
                Leg::Escape if tile.pos != end.pos => 1.0,
                Leg::Line | Leg::Escape => f64::from(length * graph.cost(graph.open_cell(tile.pos)?)),
                _ => leg_cost(&graph, from, Corner { pos: tile.pos, ..end })?,
            };
            if let Some(tolls) = &mut tolls {
                let last_turn = if path.after(tile).is_none() { path.last_turn(&graph) } else { 0 };
                sum += (tolls.next()?? + last_turn) as f64 / cost::STRAIGHT as f64;
            }
            Some((sum * f64::from(mover.straight)) as f32)
        });
        [0.0].into_iter().chain(costs.take_while(|&cost| cost <= most)).collect()
    }
}
