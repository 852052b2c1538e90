//! One position of a problem, and the pushes that lead on from it.

use super::estimate::Estimate;
use super::{Move, Problem, Spot};
use crate::random::Random;

#[derive(Clone, Debug)]
pub(super) struct Board {
    pub places: Vec<Spot>,
    /// The moves since the position was set up.
    pub moves: Vec<Move>,
    /// Tiles looked at so far.
    pub work: u64,
    holders: Vec<Option<u16>>,
    /// By tile: whether a piece that is pushing means to step there.
    is_wanted: Vec<bool>,
    /// By piece: whether it has had its part in this push.
    is_tried: Vec<bool>,
    random: Random,
}

impl Board {
    pub fn new(problem: &Problem, random: Random) -> Self {
        Self {
            places: Vec::new(),
            moves: Vec::new(),
            work: 0,
            holders: vec![None; problem.spots],
            is_wanted: vec![false; problem.spots],
            is_tried: vec![false; problem.pieces.len()],
            random,
        }
    }

    pub fn set_up(&mut self, problem: &Problem, places: &[Spot]) {
        (0..self.places.len()).for_each(|piece| self.mark(problem, piece, None));
        places.clone_into(&mut self.places);
        (0..places.len()).for_each(|piece| self.mark(problem, piece, Some(piece as u16)));
        self.moves.clear();
    }

    /// Moves a piece to a spot beside it, after those in its way have each taken a step. Tells whether it could.
    pub fn push(&mut self, problem: &Problem, estimate: &Estimate, piece: usize, to: Spot) -> bool {
        self.is_tried.fill(false);
        self.is_tried[piece] = true;
        self.step(problem, estimate, piece, to)
    }

    /// Takes back all but the first so many moves.
    pub fn undo(&mut self, problem: &Problem, kept: usize) {
        while self.moves.len() > kept
            && let Some(last) = self.moves.pop()
        {
            self.put(problem, last.piece.into(), last.from);
        }
    }

    fn step(&mut self, problem: &Problem, estimate: &Estimate, piece: usize, to: Spot) -> bool {
        let (body, kept) = (problem.body(piece, to), self.moves.len());
        let other_on = |board: &Self, tile: Spot| {
            board.holders[usize::from(tile)].map(usize::from).filter(|&other| other != piece)
        };
        self.work += body.len() as u64;
        let is_barred = |&tile: &Spot| {
            self.is_wanted[usize::from(tile)]
                || other_on(self, tile).is_some_and(|other| self.is_tried[other])
        };
        if body.iter().any(is_barred) {
            return false;
        }
        for &tile in body {
            self.is_wanted[usize::from(tile)] = true;
        }
        let is_clear = body
            .iter()
            .all(|&tile| other_on(self, tile).is_none_or(|other| self.evict(problem, estimate, other)));
        for &tile in body {
            self.is_wanted[usize::from(tile)] = false;
        }
        if is_clear {
            self.moves.push(Move { piece: piece as u16, from: self.places[piece], to });
            self.put(problem, piece, to);
        } else {
            self.undo(problem, kept);
        }
        is_clear
    }

    /// Has a piece step off the wanted tiles: mostly onto free ones, and toward its target.
    fn evict(&mut self, problem: &Problem, estimate: &Estimate, piece: usize) -> bool {
        if std::mem::replace(&mut self.is_tried[piece], true) {
            return false;
        }
        let mut ranked = [(u32::MAX, 0); 10];
        let exits = problem.exits(piece, self.places[piece]);
        let ranked = &mut ranked[..exits.len().min(10)];
        for (entry, &to) in ranked.iter_mut().zip(exits) {
            let holders = problem.body(piece, to).iter().filter_map(|&tile| self.holders[usize::from(tile)]);
            let taken = holders.filter(|&other| usize::from(other) != piece).count() as u32;
            *entry = (4 * taken + u32::from(estimate.alone(piece, to)) + self.random.below(8), to);
        }
        ranked.sort_unstable();
        ranked.iter().any(|&(_, to)| self.step(problem, estimate, piece, to))
    }

    fn put(&mut self, problem: &Problem, piece: usize, spot: Spot) {
        self.mark(problem, piece, None);
        self.places[piece] = spot;
        self.mark(problem, piece, Some(piece as u16));
    }

    fn mark(&mut self, problem: &Problem, piece: usize, holder: Option<u16>) {
        let body = problem.body(piece, self.places[piece]);
        for &tile in body {
            self.holders[usize::from(tile)] = holder;
        }
        self.work += body.len() as u64;
    }
}
