//! Takes the wandering out of a solution.

use super::{Move, Problem};
use crate::Budget;

/// Drops each trip from which a piece comes back to a spot that nobody has needed meanwhile.
pub(super) fn take(problem: &Problem, moves: &mut Vec<Move>, budget: &mut Budget) {
    budget.spend(((10 * moves.len() + problem.spots) * problem.pieces.len()) as u64);
    (0..problem.pieces.len()).for_each(|piece| *moves = without_trips(problem, moves, piece));
}

fn without_trips(problem: &Problem, moves: &[Move], piece: usize) -> Vec<Move> {
    let mut is_kept = vec![true; moves.len()];
    // By tile, when another piece last stepped there; and this piece's moves that are kept so far.
    let (mut needed_at, mut own) = (vec![None; problem.spots], Vec::<usize>::new());
    for (time, step) in moves.iter().enumerate() {
        let body = problem.body(step.piece.into(), step.to);
        if usize::from(step.piece) != piece {
            for &tile in body {
                needed_at[usize::from(tile)] = Some(time);
            }
            continue;
        }
        let needed = body.iter().filter_map(|&tile| needed_at[usize::from(tile)]).max();
        let since = own.partition_point(|&time| Some(time) < needed);
        let departure = own[since..].iter().position(|&time| moves[time].from == step.to);
        own.push(time);
        if let Some(departure) = departure {
            own.drain(since + departure..).for_each(|time| is_kept[time] = false);
        }
    }
    moves.iter().zip(is_kept).filter_map(|(&step, is_kept)| is_kept.then_some(step)).collect()
}
