//! Pulls a grid path taut, one stretch of equally costly tiles at a time. A step with a toll stays as it is.

use super::price::is_line_clear;
use super::trace::append;
use super::{Corner, Leg};
use crate::geometry::Point;
use crate::index::Graph;
use crate::store::LevelLayout;

/// A change that saves less than this many tiles is not worth its line checks.
const WORTHWHILE: f64 = 0.03;
/// Where a bend and its neighbours span no more tiles than this, each one is tried for it.
const SCANNED_AREA: i32 = 64;

pub(super) fn pull(graph: &Graph, corners: &[Corner], taut: &mut Vec<Corner>, bends: &mut [Vec<Point>; 2]) {
    let mut stretch: Option<Stretch> = None;
    let mut from = corners[0];
    let has_tolls = graph.has_tolls();
    taut.push(from);
    for &to in &corners[1..] {
        if let (Leg::Walk(direction), Some(level)) = (to.leg, graph.layout().level(to.pos.level)) {
            let (mut at, end) = (to.lattice.point(from.pos), to.lattice.point(to.pos));
            let is_toll_free = |at: Point| {
                let cells = || level.cell_at(at).zip(level.cell_at(at + direction.delta()));
                !has_tolls || cells().is_some_and(|(from, to)| graph.is_toll_free(from, to, direction))
            };
            while at != end {
                if !is_toll_free(at) {
                    stretch.take().inspect(|stretch| stretch.finish(bends, taut));
                    at = at + direction.delta();
                    append(taut, Corner { pos: to.lattice.pos(at, to.pos.level), ..to });
                    continue;
                }
                let cost_at = |point| level.cell_at(point).map_or(0.0, |cell| graph.cost(cell));
                let tile_cost = cost_at(at + direction.delta());
                if stretch.is_none_or(|stretch| stretch.tile_cost != tile_cost) {
                    stretch.inspect(|stretch| stretch.finish(bends, taut));
                    stretch = Some(Stretch { graph, level, tile_cost });
                    bends[0].clear();
                    bends[0].push(at);
                }
                at = if graph.uniform_cost().is_some() && !has_tolls { end } else { at + direction.delta() };
                while at != end && cost_at(at + direction.delta()) == tile_cost && is_toll_free(at) {
                    at = at + direction.delta();
                }
                bends[0].push(at);
            }
        } else {
            stretch.take().inspect(|stretch| stretch.finish(bends, taut));
            taut.push(to);
        }
        from = to;
    }
    stretch.inspect(|stretch| stretch.finish(bends, taut));
}

#[derive(Clone, Copy)]
struct Stretch<'a> {
    graph: &'a Graph<'a>,
    level: LevelLayout<'a>,
    tile_cost: f32,
}

impl Stretch<'_> {
    fn sees(&self, from: Point, to: Point) -> bool {
        from != to && is_line_clear(self.graph, self.level, from, to, self.tile_cost)
    }

    fn length(&self, from: Point, to: Point) -> f64 {
        self.level.lattice().euclidean(to - from)
    }

    fn finish(&self, [bends, spare]: &mut [Vec<Point>; 2], taut: &mut Vec<Corner>) {
        self.skip_bends(bends, spare);
        self.cut_corners(spare, bends);
        self.skip_bends(bends, spare);
        let (lattice, level) = (self.level.lattice(), self.level.shape.level());
        for pair in spare.windows(2) {
            // A slope may be too steep for a diagonal step, and not for a line.
            let can_walk = || super::price::run_cost(self.graph, self.level, pair[0], pair[1]).is_some();
            let leg = match lattice.run(pair[1] - pair[0]) {
                // A mover whose own diagonal steps cost more, are banned or are up to a hook takes a line instead.
                Some((direction, _))
                    if !direction.is_diagonal() || self.has_true_diagonals() && can_walk() =>
                {
                    Leg::Walk(direction)
                }
                Some((direction, _)) if !self.sees(pair[0], pair[1]) => Leg::Walk(direction),
                _ => Leg::Line,
            };
            append(taut, Corner { pos: lattice.pos(pair[1], level), lattice, leg });
        }
    }

    fn has_true_diagonals(&self) -> bool {
        !self.graph.has_hook()
            && self.graph.diagonal == crate::cost::ROOT_TWO
            && self.graph.mover.diagonals != crate::Diagonals::Never
    }

    /// Drops each bend whose neighbours see each other.
    fn skip_bends(&self, bends: &[Point], kept: &mut Vec<Point>) {
        kept.clear();
        for &next in bends {
            while let [.., before, _] = kept[..]
                && self.sees(before, next)
            {
                kept.pop();
            }
            kept.push(next);
        }
    }

    /// Moves each bend toward the wall that it goes round, and splits it if the wall is blunt.
    fn cut_corners(&self, bends: &[Point], cut: &mut Vec<Point>) {
        cut.clear();
        cut.push(bends[0]);
        for pair in bends[1..].windows(2) {
            self.cut_corner(pair[0], pair[1], 2, cut);
        }
        cut.push(bends[bends.len() - 1]);
    }

    fn cut_corner(&self, bend: Point, next: Point, splits: u32, cut: &mut Vec<Point>) {
        let before = cut[cut.len() - 1];
        if self.sees(before, next) {
            return;
        }
        let bend = self.tighten(before, bend, next);
        let reach = self.length(before, bend).min(self.length(bend, next));
        let mut back = reach / 2.0;
        while splits > 0 && back >= 1.5 {
            let (enter, leave) = (self.toward(bend, before, back), self.toward(bend, next, back));
            let old = self.length(before, bend) + self.length(bend, next);
            let new = self.length(before, enter) + self.length(enter, leave) + self.length(leave, next);
            if old - new < 4.0 * WORTHWHILE {
                break;
            }
            if self.sees(enter, leave) && self.sees(before, enter) && self.sees(leave, next) {
                self.cut_corner(enter, leave, splits - 1, cut);
                return self.cut_corner(leave, next, splits - 1, cut);
            }
            back /= 2.0;
        }
        cut.push(bend);
    }

    /// The tile about `distance` from `from` on the way to `to`.
    fn toward(&self, from: Point, to: Point, distance: f64) -> Point {
        let (delta, share) = (to - from, distance / self.length(from, to));
        from + Point {
            x: (f64::from(delta.x) * share).round() as i32,
            y: (f64::from(delta.y) * share).round() as i32,
        }
    }

    /// Finds a better tile for a bend: any between near neighbours, and else one along its legs.
    fn tighten(&self, before: Point, mut bend: Point, next: Point) -> Point {
        let via = |point| self.length(before, point) + self.length(point, next);
        let mut best = via(bend);
        // The line that is more likely to be blocked is checked first.
        let mut try_move = |bend: &mut Point, to: Point, [first, second]: [Point; 2]| {
            let is_open =
                || self.level.cell_at(to).is_some_and(|cell| self.graph.cost(cell) == self.tile_cost);
            let sees = |end: Point| if end == before { self.sees(before, to) } else { self.sees(to, next) };
            let length = via(to);
            let is_better = length < best - WORTHWHILE && is_open() && sees(first) && sees(second);
            if is_better {
                (*bend, best) = (to, length);
            }
            is_better
        };
        let (low, high) = (before.min(bend).min(next), before.max(bend).max(next));
        if (high.x - low.x + 1) * (high.y - low.y + 1) <= SCANNED_AREA {
            for to in Point::span(low, high) {
                try_move(&mut bend, to, [before, next]);
            }
            return bend;
        }
        for ends in [[before, next], [next, before]] {
            let mut stride = self.length(bend, ends[1]) / 2.0;
            while stride >= 1.5 {
                let to = self.toward(bend, ends[1], stride);
                try_move(&mut bend, to, ends);
                stride /= 2.0;
            }
        }
        for _ in 0..4 {
            let (around, mut sides) = (bend, self.level.lattice().directions());
            if !sides.any(|side| try_move(&mut bend, around + side.delta(), [before, next])) {
                break;
            }
        }
        bend
    }
}
