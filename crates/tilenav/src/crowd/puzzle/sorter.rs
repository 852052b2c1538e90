//! Solves a puzzle by rule, which takes more moves than a search but needs no luck.
//!
//! First the bulky pieces go to their targets, and the loose ones fill theirs in any order. Then those are
//! sorted by exchanges: two are brought to a junction and change places, and every move that led there is
//! played backward (Kornhauser et al. 1984, Luna and Bekris 2011).

use std::ops::Range;

use super::coarse::{Aim, Coarse, Setting, Step, outposts};
use super::estimate::Estimate;
use super::record::Record;
use super::rooms::Rooms;
use super::{Kind, Move, Puzzle, Spot};
use crate::Budget;
use crate::random::Random;
use crate::search::Outcome;

type Pair = [usize; 2];

#[derive(Clone, Debug)]
enum Task {
    /// Fill the targets of the loose pieces, as far as their rooms allow.
    Gather,
    /// Bring a loose piece to its target, and leave all others but the one that is there where they are.
    Place(usize),
    Search(Box<Coarse>, Cast),
    Step(Step, Cast),
    /// Exchange two that are in one room.
    Exchange(Pair),
    /// Exchange two that have met, and then retrace the moves since that count.
    ExchangeAndReturn(Pair, usize),
    /// The same for two that are at a junction.
    CrossAndReturn(Pair, usize),
    Retrace(Range<usize>),
}

/// The loose pieces that a search tells apart.
#[derive(Clone, Copy, Debug)]
enum Cast {
    Nobody,
    /// It knows their rooms.
    Tagged(Pair),
    /// It knows their places, and the bulky pieces stand still.
    Placed(Pair),
}

#[derive(Clone, Debug)]
pub(super) struct Sorter {
    /// The commonest kind of one tile. Its pieces are the loose ones, and all others count as bulky.
    floor: Kind,
    bulky: Vec<usize>,
    outposts: Vec<Spot>,
    record: Record,
    /// The next one comes last.
    tasks: Vec<Task>,
    /// The count of moves when the present piece was taken up.
    checkpoint: usize,
}

impl Sorter {
    /// Every move of the puzzle must have a move back.
    pub fn new(puzzle: &Puzzle, random: &mut Random, budget: &mut Budget) -> Self {
        let is_small = |&kind: &usize| puzzle.kinds[kind].bodies.iter().all(|body| body.len() <= 1);
        let count = |&kind: &usize| puzzle.pieces.iter().filter(|piece| piece.kind == kind).count();
        let kind = (0..puzzle.kinds.len()).filter(is_small).max_by_key(count);
        let nowhere =
            || Kind { bodies: vec![Vec::new(); puzzle.spots], exits: vec![Vec::new(); puzzle.spots] };
        let (loose, bulky): (Vec<usize>, _) =
            (0..puzzle.pieces.len()).partition(|&piece| Some(puzzle.pieces[piece].kind) == kind);
        let floor = kind.map_or_else(nowhere, |kind| puzzle.kinds[kind].clone());
        let mut sorter = Self {
            outposts: outposts(&floor, random, budget),
            floor,
            bulky,
            record: Record::new(puzzle),
            tasks: loose.into_iter().rev().map(Task::Place).chain([Task::Gather]).collect(),
            checkpoint: 0,
        };
        sorter.begin_search(puzzle, Cast::Nobody);
        sorter
    }

    /// Tells whether it has done all that it can.
    pub fn run(&mut self, puzzle: &Puzzle, estimate: &Estimate, budget: &mut Budget) -> bool {
        while !budget.is_spent()
            && let Some(task) = self.tasks.pop()
        {
            let count = self.record.moves.len();
            if self.perform(puzzle, estimate, task, budget).is_none() {
                self.record.undo(self.checkpoint);
                while self.tasks.pop_if(|task| !matches!(task, Task::Place(_))).is_some() {}
            }
            budget.spend((30 * puzzle.spots + 200 * self.record.moves.len().abs_diff(count)) as u64);
        }
        self.tasks.is_empty()
    }

    /// The moves of the tasks that are done, and where they leave the pieces.
    pub fn finish(&mut self, puzzle: &Puzzle) -> (Vec<Move>, &[Spot]) {
        if !matches!(self.tasks.last(), None | Some(Task::Place(_))) {
            self.record.undo(self.checkpoint);
        }
        self.record.keep_pieces(puzzle.pieces.len());
        (std::mem::take(&mut self.record.moves), &self.record.places)
    }

    /// `None` if it cannot be done.
    fn perform(
        &mut self,
        puzzle: &Puzzle,
        estimate: &Estimate,
        task: Task,
        budget: &mut Budget,
    ) -> Option<()> {
        let count = self.record.moves.len();
        match task {
            Task::Gather => {
                let is_target = |spot| puzzle.pieces.iter().any(|piece| piece.target == Some(spot));
                let is_blocked = self.blocked(puzzle, Cast::Nobody);
                while self.record.shift(&self.floor, &is_blocked, |spot| !is_target(spot), is_target) {}
            }
            Task::Place(piece) => self.place(puzzle, piece),
            Task::Search(mut search, cast) => {
                match search
                    .run(Setting { puzzle, floor: &self.floor, estimate, outposts: &self.outposts }, budget)
                {
                    Outcome::Found(steps) => {
                        self.tasks.extend(steps.into_iter().map(|step| Task::Step(step, cast)));
                    }
                    Outcome::Paused => self.tasks.push(Task::Search(search, cast)),
                    Outcome::Exhausted => return None,
                }
            }
            Task::Step(step, cast) => return self.step(puzzle, step, cast),
            Task::Exchange(pair) => {
                self.tasks.push(Task::CrossAndReturn(pair, count));
                self.begin_search(puzzle, Cast::Placed(pair));
            }
            Task::ExchangeAndReturn(pair, since) => {
                self.tasks.extend([Task::Retrace(since..count), Task::Exchange(pair)]);
            }
            Task::CrossAndReturn(pair, since) => return self.cross(puzzle, pair, since),
            Task::Retrace(moves) => self.record.retrace(moves),
        }
        Some(())
    }

    fn place(&mut self, puzzle: &Puzzle, piece: usize) {
        self.record.keep_pieces(puzzle.pieces.len());
        self.checkpoint = self.record.moves.len();
        let is_blocked = self.blocked(puzzle, Cast::Nobody);
        let is_open =
            |&target: &Spot| target != self.record.places[piece] && !is_blocked[usize::from(target)];
        let Some(target) = puzzle.pieces[piece].target.filter(is_open) else { return };
        // An empty target gets a piece that is only imagined, so that the way back is sure to be free.
        let other = self.record.piece_on(target).unwrap_or_else(|| {
            self.record.add_piece(target);
            puzzle.pieces.len()
        });
        self.tasks.push(Task::ExchangeAndReturn([piece, other], self.checkpoint));
        self.begin_search(puzzle, Cast::Tagged([piece, other]));
    }

    fn begin_search(&mut self, puzzle: &Puzzle, cast: Cast) {
        let (aim, placed, is_wall) = match cast {
            Cast::Nobody => (Aim::Targets, self.bulky.clone(), vec![false; puzzle.spots]),
            Cast::Tagged(_) => (Aim::Meeting, self.bulky.clone(), vec![false; puzzle.spots]),
            // An imagined piece has no kind, but moves as its partner does.
            Cast::Placed([a, b]) => (Aim::Junction, vec![a.min(b); 2], self.blocked(puzzle, Cast::Nobody)),
        };
        let named = if let Cast::Placed(pair) = cast { pair.to_vec() } else { placed.clone() };
        let state =
            named.into_iter().chain(self.loose(cast)).map(|piece| self.record.places[piece]).collect();
        self.tasks.push(Task::Search(Box::new(Coarse::new(aim, placed, state, is_wall, &self.floor)), cast));
    }

    /// The pieces of which a search knows no place, with those that it tells apart first.
    fn loose(&self, cast: Cast) -> Vec<usize> {
        let (tagged, told_apart) = match &cast {
            Cast::Nobody => (&[][..], &[][..]),
            Cast::Tagged(pair) => (&pair[..], &pair[..]),
            Cast::Placed(pair) => (&[][..], &pair[..]),
        };
        let rest = (0..self.record.places.len())
            .filter(|piece| !self.bulky.contains(piece) && !told_apart.contains(piece));
        tagged.iter().copied().chain(rest).collect()
    }

    /// The tiles of all pieces but the loose ones of a search.
    fn blocked(&self, puzzle: &Puzzle, cast: Cast) -> Vec<bool> {
        let (mut is_blocked, places) = (vec![false; puzzle.spots], &self.record.places);
        let tiles = self.bulky.iter().flat_map(|&piece| puzzle.body(piece, places[piece]));
        tiles.for_each(|&tile| is_blocked[usize::from(tile)] = true);
        if let Cast::Placed(pair) = cast {
            for &piece in &pair {
                is_blocked[usize::from(places[piece])] = true;
            }
        }
        is_blocked
    }

    /// Puts the loose pieces into the rooms that a step asks for, and takes it.
    fn step(&mut self, puzzle: &Puzzle, step: Step, cast: Cast) -> Option<()> {
        let (is_blocked, loose, mut rooms) = (self.blocked(puzzle, cast), self.loose(cast), Rooms::default());
        let mut is_swept = is_blocked.clone();
        puzzle.body(step.piece, step.to).iter().for_each(|&tile| is_swept[usize::from(tile)] = true);
        rooms.survey(&self.floor, &is_swept);
        loop {
            let mut surplus = vec![0; puzzle.spots];
            let held = loose.iter().filter_map(|&piece| rooms.of(self.record.places[piece]));
            held.for_each(|room| surplus[usize::from(room)] += 1);
            step.rooms.iter().for_each(|&room| surplus[usize::from(room)] -= 1);
            let surplus = |tile| rooms.of(tile).map_or(1, |room| surplus[usize::from(room)]);
            if !self.record.shift(
                &self.floor,
                &is_blocked,
                |tile| surplus(tile) > 0,
                |tile| surplus(tile) < 0,
            ) {
                break;
            }
        }
        let room_of = |piece: usize| rooms.of(self.record.places[piece]);
        if let Cast::Tagged(pair) = cast
            && let Some(astray) = (0..2).find(|&tag| room_of(pair[tag]) != Some(step.rooms[tag]))
        {
            let is_settled =
                |piece| (0..2).any(|tag| pair[tag] == piece && room_of(piece) == Some(step.rooms[tag]));
            let other = *loose
                .iter()
                .find(|&&piece| room_of(piece) == Some(step.rooms[astray]) && !is_settled(piece))?;
            self.tasks.extend([Task::Step(step, cast), Task::Exchange([pair[astray], other])]);
        } else {
            self.record.slide(step.from, step.to);
        }
        Some(())
    }

    fn cross(&mut self, puzzle: &Puzzle, pair: Pair, since: usize) -> Option<()> {
        let (is_blocked, mut rooms) = (self.blocked(puzzle, Cast::Placed(pair)), Rooms::default());
        rooms.survey(&self.floor, &is_blocked);
        let [behind, junction] = pair.map(|piece| self.record.places[piece]);
        let loose: Vec<Spot> =
            self.loose(Cast::Placed(pair)).iter().map(|&piece| self.record.places[piece]).collect();
        let sidings @ [left, right] = rooms.sidings(&self.floor, junction, &loose)?;
        let is_siding = |tile| sidings.contains(&tile);
        while self.record.shift(&self.floor, &is_blocked, is_siding, |tile| !is_siding(tile)) {}
        let led_here = since..self.record.moves.len();
        for way in
            [&[junction, left][..], &[behind, junction, right], &[left, junction, behind], &[right, junction]]
        {
            way.windows(2).for_each(|ends| self.record.slide(ends[0], ends[1]));
        }
        self.record.retrace(led_here);
        Some(())
    }
}
