//! Reorders runs of steps so that a path turns less and costs the same.

use super::price::run_cost;
use super::trace::append;
use super::{Corner, Leg};
use crate::index::Graph;

pub(super) fn straighten(graph: &Graph, corners: &[Corner], straight: &mut Vec<Corner>) {
    for &corner in corners {
        append(straight, corner);
        // Of three runs whose first and last are parallel, swapping two saves a turn.
        while let [.., a, b, c, d] = straight[..]
            && matches!((c.leg, d.leg), (Leg::Walk(_), Leg::Walk(_)))
            && b.leg == d.leg
        {
            let (kept, replaced) = if let Some(turn) = swapped(graph, b, c, d) {
                (2, [turn, Corner { leg: c.leg, ..d }])
            } else if let Some(turn) = swapped(graph, a, b, c) {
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
fn swapped(graph: &Graph, from: Corner, turn: Corner, to: Corner) -> Option<Corner> {
    let block = graph.layout().level(to.pos.level)?;
    let [start, old, end] = [from, turn, to].map(|corner| to.lattice.point(corner.pos));
    let new = start + (end - old);
    let cost = |via| Some(run_cost(graph, block, start, via)? + run_cost(graph, block, via, end)?);
    let new_cost = cost(new)?;
    let is_no_dearer = graph.uniform_cost().is_some() || new_cost <= cost(old)? * (1.0 + 1e-12);
    is_no_dearer.then(|| Corner { pos: to.lattice.pos(new, to.pos.level), ..to })
}
