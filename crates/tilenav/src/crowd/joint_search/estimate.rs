//! How far the pieces are from their targets, alone and in pairs.
//!
//! What a pair needs beyond its two lone ways tells that they must change places, and where they can.
//! That is a pattern database (Culberson and Schaeffer 1998) for each pair.

use super::{Problem, Spot};
use crate::Budget;

pub(super) const NO_WAY: u16 = u16::MAX;
/// A move that one piece makes for another counts this many times, since all else is easy to undo.
const GIVING_WAY: i32 = 4;

#[derive(Clone, Debug)]
pub(super) struct Estimate {
    /// By kind and spot: the spots from which one move leads there.
    entries: Vec<Vec<Vec<Spot>>>,
    /// By piece and spot: the moves to its target.
    alone: Vec<Vec<u16>>,
    /// By pair, and then by both spots: the further moves that the two need together. Empty until worked out.
    together: Vec<Vec<u16>>,
    spots: usize,
}

impl Estimate {
    pub fn new(problem: &Problem, budget: &mut Budget) -> Self {
        let entries = problem.kinds.iter().map(|kind| {
            let mut entries = vec![Vec::new(); problem.spots];
            for (exits, from) in kind.exits.iter().zip(0..) {
                for &to in exits {
                    entries[usize::from(to)].push(from);
                }
            }
            entries
        });
        let count = problem.pieces.len();
        let mut estimate = Self {
            entries: entries.collect(),
            alone: vec![Vec::new(); count],
            together: vec![Vec::new(); count * (count - 1) / 2],
            spots: problem.spots,
        };
        (0..count).for_each(|piece| estimate.set_target(problem, piece));
        budget.spend((problem.spots * (60 * problem.kinds.len() + 12 * count)) as u64);
        estimate
    }

    /// Takes note of a piece's target, and forgets its pairs.
    pub fn set_target(&mut self, problem: &Problem, piece: usize) {
        let (target, entries) = (problem.pieces[piece].target, &self.entries[problem.pieces[piece].kind]);
        self.alone[piece] =
            target.map_or_else(|| vec![0; self.spots], |target| distances(entries, [target], |_| true));
        for other in (0..self.alone.len()).filter(|&other| other != piece) {
            self.together[pair(piece.min(other), piece.max(other))] = Vec::new();
        }
    }

    #[inline]
    pub fn alone(&self, piece: usize, spot: Spot) -> u16 {
        self.alone[piece][usize::from(spot)]
    }

    /// The earliest two pieces, of which one has a target, that have not been worked out together.
    pub fn missing_pair(&self, problem: &Problem) -> Option<[usize; 2]> {
        let count = problem.pieces.len();
        let mut pairs = (0..count).flat_map(|first| (first + 1..count).map(move |second| [first, second]));
        pairs.find(|&[first, second]| {
            self.together[pair(first, second)].is_empty()
                && problem.pieces[first].target.or(problem.pieces[second].target).is_some()
        })
    }

    /// Searches back from the targets of two pieces, and tells whether they can get there with no others about.
    pub fn add_pair(&mut self, problem: &Problem, [first, second]: [usize; 2], budget: &mut Budget) -> bool {
        const UNSEEN: u16 = NO_WAY - 1;
        let spots = self.spots;
        let index = |[a, b]: [Spot; 2]| usize::from(a) * spots + usize::from(b);
        let (mut moves, mut covering) = (vec![UNSEEN; spots * spots], vec![Vec::new(); spots]);
        for spot in 0..spots as Spot {
            problem.body(second, spot).iter().for_each(|&tile| covering[usize::from(tile)].push(spot));
        }
        for a in 0..spots as Spot {
            for &b in problem.body(first, a).iter().flat_map(|&tile| &covering[usize::from(tile)]) {
                moves[index([a, b])] = NO_WAY;
                budget.spend(1);
            }
        }
        let ends =
            |piece: usize| problem.pieces[piece].target.map_or(0..spots as Spot, |spot| spot..spot + 1);
        let mut open: Vec<[Spot; 2]> = ends(first).flat_map(|a| ends(second).map(move |b| [a, b])).collect();
        open.retain(|&both| moves[index(both)] == UNSEEN);
        for &both in &open {
            moves[index(both)] = 0;
        }
        let (entries, mut done) = ([first, second].map(|piece| &self.entries[problem.pieces[piece].kind]), 0);
        let mut beyond = vec![NO_WAY; spots * spots];
        while let Some(&[a, b]) = open.get(done) {
            let here = moves[index([a, b])];
            beyond[index([a, b])] = here.saturating_sub(self.alone(first, a) + self.alone(second, b));
            let mut visit = |both| {
                if moves[index(both)] == UNSEEN {
                    moves[index(both)] = (here + 1).min(UNSEEN - 1);
                    open.push(both);
                }
            };
            entries[0][usize::from(a)].iter().for_each(|&a| visit([a, b]));
            entries[1][usize::from(b)].iter().for_each(|&b| visit([a, b]));
            done += 1;
        }
        budget.spend((20 * done + 40 * spots + spots * spots / 4) as u64);
        let is_possible = beyond[index([first, second].map(|piece| problem.pieces[piece].start))] != NO_WAY;
        self.together[pair(first, second)] = beyond;
        is_possible
    }

    /// The terms of the estimate in which a piece on that spot has a part.
    #[inline]
    pub fn share(&self, places: &[Spot], piece: usize, spot: Spot) -> i32 {
        let earlier: i32 = (0..piece).map(|other| self.beyond(pair(other, piece), places[other], spot)).sum();
        let later: i32 =
            (piece + 1..places.len()).map(|other| self.beyond(pair(piece, other), spot, places[other])).sum();
        i32::from(self.alone(piece, spot)) + GIVING_WAY * (earlier + later)
    }

    /// The estimate for some pieces, in rising order, as if there were no others.
    pub fn of_some(&self, pieces: &[usize], spots: &[Spot]) -> u32 {
        let with_earlier = |index: usize| {
            let (piece, spot) = (pieces[index], spots[index]);
            let beyond: i32 =
                (0..index).map(|other| self.beyond(pair(pieces[other], piece), spots[other], spot)).sum();
            u32::from(self.alone(piece, spot)) + 2 * beyond as u32
        };
        (0..pieces.len()).map(with_earlier).sum()
    }

    #[inline]
    fn beyond(&self, pair: usize, a: Spot, b: Spot) -> i32 {
        self.together[pair].get(usize::from(a) * self.spots + usize::from(b)).map_or(0, |&moves| moves.into())
    }
}

#[inline]
fn pair(first: usize, second: usize) -> usize {
    second * (second - 1) / 2 + first
}

/// By spot: the fewest moves from any of the starts.
pub(super) fn distances(
    exits: &[Vec<Spot>],
    starts: impl IntoIterator<Item = Spot>,
    is_open: impl Fn(Spot) -> bool,
) -> Vec<u16> {
    let (mut moves, mut open, mut done) = (vec![NO_WAY; exits.len()], Vec::from_iter(starts), 0);
    for &start in &open {
        moves[usize::from(start)] = 0;
    }
    while let Some(&spot) = open.get(done) {
        for &next in &exits[usize::from(spot)] {
            if moves[usize::from(next)] == NO_WAY && is_open(next) {
                moves[usize::from(next)] = moves[usize::from(spot)] + 1;
                open.push(next);
            }
        }
        done += 1;
    }
    moves
}
