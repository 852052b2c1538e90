//! A position of a problem with all the moves that led to it, and the plain ways to move loose pieces.

use std::ops::Range;

use super::{Kind, Move, Problem, Spot};

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub places: Vec<Spot>,
    pub moves: Vec<Move>,
    /// By tile: the piece whose anchor is there.
    anchors: Vec<Option<u16>>,
}

impl Record {
    pub fn new(problem: &Problem) -> Self {
        let mut record = Self { places: Vec::new(), moves: Vec::new(), anchors: vec![None; problem.spots] };
        problem.pieces.iter().for_each(|piece| record.add_piece(piece.start));
        record
    }

    pub fn add_piece(&mut self, spot: Spot) {
        self.anchors[usize::from(spot)] = Some(self.places.len() as u16);
        self.places.push(spot);
    }

    /// Takes away all but the first so many pieces, as if they had never moved.
    pub fn keep_pieces(&mut self, count: usize) {
        self.places.drain(count..).for_each(|spot| self.anchors[usize::from(spot)] = None);
        self.moves.retain(|step| usize::from(step.piece) < count);
    }

    pub fn piece_on(&self, spot: Spot) -> Option<usize> {
        self.anchors[usize::from(spot)].map(usize::from)
    }

    /// Moves whichever piece is on a spot.
    pub fn slide(&mut self, from: Spot, to: Spot) {
        if let Some(piece) = self.anchors[usize::from(from)].take() {
            self.anchors[usize::from(to)] = Some(piece);
            self.places[usize::from(piece)] = to;
            self.moves.push(Move { piece, from, to });
        }
    }

    /// Plays moves backward, with whichever pieces are now on their spots.
    pub fn retrace(&mut self, moves: Range<usize>) {
        for index in moves.rev() {
            self.slide(self.moves[index].to, self.moves[index].from);
        }
    }

    /// Takes back all but the first so many moves.
    pub fn undo(&mut self, kept: usize) {
        self.retrace(kept..self.moves.len());
        self.moves.truncate(kept);
    }

    /// Empties a spare tile and fills the nearest wanted one, by moving up the pieces between. Tells whether it could.
    pub fn shift(
        &mut self,
        floor: &Kind,
        is_blocked: &[bool],
        is_spare: impl Fn(Spot) -> bool,
        is_wanted: impl Fn(Spot) -> bool,
    ) -> bool {
        let spare =
            self.places.iter().copied().filter(|&spot| !is_blocked[usize::from(spot)] && is_spare(spot));
        let (mut open, mut parents, mut done) = (spare.collect::<Vec<_>>(), vec![None; is_blocked.len()], 0);
        for &spot in &open {
            parents[usize::from(spot)] = Some(spot);
        }
        while let Some(&tile) = open.get(done) {
            if self.piece_on(tile).is_none() && is_wanted(tile) {
                let parent = |&tile: &Spot| parents[usize::from(tile)].filter(|&parent| parent != tile);
                self.move_up(&std::iter::successors(Some(tile), parent).collect::<Vec<_>>());
                return true;
            }
            for &next in &floor.exits[usize::from(tile)] {
                if !is_blocked[usize::from(next)] && parents[usize::from(next)].is_none() {
                    parents[usize::from(next)] = Some(tile);
                    open.push(next);
                }
            }
            done += 1;
        }
        false
    }

    /// The first piece in a line of tiles goes to its head, and each other to where the one before it was.
    fn move_up(&mut self, line: &[Spot]) {
        let mut hole = 0;
        for index in 1..line.len() {
            if self.piece_on(line[index]).is_some() {
                (hole..index).rev().for_each(|index| self.slide(line[index + 1], line[index]));
                hole = index;
            }
        }
    }
}
