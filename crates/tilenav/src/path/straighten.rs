//! Reorders runs of steps so that a path turns less and costs no more.

use super::plain_ground::{Ground, along_run};
use super::price::{length, sum_along};
use super::trace::append;
use super::{Corner, Leg};
use crate::Direction;
use crate::index::Graph;
use crate::store::{Cell, LevelLayout};

type Run = (Direction, i32);

/// Returns what that has saved, which is nothing for a cheapest path.
pub(super) fn straighten(
    graph: &Graph,
    corners: &[Corner],
    even_cost: Option<f32>,
    straight: &mut Vec<Corner>,
) -> f64 {
    let mut saved = 0.0;
    let mut swapped = |from, turn, to| {
        swapped(graph, even_cost, from, turn, to).map(|(turn, saving)| {
            saved += saving;
            turn
        })
    };
    for &corner in corners {
        append(straight, corner);
        // Of three runs whose first and last are parallel, swapping two saves a turn.
        while let [.., a, b, c, d] = straight[..]
            && matches!((c.leg, d.leg), (Leg::Walk(_), Leg::Walk(_)))
            && b.leg == d.leg
        {
            let (kept, replaced) = if let Some(turn) = swapped(b, c, d) {
                (2, [turn, Corner { leg: c.leg, ..d }])
            } else if let Some(turn) = swapped(a, b, c) {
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
    saved
}

/// The turn between `from` and `to` with the two runs taken in the other order, and what that saves, if it is no costlier.
fn swapped(
    graph: &Graph,
    even_cost: Option<f32>,
    from: Corner,
    turn: Corner,
    to: Corner,
) -> Option<(Corner, f64)> {
    let (Leg::Walk(first), Leg::Walk(second), lattice) = (turn.leg, to.leg, to.lattice) else { return None };
    let (start, old, end) = (lattice.point(from.pos), lattice.point(turn.pos), lattice.point(to.pos));
    let (first, second) = ((first, (old - start).square_steps()), (second, (end - old).square_steps()));
    let level = graph.layout().level(to.pos.level)?;
    let cell = level.stored_cell(start)?;
    let saving = match even_cost.map_or(Ground::Unknown, |_| along_runs(graph, level, cell, [second, first]))
    {
        Ground::Plain(_) => 0.0,
        Ground::Blocked => return None,
        Ground::Unknown => {
            let (new, old) =
                (cost(graph, level, cell, [second, first])?, cost(graph, level, cell, [first, second])?);
            (new <= old * (1.0 + 1e-12)).then_some(old - new)?
        }
    };
    Some((Corner { pos: lattice.pos(start + (end - old), to.pos.level), ..to }, saving))
}

fn along_runs(graph: &Graph, level: LevelLayout, from: Cell, [first, second]: [Run; 2]) -> Ground {
    match along_run(graph, level, from, first.0, first.1) {
        Ground::Plain(turn) => along_run(graph, level, turn, second.0, second.1),
        other => other,
    }
}

fn cost(graph: &Graph, level: LevelLayout, from: Cell, [first, second]: [Run; 2]) -> Option<f64> {
    let (turn, first_sum) = sum_along(graph, level, from, first.0, first.1)?;
    let (_, second_sum) = sum_along(graph, level, turn, second.0, second.1)?;
    Some(
        length(graph, level.lattice(), first.0) * first_sum
            + length(graph, level.lattice(), second.0) * second_sum,
    )
}
