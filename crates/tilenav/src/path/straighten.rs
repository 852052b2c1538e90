//! Reorders runs of steps so that a path turns less and costs the same.

use super::plain_ground::{Ground, along_run};
use super::price::run_cost;
use super::trace::append;
use super::{Corner, Leg};
use crate::geometry::Point;
use crate::index::Graph;
use crate::store::{Cell, LevelLayout};

pub(super) fn straighten(
    graph: &Graph,
    corners: &[Corner],
    even_cost: Option<f32>,
    straight: &mut Vec<Corner>,
) {
    for &corner in corners {
        append(straight, corner);
        // Of three runs whose first and last are parallel, swapping two saves a turn.
        while let [.., a, b, c, d] = straight[..]
            && matches!((c.leg, d.leg), (Leg::Walk(_), Leg::Walk(_)))
            && b.leg == d.leg
        {
            let (kept, replaced) = if let Some(turn) = swapped(graph, even_cost, b, c, d) {
                (2, [turn, Corner { leg: c.leg, ..d }])
            } else if let Some(turn) = swapped(graph, even_cost, a, b, c) {
                (3, [turn, d])
            } else {
                break;
            };
            straight.truncate(straight.len() - kept);
            for corner in replaced {
                append(straight, corner);
            }
        }
    }
}

/// The turn between `from` and `to` with the two runs taken in the other order, if that is no dearer.
fn swapped(graph: &Graph, even_cost: Option<f32>, from: Corner, turn: Corner, to: Corner) -> Option<Corner> {
    let level = graph.layout().level(to.pos.level)?;
    let [start, old, end] = [from, turn, to].map(|corner| to.lattice.point(corner.pos));
    let new = start + (end - old);
    let cost = |via| Some(run_cost(graph, level, start, via)? + run_cost(graph, level, via, end)?);
    let ground = even_cost.map_or(Ground::Unknown, |_| {
        let runs = [(to.leg, end - old), (turn.leg, old - start)];
        level.stored_cell(start).map_or(Ground::Blocked, |cell| along_runs(graph, level, cell, runs))
    });
    let is_no_dearer = match ground {
        Ground::Plain(_) => true,
        Ground::Blocked => false,
        Ground::Unknown => cost(new)? <= cost(old)? * (1.0 + 1e-12),
    };
    is_no_dearer.then(|| Corner { pos: to.lattice.pos(new, to.pos.level), ..to })
}

fn along_runs(graph: &Graph, level: LevelLayout, from: Cell, runs: [(Leg, Point); 2]) -> Ground {
    runs.into_iter().fold(Ground::Plain(from), |ground, (leg, delta)| match (ground, leg) {
        (Ground::Plain(cell), Leg::Walk(way)) => {
            along_run(graph, level, cell, way, delta.x.abs().max(delta.y.abs()))
        }
        (Ground::Plain(_), _) => Ground::Unknown,
        (other, _) => other,
    })
}
